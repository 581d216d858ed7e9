"""A rubric's total: the sum of its variables' estimates, whose errors go together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints
from rejudge._data.ratings import RatingArrays
from rejudge._ratings.models.fit import RatingFit
from rejudge._stats.estimate import Ends, Estimate, derived
from rejudge._stats.sums import divide

# Whatever misleads all judges about one variable of an entry is taken to mislead them about the
# others, with at least this correlation.
SHARED_CORRELATION = 0.5
_MOST_ENTRIES = 20_000


def summed(
    parts: Sequence[RatingArrays], fits: Sequence[RatingFit], units: Ints, *, opinion: bool
) -> RatingFit:
    """`units` is shaped (variables, entries)."""
    own = _error_correlation(parts, fits, units)
    shared = own if opinion else np.maximum(own, SHARED_CORRELATION)
    bounds = sum(fit.bounds[0] for fit in fits), sum(fit.bounds[1] for fit in fits)

    def total(estimates: Sequence[Estimate], correlation: Floats) -> Estimate:
        kept = [one[index] for one, index in zip(estimates, units, strict=True)]
        value = np.sum([one.value for one in kept], axis=0)

        def added(margins: Floats) -> Floats:
            return np.asarray(np.sqrt((margins * (correlation @ margins)).sum(axis=0)))

        def ends(*each: Ends) -> Ends:
            margins = np.array(each) - np.array([one.value for one in kept])[:, None]
            return value - added(margins[:, 0]), value + added(margins[:, 1])

        variance = added(np.array([one.standard_error for one in kept])) ** 2
        return Estimate(value, variance, ends=derived(ends, *kept))

    def entries(values: Sequence[Floats | Ints]) -> Floats:
        return np.asarray(sum(one[index] for one, index in zip(values, units, strict=True)))

    found = RatingFit(
        model=fits[0].model,
        estimates=cache(lambda: total([fit.estimates() for fit in fits], shared)),
        panel=total([fit.panel for fit in fits], own),
        mean_rating=cache(lambda: entries([fit.mean_rating() for fit in fits])),
        reducible_error=np.sqrt(entries([fit.reducible_error**2 for fit in fits])),
        bounds=bounds,
        wild=entries([fit.wild for fit in fits]).astype(np.int64),
    )
    if not any(fit.held_out for fit in fits):
        return found
    held_out = cache(lambda: total([(fit.held_out or fit.estimates)() for fit in fits], shared))
    return replace(found, held_out=held_out)


def _error_correlation(
    parts: Sequence[RatingArrays], fits: Sequence[RatingFit], units: Ints
) -> Floats:
    """Between variables, of the judges' departures from the panel: the halo. It is not below 0.

    Where different judges rate two variables, their departures count as unrelated. Where no judge
    departs, as with a lone one, nothing shows it, and it is taken as 1.
    """
    frames, kept = [], units[:, :: units.shape[1] // _MOST_ENTRIES + 1]
    for variable, (part, fit, own) in enumerate(zip(parts, fits, kept, strict=True)):
        entry = np.full(len(part.unit_document), -1)
        entry[own] = np.arange(len(own))
        rows = np.flatnonzero((entry[part.unit] >= 0) & (fit.wild[part.unit] == 0))
        columns = {
            "entry": entry[part.unit[rows]],
            "judge": part.judges.gather(part.judge[rows]),
            "apart": part.rating[rows] - fit.panel.value[part.unit[rows]],
        }
        frames.append(pl.DataFrame(columns).with_columns(variable=variable))
    cells = pl.concat(frames).pivot(
        "variable", index=["entry", "judge"], values="apart", aggregate_function="mean"
    )
    apart = np.zeros((cells.height, len(parts)))
    for name in cells.columns[2:]:
        apart[:, int(name)] = cells[name].fill_null(0.0).to_numpy().round(9)
    products = apart.T @ apart
    size = np.sqrt(products.diagonal())
    return np.nan_to_num(divide(products, np.outer(size, size)), nan=1.0).clip(0, 1)
