"""What `rejudge next` shows."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report import charts
from rejudge._report.page import NEXT, Chart, Page, Section, Table
from rejudge._report.words import number, percent
from rejudge._runtime.errors import counted

_ACTIONS = {
    "new": ("from a judge who has not seen it", "from judges who have not seen them"),
    "repeat": ("repeat", "repeats"),
    "review": ("review", "reviews"),
}


def page(analysis: Analysis) -> Page:
    """What to buy and what it should do, then the sample to verify."""
    facts, tables = analysis.diagnostics, analysis.tables
    sections = []
    if "assignments" in tables:
        sections.append(_judgments(analysis))
    if "verify" in tables:
        sections.append(_sample(tables["verify"], facts["unit"]))
    scope = (
        f"{counted(facts['units'], facts['unit'])} and {counted(facts['judges'], 'judge')} so far."
    )
    every = [Table(name.capitalize(), frame, name=name) for name, frame in tables.items()]
    return Page("What to ask next", scope, [], [], lambda: ([], every), sections)


def _judgments(analysis: Analysis) -> Section:
    facts, rows = analysis.diagnostics, analysis.tables["assignments"]
    if rows.is_empty():
        return Section(
            NEXT,
            [
                "Nothing is left to ask: every answer is verified, or the judges who can be asked"
                " have answered as often as --most-repeats allows."
            ],
        )
    chart = Chart(
        "gain",
        "What the next judgments should do",
        "The best buys come first, so the line flattens.",
        partial(
            charts.points,
            analysis.tables["gain"],
            x="judgments",
            y="expected_errors",
            x_title="Further judgments",
            y_title=facts["measure"].capitalize(),
            joined=True,
            zero=True,
        ),
    )
    shown = rows.drop(
        name for name in ("repeat", "reviews", "adaptive") if name in rows
    ).with_columns(pl.col("judge").fill_null("anyone new"))
    table = Table(
        "The best buys", shown, "Gain is the error that each should remove.", "assignments"
    )
    return Section(
        NEXT, [_advice(rows, facts), _effect(rows, facts, analysis.settings)], chart, table
    )


def _advice(rows: pl.DataFrame, facts: Mapping[str, Any]) -> str:
    if facts["enough"]:
        return (
            "More judgments would hardly help: even the best one should remove less than a"
            " hundredth of an error. Stop, or check these judges"
            " against a verified sample, which --verify draws."
        )
    counts = {action: int((rows["action"] == action).sum()) for action in _ACTIONS}
    parts = [f"{n:,} {_ACTIONS[action][n > 1]}" for action, n in counts.items() if n]
    unit = facts["unit"]
    text = (
        f"Ask for the {counted(rows.height, 'judgment')} in the table assignments, on"
        f" {counted(rows[unit].n_unique(), unit)}: {', '.join(parts)}."
    )
    if facts["worthwhile"] < rows.height:
        text += f" Only {facts['worthwhile']:,} of them would help much."
    return text


def _effect(rows: pl.DataFrame, facts: Mapping[str, Any], settings: Mapping[str, Any]) -> str:
    now, then = facts["expected_errors"], facts["expected_errors_after"]
    share = percent(1 - then / now) if now else "none"
    text = (
        f"{'They' if rows.height > 1 else 'It'} should remove {share}"
        f" of the expected {facts['measure']}: from {number(now)} to {number(then)}. No judge"
        " can remove mistakes that all share, so those are not counted."
    )
    if rows.height < settings["count"]:
        text += " No more can be asked of these judges."
    if not facts["enough"]:
        text += " Keep the column adaptive beside the answers."
    return text


def _sample(rows: pl.DataFrame, unit: str) -> Section:
    findings = [
        f"Verify the {counted(rows.height, unit)} in the table verify, all of them. They were drawn"
        f" at random, each with a chance of {percent(rows['sampled'][0])}. Give the answers as"
        " --truth.",
    ]
    return Section("What to verify", findings, table=Table("The sample", rows, name="verify"))
