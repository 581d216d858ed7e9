"""What further comparisons would do for each question's order.

The chance that two items are reversed is taken to fall with the standard error of their gap. Each
item bears a part of that chance in proportion to its own variance.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.sparse import csc_array, csr_array
from scipy.special import log_ndtr, ndtr, ndtri

from rejudge._data.arrays import Floats, Ints, offsets, owners, positions
from rejudge._data.rankings import RankingArrays
from rejudge._planning.next.prospects import (
    Answered,
    Asking,
    Prospects,
    families_of,
    relative_time,
    shrinking,
)
from rejudge._planning.plan.rankings import stable_share
from rejudge._rankings.models.fit import Fit
from rejudge._rankings.models.registry import METHODS
from rejudge._runtime.errors import InputError
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import totals

# An item is compared with every other, or in a longer list with about twice this many.
_PARTNERS = 32
_MOST_SAMPLED = 2_000
_TINY = 1e-12


def ranking_prospects(rankings: RankingArrays, asking: Asking) -> Prospects:
    """The error is the number of pairs of items in the wrong order."""
    if np.diff(rankings.slot_start).max() < 2:
        raise InputError("No question has two items, so there is nothing to compare.")
    rng = np.random.default_rng(asking.seed)
    options: FitOptions[None] = FitOptions(
        seed=asking.seed, panel=True, warm_start=asking.warm_start
    )
    fit = METHODS["hierarchical"].fit(rankings, options)
    question = owners(rankings.slot_start)
    pairs, stands_for = _pairs(rankings.slot_start, rng)
    variance, apart = _variances(rankings, fit, pairs)
    gap = fit.score[pairs[:, 0]] - fit.score[pairs[:, 1]]
    own = variance[pairs] * apart[:, None]
    both = own.sum(axis=1, keepdims=True)
    borne = (stands_for * ndtr(-np.abs(gap) / np.sqrt(both[:, 0])))[:, None] * own / both
    error = totals(borne.ravel(), pairs.ravel(), len(question))
    sampled = rng.permutation(len(pairs))[:_MOST_SAMPLED]

    def sharpness(judges: Ints) -> Floats:
        return np.array([_sharpness(fit, j, pairs[sampled], gap[sampled]) for j in judges])

    usual = sharpness(np.array([-1]))[0]
    told = _comparison_information(gap, usual)[:, None]
    item = rankings.items.gather(rankings.slot_item)
    by_pair = Prospects(
        model=fit.model,
        warnings=fit.warnings,
        warm_start=fit.warm_start,
        names=pl.DataFrame(
            {
                "question": rankings.questions.gather(question[pairs[:, 0]]),
                "left": item.gather(pairs[:, 0]),
                "right": item.gather(pairs[:, 1]),
            }
        ),
        units=rankings.questions.alias("question"),
        unit=question[pairs[:, 0]],
        parts=pairs,
        # What a comparison says of one item is blurred by the other's variance.
        information=apart[:, None] * told / (1 + told * own[:, ::-1]),
        error=shrinking(error, 1 / variance),
        part_unit=question,
        judges=rankings.judges,
        families=lambda: families_of(fit, len(rankings.judges)),
        skill=lambda judges: (sharpness(judges) / usual) ** 2,
        answered=_answered(rankings, pairs[:0] if asking.whole else pairs),
        stable=stable_share(rankings),
        repeat_time=1.0,
        verified=lambda truth: totals(np.isnan(truth.rank), question) == 0,
        measure="pairs in the wrong order",
    )
    return _by_question(by_pair, rankings) if asking.whole else by_pair


def _by_question(by_pair: Prospects, rankings: RankingArrays) -> Prospects:
    """A further judge tells as much as those so far did on average."""
    every = np.arange(len(rankings.questions))
    answered = Answered.counting(rankings.question, rankings.judge)
    error = totals(by_pair.errors(), by_pair.part_unit, len(every))
    judges = np.maximum(np.bincount(answered.target, minlength=len(every)), 1.0)
    return replace(
        by_pair,
        names=pl.DataFrame({"question": rankings.questions}),
        unit=every,
        parts=every[:, None],
        information=np.ones((len(every), 1)),
        error=shrinking(error, judges),
        part_unit=every,
        answered=answered,
        repeat_time=relative_time(rankings.seconds, rankings.repeat > 0, rankings.repeat == 0),
    )


def _variances(rankings: RankingArrays, fit: Fit, pairs: Ints) -> tuple[Floats, Floats]:
    """By slot, its variance; and by pair, the share of its two items' that their gap has.

    Two items that have often met move together, and meeting again says little of either.
    """
    assert fit.draws is not None
    start = rankings.slot_start
    variance, left = np.empty(start[-1]), np.ones(len(start) - 1, dtype=np.bool_)
    apart = np.ones(len(pairs))
    first_pair = offsets(np.bincount(owners(start)[pairs[:, 0]], minlength=len(left)))
    if fit.gaps is not None and 2 in np.diff(start):
        gaps = fit.gaps()
        variance[start[gaps.question, None] + np.arange(2)] = gaps.variance[:, None] / 2
        left[gaps.question] = False
    for question in np.flatnonzero(left).tolist():
        checkpoint()
        draws, slots = fit.draws(question), slice(start[question], start[question + 1])
        centred, items = draws - draws.mean(axis=1, keepdims=True), draws.shape[1]
        variance[slots] = centred.var(axis=0) * items / max(items - 1, 1)
        if items <= 2 * _PARTNERS + 1:
            own = slice(*first_pair[question : question + 2])
            one, other = (pairs[own] - start[question]).T
            between = (centred[:, one] - centred[:, other]).var(axis=0)
            apart[own] = between / (variance[pairs[own]].sum(axis=1) + _TINY)
    return np.maximum(variance, _TINY), apart.clip(_TINY, 1.0)


def _pairs(start: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Pairs of slots, each in a random order, and the number of pairs that each stands for.

    The items sit round a table in a random order, and each meets the next few.
    """
    question = owners(start)
    seated, items = np.lexsort((rng.random(len(question)), question)), np.diff(start)[question]
    place = positions(start)
    # At an even table, two opposite items meet once, not twice.
    meets = np.minimum((items - 1) // 2 + ((items % 2 == 0) & (place < items // 2)), _PARTNERS)
    groups = offsets(meets)
    seat = owners(groups)
    other = seat - place[seat] + (place[seat] + 1 + positions(groups)) % items[seat]
    pairs = rng.permuted(seated[np.column_stack([seat, other])], axis=1)
    return pairs, np.maximum((items[seat] - 1) / (2 * _PARTNERS), 1.0)


def _sharpness(fit: Fit, judge: int, pairs: Ints, gap: Floats) -> float:
    """The slope of the probit of the judge's verdict on the gap. It is 1 where no gap shows it."""
    if fit.predict is None:
        return 1.0
    chance = np.clip(fit.predict(np.full(len(pairs), judge), pairs), 1e-9, 1 - 1e-9)
    # Pairs whose verdict is all but certain say little of the slope.
    weight = chance * (1 - chance) * gap
    return float(max((weight @ ndtri(chance) + _TINY) / (weight @ gap + _TINY), 1e-6))


def _comparison_information(gap: Floats, sharpness: float) -> Floats:
    """Fisher's information about the gap, from one verdict of a probit model."""
    probit = sharpness * gap
    logarithm = -(probit**2) - np.log(2 * np.pi) - log_ndtr(probit) - log_ndtr(-probit)
    information: Floats = sharpness**2 * np.exp(logarithm)
    return information


def _answered(rankings: RankingArrays, pairs: Ints) -> Answered:
    """A judge has answered a pair in each of their rankings that holds both items."""
    count, slots = len(rankings.judge), len(rankings.slot_item)
    ones = np.ones(len(rankings.slot), dtype=np.int32)
    holds = csc_array((ones, (owners(rankings.start), rankings.slot)), shape=(count, slots))
    whose = csr_array((ones[:count], (rankings.judge, np.arange(count))))
    times = (whose @ (holds[:, pairs[:, 0]] * holds[:, pairs[:, 1]])).tocoo()
    return Answered(times.col.astype(np.int64), times.row.astype(np.int64), times.data)
