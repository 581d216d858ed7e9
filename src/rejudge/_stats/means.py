"""Means of independent values, for many groups at once. NaN values are left out."""

import numpy as np
from scipy.special import betainc

from rejudge._data.arrays import Floats, Ints
from rejudge._stats.clustered import clustered_variance
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import wilson
from rejudge._stats.sums import divide, totals


def sample_mean(values: Floats, group: Ints | None = None, groups: int = 1) -> Estimate:
    """The mean, with Student's interval. Values that are all equal show no spread, and get none."""
    known = ~np.isnan(values)
    values = values[known]
    group = np.zeros(len(values), dtype=np.int64) if group is None else group[known]
    count = totals(np.ones_like(values), group, groups)
    mean = divide(totals(values, group, groups), count)
    squares = np.round(totals((values - mean[group]) ** 2, group, groups), 20)
    variance = clustered_variance(divide(squares, count**2), count)
    return Estimate(mean, np.where(squares > 0, variance, np.nan), count - 1)


def mean_share(values: Floats, group: Ints | None = None, groups: int = 1) -> Estimate:
    """The mean of values from 0 to 1. If all are equal, each counts as one trial."""
    mean = sample_mean(values, group, groups)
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
