"""Whether judges follow the order in which items were shown, judged without a model."""

import numpy as np
from scipy.special import ndtr

from rejudge._data.arrays import Floats, Ints, group_means, owners, same_as_previous, sort_order
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.cells import centred_ranks, item_sets
from rejudge._stats.sums import divide, totals

_ROWS_AT_ONCE = 500_000


def echo(rankings: RankingArrays, *, recurring: bool) -> tuple[Floats, Floats]:
    """By judge: how far an item moves in their answer for each place that it moves on display.

    That is 0 for a judge who ignores the order shown and 1 for one who copies it. Only the same
    items shown in different orders count, so merit cannot pass for position: within a question, or
    failing that, for `recurring` items, across questions. The second array is the chance of so
    large a value from a judge who ignores the order.
    """
    judges = len(rankings.judges)
    if not rankings.shown.any():
        return np.full(judges, np.nan), np.ones(judges)
    sums = _sums(rankings, np.arange(len(rankings.slot_item)))
    if recurring:
        sums = np.where(sums[1] > 0, sums, _sums(rankings, rankings.slot_item))
    along, shown, variance = sums
    chance = np.nan_to_num(ndtr(-divide(along, np.sqrt(variance))), nan=1.0)
    return divide(along, shown), chance


def single_order_warnings(rankings: RankingArrays, *, recurring: bool) -> tuple[str, ...]:
    """Say so if one order, for each question or for all, explains everything that was shown."""
    rows = np.flatnonzero(rankings.shown)
    ranking = owners(rankings.start)[rows]
    slot = rankings.slot[rows[sort_order([ranking, rankings.shown[rows]])]]
    item = (rankings.slot_item[slot] if recurring else slot).astype(np.int64)
    follows = ranking[1:] == ranking[:-1]
    if not follows.any() or _has_circle(item[:-1][follows], item[1:][follows]):
        return ()
    return (
        "The items of each question were shown in one order only, so position bias cannot be told"
        " from merit. Ask again with the order shuffled or reversed.",
    )


def _has_circle(tail: Ints, head: Ints) -> bool:
    nodes = int(max(tail.max(), head.max())) + 1
    # Shuffled data nearly always has a circle of two, which spares a slow import.
    if np.isin(tail * nodes + head, head * nodes + tail).any():
        return True
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    arcs = coo_array((np.ones(len(tail)), (tail, head)), (nodes, nodes))
    return bool(connected_components(arcs, connection="strong")[0] < nodes)


def _sums(rankings: RankingArrays, item: Ints) -> Floats:
    """By judge: sums of products of the moves in the answer and on display. `item` is by slot."""
    task = np.unique(item_sets(rankings, item[rankings.slot]), return_inverse=True)[1]
    # Nothing moves in a set of items that was ranked only once.
    telling = (np.bincount(task)[task] > 1) & (np.diff(rankings.start) > 1)
    telling &= np.logical_or.reduceat(rankings.shown > 0, rankings.start[:-1])
    sums = np.zeros((3, len(rankings.judges)))
    parts = -(-len(rankings.slot) // _ROWS_AT_ONCE)
    for part in range(parts):
        if (some := telling & (task % parts == part)).any():
            moves = _moves(rankings.take(some), task[some], item)
            sums += [totals(values, rankings.judge[some], sums.shape[1]) for values in moves]
    return sums.round(12)


def _moves(rankings: RankingArrays, task: Ints, item: Ints) -> Floats:
    """By ranking, where `task` numbers its set of items."""
    rows, count, size = np.flatnonzero(rankings.shown), len(task), np.diff(rankings.start) - 1
    ranking, slot, place = owners(rankings.start)[rows], rankings.slot[rows], rankings.shown[rows]
    alike = _numbered(task[ranking], item[slot])
    answer, shown = (
        (values - group_means(alike, values, 1)[alike]) / size[ranking]
        for values in (
            centred_ranks(rankings)[rows],
            place - group_means(ranking, place, count)[ranking],
        )
    )
    along, shown, answer = (
        totals(x, ranking, count) for x in (answer * shown, shown**2, answer**2)
    )
    moves = np.array([along, shown, answer * shown / size])
    if rankings.repeat.any():
        # Showing a judge the same order again is no new experiment.
        showing = _numbered(rankings.judge[ranking], task[ranking], slot, place)
        moves /= group_means(ranking, np.bincount(showing)[showing], count)
    return moves


def _numbered(*keys: Ints) -> Ints:
    """A number for each combination of the keys."""
    order = sort_order(keys)
    number = np.empty(len(order), dtype=np.intp)
    number[order] = np.cumsum(~same_as_previous(keys, order)) - 1
    return number
