"""A table as rows of text, the same for the terminal and the page."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from rejudge._report.names import shortened
from rejudge._report.page import Table
from rejudge._report.panel import distinct
from rejudge._report.words import chance, estimate, money
from rejudge._runtime.text import printable

_LONGEST_CELL = 300
_NAMES = ("judge", "judges", "item", "other", "system", "document", "variable", "question")
# The columns whose cells are rejudge's own words, and not users' names.
_OUR_WORDS = ("mode", "method", "measure", "option", "pattern", "action")
# Sentences give these as percentages, so tables do too.
_SHARES = ("hit_rate", "false_rate", "recall", "precision", "accuracy", "win_rate")
_CHANCES = ("probability", "chance_of_")
# Below these, the digits of a column's value tell a reader nothing.
_FLOORS = {"p_value": 0.0001, "p_holm": 0.0001, "weight": 0.01}


@dataclass(frozen=True)
class TextCells:
    """`total` counts the table's rows, and `terms` are its headers and other words of ours."""

    headers: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    total: int
    terms: list[str]
    name: str

    @property
    def rest(self) -> str:
        """The sentence that tells of the rows left out, or nothing."""
        if len(self.rows) >= self.total:
            return ""
        where = f" --out writes them all to {self.name}.csv." if self.name else ""
        return f"The first {len(self.rows):,} of {self.total:,} rows.{where}"


def cells(table: Table, most: int, *, whole_names: bool = False) -> TextCells:
    """The first rows, with intervals beside their estimates and without empty columns.

    Long names are cut as they are in sentences, unless `whole_names` is set.
    """
    frame = table.frame.head(most).fill_nan(None)
    for name in () if whole_names else _NAMES:
        if frame.schema.get(name) == pl.String:
            frame = distinct(frame, name)
    filled = [column.name for column in frame if column.null_count() < frame.height]
    bounded = {name for name in filled if f"{name}_low" in filled and f"{name}_high" in filled}
    bounds = {f"{name}_{end}" for name in bounded for end in ("low", "high")}
    shares = {*_SHARES, *table.percent}
    columns = {
        name: _column(frame, name, bounded=name in bounded, as_percent=name in shares)
        for name in filled
        if name not in bounds
    }
    headers = [printable(name.replace("_", " ")) for name in columns]
    return TextCells(
        headers=headers,
        numeric=[frame.schema[name].is_numeric() for name in columns],
        rows=[list(row) for row in zip(*columns.values(), strict=True)],
        total=table.total or table.frame.height,
        terms=[*headers, *(cell for name in _OUR_WORDS for cell in columns.get(name, ()))],
        name=table.name,
    )


def _column(frame: pl.DataFrame, name: str, *, bounded: bool, as_percent: bool) -> list[str]:
    values = frame[name].to_list()
    if frame.schema[name] == pl.Boolean:
        return ["yes" if value else "" for value in values]
    if not frame.schema[name].is_numeric():
        texts = ["" if value is None else printable(str(value)) for value in values]
        short = shortened(texts, _LONGEST_CELL)
        return [short[text] for text in texts]
    ends: list[Any] = [
        frame[f"{name}_{end}"] if bounded else [None] * len(values) for end in ("low", "high")
    ]
    return [_figure(name, *row, as_percent=as_percent) for row in zip(values, *ends, strict=True)]


def _figure(name: str, value: Any, low: Any, high: Any, *, as_percent: bool) -> str:
    if value is None:
        return ""
    if name in _FLOORS and value < _FLOORS[name]:
        return f"under {_FLOORS[name]}"
    if name.startswith(_CHANCES) and low is None:
        return chance(value)
    if name == "cost" and low is None:
        return money(value)
    return estimate(value, low, high, as_percent=as_percent)
