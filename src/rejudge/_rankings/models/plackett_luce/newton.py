"""Newton's method. `ridge`, by item, is the precision of a normal prior on its score, or 0."""

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.models.plackett_luce.likelihood import Likelihood, Slope
from rejudge._rankings.panel import centred

# Past this, the squares of strengths leave the range of a double.
_WIDEST_RANGE = 600.0
_MOST_STEPS = 200
_LONGEST_STEP = 20.0
# While no gap changes by more than this, the curvature holds well enough to ensure a gain.
_SAFE_STEP = 1.0
# Newton's error is about the square of its last step.
_LAST_STEP = 1e-4
# Forming and factoring the matrix pays while it costs no more than this for each row.
_DIRECT_WORK = 8


def maximise(likelihood: Likelihood, ridge: Floats, score: Floats) -> Floats | None:
    """The best scores, or None if they spread too widely to be computed."""
    slope = likelihood.slope(score)
    for _ in range(_MOST_STEPS):
        step = centred(_newton_step(likelihood, slope, ridge, score), likelihood.panel.group)
        longest = np.abs(step).max()
        if longest < _LAST_STEP:
            return score + step
        step *= min(1.0, _LONGEST_STEP / longest)
        if not np.ptp(score + step) < _WIDEST_RANGE:
            break
        slope = likelihood.slope(score + step)
        while np.ptp(step) > _SAFE_STEP and (slope.gradient - ridge * (score + step)) @ step < 0:
            step /= 2
            slope = likelihood.slope(score + step)
        score = score + step
    return None


def invertible_information(slope: Slope, ridge: Floats, group: Ints) -> Floats:
    """The information with the prior, or else with one item of each group pinned.

    Pinning moves a solution only by a shift of the whole group, which centring removes.
    """
    matrix = slope.matrix()
    pinned = (group == np.arange(len(group))) & (ridge == 0)
    np.fill_diagonal(matrix, matrix.diagonal() + np.where(pinned, 1 + slope.diagonal, ridge))
    return matrix


def _newton_step(likelihood: Likelihood, slope: Slope, ridge: Floats, score: Floats) -> Floats:
    panel, gradient = likelihood.panel, slope.gradient - ridge * score
    if likelihood.links + panel.items**3 / 20 <= _DIRECT_WORK * max(len(panel.item), 50_000):
        information = invertible_information(slope, ridge, panel.group)
        return np.asarray(np.linalg.solve(information, gradient), dtype=np.float64)
    return _by_conjugate_gradients(slope, ridge, centred(gradient, panel.group))


def _by_conjugate_gradients(slope: Slope, ridge: Floats, gradient: Floats) -> Floats:
    from scipy.sparse.linalg import LinearOperator, cg

    shape, diagonal = (len(ridge), len(ridge)), np.maximum(slope.diagonal + ridge, 1e-9)
    step: Floats = cg(
        LinearOperator(shape, lambda vector: slope.times(vector) + ridge * vector, dtype=float),
        gradient,
        rtol=1e-3,
        atol=1e-11,
        maxiter=2 * len(ridge),
        M=LinearOperator(shape, lambda vector: vector / diagonal, dtype=float),
    )[0]
    return step
