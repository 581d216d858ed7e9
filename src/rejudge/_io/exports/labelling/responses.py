"""From the responses in a labelling tool's files to tables of judgments."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from rejudge._io.exports.labelling.values import READINGS, Value, codes, is_free_text, is_missing
from rejudge._io.exports.records import (
    LeftOut,
    Record,
    blank_table,
    chosen_fields,
    each_record,
    filled,
    wanted_cells,
    wanted_only,
)
from rejudge._io.files.json_records import Records
from rejudge._io.headers import find_header, matching
from rejudge._io.request import OtherKindError, Request
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, counted, listed, quoted

_COMMENT = re.compile(r"(?i)^Answer\.(?:comments?|feedback)$")


@dataclass(slots=True)
class Response:
    """One person's answers about one record.

    extra: the record's other values, for `--column` and `--where`.
    content: what was shown, by key. It tells whether an id means the same in two files.
    """

    subject: object
    judge: object
    values: Mapping[str, Value]
    time: object = None
    seconds: object = None
    gold: bool = False
    extra: Record = field(default_factory=dict)
    content: Record = field(default_factory=dict)


@dataclass(frozen=True)
class Responses:
    """One file's responses, each with its row's number in `place`.

    id_key: the key in `extra` of the id that is a response's subject.
    absent: what a question's absence means where others chose several codes. The tool saves
        nothing for a question that was `unseen`, or in which `none` was ticked, or for `either`.
    unite: questions named one by one make one set of codes, such as `mood: calm`. A pattern always
        makes them variables.
    aliases: other names by which `--field` may call a question.
    """

    place: Table
    found: Sequence[tuple[int, Response]]
    left_out: LeftOut
    id_key: str = "id"
    absent: Literal["unseen", "none", "either"] = "unseen"
    unite: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)


def read_responses(
    source: Records | Table,
    records: Iterable[Record],
    read: Callable[[Record, int, LeftOut], Iterable[Response]],
    request: Request,
    **facts: Any,
) -> Responses:
    """`read` gives a record's responses, and counts what it leaves out."""
    place, left_out = blank_table(source), LeftOut()
    found = each_record(place, records, lambda record, number: read(record, number, left_out))
    return Responses(*wanted_only(place, found, request), left_out, **facts)


def response_tables(readings: Sequence[Responses | Table], request: Request) -> list[Table]:
    """A table for each file. One that is a table already stays as it is."""
    files = [one for one in readings if isinstance(one, Responses)]
    values: dict[str, list[Value]] = {}
    for file in files:
        for _, response in file.found:
            for name, value in response.values.items():
                values.setdefault(name, []).append(value)
    contents = ({str(one.subject): one.content for _, one in file.found} for file in files)
    has_sets, notes = questions_to_read(files, values, contents, request)
    return [
        _table(one, has_sets, request).noting(*notes) if isinstance(one, Responses) else one
        for one in readings
    ]


def questions_to_read(
    files: Sequence[Responses],
    values: Mapping[str, list[Value]],
    contents: Iterable[Mapping[str, Record]],
    request: Request,
) -> tuple[dict[str, bool], list[str]]:
    """Whether each of them holds sets, and notes. `contents` is what each file showed, by id."""
    fields, notes = _chosen_questions(files, values, request) if files else ([], [])
    if request.unit not in request.columns and len(files) > 1:
        _check_ids(files, contents, request)
    has_sets = {
        name: request.sets or any(len(value.names) > 1 for value in values[name]) for name in fields
    }
    return has_sets, notes


def _chosen_questions(
    files: Sequence[Responses], values: Mapping[str, list[Value]], request: Request
) -> tuple[list[str], list[str]]:
    """The questions that were asked for, or else the only one that fits; and notes on them."""
    where, role, reading = files[0].place.name, request.answer_role, READINGS[request.kind]
    aliases = {alias: name for file in files for alias, name in file.aliases.items()}
    wanted = [*request.fields, *filter(None, [request.columns.get(role)])]
    wanted = [aliases.get(find_header(aliases, name) or "", name) for name in wanted]
    forms = {name: {value.form for value in found} for name, found in values.items()}
    spans = [name for name in values if "spans" in forms[name]]
    readable = [name for name in values if not forms[name] & {"spans", "text"}]
    asked = [name for pattern in wanted if "*" not in pattern for name in matching(spans, pattern)]
    if asked or (spans and not readable):
        raise InputError(
            f"{where} holds spans or regions under {listed(asked or spans)}. rejudge compares"
            " answers about whole documents: give it choices, ratings or rankings."
        )
    if not readable:
        reasons = "".join(
            f" {note}" for note in filled(files[0].place, [], files[0].left_out).notes
        )
        raise InputError(
            f"{where} holds no choices, ratings or rankings. Export it once some are submitted."
            + reasons
        )
    named = {name for one in wanted if "*" not in one for name in readable if matching([name], one)}
    fitting = [name for name in readable if reading.fits(values[name], name in named)]
    if not fitting:
        is_ranking = forms[readable[0]] == {"ranking"}
        raise OtherKindError.holding(where, "rankings" if is_ranking else "codings")
    if wanted:
        fields = chosen_fields(where, fitting, wanted, request.kind)
    else:
        fields = [name for name in fitting if not _is_comment(name, values[name])] or fitting
        is_rubric = reading.is_number and all(forms[f] == {"number"} for f in fields)
        if len(fields) > 1 and not is_rubric and request.layout != "variables":
            raise InputError(
                f"{where} has several questions: {listed(fields, most=12)}. Choose one with"
                " --field, or give --field '*' for all."
            )
    notes = [f"Read the question{'s' * (len(fields) > 1)} {listed(fields)}."]
    if others := [name for name in values if name not in fields and not wanted]:
        notes.append(f"Did not use {listed(others)}.")
    return fields, notes


def _is_comment(name: str, values: Sequence[Value]) -> bool:
    return _COMMENT.search(name) is not None or (len(values) > 2 and is_free_text(values))


def _check_ids(
    files: Sequence[Responses], contents: Iterable[Mapping[str, Record]], request: Request
) -> None:
    """Projects number their records apart, so across files an id must go with one content."""
    by_id: dict[str, str] = {}
    by_content: dict[str, tuple[str, str]] = {}
    for file, own in zip(files, contents, strict=True):
        shown = {
            key: json.dumps(one, sort_keys=True, default=str) for key, one in own.items() if one
        }
        problem = None
        for subject, content in shown.items():
            if subject in by_id and by_id[subject] != content:
                problem = f"the id {quoted(subject)} stands for another record in an earlier file"
            elif subject not in by_id and content in by_content:
                other, name = by_content[content]
                problem = f"{quoted(subject)} shows the same as {quoted(other)} in {name}"
        if problem:
            seen = list(filter(None, own.values()))
            key = max(seen[0], key=lambda key: len({str(content.get(key)) for content in seen}))
            raise InputError(
                f"{file.place.name}: {problem}. Give --column {request.unit}={quoted(key)} to match"
                f" records by what they show, or --column {request.unit}={file.id_key} to go by"
                " their ids."
            )
        by_id |= shown
        by_content |= {content: (subject, file.place.name) for subject, content in shown.items()}


def _table(file: Responses, has_sets: Mapping[str, bool], request: Request) -> Table:
    left_out, found = Counter(file.left_out), file.found
    if file.absent != "unseen" and not any(has_sets.keys() & one.values.keys() for _, one in found):
        place = file.place.noting("Left out this file, in which nothing was labelled.")
        return filled(place, [], left_out)
    if file.absent == "either" and any(has_sets.values()):
        _check_absence(file, request)
    answer = request.columns.get(request.answer_role) or request.answer_role
    unite = file.unite and not any("*" in pattern for pattern in request.fields)
    rows, gold = [], []
    for number, response in found:
        head = {request.unit: response.subject, "judge": response.judge}
        head |= {"timestamp": response.time, "seconds": response.seconds}
        for role in request.columns:
            head.pop(role, None)
        head |= wanted_cells(response.extra, request)
        values = _answered(file, response, has_sets, request, left_out)
        for row in _rows(values, len(has_sets) > 1, unite, answer, request):
            if name := row.pop("part", None):
                unit = request.columns.get("question", "question")
                row[unit] = f"{head.get(unit)}: {name}"
            rows.append((number, head | row))
            gold.append(response.gold)
    return replace(
        filled(file.place, rows, left_out),
        layout=READINGS[request.kind].layout,
        gold=np.array(gold, dtype=np.bool_),
    )


def _check_absence(file: Responses, request: Request) -> None:
    blank = [number for number, response in file.found if not response.values]
    if blank and not request.sets and not {"", "[]"} & set(request.missing):
        raise InputError(
            f"{file.place.name} has no label for {counted(len(blank), 'example')}, first in"
            f" {file.place.row_noun} {blank[0]}. Give --missing '' if the judge did not get to"
            " them, or --sets if no code applied."
        )


def _answered(
    file: Responses,
    response: Response,
    has_sets: Mapping[str, bool],
    request: Request,
    left_out: LeftOut,
) -> dict[str, Value]:
    """Among single labels, a question without an answer is no vote."""
    values = {}
    can_be_none = (
        READINGS[request.kind].may_be_set and file.absent != "unseen" and not response.gold
    )
    for name, is_set in has_sets.items():
        value = response.values.get(name)
        if value is None and is_set and can_be_none:
            value = codes()
        if value is None or is_missing(value, request):
            left_out["unanswered question"] += not response.gold
        else:
            values[name] = value
    return values


def _rows(
    values: Mapping[str, Value], several: bool, unite: bool, answer: str, request: Request
) -> Iterator[dict[str, Any]]:
    reading = READINGS[request.kind]
    if request.layout == "variables":
        cells = {name: reading.cell(value) for name, value in values.items()}
        yield from [cells] if cells else []
        return
    if reading.may_be_set and several and unite:
        united = [f"{name}: {code}" for name, value in values.items() for code in value.names]
        yield from [{answer: json.dumps(united)}] if values else []
        return
    for name, value in values.items():
        label = name if several else None
        if reading.is_order:
            shown = None if value.shown is None else json.dumps(value.shown)
            yield {"part": label, answer: json.dumps(value.groups), "shown": shown}
        else:
            yield {"variable": label, answer: reading.cell(value)}
