"""Draws of a positive mean that a pilot measured, with its tasks and its judges as the sample."""

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._stats.ratios import crossed_variation, ratio
from rejudge._stats.sums import totals

# The prior for how judges differ, as the standard deviation of a logarithm, and its degrees of
# freedom. Two judges say little about that, and one says nothing.
PRIOR_SPREAD, PRIOR_DF = 0.3, 3.0


def mean_draws(
    part: Floats, whole: Floats, task: Ints, judge: Ints, *, draws: int, rng: np.random.Generator
) -> Floats:
    """The sum of `part` over the sum of `whole`, which must be above 0, and then draws of it."""
    mean = part.sum() / whole.sum()
    part = part / mean
    tasks = ratio(totals(part, task), totals(whole, task)).variance()
    between = crossed_variation(part, whole, task, judge).variance
    judges = 1 / (totals(whole / whole.sum(), judge) ** 2).sum()
    df = judges - 1 + PRIOR_DF
    squares = (judges - 1) * between + PRIOR_DF * PRIOR_SPREAD**2 / judges
    variance = np.nan_to_num(tasks, nan=PRIOR_SPREAD**2) + squares / df
    drawn: Floats = mean * np.exp(np.append(0.0, np.sqrt(variance) * rng.standard_t(df, draws)))
    return drawn


def minutes_each(
    seconds: Floats,
    task: Ints,
    judge: Ints,
    *,
    given: float | None,
    draws: int,
    rng: np.random.Generator,
) -> Floats:
    """The time for one piece of work, and then draws of it; NaN if none is known."""
    timed = ~np.isnan(seconds)
    if given is not None or not seconds[timed].any():
        return np.full(1 + draws, np.nan if given is None else given)
    ones = np.ones(timed.sum())
    return mean_draws(seconds[timed] / 60, ones, task[timed], judge[timed], draws=draws, rng=rng)
