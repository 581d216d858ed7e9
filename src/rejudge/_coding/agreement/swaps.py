"""The codes that judges put in each other's place.

A *swap* is two judges of a document of whom one chose the first code and not the second, and the
other the second and not the first. A document's swaps are averaged over its pairs of judges.
"""

from dataclasses import dataclass

import numpy as np

from rejudge._coding.agreement.chance import pairs
from rejudge._coding.intervals import divide, totals
from rejudge._coding.tally import Panel, buckets
from rejudge._data.arrays import Floats, Ints, owners
from rejudge._kernels.tallies import add_swaps
from rejudge._runtime.tasks import checkpoint

MOST_PAIRS = 1000


@dataclass(frozen=True, eq=False)
class Swaps:
    """By pair of codes, the most swapped first.

    documents: those with a swap between any two judges.
    share: of all the disagreements on either code, those that the swaps account for.
    """

    code: Ints
    other: Ints
    documents: Ints
    swaps: Floats
    share: Floats


def most_swapped(panel: Panel) -> Swaps:
    """At most `MOST_PAIRS` pairs; those that tie for the last place are all left out."""
    codings, tally, codes = panel.codings, panel.tally, len(panel.codings.codes)
    weight = divide(1.0, pairs(tally.judges))
    split = tally.votes * (tally.voters - tally.votes) * weight[tally.document]
    disputes = totals(split, tally.code, codes)
    row_start, rows = buckets(codings.code, codes)
    arrays = (owners(codings.start), codings.start, tally.cell, tally.document, tally.start)
    swaps, (documents, together) = np.zeros(codes), np.zeros((2, codes), dtype=np.int64)
    found, held, floor = [np.empty((0, 4))], 0, 0.0
    for code in np.flatnonzero(disputes):
        if disputes[code] <= floor:
            continue
        checkpoint()
        own = rows[row_start[code] : row_start[code + 1]]
        add_swaps(own, *arrays, tally.code, tally.votes, weight, swaps, documents, together)
        met = code + np.flatnonzero(documents[code:] > 0)
        # Rounded, so that equal counts tie whatever the order in which they were summed.
        block = np.column_stack([0 * met + code, met, documents[met], swaps[met].round(9)])
        swaps[met] = documents[met] = 0
        found.append(block[block[:, 3] > floor])
        held += len(found[-1])
        if held > 4 * MOST_PAIRS:
            best, floor = _best(found, floor)
            found, held = [best], len(best)
    best = _best(found, floor)[0]
    first, other, count = best[:, :3].astype(np.int64).T
    share = 2 * best[:, 3] / (disputes[first] + disputes[other])
    return Swaps(first, other, count, best[:, 3], np.minimum(share.round(6), 1.0))


def _best(found: list[Floats], floor: float) -> tuple[Floats, float]:
    rows = np.concatenate(found)
    rows = rows[np.lexsort((rows[:, 1], rows[:, 0], -rows[:, 3]))]
    if len(rows) > MOST_PAIRS:
        floor = float(rows[MOST_PAIRS, 3])
    return rows[rows[:, 3] > floor], floor
