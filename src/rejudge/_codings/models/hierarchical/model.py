"""The latent-truth models' entry points."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rejudge._codings.intervals import Estimate
from rejudge._codings.models.fit import Merge
from rejudge._codings.models.hierarchical import cautions
from rejudge._codings.models.hierarchical.answer import decided, of_documents
from rejudge._codings.models.hierarchical.ballots import Ballots, cast_ballots
from rejudge._codings.models.hierarchical.belief import BORDERLINE, Belief, Evidence, Model
from rejudge._codings.models.hierarchical.labels.rates import LabelModel, confusion_table
from rejudge._codings.models.hierarchical.labels.skills import SkillModel
from rejudge._codings.models.hierarchical.labels.tables import TableModel
from rejudge._codings.models.hierarchical.labels.votes import LabelVotes
from rejudge._codings.models.hierarchical.repeats import for_estimating
from rejudge._codings.models.hierarchical.reviewed import reviewed_work
from rejudge._codings.models.hierarchical.reviews import Reviews, widened
from rejudge._codings.models.hierarchical.sets.models import ClassicSets, PooledSets
from rejudge._data.arrays import Bools, Floats
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._runtime.tasks import run_tasks
from rejudge._stats.fitted import FitOptions

FOLDS = 5
_REVIEW_ROUNDS, _REVIEWER_STEPS = 5, 3
# Tables of confusions need judges times labels squared, and a pass needs votes times labels.
_MOST_POOLED_ENTRIES, _MOST_CLASSIC_ENTRIES, _MOST_WORK = 2_000_000, 10_000_000, 200_000_000
_MOST_PROBABILITIES, _MOST_LABELS = 50_000_000, 300


def fit_hierarchical(codings: CodingArrays, options: FitOptions[CodeTruth]) -> Merge:
    """Pooled rates, hard documents, one vote a judge, and reviews. Nothing in it is random."""
    learn, level = options.learn, options.level
    work = reviewed_work(codings)
    ballots = cast_ballots(codings, learn, work, one_vote=True)
    if reason := _why_untestable(codings, ballots):
        return _by_votes(codings, ballots, learn, reason)
    estimating = for_estimating(ballots)
    model = _model(codings, estimating, pooled=True)
    reviews = None if work is None else Reviews(codings, work, ballots)
    evidence = _fit(model, reviews)
    voting = model if estimating is ballots else model.reweighted(ballots)
    belief = voting.belief(None, borderline=BORDERLINE)
    if reviews is not None:
        belief = voting.belief(reviews.evidence(belief), borderline=BORDERLINE)
    belief = of_documents(belief, ballots.real)
    if learn is not None and learn.known.any():
        from rejudge._codings.models.hierarchical.learning import corrected

        belief = corrected(belief, ballots, learn, single=codings.single)
    assumed = None if reviews is None else reviews.assumed()
    return replace(
        _reported(model, belief, codings, learn, level),
        judges=cache(partial(_judges, model, evidence, assumed, level)),
        warnings=tuple(cautions.hierarchical(ballots, model, assumed)),
    )


def fit_dawid_skene(codings: CodingArrays, options: FitOptions[CodeTruth]) -> Merge:
    """Maximum likelihood from the shares of the votes, as in Dawid and Skene (1979)."""
    learn, level = options.learn, options.level
    ballots = cast_ballots(codings, learn, None, one_vote=False)
    if reason := _why_untestable(codings, ballots):
        merge = _by_votes(codings, ballots, learn, reason)
        return replace(merge, warnings=(*merge.warnings, *cautions.unused_reviews(codings)))
    model = _model(codings, ballots, pooled=False)
    model.fit(None)
    return replace(
        _reported(model, model.belief(None, borderline=0.0), codings, learn, level),
        judges=cache(partial(_judges, model, None, None, level)),
        warnings=tuple(cautions.dawid_skene(codings, ballots, model)),
    )


def cross_validated(
    fit: Callable[..., Merge], codings: CodingArrays, options: FitOptions[CodeTruth]
) -> Merge:
    """For each document, the answer of a fit that never saw that document's truth."""
    truth, seed = options.learn, options.seed
    assert truth is not None
    known = np.flatnonzero(truth.known)
    fold = np.zeros(len(truth.known), dtype=np.int8)
    fold[np.random.default_rng(seed).permutation(known)] = np.arange(len(known)) % FOLDS
    task = partial(_held_out, partial(fit, codings), options, truth)
    folds = [fold == number for number in range(int(fold.max()) + 1)]
    *by_candidate, errors = zip(*run_tasks(task, folds, label="Cross-validating"), strict=True)
    order = np.argsort(np.concatenate(by_candidate[0]), kind="stable")
    document, code, probability, selected, tied = (np.concatenate(c)[order] for c in by_candidate)
    return Merge(document, code, probability, selected, tied, np.choose(fold, errors).copy)


def _held_out(
    fit: Callable[..., Merge], options: FitOptions[CodeTruth], truth: CodeTruth, hidden: Bools
) -> list[NDArray[Any]]:
    """The columns of the hidden documents' candidates, and then every document's errors."""
    merge = fit(replace(options, learn=replace(truth, known=truth.known & ~hidden)))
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


def _fit(model: Model, reviews: Reviews | None) -> Evidence | None:
    """A review's weight depends on the judges' rates, and they on it: take them in turn."""
    if reviews is None:
        model.fit(None)
        return None
    belief = model.belief(None, borderline=0.0)
    for _ in range(_REVIEW_ROUNDS):
        for _ in range(_REVIEWER_STEPS):
            belief = model.belief(reviews.evidence(belief), borderline=0.0)
            reviews.learn(belief)
        evidence = reviews.evidence(belief)
        model.fit(evidence)
        belief = model.belief(None, borderline=0.0)
    return evidence


def _reported(
    model: Model, belief: Belief, codings: CodingArrays, learn: CodeTruth | None, level: float
) -> Merge:
    tables: dict[str, Callable[[], pl.DataFrame]] = {}
    if isinstance(model, LabelModel):
        names = codings.judges, codings.codes if learn is None else learn.codes
        tables["confusion"] = partial(confusion_table, model, *names, level=level)
    diagnostics = {"steps": model.steps, "converged": model.converged}
    return replace(
        decided(belief, learn, single=codings.single), tables=tables, diagnostics=diagnostics
    )


def _judges(
    model: Model, evidence: Evidence | None, assumed: Floats | None, level: float
) -> dict[str, Floats]:
    columns: dict[str, Floats] = {}
    for name, rate in model.rates(evidence, level=level).items():
        columns |= (rate if assumed is None else widened(rate, assumed, level=level)).columns(name)
    return columns


def _why_untestable(codings: CodingArrays, ballots: Ballots) -> str | None:
    """What leaves a model nothing to estimate."""
    if len(ballots.cell) == 0:
        return "No judge chose any code"
    if codings.single and ballots.cell_code.min() == ballots.cell_code.max():
        return "There is only one label"
    if cautions.most_judges(ballots) < 2 and not ballots.reviewed.any() and not ballots.known.any():
        return "No document was coded by two judges"
    return None


def _by_votes(codings: CodingArrays, ballots: Ballots, learn: CodeTruth | None, why: str) -> Merge:
    share, document = ballots.shares(), ballots.cell_document
    if len(ballots.cell) == 0:
        # Any code is there on the word of a review or of the truth.
        share = 1.0 * ballots.offered * ballots.reviewed[document]
    belief = Belief(document, ballots.cell_code, share, np.zeros(ballots.documents))
    merge = decided(of_documents(belief, ballots.real), learn, single=codings.single)
    # One coding has nothing to differ from, which is no sign of being right.
    compared = np.bincount(codings.document, minlength=ballots.real) > 1
    unknown = Estimate(*np.full((3, ballots.judges), np.nan))
    return replace(
        merge,
        expected_errors=np.where(compared, merge.expected_errors(), np.nan).copy,
        judges=(unknown.columns("hit_rate") | unknown.columns("false_rate")).copy,
        warnings=(
            f"{why}, so the judges' rates cannot be estimated. The merged answer is what they"
            " chose, and its probability is only the share of their codings.",
        ),
    )
