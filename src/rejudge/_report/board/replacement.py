"""Whether a judge could stand in for the reference judges."""

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.charts.rows import dots, ends
from rejudge._report.page import Chart, Section, Table
from rejudge._report.panel import distinct
from rejudge._report.words import estimate, percent
from rejudge._runtime.errors import listed, quoted

_HEADING = "Who could replace the reference judges"
_MOST_VARIABLES = 6
_SHARES = ("winning_rate", "advantage", "guessing")


def replacement_sections(analysis: Analysis) -> list[Section]:
    """One section, if anyone could be tested."""
    if "replacement" not in analysis.tables:
        return []
    tested = distinct(_best_first(analysis), "judge").drop_nulls("passes")
    if not tested.height:
        return []
    parts = tested.partition_by("variable") if "variable" in tested.columns else [tested]
    found = [_finding(part, analysis.settings["epsilon"]) for part in parts[:_MOST_VARIABLES]]
    if analysis.diagnostics["truth_not_random"]:
        found = ["What the reference judges saw is no random sample, so this test cannot say."]
    table = Table("Replacement test", tested.drop("note"), name="replacement", percent=_SHARES)
    shown, cut = ends(parts[0], "judges")
    title = "As close to the others as a reference judge"
    chart = Chart(
        "replacement",
        "Each judge beside the reference judges",
        f"Further right is better. A tie counts for the judge.{cut}",
        dots(shown, "judge", "advantage", title, zero=True, number_format="%"),
    )
    return [Section(_HEADING, found, chart, table)]


def replacement_details(analysis: Analysis) -> list[Table]:
    """The whole table, for the report."""
    if "replacement" not in analysis.tables:
        return []
    caption = (
        "Each reference judge is left out in turn. Advantage is how often the judge is at least as"
        " close to the others as that one is. The winning rate is the share of them whose lead is"
        f" shown to be under {analysis.settings['epsilon']:g}, and a half passes if the"
        " advantage is also clearly above that of guessing."
    )
    return [Table("Replacement test", _best_first(analysis), caption, "replacement")]


def _best_first(analysis: Analysis) -> pl.DataFrame:
    frame = analysis.tables["replacement"]
    order = [name for name in ("variable", "advantage") if name in frame.columns]
    descending = [name == "advantage" for name in order]
    return frame.sort(order, descending=descending, nulls_last=True, maintain_order=True)


def _finding(tested: pl.DataFrame, epsilon: float) -> str:
    passing, best = tested.filter("passes")["judge"], tested.row(0, named=True)
    on = f" on {quoted(best['variable'])}" if "variable" in best else ""
    who = f"{listed(passing, len(passing))} could" if len(passing) else "No judge is shown fit to"
    share = estimate(
        best["advantage"], best["advantage_low"], best["advantage_high"], as_percent=True
    )
    guess = best.get("guessing")
    against = "" if guess is None else f", where guessing gets {percent(guess)}"
    return (
        f"{who} replace a reference judge{on}, allowing those a lead of {epsilon:g}."
        f" {quoted(best['judge'])} is at least as close to the others as one of them is, {share} of"
        f" the time{against}."
    )
