"""Tidy rankings, checked and turned into arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from rejudge._data.arrays import Bools, Ints, offsets, owners, positions, run_starts, take_groups
from rejudge._data.origin import Origin
from rejudge._data.rankings import RankingArrays
from rejudge._readers import limits
from rejudge._readers.encoding.entries import Entries, Judgments
from rejudge._readers.encoding.keys import compact, first_duplicate, ordinals, sort_order
from rejudge._readers.tidy import Tidy
from rejudge._runtime.errors import InputError, counted, listed, quoted


@dataclass(frozen=True)
class _Rows:
    """A row for each item of each ranking. `key` sorts a ranking, and puts unranked items last."""

    ranking: Ints
    item: Ints
    key: Ints
    unranked: Bools
    shown: Ints

    def take(self, index: Ints | Bools) -> "_Rows":
        return _Rows(*(getattr(self, field.name)[index] for field in fields(self)))


def encode_rankings(
    parts: Sequence[Tidy], *, unranked: str | None, is_truth: bool = False
) -> RankingArrays:
    """The origin holds only what was found here."""
    entries = Entries(parts, "rankings")
    if entries.name.ids.min(initial=0) < 0:
        row = entries.head_row(int(entries.name.ids.argmin()))
        raise entries.error(row, "the item is empty. Fill it in, or remove the row.")
    judgments = entries.judgments(then=_pair_keys(entries))
    rows = _rows(entries, judgments)
    _check_duplicates(entries, rows, is_truth=is_truth)
    notes: list[str] = []
    warnings = [] if is_truth else _zero_warnings(entries, rows, len(judgments.first))
    seconds, first, items = entries.seconds(judgments), judgments.first, entries.name.names
    had_gaps = bool((rows.unranked & (rows.shown == 0)).any())
    if rows.unranked.any() or entries.owner is not None:
        rows, kept = _answered(rows, len(first), keep_unshown=unranked == "last", notes=notes)
        seconds, first = seconds[kept], first[kept]
        if not len(first):
            raise InputError(
                f"{parts[0].name} holds no ranks. Fill them in, or name their column with --column rank=HEADER."
            )
        used, item = compact(rows.item, len(items))
        if len(used) < len(items):
            never = np.setdiff1d(np.arange(len(items)), used)
            notes.append(
                f"Left out {listed(items.gather(never), len(never))}, which nobody ranked."
            )
            rows, items = replace(rows, item=item), items.gather(used)
    questions, judges = entries.unit.take(first), entries.judge.take(first)
    slots, slot = _slots(questions.ids, rows, len(items))
    slot_start = offsets(np.bincount(slots // len(items), minlength=len(questions.names)))
    widest = int(np.diff(slot_start).argmax())
    limits.ITEMS.check(
        int(np.diff(slot_start)[widest]),
        f"The question {quoted(questions.names[widest])} of {parts[0].name}",
    )
    rows = replace(rows, item=slot)
    sizes = np.bincount(rows.ranking, minlength=len(first))
    missing = np.diff(slot_start)[questions.ids] - sizes
    if unranked == "last" and missing.any():
        rows = _completed(rows, parts, questions.ids, slot_start)
        notes.append(
            f"Put the items missing from {counted(np.count_nonzero(missing), 'ranking')} last."
        )
        sizes = sizes + missing
    elif unranked is None and (had_gaps or (missing.any() and not all(p.settled for p in parts))):
        warnings.append(_unranked_warning(np.count_nonzero(missing), len(first)))
    order = sort_order([rows.ranking, rows.key, rows.item])
    start = offsets(sizes)
    return RankingArrays(
        questions=questions.names.alias("question"),
        judges=judges.names.alias("judge"),
        items=items.alias("item"),
        slot_start=slot_start,
        slot_item=(slots % len(items)).astype(np.int32),
        question=questions.ids,
        judge=judges.ids,
        repeat=positions(run_starts(questions.ids, judges.ids)).astype(np.int32),
        seconds=seconds,
        start=start,
        slot=rows.item.take(order),
        rank=_shared_ranks(rows.key.take(order), start),
        below=_in_order(rows.unranked, order),
        shown=_in_order(rows.shown, order),
        origin=Origin(notes=tuple(notes), warnings=(*entries.warnings, *warnings)),
    )


def _pair_keys(entries: Entries) -> list[Ints]:
    """Pairs with no time are taken in the order of their items, so that row order matters less."""
    if any(part.layout != "pairs" for part in entries.parts):
        return []
    sizes = offsets(np.array([part.body.height for part in entries.parts]))
    sides = np.hstack([ids.reshape(2, -1) for ids in np.split(entries.name.ids, sizes[1:-1])])
    return [np.minimum(*sides), np.maximum(*sides)]


def _rows(entries: Entries, judgments: Judgments) -> _Rows:
    rank = entries.body["rank"].to_numpy()
    shown = np.zeros(len(rank), dtype=np.int32)
    if "shown" in entries.body:
        shown = np.nan_to_num(entries.body["shown"].to_numpy()).astype(np.int32)
    ranking = entries.by_entry(judgments.of_row)
    return _Rows(ranking, entries.name.ids, ordinals(rank), np.isnan(rank), shown)


def _check_duplicates(entries: Entries, rows: _Rows, *, is_truth: bool) -> None:
    if found := first_duplicate(rows.ranking, rows.item):
        row, earlier = map(entries.head_row, found)
        who = "the truth has" if is_truth else f"the judge {quoted(entries.judge.name(row))} ranks"
        remedy = "Keep one."
        if row != earlier:
            absent = [
                role
                for role, column in (("question", "unit"), ("judge", "judge"), ("repeat", "repeat"))
                if column not in entries.head and not (is_truth and role != "question")
            ]
            remedy = f"It was first in {entries.place(earlier).rpartition(', ')[2]}. Remove one"
            remedy += (
                f", or tell them apart with a {' or '.join(absent)} column." if absent else "."
            )
        raise entries.error(
            row,
            f"{who} {quoted(entries.name.name(found[0]))} twice in the question"
            f" {quoted(entries.unit.name(row))}. {remedy}",
        )
    known = np.flatnonzero(rows.shown)
    if len(known) and (found := first_duplicate(rows.ranking[known], rows.shown[known])):
        entry, earlier = known[list(found)]
        raise entries.error(
            entries.head_row(entry),
            f"{quoted(entries.name.name(entry))} and {quoted(entries.name.name(earlier))} were both"
            f" shown in position {rows.shown[entry]} of one ranking. Give each its own position, or"
            " rename the column if it means something else.",
        )


def _zero_warnings(entries: Entries, rows: _Rows, rankings: int) -> list[str]:
    """Ranks may count from 0, but 0 is also how people mark an item that they left out."""
    if any("scores" in part.layout for part in entries.parts):
        return []
    zeros = np.flatnonzero(entries.body["rank"].to_numpy() == 0)
    if not len(zeros) or (np.bincount(rows.ranking[zeros], minlength=rankings) == 1).all():
        return []
    return [
        f"A rank of 0, as at {entries.place(entries.head_row(zeros[0]))}, was read as coming before"
        " 1. If it means that the item was not ranked, empty those cells."
    ]


def _answered(
    rows: _Rows, rankings: int, *, keep_unshown: bool, notes: list[str]
) -> tuple[_Rows, Bools]:
    """Without rankings that rank nothing, and without items that have neither rank nor position."""
    kept = np.zeros(rankings, dtype=np.bool_)
    kept[rows.ranking[~rows.unranked] if rows.unranked.any() else rows.ranking] = True
    if not kept.all():
        notes.append(f"Left out {counted(int((~kept).sum()), 'ranking')} with no ranks.")
        rows = rows.take(kept[rows.ranking])
        rows = replace(rows, ranking=(np.cumsum(kept, dtype=np.int32) - 1)[rows.ranking])
    unshown = rows.unranked & (rows.shown == 0)
    if unshown.any() and not keep_unshown:
        notes.append(f"Left out {counted(int(unshown.sum()), 'item')} without a rank.")
        rows = rows.take(~unshown)
    return rows, kept


def _slots(question: Ints, rows: _Rows, items: int) -> tuple[Ints, Ints]:
    if not question.any():
        return np.arange(items), rows.item
    codes = np.multiply(question, items, dtype=np.int64).take(rows.ranking)
    codes += rows.item
    return compact(codes, (int(question[-1]) + 1) * items)


def _completed(rows: _Rows, parts: Sequence[Tidy], question: Ints, slot_start: Ints) -> _Rows:
    """Every ranking with all of its question's slots; those that it lacked are unranked."""
    for part in parts:
        if part.layout == "pairs":
            raise InputError(
                f"{part.name} holds pairs, whose judges saw only two items. Leave out --unranked last."
            )
    size = int(np.diff(slot_start)[question].sum())
    limits.ROWS.check(size, f"With --unranked last, {parts[0].name}")
    start, slot = take_groups(slot_start, question)
    at = start[rows.ranking] + rows.item - slot_start[question[rows.ranking]]
    key = np.full(size, int(rows.key.max()) + 1, dtype=np.int64)
    unranked, shown = np.ones(size, dtype=np.bool_), np.zeros(size, dtype=np.int32)
    key[at[~rows.unranked]] = rows.key[~rows.unranked]
    unranked[at], shown[at] = rows.unranked, rows.shown
    return _Rows(owners(start), slot.astype(np.int32), key, unranked, shown)


def _shared_ranks(key: Ints, start: Ints) -> Ints:
    """From sorted keys to ranks with no gaps, in which tied items share the lowest."""
    first = np.repeat(start[:-1].astype(np.int32), np.diff(start))
    row = np.arange(len(key), dtype=np.int32)
    is_tied = np.append(False, key[1:] == key[:-1])
    is_tied[start[:-1]] = False
    if is_tied.any():
        row[is_tied] = 0
        np.maximum.accumulate(row, out=row)
    row -= first
    row += 1
    return row


def _in_order(values: Any, order: Ints) -> Any:
    return values.take(order) if values.any() else values


def _unranked_warning(incomplete: int, rankings: int) -> str:
    some = (
        f"{incomplete:,} of {counted(rankings, 'ranking')} lack"
        if incomplete
        else "The rankings lack"
    )
    return (
        f"{some} some of their question's items, which were taken as not shown. If the judges saw"
        " them and left them below the ranked ones, give --unranked last; if not, --unranked unseen"
        " ends this warning."
    )
