"""The short summary that a command prints."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table as Grid
from rich.text import Text

from rejudge._report import study
from rejudge._report.cells import TextCells, cells
from rejudge._report.glossary import Glossary
from rejudge._report.page import STATISTICS, Page, Table
from rejudge._runtime.text import printable

_WIDEST, _WIDEST_COLUMN = 110, 90


def print_page(page: Page) -> None:
    """The report's sections with their tables, then the statistics, on standard output."""
    console = Console(markup=False, emoji=False, highlight=False)
    # In a pipe or a file, a sentence stays on one line, where grep can find it.
    console.width = min(console.width, _WIDEST) if console.is_terminal else 10_000
    title, scope = study.headings(page)
    console.print(Text(printable(title), style="bold"))
    console.print(Text(printable(scope)))
    for table in study.asked(page):
        _print_table(console, table.title, cells(table, table.printed))
    glossary = Glossary()
    for section in page.sections:
        tables = [] if section.table is None else [section.table]
        _print_part(console, glossary, section.heading, section.findings, tables)
    if page.has_statistics():
        _print_part(console, glossary, STATISTICS, page.findings, page.highlights)


def _print_part(
    console: Console,
    glossary: Glossary,
    heading: str,
    findings: Sequence[str],
    tables: Iterable[Table],
) -> None:
    console.print()
    console.print(Text(printable(heading), style="bold underline"))
    for finding in findings:
        _print_hanging(console, "- ", finding)
    texts = list(findings)
    for table in tables:
        if table.frame.height:
            shown = cells(table, table.printed)
            _print_table(console, table.title, shown)
            texts += shown.terms
    for term, meaning in glossary.new_terms(texts):
        _print_hanging(console, "* ", f"{term}: {meaning}", style="dim")


def _print_hanging(console: Console, mark: str, sentence: str, style: str = "") -> None:
    for index, line in enumerate(Text(printable(sentence)).wrap(console, console.width - 2)):
        console.print(Text(("  " if index else mark) + line.plain.rstrip(), style=style))


def _print_table(console: Console, title: str, shown: TextCells) -> None:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header, numeric in zip(shown.headers, shown.numeric, strict=True):
        justify: JustifyMethod = "right" if numeric else "left"
        grid.add_column(Text(header), justify=justify, overflow="fold", max_width=_WIDEST_COLUMN)
    for row in shown.rows:
        grid.add_row(*map(Text, row))
    console.print()
    console.print(Text(printable(title), style="bold"))
    console.print(grid)
    if shown.rest:
        console.print(Text(shown.rest, style="dim"))
