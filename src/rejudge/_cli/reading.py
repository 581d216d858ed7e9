"""The flags that say how a file is read, shared by every command that reads one."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rejudge._runtime.errors import InputError, quoted


def _flag(metavar: str | None, text: str, *spellings: str) -> Any:
    return typer.Option(
        *spellings,
        metavar=metavar,
        help=text,
        rich_help_panel="Reading files",
        show_default=False,
        readable=False,
    )


# For the commands that read some kinds of judgment, or any.
Kind = Annotated[
    str | None, _flag("NAME", "codings, rankings or ratings, where the columns do not say.")
]
Codebook = Annotated[
    Path | None, _flag("FILE", "All codes that could be chosen; by default, those that occur.")
]
Single = Annotated[
    bool, _flag(None, "One label a coding; a judge's further rows are repeats.", "--single")
]
Unranked = Annotated[
    str | None,
    _flag(
        "unseen|last",
        "An item missing from a ranking was not shown, or lies below the ranked ones.",
    ),
]


def reading_options(
    *,
    column: Annotated[
        list[str] | None,
        _flag("ROLE=HEADER", "The column that plays a role, as in judge=Name. Repeat for more."),
    ] = None,
    layout: Annotated[
        str | None,
        _flag(
            "NAME",
            "How the table is laid out, where that is not certain. Rankings: long, ranks, "
            "orderings, list, pairs, best-worst, scores, judges. Codings and ratings: long,"
            " judges, documents, variables, judge-variable, variable-judge, coder-pairs; list and "
            "indicators for codings; systems for ratings.",
        ),
    ] = None,
    field: Annotated[
        list[str] | None,
        _flag("NAME", "The question or column to read; * stands for any text. Repeat for more."),
    ] = None,
    sheet: Annotated[
        str | None, _flag("NAME", "A workbook's sheet; * reads one for each judge.")
    ] = None,
    separator: Annotated[
        str | None, _flag("TEXT", "What joins the items or codes that share a cell.")
    ] = None,
    encoding: Annotated[
        str | None,
        _flag("NAME", "The text encoding, if it is not found rightly."),
    ] = None,
    missing: Annotated[
        list[str] | None, _flag("TEXT", "A cell that means no answer. Repeat for more.")
    ] = None,
    where: Annotated[
        list[str] | None,
        _flag("COLUMN=VALUE", "The rows to keep; COLUMN!=VALUE leaves rows out. Repeat for more."),
    ] = None,
    keep: Annotated[
        str | None,
        _flag("last|all", "A judge's later answer replaces the earlier, or is a repeat of it."),
    ] = None,
    sets: Annotated[
        bool, _flag(None, "Codings are sets of codes, and an empty one chose none.", "--sets")
    ] = False,
    names: Annotated[
        str | None, _flag("exact|loose", "Whether names that differ in case or spacing are one.")
    ] = None,
    no_header: Annotated[
        bool | None,
        _flag(None, "The first row is an answer, or a header.", "--no-header/--header"),
    ] = None,
    dates: Annotated[
        str | None, _flag("day-first|month-first", "How to read a date such as 01/02/2026.")
    ] = None,
) -> dict[str, Any]:
    """The flags that were given, as keyword arguments for the Python functions."""
    given = {
        "column": _mapping(column or []),
        "layout": layout,
        "field": field,
        "sheet": sheet,
        "separator": separator,
        "encoding": encoding,
        "missing": missing,
        "where": where,
        "keep": keep,
        "sets": sets,
        "names": names,
        "dates": dates,
    }
    header = {} if no_header is None else {"no_header": no_header}
    return {name: value for name, value in given.items() if value} | header


def _mapping(pairs: list[str]) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs:
        role, sign, header = pair.partition("=")
        if not sign:
            raise InputError(f"--column takes ROLE=HEADER, as in judge=Name, not {quoted(pair)}.")
        if mapping.setdefault(role.strip(), header) != header:
            raise InputError(f"--column names two headers for {quoted(role)}. Keep one.")
    return mapping
