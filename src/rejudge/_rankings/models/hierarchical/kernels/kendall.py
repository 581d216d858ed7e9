"""Kendall's distance between two rankings, on the items that both hold."""

from typing import Any

from numpy.typing import NDArray

from rejudge._runtime.compile import kernel

Array = NDArray[Any]


@kernel
def compare_rankings(
    one: Array,
    other: Array,
    longest: int,
    start: Array,
    slot: Array,
    rank: Array,
    place: Array,
    row_of: Array,
    shared: Array,
    found: Array,
) -> None:
    """Fill `found`, by pair of rankings, with the four things that `comparisons.Compared` lists.

    Longer lists are compared on a sample of about `longest` items. `row_of` is scratch
    by slot, and `shared` has room for two rankings.
    """
    for pair in range(len(one)):
        first, end = start[other[pair]], start[other[pair] + 1]
        for row in range(first, end):
            row_of[slot[row]] = row
        stride, items, moves, squares = (end - first - 1) // longest + 1, 0, 0.0, 0.0
        for row in range(start[one[pair]], start[one[pair] + 1]):
            match = row_of[slot[row]]
            if first <= match < end and (stride == 1 or slot[row] % stride == 0):
                shared[0, items], shared[1, items] = rank[row], rank[match]
                moves += place[row] - place[match]
                squares += (place[row] - place[match]) ** 2
                items += 1
        turned = tied_one = tied_other = tied_both = 0
        for i in range(items):
            for k in range(i):
                level = shared[0, k] == shared[0, i]
                other_level = shared[1, k] == shared[1, i]
                turned += (shared[1, k] > shared[1, i]) & (shared[0, k] < shared[0, i])
                tied_one += level
                tied_other += other_level
                tied_both += level & other_level
        if items > 1:
            pairs = items * (items - 1) / 2
            found[0, pair] = turned + (tied_one + tied_other) / 2 - tied_both
            found[1, pair] = pairs - tied_one * tied_other / pairs
            found[2, pair] = items
            found[3, pair] = (squares - moves * moves / items) / (2 * (items - 1))
