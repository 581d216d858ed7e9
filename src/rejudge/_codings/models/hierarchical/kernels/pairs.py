"""The correlation of each two judges' answers, over the documents that they share."""

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import kernel

# The commonest codes are centred on each pair's own means, and the others on everyone's.
OWN_MEANS = 8
_SUMS = 5


@kernel
def correlate_pairs(
    lowest: int,
    past: int,
    judge_start: Ints,
    by_judge: Ints,
    seat: Ints,
    judge: Ints,
    start: Ints,
    code: Ints,
    common: Ints,
    usual: Floats,
    mean: Floats,
    square: float,
    partners: int,
    fewest: int,
    out: Floats,
) -> int:
    """Fill rows of `out` with two judges, their correlation and its effective documents.

    The first of the two is from `lowest` up to `past`.
    Codings are in order of document. `by_judge` lists them by judge, and `seat` has for each the
    first and the end of its document's. `common` is by code: its place among the commonest, whose
    frequencies are `mean`, or -1. `usual` is by coding: the sum of its codes' frequencies, and
    `square` the sum of squares of all frequencies. Returns the number of rows.
    """
    judges, rows = len(judge_start) - 1, 0
    sums, met = np.zeros((judges, _SUMS + 2 * OWN_MEANS)), np.empty(judges, dtype=np.int64)
    for first in range(lowest, past):
        count = 0
        for at in range(judge_start[first], judge_start[first + 1]):
            one = by_judge[at]
            begin, end = seat[one, 0], seat[one, 1]
            size, near = end - begin, partners // 2
            everyone = size <= 2 * partners
            for step in range(1, end - one if everyone else partners + 1):
                # In a large panel: the next few judges, and as many spread evenly over the rest.
                far = 0 if everyone else max(step - near, 0) * (size - 2 * partners) // near
                other = one + step + far
                other -= size * (other >= end)
                second = judge[other]
                if sums[second, 0] == 0:
                    met[count] = second
                    count += 1
                both, place = 0, start[other]
                for row in range(start[one], start[one + 1]):
                    while place < start[other + 1] and code[place] < code[row]:
                        place += 1
                    both += place < start[other + 1] and code[place] == code[row]
                    if common[code[row]] >= 0:
                        sums[second, _SUMS + common[code[row]]] += 1
                for row in range(start[other], start[other + 1]):
                    if common[code[row]] >= 0:
                        sums[second, _SUMS + OWN_MEANS + common[code[row]]] += 1
                mine = start[one + 1] - start[one] - 2 * usual[one] + square
                theirs = start[other + 1] - start[other] - 2 * usual[other] + square
                sums[second, 0] += 1
                sums[second, 1] += both - usual[one] - usual[other] + square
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
                    y = sums[second, _SUMS + OWN_MEANS + place] - documents * mean[place]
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
