"""Tables of ratings with a column for each judge, variable, system or document."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats
from rejudge._io.cells.missing import is_declared
from rejudge._io.cells.numbers import holds_numbers, parse_numbers
from rejudge._io.cells.text import distinct
from rejudge._io.edges import (
    check_leading_columns,
    numbers_the_rows,
    row_names,
)
from rejudge._io.fields import ROW_NUMBER, blocks_of, named_headers, questions
from rejudge._io.head import (
    check_told_apart,
    drop_false_judge,
)
from rejudge._io.headers import (
    is_sure,
    names_a_judge,
    names_role,
)
from rejudge._io.request import Request
from rejudge._io.table import Field, Table
from rejudge._io.tidy import Tidy
from rejudge._ratings.read.values import parse_ratings, tidy_rows, worded_ratings
from rejudge._runtime.errors import InputError, counted, listed, quoted

_LONGEST_SCALE = 10
_ENOUGH_ROWS = 20


def read_wide(table: Table, roles: dict[str, str], request: Request) -> Tidy:
    """Each column's cells are stacked, with what the column stands for beside them."""
    lead = _row_header(table, roles, request)
    if "document" in roles and "judge" in roles:
        drop_false_judge(table, roles, "document", request)
    fields = rated_fields(table, questions(table, [*roles.values(), lead or ""], request), request)
    headers = [header for field in fields for header in field.labels]
    if not headers:
        raise table.refusal(
            "no column holds numbers, or words on a known scale. Replace the words by numbers,"
            " analyse them as labels with rejudge code, or name the column with --column"
            " rating=HEADER."
        )
    check_told_apart(
        table, roles, request, ("document", "system", "variable"), [*headers, lead or ""]
    )
    first = roles.get("document")
    layout, labels = _meanings(table, fields, roles, lead, request)
    lead = lead or (first if layout == "documents" else None)
    table = _with_rows_named(table, roles, labels, lead, request)
    column, row = np.divmod(np.arange(len(headers) * table.height), table.height)
    variable = distinct(pl.Series(labels["variable"]))[0][column] if "variable" in labels else None
    table, rating = parse_ratings(table, headers, request, variable)
    if "variable" not in labels and not request.fields:
        _check_one_scale(table, headers, rating.reshape(len(headers), -1), layout)
        check_leading_columns(table, headers)
        if layout == "judges" and request.layout is None:
            _check_respondents(table, headers, rating.reshape(len(headers), -1), roles, request)
    is_given = ~np.isnan(rating)
    if layout != "judges" and not is_given.all():
        table = table.noting(f"Left out {counted(int((~is_given).sum()), 'empty answer')}.")
    unread = [h for h in table.columns if h not in {*roles.values(), *headers}]
    if unread and table.fields is None:
        table = table.noting(f"Did not use {listed(unread, most=8)}.")
    if "seconds" in roles:
        # A row's time is shared among its answers.
        answers = np.maximum(is_given.reshape(len(headers), -1).sum(axis=0), 1)
        seconds = parse_numbers(table.columns[roles["seconds"]])[0] / answers
        table = table.adding({roles["seconds"]: pl.Series(seconds)})
    long = replace(table.only(roles.values()), fields=None).gather(row[is_given])
    for role, names in labels.items():
        roles[role] = role if role not in long.columns else f"{role} (column)"
        long = long.adding({roles[role]: pl.Series(names).gather(column[is_given])})
    covariates = {"length": roles["length"]} if "length" in roles else {}
    tidy = tidy_rows(long, layout, roles, rating[is_given], covariates, request)
    return replace(tidy, used=tidy.used | set(headers), is_survey=table.fields is not None)


def _row_header(table: Table, roles: dict[str, str], request: Request) -> str | None:
    """The column that names the rows, where its header does not settle as what."""
    lead = None
    is_guess = not (is_sure(roles, "judge", request.columns) or table.fields)
    if request.layout == "judges" or (
        is_guess and "document" not in roles and request.layout is None
    ):
        # A `student` or a `name` may as well be who was rated.
        lead = roles.pop("judge", None)
    if lead is None and table.fields is None and not {"document", "judge"} <= roles.keys():
        lead = row_names(table, {*roles.values(), *named_headers(table, request)})
    return lead


def _with_rows_named(
    table: Table,
    roles: dict[str, str],
    labels: Mapping[str, list[str]],
    lead: str | None,
    request: Request,
) -> Table:
    """What no header or column stands for is named by `lead`, or else by the row's number."""
    if "document" in roles and table.columns[roles["document"]].is_unique().all():
        lead = None  # it is a second name for the documents, and no judge's
    for role in ("document", "judge"):
        if role not in roles and role not in labels:
            if lead is not None:
                roles[role], lead = lead, None
            elif role == "document" or not (
                request.several or request.is_truth or "document" in roles
            ):
                table, roles[role] = table.adding({ROW_NUMBER: pl.Series(table.rows)}), ROW_NUMBER
    return table


def rated_fields(table: Table, fields: list[Field], request: Request) -> list[Field]:
    """The questions that hold ratings. A survey's grids go before its lone numbers, such as age."""
    if request.fields:
        return fields

    def holds_ratings(field: Field) -> bool:
        if any(holds_numbers(table, header) for header in field.labels):
            return True
        cells = distinct(table.stacked(field.labels))[1].drop_nulls()
        return worded_ratings(cells.filter(pl.Series(~is_declared(cells, request)))) is not None

    rated = [
        field
        for field in fields
        if holds_ratings(field)
        and not (field.header == next(iter(table.columns)) and _is_counter(table, field.header))
    ]
    grids = [field for field in rated if len(field.labels) > 1]
    return grids or rated


def _is_counter(table: Table, header: str) -> bool:
    return not names_a_judge(header) and numbers_the_rows(table, header)


def _check_one_scale(table: Table, headers: list[str], values: Floats, layout: str) -> None:
    """An age or a word count beside the ratings lies far from their scale."""
    is_used = ~np.isnan(values).all(axis=1)
    if is_used.sum() < 3 or table.height < 3:
        return
    values, headers = values[is_used], [headers[at] for at in np.flatnonzero(is_used)]
    low, high = np.median(np.nanmin(values, axis=1)), np.median(np.nanmax(values, axis=1))
    # Estimates of different things may differ in size, as ratings on a short scale cannot.
    if layout == "documents" and high > _LONGEST_SCALE:
        return
    reach = max(high - low, abs(high))
    is_off = np.abs(np.nanmean(values, axis=1) - (low + high) / 2) > (high - low) / 2 + reach
    for header in compress(headers, is_off):
        if not names_a_judge(header):
            options = " ".join(f"--field {quoted(h)}" for h in list(compress(headers, ~is_off))[:6])
            raise InputError(
                f"{table.name}: the numbers under {quoted(header)} lie far from the others, which"
                f" run from about {low:g} to {high:g}. Name all the columns that hold ratings, as"
                f" in {options}; or give --field '*' if this one does too."
            )


def _check_respondents(
    table: Table, headers: list[str], values: Floats, roles: Mapping[str, str], request: Request
) -> None:
    """Under a bare `id`, a survey's sheet looks like one with a column for each judge.

    What is rated differs more than those who rate it, unless the sheet is the other way round.
    """
    if is_sure(roles, "document", request.columns) or any(map(names_a_judge, headers)):
        return
    values = values[:, ~np.isnan(values).any(axis=0)]
    if len(headers) < 2 or values.shape[1] < _ENOUGH_ROWS or request.is_truth:
        return
    # The variances of the columns' and of the rows' means, each without its share of the noise.
    noise = (values - values.mean(axis=0)).var(axis=1, ddof=1).sum() / (len(headers) - 1)
    columns, rows = (values.mean(axis=a).var(ddof=1) - noise / values.shape[a] for a in (1, 0))
    if columns > max(rows, 0):
        raise InputError(
            f"{table.name}: the columns {listed(headers)} differ more than the rows do, which is"
            " odd for judges. Give --layout documents if each row is a respondent and each column"
            " a thing rated, or --layout judges if each column is a judge."
        )


def _meanings(
    table: Table, fields: list[Field], roles: dict[str, str], lead: str | None, request: Request
) -> tuple[str, dict[str, list[str]]]:
    """The layout, and by role, what each column stands for."""
    headers = [header for field in fields for header in field.labels]
    labels = [label for field in fields for label in field.labels.values()]
    groups = [field.name for field in fields for _ in field.labels]
    if "judge" not in roles and (blocks := blocks_of(table, headers, request)) is not None:
        return "judges", {
            "variable": [one[0] for one in blocks],
            "judge": [one[1] for one in blocks],
        }
    layout = request.layout or _layout(table, headers, roles, lead, request)
    role = layout[:-1]
    if is_sure(roles, role, request.columns):
        raise table.refusal(
            f"{quoted(roles[role])} already names the {layout}. Give another --layout."
        )
    roles.pop(role, None)
    if role == "variable" and len(labels) == 1 and not request.variables:
        return layout, {}
    if len(set(labels)) == len(labels):
        return layout, {role: labels}
    # Several grids about the same things are several variables.
    return layout, {role: headers} if role == "variable" else {role: labels, "variable": groups}


def _layout(
    table: Table, headers: list[str], roles: Mapping[str, str], lead: str | None, request: Request
) -> str:
    has_judge = "judge" in roles or request.several or request.is_truth
    is_prompt = names_role(roles.get("document", ""), "question") and "system" not in roles
    if set(headers) & set(request.variables):
        return "variables"
    if "judge" not in roles and (sum(map(names_a_judge, headers)) > 1 or "variable" in roles):
        return "judges"
    if has_judge and "document" not in roles and (lead is None or "judge" in roles):
        return "documents"
    if has_judge and not is_prompt and "variable" not in roles:
        return "variables"
    if not has_judge and "document" in roles and not is_prompt and "system" not in roles:
        return "judges"
    choices = ["judges"] * (not has_judge) + ["documents"] * ("document" not in roles)
    choices += [
        f"{role}s" for role in ("variable", "system") if role not in roles and "document" in roles
    ]
    if len(choices) == 1:
        return choices[0]
    raise InputError(
        f"{table.name}: say what the columns {listed(headers)} stand for, with"
        f" {' or '.join(f'--layout {choice}' for choice in choices)}; or name the one that holds"
        " the ratings with --column rating=HEADER."
    )
