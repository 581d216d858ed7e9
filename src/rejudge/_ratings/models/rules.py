"""The mean and the median, with each judge's repeats averaged first."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.models.fit import RatingConsensus, RatingFit, Sample
from rejudge._ratings.models.noise import noise_estimate
from rejudge._ratings.models.shared_error import about_the_truth
from rejudge._stats.estimate import Estimate
from rejudge._stats.fitted import FitOptions
from rejudge._stats.intervals import moved_to
from rejudge._stats.sums import means, totals
from rejudge._stats.tables import Columns

# A unit's own variance is pooled with the common one, which counts as this many more judges.
_POOLED_DF = 4.0
NO_OVERLAP = (
    "No document has two judges, so nothing shows how far judges differ. The ratings are taken as"
    " they are, and a document's interval assumes an error as large as their whole spread."
)


def fit_mean(ratings: RatingArrays, options: FitOptions[RatingTruth]) -> RatingFit:
    """Every judge of a unit counts the same."""
    return mean_of(Sample.of(ratings), options)


def mean_of(sample: Sample, options: FitOptions[RatingTruth]) -> RatingFit:
    """The same, for a method that has nothing to weigh judges by."""
    return _fit(sample, options, "mean", unit_means, 1.0)


def fit_median(ratings: RatingArrays, options: FitOptions[RatingTruth]) -> RatingFit:
    """Its variance is that for normal errors."""
    return _fit(Sample.of(ratings), options, "median", lambda cells: cells.median, np.pi / 2)


def unit_means(cells: RatedCells) -> Floats:
    """By unit."""
    return means(cells.mean, cells.unit, cells.units)


def by_heads(
    cells: RatedCells, value: Floats, step: float, inefficiency: float = 1.0
) -> RatingConsensus:
    """For a `value` by unit in which its judges count alike, and are a sample of more like them."""
    centre, df = unit_means(cells), cells.size.astype(np.float64) - 1
    squares = totals((cells.mean - centre[cells.unit]) ** 2, cells.unit, cells.units)
    spread = float(centre.std())
    # One more disagreement by a step keeps a few unanimous judges from looking certain.
    pooled = (squares.sum() + step**2 / 2) / (df.sum() + 1)
    if not df.any():
        pooled = max(spread, step) ** 2
    variance = (squares + _POOLED_DF * pooled) / (df + _POOLED_DF) / cells.size
    variance *= np.where(cells.size > 2, inefficiency, 1.0)
    df = np.minimum(df + _POOLED_DF, max(df.sum(), cells.units - 1) + 1)
    load = cells.load.astype(np.float64)
    return RatingConsensus(
        panel=Estimate(value, variance, df),
        own_variance=variance,
        spread=spread,
        error=float(np.sqrt(pooled)),
        voices=load.sum() ** 2 / float(load @ load),
        comparable=cells.mean,
        vote=np.ones(len(cells.mean)),
        on_scale=np.ones(len(cells.mean), dtype=np.bool_),
        wild=np.zeros(len(cells.mean), dtype=np.bool_),
    )


def _fit(
    sample: Sample,
    options: FitOptions[RatingTruth],
    name: str,
    rule: Callable[[RatedCells], Floats],
    inefficiency: float,
) -> RatingFit:
    cells, scale, value = sample.working, sample.scale, rule(sample.given)
    consensus = by_heads(cells, scale.working(value), scale.step, inefficiency)
    warnings = () if cells.compared.any() else (NO_OVERLAP,)
    fit = about_the_truth(
        sample,
        consensus,
        options,
        mean_rating=lambda: value,
        model=name,
        warnings=warnings,
        judges=lambda: _uncompared(sample),
    )
    # The way to the working scale and back would cost the last digits of a figure checked by hand.
    fit, estimates = replace(fit, panel=moved_to(fit.panel, value)), fit.estimates
    return fit if fit.held_out else replace(fit, estimates=lambda: moved_to(estimates(), value))


def _uncompared(sample: Sample) -> Columns:
    """The judges' columns where only their own repeats say anything of them."""
    cells, scale = sample.working, sample.scale
    noise = noise_estimate(cells, np.ones(len(cells.mean), dtype=np.bool_), scale.step)
    unknown = Estimate(np.full(cells.judges, np.nan), np.full(cells.judges, np.nan))
    return {
        **dict.fromkeys(("leniency", "slope"), unknown),
        "noise": noise.linear(scale.usual_spread),
        **dict.fromkeys(("bias", "error"), unknown),
        "weight": np.ones(cells.judges),
        "family": np.arange(cells.judges) + 1,
        "wild": np.zeros(cells.judges, dtype=np.int64),
    }
