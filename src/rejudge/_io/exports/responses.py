"""What the labelling tools share: records that hold several people's answers to named questions."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rejudge._io.cells.lists import Groups
from rejudge._io.files.frames import columns_table, from_values
from rejudge._io.files.json_records import Records
from rejudge._io.headers import find_header
from rejudge._io.request import Kind, OtherKindError, Request
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, counted, listed, quoted

LeftOut = Counter[str]


@dataclass(frozen=True)
class Value:
    """One answer. `kind` is None for a plain list, which could be a ranking or a set of codes."""

    kind: Kind | None
    groups: Groups
    shown: list[str] | None = None


@dataclass(frozen=True)
class Response:
    """One person's answers about one record. `extra` holds the record's other plain values."""

    subject: object
    judge: object
    values: Mapping[str, Value]
    time: object = None
    seconds: object = None
    gold: bool = False
    extra: Mapping[str, Any] | None = None


Reader = Callable[[Mapping[str, Any], int, LeftOut], Iterable[Response]]


def responses_table(
    records: Records,
    request: Request,
    tool: str,
    read: Reader,
    *,
    absent_is_none: bool = False,
) -> Table:
    """`read` gives a record's responses, and counts by noun what it leaves out.

    `absent_is_none`: the tool saves nothing for a question in which nothing was ticked.
    """
    left_out = LeftOut()
    responses = list(_responses(records, tool, read, left_out))
    fields = _fields(records.name, [response for _, response in responses], request)
    rows = [
        (number, row)
        for number, response in responses
        for row in _rows(response, fields, request, left_out, absent_is_none=absent_is_none)
    ]
    headers = list(dict.fromkeys(h for _, row in rows for h in row if row[h] is not None))
    gold = np.array([row.pop("gold") for _, row in rows], dtype=np.bool_)
    headers = [header for header in headers if header != "gold"]
    columns = (from_values([row.get(header) for _, row in rows]) for header in headers)
    table = columns_table(
        headers, columns, name=records.name, stem=records.stem, format=f"{tool} {records.format}"
    )
    table = replace(
        table,
        rows=np.array([number for number, _ in rows], dtype=np.int32),
        row_noun="record",
        layout="list",
        gold=gold,
        is_field_chosen=True,
    )
    notes = [f"Read the question{'s' * (len(fields) > 1)} {listed(fields)}."] if any(fields) else []
    if left_out := +left_out:
        notes.append(f"Left out {'; '.join(counted(n, noun) for noun, n in left_out.items())}.")
    return table.noting(*notes)


def _responses(
    records: Records, tool: str, read: Reader, left_out: LeftOut
) -> Iterator[tuple[int, Response]]:
    for number, record in enumerate(records.objects, start=1):
        try:
            yield from [(number, response) for response in read(record, number, left_out)]
        except (KeyError, IndexError, TypeError, AttributeError, ValueError):
            raise InputError(
                f"{records.name}, record {number}: this is not as {tool} writes it. Export it"
                " again."
            ) from None


def _fields(name: str, responses: list[Response], request: Request) -> list[str]:
    """The questions that `--field` names, or else the only one that fits."""
    values: dict[str, list[Value]] = {}
    for response in responses:
        for field, value in response.values.items():
            values.setdefault(field, []).append(value)
    fitting = [
        f for f, found in values.items() if all(v.kind in (None, request.kind) for v in found)
    ]
    if not values:
        raise InputError(f"{name} holds no choices or rankings. Export it once some are submitted.")
    if not fitting:
        raise OtherKindError.holding(name, "codings" if request.kind == "rankings" else "rankings")
    chosen = [find_header(fitting, wanted) for wanted in request.fields]
    if None in chosen:
        raise InputError(
            f"{name} has no question {quoted(request.fields[chosen.index(None)])} that holds"
            f" {request.kind}. Give --field one of {listed(fitting, most=12)}."
        )
    if not chosen and len(fitting) > 1:
        raise InputError(
            f"{name} has several questions: {listed(fitting, most=12)}. Choose one with --field."
        )
    return [field for field in chosen if field is not None] or fitting


def _rows(
    response: Response,
    fields: list[str],
    request: Request,
    left_out: LeftOut,
    *,
    absent_is_none: bool,
) -> Iterable[dict[str, Any]]:
    """Several questions are several rankings, or one coding with codes such as `mood: calm`."""
    extra = response.extra or {}
    row = {
        request.unit: response.subject,
        "judge": response.judge,
        "timestamp": response.time,
        "seconds": response.seconds,
        "gold": response.gold,
        **{header: extra.get(header) for header in request.columns.values() if header in extra},
    }
    values = {field: response.values[field] for field in fields if field in response.values}
    if not values and (request.kind == "rankings" or not absent_is_none):
        left_out["unanswered question"] += 1
    elif request.kind == "codings":
        codes = [
            code if len(fields) == 1 else f"{field}: {code}"
            for field, value in values.items()
            for group in value.groups
            for code in group
        ]
        yield row | {"code": json.dumps(codes)}
    else:
        for field, value in values.items():
            question = response.subject if len(fields) == 1 else f"{response.subject}: {field}"
            shown = None if value.shown is None else json.dumps(value.shown)
            yield row | {"question": question, "ranking": json.dumps(value.groups), "shown": shown}


def names_in(values: object) -> list[str]:
    """A list's entries as text. Anything but a list of plain values is a mistake."""
    if not isinstance(values, list) or any(isinstance(one, dict | list | None) for one in values):
        raise TypeError
    return list(map(str, values))
