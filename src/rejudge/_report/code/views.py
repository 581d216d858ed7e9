"""The slices of the tables that the findings, the summary and the report share."""

from typing import Any

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.panel import distinct

Row = dict[str, Any]

# Krippendorff's marks for data to rely on, and for data fit only for tentative conclusions.
RELIABLE, TENTATIVE = 0.8, 0.667

# The indexing paper's seven modes, which stand for the rest where space is short.
KING_MODES = (
    "single",
    "reviewed",
    "reconciled",
    "union-2",
    "intersection-2",
    "union-3",
    "majority-3",
)


def noun(analysis: Analysis) -> str:
    """What a judge gives a document."""
    return "label" if analysis.diagnostics["single_label"] else "code"


def with_interval(*names: str) -> list[str]:
    """Each estimate's three columns."""
    return [f"{name}{end}" for name in names for end in ("", "_low", "_high")]


def overall_agreement(analysis: Analysis) -> pl.DataFrame:
    """Without the distances between sets, where no coding is a set."""
    overall = analysis.tables["agreement"].filter(pl.col("code").is_null()).drop("code")
    if analysis.diagnostics["single_label"]:
        return overall.filter(~pl.col("measure").is_in(["alpha_masi", "alpha_jaccard"]))
    return overall


def code_alphas(analysis: Analysis) -> pl.DataFrame:
    """Each code's alpha and its number of documents, the most used first."""
    alphas = analysis.tables["agreement"].filter(measure="alpha").drop_nulls(["code", "value"])
    used = analysis.tables["codes"].select("code", "documents").join(alphas, "code")
    return distinct(used.sort(["documents", "code"], descending=[True, False]), "code")


def judge_counts(analysis: Analysis) -> list[str]:
    """The columns of counts that say something about these judges."""
    facts = analysis.diagnostics
    partly_known = 0 < facts["true_documents"] < facts["documents"]
    return ["documents", *["scored"] * partly_known]


def ranked_judges(analysis: Analysis) -> pl.DataFrame:
    """The surest to hit first, so that a few lucky documents do not make a best judge."""
    return distinct(analysis.tables["judges"], "judge").sort(
        ["hit_rate_low", "documents"], descending=True, nulls_last=True, maintain_order=True
    )


def analysts(analysis: Analysis) -> pl.DataFrame:
    """Without those who only reviewed: they start from another's work, and cannot be compared."""
    return ranked_judges(analysis).filter(pl.col("reviews") < pl.col("documents"))


def rates_basis(analysis: Analysis, *, by_majority: bool = False) -> str:
    """What the judges' rates were measured against, as a sentence's opening."""
    if analysis.diagnostics["truth_not_random"]:
        return "On the verified documents alone, which are unlike the rest"
    if "scores" in analysis.tables:
        return "Against the truth"
    return "Taking the majority to be right" if by_majority else "Going by the votes alone"


def is_unanimous(analysis: Analysis) -> bool:
    """Whether judges who saw the same document always coded it alike."""
    return bool(overall_agreement(analysis).filter(measure="raw")["value"].item() == 1)


def leading_alpha(analysis: Analysis) -> Row:
    """The one of the alphas that fits the data: on its scale, code by code, or plain."""
    rows = {row["measure"]: row for row in overall_agreement(analysis).to_dicts()}
    fitting = ("alpha_interval", "alpha_ordinal", "alpha_pooled", "alpha")
    return next(rows[measure] for measure in fitting if measure in rows)


def verdict(row: Row, name: str = "value") -> str:
    """An alpha in a word, which agrees with the three decimals that are shown of it."""
    alpha, low, high = (row[column] for column in with_interval(name))
    if alpha is None:
        return "undefined"
    if low is None or (low < TENTATIVE and high > RELIABLE):
        return "uncertain"
    if round(alpha, 3) >= RELIABLE:
        return "high"
    return "moderate" if round(alpha, 3) >= TENTATIVE else "low"
