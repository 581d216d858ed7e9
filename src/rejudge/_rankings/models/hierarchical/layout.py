"""Some questions' rankings, indexed for the fit.

A *cell* is one judge on one question. A *voice* is a family, or a judge who has none. A *task* is a
set of items. An *entry* is a voice on a slot, and a *member* is an entry within one task.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, positions, run_starts
from rejudge._rankings.models.hierarchical.comparisons import Comparisons

_MOST_WIDE_ROWS = 1_500_000


@dataclass(frozen=True, eq=False)
class BlockLayout:
    """Everything is numbered from 0 within the block."""

    judges: Ints  # the block's judges, by their numbers in the whole panel
    slot_start: Ints  # by question, as is the next
    voices: Ints
    cell_start: Ints  # by cell: its first ranking
    cell_question: Ints
    cell_judge: Ints
    start: Ints  # by ranking: its first row
    ranking_cell: Ints
    repeats: Ints  # the judge's rankings of the task, with this one
    relatives: Ints  # the rankings of the task by others of the family
    shuffled: Bools  # it has places, and its question was shown in several orders
    link_start: Ints
    cuts: Ints
    links: NDArray[np.uint32]  # (links, 2): the upper and lower node, within the ranking
    place: Floats  # by row
    row_member: Ints
    member_slot: Ints
    member_entry: Ints | None  # None where no voice meets an item in two tasks


def arrange(comparisons: Comparisons, family: Ints, questions: slice) -> BlockLayout:
    """Cut out and index a run of questions. `family` is by judge."""
    rankings = comparisons.rankings
    ranking_start = np.searchsorted(
        rankings.question, np.arange(questions.start, questions.stop + 1)
    )
    some = slice(ranking_start[0], ranking_start[-1])
    start = rankings.start[some.start : some.stop + 1].astype(np.int64)
    rows, slot_start = (
        slice(start[0], start[-1]),
        rankings.slot_start[questions.start : questions.stop + 1],
    )
    start -= start[0]
    slot, slots = rankings.slot[rows] - slot_start[0], int(slot_start[-1] - slot_start[0])
    question, judge = rankings.question[some] - questions.start, rankings.judge[some]
    cell_start = run_starts(question, judge)
    cell, ranking = owners(cell_start), owners(start)
    judges, cell_judge = np.unique(judge[cell_start[:-1]], return_inverse=True)

    voice = _numbered(question.astype(np.int64) * len(family) + family[judge])
    task = _numbered(comparisons.task[some])
    bundle, series = (
        _numbered(voice * len(task) + task),
        _numbered(cell * np.int64(len(task)) + task),
    )
    repeats = np.bincount(series)[series]
    del task, series
    row_member = _numbered(bundle[ranking] * slots + slot)
    member_row = _example(row_member)
    member_entry = None
    if bundle.max() > voice.max():
        member_entry = _numbered(voice[ranking[member_row]] * slots + slot[member_row])
        member_entry = None if member_entry.max() == row_member.max() else member_entry
    place = comparisons.place[rows]
    link_start, cuts, links = _links(start, ranking, rankings.rank[rows], rankings.below[rows])
    # NumPy indexes faster by wide integers, which only a very large block cannot afford.
    index = np.intp if len(slot) <= _MOST_WIDE_ROWS else np.int32
    return BlockLayout(
        judges=judges,
        slot_start=slot_start - slot_start[0],
        voices=np.bincount(question[_example(voice)], minlength=len(slot_start) - 1),
        cell_start=cell_start,
        cell_question=question[cell_start[:-1]].astype(np.intp),
        cell_judge=cell_judge,
        start=start,
        ranking_cell=cell,
        repeats=repeats.astype(np.int32),
        relatives=(np.bincount(bundle)[bundle] - repeats).astype(np.int32),
        shuffled=_shuffled(start, question, slot, place, rankings.shown[rows]),
        link_start=link_start.astype(np.int32),
        cuts=cuts,
        links=links,
        place=place,
        row_member=row_member,
        member_slot=slot[member_row].astype(index),
        member_entry=None if member_entry is None else member_entry.astype(index),
    )


def _numbered(keys: NDArray[Any]) -> Ints:
    """A number for each distinct key. A stable sort is quick on keys that are nearly in order."""
    order = np.argsort(keys, kind="stable")
    number = np.empty(len(keys), dtype=np.int64)
    number[order] = owners(run_starts(keys[order]))
    return number


def _example(number: Ints) -> Ints:
    """By number: one of the positions that have it."""
    position = np.empty(number.max() + 1, dtype=np.int64)
    position[number] = np.arange(len(number))
    return position


def _shuffled(start: Ints, question: Ints, slot: Ints, place: Floats, shown: Ints) -> Bools:
    if not place.any():
        return np.zeros(len(question), dtype=np.bool_)
    known = shown > 0
    some_place = np.zeros(slot.max() + 1, dtype=shown.dtype)
    some_place[slot[known]] = shown[known]
    moved = np.logical_or.reduceat(known & (shown != some_place[slot]), start[:-1])
    placed = np.logical_or.reduceat(place != 0, start[:-1])
    shuffled: Bools = placed & (np.bincount(question, moved) > 0)[question]
    return shuffled


def _links(
    start: Ints, ranking: Ints, rank: Ints, below: Bools
) -> tuple[Ints, Ints, NDArray[np.uint32]]:
    """Each ranking as a tree: its first link, its number of cuts, and the links.

    Tied items form a tier, in no known order. A tier of one links straight to its neighbours.
    Between two larger tiers lies a cut, an extra node that keeps the links linear in the rows.
    A draw between two items gets a link each way. Any other single tier gets none.
    """
    count, tier_start = len(start) - 1, run_starts(ranking, rank)
    if len(tier_start) > len(rank):
        upper = np.delete(positions(start), start[1:] - 1).astype(np.uint32)
        return (
            start - np.arange(count + 1),
            np.zeros(count, np.int64),
            np.column_stack([upper, upper + 1]),
        )
    owner, size = ranking[tier_start[:-1]], np.diff(tier_start)
    first = tier_start[:-1] - start[owner]
    # By tier: the node at its upper boundary.
    above = np.roll(size, 1)
    cut = (first > 0) & (size > 1) & (above > 1)
    cuts = np.bincount(owner[cut], minlength=count)
    cut_node = np.diff(start)[owner] + np.cumsum(cut) - 1 - offsets(cuts)[owner]
    boundary = np.where(cut, cut_node, np.where(size == 1, first, first - 1))
    tier, own = owners(tier_start), positions(start)
    over, under = boundary[tier], np.roll(boundary, -1)[tier]
    up, down = (first > 0)[tier] & (over != own), np.roll(first > 0, -1)[tier] & (under != own)
    draw = ((size == 2) & (np.diff(start)[owner] == 2))[tier] & ~below
    under = np.where(draw, 1 - own, under)
    used = np.column_stack([up, down | draw])
    links = np.stack([over, own, own, under], axis=1, dtype=np.uint32, casting="unsafe")
    return (
        offsets(np.add.reduceat(used.sum(axis=1), start[:-1])),
        cuts,
        links.reshape(-1, 2, 2)[used],
    )
