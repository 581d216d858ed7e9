"""Mechanical Turk's batch results: a row for each assignment, with its inputs and answers."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rejudge._io import limits
from rejudge._io.cells.numbers import parse_numbers
from rejudge._io.cells.text import distinct
from rejudge._io.exports.labelling.flat import Batch, Column, describes_plain_table, joined_value
from rejudge._io.exports.labelling.values import Value, codes
from rejudge._io.exports.records import decoded
from rejudge._io.headers import find_header, matching
from rejudge._io.request import Request
from rejudge._io.table import Table

_ANSWER, _INPUT, _PACKED = "Answer.", "Input.", "Answer.taskAnswers"
_NUMBERED = re.compile(r"(?P<before>.*?\D)[_.-]?(?P<number>\d+)(?P<after>(?:\..*)?)")
_DOCUMENT = "document in the HIT"
_ROLES = {"judge": "WorkerId", "seconds": "WorkTimeInSeconds"}


def recognises(table: Table) -> bool:
    """A batch that was cut down to a few columns is still one."""
    has_answers = any(header.startswith(_ANSWER) for header in table.columns)
    return has_answers and {"HITId", "WorkerId"} <= table.columns.keys()


def read(table: Table, request: Request) -> Batch | Table:
    """A HIT is a document, unless its inputs and answers are numbered alike."""
    table = _without_rejected(table, request)
    roles = {role: header for role, header in _ROLES.items() if header in table.columns}
    if describes_plain_table(table, request):
        return _plain(table, roles, request)
    table.check_width()
    table = _unpacked(table)
    inputs = [header for header in table.columns if header.startswith(_INPUT)]
    answers = {name: _column(table, name, options) for name, options in _questions(table).items()}
    items = _items(list(answers), inputs, request)
    aliases = {name.removeprefix(_ANSWER): _stem(name, items) for name in answers}
    aliases |= {name: _stem(name, items) for name in answers}
    aliases |= {stem.removeprefix(_ANSWER): stem for stem in list(aliases.values())}
    batch = Batch(table, {**roles, "document": "HITId"}, answers, "HITId", inputs, aliases)
    return _unstacked(batch, items, request) if items else batch


def _without_rejected(table: Table, request: Request) -> Table:
    """The requester fills in `Reject`, to be uploaded. A `--where` on the status decides alone."""
    if any(find_header(["AssignmentStatus"], one.header) for one in request.where):
        return table
    rejected = np.zeros(table.height, dtype=np.bool_)
    if "AssignmentStatus" in table.columns:
        rejected |= table.text("AssignmentStatus").eq_missing("Rejected").to_numpy()
    if "Reject" in table.columns:
        rejected |= table.text("Reject").is_not_null().to_numpy()
    return table.without(rejected, "rejected assignment")


def _plain(table: Table, roles: Mapping[str, str], request: Request) -> Table:
    """Without the batch's bookkeeping, which is mostly empty and could pass for answers."""
    named = {
        h
        for one in (*request.wanted_headers, *request.fields)
        for h in matching(table.columns, one)
    }
    named |= {"HITId", *roles.values()}
    columns = {
        header: cells
        for header, cells in table.columns.items()
        if header in named or header.startswith(_ANSWER)
    }
    return replace(table, columns=columns, header=(), roles={**roles, request.unit: "HITId"})


def _unpacked(table: Table) -> Table:
    """Crowd HTML forms may put all their answers in one cell, as JSON."""
    if _PACKED not in table.columns:
        return table
    index, cells = distinct(table.text(_PACKED))
    rows: list[dict[str, Any]] = [{} for _ in cells]
    for row, packed in zip(rows, map(decoded, cells), strict=True):
        for answers in packed if isinstance(packed, list) else [packed]:
            row |= _flattened(answers, _ANSWER[:-1]) if isinstance(answers, Mapping) else {}
    headers = dict.fromkeys(header for row in rows for header in row)
    limits.CELLS.check(len(headers) * table.height, table.name)
    return table.only(header for header in table.columns if header != _PACKED).adding(
        {h: pl.Series([row.get(h) for row in rows], dtype=pl.String)[index] for h in headers}
    )


def _flattened(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        is_text = value is None or isinstance(value, str)
        text = (value or None) if is_text else json.dumps(value)
        return {name: text and text.encode(errors="replace").decode()}
    return {k: v for key in value for k, v in _flattened(value[key], f"{name}.{key}").items()}


def _questions(table: Table) -> dict[str, dict[str, str]]:
    """Each question's columns. Buttons and boxes have one of true and false for each option."""
    questions: dict[str, dict[str, str]] = {}
    for header in (header for header in table.columns if header.startswith(_ANSWER)):
        cells = set(table.text(header).drop_nulls().unique().head(9).str.to_lowercase())
        name, _, option = header.rpartition(".")
        if not cells or not cells <= {"true", "false"} or name == _ANSWER[:-1]:
            questions[header] = {}
        elif option in ("on", name.removeprefix(_ANSWER)):
            # Each box has a name of its own, and all of them together are the answer.
            questions.setdefault(f"{_ANSWER}options", {})[header] = name.removeprefix(_ANSWER)
        else:
            questions.setdefault(name, {})[header] = option
    return questions


def _items(questions: Sequence[str], inputs: Sequence[str], request: Request) -> list[str]:
    """The numbers that both some input and some answer carry."""
    asked, shown = (
        dict.fromkeys(found["number"] for found in map(_NUMBERED.fullmatch, names) if found)
        for names in (questions, inputs)
    )
    is_whole = request.columns.get("document") in ("HITId", *inputs)
    return list(asked) if len(asked) > 1 and asked.keys() <= shown.keys() and not is_whole else []


def _stem(name: str, items: Sequence[str]) -> str:
    found = _NUMBERED.fullmatch(name)
    return found["before"] + found["after"] if found and found["number"] in items else name


def _unstacked(batch: Batch, items: Sequence[str], request: Request) -> Batch:
    """A row for each of a HIT's documents, with its inputs and answers under their stems."""
    table, height = batch.table, batch.table.height
    named = [name for name in batch.answers if name in request.fields]
    questions = _by_stem(named or list(batch.answers), items)
    empty = pl.repeat(None, height, dtype=pl.String, eager=True)

    def stacked(headers: Mapping[str, str]) -> pl.Series:
        return pl.concat([table.text(headers[n]) if n in headers else empty for n in items])

    own = {stem: stacked(headers) for stem, headers in _by_stem(batch.shown, items).items()}
    ids = [cells for stem, cells in own.items() if stem.lower().endswith("id")]
    numbered = pl.concat([(table.text("HITId") + f": {number}").alias("") for number in items])
    added = own | {_DOCUMENT: ids[0] if len(ids) == 1 else numbered}
    pattern = request.columns.get("document", "")
    for headers in list(_by_stem(matching(batch.shown, pattern), items).values())[:1]:
        added[pattern] = stacked(headers)
    if (seconds := batch.roles.get("seconds")) is not None:
        share = parse_numbers(table.columns[seconds])[0] / len(items)
        added[seconds] = pl.Series(np.tile(share, len(items)), nan_to_null=True)

    keep = np.any([cells.is_not_null().to_numpy() for cells in own.values()], axis=0)
    keep &= np.repeat([any(n in names for names in questions.values()) for n in items], height)
    answers = {}
    for stem, names in questions.items():
        values: list[Value | None] = [None]
        index = np.zeros((len(items), height), dtype=np.int32)
        for number, name in names.items():
            index[items.index(number)] = batch.answers[name].index + len(values)
            values += batch.answers[name].values
        answers[stem] = Column(values, index.ravel()[keep])
    long = table.gather(np.tile(np.arange(height), len(items))).adding(added).take(keep)
    long = long.noting(f"Each HIT holds up to {len(items)} documents, numbered as its inputs.")
    roles = {**batch.roles, "document": _DOCUMENT}
    return replace(batch, table=long, roles=roles, answers=answers, shown=())


def _by_stem(names: Sequence[str], items: Sequence[str]) -> dict[str, dict[str, str]]:
    """The names that carry an item's number: by what is left without it, then by the number."""
    stems: dict[str, dict[str, str]] = {}
    for name in names:
        if (found := _NUMBERED.fullmatch(name)) and found["number"] in items:
            stems.setdefault(_stem(name, items), {})[found["number"]] = name
    return stems


def _column(table: Table, name: str, options: Mapping[str, str]) -> Column:
    if not options:
        return Column.of(table.text(name), partial(joined_value, joint="|"))
    cells = [table.text(header).str.to_lowercase() for header in options]
    if len(cells) == 1:
        return Column.of(cells[0], codes)
    ticks = pl.DataFrame({str(n): column.eq_missing("true") for n, column in enumerate(cells)})
    patterns = ticks.select(pl.concat_str(pl.all().cast(pl.UInt8).cast(pl.String))).to_series()

    def ticked(pattern: str) -> Value | None:
        chosen = [one for one, tick in zip(options.values(), pattern, strict=True) if tick == "1"]
        return codes(*chosen) if chosen else None

    return Column.of(patterns, ticked)
