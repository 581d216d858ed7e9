"""The best order of a block: items whose majorities run in circles."""

import time
from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._rankings.models.kemeny.kernels import reinsert_items
from rejudge._rankings.models.kemeny.search import (
    TOLERANCE,
    Enumeration,
    OutOfTimeError,
    Programme,
    Search,
    cost,
)
from rejudge._runtime.tasks import checkpoint

MOST_ENUMERATED = 7
# Past this size HiGHS would not finish even its first rounds, and would need much memory.
_MOST_PROGRAMMED = 600


@dataclass(frozen=True, eq=False)
class Solution:
    """Lower `level`s come first; equal ones tie, and some order of the ties has this `cost`.

    `unsettled` marks the items that equally good orders move; `complete` says that it has all.
    """

    level: Floats
    cost: float
    bound: float
    unsettled: Bools
    complete: bool = False


def solve_block(margin: Floats, deadline: float) -> Solution:
    """`margin[i, j]` is the judges for i before j less those against; `deadline`, a time of day."""
    items = len(margin)
    place = _good_places(margin, deadline)
    if items > _MOST_PROGRAMMED:
        against = sum(margin[i, place < place[i]].clip(min=0).sum() for i in range(items))
        return Solution(place.astype(np.float64), float(against), 0.0, np.zeros(items, np.bool_))
    first, second = np.triu_indices(items, 1)
    by_pair, order = margin[first, second], place[first] < place[second]
    search: Search
    if items <= MOST_ENUMERATED:
        search = Enumeration(by_pair, items)
    else:
        search = Programme(by_pair, items, deadline)
    settled = np.ones(len(order), dtype=np.bool_)
    complete = False
    try:
        order = search.best(order)
        search.bound = cost(by_pair, order)
        while (moved := settled & (search.best_for(-_signs(order, settled)) != order)).any():
            settled &= ~moved
        complete = True
        behind = _behind(_signs(order, settled), first, second)
        if not settled.all():
            order = search.best_for(np.sign(behind[second] - behind[first]))
    except OutOfTimeError:
        behind = _behind(_signs(order, settled), first, second)
    unsettled = np.isin(np.arange(items), [first[~settled], second[~settled]])
    level = _pooled(behind, np.argsort(_behind(2.0 * order - 1, first, second)))
    return Solution(level, cost(by_pair, order), search.bound, unsettled, complete)


def _good_places(margin: Floats, deadline: float) -> Ints:
    """Each item's place in an order that no move of one item improves, if time allows."""
    order = np.argsort(-margin.sum(axis=1), kind="stable")
    while reinsert_items(margin, order, TOLERANCE) and time.time() < deadline:
        checkpoint()
    return np.argsort(order)


def _signs(order: Bools, settled: Bools) -> Floats:
    """By pair: 1 or -1 for its order, and 0 where that is not settled."""
    return np.where(settled, 2.0 * order - 1, 0.0)


def _behind(verdict: Floats, first: Ints, second: Ints) -> Floats:
    """By item: the items before it less those after it."""
    items = int(second[-1]) + 1
    return np.asarray(np.bincount(second, verdict, items) - np.bincount(first, verdict, items))


def _pooled(behind: Floats, order: Ints) -> Floats:
    """Tie the items whose standing over all best orders contradicts this one of them."""
    ordered = behind[order]
    apart = np.maximum.accumulate(ordered)[:-1] < np.minimum.accumulate(ordered[::-1])[::-1][1:]
    level = np.empty(len(order))
    level[order] = np.append(0, np.cumsum(apart))
    return level
