"""Showing a plan from a pilot of codings."""

from functools import partial

from rejudge._report import charts
from rejudge._report.page import Chart, Table
from rejudge._report.plan.decision import Row, likelihood
from rejudge._report.plan.modes import ModesPlan
from rejudge._report.words import estimate, money, number, percent
from rejudge._runtime.errors import counted

_CHANCES = ("probability_cheapest", "probability_target")
_MAIN_MODES = r"^(single|reviewed|reconciled.*|union-\d|majority-[35]|intersection-2)$"
_QUALITY_TITLES = {"hit_rate": "Hit rate", "f1": "F1"}


class CodingsPlan(ModesPlan):
    """Every number is a forecast."""

    def gives(self, row: Row) -> str:
        text = (
            f"should find {_hit_rate(row)} of the true codes, with {number(row['false_codes'])}"
            " wrong codes a document"
        )
        if self.settings["quality"] == "f1":
            text += f", for an F1 of {estimate(row['f1'], row['f1_low'], row['f1_high'])}"
        return text

    def target(self) -> str:
        target = self.settings["target"]
        if self.settings["quality"] == "f1":
            return f"an F1 of {target:g}"
        return f"a hit rate of {100 * target:g}%"

    def scope(self) -> str:
        facts = self.facts
        pilot = self.pilot("document", facts["documents_coded"], facts["documents_with_truth"])
        text = f"{pilot} Forecasts are for {self.job()}, coded by judges like these."
        if self.facts["goal"] == "cost" and "searches" not in self.settings:
            text += " Without --searches, the prices of errors are for each missed or wrong code."
        return text

    def findings(self) -> list[str]:
        searched = "searches" in self.settings
        found = self.advice()
        if self.facts["documents_to_verify"]:
            found.insert(len(found) and 1, self._verify())
        return [
            *found,
            *([] if self.facts["goal"] else self._what_each_buys()),
            self._confidence(),
            self.flips("a document missed by a search" if searched else "a missed code"),
            self._searches() if searched or self.settings["queries"] == "given" else "",
            self._balance(),
            self._how_to_choose(),
        ]

    def highlights(self) -> list[Table]:
        plain = ["f1"] * (self.settings["quality"] == "f1") + ["false_codes", self.cost_axis()[0]]
        plain += ["cost"] * (self.facts["goal"] == "cost")
        rest = self.columns(*plain, *_CHANCES, "chosen", bounded=False)
        frame = self.columns("mode", "hit_rate").hstack(rest)
        main = frame.filter(self.options["mode"].str.contains(_MAIN_MODES) | self.options["chosen"])
        title = "Options" if main.height == frame.height else "The main options; --out writes all"
        return [Table(title, main, name="options")]

    def details(self) -> tuple[list[Chart], list[Table]]:
        quality = self.settings["quality"]
        caption = "Upper left is better. Lines are intervals."
        errors = Chart(
            "errors",
            "Missed codes against wrong codes",
            "For one document. Lower left is better.",
            partial(
                charts.points,
                self.columns("mode", "missed_codes", "false_codes"),
                x="false_codes",
                y="missed_codes",
                x_title="Wrong codes a document",
                y_title="Missed codes a document",
                label="mode",
                zero=True,
            ),
        )
        y_format = ".0%" if quality == "hit_rate" else None
        shown = [self.quality_chart(quality, _QUALITY_TITLES[quality], caption, y_format)]
        costs = self.columns("mode", "minutes", "labour", "cost", *_CHANCES, "chosen")
        counts = ("missed_codes", "false_codes", "missed_per_search", "false_per_search")
        most = counted(self.facts["most_judges"], "judge")
        untried = f"The pilot had up to {most} a document. Modes with more rest on the model."
        tables = [
            Table(
                "Quality", self.columns("mode", "hit_rate", "false_rate", "f1"), untried, "options"
            ),
            Table("Costs", costs, "Minutes are for one document; costs for the job.", "options"),
            Table(
                "Errors",
                self.columns("mode", *counts),
                "Codes are for one document. A search covers the whole job.",
                "options",
            ),
        ]
        return [*shown, *self.cost_charts(), errors], [*tables, *self.flip_tables()]

    def _verify(self) -> str:
        needed = counted(self.facts["documents_to_verify"], "random document")
        return (
            f"Before you spend, verify {needed}: that fixes these judges' average hit rate to about"
            " 5 points either way. Without a truth it could be anywhere from"
            f" {percent(self.rows[0]['hit_rate_low'])} to {percent(self.rows[0]['hit_rate_high'])}."
        )

    def _what_each_buys(self) -> list[str]:
        by_name = {row["mode"]: row for row in self.rows}
        leads = {
            "single": "One judge",
            "union-2": "Two judges, keeping every code (union-2),",
            "reviewed": "One judge and a reviewer (reviewed)",
            "majority-3": "Three judges, by majority (majority-3),",
        }
        return [f"{lead} {self.gives(by_name[m])}." for m, lead in leads.items() if m in by_name]

    def _confidence(self) -> str:
        row = self.chosen
        if row is None or self.facts["goal"] != "cost":
            return ""
        text = f"The chance that {row['mode']} is really the cheapest is"
        text += f" {likelihood(row['probability_cheapest'])}. {self.runner_up()}".rstrip()
        if row["probability_cheapest"] < 0.9:
            regret = money(self.facts["expected_regret"])
            text += f" Knowing for sure, from a larger pilot, would save {regret} on average."
        return text

    def _searches(self) -> str:
        row = self.chosen or self.rows[0]
        missed = (row[f"missed_per_search{end}"] for end in ("", "_low", "_high"))
        text = (
            f"With {row['mode']}, a search should miss {estimate(*missed)} documents and bring"
            f" {number(row['false_per_search'])} false drops."
        )
        if self.settings["queries"] == "given":
            return text
        return f"{text} That is for a search on one code; give your own searches with --queries."

    def _balance(self) -> str:
        """The hit rate alone always favours keeping more codes, so say when that goes too far."""
        best = max(self.rows, key=lambda row: row["f1"])
        lead = f"Counting missed and wrong codes alike, {best['mode']} is best, with an F1 of"
        if self.facts["goal"] is None:
            return f"{lead} {number(best['f1'])}."
        row = self.chosen
        if row is None or self.facts["goal"] == "cost" or self.settings["quality"] == "f1":
            return ""
        rival = max((r for r in self.rows if r["cost"] <= row["cost"]), key=lambda r: r["f1"])
        if rival["f1"] < row["f1"] + 0.02:
            return ""
        return (
            f"This choice looks at the hit rate alone. If wrong codes matter as much as missed"
            f" ones, {rival['mode']} is better for no more work: an F1 of {number(rival['f1'])}"
            f" against {number(row['f1'])}. --quality f1 chooses that way."
        )

    def _how_to_choose(self) -> str:
        if self.facts["goal"]:
            return ""
        prices = "--miss-cost and --false-cost"
        if self.facts["cost_unit"] is None:
            prices = f"--hourly, {prices}"
        return f"To have a mode chosen, give --budget, or --target, or {prices}."


def _hit_rate(row: Row) -> str:
    return estimate(row["hit_rate"], row["hit_rate_low"], row["hit_rate_high"], as_percent=True)
