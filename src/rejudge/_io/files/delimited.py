"""CSV and its kin."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import polars as pl

from rejudge._data.formulas import unguarded
from rejudge._io import limits
from rejudge._io.cells.text import trimmed
from rejudge._io.files.grid import grid_table
from rejudge._io.files.text import Text
from rejudge._io.headers import is_known
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError

_FORMATS = {",": "CSV", ";": "CSV with semicolons", "\t": "TSV", "|": "CSV with bars"}
_DECLARED = re.compile(rb'"?sep=([,;\t|])"?[,;\t ]*\n', re.IGNORECASE)
_QUOTED = re.compile(r'(?<![^,;\t|\n ])"[^"]*+(?:""[^"]*+)*+"')
_SNIFFED_LINES = 30
_SNIFFED_MARKS = 200
_MEASURED_ROWS = 100


def read_delimited(text: Text) -> Table:
    """Rows are numbered as a spreadsheet would, and text that we guarded is restored."""
    limits.ROWS.check(text.data.count(b"\n") - 1, text.name)
    declared = _DECLARED.match(text.data)
    separator = declared[1].decode() if declared else _separator(text.opening())
    if declared:
        text = replace(text, data=text.data[declared.end() - 1 :])
    if not _has_regular_quotes(text.data, separator):
        text = replace(text, data=_requoted(text, separator))
    widths = list(islice(_widths(text.data, separator), _MEASURED_ROWS))
    try:
        grid = _grid(text, separator, max(widths, default=1))
    except pl.exceptions.PolarsError:
        # Some later row is longer than any of the first.
        grid = _grid(text, separator, max(_widths(text.data, separator)))
    form = f"{_FORMATS[separator]}, {text.encoding}"
    table = grid_table(grid, name=text.name, stem=text.stem, format=form, widths=widths)
    return replace(table, decimal_comma=separator == ";")


def restored(cells: pl.Series) -> pl.Series:
    """Trimmed, and without the apostrophe that keeps a spreadsheet from running text."""
    cells = trimmed(cells)
    if cells.str.starts_with("'").any():
        return cells.to_frame().select(unguarded(pl.first())).to_series()
    return cells


def _separator(opening: str) -> str:
    """The sniffer is shown the table without its title and quoted text, which mislead it."""
    lines = [line for line in _QUOTED.sub("x", opening).split("\n") if line.strip()]
    lines = lines[:_SNIFFED_LINES]
    marks = "".join(mark for mark in _FORMATS if any(mark in line for line in lines))
    for index, line in enumerate(lines):
        if sum(map(is_known, re.split("[,;\t|]", line))) >= (2 if index else 1):
            lines, marks = lines[index:], "".join(mark for mark in marks if mark in line)
            break
    if len(marks) > 1:
        bare = ("x".join(re.findall(f"[{marks}]", line)[:_SNIFFED_MARKS]) for line in lines)
        with suppress(csv.Error):
            return csv.Sniffer().sniff("\n".join(f"x{line}x" for line in bare), marks).delimiter
    return max(marks, key=lambda mark: sum(mark in line for line in lines), default=",")


def _has_regular_quotes(data: bytes, separator: str) -> bool:
    """Whether quotes only ever enclose whole cells, as polars requires."""
    inside = f"[^{separator}\n]"
    cell = f'[^"]*+(?<!{inside})"[^"]*+(?:""[^"]*+)*+"(?!{inside})'
    return b'"' not in data or re.fullmatch(f'(?:{cell})*+[^"]*+'.encode(), data) is not None


def _requoted(text: Text, separator: str) -> bytes:
    """Hand-typed quotes, as in `5" disk` or after a space, made regular."""
    lines = [f"{line}\n" for line in text.data.decode().split("\n")]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    output = io.StringIO()
    writer = csv.writer(output, delimiter=separator, lineterminator="\n")
    done = 0
    try:
        for row in reader:
            if reader.line_num > done + 1:
                spanned = lines[done : reader.line_num]
                next(csv.reader(spanned, reader.dialect, strict=True))
            writer.writerow(row)
            done = reader.line_num
    except csv.Error:
        raise InputError(
            f"{text.name}, line {done + 1}: a double quote opens and is not closed. Close it, or"
            ' write a quote that is part of the text as "".'
        ) from None
    return output.getvalue().encode()


def _widths(data: bytes, separator: str) -> Iterator[int]:
    """The number of cells in each row, given regular quotes."""
    width, quoted = 1, 0
    for line in io.BytesIO(data):
        pieces = line.split(b'"')
        width += b"".join(pieces[quoted::2]).count(separator.encode())
        quoted = (quoted + len(pieces) - 1) % 2
        if not quoted:
            yield width
            width = 1


def _grid(text: Text, separator: str, width: int) -> pl.DataFrame:
    limits.COLUMNS.check(width, text.name)
    limits.CELLS.check(width * text.data.count(b"\n"), text.name)
    header = separator.join(f"c{number}" for number in range(width))
    columns = pl.read_csv(
        b"\n".join([header.encode(), text.data]), separator=separator, infer_schema=False
    ).get_columns()
    for number in range(width):
        columns[number] = restored(columns[number]).rechunk()
    return pl.DataFrame(columns)
