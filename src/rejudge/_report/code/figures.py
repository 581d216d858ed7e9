"""The charts of an analysis of codings. Each has a bounded number of rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report import charts
from rejudge._report.code.views import (
    KING_MODES,
    code_alphas,
    noun,
    overall_agreement,
    ranked_judges,
)
from rejudge._report.page import Chart

_MOST_ROWS = 30
_MOST_GROUP_CHARTS = 2
_CURVE_POINTS = 20


def figures(analysis: Analysis) -> list[Chart]:
    """Those that the data allow."""
    kinds = (_agreement, _codes, _scores, _modes, _groups, _judges, _calibration, _review)
    return [chart for kind in kinds for chart in kind(analysis)]


def variable_figures(analysis: Analysis) -> list[Chart]:
    """For several variables: the weakest alphas."""
    alphas = analysis.tables["reliability"].drop_nulls("alpha").sort("alpha", maintain_order=True)
    shown = alphas.head(_MOST_ROWS).reverse().rename(lambda name: name.replace("alpha", "value"))
    caption = "A variable low on this chart needs a clearer definition, or more training."
    build = partial(_up_to_one, shown, "variable", "Krippendorff's alpha")
    return [Chart("agreement", "Agreement on each variable", caption, build)] if len(shown) else []


def _dots(frame: pl.DataFrame, label: str, value: str, title: str, **options: Any) -> Any:
    return charts.intervals(frame, label=label, value=value, title=title, **options)


def _up_to_one(frame: pl.DataFrame, label: str, title: str) -> Any:
    lowest = frame.select(pl.min_horizontal("value", "value_low", 0.0).min()).item()
    return _dots(frame, label, "value", title, domain=(lowest, 1.0))


def _both_rates(frame: pl.DataFrame, label: str, colour: str | None = None) -> Any:
    """Hit rates and false rates side by side, on the same rows."""
    import altair as alt

    hit, false = (
        _dots(frame, label, value, title, colour=colour, number_format="~%", zero=zero).properties(
            width=charts.WIDTH * 4 // 7
        )
        for value, title, zero in (
            ("hit_rate", "Hit rate", False),
            ("false_rate", "False rate", True),
        )
    )
    return alt.hconcat(hit, false, spacing=30)


def _rates(analysis: Analysis, frame: pl.DataFrame, label: str, colour: str | None = None) -> Any:
    if not analysis.diagnostics["single_label"]:
        return _both_rates(frame, label, colour)
    return _dots(
        frame, label, "hit_rate", "Share of labels right", colour=colour, number_format="~%"
    )


def _agreement(analysis: Analysis) -> Iterator[Chart]:
    overall = overall_agreement(analysis).drop_nulls("value")
    overall = overall.filter(pl.col("measure") != "inconsistency_index")
    if overall.height:
        caption = "1 is perfect agreement. For kappa, ac1 and the alphas, 0 is chance."
        build = partial(_up_to_one, overall, "measure", "Agreement")
        yield Chart("agreement", "Agreement by each measure", caption, build)


def _codes(analysis: Analysis) -> Iterator[Chart]:
    alphas, unit = code_alphas(analysis), noun(analysis)
    if alphas.height > 1 + analysis.diagnostics["single_label"]:
        caption = f"A {unit} low on this chart needs a clearer definition, or more training."
        if alphas.height > _MOST_ROWS:
            caption += f" These are the {_MOST_ROWS} most used of {alphas.height:,}."
        shown = alphas.head(_MOST_ROWS).sort("value", descending=True, maintain_order=True)
        build = partial(_up_to_one, shown, "code", "Krippendorff's alpha")
        yield Chart("codes", f"Agreement on each {unit}", caption, build)


def _scores(analysis: Analysis) -> Iterator[Chart]:
    if "scores" in analysis.tables:
        single = analysis.diagnostics["single_label"]
        value, title = ("accuracy", "Accuracy") if single else ("f1", "F1")
        caption = "Single is one judge's answer, without any merging."
        build = partial(_dots, analysis.tables["scores"], "method", value, title)
        yield Chart("scores", "Merged answers against the truth", caption, build)


def _modes(analysis: Analysis) -> Iterator[Chart]:
    if "modes" in analysis.tables and not analysis.diagnostics["single_label"]:
        caption = "The intervals allow for other documents, and for other judges like these."
        build = partial(_both_rates, analysis.tables["modes"], "mode")
        yield Chart("modes", "What each way of working finds", caption, build)


def _groups(analysis: Analysis) -> Iterator[Chart]:
    if "groups" not in analysis.tables:
        return
    shown = ["single"] if analysis.diagnostics["single_label"] else KING_MODES
    groups = analysis.tables["groups"].drop_nulls("hit_rate")
    groups = groups.filter(pl.col("reviewers").is_null(), pl.col("mode").is_in(shown))
    frames = groups.partition_by("attribute")[:_MOST_GROUP_CHARTS]
    for place, frame in enumerate(frames):
        title = f"Analysts by {frame['attribute'][0]}"
        caption = "A mode counts the documents that enough analysts of one group coded."
        build = partial(_rates, analysis, frame, "mode", "analysts")
        yield Chart(f"groups-{place + 1}" if place else "groups", title, caption, build)


def _judges(analysis: Analysis) -> Iterator[Chart]:
    rated = ranked_judges(analysis).drop_nulls("hit_rate")
    if rated.height:
        caption = "Measured against the truth."
        if "scores" not in analysis.tables:
            caption = "Estimated without a truth, and so optimistic."
        if rated.height > _MOST_ROWS:
            caption += f" These are the {_MOST_ROWS} busiest of {rated.height:,}."
        busiest = rated.sort("documents", descending=True, maintain_order=True).head(_MOST_ROWS)
        shown = busiest.sort("hit_rate", descending=True, maintain_order=True)
        yield Chart("judges", "Each judge", caption, partial(_rates, analysis, shown, "judge"))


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
        yield Chart("calibration", "Calibration", caption, build)


def _review(analysis: Analysis) -> Iterator[Chart]:
    review = analysis.tables["review"]
    kinds = {"expected_errors": "Expected errors", "errors": "Errors that the truth shows"}
    curves = [
        _reached(errors).with_columns(kind=pl.lit(kind))
        for column, kind in kinds.items()
        if column in review.columns and (errors := review[column].drop_nulls()).sum() > 0
    ]
    if curves and review["expected_errors"].n_unique() > 1:
        build = partial(
            _beside_diagonal,
            pl.concat(curves),
            x="reviewed",
            y="reached",
            x_title="Share of documents reviewed, in the table's order",
            y_title="Share of errors reached",
            colour="kind",
            joined=True,
        )
        caption = "The dashed line is a review in random order."
        yield Chart("review", "What a review would reach", caption, build)


def _reached(errors: pl.Series) -> pl.DataFrame:
    counts = sorted({len(errors) * step // _CURVE_POINTS for step in range(_CURVE_POINTS + 1)})
    reached = pl.concat([pl.Series([0.0]), errors.cum_sum() / errors.sum()]).gather(counts)
    return pl.DataFrame({"reviewed": pl.Series(counts) / len(errors), "reached": reached})


def _beside_diagonal(frame: pl.DataFrame, *, x: str, y: str, **options: Any) -> Any:
    import altair as alt

    ends = pl.DataFrame({x: [0.0, 1.0], y: [0.0, 1.0]})
    line = charts.base(ends).mark_line(color=charts.GREY, strokeDash=[4, 4], strokeWidth=1)
    across, up = (
        alt.X(f"{x}:Q", title=options["x_title"]),
        alt.Y(f"{y}:Q", title=options["y_title"]),
    )
    return alt.layer(charts.points(frame, x=x, y=y, **options), line.encode(x=across, y=up))
