"""Codes, documents and merged answers, with their accuracy where there is a truth."""

import numpy as np
import polars as pl

from rejudge._codings.accuracy import rates_by_code
from rejudge._codings.models.rules import RULES, merge_by_rule
from rejudge._codings.scores import CALIBRATION_BANDS, calibration, score_merge, score_one_judge
from rejudge._codings.study import Study
from rejudge._codings.tables.columns import (
    Reasons,
    estimates,
    names_or_null,
    notes,
    rate_reasons,
    stacked,
)
from rejudge._data.arrays import Ints
from rejudge._data.codings import CodeTruth

_SCORES = ("precision", "recall", "f1", "accuracy")


def codes_table(study: Study) -> pl.DataFrame:
    """The overall row, whose code is null, and then each code's."""
    tally, merge, count = study.first.tally, study.merge, len(study.code_names)

    def documents(code: Ints, document: Ints) -> Ints:
        return np.append(
            np.count_nonzero(np.bincount(document)), np.bincount(code, minlength=count)
        )

    table = pl.DataFrame(
        {
            "code": names_or_null(study.code_names, np.arange(-1, count)),
            "documents": documents(tally.code, tally.document),
            "merged_documents": documents(
                merge.code[merge.selected], merge.document[merge.selected]
            ),
        }
    )
    if study.truth is None:
        return table
    truth, level = study.truth, study.level
    rows = [study.marking.overall(level=level), rates_by_code(study.marking, truth, level=level)]
    rates = stacked(rows, ("hit_rate", "false_rate"))
    true = documents(truth.code, np.flatnonzero(np.diff(truth.start)))
    more = {"true_documents": true, **rates, "note": notes(count + 1, rate_reasons(rates))}
    return table.hstack(pl.DataFrame(more))


def documents_table(study: Study) -> pl.DataFrame:
    """Each document's consistency, and its judges' rates."""
    merge, judges = study.merge, study.first.tally.judges
    columns = study.agreement.by_document()
    topics: list[Reasons] = [
        [
            (judges < 2, "It has one judge."),
            (np.isnan(columns["consistency"]), "No judge chose any code."),
            (np.isnan(columns["inconsistency_index"]), "Each judge chose all codes or none."),
        ]
    ]
    if study.truth is not None:
        columns |= estimates(study.marking.by_document(level=study.level))
        topics.append([(~study.truth.known, "Its truth is unknown."), *rate_reasons(columns)])
    return pl.DataFrame(
        {
            "document": study.codings.documents,
            "judges": judges,
            "codes": np.bincount(merge.document[merge.selected], minlength=len(judges)),
            **columns,
            "note": notes(len(judges), *topics),
        }
    )


def scores_table(study: Study, truth: CodeTruth) -> pl.DataFrame:
    """The method in force, then the fixed rules, then one judge alone."""
    single, level, marking = study.codings.single, study.level, study.marking
    rules = [rule for rule in (RULES[:1] if single else RULES) if rule != study.method]
    merges = [study.blind_merge, *(merge_by_rule(marking.panel, rule) for rule in rules)]
    rows = [score_merge(merge, truth, single=single, level=level) for merge in merges]
    columns = stacked([*rows, score_one_judge(marking, level=level)], _SCORES)
    count = len(rows) + 1
    note = notes(
        count,
        [(study.learn & (np.arange(count) == 0), "Cross-validated.")],
        [(np.isnan(columns["precision"]), "No code was selected.")],
        [(np.isnan(columns["recall"]), "There is no true code to find.")],
    )
    return pl.DataFrame(
        {
            "method": [study.method, *rules, "single"],
            "documents": np.full(count, np.count_nonzero(truth.known)),
            **columns,
            "note": note,
        }
    )


def calibration_table(study: Study, truth: CodeTruth) -> pl.DataFrame:
    """How often codes turn out true, by the probability that the model gave them."""
    count, mean, observed = calibration(study.blind_merge, truth, level=study.level)
    edges = np.arange(CALIBRATION_BANDS + 1) / CALIBRATION_BANDS
    columns = {"codes": count, "probability": mean, **observed.columns("true_share")}
    frame = pl.DataFrame({"band_start": edges[:-1], "band_end": edges[1:], **columns})
    return frame.filter(pl.col("codes") > 0)
