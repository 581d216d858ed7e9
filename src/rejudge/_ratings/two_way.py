"""Least squares for a row effect plus a column effect, on a table with any cells missing."""

import numpy as np

from rejudge._data.arrays import Floats, Ints

_TOLERANCE, _MOST_STEPS = 1e-9, 5_000


def residuals(row: Ints, column: Ints, values: Floats) -> Floats:
    """By cell. The rows' effects are eliminated, and the columns' found by conjugate gradients."""
    across, down = np.maximum(np.bincount(row), 1), np.maximum(np.bincount(column), 1)

    def within(by_cell: Floats) -> Floats:
        return by_cell - (np.bincount(row, by_cell) / across)[row]

    centred = within(values)
    total = np.bincount(column, centred)
    if len(row) == len(across) * len(down):
        return centred - (total / down)[column]
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator, cg

    cells, shape = csr_array((np.ones(len(row)), (row, column))), (len(down), len(down))
    # Columns' effects are fixed only up to a constant, which the small ridge chooses.
    normal = LinearOperator(
        shape, lambda x: (1 + 1e-12) * down * x - cells.T @ (cells @ x / across), dtype=float
    )
    effects = cg(
        normal,
        total,
        rtol=_TOLERANCE,
        atol=_TOLERANCE * float(np.linalg.norm(centred)) + 1e-300,
        maxiter=_MOST_STEPS,
        M=LinearOperator(shape, lambda x: x / down, dtype=float),
    )[0]
    return centred - within(effects[column])
