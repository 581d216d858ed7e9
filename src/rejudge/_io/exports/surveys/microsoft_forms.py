"""Microsoft Forms: a response's number and times, then a column for each question."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._io.cells.dates import parse_moments
from rejudge._io.exports.surveys.cells import all_match, are_addresses, are_counts, are_moments
from rejudge._io.fields import as_survey
from rejudge._io.headers import find_header, header_key
from rejudge._io.request import Request
from rejudge._io.table import Table

_BOOKKEEPING = re.compile(
    r"(?:email|name|last modified time|language|total points|quiz feedback|grade posted time)",
    re.IGNORECASE,
)
_ALWAYS = ("id", "starttime", "completiontime")
_SECONDS = "Time taken"


def recognises(table: Table) -> bool:
    """It always has the same first columns."""
    return _is_english(table) or _has_usual_start(table)


def read(table: Table, request: Request) -> Table:
    """The judge is the address where everyone signed in, and otherwise the response's number."""
    headers = list(table.columns)
    if _is_english(table):
        number, start, end = (find_header(headers, name) or name for name in _ALWAYS)
        address, used = find_header(headers, "Email"), set[str]()
    else:
        number, start, end, address = headers[:4]
        # After the name may come the time of the last change.
        used = {*headers[:5], *(h for h in headers[5:6] if are_moments(table, h, blank=True))}
    if address is not None and not table.text(address).fill_null("").str.contains("@").all():
        address = None
    # A quiz has `Points - Question` and `Feedback - Question` for each.
    used |= {
        h for h in headers if _BOOKKEEPING.fullmatch(h) or h.partition(" - ")[2] in table.columns
    }
    began, ended = parse_moments(table.stacked([start, end])).instant.reshape(2, -1)
    table = table.adding(
        {_SECONDS: pl.Series(np.where(ended >= began, (ended - began).round(), np.nan))}
    )
    used |= {number, start, end, _SECONDS}
    table = as_survey(table, used, judge=address or number, time=end, seconds=_SECONDS)
    return replace(
        table, separator=";", local_judges=address is None and "judge" not in request.columns
    )


def _is_english(table: Table) -> bool:
    return set(_ALWAYS) <= set(map(header_key, table.columns))


def _has_usual_start(table: Table) -> bool:
    """A number, two times, and an address or the word for anonymous."""
    if len(table.columns) < 6:
        return False
    number, start, end, address = list(table.columns)[:4]
    if not (are_counts(table, number) and are_moments(table, start) and are_moments(table, end)):
        return False
    return are_addresses(table, address) or all_match(
        table, address, "(?i)^an[oóô]n|^анон|@|匿名|익명"
    )
