"""How far sets of codes overlap: among sets, and between each two judges."""

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import inner_part, kernel


@inner_part
def _credit(
    sums: Floats, count: Floats, one: int, other: int, size: int, other_size: int, shared: int
) -> None:
    """Add two overlapping sets' similarity to both: MASI in column 0, Jaccard in column 1."""
    either = size + other_size - shared
    jaccard = shared / either
    masi = jaccard * (1 + (shared == min(size, other_size)) + (shared == either)) / 3
    sums[one, 0] += count[other] * masi
    sums[one, 1] += count[other] * jaccard
    sums[other, 0] += count[one] * masi
    sums[other, 1] += count[one] * jaccard


@kernel
def add_all_similarities(
    first: int,
    end: int,
    start: Ints,
    code: Ints,
    holder_start: Ints,
    holder: Ints,
    count: Floats,
    sums: Floats,
) -> None:
    """Compare each set with every earlier one that shares a code, found through `holder`."""
    shared = np.zeros(end, dtype=np.int64)
    touched = np.empty(end + 1, dtype=np.int64)
    for one in range(first, end):
        found = 0
        for row in range(start[one], start[one + 1]):
            at = holder_start[code[row]]
            while holder[at] < one:
                touched[found] = holder[at]
                found += shared[holder[at]] == 0
                shared[holder[at]] += 1
                at += 1
        size = start[one + 1] - start[one]
        for at in range(found):
            other = touched[at]
            other_size = start[other + 1] - start[other]
            _credit(sums, count, one, other, size, other_size, shared[other])
            shared[other] = 0


@kernel
def add_near_similarities(
    first: int,
    end: int,
    start: Ints,
    code: Ints,
    codes: int,
    member: Ints,
    stop: Ints,
    count: Floats,
    sums: Floats,
) -> None:
    """Compare each member, a set, with the members that follow it, up to its `stop`."""
    held_by = np.full(codes, -1, dtype=np.int64)
    for one in range(first, end):
        size = start[member[one] + 1] - start[member[one]]
        for row in range(start[member[one]], start[member[one] + 1]):
            held_by[code[row]] = one
        for other in range(one + 1, stop[one]):
            other_first, other_end = start[member[other]], start[member[other] + 1]
            shared = 0
            for row in range(other_first, other_end):
                shared += held_by[code[row]] == one
            if shared > 0:
                _credit(sums, count, one, other, size, other_end - other_first, shared)
            elif size == 0 and other_end == other_first:
                _credit(sums, count, one, other, size + 1, size + 1, shared + 1)


@kernel
def gather_pairs(
    own: Ints,
    stop: Ints,
    judge: Ints,
    label: Ints,
    start: Ints,
    code: Ints,
    held_by: Ints,
    free: Ints,
    labels: Ints,
    sums: Floats,
) -> None:
    """Set one judge's codings against those of later judges of the same documents.

    `labels` receives the two labels of each meeting, in the other judge's bucket. `sums` receives,
    by other judge, the sums of: codes that both chose, that either chose, both squared, their
    product, and either squared.
    """
    for at in range(len(own)):
        one = own[at]
        for row in range(start[one], start[one + 1]):
            held_by[code[row]] = one
        for other in range(one + 1, stop[at]):
            both = 0
            for row in range(start[other], start[other + 1]):
                both += held_by[code[row]] == one
            either = start[one + 1] - start[one] + start[other + 1] - start[other] - both
            peer = judge[other]
            sums[peer, 0] += both
            sums[peer, 1] += either
            sums[peer, 2] += both * both
            sums[peer, 3] += both * either
            sums[peer, 4] += either * either
            labels[free[peer], 0] = label[one]
            labels[free[peer], 1] = label[other]
            free[peer] += 1


@kernel
def count_meetings(own: Ints, stop: Ints, judge: Ints, meetings: Ints) -> None:
    """Count, by later judge, the documents shared with the judge of the codings `own`."""
    for at in range(len(own)):
        for other in range(own[at] + 1, stop[at]):
            meetings[judge[other]] += 1


@kernel
def sum_cohen(bucket_start: Ints, labels: Ints, uses: Ints, sums: Floats) -> None:
    """By bucket, the sums behind Cohen's kappa. `uses` is scratch space, all zero.

    They are of: disagreements, each document's linearised part in the disagreement expected by
    chance, their product, and that part squared. Last is the commonest label's share.
    """
    for pair in range(len(bucket_start) - 1):
        first, end = bucket_start[pair], bucket_start[pair + 1]
        count = end - first
        for at in range(first, end):
            uses[labels[at, 0], 0] += 1
            uses[labels[at, 1], 1] += 1
        matches = 0
        for at in range(first, end):
            matches += uses[labels[at, 0], 1]
        for at in range(first, end):
            one, other = labels[at, 0], labels[at, 1]
            chance = 1 + matches / (count * count) - (uses[one, 1] + uses[other, 0]) / count
            sums[pair, 0] += one != other
            sums[pair, 1] += chance
            sums[pair, 2] += chance * (one != other)
            sums[pair, 3] += chance * chance
            most = max(uses[one, 0] + uses[one, 1], uses[other, 0] + uses[other, 1])
            sums[pair, 4] = max(sums[pair, 4], most / (2 * count))
        for at in range(first, end):
            uses[labels[at, 0], 0] = uses[labels[at, 1], 1] = 0
