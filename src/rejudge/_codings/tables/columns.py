"""Columns that several tables build in the same way."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from rejudge._codings.intervals import Estimate
from rejudge._data.arrays import Bools, Floats, Ints

# Which rows each reason applies to, and the reason.
Reasons = Sequence[tuple[Bools | bool, str]]

NO_PEERS = "No document was coded by two judges."


def estimates(named: Mapping[str, Estimate]) -> dict[str, Floats]:
    """Three columns for each estimate."""
    return {
        column: values
        for name, estimate in named.items()
        for column, values in estimate.columns(name).items()
    }


def stacked(rows: Sequence[Mapping[str, Estimate]], names: Sequence[str]) -> dict[str, Floats]:
    """The same for estimates that come a few rows at a time."""
    parts = [estimates({name: row[name] for name in names}) for row in rows]
    columns = [f"{name}{end}" for name in names for end in ("", "_low", "_high")]
    return {
        name: np.concatenate([np.empty(0), *(part[name] for part in parts)]) for name in columns
    }


def names_or_null(names: pl.Series, index: Ints) -> pl.Series:
    """The names at these places, and null for a negative place."""
    padded = pl.concat([names, pl.Series([None], dtype=names.dtype)])
    return padded.gather(np.where(index < 0, len(names), index))


def notes(size: int, *topics: Reasons) -> pl.Series:
    """For each row, the first reason that applies from each topic, or null if there is none."""
    kind = np.zeros(size, dtype=np.int64)
    texts = [""]
    for reasons in topics:
        first = np.zeros(size, dtype=np.int64)
        for number, (applies, _) in reversed(list(enumerate(reasons, 1))):
            first[np.broadcast_to(applies, size)] = number
        kind = kind * (len(reasons) + 1) + first
        added = ["", *(reason for _, reason in reasons)]
        texts = [f"{text} {more}".strip() for text in texts for more in added]
    return pl.Series([text or None for text in texts], dtype=pl.String).gather(kind)


def rate_reasons(columns: Mapping[str, Floats]) -> Reasons:
    """Why a hit rate or a false rate is undefined, where something was marked."""
    return [
        (np.isnan(columns["hit_rate"]), "There is no true code to hit."),
        (np.isnan(columns["false_rate"]), "Every code is true, so none can be chosen falsely."),
    ]
