"""How the residuals of a fit go together: within a judge's repeats, and within clusters."""

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import kernel


@kernel
def find_repeats(
    start: Ints, item: Ints, judge: Ints, label: Ints, leader: Ints, previous: Ints
) -> None:
    """Chain together a judge's rankings of the same items.

    Each ranking gets its chain's last ranking as `leader`, and the one before it, or -1, as
    `previous`. A set of items is known by the sum of their random 64-bit labels.
    """
    count = len(judge)
    key = np.empty(count, np.int64)
    table = np.empty(4 * count, np.int32)
    first = 0
    while first < count:
        end = first + 1
        while end < count and judge[end] == judge[first]:
            end += 1
        size = 2
        while size < 2 * (end - first):
            size *= 2
        for place in range(size):
            table[place] = -1
        for ranking in range(first, end):
            total = 0
            for row in range(start[ranking], start[ranking + 1]):
                total += label[item[row]]
            key[ranking], leader[ranking] = total, ranking
            place = total & (size - 1)
            while table[place] >= 0 and key[table[place]] != total:
                place = (place + 1) & (size - 1)
            previous[ranking], table[place] = table[place], ranking
        for ranking in range(end - 1, first - 1, -1):
            if previous[ranking] >= 0:
                leader[previous[ranking]] = leader[ranking]
        first = end


@kernel
def repeat_scatter(
    start: Ints, item: Ints, leader: Ints, previous: Ints, residual: Floats, sums: Floats
) -> tuple[float, float]:
    """The scatter of repeated rankings' residuals about their chain's mean, and about zero.

    The two are alike when repeats are independent. `sums` is zeroed scratch, by item.
    """
    within = whole = 0.0
    for last in range(len(leader)):
        if leader[last] != last or previous[last] < 0:
            continue
        ranking, count, squares, shared = last, 0, 0.0, 0.0
        while ranking >= 0:
            for row in range(start[ranking], start[ranking + 1]):
                sums[item[row]] += residual[row]
                squares += residual[row] * residual[row]
            ranking, count = int(np.int64(previous[ranking])), count + 1
        for row in range(start[last], start[last + 1]):
            shared += sums[item[row]] * sums[item[row]]
            sums[item[row]] = 0.0
        within += (count * squares - shared) / (count - 1)
        whole += squares
    return within, whole


@kernel
def add_by_cluster(
    start: Ints, item: Ints, weight: Floats, cluster: Ints, values: Floats, sums: Floats
) -> None:
    """Add each row's weighted value to its ranking's cluster and its item."""
    for ranking in range(len(start) - 1):
        for row in range(start[ranking], start[ranking + 1]):
            sums[cluster[ranking], item[row]] += weight[ranking] * values[row]
