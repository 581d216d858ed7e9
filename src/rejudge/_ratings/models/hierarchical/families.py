"""Judges whose ratings are more alike than their accuracy explains."""

from functools import partial

import numpy as np
from scipy.special import ndtri

from rejudge._data.arrays import Bools
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.models.hierarchical import priors
from rejudge._ratings.pairs import PairMoments
from rejudge._stats.families import (
    FALSE_LINK,
    LEAST_ERROR,
    Families,
    Pairs,
    explanations,
    with_chances,
)
from rejudge._stats.sums import divide, totals

_FEWEST_UNITS, _COMPARISONS, _SMALL_PANEL = 8, 2_000_000, 30


def find_families(
    cells: RatedCells, usual: Bools, step: float, *, different_units: bool
) -> list[tuple[Families, float]]:
    """The likeliest families, and any rivals, with their chances.

    Where documents differ widely, all correlations are near 1 and a family hardly shows. Any power
    of them is still a product of loadings, so they are raised until the typical one is a half.
    """
    moments_of = partial(PairMoments.of, fewest=_FEWEST_UNITS, budget=_COMPARISONS)
    moments = moments_of(cells if usual.all() else cells.take(usual))
    if not different_units and 2 < cells.judges <= _SMALL_PANEL:
        # Beside near copies, most of another judge's answers look wild.
        family = _all_but_one(moments if usual.all() else moments_of(cells), cells.judges, step)
        if family is not None:
            return [(family, 1.0)]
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


def _all_but_one(moments: PairMoments, judges: int, step: float) -> Families | None:
    """Near copies beside one other judge, which any loadings would explain.

    They are far closer to each other than independent judges get, even after one more disagreement
    by a step. Accurate judges are too, so they must also be identical, or vary by more than the
    other judge follows: that excess is the error which they share.
    """
    if len(moments.one) < judges * (judges - 1) // 2:
        return None
    apart = moments.apart
    lone = (totals(apart, moments.one, judges) + totals(apart, moments.other, judges)).argmax()
    across = (moments.one == lone) | (moments.other == lone)
    within = apart[~across].max()
    if within + step**2 / moments.units.min() >= LEAST_ERROR * apart[across].min():
        return None
    theirs = np.where(moments.one == lone, *moments.variance[::-1])[across].mean()
    slope, units = divide(moments.covariance[across].mean(), theirs), moments.units[across].min()
    correlation = moments.correlation[across].mean()
    if not np.arctanh(min(correlation, 0.99)) * np.sqrt(units - 3) > -ndtri(FALSE_LINK):
        return None
    standard_error = slope * np.sqrt((1 / correlation**2 - 1) / units)
    if within > 1e-9 * theirs and slope + standard_error > 1 - priors.SLOPE_SD:
        return None
    inside = np.arange(judges) != lone
    return Families(1 * (inside != inside[0]), inside * (1 - within / apart[across].mean()))
