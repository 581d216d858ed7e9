"""JSON and JSON Lines."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rejudge._io import limits
from rejudge._io.files.frames import columns_table, from_values
from rejudge._io.files.text import Text
from rejudge._io.headers import is_known, may_name, names_role
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError

_OPENING = re.compile(rb'\s*(?:\{\s*["}]|\[\s*[\[{"\]]|\[\s*[0-9]+\s*,)')
_SAMPLE = 100
_SPACE = re.compile(r"\s*")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
# Numbers stay as written, since most of them are ids.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


@dataclass(frozen=True, eq=False)
class Records:
    """Objects, as yet of no known shape. `whole` is the value that they were found in."""

    name: str
    stem: str
    format: str
    objects: Sequence[Mapping[str, Any]]
    whole: Any = None

    def keys(self) -> list[str]:
        """Every key that some object has."""
        return list(dict.fromkeys(key for record in self.objects for key in record))


def looks_like_json(text: Text) -> bool:
    """Whether the text opens as a list or an object does."""
    return _OPENING.match(text.data) is not None


def read_json(text: Text) -> Records:
    """One value, or one after another."""
    limits.JSON_BYTES.check(len(text.data), text.name)
    limits.NESTING.check(_depth(text.data), text.name)
    source, values, at = text.data.decode(), [], 0
    try:
        while (at := _SPACE.match(source, at).end()) < len(source):  # type: ignore[union-attr]
            value, at = _DECODER.raw_decode(source, at)
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{text.name}, line {error.lineno}: this is not valid JSON ({error.msg}, at column"
            f" {error.colno}). Correct it, or export the file again."
        ) from None
    form = f"{'JSON' if len(values) == 1 else 'JSON Lines'}, {text.encoding}"
    return records_of(values[0] if len(values) == 1 else values, text.name, text.stem, form)


def records_of(value: Any, name: str, stem: str, format: str) -> Records:
    """The objects in a list, in a wrapper around one, or in a mapping of columns."""
    objects = _from_mapping(value) if isinstance(value, Mapping) else value
    if not isinstance(objects, list | tuple) or not objects:
        raise InputError(f"{name} holds no records. Give a list with an object for each row.")
    limits.ROWS.check(len(objects), name)
    if all(isinstance(entry, list | tuple) for entry in objects):
        objects = _from_lists(objects)
    elif all(isinstance(entry, str) for entry in objects):
        objects = [{"item": entry} for entry in objects]
    for number, entry in enumerate(objects, start=1):
        if not isinstance(entry, Mapping):
            raise InputError(f"{name}, record {number}: this is not an object. Remove it.")
    return Records(name, stem, format, objects, value)


def records_table(records: Records) -> Table:
    """A column for each key. The keys of an inner object become `outer [inner]`."""
    numbers, objects = _one_judgment_each(_zipped(records.objects))
    limits.ROWS.check(len(objects), records.name)
    flat = replace(records, objects=[_flattened(record) for record in objects])
    keys = flat.keys()
    limits.COLUMNS.check(len(keys), records.name)
    limits.CELLS.check(len(keys) * len(flat.objects), records.name)
    columns = (from_values([record.get(key) for record in flat.objects]) for key in keys)
    table = columns_table(
        keys, columns, name=records.name, stem=records.stem, format=records.format
    )
    if numbers:
        table = replace(table, rows=np.array(numbers, dtype=np.int32)[table.rows - 1])
    return replace(table, row_noun="record")


def _zipped(objects: Sequence[Mapping[str, Any]]) -> Sequence[Mapping[str, Any]]:
    """Lists such as `annotators` and `labels`, which go entry by entry, as a list of objects."""
    lists = [key for key, value in objects[0].items() if value and _is_list_of(value, str)]
    singular = {key: str(key).removesuffix("s") for key in lists}
    judges = [key for key in lists if names_role(singular[key], "judge")]
    answers = [key for key in lists if any(may_name(singular[key], r) for r in ("code", "rating"))]
    if len(judges) != 1 or len(answers) != 1:
        return objects
    keys, zipped = (*judges, *answers), []
    for record in objects:
        who, what = map(record.get, keys)
        if not (isinstance(who, list) and isinstance(what, list) and len(who) == len(what)):
            return objects
        listing = [
            dict(zip(map(singular.get, keys), pair, strict=True))
            for pair in zip(who, what, strict=True)
        ]
        zipped.append({k: v for k, v in record.items() if k not in keys} | {keys[0]: listing})
    return zipped


def _one_judgment_each(objects: Sequence[Mapping[str, Any]]) -> tuple[list[int], Sequence[Any]]:
    """A record may list objects that each name a judge. Gives their rows, and them."""
    keys = {
        key
        for record in objects[:_SAMPLE]
        for key, value in record.items()
        if value and _is_list_of(value, dict) and any(names_role(str(k), "judge") for k in value[0])
    }
    if len(keys) != 1:
        return [], objects
    key, numbers, rows = keys.pop(), [], []
    for number, record in enumerate(objects, start=1):
        listing = record.get(key) or []
        if not _is_list_of(listing, dict):
            return [], objects
        # The record's id is the document's, and its own label, if any, is no judge's.
        outer = {name: value for name, value in record.items() if name != key}
        rows += [outer | inner | {k: outer[k] for k in outer.keys() & {"id"}} for inner in listing]
        numbers += [number] * len(listing)
    return numbers, rows


def _flattened(record: Mapping[str, Any]) -> Mapping[str, Any]:
    if dict not in map(type, record.values()):
        return record
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update({f"{key} [{inner}]": cell for inner, cell in value.items()})
        else:
            flat[key] = value
    return flat


def _from_mapping(mapping: Mapping[Any, Any]) -> Any:
    values = list(mapping.values())
    if isinstance(mapping.get("columns"), list) and isinstance(mapping.get("data"), list):
        return [mapping["columns"], *mapping["data"]]
    if sum(is_known(str(key)) for key in mapping) >= 2 or "id" in mapping:
        return _from_columns(mapping)
    wrapped = [value for value in values if value and _is_list_of(value, Mapping)]
    if len(wrapped) == 1:
        return wrapped[0]
    # Whose keys these are, judges', questions' or documents', depends on what is being read.
    return [{"": key, "answer": value} for key, value in mapping.items()]


def _from_columns(mapping: Mapping[Any, Any]) -> list[Mapping[Any, Any]]:
    columns = list(mapping.values())
    if _is_list_of(columns, Mapping):
        index = dict.fromkeys(row for column in columns for row in column)
        return [{key: column.get(row) for key, column in mapping.items()} for row in index]
    if _is_list_of(columns, (list, tuple, np.ndarray)) and len(set(map(len, columns))) == 1:
        return [dict(zip(mapping, row, strict=True)) for row in zip(*columns, strict=True)]
    return [mapping]


def _from_lists(rows: Sequence[Sequence[Any]]) -> list[Mapping[Any, Any]]:
    header = rows[0]
    if any(isinstance(cell, str) and is_known(cell) for cell in header) and all(
        len(row) == len(header) for row in rows
    ):
        return [dict(zip(map(str, header), row, strict=True)) for row in rows[1:]]
    return [{"ranking": row} for row in rows]


def _is_list_of(value: object, kind: type | tuple[type, ...]) -> bool:
    return isinstance(value, list) and all(isinstance(entry, kind) for entry in value)


def _depth(data: bytes) -> int:
    """The deepest nesting, found without parsing, and so without recursion."""
    bare = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    depth = deepest = quotes = 0
    for start in range(0, len(bare), 1 << 20):
        marks = np.frombuffer(bare[start : start + (1 << 20)], dtype=np.uint8)
        seen = quotes + np.cumsum(marks == ord('"'))
        step = np.isin(marks, list(b"[{")).astype(np.int64) - np.isin(marks, list(b"]}"))
        levels = depth + np.cumsum(step * (seen % 2 == 0))
        depth, deepest, quotes = levels[-1], max(deepest, int(levels.max())), seen[-1]
        if deepest > limits.NESTING.most:
            break
    return deepest
