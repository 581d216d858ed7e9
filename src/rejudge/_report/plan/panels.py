"""Showing which judge or panel is best for the money."""

from functools import partial

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report import charts
from rejudge._report.page import ANSWER, TRUST, Chart, Page, Section, Table
from rejudge._report.panel import distinct
from rejudge._report.plan.decision import Row, price
from rejudge._report.words import estimate
from rejudge._runtime.errors import counted, listed

_GIVES = {
    "labels": "should get {} of the labels right",
    "pairs": "should put {} of the pairs in the right order",
    "codes": "should score {}, counting missed and wrong codes alike (F1)",
    "ratings": "should explain {} of the differences between true ratings",
}


def panels_page(analysis: Analysis) -> Page:
    """The panel to pay for, and how it compares with the best and with one judge."""
    frame, facts = analysis.tables["panels"], analysis.diagnostics["panels"]
    best_buys = frame.filter("best_for_cost")
    shown = pl.col("^(judges|accuracy.*|rmse.*|job_cost|chosen)$")
    chart = Chart(
        "panels",
        "Cost against accuracy",
        "Each dot is the best panel for its cost. Upper left is better.",
        partial(
            charts.points,
            best_buys,
            x="job_cost",
            y="accuracy",
            x_title="Cost of the job",
            y_title="Accuracy",
            joined=True,
            y_format=".0%",
        ),
    )
    table = Table("The best panel for each cost", best_buys.select(shown), name="panels")
    alone = frame.filter(size=1).sort("observed_accuracy", descending=True, maintain_order=True)
    singles = Table(
        "Each judge alone",
        alone.select("judges", "observed_accuracy", "job_cost"),
        percent=["observed_accuracy"],
    )
    best = distinct(alone, "judges").row(0, named=True)
    trust = f"In the pilot, the best judge alone was {listed([best['judges']])}."
    scope = (
        f"{counted(facts['tried'], 'panel')} of {counted(alone.height, 'judge')}, compared on"
        f" {counted(facts['scored'], 'verified ' + facts['unit'])}. The job is"
        f" {counted(analysis.settings['documents'], facts['unit'])}."
    )
    method = [
        f"A panel answers by its {'mean' if facts['measure'] == 'ratings' else 'plain vote'}. The"
        " best of many looks better than it is, so accuracy was measured on answers that had no"
        " part in picking the panel."
    ]
    if facts["largest"] < min(alone.height, analysis.settings.get("max_judges", alone.height)) - 1:
        method.append(
            f"Panels of up to {counted(facts['largest'], 'judge')} were tried. Price fewer judges"
            " to try larger ones."
        )
    return Page(
        "Which judges to pay for",
        scope,
        method,
        [],
        lambda: ([], [Table("Panels", frame, name="panels")]),
        [
            Section(ANSWER, _advice(best_buys.to_dicts(), analysis), chart, table),
            Section(TRUST, [trust], table=singles),
        ],
    )


def _advice(rows: list[Row], analysis: Analysis) -> list[str]:
    facts, settings = analysis.diagnostics["panels"], analysis.settings

    def brief(row: Row) -> str:
        ends = (row[f"accuracy{end}"] for end in ("", "_low", "_high"))
        gives = _GIVES[facts["measure"]].format(estimate(*ends, as_percent=True))
        names = row["judges"].split(";") if row["size"] > 1 else [row["judges"]]
        who = (
            f"the panel of {listed(names, most=8)}" if len(names) > 1 else f"{listed(names)} alone"
        )
        return f"{who}, which costs {price(row['job_cost'])} and {gives}"

    chosen = next((row for row in rows if row["chosen"]), None)
    best = max(rows, key=lambda row: row["accuracy"])
    limits = " and ".join(
        f"--{name} {settings[name]:g}" for name in ("target", "budget") if name in settings
    )
    if chosen is None:
        found = [f"No panel meets {limits}. The most accurate is {brief(best)}."]
        return found + [f"The cheapest is {brief(rows[0])}."] * (
            "budget" in settings and rows[0] is not best
        )
    reason = {
        None: "No dearer panel is clearly better.",
        "target": f"It is the cheapest that meets {limits}.",
        "budget": f"It is the most accurate that meets {limits}.",
    }[facts["goal"]]
    found = [f"Pay for {brief(chosen)}. {reason}"]
    return found + [f"The most accurate is {brief(best)}."] * (best is not chosen)
