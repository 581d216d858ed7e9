"""What no ranking may hold, and what is suspect in one."""

import numpy as np

from rejudge._data.arrays import Ints
from rejudge._io.encoding.entries import Entries
from rejudge._io.encoding.keys import first_duplicate
from rejudge._io.encoding.ranking_rows import Rows
from rejudge._runtime.errors import quoted


def check_rows(entries: Entries, rows: Rows, sides: Ints | None, *, is_truth: bool) -> None:
    """`sides` holds the items of pairs, which need no sorting to be checked."""
    if sides is not None and (sides[0] != sides[1]).all():
        return
    _check_items(entries, rows, is_truth=is_truth)
    _check_positions(entries, rows)
    if not is_truth and not any("scores" in part.layout for part in entries.parts):
        _check_zeros(entries, rows)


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
        remedy += f", or tell them apart with a {absent} column" if absent else ""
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
    """Ranks may count from 0, but 0 is also how people mark an item that they left out."""
    zeros = np.flatnonzero(entries.body["rank"].to_numpy() == 0)
    if not len(zeros):
        return
    if (np.bincount(rows.ranking[zeros], minlength=rows.ranking.max() + 1) != 1).any():
        entries.warnings.append(
            f"A rank of 0, as at {entries.place(entries.head_row(zeros[0]))}, was read as coming"
            " before 1. If it means that the item was not ranked, empty those cells."
        )
