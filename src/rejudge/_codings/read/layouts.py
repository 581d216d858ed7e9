"""Telling which layout a table of codings has, and reading the long one."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from rejudge._codings.read.fields import check_plain, codebook_of, read_lists, variable_columns
from rejudge._codings.read.wide import read_survey, read_wide
from rejudge._io.cells.lists import coding_separator, coding_splitter, literal
from rejudge._io.cells.marks import mark_columns
from rejudge._io.cells.text import distinct, numbered
from rejudge._io.edges import (
    row_names,
    with_blocks_named,
    with_documents_named,
    with_header_settled,
)
from rejudge._io.fields import lone_field, named_headers, unstacked
from rejudge._io.head import CONTEXT, check_told_apart, drop_false_judge, read_head, without_judges
from rejudge._io.headers import (
    find_header,
    find_roles,
    header_key,
    header_of,
    is_known,
    is_prose,
    names_role,
)
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._io.tidy import Tidy, stack_answers, tidy_from
from rejudge._runtime.errors import InputError, listed, quoted

_KEY = ("document", "judge", "repeat", "variable")
_ROLES = ("document", "judge", "code", "variable", "reviews", "batch", "gold", *CONTEXT[1:])
_PLURALS = re.compile("codes|labels|tags|categories|topics|themes|classes|choices|annotations")
_SAMPLE = 2000
_TOPICS = ("topic", "theme", "category", "class")


def tidy_codings(table: Table, request: Request) -> Tidy:
    """Read the layout that was asked for, or the one that is certain."""
    request = replace(request, has_batches=not request.is_truth)
    if request.is_truth:
        table, request = _as_truth(table, request)
    table, request = unstacked(table, request, "document")
    layout = request.layout or table.layout
    if layout not in ("long", "list"):
        table = with_header_settled(with_blocks_named(table), request)
    request = with_documents_named(table, request)
    roles = _roles(table, layout, request)
    is_survey = table.fields is not None or layout == "documents"
    if "code" not in roles and (is_survey or layout not in ("long", "list")):
        return (read_survey if is_survey else read_wide)(table, roles, request)
    table.require(roles, "document", "code")
    if layout is None and not request.sets and not request.is_truth:
        _check_spans(table)
        _check_verdicts_on_codes(table, roles, request)
    if layout is None:
        # The codes are looked through here and again when they are encoded: number them once.
        table = table.adding({roles["code"]: numbered(table.columns[roles["code"]])})
        table, layout = _long_or_list(table, roles, request)
    if layout == "list":
        table = table if table.single is not None or table.fields else replace(table, single=False)
        table, found = read_lists(table, [lone_field(roles["code"])], request, blank="none")
        return stack_answers(table, "list", found, roles, request)
    drop_false_judge(table, roles, "document", request)
    if "judge" in roles:
        check_told_apart(table, roles, request, ("variable",))
    table, head = read_head(table, roles, request)
    body = pl.DataFrame({"name": table.columns[roles["code"]]})
    return tidy_from(without_judges(table, roles, request), "long", head, body, roles=roles)


def _roles(table: Table, layout: str | None, request: Request) -> dict[str, str]:
    """`code` is among them only if one column holds the codes."""
    named = named_headers(table, request)
    roles = find_roles(table, _ROLES, request.columns, spare=named)
    has_columns = layout not in (None, "long", "list")
    if len(named) == len(request.fields) == 1 and not has_columns:
        return roles | {"code": named.pop()} if "document" in roles or not table.fields else roles
    is_sure = "code" in request.columns or names_role(roles.get("code", ""), "code")
    if layout in ("long", "list") or (is_sure and not has_columns and not request.fields):
        return roles
    # A code called `Time` or `Topic` has a column of ticks, and plays no role.
    ticks = {h for h in mark_columns(table) if not any(names_role(h, role) for role in _KEY)}
    if len(ticks) > 1:
        roles = find_roles(table, _ROLES, request.columns, spare=named | ticks)
    if has_columns or request.fields or _is_one_of_several(table, roles, request):
        roles.pop("code", None)
    elif "code" not in roles and "variable" in roles and len(roles) == len(table.columns):
        # With nothing beside it, a column such as `aspect` holds the codes.
        roles["code"] = roles.pop("variable")
    elif "code" not in roles and {"document", "judge"} <= roles.keys() and table.fields is None:
        free = [h for h in table.columns if h not in roles.values() and not is_prose(h)]
        is_alone = len(free) == 1 and free[0] not in ticks and not is_known(free[0])
        if is_alone and table.height > 3 and variable_columns(table, free, roles):
            roles["code"] = free[0]
    return roles


def _check_spans(table: Table) -> None:
    for ends in (("start", "end"), ("start offset", "end offset"), ("xmin", "xmax")):
        headers = [header for end in ends if (header := find_header(table.columns, end))]
        cells = [table.text(header).head(200).cast(pl.Int32, strict=False) for header in headers]
        if len(cells) == 2 and ((cells[0] <= cells[1]) & (cells[1] < 10**8)).fill_null(False).all():
            raise InputError(
                f"{table.name} holds spans or regions, under {listed(headers)}. rejudge compares"
                " answers about whole documents. To compare which codes each judge used anywhere in"
                " a document, give --sets; if these are no spans, give --layout long."
            )


def _check_verdicts_on_codes(table: Table, roles: Mapping[str, str], request: Request) -> None:
    """A row for every code, with yes or no beside it, does not say that all of them were chosen."""
    used = {*roles.values(), *request.wanted_headers}
    free = [header for header in table.columns if header not in used]
    if not free or "variable" in roles:
        return
    top, code = table.top(_SAMPLE), roles["code"]
    keys = top.frame(map(roles.get, _KEY))
    if 3 * keys.n_unique() > 2 * top.height:
        return
    # The ticks must differ within a coding: otherwise they are about all of it.
    for header in mark_columns(top, free):
        if keys.with_columns(mark=top.text(header)).n_unique() > keys.n_unique():
            raise InputError(
                f"{table.name}: if {quoted(header)} says whether each row's code applies, give"
                f" --column variable={quoted(code)} --column code={quoted(header)}. If every row's"
                " code was chosen, give --sets."
            )


def _is_one_of_several(table: Table, roles: Mapping[str, str], request: Request) -> bool:
    """`topic` beside `tone` is one variable among others, where judges differ on those too."""
    if (
        "code" not in roles
        or "document" not in roles
        or table.fields is not None
        or "variable" in roles
    ):
        return False
    free = [header for header in table.columns if header not in roles.values()]
    if request.is_truth:
        return any(find_header(request.variables, header) for header in (*free, roles["code"]))
    if header_key(roles["code"]) not in _TOPICS or not ("judge" in roles or request.several):
        return False
    return bool(variable_columns(table, free, roles)) and _has_a_row_each(table, roles)


def _as_truth(table: Table, request: Request) -> tuple[Table, Request]:
    """A truth may be a gold column beside the judgments, or a mapping from document to code."""
    roles = find_roles(table, ("document", "gold", "code"), request.columns)
    headers = list(table.columns)
    if len(headers) == 2 and (not table.header or any(map(is_known, headers))):
        roles.setdefault("document", headers[headers[0] in roles.values()])
        if not table.header:
            roles.setdefault("code", headers[headers[0] == roles["document"]])
    if "gold" in roles and "document" not in roles and (lead := row_names(table, roles.values())):
        roles["document"] = lead
    code = roles.get("gold") or roles.get("code")
    if code is None or "document" not in roles:
        return table, request
    if "gold" in roles and len(headers) > 2:
        kept = [roles["document"], code, header_of(table, "variable"), header_of(table, "sampled")]
        table = table.take(table.text(code).is_not_null().to_numpy()).only(filter(None, kept))
    elif named_headers(table, request) or any(find_header(request.variables, h) for h in headers):
        return table, request
    columns = {role: header for role, header in request.columns.items() if role != "gold"}
    columns |= {"document": roles["document"], "code": code}
    return table, replace(request, columns=columns, layout=None, fields=())


def _long_or_list(table: Table, roles: dict[str, str], request: Request) -> tuple[Table, str]:
    """Codes can hold commas, so a cell under `code` is split only on good evidence."""
    if request.separator or table.fields is not None:
        return table, "list"
    written = distinct(table.columns[roles["code"]])[1].drop_nulls().str.strip_chars()
    odd = written.filter(written.str.contains(r"[;|,\n]|^[\[({]|^set\(")).sort().to_list()
    check_plain(table, roles["code"], odd)
    if literals := sum(literal(cell) is not None for cell in odd):
        # A stray code such as `[1]` must not turn a coding's rows into repeats.
        is_list = 2 * literals > len(written) or _has_a_row_each(table, roles)
        return table, "list" if is_list else "long"
    codebook = codebook_of(table, request)
    separator = coding_separator(odd, codebook)
    if separator is None:
        return table, "long"
    joined = [cell for cell in odd if separator in cell and cell not in codebook]
    evident = _evident_lists(joined, separator, set(written), codebook)
    if _PLURALS.fullmatch(header_key(roles["code"])) or (evident and codebook):
        return table, "list"
    has_a_row_each = (evident or separator != ",") and _has_a_row_each(table, roles)
    example = quoted(next(iter(evident or joined), ""))
    if evident and has_a_row_each:
        return table.noting(f"Cells such as {example} list codes that also occur apart."), "list"
    if evident or (has_a_row_each and not codebook):
        raise InputError(
            f"{table.name}: a cell such as {example} could be one code or a list of them. Give"
            " --layout long if it is one code, or --layout list."
        )
    return table, "long"


def _has_a_row_each(table: Table, roles: Mapping[str, str]) -> bool:
    return not table.frame(map(roles.get, _KEY)).is_duplicated().any()


def _evident_lists(
    joined: list[str], separator: str, written: set[str], codebook: set[str]
) -> list[str]:
    """The cells whose pieces are codes elsewhere. For commas, every piece must be."""
    split = coding_splitter(separator, codebook)
    lists = {cell: split(cell)[0] for cell in joined}
    known = written | codebook
    if separator == ";":
        uses = Counter(code for codes in lists.values() for code in codes)
        known |= {code for code, count in uses.items() if count > 1}
    enough = all if separator == "," and not codebook else any
    return [cell for cell, codes in lists.items() if enough(code in known for code in codes)]
