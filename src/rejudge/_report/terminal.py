"""The short summary that a command prints."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from rejudge._report.cells import cells
from rejudge._report.page import Page, Table
from rejudge._runtime.text import printable

_MOST_ROWS = 12
_WIDEST = 110


def print_page(page: Page) -> None:
    """Findings first, then the few small tables, on standard output."""
    console = Console(markup=False, emoji=False, highlight=False)
    # In a pipe or a file, a sentence stays on one line, where grep can find it.
    console.width = min(console.width, _WIDEST) if console.is_terminal else 10_000
    console.print(Text(printable(page.title), style="bold"))
    console.print(Text(printable(page.scope)), end="\n\n")
    for section in page.sections:
        console.print(Text(section.heading, style="bold"))
        _print_findings(console, section.findings)
        if section.table is not None and section.table.frame.height:
            _print_table(console, section.table)
        console.print()
    _print_findings(console, page.findings)
    for table in page.highlights:
        if table.frame.height:
            _print_table(console, table)


def _print_findings(console: Console, findings: Iterable[str]) -> None:
    for finding in findings:
        lines = Text(printable(finding)).wrap(console, console.width - 2)
        for index, line in enumerate(lines):
            console.print(Text("  " if index else "- ") + line.plain.rstrip())


def _print_table(console: Console, table: Table) -> None:
    shown = cells(table, _MOST_ROWS)
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header, numeric in zip(shown.headers, shown.numeric, strict=True):
        grid.add_column(
            Text(header), justify="right" if numeric else "left", overflow="fold", max_width=60
        )
    for row in shown.rows:
        grid.add_row(*map(Text, row))
    console.print()
    console.print(Text(printable(table.title), style="bold"))
    console.print(grid)
    if shown.rest:
        console.print(Text(shown.rest, style="dim"))
