"""Tables in which a row holds a whole ranking, or several: telling what their columns are."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._readers.cells.lists import literal, ranking_separator
from rejudge._readers.cells.numbers import ordinal, parse_numbers
from rejudge._readers.cells.text import as_text
from rejudge._readers.headers import find_roles, header_key, is_known
from rejudge._readers.layouts import answers, ranking_fields
from rejudge._readers.layouts.long_rankings import HIGHER_FIRST, read_judge_columns
from rejudge._readers.layouts.ranks import not_rankings
from rejudge._readers.request import Request
from rejudge._readers.table import Field, Table
from rejudge._readers.tidy import Tidy
from rejudge._runtime.errors import InputError, listed, quoted

_ROLES = ("question", "judge", "repeat", "seconds", "time", "date", "shown")
_IDS = ("id", "responseid", "no", "nr", "index")
_UNNAMED = re.compile(r"column \d+|Unnamed: \d+")
_NOT_A_QUESTION = ("", "rank", "ranks", "ranking", "ordering", "order", "score", "scores", "answer")
_SAMPLE = 200


def read_wide(table: Table, request: Request) -> Tidy:
    """Read each question that holds rankings, or those that `--field` names."""
    table = answers.without_summaries(_with_header_settled(table, request))
    named = answers.named_headers(table, request)
    roles = find_roles(table, _ROLES, request.columns, spare=named | _numbered_from_one(table))
    if "ranking" in request.columns or table.layout == "list":
        roles |= find_roles(table, ("ranking",), request.columns)
    lead = "question" if request.is_truth else "judge"
    if lead not in roles and table.fields is None:
        header = _leading_names(table, {*roles.values(), *named})
        if header is not None and request.layout is None and _is_transposed(table, header, roles):
            return read_judge_columns(table, request)
        roles |= {} if header is None else {lead: header}
    fields = _fields(table, roles, request)
    layouts = ranking_fields.recognise(table, fields, request)
    read = []
    for field, layout in layouts:
        table, found = ranking_fields.read_field(table, field, layout, request, roles.get("shown"))
        read.append(found)
    names = dict.fromkeys(layout for _, layout in layouts)
    table = table.noting(HIGHER_FIRST) if "scores" in names else table
    is_named = len(read) > 1 or (
        "question" not in roles and header_key(read[0].label) not in _NOT_A_QUESTION
    )
    return answers.stack_answers(
        table,
        " and ".join(names),
        read,
        roles,
        request,
        label_as="unit" if is_named else None,
        settled="shown" in roles,
    )


def _with_header_settled(table: Table, request: Request) -> Table:
    """A first row that holds what the other rows hold is not a header."""
    header = [cell for cell in table.header if cell is not None]
    if not header or table.fields is not None or request.fields or request.columns:
        return table
    if len(header) == 1 and (
        " > " in header[0] or literal(header[0]) or re.search(r"\S>\S", header[0])
    ):
        return table.headless()
    below = (
        set(as_text(table.stacked(table.columns)).drop_nulls().unique()) if table.height else set()
    )
    again = [cell in below for cell in header]
    if 2 * sum(again) <= len(header) or is_known(header[0]):
        return table
    if header in ([str(n) for n in range(first, len(header) + first)] for first in (0, 1)):
        return table.warning(
            f"The first row of {table.name} counts up from {header[0]}, and was read as a header. If"
            " it is a judge's answer, add a header above it."
        )
    if (
        not all(again)
        and all(ordinal(cell) for cell in header[1:])
        and header[1:] == sorted(header[1:], key=lambda cell: ordinal(cell) or 0)
        and not re.search(r"\d", header[0])
    ):
        return table
    return table.headless().noting("It has no header.")


def _numbered_from_one(table: Table) -> set[str]:
    """Items called `Time` or `Date`, whose cells are ranks."""
    headers = [h for h in table.columns if header_key(h) in ("time", "date", "day")]
    return {
        header
        for header in headers
        if (parse_numbers(table.columns[header].head(_SAMPLE))[0] <= len(table.columns)).any()
    }


def _leading_names(table: Table, used: set[str]) -> str | None:
    """The first column, if it names the rows rather than answers a question."""
    free = [header for header in table.columns if header not in used]
    if (found := next((h for h in free if header_key(h) in _IDS), None)) is not None:
        return found
    if len(free) < 2 or free[0] != next(iter(table.columns)) or ordinal(free[0]) is not None:
        return None
    cells = table.text(free[0]).drop_nulls()
    values, is_text = parse_numbers(cells)
    if len(cells) < table.height or _is_list(cells):
        return None
    if is_text.mean() < 0.5:
        is_index = _UNNAMED.fullmatch(free[0]) and not _UNNAMED.fullmatch(free[1])
        return (
            free[0]
            if is_index
            or ((values > len(free)).all()
            and not parse_numbers(table.stacked(free[1:]))[0].max() > len(free))
            else None
        )
    others = as_text(table.stacked(free[1:]))
    return None if cells.is_in(others.implode()).mean() > 0.5 else free[0]  # type: ignore[operator]


def _is_transposed(table: Table, lead: str, roles: dict[str, str]) -> bool:
    """Whether the columns, and not the rows, are rankings. If both are, the header decides."""
    headers = [h for h in table.columns if h != lead and h not in roles.values()]
    if roles or len(headers) < 2 or table.height < 2 or header_key(lead) in _IDS:
        return False
    values, is_text = parse_numbers(table.stacked(headers))
    by_column = values.reshape(len(headers), -1)
    if is_text.any() or not_rankings(by_column) is not None:
        return False
    if not_rankings(by_column.T) is not None:
        return True
    raise InputError(
        f"{table.name}: both its rows and its columns could be rankings. Give --layout ranks if each"
        " row is a judge, or --layout judges if each column is."
    )


def _fields(table: Table, roles: dict[str, str], request: Request) -> list[Field]:
    """The questions that might hold rankings. Loose columns together make one."""
    if "ranking" in roles:
        return [answers.single(roles["ranking"])]
    fields = answers.fields_of(table, set(roles.values()))
    if request.fields:
        fields = answers.chosen_fields(table, fields, request)
    groups = [field for field in fields if len(field.labels) > 1]
    loose = [field for field in fields if len(field.labels) == 1]
    if not request.fields:
        loose = [field for field in loose if not answers.is_prose(field.name)]
    headers = [next(iter(field.labels)) for field in loose]
    if request.layout == "list" and (request.fields or len(loose) == 1):
        return loose
    places = [header for header in headers if ordinal(header) is not None]
    lists = [
        field
        for field, header in zip(loose, headers, strict=True)
        if len(places) < 2 and _is_list(table.text(header), request.separator or table.separator)
    ]
    if groups or lists or (table.fields is not None and not request.fields and len(places) < 2):
        return groups + lists
    if not request.fields:
        headers = _alike(table, headers, places)
    if len(headers) < 2:
        raise _no_rankings(table, loose)
    return [replace(Field("", dict(zip(headers, headers, strict=True))))]


def _alike(table: Table, headers: list[str], places: list[str]) -> list[str]:
    """The columns of places, or else those of numbers, or else all."""
    if len(places) > 1 or not headers:
        return places
    values, is_text = parse_numbers(table.stacked(headers))
    numbers, texts = (x.reshape(len(headers), -1).sum(axis=1) for x in (~np.isnan(values), is_text))
    numeric = [h for h, is_numeric in zip(headers, numbers >= texts, strict=True) if is_numeric]
    return numeric if (numbers > texts).sum() > 1 else headers


def _is_list(cells: pl.Series, separator: str | None = None) -> bool:
    cells = cells.drop_nulls().head(_SAMPLE)
    sample = cells.to_list()
    if not sample or not parse_numbers(cells)[1].any():
        return False
    if any(literal(cell) is not None for cell in sample):
        return True
    mark = separator or ranking_separator(sample)
    share = sum((mark or "").strip(" ") in cell or "=" in cell for cell in sample) / len(sample)
    return (
        (mark is not None and share > 0.5)
        or (mark == " > " and share > 0)
        or (separator is not None and any(separator in cell for cell in sample))
    )


def _no_rankings(table: Table, loose: list[Field]) -> InputError:
    hint = ""
    if len(loose) == 1:
        hint = (
            f" If {quoted(loose[0].name)} holds lists, say what joins their items with --separator."
        )
    elif loose:
        hint = f" Nothing in {listed(field.name for field in loose)} looks like one."
    return table.refusal(
        "no rankings were found. They need the columns judge, item and rank; name any that is called"
        f" otherwise, as in --column item=HEADER, or give --layout.{hint}"
    )
