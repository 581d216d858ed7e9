"""What a column holds, by which a survey tool's own columns are known in any language."""

import polars as pl

from rejudge._io.table import Table

_SAMPLE = 200


def all_match(table: Table, header: str, pattern: str, *, blank: bool = False) -> bool:
    """Whether the first cells all fit. With `blank`, some or all of them may be empty."""
    cells = table.columns[header].head(_SAMPLE)
    if cells.dtype.is_nested():
        return False
    fits = cells.cast(pl.String).str.strip_chars().replace("", None).str.contains(pattern)
    return bool(len(cells) and fits.fill_null(blank).all())


def are_moments(table: Table, header: str, *, blank: bool = False) -> bool:
    """Dates with a time of day."""
    return all_match(
        table, header, r"^\d{1,4}[-/. ]+\d{1,2}[-/. ]+\d{1,4}.*\d[:.]\d\d", blank=blank
    )


def are_addresses(table: Table, header: str) -> bool:
    """Email addresses."""
    return all_match(table, header, r"^[^@\s]+@[^@\s]+$")


def are_counts(table: Table, header: str, *, blank: bool = False) -> bool:
    """Whole numbers."""
    return all_match(table, header, r"^-?\d+(?:\.0)?$", blank=blank)
