"""The step in a covariate that its effect is quoted for, and the table `effects`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats
from rejudge._stats.estimate import Estimate, stacked
from rejudge._stats.tables import Columns

TRUTH = "(truth)"
OTHERS = "(other judges)"
DOUBLING = "doubling"


@dataclass(frozen=True)
class Step:
    """A doubling of an amount such as length; a unit of a 0 or 1; else a standard deviation."""

    name: str
    size: float = 1.0

    @classmethod
    def of(cls, values: Floats) -> Self:
        known = values[~np.isnan(values)]
        if ((known == 0) | (known == 1)).all():
            return cls("unit")
        if known.min() >= 0:
            return cls(DOUBLING)
        return cls("standard deviation", float(known.std()) or 1.0)

    def between(self, one: Floats, other: Floats) -> Floats:
        """How many steps `one` lies above `other`; 0 where either is unknown.

        Amounts are compared by (a - b) / (a + b), which is a third for a doubling, and bounded.
        """
        if self.name != DOUBLING:
            return np.nan_to_num((one - other) / self.size)
        total = one + other
        return np.nan_to_num(3 * (one - other) / np.where(total > 0, total, 1.0))


@dataclass(frozen=True, eq=False)
class Effect:
    """What a step of a covariate adds to an answer's score with one judge, for the same system."""

    judge: str
    covariate: str
    step: Step
    estimate: Estimate


def effects_table(effects: Sequence[Effect]) -> Columns:
    """A row for each, of which there must be one."""
    return {
        "judge": pl.Series([effect.judge for effect in effects]),
        "covariate": pl.Series([effect.covariate for effect in effects]),
        "effect": stacked(*(effect.estimate for effect in effects)),
        "per": pl.Series([effect.step.name for effect in effects]),
    }
