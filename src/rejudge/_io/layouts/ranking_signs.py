"""Telling ranks from orderings, scores and lists, and refusing where that is not certain."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rejudge._io.cells.names import folded
from rejudge._io.cells.numbers import ordinal, parse_numbers
from rejudge._io.cells.text import as_text, distinct
from rejudge._io.headers import header_key
from rejudge._io.layouts.edges import columns_hold_one_thing
from rejudge._io.layouts.ranking_fields import names_no_items, places_of, split_rankings
from rejudge._io.layouts.ranks import not_rankings
from rejudge._io.request import Request
from rejudge._io.table import Field, Table, is_unnamed
from rejudge._runtime.errors import InputError, listed, quoted

_IN_WORDS = r"(?i)[0-9](?:st|nd|rd|th)|first"
_RANKS_OR_ORDERINGS = (
    "could be ranks or orderings. Give --layout ranks if the first number is the first item's"
    " rank, or --layout orderings if it is the item that came first."
)


def recognise(table: Table, fields: Sequence[Field], request: Request) -> list[tuple[Field, str]]:
    """Each field that holds rankings, and its layout. Named fields must; others may not."""
    found, doubts = [], []
    for field in fields:
        try:
            layout = _list_layout if len(field.labels) == 1 else _layout
            found.append((field, layout(table, field, request)))
        except InputError as doubt:
            if request.fields or len(fields) == 1:
                raise
            doubts.append(doubt)
    if table.fields is not None and not request.fields:
        # Choices that were ticked look like a list too, but a form's ranking names every item.
        found = [
            (field, layout)
            for field, layout in found
            if layout != "list" or _is_whole(table, field, request)
        ] or found
    if found:
        return found
    if doubts:
        raise InputError(f"{doubts[0]} Choose the questions to read with --field.")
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
        " some of these columns are not items, name those that are with --field.",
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
