"""Tidy rankings, checked and turned into arrays, and back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from rejudge._data.arrays import (
    Bools,
    Floats,
    Ints,
    first_duplicate,
    group_means,
    offsets,
    ordinals,
    owners,
    places_in_runs,
    sort_order,
    take_groups,
)
from rejudge._data.rankings import RankingArrays
from rejudge._io import limits
from rejudge._io.cells.text import compact, distinct
from rejudge._io.entries import Entries, Judgments
from rejudge._io.request import Request
from rejudge._io.tidy import Tidy, tidy_frame
from rejudge._rankings.read.incomplete import as_unseen
from rejudge._runtime.errors import InputError, counted, listed, quoted


@dataclass(frozen=True)
class Rows:
    """A row for each item of each ranking. `key` sorts a ranking, and puts unranked items last.

    entry: the body row that each came from, or -1, once they no longer go row by row.
    """

    ranking: Ints
    item: Ints
    key: Ints
    unranked: Bools
    shown: Ints
    entry: Ints | None = None

    def take(self, keep: Bools) -> "Rows":
        """Only these rows."""
        entry = np.flatnonzero(keep) if self.entry is None else self.entry[keep]
        return Rows(
            self.ranking[keep],
            self.item[keep],
            self.key[keep],
            self.unranked[keep],
            self.shown[keep],
            entry,
        )


def encode_rankings(
    parts: Sequence[Tidy], request: Request, *, unranked: str | None
) -> RankingArrays:
    """The origin holds only what was found here."""
    entries = Entries(parts, request, once=True)
    entries.respell_names("items")
    if entries.name.ids.min(initial=0) < 0:
        row = entries.head_row(int(entries.name.ids.argmin()))
        raise entries.error(row, "the item is empty. Fill it in, or remove the row.")
    if entries.keeps_last:
        _drop_replaced(entries)
    judgments, sides = _judgments(entries)
    rows = _rows(entries, judgments)
    if sides is None or (sides[0] == sides[1]).any():
        _check_items(entries, rows, is_truth=request.is_truth)
        _check_positions(entries, rows)
        _check_zeros(entries, rows)
    seconds, first, items = entries.seconds(judgments), judgments.first, entries.name.names
    if sides is None and (rows.unranked.any() or entries.owner is not None):
        rows, kept, items = _without_unanswered(entries, rows, len(first), unranked)
        seconds, first = seconds[kept], first[kept]
    questions, judges = entries.unit.take(first), entries.judge.take(first)
    is_direct = sides is not None and len(parts) == 1
    del judgments, sides
    rows, slot_start, slot_item = _in_slots(rows, questions.ids, len(items))
    widest = questions.names[int(np.diff(slot_start).argmax())]
    limits.ITEMS.check(np.diff(slot_start).max(), f"{parts[0].name}, question {quoted(widest)},")
    sizes = np.bincount(rows.ranking, minlength=len(first))
    whole = np.diff(slot_start)[questions.ids]
    if unranked == "last" and (incomplete := int(np.count_nonzero(whole - sizes))):
        entries.notes.append(f"Put the items missing from {counted(incomplete, 'ranking')} last.")
        limits.ROWS.check(whole.sum(), f"With --unranked last, {parts[0].name}")
        rows, sizes = _completed(entries, rows, questions.ids, slot_start), whole
    is_doubtful = unranked is None and (whole > sizes).any()
    start = offsets(sizes)
    del sizes, whole
    order = (
        _pair_order(rows, first) if is_direct else sort_order([rows.ranking, rows.key, rows.item])
    )

    def by_row(values: Floats) -> Floats:
        return np.append(values, np.nan)[order if rows.entry is None else rows.entry[order]]

    rankings = RankingArrays(
        questions=questions.names.alias("question"),
        judges=judges.names.alias("judge"),
        items=items.alias("item"),
        slot_start=slot_start,
        slot_item=slot_item,
        question=questions.ids,
        judge=judges.ids,
        repeat=places_in_runs(questions.ids, judges.ids),
        seconds=seconds,
        start=start,
        slot=rows.item.take(order),
        rank=shared_ranks(rows.key.take(order), start),
        below=_in_order(rows.unranked, order),
        shown=_in_order(rows.shown, order),
        origin=entries.origin(),
        covariates={name: by_row(values) for name, values in entries.covariates().items()},
        given_score=by_row(entries.body["score"].to_numpy()) if "score" in entries.body else None,
        adaptive=entries.adaptive(first),
    )
    if is_doubtful and not all(part.settled for part in parts):
        return replace(
            rankings, origin=rankings.origin + as_unseen(rankings, parts[0].name, parts[0].used)
        )
    return rankings


def _drop_replaced(entries: Entries) -> None:
    """A later answer replaces one about the same items; a pair shown the other way is another."""
    if all(part.layout == "pairs" for part in entries.parts):
        sides = _sides(entries)
        entries.drop_replaced(
            list(sides if "shown" in entries.body else np.sort(sides, axis=0)), each_row=True
        )
    elif entries.owner is None:
        by_item = entries.repeat is None
        entries.drop_replaced([entries.name.ids] if by_item else [], each_row=by_item)
    elif all(part.layout == "best-worst" for part in entries.parts):
        named = pl.DataFrame({"owner": entries.owner, "item": entries.name.ids}).sort(
            "owner", "item"
        )
        tuples = named.group_by("owner", maintain_order=True).agg(
            pl.col("item").cast(pl.String).str.join(" ")
        )
        entries.drop_replaced([distinct(tuples["item"])[0]], each_row=True)
    else:
        entries.drop_replaced([], each_row=False)


def _sides(entries: Entries) -> Ints:
    """The items of pairs, by side and head row."""
    ends = np.cumsum([part.body.height for part in entries.parts])
    return np.hstack([ids.reshape(2, -1) for ids in np.split(entries.name.ids, ends[:-1])])


def _judgments(entries: Entries) -> tuple[Judgments, Ints | None]:
    """If all are pairs, also their items, by side and head row.

    Pairs with no time are taken in the order of their items, so that row order matters less.
    """
    if any(part.layout != "pairs" for part in entries.parts):
        return entries.judgments(), None
    sides = _sides(entries)
    return entries.judgments(then=[np.minimum(*sides), np.maximum(*sides)]), sides


def _rows(entries: Entries, judgments: Judgments) -> Rows:
    rank = entries.body["rank"].to_numpy()
    shown = np.zeros(len(rank), dtype=np.int32)
    if "shown" in entries.body:
        np.copyto(shown, np.fmax(entries.body["shown"].to_numpy(), 0), casting="unsafe")
    ranking = entries.by_entry(judgments.of_row)
    return Rows(ranking, entries.name.ids, ordinals(rank), np.isnan(rank), shown)


def _in_slots(rows: Rows, question: Ints, items: int) -> tuple[Rows, Ints, Ints]:
    """The rows with slots for their items, each question's first slot, and each slot's item."""
    if not question.any():
        return rows, np.array([0, items]), np.arange(items, dtype=np.int32)
    size = (int(question[-1]) + 1) * items
    codes: Ints = (question if size < 2**31 else question.astype(np.int64)).take(rows.ranking)
    codes *= items
    codes += rows.item
    slots, slot = compact(codes, size)
    slot_start = offsets(np.bincount(slots // items))
    return replace(rows, item=slot), slot_start, (slots % items).astype(np.int32)


def _pair_order(rows: Rows, first: Ints) -> Ints:
    """What sorting would give, for rows that hold every left item and then every right one."""
    (left_key, right_key), (left, right) = rows.key.reshape(2, -1), rows.item.reshape(2, -1)
    swap = (right_key < left_key) | ((right_key == left_key) & (right < left))
    shift = swap.take(first) * len(first)
    return np.column_stack([first + shift, first + len(first) - shift]).ravel()


def shared_ranks(key: Ints, start: Ints) -> Ints:
    """From sorted keys to ranks with no gaps, in which tied items share the lowest."""
    rank = np.ones(len(key), dtype=np.int32)
    rank[start[1:-1]] = 1 - np.subtract(start[1:-1], start[:-2], dtype=np.int32)
    np.cumsum(rank, out=rank)
    is_tied = np.append(False, key[1:] == key[:-1]) & (rank > 1)
    if not is_tied.any():
        return rank
    return rank.take(np.maximum.accumulate(np.arange(len(key)) * ~is_tied))


def _in_order(values: Any, order: Ints) -> Any:
    return values.take(order) if values.any() else values


def _without_unanswered(
    entries: Entries, rows: Rows, rankings: int, unranked: str | None
) -> tuple[Rows, Bools, pl.Series]:
    """Drop rankings with no rank, and items with neither rank nor position unless they go last.

    Returns the rows, which rankings were kept, and the names of the items that remain.
    """
    kept = np.zeros(rankings, dtype=np.bool_)
    kept[rows.ranking[~rows.unranked]] = True
    if not kept.any():
        raise InputError(
            f"{entries.parts[0].name} holds no ranks. Fill them in, or name their column with"
            " --column rank=HEADER."
        )
    if not kept.all():
        entries.notes.append(f"Left out {counted(int((~kept).sum()), 'ranking')} with no ranks.")
        rows = rows.take(kept[rows.ranking])
        rows = replace(rows, ranking=(np.cumsum(kept, dtype=np.int32) - 1)[rows.ranking])
    unshown = rows.unranked & (rows.shown == 0)
    if unshown.any() and unranked != "last":
        entries.notes.append(f"Left out {counted(int(unshown.sum()), 'item')} without a rank.")
        rows = rows.take(~unshown)
    items = entries.name.names
    used, item = compact(rows.item, len(items))
    if len(never := np.setdiff1d(np.arange(len(items)), used)):
        entries.notes.append(f"Nobody ranked {listed(items.gather(never), len(never))}.")
    return replace(rows, item=item), kept, items.gather(used)


def _completed(entries: Entries, rows: Rows, question: Ints, slot_start: Ints) -> Rows:
    """Every ranking with all of its question's slots; those that it lacked are unranked."""
    for part in entries.parts:
        if part.layout in ("pairs", "best-worst"):
            raise InputError(
                f"{part.name} says which items its judges saw. Leave out --unranked last."
            )
    start, slot = take_groups(slot_start, question)
    at = start[rows.ranking] + rows.item - slot_start[question[rows.ranking]]
    key = np.full(len(slot), int(rows.key.max()) + 1, dtype=np.int64)
    unranked, shown = np.ones(len(slot), dtype=np.bool_), np.zeros(len(slot), dtype=np.int32)
    key[at[~rows.unranked]] = rows.key[~rows.unranked]
    unranked[at], shown[at] = rows.unranked, rows.shown
    entry = np.full(len(slot), -1)
    entry[at] = np.arange(len(at)) if rows.entry is None else rows.entry
    return Rows(owners(start), slot.astype(np.int32), key, unranked, shown, entry)


def _check_items(entries: Entries, rows: Rows, *, is_truth: bool) -> None:
    found = first_duplicate(rows.ranking, rows.item)
    if found is None:
        return
    row, earlier = map(entries.head_row, found)
    who = "the truth has" if is_truth else f"the judge {quoted(entries.judge.name(row))} ranks"
    keys = {"question": "unit"} | ({} if is_truth else {"judge": "judge", "repeat": "repeat"})
    absent = " or ".join(role for role, column in keys.items() if column not in entries.head)
    remedy = "Remove one"
    if row != earlier:
        remedy = f"It is also in {entries.place(earlier).rpartition(', ')[2]}. {remedy}"
        remedy += (
            f", or tell them apart with a {absent} column (--column names it)" if absent else ""
        )
        remedy += "" if is_truth else "; --keep last lets the later row replace the earlier"
    raise entries.error(
        row,
        f"{who} {quoted(entries.name.name(found[0]))} twice in the question"
        f" {quoted(entries.unit.name(row))}. {remedy}.",
    )


def _check_positions(entries: Entries, rows: Rows) -> None:
    known = np.flatnonzero(rows.shown)
    if len(known) and (found := first_duplicate(rows.ranking[known], rows.shown[known])):
        entry, earlier = known[list(found)]
        raise entries.error(
            entries.head_row(entry),
            f"{quoted(entries.name.name(entry))} and {quoted(entries.name.name(earlier))} were both"
            f" shown in position {rows.shown[entry]} of one ranking. Give each its own position, or"
            " rename the column if it means something else.",
        )


def _check_zeros(entries: Entries, rows: Rows) -> None:
    """Ranks may count from 0, but 0 is also how people mark an item that they left out.

    They count from 0 if every ranking has one, given to items that do well in the other rankings.
    """
    request, rank = entries.request, entries.body["rank"].to_numpy()
    is_zero = rank == 0
    if request.is_truth or "" in request.missing or "score" in entries.body or not is_zero.any():
        return
    sizes, zeros = (np.bincount(rows.ranking, which) for which in (~rows.unranked, is_zero))
    if (zeros[sizes > 0] > 0).all():
        slot = distinct(
            pl.Series(entries.by_entry(entries.unit.ids).astype(np.int64) << 32 | rows.item)
        )[0]
        ranked = np.flatnonzero(~rows.unranked & ~is_zero)
        above_middle = (group_means(rows.ranking[ranked], rank[ranked], len(sizes)))[
            rows.ranking[ranked]
        ] - rank[ranked]
        elsewhere = np.bincount(slot, is_zero)[slot[ranked]]
        if (zeros <= 1).all() and elsewhere.any() and above_middle @ elsewhere >= 0:
            return
    raise entries.error(
        entries.head_row(int(is_zero.argmax())),
        "a rank of 0 could come before 1, or mean that the item was not ranked. Give --missing ''"
        " if it comes first, so that only an empty cell is no rank. Otherwise give --missing 0,"
        " with --unranked last if those items lie below the others, or --unranked unseen if not.",
    )


def rankings_table(rankings: RankingArrays) -> pl.DataFrame:
    """Without a position, an unranked item cannot be written as seen: it shares the last rank."""
    ranking = owners(rankings.start)
    frame = pl.DataFrame(
        {
            "question": rankings.questions.gather(rankings.question[ranking]),
            "judge": rankings.judges.gather(rankings.judge[ranking]),
            "repeat": rankings.repeat[ranking].astype(np.int64) + 1,
            "item": rankings.items.gather(rankings.slot_item[rankings.slot]),
            "rank": pl.Series(rankings.rank, dtype=pl.Int64).set(
                pl.Series(rankings.below & (rankings.shown > 0)), None
            ),
            "shown": pl.Series(rankings.shown, dtype=pl.Int64).replace(0, None),
            "seconds": pl.Series(rankings.seconds[ranking], nan_to_null=True),
            **({"filed": np.ones(len(ranking), np.bool_)} if _is_filed(rankings) else {}),
            **({} if rankings.given_score is None else {"score": rankings.given_score}),
            **({} if rankings.adaptive is None else {"adaptive": rankings.adaptive[ranking]}),
        }
    )
    return tidy_frame(frame, rankings.covariates)


def _is_filed(rankings: RankingArrays) -> bool:
    """Whether `shown` is only the pairs' sides, and items meet again but never swap them."""
    if not rankings.has_sides or not rankings.shown.all():
        return False
    item = rankings.slot_item[rankings.slot].astype(np.int64)
    left, right, width = item[rankings.shown == 1], item[rankings.shown == 2], len(rankings.items)
    met = np.unique(left * width + right)
    return len(met) < len(left) and not np.isin(right * width + left, met).any()
