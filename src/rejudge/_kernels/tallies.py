"""Counting the votes in codings, and the codes that stand in for each other."""

import numpy as np

from rejudge._kernels.compile import kernel
from rejudge._kernels.types import Floats, Ints


@kernel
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
def add_swaps(
    rows: Ints,
    coding_of: Ints,
    start: Ints,
    cell: Ints,
    cell_document: Ints,
    cell_start: Ints,
    cell_code: Ints,
    votes: Ints,
    weight: Floats,
    swaps: Floats,
    documents: Ints,
    together: Ints,
) -> None:
    """For the rows of one code, count by later code the pairs of judges who chose one each.

    `together` is scratch space by code, all zero before and after.
    """
    at = 0
    while at < len(rows):
        own = cell[rows[at]]
        while at < len(rows) and cell[rows[at]] == own:
            for row in range(rows[at] + 1, start[coding_of[rows[at]] + 1]):
                together[cell_code[cell[row]]] += 1
            at += 1
        document = cell_document[own]
        for other in range(own + 1, cell_start[document + 1]):
            code = cell_code[other]
            pairs = (votes[own] - together[code]) * (votes[other] - together[code])
            swaps[code] += weight[document] * pairs
            documents[code] += pairs > 0
            together[code] = 0
