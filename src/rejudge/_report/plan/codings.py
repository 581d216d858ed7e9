"""Showing a plan from a pilot of codings."""

from functools import partial

from rejudge._report import charts
from rejudge._report.page import Chart, Table
from rejudge._report.plan.decision import Row, likelihood
from rejudge._report.plan.modes import ModesPlan
from rejudge._report.words import estimate, money, number, percent, said
from rejudge._runtime.errors import counted

_CHANCES = ("probability_cheapest", "probability_target")
_MAIN_MODES = r"^(single|reviewed|reconciled.*|union-\d|majority-[35]|intersection-2)$"
_QUALITY_TITLES = {
    "accuracy": "Labels that are right",
    "hit_rate": "True codes found",
    "f1": "Missed and wrong codes alike (F1)",
}
_F1 = "where missed and wrong codes count alike (F1)"
_TARGETS = {"accuracy": "an accuracy of {}", "hit_rate": "a hit rate of {}", "f1": "an F1 of {}"}


class CodingsPlan(ModesPlan):
    """Every number is a forecast."""

    def gives(self, row: Row) -> str:
        if self.settings["quality"] == "accuracy":
            return f"should get {said(row, 'accuracy', as_percent=True)} of the labels right"
        text = (
            f"should find {said(row, 'hit_rate', as_percent=True)} of the true codes, with"
            f" {number(row['false_codes'])} wrong codes a document"
        )
        if self.settings["quality"] == "f1":
            text += f", for a score of {said(row, 'f1', as_percent=True)} {_F1}"
        return text

    def target(self) -> str:
        wanted = f"{100 * self.settings['target']:g}%"
        return _TARGETS[self.settings["quality"]].format(wanted)

    def scope(self) -> str:
        facts = self.facts
        pilot = self.pilot("document", facts["documents_coded"], facts["documents_with_truth"])
        text = f"{pilot} Forecasts are for {self.job()}, coded by judges like these."
        if self.facts["goal"] == "cost" and "searches" not in self.settings:
            text += " Without --searches, the prices of errors are for each missed or wrong code."
        return text

    def answer(self) -> list[str]:
        return self.advice() or self._what_each_buys()

    def next_steps(self) -> list[str]:
        return [self._verify(), self._how_to_choose()]

    def findings(self) -> list[str]:
        searched = "searches" in self.settings
        return [
            self._confidence(),
            self.flips("a document missed by a search" if searched else "a missed code"),
            self._searches() if searched or self.settings["queries"] == "given" else "",
            self._balance(),
        ]

    def summary(self) -> Table:
        quality = self.settings["quality"]
        plain = ["f1"] * (quality == "f1") + ["false_codes"] * (quality != "accuracy")
        plain += [self.cost_axis()[0]] + ["cost"] * (self.facts["goal"] == "cost")
        rest = self.columns(*plain, *_CHANCES, "chosen", bounded=False)
        frame = self.columns("mode", "hit_rate" if quality == "f1" else quality).hstack(rest)
        main = frame.filter(self.options["mode"].str.contains(_MAIN_MODES) | self.options["chosen"])
        title = "Options" if main.height == frame.height else "The main options; --out writes all"
        return Table(title, main, name="options")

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
        shown = [self.quality_chart(quality, _QUALITY_TITLES[quality], caption, ".0%")]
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
        if not self.facts["documents_to_verify"]:
            return ""
        row, needed = self.rows[0], counted(self.facts["documents_to_verify"], "random document")
        return (
            f"Before you spend, verify {needed}, and give them with --truth. Without one, the share"
            f" of the true codes that a judge finds could be anywhere from"
            f" {percent(row['hit_rate_low'])} to {percent(row['hit_rate_high'])}."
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
            f"With {self.name(row)}, a search should miss {estimate(*missed)} documents and bring"
            f" {number(row['false_per_search'])} wrong ones."
        )
        if self.settings["queries"] == "given":
            return text
        return f"{text} That is for a search on one code; give your own searches with --queries."

    def _balance(self) -> str:
        """The hit rate alone always favours keeping more codes, so say when that goes too far."""
        if self.settings["quality"] == "accuracy":
            return ""
        best = max(self.rows, key=lambda row: row["f1"])
        if self.facts["goal"] is None:
            return f"{self.name(best)} has the best score {_F1}: {percent(best['f1'])}."
        row = self.chosen
        if row is None or self.facts["goal"] == "cost" or self.settings["quality"] == "f1":
            return ""
        rival = max((r for r in self.rows if r["cost"] <= row["cost"]), key=lambda r: r["f1"])
        if rival["f1"] < row["f1"] + 0.02:
            return ""
        return (
            f"This choice looks at the hit rate alone. If wrong codes matter as much as missed"
            f" ones, {self.name(rival)} is better for no more work: it scores"
            f" {percent(rival['f1'])} against {percent(row['f1'])}. --quality f1 chooses that way."
        )

    def _how_to_choose(self) -> str:
        if self.facts["goal"]:
            return ""
        prices = "--miss-cost and --false-cost"
        if self.facts["cost_unit"] is None:
            prices = f"--hourly, {prices}"
        return f"To have a mode chosen, give --budget, or --target, or {prices}."
