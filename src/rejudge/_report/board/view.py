"""One leaderboard in sentences, a chart and a short table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from rejudge._boards.covariates import DOUBLING, TRUTH
from rejudge._report import charts
from rejudge._report.charts.rows import dots, ends, first
from rejudge._report.page import ANSWER, Chart, Section, Table
from rejudge._report.panel import in_order
from rejudge._report.words import chance, estimate, joined, number, roughly, said
from rejudge._runtime.errors import listed, quoted

_MOST_LEADS, _MOST_DRAWN = 4, 40
_MOST_COVARIATES = 3
_BRIEF = "^(item|rank.*|score.*|judged_score|win_rate.*|clear_lead|group)$"


@dataclass(frozen=True)
class Words:
    """How one kind of judgment speaks of its score."""

    score: str
    axis: str
    effect: str
    is_chance: bool


@dataclass(frozen=True)
class BoardView:
    """One leaderboard: the only one, or one variable's."""

    tables: Mapping[str, pl.DataFrame]
    settings: Mapping[str, Any]
    words: Words
    variable: str | None
    sides_never_swap: bool = False

    def board(self) -> Section:
        board = self.tables["leaderboard"]
        leads = self._baseline() if "win_rate" in board else self._leads()
        paragraphs = ([self._order(), *self._leader()], [*leads, *self._caution()])
        found = [" ".join(sentences) for sentences in paragraphs if sentences]
        suffix = "" if self.variable is None else f": {self.variable}"
        caption = (
            "Each line shows how far other prompts could move the score. A lead can be clear"
            " although two lines overlap."
        )
        if board.height > _MOST_DRAWN:
            caption += f" The first {_MOST_DRAWN} of {board.height:,} systems are shown."
        chart = Chart(f"leaderboard{suffix}", f"The leaderboard{suffix}", caption, self._chart)
        brief = without_one_group(board.select(_BRIEF)).rename({"item": "system"})
        shares = ["score", "judged_score"] if self.words.is_chance else []
        table = Table(
            "Leaderboard", brief, f"Score is the {self.words.score}.", "leaderboard", shares
        )
        return Section(ANSWER + suffix, found, chart, table)

    def requirements(self) -> Iterator[str]:
        for row in self.tables.get("requirements", pl.DataFrame()).iter_rows(named=True):
            by = f" by more than {row['margin']:g}" if row["margin"] > 0 else ""
            claim = f"is ahead of {quoted(row['other'])}{by}"
            if row["margin"] < 0:
                claim = f"is less than {-row['margin']:g} behind {quoted(row['other'])}"
            gap = f"The difference in score is {said(row, 'difference')}."
            verdict = f"Met{self._on}:"
            if not row["met"]:
                verdict = f"Not met{self._on}: the data does not show that"
            yield (
                f"{verdict} {quoted(row['item'])}"
                f" {claim}. {'They cannot be compared.' if row['difference'] is None else gap}"
                f"{self._proviso * row['met']}"
            )

    @property
    def _proviso(self) -> str:
        if not self.sides_never_swap or self._corrected:
            return ""
        return " The pairs' sides never swap, so it holds only if the order shown was varied."

    def _effects(self) -> Iterator[str]:
        if "effects" not in self.tables:
            return
        effects = self.tables["effects"].drop_nulls("effect")
        for rows in effects.partition_by("covariate")[:_MOST_COVARIATES]:
            name = rows["covariate"][0]
            judges = rows.filter(pl.col("judge") != TRUTH).sort("effect", maintain_order=True)
            extremes = judges[[0, -1]] if judges.height > 1 else judges
            changes = ", up to ".join(
                f"{self._change(row, 'effect')} with {quoted(row['judge'])}"
                for row in extremes.iter_rows(named=True)
            )
            for row in rows.filter(judge=TRUTH).iter_rows(named=True):
                changes += f"{', and ' * bool(changes)}{self._change(row, 'effect')} with the truth"
            verdict, remedy = "That may be merit", f"--control {name} removes it"
            true_most = rows.filter(judge=TRUTH)["effect_high"].to_list()
            if (
                true_most
                and true_most[0] is not None
                and (judges["effect_low"] > true_most[0]).any()
            ):
                verdict = "The truth does not share that bias"
            if self._corrected:
                remedy = "the corrected leaderboard follows the truth"
            action = f"{verdict}; {remedy}."
            if name in self.settings.get("control", ()):
                action = "The leaderboard has that removed."
            yield f"{_step(rows)} changes {self.words.effect}{self._on} by {changes}. {action}"

    @property
    def _on(self) -> str:
        return "" if self.variable is None else f" on {quoted(self.variable)}"

    @property
    def _corrected(self) -> bool:
        return "misplaced" in self.tables and self.tables["misplaced"].height > 0

    def _order(self) -> str:
        board = self.tables["leaderboard"]
        opening = "As judged"
        if self._corrected:
            fewest, most = board["verified"].sort()[[0, -1]]
            count = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
            opening = f"Corrected by the truth on {count} prompts a system"
        if control := self.settings.get("control"):
            opening += f", with the effect of {listed(control)} removed"
        if board["group"].n_unique() > 1:
            opening += (
                ", there is no single order. In the largest group of systems that were compared"
            )
            board = board.filter(group=1)
        if board.height == 1:
            row = board.row(0, named=True)
            return f"{opening}, {quoted(row['item'])} has a score of {self._score(row)}."
        if board["rank"].n_unique() == 1:
            return f"{opening}, there is a tie between {listed(board['item'], board.height)}."
        return f"{opening}, the order from best to worst is {in_order(board)}."

    def _leader(self) -> Iterator[str]:
        board = self.tables["leaderboard"]
        top = board.row(0, named=True)
        if board.height > 1 and top["probability_first"] is not None and board["rank"][1] > 1:
            score = self.words.score
            if board.height == 2:
                score = score.replace("a random rival", "its rival")
            yield (
                f"{quoted(top['item'])} is {chance(top['probability_first'])} likely to be"
                f" {'the best' if self._corrected else 'the favourite'}"
                + ("." if "win_rate" in board else f"; its {score} is {self._score(top)}.")
            )

    def _leads(self) -> Iterator[str]:
        board = self.tables["leaderboard"]
        pairs = board.with_columns(next=pl.col("item").shift(-1)).drop_nulls("clear_lead")
        clear = pairs.filter("clear_lead")
        if not pairs.height:
            return
        if not clear.height:
            yield "No system is clearly ahead of the next: other prompts could reverse them."
        elif clear.height == pairs.height:
            yield "Every system is clearly ahead of the next."
        else:
            leads = [
                f"{quoted(item)} over {quoted(other)}"
                for item, other in clear.head(_MOST_LEADS).select("item", "next").rows()
            ]
            leads += [f"{clear.height - _MOST_LEADS:,} more"] * (clear.height > _MOST_LEADS)
            yield f"Between neighbours, the lead is clear only for {joined(leads)}."

    def _baseline(self) -> Iterator[str]:
        board = self.tables["leaderboard"]
        name = quoted(self.settings["baseline"])
        ahead = [
            f"{quoted(row['item'])} in {said(row, 'win_rate', as_percent=True)}"
            for row in board.filter(pl.col("win_rate_low") > 0.5).iter_rows(named=True)
        ]
        if not ahead:
            yield f"No system clearly beats the baseline {name} on most prompts."
        else:
            rest = f", and by {len(ahead) - _MOST_LEADS:,} more" if ahead[_MOST_LEADS:] else ""
            named = " and by ".join(ahead[:_MOST_LEADS])
            yield f"The baseline {name} is clearly beaten by {named} of prompts{rest}."

    def _caution(self) -> Iterator[str]:
        if not self._corrected:
            caveat = "" if self.settings.get("opinion") else ", which may not be the truth"
            yield f"This is what these judges prefer{caveat}.{self._proviso}"

    def sway(self) -> Section | None:
        """The system that the judges misplace most, and what length and the like do to them."""
        found = [*self._misplaced(), *self._effects()]
        return Section("What sways the judges", found, self._sway_chart()) if found else None

    def _misplaced(self) -> Iterator[str]:
        if not self._corrected or self.tables["misplaced"].height < 2:
            return
        misplaced = self.tables["misplaced"].drop_nulls("overrated")
        clear = misplaced.filter("clear")
        if not clear.height:
            yield from ["The judges do not clearly misplace any system."] * bool(misplaced.height)
            return
        row = clear.row(0, named=True)
        moved = f": rank {row['judged_rank']} for them, and {row['rank']} once corrected"
        yield (
            f"The judges {'over' if row['overrated'] > 0 else 'under'}rate {quoted(row['item'])}"
            f" most{self._on}, by {self._size(row['overrated'])}"
            f"{moved * (row['judged_rank'] != row['rank'])}."
        )

    def _sway_chart(self) -> Chart:
        form = {"reference": 0, "number_format": "+%" if self.words.is_chance else None}
        if any(self._misplaced()):
            shown, cut = first(self.tables["misplaced"].drop_nulls("overrated"), "systems")
            caption = f"Right of the dashed line, the judges think too well of a system.{cut}"
            build = dots(shown, "item", "overrated", "Judged score less corrected score", **form)
            return Chart("misplaced", "What the judges misplace", caption, build)
        rows = self.tables["effects"].drop_nulls("effect").partition_by("covariate")[0]
        shown, cut = ends(rows.sort("effect", descending=True, maintain_order=True), "judges")
        caption = f"A judge on the dashed line is not swayed.{cut}"
        build = dots(shown, "judge", "effect", f"Change in {self.words.effect}", **form)
        return Chart("effects", _step(rows), caption, build)

    def _chart(self) -> Any:
        board = self.tables["leaderboard"].head(_MOST_DRAWN)
        draw = partial(
            charts.intervals,
            label="item",
            value="score",
            title=self.words.axis,
            number_format="~%" if self.words.is_chance else None,
        )
        if not self._corrected:
            return draw(board.select("item", "^score.*$"))
        corrected = board.select("item", "^score.*$", basis=pl.lit("Corrected by the truth"))
        judged = board.select("item", score="judged_score", basis=pl.lit("The judges' own"))
        return draw(pl.concat([corrected, judged], how="diagonal"), colour="basis")

    def _score(self, row: Mapping[str, Any]) -> str:
        return said(row, "score", as_percent=self.words.is_chance)

    def _size(self, change: float) -> str:
        return (
            f"{roughly(100 * abs(change))} points" if self.words.is_chance else number(abs(change))
        )

    def _change(self, row: Mapping[str, Any], name: str) -> str:
        value, low, high = (row[name + end] for end in ("", "_low", "_high"))
        if not self.words.is_chance or low is None:
            return estimate(value, low, high)
        return f"{100 * value:+.0f} points ({100 * low:+.0f} to {100 * high:+.0f})"


def _step(effects: pl.DataFrame) -> str:
    name, per = quoted(effects["covariate"][0]), effects["per"][0]
    return f"Twice the {name}" if per == DOUBLING else f"A {per} of {name}"


def without_one_group(frame: pl.DataFrame) -> pl.DataFrame:
    if "group" in frame.columns and (frame["group"] == 1).all():
        return frame.drop("group", "note", strict=False)
    return frame
