"""Kendall's distance between rankings that may hold ties, different items or unranked tails.

A pair that one side orders and the other ties counts a half. A tie is *open* when it says nothing
about the pair, as between two items left below a top-k list; such a pair is not compared.
"""

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._runtime.compile import inner_part, kernel, part


@inner_part
def _add(tree: Ints, value: int, size: np.int64, count: np.int64) -> None:
    while 0 < value <= size:
        tree[value] += count
        value += value & -value


@inner_part
def _count_up_to(tree: Ints, value: int) -> int:
    count = 0
    while value > 0:
        count += tree[value]
        value -= value & -value
    return count


@part
def _against(
    slot: Ints,
    rank: Ints,
    below: Bools,
    row: int,
    end: int,
    other: Ints,
    other_open: Ints,
    size: np.int64,
    tree: Ints,
    tied: Ints,
) -> tuple[float, float]:
    """Distance and pairs compared between some rows and `other`, a rank by slot (0 if absent).

    A Fenwick tree counts the other side's ranks, at most `size`, among the rows passed so far.
    """
    distance = pairs = 0.0
    passed = 0
    begin = row
    while row < end:
        after = row + 1
        while after < end and rank[after] == rank[row]:
            after += 1
        in_run = 0
        for at in range(row, after):
            value = other[slot[at]]
            if value == 0:
                continue
            up_to = _count_up_to(tree, value)
            equal = up_to - _count_up_to(tree, value - 1)
            distance += passed - up_to
            pairs += passed
            if not below[at]:
                distance += 0.5 * (in_run - tied[value])
                pairs += in_run - tied[value] * other_open[slot[at]]
            if other_open[slot[at]]:
                pairs -= equal
            else:
                distance += 0.5 * equal
            tied[value] += 1
            in_run += 1
        for at in range(row, after):
            value = other[slot[at]]
            _add(tree, value, size, np.int64(1))
            tied[value] = 0
        passed += in_run
        row = after
    for at in range(begin, end):
        _add(tree, other[slot[at]], size, np.int64(-1))
    return distance, pairs


@kernel
def between_rankings(
    held: Ints,
    passing: Ints,
    start: Ints,
    slot: Ints,
    rank: Ints,
    below: Bools,
    scratch: Ints,
    distance: Floats,
    pairs: Floats,
) -> None:
    """Compare each ranking in `held` with the one beside it in `passing`, in n log n steps.

    A held ranking is laid out by slot once for each run of it, and all its ties may be open.
    `scratch` is four rows of zeros, each longer than the number of slots and than any rank.
    """
    other, other_open, tree, tied = scratch[0], scratch[1], scratch[2], scratch[3]
    for at in range(len(held)):
        begin, end = start[held[at]], start[held[at] + 1]
        if at == 0 or held[at] != held[at - 1]:
            for row in range(begin, end):
                other[slot[row]] = rank[row]
                other_open[slot[row]] = below[row]
        row, last, size = start[passing[at]], start[passing[at] + 1], np.int64(rank[end - 1])
        distance[at], pairs[at] = _against(
            slot, rank, below, row, last, other, other_open, size, tree, tied
        )
        if at + 1 == len(held) or held[at] != held[at + 1]:
            for row in range(begin, end):
                other[slot[row]] = 0


@kernel
def against_tallies(
    rows: Ints,
    run_start: Ints,
    ranking_of: Ints,
    start: Ints,
    slot: Ints,
    rank: Ints,
    below: Bools,
    weight: Floats,
    tally: Floats,
    distance: Floats,
    pairs: Floats,
) -> None:
    """Compare each of `rows` with all others of its run, at a cost linear in their number.

    A run holds the rows of one slot. Its verdicts against each later slot are tallied once, with
    the rankings' weights, and each row is then set against the tally less its own part. `tally`
    is scratch space: three zeros for each slot.
    """
    for run in range(len(run_start) - 1):
        for step in range(3):
            for at in range(run_start[run], run_start[run + 1]):
                row = rows[at]
                ranking = ranking_of[row]
                item, place, is_open, own = slot[row], rank[row], below[row], weight[ranking]
                apart = compared = 0.0
                for other in range(start[ranking], start[ranking + 1]):
                    rival = slot[other]
                    if rival <= item or (is_open and below[other]):
                        continue
                    verdict = np.int64(place >= rank[other]) + np.int64(place > rank[other])
                    if step == 0:
                        tally[rival, verdict] += own
                    elif step == 1:
                        for said in range(3):
                            apart += 0.5 * abs(verdict - said) * tally[rival, said]
                            compared += tally[rival, said]
                        compared -= own
                    else:
                        tally[rival, verdict] = 0.0
                distance[at] += apart
                pairs[at] += compared


@kernel
def item_distances(
    slot_start: Ints, estimate: Floats, truth: Floats, distance: Floats, pairs: Floats
) -> None:
    """By slot: its truly ordered pairs, and how many the estimate reverses, a tie as a half."""
    for question in range(len(slot_start) - 1):
        for item in range(slot_start[question], slot_start[question + 1]):
            ordered = agreement = 0
            for rival in range(slot_start[question], slot_start[question + 1]):
                true = 1 * (truth[item] < truth[rival]) - (truth[item] > truth[rival])
                said = 1 * (estimate[item] < estimate[rival]) - (estimate[item] > estimate[rival])
                ordered += true * true
                agreement += true * said
            distance[item] = 0.5 * (ordered - agreement)
            pairs[item] = ordered
