"""Cells as text, and each distinct cell once."""

import numpy as np
import polars as pl

from rejudge._data.arrays import Ints, same_as_previous

_LARGEST_EXACT = 2.0**53
_FEW = 3000
_BLOCK = 1 << 17


def as_text(cells: pl.Series) -> pl.Series:
    """Cells of any type as text: a whole number without its `.0`, and a list as JSON."""
    if cells.dtype == pl.String:
        return cells
    if cells.dtype == pl.Binary:
        decoded = [None if cell is None else cell.decode(errors="replace") for cell in cells]
        return pl.Series(decoded, dtype=pl.String)
    cell = pl.first()
    if cells.dtype.is_float():
        whole = (cell == cell.floor()) & (cell.abs() <= _LARGEST_EXACT)
        text = pl.when(whole).then(cell.cast(pl.Int64, strict=False).cast(pl.String))
        written = text.otherwise(cell.fill_nan(None).cast(pl.String))
    elif cells.dtype.is_nested():
        encoded = pl.struct(cell.alias("x")).struct.json_encode().str.slice(len('{"x":'))
        written = pl.when(cell.is_not_null()).then(encoded.str.strip_suffix("}"))
    elif cells.dtype == pl.Duration:
        written = (cell.dt.total_milliseconds() / 1000).cast(pl.String)
    else:
        written = cell.cast(pl.String, strict=False)
    return cells.to_frame().select(written.alias("")).to_series()


def trimmed(text: pl.Series) -> pl.Series:
    """Without spaces around, and null where that leaves nothing."""
    text = text.str.strip_chars()
    empty = text == ""
    return text.set(empty, None) if empty.any() else text


def distinct(cells: pl.Series) -> tuple[Ints, pl.Series]:
    """Each cell's index among the distinct cells, and those as text, in no order.

    Null counts as a cell. Work on a column is done on these, which are usually few.
    """
    if isinstance(cells.dtype, pl.Enum):
        names = cells.dtype.categories.extend_constant(None, 1)
        index = cells.to_physical().cast(pl.Int32).fill_null(len(names) - 1).to_numpy()
        used, index = compact(index, len(names))
        return index, names.gather(used)
    if not (cells.dtype.is_integer() or cells.dtype == pl.String):
        cells = as_text(cells)
    if len(cells) < _FEW:
        numbers: dict[object, int] = {}
        found = [numbers.setdefault(cell, len(numbers)) for cell in cells.to_list()]
        return np.array(found, dtype=np.int32), as_text(pl.Series(list(numbers), dtype=cells.dtype))
    cells = cells.rechunk()
    is_new = cells[1:].ne_missing(cells[:-1])
    if 2 * is_new.sum() < len(cells):
        # A judge or a question usually fills several rows running.
        start = np.append(0, is_new.arg_true().to_numpy().astype(np.int64) + 1)
        index, names = distinct(cells[start])
        return np.repeat(index, np.diff(start, append=len(cells))), names
    used, index = compact(_twins(cells, seed=0), len(cells))
    return index, as_text(cells.gather(used))


def numbered(cells: pl.Series) -> pl.Series:
    """The same cells as text, in a form for which `distinct` is nearly free."""
    index, names = distinct(cells)
    return names.cast(pl.Enum(names.drop_nulls())).gather(pl.Series(index.view(np.uint32)))


def compact(values: Ints, size: int) -> tuple[Ints, Ints]:
    """The distinct values, all below `size`, and each value's index among them."""
    if size > 8 * len(values):
        # As `np.unique` would, in half the memory.
        order = np.argsort(values)
        is_new = ~same_as_previous([values], order)
        index = np.empty(len(values), dtype=np.int32)
        index[order] = is_new.cumsum(dtype=np.int32) - 1
        return values[order[is_new]], index
    values = values.astype(np.intp, copy=False)
    is_used = np.zeros(size, dtype=np.bool_)
    is_used[values] = True
    used = np.flatnonzero(is_used)
    number = np.empty(size, dtype=np.int32)
    number[used] = np.arange(len(used), dtype=np.int32)
    return used, number.take(values)


def _twins(cells: pl.Series, seed: int) -> Ints:
    """For each cell, one row that stands for all the cells equal to it.

    Cells claim places in a table by their hash, and those that lose theirs to a different cell try
    again. On a million rows this takes a fraction of the time of `unique` and a join.
    """
    size = 2 << len(cells).bit_length()
    # A block at a time, so that the same memory serves again.
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(cells), _BLOCK)]
    holder, twin = np.empty(size, dtype=np.int32), np.empty(len(cells), dtype=np.int32)
    for block in blocks:
        place = cells[block].hash(seed).to_numpy().view(np.int64) & (size - 1)
        holder[place] = np.arange(block.start, block.start + len(place), dtype=np.int32)
        twin[block] = place
    differs = np.empty(len(cells), dtype=np.bool_)
    for block in blocks:
        twin[block] = holder.take(twin[block])
        claimed = cells[pl.Series(twin[block].view(np.uint32))]
        differs[block] = claimed.ne_missing(cells[block]).to_numpy()
    lost = np.flatnonzero(differs)
    if len(lost):
        twin[lost] = lost[_twins(cells[lost], seed + 1)]
    return twin
