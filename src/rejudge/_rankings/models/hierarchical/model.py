"""The `hierarchical` method: a judge orders `location + bias + noise + position`."""

from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.models.fit import Fit, Gaps
from rejudge._rankings.models.hierarchical.blocs import with_captor
from rejudge._rankings.models.hierarchical.camps import Parts
from rejudge._rankings.models.hierarchical.comparisons import Comparisons
from rejudge._rankings.models.hierarchical.dependence import (
    Dependence,
    find_dependence,
    independent,
)
from rejudge._rankings.models.hierarchical.draws import Errors
from rejudge._rankings.models.hierarchical.judges import family_numbers, judge_columns
from rejudge._rankings.models.hierarchical.solver import RankingPosterior, WarmStart
from rejudge._rankings.models.shared_error import about_the_truth
from rejudge._rankings.order import best_first
from rejudge._runtime.errors import counted, listed
from rejudge._stats.estimate import Estimate
from rejudge._stats.fitted import FitOptions

# Over the number of items: the gap, in standard errors, that the fit cannot tell from none.
_RESOLUTION = 0.01
_MOST_LISTED = 100


def fit_hierarchical(rankings: RankingArrays, options: FitOptions[RankTruth]) -> Fit:
    """Scores, draws and judges, in units of the standard deviation of a question's items."""
    comparisons = Comparisons(rankings)
    dependence = find_dependence(comparisons, every_camp=options.opinion)
    if options.opinion:
        return about_the_truth(rankings, _polled(comparisons, dependence, options), options)
    answer = _weighed(comparisons, dependence, options)
    return about_the_truth(rankings, answer.fit(), options, answer.between_camps())


def _weighed(
    comparisons: Comparisons, dependence: Dependence, options: FitOptions[RankTruth]
) -> "_Answer":
    rankings = comparisons.rankings
    parts = Parts(rankings, dependence)
    if parts.rankings is not rankings:
        comparisons = Comparisons(parts.rankings)
    posterior = RankingPosterior(comparisons, dependence)
    posterior.solve(options.warm_start if isinstance(options.warm_start, WarmStart) else None)
    while parts.rankings is rankings and (more := with_captor(posterior)):
        parts, posterior = Parts(rankings, more), RankingPosterior(comparisons, more)
        posterior.solve()
    return _Answer(rankings, parts, posterior, options.seed)


def _polled(
    comparisons: Comparisons, dependence: Dependence, options: FitOptions[RankTruth]
) -> Fit:
    """Every judge counts alike. The weighed fit only describes the judges and their camps."""
    rankings, alone = comparisons.rankings, independent(len(dependence.family))
    posterior = RankingPosterior(comparisons, alone, poll=True)
    posterior.solve()
    poll = _Answer(rankings, Parts(rankings, alone), posterior, options.seed).fit()
    weighed = cache(lambda: _weighed(comparisons, dependence, options).fit())

    def judges() -> dict[str, Any]:
        columns = dict(weighed().judges())
        weight = Estimate(np.ones(len(alone.family)), np.zeros(len(alone.family)))
        spoke = ~np.isnan(columns["weight"].value)
        return columns | {"weight": weight.where(spoke), "family": family_numbers(alone)}

    return replace(
        poll,
        judges=judges,
        tables={"camps": lambda: weighed().tables["camps"]()} if dependence.camp.any() else {},
        warm_start=None,
        diagnostics={**poll.diagnostics, "camps": _camps(rankings, dependence)},
    )


def _camps(rankings: RankingArrays, dependence: Dependence) -> list[dict[str, Any]]:
    return [
        {"camp": camp, **_named(rankings, np.flatnonzero(dependence.camp == camp))}
        for camp in range(1, dependence.camp.max() + 1)
    ]


def _named(rankings: RankingArrays, judges: Ints) -> dict[str, Any]:
    return {"size": len(judges), "judges": rankings.judges.gather(judges[:_MOST_LISTED]).to_list()}


class _Answer:
    """The posterior of the parts, read as an answer to the questions."""

    def __init__(
        self, rankings: RankingArrays, parts: Parts, posterior: RankingPosterior, seed: int
    ) -> None:
        self._rankings, self._parts, self._posterior, self._seed = rankings, parts, posterior, seed
        self.located = _tied(posterior.mean, posterior.precision, parts.rankings.slot_start)
        self.score = self.located
        if parts.rankings is not rankings:
            merged = parts.merged(self.located), parts.merged(posterior.precision)
            self.score = _tied(*merged, rankings.slot_start)

    def fit(self) -> Fit:
        """About the panel."""
        posterior, divided = self._posterior, self._posterior.dependence.camp.any()
        effects = posterior.error, posterior.noise, posterior.position
        return Fit(
            model="hierarchical",
            score=self.score,
            estimates=self.estimates,
            draws=self.draws,
            panel_draws=self.panel_draws,
            gaps=self.gaps,
            predict=self.predict,
            warm_start=WarmStart(*(each.value for each in effects)),
            judges=lambda: judge_columns(posterior),
            tables={"camps": lambda: self._parts.table(self.located)} if divided else {},
            warnings=self.warnings(),
            diagnostics=self.facts(),
        )

    def between_camps(self) -> Floats:
        """By slot: the variance of the camps' locations."""
        return self._parts.merged((self.located - self.score[self._parts.slot]) ** 2)

    def estimates(self) -> Estimate:
        """Of each location less its question's mean. Between camps, how far they lie apart."""
        sizes = np.diff(self._parts.rankings.slot_start)
        within = np.repeat(1 - 1 / sizes, sizes) / self._posterior.precision
        return Estimate(self.score, self._parts.merged(within) + self.between_camps())

    def draws(self, question: int) -> Floats:
        return self._parts.draws(self._part_draws, question, self._seed, panel=False)

    def panel_draws(self, question: int) -> Floats:
        return self._parts.draws(self._part_draws, question, self._seed, panel=True)

    def gaps(self) -> Gaps:
        """Between camps a gap is not normal, and is left to the draws."""
        start, first = self._parts.start, self._rankings.slot_start[:-1]
        question = np.flatnonzero((np.diff(self._rankings.slot_start) == 2) & (np.diff(start) == 1))
        gap = self.score[first[question]] - self.score[first[question] + 1]
        variance = self._errors.gap_variances(start[question])
        return Gaps(question, gap, variance, np.zeros(len(question)))

    def predict(self, judge: Ints, pairs: Ints) -> Floats:
        """The chance that each judge puts the first slot of their pair ahead, in a fresh view."""
        posterior = self._posterior
        side = np.append(posterior.dependence.side, 0)[judge]
        pair, slots, share = self._parts.choices(side, pairs)
        log_error = np.append(posterior.error.value, posterior.error.coefficients[0])[judge[pair]]
        part = np.searchsorted(posterior.rankings.slot_start, slots[:, 0], side="right") - 1
        variance = 2 * np.exp(2 * (log_error + posterior.question_effect[part]))
        variance += (1 / posterior.precision[slots]).sum(axis=1)
        chance = ndtr((self.located[slots[:, 0]] - self.located[slots[:, 1]]) / np.sqrt(variance))
        return np.bincount(pair, chance * share, len(pairs)).astype(np.float64)

    def facts(self) -> dict[str, Any]:
        """Plain values, for the findings and `run.json`."""
        posterior, names = self._posterior, self._rankings.judges
        dependence = posterior.dependence
        votes, number = dependence.votes, family_numbers(dependence)
        families = [
            np.flatnonzero(number == each) for each in np.unique(number[dependence.correlation > 0])
        ]
        return {
            "converged": posterior.converged,
            "rounds": posterior.rounds,
            "last_change": posterior.change,
            "judges": len(names),
            "independent_judges": float(votes.sum()),
            "families": [
                {
                    "family": int(number[members[0]]),
                    **_named(self._rankings, members),
                    "correlation": float(dependence.correlation[members[0]]),
                    "counts_as": float(votes[members].sum()),
                }
                for members in families
            ],
            "camps": _camps(self._rankings, dependence),
        }

    def warnings(self) -> tuple[str, ...]:
        posterior, warnings = self._posterior, []
        alone = not any(block.layout.voices.max() > 1 for block in posterior.blocks)
        if alone and not posterior.dependence.correlation.any():
            warnings.append(
                "No item was seen by two judges, so a judge's bias cannot be measured, and the"
                " intervals within each question assume a usual amount of it. Add a second judge."
            )
        if not posterior.converged:
            names = posterior.rankings.questions.gather(posterior.unsettled).unique(
                maintain_order=True
            )
            some = 0 < len(names) < len(self._rankings.questions)
            warnings.append(
                f"The fit did not converge{f' for {listed(names, len(names))}' if some else ''} in"
                f" {counted(posterior.rounds, 'round')}, so close items may be misplaced. Compare"
                " with --method thurstone."
            )
        return tuple(warnings)

    @cached_property
    def _errors(self) -> Errors:
        return Errors(self._posterior, self._seed)

    def _part_draws(self, part: int) -> Floats:
        first, end = self._parts.rankings.slot_start[part : part + 2]
        return self.located[first:end, None] + self._errors(part)


def _tied(mean: Floats, precision: Floats, start: Ints) -> Floats:
    """The locations, made equal where the fit cannot tell them apart."""
    order = best_first(mean, start)
    mean = mean[order]
    least = _RESOLUTION / np.diff(start)[owners(start)] / np.sqrt(precision[order])
    new = np.ones(len(mean), dtype=np.bool_)
    new[1:] = mean[:-1] - mean[1:] > np.minimum(least[:-1], least[1:])
    new[start[:-1]] = True
    tie = np.cumsum(new) - 1
    score = np.empty(len(mean))
    score[order] = (np.bincount(tie, mean) / np.bincount(tie))[tie]
    return score
