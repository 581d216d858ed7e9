"""Argilla: records with their responses, flattened or nested, or the server's own responses."""

from collections.abc import Iterator, Mapping, Set
from typing import Any

from rejudge._io.exports.labelling.responses import Response, Responses, read_responses
from rejudge._io.exports.labelling.values import Value, codes, names_in
from rejudge._io.exports.records import LeftOut
from rejudge._io.files.json_records import Records
from rejudge._io.headers import matching
from rejudge._io.request import Request
from rejudge._runtime.errors import InputError, quoted

_FLAT = ".responses"
_STATUSES = {"draft": "draft", "discarded": "discarded response"}
_FROM_THE_SERVER = (
    "Export the server's own responses, from /api/v1/datasets/ID/records?include=responses"
)


def recognises(keys: Set[str]) -> bool:
    """Any of its three shapes."""
    return (
        any(key.endswith(f"{_FLAT}.users") for key in keys)
        or {"record_id", "user_id", "values"} <= keys
        or {"fields", "responses"} <= keys
    )


def read(records: Records, request: Request) -> Responses:
    """Only submitted responses count, and the SDK's exports can lose which those are."""
    found = read_responses(records, records.objects, _responses, request, unite=True)
    lists: dict[str, list[list[str]]] = {}
    for _, response in found.found:
        for name, value in response.values.items():
            if value.form == "list":
                lists.setdefault(name, []).append(value.names)
    is_alone = all(len(response.values) < 2 for _, response in found.found)
    for name, answers in lists.items():
        is_named = any(matching([name], pattern) for pattern in request.fields)
        if is_named or (not request.fields and (is_alone or request.kind == "rankings")):
            _check_order(records.name, name, answers)
        if request.kind == "rankings" and len(lists) == 1 and not request.fields:
            _check_options(records.name, name, answers)
    if request.keep != "all" and any(map(_has_lost_statuses, records.objects)):
        raise InputError(
            f"{records.name} does not say which responses were submitted: the SDK's to_json writes"
            " drafts and discarded ones alike. Save records.to_list(flatten=True) as JSON instead,"
            " or give --keep all to count every response."
        )
    return found


def _check_order(where: str, name: str, answers: list[list[str]]) -> None:
    """The SDK drops the judges' ranks, which leaves every list in the order offered."""
    if len(answers) > 1 and len(answers[0]) > 1 and all(one == answers[0] for one in answers):
        raise InputError(
            f"{where}: every answer to {quoted(name)} lists the same options in the same order."
            f" The SDK's exports drop a ranking's ranks. {_FROM_THE_SERVER}."
        )


def _check_options(where: str, name: str, answers: list[list[str]]) -> None:
    if len(set(map(frozenset, answers))) > 1:
        raise InputError(
            f"{where}: the answers to {quoted(name)} name different options, as sets of labels do."
            f" Analyse them with rejudge code, or give --field {quoted(name)} if they are rankings."
        )


def _has_lost_statuses(record: Mapping[str, Any]) -> bool:
    responses = record.get("responses")
    return (
        "_server_id" in record
        and isinstance(responses, Mapping)
        and any("status" not in answer for answers in responses.values() for answer in answers)
    )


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
        return codes(value)
    if not any(isinstance(entry, Mapping) for entry in value):
        return Value("list", [[name] for name in names_in(value)])
    if not all("value" in entry for entry in value):
        return Value("spans")
    places: dict[float, list[str]] = {}
    for entry in value:
        if entry.get("rank") is not None:
            places.setdefault(float(entry["rank"]), []).append(str(entry["value"]))
    return Value("ranking", [places[rank] for rank in sorted(places)])
