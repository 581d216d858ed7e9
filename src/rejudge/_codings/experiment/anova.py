"""Does an attribute of the judges, such as experience, make a difference?

Documents and judges are both samples, so a difference must stand out against the variation of
both. The attribute belongs to the judge: its test has no more degrees of freedom than judges.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.special import fdtrc

from rejudge._codings.experiment.measures import measures
from rejudge._codings.experiment.mixed import MOST_DENSE_LEVELS, fit_mixed
from rejudge._data.arrays import Floats, Ints
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.estimate import Estimate
from rejudge._stats.tables import Columns

_MOST_GROUPS = 12
_SCHEMA = {
    **dict.fromkeys(["role", "attribute", "measure", "contrast"], pl.String),
    **dict.fromkeys(["difference", "variance", "f"], pl.Float64),
    **dict.fromkeys(["df", "df_error"], pl.Int64),
    **dict.fromkeys(["p_value", "document_sd", "judge_sd", "residual_sd"], pl.Float64),
    "note": pl.String,
}


def anova_table(
    codings: CodingArrays, truth: CodeTruth | None, attributes: pl.DataFrame
) -> Columns:
    """One test for each role, attribute and measure."""
    tests = pl.DataFrame(list(_tests(codings, truth, attributes)), schema=_SCHEMA)
    value, variance, df = tests.select("difference", "variance", "df_error").to_numpy().T
    difference = Estimate(value, variance, df)
    return tests.drop("variance").to_dict() | {"difference": difference}


def _tests(
    codings: CodingArrays, truth: CodeTruth | None, attributes: pl.DataFrame
) -> Iterator[dict[str, Any]]:
    by_judge = codings.judges.to_frame("judge").join(
        attributes.unique("judge", keep="first"), on="judge", how="left", maintain_order="left"
    )
    outcomes = measures(codings, truth)
    reviewed = np.diff(codings.review_start)
    roles = {"analyst": codings.is_first(), "reviewer": (reviewed > 0) & (codings.repeat == 0)}
    for role, in_role in roles.items():
        for attribute in by_judge.drop("judge", "_row", "_file", strict=False):
            # Renamed, since polars would take a header such as `^x$` for a pattern.
            values = attribute.alias("value")
            names = values.drop_nulls().unique().sort()
            group = values.rank("dense").cast(pl.Int64).fill_null(0).to_numpy()[codings.judge] - 1
            for measure, (numerator, denominator) in outcomes.items():
                use = in_role & (group >= 0) & (denominator > 0) & np.isfinite(numerator)
                if use.any():
                    rate = numerator[use] / denominator[use]
                    if truth is not None and measure.endswith("_rate"):
                        rate = _linearised(rate, codings.document[use], truth)
                    present, dense = np.unique(group[use], return_inverse=True)
                    yield {"role": role, "attribute": attribute.name, "measure": measure} | _test(
                        rate,
                        dense,
                        names.gather(present).to_list(),
                        document=np.unique(codings.document[use], return_inverse=True)[1],
                        judge=np.unique(codings.judge[use], return_inverse=True)[1],
                        reconciles=(reviewed[use] > 1).astype(np.float64),
                    )


def _linearised(rate: Floats, document: Ints, truth: CodeTruth) -> Floats:
    """Values whose plain means are the rates' means, weighted by the inverse chances."""
    weight = truth.weight[document]
    moved: Floats = rate + (weight / weight.mean() - 1) * (rate - np.average(rate, weights=weight))
    return moved


def _test(
    response: Floats,
    group: Ints,
    names: list[str],
    *,
    document: Ints,
    judge: Ints,
    reconciles: Floats,
) -> dict[str, Any]:
    groups = len(names)
    fewest = int(min(document.max(), judge.max())) + 1
    if groups == 1:
        return {"note": "all are in one group"}
    if groups > _MOST_GROUPS:
        return {"note": f"over {_MOST_GROUPS} groups: put the values into bands"}
    if fewest <= groups or len(response) <= groups + 2:
        return {"note": "needs more judges, and more documents, than groups"}
    if fewest > MOST_DENSE_LEVELS:
        return {"note": f"over {MOST_DENSE_LEVELS:,} judges: compare the groups' intervals"}
    if np.ptp(response) == 0:
        return {"note": "the same in every coding"}
    fixed = np.column_stack([np.ones(len(group)), group[:, None] == np.arange(1, groups)])
    # Checking one coding and reconciling two are different jobs, whoever does them.
    with_job = np.column_stack([fixed, reconciles])
    if np.linalg.matrix_rank(with_job) > groups:
        fixed = with_job
    fit = fit_mixed(response - response.mean(), fixed, document, judge)
    effects, covariance = fit.effects[1:groups], fit.covariance[1:groups, 1:groups]
    df, df_error = groups - 1, fewest - groups
    f = float(effects @ np.linalg.solve(covariance, effects) / df)
    test: dict[str, Any] = {
        "f": f,
        "df": df,
        "df_error": df_error,
        "p_value": float(fdtrc(df, df_error, f)),
        "document_sd": fit.documents**0.5,
        "judge_sd": fit.judges**0.5,
        "residual_sd": fit.residual**0.5,
    }
    if len(response) == document.max() + 1:
        test["residual_sd"] = (fit.documents + fit.residual) ** 0.5
        test |= {
            "document_sd": None,
            "note": "one coding a document: documents are in the residual",
        }
    if groups == 2:
        test |= {
            "contrast": f"{names[0]} minus {names[1]}",
            "difference": -effects[0],
            "variance": covariance[0, 0],
        }
    return test
