"""Choosing the rows that a chart draws, and saying so."""

from functools import partial
from typing import Any

import polars as pl

from rejudge._report.charts.builders import intervals

MOST_ROWS = 20


def dots(frame: pl.DataFrame, label: str, value: str, title: str, **options: Any) -> partial[Any]:
    """`intervals`, to be built later from only the columns that it draws."""
    drawn = frame.select(label, f"^{value}(_low|_high)?$", *filter(None, [options.get("colour")]))
    return partial(intervals, drawn, label=label, value=value, title=title, **options)


def first(frame: pl.DataFrame, things: str, most: int = MOST_ROWS) -> tuple[pl.DataFrame, str]:
    """The first rows, and the sentence that says so."""
    cut = f" These are the first {most} of {frame.height:,} {things}."
    return frame.head(most), cut if frame.height > most else ""


def ends(frame: pl.DataFrame, things: str, most: int = MOST_ROWS) -> tuple[pl.DataFrame, str]:
    """The rows at both ends, and the sentence that says so."""
    if frame.height <= most:
        return frame, ""
    each = most // 3
    cut = f" These are the {each} at each end, of {frame.height:,} {things}."
    return pl.concat([frame.head(each), frame.tail(each)]), cut
