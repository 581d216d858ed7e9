"""The latent-truth models' entry points."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl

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
from rejudge._codings.models.validation import cross_validated as cross_validated
from rejudge._data.arrays import Floats
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.estimate import Estimate
from rejudge._stats.fitted import FitOptions
from rejudge._stats.tables import Columns, table

_REVIEW_ROUNDS, _REVIEWER_STEPS = 5, 3
# Tables of confusions need judges times labels squared, and a pass needs votes times labels.
_MOST_POOLED_ENTRIES, _MOST_CLASSIC_ENTRIES, _MOST_WORK = 2_000_000, 10_000_000, 200_000_000
_MOST_PROBABILITIES, _MOST_LABELS = 50_000_000, 300


def fit_pooled(codings: CodingArrays, options: FitOptions[CodeTruth]) -> Merge:
    """Pooled rates, hard documents, one vote a judge, and reviews. Nothing in it is random."""
    learn = options.learn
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
        _reported(model, belief, codings, learn),
        judges=cache(partial(_judges, model, evidence, assumed)),
        warnings=tuple(cautions.hierarchical(ballots, model, assumed)),
    )


def fit_classic(codings: CodingArrays, options: FitOptions[CodeTruth]) -> Merge:
    """Maximum likelihood from the shares of the votes, as in Dawid and Skene (1979)."""
    learn = options.learn
    ballots = cast_ballots(codings, learn, None, one_vote=False)
    if reason := _why_untestable(codings, ballots):
        merge = _by_votes(codings, ballots, learn, reason)
        return replace(merge, warnings=(*merge.warnings, *cautions.unused_reviews(codings)))
    model = _model(codings, ballots, pooled=False)
    model.fit(None)
    return replace(
        _reported(model, model.belief(None, borderline=0.0), codings, learn),
        judges=cache(partial(_judges, model, None, None)),
        warnings=tuple(cautions.dawid_skene(codings, ballots, model)),
    )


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
    model: Model, belief: Belief, codings: CodingArrays, learn: CodeTruth | None
) -> Merge:
    tables: dict[str, Callable[[], Columns | pl.DataFrame]] = {}
    if isinstance(model, LabelModel):
        names = codings.judges, codings.codes if learn is None else learn.codes
        tables["confusion"] = partial(confusion_table, model, *names)
    diagnostics = {"steps": model.steps, "converged": model.converged}
    return replace(
        decided(belief, learn, single=codings.single),
        model=_name(model),
        tables=tables,
        diagnostics=diagnostics,
    )


def _judges(model: Model, evidence: Evidence | None, assumed: Floats | None) -> Columns:
    rates = model.rates(evidence)
    return {name: r if assumed is None else widened(r, assumed) for name, r in rates.items()}


def _name(model: Model) -> str:
    if isinstance(model, LabelModel):
        return "confusion-matrix" if isinstance(model, TableModel) else "one-coin"
    return "two-coin"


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
    unknown = Estimate(*np.full((2, ballots.judges), np.nan))
    return replace(
        merge,
        expected_errors=np.where(compared, merge.expected_errors(), np.nan).copy,
        judges={"hit_rate": unknown, "false_rate": unknown}.copy,
        model="votes",
        warnings=(
            f"{why}, so the judges' rates cannot be estimated. The merged answer is what they"
            " chose, and its probability is only the share of their codings.",
        ),
    )


def _flat(
    fit: Callable[..., Merge], codings: CodingArrays, options: FitOptions[CodeTruth]
) -> Merge:
    """TRANSITIONAL: for callers that do not yet use the registry."""
    merge, level = fit(codings, options), getattr(options, "level", 0.95)
    return replace(
        merge, judges=lambda: {c.name: c.to_numpy() for c in table(merge.judges(), level)}
    )


fit_hierarchical, fit_dawid_skene = partial(_flat, fit_pooled), partial(_flat, fit_classic)
