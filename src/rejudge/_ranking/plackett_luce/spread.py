"""Draws of the scores from their sampling distribution.

The model's own variance is a floor. It is raised where judges differ from each other by more than
the model allows, which a variance clustered by judge reveals. Alone, that variance would be too
small with few judges, and zero with one.
"""

import numpy as np

from rejudge._data.arrays import Floats, run_starts
from rejudge._kernels import luce
from rejudge._ranking.plackett_luce.likelihood import Point
from rejudge._runtime.tasks import checkpoint

# Judges are independent, so random sets of them are too; this bounds the work of clustering.
_MOST_CLUSTERS, _CLUSTER_CELLS, _FEWEST_CLUSTERS = 2_000, 100_000, 200
_DRAWS, _DRAWN_SCORES, _FEWEST_DRAWS = 4_000, 400_000, 1_000
_LEAST_GROUP_SPREAD = 3.0


def draw_scores(point: Point, floor: float, random: np.random.Generator) -> Floats:
    """Shaped (draws, items). `floor` is the least variance, as a multiple of the model's."""
    from scipy.linalg import cholesky, solve_triangular

    items = len(point.score)
    # The transpose is the same matrix, laid out so that LAPACK can factor it in place.
    root = cholesky(point.information().T, lower=True, overwrite_a=True, check_finite=False)
    checkpoint()
    pulls, judges = _pulls(point, random)
    whitened = solve_triangular(root, pulls.T, lower=True, check_finite=False)
    count = int(np.clip(_DRAWN_SCORES // items, _FEWEST_DRAWS, _DRAWS))
    half = random.standard_normal((count // 2, items)).T
    noise = _widened(half, whitened, point, floor, judges)
    errors = solve_triangular(root, noise, lower=True, trans="T", check_finite=False)
    errors = _place_groups(errors, point, random).T
    # Mirrored draws halve the work, and leave no chance lean in a close pair.
    return np.concatenate([point.score + errors, point.score - errors])


def _pulls(point: Point, random: np.random.Generator) -> tuple[Floats, float]:
    """Each cluster's part of the gradient, and how many equal clusters they amount to."""
    panel, weight = point.likelihood.panel, point.likelihood.weight
    sizes = np.diff(run_starts(panel.judge))
    most = int(np.clip(_CLUSTER_CELLS // panel.items, _FEWEST_CLUSTERS, _MOST_CLUSTERS))
    clusters = min(len(sizes), most)
    cluster = np.repeat(random.permutation(len(sizes)) % clusters, sizes)
    pulls = np.zeros((clusters, panel.items))
    residuals = point.terms[:, luce.RESIDUAL]
    luce.add_by_cluster(panel.start, panel.item, weight, cluster, residuals, pulls)
    load = np.bincount(cluster, weight * (np.diff(panel.start) - 1))
    if not load.any():
        return pulls, 0.0
    # Under a prior the pulls do not cancel, and what they share is no disagreement.
    pulls -= np.outer(load / load.sum(), pulls.sum(axis=0))
    return pulls, float(load.sum() ** 2 / (load @ load))


def _widened(noise: Floats, pulls: Floats, point: Point, floor: float, judges: float) -> Floats:
    """Scale standard noise overall, then along the directions in which judges part most.

    `pulls`, shaped (items, clusters), are in units in which the model expects a variance of 1.
    """
    free = len(point.score) - len(np.unique(point.likelihood.panel.group))
    if judges < 1 + 1e-9 or free == 0:
        return float(np.sqrt(floor)) * noise
    directions, lengths, _ = np.linalg.svd(pulls, full_matrices=False)
    # The fit absorbs one judge's worth of disagreement.
    seen = lengths**2 * judges / (judges - 1)
    overall = max(floor, seen.sum() / free)
    # Few judges show directions of disagreement by chance, so trust those as judges outnumber items.
    trust = (judges - 1) / (judges - 1 + 2 * free)
    along = np.maximum(overall, trust * seen + (1 - trust) * overall)
    extra = np.sqrt(along) - np.sqrt(overall)
    widened: Floats = np.sqrt(overall) * noise + (directions * extra) @ (directions.T @ noise)
    return widened


def _place_groups(errors: Floats, point: Point, random: np.random.Generator) -> Floats:
    """Centre each group, and let groups that were never compared fall in any order."""
    _, group, sizes = np.unique(
        point.likelihood.panel.group, return_inverse=True, return_counts=True
    )
    if len(sizes) > 1:
        sums = np.zeros((len(sizes), errors.shape[1]))
        np.add.at(sums, group, errors)
        spread = max(_LEAST_GROUP_SPREAD, 2 * float(np.ptp(point.score)))
        errors = errors + (random.normal(0, spread, sums.shape) - sums / sizes[:, None])[group]
    centred: Floats = errors - errors.mean(axis=0)
    return centred
