"""Counting the votes in codings, and the codes that stand in for each other."""

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import kernel, part


@part
def _shell_sort(values: Ints, first: int, end: int) -> None:
    gap = 1
    while 9 * gap < end - first:
        gap = 3 * gap + 1
    while gap > 0:
        for at in range(first + gap, end):
            value, place = values[at], at
            while place - gap >= first and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value
        gap //= 3


@kernel
def count_votes(
    row_start: Ints,
    code: Ints,
    codes: int,
    cell_start: Ints,
    cell_code: Ints,
    votes: Ints,
    cell: Ints,
) -> None:
    """Turn each document's rows into cells: its distinct codes in order, with their counts."""
    place = np.full(codes, -1, dtype=np.int64)
    end = 0
    for document in range(len(row_start) - 1):
        first = end
        for row in range(row_start[document], row_start[document + 1]):
            if place[code[row]] < first:
                place[code[row]] = end
                cell_code[end] = code[row]
                end += 1
        _shell_sort(cell_code, first, end)
        for at in range(first, end):
            place[cell_code[at]] = at
            votes[at] = 0
        for row in range(row_start[document], row_start[document + 1]):
            cell[row] = place[code[row]]
            votes[cell[row]] += 1
        cell_start[document + 1] = end


@kernel
def fill_buckets(key: Ints, free: Ints, order: Ints) -> None:
    """A stable counting sort. `free` is where each key's bucket begins, and is used up."""
    for index in range(len(key)):
        order[free[key[index]]] = index
        free[key[index]] += 1


@kernel
def find_swaps(
    sought: Ints,
    row_start: Ints,
    rows: Ints,
    coding_of: Ints,
    start: Ints,
    cell: Ints,
    cell_document: Ints,
    cell_start: Ints,
    cell_code: Ints,
    votes: Ints,
    weight: Floats,
    floor: float,
    found: Floats,
) -> tuple[int, int]:
    """For each code sought, count by later code the pairs of judges who chose one each.

    `found` receives both codes, their documents and their swaps, where those exceed `floor`. It
    stops while one more code's pairs would still fit, and returns the codes done and rows found.
    """
    codes = len(row_start) - 1
    swaps, documents = np.zeros(codes), np.zeros(codes)
    together, met = np.zeros(codes, dtype=np.int64), np.zeros(codes, dtype=np.int64)
    done = filled = 0
    while done < len(sought) and filled + codes <= len(found):
        at, end, others = row_start[sought[done]], row_start[sought[done] + 1], 0
        while at < end:
            own = cell[rows[at]]
            while at < end and cell[rows[at]] == own:
                for row in range(rows[at] + 1, start[coding_of[rows[at]] + 1]):
                    together[cell_code[cell[row]]] += 1
                at += 1
            for other in range(own + 1, cell_start[cell_document[own] + 1]):
                code = cell_code[other]
                pairs = (votes[own] - together[code]) * (votes[other] - together[code])
                met[others] = code
                others += pairs > 0 and documents[code] == 0
                swaps[code] += weight[cell_document[own]] * pairs
                documents[code] += pairs > 0
                together[code] = 0
        for place in range(others):
            code = met[place]
            found[filled, 0], found[filled, 1] = sought[done], code
            found[filled, 2], found[filled, 3] = documents[code], swaps[code]
            filled += swaps[code] > floor
            swaps[code] = documents[code] = 0.0
        done += 1
    return done, filled
