"""A run as JSON."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

_ROWS_AT_ONCE = 20_000


def json_text(value: Any, *, indent: int | None = None) -> str:
    """Strict JSON in ASCII: an undefined or infinite number is null."""
    return json.dumps(_plain(value), indent=indent, allow_nan=False)


def json_pieces(record: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]) -> Iterator[str]:
    """The record with every table's rows, in pieces so that a large result is never held twice."""
    frames = {name: tables[name] for name in tables if name != "draws"}
    head = {name: value for name, value in record.items() if name != "tables"}
    yield json_text(head)[:-1] + ', "tables": {'
    for index, (name, frame) in enumerate(frames.items()):
        yield f"{', ' if index else ''}{json.dumps(name)}: ["
        for part, rows in enumerate(frame.iter_slices(_ROWS_AT_ONCE)):
            yield (", " if part else "") + json.dumps(json.loads(rows.write_json()))[1:-1]
        yield "]"
    yield "}}\n"


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
