"""Tables in which a row holds whole judgments: finding their questions, and stacking them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._io.cells.numbers import read_numbers
from rejudge._io.cells.text import as_text
from rejudge._io.headers import find_header, is_prose
from rejudge._io.layouts.head import read_head
from rejudge._io.request import Request
from rejudge._io.table import Field, Table
from rejudge._io.tidy import Tidy, tidy_from
from rejudge._runtime.errors import InputError, counted, listed, quoted

_PREFIXED = re.compile(r"(?P<name>rank|score)(?:[_.:] ?| - )(?P<label>\D.*)", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<label>.+?)[ _.](?P<name>rank|score)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Answers:
    """The answers to one question: a judgment for each row of the table where `given`.

    `row`, `names`, `rank` and `shown` have an entry for each item or code named.
    """

    label: str
    headers: tuple[str, ...]
    given: Bools
    row: Ints
    names: pl.Series
    rank: Floats | None = None
    shown: Floats | None = None
    seconds: str | None = None


def _fields_of(table: Table, used: Collection[str]) -> list[Field]:
    """An export's questions, or else `Question [label]` groups and then each other column."""
    if table.fields is not None:
        return [field for field in table.fields if not set(field.labels) & set(used)]
    groups: dict[str, dict[str, str]] = {}
    for header in table.columns:
        if header not in used and (parts := _group_and_label(header)):
            groups.setdefault(parts[0], {})[header] = parts[1]
    fields = [Field(name, labels) for name, labels in groups.items() if len(labels) > 1]
    taken = {*used, *(header for field in fields for header in field.labels)}
    return fields + [single(header) for header in table.columns if header not in taken]


def single(header: str) -> Field:
    """A question that has one column."""
    return Field(header, {header: header})


def named_headers(table: Table, request: Request) -> set[str]:
    """The columns that `--field` names, which hold answers whatever they are called."""
    return {header for name in request.fields if (header := find_header(table.columns, name))}


def questions(table: Table, used: Collection[str], request: Request) -> list[Field]:
    """Those that `--field` names, by their name or by one column's header; or else all."""
    fields = _fields_of(table, set(used))
    if not request.fields:
        return [field for field in fields if not is_prose(field.name)]
    chosen = []
    names = dict.fromkeys(field.name for field in fields)
    for wanted in request.fields:
        if (name := find_header(names, wanted)) is not None:
            chosen += [field for field in fields if field.name == name]
        elif (header := find_header(table.columns, wanted)) is not None:
            chosen.append(single(header))
        else:
            raise InputError(
                f"{table.name} has no question or column {quoted(wanted)}. Give --field one of"
                f" {listed(names, most=12)}."
            )
    return chosen


def stack_answers(
    table: Table,
    layout: str,
    answers: Sequence[Answers],
    roles: dict[str, str],
    request: Request,
    *,
    label_as: str | None = None,
    settled: bool = False,
) -> Tidy:
    """`label_as` is the column of the head, `unit` or `judge`, that the answers' labels fill."""
    table, head = read_head(table, roles, request)
    given = np.array([one.given for one in answers])
    if (blank := int((~given).sum())) and label_as != "judge":
        table = table.noting(f"Left out {counted(blank, 'empty answer')}.")
    if "judge" not in head and label_as != "judge" and not (request.several or request.is_truth):
        table, head = _with_anonymous_judges(table, head)
    which, rows = np.nonzero(given)
    head = _with_seconds(table, head[rows], answers, which, rows)
    if label_as is not None:
        labels = pl.Series([one.label for one in answers], dtype=pl.String).gather(which)
        if label_as in head:
            labels = as_text(head[label_as]) + ": " + labels
        head = head.with_columns(labels.alias(label_as))
    number = (np.cumsum(given) - 1).reshape(given.shape)
    body = pl.concat(map(_body, answers, number), how="diagonal", rechunk=True)
    read = [header for one in answers for header in (*one.headers, one.seconds or "")]
    return tidy_from(table, layout, head, body, roles=roles, read=read, settled=settled)


def _body(answers: Answers, number: Ints) -> pl.DataFrame:
    columns = {"owner": number[answers.row], "name": as_text(answers.names)}
    numbers = {"rank": answers.rank, "shown": answers.shown}
    body = pl.DataFrame(columns | {name: x for name, x in numbers.items() if x is not None})
    return body.filter(pl.Series(answers.given[answers.row]))


def _with_anonymous_judges(table: Table, head: pl.DataFrame) -> tuple[Table, pl.DataFrame]:
    if "unit" in head and head["unit"].n_unique() == head.height:
        return table.noting("No column names the judge, so this is one judge's work."), head
    table = table.noting(f"No column names the judge, so each {table.row_noun} is another judge.")
    number = pl.col("row").cast(pl.String).str.zfill(len(str(table.rows.max(initial=0))))
    return table, head.with_columns(judge=f"{table.row_noun} " + number)


def _with_seconds(
    table: Table, head: pl.DataFrame, answers: Sequence[Answers], which: Ints, rows: Ints
) -> pl.DataFrame:
    """A question's own time where it has one, or else an even share of its row's."""
    if "seconds" not in head and not any(one.seconds for one in answers):
        return head
    seconds = np.full(len(rows), np.nan)
    if "seconds" in head:
        seconds = head["seconds"].to_numpy() / np.bincount(rows, minlength=1)[rows]
    for number, one in enumerate(answers):
        if one.seconds is not None:
            own = read_numbers(table, one.seconds, "a time in seconds", signed=True)
            seconds[which == number] = np.where(own < 0, np.nan, own)[one.given]
    return head.with_columns(seconds=pl.Series(seconds))


def _group_and_label(header: str) -> tuple[str, str] | None:
    if header.endswith("]"):
        depth = 0
        for at in range(len(header) - 1, 0, -1):
            depth += (header[at] == "]") - (header[at] == "[")
            if depth == 0:
                return header[:at].strip(), header[at + 1 : -1].strip()
    found = _PREFIXED.fullmatch(header) or _SUFFIXED.fullmatch(header)
    return (found["name"], found["label"]) if found else None


def as_survey(table: Table, tool: str, used: Collection[str], **roles: str | None) -> Table:
    """A survey tool's export, whose columns other than `used` are its questions."""
    return replace(
        table,
        format=f"{tool} {table.format}",
        fields=tuple(_fields_of(table, used)),
        roles={role: header for role, header in roles.items() if header is not None},
    )
