"""The latent-truth models' entry points."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rejudge._coding.intervals import Estimate
from rejudge._coding.latent.answer import decided, of_documents
from rejudge._coding.latent.ballots import Ballots, cast_ballots
from rejudge._coding.latent.belief import BORDERLINE, Belief, Evidence, Model
from rejudge._coding.latent.labels.rates import LabelModel, confusion_table
from rejudge._coding.latent.labels.skills import SkillModel
from rejudge._coding.latent.labels.tables import TableModel
from rejudge._coding.latent.labels.votes import LabelVotes
from rejudge._coding.latent.reviewed import reviewed_work
from rejudge._coding.latent.reviews import Reviews
from rejudge._coding.latent.sets.models import ClassicSets, PooledSets, SetModel
from rejudge._coding.merge import Merge
from rejudge._data.arrays import Bools, Floats
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._runtime.errors import counted
from rejudge._runtime.tasks import run_tasks

FOLDS = 5
_REVIEW_ROUNDS = 6
# Tables of confusions need judges times labels squared, and a pass needs votes times labels.
_MOST_POOLED_ENTRIES, _MOST_CLASSIC_ENTRIES, _MOST_WORK = 2_000_000, 10_000_000, 200_000_000
_MOST_PROBABILITIES, _MOST_LABELS = 50_000_000, 300


def fit_hierarchical(
    codings: CodingArrays, *, learn: CodeTruth | None, level: float, seed: int
) -> Merge:
    """Pooled rates, hard documents, one vote a judge, and reviews. Nothing in it is random."""
    work = reviewed_work(codings)
    ballots = cast_ballots(codings, learn, work, one_vote=True)
    if reason := _why_untestable(codings, ballots):
        return _by_votes(codings, ballots, learn, reason)
    model = _model(codings, ballots, pooled=True)
    evidence = None
    if work is None:
        model.fit(None)
    else:
        evidence = _fit_with(model, Reviews(codings, work, ballots))
    belief = of_documents(model.belief(evidence, borderline=BORDERLINE), ballots.real)
    if learn is not None and learn.known.any():
        from rejudge._coding.latent.learning import corrected

        belief = corrected(belief, ballots, learn, single=codings.single)
    merge = _reported(model, evidence, belief, codings, learn, level)
    return replace(merge, warnings=(*_two_judges(codings, ballots), *merge.warnings))


def fit_dawid_skene(
    codings: CodingArrays, *, learn: CodeTruth | None, level: float, seed: int
) -> Merge:
    """Maximum likelihood from the shares of the votes, as in Dawid and Skene (1979)."""
    ballots = cast_ballots(codings, learn, None, one_vote=False)
    if reason := _why_untestable(codings, ballots):
        merge = _by_votes(codings, ballots, learn, reason)
        return replace(merge, warnings=(*merge.warnings, *_classic_cautions(codings, None)))
    model = _model(codings, ballots, pooled=False)
    model.fit(None)
    merge = _reported(model, None, model.belief(None, borderline=0.0), codings, learn, level)
    cautions = (*_two_judges(codings, ballots), *_classic_cautions(codings, model))
    return replace(merge, warnings=(*cautions, *merge.warnings))


def cross_validated(
    fit: Callable[..., Merge], codings: CodingArrays, truth: CodeTruth, *, level: float, seed: int
) -> Merge:
    """For each document, the answer of a fit that never saw that document's truth."""
    known = np.flatnonzero(truth.known)
    fold = np.zeros(len(truth.known), dtype=np.int8)
    fold[np.random.default_rng(seed).permutation(known)] = np.arange(len(known)) % FOLDS
    task = partial(_held_out, partial(fit, codings, level=level, seed=seed), truth)
    folds = [fold == number for number in range(int(fold.max()) + 1)]
    *by_candidate, errors = zip(*run_tasks(task, folds, label="Cross-validating"), strict=True)
    order = np.argsort(np.concatenate(by_candidate[0]), kind="stable")
    document, code, probability, selected, tied = (np.concatenate(c)[order] for c in by_candidate)
    return Merge(document, code, probability, selected, tied, np.choose(fold, errors).copy)


def _held_out(fit: Callable[..., Merge], truth: CodeTruth, hidden: Bools) -> list[NDArray[Any]]:
    """The columns of the hidden documents' candidates, and then every document's errors."""
    merge = fit(learn=replace(truth, known=truth.known & ~hidden))
    own = hidden[merge.document]
    columns = merge.document, merge.code, merge.probability, merge.selected, merge.tied
    return [*(column[own] for column in columns), merge.expected_errors()]


def _model(codings: CodingArrays, ballots: Ballots, *, pooled: bool) -> Model:
    if not codings.single:
        return PooledSets(ballots) if pooled else ClassicSets(ballots)
    votes = LabelVotes(ballots)
    labels = len(votes.codes)
    fits = (
        labels <= _MOST_LABELS
        and ballots.judges * labels**2
        <= (_MOST_POOLED_ENTRIES if pooled else _MOST_CLASSIC_ENTRIES)
        and len(votes.judge) * labels <= _MOST_WORK
        and ballots.documents * labels <= _MOST_PROBABILITIES
    )
    return TableModel(votes, pooled=pooled) if fits else SkillModel(votes)


def _fit_with(model: Model, reviews: Reviews) -> Evidence:
    """A review's weight depends on the judges' rates, and they on it: take them in turn."""
    belief = model.belief(None, borderline=0.0)
    for _ in range(_REVIEW_ROUNDS):
        evidence = reviews.evidence(belief)
        model.fit(evidence)
        belief = model.belief(evidence, borderline=0.0)
        reviews.learn(model.belief(reviews.evidence(belief), borderline=0.0))
    return reviews.evidence(model.belief(None, borderline=BORDERLINE))


def _reported(
    model: Model,
    evidence: Evidence | None,
    belief: Belief,
    codings: CodingArrays,
    learn: CodeTruth | None,
    level: float,
) -> Merge:
    tables: dict[str, Callable[[], pl.DataFrame]] = {}
    if isinstance(model, LabelModel):
        names = codings.judges, codings.codes if learn is None else learn.codes
        tables["confusion"] = partial(confusion_table, model, *names, level=level)
    unsettled = (
        f"The fit was still moving after {model.steps:,} steps, so the codings say little about"
        " some of the judges' rates. More judges a document, or --learn with a truth, would help."
    )
    return replace(
        decided(belief, learn, single=codings.single),
        judges=cache(lambda: _columns(model.rates(evidence, level=level))),
        tables=tables,
        warnings=() if model.converged else (unsettled,),
        diagnostics={"steps": model.steps, "converged": model.converged},
    )


def _columns(rates: Mapping[str, Estimate]) -> dict[str, Floats]:
    return {key: got for name, rate in rates.items() for key, got in rate.columns(name).items()}


def _most_judges(codings: CodingArrays) -> int:
    """The most judges who coded one document independently."""
    return int(np.bincount(codings.document[codings.is_first()], minlength=1).max())


def _why_untestable(codings: CodingArrays, ballots: Ballots) -> str | None:
    """What leaves a model nothing to estimate."""
    if len(ballots.cell) == 0:
        return "No judge chose any code"
    if codings.single and ballots.cell_code.min() == ballots.cell_code.max():
        return "There is only one label"
    if _most_judges(codings) < 2 and not ballots.reviewed.any() and not ballots.known.any():
        return "No document was coded by two judges"
    return None


def _by_votes(codings: CodingArrays, ballots: Ballots, learn: CodeTruth | None, why: str) -> Merge:
    share, document = ballots.shares(), ballots.cell_document
    # Where nobody chose anything, a code is there only on the word of a review or the truth.
    share = share if len(ballots.cell) else 1.0 * ballots.offered * ballots.reviewed[document]
    belief = Belief(document, ballots.cell_code, share, np.zeros(ballots.documents))
    merge = decided(of_documents(belief, ballots.real), learn, single=codings.single)
    unknown = Estimate(*np.full((3, ballots.judges), np.nan))
    alone = _most_judges(codings) < 2
    return replace(
        merge,
        expected_errors=np.full(ballots.real, np.nan).copy if alone else merge.expected_errors,
        judges=partial(_columns, {"hit_rate": unknown, "false_rate": unknown}),
        warnings=(
            f"{why}, so the judges' rates cannot be estimated. The merged answer is what they"
            " chose, and its probability is only the share of their codings.",
        ),
    )


def _two_judges(codings: CodingArrays, ballots: Ballots) -> Iterator[str]:
    if not ballots.known.any() and not ballots.reviewed.any() and _most_judges(codings) == 2:
        yield (
            "No document has more than two judges, so the codings hardly show which of two who"
            " differ is wrong. A third judge on some documents would."
        )


def _classic_cautions(codings: CodingArrays, model: Model | None) -> Iterator[str]:
    reviews = int(codings.is_review().sum())
    repeats = int(np.count_nonzero(codings.repeat[~codings.is_review()]))
    if repeats and model is not None:
        yield (
            f"As in its paper, dawid-skene takes {counted(repeats, 'repeat')} for independent"
            " evidence. The hierarchical method gives each judge one vote."
        )
    if reviews:
        yield (
            f"dawid-skene has no place for reviews, and left out {counted(reviews, 'review')}."
            " The hierarchical method uses them."
        )
    if isinstance(model, SkillModel):
        yield (
            f"{counted(len(model.votes.codes), 'label')} are too many for a table of each judge's"
            " confusions, so dawid-skene estimated one accuracy for each judge instead."
        )
    if isinstance(model, SetModel) and (
        sharing := model.layout.sizes[model.layout.sizes > 1].sum()
    ):
        yield (
            f"The codebook is too large for rates of each code's own, so the {sharing:,} rarest"
            " codes share theirs with codes of like frequency."
        )
