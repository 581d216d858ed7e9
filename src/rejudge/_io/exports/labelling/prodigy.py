"""Prodigy: a record for each answer."""

from collections.abc import Iterator, Set
from functools import partial

from rejudge._io.exports.labelling.responses import Response, Responses, read_responses
from rejudge._io.exports.labelling.values import Value, codes, names_in
from rejudge._io.exports.records import LeftOut, Record
from rejudge._io.files.json_records import Records
from rejudge._io.request import Request

_VERDICTS = {"ignore": "ignored answer", "reject": "rejected answer"}
_MARKS = ("spans", "audio_spans", "relations")


def recognises(keys: Set[str]) -> bool:
    """The hash of the input is what two people's answers have in common."""
    return {"_input_hash", "answer"} <= keys


def read(records: Records, request: Request) -> Responses:
    """As a ranking, a choice puts the chosen options above the others."""
    # A text in which nothing was marked is saved without spans, and is no accepted label.
    has_spans = any(
        str(record.get("_view_id")).endswith("_manual")
        or (any(map(record.get, _MARKS)) and not _is_classification(record))
        for record in records.objects
    )
    responses = partial(_responses, as_ranking=request.kind == "rankings", has_spans=has_spans)
    return read_responses(records, records.objects, responses, request, id_key="_input_hash")


def _is_classification(record: Record) -> bool:
    """Its spans, if any, only highlight the words that a pattern matched."""
    return bool(record.get("label")) and record.get("_view_id") in (None, "classification")


def _responses(
    record: Record, _: int, left_out: LeftOut, *, as_ranking: bool, has_spans: bool
) -> Iterator[Response]:
    subject, verdict = record["_input_hash"], record["answer"]
    is_choice = bool(record.get("options")) or record.get("accept") is not None
    # Without options, accepting or rejecting the label that was put forward is the whole answer.
    if verdict != "accept" and (is_choice or verdict != "reject"):
        left_out[_VERDICTS.get(verdict, "unanswered task")] += 1
        return
    values = {}
    if record.get("accept") is not None:
        options = {str(o["id"]): str(o.get("text") or o["id"]) for o in record.get("options") or ()}
        if len(set(options.values())) < len(options):
            options = {number: number for number in options}
        chosen = [options.get(number, number) for number in names_in(record["accept"])]
        shown = list(options.values()) if as_ranking and options else None
        if chosen or (record.get("config") or {}).get("choice_style") != "single":
            values["accept"] = Value("list", [chosen], shown)
    elif not is_choice and has_spans and not _is_classification(record):
        values["spans"] = Value("spans")
    elif not is_choice:
        subject = f"{subject}: {record['label']}" if record.get("label") else subject
        values["answer"] = codes(verdict)
    judge = record.get("_annotator_id") or record.get("_session_id")
    extra = {**record, **(record.get("meta") or {})}
    yield Response(subject, judge, values, record.get("_timestamp"), extra=extra)
