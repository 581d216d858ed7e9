"""Means of independent values, for many groups at once. NaN values are left out."""

import numpy as np
from scipy.special import betainc

from rejudge._data.arrays import Floats, Ints
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import wilson
from rejudge._stats.ratios import ratio
from rejudge._stats.sums import divide


def sample_mean(
    values: Floats, group: Ints | None = None, groups: int = 1, weight: Floats | None = None
) -> Estimate:
    """The mean, with Student's interval. Values that are all equal show no spread, and get none.

    `weight` is by value: the inverse of its chance of being drawn.
    """
    known = ~np.isnan(values)
    values = values[known]
    sample = ratio(
        values,
        np.ones(len(values)),
        None if group is None else group[known],
        groups,
        weight=None if weight is None else weight[known],
    )
    variance = np.where(np.round(sample.squares, 20) > 0, sample.variance(), np.nan)
    return Estimate(sample.value, variance, np.nan_to_num(sample.units) - 1)


def mean_share(
    values: Floats, group: Ints | None = None, groups: int = 1, weight: Floats | None = None
) -> Estimate:
    """The mean of values from 0 to 1. If all are equal, each counts as one trial."""
    mean = sample_mean(values, group, groups, weight)
    trials = np.where(mean.variance > 0, effective_trials(mean.value, mean.variance), mean.df + 1)
    return wilson(mean.value, trials, mean.df)


def effective_trials(share: Floats, variance: Floats) -> Floats:
    """The number of independent trials whose share would have this variance."""
    return divide(share * (1 - share), variance)


def binomial_tail(share: Floats, trials: Floats, expected: Floats) -> Floats:
    """The chance of at least this share, for counts that need not be whole. 1 where undefined."""
    count = np.clip(share, 0, 1) * trials
    tail = betainc(np.where(count > 0, count, np.nan), trials - count + 1, np.clip(expected, 0, 1))
    chance: Floats = np.nan_to_num(tail, nan=1.0)
    return chance
