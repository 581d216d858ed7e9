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


@dataclass(frozen=True)
class Page:
    """All text is plain: renderers escape it.

    scope: one sentence on what was analysed, with counts.
    findings: a few sentences in plain words, the answer first.
    highlights: the one to three small tables that the terminal shows.
    details: the charts and tables of the report, which can be costly to gather.
    """

    title: str
    scope: str
    findings: Sequence[str]
    highlights: Sequence[Table]
    details: Callable[[], tuple[Sequence[Chart], Sequence[Table]]]
