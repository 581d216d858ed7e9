"""From a file's content to a table, by way of the tool that wrote it."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from rejudge._io.exports import (
    arena,
    argilla,
    google_forms,
    label_studio,
    limesurvey,
    microsoft_forms,
    preflib,
    prodigy,
    qualtrics,
    trec,
)
from rejudge._io.files.delimited import read_delimited
from rejudge._io.files.json_records import Records, records_table
from rejudge._io.files.text import Text
from rejudge._io.request import OtherKindError, Request
from rejudge._io.table import Table

_TEXTS = ((preflib.is_preflib, preflib.read_preflib), (trec.is_trec, trec.read_trec))
_RECORDS = (
    (label_studio.is_label_studio, label_studio.read_label_studio),
    (argilla.is_argilla, argilla.read_argilla),
    (prodigy.is_prodigy, prodigy.read_prodigy),
)
_TABLES = (
    (qualtrics.is_qualtrics, qualtrics.read_qualtrics),
    (microsoft_forms.is_microsoft_forms, microsoft_forms.read_microsoft_forms),
    (limesurvey.is_limesurvey, limesurvey.read_limesurvey),
    (arena.is_arena, arena.read_arena),
    (google_forms.is_google_forms, google_forms.read_google_forms),
)


def judgments_table(content: Table | Text | Records, request: Request) -> Table:
    """An export with its traps dealt with, or any other table as it is."""
    if isinstance(content, Text):
        for is_format, read_text in _TEXTS:
            if is_format(content):
                if request.kind != "rankings":
                    raise OtherKindError.holding(content.name, "rankings")
                return read_text(content)
        content = read_delimited(content)
    keys = content.keys() if isinstance(content, Records) else list(content.columns)
    for is_tool, read_records in _RECORDS:
        if is_tool([str(key) for key in keys]):
            return read_records(
                content if isinstance(content, Records) else _records(content), request
            )
    table = records_table(content) if isinstance(content, Records) else content
    for is_export, read_table in _TABLES:
        if table.columns and is_export(table):
            return read_table(table, request)
    return table


def _records(table: Table) -> Records:
    """A labelling tool's records, after a trip through a frame, Parquet or CSV."""
    table.check_width()
    columns = [map(_decoded, table.text(header)) for header in table.columns]
    objects: list[Mapping[str, Any]] = [
        dict(zip(table.columns, row, strict=True)) for row in zip(*columns, strict=True)
    ]
    return Records(table.name, table.stem, table.format, objects)


def _decoded(cell: str | None) -> Any:
    if cell is None or not cell.startswith(("[", "{")):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return cell


def judgments_tables(contents: Iterable[Table | Text | Records], request: Request) -> list[Table]:
    """A table for each of several files."""
    return [judgments_table(content, request) for content in contents]


def archive_records(data: bytes, name: str, stem: str) -> Records | None:
    """The records in a zip file that is one tool's export, or None for any other."""
    return None
