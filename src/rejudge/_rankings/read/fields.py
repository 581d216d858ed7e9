"""Reading one question of a wide table: ranks, orderings, scores or a list."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, owners, positions
from rejudge._io.cells.lists import Lists, ranking_splitter, split_cells, with_usual_signs
from rejudge._io.cells.missing import check_scale, is_declared
from rejudge._io.cells.numbers import ordinal, parse_numbers, read_numbers
from rejudge._io.cells.text import as_text, trimmed
from rejudge._io.headers import header_key
from rejudge._io.request import Request
from rejudge._io.table import Field, Table, is_unnamed
from rejudge._io.tidy import Answers
from rejudge._rankings.read.long import agree_better_as_orderings
from rejudge._runtime.errors import InputError, quoted

_NO_NAME = re.compile(r"(?:v|x|r|var|col|column|unnamed|item|option|rank|ranking|no|q\d+)?\d+")
_PLACE = r"^([0-9]{1,4})[.):] +"
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")


def names_no_items(labels: Sequence[str]) -> bool:
    """A header such as V2 or rank_2 could as well be the second item as the second place.

    Bare numbers too large to be places, such as years, are names.
    """
    if all(re.fullmatch("[0-9]{1,9}", label) for label in labels):
        return max(map(int, labels)) <= len(labels)
    return all(_NO_NAME.fullmatch(header_key(label)) for label in labels)


def places_of(labels: Sequence[str]) -> list[int] | None:
    """The place that each label names, as `2nd` or `Favourite 2` does."""
    places = [ordinal(label) for label in labels]
    numbered = [_NUMBERED.fullmatch(label) for label in labels]
    if None in places and len({found[1] for found in numbered if found}) == 1:
        places = [int(found[2]) if found else None for found in numbered]
    return None if None in places else [place or 0 for place in places]


def split_rankings(table: Table, header: str, request: Request) -> Lists:
    """The items in each cell of a column."""
    separator, cells = request.separator or table.separator, table.text(header)
    if separator is None and table.layout is None:
        cells = with_usual_signs(cells)
    elif separator == ">" and cells.str.contains(" > ", literal=True).any():
        separator = " > "
    return split_cells(cells, partial(ranking_splitter, separator=separator))


def read_field(
    table: Table, field: Field, layout: str, request: Request, roles: Mapping[str, str]
) -> tuple[Table, Answers]:
    """One question's rankings, with the order shown where the table has it."""
    offered = list(table.offered)
    if len(field.labels) == 1:
        entries = _listed(table, field.header, layout, request)
    elif layout == "orderings":
        entries = _ordered(table, field)
    else:
        values, offered = _matrix(table, field, layout), _items(field)
        if layout == "scores":
            check_scale(table, list(field.labels), -values.T.ravel(), request)
        elif not request.layout and table.fields is None and agree_better_as_orderings(values):
            raise InputError(_perhaps_orderings(table, field))
        row, column = np.nonzero(~np.isnan(values))
        entries = _entries(row, pl.Series(offered).gather(column), values[row, column])
    given = np.bincount(entries["row"].to_numpy(), minlength=table.height) > 0
    if "shown" in roles:
        entries = _with_listed_order(table, entries, roles["shown"], request)
    elif field.shown:
        entries = _with_positions(table, entries, field)
    if given.any() and (table.offered or "question" not in roles):
        entries = _with_unranked(entries, offered, int(given.argmax()))
    return table, Answers(
        field.name if field.subject is None else f"{field.subject}: {field.name}",
        (*field.labels, *field.shown.values()),
        given,
        entries["row"].to_numpy(),
        entries["name"],
        entries["rank"].to_numpy(),
        entries["shown"].to_numpy() if "shown" in entries else None,
        -entries["rank"].to_numpy() if layout == "scores" else None,
        field.seconds,
    )


def _entries(row: Ints, names: pl.Series, rank: Floats) -> pl.DataFrame:
    return pl.DataFrame({"row": row.astype(np.int64), "name": names, "rank": rank})


def _items(field: Field) -> list[str]:
    """Columns without headers are the items 1, 2 and so on."""
    labels = list(field.labels.values())
    return [str(n + 1) for n in range(len(labels))] if all(map(is_unnamed, labels)) else labels


def _listed(table: Table, header: str, layout: str, request: Request) -> pl.DataFrame:
    lists = split_rankings(table, header, request)
    row = owners(lists.start)
    if layout == "list":
        backwards = lists.names.str.contains(" < ", literal=True)
        if backwards.any() and not (request.separator or table.separator or table.layout):
            at = row[backwards.arg_true()[0]]
            raise table.error(at, "a ranking cannot hold <. Write it best first: a > b = c.")
        objects = lists.names.str.contains(r'^\[?\{"')
        if objects.any():
            at = row[objects.arg_true()[0]]
            raise table.error(
                at, "a ranking cannot hold objects. List the items' names, best first."
            )
        names = _without_places(lists)
        entries = _entries(row, names, lists.place.astype(np.float64))
        return entries.filter(pl.Series(~is_declared(names, request)))
    values, wrong = parse_numbers(lists.names)
    for at in np.flatnonzero(wrong)[:1]:
        name = quoted(lists.names[int(at)])
        raise table.error(row[at], f"{name} is not a number. For names, give --layout list.")
    return _entries(row, as_text(pl.Series(lists.place)), values if layout == "ranks" else -values)


def _without_places(lists: Lists) -> pl.Series:
    """In `1. tea, 2. milk` the numbers are places, if every one of them is its item's."""
    names = lists.names
    if not names.head(1).str.contains(_PLACE).any():
        return names
    places = names.str.extract(_PLACE).cast(pl.Int32).fill_null(0).to_numpy()
    return names.str.replace(_PLACE, "") if (places == lists.place).all() else names


def _ordered(table: Table, field: Field) -> pl.DataFrame:
    labels = list(field.labels.values())
    places = places_of(labels)
    cells = trimmed(as_text(table.stacked(field.labels)))
    filled = cells.is_not_null()
    # R writes NA in the places that were left empty, and an item is never named twice.
    is_na = cells.is_in(["NA", "N/A", "NaN"]).fill_null(False)
    if (is_na.to_numpy().reshape(len(labels), -1).sum(axis=0) > 1).any():
        filled &= ~is_na
    column, row = np.divmod(filled.arg_true().to_numpy().astype(np.int64), table.height)
    names = cells.filter(filled)
    numbers = parse_numbers(names)[0]
    if places is None and np.isin(numbers, np.arange(1, len(labels) + 1)).all():
        # Under the items' own names, a number is the item in that column.
        names = pl.Series(labels).gather(numbers.astype(np.int64) - 1)
    return _entries(row, names, np.array(places or range(len(labels)), dtype=float)[column] + 1)


def _matrix(table: Table, field: Field, layout: str) -> Floats:
    is_score = layout == "scores"
    values, wrong = parse_numbers(table.stacked(field.labels), decimal_comma=table.decimal_comma)
    if not is_score:
        wrong |= values < 0
    if wrong.any():
        header = list(field.labels)[wrong.argmax() // table.height]
        read_numbers(table, header, "a score" if is_score else "a rank", signed=is_score)
    return (-values if is_score else values).reshape(len(field.labels), -1).T


def _with_listed_order(
    table: Table, entries: pl.DataFrame, header: str, request: Request
) -> pl.DataFrame:
    """A cell lists the items as they were shown. Those shown and not ranked lie below the rest."""
    lists = split_rankings(table, header, request)
    seen = _entries(owners(lists.start), lists.names, positions(lists.start).astype(float) + 1)
    entries = entries.join(seen.rename({"rank": "shown"}), ["row", "name"], "full", coalesce=True)
    unseen = entries.filter(entries["shown"].is_null() & pl.Series(~lists.blank)[entries["row"]])
    for row, name in unseen.select("row", "name").sort("row", "name").head(1).iter_rows():
        raise table.error(
            row, f"{quoted(name)} is ranked, but is not under {quoted(header)}. Add it there."
        )
    return entries


def _with_positions(table: Table, entries: pl.DataFrame, field: Field) -> pl.DataFrame:
    labels = pl.Series([field.labels[header] for header in field.shown])
    column, row = np.divmod(np.arange(len(labels) * table.height), table.height)
    places = parse_numbers(table.stacked(field.shown.values()))[0]
    places[(places < 1) | (places > len(field.labels))] = np.nan
    seen = _entries(row, labels.gather(column), places).rename({"rank": "shown"})
    return entries.join(seen, ["row", "name"], "left")


def _with_unranked(entries: pl.DataFrame, offered: Sequence[str], row: int) -> pl.DataFrame:
    """Items that nobody ranked still belong to the question, for `--unranked last`."""
    never = sorted(set(offered) - set(entries["name"].unique())) if offered else []
    if not never:
        return entries
    extra = _entries(np.full(len(never), row), pl.Series(never), np.full(len(never), np.nan))
    return pl.concat([entries, extra], how="diagonal")


def _perhaps_orderings(table: Table, field: Field) -> str:
    return (
        f"{table.name}: the judges{' on ' + quoted(field.name) if field.name else ''} would agree"
        " much better if each row listed item numbers from first to last, instead of giving each"
        " item's rank. Give --layout orderings for the former, or --layout ranks for the latter."
    )
