"""How long a piece of work takes, from the pilot's clock or from the user's word."""

import numpy as np

from rejudge._codings.intervals import crossed_variation, ratio, totals
from rejudge._data.arrays import Floats, Ints

# Two judges say little about how judges differ in speed, and one says nothing. So their spread is
# pooled with this one, as a share of the mean, which is worth so many degrees of freedom.
_USUAL_SPREAD, _USUAL_FREEDOM = 0.3, 3.0


def minutes_each(
    seconds: Floats,
    task: Ints,
    judge: Ints,
    *,
    given: float | None,
    draws: int,
    rng: np.random.Generator,
) -> Floats:
    """The mean, and then draws of it with tasks and judges as the sample; NaN if none is known."""
    timed = ~np.isnan(seconds)
    if given is not None or not seconds[timed].any():
        return np.full(1 + draws, np.nan if given is None else given)
    mean = seconds[timed].mean()
    share, ones = seconds[timed] / mean, np.ones(timed.sum())
    task, judge = task[timed], judge[timed]
    tasks = ratio(totals(share, task), totals(ones, task)).variance()
    judges = crossed_variation(share, ones, task, judge)
    concentration = (totals(ones / len(ones), judge) ** 2).sum()
    freedom = 1 / concentration - 1
    squares = freedom * judges.variance + _USUAL_FREEDOM * _USUAL_SPREAD**2 * concentration
    variance = np.nan_to_num(tasks, nan=_USUAL_SPREAD**2) + squares / (freedom + _USUAL_FREEDOM)
    errors = np.sqrt(variance) * rng.standard_t(freedom + _USUAL_FREEDOM, draws)
    minutes: Floats = mean / 60 * np.exp(np.append(0.0, errors))
    return minutes
