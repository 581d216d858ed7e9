"""What plans for modes of coding share, whether from a pilot or from a table of rates."""

import re
from functools import partial

import polars as pl

from rejudge._report import charts
from rejudge._report.page import Chart, Table
from rejudge._report.plan.decision import PlanWording, Row, price
from rejudge._report.words import money
from rejudge._runtime.errors import counted

_MOST_CHARTED = 60
_REVIEWS = {
    "single": "one judge codes each document",
    "reviewed": "one judge codes each document, and a reviewer checks it",
    "reconciled": "two judges code each document, and a reviewer reconciles them",
}
_RULES = {
    "union": "a code is kept if any of them chose it",
    "majority": "a code is kept if more than half of them chose it",
    "intersection": "a code is kept only if all of them chose it",
    "reconciled": "a reviewer reconciles them",
}
_BRIEFLY = {
    "union": "codes from any of",
    "majority": "the vote of",
    "intersection": "codes from all",
}


def mode_name(mode: str) -> str:
    """A mode, with a few words on what its name means."""
    parts = re.fullmatch(rf"({'|'.join(_BRIEFLY)})-(\d+)", mode)
    return f"{mode} ({_BRIEFLY[parts[1]]} {parts[2]} judges)" if parts else mode


class ModesPlan(PlanWording):
    """The options are modes."""

    def name(self, row: Row) -> str:
        return mode_name(row["mode"])

    def explained(self, row: Row) -> str:
        meaning = _REVIEWS.get(row["mode"])
        if parts := re.fullmatch(rf"({'|'.join(_RULES)})-(\d+)", row["mode"]):
            rule = _RULES[parts[1]]
            if "accuracy" in row and parts[1] == "majority":
                rule = "the label with the most votes is kept"
            meaning = f"{parts[2]} judges code each document, and {rule}"
        return f"{row['mode']} ({meaning})" if meaning else self.name(row)

    def job(self) -> str:
        """The size of the job, as far as it was given."""
        parts = []
        if "documents" in self.settings:
            parts.append(counted(self.settings["documents"], "document"))
        if searches := self.settings.get("searches"):
            parts.append(f"{searches:,.10g} search{'es' * (searches != 1)}")
        return " and ".join(parts)

    def runner_up(self) -> str:
        """How much the choice saves."""
        place = self.facts.get("runner_up")
        if self.chosen is None or place is None:
            return ""
        rival = self.rows[place]
        extra = rival["cost"] - self.chosen["cost"]
        return f"The next cheapest is {self.name(rival)}, at {money(extra)} more."

    def flips(self, miss: str) -> str:
        """Where the choice changes with the price of a miss, which is called `miss`."""
        if "flips" not in self.tables or self.facts["goal"] not in ("cost", None):
            return ""
        turns = self.tables["flips"].to_dicts()
        if len(turns) == 1:
            return f"{turns[0]['mode']} is the cheapest whatever {miss} costs."
        steps = [f"to {turn['mode']} at {price(turn['miss_cost_from'])}" for turn in turns[1:]]
        return (
            f"As the cost of {miss} rises, the choice flips from {turns[0]['mode']}"
            f" {', then '.join(steps)}."
        )

    def quality_chart(self, column: str, title: str, caption: str, y_format: str | None) -> Chart:
        """Cost against quality."""
        cost, cost_title = self.cost_axis()
        frame = self.columns("mode", column, cost, "chosen").head(_MOST_CHARTED)
        if self.chosen is not None:
            choice = pl.when("chosen").then(pl.lit("chosen")).otherwise(pl.lit("other modes"))
            frame = frame.with_columns(choice=choice).sort("chosen", maintain_order=True)
        build = partial(
            charts.points,
            frame,
            x=cost,
            y=column,
            x_title=cost_title,
            y_title=title,
            colour=None if self.chosen is None else "choice",
            label="mode",
            y_format=y_format,
        )
        return Chart("quality", "Cost against quality", caption, build)

    def cost_charts(self) -> list[Chart]:
        """Each mode's total, where errors have a price."""
        if self.facts["goal"] != "cost":
            return []
        frame = self.columns("mode", "cost").sort("cost", maintain_order=True)
        build = partial(
            charts.intervals,
            frame.head(_MOST_CHARTED),
            label="mode",
            value="cost",
            title="Total cost",
            zero=True,
        )
        return [Chart("cost", "Total cost", "Work, misses and wrong finds together.", build)]

    def flip_tables(self) -> list[Table]:
        """The table `flips`, if there is one."""
        if "flips" not in self.tables:
            return []
        caption = "The mode with the least total cost, over each range of the cost of a miss."
        return [Table("Where the choice flips", self.tables["flips"], caption, "flips")]
