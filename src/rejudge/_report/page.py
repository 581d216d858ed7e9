"""What a command has to show, apart from how the terminal or a browser draws it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from rejudge._data.analysis import Analysis


@dataclass(frozen=True)
class Table:
    """A frame to show. Renderers cut it to a few rows, and fold `x_low` and `x_high` into `x`.

    name: the result's table that holds every row. In a section, the report can save it.
    percent: the columns that hold shares, to be shown as percentages.
    printed: the most rows that the terminal and a notebook show.
    total: the number of rows, where `frame` holds only the first of them.
    """

    title: str
    frame: pl.DataFrame
    caption: str = ""
    name: str = ""
    percent: Sequence[str] = ()
    printed: int = 12
    total: int | None = None


@dataclass(frozen=True)
class Chart:
    """`build` returns an Altair chart, and runs only when someone wants to see it."""

    name: str
    title: str
    caption: str
    build: Callable[[], Any]


ANSWER, TRUST, NEXT = "The answer", "Whom to trust", "What to do next"
STATISTICS = "The statistics"


@dataclass(frozen=True)
class Section:
    """One of the reader's questions: a sentence or two in plain words, and one picture.

    heading: usually ANSWER, TRUST or NEXT.
    table: a small one. The terminal shows it in the chart's place, and the report beside it.
    """

    heading: str
    findings: Sequence[str]
    chart: Chart | None = None
    table: Table | None = None


@dataclass(frozen=True)
class Page:
    """All text is plain: renderers escape it.

    scope: one sentence on what was analysed, with counts.
    sections: what a reader with no statistics needs. They are shown first.
    findings: further sentences, for those who want the statistics.
    highlights: further small tables that the terminal shows.
    details: the further charts and tables of the report, which can be costly to gather.
    source: what the page describes. The result fills it in, for the study's words and for saving.
    """

    title: str
    scope: str
    findings: Sequence[str]
    highlights: Sequence[Table]
    details: Callable[[], tuple[Sequence[Chart], Sequence[Table]]]
    sections: Sequence[Section] = ()
    source: Analysis | None = None

    def all_findings(self) -> list[str]:
        """The sections' sentences, and then the further ones."""
        return [*(line for section in self.sections for line in section.findings), *self.findings]

    def has_statistics(self) -> bool:
        """Whether a summary has anything to show after the sections."""
        return bool(self.findings) or any(table.frame.height for table in self.highlights)

    def all_charts(self) -> list[Chart]:
        """The sections' charts, and then the further ones."""
        return [*(section.chart for section in self.sections if section.chart), *self.details()[0]]
