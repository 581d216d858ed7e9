"""What the terminal and the report show of an analysis of codings."""

from functools import partial

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.code.figures import figures, variable_figures
from rejudge._report.code.findings import findings, variable_findings
from rejudge._report.code.views import (
    KING_MODES,
    analysts,
    judge_counts,
    noun,
    overall_agreement,
    ranked_judges,
    with_interval,
)
from rejudge._report.experiment import experiment_details
from rejudge._report.page import Chart, Page, Table
from rejudge._runtime.errors import counted

_RATES = with_interval("hit_rate", "false_rate")
_MOST_JUDGES = 12
_AT_EACH_END = 4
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


def page(analysis: Analysis) -> Page:
    """The findings, then agreement, the modes and the judges in a few rows each."""
    if "reliability" in analysis.tables:
        return _variables_page(analysis)
    agreement = overall_agreement(analysis).drop_nulls("value").drop("note")
    highlights = [Table("Agreement", agreement, name="agreement")]
    if "modes" in analysis.tables and not analysis.diagnostics["single_label"]:
        modes = analysis.tables["modes"].filter(pl.col("mode").is_in(KING_MODES))
        highlights.append(Table("Modes", modes.select("mode", *_RATES, "minutes")))
    return Page(
        title="Agreement, merged answer and judges",
        scope=_scope(analysis),
        findings=findings(analysis),
        highlights=[*highlights, _judges(analysis)],
        details=partial(_details, analysis),
    )


def _variables_page(analysis: Analysis) -> Page:
    facts, frame = analysis.diagnostics, analysis.tables["reliability"]
    caption = "Measure names the alpha that fits the variable. Raw, kappa and ac1 are nominal."
    brief = frame.select(
        "variable", "documents", "raw", "kappa", *with_interval("alpha"), "measure"
    )
    judges = analysis.tables["judges"].select("variable", "judge", "documents", *_RATES)
    return Page(
        title="Reliability of each variable",
        scope=(
            f"{counted(frame.height, 'variable')}, {counted(facts['documents'], 'document')} and"
            f" {counted(facts['judges'], 'judge')}."
        ),
        findings=variable_findings(analysis),
        highlights=[Table("Reliability", brief, name="reliability")],
        details=lambda: (
            variable_figures(analysis),
            [
                Table("Reliability", frame, caption, "reliability"),
                Table("Judges", judges, name="judges"),
                *_plain_tables(analysis),
            ],
        ),
    )


def _scope(analysis: Analysis) -> str:
    facts = analysis.diagnostics
    scope = (
        f"{counted(facts['documents'], 'document')}, {counted(facts['judges'], 'judge')} and"
        f" {counted(facts['codes'], noun(analysis))}, in {counted(facts['codings'], 'coding')}"
    )
    extras = [
        counted(facts[f"{kind}s"], kind) for kind in ("repeat", "review") if facts[f"{kind}s"]
    ]
    scope += f" that include {' and '.join(extras)}." if extras else "."
    if facts["single_label"]:
        scope += " The data is single-label: every coding has exactly one label."
    return scope


def _judges(analysis: Analysis) -> Table:
    judges = analysts(analysis)
    title = "Judges, against the truth" if "scores" in analysis.tables else "Judges, by estimate"
    if judges.height > _MOST_JUDGES:
        rest = judges.slice(_AT_EACH_END).drop_nulls("hit_rate_high")
        worst = rest.sort("hit_rate_high", descending=True, maintain_order=True).tail(_AT_EACH_END)
        title += f": the most surely high and low of {judges.height:,} hit rates"
        judges = pl.concat([judges.head(_AT_EACH_END), worst])
    rates = _RATES[:3] if analysis.diagnostics["single_label"] else _RATES
    return Table(title, judges.select("judge", *judge_counts(analysis), *rates))


def _details(analysis: Analysis) -> tuple[list[Chart], list[Table]]:
    """Agreement and judges first. Votes, documents and pairs of judges are left to --out."""
    meaning = pl.col("measure").replace_strict(_MEANINGS)
    overall = overall_agreement(analysis).with_columns(meaning=meaning)
    shown = [
        Table("Agreement", overall.select("measure", *with_interval("value"), "meaning", "note")),
        _judges_in_full(analysis),
        _codes(analysis),
        *_plain_tables(analysis),
    ]
    more_charts, more_tables = experiment_details(analysis)
    return [*figures(analysis), *more_charts], [*shown, *more_tables]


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


def _plain_tables(analysis: Analysis) -> list[Table]:
    return [
        Table(title, analysis.tables[name], text, name)
        for name, (title, text) in _PLAIN.items()
        if name in analysis.tables
    ]
