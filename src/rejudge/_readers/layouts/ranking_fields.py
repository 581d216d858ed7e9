"""One question of a wide table: ranks, orderings, scores or a list."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._readers.cells.lists import Lists, ranking_splitter, split_cells
from rejudge._readers.cells.names import folded
from rejudge._readers.cells.numbers import ordinal, parse_numbers, read_numbers
from rejudge._readers.cells.text import as_text, distinct, trimmed
from rejudge._readers.headers import header_key
from rejudge._readers.layouts.answers import Answers
from rejudge._readers.layouts.ranks import agree_better_as_orderings, not_rankings
from rejudge._readers.request import Request
from rejudge._readers.table import Field, Table
from rejudge._runtime.errors import InputError, listed, quoted

# A header such as V2 or rank_2 could as well be the second item as the second place.
_NO_NAME = re.compile(r"(?:v|x|r|var|col|column|unnamed|item|option|rank|ranking|no|q\d+)?\d+")
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")
_RANKS_OR_ORDERINGS = (
    " Give --layout ranks if the first number is the first item's rank, or --layout orderings if it"
    " is the item that came first."
)


def recognise(table: Table, fields: Sequence[Field], request: Request) -> list[tuple[Field, str]]:
    """Each field that holds rankings, and its layout. Named fields must; others may not."""
    found, doubts = [], []
    for field in fields:
        try:
            found.append((field, _layout(table, field, request)))
        except InputError as doubt:
            if request.fields or len(fields) == 1:
                raise
            doubts.append(doubt)
    if not request.fields and len(found) > 1:
        # Choices that were ticked look like a list too, but a ranking always names every item.
        whole = [
            (f, layout) for f, layout in found if layout != "list" or _is_whole(table, f, request)
        ]
        found = whole if table.fields is not None and whole else found
    if found:
        return found
    if doubts:
        raise InputError(f"{doubts[0]} Choose the questions to read with --field.")
    raise table.refusal("no question holds rankings. Choose one with --field, and give --layout.")


def read_field(
    table: Table, field: Field, layout: str, request: Request, shown: str | None
) -> tuple[Table, Answers]:
    """`shown` is a column that lists the items in the order in which they were presented."""
    label = field.name if field.subject is None else f"{field.subject}: {field.name}"
    if len(field.labels) == 1:
        row, names, rank = _listed(table, field, layout, request)
    elif layout == "orderings":
        row, names, rank = _ordered(table, field)
    else:
        values = _matrix(table, field, layout)
        if layout == "ranks" and agree_better_as_orderings(values):
            table = table.warning(_perhaps_orderings(table, field))
        row, column = np.nonzero(~np.isnan(values))
        names, rank = pl.Series(list(field.labels.values())).gather(column), values[row, column]
    given = np.bincount(row, minlength=table.height) > 0
    entries = pl.DataFrame({"row": row.astype(np.int64), "name": names, "rank": rank})
    entries = _with_shown(table, field, entries, shown, request)
    offered = (
        list(field.labels.values())
        if layout in ("ranks", "scores") and len(field.labels) > 1
        else []
    )
    if given.any() and "question" not in map(header_key, table.columns):
        entries = _with_unranked(entries, [*offered, *table.offered])
    return table, Answers(
        label,
        (*field.labels, *field.shown.values()),
        given,
        entries["row"].to_numpy(),
        entries["name"],
        entries["rank"].to_numpy(),
        entries["shown"].to_numpy() if "shown" in entries else None,
        field.seconds,
    )


def _layout(table: Table, field: Field, request: Request) -> str:
    if len(field.labels) == 1:
        return _list_layout(table, field, request)
    where = f"{table.name}{', question ' + quoted(field.name) if field.name else ''}"
    labels = list(field.labels.values())
    cells = table.stacked(field.labels)
    values, is_text = parse_numbers(cells, decimal_comma=table.decimal_comma)
    is_numeric = (~np.isnan(values)).sum() > is_text.sum()
    layout = request.layout or table.layout
    if layout == "list":
        raise InputError(
            f"{where} has several columns, so it is not a list. Give another --layout."
        )
    if layout is not None and (request.fields or table.fields is None):
        return layout
    places = _places(labels)
    if not is_numeric or field.are_places:
        if places is None or layout in ("ranks", "scores") or _repeats_often(table, field):
            raise InputError(
                f"{where}: no rankings were found under {listed(labels)}. A table of rankings has the"
                " columns judge, item and rank; name any that is called otherwise, as in --column"
                " item=HEADER. If these columns are places, best first, give --layout orderings."
            )
        return "orderings"
    if layout is not None:
        return layout
    if header_key(field.name) in ("score", "scores"):
        return "scores"
    in_words = as_text(cells).str.contains(r"(?i)\d(?:st|nd|rd|th)|first").any()
    if not in_words and all(_NO_NAME.fullmatch(header_key(label)) for label in labels):
        raise InputError(
            f"{where}: its columns are not named after items, so its numbers could be ranks or"
            f" orderings.{_RANKS_OR_ORDERINGS}"
        )
    if not in_words and all(ordinal(label) is not None for label in labels):
        return "orderings"
    wrong = not_rankings(values.reshape(len(labels), -1).T)
    if (
        wrong is None
        or in_words
        or (field.name.lower().startswith("rank") and not (values <= 0).any())
    ):
        return "ranks"
    raise table.error(
        int(wrong.argmax()),
        f"the numbers under {listed(labels)} are not a ranking from 1 to {len(labels)}. Give --layout"
        " scores if a higher number is better, or --layout ranks if a lower one is. If some of these"
        " columns are not items, name those that are with --field.",
    )


def _list_layout(table: Table, field: Field, request: Request) -> str:
    header = next(iter(field.labels))
    if request.layout in ("ranks", "scores"):
        return request.layout
    if (
        request.layout
        or table.layout
        or request.separator
        or header_key(header) in ("order", "ordering")
    ):
        return "list"
    lists, cells = _split(table, header, request), table.text(header)
    numbers = lists.names.cast(pl.Int64, strict=False)
    is_small = not numbers.null_count() and (numbers <= np.diff(lists.start).max()).all()
    if is_small and not cells.str.contains(">", literal=True).any():
        raise InputError(
            f"{table.name}: the lists of numbers under {quoted(header)} could be ranks or"
            f" orderings.{_RANKS_OR_ORDERINGS}"
        )
    if (
        table.height > 3
        and 3 * lists.names.n_unique() > 2 * len(lists.names)
        and not (
            request.fields or "ranking" in request.columns or cells.str.contains(r" > |^\[").any()
        )
    ):
        raise InputError(
            f"{table.name}: {quoted(header)} looks like free text. If it holds rankings, give"
            " --layout list."
        )
    return "list"


def _places(labels: Sequence[str]) -> list[int] | None:
    """The place that each label names, as `2nd` or `Favourite 2` does."""
    places = [ordinal(label) for label in labels]
    numbered = [_NUMBERED.fullmatch(label) for label in labels]
    if None in places and len({found and found[1] for found in numbered} - {None}) == 1:
        places = [int(found[2]) if found else None for found in numbered]
    return None if None in places else [place or 0 for place in places]


def _repeats_often(table: Table, field: Field) -> bool:
    """Whether many rows hold something twice, as answers on a scale do and orderings never."""
    index, cells = distinct(table.stacked(field.labels))
    ordered = np.sort(index.reshape(len(field.labels), -1), axis=0)
    twice = (ordered[1:] == ordered[:-1]) & cells.is_not_null().to_numpy()[ordered[1:]]
    return table.fields is not None and int(twice.any(axis=0).sum()) > max(1, table.height // 2)


def _is_whole(table: Table, field: Field, request: Request) -> bool:
    lists = _split(table, next(iter(field.labels)), request)
    return bool((np.diff(lists.start)[~lists.blank] == folded(lists.names).n_unique()).all())


def _split(table: Table, header: str, request: Request) -> Lists:
    separator = request.separator or table.separator
    cells = table.columns[header]
    if separator == ">" and as_text(cells).str.contains(" > ", literal=True).any():
        separator = " > "
    return split_cells(cells, partial(ranking_splitter, separator=separator))


def _listed(
    table: Table, field: Field, layout: str, request: Request
) -> tuple[Ints, pl.Series, Floats]:
    header = next(iter(field.labels))
    lists = _split(table, header, request)
    row = owners(lists.start)
    backwards = lists.names.str.contains(" < ", literal=True)
    if backwards.any() and not (request.separator or table.separator or table.layout):
        raise table.error(
            row[backwards.arg_true()[0]], "a ranking cannot hold <. Write it best first: a > b = c."
        )
    if layout == "list":
        return row, lists.names, lists.place.astype(np.float64)
    values, wrong = parse_numbers(lists.names)
    if wrong.any():
        raise table.error(
            row[wrong.argmax()],
            f"{quoted(lists.names[int(wrong.argmax())])} is not a number. For lists of names, give"
            " --layout list.",
        )
    return row, as_text(pl.Series(lists.place)), values if layout == "ranks" else -values


def _ordered(table: Table, field: Field) -> tuple[Ints, pl.Series, Floats]:
    labels = list(field.labels.values())
    places = np.array(_places(labels) or range(len(labels)), dtype=np.float64)
    cells = trimmed(as_text(table.stacked(field.labels)))
    filled = cells.is_not_null()
    # R writes NA in the places that were left empty. An item is never named twice in a row.
    is_na = cells.is_in(["NA", "N/A", "NaN"]).fill_null(False)
    if (is_na.to_numpy().reshape(len(labels), -1).sum(axis=0) > 1).any():
        filled &= ~is_na
    column, row = np.divmod(filled.arg_true().to_numpy().astype(np.int64), table.height)
    return row, cells.filter(filled), places[column] + 1


def _matrix(table: Table, field: Field, layout: str) -> Floats:
    is_score = layout == "scores"
    values, wrong = parse_numbers(table.stacked(field.labels), decimal_comma=table.decimal_comma)
    if not is_score:
        wrong |= values < 0
    if wrong.any():
        header = list(field.labels)[wrong.argmax() // table.height]
        read_numbers(table, header, "a score" if is_score else "a rank", signed=is_score)
    return (-values if is_score else values).reshape(len(field.labels), -1).T


def _with_shown(
    table: Table, field: Field, entries: pl.DataFrame, shown: str | None, request: Request
) -> pl.DataFrame:
    if shown is not None:
        lists = _split(table, shown, request)
        seen = pl.DataFrame({"row": owners(lists.start).astype(np.int64), "name": lists.names})
        seen = seen.with_columns(shown=pl.int_range(1, pl.len() + 1).over("row").cast(pl.Float64))
        entries = entries.join(seen, on=["row", "name"], how="full", coalesce=True)
        unseen = entries.filter(
            pl.col("shown").is_null() & pl.Series(~lists.blank).gather(entries["row"])
        )
        for row, name in unseen.sort("row", "name").select("row", "name").head(1).iter_rows():
            raise table.error(
                row, f"{quoted(name)} is ranked, but is not under {quoted(shown)}. Add it there."
            )
    elif field.shown:
        labels = pl.Series([field.labels[header] for header in field.shown])
        column, row = np.divmod(np.arange(len(labels) * table.height), table.height)
        places = parse_numbers(table.stacked(field.shown.values()))[0]
        places[(places < 1) | (places > len(field.labels))] = np.nan
        seen = pl.DataFrame({"row": row, "name": labels.gather(column), "shown": places})
        entries = entries.join(seen, on=["row", "name"], how="left")
    return entries


def _with_unranked(entries: pl.DataFrame, offered: Sequence[str]) -> pl.DataFrame:
    """Items that nobody ranked still belong to the question, for `--unranked last`."""
    never = sorted(set(offered) - set(entries["name"].unique())) if offered else []
    if not never:
        return entries
    row = entries.filter(pl.col("rank").is_not_null())["row"].min()
    extra = pl.DataFrame({"name": never}).with_columns(row=pl.lit(row, pl.Int64))
    return pl.concat([entries, extra], how="diagonal")


def _perhaps_orderings(table: Table, field: Field) -> str:
    return (
        f"The judges in {table.name}{' on ' + quoted(field.name) if field.name else ''} would agree"
        " much better if each row listed item numbers from first to last, instead of giving each"
        " item's rank. Check which it is; for the former, give --layout orderings."
    )
