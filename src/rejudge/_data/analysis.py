"""What every analysis hands to the reports: named tables, computed when first asked for."""

from collections.abc import Callable, Iterator, Mapping
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import polars as pl

from rejudge._data.origin import About


class Tables(Mapping[str, pl.DataFrame]):
    """Frames by name. Each is built once, and an undefined number in it is null, never NaN."""

    def __init__(self, builders: Mapping[str, Callable[[], pl.DataFrame]]) -> None:
        # A frame takes its builder's place, which frees whatever only that builder needed.
        self._tables: dict[str, Callable[[], pl.DataFrame] | pl.DataFrame] = dict(builders)
        # A table built later still runs on the client, and with the progress, of its analysis.
        self._context = copy_context()

    def __getitem__(self, name: str) -> pl.DataFrame:
        found = self._tables[name]
        if not isinstance(found, pl.DataFrame):
            found = self._tables[name] = self._context.copy().run(found).fill_nan(None)
        return found.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return Tables, ({name: partial(pl.DataFrame.clone, self[name]) for name in self},)

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)


class LateDiagnostics(Mapping[str, Any]):
    """Diagnostics that wait until they are read, since they need a fit that some tables do not."""

    def __init__(self, gather: Callable[[], Mapping[str, Any]]) -> None:
        self._gather = cache(gather)

    def __getitem__(self, name: str) -> Any:
        return self._gather()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._gather())

    def __len__(self) -> int:
        return len(self._gather())


@dataclass(frozen=True)
class Analysis:
    """`settings` and `diagnostics` hold plain JSON values; `warnings` are whole sentences.

    `late_warnings` are those that need a costly table, and so wait until someone asks. `about` is
    what a study told its judges.
    """

    tables: Tables
    settings: Mapping[str, Any]
    warnings: tuple[str, ...] = ()
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
    late_warnings: Callable[[], tuple[str, ...]] = tuple
    about: About = field(default_factory=About)

    def computed(self) -> "Analysis":
        """The same analysis with no work left for later, so that it can be pickled."""
        return replace(
            self,
            settings=dict(self.settings),
            diagnostics=dict(self.diagnostics),
            late_warnings=partial(tuple, self.late_warnings()),
        )
