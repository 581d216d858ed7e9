"""Picking an option, and the prices at which the pick changes."""

from itertools import pairwise

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints

# Costs that differ only by rounding are equal, and a budget met to the cent is met.
_SLACK = 1e-12


def at_most(values: Floats, limit: float | None) -> Bools:
    """Which values keep to a limit, if there is one."""
    if limit is None:
        return np.ones(values.shape, dtype=np.bool_)
    return values <= limit + _SLACK * abs(limit)


def least(values: Floats, allowed: Bools) -> Bools:
    """Along the last axis, the allowed options that tie for the least value."""
    lowest = np.where(allowed, values, np.inf).min(axis=-1, keepdims=True)
    tied: Bools = allowed & (values <= lowest + _SLACK * np.abs(lowest))
    return tied


def pick(allowed: Bools, *criteria: Floats) -> tuple[Bools, Bools]:
    """The one allowed option that is least on the first criterion, with ties going to the next.

    Also returns the options that no criterion could tell from it.
    """
    for criterion in criteria:
        allowed = least(criterion, allowed)
    chosen = allowed & (np.cumsum(allowed) == 1)
    return chosen, allowed & ~chosen


def share_least(draws: Floats, allowed: Bools) -> Floats:
    """How often each allowed option is the least of its row, with ties shared."""
    tied = least(draws, allowed)
    share: Floats = (tied / np.maximum(tied.sum(axis=1, keepdims=True), 1)).mean(axis=0)
    return share


def cheapest_by_price(fixed: Floats, units: Floats, allowed: Bools) -> tuple[Ints, Floats]:
    """The options that have the least `fixed + price * units` in turn as the price rises from 0.

    Also returns the price at which each takes over.
    """
    turns: list[int] = []
    crossing = fixed
    while allowed.any():
        option = int(pick(allowed, crossing, units)[0].argmax())
        turns.append(option)
        allowed = allowed & ~at_most(-units, -units[option])
        crossing = (fixed - fixed[option]) / np.where(allowed, units[option] - units, 1.0)
    prices = [(fixed[b] - fixed[a]) / (units[a] - units[b]) for a, b in pairwise(turns)]
    return np.array(turns, dtype=np.int64), np.array([0.0, *prices][: len(turns)])
