"""A *cell* is everything that one judge said about one question."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rejudge._data.arrays import Floats, Ints, owners, run_starts, sort_order
from rejudge._data.rankings import RankingArrays


@dataclass(frozen=True, eq=False)
class Cells:
    """`start` holds each cell's first ranking; cells are sorted by question, then judge."""

    start: Ints
    question: Ints
    judge: Ints

    @classmethod
    def of(cls, rankings: RankingArrays) -> Self:
        start = run_starts(rankings.question, rankings.judge)
        return cls(start, rankings.question[start[:-1]], rankings.judge[start[:-1]])

    def total(self, by_ranking: Floats) -> Floats:
        """The sum over each cell's rankings."""
        return np.add.reduceat(by_ranking, self.start[:-1])


def centred_ranks(rankings: RankingArrays) -> Floats:
    """By row: the rank less the ranking's mean rank, with ties at the mean of their places."""
    ranking = owners(rankings.start)
    runs = run_starts(ranking, rankings.rank)
    middle = np.repeat((runs[:-1] + runs[1:]) / 2, np.diff(runs))
    centred: Floats = middle - ((rankings.start[:-1] + rankings.start[1:]) / 2)[ranking]
    return centred


def rows_by_slot(rankings: RankingArrays) -> Ints:
    """The rows sorted by slot, and within a slot by judge and repeat."""
    return sort_order([rankings.slot])


def fingerprints(count: int) -> Ints:
    """Numbers whose wrapping sums tell sets apart, but for a chance of one in 2**63."""
    return np.random.default_rng(0).integers(2**63, size=count)


def item_sets(rankings: RankingArrays, item: Ints | None = None) -> Ints:
    """By ranking: a number shared by those that hold the same slots, or the same `item`s by row."""
    marks = fingerprints(len(rankings.slot_item))
    return np.add.reduceat(marks[rankings.slot if item is None else item], rankings.start[:-1])
