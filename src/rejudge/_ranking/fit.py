"""What every ranking method returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from rejudge._data.arrays import Floats


@dataclass(frozen=True, eq=False)
class Fit:
    """A method's answer for every question.

    score: by slot; higher comes first.
    draws: for a question's number, seeded draws of its scores, shaped (draws, items). Rank
        intervals and probabilities come from these. None where the method has no model.
    judges: columns of the judges' table, by judge, such as `weight`, `noise` and `noise_low`.
    tables: further tables that only this method has.
    """

    score: Floats
    draws: Callable[[int], Floats] | None = None
    judges: Callable[[], Mapping[str, Floats]] = dict
    tables: Mapping[str, Callable[[], pl.DataFrame]] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
