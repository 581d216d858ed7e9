"""One file's judgments, whatever their layout was, before names are numbered."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from rejudge._readers.headers import header_key
from rejudge._readers.table import Table
from rejudge._runtime.errors import listed, quoted


@dataclass(frozen=True, eq=False)
class Tidy:
    """`head` says who judged what, and `body` which items or codes they named.

    head: `row`, and where known `unit` (the question or document), `judge`, `repeat`, `time`,
        `seconds`, `reviews` and `batch`.
    body: `name`, and for rankings `rank` and perhaps `shown`. If it has `owner`, that is a row of
        `head`, and each of those is a whole judgment. If not, the two go row by row, and rows that
        agree in unit, judge and repeat make one judgment.
    settled: the data says that an item missing from a ranking was not shown.
    """

    name: str
    stem: str
    format: str
    row_noun: str
    layout: str
    head: pl.DataFrame
    body: pl.DataFrame
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    offered: tuple[str, ...]
    local_judges: bool
    settled: bool = False
    has_gold: bool = False


def tidy_from(
    table: Table,
    layout: str,
    head: pl.DataFrame,
    body: pl.DataFrame,
    *,
    roles: Mapping[str, str],
    read: Iterable[str] = (),
    settled: bool = False,
) -> Tidy:
    """Add notes on the columns that were renamed, and on those neither in `roles` nor `read`."""
    table.check_width()
    notes = list(table.notes)
    renamed = [
        f"{quoted(header)} as {role}"
        for role, header in roles.items()
        if header_key(header) != role
    ]
    if renamed:
        notes.insert(0, f"Took {', '.join(renamed)}.")
    used = {*roles.values(), *read}
    if unread := [header for header in table.columns if header not in used]:
        notes.append(f"Did not use the column{'s' * (len(unread) > 1)} {listed(unread, most=8)}.")
    return Tidy(
        table.name,
        table.stem,
        table.format,
        table.row_noun,
        layout,
        head,
        body,
        tuple(notes),
        table.warnings,
        table.offered,
        table.local_judges,
        settled,
        has_gold="gold" in roles,
    )
