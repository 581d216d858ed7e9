"""Telling which layout a table of ratings has, and which column plays each role."""

from collections.abc import Mapping

from rejudge._io.cells.text import distinct
from rejudge._io.edges import (
    row_names,
    with_blocks_named,
    with_documents_named,
    with_header_settled,
    without_summary_columns,
)
from rejudge._io.fields import named_headers, questions, unstacked
from rejudge._io.head import (
    CONTEXT,
    check_told_apart,
    drop_false_judge,
    read_covariates,
    text_lengths,
    without_judges,
)
from rejudge._io.headers import (
    find_header,
    find_roles,
    header_key,
    header_of,
    is_answer_text,
    is_known,
    may_name,
    names_role,
)
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._io.tidy import Tidy
from rejudge._ratings.read.values import parse_ratings, tidy_rows
from rejudge._ratings.read.wide import rated_fields, read_wide
from rejudge._runtime.errors import InputError, quoted

_ROLES = ("document", "system", "variable", "judge", "rating", "length", "gold", *CONTEXT[1:])


def tidy_ratings(table: Table, request: Request) -> Tidy:
    """Read the layout that was asked for, or the one that is certain."""
    table, request = unstacked(table, request, "document")
    layout = request.layout or ("long" if table.layout in ("long", "list") else None)
    if layout != "long":
        table = with_header_settled(with_blocks_named(table), request)
    request = with_documents_named(table, request)
    roles = _roles(table, layout, request)
    table = _with_length(table, roles, request)
    if "rating" not in roles and layout != "long":
        return read_wide(without_summary_columns(table, request), roles, request)
    table.require(roles, "document", "rating")
    drop_false_judge(table, roles, "document", request)
    covariates = {} if request.is_truth else read_covariates(table, roles)
    table = without_judges(table, roles, request)
    check_told_apart(table, roles, request, ("system", "variable"))
    variable = distinct(table.columns[roles["variable"]])[0] if "variable" in roles else None
    table, rating = parse_ratings(table, [roles["rating"]], request, variable)
    return tidy_rows(table, "long", roles, rating, covariates, request)


def _roles(table: Table, layout: str | None, request: Request) -> dict[str, str]:
    """The header that plays each role. Without `rating`, the table is wide."""
    chosen, named = _chosen_roles(table, request), named_headers(table, request)
    roles = find_roles(table, _ROLES, chosen, spare=named)
    if request.is_truth and "gold" in roles:
        roles["rating"] = roles.pop("gold")
        roles.pop("judge", None)
        if "document" not in roles and (lead := row_names(table, roles.values())):
            roles["document"] = lead
    elif len(named) == 1 and layout in (None, "long") and "document" in roles and "judge" in roles:
        roles["rating"] = named.pop()
    elif layout not in (None, "long") or named or _is_one_of_several(table, roles, chosen):
        roles.pop("rating", None)
    free = [h for h in table.columns if h not in roles.values() and h not in named]
    if "rating" not in roles and {"document", "system"} <= roles.keys() and not (layout or named):
        # Whatever a lone column of ratings is called, it cannot be several judges or variables.
        rated = rated_fields(table, questions(table, roles.values(), request), request)
        if len(rated) == 1 == len(rated[0].labels) and not (
            request.variables or is_known(rated[0].header)
        ):
            roles["rating"] = rated[0].header
    if "rating" in roles and "document" not in roles:
        if "system" in roles and not free:
            roles["document"] = roles.pop("system")
        elif len(free) == 1 and ("judge" in roles or request.is_truth):
            roles["document"] = free[0]
    _check_system(table, roles, chosen, request)
    return roles


def _chosen_roles(table: Table, request: Request) -> dict[str, str]:
    """`question, judge, item, score` is the same table as `document, judge, system, rating`."""
    chosen = dict(request.columns)
    for alias, role in (("question", "document"), ("score", "rating")):
        if alias in chosen:
            chosen.setdefault(role, chosen.pop(alias))
    question, document = header_of(table, "question"), header_of(table, "document")
    if (
        question
        and "document" not in chosen
        and question not in chosen.values()
        and not table.fields
    ):
        if document is None or header_of(table, "system") is None:
            chosen["document"] = question
        if document and "document" in chosen and not {"item", "system"} & chosen.keys():
            chosen["system"] = document
    if "item" in chosen:
        others = (h for h in table.columns if h != find_header(table.columns, chosen["item"]))
        has_document = "document" in chosen or any(may_name(h, "document") for h in others)
        chosen.setdefault("system" if has_document else "document", chosen.pop("item"))
    return chosen


def _check_system(
    table: Table, roles: Mapping[str, str], chosen: Mapping[str, str], request: Request
) -> None:
    """With no judge column, a header such as `model` could be either."""
    if "judge" in roles or "rating" not in roles or {"system", "judge"} & chosen.keys():
        return
    if header_of(table, "question") or request.several or request.is_truth:
        return
    if may_name(header := roles.get("system", ""), "judge") and not names_role(header, "system"):
        raise InputError(
            f"{table.name}: {quoted(header)} could name the judges, or the systems whose answers"
            f" were rated. Give --column judge={quoted(header)} or --column"
            f" system={quoted(header)}."
        )


def _with_length(table: Table, roles: dict[str, str], request: Request) -> Table:
    """A system's own answer, as under `output`, gives its length."""
    if "system" not in roles or "length" in roles or "length" in table.columns:
        return table
    taken = {*roles.values(), *named_headers(table, request)}
    for header in filter(is_answer_text, table.columns):
        if header not in taken and (lengths := text_lengths(table, [header], request)):
            roles["length"] = "length"
            return table.only(h for h in table.columns if h != header).adding(
                {"length": lengths[0]}
            )
    return table


def _is_one_of_several(table: Table, roles: Mapping[str, str], chosen: Mapping[str, str]) -> bool:
    """`relevance` beside `fluency` is a variable, and not the only rating."""
    header = roles.get("rating")
    if header is None or "rating" in chosen or names_role(header, "rating"):
        return False
    if table.fields is not None or header_key(header) == "relevance":
        return table.fields is not None or bool(read_covariates(table, roles).keys() - {"length"})
    return False
