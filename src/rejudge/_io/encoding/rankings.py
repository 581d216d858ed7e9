"""Tidy rankings, checked and turned into arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rejudge._data.arrays import Ints, offsets
from rejudge._data.rankings import RankingArrays
from rejudge._io import limits
from rejudge._io.cells.text import compact
from rejudge._io.encoding.entries import Entries, Judgments
from rejudge._io.encoding.keys import ordinals, places_in_runs, sort_order
from rejudge._io.encoding.ranking_checks import check_rows
from rejudge._io.encoding.ranking_rows import Rows, settle_missing, without_unanswered
from rejudge._io.tidy import Tidy
from rejudge._runtime.errors import quoted


def encode_rankings(
    parts: Sequence[Tidy], *, unranked: str | None, is_truth: bool = False
) -> RankingArrays:
    """The origin holds only what was found here."""
    entries = Entries(parts, "rankings")
    if entries.name.ids.min(initial=0) < 0:
        row = entries.head_row(int(entries.name.ids.argmin()))
        raise entries.error(row, "the item is empty. Fill it in, or remove the row.")
    judgments, sides = _judgments(entries)
    rows = _rows(entries, judgments)
    check_rows(entries, rows, sides, is_truth=is_truth)
    had_gaps = bool(rows.unranked.any() and (rows.unranked & (rows.shown == 0)).any())
    seconds, first, items = entries.seconds(judgments), judgments.first, entries.name.names
    if sides is None and (rows.unranked.any() or entries.owner is not None):
        rows, kept, items = without_unanswered(entries, rows, len(first), unranked)
        seconds, first = seconds[kept], first[kept]
    questions, judges = entries.unit.take(first), entries.judge.take(first)
    slots, slot = _slots(questions.ids, rows, len(items))
    slot_start = offsets(np.bincount(slots // len(items), minlength=len(questions.names)))
    widest = questions.names[int(np.diff(slot_start).argmax())]
    limits.ITEMS.check(np.diff(slot_start).max(), f"{parts[0].name}, question {quoted(widest)},")
    rows, sizes = settle_missing(
        entries, replace(rows, item=slot), questions.ids, slot_start, unranked, had_gaps=had_gaps
    )
    is_direct = sides is not None and len(parts) == 1
    order = (
        _pair_order(rows, first) if is_direct else sort_order([rows.ranking, rows.key, rows.item])
    )
    start = offsets(sizes)
    return RankingArrays(
        questions=questions.names.alias("question"),
        judges=judges.names.alias("judge"),
        items=items.alias("item"),
        slot_start=slot_start,
        slot_item=(slots % len(items)).astype(np.int32),
        question=questions.ids,
        judge=judges.ids,
        repeat=places_in_runs(questions.ids, judges.ids),
        seconds=seconds,
        start=start,
        slot=rows.item.take(order),
        rank=_shared_ranks(rows.key.take(order), start),
        below=_in_order(rows.unranked, order),
        shown=_in_order(rows.shown, order),
        origin=entries.origin(),
    )


def _judgments(entries: Entries) -> tuple[Judgments, Ints | None]:
    """If all are pairs, also their items, by side and head row.

    Pairs with no time are taken in the order of their items, so that row order matters less.
    """
    if any(part.layout != "pairs" for part in entries.parts):
        return entries.judgments(), None
    ends = np.cumsum([part.body.height for part in entries.parts])
    sides = np.hstack([ids.reshape(2, -1) for ids in np.split(entries.name.ids, ends[:-1])])
    return entries.judgments(then=[np.minimum(*sides), np.maximum(*sides)]), sides


def _rows(entries: Entries, judgments: Judgments) -> Rows:
    rank = entries.body["rank"].to_numpy()
    shown = np.zeros(len(rank), dtype=np.int32)
    if "shown" in entries.body:
        np.copyto(shown, np.fmax(entries.body["shown"].to_numpy(), 0), casting="unsafe")
    ranking = entries.by_entry(judgments.of_row)
    return Rows(ranking, entries.name.ids, ordinals(rank), np.isnan(rank), shown)


def _slots(question: Ints, rows: Rows, items: int) -> tuple[Ints, Ints]:
    if not question.any():
        return np.arange(items), rows.item
    codes = np.multiply(question, items, dtype=np.int64).take(rows.ranking)
    codes += rows.item
    return compact(codes, (int(question[-1]) + 1) * items)


def _pair_order(rows: Rows, first: Ints) -> Ints:
    """What sorting would give, for rows that hold every left item and then every right one."""
    (left_key, right_key), (left, right) = rows.key.reshape(2, -1), rows.item.reshape(2, -1)
    swap = (right_key < left_key) | ((right_key == left_key) & (right < left))
    shift = swap.take(first) * len(first)
    return np.column_stack([first + shift, first + len(first) - shift]).ravel()


def _shared_ranks(key: Ints, start: Ints) -> Ints:
    """From sorted keys to ranks with no gaps, in which tied items share the lowest."""
    rank = np.ones(len(key), dtype=np.int32)
    rank[start[1:-1]] -= np.diff(start[:-1]).astype(np.int32)
    np.cumsum(rank, out=rank)
    is_tied = np.append(False, key[1:] == key[:-1]) & (rank > 1)
    if not is_tied.any():
        return rank
    return rank.take(np.maximum.accumulate(np.arange(len(key)) * ~is_tied))


def _in_order(values: Any, order: Ints) -> Any:
    return values.take(order) if values.any() else values
