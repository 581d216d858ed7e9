"""What `rejudge ask` shows."""

import shlex
from collections.abc import Iterator
from functools import partial

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report import charts
from rejudge._report.page import NEXT, Chart, Page, Section, Table
from rejudge._runtime.errors import counted, quoted

_MOST_CAUSES = 3
_ENDINGS = {
    "done": "Every task has been asked.",
    "enough": "Stopped, since more judgments from these models would hardly help.",
    "budget": "Stopped at the study's budget.",
    "max cost": "Stopped, since the next call could have passed --max-cost. Raise it to carry on.",
}


def page(analysis: Analysis) -> Page:
    """What was asked and what it cost, or on a dry run what it would."""
    settings, models = analysis.settings, analysis.tables["models"]
    answered, failed, left = models.select("answered", "failed", "left").sum().row(0)
    if settings["dry_run"]:
        shown = models.select("judge", "answered", "left", "likely_cost", "most_cost")
        heading, found = "What it would take", _forecast(analysis)
        advice = "Nothing was sent or stored. Leave out --dry-run to ask."
    else:
        shown = models.select("judge", "answered_by", "answered", "failed", "left", "cost")
        heading, found = "What was asked", _outcome(analysis)
        command = f"rejudge {analysis.diagnostics['verb']} {shlex.quote(settings['db'])}"
        advice = f"Analyse the answers with: {command}" if answered else "There are no answers yet."
    shown = shown.select(
        column.map_elements(_money, pl.String) if column.name.endswith("cost") else column
        for column in shown
        if column.count()
    )
    draw = partial(charts.intervals, models, label="judge", value="answered", title="Answers")
    chart = Chart("models", "Answers so far", "Valid answers from each model.", draw)
    tables = [Table(name.title(), table, name=name) for name, table in analysis.tables.items()]
    return Page(
        title=settings["title"],
        scope=f"{counted(models.height, 'model')}: {counted(answered, settings['kind'][:-1])} "
        f"stored, {failed:,} failed and {left:,} to go.",
        sections=[
            Section(heading, list(found), chart, Table("Models", shown, name="models")),
            Section(NEXT, [advice]),
        ],
        findings=[],
        highlights=[],
        details=lambda: ([], tables),
    )


def _forecast(analysis: Analysis) -> Iterator[str]:
    settings, models = analysis.settings, analysis.tables["models"]
    yield f"It would make {counted(int(models['left'].sum()), 'call')}, if none has to be repeated."
    if settings["adaptive"]:
        limit = f", up to {settings['budget']:,} in all" if settings["budget"] else ""
        yield f"It would then choose further judgments{limit}, which are not counted here."
    if not models["likely_cost"].count():
        yield "Give each model `input_price` and `output_price` to see the cost."
        return
    likely, most = models.select("likely_cost", "most_cost").sum().row(0)
    yield (
        f"They would cost about {_money(likely)}{_for_priced(models['likely_cost'])}. If every "
        f"reply ran to `max_tokens`, as a reasoning model's may, they could cost {_money(most)}."
    )
    if (cap := settings["max_cost"]) is not None and analysis.diagnostics["spent"] + likely > cap:
        yield f"--max-cost would probably stop it early, at {_money(cap)} for the whole study."


def _outcome(analysis: Analysis) -> Iterator[str]:
    models, failures = analysis.tables["models"], analysis.tables["failures"]
    yield _ENDINGS[analysis.diagnostics["ending"]]
    calls, *tokens = models.select("calls", "input_tokens", "output_tokens").sum().row(0)
    used = f"So far {counted(calls, 'call')} have used {counted(sum(tokens), 'token')}"
    if models["cost"].count():
        used += f", and cost {_money(analysis.diagnostics['spent'])}{_for_priced(models['cost'])}"
    yield f"{used}."
    causes = failures.group_by("judge", "problem").len().sort("len", "judge", descending=True)
    for judge, problem, count in causes.head(_MOST_CAUSES).rows():
        yield f"{quoted(judge)} failed on {counted(count, 'task')}. {problem}"
    if failures.height:
        yield "A failed task counts as no vote. --retry-failed asks it again."


def _for_priced(costs: pl.Series) -> str:
    return " for the models with prices" if costs.null_count() else ""


def _money(amount: float) -> str:
    """Two decimals, or as many as show two digits of a small amount."""
    decimals = next((n for n in range(2, 12) if amount == 0 or amount >= 10.0 ** (1 - n)), 12)
    return f"{amount:,.{decimals}f}"
