"""Wording a decision, whatever its options are."""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.page import ANSWER, NEXT, Chart, Page, Section, Table
from rejudge._report.words import money, percent
from rejudge._runtime.errors import counted

Row: TypeAlias = dict[str, Any]

# A target counts as safe where it is this likely to be met.
_SAFE = 0.9


class PlanWording(ABC):
    """Each kind of plan says how its options are named and measured."""

    def __init__(self, analysis: Analysis) -> None:
        self.tables, self.settings = analysis.tables, analysis.settings
        self.facts = analysis.diagnostics
        self.options = analysis.tables["options"]
        self.rows = self.options.to_dicts()
        self.chosen = next((row for row in self.rows if row["chosen"]), None)

    @abstractmethod
    def name(self, row: Row) -> str:
        """The option, briefly."""

    @abstractmethod
    def gives(self, row: Row) -> str:
        """Its quality, as a predicate such as "finds 95% of the true codes"."""

    @abstractmethod
    def target(self) -> str:
        """The wanted quality, as a noun."""

    @abstractmethod
    def scope(self) -> str:
        """What was planned from, and for."""

    @abstractmethod
    def answer(self) -> list[str]:
        """The decision, or else what each option buys. Empty sentences are dropped."""

    @abstractmethod
    def next_steps(self) -> list[str]:
        """What to do before spending, or to get a decision."""

    @abstractmethod
    def findings(self) -> list[str]:
        """Further sentences."""

    @abstractmethod
    def summary(self) -> Table:
        """The main options."""

    @abstractmethod
    def details(self) -> tuple[list[Chart], list[Table]]:
        """The report's charts, of which the first goes with the answer, and its tables."""

    def explained(self, row: Row) -> str:
        """The option, for someone who has not read the manual."""
        return self.name(row)

    def page(self) -> Page:
        answer, steps, findings = (
            [line for line in lines if line]
            for lines in (self.answer(), self.next_steps(), self.findings())
        )
        (first, *charts), tables = self.details()
        sections = [Section(ANSWER, answer, first, self.summary())]
        sections += [Section(NEXT, steps)] if steps else []
        return Page(
            "What to pay for", self.scope(), findings, [], lambda: (charts, tables), sections
        )

    def advice(self) -> list[str]:
        """What to buy, or why nothing will do; nothing where no goal was given."""
        row = self.chosen
        if row is None:
            return [self._nothing_will_do()] if self.facts["goal"] else []
        reason = {
            "cost": "the least total cost" + self._limits(),
            "target": "the least cost" + self._limits(),
            "budget": "the best quality" + self._limits(),
        }[self.facts["goal"]]
        return [
            f"Pay for {self.explained(row)}. It has {reason}: it {self.takes(row)}, and"
            f" {self.gives(row)}.",
            self._chance_of_target(row),
        ]

    def takes(self, row: Row) -> str:
        """What the option costs, as a predicate."""
        if self.facts["goal"] == "cost" and row["chosen"]:
            return f"costs {money(row['cost'])} in all, of which {money(row['labour'])} is work"
        if self.facts["cost_unit"] == "money":
            return f"costs {money(row['labour'])} in work"
        if self.facts["cost_unit"] == "judgments":
            return f"takes {row['judgments']:,.0f} judgments"
        return f"takes {row['minutes']:,.1f} minutes a document"

    def cost_axis(self) -> tuple[str, str]:
        """The column that best measures the work, and its title."""
        if self.facts["cost_unit"] == "money":
            return "labour", "Cost of the work"
        if self.facts["cost_unit"] is None and self.options["minutes"].null_count() == 0:
            return "minutes", "Minutes a document"
        return "judgments", "Judgments"

    def columns(self, *names: str, bounded: bool = True) -> pl.DataFrame:
        """Those of these columns that the options have, with any intervals that have a width."""
        options, kept = self.options, []
        for name in filter(options.columns.__contains__, names):
            ends = [f"{name}_low", f"{name}_high"]
            wide = bounded and ends[0] in options and (options[ends[0]] != options[ends[1]]).any()
            kept += [name, *ends] if wide else [name]
        frame = options.select(name for name in kept if name != "chosen" or self.chosen)
        return frame.with_columns(pl.col("^judgments$").round().cast(pl.Int128))

    def pilot(self, unit: str, count: int, verified: int) -> str:
        """The sentence on what the pilot holds."""
        truth = f"a truth for {verified:,}" if verified else "no truth"
        judges = counted(self.facts["judges"], "judge")
        return f"A pilot of {counted(count, unit)} and {judges}, with {truth}."

    def _budget(self) -> str:
        budget = self.settings["budget"]
        amount = money(budget) if self.facts["cost_unit"] == "money" else f"{budget:,.0f} judgments"
        return f"the budget of {amount}"

    def _limits(self) -> str:
        text = f" for {self.target()}" if "target" in self.settings else ""
        return text + (f" within {self._budget()}" if "budget" in self.settings else "")

    def _brief(self, place: int) -> str:
        row = self.rows[place]
        return f"{self.name(row)}, which {self.takes(row)} and {self.gives(row)}"

    def _nothing_will_do(self) -> str:
        nearest = self.facts["nearest"]
        affordable, reaching = nearest["best_affordable"], nearest["cheapest_reaching"]
        if "target" not in self.settings:
            return (
                f"No option fits {self._budget()}. The nearest is"
                f" {self._brief(nearest['cheapest'])}."
            )
        if reaching is None:
            text = (
                f"No option reaches {self.target()}. The nearest is {self._brief(nearest['best'])}."
            )
        else:
            text = (
                f"No option reaches {self.target()} within {self._budget()}. The cheapest that"
                f" reaches it is {self._brief(reaching)}."
            )
        if affordable is None:
            return f"{text} Nothing at all fits {self._budget()}."
        if affordable != nearest["best"]:
            text += f" The best within the budget is {self._brief(affordable)}."
        return text

    def _chance_of_target(self, row: Row) -> str:
        chance = row.get("probability_target")
        if chance is None:
            return ""
        text = f"The chance that it really meets the target is {likelihood(chance)}."
        if chance >= _SAFE:
            return text
        places = [at for at, other in enumerate(self.rows) if other["probability_target"] >= _SAFE]
        if not places:
            return f"{text} The pilot leaves no option {percent(_SAFE)} sure to meet it."
        safe = self.rows[min(places, key=lambda at: self.rows[at]["cost"])]
        return (
            f"{text} To be at least {percent(_SAFE)} sure, pay for {self.name(safe)}, which"
            f" {self.takes(safe)}."
        )


def price(amount: float) -> str:
    """Money that may be a small part of a cent, as a model's fee is."""
    return money(amount) if amount >= 1 else f"{amount:.3g}"


def likelihood(share: float) -> str:
    """A probability that came from draws, which cannot show certainty."""
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"
