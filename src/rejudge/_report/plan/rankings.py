"""Showing a plan from a pilot of rankings."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rejudge._report import charts
from rejudge._report.page import Chart, Table
from rejudge._report.plan.decision import Plan, Row
from rejudge._report.words import money, percent
from rejudge._runtime.errors import counted

_TIMES = {1: "once", 2: "twice"}
_ROUND_COUNTS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000)
_CHARTED_REPEATS = (1, 2, 3)
_FRONTIER = "Those that no cheaper option beats. Judgments and costs are for the whole job."
_LISTED = ("judges", "repeats", "distance", "judgments", "cost", "probability_target", "chosen")
_RECRUITING = " If new judges are costly to find, give --recruit-cost."


class RankingsPlan(Plan):
    """The options are numbers of judges and of repeats."""

    def name(self, row: Row) -> str:
        return f"{counted(row['judges'], 'judge')} asked {_times(row['repeats'])}"

    def explained(self, row: Row) -> str:
        return f"{counted(row['judges'], 'judge')} a question, asked {_times(row['repeats'])}"

    def gives(self, row: Row) -> str:
        return f"should put {_distance(row)} of the pairs of items in the wrong order"

    def target(self) -> str:
        return f"at most {100 * self.settings['target']:g}% of pairs in the wrong order"

    def scope(self) -> str:
        pilot = self.pilot("question", self.facts["questions"], self.facts["questions_with_truth"])
        job = counted(self.settings["documents"], "question")
        return f"{pilot} Forecasts are for {job}, ranked by these judges and others like them."

    def findings(self) -> list[str]:
        closing = "" if self.facts["goal"] else "To have a plan chosen, give --budget or --target."
        return [*self.advice(), self._limit(), *self._again_or_else(), self._floor(), closing]

    def highlights(self) -> list[Table]:
        usual, most = self.facts["judges_per_question"], self.settings["max_judges"]
        wanted = [usual, 2 * usual, most, *_ROUND_COUNTS]
        if self.chosen:
            wanted.insert(0, self.chosen["judges"])
        counts = [count for count in dict.fromkeys(wanted) if count <= most][:10]
        rows = self.options.filter(pl.col("judges").is_in(counts))
        frame = rows.filter(repeats=1).select("judges")
        for repeats in _CHARTED_REPEATS:
            part = rows.filter(repeats=repeats).select("^distance.*$")
            title = _times(repeats).replace(" ", "_")
            frame = frame.hstack(
                part.rename({c: c.replace("distance", title) for c in part.columns})
            )
        return [Table("Share of pairs in the wrong order, by how often each judge is asked", frame)]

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
        marked = within.filter("chosen").select(cost, "distance")
        lines = partial(
            charts.points,
            y="distance",
            y_title="Pairs in the wrong order",
            colour="asked",
            joined=True,
            zero=True,
            y_format=".0%",
        )
        by_cost = within.select(cost, "distance", "asked")
        by_judges = frame.filter(pl.col("repeats") <= 2).select("judges", "^distance.*$", "asked")
        return [
            Chart(
                "quality",
                "Cost against quality",
                "Each dot is a number of judges. At any cost, the lowest line is the best buy."
                + (" The ring marks the choice." if self.chosen else ""),
                partial(_ringed, partial(lines, by_cost, x=cost, x_title=cost_title), marked, cost),
            ),
            Chart(
                "judges",
                "What more judges buy",
                "The upright lines are intervals.",
                partial(lines, by_judges, x="judges", x_title="Judges a question"),
            ),
        ], [*self.highlights(), Table("Options", self._frontier(), _FRONTIER, "options")]

    def _frontier(self) -> pl.DataFrame:
        ordered = self.columns(*_LISTED).sort("cost", "distance", maintain_order=True)
        return ordered.filter(pl.col("distance") == pl.col("distance").cum_min())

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
        counts = set(self.options["judges"])
        fitting = [n for n in counts if n <= self.facts["judges_per_question"] and 2 * n in counts]
        if not fitting:
            return [f"{self.name(row)} {self.gives(row)}." for row in self.rows[:2]]
        judges = max(fitting)
        now, again, others = self._row(judges, 1), self._row(judges, 2), self._row(2 * judges, 1)
        once = [row for row in self.rows if row["repeats"] == 1]
        costs, distances = ([row[name] for row in once] for name in ("cost", "distance"))
        # The money for the repeats, spent on new judges instead.
        instead = np.interp(again["cost"], costs, distances)
        verdict = "Ask someone else, not again"
        if again["distance"] < instead:
            verdict = "Ask again, not someone else"
        match = min(once, key=lambda row: abs(row["distance"] - again["distance"]))["judges"]
        worth = (
            counted(match - judges, "more judge") if match > judges else "less than one more judge"
        )
        same = math.isclose(again["cost"], others["cost"])
        more = [
            "" if same else f" for {money(row['cost'] - now['cost'])} more"
            for row in (again, others)
        ]
        return [
            f"{verdict}: {self.name(now)} {self.gives(now)}. Asking them twice makes that"
            f" {_share(again['distance'])}{more[0]}; {self.name(others)} make it"
            f" {_distance(others)}{more[1] or ' for the same work'}.",
            f"A repeat from {'the one judge' if judges == 1 else f'each of {judges:,} judges'} is"
            f" {'' if self.facts['repeats_measured'] else 'assumed to be '}worth {worth}."
            + ("" if "recruit_cost" in self.settings else _RECRUITING),
        ]

    def _floor(self) -> str:
        floor, observed = self.facts["floor"], self.facts["observed_distance"]
        if floor is None:
            return ""
        lead = f"Against the truth, the pilot put {_share(observed)} of pairs in the wrong order."
        if floor == 0:
            return f"{lead} That shows no clear error which all judges share."
        return (
            f"{lead} These judges share some of that error: no number of them should get below"
            f" about {_share(floor)}. For that, change the question or the kind of judge."
        )


def _ringed(chart: Callable[[], Any], marked: pl.DataFrame, cost: str) -> Any:
    ring = charts.base(marked).mark_point(size=260, color="black", strokeWidth=2, opacity=1)
    return chart() + ring.encode(x=f"{cost}:Q", y="distance:Q")


def _times(repeats: int) -> str:
    return _TIMES.get(repeats, f"{repeats} times")


def _share(share: float) -> str:
    """Plans differ by tenths of a point."""
    return f"{share:.1%}" if share >= 0.01 else percent(share)


def _distance(row: Row) -> str:
    value, low, high = (_share(row[f"distance{end}"]) for end in ("", "_low", "_high"))
    return f"{value} ({low} to {high})"
