"""Microsoft Forms: a response's number and times, then a column for each question."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._io.cells.dates import parse_moments
from rejudge._io.headers import find_header, header_key
from rejudge._io.layouts.answers import as_survey
from rejudge._io.request import Request
from rejudge._io.table import Table

_BOOKKEEPING = re.compile(
    r"(?:id|start time|completion time|email|name|last modified time|language|total points"
    r"|quiz feedback|grade posted time|(?:points|feedback) - .*)",
    re.IGNORECASE | re.DOTALL,
)
_ALWAYS = ("id", "starttime", "completiontime")
_SECONDS = "Time taken"


def is_microsoft_forms(table: Table) -> bool:
    """It always has the same three columns."""
    return set(_ALWAYS) <= set(map(header_key, table.columns))


def read_microsoft_forms(table: Table, request: Request) -> Table:
    """The judge is the address where everyone signed in, and otherwise the response's number."""
    number, start, end = (find_header(table.columns, name) or name for name in _ALWAYS)
    address = find_header(table.columns, "Email")
    if address is not None and not table.text(address).fill_null("").str.contains("@").all():
        address = None
    used = {header for header in table.columns if _BOOKKEEPING.fullmatch(header)} | {start, end}
    began, ended = parse_moments(table.stacked([start, end])).instant.reshape(2, -1)
    table = table.adding(
        {_SECONDS: pl.Series(np.where(ended >= began, (ended - began).round(), np.nan))}
    )
    table = as_survey(
        table,
        "Microsoft Forms",
        {*used, _SECONDS},
        judge=address or number,
        time=end,
        seconds=_SECONDS,
    )
    return replace(
        table, separator=";", local_judges=address is None and "judge" not in request.columns
    )
