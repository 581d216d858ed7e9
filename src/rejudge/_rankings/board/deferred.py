"""A board's analysis, with that of each question put off until something asks for it.

On many small questions the board takes a fraction of the time that their consensus does.
"""

from collections.abc import Callable, Iterator
from contextvars import copy_context
from dataclasses import replace
from functools import cache, partial

import polars as pl

from rejudge._data.analysis import Analysis, LateDiagnostics, Tables


def followed_by(first: Analysis, analyse_rest: Callable[[], Analysis], *, defer: bool) -> Analysis:
    """Both as one, with the settings of the first. Unless `defer`, the rest is analysed now."""
    rest = cache(partial(copy_context().run, analyse_rest))
    if not defer:
        rest()
    return replace(
        first,
        tables=_JoinedTables(first.tables, lambda: rest().tables),
        diagnostics=LateDiagnostics(lambda: {**rest().diagnostics, **first.diagnostics}),
        late_warnings=lambda: (*first.late_warnings(), *rest().warnings, *rest().late_warnings()),
    )


class _JoinedTables(Tables):
    def __init__(self, first: Tables, rest: Callable[[], Tables]) -> None:
        self._first, self._rest = first, rest

    def __getitem__(self, name: str) -> pl.DataFrame:
        return (self._first if name in self._first else self._rest())[name]

    def __contains__(self, name: object) -> bool:
        return name in self._first or name in self._rest()

    def __iter__(self) -> Iterator[str]:
        return iter([*self._rest(), *self._first])

    def __len__(self) -> int:
        return len(self._first) + len(self._rest())
