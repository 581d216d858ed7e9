"""Showing a plan of judges and repeats, from a pilot of rankings or ratings."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl

from rejudge._report import charts
from rejudge._report.page import Chart, Table
from rejudge._report.plan.decision import PlanWording, Row
from rejudge._report.words import money, number, percent
from rejudge._runtime.errors import counted

_TIMES = {1: "once", 2: "twice"}
_ROUND_COUNTS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000)
_CHARTED_REPEATS = (1, 2, 3)
_FRONTIER = "Those that no cheaper option beats. Judgments and costs are for the whole job."
_RECRUITING = " If new judges are costly to find, give --recruit-cost."


class _SizePlan(PlanWording):
    """The options are numbers of judges and of repeats.

    column, title, axis_format: of the measure of error. unit: what a judge answers.
    """

    column: str
    title: str
    axis_format: str | None
    unit: str

    @abstractmethod
    def amount(self, error: float) -> str:
        """An error, as a number."""

    def name(self, row: Row) -> str:
        return f"{counted(row['judges'], 'judge')} asked {_times(row['repeats'])}"

    def explained(self, row: Row) -> str:
        return f"{counted(row['judges'], 'judge')} a {self.unit}, asked {_times(row['repeats'])}"

    def ranged(self, row: Row) -> str:
        """An option's error, with its interval."""
        value, low, high = (self.amount(row[self.column + end]) for end in ("", "_low", "_high"))
        return f"{value} ({low} to {high})"

    def scope(self) -> str:
        unit = self.unit
        pilot = self.pilot(unit, self.facts[f"{unit}s"], self.facts[f"{unit}s_with_truth"])
        job = counted(self.settings["documents"], unit)
        return f"{pilot} Forecasts are for {job}, and for these judges and others like them."

    def answer(self) -> list[str]:
        return [*self.advice(), self._limit()] if self.facts["goal"] else self._again_or_else()

    def next_steps(self) -> list[str]:
        closing = "" if self.facts["goal"] else "To have a plan chosen, give --budget or --target."
        return [self._floor(), closing]

    def findings(self) -> list[str]:
        return self._again_or_else() if self.facts["goal"] else []

    def summary(self) -> Table:
        usual, most = self.facts["judges_per_question"], self.settings["max_judges"]
        wanted = [usual, 2 * usual, most, *_ROUND_COUNTS]
        if self.chosen:
            wanted.insert(0, self.chosen["judges"])
        counts = [count for count in dict.fromkeys(wanted) if count <= most][:10]
        rows = self.options.filter(pl.col("judges").is_in(counts))
        frame = rows.filter(repeats=1).select("judges")
        for repeats in _CHARTED_REPEATS:
            part = rows.filter(repeats=repeats).select(f"^{self.column}.*$")
            title = _times(repeats).replace(" ", "_")
            frame = frame.hstack(
                part.rename({c: c.replace(self.column, title) for c in part.columns})
            )
        shares = frame.columns[1:] if self.axis_format else []
        return Table(f"{self.title}, by how often each judge is asked", frame, percent=shares)

    def details(self) -> tuple[list[Chart], list[Table]]:
        cost, cost_title = self.cost_axis()
        shown = {*_CHARTED_REPEATS, self.chosen["repeats"] if self.chosen else 1}
        frame = self.options.filter(pl.col("repeats").is_in(shown)).with_columns(
            asked=pl.col("repeats").replace_strict(
                {count: f"asked {_times(count)}" for count in shown}
            )
        )
        # Lines are compared over the costs that all of them reach.
        reach = max(*frame.filter(repeats=1)[cost], (self.chosen or {}).get(cost, 0))
        within = frame.filter((pl.col(cost) <= reach) | (pl.col("judges") == 1))
        marked = within.filter("chosen").select(cost, self.column)
        lines = partial(
            charts.points,
            y=self.column,
            y_title=self.title,
            colour="asked",
            joined=True,
            zero=True,
            y_format=self.axis_format,
        )
        by_cost = within.select(cost, self.column, "asked")
        by_judges = frame.filter(pl.col("repeats") <= 2).select(
            "judges", f"^{self.column}.*$", "asked"
        )
        return [
            Chart(
                "quality",
                "Cost against quality",
                "Each dot is a number of judges. At any cost, the lowest line is the best buy."
                + (" The ring marks the choice." if self.chosen else ""),
                partial(_ringed, partial(lines, by_cost, x=cost, x_title=cost_title), marked),
            ),
            Chart(
                "judges",
                "What more judges buy",
                "The upright lines are intervals.",
                partial(lines, by_judges, x="judges", x_title=f"Judges a {self.unit}"),
            ),
        ], [Table("Options", self._frontier(), _FRONTIER, "options")]

    def _frontier(self) -> pl.DataFrame:
        listed = self.columns(
            "judges", "repeats", self.column, "judgments", "cost", "probability_target", "chosen"
        )
        ordered = listed.sort("cost", self.column, maintain_order=True)
        return ordered.filter(pl.col(self.column) == pl.col(self.column).cum_min())

    def _row(self, judges: int, repeats: int) -> Row:
        return self.options.filter(judges=judges, repeats=repeats).row(0, named=True)

    def _limit(self) -> str:
        most = self.settings["max_judges"]
        row = self.chosen
        if row is None and self.facts.get("nearest", {}).get("cheapest_reaching", 0) is None:
            row = self.rows[self.facts["nearest"]["best"]]
        if row is None or row["judges"] < most:
            return ""
        return f"Only panels of up to {counted(most, 'judge')} were tried; --max-judges sets that."

    def _again_or_else(self) -> list[str]:
        """Double the work of a panel like the pilot's, in both ways."""
        doubling = self.facts["doubling"]
        if doubling is None:
            return [f"{self.name(row)} {self.gives(row)}." for row in self.rows[:2]]
        judges, match = doubling["judges"], doubling["repeat_worth"]
        now, again, others = self._row(judges, 1), self._row(judges, 2), self._row(2 * judges, 1)
        verdict = "Ask someone else, not again"
        if doubling["repeat_is_better"]:
            verdict = "Ask again, not someone else"
        worth = counted(match, "more judge") if match > 0 else "less than one more judge"
        same = math.isclose(again["cost"], others["cost"])
        more = [
            "" if same else f" for {money(row['cost'] - now['cost'])} more"
            for row in (again, others)
        ]
        return [
            f"{verdict}: {self.name(now)} {self.gives(now)}. Asking them twice makes that"
            f" {self.amount(again[self.column])}{more[0]}; {self.name(others)} make it"
            f" {self.ranged(others)}{more[1] or ' for the same work'}.",
            f"A repeat from {'the one judge' if judges == 1 else f'each of {judges:,} judges'} is"
            f" {'' if self.facts['repeats_measured'] else 'assumed to be '}worth {worth}."
            + ("" if "recruit_cost" in self.settings else _RECRUITING),
        ]

    def _floor(self) -> str:
        floor, observed = self.amount(self.facts["floor"]), self.facts["observed_error"]
        if self.settings["opinion"]:
            return ""
        if observed is None:
            return (
                f"Verify some {self.unit}s before you spend much. Judges usually share mistakes,"
                f" and the forecast assumes that no number of these gets below about {floor};"
                " only --truth can show the real limit."
            )
        lead = f"Against the truth, the pilot's own error was {self.amount(observed)}."
        if not self.facts["floor_is_clear"]:
            return f"{lead} That shows no clear error which all judges share."
        return (
            f"{lead} These judges share some of it: no number of them should get below about"
            f" {floor}. For that, change the question or the kind of judge."
        )


class RankingsPlan(_SizePlan):
    column, title, axis_format, unit = "distance", "Pairs in the wrong order", ".0%", "question"

    def amount(self, error: float) -> str:
        # Plans differ by tenths of a point.
        return f"{error:.1%}" if error >= 0.01 else percent(error)

    def gives(self, row: Row) -> str:
        return f"should put {self.ranged(row)} of the pairs of items in the wrong order"

    def target(self) -> str:
        return f"at most {100 * self.settings['target']:g}% of pairs in the wrong order"


class RatingsPlan(_SizePlan):
    column, title, axis_format, unit = "rmse", "Typical error of a rating", None, "document"

    def amount(self, error: float) -> str:
        return number(error)

    def gives(self, row: Row) -> str:
        return f"should typically be off by {self.ranged(row)}"

    def target(self) -> str:
        return f"a typical error of at most {self.settings['target']:g}"


def _ringed(chart: Callable[[], Any], marked: pl.DataFrame) -> Any:
    ring = charts.base(marked).mark_point(size=260, color="black", strokeWidth=2, opacity=1)
    cost, error = marked.columns
    return chart() + ring.encode(x=f"{cost}:Q", y=f"{error}:Q")


def _times(repeats: int) -> str:
    return _TIMES.get(repeats, f"{repeats} times")
