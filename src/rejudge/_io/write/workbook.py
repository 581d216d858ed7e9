"""Tables as the sheets of a workbook, in which text is never a formula or a link."""

import io
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from rejudge._io.write.seals import BLANK_SEAL, sealed
from rejudge._runtime.errors import InputError

_MOST_ROWS = 1_048_575
_LONGEST_TEXT = 32_767


def write_workbook(sheets: Mapping[str, pl.DataFrame], path: Path) -> None:
    """Write a sheet for each table, or refuse one that Excel could not hold whole."""
    import xlsxwriter

    for name, frame in sheets.items():
        lengths = frame.select(pl.col(pl.String).str.len_chars().max())
        longest = max((column.item() or 0 for column in lengths), default=0)
        if frame.height > _MOST_ROWS or longest > _LONGEST_TEXT:
            raise InputError(
                f"Cannot write {path.name}: the table '{name}' does not fit a sheet, which holds"
                f" {_MOST_ROWS:,} rows and {_LONGEST_TEXT:,} characters a cell. Write CSV instead."
            )
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, frame in sheets.items():
            _fill(book.add_worksheet(name), frame, bold)
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = BLANK_SEAL.encode()
    path.write_bytes(sealed(content.getvalue()))


def _fill(sheet: Any, frame: pl.DataFrame, header_format: Any) -> None:
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(frame.columns):
        longest = max((len(str(value)) for value in frame[name].head(200)), default=0)
        width = max(len(name), longest if frame.schema[name] == pl.String else 10)
        sheet.set_column(column, column, min(60, width + 2))
        sheet.write_string(0, column, name, header_format)
    for row, values in enumerate(frame.iter_rows(), start=1):
        for column, value in enumerate(values):
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, int | float) and math.isfinite(value):
                sheet.write_number(row, column, value)
            elif value is not None:
                sheet.write_string(row, column, str(value))
