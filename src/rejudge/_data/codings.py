"""Codings as sparse arrays."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints, take_groups
from rejudge._data.chances import sample_weights
from rejudge._data.origin import Origin


@dataclass(frozen=True, eq=False, repr=False)
class CodingArrays:
    """Names are sorted, so nothing here depends on the order of the input's rows.

    A *coding* is the set of codes, perhaps empty, that one judge gave one document once.
    Codings are sorted by document, judge, whether they are a review, and repeat.
    """

    documents: pl.Series
    judges: pl.Series
    codes: pl.Series  # the codebook, or else the codes that occur

    document: Ints  # int32, by coding
    judge: Ints  # int32
    repeat: Ints  # int32, from 0 within a document and judge; reviews are numbered apart
    seconds: Floats  # NaN where unknown
    start: Ints  # int64: where the coding's codes begin in `code`
    review_start: Ints  # int64: where the judges that it reviewed begin in `reviewed`

    code: Ints  # int32, ascending within a coding
    reviewed: Ints  # int32 judges, each of whom coded the same document

    single: bool  # every coding has exactly one code
    batch: pl.Series | None = None  # by coding: text, or a Date
    origin: Origin = field(default_factory=Origin)
    adaptive: Bools | None = None  # by coding: it was asked for because of earlier answers
    codebook: pl.Series | None = None  # `codes` in the order of the codebook, if one was given

    def is_review(self) -> Bools:
        """By coding: whether it was made after seeing other judges' work."""
        return np.diff(self.review_start) > 0

    def is_first(self) -> Bools:
        """By coding: whether it is a judge's first, independent look at the document."""
        first: Bools = (self.repeat == 0) & ~self.is_review()
        return first

    def take(self, keep: Bools) -> "CodingArrays":
        """Only these codings, under the same names and numbers."""
        index = np.flatnonzero(keep)
        start, rows = take_groups(self.start, index)
        review_start, review_rows = take_groups(self.review_start, index)
        return replace(
            self,
            document=self.document[index],
            judge=self.judge[index],
            repeat=self.repeat[index],
            seconds=self.seconds[index],
            start=start,
            review_start=review_start,
            code=self.code[rows],
            reviewed=self.reviewed[review_rows],
            batch=None if self.batch is None else self.batch.gather(index),
            adaptive=None if self.adaptive is None else self.adaptive[index],
        )


@dataclass(frozen=True, eq=False)
class CodeTruth:
    """The true codes of some of the coded documents.

    `codes` is the codings' own list, followed by true codes that no judge used. Those stay out of
    the codings, so that giving a truth changes no estimate.

    sampled: by document: the chance that it was drawn for verifying, where the truth gives one.
    reference: the reference judges' own codings, on the same documents and on `codes`, where the
        truth is their vote.
    """

    codes: pl.Series
    known: Bools  # by document
    start: Ints  # int64, by document; an unknown document has no codes
    code: Ints  # int32, ascending within a document
    origin: Origin = field(default_factory=Origin)
    sampled: Floats | None = None
    reference: CodingArrays | None = None

    @cached_property
    def weight(self) -> Floats:
        """By document: 0 unless it is known, and else the inverse of its chance, averaging 1."""
        return sample_weights(self.sampled, self.known)
