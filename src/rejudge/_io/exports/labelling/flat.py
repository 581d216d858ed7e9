"""Exports that are tables already, and can be read without going through their rows one by one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rejudge._io.headers import find_header
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, listed, quoted


def describes_plain_table(table: Table, request: Request) -> bool:
    """Whether the options lay out a flat export's columns in some way of the user's own."""
    if request.kind == "rankings" and not (request.fields or request.columns or request.layout):
        raise InputError(
            f"{table.name}: it does not say which columns hold rankings. For pairs, give --column"
            " left=HEADER, right=HEADER and label=HEADER; for ranks, name their columns with"
            " --field. Labels are for rejudge code, and numbers for rejudge rate. Its last columns"
            f" are {listed(list(table.columns)[-12:], most=12)}."
        )
    usual = {"document", "judge", "code", "rating", "system", "variable", "repeat", "seconds"}
    has_layout = request.layout not in (None, "variables")
    return request.kind == "rankings" or has_layout or bool(request.columns.keys() - usual)


def sole_column(table: Table, answers: Sequence[str], request: Request, joint: str) -> str | None:
    """The one column to read, if each cell is one label or number. `joint` joins several."""
    wanted = [*request.fields, *filter(None, map(request.columns.get, ("code", "rating")))]
    found = [find_header(answers, name) for name in wanted] or list(answers)
    if len(found) != 1 or found[0] is None or request.several or request.sets or request.layout:
        return None
    cells = table.text(found[0]).drop_nulls()
    is_plain = not cells.str.contains(rf"^[\[{{]|[{joint}]").any()
    is_number = cells.str.contains(r"^[-+]?[\d.]+$")
    is_kind = request.kind == "codings" or bool(wanted) or 2 * is_number.sum() > len(cells)
    return found[0] if len(cells) and is_plain and is_kind else None


def long_table(table: Table, answer: str, roles: Mapping[str, str], request: Request) -> Table:
    """The table with only that column, and those that play these roles or that the user named."""
    roles = {**roles, "code" if request.kind == "codings" else "rating": answer}
    roles = {role: header for role, header in roles.items() if role not in request.columns}
    named = {find_header(table.columns, header) for header in request.wanted_headers}
    table = table.without(table.text(answer).is_null().to_numpy(), "unanswered question")
    columns = {role: table.columns[header] for role, header in roles.items()}
    columns |= {header: cells for header, cells in table.columns.items() if header in named}
    table = replace(table, columns=columns, header=(), layout="long", is_field_chosen=True)
    return replace(table, single=True).noting(f"Read the question {quoted(answer)}.")
