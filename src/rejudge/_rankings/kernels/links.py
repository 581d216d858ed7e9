"""Which items the rankings of one question connect."""

import numpy as np

from rejudge._data.arrays import Bools, Ints
from rejudge._runtime.compile import inner_part, kernel


@inner_part
def _root(parent: Ints, member: int) -> int:
    item = np.int64(member)
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return int(item)


@kernel
def join_compared(start: Ints, item: Ints, below: Bools, group: Ints) -> None:
    """Name each item's group by its first member. Items in one ranking share a group."""
    apart = len(group)
    for member in range(apart):
        group[member] = member
    for ranking in range(len(start) - 1):
        if apart == 1:
            break
        if below[start[ranking]]:
            continue
        for row in range(start[ranking] + 1, start[ranking + 1]):
            one, other = _root(group, item[row - 1]), _root(group, item[row])
            if one != other:
                group[max(one, other)] = min(one, other)
                apart -= 1
    for member in range(len(group)):
        group[member] = _root(group, member)


@kernel
def follow_wins(
    start: Ints, item: Ints, rank: Ints, below: Bools, upward: bool, reached: Bools
) -> None:
    """Mark every item that a marked one beat or drew with, directly or through others.

    `upward` follows losses instead.
    """
    left = 0
    for marked in reached:
        left += not marked
    before = -1
    while left != before:
        before = left
        for ranking in range(len(start) - 1):
            if left == 0:
                return
            # Doubled, so that items left below can reach those above without reaching each other.
            edge = 1 << 40
            sign = -2 if upward else 2
            for row in range(start[ranking], start[ranking + 1]):
                if reached[item[row]]:
                    edge = min(edge, sign * rank[row] + below[row])
            for row in range(start[ranking], start[ranking + 1]):
                if sign * rank[row] >= edge and not reached[item[row]]:
                    reached[item[row]] = True
                    left -= 1
