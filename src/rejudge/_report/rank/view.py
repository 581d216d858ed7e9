"""An analysis of rankings, in the slices and the words that its sections share."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.panel import distinct
from rejudge._runtime.errors import quoted

# A share of fewer pairs than this is not quoted as a rate.
FEWEST_PAIRS = 20
_FEWEST_PROMPTS = 10


class RankView:
    """Each table is fetched when it is first needed, since a leaderboard can do without some."""

    def __init__(self, analysis: Analysis) -> None:
        self.tables, self.settings, self.about = analysis.tables, analysis.settings, analysis.about
        self._analysis = analysis
        self.is_board = "leaderboard" in self.tables
        self.level: float = self.settings["level"]

    @property
    def facts(self) -> Mapping[str, Any]:
        return self._analysis.diagnostics

    @cached_property
    def questions(self) -> pl.DataFrame:
        return self.tables["questions"]

    @cached_property
    def consensus(self) -> pl.DataFrame:
        """With names short enough for a sentence."""
        return distinct(self.tables["consensus"], "question", "item")

    @cached_property
    def judges(self) -> pl.DataFrame:
        """With names short enough for a sentence, the most trusted first."""
        return distinct(by_trust(self.tables["judges"]), "judge")

    @cached_property
    def leaders(self) -> pl.DataFrame:
        """The first item of each question that has one order and a model's probabilities."""
        if "probability_first" not in self.consensus:
            return self.consensus.clear().with_columns(probability_first=pl.lit(None, pl.Float64))
        firsts = self.consensus.filter(pl.len().over("question") > 1, rank=1)
        firsts = firsts.drop_nulls("probability_first")
        best = pl.col("probability_first") == pl.col("probability_first").max().over("question")
        return firsts.filter(best).unique("question", keep="first", maintain_order=True)

    @cached_property
    def open_leaders(self) -> pl.DataFrame:
        """Those that are not sure to be first, the least sure first."""
        unsure = self.leaders.filter(pl.col("probability_first") < self.level)
        return unsure.sort("probability_first", maintain_order=True)

    @cached_property
    def compares_systems(self) -> bool:
        """Whether the same few items meet in many questions, as systems do on prompts."""
        if self.is_board or self.questions.height < _FEWEST_PROMPTS:
            return self.is_board
        return self.consensus.height >= _FEWEST_PROMPTS * self.consensus["item"].n_unique() / 2

    @property
    def question(self) -> str:
        return "prompt" if self.compares_systems else "question"

    @property
    def item(self) -> str:
        return "system" if self.compares_systems else "item"

    @property
    def is_about_truth(self) -> bool:
        """Whether the probabilities allow for error that all the judges share."""
        return bool(self.facts.get("shared_error"))

    @property
    def basis(self) -> str:
        """What the probabilities are about."""
        if self.is_about_truth:
            return "in truth, allowing for mistakes that all judges share"
        return "in the opinion of judges like these"

    @cached_property
    def can_weigh(self) -> bool:
        """Whether there is evidence to put one judge above another."""
        if self.settings["learn"]:
            return True
        has_panel = self.judges["peer_distance"].count() > 2 and not self.facts.get("camps")
        return has_panel and self.disagreement("peer")[0] >= FEWEST_PAIRS

    def direction(self, question: str) -> str:
        """Which end of this question's order comes first."""
        top, bottom = self.about.ends.get(question, ("", ""))
        first, last = quoted(top) if top else "first place", quoted(bottom) if bottom else "last"
        return f"from {first} to {last}"

    def disagreement(self, side: str) -> tuple[float, float]:
        """The comparisons with a `peer` or with the judge's `self`, and the share that differ."""
        share, pairs = pl.col(f"{side}_distance"), pl.col(f"{side}_pairs")
        differing, compared = self.questions.select((share * pairs).sum(), pairs.sum()).row(0)
        return compared, differing / compared if compared else 0.0


def by_trust(judges: pl.DataFrame) -> pl.DataFrame:
    """The most trusted first: by weight, and where weights are equal, by agreement with peers."""
    return judges.sort(
        pl.col("weight").round(9),
        "peer_distance",
        descending=[True, False],
        nulls_last=True,
        maintain_order=True,
    )
