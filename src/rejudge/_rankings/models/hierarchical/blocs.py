"""Finds a family whose members rank different subsets, and so cannot be compared two by two.

Such a bloc does harm by capturing the fit: its members agree with one order, so they look precise
and the order moves their way. If they were simply right, the other judges would only scatter around
that order. If instead the others depart from it together, the trusted judges share an error.
"""

import math
from dataclasses import replace

import numpy as np

from rejudge._data.arrays import Floats, Ints, run_starts, sort_order
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.cells import centred_ranks
from rejudge._rankings.models.hierarchical.dependence import (
    FAMILY_ODDS,
    LEAST_CORRELATION,
    LEAST_DIFFERENCE,
    Dependence,
)
from rejudge._rankings.models.hierarchical.solver import RankingPosterior
from rejudge._rankings.order import shared_ranks
from rejudge._runtime.batches import batches
from rejudge._stats.sums import totals

_ROWS_AT_ONCE = 250_000


def with_captor(posterior: RankingPosterior) -> Dependence | None:
    """The fit's families and one more, if a minority has captured it."""
    whole, comparisons, known = posterior.rankings, posterior.comparisons, posterior.dependence
    judges, items = len(whole.judges), np.diff(whole.slot_start)[whole.question]
    short = ~comparisons.is_long & (comparisons.size > 1) & (comparisons.size < items)
    used = short & (known.correlation[whole.judge] == 0)
    present = np.bincount(whole.judge[used], minlength=judges) > 0
    if present.sum() < 4:
        return None
    precision = np.exp(-2 * posterior.error.value)
    trusted = present & (precision > precision[present].mean())
    judge = np.repeat(whole.judge, comparisons.size)
    rows = np.repeat(used, comparisons.size)
    said, fitted = _places(whole), _places(whole, posterior.mean)
    outside = rows & ~trusted[judge]
    agreed = _agreement(whole.slot[outside], judge[outside], said[outside], fitted[outside])
    if agreed > math.cos(math.pi * LEAST_DIFFERENCE):
        return None
    slots = len(whole.slot_item)
    borda = totals(said * outside, whole.slot, slots) / (totals(outside, whole.slot, slots) + 1)
    with_fit, with_others = (
        totals(rows * said * order, judge, judges) for order in (fitted, _places(whole, borda))
    )
    lean, squares = with_fit - with_others, totals(rows * said**2, judge, judges)
    members = np.flatnonzero(trusted & (lean > 0))
    # Where the fit's side is the larger or the looser, it is the others who are the bloc.
    others = lean < 0
    if len(members) < 2 or np.sum(lean > 0) >= others.sum():
        return None
    if with_fit[members].sum() / squares[members].sum() <= (
        with_others[others].sum() / squares[others].sum()
    ):
        return None
    within = float(np.mean(1 / (1 + 1 / precision[members])))
    correlation = within * (1 - agreed**2) / (1 - within * agreed**2)
    if correlation < LEAST_CORRELATION:
        return None
    found = replace(known, family=known.family.copy(), correlation=known.correlation.copy())
    found.family[members], found.correlation[members] = members[0], correlation
    return found


def _places(rankings: RankingArrays, score: Floats | None = None) -> Floats:
    """By row: its centred place in the ranking, or among the same items by these scores."""
    place = np.empty(len(rankings.slot))
    for run in batches(np.diff(rankings.start), _ROWS_AT_ONCE):
        start = rankings.start[run.start : run.stop + 1]
        rows, start = slice(start[0], start[-1]), start - start[0]
        size = np.repeat(np.diff(start), np.diff(start))
        if score is None:
            place[rows] = (
                -centred_ranks(replace(rankings, start=start, rank=rankings.rank[rows])) / size
            )
        else:
            place[rows] = ((size + 1) / 2 - shared_ranks(score[rankings.slot[rows]], start)) / size
    return place


def _agreement(slot: Ints, judge: Ints, said: Floats, fitted: Floats) -> float:
    """The correlation of the fit with what these judges have in common. 1 unless shown to be less.

    Only products between different judges on one item count, so their own errors cancel.
    """
    if not fitted.any():
        return 1.0
    slope = float(said @ fitted / (fitted @ fitted))
    order = sort_order([slot, judge])
    start = run_starts(slot[order], judge[order])[:-1]
    residual, expected = (
        np.add.reduceat(each[order], start) for each in (said - slope * fitted, fitted)
    )

    def between_judges(values: Floats) -> float:
        return float(np.sum(np.bincount(slot[order[start]], values) ** 2) - values @ values)

    shared, explained = between_judges(residual), max(slope, 0) ** 2 * between_judges(expected)
    variance = 2 * between_judges(residual**2)
    if shared <= 1e-9 or shared**2 <= 2 * variance * math.log(FAMILY_ODDS):
        return 1.0
    return math.sqrt(max(explained, 0) / (max(explained, 0) + shared))
