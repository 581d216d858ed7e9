"""Label Studio: tasks that hold annotations, or the flat CSV and JSON-MIN forms."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from rejudge._io.cells.lists import literal
from rejudge._io.exports.responses import LeftOut, Response, Value, names_in, responses_table
from rejudge._io.files.json_records import Records
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._runtime.errors import counted

_FLAT_KEYS = {"annotator", "annotation_id", "id"}
_FLAT_BOOKKEEPING = {*_FLAT_KEYS, "created_at", "updated_at", "lead_time", "agreement"}


def is_label_studio(keys: Collection[str]) -> bool:
    """Older releases call annotations completions."""
    return ("data" in keys and ("annotations" in keys or "completions" in keys)) or set(
        keys
    ) >= _FLAT_KEYS


def read_label_studio(records: Records, request: Request) -> Table:
    """A ranker that was never touched is saved in the order shown, which may be no opinion."""
    if set(records.keys()) >= _FLAT_KEYS:
        fields = _flat_fields(records, request)
        table = responses_table(
            records,
            request,
            "Label Studio",
            lambda row, _, left_out: _flat_response(row, fields, left_out),
            absent_is_none=True,
        )
    else:
        table = responses_table(records, request, "Label Studio", _responses, absent_is_none=True)
    if "shown" not in table.columns:
        return table
    pairs = zip(table.columns["ranking"], table.columns["shown"], strict=True)
    untouched = sum(
        len(order := json.loads(shown)) > 2 and literal(ranking) == [[item] for item in order]
        for ranking, shown in pairs
        if shown is not None
    )
    if not untouched:
        return table
    return table.warning(
        f"In {records.name}, {counted(untouched, 'ranking')} kept the order shown. Label Studio"
        " saves an untouched ranker that way, so check that the judges meant it. They were kept."
    )


def _responses(task: Mapping[str, Any], number: int, left_out: LeftOut) -> Iterator[Response]:
    left_out["prediction"] += len(task.get("predictions") or ())
    left_out["draft"] += len(task.get("drafts") or ())
    data = task.get("data") or {}
    for annotation in task.get("annotations") or task.get("completions") or ():
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            left_out["skip"] += 1
            continue
        values: dict[str, Value] = {}
        for result in annotation["result"] or ():
            if (value := _value(result, data)) is not None:
                # Choices made for each region of a document add up.
                earlier = values.get(name := str(result["from_name"]))
                is_more = earlier is not None and value.kind == "codings"
                values[name] = (
                    replace(value, groups=earlier.groups + value.groups)
                    if earlier and is_more
                    else value
                )
        yield Response(
            task.get("id", number),
            _person(annotation.get("completed_by")),
            values,
            annotation.get("created_at"),
            annotation.get("lead_time"),
            bool(annotation.get("ground_truth")),
            data,
        )


def _person(who: Any) -> object:
    return who.get("id", who.get("email")) if isinstance(who, Mapping) else who


def _value(result: Mapping[str, Any], data: Mapping[str, Any]) -> Value | None:
    value = result.get("value") or {}
    if "choices" in value:
        return Value("codings", [[_choice(choice) for choice in _listed(value["choices"])]])
    if "taxonomy" in value:
        return Value("codings", [[_choice(path) for path in _listed(value["taxonomy"])]])
    if "rating" in value:
        return Value("codings", [names_in([value["rating"]])])
    if "ranker" in value:
        return _ranker(value["ranker"], data)
    if value.get("selected") in ("left", "right"):
        sides = [name.strip() for name in str(result.get("to_name")).split(",")]
        sides = sides if len(set(sides)) == len(sides) == 2 else ["left", "right"]
        order = sides if value["selected"] == "left" else sides[::-1]
        return Value("rankings", [[name] for name in order], sides)
    return None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _choice(path: Any) -> str:
    """One leaf's name can stand under two parents, so a code is its whole path."""
    return " > ".join(names_in(_listed(path)))


def _ranker(buckets: Mapping[str, Any], data: Mapping[str, Any]) -> Value | None:
    """`_` holds the items that were not dragged into a bucket. Several buckets are no ranking."""
    named = [names_in(items) for name, items in buckets.items() if name != "_"]
    if len(named) != 1:
        return None
    offered = {*named[0], *names_in(buckets.get("_", []))}
    for entries in data.values():
        if isinstance(entries, list) and all(isinstance(entry, Mapping) for entry in entries):
            shown = [str(entry.get("id")) for entry in entries]
            if offered <= set(shown):
                return Value("rankings", [[item] for item in named[0]], shown)
    return Value("rankings", [[item] for item in named[0]])


def _flat_fields(records: Records, request: Request) -> list[str]:
    """The flat forms mix a task's data with its answers; only answers differ within a task."""
    keys = [key for key in records.keys() if key not in _FLAT_BOOKKEEPING]  # noqa: SIM118
    if request.fields:
        return keys
    seen: dict[tuple[str, str], str] = {}
    varying = set()
    for row in records.objects:
        for key in keys:
            if seen.setdefault((str(row.get("id")), key), cell := str(row.get(key))) != cell:
                varying.add(key)
    return [key for key in keys if key in varying] or keys


def _flat_response(
    row: Mapping[str, Any], fields: list[str], left_out: LeftOut
) -> Iterator[Response]:
    if row.get("annotation_id") is None:
        left_out["unanswered task"] += 1
        return
    values = {}
    for field in fields:
        cell = row.get(field)
        if isinstance(cell, str) and cell.startswith(('{"', '[{"')):
            cell = json.loads(cell)
        if isinstance(cell, list) and len(cell) == 1 and isinstance(cell[0], Mapping):
            cell = cell[0]
        if isinstance(cell, str | int | float):
            cell = {"choices": cell}
        if isinstance(cell, Mapping) and (value := _value({"value": cell}, row)) is not None:
            values[field] = value
    judge = _person(row["annotator"])
    yield Response(row["id"], judge, values, row.get("created_at"), row.get("lead_time"), extra=row)
