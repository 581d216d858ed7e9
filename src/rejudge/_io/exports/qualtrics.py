"""Qualtrics: a row of question numbers, a row of their wording, and in newer files one of JSON."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import polars as pl

from rejudge._io.headers import find_header, header_key
from rejudge._io.request import Request
from rejudge._io.table import Field, Table
from rejudge._runtime.errors import counted

_HEADER = re.compile(
    r"(?:(?P<loop>\d+)_)?(?P<name>.+?)(?:_(?P<choice>x?\d+))?(?:\((?P<old>\d+)\))?"
)
_EXTRA = re.compile(r".*_(?:TEXT|DO|DO_\d+|First Click|Last Click|Page Submit|Click Count)|DO-.*")
_BOOKKEEPING = re.compile(
    "(?:start|end|recorded)date|status|ipaddress|progress|durationinseconds|finished|responseid"
    "|responseset|recipient.*|external(?:data)?reference|location(?:l.*itude|accuracy)"
    r"|distributionchannel|userlanguage|q(?:recaptcha|relevantid|url).*|v(?:[1-9]|10)"
)
_NOT_REAL = "survey preview|survey test|spam|preview|test|imported preview|offline survey preview"
_NOT_REAL_CODES = ("1", "2", "8", "9", "12", "17")
_SEEN = "-99"


def is_qualtrics(table: Table) -> bool:
    """Its second row spells out the first."""
    if not {"responseid", "startdate", "v1"} & set(map(header_key, table.columns)):
        return False
    second = (str(cells[0]) for cells in table.columns.values() if table.height)
    return bool({"responseid", "startdate"} & set(map(header_key, second)))


def read_qualtrics(table: Table, request: Request) -> Table:
    """Group the columns into questions, and drop the rows that are not answers."""
    wording = {header: table.text(header)[0] or header for header in table.columns}
    is_legacy = "V1" in wording
    by_wording = {header_key(text): header for header, text in reversed(wording.items())}

    def column(name: str) -> str | None:
        return find_header(table.columns, name) or by_wording.get(name)

    first = table.text(next(iter(table.columns)))
    is_header = (
        first.str.contains("ImportId", literal=True).fill_null(False).to_numpy(writable=True)
    )
    is_header[0] = True
    table = _without_previews(
        table.take(~is_header), column("status"), column("distributionchannel")
    )
    fields = _fields(wording, "-" if is_legacy else " - ")
    for number, field in enumerate(fields):
        table, shown = _with_order_shown(table, field)
        fields[number] = replace(field, shown=shown)
    if request.fields:
        fields = [_by_wording(field, wording, request.fields) for field in fields]
    write_ins = [table.text(h) for h in table.columns if h.endswith("_TEXT")]
    if count := sum(int((cells != _SEEN).sum()) for cells in write_ins):
        table = table.noting(f"Left out the text of {counted(count, 'write-in')}.")
    roles = {
        "judge": column("responseid"),
        "time": column("recordeddate") or column("enddate") or column("startdate"),
        "seconds": column("durationinseconds"),
    }
    return replace(
        _with_seen_cells(table, fields, request),
        format=f"Qualtrics {table.format}",
        fields=tuple(fields),
        roles={role: header for role, header in roles.items() if header is not None},
    )


def _without_previews(table: Table, status: str | None, channel: str | None) -> Table:
    unreal = np.zeros(table.height, dtype=np.bool_)
    for header in filter(None, (status, channel)):
        cells = table.text(header).str.to_lowercase().fill_null("")
        unreal |= cells.is_in([*_NOT_REAL.split("|"), *_NOT_REAL_CODES]).to_numpy()
    return table.without(unreal, "response", " marked as a preview, a test or spam")


def _fields(wording: Mapping[str, str], dash: str) -> list[Field]:
    """`2_Q1_5` is choice 5 of question Q1, in the loop's second pass."""
    questions: dict[str, dict[str | None, list[str]]] = {}
    for header in wording:
        parts = _HEADER.fullmatch(header)
        if (
            parts
            and not _EXTRA.fullmatch(header)
            and not _BOOKKEEPING.fullmatch(header_key(header))
        ):
            passes = questions.setdefault(parts["name"], {})
            passes.setdefault(parts["loop"] or parts["old"], []).append(header)
    timers = [header for header in wording if header.endswith("_Page Submit")]
    fields = []
    for name, passes in questions.items():
        texts = {
            loop: [wording[h].split(dash) for h in headers] for loop, headers in passes.items()
        }
        stems = {loop: _stem(segments) for loop, segments in texts.items()}
        subjects = _subjects(stems, dash)
        for loop, headers in passes.items():
            labels = [dash.join(text[len(stems[loop]) :]).strip() for text in texts[loop]]
            if len(set(labels) - {""}) < len(headers):
                labels = headers
            own = [timer for timer in timers if loop is not None and timer.startswith(f"{loop}_")]
            fields.append(
                Field(
                    name,
                    dict(zip(headers, labels, strict=True)),
                    subjects[loop],
                    seconds=own[0] if len(own) == 1 else None,
                )
            )
    return fields


def _shared_start(texts: Sequence[list[str]]) -> list[str]:
    alike = takewhile(lambda segments: len(set(segments)) == 1, zip(*texts, strict=False))
    return [segments[0] for segments in alike]


def _stem(texts: Sequence[list[str]]) -> list[str]:
    """The wording that a question's columns share. What follows it names the choice."""
    shared = _shared_start(texts)
    return shared if len(texts) == 1 else shared[: min(map(len, texts)) - 1]


def _subjects(stems: Mapping[str | None, list[str]], dash: str) -> dict[str | None, str | None]:
    """What each pass of a loop was about: the part of the wording that changes between them."""
    texts = list(stems.values())
    before = len(_shared_start(texts)) if len(texts) > 1 else 0
    after = len(_shared_start([text[::-1] for text in texts]))
    subjects = {
        loop: dash.join(text[before : len(text) - after] if len(texts) > 1 else text[:1]).strip()
        for loop, text in stems.items()
    }
    are_distinct = len(set(subjects.values()) - {""}) == len(subjects)
    return {loop: subjects[loop] if loop and are_distinct else loop for loop in stems}


def _by_wording(field: Field, wording: Mapping[str, str], wanted: Sequence[str]) -> Field:
    """`--field` may give a question's wording instead of its number."""
    segments = [header_key(part) for part in wording[next(iter(field.labels))].split(" - ")[:-1]]
    name = next((name for name in wanted if header_key(name) in segments), None)
    return field if name is None or find_header([field.name], name) else replace(field, name=name)


def _with_order_shown(table: Table, field: Field) -> tuple[Table, dict[str, str]]:
    """The order is one column of labels or choice numbers joined by bars, or a column a choice."""
    parts = {header: header.rpartition("_") for header in field.labels}
    shown = {header: f"{stem}_DO_{choice}" for header, (stem, _, choice) in parts.items()}
    joined = f"{next(iter(parts.values()))[0]}_DO"
    if len(parts) > 1 and joined in table.columns:
        orders = [[n.strip() for n in (cell or "").split("|")] for cell in table.text(joined)]
        by_label = any(label in order for order in orders for label in field.labels.values())
        columns = dict(table.columns)
        del columns[joined]
        for header, label in field.labels.items():
            name = label if by_label else parts[header][2]
            places = [order.index(name) + 1 if name in order else None for order in orders]
            columns[shown[header]] = pl.Series(places, dtype=pl.Int64)
        table = replace(table, columns=columns)
    return table, shown if len(parts) > 1 and set(shown.values()) <= table.columns.keys() else {}


def _with_seen_cells(table: Table, fields: Sequence[Field], request: Request) -> Table:
    """-99 was seen and not answered: no rank, or no code. A chosen choice holds its label or 1."""
    columns = {}
    for field in fields:
        nothing = "0" if len(field.labels) > 1 else "[]"
        cells = {header: table.text(header) for header in field.labels}
        if request.kind == "codings" and len(cells) > 1:
            cells = _as_ticks(cells, field)
        for header, text in cells.items():
            columns[header] = text.replace(_SEEN, None if request.kind == "rankings" else nothing)
    return table.adding(columns)


def _as_ticks(cells: dict[str, pl.Series], field: Field) -> dict[str, pl.Series]:
    """Without -99, a choice is blank both when it is passed over and when it is not reached."""
    for header, text in cells.items():
        if not text.drop_nulls().is_in([_SEEN, "0", "1", field.labels[header]]).all():
            return {header: text.replace(_SEEN, "[]") for header, text in cells.items()}
    reached = pl.Series(np.any([text.is_not_null().to_numpy() for text in cells.values()], axis=0))
    return {header: text.set(reached & text.is_null(), "0") for header, text in cells.items()}
