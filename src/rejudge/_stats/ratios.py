"""Ratios of sums, with documents, and perhaps judges, as the sample.

`ratio` takes a numerator and a denominator from each sampled unit. `proportion`, `amount` and
`against_chance` turn it into an `Estimate`, and `judge_variation` widens that for the choice of
judges. Everything is by group, so that one call serves every code, judge or document; without
groups the arrays have one element. What is undefined is NaN.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._stats.clustered import clustered_variance, effective_count
from rejudge._stats.estimate import Ends, Estimate, derived, student_quantile
from rejudge._stats.intervals import from_log, wilson
from rejudge._stats.sums import divide, totals

_ROUNDING = 1e-9
# The weight, in errors, of the prior that errors come whole. It decides the width only where the
# sample holds fractions of an error at most, as when one judge in ten once dissents.
_PRIOR_EVENTS = 0.25
# Degrees of freedom are matched to a quantile at this level, by interpolating in 1 / df.
_MATCHED_LEVEL = 0.95
_INVERSE_DF = np.linspace(1e-9, 1.0, 200)
_QUANTILES = student_quantile(1 / _INVERSE_DF, _MATCHED_LEVEL)


@dataclass(frozen=True)
class Ratio:
    """A ratio of sums, with what its variance needs.

    whole: the sum of the denominators.
    squares: the sum of (numerator - value * denominator) squared.
    units: their effective number, by Kish's formula on the denominators.
    weight: the sampling weight of a typical part of the whole.
    """

    value: Floats
    whole: Floats
    squares: Floats
    units: Floats
    weight: Floats | float = 1.0

    @property
    def df(self) -> Floats:
        df: Floats = np.fmax(self.units - 1, 1.0)
        return df

    def variance(self) -> Floats:
        """The linearised variance; NaN with only one unit."""
        return clustered_variance(divide(self.squares, self.whole**2), self.units)


@dataclass(frozen=True)
class VarianceComponent:
    """One source of variance in a ratio, and its degrees of freedom.

    overlap: what was taken off the variance that was measured, since documents account for it.
    """

    variance: Floats
    df: Floats
    overlap: Floats | float = 0.0

    def times(self, slope: Floats | float) -> "VarianceComponent":
        """The component of something that moves `slope` times as far."""
        return VarianceComponent(self.variance * slope**2, self.df, self.overlap * slope**2)

    def __add__(self, other: "VarianceComponent") -> "VarianceComponent":
        """The sum, by Banerjee's rule: its squared quantile is the weighted mean of the parts'.

        Satterthwaite's covers too little with few judges: when they happen to be alike, their
        variance shrinks, and so does its weight in the degrees of freedom.
        """
        weights = [part.variance + part.overlap for part in (self, other)]
        one, two = (student_quantile(part.df, _MATCHED_LEVEL) ** 2 for part in (self, other))
        quantile = np.sqrt(divide(weights[0] * one + weights[1] * two, weights[0] + weights[1]))
        df = 1 / np.interp(quantile, _QUANTILES, _INVERSE_DF)
        return VarianceComponent(self.variance + other.variance, np.where(df > 0, df, self.df))


def ratio(
    part: Floats | Ints,
    whole: Floats | Ints,
    group: Ints | None = None,
    groups: int = 1,
    *,
    unlisted: tuple[Floats | float, Floats | float] = (0.0, 0.0),
    weight: Floats | None = None,
) -> Ratio:
    """The sum of `part` over the sum of `whole`. Each element is one independent unit.

    Units whose part is zero may be left out, which keeps a large codebook sparse: `unlisted` is
    then the sum of their wholes and the sum of their wholes squared, by group.

    With a `weight` by unit, the inverse of its chance of being drawn, the ratio is Hajek's.
    """
    whole = whole.astype(np.float64, copy=False)
    if weight is not None and (weight != 1).any():
        drawn = ratio(weight * part, weight * whole, group, groups)
        residual = part - (drawn.value if group is None else drawn.value[group]) * whole
        return reweighted(drawn, *(totals(weight * x**2, group, groups) for x in (residual, whole)))
    total = totals(whole, group, groups) + unlisted[0]
    value = divide(totals(part, group, groups), total)
    residual = part - (value if group is None else value[group]) * whole
    squares = totals(residual**2, group, groups) + value**2 * unlisted[1]
    units = effective_count(total, totals(whole**2, group, groups) + unlisted[1])
    return Ratio(value, total, squares, units)


def clustered_ratio(
    part: Floats | Ints | Bools,
    whole: Floats | Ints,
    cluster: Ints,
    group: Ints | None = None,
    groups: int = 1,
    *,
    weight: Floats | None = None,
) -> Ratio:
    """As `ratio`, where the units are clusters of elements. `group` alone is by cluster."""
    if weight is not None:
        weight = np.nan_to_num(divide(totals(weight, cluster), np.bincount(cluster)))
    return ratio(totals(part, cluster), totals(whole, cluster), group, groups, weight=weight)


def ratio_of_sums(
    part: Floats, whole: Floats, part_squared: Floats, product: Floats, whole_squared: Floats
) -> Ratio:
    """As `ratio`, from the sums of the units' parts, wholes, squares and products."""
    value = divide(part, whole)
    squares = np.maximum(part_squared - 2 * value * product + value**2 * whole_squared, 0.0)
    return Ratio(value, whole, squares, effective_count(whole, whole_squared))


def reweighted(drawn: Ratio, squares: Floats, whole_squared: Floats) -> Ratio:
    """A ratio of weighted units, never surer than if the weights had no bearing on the values.

    Errors are rare among the units with the most weight, so a sample often shows none there, and
    its own variance is then far too small. The floor is the variance of the population over Kish's
    effective size. `squares` and `whole_squared` are sums that hold each unit's weight once.
    """
    weight = np.nan_to_num(divide(divide(drawn.whole**2, drawn.units), whole_squared), nan=1.0)
    return replace(drawn, squares=np.maximum(drawn.squares, weight * squares), weight=weight)


def judge_variation(by_document: Ratio, by_judge: Ratio, by_coding: Ratio) -> VarianceComponent:
    """What the choice of judges adds, from one ratio summed over three kinds of unit.

    The two-way variance is documents plus judges less codings, and so is what estimating the mean
    absorbs. That is exact for any balanced design.
    """
    absorbed = sum(
        sign * divide(1.0, sample.units)
        for sign, sample in ((1, by_document), (1, by_judge), (-1, by_coding))
    )
    squares = by_document.squares + by_judge.squares - by_coding.squares
    two_way = clustered_variance(divide(squares, by_document.whole**2), divide(1.0, absorbed))
    overlap = np.nan_to_num(np.minimum(by_judge.variance(), by_coding.variance()))
    return VarianceComponent(np.fmax(two_way - by_document.variance(), 0.0), by_judge.df, overlap)


def crossed_variation(
    part: Floats | Ints, whole: Floats | Ints, document: Ints, judge: Ints
) -> VarianceComponent:
    """`judge_variation` for one ratio, from each coding's share of its two sums."""
    by_document, by_judge = (clustered_ratio(part, whole, unit) for unit in (document, judge))
    return judge_variation(by_document, by_judge, ratio(part, whole))


def proportion(
    sample: Ratio, *, event: Floats | float = 1.0, judges: VarianceComponent | None = None
) -> Estimate:
    """A share, with Wilson's interval for the number of independent trials that it is worth.

    `event` is how much one error adds to the numerator. A sample that shows no variance is worth a
    trial for each error that it could have held, and a single unit is worth one trial.
    """
    share, event = np.clip(sample.value, 0.0, 1.0), event * sample.weight
    binomial = share * (1 - share)
    varied = (binomial > _ROUNDING**1.5) & (sample.squares > _ROUNDING * sample.whole * binomial)
    # The variance of the numerator, over that of as many independent trials.
    prior, squares = _PRIOR_EVENTS * event, clustered_variance(sample.squares, sample.units)
    design_effect = divide(squares + prior * event, sample.whole * binomial + prior)
    per_trial = divide(np.where(varied, design_effect, event), sample.whole)
    per_trial = np.where((sample.units < 1 + _ROUNDING) & (sample.whole > 0), 1.0, per_trial)
    spread = VarianceComponent(per_trial, sample.df)
    if judges is not None:
        spread += judges.times(np.fmax(divide(1.0, np.sqrt(binomial)), 0.0))
    trials = divide(1.0, spread.variance)
    estimated = wilson(share, trials, spread.df)

    def ends(level: float) -> tuple[Floats, Floats]:
        low, high = estimated.interval(level)
        if judges is None:
            # A unit's own share lies between 0 and 1, so it is worth at least one trial, and that
            # needs no estimate of a variance. For units of 0 or 1 this is Wilson's own interval.
            least = np.fmin(sample.units, divide(binomial * sample.whole**2, sample.squares))
            floor, ceiling = wilson(share, least).interval(level)
            return np.fmax(low, floor), np.fmin(high, ceiling)
        # A panel's rates often expect less than one error, where Wilson's near end misses up to 16%
        # of the time. So neither end may pass Clopper and Pearson's one-sided bound.
        near, far = (
            betaincinv(p * trials, (1 - p) * trials + 1, 1 - level) for p in (share, 1 - share)
        )
        return np.where(near < low, near, low), np.where(1 - far > high, 1 - far, high)

    return replace(estimated, ends=ends)


def against_chance(sample: Ratio, *, most: Floats | float, event: Floats | float) -> Estimate:
    """Observed over expected disagreement, where the observed sum cannot exceed `most`."""
    ceiling = divide(most, np.where(sample.whole > _ROUNDING, sample.whole, 0.0))
    share = replace(sample, value=divide(sample.value, ceiling), whole=sample.whole * ceiling)
    # One more agreement on a rare code uses it twice, and one more disagreement only once.
    return proportion(share, event=event * (1 + np.nan_to_num(share.value))).linear(ceiling)


def complement(share: Estimate) -> Estimate:
    """The estimate of one less the value."""
    return share.linear(-1.0, 1.0)


def amount(sample: Ratio, *, judges: VarianceComponent | None = None) -> Estimate:
    """A mean that cannot be negative, such as minutes, with an interval on the log scale."""
    spread = VarianceComponent(sample.variance(), sample.df)
    if judges is not None:
        spread += judges
    zero = sample.value == 0
    mean = np.where(zero, 1.0, sample.value)
    positive = from_log(Estimate(np.log(mean), spread.variance / mean**2, spread.df))
    # A mean of zero shows no variance: allow for the share of units that a sample can miss.
    missed = wilson(0 * spread.variance, sample.units)

    def ends(if_zero: Ends, otherwise: Ends) -> Ends:
        low, high = np.where(zero, if_zero, otherwise)
        return low, high

    return Estimate(sample.value, spread.variance, spread.df, ends=derived(ends, missed, positive))
