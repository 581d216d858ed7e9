"""The columns that say who judged what, when, and for how long."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats
from rejudge._io.cells.dates import DAY, Moments, parse_moments
from rejudge._io.cells.numbers import parse_numbers, read_numbers
from rejudge._io.cells.text import as_text, distinct
from rejudge._io.headers import header_key, names_role
from rejudge._io.request import Request
from rejudge._io.table import Table, is_unnamed
from rejudge._runtime.errors import counted, listed, quoted

_OUR_COLUMNS = frozenset({"probability", "score", "ranklow", "rankhigh", "note", "tied", "votes"})


def read_head(table: Table, roles: dict[str, str], request: Request) -> tuple[Table, pl.DataFrame]:
    """A row for each of the table's. A guessed role that its cells belie is taken off `roles`."""
    table.check_width()
    head = {"row": pl.Series(table.rows)}
    for role, column in ((request.unit, "unit"), ("judge", "judge"), ("reviews", "reviews")):
        if role in roles:
            cells = table.columns[roles[role]]
            head[column] = cells if cells.dtype.is_integer() else as_text(cells)
    if "repeat" in roles:
        table, head["repeat"] = _repeats(table, roles["repeat"])
    if "seconds" in roles:
        if (
            _is_guess(roles, "seconds", request)
            and parse_numbers(table.columns[roles["seconds"]])[1].any()
        ):
            del roles["seconds"]
        else:
            head["seconds"] = pl.Series(read_numbers(table, roles["seconds"], "a time in seconds"))
    moments = {}
    for role in sorted({"date", "time"} & roles.keys()):
        table, moments[role] = _moments(table, roles, role, request)
    if (when := moments.get("time") or moments.get("date")) is not None:
        head["time"] = pl.Series(when.instant)
        if when.other is not None and not _same_order(when.instant, when.other):
            table = table.warning(_doubt(table, roles.get("time") or roles["date"], when))
    if "batch" in roles:
        cells = table.columns[roles["batch"]]
        is_day = cells.dtype in (pl.Date, pl.Datetime)
        head["batch"] = cells.cast(pl.Date) if is_day else table.text(roles["batch"])
    elif (days := moments.get("date")) is not None and request.kind == "codings":
        numbers = pl.Series(np.floor(days.local / DAY), nan_to_null=True)
        head["batch"] = numbers.cast(pl.Int32).cast(pl.Date)
        if days.other is not None:
            table = table.warning(_doubt(table, roles["date"], days))
    return table, pl.DataFrame(head)


def drop_false_judge(table: Table, roles: dict[str, str], about: str, request: Request) -> None:
    """A column such as `name` describes the item or document, if each of those has just one."""
    if "judge" in roles and _is_guess(roles, "judge", request) and "judge" not in table.roles:
        pairs = pl.DataFrame({role: table.text(roles[role]) for role in (about, "judge")}).unique()
        is_attribute = pairs[about].is_unique().all() and pairs["judge"].n_unique() > 1
        if request.is_truth or is_attribute:
            del roles["judge"]


def without_judges(table: Table, roles: Mapping[str, str], request: Request) -> Table:
    """A long table with no judge column is one judge's, unless some other column might be it."""
    if "judge" in roles or request.several or request.is_truth:
        return table
    unread = [
        header
        for header in table.columns
        if header not in roles.values() and not is_unnamed(header)
    ]
    if unread and not _OUR_COLUMNS.intersection(map(header_key, unread)):
        raise table.refusal(
            f"it has no judge column. Name it, as in --column judge={quoted(unread[0])}; if one"
            f" judge gave all of this, remove {listed(unread)}."
        )
    return one_judge(table)


def one_judge(table: Table) -> Table:
    """With the warning that nothing tells the judges apart."""
    return table.warning(
        f"{table.name} has no judge column, so all of it is read as the work of one judge. If"
        " several gave it, add a judge column, or name it with --column judge=HEADER."
    )


def _is_guess(roles: Mapping[str, str], role: str, request: Request) -> bool:
    return role not in request.columns and not names_role(roles[role], role)


def _repeats(table: Table, header: str) -> tuple[Table, pl.Series]:
    values, unreadable = parse_numbers(table.columns[header])
    if unreadable.any() and np.isnan(values[~unreadable]).all():
        index, names = distinct(table.text(header))
        order = sorted(range(len(names)), key=lambda number: _natural(names[number] or ""))
        labels = [names[number] for number in order if names[number]]
        table = table.noting(f"Took the repeats to be in the order {listed(labels)}.")
        return table, pl.Series(np.argsort(order)[index].astype(np.float64))
    if unreadable.any():
        values = read_numbers(table, header, "the number of a repeat", signed=True)
    empty = np.isnan(values)
    if empty.any() and not empty.all():
        rows = counted(int(empty.sum()), "row")
        table = table.noting(f"Took an empty {quoted(header)} to be 1, in {rows}.")
    values[empty] = 1
    return table, pl.Series(values)


def _natural(name: str) -> list[tuple[int, str]]:
    """`run 9` comes before `run 10`, and `pre` and `test` before anything else."""
    parts = re.split(r"(\d+)", name.lower())
    is_later = name.lower() not in ("pre", "pretest", "before", "test", "baseline", "original")
    return [(is_later, ""), *((len(part) * part.isdigit(), part) for part in parts)]


def _moments(
    table: Table, roles: dict[str, str], role: str, request: Request
) -> tuple[Table, Moments | None]:
    """A time only orders repeats, so one that cannot be read is no reason to stop."""
    header = roles[role]
    moments = parse_moments(table.columns[header])
    if not moments.unreadable.any() and not np.isnan(moments.instant).all():
        return table, moments
    if not moments.unreadable.any() or (
        _is_guess(roles, role, request) and role not in table.roles
    ):
        del roles[role]
        return table, None
    index = int(moments.unreadable.argmax())
    problem = f"{quoted(table.text(header)[index])} under {quoted(header)} is not a date"
    if role == "date" and request.kind == "codings":
        raise table.error(
            index, f"{problem}. Write it as 2026-03-09, leave it empty, or rename the column."
        )
    counts, unreadable = parse_numbers(table.columns[header])
    if not unreadable.any():
        return table, Moments(counts, counts, unreadable, None, day_first=False)
    del roles[role]
    warning = table.error(index, f"{problem}, so any repeats were taken in the order of the rows.")
    return table.warning(str(warning)), None


def _same_order(first: Floats, second: Floats) -> bool:
    return np.array_equal(first.argsort(kind="stable"), second.argsort(kind="stable"))


def _doubt(table: Table, header: str, moments: Moments) -> str:
    return (
        f"The dates under {quoted(header)} in {table.name} could have the day or the month first."
        f" They were read with the {'day' if moments.day_first else 'month'} first, which spans"
        " less time. To be sure, write them as 2026-03-09."
    )
