"""Pearson's correlation, with intervals that hold for heavy tails and for clustered points."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._stats.clustered import clustered_variance
from rejudge._stats.estimate import Estimate, student_quantile
from rejudge._stats.intervals import from_fisher
from rejudge._stats.means import sample_mean
from rejudge._stats.sums import divide, means, totals


def correlations(x: Floats, y: Floats, group: Ints, groups: int) -> Estimate:
    """By group. Fisher's variance is a floor, and the points' influence may raise it."""
    correlation, influence = _influence(x, y, group, groups)
    z = _fisher(correlation, influence, group)
    return replace(from_fisher(z), value=correlation)


def crossed_correlation(x: Floats, y: Floats, clusters: Sequence[Ints]) -> Estimate:
    """One correlation for points that are clustered in several ways, as by judge and by question.

    The clusterings' squared margins add up, each with its own degrees of freedom. The interval is
    never narrower than that of independent points.
    """
    group = np.zeros(len(x), dtype=np.int64)
    correlation, influence = _influence(x, y, group, 1)
    z = _fisher(correlation, influence, group)
    totalled = [np.bincount(np.unique(by, return_inverse=True)[1], influence) for by in clusters]
    sums = [each / len(x) for each in totalled if 1 < len(each) < len(x)]
    counts = np.array([len(each) for each in sums], dtype=np.float64)
    variances = clustered_variance(np.array([each @ each for each in sums]), counts)

    def ends(level: float) -> tuple[Floats, Floats]:
        clustered = variances @ student_quantile(counts - 1, level) ** 2
        margin = np.sqrt(np.maximum(clustered, z.variance * student_quantile(z.df, level) ** 2))
        return z.value - margin, z.value + margin

    wide = Estimate(z.value, np.maximum(z.variance, variances.sum()), ends=ends)
    return replace(from_fisher(wide), value=correlation)


def _fisher(correlation: Floats, influence: Floats, group: Ints) -> Estimate:
    count = totals(np.ones_like(influence), group, len(correlation))
    mean_square = divide(totals(influence**2, group, len(correlation)), count)
    z = np.arctanh(np.where(np.abs(correlation) < 1, correlation, np.nan))
    return Estimate(z, divide(np.maximum(mean_square, 1), count - 3))


def _influence(x: Floats, y: Floats, group: Ints, groups: int) -> tuple[Floats, Floats]:
    """The correlations, and each point's influence on Fisher's transform of its group's."""
    x, y = _standardised(x, group, groups), _standardised(y, group, groups)
    correlation = np.clip(means(x * y, group, groups), -1, 1)
    r = correlation[group]
    return correlation, divide(x * y - r * (x**2 + y**2) / 2, np.round(1 - r**2, 12))


def _standardised(values: Floats, group: Ints, groups: int) -> Floats:
    mean = sample_mean(values, group, groups)
    return divide(values - mean.value[group], np.sqrt(mean.variance * mean.df)[group])
