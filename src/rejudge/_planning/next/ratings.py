"""What further ratings would do for the best estimates."""

from typing import Any

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats
from rejudge._data.ratings import RatingArrays
from rejudge._planning.next.prospects import (
    Answered,
    Asking,
    Prospects,
    families_of,
    relative_time,
    shrinking,
)
from rejudge._planning.plan.panel_size import STABLE_PRIOR
from rejudge._planning.plan.ratings import FittedVariable
from rejudge._ratings.models.fit import RatingFit
from rejudge._ratings.variables import split
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import totals


def rating_prospects(ratings: RatingArrays, asking: Asking) -> Prospects:
    """The error is the gap to the right rating, in standard deviations of the variable's ratings.

    A further judge tells as much as a unit's judges did on average.
    """
    units, judges = len(ratings.unit_document), len(ratings.judges)
    error, held = np.zeros(units), np.ones(units)
    weights, families = np.zeros((2, judges)), np.arange(judges)
    fits: dict[str | None, RatingFit] = {}
    for name, part in split(ratings).items():
        start = (asking.warm_start or {}).get(name)
        options: FitOptions[None] = FitOptions(seed=asking.seed, panel=True, warm_start=start)
        variable = FittedVariable.of(part, options)
        fit = fits[name] = variable.fit
        error[part.units] = _expected_gaps(variable)
        held[part.units] = np.maximum(variable.cells.size, 1)
        whose, columns = ratings.judges.search_sorted(part.ratings.judges).to_numpy(), fit.judges()
        weights[0, whose] += np.nan_to_num(_values(columns.get("weight", 1.0)), nan=1.0)
        weights[1, whose] += 1
        if len(fits) == 1:
            families[whose] = whose[families_of(fit, len(whose))]
    everything = np.arange(units)
    measured = [fit.stable for fit in fits.values() if not np.isnan(fit.stable)]
    return Prospects(
        model="hierarchical",
        warnings=tuple(warning for fit in fits.values() for warning in fit.warnings),
        warm_start={name: fit.warm_start for name, fit in fits.items()},
        names=_names(ratings),
        units=ratings.documents.alias("document"),
        unit=ratings.unit_document,
        parts=everything[:, None],
        information=np.ones((units, 1)),
        error=shrinking(error, held),
        part_unit=ratings.unit_document,
        judges=ratings.judges,
        families=lambda: families,
        skill=lambda asked: weights[0, asked] / np.maximum(weights[1, asked], 1),
        answered=Answered.counting(ratings.unit, ratings.judge),
        stable=float(np.mean(measured)) if measured else STABLE_PRIOR[0] / sum(STABLE_PRIOR),
        repeat_time=relative_time(ratings.seconds, ratings.repeat > 0, ratings.repeat == 0),
        verified=lambda truth: totals(np.isnan(truth.rating), ratings.unit_document) == 0,
        measure="error, summed in standard deviations",
    )


def _expected_gaps(variable: FittedVariable) -> Floats:
    """Where no two judges overlap, all of a rating's variance could be error."""
    deviation = variable.size * variable.cells.mean.std()
    error = variable.in_usual_units(variable.fit.panel.standard_error) / max(deviation, 1e-300)
    gaps: Floats = np.sqrt(2 / np.pi) * np.nan_to_num(error, nan=1.0).clip(0, 1)
    return gaps


def _values(column: Any) -> Floats:
    return np.asarray(getattr(column, "value", column), dtype=np.float64)


def _names(ratings: RatingArrays) -> pl.DataFrame:
    columns = {
        "document": (ratings.documents, ratings.unit_document),
        "system": (ratings.systems, ratings.unit_system),
        "variable": (ratings.variables, ratings.unit_variable),
    }
    return pl.DataFrame(
        {key: names.gather(place) for key, (names, place) in columns.items() if names is not None}
    )
