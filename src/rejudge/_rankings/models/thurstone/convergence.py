"""Whether chains agree, by the rank-normalised R-hat and bulk effective size of each gap."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.models.thurstone.kernels.state import Draws
from rejudge._runtime.tasks import run_tasks

MOST_R_HAT, LEAST_ESS = 1.01, 400

_FEWEST_DRAWS = 8
_VALUES_PER_TASK = 250_000


@dataclass(frozen=True)
class Convergence:
    """The worst of each over the gaps; NaN where there are no gaps, or too few draws to tell."""

    r_hat: float
    ess: float
    converged: bool


def diagnose(locations: Draws, group: Ints) -> Convergence:
    """Judge the gaps between each group's neighbours. `locations` is (chains, draws, items)."""
    chains, draws, _ = locations.shape
    order = np.lexsort((locations.mean(axis=(0, 1), dtype=np.float64), group))
    pairs = np.column_stack([order[:-1], order[1:]])[group[order[:-1]] == group[order[1:]]]
    if not len(pairs) or draws < _FEWEST_DRAWS:
        return Convergence(math.nan, math.nan, converged=not len(pairs))
    step = max(1, _VALUES_PER_TASK // (chains * draws))
    blocks = [pairs[first : first + step] for first in range(0, len(pairs), step)]
    # Slow to import, and within a task that wait would start a progress bar.
    from arviz_stats.base import array_stats

    check = partial(_worst, array_stats, locations)
    worst = run_tasks(check, blocks, label="Checking chains", local=True)
    r_hat, ess = float(np.max(worst, axis=0)[0]), float(np.min(worst, axis=0)[1])
    return Convergence(r_hat, ess, converged=r_hat <= MOST_R_HAT and ess >= LEAST_ESS)


def _worst(array_stats: Any, locations: Draws, pairs: Ints) -> tuple[float, float]:
    """What arviz-stats calls `rank` and `bulk`, with the ranking done once for many gaps."""
    gaps = np.moveaxis(
        locations[..., pairs[:, 1]].astype(float) - locations[..., pairs[:, 0]], 2, 0
    )
    half = gaps.shape[2] // 2
    halves = np.concatenate([gaps[..., :half], gaps[..., -half:]], axis=1)
    bulk = _normal_scores(halves)
    tails = _normal_scores(np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True)))
    r_hat = max(array_stats.rhat(scores, method="identity").max() for scores in (bulk, tails))
    return r_hat, array_stats.ess(bulk, method="identity").min()


def _normal_scores(values: Floats) -> Floats:
    from scipy.special import ndtri

    flat = values.reshape(len(values), -1)
    count = flat.shape[1]
    scores = np.empty(flat.shape)
    quantiles = ndtri((np.arange(1, count + 1) - 3 / 8) / (count + 1 / 4))
    np.put_along_axis(scores, np.argsort(flat, axis=1), quantiles, axis=1)
    return scores.reshape(values.shape)
