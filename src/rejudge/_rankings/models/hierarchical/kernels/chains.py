"""Expectation propagation along the links of one ranking.

A Gaussian is held as its precision and its shift (precision times mean). The last axis of every
array is the *lane*: one setting of the judge's traits. Lanes are independent of each other, so the
processor overlaps their long chains of divisions.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejudge._runtime.compile import inner_part, vector_part

Array = NDArray[Any]

_LOWEST, _HIGHEST, _STEPS = -30.0, 8.0, 64.0


def _tail_table() -> Array:
    z = np.arange(_LOWEST * _STEPS, _HIGHEST * _STEPS + 2) / _STEPS
    mass = np.array([math.erfc(-value / math.sqrt(2)) / 2 for value in z])
    slope = np.exp(-z * z / 2) / math.sqrt(2 * math.pi) / mass
    return np.column_stack([slope, slope * (slope + z)])


_TAIL = _tail_table()


@inner_part
def normal_tail(z: float) -> tuple[float, float]:
    """The slope of log Phi(z), and the negative of its curvature, to about five decimals."""
    if z < _LOWEST:
        # A long ranking's links lie far out, where all that counts is how far the bend is from 1.
        small = 1 / (z * z)
        return -z * (1 + small * (1 - 2 * small)), 1 - small * (1 - 6 * small)
    place = (min(z, _HIGHEST) - _LOWEST) * _STEPS
    whole = np.int64(place)
    # Bounded again, so that even a value that is not a number stays inside the table.
    index = min(np.uint64(whole), np.uint64(len(_TAIL) - 2))
    after, rest = index + np.uint64(1), place - whole
    slope = _TAIL[index, 0] + rest * (_TAIL[after, 0] - _TAIL[index, 0])
    bend = _TAIL[index, 1] + rest * (_TAIL[after, 1] - _TAIL[index, 1])
    return slope, bend


@vector_part
def sweep_links(
    first: int,
    end: int,
    sweeps: int,
    upper: Array,
    lower: Array,
    width: Array,
    messages: Array,
    error_variance: Array,
    node: Array,
) -> None:
    """Update the links' messages and the nodes' beliefs, down the ranking and back up, in turn.

    A draw is as wide as the judge's error.
    """
    lanes = len(error_variance)
    for old in range(np.uint64(first), np.uint64(end)):
        high, low = np.uint64(upper[old]), np.uint64(lower[old])
        for lane in range(lanes):
            node[high, 0, lane] += messages[old, 0, lane]
            node[high, 1, lane] += messages[old, 1, lane]
            node[low, 0, lane] += messages[old, 2, lane]
            node[low, 1, lane] += messages[old, 3, lane]
    for sweep in range(sweeps):
        for step in range(end - first):
            link = np.uint64(end - 1 - step if sweep & 1 else first + step)
            high, low, loose = np.uint64(upper[link]), np.uint64(lower[link]), width[link]
            for lane in range(lanes):
                high_precision = node[high, 0, lane] - messages[link, 0, lane]
                high_shift = node[high, 1, lane] - messages[link, 1, lane]
                low_precision = node[low, 0, lane] - messages[link, 2, lane]
                low_shift = node[low, 1, lane] - messages[link, 3, lane]
                both = 1 / (high_precision * low_precision)
                high_variance, low_variance = low_precision * both, high_precision * both
                high_mean, low_mean = high_shift * high_variance, low_shift * low_variance
                gap, spread = high_mean - low_mean, high_variance + low_variance
                if loose == 0:
                    scale = 1 / math.sqrt(spread)
                    slope, bend = normal_tail(gap * scale)
                    slope, bend = slope * scale, bend * scale * scale
                else:
                    bend = 1 / (spread + loose * error_variance[lane])
                    slope = -gap * bend
                high_kept, low_kept = 1 - high_variance * bend, 1 - low_variance * bend
                both = 1 / (high_kept * low_kept)
                high_gain, low_gain = low_kept * both, high_kept * both
                # Beliefs add the messages as stored, so that later subtractions are exact.
                sent = (
                    np.float32(bend * high_gain),
                    np.float32((high_mean * bend + slope) * high_gain),
                    np.float32(bend * low_gain),
                    np.float32((low_mean * bend - slope) * low_gain),
                )
                messages[link, 0, lane], messages[link, 1, lane] = sent[0], sent[1]
                messages[link, 2, lane], messages[link, 3, lane] = sent[2], sent[3]
                node[high, 0, lane] = high_precision + sent[0]
                node[high, 1, lane] = high_shift + sent[1]
                node[low, 0, lane] = low_precision + sent[2]
                node[low, 1, lane] = low_shift + sent[3]
