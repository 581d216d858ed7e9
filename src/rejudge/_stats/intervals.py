"""Estimates whose interval is not symmetric: shares, amounts, correlations and posteriors."""

import numpy as np
from scipy.special import expit

from rejudge._data.arrays import Floats
from rejudge._stats.estimate import Ends, Estimate, Interval, derived, student_quantile
from rejudge._stats.sums import divide


def wilson(share: Floats, trials: Floats, df: Floats | float = np.inf) -> Estimate:
    """A share that is as sure as one from so many independent trials, with Wilson's interval."""
    share = np.clip(share, 0.0, 1.0)
    per_trial = divide(1.0, trials)
    binomial = share * (1 - share)

    def ends(level: float) -> tuple[Floats, Floats]:
        weight = student_quantile(df, level) ** 2 * per_trial
        centre = (share + weight / 2) / (1 + weight)
        margin = np.sqrt(weight * binomial + weight**2 / 4) / (1 + weight)
        return np.clip(centre - margin, 0.0, share), np.clip(centre + margin, share, 1.0)

    return Estimate(share, binomial * per_trial, df, ends=ends)


def from_log(logarithm: Estimate) -> Estimate:
    """A positive amount, from the estimate of its logarithm."""
    return logarithm.transformed(np.exp, np.exp(logarithm.value))


def from_logit(log_odds: Estimate) -> Estimate:
    """A chance, from the estimate of its log-odds."""
    return log_odds.transformed(expit, expit(log_odds.value) * expit(-log_odds.value))


def from_fisher(z: Estimate) -> Estimate:
    """A correlation, from the estimate of its Fisher transform."""
    return z.transformed(np.tanh, 1 - np.tanh(z.value) ** 2)


def from_draws(draws: Floats, value: Floats | None = None) -> Estimate:
    """Equal-tailed intervals from draws shaped (draws, values). By default the value is their mean.

    An interval is stretched where it would not hold the value.
    """
    centre = draws.mean(axis=0) if value is None else value

    def ends(level: float) -> tuple[Floats, Floats]:
        low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
        return np.minimum(low, centre), np.maximum(high, centre)

    return Estimate(centre, draws.var(axis=0), ends=ends)


def clipped(estimate: Estimate, least: float, most: float) -> Estimate:
    """The same, with its interval cut to the values that are possible."""
    return estimate.transformed(lambda value: np.clip(value, least, most), 1.0)


def contrast(estimates: Estimate, weights: Floats) -> Estimate:
    """A weighted sum of independent estimates, such as a difference.

    Newcombe's interval adds their margins in quadrature, and so keeps their care near 0 and 1.
    """
    value = np.array([weights @ estimates.value])

    def ends(own: Ends) -> Ends:
        moves = weights * (np.array(own) - estimates.value)
        down, up = np.linalg.norm(np.sort(moves, axis=0), axis=1)
        return value - down, value + up

    return Estimate(
        value, np.array([weights**2 @ estimates.variance]), ends=derived(ends, estimates)
    )


def moved_to(estimate: Estimate, value: Floats) -> Estimate:
    """The same estimate with another value, and its interval stretched to hold that."""

    def ends(own: Ends) -> Ends:
        return np.minimum(own[0], value), np.maximum(own[1], value)

    return Estimate(value, estimate.variance, estimate.df, ends=derived(ends, estimate))


def envelope(one: Estimate, other: Estimate) -> Interval:
    """The shortest interval that holds both of theirs."""

    def ends(first: Ends, second: Ends) -> Ends:
        return np.fmin(first[0], second[0]), np.fmax(first[1], second[1])

    return derived(ends, one, other)
