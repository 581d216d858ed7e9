"""Tables in which a row holds a whole ranking, or several: finding their questions."""

import numpy as np
import polars as pl

from rejudge._io.cells.lists import literal, ranking_separator, with_usual_signs
from rejudge._io.cells.numbers import ordinal, parse_numbers
from rejudge._io.headers import find_roles, header_key
from rejudge._io.layouts import answers, edges
from rejudge._io.layouts.long_rankings import HIGHER_FIRST, read_judge_columns
from rejudge._io.layouts.ranking_fields import read_field
from rejudge._io.layouts.ranking_signs import recognise
from rejudge._io.layouts.ranks import not_rankings
from rejudge._io.request import Request
from rejudge._io.table import Field, Table, is_unnamed
from rejudge._io.tidy import Tidy
from rejudge._runtime.errors import InputError, quoted

_ROLES = ("question", "judge", "repeat", "seconds", "time", "date", "shown")
_NOT_A_QUESTION = ("", "rank", "ranks", "ranking", "ordering", "order", "score", "scores", "answer")
_SAMPLE = 200


def read_wide(table: Table, request: Request) -> Tidy:
    """Read each question that holds rankings, or those that `--field` names."""
    if table.fields is None and not request.fields and not request.columns:
        table = edges.with_header_settled(table)
    if not table.height:
        raise InputError(f"{table.name} holds no rankings. Add rows below the header.")
    table, named = edges.without_summaries(table), answers.named_headers(table, request)
    is_list = "ranking" in request.columns or table.layout == "list"
    wanted = (*_ROLES, "ranking") if is_list else _ROLES
    roles = find_roles(table, wanted, request.columns, spare=named | _items_like_dates(table))
    lead = "question" if request.is_truth else "judge"
    if lead not in roles and table.fields is None:
        header = edges.row_names(table, {*roles.values(), *named})
        if header and not roles and not request.layout and _is_transposed(table, header):
            return read_judge_columns(table, request)
        roles |= {} if header is None else {lead: header}
    layouts = recognise(table, _fields(table, roles, request), request)
    read = []
    for field, layout in layouts:
        table, found = read_field(table, field, layout, request, roles)
        read.append(found)
    names = dict.fromkeys(layout for _, layout in layouts)
    is_named = len(read) > 1 or ("question" not in roles and _is_question(read[0].label))
    return answers.stack_answers(
        table.noting(HIGHER_FIRST) if "scores" in names else table,
        " and ".join(names),
        read,
        roles,
        request,
        label_as="unit" if is_named else None,
        settled="shown" in roles,
    )


def _is_question(label: str) -> bool:
    return header_key(label) not in _NOT_A_QUESTION and not is_unnamed(label)


def _items_like_dates(table: Table) -> set[str]:
    """Items called `Time` or `Date`, whose cells are ranks."""
    return {
        header
        for header, cells in table.columns.items()
        if header_key(header) in ("time", "date", "day")
        and (parse_numbers(cells.head(_SAMPLE))[0] <= len(table.columns)).any()
    }


def _is_transposed(table: Table, lead: str) -> bool:
    """Whether the columns, and not the rows, are rankings."""
    headers = [header for header in table.columns if header != lead]
    if len(headers) < 2 or table.height < 2 or not parse_numbers(table.columns[lead])[1].any():
        return False
    values, is_text = parse_numbers(table.stacked(headers))
    by_column = values.reshape(len(headers), -1)
    if is_text.any() or not_rankings(by_column) is not None:
        return False
    if not_rankings(by_column.T) is not None:
        return True
    if (np.nanmax(by_column) < table.height) or table.height != len(headers):
        return table.height > len(headers) and bool(np.nanmax(by_column) > len(headers))
    raise InputError(
        f"{table.name}: both its rows and its columns could be rankings. Give --layout ranks if"
        " each row is a judge, or --layout judges if each column is."
    )


def _fields(table: Table, roles: dict[str, str], request: Request) -> list[Field]:
    """The questions that might hold rankings. Loose columns together make one."""
    if "ranking" in roles:
        return [answers.single(roles["ranking"])]
    fields = answers.questions(table, roles.values(), request)
    groups = [field for field in fields if len(field.labels) > 1]
    loose = {field.header: field for field in fields if len(field.labels) == 1}
    if request.layout == "list" and (request.fields or len(loose) == 1):
        return [*groups, *loose.values()]
    places = [header for header in loose if ordinal(header) is not None]
    separator = request.separator or table.separator
    lists = [] if len(places) > 1 else [h for h in loose if _is_list(table.text(h), separator)]
    if groups or lists or (table.fields is not None and not request.fields and len(places) < 2):
        return groups + [loose[header] for header in lists]
    headers = list(loose) if request.fields else _alike(table, list(loose), places)
    if len(headers) > 1:
        return [Field("", {header: header for header in headers})]
    hint = "".join(
        f" If {quoted(header)} holds lists, say what joins their items with --separator."
        for header in headers
    )
    raise table.refusal(
        "no rankings were found. They need the columns judge, item and rank; name any that is"
        f" called otherwise, as in --column item=HEADER, or give --layout.{hint}"
    )


def _alike(table: Table, headers: list[str], places: list[str]) -> list[str]:
    """The columns of places, or else those of numbers, or else all."""
    if len(places) > 1 or not headers:
        return places
    values, is_text = parse_numbers(table.stacked(headers))
    numbers, texts = (x.reshape(len(headers), -1).sum(axis=1) for x in (~np.isnan(values), is_text))
    numeric = [h for h, is_numeric in zip(headers, numbers >= texts, strict=True) if is_numeric]
    return numeric if (numbers > texts).sum() > 1 else headers


def _is_list(cells: pl.Series, separator: str | None) -> bool:
    cells = with_usual_signs(cells.drop_nulls().head(_SAMPLE))
    sample = cells.to_list()
    if not parse_numbers(cells)[1].any() and separator is None:
        return False
    if any(literal(cell) is not None or " > " in cell or " < " in cell for cell in sample):
        return True
    mark = separator or ranking_separator(sample)
    joined = sum(mark in cell or "=" in cell for cell in sample) if mark else 0
    return joined > (0 if separator else len(sample) / 2)
