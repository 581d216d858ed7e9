"""The small tables that go with judgments: judges, codebooks, rates, documents and searches."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from rejudge._data.origin import Origin
from rejudge._readers import limits
from rejudge._readers.cells.names import cleaned, match_names
from rejudge._readers.cells.numbers import read_numbers
from rejudge._readers.files.delimited import read_delimited, restored
from rejudge._readers.files.frames import columns_table, from_values
from rejudge._readers.files.json_records import Records, records_table
from rejudge._readers.files.sources import Content, Input, Source, inputs_of
from rejudge._readers.files.text import Text
from rejudge._readers.files.workbook import Workbook
from rejudge._readers.headers import find_header, find_roles, header_key, is_known
from rejudge._readers.request import Request
from rejudge._readers.sheets import read_sheet
from rejudge._readers.study_database import StudyAnswers
from rejudge._readers.table import Table
from rejudge._runtime.errors import InputError, counted, listed, quoted

_NAMES = ("document", "judge", "code", "reviews", "mode")
_SHEETS = {
    "code": "codebook",
    "judge": "judges",
    "query": "queries",
    "document": "documents",
    "mode": "rates",
}


def read_side_table(
    source: Source,
    request: Request,
    *,
    required: Sequence[str],
    optional: Sequence[str],
    numbers: Sequence[str],
    rest: bool,
    like: Mapping[str, pl.Series],
) -> tuple[pl.DataFrame, Origin]:
    """See `load_table`."""
    what = f"The {_SHEETS.get(required[0], 'table')}"
    find = partial(_with_roles, request=request, required=required, optional=optional)
    if len(required) == 1 and _is_values(source):
        values = sorted(source, key=str) if isinstance(source, set | frozenset) else list(source)
        table = columns_table(required, [from_values(values)], name=what, stem="", format="a list")
        paths, (table, roles) = (), find(table)
    else:
        inputs = inputs_of(source, what)
        if len(inputs) > 1:
            raise InputError(f"{what} must be one file. Join the {len(inputs)} that were given.")
        content, paths = inputs[0].open(request.encoding), inputs[0].paths
        if isinstance(content, Workbook):
            usual = [_SHEETS.get(required[0], ""), f"{required[0]}s"]
            table, roles = read_sheet(content, find, named=None, usual=usual)
        else:
            table, roles = find(_table(content, inputs[0], request, required))
    columns = {
        role: _column(table, role, header, role in numbers, role in required)
        for role, header in roles.items()
    }
    unread = [header for header in table.columns if header not in roles.values()]
    if rest:
        columns |= {h: table.text(h) for h in unread if h not in columns and h != "_row"}
    elif unread:
        table = table.noting(f"Did not use {listed(unread)}.")
    for role, known in like.items():
        columns[role] = _spelled_like(columns[role], known)
    read = f"Read {table.name if paths else table.name.lower()} ({table.format}): {counted(table.height, 'row')}."
    frame = pl.DataFrame({**columns, "_row": pl.Series(table.rows, dtype=pl.Int64)})
    return frame, Origin(paths, (" ".join([read, *table.notes]),), table.warnings)


def _is_values(source: Source) -> bool:
    if isinstance(source, pl.Series | set | frozenset | range) or getattr(source, "ndim", 0) == 1:
        return True
    plain = (str, int, float, np.generic)
    return isinstance(source, list | tuple) and all(isinstance(value, plain) for value in source)


def _table(content: Content, source: Input, request: Request, required: Sequence[str]) -> Table:
    if isinstance(content, StudyAnswers):
        raise InputError(
            f"{source.name} is a study database. Give a table with a {required[0]} column."
        )
    if isinstance(content, Records):
        table = records_table(content)
        is_list = list(table.columns) == ["item"] and len(required) == 1
        return replace(table, columns={required[0]: table.columns["item"]}) if is_list else table
    if not isinstance(content, Text):
        return content  # type: ignore[return-value]
    if len(required) > 1:
        return read_delimited(content)
    first = content.opening().lstrip().partition("\n")[0]
    has_header = any(map(is_known, re.split('[,;\t|"]', first))) or required[0] in request.columns
    is_plain = Path(source.name).suffix.lower() not in (".csv", ".tsv", ".gz", ".zip")
    # Quotes and commas in a plain list are the text's own.
    if is_plain and (not has_header or (is_known(first) and not re.search("[,;\t|]", first))):
        return _lines(content)
    table = read_delimited(content)
    if (
        len(table.columns) > 1
        and sum(cell is not None for cell in table.header) == 1
        and is_known(table.header[0])
    ):
        return _lines(content)
    return table


def _lines(text: Text) -> Table:
    limits.ROWS.check(text.data.count(b"\n"), text.name)
    lines = restored(pl.Series(text.data.decode().split("\n")))
    rows = lines.is_not_null().arg_true().to_numpy().astype(np.int32) + 1
    if not len(rows):
        raise InputError(f"{text.name} is empty. Write one entry a line.")
    first, rest = lines.drop_nulls()[0], lines.drop_nulls()[1:]
    form = f"a list, {text.encoding}"
    return Table(text.name, text.stem, form, {first: rest}, rows[1:], "line", (first,), rows[0])


def _with_roles(
    table: Table, *, request: Request, required: Sequence[str], optional: Sequence[str]
) -> tuple[Table, dict[str, str]]:
    exact = [role for role in (*required, *optional) if role in table.columns]
    chosen = {role: role for role in exact} | {
        role: header
        for role, header in request.columns.items()
        if role in (*required, *optional) and find_header(table.columns, header)
    }
    roles = find_roles(table, (*required, *optional), chosen)
    if len(required) == 1 and required[0] not in roles and len(table.columns) == 1:
        if (
            table.header
            and not is_known(table.header[0])
            and header_key(table.header[0] or "")
            not in (f"{required[0]}s", _SHEETS.get(required[0]))
        ):
            table = table.headless().noting(
                f"It has no header, so {quoted(table.header[0])} is its first entry."
            )
        roles[required[0]] = next(iter(table.columns))
    for role in required:
        if role not in roles:
            raise table.refusal(
                f"it has no {role} column. Add that header, or name it with --column {role}=HEADER."
            )
    table.check_width()
    return table, {role: roles[role] for role in (*required, *optional) if role in roles}


def _column(table: Table, role: str, header: str, is_number: bool, is_required: bool) -> pl.Series:
    if is_number:
        return pl.Series(read_numbers(table, header, "a number", signed=True), nan_to_null=True)
    cells = cleaned(table.text(header)) if role in _NAMES else table.text(header)
    if is_required and cells.null_count():
        raise table.error(
            cells.is_null().arg_true()[0], f"the {role} is empty. Fill it in, or remove the row."
        )
    return cells


def _spelled_like(names: pl.Series, known: pl.Series) -> pl.Series:
    found = match_names(names, known)
    is_taken = pl.Series(np.isin(found, found[names.is_in(known.implode()).to_numpy()]))
    respelled = known.gather(np.maximum(found, 0)).alias(names.name)
    return respelled.zip_with(pl.Series(found >= 0) & ~is_taken, names)
