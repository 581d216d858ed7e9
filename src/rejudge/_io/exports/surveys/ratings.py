"""Ratings from a survey's grids, loops and single questions, as a long table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._io.cells.missing import is_declared
from rejudge._io.cells.numbers import parse_numbers
from rejudge._io.fields import named_headers, questions
from rejudge._io.headers import find_header, find_roles, names_role
from rejudge._io.request import Request
from rejudge._io.table import Field, Table
from rejudge._runtime.errors import InputError, counted, listed, quoted

# As in `5 - Excellent` and `Excellent (5)`.
_LABELLED = r"^(-?\d+)\s*[-–=:.)(]?\s*[^\d\s.,/%]\D*$|^\D+\((-?\d+)\)$"  # noqa: RUF001
_AXES = ("row", "question")


def survey_tables(tables: Sequence[Table], request: Request) -> list[Table]:
    """Rankings and codings are read from the survey's questions as they stand."""
    if request.kind != "ratings":
        return list(tables)
    return [
        replace(table, fields=None) if _is_plain(table, request) else _long(table, request)
        for table in tables
    ]


def _is_plain(table: Table, request: Request) -> bool:
    """A form that is filled in once for each rating is a long table already."""
    if table.fields is None or request.layout is not None or "rating" in request.columns:
        return True
    names = [field.name for field in table.fields if len(field.labels) == 1]
    has_roles = all(
        any(names_role(name, role) for name in names) for role in ("document", "rating")
    )
    return has_roles and not request.fields


def _long(table: Table, request: Request) -> Table:
    table.check_width()
    axis = request.columns.get("document", "")
    axis = axis if axis in _AXES and find_header(table.columns, axis) is None else ""
    wanted = ("judge", "system", "time", *["document"] * (not axis))
    roles = find_roles(table, wanted, request.columns, spare=named_headers(table, request))
    fields = questions(table, roles.values(), request)
    if not request.fields:
        chosen = _rating_task(table, fields, request, has_documents="document" in roles)
        if others := dict.fromkeys(field.name for field in fields if field not in chosen):
            table = table.noting(f"Did not use {listed(others)}.")
        fields = chosen
    cells = [(field, header) for field in fields for header in field.labels]
    documents, variables = _names(table, cells, axis, has_documents="document" in roles)
    ratings = _numbers(table, [header for _, header in cells], request)
    column, row = np.divmod(ratings.is_not_null().arg_true().to_numpy(), max(table.height, 1))
    kept = [*roles.values(), *(find_header(table.columns, one.header) for one in request.where)]
    columns = {header: table.columns[header].gather(row) for header in kept if header}
    if "judge" not in roles:
        numbers = (
            pl.Series(table.rows[row])
            .cast(pl.String)
            .str.zfill(len(str(table.rows.max(initial=0))))
        )
        columns["judge"] = "row " + numbers
        table = table.noting("No column names the judge, so each row is another judge.")
    if "document" not in roles:
        columns[axis or "document"] = pl.Series(documents, dtype=pl.String).gather(column)
    if len(set(variables)) > 1:
        columns["variable"] = pl.Series(variables, dtype=pl.String).gather(column)
    if blank := ratings.null_count():
        table = table.noting(f"Left out {counted(blank, 'empty answer')}.")
    return replace(
        table,
        columns=columns | {"rating": ratings.drop_nulls()},
        rows=table.rows[row],
        header=(),
        layout="long",
        roles=roles,
        fields=None,
        is_field_chosen=True,
    )


def _numbers(table: Table, headers: Sequence[str], request: Request) -> pl.Series:
    """The columns' cells as text, one below the other, without the words beside a number."""
    cells = pl.concat([table.text(header) for header in headers])
    cells = cells.set(pl.Series(is_declared(cells, request)), None)
    return cells.str.replace(_LABELLED, "${1}${2}")


def _is_rating(table: Table, field: Field, request: Request) -> bool:
    """Numbers that are neither ticks nor, in every response, the ranks from 1 up."""
    values, is_text = parse_numbers(_numbers(table, list(field.labels), request))
    numbers = values[~np.isnan(values)]
    if len(numbers) <= is_text.sum() or field.are_places:
        return False
    ordered = np.sort(values.reshape(len(field.labels), -1).T, axis=1)
    answered = ordered[~np.isnan(ordered[:, 0])]
    are_ranks = len(answered) > 1 and (answered == np.arange(1, len(field.labels) + 1)).all()
    return len(field.labels) == 1 or not (are_ranks or (numbers == 1).all())


def _is_worded(table: Table, field: Field) -> bool:
    cells = pl.concat([table.text(header) for header in field.labels]).drop_nulls()
    return bool(
        cells.str.contains(r"(?i)^[a-z ]*(?:agree|satisfied|likely)$|^(?:rarely|seldom)$").any()
    )


def _rating_task(
    table: Table, fields: Sequence[Field], request: Request, *, has_documents: bool
) -> list[Field]:
    """A loop's questions, or else grids with the same rows, or else the only one of numbers."""
    numeric = [f for f in fields if _is_rating(table, f, request) or _is_worded(table, f)]
    looped = [field for field in numeric if field.subject is not None]
    grids = [field for field in numeric if len(field.labels) > 1]
    if looped:
        return looped
    if len({frozenset(field.labels.values()) for field in grids}) == 1:
        return grids
    if len(numeric) == 1 and has_documents:
        return numeric
    if not numeric:
        raise InputError(
            f"{table.name}: no question plainly holds ratings. If its answers are words, export it"
            " with numeric values, or analyse it with rejudge code; otherwise name the question"
            f" with --field: {listed(dict.fromkeys(field.name for field in fields), most=12)}."
        )
    raise InputError(
        f"{table.name}: it is not plain which questions hold the ratings. Name each with --field,"
        f" in which * stands for any text: {listed((field.name for field in numeric), most=12)}."
    )


def _names(
    table: Table, cells: Sequence[tuple[Field, str]], axis: str, *, has_documents: bool
) -> tuple[list[str], list[str]]:
    """What each column rated, and in what respect."""
    names = dict.fromkeys(field.name for field, _ in cells)
    grids = dict.fromkeys(f.name for f, _ in cells if len(f.labels) > 1 and f.subject is None)
    labels = [f.labels[header] for f, header in cells if f.name in grids]
    if len(set(labels)) < len(labels) and not axis and not has_documents:
        raise InputError(
            f"{table.name}: the grids {listed(grids)} share rows such as {quoted(labels[0])}. Give"
            " --column document=row if each row is a thing that was rated, or --column"
            " document=question if each grid is, and its rows are the criteria."
        )
    documents, variables = [], []
    for field, header in cells:
        row = field.labels[header] if len(field.labels) > 1 else None
        whole = field.name if row is None else row if len(names) == 1 else f"{field.name}: {row}"
        if has_documents:
            document, variable = "", f"{field.subject}: {whole}" if field.subject else whole
        elif field.subject is not None:
            document, variable = field.subject, whole
        elif row is None or axis == "question":
            document, variable = field.name, row or "rating"
        else:
            document, variable = row, field.name if axis else "rating"
        documents.append(document)
        variables.append(variable)
    return documents, variables
