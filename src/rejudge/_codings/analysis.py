"""The whole analysis of codings. The merge is made at once, and each table when it is asked for."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rejudge._codings.cautions import cautions
from rejudge._codings.experiment.tables import experiment_tables
from rejudge._codings.options import Attributes
from rejudge._codings.study import MODELS, Study
from rejudge._codings.tables import accuracy, agreement, answer, judges, modes
from rejudge._data.analysis import Analysis, Tables
from rejudge._stats.tables import at_level


def analyse(study: Study, attributes: Attributes | None, settings: dict[str, Any]) -> Analysis:
    """`settings` are the options as the user gave them."""
    merge = study.merge
    frame = None if attributes is None else attributes.frame
    experiment = experiment_tables(study.codings, study.truth, frame, level=study.level)
    own = {name: at_level(build, study.level) for name, build in merge.tables.items()}
    return Analysis(
        tables=Tables({**_tables(study, attributes), **own, **experiment}),
        settings=settings,
        warnings=merge.warnings + (() if attributes is None else attributes.warnings),
        diagnostics={**_counts(study), **merge.diagnostics},
        late_warnings=partial(cautions, study),
    )


def _tables(study: Study, attributes: Attributes | None) -> dict[str, Callable[[], pl.DataFrame]]:
    """The longest come last, so that they are not yet in memory while the others are worked out."""
    builders: dict[str, Callable[[Study], pl.DataFrame]] = {
        "merged": answer.merged_table,
        "agreement": agreement.agreement_table,
        "judges": judges.judges_table,
    }
    if study.truth is not None:
        builders["modes"] = modes.modes_table
        builders["scores"] = partial(accuracy.scores_table, truth=study.truth)
        if study.method in MODELS:
            builders["calibration"] = partial(accuracy.calibration_table, truth=study.truth)
    if attributes is not None:
        builders["groups"] = partial(modes.groups_table, attributes=attributes.groups)
    builders |= {
        "review": answer.review_table,
        "codes": accuracy.codes_table,
        "confused": agreement.confused_table,
        "king_variance": agreement.king_table,
        "judge_pairs": judges.judge_pairs_table,
        "documents": accuracy.documents_table,
        "votes": answer.votes_table,
    }
    return {name: partial(build, study) for name, build in builders.items()}


def _counts(study: Study) -> dict[str, Any]:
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
        "true_documents": 0 if study.truth is None else int(np.count_nonzero(study.truth.known)),
    }
