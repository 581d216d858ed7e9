"""Mechanical Turk's batch results: a row for each assignment, with its inputs and answers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rejudge._io.exports.labelling.flat import describes_plain_table, long_table, sole_column
from rejudge._io.exports.labelling.responses import (
    Response,
    Responses,
    Value,
    codes,
    read_responses,
)
from rejudge._io.exports.records import LeftOut, Record, decoded, is_true, table_records
from rejudge._io.headers import find_header, matching
from rejudge._io.request import Request
from rejudge._io.table import Table

_ANSWER, _INPUT, _PACKED = "Answer.", "Input.", "Answer.taskAnswers"
_NUMBERED = re.compile(r"(?P<before>.*?\D)[_.-]?(?P<number>\d+)(?P<after>(?:\..*)?)")
_ROLES = {"judge": "WorkerId", "seconds": "WorkTimeInSeconds"}


def recognises(table: Table) -> bool:
    """A batch that was cut down to a few columns is still one."""
    has_answers = any(header.startswith(_ANSWER) for header in table.columns)
    return has_answers and {"HITId", "WorkerId"} <= table.columns.keys()


def read(table: Table, request: Request) -> Responses | Table:
    """A HIT is a document, unless its inputs and answers are numbered alike."""
    table = _without_rejected(table, request)
    roles = {role: header for role, header in _ROLES.items() if header in table.columns}
    if describes_plain_table(table, request):
        return _plain(table, roles, request)
    inputs = [header for header in table.columns if header.startswith(_INPUT)]
    answers = [header for header in table.columns if header.startswith(_ANSWER)]
    sole = None if _items(answers, inputs, request) else sole_column(table, answers, request, "|")
    if sole and not table.text(sole).str.contains("(?i)^(?:true|false)$").any():
        return long_table(table, sole, {**roles, "document": "HITId"}, request)
    wanted = filter(None, map(partial(find_header, table.columns), request.wanted_headers))
    records = table_records(table, ["HITId", *roles.values(), *inputs, *answers, *wanted])
    rows = [_unpacked(record) for record in records.objects]
    answers = list(dict.fromkeys(key for row in rows for key in row if key.startswith(_ANSWER)))
    questions = _questions(answers, rows)
    items = _items(list(questions), inputs, request)
    aliases = {name.removeprefix(_ANSWER): _stem(name, items) for name in questions}
    aliases |= {name: _stem(name, items) for name in questions}
    aliases |= {stem.removeprefix(_ANSWER): stem for stem in list(aliases.values())}
    if items:
        table = table.noting(
            f"Each HIT holds up to {len(items)} documents, numbered as its inputs."
        )
    responses = partial(
        _responses, questions=questions, items=items, inputs=inputs, request=request
    )
    return read_responses(
        table, rows, responses, request, id_key="HITId", absent="none", aliases=aliases
    )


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


def _unpacked(record: Record) -> Record:
    """Crowd HTML forms may put all their answers in one cell, as JSON."""
    if _PACKED not in record:
        return record
    row = dict(record)
    packed = row.pop(_PACKED)
    for answers in packed if isinstance(packed, list) else [packed]:
        row |= _flattened(answers, _ANSWER[:-1]) if isinstance(answers, Mapping) else {}
    return row


def _flattened(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        return {name: value}
    return {k: v for key in value for k, v in _flattened(value[key], f"{name}.{key}").items()}


def _questions(answers: Sequence[str], rows: Sequence[Record]) -> dict[str, dict[str, str]]:
    """Each question's columns. Buttons and boxes have one of true and false for each option."""
    questions: dict[str, dict[str, str]] = {}
    for header in answers:
        cells = {str(row[header]).lower() for row in rows if row.get(header) is not None}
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


def _responses(
    row: Record,
    *_: int | LeftOut,
    questions: Mapping[str, Mapping[str, str]],
    items: Sequence[str],
    inputs: Sequence[str],
    request: Request,
) -> Iterator[Response]:
    values = {name: _value(row, name, options) for name, options in questions.items()}
    seconds = row.get("WorkTimeInSeconds")
    if not items:
        content = {header: row[header] for header in inputs}
        given = {name: value for name, value in values.items() if value is not None}
        yield Response(row["HITId"], row["WorkerId"], given, None, seconds, False, row, content)
        return
    named = [name for name in questions if name in request.fields]
    for number in items:
        own = _of_item({header: row[header] for header in inputs}, number, items)
        given = _of_item({name: values[name] for name in named or values}, number, items)
        if any(cell is not None for cell in own.values()) and given:
            ids = [cell for name, cell in own.items() if name.lower().endswith("id")]
            pattern = request.columns.get("document", "")
            cells = [row[h] for h in matching(inputs, pattern) if _of_item({h: 0}, number, items)]
            yield Response(
                ids[0] if len(ids) == 1 else f"{row['HITId']}: {number}",
                row["WorkerId"],
                {name: value for name, value in given.items() if value is not None},
                seconds=None if seconds is None else float(seconds) / len(items),
                extra={**row, **own, **({pattern: cells[0]} if cells else {})},
            )


def _of_item(cells: Record, number: str, items: Sequence[str]) -> dict[str, Any]:
    """The cells that carry this number, under their names without it."""
    return {
        _stem(name, items): cell
        for name, cell in cells.items()
        if (found := _NUMBERED.fullmatch(name)) and found["number"] == number
    }


def _value(row: Record, name: str, options: Mapping[str, str]) -> Value | None:
    if options:
        ticked = [option for header, option in options.items() if is_true(row.get(header))]
        if len(options) == 1 and row.get(next(iter(options))) is not None:
            return codes("true" if ticked else "false")
        return codes(*ticked) if ticked else None
    cell = decoded(row.get(name))
    # An empty text box is saved as {}.
    if cell in (None, "", {}, []):
        return None
    if isinstance(cell, list | dict):
        is_names = isinstance(cell, list) and all(isinstance(one, str) for one in cell)
        return codes(*cell) if is_names else Value("spans")
    return codes(*str(cell).split("|"))
