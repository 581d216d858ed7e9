"""True codes, matched to the codings that they score."""

import numpy as np
import polars as pl

from rejudge._data.arrays import (
    Bools,
    Ints,
    offsets,
    owners,
    places_in_runs,
    sort_order,
    take_groups,
)
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._io.cells.names import Named
from rejudge._io.truths import Matcher, these
from rejudge._runtime.errors import InputError, counted


def match_code_truth(truth: CodingArrays, codings: CodingArrays, matcher: Matcher) -> CodeTruth:
    """Several rows for one document add up, unless they are different judges', who then vote."""
    document = matcher.match(truth.documents, codings.documents)
    owner = document[truth.document]
    is_empty = (owner >= 0) & (np.diff(truth.start) == 0) & codings.single
    if is_empty.any():
        matcher.notes.append(
            f"Left out {counted(int(is_empty.sum()), 'empty label')} of the truth."
        )
    keep = np.flatnonzero((owner >= 0) & ~is_empty)
    keep = keep[sort_order([owner[keep]])]
    start, rows = take_groups(truth.start, keep)
    codes, code = _true_codes(matcher, truth.codes, truth.code[rows], codings.codes)
    coding, code = np.divmod(
        np.unique(owners(start).astype(np.int64) * len(codes) + code), len(codes)
    )
    judges = Named(truth.judge, truth.judges).take(keep)
    sizes = np.bincount(coding, minlength=len(keep))
    reference = CodingArrays(
        documents=codings.documents,
        judges=judges.names,
        codes=codes,
        document=owner[keep],
        judge=judges.ids,
        repeat=places_in_runs(owner[keep], judges.ids),
        seconds=truth.seconds[keep],
        start=offsets(sizes),
        review_start=np.zeros(len(keep) + 1, dtype=np.int64),
        code=code.astype(np.int32),
        reviewed=np.zeros(0, dtype=np.int32),
        single=codings.single and bool((sizes == 1).all()),
    )
    known, start, code = _vote(reference, matcher)
    matcher.notes.append(f"The truth covers {known.sum():,} of {counted(len(known), 'document')}.")
    if (document < 0).any():
        # A truth for some documents is the rule; one for documents that nobody coded is not.
        matcher.name_gaps(truth.documents, document, codings.documents, known)
    if codings.single and (odd := np.diff(start) > 1).any():
        matcher.warnings.append(
            f"The judges gave one label each, but the truth has several for"
            f" {these(codings.documents, odd)}. Where the truth is not known, remove the rows."
        )
    sampled = matcher.sampled(truth.documents, document, len(known))
    origin = truth.origin + matcher.origin()
    return CodeTruth(
        codes, known, start, code, origin, sampled, reference if matcher.has_judges else None
    )


def _vote(reference: CodingArrays, matcher: Matcher) -> tuple[Bools, Ints, Ints]:
    """The commonest label, or the codes that most chose. A judge's first coding is their vote."""
    documents, codes = len(reference.documents), len(reference.codes)
    is_vote = (reference.repeat == 0) | (not matcher.has_judges)
    coding = owners(reference.start)
    cast = (reference.document[coding].astype(np.int64) * codes + reference.code)[is_vote[coding]]
    pairs, votes = np.unique(cast, return_counts=True)
    document = pairs // codes
    voters = np.bincount(reference.document[reference.repeat == 0], minlength=documents)
    known, wins = voters > 0, 2 * votes > voters[document]
    if voters.max() > 1:
        judges = counted(len(reference.judges), "reference judge")
        matcher.notes.append(f"The truth is the vote of {judges}.")
        if reference.single:
            most = np.zeros(documents, dtype=np.int64)
            np.maximum.at(most, document, votes)
            is_tied = np.bincount(document, votes == most[document], documents) > 1
            known, wins = known & ~is_tied, (votes == most[document]) & ~is_tied[document]
            if is_tied.any():
                tied = counted(int(is_tied.sum()), "document")
                matcher.notes.append(f"They tie on {tied}, where the truth is not known.")
    if not known.any():
        raise InputError(f"{matcher.name} settles the truth for no document that was coded.")
    sizes = np.bincount(document[wins], minlength=documents)
    return known, offsets(sizes), (pairs[wins] % codes).astype(np.int32)


def _true_codes(
    matcher: Matcher, names: pl.Series, given: Ints, judged: pl.Series
) -> tuple[pl.Series, Ints]:
    """The judges' codes followed by true ones that they never used, and `given` among those."""
    code = matcher.match(names, judged, are_codes=True)
    is_new = np.isin(np.arange(len(names)), given) & (code < 0)
    code[is_new] = len(judged) + np.arange(is_new.sum())
    if is_new.any():
        matcher.warnings.append(
            f"The truth has {these(names, is_new)}, which no judge used. Check that it spells"
            " codes as the judgments do."
        )
    return pl.concat([judged, names.filter(pl.Series(is_new))]), code[given]
