"""One variable's rows of the tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.panel import distinct
from rejudge._runtime.errors import quoted

_LONGEST_NAME = 68


@dataclass(frozen=True)
class RateView:
    """`variable` is None if there is only one."""

    analysis: Analysis
    variable: str | None
    facts: Mapping[str, Any]

    def __getitem__(self, name: str) -> pl.DataFrame:
        frame = self.analysis.tables[name]
        if self.variable is None:
            return frame
        return frame.filter(variable=self.variable).drop("variable")

    def __contains__(self, name: str) -> bool:
        return name in self.analysis.tables and self[name].height > 0

    @property
    def on(self) -> str:
        """The words that say which variable a sentence is about."""
        if self.variable is None:
            return ""
        return " in total" if self.facts["total"] else f" on {quoted(self.variable)}"

    def fitting(self) -> list[dict[str, Any]]:
        """The intraclass correlations that suit the design: of one judge, and of the panel."""
        return self["agreement"].filter("fits").to_dicts() if "agreement" in self else []


def views(analysis: Analysis) -> list[RateView]:
    """A rubric's total is the first."""
    facts = analysis.diagnostics
    return [RateView(analysis, *one) for one in facts.get("variables", {None: facts}).items()]


def labelled(frame: pl.DataFrame) -> pl.DataFrame:
    """With `label`, which names each row's unit."""
    keys = [key for key in ("document", "system") if key in frame.columns]
    for key in keys:
        frame = distinct(frame, key, width=_LONGEST_NAME // len(keys))
    return frame.with_columns(label=pl.concat_str(keys, separator=" / "))
