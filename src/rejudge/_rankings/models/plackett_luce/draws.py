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
from rejudge._rankings.models.plackett_luce.estimate import LuceFit, invertible_information
from rejudge._rankings.models.plackett_luce.kernels.residuals import add_by_cluster
from rejudge._rankings.models.plackett_luce.likelihood import Likelihood
from rejudge._rankings.models.question import QuestionRankings
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.clustered import clustered_variance, effective_count
from rejudge._stats.sums import totals

# Judges are independent, so random sets of them are too; this bounds the work of clustering.
_MOST_CLUSTERS, _CLUSTER_CELLS, _FEWEST_CLUSTERS = 2_000, 100_000, 200
# While no score's variance is above this share of the population's, the population adds nothing.
_NEGLIGIBLE = 0.05


def draw_scores(
    lists: QuestionRankings, estimate: LuceFit, count: int, random: np.random.Generator
) -> Floats:
    """Shaped (draws, items)."""
    likelihood, centre = Likelihood(lists, estimate.weight), estimate.score[:, None]
    errors, inflation = _errors(likelihood, estimate, count // 2, random)
    variance = np.einsum("ij,ij->i", errors, errors) / errors.shape[1]
    compared = np.bincount(lists.group)[lists.group] > 1
    spread = _spread_of_items(estimate.score[compared], variance[compared], lists.gaps)
    if variance.max() > _NEGLIGIBLE * spread:
        # Each draw moves towards a draw from the population, as far as its information allows.
        apart = np.hstack([centre, errors - random.normal(0, math.sqrt(spread), errors.shape)])
        shrinkage = _shrinkage(likelihood, estimate, inflation / spread, apart)
        centre, errors = centre - shrinkage[:, :1], errors - shrinkage[:, 1:]
    # Mirrored draws halve the work, and leave no chance lean in a close pair.
    return np.hstack([centre + errors, centre - errors]).T


def _errors(
    likelihood: Likelihood, estimate: LuceFit, count: int, random: np.random.Generator
) -> tuple[Floats, float]:
    """Sampling errors, shaped (items, draws), and their variance as a multiple of the model's."""
    from scipy.linalg.lapack import dtrtrs

    group = likelihood.lists.group
    root = _root(
        invertible_information(likelihood.derivatives(estimate.score), estimate.ridge, group)
    )
    gradients, judges = _cluster_gradients(likelihood, estimate.score, random)
    whitened = dtrtrs(root, gradients.T, lower=True)[0]
    noise = random.standard_normal((count, len(group))).T
    noise, inflation = _widened(noise, whitened, estimate.floor, judges, likelihood.lists.gaps)
    checkpoint()
    return _centred_in_groups(dtrtrs(root, noise, lower=True, trans=1)[0], group), inflation


def _shrinkage(likelihood: Likelihood, estimate: LuceFit, prior: float, apart: Floats) -> Floats:
    """The part of each column that a prior with this precision takes away."""
    from scipy.linalg.lapack import dpotrs

    group, derivatives = likelihood.lists.group, likelihood.derivatives(estimate.score)
    root = _root(invertible_information(derivatives, estimate.ridge + prior, group))
    return _centred_in_groups(prior * dpotrs(root, apart, lower=True)[0], group)


def _root(information: Floats) -> Floats:
    from scipy.linalg import cholesky

    # The transpose is the same matrix, laid out so that LAPACK can factor it in place.
    root: Floats = cholesky(information.T, lower=True, overwrite_a=True, check_finite=False)
    checkpoint()
    return root


def _cluster_gradients(
    likelihood: Likelihood, score: Floats, random: np.random.Generator
) -> tuple[Floats, float]:
    """Each cluster's part of the gradient, and how many equal clusters they amount to."""
    lists, weight = likelihood.lists, likelihood.weight
    sizes = np.diff(run_starts(lists.judge))
    most = int(np.clip(_CLUSTER_CELLS // lists.items, _FEWEST_CLUSTERS, _MOST_CLUSTERS))
    clusters = min(len(sizes), most)
    cluster = np.repeat(random.permutation(len(sizes)) % clusters, sizes)
    gradients = np.zeros((clusters, lists.items))
    add_by_cluster(lists.start, lists.item, weight, cluster, likelihood.residuals(score), gradients)
    load = np.bincount(cluster, weight * (np.diff(lists.start) - 1))
    if not load.any():
        return gradients, 0.0
    # Under a prior the gradients do not cancel, and what they share is no disagreement.
    gradients -= np.outer(load / load.sum(), gradients.sum(axis=0))
    return gradients, float(effective_count(totals(load), totals(load**2))[0])


def _widened(
    noise: Floats, gradients: Floats, floor: float, judges: float, free: int
) -> tuple[Floats, float]:
    """Scale standard noise overall, then along the directions in which judges part most.

    `gradients`, shaped (items, clusters), are in units in which the model expects a variance of 1.
    Also returns the overall variance.
    """
    if judges < 1 + 1e-9 or free == 0:
        return float(np.sqrt(floor)) * noise, floor
    directions, lengths, _ = np.linalg.svd(gradients, full_matrices=False)
    seen = clustered_variance(lengths**2, judges)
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
