"""What to do next about codings."""

from collections.abc import Iterator
from itertools import islice

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.code import figures, tables
from rejudge._report.code.views import (
    TENTATIVE,
    code_alphas,
    is_unanimous,
    leading_alpha,
    noun,
    verdict,
)
from rejudge._report.experiment import drift
from rejudge._report.page import NEXT, Section
from rejudge._report.panel import VERIFY
from rejudge._report.words import percent
from rejudge._runtime.errors import counted, listed, quoted

_MOST_STEPS = 3
_FEWEST_DOCUMENTS = 5
_REVIEWED_SHARE = 0.1


def section(analysis: Analysis) -> Section:
    """The few steps that matter most, in that order."""
    kinds = (better, _few_judges, _review, drift, _codebook, _verify)
    steps = list(islice((step for kind in kinds for step in kind(analysis)), _MOST_STEPS))
    steps = steps or ["Use the merged answer: nothing here calls for more work."]
    return Section(NEXT, steps, figures.review(analysis), tables.review(analysis))


def better(analysis: Analysis) -> Iterator[str]:
    """What the truth shows would clearly beat the merged answer."""
    if "advice" not in analysis.tables or not (rows := analysis.tables["advice"].to_dicts()):
        return
    said: list[str] = []
    for row in rows[:2]:
        step = "Add --learn" if row["judge"] is None else f"Use {quoted(row['judge'])} alone"
        if said and "variable" not in row:
            step = f"Or {step[0].lower()}{step[1:]}"
        where = f" for {quoted(row['variable'])}" if "variable" in row else ""
        said.append(
            f"{step}{where}: that would clearly do better, with {row['errors']:,.0f} errors on the"
            f" {counted(row['documents'], 'document')} with a truth, against"
            f" {row['merged_errors']:,.0f} now."
        )
    yield " ".join(said)


def _few_judges(analysis: Analysis) -> Iterator[str]:
    facts = analysis.diagnostics
    if analysis.tables["review"]["judges"].max() == 1 and not facts["reviews"]:
        yield "Have a second judge code some of the documents, so that mistakes can show."
    elif not facts["judges_identified"] and not is_unanimous(analysis):
        splits = facts.get("untested_splits")
        where = f"the {counted(splits, 'document')}" if splits else "the documents"
        yield (
            f"Have a third judge or a reviewer settle {where} on which the judges split. They head"
            " the review list."
        )


def _review(analysis: Analysis) -> Iterator[str]:
    review = analysis.tables["review"].drop_nulls("expected_errors")
    count, errors = int(_REVIEWED_SHARE * review.height), review["expected_errors"]
    if not review.height or errors[0] == errors[-1]:
        return
    if not analysis.diagnostics["judges_identified"]:
        return
    start = quoted(review["document"][0])
    if count < 2 or errors.sum() < 1:
        yield f"Review {start} first: it is the most in doubt."
    elif (held := float(errors.head(count).sum()) / float(errors.sum())) >= 1.1 * _REVIEWED_SHARE:
        yield (
            f"Review the {count:,} most doubtful documents, starting with {start}: that tenth"
            f" should hold {percent(held)} of the errors."
        )


def _codebook(analysis: Analysis) -> Iterator[str]:
    facts, unit = analysis.diagnostics, noun(analysis)
    alphas = code_alphas(analysis).filter(pl.col("documents") >= _FEWEST_DOCUMENTS)
    weak = alphas.filter(pl.col("value_high") < TENTATIVE).sort("value_high", "code")["code"]
    # With two labels, each has the overall alpha.
    if 0 < len(weak) < alphas.height and facts["codes"] > 1 + facts["single_label"]:
        names = listed(weak, len(weak), most=3)
        step = f"Define {names} more clearly: judges agree poorly there."
    elif verdict(leading_alpha(analysis)) == "low":
        step = f"Define the {unit}s more clearly, or train the judges, before coding more."
    else:
        return
    for pair in analysis.tables["confused"].head(1).to_dicts():
        if pair["documents"] >= _FEWEST_DOCUMENTS and facts["codes"] > 2:
            names = listed([pair["code"], pair["other_code"]])
            step += f" They confuse {names} on {counted(pair['documents'], 'document')}."
    yield step


def _verify(analysis: Analysis) -> Iterator[str]:
    if analysis.diagnostics["truth_not_random"]:
        yield "To measure accuracy, verify a random sample, such as rejudge next --verify draws."
    elif "scores" not in analysis.tables and not analysis.settings["opinion"]:
        yield VERIFY.format("a random sample")
