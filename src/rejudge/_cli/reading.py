"""The flags that say how a file is read, shared by every command that reads one."""

from typing import Annotated, Any

import typer

from rejudge._runtime.errors import InputError, quoted


def _flag(metavar: str, text: str) -> Any:
    return typer.Option(
        metavar=metavar, help=text, rich_help_panel="Reading files", show_default=False
    )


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
            "orderings, list, pairs, scores, judges. Codings: long, list, indicators, "
            "judges, documents.",
        ),
    ] = None,
    field: Annotated[
        list[str] | None,
        _flag("NAME", "The question or column to read from an export. Repeat for more."),
    ] = None,
    sheet: Annotated[str | None, _flag("NAME", "The sheet to read from a workbook.")] = None,
    separator: Annotated[
        str | None, _flag("TEXT", "What joins the items or codes that share a cell.")
    ] = None,
    encoding: Annotated[
        str | None,
        _flag("NAME", "The text encoding, if it is not UTF-8, UTF-16 or Windows-1252."),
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
    }
    return {name: value for name, value in given.items() if value}


def _mapping(pairs: list[str]) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs:
        role, _, header = pair.partition("=")
        if not header.strip():
            raise InputError(f"--column takes ROLE=HEADER, as in judge=Name, not {quoted(pair)}.")
        if mapping.setdefault(role.strip(), header) != header:
            raise InputError(f"--column names two headers for {quoted(role)}. Keep one.")
    return mapping
