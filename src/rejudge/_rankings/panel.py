"""One question's rankings, on their own, with its items numbered from 0."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.kernels.links import join_compared

Member = TypeVar("Member")


@dataclass(frozen=True, eq=False)
class Panel:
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


def panel_of(rankings: RankingArrays, question: int) -> Panel:
    """Cut one question out."""
    first, end = np.searchsorted(rankings.question, np.array([question, question + 1], np.int32))
    rows = slice(rankings.start[first], rankings.start[end])
    lowest, highest = rankings.slot_start[question : question + 2].tolist()
    return Panel(
        items=highest - lowest,
        judge=rankings.judge[first:end],
        start=rankings.start[first : end + 1] - rankings.start[first],
        item=rankings.slot[rows] - lowest,
        rank=rankings.rank[rows],
        below=rankings.below[rows],
    )


def batches(members: Sequence[Member], costs: Sequence[int], enough: int) -> list[list[Member]]:
    """Runs of members that each cost about `enough`, so that small ones share a task."""
    runs: list[list[Member]] = []
    spent = enough
    for member, cost in zip(members, costs, strict=True):
        if spent >= enough:
            runs.append([])
            spent = 0
        runs[-1].append(member)
        spent += cost
    return runs
