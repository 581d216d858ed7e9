"""Telling which layout a table of codings has, and reading the long one."""

import re
from dataclasses import replace

import polars as pl

from rejudge._readers.cells.lists import coding_separator, coding_splitter, literal
from rejudge._readers.cells.text import distinct
from rejudge._readers.headers import find_header, find_roles, header_key, is_known, names_role
from rejudge._readers.layouts import answers
from rejudge._readers.layouts.coding_fields import codebook_of, read_lists
from rejudge._readers.layouts.head import read_head, without_judges
from rejudge._readers.layouts.wide_codings import mark_columns, read_wide
from rejudge._readers.request import Request
from rejudge._readers.table import Table
from rejudge._readers.tidy import Tidy, tidy_from
from rejudge._runtime.errors import quoted

_CONTEXT = ("document", "judge", "repeat", "reviews", "seconds", "batch", "date", "time", "gold")
_PLURALS = re.compile("codes|labels|tags|categories|topics|themes|classes|choices|annotations")


def tidy_codings(table: Table, request: Request) -> Tidy:
    """Read the layout that was asked for, or the one that is certain."""
    if request.is_truth:
        table, request = _as_truth(table, request)
    layout = request.layout or table.layout
    named = answers.named_headers(table, request)
    roles = find_roles(table, (*_CONTEXT, "code"), request.columns, spare=named)
    is_sure = "code" in roles and ("code" in request.columns or names_role(roles["code"], "code"))
    if layout in ("long", "list") or (layout is None and is_sure and not named):
        pass
    else:
        marks = mark_columns(table)
        spare = {h for h in marks if not any(names_role(h, role) for role in _CONTEXT[:3])}
        roles = find_roles(
            table,
            (*_CONTEXT, "code"),
            request.columns,
            spare=named | spare if len(spare) > 1 else named,
        )
    if (
        len(named) == 1
        and len(request.fields) == 1
        and layout != "indicators"
        and ("document" in roles or table.fields is None)
    ):
        roles["code"] = named.pop()
    elif request.fields or layout in ("indicators", "judges", "documents"):
        roles.pop("code", None)
    if "code" not in roles and layout not in ("long", "list"):
        return read_wide(table, roles, request)
    for role in ("document", "code"):
        if role not in roles:
            raise table.refusal(f"it has no {role} column. Name it with --column {role}=HEADER.")
    if layout is None:
        table, layout = _long_or_list(table, roles, request)
    if layout == "list":
        table, found = read_lists(
            table, [answers.single(roles["code"])], request, blank_is_none=True
        )
        return answers.stack_answers(table, "list", found, roles, request)
    table, head = read_head(table, roles, request)
    table = without_judges(table, roles, request)
    body = pl.DataFrame({"name": table.columns[roles["code"]]})
    return tidy_from(table, "long", head, body, roles=roles)


def _as_truth(table: Table, request: Request) -> tuple[Table, Request]:
    """A truth may be a gold column beside the judgments, or any two columns."""
    roles = find_roles(table, ("document", "gold", "code"), request.columns)
    columns = {role: header for role, header in request.columns.items() if role != "gold"}
    headers = list(table.columns)
    if len(headers) == 2 and (not table.header or any(map(is_known, headers))):
        roles.setdefault("document", headers[headers[0] in roles.values()])
        if not table.header:
            roles.setdefault("code", headers[headers[0] == roles["document"]])
    code = roles.get("gold") or roles.get("code")
    if code is None or "document" not in roles:
        return table, request
    if "gold" in roles and len(headers) > 2:
        table = table.take(table.text(code).is_not_null().to_numpy())
        table = replace(table, columns={h: table.columns[h] for h in (roles["document"], code)})
    elif request.fields and all(find_header(headers, name) for name in request.fields):
        return table, request
    columns |= {"document": roles["document"], "code": code}
    return table, replace(request, columns=columns, layout=None, fields=())


def _long_or_list(table: Table, roles: dict[str, str], request: Request) -> tuple[Table, str]:
    """Codes can hold commas, so a cell under `code` is split only on good evidence."""
    header = roles["code"]
    if request.separator or table.fields is not None:
        return table, "list"
    written = distinct(table.columns[header])[1].drop_nulls().str.strip_chars()
    odd = written.filter(written.str.contains(r"[;|,\n]|^[\[({]|^set\(")).to_list()
    if any(literal(cell) is not None for cell in odd):
        return table, "list"
    codebook = codebook_of(table, request)
    separator = coding_separator(odd, codebook)
    if separator is None:
        return table, "long"
    split, alone = coding_splitter(separator, codebook), {*written, *codebook}
    lists = {
        cell: split(cell)[0] for cell in sorted(odd) if separator in cell and cell not in codebook
    }
    if _PLURALS.fullmatch(header_key(header)):
        return table, "list"
    enough = all if separator == "," else any
    evident = [cell for cell, codes in lists.items() if enough(code in alone for code in codes)]
    if evident and codebook:
        return table, "list"
    key = [table.columns[roles[role]].alias(role) for role in _CONTEXT[:3] if role in roles]
    has_rows_for_codes = pl.DataFrame(key).is_duplicated().any()
    if evident and not has_rows_for_codes:
        return table.warning(
            f"Cells such as {quoted(evident[0])} in {table.name} were read as lists of codes. If"
            " each is one code, give --layout long."
        ), "list"
    if evident or (lists and separator != "," and not has_rows_for_codes):
        table = table.warning(
            f"Cells such as {quoted(next(iter(evident or lists)))} in {table.name} were each read as"
            " one code. If they are lists, give --layout list."
        )
    return table, "long"
