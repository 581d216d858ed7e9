"""The tables as people read them: in a useful order, and without columns that say nothing."""

from dataclasses import replace

import polars as pl

from rejudge._rankings.tables.patterns import STEADY
from rejudge._report.charts.rows import ends
from rejudge._report.page import Table
from rejudge._report.panel import distinct
from rejudge._report.rank.view import RankView, by_trust

_MOST_ORDERS, _MOST_IN_ORDER, _LONGEST_IN_ORDER = 500, 8, 30
_MOST_JUDGES = 12

_CAPTIONS = {
    "camps": ("Camps", "The order of each group of judges who differ from the others."),
    "consensus": (
        "Consensus",
        "Rank 1 is first, and tied items share a rank. Panel ranks are where endless judges like"
        " these would put the item.",
    ),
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
        "A distance is the share of pairs that differ. The p-value is for judges who guess.",
    ),
    "kemeny": (
        "Kemeny's search",
        "The order's total distance to the judges, and the least that any order could have.",
    ),
    "noise": ("Noise by question", "Each judge's noise, where 1 is the question's mean."),
    "convergence": ("Convergence of the sampler", "The worst gap between neighbouring items."),
    "precedence": ("Pairs of items", "The probability that the item comes before the other."),
}
_MODELLED = "^(weight|noise|bias|position_bias|error)(_low|_high)?$"
_WITH_OVERALL_ROWS = ("repeats", "repeat_tests", "consistency")
# These need a fit to every prompt, which a leaderboard does without.
_BY_PROMPT = ("consensus", "precedence", "noise", "convergence", "kemeny")
_PLAIN_DISTANCES = {
    "truth_distance": "pairs_wrong",
    "peer_distance": "against_others",
    "self_distance": "changed_when_asked_again",
}


def answer(view: RankView) -> Table:
    """The order of the only question, or a row for each question."""
    if view.questions.height > 1:
        return _orders(view)
    frame = _table(view, "consensus").frame.select("^(item|rank.*|probability_first|group)$")
    frame = frame.rename({"probability_first": "chance_of_first"}, strict=False)
    return Table("The order", frame, "Rank 1 is first.", "consensus", ["chance_of_first"])


def judges_in_brief(view: RankView) -> Table | None:
    """What a lead needs to know of each judge, if anything was measured."""
    judges = _table(view, "judges").frame
    if not judges.select(pl.col("^.*_distance$").count()).sum_horizontal().item():
        return None
    if view.settings["opinion"] and not (judges["pattern"].count() or view.facts.get("camps")):
        # In a survey of taste, a respondent who differs is not to be trusted less.
        return None
    frame = judges.select("^(judge|weight|.*_distance|family|camp|pattern)$")
    title, caption = "Judges", "Percentages are of the pairs that they ordered."
    if view.can_weigh:
        frame, cut = ends(frame, "judges", _MOST_JUDGES)
        title = f"The most and the least trusted of {judges.height:,} judges" if cut else title
    else:
        frame = frame.sort(pl.col("^(camp|judge)$"))
    if view.is_board or not view.can_weigh:
        frame = frame.drop("weight", strict=False)
    # A steady judge can be told from noisy ones without being much further from the rest.
    frame = frame.with_columns(pl.col("pattern").replace(STEADY, "keeps to own view"))
    plain = frame.rename(_PLAIN_DISTANCES, strict=False)
    return Table(title, plain, caption, "judges", list(_PLAIN_DISTANCES.values()))


def highlights(view: RankView) -> list[Table]:
    """The methods against the truth, narrow enough for a terminal."""
    if "accuracy" not in view.tables:
        return []
    scored = view.tables["accuracy"].drop_nulls("share").sort("share", maintain_order=True)
    frame = scored.select("method", "distance", "^share.*$").rename({"distance": "pairs"})
    return [Table("Pairs wrong against the truth", frame, percent=["share"])]


def all_tables(view: RankView) -> list[Table]:
    """Every table that is meant for reading, the answer first."""
    shown = []
    for name in filter(view.tables.__contains__, _CAPTIONS):
        if view.is_board and name in _BY_PROMPT:
            continue
        if name == "judges":
            shown += _judges(_table(view, name))
        elif name == "accuracy":
            shown.append(_accuracy(_table(view, name)))
        elif view.questions.height > 1 or name not in ("methods", "noise"):
            shown.append(_table(view, name))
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
        caption = "Noise is how far the judge strays, averaged over their questions."
    return [
        replace(table, frame=table.frame.select(pl.exclude(_MODELLED))),
        Table("Judges, as the model sees them", estimates, caption, table.name),
    ]


def _table(view: RankView, name: str) -> Table:
    frame = view.tables[name]
    if name == "judges":
        frame = by_trust(frame)
        if (frame["weight"] == 1).all():
            frame = frame.drop("weight")
        if "family" in frame:
            frame = frame.with_columns(pl.when(pl.col("family").is_duplicated()).then("family"))
    if "question" in frame.columns and view.questions.height == 1:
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
    names = {"probability_top": f"probability_top_{view.settings.get('top')}"}
    if view.compares_systems:
        names |= {"question": "prompt", "questions": "prompts", "item": "system"}
        names |= {"items": "systems"}
    title, caption = (text.replace("question", view.question) for text in _CAPTIONS[name])
    return Table(title, frame.drop(unused).rename(names, strict=False), caption, name)


def _orders(view: RankView) -> Table:
    """A row for each question, with the start of its order in one cell."""
    questions = view.questions.head(_MOST_ORDERS)
    ranked = view.tables["consensus"].filter(group=1).join(questions, "question", "semi")
    ranked = distinct(ranked, "item", width=_LONGEST_IN_ORDER)
    places = ranked.with_columns(place=pl.format("{}. {}", "rank", "item"))
    chances = [pl.col("probability_first").first().alias("chance_of_first")] * (
        "probability_first" in ranked
    )
    orders = places.group_by("question").agg(
        pl.col("place").head(_MOST_IN_ORDER), pl.len(), *chances
    )
    rest = pl.when(pl.col("len") > _MOST_IN_ORDER).then(pl.lit(", …")).otherwise(pl.lit(""))
    tops = {name: top for name, (top, _) in view.about.ends.items() if top}
    frame = questions.join(orders, "question", maintain_order="left").select(
        pl.col("question").alias(view.question),
        pl.col("question")
        .replace_strict(tops, default=None, return_dtype=pl.String)
        .alias("first"),
        (pl.col("place").list.join(", ") + rest).alias("order"),
        "^chance_of_first$",
        note=pl.when(pl.col("groups") > 1).then(pl.lit("largest group only")),
    )
    return Table(
        f"The order in each {view.question}",
        frame,
        "Place 1 is first. The chance is that of the leader.",
        "consensus",
        ["chance_of_first"],
        printed=8,
        total=view.questions.height,
    )
