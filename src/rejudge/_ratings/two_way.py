"""Least squares for a row effect plus a column effect, on a table with any cells missing."""

import numpy as np

from rejudge._data.arrays import Floats, Ints

_MOST_STEPS = 5_000


def residuals(row: Ints, column: Ints, values: Floats) -> Floats:
    """By cell."""
    return within(row, values - column_effects(row, column, values)[column])


def within(row: Ints, values: Floats) -> Floats:
    """Each value less its row's mean."""
    return values - (np.bincount(row, values) / np.maximum(np.bincount(row), 1))[row]


def column_effects(
    row: Ints, column: Ints, values: Floats, *, ridge: float = 0.0, tolerance: float = 1e-9
) -> Floats:
    """From comparisons within rows alone, by conjugate gradients. `ridge` is in cells."""
    across, down = np.maximum(np.bincount(row), 1), np.maximum(np.bincount(column), 1)
    centred = within(row, values)
    # The effects are fixed only up to a constant, which the smallest ridge chooses.
    total, diagonal = np.bincount(column, centred), (1 + 1e-12) * down + ridge
    if len(row) == len(across) * len(down):
        return np.asarray(total / diagonal)
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator, cg

    cells, shape = csr_array((np.ones(len(row)), (row, column))), (len(down), len(down))
    effects: Floats = cg(
        LinearOperator(shape, lambda x: diagonal * x - cells.T @ (cells @ x / across), dtype=float),
        total,
        rtol=tolerance,
        atol=tolerance * float(np.linalg.norm(centred)) + 1e-300,
        maxiter=_MOST_STEPS,
        M=LinearOperator(shape, lambda x: x / diagonal, dtype=float),
    )[0]
    return effects
