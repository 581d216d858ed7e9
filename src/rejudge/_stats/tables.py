"""From estimates to a table: the one place where a level becomes the ends of an interval."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import polars as pl

from rejudge._stats.estimate import Estimate

# By name: an `Estimate`, or anything that polars takes as a column.
Columns: TypeAlias = Mapping[str, Any]


def table(columns: Columns | pl.DataFrame, level: float) -> pl.DataFrame:
    """An estimate `x` becomes the columns `x`, `x_low` and `x_high`. NaN becomes null."""
    if isinstance(columns, pl.DataFrame):
        return columns
    plain: dict[str, Any] = {}
    for name, column in columns.items():
        if isinstance(column, Estimate):
            plain[name] = column.value
            plain[f"{name}_low"], plain[f"{name}_high"] = column.interval(level)
        else:
            plain[name] = column
    return pl.DataFrame(plain, nan_to_null=True)


def at_level(
    build: Callable[[], Columns | pl.DataFrame], level: float
) -> Callable[[], pl.DataFrame]:
    """A builder of the finished table, for `Tables`."""
    return lambda: table(build(), level)
