"""LimeSurvey: `Q1[1]` is a ranking's first place, and `Q2[SQ001]` one of several choices."""

import re
from dataclasses import replace
from itertools import takewhile

import polars as pl

from rejudge._io.cells.numbers import ordinal, parse_numbers
from rejudge._io.exports.surveys.cells import all_match, are_counts, are_moments
from rejudge._io.fields import as_survey
from rejudge._io.headers import header_key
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
_NUMBERED = re.compile(r"(\D*? )?(\d{1,9})")


def recognises(table: Table) -> bool:
    """Every export has a response's id, and when or on which page it ended."""
    found = _columns(table)
    return "id" in found and ("page" in found or "submitdate" in map(header_key, table.columns))


def read(table: Table, request: Request) -> Table:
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
        {*used, *timers, *found.values(), *_leading(table)},
        judge=found["token" if has_tokens else "id"],
        time=found.get("changed") or found.get("submitted"),
        seconds=found.get("seconds"),
    )
    fields = []
    for field in table.fields or ():
        timer = f"{field.name}Time"
        field = replace(field, seconds=timer if timer in timers else None)
        fields.append(replace(field, are_places=_are_places(table, field)))
        if "submitted" in found and len(field.labels) > 1 and request.kind == "codings":
            table = _with_noes(table, field, table.text(found["submitted"]).is_not_null())
    if request.kind == "rankings" and not request.fields:
        # An array's answer codes, or ticks, could pass for the items of an ordering.
        fields = [field for field in fields if field.are_places or _are_numbers(table, field)]
    is_local = not has_tokens and "judge" not in request.columns
    return replace(table, fields=tuple(fields), local_judges=is_local)


def _columns(table: Table) -> dict[str, str]:
    """A heading may hold both the code and the text, as in `id. Response ID`."""
    keys = {header_key(header.split(". ")[0]): header for header in reversed(list(table.columns))}
    return dict(zip(("id", "submitted", "page"), _leading(table), strict=False)) | {
        name: keys[key]
        for name, spellings in _COLUMNS.items()
        for key in reversed(spellings)
        if key in keys
    }


def _leading(table: Table) -> list[str]:
    """In any language: the id, the time, the last page, the language, a seed and further times."""
    headers = list(table.columns)
    if len(headers) < 5 or not (
        are_counts(table, headers[0])
        and are_moments(table, headers[1], blank=True)
        and are_counts(table, headers[2], blank=True)
        and all_match(table, headers[3], r"^[a-z]{2,3}(?:-[A-Za-z-]+)?$")
        and table.text(headers[1]).is_not_null().any()
        and table.columns[headers[0]].is_unique().all()
    ):
        return []
    end = 4 + all_match(table, headers[4], r"^\d{4,}$")
    return [*headers[:end], *takewhile(lambda header: are_moments(table, header), headers[end:])]


def _are_numbers(table: Table, field: Field) -> bool:
    return not parse_numbers(table.stacked(field.labels))[1].any()


def _are_places(table: Table, field: Field) -> bool:
    """Here numbered columns are places, even where the items' codes are numbers too."""
    labels = [label.split("] ")[0] for label in field.labels.values()]
    places = list(range(1, len(labels) + 1))
    numbered = [int(found[2]) for found in map(_NUMBERED.fullmatch, labels) if found]
    if len(labels) < 2 or places not in (numbered, list(map(ordinal, labels))):
        return False
    # Rows called `Photo 1` and `Photo 2` are an array's. No ranking names an item twice.
    rows = pl.select(pl.concat_list(table.text(header) for header in field.labels)).to_series()
    rows = rows.list.drop_nulls()
    is_called_a_place = list(map(ordinal, labels)) == places
    return bool((rows.list.n_unique() == rows.list.len()).all()) and (
        is_called_a_place or not _are_numbers(table, field)
    )


def _with_noes(table: Table, field: Field, submitted: pl.Series) -> Table:
    """A ticked choice is Y and any other is blank, which in a submitted response means no."""
    cells = {header: table.text(header) for header in field.labels}
    if set(table.stacked(cells).drop_nulls().unique()) != {"Y"}:
        return table
    for text in cells.values():
        submitted |= text.is_not_null()
    return table.adding({h: text.set(submitted & text.is_null(), "N") for h, text in cells.items()})
