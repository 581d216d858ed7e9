"""Draws of the scores that the rankings leave plausible.

The model's own variance is a floor. It is raised where judges differ from each other by more than
the model allows, which a variance clustered by judge reveals. Alone, that variance would be too
small with few judges, and zero with one.

Noisy estimates lie further apart than the items do, which would make their ranks look too sure. So
the draws also treat the items as a sample from one normal population.
"""

import math

import numpy as np

from rejudge._data.arrays import Floats, Ints, run_starts
from rejudge._rankings.models.plackett_luce.estimate import Estimate
from rejudge._rankings.models.plackett_luce.kernels.residuals import add_by_cluster
from rejudge._rankings.models.plackett_luce.likelihood import Likelihood
from rejudge._rankings.models.plackett_luce.newton import invertible_information
from rejudge._rankings.panel import Panel
from rejudge._runtime.tasks import checkpoint

# Judges are independent, so random sets of them are too; this bounds the work of clustering.
_MOST_CLUSTERS, _CLUSTER_CELLS, _FEWEST_CLUSTERS = 2_000, 100_000, 200
# While no score's variance is above this share of the population's, the population adds nothing.
_NEGLIGIBLE = 0.05


def draw_scores(
    panel: Panel, estimate: Estimate, count: int, random: np.random.Generator
) -> Floats:
    """Shaped (draws, items)."""
    likelihood, centre = Likelihood(panel, estimate.weight), estimate.score[:, None]
    errors, inflation = _errors(likelihood, estimate, count // 2, random)
    variance = np.einsum("ij,ij->i", errors, errors) / errors.shape[1]
    compared = np.bincount(panel.group)[panel.group] > 1
    spread = _spread_of_items(estimate.score[compared], variance[compared], panel.gaps)
    if variance.max() > _NEGLIGIBLE * spread:
        # Each draw moves towards a draw from the population, as far as its information allows.
        apart = np.hstack([centre, errors - random.normal(0, math.sqrt(spread), errors.shape)])
        pulled = _pulled_in(likelihood, estimate, inflation / spread, apart)
        centre, errors = centre - pulled[:, :1], errors - pulled[:, 1:]
    # Mirrored draws halve the work, and leave no chance lean in a close pair.
    return np.hstack([centre + errors, centre - errors]).T


def _errors(
    likelihood: Likelihood, estimate: Estimate, count: int, random: np.random.Generator
) -> tuple[Floats, float]:
    """Sampling errors, shaped (items, draws), and their variance as a multiple of the model's."""
    from scipy.linalg.lapack import dtrtrs

    group = likelihood.panel.group
    root = _root(invertible_information(likelihood.slope(estimate.score), estimate.ridge, group))
    pulls, judges = _pulls(likelihood, estimate.score, random)
    whitened = dtrtrs(root, pulls.T, lower=True)[0]
    noise = random.standard_normal((count, len(group))).T
    noise, inflation = _widened(noise, whitened, estimate.floor, judges, likelihood.panel.gaps)
    checkpoint()
    return _centred_in_groups(dtrtrs(root, noise, lower=True, trans=1)[0], group), inflation


def _pulled_in(likelihood: Likelihood, estimate: Estimate, prior: float, apart: Floats) -> Floats:
    """The part of each column that a prior with this precision takes away."""
    from scipy.linalg.lapack import dpotrs

    group, slope = likelihood.panel.group, likelihood.slope(estimate.score)
    root = _root(invertible_information(slope, estimate.ridge + prior, group))
    return _centred_in_groups(prior * dpotrs(root, apart, lower=True)[0], group)


def _root(information: Floats) -> Floats:
    from scipy.linalg import cholesky

    # The transpose is the same matrix, laid out so that LAPACK can factor it in place.
    root: Floats = cholesky(information.T, lower=True, overwrite_a=True, check_finite=False)
    checkpoint()
    return root


def _pulls(
    likelihood: Likelihood, score: Floats, random: np.random.Generator
) -> tuple[Floats, float]:
    """Each cluster's part of the gradient, and how many equal clusters they amount to."""
    panel, weight = likelihood.panel, likelihood.weight
    sizes = np.diff(run_starts(panel.judge))
    most = int(np.clip(_CLUSTER_CELLS // panel.items, _FEWEST_CLUSTERS, _MOST_CLUSTERS))
    clusters = min(len(sizes), most)
    cluster = np.repeat(random.permutation(len(sizes)) % clusters, sizes)
    pulls = np.zeros((clusters, panel.items))
    add_by_cluster(panel.start, panel.item, weight, cluster, likelihood.residuals(score), pulls)
    load = np.bincount(cluster, weight * (np.diff(panel.start) - 1))
    if not load.any():
        return pulls, 0.0
    # Under a prior the pulls do not cancel, and what they share is no disagreement.
    pulls -= np.outer(load / load.sum(), pulls.sum(axis=0))
    return pulls, float(load.sum() ** 2 / (load @ load))


def _widened(
    noise: Floats, pulls: Floats, floor: float, judges: float, free: int
) -> tuple[Floats, float]:
    """Scale standard noise overall, then along the directions in which judges part most.

    `pulls`, shaped (items, clusters), are in units in which the model expects a variance of 1.
    Also returns the overall variance.
    """
    if judges < 1 + 1e-9 or free == 0:
        return float(np.sqrt(floor)) * noise, floor
    directions, lengths, _ = np.linalg.svd(pulls, full_matrices=False)
    # The fit absorbs one judge's worth of disagreement.
    seen = lengths**2 * judges / (judges - 1)
    overall = max(floor, seen.sum() / free)
    # Few judges show directions of disagreement by chance; trust those as judges outnumber items.
    trust = (judges - 1) / (judges - 1 + 2 * free)
    along = np.maximum(overall, trust * seen + (1 - trust) * overall)
    extra = np.sqrt(along) - np.sqrt(overall)
    widened: Floats = np.sqrt(overall) * noise + (directions * extra) @ (directions.T @ noise)
    return widened, overall


def _spread_of_items(score: Floats, variance: Floats, free: int) -> float:
    """The variance of the true scores: that of the estimates, less their errors'.

    It is never put below its own standard error. As in James and Stein's rule, few items show none.
    """
    if free <= 2:
        return math.inf
    seen, error = float(np.mean(score**2)) * free / (free - 2), float(variance.mean())
    return max(seen - error, max(seen, error) * math.sqrt(2 / free))


def _centred_in_groups(errors: Floats, group: Ints) -> Floats:
    if not group.any():
        errors -= errors.mean(axis=0)
        return errors
    sums = np.zeros(errors.shape)
    np.add.at(sums, group, errors)
    errors -= sums[group] / np.bincount(group)[group, None]
    return errors
