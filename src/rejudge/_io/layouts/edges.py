"""The edges of a wide table: a first row that is no header, a first column that names the rows,
and last rows that sum up the others."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from rejudge._io.cells.lists import literal
from rejudge._io.cells.numbers import ordinal, parse_numbers
from rejudge._io.cells.text import as_text
from rejudge._io.headers import header_key, is_known
from rejudge._io.table import Table, is_unnamed

_IDS = ("id", "responseid", "no", "nr", "index")
_SUMMARIES = ("total", "totals", "sum", "mean", "average", "median", "grand total")
_SAMPLE = 2000


def with_header_settled(table: Table) -> Table:
    """A first row that holds what the other rows hold is a ranking, and not a header."""
    first = [cell for cell in table.header if cell is not None]
    if not first or is_known(first[0]):
        return table
    if len(first) == 1:
        is_list = re.search(r"\S ?> ?\S", first[0]) or literal(first[0]) is not None
        return table.headless() if is_list else table
    if _counts_up(first):
        return table.warning(
            f"The first row of {table.name} counts up from {first[0]}, and was read as a header."
            " If it is a judge's answer, add a header above it."
        )
    sample = table.take(np.arange(table.height) < _SAMPLE)
    below = set(as_text(sample.stacked(table.columns)))
    is_answer = 2 * sum(cell in below for cell in first) > len(first)
    if all(cell.isdigit() for cell in first) and not table.height:
        is_answer = True
    # `Who, 1, 2, 3` is a header, and `j1, 1, 2, 3` is not.
    if not is_answer or (_counts_up(first[1:]) and not re.search(r"\d", first[0])):
        return table
    return table.headless().noting("It has no header.")


def row_names(table: Table, used: Collection[str]) -> str | None:
    """The column of ids, or the first column if it holds names that the others do not."""
    free = [header for header in table.columns if header not in used]
    if ids := [header for header in free if header_key(header) in _IDS]:
        return ids[0]
    if len(free) < 2 or free[0] != next(iter(table.columns)) or ordinal(free[0]) is not None:
        return None
    cells = table.text(free[0])
    if cells.null_count():
        return None
    if is_unnamed(free[0]) and not is_unnamed(free[1]):
        return free[0]
    if parse_numbers(cells.head(_SAMPLE))[1].mean() < 0.5:
        return None
    return None if _share_among(cells, table, free[1:]) > 0.5 else free[0]


def columns_hold_one_thing(table: Table, headers: list[str]) -> bool:
    """Whether every column has some value that another has, as the places of orderings do."""
    sample = table.take(np.arange(table.height) < _SAMPLE)
    cells = pl.DataFrame({"cell": as_text(sample.stacked(headers))})
    cells = cells.with_columns(column=pl.int_range(pl.len()) // sample.height).drop_nulls()
    shared = cells.filter(pl.col("column").n_unique().over("cell") > 1)
    return 2 * shared["column"].n_unique() > cells["column"].n_unique()


def without_summaries(table: Table) -> Table:
    """A spreadsheet's last rows may total or average those above them."""
    if not table.header:
        return table
    first = table.text(next(iter(table.columns))).str.to_lowercase().str.strip_suffix(":")
    is_summary = first.is_in(_SUMMARIES).fill_null(False).to_numpy()
    last = np.logical_and.accumulate(is_summary[::-1])[::-1]
    if not last.any() or last.sum() != is_summary.sum() or last.all():
        return table
    return table.take(~last).warning(
        f"{table.name}, row {table.rows[last][0]}: this looks like a summary of the rows above,"
        " and was left out. If it is not, change its first cell."
    )


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(n) for n in range(first, first + len(cells))] for first in (0, 1))


def _share_among(cells: pl.Series, table: Table, headers: list[str]) -> float:
    others = as_text(table.stacked(headers)).unique()
    return float(cells.is_in(others.implode()).sum()) / max(len(cells), 1)
