"""What `rejudge convert` shows."""

from functools import partial

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report import charts
from rejudge._report.names import shortened
from rejudge._report.page import NEXT, Chart, Page, Section, Table
from rejudge._runtime.errors import counted, listed

_MOST_DRAWN, _MOST_NAMED, _LONGEST_NAME = 30, 5, 70
_NAMED = {
    "rankings": ("question", "judge", "item"),
    "codings": ("document", "judge", "code"),
    "ratings": ("document", "judge"),
}
_CARRIED = {
    "shown": "the order shown",
    "seconds": "the time spent",
    "reviews": "who reviewed whom",
    "batch": "batches",
    "date": "dates",
    "length": "lengths",
    "adaptive": "which were asked for because of earlier answers",
}


def page(analysis: Analysis) -> Page:
    """The names that were found, so that a misreading is plain at a glance, and the first rows."""
    kind, to = analysis.settings["as"], analysis.settings["to"]
    frame = analysis.tables[kind]
    key = [
        *_NAMED[kind][:2],
        "repeat",
        *(name for name in ("reviews", "system", "variable") if name in frame),
    ]
    judgments = frame.select(pl.col("judge", "repeat").filter(_starts_run(*key)))
    repeats = judgments.filter(pl.col("repeat") > 1).height
    findings = [
        _names(frame[name]) for name in (*_NAMED[kind], "system", "variable") if name in frame
    ]
    if "rating" in frame:
        ends = frame["rating"].sort()[[0, -1]]
        findings.append(f"The ratings run from {ends[0]:g} to {ends[1]:g}.")
    if carried := [words for column, words in _CARRIED.items() if column in frame]:
        findings.append(f"Also read: {', '.join(carried)}.")
    if "truth" in analysis.tables:
        covered = counted(analysis.tables["truth"][key[0]].n_unique(), key[0])
        findings.append(f"It has gold answers for {covered}; --out DIR writes them to truth.csv.")
    written = f"Wrote the tidy table to {to}." if to else "--to FILE writes the tidy table."
    tables = [Table(name.title(), table, name=name) for name, table in analysis.tables.items()]
    return Page(
        title=f"Read as {kind}",
        scope=f"{counted(judgments.height, kind[:-1])} in {counted(frame.height, 'row')}"
        + (f", counting {counted(repeats, 'repeat')}." if repeats else "."),
        sections=[
            Section("What was read", findings, _chart(judgments, kind), tables[0]),
            Section(NEXT, [f"Check that these are the names that you expect. {written}"]),
        ],
        findings=[],
        highlights=[],
        details=lambda: ([], tables[1:]),
    )


def _starts_run(*columns: str) -> pl.Expr:
    """A tidy table is sorted, so this finds its judgments in far less memory than `unique`."""
    differs = (pl.col(name).ne_missing(pl.col(name).shift()) for name in columns)
    return pl.any_horizontal(differs)


def _names(column: pl.Series) -> str:
    names = column.to_frame().filter(_starts_run(column.name)).to_series().drop_nulls().unique()
    shown = shortened(map(str, names.bottom_k(_MOST_NAMED).sort()), _LONGEST_NAME).values()
    return f"{counted(len(names), column.name)}: {listed(shown, len(names)) or 'none chosen'}."


def _chart(judgments: pl.DataFrame, kind: str) -> Chart:
    counts = judgments.group_by("judge").agg(count=pl.len())
    counts = counts.sort("count", "judge", descending=[True, False]).head(_MOST_DRAWN)
    return Chart(
        "judges",
        "The busiest judges",
        f"The {kind} that each gave, repeats included.",
        partial(
            charts.intervals, counts, label="judge", value="count", title=kind.title(), zero=True
        ),
    )
