"""Going through an export record by record, and making a table of what was found."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np

from rejudge._io.files.frames import from_values
from rejudge._io.files.json_records import Records
from rejudge._io.headers import find_header, matching
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._io.where import rows_wanted
from rejudge._runtime.errors import InputError, counted, listed, quoted

# What gave no judgment, counted by noun.
LeftOut: TypeAlias = Counter[str]
Record: TypeAlias = Mapping[str, Any]

_Found = TypeVar("_Found")


def table_records(table: Table, headers: Iterable[str] | None = None) -> Records:
    """Records after a trip through a frame, Parquet or CSV, in which inner values became JSON."""
    table.check_width()
    headers = list(dict.fromkeys(table.columns if headers is None else headers))
    columns = [map(decoded, table.text(header).to_list()) for header in headers]
    objects = [dict(zip(headers, row, strict=True)) for row in zip(*columns, strict=True)]
    return Records(table.name, table.stem, table.format, objects)


def decoded(cell: Any) -> Any:
    """The list or object that a cell holds as JSON, or else the cell. Numbers stay as written."""
    if not isinstance(cell, str) or not cell.startswith(("[", "{")):
        return cell
    try:
        return json.loads(cell, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return cell


def blank_table(source: Records | Table) -> Table:
    """A table with no columns yet, whose rows are numbered as the source's are."""
    if isinstance(source, Table):
        return replace(source, columns={}, header=())
    rows = np.arange(1, len(source.objects) + 1, dtype=np.int32)
    return Table(source.name, source.stem, source.format, {}, rows, row_noun="record")


def each_record(
    place: Table, records: Iterable[Record], read: Callable[[Record, int], Iterable[_Found]]
) -> list[tuple[int, _Found]]:
    """All that `read` finds in the records, each with its row's number in `place`."""
    found: list[tuple[int, _Found]] = []
    for index, (number, record) in enumerate(zip(place.rows.tolist(), records, strict=True)):
        try:
            found += [(number, one) for one in read(record, number)]
        except InputError:
            raise
        except (KeyError, IndexError, TypeError, AttributeError, ValueError):
            raise place.error(
                index, "this is not as the tool writes it. Export it again."
            ) from None
    return found


def filled(place: Table, rows: Sequence[tuple[int, Record]], left_out: LeftOut) -> Table:
    """`place` with these rows, and a note of what was left out. Empty columns are not kept."""
    headers = dict.fromkeys(h for _, row in rows for h, cell in row.items() if cell is not None)
    table = replace(
        place,
        columns={header: from_values([row.get(header) for _, row in rows]) for header in headers},
        rows=np.array([number for number, _ in rows], dtype=np.int32),
        is_field_chosen=True,
    )
    counts = [counted(count, noun) for noun, count in left_out.items() if count > 0]
    return table.noting(f"Left out {'; '.join(counts)}.") if counts else table


def wanted_cells(values: Record, request: Request) -> dict[str, Any]:
    """Those of a record's values that `--column` or `--where` names."""
    if not request.columns and not request.where:
        return {}
    found = {header: find_header(values, header) for header in request.wanted_headers}
    cells = {header: values[key] for header, key in found.items() if key is not None}
    return {
        header: json.dumps(cell, default=str) if isinstance(cell, list | dict) else cell
        for header, cell in cells.items()
    }


def wanted_only(
    place: Table, found: Sequence[tuple[int, Any]], request: Request
) -> tuple[Table, Sequence[tuple[int, Any]]]:
    """Apply `--where` to the `extra` of each, before it is settled which questions there are."""
    if not request.where or not found:
        return place, found
    rows = [(index, wanted_cells(one.extra, request)) for index, (_, one) in enumerate(found)]
    table = rows_wanted(filled(place, rows, LeftOut()), request)[0]
    return replace(place, notes=table.notes), [found[index] for index in table.rows]


def chosen_fields(where: str, names: Sequence[str], wanted: Sequence[str], kind: str) -> list[str]:
    """The questions that `--field` names."""
    for pattern in wanted:
        if not matching(names, pattern):
            raise InputError(
                f"{where} has no question {quoted(pattern)} that holds {kind}. Give --field one of"
                f" {listed(names, most=12)}."
            )
    return list(dict.fromkeys(name for pattern in wanted for name in matching(names, pattern)))


def is_true(cell: object) -> bool:
    """A flag, which a trip through a table turns into text."""
    return bool(cell) and str(cell).lower() in ("true", "1", "t")
