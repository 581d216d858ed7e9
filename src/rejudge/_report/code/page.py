"""What the terminal and the report show of an analysis of codings."""

from dataclasses import replace
from functools import partial

from rejudge._data.analysis import Analysis
from rejudge._report.board.replacement import replacement_details, replacement_sections
from rejudge._report.code import answer, figures, statistics, steps, tables, trust, variables
from rejudge._report.code.views import noun
from rejudge._report.experiment import experiment_details
from rejudge._report.page import Chart, Page, Table
from rejudge._runtime.errors import counted


def page(analysis: Analysis) -> Page:
    """The merged answer, whom to trust, what to do next, and then the measures of agreement."""
    if "reliability" in analysis.tables:
        return variables.page(analysis)
    agreement = tables.agreement(analysis)
    return Page(
        title="Merged answer, judges and agreement",
        scope=_scope(analysis),
        sections=[
            answer.section(analysis),
            trust.section(analysis),
            *replacement_sections(analysis),
            steps.section(analysis),
        ],
        findings=statistics.findings(analysis),
        highlights=[replace(agreement, frame=agreement.frame.drop_nulls("value").drop("note"))],
        details=partial(_details, analysis),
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
        scope += " The data is single-label."
    return scope


def _details(analysis: Analysis) -> tuple[list[Chart], list[Table]]:
    more_charts, more_tables = experiment_details(analysis)
    shown = [*tables.all_tables(analysis), *replacement_details(analysis), *more_tables]
    return [*figures.further_charts(analysis), *more_charts], shown
