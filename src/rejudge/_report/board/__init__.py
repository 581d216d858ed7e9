"""What a leaderboard shows, whether its scores come from rankings or from ratings."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.board.replacement import replacement_details, replacement_sections
from rejudge._report.board.view import BoardView, Words, without_one_group
from rejudge._report.charts.rows import dots, first
from rejudge._report.names import shortened
from rejudge._report.page import Chart, Section, Table

_MOST_VARIABLES, _LONGEST_NAME = 6, 70
_TABLES = ("leaderboard", "differences", "requirements", "misplaced", "effects")

RANKING_WORDS = Words(
    score="chance of beating a random rival",
    axis="Chance of beating a rival",
    effect="an even chance of winning",
    is_chance=True,
)
RATING_WORDS = Words(score="mean rating", axis="Mean rating", effect="a rating", is_chance=False)


def board_sections(analysis: Analysis, words: Words = RANKING_WORDS) -> list[Section]:
    """The board, or each variable's; the requirements; what sways the judges; and `replacement`."""
    if "leaderboard" not in analysis.tables:
        return replacement_sections(analysis)
    tables = {name: analysis.tables[name] for name in _TABLES if name in analysis.tables}
    tables = _with_short_names(tables)
    filed = analysis.diagnostics.get("sides_never_swap", False)
    views = [BoardView(tables, analysis.settings, words, None, filed)]
    if "variable" in tables["leaderboard"].columns:
        names = tables["leaderboard"]["variable"].unique(maintain_order=True)
        views = [replace(views[0], tables=_of(tables, name), variable=name) for name in names]
    sections = [view.board() for view in views[:_MOST_VARIABLES]]
    if "requirements" in tables:
        said = [sentence for view in views for sentence in view.requirements()]
        sections.append(Section("What was required", said, _required(tables["requirements"])))
    # The tables in the details have every variable's.
    sections += filter(None, [views[0].sway()])
    return sections + replacement_sections(analysis)


def board_details(analysis: Analysis, words: Words = RANKING_WORDS) -> list[Table]:
    """The whole tables, for the report."""
    captions = {
        "leaderboard": (
            "Leaderboard",
            f"Score is an item's {words.score}. A lead is clear when the whole interval for the"
            " difference from the next item lies above zero.",
        ),
        "requirements": ("Requirements", "One is met when its whole interval exceeds the margin."),
        "differences": (
            "Differences in score",
            "Paired by prompt. Each pair is tested on its own; Holm's p-value allows for them all.",
        ),
        "misplaced": (
            "What the judges misplace",
            "Overrated is the judges' score less the corrected one, beyond what all items get.",
        ),
        "effects": ("What sways the judges", f"What one step adds to {words.effect}."),
    }
    shown = [
        Table(title, without_one_group(analysis.tables[name]), caption, name)
        for name, (title, caption) in captions.items()
        if name in analysis.tables
    ]
    return shown + replacement_details(analysis)


def _required(requirements: pl.DataFrame) -> Chart | None:
    shown, cut = first(requirements.drop_nulls("difference"), "requirements")
    if not shown.height:
        return None
    on = pl.format(" on {}", "variable") if "variable" in shown else pl.lit("")
    shown = shown.with_columns(pair=pl.format("{} over {}{}", "item", "other", on))
    build = dots(shown, "pair", "difference", "Lead in score", reference=shown["margin"][0])
    caption = f"One is met where its whole line lies right of the dashed one.{cut}"
    return Chart("requirements", "Each requirement", caption, build)


def _with_short_names(tables: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Each long name cut the same way in every table, and still distinct."""
    judges = tables["effects"]["judge"] if "effects" in tables else ()
    short = shortened([*tables["leaderboard"]["item"], *judges], _LONGEST_NAME)
    names = pl.col("^(item|other|judge)$").replace(short)
    return {name: frame.with_columns(names) for name, frame in tables.items()}


def _of(tables: Mapping[str, pl.DataFrame], variable: str) -> dict[str, pl.DataFrame]:
    return {name: frame.filter(variable=variable) for name, frame in tables.items()}
