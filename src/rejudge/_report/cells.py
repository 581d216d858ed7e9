"""A table as rows of text, the same for the terminal and the page."""

from dataclasses import dataclass
from typing import Any

from rejudge._report.page import Table
from rejudge._report.words import estimate, money, number
from rejudge._runtime.text import printable

_LONGEST_CELL = 300


@dataclass(frozen=True)
class Cells:
    """`rest` is the sentence that tells of the rows left out, or empty."""

    headers: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    rest: str


def cells(table: Table, most: int) -> Cells:
    """The first rows, with intervals beside their estimates and without empty columns."""
    frame = table.frame.head(most).fill_nan(None)
    filled = [column.name for column in frame if column.null_count() < frame.height]
    bounded = {name for name in filled if f"{name}_low" in filled and f"{name}_high" in filled}
    bounds = {f"{name}_{end}" for name in bounded for end in ("low", "high")}
    names = [name for name in filled if name not in bounds]
    rest = ""
    if table.frame.height > most:
        rest = f"The first {most:,} of {table.frame.height:,} rows."
        if table.name:
            rest += f" --out writes them all to {table.name}.csv."
    return Cells(
        headers=[printable(name.replace("_", " ")) for name in names],
        numeric=[frame.schema[name].is_numeric() for name in names],
        rows=[
            [_cell(row, name, bounded=name in bounded) for name in names]
            for row in frame.iter_rows(named=True)
        ],
        rest=rest,
    )


def _cell(row: dict[str, Any], name: str, *, bounded: bool) -> str:
    value = row[name]
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else ""
    if bounded:
        return estimate(value, row[f"{name}_low"], row[f"{name}_high"])
    if name == "p_value" and value < 0.0001:
        return "under 0.0001"
    if isinstance(value, int | float):
        return money(value) if name == "cost" else number(value)
    text = printable(str(value))
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…"
