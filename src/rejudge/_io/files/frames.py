"""Data frames, Parquet, and Python's own values."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rejudge._io import limits
from rejudge._io.table import Table, named_columns
from rejudge._runtime.errors import InputError

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def is_frame(source: object) -> bool:
    """Whether this is a polars frame, or a pandas frame or series."""
    return isinstance(source, pl.DataFrame | pl.LazyFrame) or hasattr(source, "iloc")


def frame_table(source: Any, *, name: str, stem: str) -> Table:
    """Rows are counted from 1. A pandas index counts as columns if it holds names."""
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    limits.ROWS.check(len(source), name)
    if isinstance(source, pl.DataFrame):
        return columns_table(source.columns, source, name=name, stem=stem, format="polars")
    frame = source.to_frame() if source.ndim == 1 else source
    index = frame.index
    has_names = any(level is not None for level in index.names) or index.dtype.kind not in "iu"
    kept = range(index.nlevels if has_names or source.ndim == 1 else 0)
    levels = [n for n in kept if index.names[n] is None or index.names[n] not in frame.columns]
    headers = [*(index.names[n] for n in levels), *frame.columns]
    columns = [*map(index.get_level_values, levels), *(cells for _, cells in frame.items())]
    return columns_table(headers, map(_from_pandas, columns), name=name, stem=stem, format="pandas")


def read_parquet(source: Path | bytes, *, name: str, stem: str) -> Table:
    """The size is checked first, from the file's footer."""
    try:
        file = io.BytesIO(source) if isinstance(source, bytes) else source.resolve()
        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        height = scan.select(pl.len()).collect().item()
        limits.ROWS.check(height, name)
        limits.CELLS.check(height * len(scan.collect_schema()), name)
        frame = scan.collect()
        return columns_table(frame.columns, frame, name=name, stem=stem, format="Parquet")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(f"{name} is a damaged Parquet file. Write or download it again.") from None


def columns_table(
    headers: Sequence[object], columns: Iterable[pl.Series], *, name: str, stem: str, format: str
) -> Table:
    """A table whose headers are known, without its empty rows."""
    limits.COLUMNS.check(len(headers), name)
    named = named_columns(
        [None if header is None else _encodable(str(header)) for header in headers],
        (from_values(cells.to_list()) if cells.dtype == pl.Object else cells for cells in columns),
    )
    height = max(map(len, named.values()), default=0)
    table = Table(name, stem, format, named, np.arange(1, height + 1, dtype=np.int32))
    if not named or not all(cells.null_count() for cells in named.values()):
        return table
    return table.take(np.any([cells.is_not_null().to_numpy() for cells in named.values()], axis=0))


def from_values(values: Sequence[Any]) -> pl.Series:
    """Python values as text. Where some are lists, a lone value is a list of one, never split."""
    kinds = set(map(type, values))
    if any(issubclass(kind, (*_COLLECTIONS, Mapping)) for kind in kinds):
        values = [None if _is_missing(value) else _as_json(value) for value in values]
    elif not kinds <= {str, type(None)}:
        values = [None if _is_missing(value) else _as_text(value) for value in values]
    try:
        return pl.Series(values, dtype=pl.String)
    except (UnicodeError, TypeError):
        return pl.Series([value and _encodable(value) for value in values], dtype=pl.String)


def _from_pandas(column: Any) -> pl.Series:
    """pyarrow is used only by columns that pandas already keeps in it."""
    kind = column.dtype.kind
    if isinstance(column.dtype, np.dtype) and kind in "iufb":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    if getattr(column.dtype, "storage", "").startswith("pyarrow"):
        return pl.Series(column.array.__arrow_array__())
    if kind == "m":
        return pl.Series(column.to_numpy() / np.timedelta64(1, "s"), nan_to_null=True)
    try:
        index, values = column.factorize()
    except TypeError:
        # Lists cannot be hashed.
        cells = column.to_numpy(dtype=object, copy=True)
        cells[np.asarray(column.isna())] = None
        return from_values(cells.tolist())
    return from_values([*values.tolist(), None]).gather(index)


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float | np.floating) and value != value)


def _as_text(value: Any) -> str:
    is_whole = (
        isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53
    )
    return str(int(value)) if is_whole else str(value)


def _as_json(value: object) -> str:
    def plain(inner: Any) -> Any:
        if isinstance(inner, np.ndarray | np.generic):
            return inner.tolist()
        return sorted(inner, key=str) if isinstance(inner, set | frozenset) else str(inner)

    whole = value if isinstance(value, (*_COLLECTIONS, Mapping)) else [value]
    return json.dumps(whole, default=plain, ensure_ascii=False, skipkeys=True)


def _encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()
