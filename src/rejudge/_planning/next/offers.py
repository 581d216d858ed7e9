"""Who could be asked about each target, what it would cost, and what it would tell."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._planning.next.prospects import Answered, Prospects

ANYONE = -1


@dataclass(frozen=True, eq=False, kw_only=True)
class Market:
    """What can be bought.

    prices: the only judges who can be asked, with the cost of a judgment. Without it anyone can.
    most_repeats: the most times that one judge is asked one thing.
    repeat_cost, review_cost: as multiples of a first judgment's. By default, as their times are.
    pending: judgments that were asked for and have not come, as `assignments` names them.
    closed: by document or question: it needs nothing more.
    """

    prices: Mapping[str, float] | None = None
    most_repeats: int = 2
    repeat_cost: float | None = None
    review_cost: float | None = None
    pending: pl.DataFrame | None = None
    closed: Bools | None = None


@dataclass(eq=False)
class Offers:
    """By offer, which is one judge, or `ANYONE` new, on one target.

    times: how often the judge has answered it. looks: how often their family has.
    left: how many more times it can be bought.
    """

    target: Ints
    judge: Ints
    review: Bools
    skill: Floats
    price: Floats
    times: Ints
    looks: Ints
    left: Ints

    def take(self, index: Ints | Bools) -> "Offers":
        return Offers(*(getattr(self, field.name)[index] for field in fields(self)))

    def information(self, stable: float) -> Floats:
        """In usual new judges. So many looks by one judge are worth n / (1 + (n - 1) * stable)."""
        looks = self.looks
        before = looks / np.maximum(1 + (looks - 1) * stable, 1.0)
        information: Floats = self.skill * ((looks + 1) / (1 + looks * stable) - before)
        return information

    def cost(self, repeat_cost: float) -> Floats:
        return self.price * np.where(self.times > 0, repeat_cost, 1.0)

    def buy(self, index: Ints) -> None:
        named = self.judge[index] != ANYONE
        self.times[index] += named
        self.looks[index] += named
        self.left[index] -= 1


def everyone(prospects: Prospects, market: Market) -> pl.Series:
    """The judges so far, and after them those who have only a price."""
    new = sorted(set(market.prices or ()) - set(prospects.judges))
    return pl.concat([prospects.judges, pl.Series(new, dtype=pl.String)])


def pending_judgments(prospects: Prospects, market: Market) -> tuple[Ints, Ints]:
    """The target and the judge of each. A pair is the same in either order."""
    pending, names = market.pending, prospects.names
    if pending is None or pending.is_empty():
        return np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64)
    targets = names.with_row_index("target")
    if "left" in names:
        targets = pl.concat([targets, targets.with_columns(left="right", right="left")])
    found = pending.with_columns(pl.col(names.columns).cast(pl.String)).join(targets, names.columns)
    number = {name: place for place, name in enumerate(everyone(prospects, market))}
    judge = [number.get(name, ANYONE) for name in found["judge"]]
    return found["target"].cast(pl.Int64).to_numpy(), np.array(judge, dtype=np.int64)


def offers_for(prospects: Prospects, market: Market, targets: Ints, most: int) -> Offers:
    """Every offer on these targets. Anyone new can be had up to `most` times."""
    names, known = everyone(prospects, market), len(prospects.judges)
    waiting, by = pending_judgments(prospects, market)
    so_far = prospects.answered
    answered = Answered(
        np.append(so_far.target, waiting[by != ANYONE]),
        np.append(so_far.judge, by[by != ANYONE]),
        np.append(so_far.times, np.ones((by != ANYONE).sum(), dtype=np.int64)),
    )
    target, judge, review = _possible(prospects, market, targets, names)
    named = judge != ANYONE
    skill = np.ones(len(names) + 1)
    asked = np.unique(judge[named & (judge < known)])
    skill[asked] = prospects.skill(asked)
    price = np.array([(market.prices or {}).get(name, 1.0) for name in names] + [1.0])[judge]
    times = named * _count(answered, np.arange(len(names)), target, judge)
    family = np.arange(len(names))
    family[:known] = prospects.families() if named.any() else family[:known]
    looks = named * _count(answered, family, target, judge)
    left = np.where(named, market.most_repeats - times, most)
    offers = Offers(target, judge, review, skill[judge], price, times, looks, left)
    if prospects.review is not None:
        offers.skill[review], offers.looks[review] = prospects.review.information, 0
        offers.left[review] = (times == 0)[review]
        offers.price[review] *= market.review_cost or (
            1 if market.prices else prospects.review.time
        )
    return offers.take(offers.left > 0)


def _possible(
    prospects: Prospects, market: Market, targets: Ints, names: pl.Series
) -> tuple[Ints, Ints, Bools]:
    """The target and the judge of each offer, and whether it is a review."""
    reviewer, unreviewed = np.zeros(len(names) + 1, dtype=np.bool_), targets[:0]
    if prospects.review is not None:
        reviewer[: len(prospects.judges)] = prospects.review.reviewers
        unreviewed = targets[prospects.review.analysts.is_not_null().to_numpy()[targets]]
    if market.prices is not None:
        priced = np.flatnonzero(names.is_in(list(market.prices)))
        target, judge = np.repeat(targets, len(priced)), np.tile(priced, len(targets))
        kept = ~reviewer[judge] | np.isin(target, unreviewed)
        return target[kept], judge[kept], reviewer[judge[kept]]
    so_far = prospects.answered
    again = np.isin(so_far.target, targets) & ~reviewer[so_far.judge]
    # What a repeat adds is only assumed until some have been made.
    again &= market.repeat_cost is not None or bool((so_far.times > 1).any())
    target = np.concatenate([unreviewed, targets, so_far.target[again]])
    judge = np.append(np.full(len(unreviewed) + len(targets), ANYONE), so_far.judge[again])
    return target, judge, np.arange(len(target)) < len(unreviewed)


def _count(answered: Answered, group: Ints, target: Ints, judge: Ints) -> Ints:
    """The answers to each target so far from the judge's group."""
    width = np.int64(group.max()) + 1
    keys, place = np.unique(answered.target * width + group[answered.judge], return_inverse=True)
    sums = np.append(np.bincount(place, answered.times), 0).astype(np.int64)
    sought = target * width + group[judge]
    found = np.searchsorted(keys, sought)
    return np.where(np.append(keys, -1)[found] == sought, sums[found], 0)
