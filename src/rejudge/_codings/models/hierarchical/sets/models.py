"""The hierarchical model of sets of codes, and Dawid and Skene's, one code at a time."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.special import expit, logit

from rejudge._codings.models.hierarchical.ballots import Ballots
from rejudge._codings.models.hierarchical.belief import (
    GUESSING,
    HARD_CODES,
    MOST_HARD,
    Belief,
    Evidence,
    hard_share,
)
from rejudge._codings.models.hierarchical.sets.layout import lay_out
from rejudge._codings.models.hierarchical.sets.pooling import Effects, Prior
from rejudge._codings.models.hierarchical.sets.rates import Parameters, Spreads, judge_rates
from rejudge._codings.models.hierarchical.sets.weighing import (
    Counts,
    State,
    count,
    remainder,
    weigh,
)
from rejudge._codings.models.hierarchical.uncertainty import VAGUE
from rejudge._data.arrays import Floats
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.estimate import Estimate
from rejudge._stats.optimise import fixed_point
from rejudge._stats.sums import divide, totals

HITS = Prior(
    mean=1.5, mean_spread=1.0, trend=0.0, trend_spread=0.01, group_spread=0.5, pair_spread=0.35
)
# The mean is counted from the log-odds that a typical code is chosen at all.
FALSE = Prior(
    mean=-1.5, mean_spread=1.5, trend=0.5, trend_spread=0.25, group_spread=0.5, pair_spread=0.35
)

# A code given to this few documents would mostly learn its prevalence from the vote in hand.
_RARE = 5
# The hard share moves on the scale of its root: in log-odds, the way down to nothing has no end.
_HARD_SCALE, _LEAST_HARD = 4.0, 1e-3
_FIRST_STEPS = 5
_TOLERANCE, _MOST_STEPS = 5e-4, 300
_CLASSIC_TOLERANCE, _NEVER = 1e-5, 1e-10


class SetModel(ABC):
    """What the two models share: all but the way from expected counts to rates."""

    parameters: Parameters

    def __init__(self, ballots: Ballots, *, rare: int) -> None:
        self.ballots, self.layout = ballots, lay_out(ballots, rare)
        self.steps, self.converged = 0, False
        self._whole = count(self.layout, 1.0, 1.0)

    def belief(self, evidence: Evidence | None, *, borderline: float) -> Belief:
        """A borderline code is chosen at a rate halfway between, and is as likely true as not."""
        ballots, layout, now = self.ballots, self.layout, self.parameters
        states = now.states()
        if borderline:
            between = State(borderline * now.prevalence, (now.hit + now.false) / 2)
            states += [between, replace(between, true=False)]
        weights = weigh(layout, states, now.false, evidence, told=False)
        true = sum(state.true for state in states)
        silent, voted = weights.silent[:true].sum(axis=0), weights.voted[:true].sum(axis=0)
        listed = silent.ravel()[layout.place][layout.pattern]
        rest = (silent @ layout.sizes)[layout.panel]
        rest -= totals(listed, ballots.cell_document, ballots.documents)
        probability = np.minimum(voted, 1)[layout.pattern]
        missed = np.einsum("pg,pg->g", layout.silent, silent) + _NEVER
        hit = np.average(now.hit, axis=0, weights=self._whole.seen[:, 0] + _NEVER)
        findable = float(np.average(hit, weights=missed))
        return Belief(
            ballots.cell_document, ballots.cell_code, probability, np.maximum(rest, 0), findable
        )

    def reweighted(self, ballots: Ballots) -> Self:
        """The same estimates, for ballots that differ only in their weights."""
        other = copy(self)
        other.ballots, other.layout = ballots, lay_out(ballots, self.layout.group)
        return other

    def rates(self, evidence: Evidence | None) -> dict[str, Estimate]:
        """Each judge's rates over the codes of the documents that they saw."""
        spreads, codes = self._spreads(), self.ballots.codes
        return judge_rates(self.layout, self.parameters, spreads, evidence, codes)

    def _by_votes(self) -> Counts:
        """The start: a code is as likely as its share of the votes."""
        ballots, layout = self.ballots, self.layout
        told = ballots.known[ballots.cell_document[layout.example_cell]]
        return count(
            layout, 0.0, np.where(told, layout.true, ballots.shares()[layout.example_cell])
        )

    def _expected(self, now: Parameters, evidence: Evidence | None) -> list[Counts]:
        weights = weigh(self.layout, now.states(), now.false, evidence, told=True)
        return [count(self.layout, *own) for own in zip(weights.silent, weights.voted, strict=True)]

    @abstractmethod
    def _spreads(self) -> tuple[Spreads, Spreads]:
        """The priors' variances, for hits and for false codes."""


class PooledSets(SetModel):
    """Rates pooled across judges and codes, with true codes that are hard for everyone to find."""

    def __init__(self, ballots: Ballots) -> None:
        super().__init__(ballots, rare=_RARE)
        whole, shape = self._whole, self._whole.seen.shape
        self._habit = (whole.chosen.sum(axis=0) + 0.5) / (whole.seen.sum(axis=0) + 1)
        typical = float(logit(self._habit).mean())
        self._frequency = logit(self._habit) - typical
        self._priors = (HITS, replace(FALSE, mean=FALSE.mean + min(typical, 0.0)))
        effects = [Effects.at(prior, *shape).values for prior in self._priors]
        self._point = np.concatenate([*effects, np.zeros(shape[1] + 1)])
        true = self._by_votes()
        for _ in range(_FIRST_STEPS):
            self._point = self._moved(self._point, true, remainder(whole, [true]), HARD_CODES)
        self.parameters = self._parameters(self._point)

    def fit(self, evidence: Evidence | None) -> None:
        """Expectation and maximisation, from where the last fit ended."""
        self._point, steps, self.converged = fixed_point(
            lambda point: self._step(point, evidence),
            self._point,
            tolerance=_TOLERANCE,
            most_steps=_MOST_STEPS,
        )
        self.steps += steps
        self.parameters = self._parameters(self._point)

    def _effects(self, point: Floats) -> list[Effects]:
        halves = point[: -self.layout.groups - 1].reshape(2, -1)
        return [Effects(half, *self._whole.seen.shape) for half in halves]

    def _parameters(self, point: Floats) -> Parameters:
        hit, false = (effects.rates(self._frequency) for effects in self._effects(point))
        prevalence, hard = (
            expit(point[-self.layout.groups - 1 : -1]),
            float(np.clip((point[-1] / _HARD_SCALE) ** 2, _LEAST_HARD, MOST_HARD)),
        )
        return Parameters(prevalence, hit, false, hard, self._habit)

    def _step(self, point: Floats, evidence: Evidence | None) -> Floats:
        now = self._parameters(point)
        easy, hard = self._expected(now, evidence)
        # Of the answers on hard cases, only those that were not guesses tell of the hit rate.
        guessed = now.hard_hit()
        hits = hard.chosen * (1 - GUESSING) * now.hit / guessed
        misses = (hard.seen - hard.chosen) * (1 - GUESSING) * (1 - now.hit) / (1 - guessed)
        true = Counts(easy.cases + hard.cases, easy.seen + hits + misses, easy.chosen + hits)
        share = hard_share(hard.cases.sum(), true.cases.sum(), HARD_CODES)
        return self._moved(point, true, remainder(self._whole, [easy, hard]), share)

    def _moved(self, point: Floats, true: Counts, false: Counts, hard: float) -> Floats:
        moved = [
            effects.improved(counts.seen, counts.chosen, self._frequency, prior).values
            for effects, counts, prior in zip(
                self._effects(point), (true, false), self._priors, strict=True
            )
        ]
        prevalence = (true.cases + 0.5) / (self._whole.cases + 1)
        return np.concatenate(
            [*moved, logit(prevalence), [_HARD_SCALE * np.sqrt(max(hard, _LEAST_HARD))]]
        )

    def _spreads(self) -> tuple[Spreads, Spreads]:
        hits, false = (
            Spreads(p.mean_spread**2, p.group_spread**2, effects.judge_variance, p.pair_spread**2)
            for effects, p in zip(self._effects(self._point), self._priors, strict=True)
        )
        return hits, false


class ClassicSets(SetModel):
    """Maximum likelihood, with two rates of each judge's own for every code."""

    def __init__(self, ballots: Ballots) -> None:
        super().__init__(ballots, rare=0)
        self.parameters = self._likeliest(self._by_votes())

    def fit(self, evidence: Evidence | None) -> None:
        """Plain steps, until the expected counts stay put."""
        before = self._whole
        while self.steps < _MOST_STEPS and not self.converged:
            checkpoint()
            (true,) = self._expected(self.parameters, evidence)
            self.parameters = self._likeliest(true)
            moved = np.abs(true.seen - before.seen) + np.abs(true.chosen - before.chosen)
            self.converged = bool(moved.sum() <= _CLASSIC_TOLERANCE * self._whole.chosen.sum())
            self.steps, before = self.steps + 1, true

    def _likeliest(self, true: Counts) -> Parameters:
        false = remainder(self._whole, [true])
        prevalence, hit, slip = (
            np.clip(np.nan_to_num(divide(part, whole), nan=0.5), _NEVER, 1 - _NEVER)
            for part, whole in (
                (true.cases, self._whole.cases),
                (true.chosen, true.seen),
                (false.chosen, false.seen),
            )
        )
        return Parameters(prevalence, hit, slip, 0.0, prevalence)

    def _spreads(self) -> tuple[Spreads, Spreads]:
        vague = Spreads(VAGUE**2, VAGUE**2, VAGUE**2, VAGUE**2)
        return vague, vague
