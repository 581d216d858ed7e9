"""Rankings as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints, owners, take_groups
from rejudge._data.chances import inverse_chances
from rejudge._data.origin import Origin
from rejudge._data.turns import conversations


@dataclass(frozen=True, eq=False, repr=False)
class RankingArrays:
    """Names are sorted, so nothing here depends on the order of the input's rows.

    A *slot* is an item within a question; slots are sorted by question, then item.
    Rankings are sorted by question, judge and repeat; a ranking's rows by rank, then slot.
    A pair is a ranking of two, so a judge's successive `repeat`s can hold different items.
    """

    questions: pl.Series
    judges: pl.Series
    items: pl.Series

    slot_start: Ints  # int64, by question: its first slot
    slot_item: Ints  # int32, by slot

    question: Ints  # int32, by ranking
    judge: Ints  # int32
    repeat: Ints  # int32, from 0 within a question and judge
    seconds: Floats  # NaN where unknown
    start: Ints  # int64: the ranking's first row

    slot: Ints  # int32, by row
    rank: Ints  # int32, from 1; tied items share the lowest
    below: Bools  # left below the ranked items, in no known order; these share the last rank
    shown: Ints  # int32, from 1; 0 where unknown

    origin: Origin = field(default_factory=Origin)
    covariates: Mapping[str, Floats] = field(default_factory=dict)  # by row; NaN where unknown
    given_score: Floats | None = None  # by row: the number that its rank was read from
    adaptive: Bools | None = None  # by ranking: it was asked for because of earlier answers
    has_sides: bool = False  # `shown` is only a pair's side, which may be how it was filed

    def question_start(self) -> Ints:
        """By question: its first ranking."""
        return np.searchsorted(self.question, np.arange(len(self.questions) + 1))

    def cluster(self) -> Ints | None:
        """By question: the independent unit that it belongs to, unless each is its own."""
        return conversations(self.questions)

    def take(self, keep: Bools) -> "RankingArrays":
        """Only these rankings, under the same names, numbers and slots."""
        index = np.flatnonzero(keep)
        start, rows = take_groups(self.start, index)
        return replace(
            self,
            question=self.question[index],
            judge=self.judge[index],
            repeat=self.repeat[index],
            seconds=self.seconds[index],
            start=start,
            slot=self.slot[rows],
            rank=self.rank[rows],
            below=self.below[rows],
            shown=self.shown[rows],
            covariates={name: values[rows] for name, values in self.covariates.items()},
            given_score=None if self.given_score is None else self.given_score[rows],
            adaptive=None if self.adaptive is None else self.adaptive[index],
        )

    def non_adaptive(self) -> "RankingArrays":
        """Without those that were asked for because of earlier answers, and so are no sample."""
        return self if self.adaptive is None else self.take(~self.adaptive)

    def slot_names(self) -> pl.DataFrame:
        """The question and item of every slot."""
        return pl.DataFrame(
            {
                "question": self.questions.gather(owners(self.slot_start)),
                "item": self.items.gather(self.slot_item),
            }
        )


@dataclass(frozen=True, eq=False)
class RankTruth:
    """The true rank of each slot: lower comes first, ties are equal, and NaN is unknown.

    sampled: by question: the chance that it was drawn for verifying, where the truth gives one.
    reference: the reference judges' own verdicts, on the same questions and slots, where the truth
        is their vote.
    """

    rank: Floats
    origin: Origin = field(default_factory=Origin)
    sampled: Floats | None = None
    reference: RankingArrays | None = None

    def verified(self) -> Bools:
        """By slot. Reference judges who tie leave no true rank, but it was drawn all the same."""
        known: Bools = ~np.isnan(self.rank)
        if self.reference is not None:
            known[self.reference.slot] = True
        return known

    def weight(self, questions: Ints) -> Floats:
        """The inverse of each one's chance of being drawn, averaging 1."""
        return inverse_chances(self.sampled, questions)
