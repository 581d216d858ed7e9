"""Dates and times, in the spellings that spreadsheets and survey tools use."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats
from rejudge._io.cells.numbers import MISSING
from rejudge._io.cells.text import as_text, distinct

DAY = 86_400

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_PARTS = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    rf"(?<a>[0-9]{{1,4}}|{_MONTH})(?:st|nd|rd|th)?(?<mark>[-/. ]+)"
    rf"(?<b>[0-9]{{1,2}}|{_MONTH})(?:st|nd|rd|th)?[-/., ]+(?<c>[0-9]{{1,4}})\.?"
    r"(?:(?:[t, ]+| at )(?<hour>[0-9]{1,2})[:.](?<minute>[0-9]{2})"
    r"(?:[:.](?<second>[0-9]{2}(?:\.[0-9]+)?))? ?(?<half>[ap])?\.?m?\.?"
    r" ?[a-z]{0,5}(?:(?<sign>[+-])(?<zone>[0-9]{1,2}):?(?<zone_minute>[0-9]{2})?)?)?$"
)
_EXCEL_EPOCH = 25_569


@dataclass(frozen=True)
class Moments:
    """By cell: `local` seconds since 1970 as the clock read, and `instant`, corrected for its zone.

    other: `instant` with day and month exchanged, where no cell says which comes first.
    """

    local: Floats
    instant: Floats
    unreadable: Bools
    other: Floats | None


def parse_moments(cells: pl.Series, *, order: str | None = None) -> Moments:
    """Read a column of dates or times; an empty cell is NaN. `order` is `--dates`."""
    if (quick := _as_programs_write(cells)) is not None:
        return Moments(quick, quick, np.zeros(len(quick), dtype=np.bool_), None)
    index, written = distinct(cells)
    text = written.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    empty = text.fill_null("").is_in(list(MISSING)).to_numpy()
    text = text.str.replace(r"^((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])$", "$1-$2-$3")
    parts = text.str.extract_groups(_PARTS).struct.unnest()
    counted = _from_count(text.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy())
    by_day, by_month = (
        np.fmax(_local(parts, day_first=day_first), counted) for day_first in (True, False)
    )
    day_first, certain = _day_comes_first(by_day, by_month, parts["mark"])
    if order is not None:
        day_first, certain = order == "day-first", True
    local, other = (by_day, by_month) if day_first else (by_month, by_day)
    zone = _zone(parts)
    return Moments(
        local[index],
        (local - zone)[index],
        (np.isnan(local) & ~empty)[index],
        None if certain else (other - zone)[index],
    )


def _as_programs_write(cells: pl.Series) -> Floats | None:
    """A column of ISO times or of Unix times, which may be long and need no pattern."""
    counts = (cells if cells.dtype.is_numeric() else as_text(cells)).cast(pl.Float64, strict=False)
    seconds = _from_count(counts.to_numpy())
    if counts.null_count() > cells.null_count():
        text = as_text(cells).str.strip_suffix("Z").str.replace("T", " ", literal=True)
        parsed = text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
        seconds = parsed.dt.epoch("us").to_numpy() / 1e6
    return seconds if np.isnan(seconds).sum() == cells.null_count() else None


def _day_comes_first(by_day: Floats, by_month: Floats, marks: pl.Series) -> tuple[bool, bool]:
    """Whether it does, and whether that is certain. Dates with points always have it first."""
    failures = np.isnan(by_day).sum() - np.isnan(by_month).sum()
    if failures or np.array_equal(by_day, by_month, equal_nan=True):
        return bool(failures <= 0), True
    return True, bool(marks.str.contains(".", literal=True).any())


def _from_count(count: Floats) -> Floats:
    """A spreadsheet's days, or Unix seconds, milliseconds and so on, between 1973 and 2100."""
    seconds = np.where((count > 27_000) & (count < 73_000), count - _EXCEL_EPOCH, np.nan) * DAY
    for unit in (1, 1e3, 1e6, 1e9):
        seconds = np.where((count > 1e8 * unit) & (count < 4.1e9 * unit), count / unit, seconds)
    return seconds


def _whole(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int32, strict=False)


def _named_month(name: str) -> pl.Expr:
    numbers = {month: number for number, month in enumerate(_MONTHS, start=1)}
    return pl.col(name).str.head(3).replace_strict(numbers, default=None, return_dtype=pl.Int32)


def _local(parts: pl.DataFrame, *, day_first: bool) -> Floats:
    a, b, c = _whole("a"), _whole("b"), _whole("c")
    year_first = (a > 31).fill_null(False)
    month_second = year_first | b.is_null() | (a.is_not_null() & day_first)
    year = pl.when(year_first).then(a).otherwise(c)
    month = pl.when(month_second).then(b.fill_null(_named_month("b")))
    day = pl.when(year_first).then(c).when(month_second).then(a).otherwise(b)
    date = pl.format(
        "{}-{}-{}",
        pl.when(year < 100).then(year + 2000).otherwise(year),
        month.otherwise(a.fill_null(_named_month("a"))),
        day,
    ).str.to_date("%Y-%m-%d", strict=False)
    hour = _whole("hour").fill_null(0)
    afternoon = (pl.col("half") == "p").cast(pl.Int32)
    clock = (
        3600 * (hour % 12 + 12 * afternoon).fill_null(hour)
        + 60 * _whole("minute").fill_null(0)
        + pl.col("second").cast(pl.Float64).fill_null(0)
    )
    return parts.select(date.cast(pl.Int32).cast(pl.Float64) * DAY + clock).to_series().to_numpy()


def _zone(parts: pl.DataFrame) -> Floats:
    size = 3600 * _whole("zone") + 60 * _whole("zone_minute").fill_null(0)
    offset = pl.when(pl.col("sign") == "-").then(-size).otherwise(size).fill_null(0)
    return parts.select(offset.cast(pl.Float64)).to_series().to_numpy()
