"""Prodigy: a record for each answer."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

from rejudge._io.exports.responses import LeftOut, Response, Value, names_in, responses_table
from rejudge._io.files.json_records import Records
from rejudge._io.request import Request
from rejudge._io.table import Table

_VERDICTS = {"ignore": "ignored answer", "reject": "rejected answer"}


def is_prodigy(keys: Collection[str]) -> bool:
    """The hash of the input is what two people's answers have in common."""
    return "_input_hash" in keys and "answer" in keys


def read_prodigy(records: Records, request: Request) -> Table:
    """As a ranking, a choice puts the chosen options above the others."""
    read = partial(_responses, as_ranking=request.kind == "rankings")
    return responses_table(records, request, "Prodigy", read)


def _responses(
    record: Mapping[str, Any], _: int, left_out: LeftOut, *, as_ranking: bool
) -> Iterator[Response]:
    subject, verdict = record["_input_hash"], record["answer"]
    # Without options, accepting or rejecting the label that was put forward is the whole answer.
    is_binary = not record.get("options") and record.get("accept") is None and "spans" not in record
    if verdict != "accept" and not (is_binary and verdict == "reject"):
        left_out[_VERDICTS.get(verdict, "unanswered task")] += 1
        return
    values = {}
    if is_binary:
        subject = f"{subject}: {record['label']}" if record.get("label") else subject
        values["answer"] = Value("codings", [[verdict]])
    elif record.get("accept") is not None:
        options = {str(o["id"]): str(o.get("text") or o["id"]) for o in record.get("options") or ()}
        if len(set(options.values())) < len(options):
            options = {number: number for number in options}
        chosen = [options.get(number, number) for number in names_in(record["accept"])]
        shown = list(options.values()) if as_ranking and options else None
        values["accept"] = Value(None, [chosen], shown)
    judge = record.get("_annotator_id") or record.get("_session_id")
    extra = {**record, **(record.get("meta") or {})}
    yield Response(subject, judge, values, record.get("_timestamp"), extra=extra)
