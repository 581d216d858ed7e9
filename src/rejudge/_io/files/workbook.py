"""xlsx workbooks, and choosing a sheet."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import polars as pl

from rejudge._io import limits
from rejudge._io.cells.text import trimmed
from rejudge._io.files.grid import grid_table
from rejudge._io.files.packed import chunks, opened_zip
from rejudge._io.headers import find_header
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, listed, quoted

_FILLED_COLUMN = re.compile(rb' r="([A-Z]+)[0-9]+"[^>/]{0,200}>')
_FILLED_ROW = re.compile(rb' r="[A-Z]+([0-9]{1,12})"[^>/]{0,200}>')
# Excel stores a control character as its number, in this form.
_ESCAPED = {f"_x{code:04X}_": chr(code) for code in (*range(32), ord("_"))}
_Read = TypeVar("_Read")


class Workbook:
    """A workbook's sheets, each read when it is asked for."""

    def __init__(self, data: bytes, *, name: str, stem: str) -> None:
        import fastexcel

        self.name, self._stem = name, stem
        with opened_zip(data, name) as archive:
            for member in archive.infolist():
                limits.SHEET_CELLS.check(_span(chunks(archive.open(member))), name)
        try:
            self._book = fastexcel.read_excel(data)
        except fastexcel.FastExcelError:
            raise self._damaged() from None
        self.sheets: list[str] = self._book.sheet_names

    def table(self, sheet: str) -> Table:
        """One sheet."""
        import fastexcel

        try:
            cells = self._book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
            grid = pl.DataFrame([_text(column) for column in cells.to_polars()])
        except (fastexcel.FastExcelError, pl.exceptions.PolarsError):
            raise self._damaged() from None
        name = self.name if len(self.sheets) == 1 else f"{self.name}, sheet {quoted(sheet)}"
        return grid_table(grid, name=name, stem=self._stem, format="xlsx")

    def _damaged(self) -> InputError:
        return InputError(f"{self.name} is a damaged workbook. Open it and save it again.")


def _text(cells: pl.Series) -> pl.Series:
    cells = cells.cast(pl.String)
    if cells.str.contains("_x00", literal=True).any():
        cells = cells.str.replace_many(_ESCAPED)
    return trimmed(cells)


def _span(xml: Iterable[bytes]) -> int:
    """The cells up to a sheet's last row and column, all of which get memory, however empty."""
    width = height = 0
    tail = b""
    for chunk in xml:
        chunk, tail = tail + chunk, chunk[-250:]
        width = max(width, *map(_column_number, set(_FILLED_COLUMN.findall(chunk))), 0)
        height = max(height, *map(int, set(_FILLED_ROW.findall(chunk))), 0)
    return width * height


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:8]:
        number = 26 * number + letter - ord("A") + 1
    return number


def read_sheet(
    book: Workbook, read: Callable[[Table], _Read], *, named: str | None, usual: Sequence[str]
) -> _Read:
    """The sheet that was named, or one with a usual name, or the only one that `read` accepts."""
    if named is not None and find_header(book.sheets, named) is None:
        raise InputError(
            f"{book.name} has no sheet {quoted(named)}. Give --sheet one of"
            f" {listed(book.sheets, most=12)}."
        )
    for name in filter(None, (named, *usual)):
        if (sheet := find_header(book.sheets, name)) is not None:
            return read(book.table(sheet))
    found, refusals = {}, []
    for sheet in book.sheets:
        try:
            found[sheet] = read(book.table(sheet))
        except InputError as refusal:
            refusals.append(refusal)
    if len(found) > 1:
        raise InputError(
            f"{book.name} has several sheets that could be read: {listed(found, most=12)}. Choose"
            " one with --sheet, or give --sheet '*' to read each as a judge's file."
        )
    if not found:
        hint = f" Its sheets are {listed(book.sheets)}; --sheet chooses." * (len(refusals) > 1)
        raise InputError(f"{refusals[0]}{hint}" if refusals else f"{book.name} has no sheets.")
    return next(iter(found.values()))
