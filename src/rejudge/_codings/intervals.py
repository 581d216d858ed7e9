"""Intervals for ratios of sums, with documents, and perhaps judges, as the sample.

`ratio` takes a numerator and a denominator from each sampled unit. `proportion` and `amount` turn
it into an estimate with an interval, and `judge_variation` widens that for the choice of judges.
Everything is by group, so that one call serves every code, judge or document; without groups the
arrays have one element. What is undefined is NaN.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from rejudge._data.arrays import Bools, Floats, Ints

# The weight, in events, of the belief that errors come whole. It decides the width only where the
# data hold almost no errors, or almost nothing else.
_PRIOR_EVENTS = 0.25
# A share's variance is partly known from the share itself, which is worth this many more units.
_PRIOR_FREEDOM = 3.0
# Wilson's bound is too far from zero after one or two events. Scaled by events over this, it is
# close to Poisson's.
_FEW_EVENTS = 3.0
_FREEDOM_GRID = np.linspace(0.0, 1.0, 101)


@dataclass(frozen=True)
class Estimate:
    """Values and the ends of their intervals, by group."""

    value: Floats
    low: Floats
    high: Floats

    def columns(self, name: str) -> dict[str, Floats]:
        """The three columns of a table."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def times(self, factor: Floats | float) -> "Estimate":
        """The estimate of a positive multiple."""
        return Estimate(self.value * factor, self.low * factor, self.high * factor)

    def complement(self) -> "Estimate":
        """The estimate of one less the value."""
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low)

    def where(self, defined: Bools | bool) -> "Estimate":
        """Undefined everywhere else."""
        return self.times(np.where(defined, 1.0, np.nan))


@dataclass(frozen=True)
class Ratio:
    """A ratio of sums, with what its variance needs.

    whole: the sum of the denominators.
    squares: the sum of (numerator - value * denominator) squared.
    concentration: the sum of the units' squared shares of `whole`: one over their effective number.
    """

    value: Floats
    whole: Floats
    squares: Floats
    concentration: Floats

    def variance(self) -> Floats:
        """The linearised variance; NaN with only one unit."""
        return divide(self.squares, self.whole**2 * _spare(self.concentration))

    def share_of(self, ceiling: Floats | float) -> "Ratio":
        """The same ratio as a share of the most that it could be."""
        return replace(self, value=divide(self.value, ceiling), whole=self.whole * ceiling)


@dataclass(frozen=True)
class Variation:
    """A further source of variance in a ratio, and its degrees of freedom.

    counted: what was taken off the variance that was measured, since documents account for it.
    """

    variance: Floats
    freedom: Floats
    counted: Floats | float = 0.0

    def times(self, slope: Floats | float) -> "Variation":
        """The variation of something that moves `slope` times as far."""
        return Variation(self.variance * slope**2, self.freedom, self.counted * slope**2)

    def __add__(self, other: "Variation") -> "Variation":
        other = Variation(*vars(other).values())
        variance = self.variance + other.variance
        freedom = divide(1.0, self._unsteadiness(variance) + other._unsteadiness(variance))
        return Variation(variance, np.where(variance > 0, np.fmax(freedom, 1.0), self.freedom))

    def _unsteadiness(self, total: Floats) -> Floats:
        """Satterthwaite's term, but at least in proportion to the share of the total.

        His alone covers too little with few judges: when they happen to be alike, both their
        variance and the doubt about it shrink.
        """
        measured = np.minimum(divide(self.variance + self.counted, total), 1.0)
        weight: Floats = np.maximum(divide(self.variance, total), measured**2)
        return weight / self.freedom


def divide(top: Floats | Ints | float, bottom: Floats | Ints | float) -> Floats:
    """Division that gives NaN, quietly, where the divisor is not positive."""
    result = np.full(np.broadcast(top, bottom).shape, np.nan)
    np.divide(top, bottom, out=result, where=np.greater(bottom, 0))
    return result


def totals(values: Floats | Ints | Bools, group: Ints | None = None, groups: int = 1) -> Floats:
    """Sums by group, or one sum."""
    if group is None:
        return np.array([values.sum()], dtype=np.float64)
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def means(values: Floats, group: Ints, groups: int) -> Floats:
    """Means by group of the values that are known."""
    known = ~np.isnan(values)
    sums = totals(values[known], group[known], groups)
    return divide(sums, np.bincount(group[known], minlength=groups))


def ratio(
    part: Floats | Ints,
    whole: Floats | Ints,
    group: Ints | None = None,
    groups: int = 1,
    *,
    unlisted: tuple[Floats | float, Floats | float] = (0.0, 0.0),
) -> Ratio:
    """The sum of `part` over the sum of `whole`. Each element is one independent unit.

    Units whose part is zero may be left out, which keeps a large codebook sparse: `unlisted` is
    then the sum of their wholes and the sum of their wholes squared, by group.
    """
    whole = whole.astype(np.float64, copy=False)
    total = totals(whole, group, groups) + unlisted[0]
    value = divide(totals(part, group, groups), total)
    residual = part - (value if group is None else value[group]) * whole
    squares = totals(residual**2, group, groups) + value**2 * unlisted[1]
    concentration = divide(totals(whole**2, group, groups) + unlisted[1], total**2)
    return Ratio(value, total, squares, concentration)


def ratio_of_sums(
    part: Floats, whole: Floats, part_squared: Floats, product: Floats, whole_squared: Floats
) -> Ratio:
    """As `ratio`, from the sums of the units' parts, wholes, squares and products."""
    value = divide(part, whole)
    squares = np.maximum(part_squared - 2 * value * product + value**2 * whole_squared, 0.0)
    return Ratio(value, whole, squares, divide(whole_squared, whole**2))


def judge_variation(by_document: Ratio, by_judge: Ratio, by_coding: Ratio) -> Variation:
    """What the choice of judges adds, from one ratio summed over three kinds of unit.

    The two-way variance is documents plus judges less codings. Its divisor undoes the loss from
    estimating the mean, which is large with few judges, and is exact for any balanced design.
    """
    spare = _spare(by_document.concentration + by_judge.concentration - by_coding.concentration)
    squares = by_document.squares + by_judge.squares - by_coding.squares
    extra = divide(squares, by_document.whole**2 * spare) - by_document.variance()
    counted = np.nan_to_num(np.minimum(by_judge.variance(), by_coding.variance()))
    return Variation(np.fmax(extra, 0.0), _freedom(by_judge), counted)


def crossed_variation(
    part: Floats | Ints, whole: Floats | Ints, document: Ints, judge: Ints
) -> Variation:
    """`judge_variation` for one ratio, from each coding's share of its two sums."""
    by_document = ratio(totals(part, document), totals(whole, document))
    by_judge = ratio(totals(part, judge), totals(whole, judge))
    return judge_variation(by_document, by_judge, ratio(part, whole))


def proportion(
    sample: Ratio, *, level: float, event: Floats | float = 1.0, judges: Variation | None = None
) -> Estimate:
    """Wilson's interval, for the number of independent trials that the sample is worth.

    `event` is how much one error adds to the numerator. It sets the width when the sample is all
    right or all wrong, and so shows no variance.
    """
    share = np.clip(sample.value, 0.0, 1.0)
    binomial = share * (1 - share)
    dispersion = divide(
        sample.squares + _PRIOR_EVENTS * event**2,
        _spare(sample.concentration) * sample.whole * binomial + _PRIOR_EVENTS * event,
    )
    # One unit says nothing of how units differ, so it is worth one trial however large it is.
    alone = _spare(sample.concentration) == 0
    dispersion = np.where(alone, np.maximum(dispersion, sample.whole), dispersion)
    per_trial = Variation(divide(dispersion, sample.whole), _freedom(sample) + _PRIOR_FREEDOM)
    if judges is not None:
        per_trial += judges.times(np.fmax(divide(1.0, np.sqrt(binomial)), 0.0))
    pull = _student(per_trial.freedom, level) ** 2 * per_trial.variance
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * binomial + pull**2 / 4) / (1 + pull)
    few = _FEW_EVENTS * per_trial.variance
    low = (centre - reach) * np.minimum(divide(share, few), 1.0)
    high = 1 - (1 - centre - reach) * np.minimum(divide(1 - share, few), 1.0)
    return Estimate(share, np.clip(low, 0.0, share), np.clip(high, share, 1.0))


def amount(sample: Ratio, *, level: float, judges: Variation | None = None) -> Estimate:
    """An interval on the log scale, for a mean that cannot be negative, such as minutes."""
    spread = Variation(sample.variance(), _freedom(sample))
    if judges is not None:
        spread += judges
    quantile = _student(spread.freedom, level)
    factor = np.exp(quantile * np.fmax(divide(np.sqrt(spread.variance), sample.value), 0.0))
    factor[np.isnan(spread.variance)] = np.nan
    # A mean of zero shows no variance: allow for the few events that a sample can fail to hold.
    high = np.where(sample.value == 0, quantile**2 * sample.concentration, sample.value) * factor
    return Estimate(sample.value, sample.value / factor, high)


def _spare(concentration: Floats) -> Floats:
    return np.where(concentration < 1 - 1e-9, 1 - concentration, 0.0)


def _freedom(sample: Ratio) -> Floats:
    freedom: Floats = np.fmax(divide(1.0, sample.concentration) - 1, 1.0)
    return freedom


def _student(freedom: Floats, level: float) -> Floats:
    """Student's two-sided quantile, interpolated because there may be millions of them."""
    exact = stdtrit(1 / np.maximum(_FREEDOM_GRID, 1e-9), (1 + level) / 2)
    quantile: Floats = np.exp(np.interp(1 / freedom, _FREEDOM_GRID, np.log(exact)))
    return quantile
