"""Draws of the scores that the rankings leave plausible.

The model's own variance is a floor. It is raised where judges differ from each other by more than
the model allows, which a variance clustered by judge reveals. Alone, that variance would be too
small with few judges, and zero with one.

Noisy estimates lie further apart than the items do, which would make their ranks look too sure. So
the draws also treat the items as a sample from one normal population.
"""

import math

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.models.clusters import centred_gradients, judge_clusters, widened_noise
from rejudge._rankings.models.plackett_luce.estimate import LuceFit, invertible_information
from rejudge._rankings.models.plackett_luce.kernels.residuals import add_by_cluster
from rejudge._rankings.models.plackett_luce.likelihood import Likelihood
from rejudge._rankings.models.question import QuestionRankings
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.sums import totals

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
    noise, inflation = widened_noise(noise, whitened, estimate.floor, judges, likelihood.lists.gaps)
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
    cluster = judge_clusters(lists.judge, lists.items, random)
    gradients = np.zeros((cluster.max() + 1, lists.items))
    add_by_cluster(lists.start, lists.item, weight, cluster, likelihood.residuals(score), gradients)
    return centred_gradients(gradients, totals(weight * (np.diff(lists.start) - 1), cluster))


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
