"""Powers of many small symmetric matrices."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejudge._runtime.compile import kernel, part

Array = NDArray[Any]

_JACOBI_SWEEPS = 8


def floored_roots(matrices: Array, floor: float) -> Array:
    """For each matrix: itself, its inverse and its inverse square root, stacked on a first axis.

    Eigenvalues below `floor` are first raised to it.
    """
    size = matrices.shape[1]
    if size == 1:
        raised = np.maximum(matrices, floor)
        return np.stack([raised, 1 / raised, 1 / np.sqrt(raised)])
    result = np.zeros((3, *matrices.shape))
    work, vectors = np.empty((2, size, size))
    _add_powers(np.ascontiguousarray(matrices), floor, work, vectors, result)
    return result


@kernel
def _add_powers(matrices: Array, floor: float, work: Array, vectors: Array, result: Array) -> None:
    count, size = matrices.shape[0], matrices.shape[1]
    for index in range(count):
        for row in range(size):
            for column in range(size):
                work[row, column] = matrices[index, row, column]
                vectors[row, column] = 1.0 if row == column else 0.0
        _diagonalise(work, vectors)
        for axis in range(size):
            value = max(work[axis, axis], floor)
            inverse = 1 / value
            root = math.sqrt(inverse)
            for row in range(size):
                for column in range(size):
                    share = vectors[row, axis] * vectors[column, axis]
                    result[0, index, row, column] += share * value
                    result[1, index, row, column] += share * inverse
                    result[2, index, row, column] += share * root


@part
def _diagonalise(work: Array, vectors: Array) -> None:
    """Jacobi's rotations: `work` becomes diagonal, and the columns of `vectors` its axes."""
    size = len(work)
    for _ in range(_JACOBI_SWEEPS):
        rotated = False
        for p in range(size):
            for q in range(p + 1, size):
                if abs(work[p, q]) <= 1e-10 * (abs(work[p, p]) + abs(work[q, q])):
                    continue
                rotated = True
                ratio = (work[q, q] - work[p, p]) / (2 * work[p, q])
                tangent = math.copysign(1.0, ratio) / (abs(ratio) + math.sqrt(ratio * ratio + 1))
                cosine = 1 / math.sqrt(tangent * tangent + 1)
                sine = tangent * cosine
                for k in range(size):
                    a, b = work[k, p], work[k, q]
                    work[k, p], work[k, q] = cosine * a - sine * b, sine * a + cosine * b
                    a, b = vectors[k, p], vectors[k, q]
                    vectors[k, p], vectors[k, q] = cosine * a - sine * b, sine * a + cosine * b
                for k in range(size):
                    a, b = work[p, k], work[q, k]
                    work[p, k], work[q, k] = cosine * a - sine * b, sine * a + cosine * b
        if not rotated:
            return
