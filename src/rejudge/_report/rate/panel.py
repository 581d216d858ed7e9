"""Whom to trust, and what to do next."""

from collections.abc import Iterator, Sequence

import polars as pl

from rejudge._report.board.steps import VERIFY_PROMPTS, top_step
from rejudge._report.charts import rows
from rejudge._report.page import NEXT, TRUST, Chart, Section, Table
from rejudge._report.panel import NO_VERDICT, OPINIONS, VERIFY, distinct, independence
from rejudge._report.rate.view import RateView, labelled
from rejudge._report.words import number, percent, roughly, said
from rejudge._runtime.errors import counted, listed, quoted

_MOST_DRAWN, _MOST_NAMED = 15, 3
_WAYS = {
    "erratic": ("is erratic when asked again", "are erratic when asked again"),
    "apart": ("is steadily apart from the others", "are steadily apart from the others"),
    "unreliable": ("is further from the others than most", "are further from the others than most"),
    "backwards": ("seems to use the scale backwards", "seem to use the scale backwards"),
    "flat": ("hardly tells the documents apart", "hardly tell the documents apart"),
}
# One more judge than this moves a rating too little to be worth a look.
_PLENTY = 20
# At this many times the typical error, a judge's rating is worth a ninth of another's.
_USELESS = 3.0
# In Gwet's AC2, which stays high where the documents hardly differ.
_NEARLY_ALWAYS = 0.9


def trust(view: RateView) -> Section:
    """Who is lenient, erratic or steadily apart."""
    judges = view["judges"]
    if judges["error"].is_null().all():
        return Section(TRUST, [" ".join(_uncompared(view))])
    if view.analysis.settings["opinion"] and judges.height > _MOST_DRAWN:
        return Section(TRUST, [OPINIONS])
    # Neither a fixed rule nor a leaderboard weighs the judges.
    weighed = judges["weight"].n_unique() > 1 and "leaderboard" not in view.analysis.tables
    named = distinct(judges, "judge")
    judges = judges.drop_nulls("error").sort(
        -pl.col("weight") if weighed else "error", maintain_order=True
    )
    paragraphs = (
        [*_leniency(view, named), *_errors(view, named)],
        [*_reliability(view), *_worth(view)],
    )
    found = [" ".join(sentences) for sentences in paragraphs if sentences]
    unit = "the judges' usual spread" if view.facts["different_units"] else "points of rating"
    shown, cut = rows.ends(judges, "judges")
    caption = (
        f"How far one rating strays once leniency and use of the scale are allowed for, in {unit}."
        f" The most reliable are first.{cut}"
    )
    draw = rows.dots(shown, "judge", "error", "Typical error", zero=True)
    brief = judges.select(
        "judge", "^(leniency|error).*$", *["weight"] * weighed, "documents", "stands_out"
    )
    return Section(
        TRUST,
        found,
        Chart("judges", f"The judges' errors{view.on}", caption, draw),
        Table(f"Judges{view.on}", brief, name="judges", printed=8),
    )


def next_steps(view: RateView, each: Sequence[RateView]) -> Section:
    """What to review, how many judges to ask, and whether to verify."""
    is_board = "leaderboard" in view.analysis.tables
    found = [*top_step(each[0]["leaderboard"], each[0].on)] if is_board else []
    found += [" ".join(_more_judges(view)), *_verifying(view, each)]
    found = [paragraph for paragraph in found if paragraph]
    review = view.analysis.tables["review"]
    compared = any(one.facts["judges_per_document"] for one in each)
    # One answer's rating hardly moves a mean over all prompts.
    if is_board or not compared or not (review["judges"] < _PLENTY).any():
        return Section(NEXT, found or ["More judges would change little."])
    if "variable" in review.columns:
        # Variables have their own scales, so they take turns.
        review = review.sort(pl.int_range(pl.len()).over("variable"), maintain_order=True)
    first = labelled(review.head(_MOST_DRAWN))
    if "variable" in first.columns:
        first = first.with_columns(label=pl.concat_str("label", "variable", separator=": "))
    named = listed(distinct(first, "label")["label"].head(_MOST_NAMED))
    found.insert(0, f"Look first at {named}, where another judge could move the rating most.")
    spans = first.select("label", "rating", rating_low="lowest", rating_high="highest")
    draw = rows.dots(spans, "label", "rating", "Rating")
    caption = "Each line runs from the lowest judge's rating to the highest's."
    return Section(
        NEXT,
        found,
        Chart("review", "The ratings most in doubt", caption, draw),
        Table("Most in doubt", review.drop("wild"), name="review", printed=5),
    )


def _uncompared(view: RateView) -> Iterator[str]:
    if view.facts["judges_per_document"]:
        yield "The judges amount to one, so none can be checked against another."
    else:
        yield "No two judges rated the same document, so none can be checked."
    for row in view["agreement"].filter(measure="retest").drop_nulls("value").to_dicts():
        yield (
            f"Asked again, a judge agrees with themselves by {said(row, 'value')}{view.on}, where 1"
            " is perfect. That shows steadiness, and not accuracy."
        )


def _reliability(view: RateView) -> Iterator[str]:
    for single, mean in [view.fitting()] if len(view.fitting()) == 2 else []:
        yield (
            f"Reliability is {number(single['value'])} for one judge and {number(mean['value'])}"
            " for the mean of a document's judges; 0.8 is good."
        )


def _worth(view: RateView) -> Iterator[str]:
    facts = view.facts
    if facts.get("families"):
        panel = f"a document's {roughly(facts['mean_judges'])} judges"
        yield independence(panel, facts["effective_judges"], facts["families"], None)


def _leniency(view: RateView, judges: pl.DataFrame) -> Iterator[str]:
    clear = judges.filter(pl.col("stands_out").str.contains("lenient|harsh")).sort("leniency")
    parts = [
        f"{quoted(row['judge'])} is the {word}, by {number(abs(row['leniency']))}"
        for word, own in (
            ("most lenient", clear.filter(pl.col("leniency") > 0).tail(1)),
            ("harshest", clear.filter(pl.col("leniency") < 0).head(1)),
        )
        for row in own.to_dicts()
    ]
    if not parts:
        yield f"No judge is clearly more lenient than the rest{view.on}."
        return
    unit = " times the usual spread" if view.facts["different_units"] else ""
    allowed = view.analysis.settings["method"] == "hierarchical"
    yield (
        f"{', and '.join(parts)}{unit}{view.on}."
        f" {'The estimates allow for that' if allowed else 'This method does not allow for that'}."
    )


def _errors(view: RateView, judges: pl.DataFrame) -> Iterator[str]:
    found = [] if view.facts["judges_identified"] else [NO_VERDICT]
    for way, words in _WAYS.items():
        own = judges.filter(pl.col("stands_out").str.contains(way))
        found += _named(own.sort("error", descending=True, maintain_order=True), *words)
    yield from found or ["No judge is clearly less reliable than the rest."]


def _named(judges: pl.DataFrame, one: str, several: str) -> list[str]:
    names = listed(judges["judge"], judges.height, _MOST_NAMED)
    return [f"{names} {one if judges.height == 1 else several}."] if judges.height else []


def _more_judges(view: RateView) -> Iterator[str]:
    now, stable = view.facts["judges_per_document"], view.facts["stable_share"]
    if view.analysis.settings["opinion"] and now > _MOST_DRAWN:
        yield "Four times as many people, drawn in the same way, would halve the intervals."
        return
    if not now:
        yield "Have a second judge rate some of the same documents, to learn how far judges differ."
    judges = distinct(view["judges"], "judge").sort("weight", maintain_order=True)
    useless = judges.filter(
        pl.col("stands_out").is_not_null(),
        (pl.col("error_low") > _USELESS * _median(judges["error"])) | (pl.col("slope_high") < 0.25),
    )
    if useless.height and not view.analysis.settings["opinion"]:
        names = listed(useless["judge"], useless.height, _MOST_NAMED)
        yield f"Retrain or drop {names}, whose ratings add little and lower the reliability."
    if view.facts.get("screened") or view.facts.get("families"):
        # The correlations take every judge as they are, and as independent.
        yield "Reliability is of the ratings as given, so it cannot say how many judges to ask."
        return
    for row in view.fitting()[:1]:
        needed, low, high = (row[f"judges_needed{end}"] for end in ("", "_low", "_high"))
        if needed is None:
            yield _no_agreement(view, row["value_high"])
            continue
        if high is not None and high <= now:
            yield (
                f"A document's {round(now, 1):g} judges are enough for a reliability of"
                f" 0.8{view.on}{f'; about {needed:,} would do' * (needed < now - 0.5)}."
            )
            continue
        span = f"{low:,} or more" if high is None else f"{low:,} to {high:,}"
        yield (
            f"The mean of {counted(needed, 'such judge')}{f' ({span})' * (low != high)} would"
            f" reach a reliability of 0.8{view.on}; a document now has {round(now, 1):g}."
        )
    if stable is not None and view.facts["judges_identified"]:
        yield (
            f"Repeats can remove at most {percent(1 - stable)} of a judge's squared"
            f" error{'; another judge is the better buy' * (stable > 0.5)}."
        )


def _no_agreement(view: RateView, most: float | None) -> str:
    if (view["agreement"].filter(measure="ac2")["value"] > _NEARLY_ALWAYS).any():
        return (
            f"The judges nearly always give the same rating{view.on}, so reliability cannot show:"
            " try them on documents that differ more."
        )
    if most is not None and most < 0:
        return f"The judges contradict each other{view.on}: see if one uses the scale backwards."
    return f"The judges agree no better than chance{view.on}: mend the instructions first."


def _verifying(view: RateView, each: Sequence[RateView]) -> Iterator[str]:
    settings = view.analysis.settings
    if settings["opinion"] or settings["learn"]:
        return
    has_truth = any(one.facts["true_ratings"] for one in each)
    if "leaderboard" in view.analysis.tables:
        yield from [] if has_truth else [VERIFY_PROMPTS]
    elif has_truth:
        yield "--learn would use the truth to put every rating on its scale."
    else:
        yield VERIFY.format("a random sample")


def _median(values: pl.Series) -> float:
    return float(values.to_frame().median().item() or 0.0)
