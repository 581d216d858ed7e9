"""The charts of an analysis of codings. Each has a bounded number of rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report import charts
from rejudge._report.charts.rows import MOST_ROWS, dots, ends, first
from rejudge._report.code.views import (
    KING_MODES,
    RELIABLE,
    analysts,
    code_alphas,
    noun,
    overall_agreement,
    ranked_judges,
)
from rejudge._report.page import Chart

_MOST_GROUP_CHARTS, _MOST_COLOURS = 2, 4
_CURVE_POINTS = 20
_RELIABLE_LINE = "The dashed line is the usual mark for reliable coding."
# Sets have several alphas that lie far apart, so the chart says what each one counts.
_OF_SETS = {
    "raw": "raw: the very same set",
    "consistency": "consistency: the codes in common",
    "kappa": "kappa: the very same set",
    "ac1": "ac1: the very same set",
    "alpha": "alpha on whole sets, which must match exactly",
    "alpha_masi": "alpha by MASI: a little credit for overlap",
    "alpha_jaccard": "alpha by Jaccard: credit for overlap",
    "alpha_pooled": "alpha code by code, as in the findings",
}


def further_charts(analysis: Analysis) -> list[Chart]:
    """Those that the data allow, besides the sections'."""
    kinds = (_agreement, _codes, _scores, _false_rates, _modes, _groups, _calibration)
    return [chart for kind in kinds for chart in kind(analysis)]


def shares(analysis: Analysis) -> Chart | None:
    """How common each code is."""
    frame, unit = analysis.tables["shares"].drop_nulls("share"), noun(analysis)
    shown, cut = first(frame.sort("share", descending=True, maintain_order=True), f"{unit}s", 12)
    if not shown.height:
        return None
    caption = "Corrected by the truth." if shown["corrected"][0] else "In the merged answer."
    build = dots(shown, "code", "share", "Share of documents", number_format="%", zero=True)
    return Chart("shares", f"How common each {unit} is", caption + cut, build)


def judges(analysis: Analysis) -> Chart | None:
    """How often each judge is right, or finds a true code."""
    rated = analysts(analysis).drop_nulls("hit_rate")
    if not rated.height:
        rated = ranked_judges(analysis).drop_nulls("hit_rate")
    if not rated.height:
        return None
    shown, cut = ends(rated, "judges")
    caption = "Measured against the truth."
    if "scores" not in analysis.tables:
        caption = "Estimated from the votes, since there is no truth."
    caption += f" Judges whose lines overlap may be equally good.{cut}"
    shown = shown.sort("hit_rate", descending=True, maintain_order=True)
    return Chart("judges", "Each judge", caption, _hits(analysis, shown, "judge"))


def review(analysis: Analysis) -> Chart | None:
    """The errors that a review reaches, against its length."""
    table = analysis.tables["review"]
    kinds = {"expected_errors": "Expected errors", "errors": "Errors that the truth shows"}
    curves = [
        _reached(errors).with_columns(kind=pl.lit(kind))
        for column, kind in kinds.items()
        if column in table.columns and (errors := table[column].drop_nulls()).sum() > 0
    ]
    if not curves or table["expected_errors"].n_unique() == 1:
        return None
    build = partial(
        _beside_diagonal,
        pl.concat(curves),
        x="reviewed",
        y="reached",
        x_title="Documents reviewed, from the top of the list",
        y_title="Errors reached",
        colour="kind",
        joined=True,
    )
    caption = "The dashed line is a review in random order."
    return Chart("review", "What a review would reach", caption, build)


def variables(analysis: Analysis) -> Chart | None:
    """For several variables: the weakest alphas."""
    alphas = analysis.tables["reliability"].drop_nulls("alpha").sort("alpha", maintain_order=True)
    shown, cut = first(alphas, "variables, from the weakest")
    build = _alphas(shown.reverse(), "variable", "alpha")
    title = "Agreement on each variable"
    return Chart("agreement", title, _RELIABLE_LINE + cut, build) if shown.height else None


def judges_by_variable(analysis: Analysis) -> Chart | None:
    """For several variables: the busiest judges on the weakest few."""
    weakest = analysis.tables["reliability"].sort("alpha", nulls_last=True, maintain_order=True)
    names, cut = first(weakest.select("variable"), "variables, from the weakest", _MOST_COLOURS)
    rated = analysis.tables["judges"].join(names, "variable", "semi").drop_nulls("hit_rate")
    work = rated.group_by("judge").agg(pl.col("documents").sum())
    work = work.sort("documents", "judge", descending=[True, False]).select("judge")
    busiest, more = first(work, "judges, from the busiest", MOST_ROWS // 2)
    shown = busiest.join(rated, "judge", maintain_order="left_right")
    build = dots(
        shown, "judge", "hit_rate", "True codes found", colour="variable", number_format="%"
    )
    caption = f"Judges whose lines overlap may be equally good.{cut}{more}"
    return Chart("judges", "Each judge on each variable", caption, build) if shown.height else None


def _alphas(frame: pl.DataFrame, label: str, value: str, title: str = "alpha") -> partial[Any]:
    lowest = frame.select(pl.min_horizontal(value, f"{value}_low", 0.0).min()).item()
    return dots(frame, label, value, title, domain=(lowest, 1.0), reference=RELIABLE)


def _hits(analysis: Analysis, frame: pl.DataFrame, label: str, **options: Any) -> partial[Any]:
    title = "Labels right" if analysis.diagnostics["single_label"] else "True codes found"
    return dots(frame, label, "hit_rate", title, number_format="%", **options)


def _falses(frame: pl.DataFrame, label: str) -> partial[Any]:
    title = "Codes chosen, of those that do not apply"
    return dots(frame, label, "false_rate", title, number_format="~%", zero=True)


def _agreement(analysis: Analysis) -> Iterator[Chart]:
    overall = overall_agreement(analysis).drop_nulls("value")
    overall = overall.filter(pl.col("measure") != "inconsistency_index")
    if not analysis.diagnostics["single_label"]:
        overall = overall.with_columns(pl.col("measure").replace(_OF_SETS))
    if overall.height:
        caption = f"1 is perfect agreement. {_RELIABLE_LINE}"
        build = _alphas(overall, "measure", "value", "Agreement")
        yield Chart("agreement", "Agreement by each measure", caption, build)


def _codes(analysis: Analysis) -> Iterator[Chart]:
    alphas, unit = code_alphas(analysis), noun(analysis)
    if alphas.height > 1 + analysis.diagnostics["single_label"]:
        caption = f"A {unit} far to the left needs a clearer definition, or more training."
        if alphas.height > MOST_ROWS:
            caption += f" These are the {MOST_ROWS} most used of {alphas.height:,}."
        shown = alphas.head(MOST_ROWS).sort("value", descending=True, maintain_order=True)
        yield Chart("codes", f"Agreement on each {unit}", caption, _alphas(shown, "code", "value"))


def _scores(analysis: Analysis) -> Iterator[Chart]:
    if "scores" in analysis.tables:
        build = dots(analysis.tables["scores"], "method", "f1", "F1")
        if analysis.diagnostics["single_label"]:
            build = dots(
                analysis.tables["scores"], "method", "accuracy", "Right", number_format="%"
            )
        yield Chart(
            "scores", "Ways of merging, against the truth", "Further right is better.", build
        )


def _false_rates(analysis: Analysis) -> Iterator[Chart]:
    rated = analysts(analysis).drop_nulls("false_rate")
    if rated.height and not analysis.diagnostics["single_label"]:
        shown, cut = ends(rated.sort("false_rate", maintain_order=True), "judges")
        title = "Each judge's wrong codes"
        yield Chart("false_rates", title, f"Further left is better.{cut}", _falses(shown, "judge"))


def _modes(analysis: Analysis) -> Iterator[Chart]:
    if "modes" in analysis.tables and not analysis.diagnostics["single_label"]:
        modes = analysis.tables["modes"]
        panels = {"What it finds": _hits(analysis, modes, "mode")}
        panels["What it adds wrongly"] = _falses(modes, "mode")
        yield Chart(
            "modes",
            "Each way of working",
            "The lines allow for other documents, and for other judges like these.",
            lambda: charts.stacked({heading: build() for heading, build in panels.items()}),
        )


def _groups(analysis: Analysis) -> Iterator[Chart]:
    if "groups" not in analysis.tables:
        return
    shown = ["single"] if analysis.diagnostics["single_label"] else KING_MODES
    groups = analysis.tables["groups"].drop_nulls("hit_rate")
    groups = groups.filter(pl.col("reviewers").is_null(), pl.col("mode").is_in(shown))
    frames = groups.partition_by("attribute")[:_MOST_GROUP_CHARTS]
    for place, frame in enumerate(frames):
        title = f"Analysts by {frame['attribute'][0]}"
        caption = "A way of working counts the documents that enough analysts of one group coded."
        build = _hits(analysis, frame, "mode", colour="analysts")
        yield Chart(f"groups-{place + 1}" if place else "groups", title, caption, build)


def _calibration(analysis: Analysis) -> Iterator[Chart]:
    if "calibration" in analysis.tables and analysis.tables["calibration"].height:
        caption = "Where the dots follow the line, the probabilities mean what they say."
        build = partial(
            _beside_diagonal,
            analysis.tables["calibration"],
            x="probability",
            y="true_share",
            x_title="Probability given",
            y_title="Share that is true",
        )
        yield Chart("calibration", "How honest the probabilities are", caption, build)


def _reached(errors: pl.Series) -> pl.DataFrame:
    counts = sorted({len(errors) * step // _CURVE_POINTS for step in range(_CURVE_POINTS + 1)})
    reached = pl.concat([pl.Series([0.0]), errors.cum_sum() / errors.sum()]).gather(counts)
    return pl.DataFrame({"reviewed": pl.Series(counts) / len(errors), "reached": reached})


def _beside_diagonal(frame: pl.DataFrame, *, x: str, y: str, **options: Any) -> Any:
    corners = pl.DataFrame({x: [0.0, 1.0], y: [0.0, 1.0]})
    line = charts.base(corners).mark_line(color=charts.GREY, strokeDash=[4, 4], strokeWidth=1)
    shares = charts.points(frame, x=x, y=y, x_format="%", y_format="%", **options)
    return shares + line.encode(x=f"{x}:Q", y=f"{y}:Q")
