"""Codings from a survey, whose questions are documents, or are about a document that it names."""

from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._io.layouts import answers
from rejudge._io.layouts.answers import Answers
from rejudge._io.layouts.coding_fields import read_indicators, read_lists, sharing_codes
from rejudge._io.layouts.marks import EMPTY, OTHER, marks_of
from rejudge._io.request import Request
from rejudge._io.table import Field, Table
from rejudge._io.tidy import Tidy
from rejudge._runtime.errors import InputError, listed, quoted

_NAME_THE_COLUMN = "Name the documents' column with --column document=HEADER"


def read_survey(table: Table, roles: dict[str, str], request: Request) -> Tidy:
    """Read the questions that `--field` names, or those that are plainly the coding task."""
    fields = answers.questions(table, roles.values(), request)
    if request.layout == "documents" or any(field.subject for field in fields):
        roles.pop("document", None)
    has_documents = "document" in roles
    fields = [part for field in fields for part in _parts(table, field)]
    if not request.fields and request.layout != "documents":
        fields = _coding_task(table, fields, has_documents=has_documents)
    ticked = [field for field in fields if len(field.labels) > 1]
    cells = [field for field in fields if len(field.labels) == 1]
    found = []
    for field in ticked:
        table, one = read_indicators(table, field)
        found.append(one)
    if cells:
        table, lists = read_lists(
            table, cells, request, blank="none" if has_documents else "unseen"
        )
        found += lists
    if not found:
        raise table.refusal("it has no column for any document. Choose another --layout.")
    layout = "indicators" if ticked else "list"
    if has_documents and len(found) > 1:
        table, found = replace(table, offered=()), [_united(found)]
    elif len({one.label for one in found}) < len(found):
        # Two questions about one subject are two documents, not a repeat.
        pairs = zip(found, [*ticked, *cells], strict=True)
        found = [replace(one, label=f"{one.label}: {field.name}") for one, field in pairs]
    label_as = None if has_documents else "unit"
    return answers.stack_answers(table, layout, found, roles, request, label_as=label_as)


def _parts(table: Table, field: Field) -> list[Field]:
    """Columns of ticks are one answer. In any other grid, each row is an answer of its own."""
    if len(field.labels) == 1:
        return [field]
    marks = marks_of(table, field.labels)
    if (marks != EMPTY).any() and not (marks == OTHER).any():
        return [field]
    return [
        Field(field.name, {header: label}, field.subject and f"{field.subject}: {label}")
        for header, label in field.labels.items()
    ]


def _coding_task(table: Table, fields: list[Field], *, has_documents: bool) -> list[Field]:
    """A loop, or else ticked choices, or else questions with the same answers to choose from."""
    looped = [field for field in fields if field.subject is not None]
    wanted = looped or [field for field in fields if len(field.labels) > 1] or fields
    if len({field.name for field in wanted}) > 1:
        wanted = [] if has_documents or looped else sharing_codes(table, wanted)
    elif len(wanted) == 1 and not has_documents and not looped:
        raise table.refusal(
            f"it does not say what was coded. {_NAME_THE_COLUMN}; if the question is itself the"
            f" document, give --field {quoted(wanted[0].name)}."
        )
    if not wanted:
        names = dict.fromkeys(field.name for field in fields)
        raise InputError(
            f"{table.name}: it is not plain which question holds the codes. Name it with --field:"
            f" {listed(names, most=12) or 'it has none'}."
            + ("" if has_documents or looped else f" {_NAME_THE_COLUMN}, if it has one.")
        )
    return wanted


def _united(found: list[Answers]) -> Answers:
    """Several questions about one document make one coding, with codes such as `mood: calm`."""
    return Answers(
        "",
        tuple(header for one in found for header in one.headers),
        np.any([one.given for one in found], axis=0),
        np.concatenate([one.row for one in found]),
        pl.concat([(f"{one.label}: " + one.names).alias("") for one in found]),
    )
