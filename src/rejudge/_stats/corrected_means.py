"""Means of the columns of a table whose rows are independent units, and their correction.

A table is shaped (units, values). In a NumPy array NaN is unknown; in a SciPy sparse array, what is
absent is 0.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._stats.clustered import effective_count
from rejudge._stats.correction import Prediction, correct
from rejudge._stats.estimate import Estimate, student_quantile
from rejudge._stats.sums import divide
from rejudge._stats.verified import VerifiedSample, influence_rows

Matrix: TypeAlias = Any

# The prior: a quarter of a unit at each end of the scale. It decides the width only where the
# sample has shown next to no spread, as with a rare code or ratings at the ceiling.
_PRIOR_UNITS = 0.25


def column_means(
    table: Matrix, bounds: tuple[float, float], sample: VerifiedSample | None = None
) -> Estimate:
    """Each column's mean over all units, with influence. `bounds` are the ends of the scale.

    Give the `sample` if the result is to be compared with a corrected one.
    """
    row = influence_rows(*table.shape) if sample is None else sample.row
    mean, step = _means(table, row, np.ones(len(row)))
    return _on_scale(mean, step * (mean.value - bounds[0]), step * (bounds[1] - mean.value), bounds)


def corrected_means(
    truth: Matrix,
    predictors: Sequence[Matrix],
    sample: VerifiedSample,
    bounds: tuple[float, float],
    *,
    separately: bool = False,
) -> Estimate:
    """The truth's column means over all units, from the verified ones and the judges' answers.

    Put the panel's answer first among the `predictors`, and then the judges worth weighing apart.
    With one predictor and an even sample, the values are those of PPI++. A column with no truth
    is undefined.
    """
    verified = np.flatnonzero(sample.known)
    row, weight, truth = sample.row[verified], sample.weight[verified], truth[verified]
    alone, step = _means(truth, row, weight)
    predictions, squares = [], None
    for predictor in predictors:
        everywhere, whole_step = _means(predictor, sample.row, np.ones(len(sample.row)))
        part = predictor[verified]
        if isinstance(part, np.ndarray):
            part = np.where(np.isnan(truth), np.nan, part)
        predictions.append(Prediction(everywhere, _means(part, row, weight)[0]))
        if len(predictors) == 1 and sample.is_even:
            squares = everywhere.variance * divide(step, whole_step * (1 - step))
    prior = _PRIOR_UNITS * (step * (bounds[1] - bounds[0])) ** 2
    guarded = replace(alone, variance=alone.variance + prior)
    found = correct(guarded, predictions, sample, separately=separately, expected_squares=squares)
    # The furthest that one more verified unit could lie from what the judges predict of it.
    down = step * (alone.value - bounds[0]) + found.fitted.max(axis=0)
    up = step * (bounds[1] - alone.value) - found.fitted.min(axis=0)
    plain = replace(found.estimate, variance=found.estimate.variance - prior)
    return _on_scale(plain, down, up, bounds)


def _means(table: Matrix, row: Ints, weight: Floats) -> tuple[Estimate, Floats]:
    """The weighted means, and by column the share of the weight that a typical unit has."""
    from scipy.sparse import csr_array

    pool = csr_array((weight, (row, np.arange(len(row)))))
    if isinstance(table, np.ndarray):
        known = ~np.isnan(table)
        sums, size = pool @ np.where(known, table, 0.0), pool @ known.astype(np.float64)
        squares = weight**2 @ known
    else:
        sums, size = (pool @ table).toarray(), pool.sum(axis=1)[:, None]
        squares = np.full(table.shape[1], weight @ weight)
    total = size.sum(axis=0)
    mean, units = divide(sums.sum(axis=0), total), effective_count(total, squares)
    # A row pulls the mean towards itself, and so hides part of its own distance from it.
    spare = np.sqrt(np.maximum(total * (total - size), 0))
    influence = np.nan_to_num(divide(sums - size * mean, spare))
    variance = np.where(total > 0, (influence**2).sum(axis=0), np.nan)
    return Estimate(mean, variance, units - 1, influence), divide(1.0, units)


def _on_scale(mean: Estimate, down: Floats, up: Floats, bounds: tuple[float, float]) -> Estimate:
    """With the prior's variance, and an interval that reaches further on a skewed side.

    As in Wilson's interval, each end is judged by the variance that would hold there, which grows
    by the ratio of the third moment to the second. `down` and `up` are the influence of a unit at
    either end of the scale.
    """
    assert mean.influence is not None
    value, df = np.clip(mean.value, *bounds), mean.df
    variance = mean.variance + _PRIOR_UNITS * np.maximum(down, up) ** 2
    third = np.einsum("rv,rv,rv->v", mean.influence, mean.influence, mean.influence)
    growth = [
        np.nan_to_num(
            divide(sign * third + _PRIOR_UNITS * far**3, mean.variance + _PRIOR_UNITS * far**2)
        ).clip(0)
        for sign, far in ((-1, down), (1, up))
    ]

    def ends(level: float) -> tuple[Floats, Floats]:
        square = student_quantile(df, level) ** 2
        below, above = (
            square * rate / 2 + np.sqrt((square * rate / 2) ** 2 + square * variance)
            for rate in growth
        )
        return np.clip(value - below, *bounds), np.clip(value + above, *bounds)

    return Estimate(value, variance, df, mean.influence, ends)
