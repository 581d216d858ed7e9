"""The edges of a wide table: its header, the column that names its rows, and its totals."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import polars as pl

from rejudge._io.cells.lists import literal
from rejudge._io.cells.missing import looks_missing
from rejudge._io.cells.numbers import holds_numbers, ordinal, parse_numbers
from rejudge._io.cells.text import as_text, trimmed
from rejudge._io.headers import (
    find_header,
    header_key,
    is_known,
    is_numbered_judge,
    may_name,
    names_a_judge,
    words_of,
)
from rejudge._io.request import Request
from rejudge._io.table import Table, is_unnamed, named_columns
from rejudge._runtime.errors import InputError, listed, quoted

_IDS = ("id", "responseid", "no", "nr", "index")
_SAMPLE = 2000
_STATISTIC = (
    "totals?|sum|mean|average|avg|median|sd|std|stdev|variance|min|max|agreement|kappa|alpha|icc"
)
_SUMMARY_ROW = rf"(?i)^(?:(?:grand|%|percent|raw|cohen'?s|fleiss'?) ?)?(?:{_STATISTIC}|count):?$"
_MOST_SUMMARY_ROWS = 8
# What is worked out from the judges' columns. A judge may be called Max, or qwen-max.
_DERIVED = re.compile(
    f"(?!max$|min$|alpha$)(?:{_STATISTIC}|majority|consensus|final|adjudicated|resolved|reconciled"
    "|agree[sd]?|disagree(?:ment)?|match|diff|difference)"
)
_OF_ANSWERS = re.compile("(?:score|rating|rank|label|code|decision|vote|mark|point|answer)s?|abs")
_REMARK = re.compile("reason(?:ing)?s?|explanation|rationale|comments?|notes?|confidence")


def with_header_settled(table: Table, request: Request) -> Table:
    """A first row that holds what the other rows hold is an answer, and not a header."""
    first = [cell for cell in table.header if cell is not None]
    is_named = any(find_header(first, name) for name in (*request.wanted_headers, *request.fields))
    is_plain = table.fields is None and table.layout is None and request.no_header is None
    if not first or is_named or not is_plain or is_known(first[0]) or sum(map(is_known, first)) > 1:
        return table
    if len(first) == 1:
        is_list = re.search(r"\S ?> ?\S", first[0]) or literal(first[0]) is not None
        return table.headless() if is_list else table
    cells = as_text(table.top(_SAMPLE).stacked(table.columns))
    below = set(cells)
    own, others = parse_numbers(pl.Series(first))[0], parse_numbers(cells)[0]
    is_like = np.array([cell in below for cell in first]) | looks_missing(pl.Series(first))
    if not np.isnan(others).all():
        low, high = float(np.nanmin(others)), float(np.nanmax(others))
        is_like |= (own >= low - (high - low) / 3) & (own <= high + (high - low) / 3)
    if _counts_up(first):
        if table.header[0] is None or 2 * is_like.sum() <= len(first) or request.layout is None:
            return table
        raise InputError(
            f"{table.name}: its first row counts up from {first[0]}, and could be a header or an"
            " answer. Give --header or --no-header."
        )
    is_answer = 2 * is_like.sum() > len(first) or (
        all(map(str.isdigit, first)) and not table.height
    )
    # `Who, 1, 2, 3` is a header, and `j1, 1, 2, 3` is not.
    if not is_answer or (
        _counts_up(first[1:]) and not re.search(r"\d", first[0]) and not is_like[0]
    ):
        return table
    return table.headless().noting("It has no header; --header says that it has.")


def with_blocks_named(table: Table) -> Table:
    """A header of two rows, whose upper row names blocks of like columns, as `ann [tone]`."""
    if len(table.header) != len(table.columns) or table.fields is not None or not table.height:
        return table
    below = tuple(as_text(cells.head(1))[0] for cells in table.columns.values())
    for upper, lower, body in ((table.above, table.header, table), (table.header, below, None)):
        names = pl.Series(upper, dtype=pl.String).forward_fill().to_list()
        blocks = [
            [lower[n] for n in run] for _, run in groupby(range(len(names)), names.__getitem__)
        ]
        wide = [block for block in blocks if len(block) > 1 and blocks.count(block) > 1]
        if len(wide) < 2 or None in wide[0] or len(set(wide[0])) < len(wide[0]):
            continue
        body = body or table.take(np.arange(table.height) > 0)
        if set(wide[0]) & set(as_text(body.top(_SAMPLE).stacked(body.columns))):
            continue
        is_block = [block == wide[0] for block in blocks for _ in block]
        headers = [
            f"{name} [{label}]" if inside else label or name
            for name, label, inside in zip(names, lower, is_block, strict=True)
        ]
        columns = named_columns(headers, body.columns.values())
        return replace(body, columns=columns, header=()).noting("Its header has two rows.")
    return table


def row_names(table: Table, used: Collection[str]) -> str | None:
    """The column of ids, or the first column if it holds names that the others do not."""
    free = [header for header in table.columns if header not in used]
    if ids := [header for header in free if header_key(header) in _IDS]:
        return ids[0]
    if len(free) < 2 or free[0] != next(iter(table.columns)) or ordinal(free[0]) is not None:
        return None
    cells = table.text(free[0])
    if cells.null_count():
        return None
    if is_unnamed(free[0]) and not is_unnamed(free[1]):
        return free[0]
    if parse_numbers(cells.head(_SAMPLE))[1].mean() < 0.5:
        return free[0] if numbers_the_rows(table, free[0]) else None
    return None if _share_among(cells, table, free[1:]) > 0.5 else free[0]


def numbers_the_rows(table: Table, header: str) -> bool:
    """Whether a column counts up by one, for longer than ranks or answers would by chance."""
    steps = np.diff(parse_numbers(table.columns[header].head(_SAMPLE))[0])
    return table.height > max(len(table.columns), 5) and bool((steps == 1).all())


def columns_hold_one_thing(table: Table, headers: list[str]) -> bool:
    """Whether every column has some value that another has, as the places of orderings do."""
    sample = table.top(_SAMPLE)
    cells = pl.DataFrame({"cell": as_text(sample.stacked(headers))})
    cells = cells.with_columns(column=pl.int_range(pl.len()) // sample.height).drop_nulls()
    shared = cells.filter(pl.col("column").n_unique().over("cell") > 1)
    return 2 * shared["column"].n_unique() > cells["column"].n_unique()


def without_summaries(table: Table) -> Table:
    """A spreadsheet's last rows may total or average those above them."""
    if not table.header or table.height < 2:
        return table
    first, *others = table.columns
    ends = trimmed(as_text(table.columns[first].tail(min(_MOST_SUMMARY_ROWS, table.height - 1))))
    is_summary = ends.str.contains(_SUMMARY_ROW).fill_null(False)
    count = int(np.logical_and.accumulate(is_summary.to_numpy()[::-1]).sum())
    above = table.top(table.height - count)
    if not count or above.text(first).is_in(ends.tail(count).implode()).any():
        return table
    is_total = np.zeros(table.height, dtype=np.bool_)
    for row in range(above.height, table.height):
        cells = {h: cell for h in others if (cell := as_text(table.columns[h][row : row + 1])[0])}
        is_total[row] = _are_totals(cells, above)
    return table.without(is_total, "row", " of totals")


def _are_totals(cells: Mapping[str, str], above: Table) -> bool:
    """Whether these cells are numbers that sum up their columns, or are not answers in them."""
    values, is_text = parse_numbers(pl.Series(list(cells.values()), dtype=pl.String))
    is_answer = [cell in above.text(header) for header, cell in cells.items()]
    if is_text.any():
        return not any(is_answer)
    sums_up = []
    for header, value in zip(cells, values, strict=True):
        column = parse_numbers(above.columns[header])[0]
        column = column[~np.isnan(column)]
        statistics = (np.sum, np.mean, np.median, np.min, np.max, np.std, len)
        totals = [statistic(column) for statistic in statistics if len(column)]
        sums_up.append(bool(np.isclose(totals, value, rtol=0, atol=0.05).any()))
    return all(sums_up) or not all(is_answer)


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(n) for n in range(first, first + len(cells))] for first in (0, 1))


def _share_among(cells: pl.Series, table: Table, headers: list[str]) -> float:
    others = as_text(table.stacked(headers)).unique()
    return float(cells.is_in(others.implode()).sum()) / max(len(cells), 1)


def without_summary_columns(table: Table, request: Request) -> Table:
    """`Mean score` or `Final label` after the judges' columns is no judge, nor is `ann_reason`."""
    if request.fields or request.is_truth or table.fields is not None:
        return table
    words = {header: words_of(header) or [""] for header in table.columns}
    stems = Counter(tuple(own[:-1]) for own in words.values())
    has_judges = sum(map(is_numbered_judge, words)) > 1

    def is_derived(own: list[str]) -> bool:
        others = [word for word in own if not _DERIVED.fullmatch(word)]
        return len(others) < len(own) and all(_OF_ANSWERS.fullmatch(word) for word in others)

    dropped = [
        header
        for place, (header, own) in enumerate(words.items())
        if header not in request.wanted_headers
        and (
            ((place > 2 or has_judges) and is_derived(own))
            or (len(own) > 1 and _REMARK.fullmatch(own[-1]) and stems[tuple(own[:-1])] > 1)
        )
    ]
    if not dropped:
        return table
    table = table.only(header for header in table.columns if header not in dropped)
    return table.noting(f"Did not use {listed(dropped)}; --field names the columns to read.")


def check_leading_columns(table: Table, headers: Sequence[str]) -> None:
    """Numbers that stand before `rater1` and `rater2`, such as a group's, may be no judge's."""
    named = [header for header in headers if names_a_judge(header)]
    if len(named) > 1 and headers[0] != named[0] and holds_numbers(table, headers[0]):
        options = " ".join(f"--field {quoted(header)}" for header in named[:6])
        raise InputError(
            f"{table.name}: {quoted(headers[0])} may or may not be a judge. Name all the judges'"
            f" columns, as in {options}."
        )


def with_documents_named(table: Table, request: Request) -> Request:
    """Before `Coder 1` and `Coder 2`, a first column of ids is the document, under any name."""
    first, *others = [*table.columns, ""]
    is_open = not (table.fields or table.layout or request.columns) and request.layout in (
        None,
        "judges",
    )
    judges = [header for header in others if is_numbered_judge(header)]
    if not is_open or len(judges) < 2 or names_a_judge(first):
        return request
    has_document = any(may_name(header, "document") for header in table.columns)
    is_id = is_known(first) or words_of(first)[-1:] == ["id"]
    if has_document or not is_id or table.columns[first].n_unique() < table.height:
        return request
    return replace(request, columns={"document": first})
