"""Crowd platforms' exports, which are tables already and are read a column at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Ints
from rejudge._io.cells.text import distinct
from rejudge._io.exports.labelling.responses import Responses, questions_to_read
from rejudge._io.exports.labelling.values import READINGS, Value, codes, is_missing
from rejudge._io.exports.records import LeftOut, decoded
from rejudge._io.headers import find_header
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._io.where import rows_wanted
from rejudge._runtime.errors import InputError, counted, listed


@dataclass(frozen=True, eq=False)
class Column:
    """One question's answers: the distinct ones, where None is no answer, and each row's."""

    values: Sequence[Value | None]
    index: Ints

    @classmethod
    def of(cls, cells: pl.Series, read: Callable[[str], Value | None]) -> "Column":
        """`read` is given each distinct cell once."""
        index, written = distinct(cells)
        return cls([None if cell is None else read(cell) for cell in written], index)

    def given(self) -> list[Value]:
        """Those of the first rows, for how often each occurs, and then all the others."""
        later = np.setdiff1d(self.index[_SAMPLE:], self.index[:_SAMPLE])
        found = (self.values[at] for at in (*self.index[:_SAMPLE].tolist(), *later.tolist()))
        return [value for value in found if value is not None]


@dataclass(frozen=True, eq=False)
class Batch:
    """One file. `roles` gives the headers of the document, the judge and the time taken.

    shown: the headers of what the judges saw.
    """

    table: Table
    roles: Mapping[str, str]
    answers: Mapping[str, Column]
    id_key: str
    shown: Sequence[str] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)


_SAMPLE = 2000


def joined_value(cell: str, joint: str) -> Value | None:
    """Ticked boxes share a cell. An empty text box may be saved as {}."""
    found = decoded(cell)
    if isinstance(found, str):
        return codes(*filter(None, map(str.strip, found.split(joint))))
    if not found:
        return None
    is_names = isinstance(found, list) and all(isinstance(one, str) for one in found)
    return codes(*found) if is_names else Value("spans")


def describes_plain_table(table: Table, request: Request) -> bool:
    """Whether the options lay out a flat export's columns in some way of the user's own."""
    is_order = READINGS[request.kind].is_order
    if is_order and not (request.fields or request.columns or request.layout):
        raise InputError(
            f"{table.name}: it does not say which columns hold rankings. For pairs, give --column"
            " left=HEADER, right=HEADER and label=HEADER; for ranks, name their columns with"
            " --field. Labels are for rejudge code, and numbers for rejudge rate. Its last columns"
            f" are {listed(list(table.columns)[-12:], most=12)}."
        )
    usual = {"document", "judge", "code", "rating", "system", "variable", "repeat", "seconds"}
    has_layout = request.layout not in (None, "variables")
    return is_order or has_layout or bool(request.columns.keys() - usual)


def batch_tables(readings: Sequence[Batch | Table], request: Request) -> list[Table]:
    """A table for each file. One that is a table already stays as it is."""
    readings = [_wanted(one, request) if isinstance(one, Batch) else one for one in readings]
    batches = [one for one in readings if isinstance(one, Batch)]
    values: dict[str, list[Value]] = {}
    for batch in batches:
        for name, column in batch.answers.items():
            if given := column.given():
                values.setdefault(name, []).extend(given)
    files = [Responses(b.table, (), LeftOut(), b.id_key, aliases=b.aliases) for b in batches]
    has_sets, notes = questions_to_read(files, values, map(_contents, batches), request)
    return [
        _table(one, has_sets, request).noting(*notes) if isinstance(one, Batch) else one
        for one in readings
    ]


def _wanted(batch: Batch, request: Request) -> Batch:
    """`--where` comes first, since it may decide which questions there are."""
    if not request.where:
        return batch
    table = batch.table
    kept = rows_wanted(replace(table, rows=np.arange(table.height)), request)[0]
    answers = {
        name: replace(one, index=one.index[kept.rows]) for name, one in batch.answers.items()
    }
    return replace(batch, table=replace(kept, rows=table.rows[kept.rows]), answers=answers)


def _contents(batch: Batch) -> dict[str, dict[str, str | None]]:
    ids = batch.table.text(batch.roles["document"])
    first = batch.table.take(ids.is_first_distinct().to_numpy())
    rows = zip(*(first.text(h) for h in (batch.roles["document"], *batch.shown)), strict=True)
    return {key: dict(zip(batch.shown, cells, strict=True)) for key, *cells in rows}


def _table(batch: Batch, has_sets: Mapping[str, bool], request: Request) -> Table:
    table, role = batch.table, request.answer_role
    is_gold = np.zeros(table.height, dtype=np.bool_) if table.gold is None else table.gold
    may_be_set = READINGS[request.kind].may_be_set
    is_plain = may_be_set and not any(has_sets.values()) and not request.layout
    nothing = Column([None], np.zeros(table.height, dtype=np.int32))
    cells = {
        name: _cells(batch.answers.get(name, nothing), is_set, is_plain, is_gold, request)
        for name, is_set in has_sets.items()
    }
    answer = request.columns.get(role) or role
    named = set(map(partial(find_header, table.columns), request.wanted_headers)) - {answer}
    head = {r: table.columns[h] for r, h in batch.roles.items() if r not in request.columns}
    head |= {header: column for header, column in table.columns.items() if header in named}
    table = replace(table, columns=head, header=(), is_field_chosen=True)
    is_given = np.array([column.is_not_null().to_numpy() for column in cells.values()])
    if unanswered := int((~is_given & ~is_gold).sum()):
        table = table.noting(f"Left out {counted(unanswered, 'unanswered question')}.")
    if request.layout == "variables":
        return table.adding(cells).take(is_given.sum(axis=0) > 0)
    question, row = np.nonzero(is_given)
    table = table.gather(row).adding({answer: pl.concat(cells.values()).drop_nulls()})
    if len(cells) > 1:
        table = table.adding({"variable": pl.Series(list(cells)).gather(question)})
    layout = "list" if may_be_set and not is_plain else "long"
    return replace(table, layout=layout, single=is_plain or None)


def _cells(
    column: Column, is_set: bool, is_plain: bool, is_gold: Bools, request: Request
) -> pl.Series:
    """Null is no vote. Where others ticked several boxes, no answer is the empty set."""
    reading = READINGS[request.kind]

    def written(value: Value | None) -> str | None:
        if value is None or is_missing(value, request):
            return None
        return next(iter(value.names), None) if is_plain else reading.cell(value)

    absent = codes() if is_set and reading.may_be_set else None
    texts = [*(written(value or absent) for value in column.values), None]
    is_absent = np.array([value is None for value in column.values], dtype=np.bool_)[column.index]
    index = np.where(is_absent & is_gold, len(texts) - 1, column.index)
    return pl.Series(texts, dtype=pl.String).gather(index)
