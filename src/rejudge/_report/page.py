"""What a command has to show, apart from how the terminal or a browser draws it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl


@dataclass(frozen=True)
class Table:
    """A frame to show. Renderers cut it to a few rows, and fold `x_low` and `x_high` into `x`.

    name: the result's table that holds every row, for the line that says so.
    """

    title: str
    frame: pl.DataFrame
    caption: str = ""
    name: str = ""


@dataclass(frozen=True)
class Chart:
    """`build` returns an Altair chart, and runs only when someone wants to see it."""

    name: str
    title: str
    caption: str
    build: Callable[[], Any]


ANSWER, TRUST, NEXT = "The answer", "Whom to trust", "What to do next"


@dataclass(frozen=True)
class Section:
    """One of the reader's questions: a sentence or two in plain words, and one picture.

    heading: usually ANSWER, TRUST or NEXT.
    table: a small one. The terminal shows it in the chart's place, and the report under the chart.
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
    """

    title: str
    scope: str
    findings: Sequence[str]
    highlights: Sequence[Table]
    details: Callable[[], tuple[Sequence[Chart], Sequence[Table]]]
    sections: Sequence[Section] = ()

    def all_findings(self) -> list[str]:
        """The sections' sentences, and then the further ones."""
        return [*(line for section in self.sections for line in section.findings), *self.findings]

    def all_charts(self) -> list[Chart]:
        """The sections' charts, and then the further ones."""
        return [*(section.chart for section in self.sections if section.chart), *self.details()[0]]
