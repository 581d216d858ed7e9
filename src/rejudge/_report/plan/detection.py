"""Showing how many prompts a comparison of systems needs."""

from functools import partial

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report import charts
from rejudge._report.page import ANSWER, NEXT, Chart, Page, Section, Table
from rejudge._report.panel import distinct
from rejudge._report.plan.decision import Row
from rejudge._report.words import percent
from rejudge._runtime.errors import counted, quoted

_LONGEST_IN_PAIR = 24
_MOST_CHARTED = 30


def detection_page(analysis: Analysis) -> Page:
    """What the two leaders need, and then the hardest pair."""
    frame, facts, settings = analysis.tables["detection"], analysis.diagnostics, analysis.settings
    column = "verified" if "verified" in frame else "prompts"
    rows = distinct(frame, "item", "other").drop_nulls(column).to_dicts() or frame.to_dicts()
    first, hardest = rows[0], max(rows, key=lambda row: row[column] or 0)
    answer = [
        f"To show a difference of {settings['detect']:g} in score between {_pair(first)}, you need"
        f" {_needs(first)}. A real difference of that size would then show"
        f" {percent(facts['power'])} of the time."
    ]
    if hardest is not first:
        answer.append(f"The hardest neighbours, {_pair(hardest)}, need {_needs(hardest)}.")
    names = [name for name in ("variable", "item", "other") if name in frame]
    shown = distinct(frame.head(_MOST_CHARTED), "item", "other", width=_LONGEST_IN_PAIR)
    labelled = shown.with_columns(pair=pl.concat_str(names, separator=" / "))
    title = "Verified prompts" if column == "verified" else "Prompts"
    chart = Chart(
        "detection",
        f"{title} needed",
        "For each system and the next on the leaderboard. Lines are intervals.",
        partial(charts.intervals, labelled, label="pair", value=column, title=title, zero=True),
    )
    table = Table("What each pair needs", frame, name="detection")
    verified = f", {facts['verified']:,} of them verified" if facts["verified"] else ""
    return Page(
        "How many prompts",
        f"A pilot of {counted(facts['prompts'], 'prompt')}{verified}. New prompts are taken to be"
        " judged as these were.",
        [],
        [],
        lambda: ([], []),
        [Section(ANSWER, answer, chart, table), Section(NEXT, _steps(first, analysis))],
    )


def _pair(row: Row) -> str:
    on = f" on {quoted(row['variable'])}" if "variable" in row else ""
    return f"{quoted(row['item'])} and {quoted(row['other'])}{on}"


def _needs(row: Row) -> str:
    def ranged(name: str) -> str:
        return f"{row[name]:,} ({row[name + '_low']:,} to {row[name + '_high']:,})"

    if row.get("verified") is not None:
        return f"{ranged('verified')} verified prompts, among {row['prompts']:,} that are judged"
    return f"{ranged('prompts')} prompts" if row.get("prompts_low") else "an unknown number"


def _steps(row: Row, analysis: Analysis) -> list[str]:
    facts, more = analysis.diagnostics, []
    if (prompts := (row["prompts"] or 0) - facts["prompts"]) > 0:
        more.append(f"judge {counted(prompts, 'more prompt')}")
    if (verified := (row.get("verified") or 0) - facts["verified"]) > 0:
        more.append(f"verify {verified:,} more, drawn at random")
    steps = [f"For the first pair, {' and '.join(more) or 'the pilot is already enough'}."]
    if row.get("verified") == row["prompts"]:
        steps.append("More judged prompts may save some verifying; --documents tries a number.")
    if not facts["verified"] and not analysis.settings["opinion"]:
        steps.append(
            "That shows only what these judges prefer. Verify 20 or more random prompts and give"
            " them with --truth, to learn how many must be verified."
        )
    return steps
