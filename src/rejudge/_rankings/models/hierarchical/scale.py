"""The size of all judges' errors together, checked against how often they disagree.

The fit treats the locations as independent normals. That is exact where they are known far better
than a judge sees them, and fails for nearly flawless judges, who know close gaps far better than
the locations. Greiner's relation between errors and reversed pairs needs no locations at all.
"""

import numpy as np
from scipy.special import expit

from rejudge._data.arrays import Floats, Ints, owners, run_starts, take_groups
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.models.hierarchical.comparisons import (
    distance,
    kendall_variance,
    place_variance,
)
from rejudge._rankings.models.hierarchical.solver import RankingPosterior
from rejudge._stats.sums import totals

# Two comparisons of the same items meet the same close pairs. As errors vanish, their counts of
# reversals correlate by the integral of p**2 over that of p, where p = 2 Phi(gap) Phi(-gap).
_SAME_GAPS = 0.35
# One number is estimated, and this many comparisons are plenty.
_MOST_COMPARED = 200_000
_COMPUTED, _INTERPOLATED = np.linspace(-4, 4, 9), np.linspace(-4, 4, 801)


def common_shift(posterior: RankingPosterior) -> tuple[float, float]:
    """The posterior mean and variance of what should be added to every log error.

    The fit's own error is of second order in the locations' share of the variance of a value, so
    that share squared is the prior standard deviation. With subsets the locations' variances are
    themselves rough, so all of the first-order term, half the share, is in doubt.
    """
    comparisons, rankings = posterior.comparisons, posterior.rankings
    one, other = _neighbours(posterior)
    found = comparisons.compare(one, other)
    unknown = np.add.reduceat(1 / posterior.precision[rankings.slot], rankings.start[:-1])
    shares = expit(np.log(unknown / comparisons.size) - 2 * posterior.log_error)
    share = float(np.average(shares, weights=comparisons.size))
    del unknown, shares
    subsets = np.mean(comparisons.size < np.diff(rankings.slot_start)[rankings.question])
    prior_sd = max(share**2, float(subsets) * share / 2)
    if not (kept := found.pairs > 0).any():
        return 0.0, prior_sd**2
    one, other, both = one[kept], other[kept], np.array([one[kept], other[kept]])
    size, pairs, log_error = found.items[kept], found.pairs[kept], posterior.log_error[both]
    signal, error = _signal(posterior, one), np.exp(2 * log_error)
    placed = np.logical_or.reduceat(comparisons.place != 0, rankings.start[:-1])[both]
    position_effect = posterior.position.value[rankings.judge[both]] * np.sqrt(1 + error) * placed
    places = place_variance(size)

    def correlation(shift: float, position_effect: Floats = position_effect) -> Floats:
        covariance = signal + position_effect.prod(axis=0) * (places - found.moved[kept])
        variances = signal + error * np.exp(2 * shift) + position_effect**2 * places
        return np.asarray(covariance / np.sqrt(variances.prod(axis=0))).clip(-1, 1)

    fitted, group = correlation(0), comparisons.group[one]
    sd = pairs * np.sqrt(np.maximum(kendall_variance(fitted, size), 0))
    variance = (1 - _SAME_GAPS) * sd @ sd + _SAME_GAPS * np.sum(totals(sd, group) ** 2)
    # The relation is only rough with ties and position bias, so all that they explain is in doubt.
    variance += np.sum(tied_share(rankings)[both] * pairs) ** 2
    variance += (pairs @ (distance(fitted) - distance(correlation(0, 0 * position_effect)))) ** 2
    counts = [pairs @ distance(correlation(prior_sd * step)) + 1e-12 for step in _COMPUTED]
    log_count = np.interp(_INTERPOLATED, _COMPUTED, np.log(counts))
    # A Poisson quasi-likelihood.
    dispersion = max(variance / (pairs @ distance(fitted) + 1e-12), 1e-6)
    log_density = (found.reversed.sum() * log_count - np.exp(log_count)) / dispersion
    log_density -= _INTERPOLATED**2 / 2
    density, shift = np.exp(log_density - log_density.max()), prior_sd * _INTERPOLATED
    mean = float(np.average(shift, weights=density))
    return mean, float(np.average((shift - mean) ** 2, weights=density))


def _neighbours(posterior: RankingPosterior) -> tuple[Ints, Ints]:
    """Each judge's first ranking of some items, and that of the next judge, if no relative."""
    comparisons = posterior.comparisons
    order, start = comparisons.series
    first = order[start[:-1]]
    group, family = comparisons.group[first], posterior.dependence.family
    family = family[posterior.rankings.judge[first]]
    at = np.flatnonzero((group[1:] == group[:-1]) & (family[1:] != family[:-1]))
    at = at[:: len(at) // _MOST_COMPARED + 1]
    return first[at], first[at + 1]


def _signal(posterior: RankingPosterior, some: Ints) -> float:
    """The variance of these rankings' items over their questions': less if close ones were set."""
    rankings = posterior.rankings

    def variances(values: Floats, start: Ints) -> Floats:
        sizes = np.diff(start)
        sums, squares = (np.add.reduceat(each, start[:-1]) for each in (values, values**2))
        return np.asarray((squares - sums**2 / sizes) / np.maximum(sizes - 1, 1) + 1e-9)

    start, rows = take_groups(rankings.start, some)
    within = variances(posterior.mean[rankings.slot[rows]], start)
    whole = variances(posterior.mean, rankings.slot_start)[rankings.question[some]]
    return float(within.sum() / whole.sum())


def tied_share(rankings: RankingArrays, *, below: bool = True) -> Floats:
    """By ranking: the share of its pairs that it ties, with or without those `below` its list."""
    ranking, sizes = owners(rankings.start), np.diff(rankings.start)
    start = run_starts(ranking, rankings.rank)
    if len(start) > len(ranking):
        return np.zeros(len(sizes))
    tiers = np.diff(start) * (below | ~rankings.below[start[:-1]])
    tied = totals(tiers * (tiers - 1), ranking[start[:-1]], len(sizes))
    share: Floats = tied / np.maximum(sizes * (sizes - 1), 1)
    return share
