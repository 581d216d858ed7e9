"""Widens a model's draws where judges differ from each other by more than it allows.

A variance clustered by judge shows that. Alone it would be too small with few judges, and zero
with one, so the model's own variance is a floor.
"""

import numpy as np

from rejudge._data.arrays import Floats, Ints, run_starts
from rejudge._stats.clustered import clustered_variance, effective_count
from rejudge._stats.sums import totals

# Judges are independent, so random sets of them are too; this bounds the work of clustering.
_MOST_CLUSTERS, _CLUSTER_CELLS, _FEWEST_CLUSTERS = 2_000, 100_000, 200
# Few judges show directions of disagreement by chance. So an even spread is a prior (an inverse
# Wishart), which counts as this many judges for each gap between items.
_PRIOR_JUDGES = 2


def judge_clusters(judge: Ints, items: int, random: np.random.Generator) -> Ints:
    """By ranking of one question: its cluster, from 0."""
    sizes = np.diff(run_starts(judge))
    most = int(np.clip(_CLUSTER_CELLS // items, _FEWEST_CLUSTERS, _MOST_CLUSTERS))
    return np.repeat(random.permutation(len(sizes)) % most, sizes)


def centred_gradients(gradients: Floats, load: Floats) -> tuple[Floats, float]:
    """Gradients shaped (clusters, items), and how many equal clusters their `load`s amount to."""
    if not load.any():
        return gradients, 0.0
    # Under a prior the gradients do not cancel, and what they share is no disagreement.
    gradients = gradients - np.outer(load / load.sum(), gradients.sum(axis=0))
    return gradients, float(effective_count(totals(load), totals(load**2))[0])


def widened_noise(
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
    trust = (judges - 1) / (judges - 1 + _PRIOR_JUDGES * free)
    along = np.maximum(overall, trust * seen + (1 - trust) * overall)
    extra = np.sqrt(along) - np.sqrt(overall)
    widened: Floats = np.sqrt(overall) * noise + (directions * extra) @ (directions.T @ noise)
    return widened, overall
