"""The summary of an analysis of codings."""

from functools import partial

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.code.details import details
from rejudge._report.code.findings import findings
from rejudge._report.code.views import (
    KING_MODES,
    analysts,
    judge_counts,
    noun,
    overall_agreement,
    with_interval,
)
from rejudge._report.page import Page, Table
from rejudge._runtime.errors import counted

_RATES = with_interval("hit_rate", "false_rate")
_MOST_JUDGES = 12
_AT_EACH_END = 4


def page(analysis: Analysis) -> Page:
    """The findings, then agreement, the modes and the judges in a few rows each."""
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
        details=partial(details, analysis),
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
