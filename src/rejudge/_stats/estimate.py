"""The one shape of an estimate. It holds no level: that is applied when a table is built."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.special import stdtr, stdtrit

from rejudge._data.arrays import Bools, Floats
from rejudge._stats.sums import divide

# The low and high ends, and the function that gives them for a level.
Ends: TypeAlias = tuple[Floats, Floats]
Interval: TypeAlias = Callable[[float], Ends]

_MOST_EXACT = 1_000


@dataclass(frozen=True, eq=False)
class Estimate:
    """One value or many, by group. What is undefined is NaN.

    variance: of the value, on its own scale.
    df: the variance's degrees of freedom.
    influence: shaped (units, values): each independent unit's share of the error, so that the
        covariance is `influence.T @ influence`. It is kept where estimates are compared or
        corrected.
    ends: the interval, where it is not Student's; `intervals.py` holds them all.
    """

    value: Floats
    variance: Floats
    df: Floats | float = np.inf
    influence: Floats | None = None
    ends: Interval | None = None

    @property
    def standard_error(self) -> Floats:
        return np.sqrt(self.variance)

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """The low and high ends."""
        if self.ends is not None:
            return self.ends(level)
        margin = student_quantile(self.df, level) * self.standard_error
        return self.value - margin, self.value + margin

    def test(self, null: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """Student's t against this value, and its two-sided p-value."""
        t = divide(self.value - null, self.standard_error)
        return t, 2 * stdtr(self.df, -np.abs(t))

    def linear(self, slope: Floats | float, offset: Floats | float = 0.0) -> "Estimate":
        """The estimate of `slope * value + offset`."""
        return self.transformed(lambda value: slope * value + offset, slope)

    def transformed(
        self, function: Callable[[Floats], Floats], slope: Floats | float
    ) -> "Estimate":
        """The estimate of a monotone function, whose derivative at the value is `slope`.

        The variance is the delta method's, and the interval is the image of this one.
        """

        def image(own: Ends) -> Ends:
            one, other = map(function, own)
            return np.minimum(one, other), np.maximum(one, other)

        influence = None if self.influence is None else self.influence * slope
        return Estimate(
            function(self.value), self.variance * slope**2, self.df, influence, derived(image, self)
        )

    def where(self, defined: Bools | bool) -> "Estimate":
        """Undefined everywhere else."""
        return self.linear(np.where(defined, 1.0, np.nan))

    def __getitem__(self, index: Any) -> "Estimate":
        """Some of the values, by a slice, a mask or an array of positions."""

        return Estimate(
            self.value[index],
            self.variance[index],
            np.broadcast_to(self.df, self.value.shape)[index],
            None if self.influence is None else self.influence[:, index],
            self.ends and derived(lambda own: (own[0][index], own[1][index]), self),
        )


def derived(rule: Callable[..., Ends], *estimates: Estimate) -> Interval:
    """The interval that `rule` makes from these estimates' intervals, at whatever level."""

    def ends(level: float) -> Ends:
        return rule(*(estimate.interval(level) for estimate in estimates))

    return ends


def stacked(*estimates: Estimate) -> Estimate:
    """The estimates end to end, as the rows of one table, each with its own form of interval."""

    def end_to_end(*each: Ends) -> Ends:
        low, high = zip(*each, strict=True)
        return np.concatenate(low), np.concatenate(high)

    return Estimate(
        np.concatenate([estimate.value for estimate in estimates]),
        np.concatenate([estimate.variance for estimate in estimates]),
        np.concatenate([np.broadcast_to(one.df, one.value.shape) for one in estimates]),
        ends=derived(end_to_end, *estimates),
    )


def student_quantile(df: Floats | float, level: float) -> Floats:
    """The half-width of Student's interval, in standard errors. NaN unless `df` is positive."""
    df = np.where(np.greater(df, 0), df, np.nan)
    chance = (1 + level) / 2
    if df.size <= _MOST_EXACT:
        return np.asarray(stdtrit(np.minimum(df, 1e12), chance))
    # There may be millions, and the quantile's logarithm is nearly linear in 1 / df.
    grid = np.linspace(0.0, 1.0, _MOST_EXACT)
    exact = stdtrit(1 / np.maximum(grid, 1e-12), chance)
    quantile: Floats = np.exp(np.interp(1 / df, grid, np.log(exact)))
    quantile[df < 1] = stdtrit(df[df < 1], chance)
    return quantile
