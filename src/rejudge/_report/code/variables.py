"""The page for several variables, each coded by itself."""

from collections.abc import Iterator

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.board.replacement import replacement_details, replacement_sections
from rejudge._report.code import figures, steps, tables
from rejudge._report.code.views import Row, rates_basis, verdict, with_interval
from rejudge._report.page import ANSWER, NEXT, TRUST, Page, Section, Table
from rejudge._report.panel import NO_VERDICT, distinct, members
from rejudge._report.words import percent, said
from rejudge._runtime.errors import counted, listed, quoted

_VERDICTS = ("high", "moderate", "low", "uncertain", "undefined")
_MOST_NAMED = 3


def page(analysis: Analysis) -> Page:
    """The merged answer, which variables and judges to trust, and what to mend."""
    facts, frame = analysis.diagnostics, analysis.tables["reliability"]
    rows = (
        distinct(frame, "variable").sort("alpha", nulls_last=True, maintain_order=True).to_dicts()
    )
    names = {
        word: [r["variable"] for r in rows if verdict(r, "alpha") == word] for word in _VERDICTS
    }
    levels = "; ".join(f"{word} on {listed(named)}" for word, named in names.items() if named)
    documents = counted(facts["documents"], "document")
    answer = [
        f"Agreement is {levels}.",
        f"The merged answer covers the {documents}, with each variable merged by itself.",
    ]
    brief = frame.select(
        "variable", "documents", "raw", "kappa", *with_interval("alpha"), "measure"
    )
    caption = "Measure names the alpha that fits the variable. Raw, kappa and ac1 are nominal."
    rates = with_interval("hit_rate", "false_rate")
    judges = analysis.tables["judges"].select("variable", "judge", "documents", *rates)
    return Page(
        title="Reliability of each variable",
        scope=(
            f"{counted(frame.height, 'variable')}, {documents} and"
            f" {counted(facts['judges'], 'judge')}."
        ),
        sections=[
            Section(ANSWER, answer, figures.variables(analysis), tables.merged(analysis)),
            Section(
                TRUST,
                [_judges(analysis), *_families(analysis)],
                figures.judges_by_variable(analysis),
            ),
            *replacement_sections(analysis),
            Section(NEXT, list(_steps(analysis, names)), table=tables.review(analysis)),
        ],
        findings=list(_weakest(rows)),
        highlights=[Table("Reliability", brief, name="reliability", printed=40)],
        details=lambda: (
            [],
            [
                Table("Reliability", frame, caption, "reliability"),
                Table("Judges", judges, name="judges"),
                *tables.plain(analysis),
                *replacement_details(analysis),
            ],
        ),
    )


def _judges(analysis: Analysis) -> str:
    if analysis.diagnostics["judges"] == 1:
        return "There is only one judge, so nobody checks their work."
    if not any(one["judges_identified"] for one in analysis.diagnostics["variables"].values()):
        return NO_VERDICT
    weak = distinct(analysis.tables["judges"], "judge", "variable").filter(hit_rate_outlier="low")
    each = weak.group_by("judge", maintain_order=True).agg("variable")
    each = each.sort(pl.col("variable").list.len(), descending=True, maintain_order=True)
    named = [
        f"{quoted(judge)} on {listed(variables, most=_MOST_NAMED)}"
        for judge, variables in each.head(_MOST_NAMED).rows()
    ]
    if not named:
        return "No judge is clearly better than another on any variable."
    basis = rates_basis(analysis)
    return f"{basis}, these are clearly behind the best judge: {'; '.join(named)}."


def _families(analysis: Analysis) -> Iterator[str]:
    variables: dict[str, list[str]] = {}
    for name, facts in analysis.diagnostics["variables"].items():
        for family in facts.get("families", ()):
            variables.setdefault(members(family), []).append(name)
    for family, names in list(variables.items())[:_MOST_NAMED]:
        yield f"{family} make the same mistakes on {listed(names)}, so they count as fewer there."


def _steps(analysis: Analysis, names: dict[str, list[str]]) -> Iterator[str]:
    yield from steps.better(analysis)
    if weak := names["low"] + names["moderate"]:
        yield f"Define {listed(weak)} more clearly, or train the judges, and then code again."
    if names["uncertain"]:
        yield f"Have two judges code more documents, to measure {listed(names['uncertain'])}."
    yield "For one variable's own findings, add --where variable=NAME."


def _weakest(rows: list[Row]) -> Iterator[str]:
    if len(rows) > 1 and rows[0]["alpha"] is not None:
        yield (
            f"The weakest is {quoted(rows[0]['variable'])}: alpha is {said(rows[0], 'alpha')},"
            f" with raw agreement of {percent(rows[0]['raw'])}."
        )
