"""Pearson's correlation, with intervals that hold for heavy tails and for clustered points."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._stats.clustered import clustered_variance, effective_count
from rejudge._stats.estimate import Estimate, student_quantile
from rejudge._stats.intervals import from_fisher
from rejudge._stats.sums import divide, means, totals


def correlations(x: Floats, y: Floats, group: Ints, groups: int) -> Estimate:
    """By group. Fisher's variance is a floor, and the points' influence may raise it."""
    weight = np.ones(len(x))
    correlation, influence = _influence(x, y, group, groups, weight)
    z = _fisher(correlation, influence, group, weight)
    return replace(from_fisher(z), value=correlation)


def crossed_correlation(
    x: Floats, y: Floats, clusters: Sequence[Ints], weight: Floats | None = None
) -> Estimate:
    """One correlation for points that are clustered in several ways, as by judge and by question.

    The clusterings' squared margins add up, each with its own degrees of freedom. The interval is
    never narrower than that of independent points. `weight` is by point, and averages 1.
    """
    group = np.zeros(len(x), dtype=np.int64)
    weight = np.ones(len(x)) if weight is None else weight
    correlation, influence = _influence(x, y, group, 1, weight)
    z, influence = _fisher(correlation, influence, group, weight), weight * influence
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


def _fisher(correlation: Floats, influence: Floats, group: Ints, weight: Floats) -> Estimate:
    total, squares, scatter = (
        totals(each, group, len(correlation))
        for each in (weight, weight**2, (weight * influence) ** 2)
    )
    count, mean_square = effective_count(total, squares), divide(scatter, squares)
    z = np.arctanh(np.where(np.abs(correlation) < 1, correlation, np.nan))
    return Estimate(z, divide(np.maximum(mean_square, 1), count - 3))


def _influence(
    x: Floats, y: Floats, group: Ints, groups: int, weight: Floats
) -> tuple[Floats, Floats]:
    """The correlations, and each point's influence on Fisher's transform of its group's."""
    x, y = (_standardised(values, group, groups, weight) for values in (x, y))
    correlation = np.clip(means(x * y, group, groups, weight), -1, 1)
    r = correlation[group]
    return correlation, divide(x * y - r * (x**2 + y**2) / 2, np.round(1 - r**2, 12))


def _standardised(values: Floats, group: Ints, groups: int, weight: Floats) -> Floats:
    centred = values - means(values, group, groups, weight)[group]
    return divide(centred, np.sqrt(means(centred**2, group, groups, weight).round(20))[group])
