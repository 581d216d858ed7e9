"""How far two rankings of the same items differ, whether by one judge or by two.

Under the model, two rankings whose values correlate by `r` reverse a share `arccos(r) / pi` of the
pairs (Greiner's relation). So these distances measure correlations, and need no fit.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints, owners, run_starts
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.cells import item_sets
from rejudge._rankings.models.hierarchical.kernels.kendall import compare_rankings
from rejudge._runtime.batches import batches
from rejudge._runtime.tasks import checkpoint

# Long lists are compared on as many of their items as this many steps allow, within these limits.
_STEPS, _FEWEST_ITEMS, _MOST_ITEMS = 200_000_000, 50, 4_000


class Compared(NamedTuple):
    """By pair of rankings. All are 0 where they share no two items."""

    reversed: Floats  # a pair that only one ranking ties is a half
    pairs: Floats  # less those that both would tie by chance
    items: Floats
    moved: Floats  # half the variance of the change in the items' places on display


class Comparisons:
    """The rankings, with what is needed to compare them."""

    def __init__(self, rankings: RankingArrays) -> None:
        self.rankings = rankings
        self.size = np.diff(rankings.start)
        self.task = item_sets(rankings)
        self.place = _places(rankings)

    @cached_property
    def is_long(self) -> Bools:
        """By ranking: whether it is a list of over a third of its question's items."""
        items = np.diff(self.rankings.slot_start)[self.rankings.question]
        long: Bools = (self.size > 2) & (3 * self.size > items)
        return long

    @cached_property
    def group(self) -> Ints:
        """By ranking: a number shared by those that are worth comparing.

        Those are the long lists of one question, or else the rankings of one set of items.
        """
        keys = np.where(self.is_long, self.rankings.question, self.task)
        return np.unique(keys, return_inverse=True)[1].astype(np.int32)

    @cached_property
    def series(self) -> tuple[Ints, Ints]:
        """The rankings by group, judge and repeat, and where each judge's run in a group starts."""
        order = np.argsort(self.group, kind="stable")
        start = run_starts(self.group[order], self.rankings.judge[order])
        return order.astype(np.int32), start.astype(np.int32)

    def work(self, ranking: Ints, longest: int = _FEWEST_ITEMS) -> Ints:
        """The steps that one comparison with each of these rankings takes."""
        work: Ints = np.minimum(self.size[ranking], longest) ** 2 // 2 + 2 * self.size[ranking]
        return work

    def compare(self, one: Ints, other: Ints) -> Compared:
        rankings = self.rankings
        types = (("start", np.int64), ("slot", np.int32), ("rank", np.int32))
        rows = [np.require(getattr(rankings, name), kind, ["C", "W"]) for name, kind in types]
        row_of = np.full(len(rankings.slot_item), -1)
        shared = np.empty((2, self.size.max()), dtype=np.int32)
        longest = int(np.clip(np.sqrt(2 * _STEPS / max(len(one), 1)), _FEWEST_ITEMS, _MOST_ITEMS))
        parts = [np.zeros((4, 0))]
        for part in batches(self.work(one, longest)):
            checkpoint()
            pairs = one[part].astype(np.int64), other[part].astype(np.int64)
            parts.append(np.zeros((4, len(pairs[0]))))
            compare_rankings(
                *pairs, longest, rows[0], rows[1], rows[2], self.place, row_of, shared, parts[-1]
            )
        return Compared(*np.concatenate(parts, axis=1))


def correlation(distance: Floats) -> Floats:
    """The correlation of values whose rankings reverse this share of the pairs."""
    return np.cos(np.pi * distance)


def distance(correlation: Floats) -> Floats:
    """The inverse of `correlation`."""
    share: Floats = np.arccos(np.clip(correlation, -1, 1)) / np.pi
    return share


def kendall_variance(correlation: Floats, items: Floats) -> Floats:
    """Esscher's variance of the share of reversed pairs, for bivariate normal values."""
    tau, half = (2 / np.pi * np.arcsin(value) for value in (correlation, correlation / 2))
    variance: Floats = (1 - tau**2 + 2 * (items - 2) * (1 / 9 - half**2)) / (
        2 * items * (items - 1)
    )
    return variance


def place_variance(items: Floats | Ints) -> Floats:
    """Of the places on display in a list of this many items."""
    return np.asarray(items * (items + 1) / (12 * (items - 1) ** 2))


def _places(rankings: RankingArrays) -> Floats:
    """By row: its place on display, from 1/2 for the first to -1/2 for the last; 0 if unknown."""
    known = rankings.shown > 0
    place = np.zeros(len(known))
    if known.any():
        first, ranking = rankings.start[:-1], owners(rankings.start)
        shown = rankings.shown.astype(np.float64)
        earliest = np.minimum.reduceat(np.where(known, shown, np.inf), first)[ranking]
        latest = np.maximum.reduceat(shown, first)[ranking]
        known &= latest > earliest
        place[known] = 0.5 - (shown - earliest)[known] / (latest - earliest)[known]
    return place
