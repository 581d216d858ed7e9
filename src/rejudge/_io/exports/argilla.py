"""Argilla: records with their responses, flattened or nested, or the server's own responses."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from rejudge._io.exports.responses import LeftOut, Response, Value, names_in, responses_table
from rejudge._io.files.json_records import Records
from rejudge._io.request import Request
from rejudge._io.table import Table

_FLAT = ".responses"
_STATUSES = {"draft": "draft", "discarded": "discarded response"}


def is_argilla(keys: Collection[str]) -> bool:
    """Any of its three shapes."""
    return (
        any(key.endswith(f"{_FLAT}.users") for key in keys)
        or {"record_id", "user_id", "values"} <= set(keys)
        or {"fields", "responses"} <= set(keys)
    )


def read_argilla(records: Records, request: Request) -> Table:
    """Only submitted responses count."""
    return responses_table(records, request, "Argilla", _responses)


def _responses(record: Mapping[str, Any], number: int, left_out: LeftOut) -> Iterator[Response]:
    left_out["suggestion"] += len(record.get("suggestions") or ()) + sum(
        key.endswith(".suggestion") and value is not None for key, value in record.items()
    )
    subject = record.get("record_id") or record.get("external_id") or record.get("id", number)
    extra = {**record, **(record.get("metadata") or {}), **(record.get("fields") or {})}
    for entry in _entries(record):
        status = entry.get("status") or "submitted"
        if status != "submitted":
            left_out[_STATUSES.get(status, "unsubmitted response")] += 1
            continue
        values = {
            str(question): value
            for question, answer in (entry.get("values") or {}).items()
            if (value := _value(answer["value"])) is not None
        }
        yield Response(subject, entry.get("user_id"), values, entry.get("inserted_at"), extra=extra)


def _entries(record: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """A record's responses, in the server's shape."""
    if "values" in record:
        return [record]
    responses = record.get("responses")
    if isinstance(responses, list):
        return responses
    answers = [
        (question, answer["user_id"], answer.get("status"), answer["value"])
        for question, found in (responses or {}).items()
        for answer in found
    ]
    for key, values in record.items():
        if key.endswith(_FLAT) and values:
            statuses = record.get(f"{key}.status") or [None] * len(values)
            rows = zip(record[f"{key}.users"], statuses, values, strict=True)
            answers += [(key.removesuffix(_FLAT), *row) for row in rows]
    entries: dict[tuple[str, str], dict[str, Any]] = {}
    for question, user, status, value in answers:
        entry = entries.setdefault(
            (user, status), {"user_id": user, "status": status, "values": {}}
        )
        entry["values"][question] = {"value": value}
    return list(entries.values())


def _value(value: Any) -> Value | None:
    if value is None:
        return None
    if not isinstance(value, list):
        return Value("codings", [names_in([value])])
    if not any(isinstance(entry, Mapping) for entry in value):
        return Value(None, [[name] for name in names_in(value)])
    if not all("value" in entry for entry in value):
        return None
    places: dict[float, list[str]] = {}
    for entry in value:
        if entry.get("rank") is not None:
            places.setdefault(float(entry["rank"]), []).append(str(entry["value"]))
    return Value("rankings", [places[rank] for rank in sorted(places)])
