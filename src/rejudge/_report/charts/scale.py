"""The range of an axis, chosen so that one extreme value does not flatten the rest."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

import polars as pl

_FEWEST_ROWS = 4
# Extreme rows leave the axis when the others would get less than this part of it.
_LEAST_PART = 0.2
_MARGIN, _ROOM = 0.05, 0.4


@dataclass(frozen=True)
class Span:
    """`is_cut` says that some value, or the end of some interval, lies beyond it."""

    low: float
    high: float
    is_cut: bool = False

    def clamp(self, column: str) -> pl.Expr:
        return pl.col(column).cast(pl.Float64).clip(self.low, self.high)

    def share(self, value: float) -> float:
        """How far along the axis a value is drawn."""
        return min(max((value - self.low) / (self.high - self.low), 0), 1)


def span(frame: pl.DataFrame, column: str, marks: Iterable[float] = ()) -> Span:
    """The range of a column, its intervals and `marks`, less at most a tenth of the rows."""
    columns = [name for name in (column, f"{column}_low", f"{column}_high") if name in frame]
    rows = [
        [value for value in row if value is not None]
        for row in frame.select(columns).drop_nulls(column).rows()
    ]
    marks = list(marks)
    low, high = _ends(rows, marks)
    if len(rows) >= _FEWEST_ROWS:
        middle = median(row[0] for row in rows)
        rows.sort(key=lambda row: max(abs(value - middle) for value in row))
        for extreme in range(1, max(1, len(rows) // 10) + 1):
            least, most = _ends(rows[:-extreme], marks)
            if 0 < most - least < _LEAST_PART * (high - low):
                room = _ROOM * (most - least)
                return _padded(max(low, least - room), min(high, most + room), marks, is_cut=True)
    return _padded(low, high, marks, is_cut=False)


def _ends(rows: list[list[float]], marks: list[float]) -> tuple[float, float]:
    values = [value for row in (*rows, marks) for value in row] or [0]
    return min(values), max(values)


def _padded(low: float, high: float, marks: list[float], *, is_cut: bool) -> Span:
    margin = _MARGIN * ((high - low) or abs(high) or 1)
    return Span(low if low == 0 and 0 in marks else low - margin, high + margin, is_cut)
