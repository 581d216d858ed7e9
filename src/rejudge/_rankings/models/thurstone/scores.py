"""Posterior means, with ties kept visible."""

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.models.thurstone.convergence import LEAST_ESS
from rejudge._rankings.models.thurstone.kernels.state import Draws, Layout
from rejudge._rankings.panel import centred

_STANDARD_ERRORS = 4


def mean_scores(layout: Layout, locations: Draws, ess: float) -> Floats:
    """Each item's mean location, centred within its group.

    Chance would put one of two interchangeable items first. So items share their score if they
    won as often as each other, and their means lie within Monte Carlo error.
    """
    draws, group = locations.reshape(-1, locations.shape[2]), layout.group.astype(np.int64)
    mean, wins = centred(draws.mean(axis=0, dtype=np.float64), group), _net_wins(layout)
    order = np.lexsort((mean, wins, group))
    lower, upper = order[:-1], order[1:]
    alike = np.flatnonzero((wins[lower] == wins[upper]) & (group[lower] == group[upper]))
    lower, upper = lower[alike], upper[alike]
    error = (draws[:, upper] - draws[:, lower]).std(axis=0) / np.sqrt(np.fmax(ess, LEAST_ESS))
    new = np.ones(len(mean), dtype=np.bool_)
    new[alike + 1] = mean[upper] - mean[lower] > _STANDARD_ERRORS * error
    tie = np.cumsum(new) - 1
    mean[order] = (np.bincount(tie, mean[order]) / np.bincount(tie))[tie]
    return mean


def _net_wins(layout: Layout) -> Ints:
    """By item: how often it came before another, less how often after."""
    start, tiers = layout.start.astype(np.int64), layout.tier_start.astype(np.int64)
    net = (start[:-1] + start[1:])[layout.ranking] - (tiers[:-1] + tiers[1:])[layout.tier]
    return np.bincount(layout.item, net, len(layout.group)).astype(np.int64)
