"""From what a panel says to a claim about the truth, for every method.

The truth is the panel's rating plus an error that all judges share. No rating shows that error.
Until verified ones measure it, the truth is taken to stand from the panel as one more judge would.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from rejudge._data.arrays import Floats, Ints
from rejudge._data.ratings import RatingTruth
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.models.fit import RatingConsensus, RatingFit, Sample
from rejudge._ratings.models.hierarchical.priors import WILD
from rejudge._ratings.models.learning import FEWEST_VERIFIED, Learner
from rejudge._stats.estimate import Estimate, student_quantile
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import divide, totals

# Judges who never differ may still be wrong, by this share of the units' spread, as in rankings.
FLOOR = 0.3
# The fewest whole degrees of freedom that leave Student's t a variance.
_FEWEST_DF = 3.0
_DRAWS = 1_000


def about_the_truth(
    sample: Sample,
    consensus: RatingConsensus,
    options: FitOptions[RatingTruth],
    *,
    mean_rating: Callable[[], Floats] | None = None,
    **fields: Any,
) -> RatingFit:
    """The finished fit. `fields` are those that the method fills itself."""
    scale, panel = sample.scale, consensus.panel
    spread = np.where(scale.apart, 0.0, consensus.spread)
    shared = np.hypot(FLOOR * spread, consensus.error) * options.shares_error
    df = _degrees_of_freedom(consensus)
    working = _with_shared(panel, shared, df) if options.shares_error else panel
    facts = {
        "different_units": scale.different_units,
        "shared_error": float(np.median(shared)) * scale.usual_spread,
        "learnt_from": 0,
    }
    held_out, warnings = None, fields.pop("warnings", ())
    if options.learn is not None:
        learner = Learner(sample, consensus, options.learn, panel.variance + shared**2)
        if learner.count < FEWEST_VERIFIED:
            warnings += (
                f"Nothing is learnt from the truth: that takes at least {FEWEST_VERIFIED} true"
                f" ratings, and it has {learner.count}.",
            )
        else:
            scale, working = learner.scale, learner.estimates()
            held_out = cache(lambda: scale.estimate(learner.held_out()))
            facts |= {"learnt_from": learner.count, "shared_error": learner.shared_error()}

    def draws(unit: int) -> Floats:
        random = np.random.default_rng([options.seed, unit])
        df = min(np.broadcast_to(working.df, working.value.shape)[unit], 1e6)
        # Evenly spaced quantiles, since so few random draws would misplace heavy tails.
        chance = (random.permutation(_DRAWS)[:, None] + 0.5) / _DRAWS
        errors = np.sqrt(working.variance[unit]) * stdtrit(df, chance)
        return scale.ratings(working.value[unit] + errors, np.array([unit])).clip(*scale.bounds)

    def predict(judge: Ints, unit: Ints) -> Floats:
        expected = consensus.expected(judge, panel.value[unit])
        return sample.scale.ratings(expected, unit).clip(*scale.seen)

    def weighted_mean() -> Floats:
        # Where all of a unit's answers are off the scale, they are all that there is.
        vote = np.where(consensus.on_scale, consensus.vote, 1e-30)
        cells = sample.working
        sums = totals(vote * consensus.comparable, cells.unit, cells.units)
        return sample.scale.ratings(divide(sums, totals(vote, cells.unit, cells.units)))

    def comparable() -> tuple[RatedCells, Floats]:
        cells = sample.given.take(consensus.on_scale)
        return cells, sample.scale.ratings(consensus.comparable[consensus.on_scale], cells.unit)

    per_unit = scale.spread if scale.different_units else scale.slope(panel.value)
    return RatingFit(
        estimates=cache(lambda: scale.estimate(working)),
        draws=draws,
        predict=predict,
        panel=sample.scale.estimate(panel),
        mean_rating=cache(mean_rating or weighted_mean),
        comparable=comparable,
        reducible_error=np.sqrt(consensus.own_variance) * per_unit,
        bounds=scale.bounds,
        wild=np.bincount(sample.working.unit[consensus.wild], minlength=len(panel.value)),
        size=scale.knee if scale.different_units else None,
        held_out=held_out,
        warnings=warnings,
        diagnostics={**fields.pop("diagnostics", {}), **facts},
        **fields,
    )


def _degrees_of_freedom(consensus: RatingConsensus) -> float:
    """Those of a prediction from so many judges; fewer, if wild answers are more common."""
    df = np.geomspace(1e3, _FEWEST_DF)
    wild = np.interp(np.mean(consensus.wild & consensus.on_scale), 2 * stdtr(df, -WILD), df)
    return float(np.clip(consensus.voices - 1, _FEWEST_DF, wild))


def _with_shared(panel: Estimate, shared: Floats, df: float) -> Estimate:
    """The two margins add in quadrature, each with its own degrees of freedom."""

    def ends(level: float) -> tuple[Floats, Floats]:
        own = panel.interval(level)[1] - panel.value
        margin = np.hypot(own, student_quantile(df, level) * shared)
        return panel.value - margin, panel.value + margin

    return replace(panel, variance=panel.variance + shared**2, df=df, ends=ends)
