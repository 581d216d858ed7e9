"""Codings with a column for each code, or for each judge."""

import re

import numpy as np
import polars as pl

from rejudge._io.headers import header_key
from rejudge._io.layouts import answers, edges
from rejudge._io.layouts.coding_fields import read_indicators, read_lists, sharing_codes
from rejudge._io.layouts.marks import OTHER, mark_columns, marks_of
from rejudge._io.request import Request
from rejudge._io.table import Field, Table
from rejudge._io.tidy import Tidy
from rejudge._runtime.errors import InputError, listed

_JUDGE = re.compile(
    r"(?:judge|rater|coder|annotator|worker|reviewer|observer|expert|reader|labell?er).*|[jr]\d+"
)
_SLOT = re.compile(r"(?:code|label|tag|category|topic|theme)\d+")
_ROW_NUMBER = "row number"


def read_wide(table: Table, roles: dict[str, str], request: Request) -> Tidy:
    """Without a document column, each row is a document."""
    table = edges.without_summaries(table)
    if request.layout == "judges":
        roles.pop("judge", None)
    if "document" not in roles:
        first = edges.row_names(table, {*roles.values(), *answers.named_headers(table, request)})
        roles |= {"document": first} if first and not _is_judge(first) else {}
    fields = answers.questions(table, roles.values(), request)
    labels = {header: label for field in fields for header, label in field.labels.items()}
    if len(set(labels.values())) < len(labels):
        labels = {header: header for header in labels}
    slots = [header for header in labels if _SLOT.fullmatch(header_key(header))]
    if request.layout is None and _are_slots(table, slots, roles, request):
        return _read_slots(table, slots, roles, request)
    layout = request.layout or _layout(table, list(labels), roles, request)
    if "document" not in roles:
        table, roles["document"] = table.adding({_ROW_NUMBER: pl.Series(table.rows)}), _ROW_NUMBER
    return (_read_codes if layout == "indicators" else _read_judges)(table, labels, roles, request)


def _are_slots(table: Table, slots: list[str], roles: dict[str, str], request: Request) -> bool:
    """`code 1`, `code 2` and so on each hold one of a judge's codes, unless they hold ticks."""
    is_one_judges = "judge" in roles or request.several or request.is_truth
    has_slots = len(slots) > 1 and len(mark_columns(table, slots)) < len(slots)
    return "document" in roles and is_one_judges and has_slots


def _read_slots(table: Table, slots: list[str], roles: dict[str, str], request: Request) -> Tidy:
    row = np.tile(np.arange(table.height), len(slots))
    given = np.ones(table.height, dtype=np.bool_)
    found = answers.Answers("", tuple(slots), given, row, table.stacked(slots))
    return answers.stack_answers(table, "list", [found], roles, request)


def _read_codes(
    table: Table, labels: dict[str, str], roles: dict[str, str], request: Request
) -> Tidy:
    codes = list(labels) if request.fields else mark_columns(table, labels)
    if not codes:
        raise table.refusal("no column holds only 1 and 0. Name the codes' columns with --field.")
    table, found = read_indicators(table, Field("", {header: labels[header] for header in codes}))
    return answers.stack_answers(table, "indicators", [found], roles, request)


def _read_judges(
    table: Table, labels: dict[str, str], roles: dict[str, str], request: Request
) -> Tidy:
    judges = [Field(header, {header: label}) for header, label in labels.items()]
    if not request.fields:
        sharing = sharing_codes(table, judges) or judges
        others = [f for f in judges if f not in sharing and not _is_judge(f.name)]
        judges = [field for field in judges if field not in others]
        if others:
            table = table.warning(
                f"In {table.name}, {listed(field.name for field in others)} did not count among the"
                " judges, for want of codes that others use. --field names the judges' columns."
            )
    if not judges:
        raise table.refusal("it has no column for any judge. Choose another --layout.")
    table, found = read_lists(table, judges, request, blank="unseen")
    if any(one.names.is_in(["NA", "N/A", "NaN"]).any() for one in found):
        table = table.warning(
            f"'NA' in {table.name} was read as a code. If it means that the judge did not see the"
            " document, empty those cells."
        )
    return answers.stack_answers(table, "judges", found, roles, request, label_as="judge")


def _is_judge(header: str) -> bool:
    return _JUDGE.fullmatch(header_key(header)) is not None


def _layout(table: Table, headers: list[str], roles: dict[str, str], request: Request) -> str:
    if "judge" not in roles and sum(map(_is_judge, headers)) > 1:
        return "judges"
    if "document" not in roles:
        raise table.refusal(
            "it has no document column. Name it with --column document=HEADER; or give --layout"
            " judges if each row is a document, or --layout documents if each column is."
        )
    if len(marks := mark_columns(table, headers)) > 1:
        if "judge" in roles or request.several or request.is_truth:
            return "indicators"
        if not (marks_of(table, {header: header for header in marks}) == OTHER).any():
            raise InputError(
                f"{table.name}: {listed(marks)} could be codes or judges. Give --layout indicators"
                " if each column is a code, or --layout judges if each is a judge."
            )
    key = [table.text(roles[role]).alias(role) for role in ("document", "repeat") if role in roles]
    has_a_row_each = "judge" not in roles and not pl.DataFrame(key).is_duplicated().any()
    if has_a_row_each and sharing_codes(table, list(map(answers.single, headers))):
        return "judges"
    raise table.refusal(
        "it has no code column. Name it with --column code=HEADER, or give --layout indicators or"
        " judges if it has a column for each code or each judge."
    )
