"""The model's steps in order: families, weights, the panel, reviews, shared error, learning."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from rejudge._codings.models.answer import (
    WORTH_LISTING,
    Posterior,
    by_votes,
    decided,
    why_untestable,
)
from rejudge._codings.models.ballots import cast_ballots, with_truth
from rejudge._codings.models.fit import Merge
from rejudge._codings.models.hierarchical import facts
from rejudge._codings.models.hierarchical.constant import find_constant
from rejudge._codings.models.hierarchical.families import find_families
from rejudge._codings.models.hierarchical.labels import LabelModel
from rejudge._codings.models.hierarchical.learning import Learnt, learn
from rejudge._codings.models.hierarchical.opinion import OpinionModel
from rejudge._codings.models.hierarchical.priors import PRIORS, Priors
from rejudge._codings.models.hierarchical.rates import JudgeRates
from rejudge._codings.models.hierarchical.reviews import Reviews, updated
from rejudge._codings.models.hierarchical.sets import SetModel
from rejudge._codings.models.hierarchical.shared_error import SharedError
from rejudge._codings.models.hierarchical.weights import Weights, weigh
from rejudge._codings.tally import first_codings, unchosen
from rejudge._data.arrays import Bools, Floats, Ints, owners
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.families import Families, mixture
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import totals
from rejudge._stats.tables import Columns

_REVIEW_ROUNDS, _REVIEWER_STEPS = 5, 3
# Up to this many labels and cells, a label that nobody gave is weighed by itself, and can win.
_FEW_LABELS, _FEW_CELLS = 32, 1_000_000

_Model = LabelModel | SetModel | OpinionModel


def fit_hierarchical(
    codings: CodingArrays, options: FitOptions[CodeTruth], priors: Priors = PRIORS
) -> Merge:
    """Nothing in the fit is random."""
    truth = options.learn if options.learn is not None and options.learn.known.any() else None
    used = np.bincount(codings.code, minlength=len(codings.codes)) > 0
    own = codings
    if not used.all():
        number = np.cumsum(used, dtype=np.int32) - 1
        own = replace(codings, codes=codings.codes.filter(used), code=number[codings.code])
    few = len(own.codes) <= min(_FEW_LABELS, _FEW_CELLS / len(own.documents))
    ballots = cast_ballots(own, every_code=own.single and few)
    if reason := why_untestable(ballots, learns=truth is not None):
        merge = by_votes(codings, cast_ballots(codings), truth, reason)
        alone = {**merge.judges(), "family": np.arange(1, ballots.judges + 1)}
        return replace(merge, judges=alone.copy, diagnostics={"judges_identified": False})
    explanations = [(Families.none(ballots.judges), 1.0)]
    constant = np.zeros(ballots.judges, dtype=np.bool_)
    if not options.opinion:
        first = first_codings(unchosen(own)).codings
        explanations = find_families(first)
        constant, copies = find_constant(first, explanations[0][0])
        explanations = [(families.with_copies(copies), chance) for families, chance in explanations]
    weights = weigh(ballots, explanations[0][0], constant)
    reviews = Reviews(own, weights, every_code=own.single and few) if len(own.reviewed) else None
    parts = np.flatnonzero(used).astype(np.int32), explanations, weights, reviews
    return _Fit(codings, replace(options, learn=truth), priors, *parts).merge()


def _panel(model: _Model, reviews: Reviews | None) -> list[Posterior]:
    """A review's weight depends on the judges' rates, and they on it: take them in turn."""
    ballots, evidence = model.weights.voting, None
    if reviews is None:
        model.fit(None)
    else:
        for _ in range(_REVIEW_ROUNDS):
            votes, work = model.posteriors(ballots)[0], model.posteriors(reviews.work)[0]
            for _ in range(_REVIEWER_STEPS):
                reviews.learn(updated(votes, reviews.evidence(work), ballots))
            model.fit(reviews.evidence(work))
        evidence = reviews.evidence(model.posteriors(reviews.work)[0])
    return [updated(one, evidence, ballots) for one in model.posteriors(ballots)]


@dataclass(eq=False)
class _Fit:
    """Within the fit, codes are numbered among those `used`."""

    codings: CodingArrays
    options: FitOptions[CodeTruth]
    priors: Priors
    used: Ints
    explanations: list[tuple[Families, float]]
    weights: Weights
    reviews: Reviews | None

    def __post_init__(self) -> None:
        options, weights = self.options, self.weights
        self.model = self._model(weights, options.warm_start)
        panel, *self.parts = _panel(self.model, self.reviews)
        self.fits = [(self.model, panel)]
        for families, _ in self.explanations[1:]:
            ballots = replace(weights.voting, weight=np.ones(len(weights.share)))
            model = self._model(weigh(ballots, families, weights.constant), None)
            self.fits.append((model, _panel(model, self.reviews)[0]))
        self.panel = self._mixed(posterior for _, posterior in self.fits)
        self.shared = SharedError(weights.voting, self.priors)
        self.truth = None if options.learn is None else _renumbered(options.learn, self.used)
        self.unaided = self.panel
        if options.shares_error:
            self.unaided = self._mixed(error.allowed_for(own) for error, own in self._errors)
        self.learnt = None if self.truth is None else next(self._learn([self.truth]))
        self.answer = self.learnt.posterior if self.learnt else self.unaided
        self.listed = self._listed(self.answer)

    def merge(self) -> Merge:
        options, single = self.options, self.codings.single
        merge = self._decided(self.answer, self.listed, options.learn)
        panel = None
        if self.answer is not self.panel:
            panel = self._public(self.panel, self.listed).told(options.learn).probability
        assumed = None if self.reviews is None else self.reviews.assumed(self.weights)
        found = facts.diagnostics(
            self.codings, self.explanations, self.weights, self.truth, self.learnt, self.panel
        )
        found |= {"steps": self.model.steps, "converged": self.model.converged}
        found |= facts.shared_error(self.shared, self.panel, self.truth, options)
        if self.learnt is None and options.shares_error:
            views = (view.probability[self.listed] for view in (self.panel, *self._extremes))
            found["likely_right"] = facts.likely_right(merge, views)
        return replace(
            merge,
            model=self.model.name,
            panel_probability=panel,
            scenarios=self._scenarios,
            taught=self._taught,
            predict=self._predict,
            warm_start=self.model.warm_start(),
            judges=self._judges,
            standing=lambda: self._rates.columns(common=False),
            tables={"confusion": self._confusion} if single else {},
            diagnostics=found,
            warnings=tuple(facts.warnings(found, self.weights, assumed, opinion=options.opinion)),
        )

    def _model(self, weights: Weights, start: Any) -> _Model:
        if self.options.opinion:
            return OpinionModel(weights)
        return (LabelModel if self.codings.single else SetModel)(weights, self.priors, start)

    def _mixed(self, posteriors: Iterable[Posterior]) -> Posterior:
        return mixture(posteriors, self.explanations, Posterior.mixed)

    @property
    def _errors(self) -> list[tuple[SharedError, Posterior]]:
        """Each explanation has its own number of effective judges, and so its own shared error."""
        return [(SharedError(one.weights.voting, self.priors), own) for one, own in self.fits]

    def _about_truth(self, posterior: Posterior) -> Posterior:
        return self.shared.allowed_for(posterior) if self.options.shares_error else posterior

    def _learn(self, truths: list[CodeTruth]) -> Iterator[Learnt]:
        models = [self.unaided, *map(self._about_truth, self.parts)]
        return learn(models, self.weights, truths, self.priors)

    def _taught(self, truths: Sequence[CodeTruth]) -> Iterator[Merge]:
        """The panel never sees a truth, so it serves for all of them."""
        learnt = self._learn([_renumbered(truth, self.used) for truth in truths])
        for one, truth in zip(learnt, truths, strict=True):
            yield self._decided(one.posterior, self._listed(one.posterior), truth)

    def _decided(self, answer: Posterior, listed: Bools, truth: CodeTruth | None) -> Merge:
        public = self._public(answer, listed)
        return decided(public, truth, single=self.codings.single, seed=self.options.seed)

    def _listed(self, answer: Posterior) -> Bools:
        """By cell. A label that nobody gave is listed only if it is likely."""
        if not self.codings.single:
            return np.ones(len(answer.code), dtype=np.bool_)
        least = np.minimum(answer.leading() * (1 - 1e-6), WORTH_LISTING)
        listed = answer.probability >= least[answer.document]
        listed[self.weights.voting.cell] = True
        return listed

    def _public(self, posterior: Posterior, listed: Bools) -> Posterior:
        """The listed cells, under the codings' own numbers."""
        document, probability = posterior.document, posterior.probability
        if listed.all() and len(self.used) == len(self.codings.codes):
            return posterior
        rest = posterior.rest + totals(probability * ~listed, document, len(posterior.rest))
        code = self.used[posterior.code[listed]]
        return Posterior(document[listed], code, probability[listed], rest)

    def _scenarios(self, count: int, seed: int) -> Iterator[tuple[Floats, Floats]]:
        """One from each of `count` equally likely parts of the prior, in random order."""
        random = np.random.default_rng(seed)
        quantile = (random.permutation(count) + random.random(count)) / count
        drawn: Iterator[Posterior] = iter([self.answer] * count)
        if self.learnt is None and self.options.shares_error:
            each = (error.given(own, ndtri(quantile)) for error, own in self._errors)
            drawn = map(self._mixed, zip(*each, strict=True))
        for posterior in drawn:
            told = self._public(posterior, self.listed).told(self.options.learn)
            yield told.probability, told.rest

    def _predict(self, judge: Ints, candidate: Ints) -> Floats:
        """Another judge shares the panel's error, so this rests on the panel's posterior."""
        cell = self._cells[candidate]
        judge, cell = np.broadcast_arrays(judge, cell)
        model, panel = self._free[0]
        chance = model.predict(panel, judge.ravel(), cell.ravel()).reshape(cell.shape)
        return np.where(cell >= 0, chance, 0.0)

    @cached_property
    def _cells(self) -> Ints:
        """By candidate: its cell, or -1 if only the truth gave it."""
        listed, public = np.flatnonzero(self.listed), self._public(self.answer, self.listed)
        if self.options.learn is None:
            return listed
        document, _, place, _ = with_truth(public.document, public.code, self.options.learn)
        cells = np.full(len(document), -1)
        cells[place] = listed
        return cells

    @cached_property
    def _free(self) -> list[tuple[_Model, Posterior]]:
        """The anchor and the one coin draw the judges' rates together, so these fits ease them."""
        if not isinstance(self.model, LabelModel):
            return self.fits
        priors = self.priors
        free = replace(priors, anchor=priors.rate_anchor, one_coin=0.0, fits_prevalence=True)
        models = (LabelModel(one.weights, free, one.warm_start()) for one, _ in self.fits)
        return [(model, _panel(model, self.reviews)[0]) for model in models]

    @cached_property
    def _extremes(self) -> list[Posterior]:
        each = (error.extremes(own) for error, own in self._errors)
        return list(map(self._mixed, zip(*each, strict=True)))

    @cached_property
    def _rates(self) -> JudgeRates:
        weights, codes = self.weights, len(self.codings.codes)
        assumed = 0.0 if self.reviews is None else self.reviews.assumed(weights)
        if self.truth is not None:
            views = [facts.as_known(self.answer, self.truth)]
            return JudgeRates(weights, views, assumed, codes, self.priors, known=self.truth.known)
        views = [*(posterior for _, posterior in self._free), self.panel]
        if not self.options.shares_error:
            return JudgeRates(weights, views, assumed, codes, self.priors)
        shared = self.answer, self._extremes
        return JudgeRates(weights, views, assumed, codes, self.priors, shared=shared)

    def _judges(self) -> Columns:
        return {**self._rates.columns(), "family": self.explanations[0][0].family + 1}

    def _confusion(self) -> Columns:
        return self._rates.confusion(self.codings.judges, self.codings.codes.gather(self.used))


def _renumbered(truth: CodeTruth, used: Ints) -> CodeTruth:
    """With the used codes first."""
    order = np.append(used, np.setdiff1d(np.arange(len(truth.codes)), used))
    code = np.argsort(order)[truth.code]
    code = code[np.lexsort((code, owners(truth.start)))]
    return replace(truth, codes=truth.codes.gather(order), code=code)
