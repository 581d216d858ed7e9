"""LimeSurvey: `Q1[1]` is a ranking's first place, and `Q2[SQ001]` one of several choices."""

import re
from dataclasses import replace

import polars as pl

from rejudge._io.cells.numbers import ordinal
from rejudge._io.headers import header_key
from rejudge._io.layouts.answers import as_survey
from rejudge._io.request import Request
from rejudge._io.table import Field, Table

# With question codes as headings, and with their full text.
_COLUMNS = {
    "id": ("id", "responseid"),
    "submitted": ("submitdate", "datesubmitted"),
    "page": ("lastpage",),
    "token": ("token", "accesscode"),
    "changed": ("datestamp", "datelastaction"),
    "seconds": ("interviewtime", "totaltime"),
}
_BOOKKEEPING = re.compile(
    r"startlanguage|seed|startdate|datestarted|ipaddr(?:ess)?|refurl|referrerurl|grouptime.*"
    r"|questiontime.*"
)
_WRITE_IN = re.compile(r".*\[(?:other|.*comment)\]", re.IGNORECASE | re.DOTALL)


def is_limesurvey(table: Table) -> bool:
    """Every export has a response's id, and when or on which page it ended."""
    found = _columns(table)
    return "id" in found and ("page" in found or "submitdate" in map(header_key, table.columns))


def read_limesurvey(table: Table, request: Request) -> Table:
    """The judge is the participant's token where there are tokens, and otherwise the id."""
    found = _columns(table)
    used = {
        header
        for header in table.columns
        if _BOOKKEEPING.fullmatch(header_key(header)) or _WRITE_IN.fullmatch(header)
    }
    timers = {h for h in table.columns if h.endswith("Time") and "seconds" in found}
    has_tokens = "token" in found and not table.text(found["token"]).null_count()
    table = as_survey(
        table,
        "LimeSurvey",
        {*used, *timers, *found.values()},
        judge=found["token" if has_tokens else "id"],
        time=found.get("changed") or found.get("submitted"),
        seconds=found.get("seconds"),
    )
    fields = []
    for field in table.fields or ():
        timer = f"{field.name}Time"
        fields.append(_as_places(replace(field, seconds=timer if timer in timers else None)))
        if "submitted" in found and len(field.labels) > 1:
            table = _with_noes(table, field, table.text(found["submitted"]).is_not_null())
    is_local = not has_tokens and "judge" not in request.columns
    return replace(table, fields=tuple(fields), local_judges=is_local)


def _columns(table: Table) -> dict[str, str]:
    """A heading may hold both the code and the text, as in `id. Response ID`."""
    keys = {header_key(header.split(". ")[0]): header for header in reversed(list(table.columns))}
    return {
        name: keys[key]
        for name, spellings in _COLUMNS.items()
        for key in reversed(spellings)
        if key in keys
    }


def _as_places(field: Field) -> Field:
    """Here numbered columns are places, even where the items' codes are numbers too."""
    places = [ordinal(label.split("] ")[0]) for label in field.labels.values()]
    if places != list(range(1, len(places) + 1)) or len(places) < 2:
        return field
    return replace(field, are_places=True)


def _with_noes(table: Table, field: Field, submitted: pl.Series) -> Table:
    """A ticked choice is Y and any other is blank, which in a submitted response means no."""
    cells = {header: table.text(header) for header in field.labels}
    if set(table.stacked(cells).drop_nulls().unique()) != {"Y"}:
        return table
    for text in cells.values():
        submitted |= text.is_not_null()
    return table.adding({h: text.set(submitted & text.is_null(), "N") for h, text in cells.items()})
