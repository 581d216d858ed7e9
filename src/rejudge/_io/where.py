"""`--where`: the rows that are wanted."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from rejudge._data.arrays import Bools
from rejudge._io import limits
from rejudge._io.cells.names import as_number, cleaned, folded
from rejudge._io.cells.text import distinct
from rejudge._io.headers import find_header, header_key, header_of, names_role
from rejudge._io.request import Condition, Request
from rejudge._io.table import Table
from rejudge._io.tidy import Tidy
from rejudge._runtime.errors import InputError, counted, listed, quoted

_NOT_ACCEPTED = "(?i)^(?:rejected|returned|discarded|deleted|cancell?ed|skipped|draft)$"
_FLAGS = {
    **dict.fromkeys(("approved", "accepted"), "(?i)^(?:no|n|false|0)$"),
    **dict.fromkeys(("rejected", "skipped", "deleted"), "(?i)^(?:yes|y|true|1|x)$"),
}


def rows_wanted(table: Table, request: Request) -> tuple[Table, list[Condition]]:
    """Apply `--where`. Also gives the conditions on what is no column, but may be a header."""
    limits.CONDITIONS.check(len(request.where), "--where")
    by_header: dict[str, list[Condition]] = {}
    by_role = []
    for name, conditions in _by_name(request.where).items():
        header = find_header(table.columns, name) or header_of(table, _role_of(name))
        if request.is_truth and _role_of(name) == "judge":
            continue
        if header is None:
            by_role += conditions
        else:
            by_header.setdefault(header, []).extend(conditions)
    for header, conditions in by_header.items():
        keep = _meeting(table.columns[header], conditions, request)
        if keep.any() or request.several:
            table = table.without(~keep, "row", f" by --where on {quoted(header)}")
        elif not request.is_truth:
            raise _nothing_left(table.name, header, table.columns[header])
    return table, by_role


def judgments_wanted(
    tidy: Tidy, table: Table, conditions: Sequence[Condition], request: Request
) -> Tidy:
    """`--where judge!=ann` and `--where variable=tone` also work where those are columns."""
    by_role: dict[str, list[Condition]] = {}
    for name, own in _by_name(conditions).items():
        by_role.setdefault(_role_of(name), []).extend(own)
    for role, own in by_role.items():
        column = "unit" if role == request.unit else role
        if column == "judge" and column not in tidy.head:
            tidy = replace(tidy, head=tidy.head.with_columns(judge=pl.lit(tidy.stem)))
        if column in ("unit", "judge", "variable") and column in tidy.head:
            keep = _meeting(tidy.head[column], own, request)
            if not keep.any() and not request.several:
                raise _nothing_left(tidy.name, role, tidy.head[column])
            note = f"--where on {quoted(role)} left out {counted(int((~keep).sum()), 'answer')}."
            tidy = replace(tidy.take(keep), notes=(*tidy.notes, note))
        elif not request.is_truth:
            raise table.refusal(f"it has no column {quoted(role)}. Correct --where.")
    return tidy


def _by_name(conditions: Sequence[Condition]) -> dict[str, list[Condition]]:
    found: dict[str, list[Condition]] = {}
    for one in conditions:
        found.setdefault(one.header, []).append(one)
    return found


def _role_of(name: str) -> str:
    roles = ("judge", "variable", "document", "question")
    return next((role for role in roles if names_role(name, role)), name)


def _meeting(cells: pl.Series, conditions: Sequence[Condition], request: Request) -> Bools:
    """Whether each cell is one of the values wanted, if any are, and none of those unwanted."""
    index, written = distinct(cells)
    texts = cleaned(written).fill_null("")

    def is_among(values: list[str]) -> Bools:
        given = pl.Series(values, dtype=pl.String)
        found = texts.is_in(given.implode())
        lost = given.filter(~given.is_in(texts.implode()))
        if len(lost) and request.names != "exact":
            found |= as_number(folded(texts)).is_in(as_number(folded(lost)).implode())
        return found.to_numpy()

    wanted, unwanted = (
        [c.value for c in conditions if c.is_equal == side] for side in (True, False)
    )
    keep: Bools = ((is_among(wanted) | (not wanted)) & ~is_among(unwanted))[index]
    return keep


def _nothing_left(name: str, header: str, cells: pl.Series) -> InputError:
    values = distinct(cells)[1].drop_nulls().sort()
    return InputError(
        f"{name}: --where leaves no rows. Under {quoted(header)} it has"
        f" {listed(values, len(values), 8)}."
    )


def check_status(table: Table, tidy: Tidy, request: Request) -> None:
    """Work that a platform marks as rejected is no vote, but a status may be the document's."""
    filtered = {header_key(header) for header in request.wanted_headers}
    for header in table.columns:
        key = header_key(header)
        unwanted = _NOT_ACCEPTED if key.endswith("status") else _FLAGS.get(key.removeprefix("is"))
        if unwanted and header not in tidy.used and key not in filtered:
            cells = distinct(table.columns[header])[1]
            for cell in cells.filter(cells.str.contains(unwanted)).head(1):
                raise InputError(
                    f"{table.name}: some rows have {quoted(cell)} under {quoted(header)}. Give"
                    f" --where {quoted(f'{header}!={cell}')} to leave them out, or --where"
                    f" {quoted(f'{header}!=none')} to keep every row."
                )
