"""What `rejudge search` shows."""

from functools import partial
from typing import Any

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report import charts
from rejudge._report.page import ANSWER, NEXT, Chart, Page, Section, Table
from rejudge._report.plan.modes import mode_name
from rejudge._report.words import number, percent, said
from rejudge._runtime.errors import counted, quoted

_CHARTED_MODES = ("single", "reviewed", "reconciled", "union-2", "majority-3", "union-3")
_NEXT_STEP = "To weigh these errors against the cost of the work, run rejudge plan."
_MODELS = {
    "recall_independent": "independent errors",
    "recall_forecast": "forecast with dependence",
    "recall_line": "least-squares line",
}


def page(analysis: Analysis) -> Page:
    """The findings, then the modes side by side, then one judge's recall by length of search."""
    tables, facts = analysis.tables, analysis.diagnostics
    rates = tables["rates"]
    first = rates["mode"][0]
    searches = counted(facts["searches"], "search", "searches")
    if analysis.settings["queries"] == "drawn":
        searches += " drawn from the true codes"
    scope = (
        f"{searches}, on {counted(facts['documents_with_truth'], 'document')} with a truth."
        f" Counts are for one search of {counted(analysis.settings['documents'], 'document')}."
    )
    findings = [
        _length(_of(tables["retrieval"], first)),
        _dependence(_of(tables["independence"], first).row(0, named=True)),
        _worst_search(analysis, first),
        _comparison(_of(tables["comparison"], first)) if "comparison" in tables else "",
    ]
    per_search = pl.col("^(recall|missed_per_search|false_per_search).*$")
    by_length = pl.col("^recall(_low|_high|_independent|_forecast)?$")
    caption = "Recall is the share of the documents that a search should find, and does."
    modes = Table("Ways of coding", rates.select("mode", per_search), caption, "rates")
    highlights = [
        Table(
            f"Recall by number of codes, for {first}",
            _of(tables["retrieval"], first).select("codes", "searches", by_length),
            name="retrieval",
        ),
    ]
    (chart, *others), every = _details(analysis, first)
    return Page(
        "What coding errors do to searches",
        scope,
        [finding for finding in findings if finding],
        highlights,
        lambda: (others, every),
        [Section(ANSWER, _cost_of_errors(rates), chart, modes), Section(NEXT, [_NEXT_STEP])],
    )


def _of(frame: pl.DataFrame, mode: str) -> pl.DataFrame:
    return frame.filter(pl.col("mode") == mode)


def _recall(row: dict[str, Any]) -> str:
    return said(row, "recall", as_percent=True)


def _errors(row: dict[str, Any]) -> str:
    missed, false = number(row["missed_per_search"]), number(row["false_per_search"])
    return f"misses {missed} documents and brings {false} wrong ones"


def _cost_of_errors(rates: pl.DataFrame) -> list[str]:
    first = rates.row(0, named=True)
    lead = "With one judge a document" if first["mode"] == "single" else f"With {first['mode']}"
    if first["recall"] is None:
        false = number(first["false_per_search"])
        return [f"No document meets any search. {lead}, a search brings {false} wrong documents."]
    found = [
        f"{lead}, a search finds {_recall(first)} of the documents that it should: it"
        f" {_errors(first)}."
    ]
    best = rates.drop_nulls("recall").sort("recall", descending=True, maintain_order=True)
    if (row := best.row(0, named=True))["recall"] > first["recall"]:
        found.append(f"{mode_name(row['mode'])} finds the most, {_recall(row)}: it {_errors(row)}.")
    return found


def _length(retrieval: pl.DataFrame) -> str:
    """The longest searches that the documents say much about."""
    rows = retrieval.drop_nulls("recall")
    rows = rows.filter(
        (pl.col("recall_high") - pl.col("recall_low") < 0.3) | (pl.int_range(pl.len()) == 0)
    )
    if rows.height < 2:
        return ""
    short, long = rows.row(0, named=True), rows.row(-1, named=True)
    return (
        f"With one judge, searches find {percent(short['recall'])} when they have"
        f" {counted(short['codes'], 'code')} and {_recall(long)} with {long['codes']}, where"
        f" independent errors would give {percent(long['recall_independent'])} and the forecast"
        f" with dependence gives {percent(long['recall_forecast'])}."
    )


def _dependence(row: dict[str, Any]) -> str:
    if row["p_value"] is None:
        return ""
    chance = "p < 0.001" if row["p_value"] < 0.001 else f"p = {row['p_value']:.3f}"
    lead = "Misses may well be independent"
    if row["p_value"] < 0.05:
        slight = row["pair_recall"] < 1.05 * row["pair_recall_independent"]
        lead = "Misses come together" + (", though only slightly" if slight else "")
    return (
        f"{lead}: one judge finds both of two true codes {percent(row['pair_recall'])} of the time,"
        f" against {percent(row['pair_recall_independent'])} if each were found on its own"
        f" ({chance})."
    )


def _worst_search(analysis: Analysis, mode: str) -> str:
    rows = _of(analysis.tables["searches"], mode).sort(
        "missed", descending=True, maintain_order=True
    )
    if analysis.settings["queries"] == "drawn" or rows.height < 2 or rows["missed"][0] == 0:
        return ""
    row = rows.row(0, named=True)
    return (
        f"The search that loses most is {quoted(row['query'])}: {number(row['missed'])} documents"
        f" missed, and {_recall(row)} found."
    )


def _comparison(comparison: pl.DataFrame) -> str:
    rows = comparison.drop_nulls("difference_low")
    if rows.is_empty():
        return ""
    apart = rows.filter((pl.col("difference_low") > 0) | (pl.col("difference_high") < 0))
    row = (rows if apart.is_empty() else apart).sort(pl.col("difference").abs()).row(-1, named=True)
    lead = (
        "Searches drawn from the true codes differ from yours in recall by no more than chance"
        if apart.is_empty()
        else "Searches drawn from the true codes do not stand in for yours"
    )
    return (
        f"{lead}: at {counted(row['codes'], 'code')}, yours find {percent(row['recall_given'])} and"
        f" drawn ones {percent(row['recall_drawn'])}."
    )


def _details(analysis: Analysis, first: str) -> tuple[list[Chart], list[Table]]:
    tables = analysis.tables
    retrieval = tables["retrieval"].drop_nulls("recall")
    by_length = partial(
        charts.points, x="codes", x_title="Codes in the search", joined=True, y_format=".0%"
    )
    shown = [
        Chart(
            "recall",
            "Recall by number of codes",
            "The share of the relevant documents that a search finds.",
            partial(
                by_length,
                retrieval.filter(pl.col("mode").is_in(_CHARTED_MODES)),
                y="recall",
                y_title="Recall",
                colour="mode",
            ),
        ),
        Chart(
            "models",
            f"Observed recall against the models, for {first}",
            "The forecast is fitted to single codes and pairs only.",
            partial(
                by_length, _models(analysis, first), y="recall", y_title="Recall", colour="kind"
            ),
        ),
    ]
    trade_off = Chart(
        "errors",
        "Missed documents against wrong ones",
        "For one search of the whole collection. Lower left is better.",
        partial(
            charts.points,
            tables["rates"],
            x="false_per_search",
            y="missed_per_search",
            x_title="Wrong documents a search",
            y_title="Missed documents a search",
            label="mode",
            zero=True,
        ),
    )
    return [*(shown if retrieval.height else []), trade_off], _tables(analysis)


def _models(analysis: Analysis, mode: str) -> pl.DataFrame:
    rows = _of(analysis.tables["retrieval"], mode)
    parts = [rows.select("codes", "recall", "recall_low", "recall_high", kind=pl.lit("observed"))]
    parts += [
        rows.select("codes", recall=name, kind=pl.lit(kind)) for name, kind in _MODELS.items()
    ]
    if analysis.settings["queries"] == "drawn":
        joint = _of(analysis.tables["joint"], mode)
        parts.append(joint.select("codes", recall="probability", kind=pl.lit("joint probability")))
    return pl.concat(parts, how="diagonal").drop_nulls("recall")


def _tables(analysis: Analysis) -> list[Table]:
    tables = analysis.tables
    retrieval = tables["retrieval"]
    keys = ("mode", "codes", "searches")
    counts = pl.col("^(correct|missed|false_drops).*$")
    searches = tables["searches"].drop("searches", "false_drops_independent")
    shown = [
        Table(
            "Modes",
            tables["rates"].drop(pl.selectors.starts_with("correct", "hit_rate", "false_rate")),
            "Over all the searches. rejudge plan --rates reads this table.",
            "rates",
        ),
        Table("Recall", retrieval.select(*keys, pl.col("^recall.*$"), "note"), "", "retrieval"),
        Table("Documents a search", retrieval.select(*keys, counts), "", "retrieval"),
        Table(
            "Joint probabilities",
            tables["joint"].drop_nulls("probability"),
            "How often the file holds all of several true codes of a document.",
            "joint",
        ),
        Table(
            "Independence",
            tables["independence"],
            "A small p value says that misses come together. The line is recall = intercept times"
            " factor to the power of the number of codes.",
            "independence",
        ),
        Table(
            "Searches",
            searches.sort(pl.col("mode").rle_id(), -pl.col("missed"), maintain_order=True),
            "Within a mode, those that miss most come first.",
            "searches",
        ),
    ]
    if "comparison" in tables:
        shown.append(Table("Your searches and drawn ones", tables["comparison"], name="comparison"))
    return shown
