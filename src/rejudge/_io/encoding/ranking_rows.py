"""The rows of rankings, and what becomes of the items that a ranking leaves out."""

from dataclasses import dataclass, fields, replace

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Ints, owners, take_groups
from rejudge._io import limits
from rejudge._io.cells.text import compact
from rejudge._io.encoding.entries import Entries
from rejudge._runtime.errors import InputError, counted, listed


@dataclass(frozen=True)
class Rows:
    """A row for each item of each ranking. `key` sorts a ranking, and puts unranked items last."""

    ranking: Ints
    item: Ints
    key: Ints
    unranked: Bools
    shown: Ints

    def take(self, keep: Bools) -> "Rows":
        """Only these rows."""
        return Rows(*(getattr(self, field.name)[keep] for field in fields(self)))


def without_unanswered(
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


def settle_missing(
    entries: Entries,
    rows: Rows,
    question: Ints,
    slot_start: Ints,
    unranked: str | None,
    *,
    had_gaps: bool,
) -> tuple[Rows, Ints]:
    """Apply `--unranked` to rows whose items are slots. Returns them, and each ranking's size."""
    sizes = np.bincount(rows.ranking, minlength=len(question))
    is_settled = all(part.settled for part in entries.parts)
    if unranked == "unseen" or (unranked is None and is_settled and not had_gaps):
        return rows, sizes
    whole = np.diff(slot_start)[question]
    incomplete = int(np.count_nonzero(whole - sizes))
    if unranked == "last" and incomplete:
        entries.notes.append(f"Put the items missing from {counted(incomplete, 'ranking')} last.")
        limits.ROWS.check(whole.sum(), f"With --unranked last, {entries.parts[0].name}")
        return _completed(entries, rows, question, slot_start), whole
    if unranked is None and (incomplete or had_gaps):
        entries.warnings.append(
            f"In {incomplete or len(question):,} of {counted(len(question), 'ranking')}, some of"
            " the question's items are missing, and were taken as not shown. If the judges saw them"
            " and left them below the ranked ones, give --unranked last; if not, --unranked unseen"
            " ends this warning."
        )
    return rows, sizes


def _completed(entries: Entries, rows: Rows, question: Ints, slot_start: Ints) -> Rows:
    """Every ranking with all of its question's slots; those that it lacked are unranked."""
    for part in entries.parts:
        if part.layout == "pairs":
            raise InputError(
                f"{part.name} holds pairs, whose judges saw two items. Leave out --unranked last."
            )
    start, slot = take_groups(slot_start, question)
    at = start[rows.ranking] + rows.item - slot_start[question[rows.ranking]]
    key = np.full(len(slot), int(rows.key.max()) + 1, dtype=np.int64)
    unranked, shown = np.ones(len(slot), dtype=np.bool_), np.zeros(len(slot), dtype=np.int32)
    key[at[~rows.unranked]] = rows.key[~rows.unranked]
    unranked[at], shown[at] = rows.unranked, rows.shown
    return Rows(owners(start), slot.astype(np.int32), key, unranked, shown)
