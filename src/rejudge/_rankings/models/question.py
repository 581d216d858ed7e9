"""One question's rankings, on their own, with its items numbered from 0."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.kernels.links import join_compared


@dataclass(frozen=True, eq=False)
class QuestionRankings:
    """The fields mean what they do in `RankingArrays`."""

    items: int
    judge: Ints
    start: Ints
    item: Ints
    rank: Ints
    below: Bools

    @cached_property
    def group(self) -> Ints:
        """By item: the first of the items that it was compared with, directly or not."""
        group = np.empty(self.items, dtype=np.int64)
        join_compared(self.start, self.item, self.below, group)
        return group

    @property
    def gaps(self) -> int:
        """How many differences between items the rankings bear on."""
        return int(np.count_nonzero(self.group != np.arange(self.items)))


def centred(scores: Floats, group: Ints) -> Floats:
    """Scores less the mean of their group, since nothing sets one group against another."""
    differences: Floats = scores - np.bincount(group, scores)[group] / np.bincount(group)[group]
    return differences


def question_rankings(rankings: RankingArrays, question: int) -> QuestionRankings:
    """Cut one question out."""
    first, end = np.searchsorted(rankings.question, np.array([question, question + 1], np.int32))
    rows = slice(rankings.start[first], rankings.start[end])
    lowest, highest = rankings.slot_start[question : question + 2].tolist()
    return QuestionRankings(
        items=highest - lowest,
        judge=rankings.judge[first:end],
        start=rankings.start[first : end + 1] - rankings.start[first],
        item=rankings.slot[rows] - lowest,
        rank=rankings.rank[rows],
        below=rankings.below[rows],
    )


def warm_scores(rankings: RankingArrays, score: Floats | None) -> Sequence[Floats | None]:
    """By question: an earlier fit's scores, or None unless there is one for every slot."""
    if score is None or len(score) != len(rankings.slot_item):
        return [None] * len(rankings.questions)
    return np.split(score, rankings.slot_start[1:-1])
