"""The judgments that would remove the most error for their cost."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, run_starts
from rejudge._data.codings import CodingArrays
from rejudge._data.rankings import RankingArrays
from rejudge._data.ratings import RatingArrays
from rejudge._planning.next.offers import Market, Offers, everyone, offers_for, pending_judgments
from rejudge._planning.next.prospects import Asking, Prospects
from rejudge._runtime.tasks import checkpoint

Judgments: TypeAlias = CodingArrays | RankingArrays | RatingArrays

_PROSPECTS = {
    CodingArrays: "rejudge._planning.next.codings:coding_prospects",
    RankingArrays: "rejudge._planning.next.rankings:ranking_prospects",
    RatingArrays: "rejudge._planning.next.ratings:rating_prospects",
}
# One judgment often cannot change an answer where a few can, so runs of these lengths are tried.
_RUNS = (1, 2, 4, 8)
# A round buys what is at least this share as good as its best, and then values are worked out anew.
_NEARLY_BEST = 0.8
_MOST_OFFERS, _MOST_FOR_ONE = 2_000_000, 1_000
_LEAST_GAIN, _LEAST_COST = 1e-9, 1e-12


@dataclass(frozen=True, eq=False)
class NextJudgments:
    """assignments: the best buy first.

    enough: even the best of them would hardly help.
    error, error_after: expected of the panel's own answer, now and once they have all come.
    """

    assignments: pl.DataFrame
    enough: bool
    error: float
    error_after: float
    warm_start: Any


def choose_next(
    judgments: Judgments,
    count: int,
    *,
    prices: Mapping[str, float] | None = None,
    pending: pl.DataFrame | None = None,
    most_repeats: int = 2,
    reviews: bool = True,
    whole: bool = False,
    seed: int = 0,
    warm_start: Any = None,
) -> NextJudgments:
    """Fit the default model, and choose up to `count` judgments. See `Market` and `Asking`."""
    asking = Asking(seed=seed, whole=whole, reviews=reviews, warm_start=warm_start)
    market = Market(prices=prices, pending=pending, most_repeats=most_repeats)
    return best_buys(prospects_of(judgments, asking), market, count)


def prospects_of(judgments: Judgments, asking: Asking) -> Prospects:
    """Error that all judges share is left out of the fit, since more of them cannot remove it."""
    build: Callable[[Any, Asking], Prospects] = resolve_name(_PROSPECTS[type(judgments)])
    return build(judgments, asking)


def best_buys(prospects: Prospects, market: Market, count: int) -> NextJudgments:
    """Greedily, each purchase lowering the worth of others that inform the same parts."""
    added = np.zeros(len(prospects.part_unit))
    waiting = pending_judgments(prospects, market)[0]
    _add(prospects, added, waiting, np.ones(len(waiting)))
    repeat_cost = market.repeat_cost or prospects.repeat_time
    offers = _shortlist(prospects, market, added, count)
    rounds: list[tuple[Offers, Floats, Floats]] = []
    # By target: its gain, which holds until one of its parts is told more.
    known, changed = np.zeros(len(prospects.unit)), np.ones(len(added), dtype=np.bool_)
    while count and (offers.left > 0).any():
        checkpoint()
        index, told, cost = _best_offers(offers, prospects.stable, repeat_cost)
        target = offers.target[index]
        stale = changed[prospects.parts[target]].any(axis=1)
        known[target[stale]] = _gain(prospects, added, target[stale], told[stale])
        gain = known[target]
        taken = _round(prospects.parts[target], gain / cost)[:count]
        rounds.append((offers.take(index[taken]), gain[taken], cost[taken]))
        _add(prospects, added, target[taken], told[taken])
        offers.buy(index[taken])
        changed[:] = False
        changed[prospects.parts[target[taken]]] = True
        reviewed = target[taken][offers.review[index[taken]]]
        offers.left[offers.review & np.isin(offers.target, reviewed)] = 0
        count -= len(taken)
    rounds = rounds or [(offers.take(offers.left < 0), np.zeros(0), np.zeros(0))]
    names = everyone(prospects, market)
    frame = pl.concat(_rows(prospects, names, *each) for each in rounds)
    parts = np.arange(len(added))
    if market.closed is not None:
        parts = parts[~market.closed[prospects.part_unit]]
    return NextJudgments(
        _best_first(frame, [*prospects.names.columns, "judge"]),
        enough=not (frame["gain"] >= prospects.negligible).any(),
        error=float(prospects.errors()[parts].sum()),
        error_after=float(prospects.error(parts, added[parts]).sum()),
        warm_start=prospects.warm_start,
    )


def _shortlist(prospects: Prospects, market: Market, added: Floats, count: int) -> Offers:
    """The offers on the targets that stand a chance."""
    targets = np.arange(len(prospects.unit))
    if market.closed is not None:
        targets = targets[~market.closed[prospects.unit]]
    gain = np.zeros(len(prospects.unit))
    gain[targets] = _gain(prospects, added, targets, np.ones(len(targets)))
    most = _MOST_OFFERS // len(market.prices or [None])
    offers = offers_for(prospects, market, _highest(gain, targets, most), _MOST_FOR_ONE)
    # A pair's worth falls when either item is asked about, so a long list is kept.
    kept = _highest(gain, np.unique(offers.target), 20_000 + 4 * count)
    return offers.take(np.isin(offers.target, kept))


def _highest(values: Floats, among: Ints, count: int) -> Ints:
    return np.sort(among[np.argsort(-values[among], kind="stable")[:count]])


def _best_offers(offers: Offers, stable: float, repeat_cost: float) -> tuple[Ints, Floats, Floats]:
    """For each target the offer that tells most for its cost: its index, information and cost."""
    told, cost = offers.information(stable), np.maximum(offers.cost(repeat_cost), _LEAST_COST)
    order = np.flatnonzero(offers.left > 0)
    order = order[np.lexsort((-(told / cost)[order], offers.target[order]))]
    index = order[run_starts(offers.target[order])[:-1]]
    return index, told[index], cost[index]


def _gain(prospects: Prospects, added: Floats, targets: Ints, told: Floats) -> Floats:
    """The error removed for each judgment, in the run of such judgments that does best."""
    parts = prospects.parts[targets]
    flat, step = parts.ravel(), (prospects.information[targets] * told[:, None]).ravel()
    now, *later = (
        prospects.error(flat, added[flat] + run * step).reshape(parts.shape).sum(axis=1)
        for run in (0, *_RUNS)
    )
    gains = [(now - error) / run for run, error in zip(_RUNS, later, strict=True)]
    gain: Floats = np.maximum(np.max(gains, axis=0), _LEAST_GAIN)
    return gain


def _round(parts: Ints, value: Floats) -> Ints:
    """The nearly best, best first, leaving out any that shares a part with a better one."""
    order = np.flatnonzero(value >= _NEARLY_BEST * value.max())
    order = order[np.argsort(-value[order], kind="stable")]
    first = np.zeros(parts[order].size, dtype=np.bool_)
    first[np.unique(parts[order], return_index=True)[1]] = True
    return order[first.reshape(len(order), -1).all(axis=1)]


def _add(prospects: Prospects, added: Floats, targets: Ints, told: Floats) -> None:
    np.add.at(added, prospects.parts[targets], prospects.information[targets] * told[:, None])


def _rows(
    prospects: Prospects, judges: pl.Series, bought: Offers, gain: Floats, cost: Floats
) -> pl.DataFrame:
    names = prospects.names[bought.target]
    action = np.where(bought.review, "review", np.where(bought.times > 0, "repeat", "new"))
    columns = {
        "judge": judges.extend_constant(None, 1).gather(bought.judge),
        "action": pl.Series(action, dtype=pl.String),
        "repeat": pl.Series(bought.times + 1, dtype=pl.Int64),
    }
    if prospects.review is not None:
        analysts = prospects.review.analysts.gather(bought.target)
        columns["reviews"] = analysts.scatter(np.flatnonzero(~bought.review), None)
    frame = names.with_columns(**columns, gain=gain, cost=np.where(cost > _LEAST_COST, cost, 0.0))
    pair = [name for name in ("left", "right") if name in names]
    return frame.select(
        *names.drop(pair).columns, "judge", *pair, pl.exclude(*names.columns, "judge")
    )


def _best_first(frame: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """A judge's repeat stays behind their earlier answer, and a pair's sides alternate."""
    value = (pl.col("gain") / pl.col("cost").clip(_LEAST_COST)).cum_min().over(keys)
    frame = frame.sort(value, descending=True, maintain_order=True)
    if "left" not in keys:
        return frame
    swap = pl.int_range(pl.len()).over("question", "left", "right") % 2 == 1
    return frame.with_columns(
        left=pl.when(swap).then("right").otherwise("left"),
        right=pl.when(swap).then("left").otherwise("right"),
    )
