"""Rayyan: the log of reviewers' changes, or articles with decisions in their notes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rejudge._io.exports.labelling.responses import Response, Responses, read_responses
from rejudge._io.exports.labelling.values import codes
from rejudge._io.exports.records import LeftOut, Record, table_records
from rejudge._io.request import Request
from rejudge._io.table import Table

_LOG = {"created_at", "user_id", "article_id", "key", "value"}
_DECISIONS = ("1", "0", "-1")
_MARK = "RAYYAN-INCLUSION:"
_IN_NOTES = re.compile(_MARK + r"\s*\{([^}]*)\}")
_VOTE = re.compile(r'"([^"]+)"\s*=>\s*"([^"]+)"')


def recognises(table: Table) -> bool:
    """Either of its two files."""
    if table.columns.keys() >= _LOG:
        return True
    is_articles = {"key", "notes"} <= table.columns.keys()
    return is_articles and bool(table.text("notes").str.contains(_MARK, literal=True).any())


def read(table: Table, request: Request) -> Responses:
    """In the log, a reviewer's last decision stands, unless `--keep all` makes them repeats."""
    rows = table_records(table).objects
    if not table.columns.keys() >= _LOG:
        return read_responses(table, rows, _noted, request, id_key="key")
    last = {
        _pair(row): row
        for row in sorted(rows, key=lambda row: str(row["created_at"] or ""))
        if row["key"] == "included"
    }
    responses = partial(_logged, last=None if request.keep == "all" else last)
    found = read_responses(table, rows, responses, request, id_key="article_id")
    return replace(found, place=found.place.noting("1 is included, -1 excluded and 0 maybe."))


def _pair(row: Record) -> tuple[str, str]:
    return str(row["user_id"]), str(row["article_id"])


def _logged(
    row: Record, _: int, left_out: LeftOut, *, last: dict[tuple[str, str], Record] | None
) -> Iterator[Response]:
    if row["key"] != "included":
        left_out["other change"] += 1
    elif last is not None and last[_pair(row)] is not row:
        left_out["superseded decision"] += 1
    elif row["value"] not in _DECISIONS:
        left_out["withdrawn decision"] += 1
    else:
        values = {"value": codes(row["value"])}
        yield Response(row["article_id"], row["user_id"], values, row["created_at"], extra=row)


def _noted(row: Record, _: int, left_out: LeftOut) -> Iterator[Response]:
    votes = _VOTE.findall("".join(_IN_NOTES.findall(str(row["notes"]))))
    left_out["unscreened article"] += not votes
    for reviewer, decision in votes:
        yield Response(row["key"], reviewer, {"decision": codes(decision)}, extra=row)
