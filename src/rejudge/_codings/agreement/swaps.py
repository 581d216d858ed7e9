"""The codes that judges put in each other's place.

A *swap* is two judges of a document of whom one chose the first code and not the second, and the
other the second and not the first. A document's swaps are averaged over its pairs of judges.
"""

from dataclasses import dataclass

import numpy as np

from rejudge._codings.agreement.chance import pairs
from rejudge._codings.kernels.tallies import find_swaps
from rejudge._codings.tally import Panel, buckets
from rejudge._data.arrays import Floats, Ints, owners
from rejudge._runtime.batches import batches
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.sums import divide, totals

MOST_PAIRS = 1000
_STEPS_PER_CALL = 50_000_000
_TIE = 1e-9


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
    rows = (*buckets(codings.code, codes), owners(codings.start), codings.start, tally.cell)
    cells = (tally.document, tally.start, tally.code, tally.votes)
    work = totals(np.diff(tally.start)[tally.document], tally.code, codes)
    best, floor, found = np.empty((0, 4)), 0.0, np.empty((2 * codes + 4 * MOST_PAIRS, 4))
    for run in batches(work, _STEPS_PER_CALL):
        sought = run.start + np.flatnonzero(disputes[run] > floor)
        while len(sought):
            checkpoint()
            done, filled = find_swaps(sought, *rows, *cells, weight, floor + _TIE, found)
            best, floor = _best(np.concatenate([best, found[:filled]]), floor)
            sought = sought[done:]
    code, other, count = best[:, :3].astype(np.int64).T
    share = 2 * best[:, 3] / (disputes[code] + disputes[other])
    return Swaps(code, other, count, best[:, 3], share.round(6))


def _best(rows: Floats, floor: float) -> tuple[Floats, float]:
    # Rounded, so that equal counts tie whatever the order in which they were summed.
    rows[:, 3] = rows[:, 3].round(9)
    rows = rows[np.lexsort((rows[:, 1], rows[:, 0], -rows[:, 3]))]
    if len(rows) > MOST_PAIRS:
        floor = float(rows[MOST_PAIRS, 3])
    return rows[rows[:, 3] > floor], floor
