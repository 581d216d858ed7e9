"""From what a panel says to a claim about the truth, for every method.

The truth is the panel's rating plus an error that all judges share. No rating shows that error, so
its size is a prior, set on real ratings, until verified ones measure it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._data.ratings import RatingTruth
from rejudge._ratings.models.fit import RatingConsensus, RatingFit, Sample
from rejudge._ratings.models.learning import FEWEST_VERIFIED, Learner
from rejudge._stats.estimate import Estimate, student_quantile
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import divide, totals

# The shared error is Student's, with DF degrees of freedom. Its scale is the hypotenuse of FLOOR
# times the units' spread, as in rankings, and SHARE times a judge's error.
# benchmarks/rating_accuracy.py chooses SHARE.
FLOOR, SHARE, DF = 0.3, 0.85, 5.0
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
    shared = np.hypot(FLOOR * spread, SHARE * consensus.error) * (not options.opinion)
    working = panel if options.opinion else _with_shared(panel, shared)
    facts = {
        "different_units": scale.knee is not None,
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
        errors = np.sqrt(working.variance[unit]) * random.standard_t(df, (_DRAWS, 1))
        return scale.ratings(working.value[unit] + errors, np.array([unit])).clip(*scale.bounds)

    def predict(judge: Ints, unit: Ints) -> Floats:
        expected = consensus.expected(judge, panel.value[unit])
        return sample.scale.ratings(expected, unit).clip(*scale.seen)

    def weighted_mean() -> Floats:
        # Where all of a unit's answers are off the scale, they are all that there is.
        vote = np.where(consensus.on_scale, 1.0 if options.opinion else consensus.vote, 1e-30)
        cells = sample.working
        sums = totals(vote * consensus.comparable, cells.unit, cells.units)
        return sample.scale.ratings(divide(sums, totals(vote, cells.unit, cells.units)))

    return RatingFit(
        estimates=cache(lambda: scale.estimate(working)),
        draws=draws,
        predict=predict,
        panel=sample.scale.estimate(panel),
        mean_rating=cache(mean_rating or weighted_mean),
        reducible_error=np.sqrt(consensus.own_variance) * scale.spread,
        bounds=scale.bounds,
        wild=np.bincount(sample.working.unit[consensus.wild], minlength=len(panel.value)),
        size=scale.knee,
        held_out=held_out,
        warnings=warnings,
        diagnostics={**fields.pop("diagnostics", {}), **facts},
        **fields,
    )


def _with_shared(panel: Estimate, shared: Floats) -> Estimate:
    """The two margins add in quadrature, each with its own degrees of freedom."""

    def ends(level: float) -> tuple[Floats, Floats]:
        own = panel.interval(level)[1] - panel.value
        margin = np.hypot(own, student_quantile(DF, level) * shared)
        return panel.value - margin, panel.value + margin

    return replace(panel, variance=panel.variance + shared**2, df=DF, ends=ends)
