"""What could make an analysis of codings mislead."""

from collections.abc import Iterator

import numpy as np

from rejudge._codings.accuracy import VERIFIED_MARGIN, documents_to_verify, errors_made
from rejudge._codings.agreement.peers import comparable_judges
from rejudge._codings.study import CodedVariable
from rejudge._codings.tables.agreement import used_once
from rejudge._runtime.errors import counted, listed
from rejudge._stats.sums import means

_FEWEST_ERRORS, _TOO_SURE = 20, 2
_SHARED_ERRORS = "errors that all judges share cannot be seen."


def cautions(study: CodedVariable) -> tuple[str, ...]:
    """The warnings that hold for every method."""
    kinds = (
        _ties,
        _uncounted,
        _adaptive,
        _numbers,
        _thin_evidence,
        _too_sure,
        _unscored,
        _unverified,
    )
    return tuple(warning for kind in kinds for warning in kind(study))


def _ties(study: CodedVariable) -> Iterator[str]:
    merge = study.merge
    tied = np.unique(merge.document[merge.tied])
    if len(tied):
        names = listed(study.codings.documents.gather(tied[:3]), total=len(tied), most=3)
        kept = merge.selected[merge.tied].any()
        outcome = "keeps every tied label" if kept else "leaves the tied codes out"
        yield (
            f"The vote is tied on {counted(len(tied), 'document')}: {names}. The merged answer"
            f" {outcome}; the votes table shows each tie."
        )


def _uncounted(study: CodedVariable) -> Iterator[str]:
    codings = study.codings
    reviews = int(codings.is_review().sum())
    repeats = len(codings.judge) - len(study.first.codings.judge) - reviews
    if not study.is_model and reviews + repeats:
        kinds = [counted(n, noun) for n, noun in ((repeats, "repeat"), (reviews, "review")) if n]
        yield (
            f"The {study.method} counts each judge's first coding only, so {' and '.join(kinds)}"
            " had no vote in the merged answer. The hierarchical method uses them."
        )


def _adaptive(study: CodedVariable) -> Iterator[str]:
    if study.left_out:
        yield (
            "Codings that were asked for because of earlier answers overrepresent hard documents."
            f" So agreement, the modes and the judges' measured rates leave out {study.left_out:,}"
            f" of the {len(study.codings.judge):,} codings. The merged answer uses them."
        )


def _numbers(study: CodedVariable) -> Iterator[str]:
    """Merging picks the likeliest label, and takes no account of how far apart labels lie."""
    scale, merge, first = study.scale, study.merge, study.first.codings
    if scale is None or not scale.numeric:
        return
    points = np.unique(scale.position)
    mean = means(scale.position[first.code], first.document, len(first.documents))
    above = np.minimum(np.searchsorted(points, mean), len(points) - 1)
    nearest = np.minimum(np.abs(points[above] - mean), np.abs(points[above - 1] - mean))
    chosen = merge.selected & (merge.code < len(scale.position))
    document = merge.document[chosen]
    gap = np.abs(scale.position[merge.code[chosen]] - mean[document])
    further = (gap > nearest[document]) & ~np.isclose(gap, nearest[document])
    if differ := len(np.unique(document[further])):
        yield (
            f"On {counted(differ, 'document')}, the merged label is not the one nearest to the"
            " judges' mean: merging picks the likeliest label, however far off the others are."
            " For a best estimate on the scale, use rejudge rate."
        )


def _thin_evidence(study: CodedVariable) -> Iterator[str]:
    agreement = study.agreement
    if agreement.decisions.documents == 0:
        lone = len(study.codings.judges) == 1
        reason = "There is only one judge" if lone else "No document was coded by two judges"
        yield f"{reason}, so agreement is undefined. Have a second judge code some documents."
        return
    if once := used_once(agreement):
        yield f"{once} One use says little about agreement, and drags kappa and alpha down."
    compared = int(comparable_judges(agreement.panel.codings).sum())
    if compared < agreement.decisions.judges:
        yield (
            f"The judge_pairs table covers only the {compared:,} busiest of"
            f" {agreement.decisions.judges:,} judges. The judges table compares each of them with"
            " all their peers together."
        )


def _too_sure(study: CodedVariable) -> Iterator[str]:
    truth = study.truth
    if truth is None or study.learn or not study.is_model:
        return
    made = errors_made(study.merge, truth, single=study.codings.single)[truth.known].sum()
    expected = study.merge.expected_errors()[truth.known].sum()
    if made > max(_FEWEST_ERRORS, _TOO_SURE * expected) and not np.isnan(expected):
        yield (
            f"The probabilities are too sure: on the documents with a truth the model expected"
            f" {expected:,.0f} errors and made {made:,.0f}. The judges share errors, or the truth"
            " follows other rules than they do. --learn lets the model see that."
        )


def _unscored(study: CodedVariable) -> Iterator[str]:
    codings = study.codings
    if study.truth is None or not study.is_model:
        return
    scored = np.bincount(codings.judge[study.truth.known[codings.document]])
    if unscored := len(codings.judges) - int(np.count_nonzero(scored)):
        yield (
            f"{counted(unscored, 'judge')} coded no document with a truth. The judges table has"
            f" only estimated rates for them, which are optimistic: {_SHARED_ERRORS}"
        )


def _unverified(study: CodedVariable) -> Iterator[str]:
    if study.truth is not None or study.opinion or study.agreement.decisions.documents == 0:
        return
    count = len(study.codings.documents)
    typical = len(study.codings.code) / len(study.codings.judge)
    needed = documents_to_verify(typical, count, level=study.level)
    task = f"Verify the {counted(count, 'document')} and give the answers as --truth."
    if needed < count:
        task = (
            f"Verify {needed:,} documents drawn at random and give them as --truth, to measure the"
            f" hit rate to within about {VERIFIED_MARGIN}."
        )
    yield f"Without a truth, the judges' rates are optimistic: {_SHARED_ERRORS} {task}"
