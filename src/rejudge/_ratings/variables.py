"""Each variable's ratings by themselves, and each judge's totals over the variables."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.ratings import RatingArrays, RatingTruth


@dataclass(frozen=True, eq=False)
class Part:
    """One variable, with only its own units and judges. Documents and systems keep their numbers.

    units: the numbers that its units have in the whole.
    """

    ratings: RatingArrays
    truth: RatingTruth | None
    units: Ints


def split(ratings: RatingArrays, truth: RatingTruth | None = None) -> dict[str | None, Part]:
    """By variable; under None if there are none. A part has a truth only if it covers something."""
    rated = np.bincount(ratings.unit, minlength=len(ratings.unit_variable)) > 0
    names = [None] if ratings.variables is None else ratings.variables.to_list()
    parts = {}
    for number, name in enumerate(names):
        kept = rated & (ratings.unit_variable == number)
        if not kept.any():
            continue
        known = None
        if truth is not None and np.isfinite(truth.rating[kept]).any():
            reference = None if truth.reference is None else _only(truth.reference, kept)
            known = replace(truth, rating=truth.rating[kept], reference=reference)
        parts[name] = Part(_only(ratings, kept), known, np.flatnonzero(kept))
    return parts


@dataclass(frozen=True, eq=False)
class Rubric:
    """The entries that were rated on every variable.

    units: shaped (variables, entries): each entry's unit within each part.
    total: a unit for each entry, and a rating from each judge and repeat that covers them all.
    """

    units: Ints
    total: Part


def rubric(parts: list[Part]) -> Rubric | None:
    """None unless there are several variables, and some entry has them all."""
    keys = [_entry(part.ratings) for part in parts]
    entries, times = np.unique(np.concatenate(keys), return_counts=True)
    entries = entries[times == len(parts)]
    if len(parts) < 2 or not len(entries):
        return None
    units = np.array([np.searchsorted(key, entries) for key in keys])
    truth, truths = None, [part.truth for part in parts if part.truth is not None]
    if len(truths) == len(parts):
        true = np.sum([one.rating[own] for one, own in zip(truths, units, strict=True)], axis=0)
        references = [one.reference for one in truths if one.reference is not None]
        reference = _totals(references, units) if len(references) == len(parts) else None
        if np.isfinite(true).any():
            truth = replace(truths[0], rating=true, reference=reference)
    totals = _totals([part.ratings for part in parts], units)
    return Rubric(units, Part(totals, truth, np.arange(len(entries))))


def _entry(ratings: RatingArrays) -> Ints:
    systems = 1 if ratings.systems is None else len(ratings.systems)
    return ratings.unit_document * np.int64(systems) + ratings.unit_system


def _only(ratings: RatingArrays, kept: Bools) -> RatingArrays:
    own = ratings if kept.all() else ratings.take(kept[ratings.unit])
    active = np.bincount(own.judge, minlength=len(own.judges)) > 0
    return replace(
        own,
        judges=own.judges.filter(active),
        variables=None,
        unit_variable=np.zeros(np.count_nonzero(kept), dtype=np.int32),
        unit_document=own.unit_document[kept],
        unit_system=own.unit_system[kept],
        unit=own.unit if kept.all() else (np.cumsum(kept, dtype=np.int32) - 1)[own.unit],
        judge=own.judge if active.all() else (np.cumsum(active, dtype=np.int32) - 1)[own.judge],
    )


def _totals(parts: list[RatingArrays], units: Ints) -> RatingArrays:
    first, frames = parts[0], []
    judges = pl.concat(part.judges for part in parts).unique().sort()
    for part, own in zip(parts, units, strict=True):
        entry = np.full(len(part.unit_document), -1, dtype=np.int32)
        entry[own] = np.arange(len(own))
        columns = {
            "unit": entry[part.unit],
            "judge": judges.search_sorted(part.judges).cast(pl.Int32).gather(part.judge),
            "repeat": part.repeat,
            "rating": part.rating,
            "row": np.arange(len(part.rating)),
            "adaptive": False if part.adaptive is None else part.adaptive,
        }
        frames.append(pl.DataFrame(columns).filter(pl.col("unit") >= 0))
    keys = ("unit", "judge", "repeat")
    found = (
        pl.concat(frames)
        .group_by(keys)
        .agg(pl.col("rating").sum(), pl.col("row").first(), pl.col("adaptive").any(), pl.len())
        .filter(pl.col("len") == len(parts))
        .sort(keys)
    )
    rating: Floats = found["rating"].to_numpy()
    totals = replace(
        first.take(found["row"].to_numpy()),
        judges=judges,
        unit_variable=first.unit_variable[units[0]],
        unit_document=first.unit_document[units[0]],
        unit_system=first.unit_system[units[0]],
        unit=found["unit"].to_numpy(),
        judge=found["judge"].to_numpy(),
        rating=rating,
        adaptive=None if first.adaptive is None else found["adaptive"].to_numpy(),
        origin=replace(first.origin, about=None),
    )
    return _only(totals, np.ones(units.shape[1], dtype=np.bool_))
