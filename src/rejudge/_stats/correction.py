"""Estimates of the truth from a verified sample and the judges: prediction-powered inference.

    corrected = truth on the verified + sum of weight * (judge on all - judge on the verified)

Each bracket averages zero over random samples, so any weights give a valid estimate, and good ones
cancel the sample's luck. See docs/methods/leaderboards.md.

Influence has a row for each `VerifiedSample.row`. Further rows, and any variance beyond the rows'
squares, are a prior's, and pass through unchanged.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import divide
from rejudge._stats.verified import VerifiedSample

# The prior's standard deviation for the factor by which one value's weight differs from the rest.
_OWN_SCALE = 0.5


@dataclass(frozen=True, eq=False)
class Prediction:
    """One estimator, applied to a judge's answers on every unit and on the verified alone."""

    everywhere: Estimate
    verified: Estimate


@dataclass(frozen=True, eq=False)
class Correction:
    """`fitted` is what the judges predict of the truth's influence, on the verified rows."""

    estimate: Estimate
    fitted: Floats


def correct(
    truth: Estimate,
    predictions: Sequence[Prediction],
    sample: VerifiedSample,
    *,
    separately: bool = False,
    expected_squares: Floats | None = None,
) -> Correction:
    """Sharpen `truth`, which is estimated from the verified units alone.

    The first prediction is the one to rely on until the sample shows better, such as the panel's.
    All values share the weights, unless `separately` lets each lower its own. The variance comes
    from each row's residual under the weights that the other rows would choose.

    `expected_squares` is, by value, what a lone prediction's squared influence on a verified sample
    sums to on average. With it, the weight is that of PPI++.
    """
    rows, units = sample.rows, int(sample.row.max()) + 1
    own = _influence(truth)
    target = own[:rows]
    seen = np.stack([_influence(one.verified)[:rows] for one in predictions], axis=2)
    prior_variance = np.maximum(truth.variance - (own**2).sum(axis=0), 0)
    if expected_squares is None:
        weights, held_out = _combination(target, seen)
        scale, held_scale = np.ones(len(truth.value)), np.ones_like(target)
        if separately:
            scale, held_scale = _own_scales(target, held_out, prior_variance)
    else:
        weights, held_out = np.ones(1), seen[:, :, 0]
        most = len(sample.known) / max(len(sample.known) - sample.count, 1)
        scale, held_scale = _power_tuning(target * held_out, expected_squares, most, separately)
    influence, shift = np.zeros((units, len(scale))), np.zeros(len(scale))
    for weight, one in zip(weights, predictions, strict=True):
        influence += weight * scale * _influence(one.everywhere)[:units]
        shift += weight * scale * np.nan_to_num(one.everywhere.value - one.verified.value)
    unverified = (influence[rows:] ** 2).sum(axis=0)
    # As the sample grows to the whole, nothing is left for the weights to get wrong.
    whole, fitted = sample.count / len(sample.known), scale * (seen @ weights)
    influence[:rows] += target - (1 - whole) * held_scale * held_out - whole * fitted
    influence = np.vstack([influence, own[rows:]])
    variance = (influence**2).sum(axis=0) + prior_variance
    # Satterthwaite's degrees of freedom: the unverified rows' part is known far better.
    everywhere = predictions[0].everywhere.df
    variance_of_variance = divide((variance - unverified) ** 2, truth.df) + unverified**2 / np.fmax(
        everywhere, 1
    )
    df = np.where(variance_of_variance == 0, truth.df, divide(variance**2, variance_of_variance))
    return Correction(Estimate(truth.value + shift, variance, df, influence), fitted)


def _influence(estimate: Estimate) -> Floats:
    assert estimate.influence is not None
    return np.nan_to_num(estimate.influence)


def _combination(target: Floats, seen: Floats) -> tuple[Floats, Floats]:
    """The predictions' weights, and by row their sum under the weights chosen without that row.

    It is a ridge regression with no negative weights, centred on the first prediction alone. In
    units of the truth's spread, the prior's variances for the weights add up to 1.
    """
    from scipy.optimize import nnls

    rows, _, count = seen.shape
    norm = np.sqrt(np.einsum("rvp,rvp->p", seen, seen))
    size = np.linalg.norm(target)
    usable = norm > 1e-9 * size
    if size < 1e-12 or not usable.any():
        # A truth that never varies in the sample cannot show that any judge follows it.
        return np.zeros(count), np.zeros_like(target)
    unit = np.where(usable, 1 / np.where(usable, norm, 1.0), 0.0)
    seen = seen * unit
    row_gram = seen.transpose(0, 2, 1) @ seen
    row_moment = np.einsum("rvp,rv->rp", seen, target / size)
    gram, moment = row_gram.sum(axis=0), row_moment.sum(axis=0)
    first = np.eye(count)[0]
    centre = max(moment[0], 0.0)
    ridge = max(count * (1 - centre**2) / rows, 1e-6)
    gram += ridge * np.eye(count)
    root = np.linalg.cholesky(gram)
    weights = nnls(root.T, np.linalg.solve(root, moment + ridge * centre * first))[0]
    used = np.flatnonzero(weights > 0)
    held_centre = divide(moment[0] - row_moment[:, 0], 1 - row_gram[:, 0, 0] + 1e-9).clip(0)
    held_moment = moment - row_moment + ridge * np.outer(np.nan_to_num(held_centre), first)
    held = np.linalg.solve((gram - row_gram)[:, used][:, :, used], held_moment[:, used, None])
    return weights * unit * size, (seen[:, :, used] @ held.clip(0))[:, :, 0] * size


def _own_scales(target: Floats, seen: Floats, prior_variance: Floats) -> tuple[Floats, Floats]:
    """By value, and by row left out: the factor from 0 to 1 on the shared weights."""
    noise = (((target - seen) ** 2).sum(axis=0) + prior_variance) / len(target)
    ridge = noise / _OWN_SCALE**2
    products, squares = target * seen, seen**2
    top, bottom = products.sum(axis=0) + ridge, squares.sum(axis=0) + ridge
    return _ratio(top, bottom, 1.0), _ratio(top - products, bottom - squares, 1.0)


def _power_tuning(
    products: Floats, squares: Floats, most: float, separately: bool
) -> tuple[Floats, Floats]:
    """By value, and by row left out: the weight of Angelopoulos, Duchi and Zrnic's PPI++."""
    ones = np.ones(products.shape[1])
    squares = np.nan_to_num(squares)
    if not separately:
        products, squares = products.sum(axis=1, keepdims=True), squares.sum(keepdims=True)
    top, rows = products.sum(axis=0), len(products)
    held = (top - products) * rows / max(rows - 1, 1)
    return _ratio(top, squares, most) * ones, _ratio(held, squares, most) * ones


def _ratio(top: Floats, bottom: Floats, most: float) -> Floats:
    return np.clip(np.nan_to_num(divide(top, bottom)), 0.0, most)
