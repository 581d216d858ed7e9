"""Zooniverse's classification export: a row for each, with its tasks' answers as JSON."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from rejudge._io.exports.labelling.responses import Response, Responses, read_responses
from rejudge._io.exports.labelling.values import Value, codes
from rejudge._io.exports.records import LeftOut, Record, is_true, table_records
from rejudge._io.headers import find_header
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, listed

_USED = ("user_name", "user_id", "workflow_id", "created_at", "gold_standard", "annotations")
_UNKNOWN = "unknown answer label"


def recognises(table: Table) -> bool:
    """Older exports name the subjects only in `subject_data`."""
    headers = table.columns.keys()
    has_subjects = bool({"subject_ids", "subject_data"} & headers)
    return has_subjects and "annotations" in headers and bool({"user_name", "user_id"} & headers)


def read(table: Table, request: Request) -> Responses:
    """Every workflow numbers its tasks from T0, so only one is read at a time."""
    wanted = list(map(partial(find_header, table.columns), request.wanted_headers))
    has_ids = "subject_ids" in table.columns and None not in wanted
    headers = [*_USED, "subject_ids", *filter(None, wanted), *["subject_data"] * (not has_ids)]
    rows = table_records(table, [header for header in headers if header in table.columns]).objects
    aliases: dict[str, str] = {}
    responses = partial(_responses, aliases=aliases)
    found = read_responses(table, rows, responses, request, id_key="subject_ids", aliases=aliases)
    workflows = sorted({str(response.extra.get("workflow_id")) for _, response in found.found})
    if len(workflows) > 1 and not any(one.header == "workflow_id" for one in request.where):
        raise InputError(
            f"{table.name} holds the workflows {listed(workflows)}, whose tasks need not be alike."
            f" Choose one, as in --where workflow_id={workflows[0]}; repeat it to join several."
        )
    if any(str(response.judge).startswith("not-logged-in") for _, response in found.found):
        note = "Volunteers who were not logged in count as one judge for each address."
        return replace(found, place=found.place.noting(note))
    return found


def _responses(row: Record, *_: int | LeftOut, aliases: dict[str, str]) -> Iterator[Response]:
    values = {}
    for task in _tasks(row["annotations"] or []):
        if task.get("task_label"):
            aliases[str(task["task_label"])] = task["task"]
        if (value := _value(task.get("value"))) is not None:
            values[str(task["task"])] = value
    subjects = row.get("subject_data") or {}
    described = {key: cell for data in subjects.values() for key, cell in data.items()}
    yield Response(
        row.get("subject_ids") or ";".join(subjects),
        row.get("user_name") or row.get("user_id") or "not-logged-in",
        values,
        str(row.get("created_at") or "").removesuffix(" UTC") or None,
        gold=is_true(row.get("gold_standard")),
        extra={**described, **row},
    )


def _tasks(annotations: Any) -> Iterator[Record]:
    """A combo task holds others."""
    for task in annotations:
        value = task.get("value")
        inner = value if isinstance(value, list) else []
        if inner and all(isinstance(one, Mapping) and "task" in one for one in inner):
            yield from _tasks(inner)
        else:
            yield task


def _value(value: Any) -> Value | None:
    """An answer's label, several labels, a survey's species, a dropdown's choices, or marks."""
    if value in (None, "", _UNKNOWN):
        return None
    entries = value if isinstance(value, list) else [value]
    if not any(isinstance(entry, Mapping) for entry in entries):
        return codes(*(entry for entry in entries if entry not in (None, _UNKNOWN)))
    if all("choice" in entry for entry in entries):
        return codes(*dict.fromkeys(entry["choice"] for entry in entries))
    if all("select_label" in entry for entry in entries):
        path = [
            str(name) for entry in entries if (name := entry.get("label") or entry.get("value"))
        ]
        return codes(" > ".join(path)) if path else None
    return Value("spans")
