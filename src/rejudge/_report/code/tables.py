"""The tables of an analysis of codings, as people read them."""

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.code.views import (
    analysts,
    judge_counts,
    noun,
    overall_agreement,
    ranked_judges,
    with_interval,
)
from rejudge._report.page import Table

_MOST_JUDGES, _AT_EACH_END = 12, 4
_MOST_MERGED_ROWS, _PRINTED = 20_000, 5
_MEANINGS = {
    "raw": "How often two judges give exactly the same coding",
    "consistency": "Codes that both of two judges chose, over those that either chose",
    "inconsistency_index": "Disagreement on codes over that of chance; 0 is perfect",
    "kappa": "Raw agreement beyond chance",
    "ac1": "Gwet's: raw agreement beyond chance, steady when one coding dominates",
    "alpha": "Krippendorff's, where two codings must match exactly",
    "alpha_masi": "Krippendorff's, with a little credit for sets that overlap",
    "alpha_jaccard": "Krippendorff's, with credit for the share of codes in common",
    "alpha_pooled": "Krippendorff's code by code: on each code's yes or no",
    "alpha_ordinal": "Krippendorff's, with credit for labels near in order",
    "alpha_interval": "Krippendorff's, with credit for labels near in value",
    "kappa_linear": "Kappa, with credit that falls with the distance between labels",
    "kappa_quadratic": "Kappa, with credit that falls with the square of that distance",
    "ac2": "Gwet's, with quadratic weights: steady when one part of the scale dominates",
    "self_consistency": "Consistency of a judge with their own repeat",
    "self_raw": "How often a judge's repeat is exactly the same",
}
# Tables that the report shows as they are, if the analysis has them.
_PLAIN = {
    "shares": ("How common each code is", "Judged share is that of the merged answer."),
    "scores": ("Merged answers against the truth", "Accuracy is the share of documents all right."),
    "modes": (
        "Each way of working",
        "Codes and minutes are for one document.",
    ),
    "groups": ("Ways of working, by group", "An empty group stands for everyone."),
    "confused": (
        "Most confused",
        "A swap is one judge choosing the first and another the second instead. Share is the part"
        " of all disagreement on the two that swaps explain.",
    ),
    "confusion": ("Each judge's confusion matrix", "The chance of each label, given the true one."),
    "calibration": ("Calibration", ""),
}


def merged(analysis: Analysis) -> Table:
    """A row for each document, or for each of its variables, with all of its codes."""
    frame, unit = analysis.tables["merged"], "code"
    keys = [name for name in ("document", "variable") if name in frame]
    if "variable" not in frame:
        unit = noun(analysis)
    rows = frame.head(_MOST_MERGED_ROWS).group_by(keys, maintain_order=True)
    # Only a model has a probability. A fixed rule's column holds the share of the votes.
    sure = "probability" if "panel_probability" in frame else "votes"
    shown = rows.agg(
        pl.col("code").drop_nulls().str.join("; ").replace("", "(none)").alias(unit),
        pl.col("probability").min().alias(sure),
        pl.col("tied").any(),
    )
    numbers = shown["document"].cast(pl.Int64, strict=False)
    shown = shown if numbers.null_count() else shown.sort(numbers, maintain_order=True)
    caption = "Where a document has several codes, the percentage is for its weakest."
    return Table(
        "The merged answer",
        shown if shown["tied"].any() else shown.drop("tied"),
        caption if unit == "code" and shown.height < min(frame.height, _MOST_MERGED_ROWS) else "",
        "merged",
        [sure],
        _PRINTED,
        total=frame.select(pl.struct(keys).n_unique()).item(),
    )


def judges_in_brief(analysis: Analysis) -> Table:
    """Everyone, or those who are most surely good and most surely poor."""
    judges, single = analysts(analysis), analysis.diagnostics["single_label"]
    title = "Judges, against the truth" if "scores" in analysis.tables else "Judges, by estimate"
    if "family" in judges:
        judges = judges.with_columns(pl.when(pl.col("family").is_duplicated()).then("family"))
    if judges.height > _MOST_JUDGES:
        rest = judges.slice(_AT_EACH_END).drop_nulls("hit_rate_high")
        worst = rest.sort("hit_rate_high", descending=True, maintain_order=True).tail(_AT_EACH_END)
        title += f": the most surely good and poor of {judges.height:,}"
        judges = pl.concat([judges.head(_AT_EACH_END), worst])
    rates = with_interval("hit_rate") + ([] if single else ["false_rate"])
    frame = judges.select("judge", *judge_counts(analysis), *rates, "^family$")
    hit = "right" if single else "true_codes_found"
    frame = frame.rename(lambda name: name.replace("hit_rate", hit))
    return Table(title, frame, name="judges", percent=[hit, "false_rate"])


def review(analysis: Analysis) -> Table | None:
    """The documents in doubt, the most doubtful first."""
    frame = analysis.tables["review"].filter(pl.col("expected_errors") > 0)
    shown = frame.select("^(document|variable|expected_errors|doubtful_code)$")
    if "variable" in shown:
        shown = shown.sort("expected_errors", descending=True, maintain_order=True)
    table = Table("What to review first", shown, name="review", printed=_PRINTED)
    return table if shown.height else None


def agreement(analysis: Analysis) -> Table:
    """Every overall measure, with what it means."""
    overall = overall_agreement(analysis)
    meaning = pl.col("measure").replace_strict(_MEANINGS).alias("meaning")
    frame = overall.select("measure", *with_interval("value"), meaning, "note")
    return Table("Agreement", frame, name="agreement")


def all_tables(analysis: Analysis) -> list[Table]:
    """Agreement and judges first. Votes, documents and pairs of judges are left to --out."""
    return [agreement(analysis), _judges_in_full(analysis), _codes(analysis), *plain(analysis)]


def _judges_in_full(analysis: Analysis) -> Table:
    measure = "raw" if analysis.diagnostics["single_label"] else "consistency"
    columns = with_interval("hit_rate", "false_rate", f"peer_{measure}", f"self_{measure}")
    reviews = ["reviews"] if analysis.diagnostics["reviews"] else []
    frame = ranked_judges(analysis).select(
        "judge", *judge_counts(analysis), *reviews, *columns, "minutes"
    )
    caption = "Peer is agreement with other judges, and self with the judge's own repeats."
    return Table("Judges", frame, caption, "judges")


def _codes(analysis: Analysis) -> Table:
    codes = analysis.tables["codes"].drop_nulls("code")
    frame = codes.select("code", "documents", "merged_documents")
    for measure in ("consistency", "alpha"):
        names = dict(zip(with_interval("value"), with_interval(measure), strict=True))
        values = analysis.tables["agreement"].filter(measure=measure).select("code", *names)
        frame = frame.join(values.rename(names), "code", "left", maintain_order="left")
    if "hit_rate" in codes.columns:
        frame = frame.hstack(codes.select(with_interval("hit_rate", "false_rate")))
    frame = frame.sort("documents", descending=True, maintain_order=True)
    caption = (
        "Documents are those on which any judge chose it. The other measures are in agreement."
    )
    return Table(f"Each {noun(analysis)}", frame, caption, "codes")


def plain(analysis: Analysis) -> list[Table]:
    """Those that are shown as they are."""
    return [
        Table(title, analysis.tables[name], text, name)
        for name, (title, text) in _PLAIN.items()
        if name in analysis.tables
    ]
