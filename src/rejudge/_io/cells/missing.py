"""Cells that mean no answer."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints, run_starts, sort_order
from rejudge._io.cells.names import as_number, folded, match_names
from rejudge._io.cells.text import distinct
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._runtime.errors import counted, quoted

# What spreadsheets and data frames write for a missing value, and nobody chooses as a code.
_WRITTEN_BY_PROGRAMS = r"^(?:#(?:N/A|NV|NULL!|VALUE!|REF!|DIV/0!|NUM!|NAME\?)|<NA>|NaN)$"
_TYPED = r"(?i)^(?:na|n/a|n\.a\.|nan|null|[-.#?\u2013\u2014]|--)$"
_NUMBER = r"^[-+]?[0-9]+(?:[.,][0-9]+)?$"
# The numbers that codebooks and scripts set aside for a missing or failed answer.
_STAND_INS = (-9999, -999, -99, -98, -88, -77, -9, 999, 9999)
_SCALE_TOPS = (5, 7, 10)
_RARE = 0.02
_LARGEST_SMALL_CODE = 20
# What scripts write where a model's answer could not be had or parsed.
FAILED = (
    r"(?i)^(?:(?:parse|parsing|api)[ _-]?)?(?:error|invalid|timeout|refused|refusal|skip|skipped"
    r"|unparse?able|unparsed|unknown|none|no[ _-]?(?:answer|verdict))$"
)


def is_declared(cells: pl.Series, request: Request) -> Bools:
    """Whether `--missing` names each of these texts, in any case, or as a number."""
    markers = pl.Series([text for text in request.missing if text.strip()], dtype=pl.String)
    if not len(markers):
        return np.zeros(len(cells), dtype=np.bool_)
    keys = [
        as_number(folded(text)) if request.names != "exact" else text for text in (cells, markers)
    ]
    return keys[0].is_in(keys[1].implode()).fill_null(False).to_numpy()


def blanked(table: Table, headers: Iterable[str], request: Request) -> Table:
    """With the cells of these columns that `--missing` names emptied, and a note of their count."""
    if not any(request.missing):
        return table
    columns, count = {}, 0
    for header in headers:
        index, cells = distinct(table.columns[header])
        is_missing = is_declared(cells, request)[index]
        if is_missing.any():
            columns[header] = table.text(header).set(pl.Series(is_missing), None)
            count += int(is_missing.sum())
    if not count:
        return table
    return table.adding(columns).noting(f"--missing emptied {counted(count, 'cell')}.")


def looks_missing(cells: pl.Series) -> Bools:
    """Whether each text is one that often stands for no answer."""
    return (
        (cells.str.contains(_WRITTEN_BY_PROGRAMS) | cells.str.contains(_TYPED))
        .fill_null(False)
        .to_numpy()
    )


def missing_codes(codes: pl.Series, request: Request) -> tuple[Bools, Bools]:
    """Which of these distinct codes mean no answer, and which could as well be codes.

    `NA` is missing among numbers, or where a codebook lacks it. Among words it may be Namibia.
    """
    is_missing, is_marker = is_declared(codes, request), looks_missing(codes)
    is_doubtful = np.zeros(len(codes), dtype=np.bool_)
    if request.codebook is not None:
        is_unlisted = match_names(codes, request.codebook.unique(), request.names) < 0
        return is_missing | (is_marker & is_unlisted), is_doubtful
    if request.names == "exact" or "" in request.missing:
        return is_missing, is_doubtful
    is_marker = is_marker & ~is_missing & ~((codes == "-").to_numpy() & ("+" in codes))
    others = codes.filter(pl.Series(~is_marker & ~is_missing))
    if len(others) and others.str.contains(_NUMBER).all():
        numbers = np.where(is_missing, np.nan, codes.cast(pl.Float64, strict=False).to_numpy())
        is_stand_in = np.isin(numbers, _STAND_INS)
        rest = numbers[~is_stand_in & ~np.isnan(numbers)]
        is_apart = len(rest) > 0 and rest.min() > -8 and rest.max() <= _LARGEST_SMALL_CODE
        return is_missing | is_marker, is_stand_in & is_apart
    is_certain = is_marker & codes.str.contains(_WRITTEN_BY_PROGRAMS).to_numpy()
    # `Error` may be a topic. `ERROR` among `Price` and `Staff`, or `parse_error`, is a script's.
    is_failure = codes.str.contains(FAILED) & ~codes.str.contains("(?i)^(?:none|unknown|no|refus)")
    is_shouted = codes == codes.str.to_uppercase()
    is_odd = codes.str.contains("(?i)^(?:un)?pars|^api") | (
        is_shouted & (not is_shouted.filter(~is_failure).any())
    )
    has_failed = (is_failure & is_odd).to_numpy() & ~is_missing
    return is_missing | is_certain, (is_marker & ~is_certain) | has_failed


def off_the_scale(values: Floats) -> Bools:
    """Which numbers lie off the others' scale: a failed -1, a 99, or a slip."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_off = np.isin(levels, _STAND_INS)
    rest = levels[~is_off]
    if not len(rest) or rest.min() < -8 or rest.max() > 100:
        is_off[:] = False
    elif rest.min() < 0 and -9 in levels:
        is_off[levels == -9] = False
    rest = levels[~is_off]
    # A scale that goes below 0 is about as long on that side as on the other.
    if len(rest) > 1 and rest[0] == -1 and rest[1] >= 0 and rest[-1] > (3 if rest[1] < 1 else 1):
        is_off |= levels == -1
    for top in _SCALE_TOPS:
        inside, above = ~is_off & (levels <= top), ~is_off & (levels > top)
        is_scale = (
            inside.sum() > 2 and (levels[inside] * 2 % 1 == 0).all() and levels[inside][0] >= 0
        )
        if is_scale and above.any() and levels[above][0] > top + 1 and levels[inside][-1] > top - 2:
            share = counts[above].sum() / counts.sum()
            is_far = levels[above][0] > 2 * top and above.sum() <= 2
            is_coded = np.isin(levels[above], (77, 88, 97, 98, 99)).all()
            is_end = counts[levels == top].sum() > 2 * counts[above].sum()
            if is_coded or (is_far and share <= 5 * _RARE) or (is_end and share <= _RARE):
                is_off |= above
    return np.isin(values, levels[is_off])


def check_scale(
    table: Table,
    headers: Sequence[str],
    values: Floats,
    request: Request,
    group: Ints | None = None,
) -> None:
    """Ask about a number that is off the scale. `values` are the columns', one below the other.

    Each `group` of them, such as a variable, has a scale of its own.
    """
    if "" in request.missing or request.is_truth:
        return
    order = np.arange(len(values)) if group is None else sort_order([group])
    for rows in [order] if group is None else np.split(order, run_starts(group[order])[1:-1]):
        given = values[rows]
        if (is_off := off_the_scale(given)).any():
            at, rest = int(rows[is_off.argmax()]), given[~is_off]
            raise table.error(
                at % table.height,
                f"{values[at]:g} under {quoted(headers[at // table.height])} is off the scale of"
                f" the other answers, which run from {np.nanmin(rest):g} to {np.nanmax(rest):g}."
                f" Correct it, or give --missing={values[at]:g} if it means no answer. If it is a"
                " true answer, give --missing '', so that only an empty cell is missing.",
            )
