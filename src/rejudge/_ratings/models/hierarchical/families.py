"""Judges whose ratings are more alike than their accuracy explains."""

import numpy as np

from rejudge._ratings.cells import RatedCells
from rejudge._ratings.pairs import PairMoments
from rejudge._stats.families import Families, Pairs, explanations, with_chances

_FEWEST_UNITS, _COMPARISONS = 8, 2_000_000


def find_families(cells: RatedCells, *, different_units: bool) -> list[tuple[Families, float]]:
    """The likeliest families, and any rival, with their chances. Leave wild cells out.

    Where documents differ widely, all correlations are near 1 and a family hardly shows. Any power
    of them is still a product of loadings, so they are raised until the typical one is a half.
    """
    moments = PairMoments.of(cells, fewest=_FEWEST_UNITS, budget=_COMPARISONS)
    correlation = np.exp(-moments.apart / 100) if different_units else moments.correlation
    known = np.isfinite(correlation)
    correlation = correlation[known]
    typical = float(np.quantile(correlation, 0.25)) if known.any() else 0.0
    power = np.log(0.5) / np.log(typical) if 0.5 < typical < 1 - 1e-9 else 1.0
    raised = np.sign(correlation) * np.abs(correlation) ** power
    pairs = Pairs(
        cells.judges, moments.one[known], moments.other[known], raised, moments.units[known]
    )
    return with_chances(explanations(pairs))
