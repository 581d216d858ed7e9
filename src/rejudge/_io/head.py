"""The columns that say who judged what, when, and for how long."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, same_as_previous, sort_order
from rejudge._io import limits
from rejudge._io.cells.dates import DAY, Moments, parse_moments
from rejudge._io.cells.marks import read_marks
from rejudge._io.cells.numbers import holds_numbers, parse_numbers, read_numbers
from rejudge._io.cells.text import as_text, distinct
from rejudge._io.headers import header_key, is_prose, is_sure, may_name
from rejudge._io.request import Request
from rejudge._io.table import Table, is_unnamed
from rejudge._runtime.errors import InputError, counted, listed, quoted

_OUR_COLUMNS = frozenset(
    {"probability", "score", "ranklow", "rankhigh", "note", "tied", "votes", "panellow"}
)
CONTEXT = ("judge", "repeat", "seconds", "date", "time", "adaptive", "sampled")
_ID = re.compile(r"(?:^|[ _.])(?i:id|index|no)$|[a-z]I[Dd]$")
_HOUR = 3600
_SAMPLE = 200
COVARIATE = "covariate "


def read_head(table: Table, roles: dict[str, str], request: Request) -> tuple[Table, pl.DataFrame]:
    """A row for each of the table's. A guessed role that its cells belie is taken off `roles`."""
    table.check_width()
    head = {"row": pl.Series(table.rows)}
    for role in (request.unit, "judge", "variable", "reviews"):
        if role in roles:
            cells = table.columns[roles[role]]
            column = "unit" if role == request.unit else role
            head[column] = cells if cells.dtype.is_integer() else as_text(cells)
    if "repeat" in roles:
        table, head["repeat"] = _repeats(table, roles["repeat"])
    if "seconds" in roles:
        table, seconds = _seconds(table, roles, request)
        head |= {} if seconds is None else {"seconds": pl.Series(seconds)}
    for mark in ("adaptive", "filed"):
        if mark in roles:
            head[mark] = pl.Series(read_marks(table, {roles[mark]: mark})[0][:, 0])
    if "sampled" in roles and request.is_truth:
        head["sampled"] = pl.Series(_chances(table, roles["sampled"]))
    table, times = _times(table, roles, request)
    return table, pl.DataFrame(head | times)


def read_covariates(table: Table, roles: Mapping[str, str]) -> dict[str, str]:
    """The header of `length`, and of each other column of numbers that plays no role."""
    found = {"length": roles["length"]} if "length" in roles else {}
    for header in table.columns:
        is_free = header not in roles.values() and not is_unnamed(header)
        if is_free and not _ID.search(header) and holds_numbers(table, header):
            found.setdefault(header.lower() if header.lower() == "length" else header, header)
    limits.COVARIATES.check(len(found), table.name)
    return found


def text_lengths(table: Table, headers: Sequence[str], request: Request) -> list[pl.Series]:
    """The characters in each cell; nothing, unless these columns hold the judged answers' text."""
    columns = [table.columns[header] for header in headers]
    if request.is_truth or any(cells.dtype != pl.String for cells in columns):
        return []
    # Sentences, and not numbers or labels.
    are_texts = all(cells.head(_SAMPLE).str.contains(r"\S \S+ \S").any() for cells in columns)
    return [cells.str.len_chars() for cells in columns] if are_texts else []


def covariate_cells(table: Table, name: str, header: str) -> Floats:
    """A length must be a number. In a column that nobody asked for, other text is unknown."""
    if name == "length":
        return read_numbers(table, header, "a length")
    return parse_numbers(table.columns[header], decimal_comma=table.decimal_comma)[0]


def _chances(table: Table, header: str) -> Floats:
    chances = read_numbers(table, header, "a chance")
    if table.columns[header].dtype == pl.String:
        is_percent = table.text(header).str.ends_with("%").fill_null(False).to_numpy()
        chances[is_percent] /= 100
    for index in np.flatnonzero(~((chances > 0) & (chances <= 1)))[:1]:
        raise table.error(
            index,
            f"{quoted(table.text(header)[int(index)] or '')} under {quoted(header)} is not a"
            " chance. Give the chance with which it was drawn for verifying: above 0, and at most"
            " 1.",
        )
    return chances


def _seconds(table: Table, roles: dict[str, str], request: Request) -> tuple[Table, Floats | None]:
    """A header such as `timeTaken` does not give its unit."""
    header = roles["seconds"]
    if is_sure(roles, "seconds", request.columns):
        return table, read_numbers(table, header, "a time in seconds")
    seconds, unreadable = parse_numbers(table.columns[header], decimal_comma=table.decimal_comma)
    if unreadable.any() or np.isnan(seconds).all():
        del roles["seconds"]
        return table, None
    has_unit = "sec" in header.lower() or table.roles.get("seconds") == header
    if has_unit or (median := np.nanmedian(seconds)) <= _HOUR:
        return table, read_numbers(table, header, "a time in seconds")
    del roles["seconds"]
    return table.warning(
        f"The times under {quoted(header)} in {table.name} were not used: as seconds, a typical"
        f" answer took {median / _HOUR:,.1f} hours. If they are milliseconds, divide them by 1,000;"
        f" if they are seconds, give --column seconds={quoted(header)}."
    ), None


def _times(
    table: Table, roles: dict[str, str], request: Request
) -> tuple[Table, dict[str, pl.Series]]:
    """`time` orders a judge's repeats. `batch` is the date, where no column gives it."""
    head, moments = {}, {}
    for role in sorted({"date", "time"} & roles.keys()):
        table, moments[role] = _moments(table, roles, role, request)
    if (when := moments.get("time") or moments.get("date")) is not None:
        head["time"] = pl.Series(when.instant)
        if when.other is not None and not _same_order(when.instant, when.other):
            table = replace(table, order_question=_doubt(table, roles.get("time") or roles["date"]))
    if "batch" in roles:
        cells = table.columns[roles["batch"]]
        is_day = cells.dtype in (pl.Date, pl.Datetime)
        head["batch"] = cells.cast(pl.Date) if is_day else table.text(roles["batch"])
    elif (days := moments.get("date")) is not None and request.has_batches:
        numbers = pl.Series(np.floor(days.local / DAY), nan_to_null=True)
        if days.other is not None and numbers.drop_nulls().n_unique() > 1:
            raise InputError(_doubt(table, roles["date"]))
        head["batch"] = numbers.cast(pl.Int32).cast(pl.Date)
    return table, head


def drop_false_judge(table: Table, roles: dict[str, str], about: str, request: Request) -> None:
    """A column such as `name` describes the item or document, if each of those has just one."""
    if (
        "judge" in roles
        and not is_sure(roles, "judge", request.columns)
        and "judge" not in table.roles
    ):
        things, judges = table.frame([roles[about], roles["judge"]]).unique()
        is_attribute = things.is_unique().all() and judges.n_unique() > 1
        if request.is_truth or is_attribute:
            del roles["judge"]


def without_judges(table: Table, roles: Mapping[str, str], request: Request) -> Table:
    """A long table with no judge column is one judge's, unless some other column might be it."""
    if "judge" in roles or "judge" in request.columns or request.several or request.is_truth:
        return table
    unread = [
        header
        for header in table.columns
        if header not in roles.values()
        and not is_unnamed(header)
        and not is_prose(header)
        and header not in request.wanted_headers
    ]
    if unread and not _OUR_COLUMNS.intersection(map(header_key, unread)):
        raise table.refusal(
            f"it has no judge column. Name it, as in --column judge={quoted(unread[0])}; if one"
            f" judge gave all of this, give --column judge= with no header."
            + " If each judge has a column, give --layout judges."
            * (len(unread) > 1)
        )
    return one_judge(table)


def one_judge(table: Table) -> Table:
    """With the warning that nothing tells the judges apart."""
    return table.warning(
        f"{table.name} has no judge column, so all of it is read as the work of one judge. If"
        " several gave it, add a judge column, or name it with --column judge=HEADER."
    )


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
    is_later = name.lower() not in (
        "pre",
        "pretest",
        "pilot",
        "before",
        "test",
        "baseline",
        "original",
    )
    return [(is_later, ""), *((len(part) * part.isdigit(), part) for part in parts)]


def _moments(
    table: Table, roles: dict[str, str], role: str, request: Request
) -> tuple[Table, Moments | None]:
    """A time only orders repeats, so one that cannot be read is no reason to stop."""
    header = roles[role]
    moments = parse_moments(table.columns[header], order=request.dates)
    if not moments.unreadable.any() and not np.isnan(moments.instant).all():
        return table, moments
    if not moments.unreadable.any() or (
        not is_sure(roles, role, request.columns) and role not in table.roles
    ):
        del roles[role]
        return table, None
    index = int(moments.unreadable.argmax())
    problem = f"{quoted(table.text(header)[index])} under {quoted(header)} is not a date"
    if role == "date" and request.has_batches:
        raise table.error(
            index, f"{problem}. Write it as 2026-03-09, leave it empty, or rename the column."
        )
    counts, unreadable = parse_numbers(table.columns[header])
    if not unreadable.any():
        return table, Moments(counts, counts, unreadable, None)
    del roles[role]
    remedy = f"Write it as 2026-03-09 14:30, or give --column {role}= to keep the rows' order."
    question = table.error(index, f"{problem}, and the order of repeats depends on it. {remedy}")
    return replace(table, order_question=str(question)), None


def _same_order(first: Floats, second: Floats) -> bool:
    return np.array_equal(first.argsort(kind="stable"), second.argsort(kind="stable"))


def _doubt(table: Table, header: str) -> str:
    return (
        f"{table.name}: the dates under {quoted(header)} could have the day or the month first."
        " Give --dates day-first or --dates month-first."
    )


def check_told_apart(
    table: Table,
    roles: Mapping[str, str],
    request: Request,
    could_be: Sequence[str],
    read: Collection[str] = (),
) -> None:
    """A judge's rows that an unread column tells apart may be about different things.

    `could_be` are the roles that such a column might play, and `read` the columns of answers.
    """
    used = {*roles.values(), *read, *request.wanted_headers}
    free = [header for header in table.columns if header not in used and not is_prose(header)]
    is_said = request.keep or request.sets or table.keep_last or table.layout or table.fields
    if not free or is_said or ("judge" not in roles and request.unit not in roles):
        return
    named = (request.unit, "judge", "system", "variable", "repeat")
    keys = [distinct(table.columns[roles[role]])[0] for role in named if role in roles]
    groups = table.height - int(same_as_previous(keys, sort_order(keys)).sum())
    for header in free if groups < table.height else ():
        index, cells = distinct(table.columns[header])
        # Most of its values recur for each judge, as an answer's own id or time would not.
        is_crossed = 3 * groups * len(cells) <= 4 * table.height and groups > 1
        is_shared_id = may_name(header, "document") and 2 * len(cells) <= table.height
        if (is_crossed or is_shared_id) and not same_as_previous(
            [*keys, index], sort_order([*keys, index])
        ).any():
            remedy = "--sets" if "code" in roles else "--keep all"
            options = [
                f"--column {role}={quoted(header)}"
                for role in (*could_be, "repeat")
                if role not in roles
            ]
            if request.unit in roles:
                both = quoted(f"{roles[request.unit]}+{header}")
                options.insert(0, f"--column {request.unit}={both}")
            raise InputError(
                f"{table.name}: only {quoted(header)} tells a judge's rows apart. Say what it is,"
                f" with {' or '.join(options)}; or give {remedy} if it does not matter."
            )
