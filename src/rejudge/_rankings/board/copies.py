"""Judges whose verdicts are one judge's over again, and so count once."""

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints, owners, run_starts
from rejudge._rankings.board.comparisons import BoardComparisons
from rejudge._stats.sums import divide, totals

_MOST_JUDGES = 200
# Past this many, an even part of the cells shows the likeness as well as all of them would.
_MOST_COMPARISONS = 3_000_000
# Two judges must share this many cells to be compared, and this many upsets to be the same.
_FEWEST_CELLS, _FEWEST_UPSETS = 20, 5
# Shares of cells on which they may differ: to be the same outright, and to be looked into.
_SAME, _CLOSE = 0.01, 0.1
# Judges who correlate less than this with each other show nothing about a third.
_INFORMATIVE = 0.1


def families(comparisons: BoardComparisons, judges: int, items: int) -> Ints:
    """By judge: the number of the first judge of their family.

    Judges who are right agree too. So those who are only close are joined if the other judges show
    that they share their mistakes.
    """
    family = np.arange(judges)
    count = np.bincount(comparisons.judge, minlength=judges)
    busy = np.sort(np.argsort(-count, kind="stable")[:_MOST_JUDGES])
    busy = busy[count[busy] >= _FEWEST_CELLS]
    if len(busy) < 2 or (comparisons.weight == comparisons.size).all():
        return family
    apart, upsets = _likeness(comparisons, busy, judges, items)
    same, close = _joined((apart <= _SAME) & (upsets >= _FEWEST_UPSETS)), _joined(apart <= _CLOSE)
    correlation = 1 - 2 * apart
    for first in np.unique(close[close != same]):
        inside = close == first
        outside = np.flatnonzero(~inside & (close == np.arange(len(busy))))
        within = _mean(correlation[np.ix_(inside, inside)])
        among = _mean(correlation[np.ix_(outside, outside)])
        across = _mean(correlation[np.ix_(inside, outside)])
        if among > _INFORMATIVE and _share_mistakes(within, across, among):
            same[inside] = first
    family[busy] = busy[same]
    return family


def _share_mistakes(within: float, across: float, among: float) -> bool:
    """From the mean correlations within a group, with the other judges, and among those.

    A group that agrees by being right is closer to the others than they are to each other.
    """
    if_right, if_copies = np.sqrt(max(within, 0) * among), among
    shared = within - max(across, 0) ** 2 / among
    return bool(shared > 1 - within and across < (if_right + if_copies) / 2)


def _likeness(
    comparisons: BoardComparisons, busy: Ints, judges: int, items: int
) -> tuple[Floats, Floats]:
    """For each two judges: how often they differ, and the upsets that they share.

    Ties are no evidence of likeness. An upset goes against the two items' records with that judge.
    """
    from scipy.sparse import csr_array

    place = np.full(judges, -1)
    place[busy] = np.arange(len(busy))
    used = place[comparisons.judge] >= 0
    if (step := -(-np.count_nonzero(used) // _MOST_COMPARISONS)) > 1:
        used &= comparisons.cell() % step == 0
    own = comparisons.take(used)
    cell = own.cell()
    start = run_starts(cell, own.judge)
    first = start[:-1]
    verdict = totals(own.won, owners(start), len(first)) / np.diff(start)
    one, other, judge = own.one[first], own.other[first], place[own.judge[first]]
    sides = np.concatenate([judge * items + one, judge * items + other])
    record = divide(np.bincount(sides, np.append(verdict, 1 - verdict)), np.bincount(sides))
    lead = np.subtract(*record[sides].reshape(2, -1))
    upset = np.sign(verdict - 0.5) * ((verdict - 0.5) * lead <= 0)

    def products(left: Floats, right: Floats) -> Floats:
        where, shape = (cell[first], judge), (cell[-1] + 1, len(busy))
        product = csr_array((left, where), shape).T @ csr_array((right, where), shape)
        return np.asarray(product.toarray())

    ones = np.ones(len(first))
    shared, squares = products(ones, ones), products((verdict - 0.5) ** 2, ones)
    apart = 0.5 - divide(products(verdict - 0.5, verdict - 0.5), squares + squares.T)
    apart[shared < _FEWEST_CELLS] = np.nan
    np.fill_diagonal(apart, np.nan)
    return apart, products(upset, upset)


def _joined(linked: Bools) -> Ints:
    """By judge: the first of those that a chain of links reaches."""
    reach = linked | np.eye(len(linked), dtype=np.bool_)
    first = np.arange(len(linked))
    while ((lower := np.where(reach, first, len(first)).min(axis=1)) < first).any():
        first = lower
    return first


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan
