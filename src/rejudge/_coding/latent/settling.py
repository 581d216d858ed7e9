"""Repeating an update until it changes nothing."""

from collections.abc import Callable

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._runtime.tasks import checkpoint

_LONGEST_LEAP = 1.0


def settle(
    update: Callable[[Floats], Floats], start: Floats, *, tolerance: float, most_steps: int
) -> tuple[Floats, int, bool]:
    """The fixed point, the steps taken, and whether it was reached.

    Every two steps are extrapolated as in Varadhan and Roland's SQUAREM. A leap is kept short, so
    that it stays with the solution that plain steps lead to.
    """
    point, reach, steps = start, 1.0, 0
    while steps < most_steps:
        checkpoint()
        once = update(point)
        first = once - point
        if np.abs(first).max() < tolerance:
            return once, steps + 1, True
        twice = update(once)
        bend = twice - once - first
        stride = float(np.clip(np.sqrt((first @ first) / (bend @ bend + 1e-300)), 1, reach))
        leap = point + 2 * stride * first + stride**2 * bend - twice
        landing = twice + leap * min(1.0, _LONGEST_LEAP / (np.abs(leap).max() + 1e-300))
        point = update(landing)
        steps += 3
        if np.linalg.norm(point - landing) > 3 * np.linalg.norm(first):
            point, reach = twice, max(1.0, stride / 4)
        elif stride == reach:
            reach *= 4
    return point, steps, False
