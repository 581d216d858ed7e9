"""The merged answer, the votes behind it, what to review, and how good it is."""

import numpy as np
import polars as pl

from rejudge._codings.accuracy import (
    CALIBRATION_BANDS,
    calibration,
    errors_made,
    score_merge,
    score_one_judge,
)
from rejudge._codings.models.rules import RULES, merge_by_rule
from rejudge._codings.study import CodedVariable
from rejudge._codings.tables.columns import NOT_RANDOM, by_row, names_or_null, notes, undefined
from rejudge._data.arrays import Floats
from rejudge._data.codings import CodeTruth
from rejudge._stats.tables import Columns


def merged_table(study: CodedVariable) -> pl.DataFrame:
    """The selected codes. A document with none has one row, with no code."""
    merge, codings = study.merge, study.codings
    chosen = np.flatnonzero(merge.selected)
    document, code = merge.document[chosen], merge.code[chosen]
    chances = {name: values[chosen] for name, values in _probabilities(study).items()}
    empty = np.flatnonzero(np.bincount(document, minlength=len(codings.documents)) == 0)
    if len(empty):
        place = np.searchsorted(document, empty)
        document, code = np.insert(document, place, empty), np.insert(code, place, -1)
        chances = {name: np.insert(values, place, np.nan) for name, values in chances.items()}
    tied = np.zeros(len(codings.documents), dtype=np.bool_)
    tied[merge.document[merge.tied]] = True
    return pl.DataFrame(
        {
            "document": codings.documents.gather(document),
            "code": names_or_null(study.code_names, code),
            **chances,
            "tied": tied[document],
        }
    )


def votes_table(study: CodedVariable) -> pl.DataFrame:
    """Every code that the method weighed for each document, selected or not."""
    merge, tally = study.merge, study.first.tally
    votes = tally.votes
    if merge.code is not tally.code:
        width = np.int64(len(study.code_names))
        voted = tally.document * width + tally.code
        votes = np.zeros(len(merge.code), dtype=np.int32)
        votes[np.searchsorted(merge.document * width + merge.code, voted)] = tally.votes
    return pl.DataFrame(
        {
            "document": study.codings.documents.gather(merge.document),
            "code": study.code_names.gather(merge.code),
            "votes": votes,
            "judges": tally.judges.astype(np.int32)[merge.document],
            **_probabilities(study),
            "selected": merge.selected,
            "tied": merge.tied,
        }
    )


def review_table(study: CodedVariable) -> pl.DataFrame:
    """Documents, the most worth a review first, each with the code that is most in doubt."""
    merge, count = study.merge, len(study.codings.documents)
    errors = merge.expected_errors()
    chance_wrong = np.where(merge.selected, 1 - merge.probability, merge.probability)
    most = np.zeros(count)
    np.maximum.at(most, merge.document, chance_wrong)
    worst = np.flatnonzero((chance_wrong > 0) & (chance_wrong == most[merge.document]))[::-1]
    code = np.full(count, -1)
    code[merge.document[worst]] = merge.code[worst]
    order = np.argsort(-errors, kind="stable")
    reason = "With one judge a document, nothing shows where the errors are."
    made = {}
    if study.truth is not None and not study.learn:
        made["errors"] = errors_made(merge, study.truth, single=study.codings.single)[order]
    return pl.DataFrame(
        {
            "document": study.codings.documents.gather(order),
            "expected_errors": errors[order],
            **made,
            "judges": study.first.tally.judges[order],
            "doubtful_code": names_or_null(study.code_names, code[order]),
            "note": notes(count, [(np.isnan(errors[order]), reason)]),
        }
    )


def scores_table(study: CodedVariable, truth: CodeTruth) -> Columns:
    """The method in force, then the fixed rules, then one judge alone."""
    single, known = study.codings.single, study.first.only(truth.known)
    rules = [rule for rule in (RULES[:1] if single else RULES) if rule != study.method]
    merges = [study.blind_merge, *(merge_by_rule(known, rule) for rule in rules)]
    rows = [
        *(score_merge(one, truth, single=single) for one in merges),
        score_one_judge(study.marking),
    ]
    columns, row = by_row(rows, ("precision", "recall", "f1", "accuracy")), np.arange(len(rows))
    return {
        "method": [study.method, *rules, "single"],
        "documents": np.full(len(rows), np.count_nonzero(truth.known)),
        **columns,
        "note": notes(
            len(rows),
            [(study.learn & (row == 0), "Cross-validated.")],
            [(bool(study.not_random), NOT_RANDOM)],
            [(undefined(columns["precision"]), "No code was selected.")],
            [(undefined(columns["recall"]), "There is no true code to find.")],
        ),
    }


def calibration_table(study: CodedVariable, truth: CodeTruth) -> Columns:
    """How often codes turn out true, by the probability that the model gave them."""
    count, mean, observed = calibration(study.blind_merge, truth)
    band = np.flatnonzero(count)
    return {
        "band_start": band / CALIBRATION_BANDS,
        "band_end": (band + 1) / CALIBRATION_BANDS,
        "codes": count[band],
        "probability": mean[band],
        "true_share": observed[band],
    }


def _probabilities(study: CodedVariable) -> dict[str, Floats]:
    """By candidate. A model also gives the probability without the error that all judges share."""
    merge = study.merge
    if not study.is_model:
        return {"probability": merge.probability}
    panel = merge.probability if merge.panel_probability is None else merge.panel_probability
    return {"probability": merge.probability, "panel_probability": panel}


def advice_table(study: CodedVariable) -> pl.DataFrame:
    """A row for `learn`, and for a `judge` alone, if it would clearly make fewer errors."""
    rows = [{"option": option, **rival} for option, rival in study.advice.items()]
    schema = {"option": str, "judge": str, "documents": int, "errors": float}
    return pl.DataFrame(rows, schema=schema | {"merged_errors": float})
