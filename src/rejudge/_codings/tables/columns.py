"""Columns that several tables build in the same way."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Ints
from rejudge._stats.estimate import Estimate, stacked

# Which rows each reason applies to, and the reason.
Reasons = Sequence[tuple[Bools | bool, str]]

NO_PEERS = "No document was coded by two judges."
ADAPTIVE = "Leaves out the codings that were chosen because of earlier answers."
NOT_RANDOM = "Holds for the verified documents alone, which are no random sample."


def by_row(rows: Sequence[Mapping[str, Estimate]], names: Sequence[str]) -> dict[str, Estimate]:
    """Whole columns, from estimates that come a few rows at a time."""
    none = Estimate(np.empty(0), np.empty(0))
    return {name: stacked(none, *(row[name] for row in rows)) for name in names}


def undefined(estimate: Estimate) -> Bools:
    return np.isnan(estimate.value)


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


def rate_reasons(columns: Mapping[str, Any]) -> Reasons:
    """Why a hit rate or a false rate is undefined, where something was marked."""
    return [
        (undefined(columns["hit_rate"]), "There is no true code to hit."),
        (undefined(columns["false_rate"]), "Every code is true, so none can be chosen falsely."),
    ]
