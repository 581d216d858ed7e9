"""The further findings: reliability, accuracy, and the crowd within."""

from collections.abc import Iterator, Sequence

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.page import Table
from rejudge._report.rate.view import RateView
from rejudge._report.words import number, percent, said
from rejudge._runtime.errors import counted

_MOST_SCORED = 8


def findings(view: RateView, each: Sequence[RateView]) -> Iterator[str]:
    """`view` is the one that the page speaks of."""
    yield from _reliability(view)
    for one in each[:_MOST_SCORED]:
        yield from _accuracy(one)
    yield from _crowd_within(next((one for one in each if "repeats" in one), view))
    if wild := sum(one.facts.get("wild", 0) for one in each if not one.facts["total"]):
        yield f"{counted(wild, 'wild answer')} counted for next to nothing; review shows where."
    if adaptive := view.analysis.diagnostics["adaptive"]:
        yield f"Agreement leaves out {counted(adaptive, 'rating')} prompted by earlier ones."


def highlights(analysis: Analysis, view: RateView) -> list[Table]:
    """Every measure for one variable, or the fitting ones for each of several."""
    frame = analysis.tables["agreement"].drop_nulls("value")
    if view.variable is not None:
        frame = frame.filter("fits").drop("fits")
    return [
        Table("Reliability", frame.select("^(variable|measure|value.*|fits)$"), name="agreement")
    ]


def _reliability(view: RateView) -> Iterator[str]:
    fitting = view.fitting()
    if view.facts["different_units"]:
        yield "No intraclass correlation fits: it would measure how the documents' units differ."
        return
    if len(fitting) < 2:
        return
    single, mean = fitting
    if single["measure"] == "icc1":
        why = "Documents mostly have different judges, so ICC(1) fits"
        names = "ICC(1,1)", "ICC(1,k)"
    else:
        how = "Every judge rated every document" if view.facts["complete"] else "Judges overlap"
        why, names = f"{how}, so ICC(2), of absolute agreement, fits", ("ICC(2,1)", "ICC(2,k)")
    count = f"{round(view.facts['judges_per_document'], 1):g}"
    yield (
        f"{why}{view.on}: {names[0]} is {said(single, 'value')} for one judge, and {names[1]}"
        f" {said(mean, 'value')} for the mean of {count}."
    )
    for row in view["agreement"].filter(measure="icc3").drop_nulls("value").to_dicts():
        if single["measure"] == "icc2" and row["value"] > single["value"] + 0.05:
            yield (
                f"If only these judges matter and leniency is removed, ICC(3,1) fits:"
                f" {said(row, 'value')}."
            )


def _accuracy(view: RateView) -> Iterator[str]:
    if "scores" not in view:
        return
    scores = view["scores"]
    name = "log_rmse" if view.facts["different_units"] and "log_rmse" in scores.columns else "rmse"
    own, *others = scores.to_dicts()
    rivals = ", ".join(
        f"{'before learning' if row['method'] == own['method'] else row['method']}"
        f" {number(row[name])}"
        for row in others
    )
    basis = f"Against {counted(own['verified'], 'true rating')}{view.on}"
    if view.analysis.diagnostics["truth_not_random"]:
        basis += ", which are no random sample and say nothing of the rest"
    yield (
        f"{basis}, the"
        f"{' cross-validated' * own['learnt']} RMSE{' of the logarithms' * (name != 'rmse')} is"
        f" {said(own, name)} ({rivals}), and the intervals hold {percent(own['coverage'])}."
    )


def _crowd_within(view: RateView) -> Iterator[str]:
    if "repeats" not in view or view.analysis.diagnostics["truth_not_random"]:
        return
    row = view["repeats"].row(0, named=True)
    test = view["repeat_tests"].row(0, named=True)
    tested = "" if test["t"] is None else f"; t({test['df']}) = {test['t']:.2f} against the first"
    yield (
        f"One judge's mean squared error{view.on}{' on the log scale' * (row['scale'] == 'log')} is"
        f" {number(row['first'])} for the first answer, {number(row['second'])} for the second and"
        f" {number(row['combined'])} for their average{tested}."
    )
    if row["repeat_worth"] is not None:
        yield f"A repeat gains {said(row, 'repeat_worth')} times what another judge would."
    for link in (
        view["consistency"].filter(pl.col("correlation_low").is_not_null()).head(1).to_dicts()
    ):
        verdict = "Consistent judges are not clearly more accurate"
        if link["correlation_low"] > 0 or link["correlation_high"] < 0:
            verdict = (
                f"Consistent judges are {'more' if link['correlation'] > 0 else 'less'} accurate"
            )
        yield f"{verdict}: self-disagreement and error correlate by {said(link, 'correlation')}."
