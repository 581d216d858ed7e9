"""The tables as people read them: in a useful order, and without columns that say nothing."""

from dataclasses import replace

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.page import Table
from rejudge._report.rank.panel import by_trust

_MOST_IN_ORDER = 10
_MOST_IN_BRIEF = 3

_CAPTIONS = {
    "leaderboard": (
        "Leaderboard",
        "Score is the chance of beating a rival picked at random, on a new question. A lead is"
        " clear when the whole interval for beating the next item lies above one half.",
    ),
    "consensus": ("Consensus", "Higher scores come first, and tied items share a rank."),
    "judges": (
        "Judges",
        "The most trusted first. A distance is the share of pairs on which a judge differs from"
        " their own repeats, the truth or other judges.",
    ),
    "accuracy": (
        "Methods against the truth",
        "Distance counts reversed pairs, and a tie as a half. Share is the mean over questions, and"
        " excess is a method's share less that of the first. Coverage is the share of true ranks"
        " that lie within their intervals.",
    ),
    "repeats": (
        "First, second and combined answer",
        "Pairs that a judge gets wrong: means with intervals, then medians.",
    ),
    "repeat_tests": ("Paired tests between the answers", "Differences are in pairs."),
    "consistency": (
        "Self-disagreement against error",
        "A positive correlation means that consistent judges are more accurate.",
    ),
    "methods": ("Methods against the truth, by question", ""),
    "questions": (
        "Agreement by question",
        "Kendall's W runs from 0 to 1. The p-value is for judges who rank at random.",
    ),
    "kemeny": (
        "Kemeny's search",
        "The order's total distance to the judges, and the least that any order could have.",
    ),
    "noise": ("Noise by question", "Each judge's sigma, in units of the question's mean sigma."),
    "convergence": ("Convergence of the sampler", "The worst gap between neighbouring items."),
    "camps": ("Camps", "Judges who share an order that differs from the others'."),
    "precedence": ("Pairs of items", "The probability that the item comes before the other."),
}
_MODELLED = "^(weight|noise|bias|position_bias|error)(_low|_high)?$"
_WITH_OVERALL_ROWS = ("repeats", "repeat_tests", "consistency")


def highlights(analysis: Analysis) -> list[Table]:
    """The answer, the judges and the methods, narrow enough for a terminal."""
    tables = analysis.tables
    if "leaderboard" in tables:
        ranked = _brief(
            analysis, "leaderboard", "^(item|rank.*|score.*|.*_first|clear_lead|group)$"
        )
    elif tables["questions"].height == 1:
        ranked = _brief(analysis, "consensus", "^(item|rank.*|score|probability.*|group)$")
    else:
        ranked = _orders(analysis, _MOST_IN_BRIEF)
    shown = [ranked]
    if tables["judges"].select(pl.col("^.*_distance$").count()).sum_horizontal().item():
        shown.append(_brief(analysis, "judges", "^(judge|weight|.*_distance|pattern)$"))
    if "accuracy" in tables:
        scored = tables["accuracy"].drop_nulls("share").sort("share", maintain_order=True)
        frame = scored.select("method", "distance", "^share.*$")
        shown.append(Table("Pairs reversed against the truth", frame))
    return shown


def all_tables(analysis: Analysis) -> list[Table]:
    """Every table that is meant for reading, the answer first."""
    shown = []
    several = analysis.tables["questions"].height > 1
    for name in filter(analysis.tables.__contains__, _CAPTIONS):
        if name == "consensus" and several:
            shown.append(_orders(analysis, _MOST_IN_ORDER))
        if name == "judges":
            shown += _judges(_table(analysis, name))
        elif name == "accuracy":
            shown.append(_accuracy(_table(analysis, name)))
        elif several or name not in ("methods", "noise"):
            shown.append(_table(analysis, name))
    return shown


def _accuracy(table: Table) -> Table:
    """The notes go to the caption, where they have room."""
    notes = table.frame[1:].drop_nulls("note").group_by("note", maintain_order=True).agg("method")
    said = "".join(f" {', '.join(methods)}: {note}." for note, methods in notes.rows())
    return replace(
        table, frame=table.frame.drop_nulls("share").drop("note"), caption=table.caption + said
    )


def _judges(table: Table) -> list[Table]:
    """What was counted and what the model estimates, apart, since one table would be too wide."""
    estimates = table.frame.select("judge", _MODELLED)
    if estimates.width <= 2:
        return [table]
    caption = "Noise is fresh in each answer, bias is stable, and error is both together."
    if "error" not in estimates.columns:
        caption = "Noise is the judge's sigma, averaged over their questions."
    return [
        replace(table, frame=table.frame.select(pl.exclude(_MODELLED))),
        Table("Judges, as the model sees them", estimates, caption, table.name),
    ]


def _table(analysis: Analysis, name: str) -> Table:
    frame = analysis.tables[name]
    if name == "judges":
        frame = by_trust(frame)
        if (frame["weight"] == 1).all():
            frame = frame.drop("weight")
    if name == "leaderboard" and (frame["group"] == 1).all():
        frame = frame.drop("note")
    if "question" in frame.columns and analysis.tables["questions"].height == 1:
        if name in _WITH_OVERALL_ROWS:
            frame = frame.filter(pl.col("question").is_null())
        frame = frame.drop("question")
    elif name in _WITH_OVERALL_ROWS:
        frame = frame.with_columns(pl.col("question").fill_null("(all)"))
    if "panel_rank_low" in frame.columns and all(
        frame[f"panel_{end}"].equals(frame[end]) for end in ("rank_low", "rank_high")
    ):
        frame = frame.drop("^panel_rank_.*$")
    unused = [c for c in ("group", "groups") if c in frame.columns and (frame[c] == 1).all()]
    top = {"probability_top": f"probability_top_{analysis.settings.get('top')}"}
    title, caption = _CAPTIONS[name]
    return Table(title, frame.drop(unused).rename(top, strict=False), caption, name)


def _brief(analysis: Analysis, name: str, columns: str) -> Table:
    table = _table(analysis, name)
    return Table(table.title, table.frame.select(columns), name=name)


def _orders(analysis: Analysis, most: int) -> Table:
    """A row for each question, with the start of its order in one cell."""
    consensus = analysis.tables["consensus"].filter(group=1)
    item, rank = pl.col("item"), pl.col("rank")
    short = pl.when(item.str.len_chars() > 28).then(item.str.head(27) + "…").otherwise(item)
    sign = pl.when(rank == rank.shift()).then(pl.lit(" = ")).otherwise(pl.lit(" > "))
    steps = consensus.with_columns(step=sign + short).group_by("question", maintain_order=True)
    chance = [pl.col("probability_first").first()] if "rank_low" in consensus.columns else []
    orders = steps.agg(pl.col("step").head(most), pl.len(), *chance)
    rest = pl.when(pl.col("len") > most).then(pl.lit(" …")).otherwise(pl.lit(""))
    split = pl.when(analysis.tables["questions"]["groups"] > 1).then(pl.lit("largest group only"))
    frame = orders.select(
        "question",
        (pl.col("step").list.join("").str.slice(3) + rest).alias("order"),
        "^probability_first$",
        note=split,
    )
    return Table("The order in each question", frame, name="consensus")
