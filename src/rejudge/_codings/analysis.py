"""The whole analysis of codings. The merge is made at once, and each table when it is asked for."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rejudge._codings.cautions import cautions
from rejudge._codings.experiment.anova import anova_table
from rejudge._codings.experiment.control import control_table
from rejudge._codings.shares import analyse_shares
from rejudge._codings.study import CodedVariable
from rejudge._codings.tables import agreement, answer, rates
from rejudge._data.analysis import Analysis, Tables
from rejudge._stats.by_variable import joined_tables, joined_warnings
from rejudge._stats.tables import Columns, at_level

_Builders = dict[str, Callable[[], Columns | pl.DataFrame]]


def analyse(studies: Mapping[str | None, CodedVariable], settings: dict[str, Any]) -> Analysis:
    """`studies` are by variable, or one is under None. `settings` are the options as given."""
    if None in studies:
        return _analyse_one(studies[None], settings, {})
    parts = {
        str(variable): _analyse_one(
            study, settings, {"reliability": partial(agreement.reliability_table, study)}
        )
        for variable, study in studies.items()
    }
    names = dict.fromkeys(name for part in parts.values() for name in part.tables)
    counts = {
        name: pl.concat(getattr(study.codings, name) for study in studies.values()).n_unique()
        for name in ("documents", "judges")
    }
    return Analysis(
        tables=Tables({name: partial(_joined, parts, name) for name in names}),
        settings=settings,
        warnings=joined_warnings({name: part.warnings for name, part in parts.items()}),
        diagnostics={
            "model": ", ".join(dict.fromkeys(part.diagnostics["model"] for part in parts.values())),
            **counts,
            "truth_not_random": any(study.not_random for study in studies.values()),
            "variables": {name: part.diagnostics for name, part in parts.items()},
        },
        late_warnings=lambda: joined_warnings(
            {n: part.late_warnings() for n, part in parts.items()}
        ),
    )


def _analyse_one(study: CodedVariable, settings: dict[str, Any], leading: _Builders) -> Analysis:
    merge, shares = study.merge, analyse_shares(study)
    builders = {**leading, **_tables(study), **shares.tables, **merge.tables}
    return Analysis(
        tables=Tables({name: at_level(build, study.level) for name, build in builders.items()}),
        settings=settings,
        warnings=merge.warnings + (() if study.attributes is None else study.attributes.warnings),
        diagnostics={
            "model": merge.model or study.method,
            **_counts(study),
            **merge.diagnostics,
            "judges_identified": study.judges_identified,
            **shares.diagnostics,
        },
        late_warnings=lambda: cautions(study) + shares.warnings(),
    )


def _tables(study: CodedVariable) -> _Builders:
    """The longest come last, so that they are not yet in memory while the others are worked out."""
    truth, attributes = study.truth, study.attributes
    tables: _Builders = {
        "merged": partial(answer.merged_table, study),
        "agreement": partial(agreement.agreement_table, study),
        "judges": partial(rates.judges_table, study),
    }
    if truth is not None:
        tables["modes"] = partial(rates.modes_table, study)
        tables["scores"] = partial(answer.scores_table, study, truth)
        if study.is_model:
            tables["calibration"] = partial(answer.calibration_table, study, truth)
        if study.is_model and not study.learn:
            tables["advice"] = partial(answer.advice_table, study)
    if attributes is not None:
        tables["groups"] = partial(rates.groups_table, study, attributes.groups)
        tables["anova"] = partial(anova_table, study.sample, truth, attributes.frame)
    if study.codings.batch is not None:
        tables["control"] = partial(control_table, study.sample, level=study.level)
    return tables | {
        "review": partial(answer.review_table, study),
        "codes": partial(rates.codes_table, study),
        "confused": partial(agreement.confused_table, study),
        "king_variance": partial(agreement.king_table, study),
        "judge_pairs": partial(agreement.judge_pairs_table, study),
        "documents": partial(rates.documents_table, study),
        "votes": partial(answer.votes_table, study),
    }


def _counts(study: CodedVariable) -> dict[str, Any]:
    codings, first = study.codings, len(study.first.codings.judge)
    reviews = int(codings.is_review().sum()) if len(codings.reviewed) else 0
    return {
        "single_label": bool(codings.single),
        "documents": len(codings.documents),
        "judges": len(codings.judges),
        "codes": len(codings.codes),
        "codings": len(codings.judge),
        "repeats": len(codings.judge) - first - reviews,
        "reviews": reviews,
        "adaptive": study.left_out,
        "truth_not_random": bool(study.not_random),
        "true_documents": 0 if study.truth is None else int(np.count_nonzero(study.truth.known)),
    }


def _joined(parts: Mapping[str, Analysis], table: str) -> pl.DataFrame:
    """One table of all the variables that have it."""
    return joined_tables(
        {name: one.tables[table] for name, one in parts.items() if table in one.tables}
    )
