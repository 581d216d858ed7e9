"""What every analysis returns."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import FrozenInstanceError, dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._data.origin import About, Origin
from rejudge._io.write.files import write_outputs
from rejudge._io.write.outputs import Output, report_output, results_output, sealed_html
from rejudge._report.charts import styled
from rejudge._report.page import Page
from rejudge._runtime.errors import InputError, quoted
from rejudge._runtime.text import printable
from rejudge._version import VERSION

# The version of run.json and --json. Later releases add to them, and never rename or remove.
_RECORD_FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """An analysis, frozen. Each of its tables is an attribute that holds a polars frame.

    A table is computed when it is first asked for. Results come from `rejudge.rank` and the other
    verbs; they are not constructed directly. Pickling one computes all of its tables.
    """

    _command: ClassVar[str]
    _analysis: Analysis
    _describe: Callable[[Analysis], Page]
    _origin: Origin

    def __init_subclass__(cls, *, command: str) -> None:
        cls._command = command
        # A frozen dataclass guards only its own fields in a subclass, and not the tables.
        cls.__setattr__ = _refuse_change  # type: ignore[method-assign,assignment]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._analysis.computed(), self._describe, self._origin)

    # Hidden from type checkers, so that a misspelt table is an error there.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> pl.DataFrame:
            if name.startswith("_"):
                raise AttributeError(name)
            if name in vars(Result):
                # A property failed with an AttributeError of its own: let that one be seen.
                return object.__getattribute__(self, name)
            if name not in self.tables:
                raise AttributeError(
                    f"This result has no table {name!r}. Its tables are: {', '.join(self.tables)}."
                )
            return self.tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    @property
    def tables(self) -> Mapping[str, pl.DataFrame]:
        """Every table, by name."""
        return self._analysis.tables

    @property
    def findings(self) -> tuple[str, ...]:
        """The answer in a few plain sentences. Their wording may change between releases."""
        return tuple(self._page.all_findings())

    @property
    def settings(self) -> Mapping[str, Any]:
        """The options that were in force, defaults included."""
        return MappingProxyType(deepcopy(dict(self._analysis.settings)))

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """What could make the answer mislead, each as a sentence."""
        analysis = self._analysis
        found = (*self._origin.warnings, *analysis.warnings, *analysis.late_warnings())
        return tuple(dict.fromkeys(found))

    @property
    def notes(self) -> tuple[str, ...]:
        """How the input was read, and what was left out."""
        return self._origin.notes

    @property
    def diagnostics(self) -> Mapping[str, Any]:
        """How the fit went: convergence, iterations and the like."""
        return MappingProxyType(deepcopy(dict(self._analysis.diagnostics)))

    @property
    def passed(self) -> bool:
        """False if what `require` asked for was not shown. The command then exits with 3."""
        return "requirements" not in self.tables or bool(self.tables["requirements"]["met"].all())

    def plot(self, name: str | None = None) -> Any:
        """One of the report's charts as an Altair chart: the first, or the one with this name."""
        charts = {chart.name: chart for chart in self._page.all_charts()}
        chart = next(iter(charts.values()), None) if name is None else charts.get(name)
        if chart is None:
            raise InputError(
                f"This result has no chart{'' if name is None else ' ' + quoted(name)}."
                f" Its charts are: {', '.join(charts) or 'none'}."
            )
        return styled(chart.build().properties(title=printable(chart.title)))

    def report(
        self, path: str | PathLike[str] | None = None, *, overwrite: bool = False
    ) -> str | None:
        """Write the HTML report to `path`, as `--report` does. Without a path, return its text."""
        if path is None:
            return self._html()
        self._write(None, Path(path), overwrite=overwrite)
        return None

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write every table to a folder or an .xlsx workbook, as `--out` does.

        Without `overwrite`, it replaces only what rejudge wrote and nobody has changed since.
        """
        self._write(Path(path), None, overwrite=overwrite)

    def __repr__(self) -> str:
        lines = [self._page.title, self._page.scope, *(f"- {line}" for line in self.findings)]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        return "\n".join(map(printable, [*lines, f"Tables: {', '.join(self.tables)}"]))

    def _repr_html_(self) -> str:
        from rejudge._report.html import summary_html

        return summary_html(self._page, self._record())

    @cached_property
    def _page(self) -> Page:
        analysis = replace(self._analysis, about=self._origin.about or About())
        return replace(self._describe(analysis), source=analysis)

    def _record(self) -> dict[str, Any]:
        return {
            "format": _RECORD_FORMAT,
            "version": VERSION,
            "command": self._command,
            "seed": self.settings.get("seed"),
            "settings": self.settings,
            "findings": self.findings,
            "warnings": self.warnings,
            "notes": self.notes,
            "diagnostics": self.diagnostics,
            "tables": list(self.tables),
        }

    def _html(self) -> str:
        from rejudge._report.html import report_html

        return sealed_html(report_html(self._page, self._record()))

    def _write(
        self, out: Path | None, report: Path | None, also: Sequence[Output] = (), *, overwrite: bool
    ) -> tuple[str, ...]:
        outputs = [] if out is None else [results_output(out, self.tables, self._record())]
        outputs += [] if report is None else [report_output(report, self._html())]
        return write_outputs([*outputs, *also], inputs=self._origin.paths, overwrite=overwrite)


def _refuse_change(result: Result, name: str, value: object) -> None:
    raise FrozenInstanceError(f"A result cannot be changed, so {name!r} cannot be set.")
