"""From a grid of text cells to a table: finding the header, and dropping what is empty."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools
from rejudge._io.headers import is_known
from rejudge._io.table import Table, named_columns
from rejudge._runtime.errors import InputError, counted

_SEARCHED_ROWS = 40

_Row = Sequence[str | None]


def grid_table(
    grid: pl.DataFrame, *, name: str, stem: str, format: str, widths: Sequence[int] = ()
) -> Table:
    """`grid` is trimmed text, and `widths` counts the cells that its first rows were given."""
    filled = _any(grid, pl.all().is_not_null())
    if not filled.any():
        raise InputError(f"{name} is empty. Check that it was saved or exported in full.")
    top = int(filled.argmax())
    at = top + _header_index(grid.slice(top, _SEARCHED_ROWS).rows())
    header, body = grid.row(at), grid.slice(at + 1)
    kept = [n for n, cells in enumerate(body) if header[n] or cells.null_count() < body.height]
    rows = np.arange(at + 1, grid.height, dtype=np.int32) + 1
    beyond = [body.columns[n] for n in kept if at < len(widths) and n >= widths[at]]
    table = Table(
        name,
        stem,
        format,
        named_columns([header[n] for n in kept], (body.to_series(n) for n in kept)),
        rows,
        header=tuple(header[n] for n in kept),
        above=tuple(grid.row(at - 1)[n] for n in kept) if at else (),
        header_row=at + 1,
        overflow=int(rows[_any(body, pl.col(beyond).is_not_null()).argmax()]) if beyond else None,
    )
    if titles := int(filled[:at].sum()):
        table = table.noting(f"Left out {counted(titles, 'row')} above the header.")
    return _without_repeated_headers(table.take(filled[at + 1 :]))


def _any(grid: pl.DataFrame, condition: pl.Expr) -> Bools:
    if not grid.width:
        return np.zeros(0, dtype=np.bool_)
    return grid.select(pl.any_horizontal(condition)).to_series().to_numpy()


def _header_index(rows: Sequence[_Row]) -> int:
    """Rows above a header are narrower than it is, or are set off by an empty row."""
    sizes = [sum(cell is not None for cell in row) for row in rows]
    for index, row in enumerate(rows):
        if sum(map(is_known, row)) >= 2:
            above = sizes[:index]
            if max(above, default=0) < sizes[index] or above[-1] == 0:
                return index
            break
    # One ragged row must not make the header look like a title.
    widest = sorted(sizes)[-2] if np.count_nonzero(sizes) > 3 else max(sizes)
    for index, (row, size) in enumerate(zip(rows, sizes, strict=True)):
        is_comment = (row[0] or "").startswith("# ")
        is_full = size + (row[0] is None) >= widest
        is_full |= size > 1 and is_known(row[0]) and 0 not in sizes[index : index + 2]
        if size and not is_comment and (size > 2 or is_full or _heads_one_column(row, size)):
            return index
    return 0


def _heads_one_column(row: _Row, size: int) -> bool:
    return size == 1 and row[0] is not None and row[0].lower() in ("ranking", "code", "query")


def _without_repeated_headers(table: Table) -> Table:
    """Files that were joined end to end keep each one's header."""
    if sum(map(is_known, table.header)) < 2:
        return table
    same = pl.repeat(True, table.height, eager=True)
    for header, cells in zip(table.header, table.columns.values(), strict=True):
        same &= cells.is_null() if header is None else cells.eq_missing(header)
        if not same.any():
            return table
    copies = counted(int(same.sum()), "copy", "copies")
    return replace(
        table.take(~same.to_numpy()), notes=(*table.notes, f"Left out {copies} of the header.")
    )
