"""What `rejudge simulate` shows."""

from functools import partial

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report import charts
from rejudge._report.page import NEXT, Chart, Page, Section, Table
from rejudge._runtime.errors import counted

_MOST_DRAWN = 30
_COUNTED = ("question", "item", "document", "system", "variable", "code", "judge")


def page(analysis: Analysis) -> Page:
    """What was made, and how to analyse it."""
    kind = analysis.settings["kind"]
    frame = analysis.tables[kind]
    units = [unit for unit in _COUNTED if unit in frame.columns]
    sizes = ", ".join(counted(frame[unit].drop_nulls().n_unique(), unit) for unit in units)
    verb = analysis.diagnostics["command"]
    tables = [Table(name.title(), table, name=name) for name, table in analysis.tables.items()]
    made = "Everything here is simulated: no person or model gave these judgments."
    step = (
        f"--out DIR writes {kind}.csv, truth.csv and judges.csv. To analyse them:"
        f" rejudge {verb} DIR/{kind}.csv --truth DIR/truth.csv"
    )
    return Page(
        title=f"Simulated {kind}",
        scope=f"{sizes}; {counted(frame.height, 'row')}.",
        sections=[
            Section("What was made", [made], _chart(analysis), tables[0]),
            Section(NEXT, [step]),
        ],
        findings=[],
        highlights=[],
        details=lambda: ([], tables[1:]),
    )


def _chart(analysis: Analysis) -> Chart:
    if "noise" in analysis.tables["judges"].columns:
        judges = analysis.tables["judges"].head(_MOST_DRAWN)
        axes = {"x": "noise", "y": "bias", "x_title": "Noise", "y_title": "Stable bias"}
        return Chart(
            "judges",
            "The judges as they really are",
            "In points of a rating, or in standard deviations of ranked items.",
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
