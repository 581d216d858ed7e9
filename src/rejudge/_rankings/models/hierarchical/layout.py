"""The rankings, arranged for the model.

A *cell* is one judge on one question, and an *entry* is an item within a cell. A *bundle* holds the
rankings of a cell that repeat one task, and a *member* is an item within a bundle.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rejudge._data.arrays import Bools, Floats, Ints, owners, run_starts, take_groups
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.cells import item_sets
from rejudge._rankings.models.hierarchical.kernels.cells import Cells
from rejudge._rankings.models.hierarchical.kernels.links import link_rankings

# Rankings that hold this share of their cell's items are repeats, even if some skip an item.
_MOSTLY = 0.7


@dataclass(frozen=True, eq=False)
class Layout:
    """`cells` goes to the kernels; the rest joins cells to questions, judges and slots."""

    cells: Cells
    judges: int
    slot_start: Ints  # by question
    slot_question: Ints
    cell_question: Ints
    cell_judge: Ints
    entry_slot: Ints
    member_entry: Ints  # among all entries
    row_rank: Ints
    shuffled: Bools  # by cell: it has places, and its question was shown in several orders

    @property
    def questions(self) -> int:
        return len(self.slot_start) - 1

    @property
    def revisited(self) -> bool:
        """Whether some judge met an item twice, so that bias and noise differ in their effect."""
        return len(self.entry_slot) < len(self.row_rank)

    @cached_property
    def cell_row_start(self) -> Ints:
        start: Ints = self.cells.row_start[self.cells.ranking_start[self.cells.bundle_start]]
        return start

    @cached_property
    def repeated_bundles(self) -> Bools:
        """By bundle: whether the judge ranked two of its items more than once."""
        again = self.cells.member_rows[:, 0] > 1
        return np.add.reduceat(again, self.cells.member_start[:-1], dtype=np.int64) > 1

    @cached_property
    def repeated(self) -> Bools:
        """By cell: whether it has a repeated bundle."""
        return np.logical_or.reduceat(self.repeated_bundles, self.cells.bundle_start[:-1])

    @cached_property
    def spoke(self) -> Bools:
        """By cell: whether the judge compared any two items."""
        cells = self.cells
        return np.diff(cells.link_start[cells.ranking_start[cells.bundle_start]]) > 0

    @cached_property
    def has_company(self) -> Bools:
        """By cell: whether another judge saw one of its items."""
        shared = np.bincount(self.entry_slot)[self.entry_slot] > 1
        return np.logical_or.reduceat(shared, self.cells.entry_start[:-1])


def arrange(rankings: RankingArrays) -> Layout:
    """Group the rankings into cells and bundles, and turn each into links."""
    cell_start = run_starts(rankings.question, rankings.judge).astype(np.int64)
    rankings, ranking_start = _bundled(rankings, cell_start)
    row_start = np.array(rankings.start, dtype=np.int64)
    bundle_start = np.searchsorted(ranking_start, cell_start).astype(np.int64)
    member_start, member_slot, row_member = _distinct(row_start[ranking_start], rankings.slot)
    entry_start, entry_slot, member_entry = _distinct(member_start[bundle_start], member_slot)
    slot_question = owners(rankings.slot_start)
    cell_question = rankings.question[cell_start[:-1]].astype(np.intp)
    place, shuffled = _places(rankings, slot_question)
    link_start, nodes, upper, lower, width = _links(rankings, row_start)
    cells = Cells(
        bundle_start=bundle_start,
        entry_start=entry_start,
        ranking_start=ranking_start,
        member_start=member_start,
        row_start=row_start,
        link_start=link_start,
        nodes=nodes,
        member_entry=_from_first(member_entry, entry_start, member_start[bundle_start]),
        member_rows=_member_rows(row_member, place),
        row_member=_from_first(row_member, member_start, row_start[ranking_start]),
        row_place=place.astype(np.float32),
        upper=upper,
        lower=lower,
        width=width,
    )
    placed = np.logical_or.reduceat(place != 0, row_start[cell_start[:-1]])
    return Layout(
        cells=cells,
        judges=len(rankings.judges),
        slot_start=rankings.slot_start,
        slot_question=slot_question,
        cell_question=cell_question,
        cell_judge=rankings.judge[cell_start[:-1]].astype(np.intp),
        entry_slot=entry_slot.astype(np.intp),
        member_entry=member_entry,
        row_rank=rankings.rank,
        shuffled=placed & shuffled[cell_question],
    )


def _bundled(rankings: RankingArrays, cell_start: Ints) -> tuple[RankingArrays, Ints]:
    """The rankings with each bundle's side by side, and each bundle's first ranking."""
    if len(cell_start) == len(rankings.start):
        return rankings, cell_start
    cell, row_start = owners(cell_start), rankings.start[cell_start]
    entries = np.diff(_distinct(row_start, rankings.slot)[0])
    whole = np.diff(row_start) > _MOSTLY * entries * np.diff(cell_start)
    task = np.where(whole[cell], 0, item_sets(rankings))
    order = np.lexsort((task, cell))
    start, rows = take_groups(rankings.start, order)
    by_row = {name: getattr(rankings, name)[rows] for name in ("slot", "rank", "below", "shown")}
    bundle_start = run_starts(cell, task[order]).astype(np.int64)
    return replace(rankings, start=start, **by_row), bundle_start


def _distinct(start: Ints, slot: Ints) -> tuple[Ints, Ints, Ints]:
    """Each group's distinct slots, as offsets and values, and where each given slot is in them."""
    slots = int(slot.max()) + 1
    keys = owners(start).astype(np.int64) * slots + slot
    # The keys are sorted but for short runs, which a stable sort exploits.
    order = np.argsort(keys, kind="stable")
    runs = run_starts(keys[order])
    index = np.empty(len(keys), dtype=np.int32)
    index[order] = owners(runs)
    return np.searchsorted(runs, start).astype(np.int64), slot[order[runs[:-1]]], index


def _from_first(index: Ints, first: Ints, start: Ints) -> Ints:
    """Indices counted from their group's `first`; `start` says where each group's indices lie."""
    local: Ints = (index - np.repeat(first[:-1], np.diff(start))).astype(np.int32)
    return local


def _member_rows(row_member: Ints, place: Floats) -> NDArray[np.float32]:
    """By member: its number of rows, and the mean and variance of their places."""
    count = np.bincount(row_member)
    summary = np.zeros((len(count), 3), dtype=np.float32)
    summary[:, 0] = count
    if place.any():
        mean = np.bincount(row_member, place) / count
        summary[:, 1] = mean
        summary[:, 2] = np.bincount(row_member, (place - mean[row_member]) ** 2) / count
    return summary


def _links(
    rankings: RankingArrays, row_start: Ints
) -> tuple[Ints, Ints, Ints, Ints, NDArray[np.float32]]:
    room = 3 * len(rankings.slot)
    link_start = np.zeros(len(row_start), dtype=np.int64)
    nodes = np.empty(len(row_start) - 1, dtype=np.int32)
    upper, lower = np.empty(room, dtype=np.int32), np.empty(room, dtype=np.int32)
    width = np.empty(room, dtype=np.float32)
    rank, below = np.array(rankings.rank, dtype=np.int32), np.array(rankings.below, dtype=np.bool_)
    link_rankings(row_start, rank, below, link_start, nodes, upper, lower, width)
    links = link_start[-1]
    return link_start, nodes, upper[:links], lower[:links], width[:links]


def _places(rankings: RankingArrays, slot_question: Ints) -> tuple[Floats, Bools]:
    """By row, its place from 1/2 (shown first) to -1/2 (last); by question, whether places vary."""
    shuffled = np.zeros(len(rankings.questions), dtype=np.bool_)
    known = rankings.shown > 0
    if not known.any():
        return np.zeros(len(known)), shuffled
    first, sizes = rankings.start[:-1], np.diff(rankings.start)
    shown = rankings.shown.astype(np.float64)
    earliest = np.repeat(np.minimum.reduceat(np.where(known, shown, np.inf), first), sizes)
    latest = np.repeat(np.maximum.reduceat(shown, first), sizes)
    known &= latest > earliest
    place = np.zeros(len(known))
    place[known] = 0.5 - (shown - earliest)[known] / (latest - earliest)[known]
    slot, seen = rankings.slot[known], rankings.shown[known]
    some_place = np.zeros(len(slot_question), dtype=seen.dtype)
    some_place[slot] = seen
    shuffled[slot_question[slot[seen != some_place[slot]]]] = True
    return place, shuffled
