"""The part of a codings report that compares groups of judges and looks for drift."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report import charts
from rejudge._report.page import Chart, Table
from rejudge._report.words import number, percent, said
from rejudge._runtime.errors import listed, quoted

_MOST_FINDINGS = 2
_MOST_BATCHES, _WIDEST_BATCH = 60, 120


def experiment_findings(analysis: Analysis) -> list[str]:
    """A sentence for each of the first attributes, and one if there is no drift."""
    tables, findings = analysis.tables, []
    if "anova" in tables:
        tests = tables["anova"].filter(pl.col("role") == "analyst")
        leading = tests.unique("attribute", keep="first", maintain_order=True).head(_MOST_FINDINGS)
        findings += [_difference(test, analysis) for test in leading.to_dicts()]
    if "control" in tables and tables["control"]["drift"].is_not_null().any():
        batches = tables["control"]
        if not batches["drift"].any():
            findings.append(f"Agreement shows no drift over {batches.height:,} batches.")
    return findings


def experiment_details(analysis: Analysis) -> tuple[list[Chart], list[Table]]:
    """The control chart, and both tables."""
    drawn, shown = [], []
    if "anova" in analysis.tables:
        caption = (
            "Documents and judges are both treated as samples. A rate here is the mean over"
            " codings, and the last columns say how much it varies with each source."
        )
        shown.append(Table("Analysis of variance", analysis.tables["anova"], caption, "anova"))
    if "control" in analysis.tables:
        control = analysis.tables["control"]
        shown.append(Table("Consistency by batch", control, name="control"))
        if control["drift"].is_not_null().any():
            caption = "The grey band holds what chance alone allows. Orange batches have drifted."
            if control.height > _MOST_BATCHES:
                caption += f" These are the last {_MOST_BATCHES} batches."
            build = partial(_control_chart, control.tail(_MOST_BATCHES))
            drawn.append(Chart("control", "Consistency by batch", caption, build))
    return drawn, shown


def _difference(test: dict[str, Any], analysis: Analysis) -> str:
    attribute, measure = quoted(test["attribute"]), test["measure"].replace("_", " ")
    if test["p_value"] is None:
        return f"The effect of {attribute} on analysts' {measure} cannot be tested: {test['note']}."
    verdict = "makes a" if test["p_value"] < 1 - analysis.settings["level"] else "makes no clear"
    chance = "p < 0.001" if test["p_value"] < 0.001 else f"p = {number(test['p_value'])}"
    size = ""
    if test["contrast"] is not None:
        gap = said(test, "difference")
        size = f"{test['contrast']} is {gap}, "
    return f"{attribute} {verdict} difference to analysts' {measure}: {size}{chance}."


def drift(analysis: Analysis) -> Iterator[str]:
    """What to do, if agreement moved further in some batches than chance allows."""
    if "control" not in analysis.tables:
        return
    drifted = analysis.tables["control"].filter("drift")
    if drifted.height:
        span = " to ".join(dict.fromkeys(map(percent, drifted["consistency"].sort()[[0, -1]])))
        yield (
            "Look for a change of judges, documents or instructions in"
            f" {listed(drifted['batch'], most=3)}: agreement drifted to {span} there, from the"
            f" usual {percent(drifted['centre'][0])}."
        )


def _control_chart(control: pl.DataFrame) -> Any:
    import altair as alt

    batches = control["batch"].cast(pl.String)
    names = batches.replace(charts.fitted(batches, _WIDEST_BATCH))
    chart = charts.base(control.with_columns(names)).encode(
        x=alt.X("batch:O", sort=None, title=None, axis=alt.Axis(labelAngle=-90, labelOverlap=True))
    )
    height = alt.Y("consistency:Q", title="Consistency", scale=alt.Scale(zero=False, padding=10))
    flags = alt.Scale(domain=[False, True], range=charts.COLOURS[:2])
    return alt.layer(
        chart.mark_bar(color=charts.BAND).encode(
            x=alt.X("batch:O", sort=None, scale=alt.Scale(paddingInner=0)),
            y=alt.Y("lower_limit:Q", title="Consistency"),
            y2="upper_limit:Q",
        ),
        chart.mark_line(color=charts.GREY, strokeDash=[4, 4]).encode(y="centre:Q"),
        chart.mark_line(color=charts.COLOURS[0], strokeWidth=1.5).encode(y=height),
        chart.mark_point(filled=True, size=70, opacity=1).encode(
            y=height, color=alt.Color("drift:N", scale=flags, legend=None)
        ),
    ).properties(width=charts.PLOT_WIDTH, height=240)
