"""The small tables that go with judgments: judges, codebooks, rates, documents and searches."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from rejudge._data.origin import Origin
from rejudge._io import limits
from rejudge._io.cells.names import Context, cleaned, match_names, read_names, respelled
from rejudge._io.cells.numbers import read_numbers
from rejudge._io.edges import without_summaries
from rejudge._io.files.delimited import read_delimited, restored
from rejudge._io.files.frames import columns_table, from_values
from rejudge._io.files.json_records import Records, records_table
from rejudge._io.files.sources import Source, in_sentence, inputs_of
from rejudge._io.files.text import Text
from rejudge._io.files.workbook import Workbook, read_sheet
from rejudge._io.headers import find_header, find_roles, header_key, may_name
from rejudge._io.request import ReadOptions, Request, request_for
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, counted, listed, quoted

_NAMES = ("document", "judge", "code", "reviews", "mode", "variable")
_TITLES = {"code": "codebook", "query": "queries", "mode": "rates"}
_SEPARATORS = re.compile("[,;\t|]")
_TITLE_ROWS = 3
_TABLE_ENDINGS = (".csv", ".tsv", ".gz", ".zip")


@dataclass(frozen=True)
class Wanted:
    """The arguments of `load_table`."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    numbers: Sequence[str] = ()
    rest: bool = False
    like: Mapping[str, pl.Series] | None = None

    @property
    def title(self) -> str:
        """What such a table, or its sheet, is called."""
        return _TITLES.get(self.required[0], f"{self.required[0]}s")

    @property
    def may_be_a_list(self) -> bool:
        """Whether one column is enough."""
        return len(self.required) == 1


def load_table(
    source: Source,
    *,
    required: Sequence[str],
    optional: Sequence[str] = (),
    numbers: Sequence[str] = (),
    rest: bool = False,
    like: Mapping[str, pl.Series] | None = None,
    **reading: Unpack[ReadOptions],
) -> tuple[pl.DataFrame, Origin]:
    """Read a side table: its columns as text, or as `numbers`, and `_row`, each row's number.

    With one required column, it can also be a plain list, in Python or in a file with or without a
    header. `rest` keeps the other columns. `like` gives, for a column, names to spell alike.
    """
    wanted = Wanted(required, optional, numbers, rest, like)
    frame, origin = read_side_table(source, wanted, request_for("codings", reading))
    if origin.question is not None:
        raise InputError(origin.question)
    return frame, origin


def read_side_table(
    source: Source, wanted: Wanted, request: Request
) -> tuple[pl.DataFrame, Origin]:
    """The wanted columns under their own names, and `_row`."""
    table, roles, paths = _opened(source, wanted, request)
    if wanted.title == "rates":
        table = without_summaries(table)
    columns = {role: _column(table, role, header, wanted) for role, header in roles.items()}
    unread = [header for header in table.columns if header not in roles.values()]
    if wanted.rest:
        for header in [header for header in unread if header not in columns]:
            if wanted.title == "judges":
                table, columns[header] = _attribute(table, header, request)
            else:
                columns[header] = table.text(header)
    elif unread:
        table = table.noting(f"Did not use {listed(unread)}.")
    for role, known in (wanted.like or {}).items():
        columns[role] = _spelled_like(columns[role], known)
    read = f"Read {in_sentence(table.name)} ({table.format}): {counted(table.height, 'row')}."
    frame = pl.DataFrame({**columns, "_row": pl.Series(table.rows, dtype=pl.Int64)})
    if table.first_row_question is not None:
        first, judged = frame[wanted.required[0]][:1], (wanted.like or {}).get(wanted.required[0])
        if judged is not None and match_names(first, judged)[0] >= 0:
            table = replace(table, first_row_question=None)
    notes = (" ".join([read, *table.notes]),)
    return frame, Origin(paths, notes, table.warnings, question=table.first_row_question)


def _opened(
    source: Source, wanted: Wanted, request: Request
) -> tuple[Table, dict[str, str], tuple[Path, ...]]:
    what, find = f"The {wanted.title}", partial(_with_roles, wanted=wanted, request=request)
    if wanted.may_be_a_list and _is_values(source):
        cells = from_values(sorted(source, key=str) if isinstance(source, set) else list(source))
        return *find(
            columns_table(wanted.required, [cells], name=what, stem="", format="a list")
        ), ()
    one, *others = inputs_of(source, what)
    if others:
        raise InputError(f"{what} must be one file. Join the {len(others) + 1} that were given.")
    content = one.open(request.encoding)
    if isinstance(content, Workbook):
        usual = [wanted.title, f"{wanted.required[0]}s"]
        return *read_sheet(content, find, named=None, usual=usual), one.paths
    if isinstance(content, Text):
        content = _text_table(content, wanted, request)
    elif isinstance(content, Records):
        content = records_table(content)
    elif not isinstance(content, Table):
        raise InputError(
            f"{one.name} is a study database, or several files. Give a table of {wanted.title}."
        )
    return *find(content), one.paths


def _is_values(source: Source) -> bool:
    if isinstance(source, pl.Series | set | frozenset | range) or getattr(source, "ndim", 0) == 1:
        return True
    plain = (str, int, float, np.generic)
    return isinstance(source, list | tuple) and all(isinstance(value, plain) for value in source)


def _is_header(cell: str, wanted: Wanted, request: Request) -> bool:
    role = wanted.required[0]
    names = (wanted.title, f"{role}s", "name", "id", header_key(request.columns.get(role, role)))
    return may_name(cell, role) or header_key(cell) in names


def _text_table(text: Text, wanted: Wanted, request: Request) -> Table:
    """In a plain list, commas and quotes are the entries' own."""
    if not wanted.may_be_a_list:
        return read_delimited(text)
    first = _SEPARATORS.split(text.opening().lstrip().partition("\n")[0])
    has_header = any(_is_header(cell, wanted, request) for cell in first)
    if not text.name.lower().endswith(_TABLE_ENDINGS) and not (has_header and len(first) > 1):
        return _lines(text)
    table = read_delimited(text)
    return _lines(text) if table.overflow and has_header and len(first) == 1 else table


def _lines(text: Text) -> Table:
    limits.ROWS.check(text.data.count(b"\n"), text.name)
    lines = restored(pl.Series(text.data.decode().split("\n")))
    rows = lines.is_not_null().arg_true().to_numpy().astype(np.int32) + 1
    if not len(rows):
        raise InputError(f"{text.name} is empty. Write one entry a line.")
    first, rest = lines.drop_nulls()[0], lines.drop_nulls()[1:]
    table = Table(text.name, text.stem, f"a list, {text.encoding}", {first: rest}, rows[1:], "line")
    return replace(table, header=(first,), header_row=rows[0])


def _with_roles(table: Table, *, wanted: Wanted, request: Request) -> tuple[Table, dict[str, str]]:
    order = (*wanted.required, *wanted.optional)
    if wanted.may_be_a_list and len(table.columns) == 1:
        first = next(iter(table.header), None)
        if first is not None and not _is_header(first, wanted, request):
            table = _below_title(table, wanted) or _headless(table, first, wanted, request)
        return table, {order[0]: next(iter(table.columns))}
    asked = {role: request.columns.get(role, role) for role in order}
    chosen = {role: header for role, header in asked.items() if find_header(table.columns, header)}
    roles = find_roles(table, order, chosen)
    for role in wanted.required:
        if role not in roles:
            raise table.refusal(
                f"it has no {role} column. Add that header, or name it with --column {role}=HEADER."
            )
    table.check_width()
    return table, {role: roles[role] for role in order if role in roles}


def _below_title(table: Table, wanted: Wanted) -> Table | None:
    """The entries under a header that is not in the first row. A plain list has no title."""
    if table.row_noun == "line":
        return None
    role, cells = wanted.required[0], table.text(next(iter(table.columns))).head(_TITLE_ROWS)
    for place, cell in enumerate(cells):
        if header_key(cell or "") in (role, f"{role}s", wanted.title):
            return table.take(np.arange(table.height) > place).noting(
                f"Its header is {quoted(cell)}, in row {table.rows[place]}, below a title."
            )
    return None


def _headless(table: Table, first: str, wanted: Wanted, request: Request) -> Table:
    """A plain list has no header. In a table, `d1` above `d2` is none, but `Thema` may be one."""
    if table.row_noun != "line" and request.no_header is False:
        return table
    forms = table.headless().text("column 1").str.replace_all("[0-9]+", "0")
    is_like_others = "0" in forms[0] and forms[0] in forms[1:]
    table = table.headless().noting(f"Its first entry is {quoted(first)}.")
    if table.row_noun == "line" or is_like_others or request.no_header:
        return table
    return replace(
        table,
        first_row_question=f"{table.name}: its first row, {quoted(first)}, could be a header or an"
        f" entry. Give --header if it is a header. If not, add a row above it that says"
        f" {wanted.required[0]}.",
    )


def _column(table: Table, role: str, header: str, wanted: Wanted) -> pl.Series:
    if role in wanted.numbers:
        return pl.Series(read_numbers(table, header, "a number", signed=True), nan_to_null=True)
    cells = cleaned(table.text(header)) if role in _NAMES else table.text(header)
    if role in wanted.required and cells.null_count():
        row = cells.is_null().arg_true()[0]
        raise table.error(row, f"the {role} is empty. Fill it in, or remove the row.")
    return cells


def _attribute(table: Table, header: str, request: Request) -> tuple[Table, pl.Series]:
    """`High` and `high` are one group. The table gains a warning that says so."""
    named, warnings = respelled(
        read_names(table.text(header)),
        f"values of {quoted(header)}",
        lambda values: Context(values.ids, [np.arange(table.height)]),
        names=request.names,
    )
    cells = named.names.extend_constant(None, 1).gather(named.ids)
    return replace(table, warnings=(*table.warnings, *warnings)), cells


def _spelled_like(names: pl.Series, known: pl.Series) -> pl.Series:
    """A name is respelled only if the table does not hold the known spelling too."""
    found = match_names(names, known)
    is_taken = np.isin(found, found[names.is_in(known.implode()).to_numpy()])
    respelled = known.gather(np.maximum(found, 0)).alias(names.name)
    return respelled.zip_with(pl.Series((found >= 0) & ~is_taken), names)
