"""One file's judgments, whatever their layout was, before names are numbered."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from rejudge._io.headers import names_role
from rejudge._io.table import Table
from rejudge._runtime.errors import listed, quoted

_LEFT_OUT = "Left out "


@dataclass(frozen=True, eq=False)
class Tidy:
    """`head` says who judged what, and `body` which items or codes they named.

    head: `row`, and where known `unit` (the question or document), `judge`, `repeat`, `time`,
        `seconds`, `reviews` and `batch`.
    body: `name`, and for rankings `rank` and perhaps `shown`. If it has `owner`, that is a row of
        `head`, and each of those is a whole judgment. If not, the two go row by row, and rows that
        agree in unit, judge and repeat make one judgment.
    settled: the data says that an item missing from a ranking was not shown.
    names_documents: a header of the user's own says that these are documents.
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
    is_survey: bool = False
    names_documents: bool = False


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
    notes = _column_notes(table, roles, read) + _joined(table.notes)
    return Tidy(
        table.name,
        table.stem,
        table.format,
        table.row_noun,
        layout,
        head,
        body,
        notes,
        table.warnings,
        table.offered,
        table.local_judges,
        settled,
        has_gold="gold" in roles,
        is_survey=table.fields is not None,
        names_documents=names_role(roles.get("document", ""), "document")
        and not table.is_field_chosen,
    )


def _column_notes(table: Table, roles: Mapping[str, str], read: Iterable[str]) -> tuple[str, ...]:
    """A survey tool's own columns, such as its times and addresses, go without saying."""
    notes = []
    guessed = [
        f"{quoted(header)} as the {role}"
        for role, header in roles.items()
        if not names_role(header, role)
        and header.lower() != role
        and (role == "judge" or table.roles.get(role) != header or role == "document")
    ]
    if guessed:
        notes.append(f"Took {', '.join(guessed)}.")
    used = {*roles.values(), *read}
    unread = [header for header in table.columns if header not in used]
    if table.fields is not None:
        unread = list(dict.fromkeys(f.name for f in table.fields if used.isdisjoint(f.labels)))
    if unread:
        notes.append(f"Did not use {listed(unread, most=8)}.")
    return tuple(notes)


def _joined(notes: tuple[str, ...]) -> tuple[str, ...]:
    """All that was left out, in one sentence."""
    left_out = [note[len(_LEFT_OUT) : -1] for note in notes if note.startswith(_LEFT_OUT)]
    others = tuple(note for note in notes if not note.startswith(_LEFT_OUT))
    return (*others, f"{_LEFT_OUT}{'; '.join(left_out)}.") if left_out else others
