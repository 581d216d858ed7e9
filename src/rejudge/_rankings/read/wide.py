"""Tables in which a row holds whole rankings: finding their questions and their layouts."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from rejudge._io.cells.lists import literal, ranking_separator, with_usual_signs
from rejudge._io.cells.missing import blanked
from rejudge._io.cells.names import folded
from rejudge._io.cells.numbers import ordinal, parse_numbers
from rejudge._io.cells.text import as_text, distinct
from rejudge._io.edges import (
    columns_hold_one_thing,
    row_names,
    with_blocks_named,
    with_header_settled,
)
from rejudge._io.fields import lone_field, named_headers, questions
from rejudge._io.head import CONTEXT, check_told_apart
from rejudge._io.headers import find_roles, header_key, may_name
from rejudge._io.request import Request
from rejudge._io.table import Field, Table, is_unnamed
from rejudge._io.tidy import Tidy, stack_answers
from rejudge._rankings.read.fields import names_no_items, places_of, read_field, split_rankings
from rejudge._rankings.read.long import HIGHER_FIRST, not_rankings, read_judge_columns
from rejudge._runtime.errors import InputError, listed, quoted

_ROLES = ("question", *CONTEXT, "shown")
_NOT_A_QUESTION = ("", "rank", "ranks", "ranking", "ordering", "order", "score", "scores", "answer")
_SAMPLE = 200
_IN_WORDS = r"(?i)[0-9](?:st|nd|rd|th)|first"
_RANKS_OR_ORDERINGS = (
    "could be ranks or orderings. Give --layout ranks if the first number is the first item's"
    " rank, or --layout orderings if it is the item that came first."
)


def read_wide(table: Table, request: Request) -> Tidy:
    """Read each question that holds rankings, or those that `--field` names."""
    table = with_header_settled(with_blocks_named(table), request)
    if not table.height:
        raise InputError(f"{table.name} holds no rankings. Add rows below the header.")
    named = named_headers(table, request)
    is_list = "ranking" in request.columns or table.layout == "list"
    wanted = (*_ROLES, "ranking") if is_list else _ROLES
    roles = find_roles(table, wanted, request.columns, spare=named | _items_like_dates(table))
    lead = "question" if request.is_truth else "judge"
    if lead not in roles and table.fields is None:
        header = row_names(table, {*roles.values(), *named})
        if header and not roles and not request.layout and _is_transposed(table, header):
            return read_judge_columns(table, request)
        roles |= {} if header is None else {lead: header}
    table = blanked(table, [h for h in table.columns if h not in roles.values()], request)
    layouts = recognise(table, _fields(table, roles, request), request)
    answers = [header for field, _ in layouts for header in field.labels]
    check_told_apart(table, roles, request, ("question", "item"), answers)
    read = []
    for field, layout in layouts:
        table, found = read_field(table, field, layout, request, roles)
        read.append(found)
    names = dict.fromkeys(layout for _, layout in layouts)
    is_named = len(read) > 1 or ("question" not in roles and _is_question(read[0].label))
    return stack_answers(
        table.noting(HIGHER_FIRST) if "scores" in names else table,
        " and ".join(names),
        read,
        roles,
        request,
        label_as="unit" if is_named else None,
        settled="shown" in roles or list(names) == ["scores"],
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
        return [lone_field(roles["ranking"])]
    fields = questions(table, roles.values(), request)
    groups = [field for field in fields if len(field.labels) > 1]
    loose = {field.header: field for field in fields if len(field.labels) == 1}
    if request.layout == "list" and (request.fields or len(loose) == 1):
        return [*groups, *loose.values()]
    places = [header for header in loose if ordinal(header) is not None]
    separator = request.separator or table.separator
    lists = [] if len(places) > 1 else [h for h in loose if _is_list(table, h, separator)]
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


def _is_list(table: Table, header: str, separator: str | None) -> bool:
    cells = with_usual_signs(table.text(header).drop_nulls().head(_SAMPLE))
    sample = cells.to_list()
    if not parse_numbers(cells)[1].any() and separator is None:
        return False
    if any(literal(cell) is not None or " > " in cell or " < " in cell for cell in sample):
        return True
    mark = separator or ranking_separator(sample)
    if (
        mark == ">"
        and any(re.fullmatch(r"[^<>]+(?:>[^<>]+)+", cell) for cell in sample)
        and may_name(header, "ranking")
    ):
        return True
    joined = sum(mark in cell or "=" in cell for cell in sample) if mark else 0
    return joined > (0 if separator else len(sample) / 2)


def recognise(table: Table, fields: Sequence[Field], request: Request) -> list[tuple[Field, str]]:
    """Each field that holds rankings, and its layout. Named fields must; others may not."""
    found, refusals = [], []
    for field in fields:
        try:
            layout = _list_layout if len(field.labels) == 1 else _layout
            found.append((field, layout(table, field, request)))
        except InputError as refusal:
            if request.fields or len(fields) == 1:
                raise
            refusals.append(refusal)
    if table.fields is not None and not request.fields:
        # Choices that were ticked look like a list too, but a form's ranking names every item.
        found = [
            (field, layout)
            for field, layout in found
            if layout != "list" or _is_whole(table, field, request)
        ] or found
    if found:
        return found
    if refusals:
        raise InputError(f"{refusals[0]} Choose the questions to read with --field.")
    raise table.refusal("no question holds rankings. Choose one with --field, and give --layout.")


def _layout(table: Table, field: Field, request: Request) -> str:
    where = table.name + (f", question {quoted(field.name)}" if field.name else "")
    layout = request.layout
    if layout == "list":
        raise InputError(f"{where} has several columns, and is no list. Give another --layout.")
    if layout is not None and (request.fields or table.fields is None):
        return layout
    labels = list(field.labels.values())
    values, is_text = parse_numbers(table.stacked(field.labels), decimal_comma=table.decimal_comma)
    if field.are_places or (~np.isnan(values)).sum() <= is_text.sum() or _is_mixed(table, field):
        if layout in (None, "orderings") and _holds_orderings(table, field):
            return "orderings"
        raise InputError(
            f"{where}: no rankings were found under {listed(labels)}. A table of rankings has the"
            " headers judge, item and rank; name any that is called otherwise, as in --column"
            " item=HEADER. If these columns are places, best first, give --layout orderings."
        )
    if layout is not None or header_key(field.name) in ("score", "scores"):
        return layout or "scores"
    if as_text(table.stacked(field.labels)).str.contains(_IN_WORDS).any():
        return "ranks"
    if names_no_items(labels):
        raise InputError(
            f"{where}: no columns are named after items, so the numbers {_RANKS_OR_ORDERINGS}"
        )
    if all(ordinal(label) is not None and not label.isdigit() for label in labels):
        return "orderings"
    wrong = not_rankings(values.reshape(len(labels), -1).T)
    if wrong is None or (field.name.lower().startswith("rank") and not (values <= 0).any()):
        return "ranks"
    raise table.error(
        int(wrong.argmax()),
        f"the numbers under {listed(labels)} are not a ranking from 1 to {len(labels)}. Give"
        " --layout scores if a higher number is better, or --layout ranks if a lower one is. If"
        " some of these columns are not items, name those that are with --field; if a number means"
        " no rank, give it to --missing.",
    )


def _is_mixed(table: Table, field: Field) -> bool:
    """A long table without its header has a column of names beside one of numbers."""
    return is_unnamed(field.header) and parse_numbers(table.columns[field.header])[1].all().item()


def _holds_orderings(table: Table, field: Field) -> bool:
    headers = list(field.labels)
    if places_of(list(field.labels.values())) is None:
        return False
    if is_unnamed(field.header):
        return columns_hold_one_thing(table, headers)
    if table.fields is None:
        return True
    # Answers on a scale come up twice in a row, as the items of an ordering never do.
    index, cells = distinct(table.stacked(headers))
    ordered = np.sort(index.reshape(len(headers), -1), axis=0)
    twice = (ordered[1:] == ordered[:-1]) & cells.is_not_null().to_numpy()[ordered[1:]]
    return int(twice.any(axis=0).sum()) <= max(1, table.height // 2)


def _list_layout(table: Table, field: Field, request: Request) -> str:
    if request.layout in ("ranks", "scores"):
        return request.layout
    is_settled = request.layout or table.layout or request.separator
    cells = table.text(field.header)
    if is_settled or "order" in field.header.lower() or cells.str.contains(">").any():
        return "list"
    lists = split_rankings(table, field.header, request)
    numbers = lists.names.cast(pl.Int64, strict=False)
    if not numbers.null_count() and (numbers <= np.diff(lists.start).max()).all():
        raise InputError(
            f"{table.name}: the lists of numbers under {quoted(field.header)} {_RANKS_OR_ORDERINGS}"
        )
    is_named = request.fields or "ranking" in request.columns or "rank" in field.header.lower()
    if not is_named and table.height > 3 and 3 * lists.names.n_unique() > 2 * len(lists.names):
        raise InputError(
            f"{table.name}: {quoted(field.header)} looks like free text. If it holds rankings, name"
            " it with --field."
        )
    return "list"


def _is_whole(table: Table, field: Field, request: Request) -> bool:
    lists = split_rankings(table, field.header, request)
    return bool((np.diff(lists.start)[~lists.blank] == folded(lists.names).n_unique()).all())
