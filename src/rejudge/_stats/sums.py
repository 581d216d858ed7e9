"""Sums and means by group. Without groups the result has one element. What is undefined is NaN."""

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints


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


def means(values: Floats, group: Ints, groups: int, weight: Floats | None = None) -> Floats:
    """Means by group of the values that are known."""
    known = ~np.isnan(values)
    values, group, weight = values[known], group[known], None if weight is None else weight[known]
    sums = totals(values if weight is None else weight * values, group, groups)
    return divide(sums, np.bincount(group, weight, groups))
