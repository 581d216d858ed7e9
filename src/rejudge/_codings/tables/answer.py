"""The merged answer, the votes behind it, and what to review."""

import numpy as np
import polars as pl

from rejudge._codings.scores import errors_made
from rejudge._codings.study import Study
from rejudge._codings.tables.columns import names_or_null, notes


def merged_table(study: Study) -> pl.DataFrame:
    """The selected codes. A document with none has one row, with no code."""
    merge, codings = study.merge, study.codings
    chosen = np.flatnonzero(merge.selected)
    document, code = merge.document[chosen], merge.code[chosen]
    probability = merge.probability[chosen]
    empty = np.flatnonzero(np.bincount(document, minlength=len(codings.documents)) == 0)
    if len(empty):
        place = np.searchsorted(document, empty)
        document, code = np.insert(document, place, empty), np.insert(code, place, -1)
        probability = np.insert(probability, place, np.nan)
    tied = np.zeros(len(codings.documents), dtype=np.bool_)
    tied[merge.document[merge.tied]] = True
    return pl.DataFrame(
        {
            "document": codings.documents.gather(document),
            "code": names_or_null(study.code_names, code),
            "probability": probability,
            "tied": tied[document],
        }
    )


def votes_table(study: Study) -> pl.DataFrame:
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
            "probability": merge.probability,
            "selected": merge.selected,
            "tied": merge.tied,
        }
    )


def review_table(study: Study) -> pl.DataFrame:
    """Documents, the most worth a review first, each with the code that is most in doubt."""
    merge, count = study.merge, len(study.codings.documents)
    errors = merge.expected_errors()
    doubt = np.where(merge.selected, 1 - merge.probability, merge.probability)
    most = np.zeros(count)
    np.maximum.at(most, merge.document, doubt)
    worst = np.flatnonzero((doubt > 0) & (doubt == most[merge.document]))[::-1]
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
