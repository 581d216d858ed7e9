"""How common each code is, and who could stand in for the reference judges."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from rejudge._codings.accuracy import credit
from rejudge._codings.study import CodedVariable
from rejudge._codings.tally import first_codings
from rejudge._codings.verification import features
from rejudge._data.arrays import Floats, Ints, owners
from rejudge._data.chances import inverse_chances
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.corrected_means import Matrix, corrected_means
from rejudge._stats.estimate import Estimate, stacked
from rejudge._stats.intervals import moved_to
from rejudge._stats.ratios import proportion, ratio
from rejudge._stats.replacement import JudgedAnswers, replacement_table
from rejudge._stats.sums import divide, totals
from rejudge._stats.tables import Columns
from rejudge._stats.verified import VerifiedSample

# Judges who coded at least half of the documents are weighed apart, up to this many.
_MOST_PREDICTORS = 12
_CODES_AT_ONCE = 250


@dataclass(frozen=True)
class ShareAnalysis:
    """What this adds to a variable's analysis. Tables and warnings are built when asked for."""

    tables: Mapping[str, Callable[[], Columns]]
    warnings: Callable[[], tuple[str, ...]] = tuple
    diagnostics: Mapping[str, Any] = field(default_factory=dict)


def analyse_shares(study: CodedVariable) -> ShareAnalysis:
    """The table `shares`, and with several reference judges `replacement`."""
    truth = study.truth
    if truth is None:
        return ShareAnalysis({"shares": partial(_shares_table, study, None)})
    sample = VerifiedSample(truth.known, truth.sampled, min(len(truth.codes), _CODES_AT_ONCE))
    objection = cache(
        lambda: sample.objection(features(study.codings), "document") or study.not_random
    )
    tables = {"shares": lambda: _shares_table(study, None if objection() else sample)}
    if truth.reference is not None and len(truth.reference.judges) > 1:
        tables["replacement"] = partial(_replacement, study, truth, truth.reference)
    return ShareAnalysis(tables, lambda: tuple(filter(None, [objection()])))


def _shares_table(study: CodedVariable, sample: VerifiedSample | None) -> Columns:
    judged = _judged_shares(study)
    return {
        "code": study.code_names,
        "share": judged if sample is None else _corrected_shares(study, sample),
        "judged_share": judged.value,
        "corrected": np.full(len(judged.value), sample is not None),
    }


def _judged_shares(study: CodedVariable) -> Estimate:
    """By code: the share of documents whose merged answer holds it, with those as the sample."""
    merge, codes = study.merge, len(study.code_names)
    code, held = merge.code[merge.selected], credit(merge, single=study.codings.single)
    without = len(study.codings.documents) - totals(held > 0, code, codes)
    return proportion(ratio(held, np.ones(len(held)), code, codes, unlisted=(without, without)))


def _corrected_shares(study: CodedVariable, sample: VerifiedSample) -> Estimate:
    truth = study.truth
    assert truth is not None
    true = _matrix(study, owners(truth.start), truth.code, np.ones(len(truth.code)))
    predictors, parts = list(_predictors(study)), []
    for first in range(0, len(truth.codes), _CODES_AT_ONCE):
        own, *judged = (one[:, first : first + _CODES_AT_ONCE] for one in (true, *predictors))
        part = corrected_means(own, judged, sample, (0, 1), separately=True)
        parts.append(replace(part, influence=None))
    share = stacked(*parts)
    if not study.codings.single or (np.diff(truth.start)[truth.known] != 1).any():
        return share
    # Each label has its own weight, so their shares miss 1 by a little. The least sure move most.
    leeway = share.variance * share.value
    moved = share.value + (1 - share.value.sum()) * leeway / leeway.sum()
    value = moved.clip(0) / moved.clip(0).sum()

    return moved_to(share, value)


def _predictors(study: CodedVariable) -> Iterator[Matrix]:
    """The merged answer, the votes, and busy judges' own. A lone judge's codes stand alone."""
    codings, tally = study.agreement.first.codings, study.agreement.first.tally
    votes = _matrix(study, tally.document, tally.code, tally.share())
    if len(codings.judges) == 1:
        yield votes
        return
    if study.is_model:
        merge = study.blind_merge
        yield _matrix(study, merge.document, merge.code, merge.probability)
    yield votes
    count = np.bincount(codings.judge)
    for judge in np.argsort(-count, kind="stable")[:_MOST_PREDICTORS]:
        if 2 * count[judge] >= len(codings.documents):
            own = codings.take(codings.judge == judge)
            chosen = _matrix(
                study, own.document[owners(own.start)], own.code, np.ones(len(own.code))
            )
            unseen = np.bincount(own.document, minlength=len(codings.documents)) == 0
            yield chosen + _matrix(
                study, tally.document, tally.code, tally.share() * unseen[tally.document]
            )


def _matrix(study: CodedVariable, document: Ints, code: Ints, value: Floats) -> Matrix:
    from scipy.sparse import csr_array

    shape = len(study.codings.documents), len(study.code_names)
    return csr_array((value, (document, code)), shape)


def _replacement(study: CodedVariable, truth: CodeTruth, reference: CodingArrays) -> Columns:
    """The loss is Jaccard's distance, which for single labels is 1 where they differ."""
    from scipy.sparse import csr_array

    sample = study.sample
    people = first_codings(reference).codings
    judges = sample.take(~sample.is_review() & np.isin(sample.document, people.document))
    size = np.append(np.diff(judges.start), np.diff(people.start))
    code = np.append(judges.code, people.code)
    sets = csr_array(
        (np.ones(len(code)), code, np.append(0, size.cumsum())), (len(size), len(truth.codes))
    )

    def loss(one: Ints, other: Ints) -> Floats:
        both = (sets[one] * sets[other]).sum(axis=1)
        return 1 - np.nan_to_num(divide(both, size[one] + size[other] - both), nan=1.0)

    def answers(codings: CodingArrays, first: int) -> JudgedAnswers:
        number = first + np.arange(len(codings.judge))
        document, weight = codings.document, inverse_chances(truth.sampled, codings.document)
        return JudgedAnswers(codings.judges, codings.judge, document, document, number, weight)

    return replacement_table(
        answers(judges, 0), answers(people, len(judges.judge)), loss, study.epsilon
    )
