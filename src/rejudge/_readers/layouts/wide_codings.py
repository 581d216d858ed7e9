"""Codings with a column for each code, for each judge, or for each document."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._readers.cells.text import as_text
from rejudge._readers.headers import header_key
from rejudge._readers.layouts import answers
from rejudge._readers.layouts.answers import Answers
from rejudge._readers.layouts.coding_fields import read_indicators, read_lists
from rejudge._readers.layouts.marks import EMPTY, NO, OTHER, marks_of
from rejudge._readers.request import Request
from rejudge._readers.table import Field, Table
from rejudge._readers.tidy import Tidy
from rejudge._runtime.errors import InputError, listed, quoted

_JUDGE = re.compile(
    r"(?:judge|rater|coder|annotator|worker|reviewer|observer|expert|reader|labell?er).+|[jr]\d+"
)
_SAMPLE = 2000
_MOSTLY = 0.8


def mark_columns(table: Table, headers: Sequence[str] | None = None) -> list[str]:
    """The columns that hold yes and no, but for a slip or two."""
    headers = [h for h in headers or table.columns if not answers.is_prose(h)]
    if not headers:
        return []
    marks = marks_of(table.take(np.arange(table.height) < _SAMPLE), {h: h for h in headers})
    filled, other = (marks != EMPTY).sum(axis=0), (marks == OTHER).sum(axis=0)
    # Where noes are written out, a column with nothing in it is not a code that nobody chose.
    is_marks = (other <= (1 - _MOSTLY) * filled) & ((filled > 0) | ~(marks == NO).any())
    return [header for header, wanted in zip(headers, is_marks, strict=True) if wanted]


def read_wide(table: Table, roles: dict[str, str], request: Request) -> Tidy:
    """Read the questions that hold codings, or those that `--field` names."""
    table = answers.without_summaries(table)
    fields = answers.fields_of(table, set(roles.values()))
    if request.fields:
        fields = answers.chosen_fields(table, fields, request)
    else:
        fields = [field for field in fields if not answers.is_prose(field.name)]
    if table.fields is not None or request.layout == "documents":
        return _read_survey(table, fields, roles, request)
    if "document" not in roles and not request.fields and _names_rows(table, fields):
        roles["document"] = fields.pop(0).name
    labels = {header: label for field in fields for header, label in field.labels.items()}
    if len(set(labels.values())) < len(labels):
        labels = {header: header for header in labels}
    layout = request.layout or _layout(table, list(labels), roles, request)
    if "document" not in roles:
        table = table.adding({"row number": pl.Series(table.rows)})
        roles["document"] = "row number"
    if layout == "indicators":
        codes = list(labels) if request.fields else mark_columns(table, list(labels))
        if not codes:
            raise table.refusal(
                "no column holds only 1 and 0. Name the codes' columns with --field."
            )
        table, found = read_indicators(table, Field("", {h: labels[h] for h in codes}))
        return answers.stack_answers(table, layout, [found], roles, request)
    if "judge" in roles and not request.fields:
        labels = {roles["judge"]: roles["judge"], **labels}
    roles.pop("judge", None)
    judges = [Field(h, {h: label}) for h, label in labels.items()]
    judges = judges if request.fields else _sharing_codes(table, judges) or judges
    if not judges:
        raise table.refusal("it has no column for any judge. Choose another --layout.")
    table, lists = read_lists(table, judges, request, blank_is_none=False)
    if any(one.names.is_in(["NA", "N/A", "NaN"]).any() for one in lists):
        table = table.warning(
            f"'NA' in {table.name} was read as a code. If it means that the judge did not see the"
            " document, empty those cells."
        )
    return answers.stack_answers(table, layout, lists, roles, request, label_as="judge")


def _layout(table: Table, headers: list[str], roles: dict[str, str], request: Request) -> str:
    marks = mark_columns(table, headers) if headers else []
    are_judges = sum(_JUDGE.fullmatch(header_key(header)) is not None for header in headers) > 1
    if "document" not in roles and not are_judges:
        raise table.refusal(
            "it has no document column. Name it with --column document=HEADER; if each column is a"
            " document, give --layout documents."
        )
    if len(marks) > 1 and not are_judges:
        if "judge" in roles or request.several or request.is_truth:
            return "indicators"
        if not (marks_of(table, {h: h for h in marks}) == OTHER).any():
            raise InputError(
                f"{table.name}: {listed(marks)} could be codes or judges. Give --layout indicators"
                " if each column is a code, or --layout judges if each is a judge."
            )
    key = [table.columns[roles[r]].alias(r) for r in ("document", "repeat") if r in roles]
    has_a_row_each = not key or not pl.DataFrame(key).is_duplicated().any()
    shared = _sharing_codes(table, [answers.single(header) for header in headers])
    if "judge" not in roles and (are_judges or (has_a_row_each and shared)):
        return "judges"
    raise table.refusal(
        "it has no code column. Name it with --column code=HEADER, or give --layout indicators or"
        " judges if it has a column for each code or each judge."
    )


def _names_rows(table: Table, fields: list[Field]) -> bool:
    """Whether the first column holds names that no other column does."""
    if len(fields) < 3 or fields[0].name != next(iter(table.columns)):
        return False
    first = table.text(fields[0].name)
    others = as_text(table.stacked(h for field in fields[1:] for h in field.labels))
    if first.null_count() or _JUDGE.fullmatch(header_key(fields[0].name)):
        return False
    return fields[0].name == "column 1" or 2 * first.is_in(others.implode()).sum() < len(first)


def _sharing_codes(table: Table, fields: Sequence[Field]) -> list[Field]:
    """The fields whose answers some other field also has."""
    words = []
    for field in fields:
        cells = list(field.labels.values())
        if len(field.labels) == 1:
            cells = table.text(next(iter(field.labels))).drop_nulls().head(_SAMPLE).to_list()
        pieces = (piece for cell in cells for piece in re.split(r"""[;|,\[\]"']""", cell.lower()))
        words.append(Counter(filter(None, map(str.strip, pieces))))
    users = Counter(word for counts in words for word in counts)
    return [
        field
        for field, counts in zip(fields, words, strict=True)
        if 4 * sum(n for word, n in counts.items() if users[word] > 1) > counts.total()
    ]


def _read_survey(
    table: Table, fields: list[Field], roles: dict[str, str], request: Request
) -> Tidy:
    """With a document column, the questions are about that. Without, each is a document."""
    if request.layout == "documents":
        roles.pop("document", None)
    ticked = [field for field in fields if len(field.labels) > 1 and _is_ticked(table, field)]
    cells = [
        Field(
            field.name,
            {header: label},
            field.subject and _subject(field, label),
            seconds=field.seconds if len(field.labels) == 1 else None,
        )
        for field in fields
        if field not in ticked
        for header, label in field.labels.items()
    ]
    has_documents = "document" in roles
    if not request.fields:
        ticked, cells = _survey_questions(table, ticked, cells, has_documents=has_documents)
    found = []
    for field in ticked:
        table, one = read_indicators(table, field)
        found.append(one)
    if cells:
        table, lists = read_lists(table, cells, request, blank_is_none=has_documents)
        found += lists
    layout = "indicators" if ticked else "list"
    if not has_documents:
        return answers.stack_answers(
            table, layout, _told_apart(found, [*ticked, *cells]), roles, request, label_as="unit"
        )
    if len(found) > 1:
        table, found = replace(table, offered=()), [_united(found)]
    return answers.stack_answers(table, layout, found, roles, request)


def _subject(field: Field, label: str) -> str | None:
    return field.subject if len(field.labels) == 1 else f"{field.subject}: {label}"


def _is_ticked(table: Table, field: Field) -> bool:
    marks = marks_of(table, field.labels)
    return bool((marks != EMPTY).any() and not (marks == OTHER).any())


def _survey_questions(
    table: Table, ticked: list[Field], cells: list[Field], *, has_documents: bool
) -> tuple[list[Field], list[Field]]:
    """The questions that are plainly the coding task, and not about the respondent."""
    looped = [field for field in (*ticked, *cells) if field.subject is not None]
    wanted = looped or ticked or cells
    if len({field.name for field in wanted}) > 1:
        wanted = [] if has_documents or looped else _sharing_codes(table, wanted)
    elif not has_documents and len(wanted) == 1 and not looped:
        raise table.refusal(
            "it has no document column. Name it with --column document=HEADER; if the question is"
            f" itself the document, give --field {quoted(wanted[0].name)}."
        )
    if not wanted:
        names = dict.fromkeys(field.name for field in (*ticked, *cells))
        raise InputError(
            f"{table.name}: it is not plain which question holds the codes. Name it with --field:"
            f" {listed(names, most=12) or 'it has none'}."
            + (
                ""
                if has_documents or looped
                else " Name any document column with --column document=HEADER."
            )
        )
    return [f for f in wanted if len(f.labels) > 1], [f for f in wanted if len(f.labels) == 1]


def _told_apart(found: list[Answers], fields: list[Field]) -> list[Answers]:
    """Two questions about one subject are two documents, not a repeat."""
    if len({one.label for one in found}) == len(found):
        return found
    return [replace(a, label=f"{a.label}: {f.name}") for a, f in zip(found, fields, strict=True)]


def _united(found: list[Answers]) -> Answers:
    """Several questions about one document make one coding, with codes such as `mood: calm`."""
    return Answers(
        "",
        tuple(header for one in found for header in one.headers),
        np.any([one.given for one in found], axis=0),
        np.concatenate([one.row for one in found]),
        pl.concat([(f"{one.label}: " + one.names).alias("") for one in found]),
    )
