"""The rankings, arranged for the model.

A *cell* is one judge on one question, and an *entry* is an item within a cell.
"""

from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints, owners, run_starts
from rejudge._data.rankings import RankingArrays
from rejudge._kernels.cell_messages import Cells
from rejudge._kernels.order_links import link_rankings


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
    row_entry: Ints  # among all entries
    shuffled: Bools  # by question: some item was shown in two different places
    placed: Bools  # by cell: it holds a ranking whose places count

    @property
    def questions(self) -> int:
        return len(self.slot_start) - 1

    @property
    def revisited(self) -> bool:
        """Whether some judge met an item twice, so that bias and noise differ in their effect."""
        return len(self.entry_slot) < len(self.row_entry)


def arrange(rankings: RankingArrays) -> Layout:
    """Group the rankings into cells and turn each into links."""
    ranking_start = run_starts(rankings.question, rankings.judge).astype(np.int64)
    row_start = np.ascontiguousarray(rankings.start, dtype=np.int64)
    row_cell = owners(row_start[ranking_start])
    slots = int(rankings.slot_start[-1])
    entries, row_entry = _distinct(row_cell.astype(np.int64) * slots + rankings.slot)
    entry_start = np.searchsorted(entries, np.arange(len(ranking_start)) * slots).astype(np.int64)
    slot_question = owners(rankings.slot_start)
    place, shuffled = _places(rankings, slot_question)
    link_start, nodes, upper, lower, width = _links(rankings, row_start)
    cells = Cells(
        ranking_start=ranking_start,
        entry_start=entry_start,
        row_start=row_start,
        link_start=link_start,
        nodes=nodes,
        row_entry=(row_entry - entry_start[row_cell]).astype(np.int32),
        row_place=place.astype(np.float32),
        upper=upper,
        lower=lower,
        width=width,
    )
    return Layout(
        cells=cells,
        judges=len(rankings.judges),
        slot_start=rankings.slot_start,
        slot_question=slot_question,
        cell_question=rankings.question[ranking_start[:-1]].astype(np.intp),
        cell_judge=rankings.judge[ranking_start[:-1]].astype(np.intp),
        entry_slot=entries % slots,
        row_entry=row_entry,
        shuffled=shuffled,
        placed=np.logical_or.reduceat(place != 0, row_start[ranking_start[:-1]]),
    )


def repeated_cells(layout: Layout) -> Bools:
    """By cell: whether the judge compared some pair of items twice.

    Only neighbours in the order of the entries are tried, which finds every repeat of a set of
    items and nearly every other overlap, without listing all pairs.
    """
    found = np.zeros(len(layout.cell_judge), dtype=np.bool_)
    if not layout.revisited:
        return found
    entries = len(layout.entry_slot)
    keys = np.sort(owners(layout.cells.row_start).astype(np.int64) * entries + layout.row_entry)
    ranking, entry = np.divmod(keys, entries)
    pairs = np.sort((entry[:-1] * entries + entry[1:])[ranking[:-1] == ranking[1:]])
    twice = pairs[1:][pairs[1:] == pairs[:-1]] // entries
    found[owners(layout.cells.entry_start)[twice]] = True
    return found


def _distinct(keys: Ints) -> tuple[Ints, Ints]:
    # The keys are sorted but for short runs, which a stable sort exploits.
    order = np.argsort(keys, kind="stable")
    start = run_starts(keys[order])
    index = np.empty(len(keys), dtype=np.int32)
    index[order] = owners(start)
    return keys[order[start[:-1]]], index


def _links(rankings: RankingArrays, row_start: Ints) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    room = 3 * len(rankings.slot)
    link_start = np.zeros(len(row_start), dtype=np.int64)
    nodes = np.empty(len(row_start) - 1, dtype=np.int32)
    upper, lower = np.empty(room, dtype=np.int32), np.empty(room, dtype=np.int32)
    width = np.empty(room, dtype=np.float32)
    rank, below = np.array(rankings.rank, dtype=np.int32), np.array(rankings.below, dtype=np.bool_)
    link_rankings(row_start.copy(), rank, below, link_start, nodes, upper, lower, width)
    links = link_start[-1]
    return link_start, nodes, upper[:links], lower[:links], width[:links]


def _places(rankings: RankingArrays, slot_question: Ints) -> tuple[Floats, Bools]:
    """By row, its place from 1/2 (shown first) to -1/2 (last); by question, whether places vary.

    Where every item kept its place, position cannot be told from merit, so the places become 0.
    """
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
    place[~shuffled[slot_question[rankings.slot]]] = 0.0
    return place, shuffled
