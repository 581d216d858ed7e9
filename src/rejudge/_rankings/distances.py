"""How far each judge is from themselves, from their peers and from the truth."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, positions, run_starts
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.cells import Cells, rows_by_slot
from rejudge._rankings.kernels.kendall import against_tallies, between_rankings, item_distances
from rejudge._rankings.order import shared_ranks
from rejudge._runtime.batches import batches
from rejudge._runtime.tasks import run_tasks
from rejudge._stats.sums import divide, totals

Lists: TypeAlias = tuple[Ints, Ints, Ints, Bools]

# A row of a sorted comparison costs about as much as this many steps of a tally.
_STEPS_PER_SORTED_ROW = 10
# Less weight than this is what rounding leaves of a sum that was taken away again.
_ROUNDING = 1e-9
# A few short tasks at a time, so that their sums by row never take much memory.
_TALLIED_AT_ONCE, _TASKS_AT_ONCE = 500_000, 16


@dataclass(frozen=True, eq=False)
class Discordance:
    """Discordant pairs, with a tie on one side as a half, and the pairs that were compared."""

    distance: Floats
    pairs: Floats

    @property
    def share(self) -> Floats:
        return divide(self.distance, self.pairs)

    def by(self, group: Ints, groups: int, weight: Floats | float = 1.0) -> "Discordance":
        return Discordance(
            *(totals(weight * x, group, groups) for x in (self.distance, self.pairs))
        )


class Distances:
    """Kendall's distances by cell, each computed when it is first needed.

    Rankings that were asked for because of earlier ones fall on doubtful pairs, and do not count.
    """

    def __init__(self, rankings: RankingArrays) -> None:
        self.rankings = rankings
        self.cells = Cells.of(rankings)
        self.counted: Floats = np.broadcast_to(1.0, len(rankings.judge))
        if rankings.adaptive is not None:
            self.counted = np.where(rankings.adaptive, 0.0, 1.0)

    @property
    def to_self(self) -> Discordance:
        """Between a judge's repeats."""
        return self._repeats[0]

    @cached_property
    def to_peers(self) -> Discordance:
        """Between a judge's rankings and everyone else's, with repeats sharing one weight."""
        own = self._against_others(self.cells.start, self.weight)
        everyone = self._against_others(self.rankings.question_start(), self.weight)
        pairs = everyone.pairs - own.pairs
        pairs[pairs < _ROUNDING * (1 + everyone.pairs)] = 0
        distance = np.clip(np.round(everyone.distance - own.distance, 12), 0, pairs)
        return self._by_cell(Discordance(distance, pairs), self.weight)

    def to_truth(self, truth: RankTruth) -> Discordance:
        """Between a judge's rankings and the truth, on the pairs that the truth orders."""
        rankings = self.rankings
        questions, lists = _with_truths(rankings, truth)
        scored = np.flatnonzero(np.isin(rankings.question, questions))
        held = len(rankings.judge) + np.searchsorted(questions, rankings.question[scored])
        sums = np.zeros((2, len(rankings.judge)))
        found = between(held, scored, lists)
        sums[:, scored] = found.distance, found.pairs
        return self._by_cell(Discordance(*sums), self.weight)

    @property
    def pairs(self) -> Floats:
        """By ranking: the pairs that it has a verdict on."""
        size = np.diff(self.rankings.start)
        below = np.add.reduceat(self.rankings.below, self.rankings.start[:-1], dtype=np.int64)
        pairs: Floats = (size * (size - 1) - below * (below - 1)) / 2
        return pairs

    @property
    def weight(self) -> Floats:
        """By ranking: one over the times that its judge answered its pairs, on average."""
        return self._repeats[1]

    @cached_property
    def evidence(self) -> Floats:
        """By cell: how many independent pairs its rankings are worth, repeats counted once."""
        return self.cells.total(self.weight * independent_pairs(self.pairs))

    @cached_property
    def _repeats(self) -> tuple[Discordance, Floats]:
        found, pairs = self._against_others(self.cells.start, self.counted), self.pairs
        weight = self.counted * np.nan_to_num(divide(pairs, pairs + found.pairs))
        return self._by_cell(found, self.counted), weight

    def _by_cell(self, tally: Discordance, weight: Floats) -> Discordance:
        total = self.cells.total
        return Discordance(total(weight * tally.distance), total(weight * tally.pairs))

    def _against_others(self, group_start: Ints, weight: Floats) -> Discordance:
        """By ranking: the weighted sum of its distances to the other rankings of its group.

        Few long rankings are compared two by two; many short ones, through tallies by pair.
        """
        members, by_tally = np.diff(group_start), self._suits_tallies(group_start)
        weight = np.ascontiguousarray(weight)
        sums = np.zeros((2, len(weight)))
        if by_tally.any():
            group = np.where(by_tally, np.arange(len(members), dtype=np.int32), -1).repeat(members)
            self._add_tallies(sums, group, weight)
        if (members[~by_tally] > 1).any():
            later = members.repeat(members) - 1 - positions(group_start)
            sums += self._two_by_two(later * ~by_tally.repeat(members), weight)
        return Discordance(sums[0], sums[1])

    def _suits_tallies(self, group_start: Ints) -> Bools:
        size, members = np.diff(self.rankings.start).astype(np.float64), np.diff(group_start)
        tallied = np.add.reduceat(size**2, group_start[:-1])
        compared = np.add.reduceat(size, group_start[:-1]) * (members - 1) / 2
        suits: Bools = (members > 1) & (tallied < compared * _STEPS_PER_SORTED_ROW)
        return suits

    def _add_tallies(self, sums: Floats, group: Ints, weight: Floats) -> None:
        """`group` is by ranking, and -1 for one that is not to be tallied."""
        rankings, rows = self.rankings, rows_by_slot(self.rankings).astype(np.int32)
        ranking_of = owners(rankings.start)
        rows = rows[(group >= 0)[ranking_of][rows]]
        run_start = run_starts(rankings.slot[rows], group[ranking_of][rows]).astype(np.int32)
        parts = _short_parts(np.diff(rankings.start)[ranking_of[rows]], run_start)

        def count(part: slice) -> tuple[Ints, Floats]:
            runs = run_start[part.start : part.stop + 1]
            own, lists = rows[runs[0] : runs[-1]], lists_of(rankings)
            tally, found = np.zeros((len(rankings.slot_item), 3)), np.zeros((2, len(own)))
            against_tallies(
                own, runs - runs[0], ranking_of, *lists, weight, tally, found[0], found[1]
            )
            return ranking_of[own], found

        for first in range(0, len(parts), _TASKS_AT_ONCE):
            some = parts[first : first + _TASKS_AT_ONCE]
            for ranking, found in run_tasks(count, some, label="Comparing judges", local=True):
                for total, values in zip(sums, found, strict=True):
                    np.add.at(total, ranking, values)

    def _two_by_two(self, later: Ints, weight: Floats) -> Floats:
        pair_start = offsets(later)
        first = owners(pair_start).astype(np.int64)
        second = first + 1 + positions(pair_start)
        found = between(first, second, lists_of(self.rankings))
        return np.array(
            [
                totals(values * weight[second], first, len(weight))
                + totals(values * weight[first], second, len(weight))
                for values in (found.distance, found.pairs)
            ]
        )


def _short_parts(steps: Ints, run_start: Ints) -> list[slice]:
    """Whole runs, given the steps of each row. As `batches`, but it sums in place."""
    steps.cumsum(out=steps)
    rows = np.searchsorted(steps, np.arange(0, steps[-1], _TALLIED_AT_ONCE))
    cuts = np.unique(np.append(np.searchsorted(run_start, rows), len(run_start) - 1))
    return [slice(*ends) for ends in pairwise(cuts.tolist())]


def lists_of(rankings: RankingArrays) -> Lists:
    """The arrays that say what each ranking holds, in the order that kernels take them."""
    return rankings.start, rankings.slot, rankings.rank, rankings.below


def _with_truths(rankings: RankingArrays, truth: RankTruth) -> tuple[Ints, Lists]:
    """The questions that have a truth, and the rankings followed by those truths, ties open."""
    question = owners(rankings.slot_start)
    known = np.flatnonzero(~np.isnan(truth.rank))
    known = known[np.lexsort((truth.rank[known], question[known]))]
    start = run_starts(question[known])
    rank = shared_ranks(-truth.rank[known], start, tolerance=0)
    return question[known[start[:-1]]], (
        np.append(rankings.start, len(rankings.slot) + start[1:]),
        np.append(rankings.slot, known.astype(np.int32)),
        np.append(rankings.rank, rank.astype(np.int32)),
        np.append(rankings.below, np.ones(len(known), dtype=np.bool_)),
    )


def between(held: Ints, passing: Ints, lists: Lists) -> Discordance:
    """By pair of rankings: their distance. It is quickest with equal `held` side by side."""
    start, slot, rank, _ = lists
    distance, pairs = np.zeros((2, len(held)))
    width = max(int(slot.max()), int(rank.max())) + 2

    def count(part: slice) -> None:
        scratch = np.zeros((4, width), dtype=np.int64)
        between_rankings(held[part], passing[part], *lists, scratch, distance[part], pairs[part])

    parts = batches(_STEPS_PER_SORTED_ROW * np.diff(start)[passing])
    run_tasks(count, parts, label="Comparing rankings", local=True)
    return Discordance(distance, pairs)


def by_item(start: Ints, estimate: Floats, truth: Floats) -> Discordance:
    """By item of each list: its truly ordered pairs, and how many the estimated ranks reverse."""
    distance, pairs = np.zeros((2, len(estimate)))
    for part in batches(np.diff(start) ** 2):
        item_distances(start[part.start : part.stop + 1], estimate, truth, distance, pairs)
    return Discordance(distance, pairs)


def independent_pairs(pairs: Floats) -> Floats:
    """How many coin tosses vary as much as the share of these pairs that a random order reverses.

    Kendall's tau on n items has the variance 2(2n + 5) / (9n(n - 1)) under chance.
    """
    items = 0.5 + np.sqrt(0.25 + 2 * pairs)
    return 9 * pairs / (2 * items + 5)
