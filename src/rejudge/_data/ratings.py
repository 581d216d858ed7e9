"""Ratings as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.chances import inverse_chances
from rejudge._data.origin import Origin
from rejudge._data.turns import conversations


@dataclass(frozen=True, eq=False, repr=False)
class RatingArrays:
    """Names are sorted, so nothing here depends on the order of the input's rows.

    A *unit* is what gets one best estimate: a document, or one system's answer to it, on one
    variable. Units are sorted by variable, document and system; ratings by unit, judge and repeat.
    Where the input has no systems or no variables, those names are None and their numbers 0.
    """

    documents: pl.Series
    judges: pl.Series
    systems: pl.Series | None
    variables: pl.Series | None

    unit_variable: Ints  # int32, by unit
    unit_document: Ints  # int32
    unit_system: Ints  # int32

    unit: Ints  # int32, by rating
    judge: Ints  # int32
    repeat: Ints  # int32, from 0 within a unit and judge
    rating: Floats
    seconds: Floats  # NaN where unknown

    covariates: Mapping[str, Floats] = field(default_factory=dict)  # by rating; NaN where unknown
    adaptive: Bools | None = None  # by rating: it was asked for because of earlier answers
    origin: Origin = field(default_factory=Origin)

    def cluster(self) -> Ints | None:
        """By document: the independent unit that it belongs to, unless each is its own."""
        return conversations(self.documents)

    def take(self, keep: Bools | Ints) -> "RatingArrays":
        """Only these ratings, under the same names, numbers and units."""
        return replace(
            self,
            unit=self.unit[keep],
            judge=self.judge[keep],
            repeat=self.repeat[keep],
            rating=self.rating[keep],
            seconds=self.seconds[keep],
            covariates={name: values[keep] for name, values in self.covariates.items()},
            adaptive=None if self.adaptive is None else self.adaptive[keep],
        )

    def non_adaptive(self) -> "RatingArrays":
        """Without those that were asked for because of earlier answers, and so are no sample."""
        return self if self.adaptive is None else self.take(~self.adaptive)


@dataclass(frozen=True, eq=False)
class RatingTruth:
    """The true rating of each unit; NaN is unknown.

    sampled: by document: the chance that it was drawn for verifying, where the truth gives one.
    reference: the reference judges' own ratings, on the same units, where the truth is their mean.
    """

    rating: Floats
    sampled: Floats | None = None
    reference: RatingArrays | None = None
    origin: Origin = field(default_factory=Origin)

    def weight(self, documents: Ints) -> Floats:
        """The inverse of each one's chance of being drawn, averaging 1."""
        return inverse_chances(self.sampled, documents)
