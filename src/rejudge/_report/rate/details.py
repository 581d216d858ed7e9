"""The report's further charts and tables."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.charts import intervals, points
from rejudge._report.page import Chart, Table
from rejudge._report.rate.view import RateView

_MOST_ROWS, _MOST_POINTS = 30, 1_000
_CAPTIONS = {
    "estimates": (
        "Estimates",
        "Rating is about the truth. Panel is where endless judges like these would put it.",
    ),
    "judges": (
        "Judges",
        "Slope is how much of the scale a judge uses, beside a typical one. Noise changes when they"
        " are asked again, and bias does not. Judges of one family share their errors.",
    ),
    "agreement": (
        "Reliability",
        "Measures that end in k are for the mean of a document's judges. Judges needed is the"
        " number whose mean would reach 0.8.",
    ),
    "review": (
        "What to review",
        "Reducible error is what more judges would remove.",
    ),
    "scores": (
        "Against the truth",
        "Coverage is the share of true ratings inside their intervals.",
    ),
    "repeats": (
        "The crowd within",
        "Mean squared errors of one judge's answers, and of two judges'.",
    ),
    "repeat_tests": ("First, second and combined answers", "Paired t-tests."),
    "consistency": ("Consistency and accuracy", "Self-disagreement against error, across judges."),
    "judge_pairs": ("Pairs of judges", "On the documents that both rated."),
}


def tables(analysis: Analysis) -> list[Table]:
    """Those that the analysis has."""
    return [
        Table(title, analysis.tables[name], caption, name, percent=["coverage"])
        for name, (title, caption) in _CAPTIONS.items()
        if name in analysis.tables
    ]


def charts(view: RateView, each: Sequence[RateView]) -> list[Chart]:
    """Leniency, reliability, and with a truth the methods and the crowd within."""
    found, judges = [], view["judges"]
    if judges["leniency"].is_not_null().any():
        shown = judges.drop_nulls("leniency").top_k(_MOST_ROWS, by=pl.col("leniency").abs())
        shown = shown.sort("leniency", "judge", descending=True).select("judge", "^leniency.*$")
        draw = partial(
            intervals, shown, label="judge", value="leniency", title="Leniency", reference=0
        )
        caption = "How far above the panel a judge rates a typical document."
        found.append(Chart("leniency", f"Lenient and harsh judges{view.on}", caption, draw))
    measures = view["agreement"].drop_nulls("value").select("measure", "^value.*$")
    if measures.height:
        draw = partial(intervals, measures, label="measure", value="value", title="Reliability")
        found.append(
            Chart("agreement", f"Reliability{view.on}", "1 is perfect, 0 is chance.", draw)
        )
    for scored in [one for one in each if "scores" in one][:1]:
        name = pl.when("learnt").then(pl.col("method") + ", learnt").otherwise("method")
        value = "log_rmse" if scored.facts["different_units"] else "rmse"
        rows = scored["scores"].select(f"^{value}.*$", method=name)
        draw = partial(intervals, rows, label="method", value=value, title="RMSE", zero=True)
        found.append(
            Chart("scores", f"Error against the truth{scored.on}", "Lower is better.", draw)
        )
    for repeated in [one for one in each if "answers" in one][:1]:
        rows = (
            repeated["answers"].head(_MOST_POINTS).select(pl.col("self_distance", "first").sqrt())
        )
        draw = partial(
            points,
            rows,
            x="self_distance",
            y="first",
            x_title="Distance between own answers",
            y_title="Error of the first answer",
            zero=True,
        )
        caption = "Each dot is a judge. Both axes are root mean squares."
        found.append(Chart("consistency", f"Consistency and accuracy{repeated.on}", caption, draw))
    return found
