"""Telling which layout a table of rankings has."""

from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._io import limits
from rejudge._io.cells.numbers import holds_numbers, parse_numbers, read_numbers
from rejudge._io.cells.text import as_text
from rejudge._io.fields import named_headers
from rejudge._io.head import CONTEXT
from rejudge._io.headers import find_roles, header_of, is_numbered_judge, is_sure, names_role
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._io.tidy import Tidy
from rejudge._rankings.read.long import (
    read_criteria,
    read_judge_columns,
    read_long,
    with_rows_as_ranks,
)
from rejudge._rankings.read.pairs import pair_roles, read_best_worst, read_pairs
from rejudge._rankings.read.wide import read_wide
from rejudge._runtime.errors import InputError, quoted

_CONTEXT = ("question", *CONTEXT, "variable")
_SAMPLE = 200


def tidy_rankings(table: Table, request: Request) -> Tidy:
    """Each variable makes a question of its own."""
    table, counts = _with_a_row_each(table, request)
    tidy = _read_layout(table, request)
    tidy = replace(tidy, used=tidy.used | counts)
    if "variable" not in tidy.head:
        return tidy
    question = as_text(tidy.head["variable"])
    if "unit" in tidy.head and question.n_unique() == 1:
        return tidy
    if "unit" in tidy.head:
        question = as_text(tidy.head["unit"]) + ": " + question
    note = "Each variable is ranked as a question of its own; --where chooses one."
    return replace(tidy, head=tidy.head.with_columns(unit=question), notes=(*tidy.notes, note))


def _with_a_row_each(table: Table, request: Request) -> tuple[Table, set[str]]:
    """A `count` beside a ranking or a pair stands for that many judges. Also gives its header."""
    if table.fields is not None or not (header_of(table, "count") or "count" in request.columns):
        return table, set()
    spare = named_headers(table, request)
    roles = find_roles(table, ("count", "judge", "item"), request.columns, spare=spare)
    if "count" not in roles or "item" in roles or not holds_numbers(table, roles["count"]):
        return table, set()
    header, others = roles["count"], [h for h in table.columns if h not in roles.values()]
    if "count" not in request.columns and (
        "judge" in roles or all(holds_numbers(table, other) for other in others)
    ):
        raise InputError(
            f"{table.name}: give --column count={quoted(header)} if each row stands for that many"
            " answers, or --column count= with no header if not."
        )
    counts = np.nan_to_num(read_numbers(table, header, "a count"), nan=0.5)
    for row in np.flatnonzero(counts % 1)[:1]:
        raise table.error(row, f"{quoted(header)} needs a whole number. Correct it.")
    limits.ROWS.check(counts.sum(), table.name)
    rows = np.repeat(np.arange(table.height), counts.astype(np.int64))
    table = table.only(h for h in table.columns if h != header).gather(rows)
    if "judge" not in roles:
        voters = pl.int_range(1, len(rows) + 1, eager=True).cast(pl.String)
        table = table.adding({"judge": "v" + voters.str.zfill(len(str(len(rows))))})
    table = replace(table, header=(), local_judges="judge" not in roles)
    return table.noting(f"Each row stands for as many answers as {quoted(header)} says."), {header}


def _read_layout(table: Table, request: Request) -> Tidy:
    """Read the layout that was asked for, or the one that is certain."""
    if request.is_truth or request.several:
        table = with_rows_as_ranks(table)
    is_plain = table.fields is None or bool({"item", "winner", "left"} & request.columns.keys())
    roles = _long_roles(table, request) if is_plain and table.layout != "list" else {}
    is_long = _is_long(table, roles, request)
    if is_long and request.is_truth:
        # The options describe the judgments, which may be laid out otherwise than their truth.
        request = replace(request, layout=None, fields=())
    layout = request.layout or table.layout
    is_open = layout is None and is_plain and not is_long
    if layout == "best-worst" or is_open:
        ends = find_roles(table, ("best", "worst", *_CONTEXT), request.columns)
        if layout is not None or {"best", "worst"} <= ends.keys():
            return read_best_worst(table, ends, request)
    if layout == "pairs" or (is_open and not request.fields):
        if (pairs := pair_roles(table, request, _CONTEXT)) is not None:
            return read_pairs(table, pairs, request)
        _check_no_pairs(table, layout)
    judges = list(filter(is_numbered_judge, table.columns))
    is_by_judge = len(judges) > 1 and "judge" not in roles and layout in (None, "scores")
    if is_by_judge and is_plain and not is_long:
        return read_judge_columns(table, request)
    return _read_rows(table, roles, layout, request, is_long=is_long)


def _check_no_pairs(table: Table, layout: str | None) -> None:
    """Refuse a table that was meant to hold pairs, and lacks some of their columns."""
    if layout == "pairs":
        raise table.refusal(
            "pairs need the columns winner and loser, or left, right and label. Name them, as"
            " in --column winner=HEADER."
        )
    left, right = header_of(table, "left"), header_of(table, "right")
    if left and right and not holds_numbers(table, left):
        raise table.refusal("it has no verdicts. Name their column with --column label=HEADER.")


def _read_rows(
    table: Table, roles: dict[str, str], layout: str | None, request: Request, *, is_long: bool
) -> Tidy:
    """A row for each item, or else for each ranking."""
    has_judge = "judge" in roles or request.several
    is_rubric = "item" in roles and has_judge and layout in (None, "scores", "ranks")
    if is_rubric and is_sure(roles, "item", request.columns) and (request.fields or not is_long):
        is_named = len(named_headers(table, request)) > 1 or not is_long
        if is_named and ("judge" in roles or layout is not None):
            return read_criteria(table, roles, request)
    if is_long and layout == "ranks" and "score" in roles and "score" not in request.columns:
        roles["rank"] = roles.pop("score")
    if layout == "long" or (is_long and layout in (None, "scores", "ranks")):
        return read_long(table, roles, request)
    if layout == "judges" or (layout in (None, "scores") and _has_judge_columns(table, roles)):
        return read_judge_columns(table, request)
    if layout is None and not request.fields and _is_half_long(roles, request):
        return read_long(table, roles, request)
    return read_wide(table, request)


def _long_roles(table: Table, request: Request) -> dict[str, str]:
    """Ranks go before scores, unless scores were asked for."""
    wants_scores = "score" in request.columns or (
        request.layout == "scores" and not request.is_truth
    )
    roles: dict[str, str] = {}
    for measure in ("score",) if wants_scores else ("rank", "score"):
        found = find_roles(
            table, ("item", measure, "shown", "filed", "length", *_CONTEXT), request.columns
        )
        document = header_of(table, "document")
        if document is not None and "question" not in found and "item" in found:
            is_rated = names_role(found.get("judge", ""), "judge")
            system = header_of(table, "system") if is_rated else None
            if found["item"] != document or system:
                found |= {"question": document, "item": system or found["item"]}
        if is_sure(found, measure, request.columns):
            return found
        if "rank" not in roles:
            roles = found
    return roles


def _is_long(table: Table, roles: dict[str, str], request: Request) -> bool:
    """Items called `Product` and `Place` must not pass for the columns of a long table."""
    measure = "rank" if "rank" in roles else "score"
    if "item" not in roles or measure not in roles:
        return False
    if is_sure(roles, measure, request.columns):
        return True
    return _holds_numbers(table, roles[measure]) and (
        is_sure(roles, "item", request.columns) or not _holds_numbers(table, roles["item"])
    )


def _is_half_long(roles: dict[str, str], request: Request) -> bool:
    return any(is_sure(roles, role, request.columns) for role in ("item", "rank"))


def _has_judge_columns(table: Table, roles: dict[str, str]) -> bool:
    lead = roles.get("item") or roles.get("rank")
    if lead is None or "judge" in roles or len(table.columns) < len(roles) + 2:
        return False
    return names_role(lead, "item") or names_role(lead, "rank")


def _holds_numbers(table: Table, header: str) -> bool:
    return bool(parse_numbers(table.columns[header].head(_SAMPLE))[1].mean() < 0.5)
