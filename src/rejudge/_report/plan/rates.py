"""Showing a plan from a table of rates."""

from rejudge._report.page import Chart, Table
from rejudge._report.plan.decision import Row
from rejudge._report.plan.modes import ModesPlan
from rejudge._report.words import number
from rejudge._runtime.errors import counted

_SHOWN = ("mode", "minutes", "missed_per_search", "false_per_search", "labour", "cost", "chosen")


class RatesPlan(ModesPlan):
    """The rates are taken as exact."""

    def gives(self, row: Row) -> str:
        return (
            f"leaves each search with {row['missed_per_search']:,.4g} missed documents and"
            f" {row['false_per_search']:,.4g} wrong ones"
        )

    def target(self) -> str:
        return f"at most {self.settings['target']:g} missed documents a search"

    def scope(self) -> str:
        job = self.job()
        modes = counted(len(self.rows), "mode")
        return f"The rates of {modes}, taken as exact{f', for {job}' if job else ''}."

    def answer(self) -> list[str]:
        return self.advice() or self._what_each_buys()

    def next_steps(self) -> list[str]:
        needs = ("documents", "searches", "hourly", "miss_cost", "false_cost")
        flags = [f"--{name.replace('_', '-')}" for name in needs if name not in self.settings]
        return [] if self.facts["goal"] else [f"To have a mode chosen, give {', '.join(flags)}."]

    def findings(self) -> list[str]:
        return [self.runner_up(), self.flips("a missed document")]

    def summary(self) -> Table:
        return Table("Options", self.columns(*_SHOWN), name="options")

    def details(self) -> tuple[list[Chart], list[Table]]:
        quality = self.quality_chart(
            "missed_per_search", "Missed documents a search", "Lower left is better.", None
        )
        options = Table("Options", self.columns(*_SHOWN, "note"), name="options")
        return [quality, *self.cost_charts()], [options, *self.flip_tables()]

    def _what_each_buys(self) -> list[str]:
        quickest, best = self.rows[0], min(self.rows, key=lambda row: row["missed_per_search"])
        found = [f"The quickest mode is {self._line(quickest)}."]
        if best is not quickest:
            found.append(f"The one that misses least is {self._line(best)}.")
        return found

    def _line(self, row: Row) -> str:
        text = f"{self.name(row)}, which {self.takes(row)} and {self.gives(row)}"
        if "documents" in self.settings:
            text += f"; {number(row['minutes'] * self.settings['documents'] / 60)} hours in all"
        return text
