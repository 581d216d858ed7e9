"""How often repeats reverse a pair, and how close together a bundle's items lie."""

import math

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import vector_kernel, vector_part

BINS = 64
_LONGEST_LISTED = 16
GAPS = max(BINS, _LONGEST_LISTED * (_LONGEST_LISTED - 1) // 2)


@vector_kernel
def count_reversals(
    ranks: Floats, start: Ints, members: Ints, verdicts: Floats, counts: Floats
) -> None:
    """Add five counts by bundle: reversals, half reversals, pairs compared twice, ties, verdicts.

    From `start`, `ranks` holds each bundle's rankings one after another, with NaN for a member that
    a ranking lacks. A tie against an order counts as half a reversal. `verdicts` is zeroed room.
    """
    for bundle in range(len(members)):
        size = members[bundle]
        for item in range(1, size):
            for first in range(start[bundle], start[bundle + 1], size):
                own = ranks[first + item]
                for rival in range(np.uint64(item)):
                    other = ranks[np.uint64(first) + rival]
                    verdicts[0, rival] += own < other
                    verdicts[1, rival] += own > other
                    verdicts[2, rival] += own == other
            reversals, halves, pairs, tied, given = 0.0, 0.0, 0.0, 0.0, 0.0
            for rival in range(np.uint64(item)):
                wins, losses, ties = verdicts[0, rival], verdicts[1, rival], verdicts[2, rival]
                verdicts[0, rival] = verdicts[1, rival] = verdicts[2, rival] = 0.0
                reversals += wins * losses
                halves += ties * (wins + losses) / 2
                pairs += (wins + losses + ties) * (wins + losses + ties - 1) / 2
                tied += ties
                given += wins + losses + ties
            counts[0, bundle] += reversals
            counts[1, bundle] += halves
            counts[2, bundle] += pairs
            counts[3, bundle] += tied
            counts[4, bundle] += given


@vector_kernel
def gap_density(location: Floats, start: Ints, blur: Floats, room: Floats, density: Floats) -> None:
    """By bundle and by each variance in `blur`: the density at 0 of a pair's gap plus that error.

    `room` is shaped (3, GAPS).
    """
    for bundle in range(len(blur)):
        first, size = start[bundle], start[bundle + 1] - start[bundle]
        gaps, least = 0, 0.0
        if size > _LONGEST_LISTED:
            gaps, least = BINS, _binned_gaps(location, first, size, room) ** 2 / 3
        else:
            for item in range(first, first + size):
                for rival in range(first, item):
                    room[0, gaps], room[1, gaps] = location[item] - location[rival], 1.0
                    gaps += 1
        for lane in range(blur.shape[1]):
            variance, total = max(blur[bundle, lane], least), 0.0
            for gap in range(gaps):
                total += room[1, gap] * math.exp(-room[0, gap] * room[0, gap] / (2 * variance))
            pairs = size * (size - 1) / 2
            density[bundle, lane] = total / pairs / math.sqrt(2 * math.pi * variance)


@vector_part
def _binned_gaps(location: Floats, first: int, size: int, room: Floats) -> float:
    """Put evenly spaced gaps in row 0 of `room` and their pairs in row 1. Give the spacing."""
    lowest = highest = location[first]
    for item in range(first, first + size):
        lowest, highest = min(lowest, location[item]), max(highest, location[item])
    spacing = (highest - lowest) / (BINS - 2) + 1e-12
    for lag in range(BINS):
        room[0, lag], room[1, lag], room[2, lag] = lag * spacing, 0.0, 0.0
    for item in range(first, first + size):
        place = (location[item] - lowest) / spacing
        index = min(np.uint64(place), np.uint64(BINS - 2))
        rest = place - index
        room[2, index] += 1 - rest
        room[2, index + np.uint64(1)] += rest
        # An item makes no pair with itself.
        room[1, 0] -= 1 - 2 * rest * (1 - rest)
        room[1, 1] -= rest * (1 - rest)
    for lag in range(BINS):
        for low in range(BINS - lag):
            room[1, lag] += room[2, low] * room[2, low + lag]
    room[1, 0] /= 2
    return float(spacing)
