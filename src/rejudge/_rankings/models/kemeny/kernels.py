"""Searching among the orders of a list, given by how much each item beats each other."""

import numpy as np
from numpy.typing import NDArray

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import kernel


@kernel
def reinsert_items(margin: Floats, order: Ints, least_gain: float) -> bool:
    """Move each item in turn to its best place. Says whether any moved."""
    moved = False
    for place in range(len(order)):
        item = order[place]
        best, target = least_gain, place
        gain = 0.0
        for other in range(place - 1, -1, -1):
            gain += margin[item, order[other]]
            if gain > best:
                best, target = gain, other
        gain = 0.0
        for other in range(place + 1, len(order)):
            gain -= margin[item, order[other]]
            if gain > best:
                best, target = gain, other
        step = 1 if target > place else -1
        for at in range(place, target, step):
            order[at] = order[at + step]
        order[target] = item
        moved |= target != place
    return moved


@kernel
def find_cycles(before: Floats, slack: float, each: int, found: Ints) -> int:
    """List triples i < j < k whose verdicts run in a circle, and return their number.

    `before[i, j]` says how far i precedes j, for i < j. Each (i, k) gives at most `each` triples.
    """
    count = 0
    for span in range(2, len(before)):
        for i in range(len(before) - span):
            k = i + span
            last = min(count + each, len(found))
            for j in range(i + 1, k):
                turn = before[i, j] + before[j, k] - before[i, k]
                if count < last and (turn < -slack or turn > 1 + slack):
                    found[count, 0], found[count, 1], found[count, 2] = i, j, k
                    count += 1
    return count


@kernel
def join_paths(reach: NDArray[np.uint8], first: int, last: int) -> None:
    """Warshall's steps through some of the nodes, on rows of bits packed highest first."""
    for through in range(first, last):
        onward = reach[through]
        for node in range(len(reach)):
            row = reach[node]
            if node != through and row[through >> 3] & (128 >> (through & 7)):
                for byte in range(len(row)):
                    row[byte] |= onward[byte]
