"""The charts and tables of the report on codings."""

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.code.figures import figures
from rejudge._report.code.views import (
    judge_counts,
    noun,
    overall_agreement,
    ranked_judges,
    with_interval,
)
from rejudge._report.experiment import experiment_details
from rejudge._report.page import Chart, Table

_MEANINGS = {
    "raw": "How often two judges give exactly the same coding",
    "consistency": "Codes that both of two judges chose, over those that either chose",
    "inconsistency_index": "Disagreement on codes over that of chance; 0 is perfect",
    "kappa": "Raw agreement beyond chance",
    "ac1": "Gwet's: raw agreement beyond chance, steady when one coding dominates",
    "alpha": "Krippendorff's, with codings either the same or different",
    "alpha_masi": "Krippendorff's, with a little credit for sets that overlap",
    "alpha_jaccard": "Krippendorff's, with credit for the share of codes in common",
    "alpha_pooled": "Krippendorff's on each code's yes or no, pooled over codes",
    "alpha_ordinal": "Krippendorff's, with credit for labels near in order",
    "alpha_interval": "Krippendorff's, with credit for labels near in value",
    "self_consistency": "Consistency of a judge with their own repeat",
    "self_raw": "How often a judge's repeat is exactly the same",
}
# Tables that the report shows as they are, if the analysis has them.
_PLAIN = {
    "scores": ("Merged answers against the truth", "Accuracy is the share of documents all right."),
    "modes": (
        "Modes",
        "The hit rate is the share of true codes chosen, and the false rate the share of the"
        " codebook's other codes. Codes and minutes are for one document.",
    ),
    "groups": ("Modes by group", "An empty group stands for everyone."),
    "confused": (
        "Most confused",
        "A swap is one judge choosing the first and another the second instead. Share is the part"
        " of all disagreement on the two that swaps explain.",
    ),
    "confusion": ("Each judge's confusion matrix", "The chance of each label, given the true one."),
    "review": ("What to review first", ""),
    "merged": ("The merged answer", "A fixed rule's probability is the share of the votes."),
    "calibration": ("Calibration", ""),
}


def details(analysis: Analysis) -> tuple[list[Chart], list[Table]]:
    """Agreement and judges first. Votes, documents and pairs of judges are left to --out."""
    tables = analysis.tables
    meaning = pl.col("measure").replace_strict(_MEANINGS)
    overall = overall_agreement(analysis).with_columns(meaning=meaning)
    shown = [
        Table("Agreement", overall.select("measure", *with_interval("value"), "meaning", "note")),
        _judges(analysis),
        _codes(analysis),
        *(
            Table(title, tables[name], text, name)
            for name, (title, text) in _PLAIN.items()
            if name in tables
        ),
    ]
    more_charts, more_tables = experiment_details(analysis)
    return [*figures(analysis), *more_charts], [*shown, *more_tables]


def _judges(analysis: Analysis) -> Table:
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
