"""Expectation propagation along the links of one ranking.

A Gaussian is held as its precision and its shift (precision times mean). The last axis of every
array is the *lane*: one setting of the judge's traits. Lanes are independent of each other, so the
processor overlaps their long chains of divisions.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejudge._kernels.compile import vector_kernel

Array = NDArray[Any]

_LOWEST, _HIGHEST, _STEPS = -30.0, 8.0, 64.0


def _tail_table() -> Array:
    """By z: log Phi(z), its slope, and the negative of its curvature."""
    z = np.arange(_LOWEST * _STEPS, _HIGHEST * _STEPS + 2) / _STEPS
    log_mass = np.log([math.erfc(-value / math.sqrt(2)) / 2 for value in z])
    slope = np.exp(-z * z / 2 - log_mass) / math.sqrt(2 * math.pi)
    return np.column_stack([log_mass, slope, slope * (slope + z)])


_TAIL = _tail_table()


@vector_kernel
def normal_tail(z: float) -> tuple[float, float, float]:
    """log Phi(z), its slope, and the negative of its curvature, to about five decimals."""
    inside = min(max(z, _LOWEST), _HIGHEST) if z == z else 0.0
    place = (inside - _LOWEST) * _STEPS
    index = np.uint64(place)
    after = index + np.uint64(1)
    part = place - index
    slope = _TAIL[index, 1] + part * (_TAIL[after, 1] - _TAIL[index, 1])
    bend = _TAIL[index, 2] + part * (_TAIL[after, 2] - _TAIL[index, 2])
    log_mass = _TAIL[index, 0] + part * (_TAIL[index, 1] + slope) / (2 * _STEPS)
    # Past the table the curvature is all but constant.
    beyond = max(_LOWEST - z, 0.0)
    return log_mass - beyond * (slope + bend * beyond / 2), slope + bend * beyond, bend


@vector_kernel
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
    evidence: Array,
) -> None:
    """Update the links' messages and the nodes' beliefs, down the ranking and back up, in turn.

    The last sweep adds each link's share of the log evidence.
    """
    for sweep in range(sweeps):
        last = sweep == sweeps - 1
        for step in range(end - first):
            link = np.uint64(end - 1 - step if sweep % 2 else first + step)
            high, low, loose = np.uint64(upper[link]), np.uint64(lower[link]), width[link]
            for lane in range(len(evidence)):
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
                    log_mass, slope, bend = normal_tail(gap * scale)
                    slope, bend = slope * scale, bend * scale * scale
                else:
                    log_mass, slope, bend = _closeness(gap, spread, loose * error_variance[lane])
                high_kept, low_kept = 1 - high_variance * bend, 1 - low_variance * bend
                both = 1 / (high_kept * low_kept)
                high_gain, low_gain = low_kept * both, high_kept * both
                to_high = (high_mean * bend + slope) * high_gain
                to_low = (low_mean * bend - slope) * low_gain
                # Beliefs add the messages as stored, so that later subtractions are exact.
                sent = (
                    np.float32(bend * high_gain),
                    np.float32(to_high),
                    np.float32(bend * low_gain),
                    np.float32(to_low),
                )
                messages[link, 0, lane], messages[link, 1, lane] = sent[0], sent[1]
                messages[link, 2, lane], messages[link, 3, lane] = sent[2], sent[3]
                node[high, 0, lane] = high_precision + sent[0]
                node[high, 1, lane] = high_shift + sent[1]
                node[low, 0, lane] = low_precision + sent[2]
                node[low, 1, lane] = low_shift + sent[3]
                if last:
                    moved = to_high * (high_mean + high_variance * slope) + to_low * (
                        low_mean - low_variance * slope
                    )
                    evidence[lane] += log_mass + (math.log(both) - slope * gap - moved) / 2


@vector_kernel
def _closeness(gap: float, spread: float, width: float) -> tuple[float, float, float]:
    """As `normal_tail`, for the factor exp(-gap ** 2 / (2 * width))."""
    bend = 1 / (spread + width)
    return (math.log(width * bend) - gap * gap * bend) / 2, -gap * bend, bend
