"""What `rejudge simulate` shows."""

from functools import partial

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report import charts
from rejudge._report.page import Chart, Page, Table
from rejudge._runtime.errors import counted

_MOST_DRAWN = 30


def page(analysis: Analysis) -> Page:
    """What was made, and how to analyse it."""
    kind = analysis.settings["kind"]
    frame = analysis.tables[kind]
    units = ("question", "item", "judge") if kind == "rankings" else ("document", "code", "judge")
    sizes = ", ".join(counted(frame[unit].drop_nulls().n_unique(), unit) for unit in units)
    verb = "rank" if kind == "rankings" else "code"
    tables = [Table(name.title(), table, name=name) for name, table in analysis.tables.items()]
    return Page(
        title=f"Simulated {kind}",
        scope=f"{sizes}; {counted(frame.height, 'row')}.",
        findings=[
            "Everything here is simulated: no person or model gave these judgments.",
            f"--out DIR writes {kind}.csv, truth.csv and judges.csv. To analyse them:"
            f" rejudge {verb} DIR/{kind}.csv --truth DIR/truth.csv",
        ],
        highlights=tables[:1],
        details=lambda: ([_chart(analysis)], tables),
    )


def _chart(analysis: Analysis) -> Chart:
    if analysis.settings["kind"] == "rankings":
        judges = analysis.tables["judges"].head(_MOST_DRAWN)
        axes = {"x": "noise", "y": "bias", "x_title": "Noise", "y_title": "Stable bias"}
        return Chart(
            "judges",
            "The judges as they really are",
            "In standard deviations of the items' true locations.",
            lambda: charts.points(judges, label="judge", joined=False, zero=True, **axes),
        )
    counts = analysis.tables["truth"].drop_nulls().group_by("code").agg(documents=pl.len())
    counts = counts.sort("documents", "code", descending=[True, False]).head(_MOST_DRAWN)
    return Chart(
        "codes",
        "The commonest true codes",
        "A few codes are common, and most are rare.",
        partial(charts.intervals, counts, label="code", value="documents", title="Documents"),
    )
