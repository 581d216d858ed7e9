"""Sets of codes: each code is true or not, and each judge has a hit rate and a false rate for it.

The log-odds of a rate are a mean, a trend over the codes' frequency, and normal random effects of
the judge, the code, and the two together.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from rejudge._codings.models.answer import Posterior
from rejudge._codings.models.ballots import Ballots, Evidence
from rejudge._codings.models.hierarchical.priors import Effects, Priors
from rejudge._codings.models.hierarchical.weights import Weights
from rejudge._codings.models.layout import Added, Counts, Rates, VotePatterns, lay_out
from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.resident import Resident
from rejudge._stats.optimise import fixed_point

# A code given to this few documents would mostly learn its prevalence from the vote in hand.
_RARE = 5
_FIRST_STEPS, _SWEEPS = 5, 2
_TOLERANCE, _MOST_STEPS = 1e-3, 300


class SetModel:
    """Judges have rates of their own as far as the design identifies them, and else are alike."""

    name = "two-coin"

    def __init__(self, weights: Weights, priors: Priors, start: Any = None) -> None:
        self.weights = weights
        identified = weights.identified_on(weights.voting)[weights.compared]
        kinds = {
            "own": identified.any(),
            "alike": identified.min(initial=1) < 1 or not identified.any(),
        }
        start = start if isinstance(start, dict) else {}
        self._fits = {
            kind: TwoCoin(_as(kind, weights.fitting), priors, start.get(kind))
            for kind, needed in kinds.items()
            if needed
        }
        self.steps, self.converged = 0, True

    def warm_start(self) -> Any:
        """Each fit's groups of codes and estimates."""
        return {kind: (fit.layout.group, fit.point) for kind, fit in self._fits.items()}

    def fit(self, evidence: Evidence | None) -> None:
        """From where the last fit ended."""
        steps, converged = zip(*(fit.fit(evidence) for fit in self._fits.values()), strict=True)
        self.steps, self.converged = self.steps + sum(steps), all(converged)

    def posteriors(self, ballots: Ballots) -> list[Posterior]:
        """The panel's posterior, and then that of any simpler model within it."""
        found = [fit.posterior(_as(kind, ballots)) for kind, fit in self._fits.items()]
        if len(found) == 1:
            return found
        own, alike = found
        return [alike.mixed(own, self.weights.identified_on(ballots)), alike]

    def predict(self, posterior: Posterior, judge: Ints, cell: Ints) -> Floats:
        """The chance that each judge chooses the cell's code. The judge -1 is a typical one."""
        fit = next(iter(self._fits.values()))
        rates, group = fit.rates(fit.point), fit.layout.group[posterior.code[cell]]
        row = np.minimum(judge, len(rates.hit) - 1)
        hit, false = (np.vstack([r, r.mean(axis=0)])[row, group] for r in (rates.hit, rates.false))
        return np.asarray(false + (hit - false) * posterior.probability[cell])


def _as(kind: str, ballots: Ballots) -> Ballots:
    """Judges who are alike are one judge with several votes."""
    if kind == "own":
        return ballots
    return replace(ballots, judges=1, judge=np.zeros_like(ballots.judge))


class TwoCoin:
    """The posterior mode. `point` holds the terms of both rates, then the prevalences' log-odds."""

    def __init__(self, ballots: Ballots, priors: Priors, start: Any) -> None:
        self.ballots, self.layout = ballots, lay_out(ballots, _RARE)
        self._whole = whole = self.layout.count(1.0, 1.0)
        chosen = logit((whole.chosen.sum(axis=0) + 0.5) / (whole.seen.sum(axis=0) + 1))
        self._share, self._share_weight = expit(chosen), priors.share_weight
        self._frequency = chosen - chosen.mean()
        false = replace(priors.false, mean=priors.false.mean + min(float(chosen.mean()), 0.0))
        self._priors = priors.hit, false
        terms = [Terms.centred(prior, *whole.seen.shape).values for prior in self._priors]
        self.point = np.concatenate([*terms, np.zeros(self.layout.groups)])
        by_votes = self.layout.count(0.0, ballots.shares[self.layout.example_cell])
        if (
            start
            and np.array_equal(start[0], self.layout.group)
            and len(start[1]) == len(self.point)
        ):
            self.point = start[1]
            return
        for _ in range(_FIRST_STEPS):
            self.point = self._maximise(self.point, by_votes)

    def fit(self, evidence: Evidence | None) -> tuple[int, bool]:
        """Expectation and maximisation. Returns the steps, and whether they settled."""
        blocks = self.layout.blocks(None if evidence is None else self.layout.added(evidence))
        resident = Resident(blocks)

        def step(point: Floats) -> Floats:
            true = resident.summarise(_expected, [(self.rates(point),)] * len(blocks))
            return self._maximise(point, sum(true[1:], true[0]))

        self.point, steps, converged = fixed_point(
            step, self.point, tolerance=_TOLERANCE, most_steps=_MOST_STEPS
        )
        return steps, converged

    def posterior(self, ballots: Ballots) -> Posterior:
        """Of any ballots with the same judges and codes."""
        layout = self.layout if ballots is self.ballots else lay_out(ballots, self.layout)
        return layout.posterior(ballots, *layout.weigh(self.rates(self.point)))

    def rates(self, point: Floats) -> Rates:
        """The parameters that a point stands for."""
        hit, false = (terms.rates(self._frequency) for terms in self._terms(point))
        return Rates(expit(point[-self.layout.groups :]), hit, false)

    def _terms(self, point: Floats) -> list["Terms"]:
        halves = point[: -self.layout.groups].reshape(2, -1)
        return [Terms(half, *self._whole.seen.shape) for half in halves]

    def _maximise(self, point: Floats, true: Counts) -> Floats:
        kinds = zip(
            self._terms(point), (true, self._whole.without(true)), self._priors, strict=True
        )
        moved = [terms.improved(counts, self._frequency, prior) for terms, counts, prior in kinds]
        # One more document at the codes' mean prevalence, which leaves that mean itself free.
        usual = (true.cases.sum() + 0.5) / (self._whole.cases.sum() + 1)
        cases = true.cases + usual + self._share_weight * self._share
        return np.concatenate([*moved, logit(cases / (self._whole.cases + 1 + self._share_weight))])


def _expected(block: tuple[VotePatterns, Added | None], rates: Rates) -> Counts:
    patterns, added = block
    return patterns.count(*patterns.weigh(rates, added))


class Terms:
    """Views of one flat array: mean, trend, log of the judges' sd, and the three random effects."""

    def __init__(self, values: Floats, judges: int, groups: int) -> None:
        self.values = values
        self.judge, self.code = values[3 : 3 + judges], values[3 + judges : 3 + judges + groups]
        self.pair = values[3 + judges + groups :].reshape(judges, groups)

    @classmethod
    def centred(cls, prior: Effects, judges: int, groups: int) -> "Terms":
        """At the priors' centres."""
        values = np.zeros(3 + judges + groups + judges * groups)
        values[:3] = prior.mean, prior.trend, np.log(prior.judge_sd)
        return cls(values, judges, groups)

    def rates(self, frequency: Floats) -> Floats:
        """By judge and group of codes."""
        by_code = self.values[0] + self.values[1] * frequency + self.code
        rates: Floats = expit(np.clip(by_code + self.judge[:, None] + self.pair, -30, 30))
        return rates

    def improved(self, counts: Counts, frequency: Floats, prior: Effects) -> Floats:
        """One Newton step, with the pairs' effects solved out and the others taken in turn."""
        new, rate = Terms(self.values.copy(), *self.pair.shape), self.rates(frequency)
        information = counts.seen * rate * (1 - rate)
        kept = 1 / (1 + information * prior.pair_sd**2)
        score = kept * (counts.chosen - counts.seen * rate + information * self.pair)
        information *= kept
        variance = float(np.exp(2 * self.values[2]))
        by_judge = information.sum(axis=1) + 1 / variance
        by_code = information.sum(axis=0) + 1 / prior.code_sd**2
        for _ in range(_SWEEPS):
            step = np.clip((score.sum(axis=1) - new.judge / variance) / by_judge, -1, 1)
            new.judge += step
            score -= information * step[:, None]
            step = np.clip((score.sum(axis=0) - new.code / prior.code_sd**2) / by_code, -1, 1)
            new.code += step
            score -= information * step
            new._centre(frequency, prior, variance)
        new.pair += np.clip(score * prior.pair_sd**2 - new.pair, -1, 1)
        # MacKay's update: the squares of the effects, over the number that the data determine.
        determined = (1 - 1 / (by_judge * variance)).sum()
        squares = new.judge @ new.judge + prior.judge_sd_weight * prior.judge_sd**2
        new.values[2] = np.log(squares / (determined + prior.judge_sd_weight)) / 2
        return new.values

    def _centre(self, frequency: Floats, prior: Effects, judge_variance: float) -> None:
        """Move what the effects have in common into the mean and the trend. No rate changes."""
        for effects, variance, shape, at, centre, sd in (
            (self.judge, judge_variance, self.judge**0, 0, prior.mean, prior.mean_sd),
            (self.code, prior.code_sd**2, frequency**0, 0, prior.mean, prior.mean_sd),
            (self.code, prior.code_sd**2, frequency, 1, prior.trend, prior.trend_sd),
        ):
            gradient = effects @ shape / variance - (self.values[at] - centre) / sd**2
            shift = gradient / (shape @ shape / variance + 1 / sd**2)
            effects -= shift * shape
            self.values[at] += shift
