"""What `rejudge design` shows."""

from functools import partial

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report import charts
from rejudge._report.charts.rows import dots, first
from rejudge._report.page import ANSWER, NEXT, Chart, Page, Section, Table
from rejudge._report.words import number, percent
from rejudge._runtime.errors import counted, listed, quoted


def page(analysis: Analysis) -> Page:
    """The loads, what the design can compare, and how precise it will be."""
    settings, tables = analysis.settings, analysis.tables
    assignments = Table(
        "Assignments",
        tables["assignments"],
        "Reviews names the analysts whose work a reviewer gets; order is the place in a queue.",
        "assignments",
    )
    precision = Table("Width of the hit rate's interval", tables["precision"], name="precision")
    chart = Chart(
        "precision",
        "What more documents buy",
        "The whole width of the interval for one analyst's hit rate.",
        partial(
            charts.points,
            tables["precision"],
            x="documents",
            y="width",
            x_title="Documents",
            y_title="Interval width",
            joined=True,
            zero=True,
        ),
    )
    others = [Table(name.title(), tables[name], name=name) for name in ("loads", "roster")]
    return Page(
        title=f"Design: the {settings['scheme']} scheme",
        scope=f"{counted(settings['documents'], 'document')},"
        f" {counted(settings['judges'], 'judge')} and"
        f" {counted(settings['reviewers'], 'reviewer')}.",
        sections=[Section(ANSWER, [_loads(analysis), *_comparison(analysis)], chart, assignments)],
        findings=[_precision(analysis)],
        highlights=[],
        details=lambda: ([], [assignments, precision, *others]),
    )


def extension_page(analysis: Analysis) -> Page:
    """What changes in a study that is under way, and how to put that into effect."""
    facts, tables, drop = analysis.diagnostics, analysis.tables, analysis.settings["drop"]
    changes = tables["changes"]
    moved = changes["taken_from"].count()
    found = [
        f"Everything answered so far is kept: {counted(facts['answered'], 'task')}."
        + (f" {counted(moved, 'task')} changed hands." if moved else "")
        + (f" New tasks: {changes.height - moved:,}." if changes.height > moved else "")
        + (" Nothing needed to change." if changes.is_empty() and not drop else "")
    ]
    if drop:
        found.append(f"{listed(drop)} will get nothing more.")
    steps = ["Put the table assignments in place of the study's assignments file, and restart it."]
    if facts["new_documents"]:
        added = counted(facts["new_documents"], "new document")
        steps.append(f"Its documents file must hold the {added} too.")
    if facts["newcomers"]:
        steps.append(f"The owner's page will then have a link for {listed(facts['newcomers'])}.")
    loads = Table("Each person's work", tables["loads"], name="loads")
    shown, cut = first(tables["loads"], "people")
    build = dots(shown, "judge", "documents", "Documents", colour="role", zero=True)
    work = Chart("loads", "Each person's documents", f"Answered ones included.{cut}", build)
    every = [Table(name.title(), tables[name], name=name) for name in ("changes", "assignments")]
    return Page(
        title="Design: new assignments for a running study",
        scope=f"{counted(facts['documents'], 'document')} and"
        f" {counted(tables['roster'].height, 'person', 'people')}.",
        sections=[Section(ANSWER, found, work, loads), Section(NEXT, [" ".join(steps)])],
        findings=[],
        highlights=[],
        details=lambda: ([], every),
    )


def _loads(analysis: Analysis) -> str:
    def each(role: str, column: str) -> str:
        loads = analysis.tables["loads"].filter(pl.col("role") == role)[column].sort()
        return " or ".join(dict.fromkeys(f"{load:,}" for load in (loads[0], loads[-1])))

    settings = analysis.settings
    work = (
        f"Each document goes to {counted(settings['per_document'], 'analyst')}. Documents for each"
        f" analyst: {each('analyst', 'documents')}"
    )
    if settings["reviewers"]:
        work += f"; for each reviewer: {each('reviewer', 'documents')}"
    if not settings["repeats"]:
        return f"{work}. Nobody sees a document twice."
    return f"{work}. Planted repeats for each analyst: {each('analyst', 'repeats')}."


def _comparison(analysis: Analysis) -> list[str]:
    if analysis.diagnostics["groups"] < 2:
        return []
    by, mixed = quoted(analysis.settings["by"]), analysis.diagnostics["mixed_documents"]
    if mixed:
        return [
            f"Analysts who differ in {by} share {percent(mixed)} of the documents, where hard"
            " documents cannot pass for a difference between them. The roster table says who is"
            " which."
        ]
    remedy = "--scheme crossed" if analysis.settings["scheme"] == "king" else "--per-document 2"
    return [
        f"{by} varies only between documents, so hard documents will blur its effect."
        f" {remedy} tests it with more power."
    ]


def _precision(analysis: Analysis) -> str:
    settings, found = analysis.settings, analysis.diagnostics
    width = analysis.tables["precision"].filter(documents=settings["documents"])["width"].item()
    sentence = (
        f"With {counted(settings['documents'], 'verified document')}, the"
        f" {100 * settings['level']:g}% interval for the share of true codes that a judge finds"
        f" (the hit rate) should be about {number(width)} wide."
    )
    if found["documents_needed"]:
        needed = counted(found["documents_needed"], "document")
        sentence = f"An interval {settings['width']:g} wide needs {needed}. {sentence}"
    elif found["judges_needed"]:
        sentence += (
            f" No number of documents brings it to {settings['width']:g}, since the judges"
            f" themselves differ too much: that takes about {found['judges_needed']:,} judges."
        )
    if not settings["pilot"]:
        sentence += (
            " This assumes one true code a document, found half of the time, and judges who are"
            " alike; --pilot measures these."
        )
    return sentence
