"""The weights of a verified sample that was drawn with unequal chances."""

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints


def inverse_chances(sampled: Floats | None, units: Ints) -> Floats:
    """For each of these units, one over its chance of being drawn, scaled to average 1.

    A unit that was not drawn gets 0, and is left out of that average. Without chances all get 1.
    """
    if sampled is None:
        return np.ones(len(units))
    chance = sampled[units]
    weight: Floats = np.nan_to_num(np.fmin.reduce(chance, initial=1.0) / chance)
    return weight / weight[weight > 0].mean() if weight.any() else weight


def sample_weights(sampled: Floats | None, known: Bools) -> Floats:
    """By unit: `inverse_chances` for those that are `known`, and 0 for the rest."""
    weight = np.zeros(len(known))
    weight[known] = inverse_chances(sampled, np.flatnonzero(known))
    return weight
