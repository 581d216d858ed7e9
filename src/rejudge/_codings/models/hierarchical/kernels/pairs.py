"""The correlation of each two judges' answers, over the documents that they share."""

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import kernel

# The commonest codes are centred on each pair's own means, and the others on everyone's.
OWN_MEANS = 8
# Two judges' sums: five of their own, then the first's counts of codes, then the second's.
_SUMS = 5
_COUNTS = _SUMS + OWN_MEANS + 1


@kernel
def correlate_pairs(
    lowest: int,
    past: int,
    judge_start: Ints,
    by_judge: Ints,
    seat: Ints,
    code: Ints,
    common: Ints,
    frequency: Floats,
    mean: Floats,
    square: float,
    partners: int,
    fewest: int,
    out: Floats,
) -> int:
    """Fill rows of `out` with two judges, their correlation and its effective documents.

    The first of the two is from `lowest` up to `past`.
    Codings are in order of document. `by_judge` lists them by judge. `seat` has for each, side by
    side in memory: where its codes begin, its judge, and the first and the end of its document's.
    `common` is by code: its place among the commonest, whose frequencies are `mean`, or else
    `OWN_MEANS`. `square` is the sum of squares of all frequencies. Returns the number of rows.
    """
    judges, rows = len(judge_start) - 1, 0
    sums, met = np.zeros((judges, _COUNTS + OWN_MEANS + 1)), np.empty(judges + 1, dtype=np.int64)
    for first in range(lowest, past):
        count = 0
        for at in range(judge_start[first], judge_start[first + 1]):
            one = by_judge[at]
            low, high, begin, end = seat[one, 0], seat[one + 1, 0], seat[one, 2], seat[one, 3]
            size, near = end - begin, partners // 2
            everyone = size <= 2 * partners
            for step in range(1, end - one if everyone else partners + 1):
                # In a large panel: the next few judges, and as many spread evenly over the rest.
                far = 0 if everyone else max(step - near, 0) * (size - 2 * partners) // near
                other = one + step + far
                other -= size * (other >= end)
                second = np.uint32(seat[other, 1])
                met[count] = second
                count += sums[second, 0] == 0
                place, last = seat[other, 0], seat[other + 1, 0]
                both, usual, their_usual = 0, 0.0, 0.0
                for row in range(place, last):
                    their_usual += frequency[np.uint32(code[row])]
                    sums[second, np.uint32(common[np.uint32(code[row])] + _COUNTS)] += 1
                theirs = last - place - 2 * their_usual + square
                for row in range(low, high):
                    while place + 1 < last and code[place] < code[row]:
                        place += 1
                    both += place < last and code[place] == code[row]
                    usual += frequency[np.uint32(code[row])]
                    sums[second, np.uint32(common[np.uint32(code[row])] + _SUMS)] += 1
                mine = high - low - 2 * usual + square
                sums[second, 0] += 1
                sums[second, 1] += both - usual - their_usual + square
                sums[second, 2] += mine
                sums[second, 3] += theirs
                sums[second, 4] += (mine + theirs) ** 2
        for index in range(count):
            second = met[index]
            documents, product = sums[second, 0], sums[second, 1]
            mine, theirs = sums[second, 2], sums[second, 3]
            if documents >= fewest:
                effective = (mine + theirs) ** 2 / sums[second, 4]
                for place in range(len(mean)):
                    x = sums[second, _SUMS + place] - documents * mean[place]
                    y = sums[second, _COUNTS + place] - documents * mean[place]
                    product -= x * y / documents
                    mine -= x * x / documents
                    theirs -= y * y / documents
                if mine > 1e-6 and theirs > 1e-6:
                    # A judge who nearly always says the same varies on few documents.
                    varied = 2 * min(mine, theirs)
                    out[rows, 0], out[rows, 1] = first, second
                    out[rows, 2] = product / np.sqrt(mine * theirs)
                    out[rows, 3] = min(effective, varied)
                    rows += 1
            for place in range(sums.shape[1]):
                sums[second, place] = 0
    return rows
