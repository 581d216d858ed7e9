"""Groups of items that no chain of comparisons links."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from rejudge._data.arrays import Ints, owners
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.kernels.links import join_compared
from rejudge._runtime.errors import counted, listed, quoted

_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class Groups:
    """By item: its group's `number`, from 1 for the largest, and how many items lie `outside`."""

    number: Ints
    outside: Ints

    @classmethod
    def of(cls, rankings: RankingArrays) -> Self:
        """The groups of each question's slots."""
        return cls._linked(rankings, rankings.slot, rankings.slot_start)

    @classmethod
    def across_questions(cls, rankings: RankingArrays) -> Self:
        """The groups of the items, when an item is the same thing in every question."""
        item = rankings.slot_item[rankings.slot]
        return cls._linked(rankings, item, np.array([0, len(rankings.items)]))

    @classmethod
    def _linked(cls, rankings: RankingArrays, member: Ints, start: Ints) -> Self:
        root = np.empty(start[-1], dtype=np.int64)
        join_compared(rankings.start, member, rankings.below, root)
        size = np.bincount(root, minlength=len(root))
        roots = np.flatnonzero(size)
        question = owners(start)
        roots = roots[np.lexsort((-size[roots], question[roots]))]
        first = np.searchsorted(question[roots], np.arange(len(start)))
        number = np.zeros(len(root), dtype=np.int64)
        number[roots] = np.arange(len(roots)) - first[question[roots]] + 1
        return cls(number[root], np.diff(start)[question] - size[root])

    def counts(self, start: Ints) -> Ints:
        """By question: its number of groups."""
        return np.maximum.reduceat(self.number, start[:-1])


def named_groups(items: pl.Series, number: Ints) -> str:
    """The first few groups, each by its first few items."""
    count = int(number.max())
    members = (items.filter(number == group + 1) for group in range(min(count, _MOST_NAMED)))
    names = [f"({listed(group, len(group), most=4)})" for group in members]
    rest = [f"and {count - _MOST_NAMED:,} more"] if count > _MOST_NAMED else []
    return f"{count:,} groups that were never compared with each other: {', '.join(names + rest)}"


def group_warnings(rankings: RankingArrays, groups: Groups) -> tuple[str, ...]:
    """Name the groups of the first few questions that have several."""
    split = np.flatnonzero(groups.counts(rankings.slot_start) > 1)
    warnings = []
    for question in split[:2]:
        slots = slice(*rankings.slot_start[question : question + 2])
        items = rankings.items.gather(rankings.slot_item[slots])
        name = quoted(rankings.questions[int(question)])
        warnings.append(
            f"The items{f' of {name}' if len(rankings.questions) > 1 else ''} fall into"
            f" {named_groups(items, groups.number[slots])}. The order between groups is unknown;"
            " have a judge compare items across them."
        )
    if len(split) > 2:
        rest = rankings.questions.gather(split[2:])
        warnings.append(
            f"Groups were never compared in {counted(len(rest), 'more question')} too:"
            f" {listed(rest, len(rest))}. The consensus table gives each item's group."
        )
    return tuple(warnings)
