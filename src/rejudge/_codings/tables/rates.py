"""Hit rates and false rates: by judge, code, document, mode and group (King's Tables 1 to 4)."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from rejudge._codings.accuracy import against_majority, against_truth, rates_by_code
from rejudge._codings.agreement.peers import with_peers
from rejudge._codings.modes import Mode, Trial
from rejudge._codings.study import CodedVariable
from rejudge._codings.tables.columns import (
    ADAPTIVE,
    NOT_RANDOM,
    Reasons,
    by_row,
    names_or_null,
    notes,
    rate_reasons,
    undefined,
)
from rejudge._codings.tally import Panel
from rejudge._data.arrays import Bools, Floats, Ints, run_starts
from rejudge._data.codings import CodeTruth
from rejudge._stats.intervals import contrast
from rejudge._stats.sums import means
from rejudge._stats.tables import Columns

_RATES = ("hit_rate", "false_rate")
_MOST_JUDGES = 10
_UNESTIMATED = "The codings hold nothing to estimate a rate from."
_LOPSIDED = "Holds only for the documents that allow it: judges disagree more, or less, on those."
# A false rate is worth a remark when it is surely this many times the other judges'.
_FAR_MORE = 3


def judges_table(study: CodedVariable) -> Columns:
    """Rates against the truth if there is one, and otherwise the method's estimates of them."""
    codings, agreement, count = study.codings, study.agreement, len(study.codings.judges)
    seen = np.bincount(codings.judge[run_starts(codings.document, codings.judge)[:-1]], None, count)
    reviewer = np.bincount(study.first.codings.judge, minlength=count) == 0
    alone = np.bincount(agreement.panel.codings.judge, minlength=count) == 0
    sampled = np.bincount(study.sample.judge, minlength=count)
    rates, reasons = _rates(study, reviewer=reviewer, alone=alone)
    peers, selves = (
        with_peers(agreement.panel, agreement.labels.panel),
        agreement.repeats.by_judge(),
    )
    repeated = np.bincount(agreement.repeats.judge, minlength=count)
    note = notes(
        count,
        [(sampled < np.bincount(codings.judge, minlength=count), ADAPTIVE)],
        reasons,
        [(bool(study.not_random), NOT_RANDOM)],
        [(undefined(rates[key]), _UNESTIMATED) for key in rates if key.startswith("estimated_")],
        [
            (alone, "Coded no document beside another judge."),
            (undefined(peers["peer_consistency"]), "Nobody chose a code on the shared documents."),
        ],
        [
            (repeated == 0, "Repeated no document."),
            (undefined(selves["self_consistency"]), "Chose no code on the repeated documents."),
        ],
    )
    return {
        "judge": codings.judges,
        "documents": seen,
        **rates,
        **peers,
        **selves,
        "repeated": repeated,
        "reviews": np.bincount(codings.judge[codings.is_review()], minlength=count),
        "codes": means(1.0 * np.diff(codings.start), codings.judge, count),
        "minutes": means(codings.seconds / 60, codings.judge, count),
        **_outliers(study, rates, np.where(reviewer, 0.0, rates.get("scored", seen))),
        "note": note,
    }


def codes_table(study: CodedVariable) -> Columns:
    """The overall row, whose code is null, and then each code's."""
    tally, merge, count = study.first.tally, study.merge, len(study.code_names)

    def documents(code: Ints, document: Ints) -> Ints:
        overall = np.count_nonzero(np.bincount(document))
        return np.append(overall, np.bincount(code, minlength=count))

    columns = {
        "code": names_or_null(study.code_names, np.arange(-1, count)),
        "documents": documents(tally.code, tally.document),
        "merged_documents": documents(merge.code[merge.selected], merge.document[merge.selected]),
    }
    if (truth := study.truth) is None:
        return columns
    rates = by_row([study.marking.overall(), rates_by_code(study.marking, truth)], _RATES)
    return {
        **columns,
        "true_documents": documents(truth.code, np.flatnonzero(np.diff(truth.start))),
        **rates,
        "note": notes(count + 1, rate_reasons(rates), *_limits(study)),
    }


def documents_table(study: CodedVariable) -> Columns:
    """Each document's consistency, and its judges' rates."""
    merge, judges = study.merge, study.first.tally.judges
    columns, compared = study.agreement.by_document(), study.agreement.first.tally.judges
    topics: list[Reasons] = [
        [(compared < judges, ADAPTIVE)],
        [
            (compared < 2, "It has one judge."),
            (np.isnan(columns["consistency"]), "No judge chose any code."),
            (np.isnan(columns["inconsistency_index"]), "Each judge chose all codes or none."),
        ],
    ]
    rates = {}
    if study.truth is not None:
        rates = study.marking.by_document()
        topics.append([(~study.truth.known, "Its truth is unknown."), *rate_reasons(rates)])
    return {
        "document": study.codings.documents,
        "judges": judges,
        "codes": np.bincount(merge.document[merge.selected], minlength=len(judges)),
        **columns,
        **rates,
        "note": notes(len(judges), *topics),
    }


def modes_table(study: CodedVariable) -> Columns:
    """For all judges together."""
    trial = Trial(study.sample, study.truth)
    return _mode_columns(study, [(trial, mode) for mode in trial.modes(_MOST_JUDGES)])


def groups_table(study: CodedVariable, attributes: Mapping[str, Mapping[str, Bools]]) -> Columns:
    """For each group of analysts, of reviewers, and of both. A null group stands for everyone."""
    codings = study.sample
    reviews = np.bincount(codings.judge[codings.is_review()], minlength=len(codings.judges)) > 0
    rows, labels = [], []
    for attribute, groups in attributes.items():
        reviewing = [name for name, members in groups.items() if (members & reviews).any()]
        for reviewers, analysts in list(product([None, *reviewing], [None, *groups]))[1:]:
            members = (None if name is None else groups[name] for name in (analysts, reviewers))
            trial = Trial(codings, study.truth, *members)
            for mode in trial.modes() if reviewers is None else trial.reviewed_modes():
                rows.append((trial, mode))
                labels.append((attribute, analysts, reviewers))
    schema = dict.fromkeys(["attribute", "analysts", "reviewers"], pl.String)
    return {**pl.DataFrame(labels, schema, orient="row").to_dict(), **_mode_columns(study, rows)}


def _mode_columns(study: CodedVariable, rows: list[tuple[Trial, Mode]]) -> Columns:
    columns = by_row([trial.estimates(mode) for trial, mode in rows], (*_RATES, "codes", "minutes"))
    samples = np.array([trial.sample(mode) for trial, mode in rows], np.int64)
    documents, fewest = samples.reshape(-1, 2).T
    note = notes(
        len(rows),
        [(study.truth is None, "The rates need a truth."), *rate_reasons(columns)],
        [
            (undefined(columns["minutes"]), "No times were recorded."),
            (np.isnan(columns["minutes"].variance), "Only one document was timed."),
        ],
        [(np.array([trial.is_lopsided(mode) for trial, mode in rows], np.bool_), _LOPSIDED)],
        [
            (documents < 2, "One document shows no variation."),
            (fewest < 2, "The intervals hold for this one person, not for others like them."),
        ],
        *_limits(study),
    )
    return {
        "mode": pl.Series([mode.name for _, mode in rows], dtype=pl.String),
        "people": np.array([mode.judges + mode.reviewed for _, mode in rows], dtype=np.int64),
        "documents": documents,
        **columns,
        "note": note,
    }


def _limits(study: CodedVariable) -> list[Reasons]:
    return [[(study.left_out > 0, ADAPTIVE)], [(bool(study.not_random), NOT_RANDOM)]]


def _rates(
    study: CodedVariable, *, reviewer: Bools, alone: Bools
) -> tuple[dict[str, Any], Reasons]:
    """The columns of rates, with the model's own columns, and the reasons for the gaps in them."""
    own = dict(study.merge.judges()) if study.is_model else {}
    if study.truth is not None:
        observed = _observed(study, study.truth, reviewer)
        reasons = [
            (observed["scored"] == 0, "Coded no document with a truth."),
            *rate_reasons(observed),
            (reviewer, "The rates are those of their reviews."),
        ]
        own = {f"estimated_{name}" if name in _RATES else name: got for name, got in own.items()}
        return observed | own, reasons
    if not study.is_model:
        own = against_majority(study.agreement.panel).by_judge()
    return own, [
        (alone & undefined(own["hit_rate"]), "The rates need other judges or a truth."),
        (undefined(own["hit_rate"]) | undefined(own["false_rate"]), _UNESTIMATED),
    ]


def _observed(study: CodedVariable, truth: CodeTruth, reviewer: Bools) -> dict[str, Any]:
    """Someone who only reviewed is scored on their reviews, and anyone else on their own work."""
    codings, marking = study.sample, study.marking
    if reviewer.any():
        work = codings.is_first() | (reviewer[codings.judge] & (codings.repeat == 0))
        marking = against_truth(Panel(codings.take(work)), truth)
    scored = np.bincount(marking.panel.codings.judge, minlength=len(reviewer))
    return {"scored": scored, **marking.by_judge()}


def _outliers(study: CodedVariable, rates: Columns, work: Floats) -> dict[str, pl.Series]:
    """The judges who clearly stand out, among those with `work` of their own.

    Both tests are of extremes, so each has Bonferroni's correction for all that could have been.
    """
    if study.truth is None and study.merge.standing is not None:
        rates = study.merge.standing()
    hit, false = (rates[name] for name in _RATES)
    marks = {f"{name}_outlier": pl.Series([None] * len(work), dtype=pl.String) for name in _RATES}
    if not study.judges_identified:
        return marks
    rated = np.flatnonzero((work > 0) & np.isfinite(hit.value + hit.variance))
    if len(rated) > 1:
        corrected = 1 - (1 - study.level) / (len(rated) * (len(rated) - 1) / 2)
        low, high = hit[rated].interval(corrected)
        ends = rated[[low.argmax(), high.argmin()]]
        if contrast(hit[ends], np.array([1.0, -1.0])).interval(corrected)[0][0] > 0:
            marks["hit_rate_outlier"][int(ends[0])] = "high"
            marks["hit_rate_outlier"][int(ends[1])] = "low"
    rated = np.flatnonzero((work > 0) & np.isfinite(false.value + false.variance))
    if len(rated) > 1 and not study.codings.single:
        # Choosing nearly everything earns a high hit rate, which must not pass for skill.
        corrected = 1 - (1 - study.level) / len(rated)
        low = false[rated].interval(corrected)[0]
        freest = np.arange(len(rated)) == low.argmax()
        others = np.where(freest, 0.0, work[rated] / work[rated][~freest].sum())
        excess = contrast(false[rated], freest - others).interval(corrected)[0][0]
        if excess > 0 and low.max() > _FAR_MORE * (others @ false.value[rated]):
            marks["false_rate_outlier"][int(rated[freest][0])] = "high"
    return marks
