"""Intervals and tests for means, shares and correlations, for many groups at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betainc, ndtri, stdtr, stdtrit

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.cells import ratio, totals

Estimate = tuple[Floats, Floats, Floats]


def columns(name: str, estimate: Estimate) -> dict[str, Floats]:
    """An estimate and the ends of its interval, under their names in a table."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))


def t_quantile(freedom: Floats, level: float) -> Floats:
    """The half-width of Student's interval in standard errors; NaN without a degree of freedom."""
    distinct, which = np.unique(freedom, return_inverse=True)
    quantile: Floats = stdtrit(np.where(distinct > 0, distinct, np.nan), (1 + level) / 2)[which]
    return quantile


@dataclass(frozen=True, eq=False)
class Means:
    """By group: the count and mean of its defined values, and the variance of that mean."""

    count: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def of(cls, values: Floats, group: Ints | None = None, groups: int = 1) -> Self:
        defined = ~np.isnan(values)
        values = values[defined]
        group = np.zeros(len(values), dtype=np.int64) if group is None else group[defined]
        count = totals(group, np.ones_like(values), groups)
        mean = ratio(totals(group, values, groups), count)
        squares = totals(group, (values - mean[group]) ** 2, groups)
        return cls(count, mean, ratio(np.round(squares, 20), count * (count - 1)))

    def interval(self, level: float) -> Estimate:
        """Student's interval. Values that are all equal show no spread, and get none."""
        margin = t_quantile(self.count - 1, level) * self._error
        return self.mean, self.mean - margin, self.mean + margin

    def share_interval(self, level: float) -> Estimate:
        """For values from 0 to 1. If all are equal, each counts as one toss of a coin."""
        trials = np.where(
            self.variance > 0, ratio(self.mean * (1 - self.mean), self.variance), self.count
        )
        return wilson(self.mean, trials, t_quantile(self.count - 1, level))

    def test(self) -> tuple[Floats, Floats]:
        """Student's t against a mean of zero, and its two-sided p-value."""
        t = self.mean / self._error
        return t, 2 * stdtr(np.maximum(self.count - 1, 1), -np.abs(t))

    @property
    def _error(self) -> Floats:
        return np.sqrt(np.where(self.variance > 0, self.variance, np.nan))


def wilson(share: Floats, trials: Floats, quantile: Floats) -> Estimate:
    """Wilson's interval for a share that is as sure as one from so many independent trials."""
    share = np.clip(share, 0, 1)
    pull = ratio(quantile**2, trials)
    centre = (share + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return share, np.clip(centre - margin, 0, share), np.clip(centre + margin, share, 1)


def chance_of_at_least(share: Floats, trials: Floats, expected: Floats) -> Floats:
    """The binomial tail, for counts that need not be whole. It is 1 where anything is undefined."""
    count = np.clip(share, 0, 1) * trials
    tail = betainc(np.where(count > 0, count, np.nan), trials - count + 1, np.clip(expected, 0, 1))
    chance: Floats = np.nan_to_num(tail, nan=1.0)
    return chance


def correlations(x: Floats, y: Floats, group: Ints, groups: int, level: float) -> Estimate:
    """Pearson's correlation in each group, with Fisher's interval, widened for heavy tails."""
    count = totals(group, np.ones_like(x), groups)
    correlation, influence = _influence(x, y, group, groups)
    variance = np.maximum(
        ratio(np.ones(groups), count - 3),
        ratio(totals(group, influence**2, groups), count * (count - 3)),
    )
    return _from_fisher(correlation, ndtri((1 + level) / 2) * np.sqrt(variance))


def crossed_correlation(x: Floats, y: Floats, clusters: list[Ints], level: float) -> Estimate:
    """One correlation for points that share judges and questions, and so are not independent."""
    group = np.zeros(len(x), dtype=np.int64)
    correlation, low, high = correlations(x, y, group, 1, level)
    influence = _influence(x, y, group, 1)[1]
    squared_margin = np.zeros(1)
    for cluster in clusters:
        sums = np.bincount(np.unique(cluster, return_inverse=True)[1], influence)
        if 1 < len(sums) < len(x):
            variance = (sums**2).sum() * len(sums) / (len(sums) - 1) / len(x) ** 2
            squared_margin += variance * t_quantile(np.array([len(sums) - 1.0]), level) ** 2
    _, wide_low, wide_high = _from_fisher(correlation, np.sqrt(squared_margin))
    return correlation, np.minimum(low, wide_low), np.maximum(high, wide_high)


def _influence(x: Floats, y: Floats, group: Ints, groups: int) -> tuple[Floats, Floats]:
    """The correlations, and each point's pull on Fisher's transform of its group's."""
    x, y = _standardised(x, group, groups), _standardised(y, group, groups)
    correlation = np.clip(Means.of(x * y, group, groups).mean, -1, 1)
    r = correlation[group]
    return correlation, ratio(x * y - r * (x**2 + y**2) / 2, np.round(1 - r**2, 12))


def _standardised(values: Floats, group: Ints, groups: int) -> Floats:
    means = Means.of(values, group, groups)
    spread = np.sqrt(means.variance * (means.count - 1))
    return ratio(values - means.mean[group], spread[group])


def _from_fisher(correlation: Floats, margin: Floats) -> Estimate:
    z = np.arctanh(np.where(np.abs(correlation) < 1, correlation, np.nan))
    return correlation, np.tanh(z - margin), np.tanh(z + margin)
