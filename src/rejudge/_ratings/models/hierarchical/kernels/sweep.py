"""One round of expectation propagation between a block's units and the judges."""

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import inner_part, kernel

# The columns of a judge's parameters: their line, its covariance, and their two variances.
LENIENCY, SLOPE, VAR_LENIENCY, COVARIANCE, VAR_SLOPE, BIAS, NOISE = range(7)
# Of a judge's sums: the regression of their ratings y on the others' x, and their variance's score.
P, PX, PXX, PY, PXY, SCORE, INFORMATION, SCATTER, COUNT = range(9)
# Of what a cell keeps between rounds: its last term in that regression, and its weight.
REGRESSOR, PRECISION, USUAL = range(3)
# Of a unit's results: its posterior, the prior's share in it, and its standardised residuals.
MEAN, VARIANCE, POOLED, SQUARES, DF = range(5)
# Of a system's sums: its units' mean, and the score of their variance.
WEIGHT, TOTAL, SPREAD_SCORE, SPREAD_INFORMATION = range(4)
# The share of a step that is taken. Two judges who each moved all the way would only swap places.
DAMPING = 0.6
_TINY, _AHEAD = 1e-12, 64


@inner_part
def usual(square: float, wild: float) -> float:
    """The weight of a squared standard score, if it is normal or else wild, with Cauchy's tails."""
    if square < wild * wild / 4:
        return 1.0
    normal = 1 / (1 + np.exp(min((square - wild * wild) / 2, 50.0)))
    return float(normal + (1 - normal) * 2 / (wild * wild + square))


@kernel
def sweep(
    start: Ints,
    system: Ints,
    offset: Floats,
    judge: Ints,
    rating: Floats,
    share: Floats,
    vote: Floats,
    family: Ints,
    judges: Floats,
    prior_mean: Floats,
    prior_variance: float,
    wild: float,
    cells: Floats,
    units: Floats,
    judge_sums: Floats,
    system_sums: Floats,
    family_sums: Floats,
    scratch: Floats,
) -> float:
    """Update `cells` and `units`, add to the sums, and return the units' squared movement.

    A unit whose system is negative has a flat prior. By cell, `share` is one over its repeats, and
    `family` is negative for a judge without relatives. A cell meets its judge's line as the other
    cells give it, and its unit as the other families give it.
    """
    moved = 0.0
    for unit in range(len(system)):
        first, last = start[unit], start[unit + 1]
        if unit % _AHEAD == 0:
            # Among very many judges each is a cache miss, and a tight loop overlaps the waits.
            fetched = 0.0
            for own in judge[first : start[min(unit + _AHEAD, len(system))]]:
                fetched += judges[own, LENIENCY] + judges[own, NOISE]
                fetched += judge_sums[own, P] + judge_sums[own, COUNT]
            scratch[0, 0] = fetched
        precision, total = _TINY, _TINY * units[unit, MEAN]
        for cell in range(first, last):
            if family[cell] >= 0:
                family_sums[family[cell], 0] = family_sums[family[cell], 1] = 0.0
        for cell in range(first, last):
            own, y, x = judge[cell], rating[cell], cells[cell, REGRESSOR]
            covariance = judges[own, VAR_LENIENCY] + x * judges[own, COVARIANCE]
            tilt = judges[own, COVARIANCE] + x * judges[own, VAR_SLOPE]
            left = max(1 - cells[cell, PRECISION] * (covariance + x * tilt), 0.1)
            residual = y - judges[own, LENIENCY] - judges[own, SLOPE] * x
            echo = cells[cell, PRECISION] * residual / left
            leniency, slope = (
                judges[own, LENIENCY] - covariance * echo,
                judges[own, SLOPE] - tilt * echo,
            )
            error = judges[own, BIAS] + judges[own, NOISE] * share[cell]
            variance = error + (covariance + x * tilt) / left
            weight = cells[cell, USUAL] * vote[cell] * slope / variance
            precision += weight * slope
            total += weight * (y - leniency)
            row = cell - first
            scratch[row, 4], scratch[row, 5] = weight * slope, weight * (y - leniency)
            if family[cell] >= 0:
                family_sums[family[cell], 0] += scratch[row, 4]
                family_sums[family[cell], 1] += scratch[row, 5]
            scratch[row, 0], scratch[row, 1] = leniency, slope
            scratch[row, 2], scratch[row, 3] = error, variance
        judged, prior, group = precision, 0.0, system[unit]
        if group >= 0:
            spread, seen = prior_variance + 1 / precision, total / precision - offset[unit]
            gap = seen - prior_mean[group]
            weight = usual(gap * gap / max(spread, 1.0), wild)
            system_sums[group, WEIGHT] += weight / spread
            system_sums[group, TOTAL] += weight / spread * seen
            system_sums[group, SPREAD_SCORE] += weight * (gap * gap / spread - 1) / spread
            system_sums[group, SPREAD_INFORMATION] += weight / spread**2
            prior = weight / prior_variance
            precision += prior
            total += prior * (prior_mean[group] + offset[unit])
        mean, squares, df = total / precision, 0.0, 0.0
        for cell in range(first, last):
            own, y, row = judge[cell], rating[cell], cell - first
            leniency, slope = scratch[row, 0], scratch[row, 1]
            error, variance = scratch[row, 2], scratch[row, 3]
            square = (y - leniency - slope * mean) ** 2
            own_precision, own_total = scratch[row, 4], scratch[row, 5]
            if family[cell] >= 0:
                own_precision, own_total = (
                    family_sums[family[cell], 0],
                    family_sums[family[cell], 1],
                )
            weight, rest = cells[cell, USUAL], precision - own_precision
            fresh = usual(square / max(variance, 1.0), wild)
            cells[cell, USUAL] = fresh if fresh < 1e-3 else (weight + fresh) / 2
            squares += vote[cell] * min(square / variance, wild * wild)
            df += vote[cell] * rest / precision
            if judged - own_precision < 1e-9 * judged + 2 * _TINY:
                cells[cell, PRECISION] = 0.0
                continue
            x = (total - own_total) / rest
            p = weight / (error + slope * slope / rest)
            fresh = 1 / (variance + slope * slope / rest)
            excess = weight * ((y - leniency - slope * x) ** 2 * fresh - 1)
            judge_sums[own, SCORE] += fresh * excess
            judge_sums[own, INFORMATION] += weight * fresh * fresh
            judge_sums[own, SCATTER] += excess * excess / 2
            judge_sums[own, COUNT] += 1
            held = (1 - DAMPING) * cells[cell, PRECISION]
            x = (held * cells[cell, REGRESSOR] + DAMPING * p * x) / (held + DAMPING * p)
            p = held + DAMPING * p
            cells[cell, REGRESSOR], cells[cell, PRECISION] = x, p
            judge_sums[own, P] += p
            judge_sums[own, PX] += p * x
            judge_sums[own, PXX] += p * x * x
            judge_sums[own, PY] += p * y
            judge_sums[own, PXY] += p * x * y
        moved += min((mean - units[unit, MEAN]) ** 2 * precision, 1.0)
        units[unit, MEAN], units[unit, VARIANCE] = mean, 1 / precision
        units[unit, POOLED], units[unit, SQUARES], units[unit, DF] = prior / precision, squares, df
    return moved
