"""From what a panel says to a claim about the truth, for every ranking model.

The truth is the panel's location plus an error that all judges share. No vote shows that error, so
its size is a prior, set on real rankings, until verified items measure it.
"""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from rejudge._data.arrays import Floats, owners
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.models.fit import Fit, Gaps
from rejudge._rankings.models.learning import TruePairs, learn
from rejudge._stats.estimate import Estimate
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import totals

# The median standard deviation of the shared error, over the items', is the hypotenuse of FLOOR and
# SHARE times the judges' own error. benchmarks/ranking_intervals.py chooses the two.
FLOOR, SHARE = 0.3, 0.2
# The standard deviations of its logarithm: between questions, and between studies.
_QUESTION_SD, _STUDY_SD = 0.7, 1.0
# A question's own measurements are pooled with this many average ones.
_POOLED_PAIRS, _POOLED_ITEMS = 10.0, 3.0
# Judges who are further than this from the consensus have no measurable error.
_FARTHEST = 0.45
_MOST_SAMPLED = 200_000
SCALES = np.exp(_QUESTION_SD * ndtri((np.arange(20) + 0.5) / 20))


def about_the_truth(
    rankings: RankingArrays, fit: Fit, options: FitOptions[RankTruth], between: Floats | float = 0.0
) -> Fit:
    """A model's fit to the panel, with the shared error and anything learnt from a truth.

    `between` is by slot: the variance between camps, whose scores may cancel in the consensus.
    """
    panel, own_draws, own_estimates = fit.panel_draws or fit.draws, fit.draws, fit.estimates
    assert own_draws is not None
    assert own_estimates is not None
    before, pairs = fit.score, None
    if options.learn is not None:
        pairs = TruePairs(rankings, options.learn)
        fit = learn(rankings, fit, pairs)
    score, start = fit.score, rankings.slot_start

    def learnt(question: int) -> Floats:
        assert panel is not None
        slots = slice(start[question], start[question + 1])
        return panel(question) + (score[slots] - before[slots])

    if not options.shares_error:
        facts = {**fit.diagnostics, "shared_error": None}
        if score is before:
            return replace(fit, draws=panel, panel_draws=None, diagnostics=facts)
        return replace(fit, draws=learnt, panel_draws=panel, diagnostics=facts)
    error = SharedError(rankings, before, options.seed, between)
    if pairs is not None and len(pairs.weight):
        error.measure(fit.score, own_estimates().variance, pairs)

    def draws(question: int) -> Floats:
        found = own_draws(question) if score is before else learnt(question)
        return found + error.draws(question, *found.shape)

    def estimates() -> Estimate:
        shared = np.repeat(error.sd**2 * (1 - 1 / np.diff(start)), np.diff(start))
        return Estimate(score, own_estimates().variance + shared * np.mean(SCALES**2))

    def judges() -> dict[str, Any]:
        columns = dict(fit.judges())
        for name in columns.keys() & {"error", "bias"}:
            columns[name] = _widened(columns[name], error.typical)
        return columns

    def gaps() -> Gaps:
        assert fit.gaps is not None
        own = fit.gaps()
        return own._replace(shared=2 * error.sd[own.question] ** 2)

    shared = error.facts()
    facts = {**fit.diagnostics, "shared_error": shared}
    if count := fit.diagnostics.get("independent_judges"):
        most = shared["most_independent_judges"]
        facts["independent_judges_with_shared_error"] = 1 / (1 / count + (1 - 1 / count) / most)
    return replace(
        fit,
        draws=draws,
        panel_draws=panel,
        gaps=fit.gaps and gaps,
        estimates=estimates,
        judges=judges,
        diagnostics=facts,
    )


class SharedError:
    """By question: its median size, `relative` to the items' spread and as an `sd` of scores."""

    def __init__(
        self, rankings: RankingArrays, score: Floats, seed: int, between: Floats | float = 0.0
    ) -> None:
        self._seed, self._measured, self._items = seed, False, np.diff(rankings.slot_start)
        question, gaps = owners(rankings.slot_start), self._items - 1
        centred = score - (np.bincount(question, score) / self._items)[question]
        squares = np.bincount(question, centred**2 + between)
        agreed = np.sqrt((np.bincount(question, centred**2) + 1e-12) / (squares + 1e-12))
        pooled = squares.sum() / max(gaps.sum(), 1)
        self._spread = np.sqrt((squares + _POOLED_ITEMS * pooled) / (gaps + _POOLED_ITEMS))
        self.own = agreed * np.tan(np.pi * np.minimum(_distances(rankings, score), _FARTHEST))
        self.relative = np.hypot(FLOOR, SHARE * self.own)
        self._noise = cache(self._make_noise)

    @property
    def sd(self) -> Floats:
        sd: Floats = self.relative * self._spread
        return sd

    @property
    def typical(self) -> float:
        return float(np.median(self.relative))

    def gap_variance(self, variance: Floats, pairs: TruePairs) -> Floats:
        """By pair, from the variances of centred scores, which correlate by `-1 / (items - 1)`."""
        items = self._items[pairs.question]
        gap: Floats = (variance[pairs.ahead] + variance[pairs.behind]) * items / (items - 1)
        return gap

    def measure(self, score: Floats, variance: Floats, pairs: TruePairs) -> None:
        """Scale the error to its posterior median, given how often the scores order true pairs."""
        lead = score[pairs.ahead] - score[pairs.behind]
        panel = self.gap_variance(variance, pairs) + 1e-12
        shared = 2 * self.sd[pairs.question, None] ** 2 * SCALES**2
        grid = np.linspace(-4, 4, 41) * _STUDY_SD
        log_posterior = -((grid / _STUDY_SD) ** 2) / 2
        for point, factor in enumerate(np.exp(2 * grid)):
            chance = ndtr(lead[:, None] / np.sqrt(panel[:, None] + factor * shared)).mean(axis=1)
            log_posterior[point] += pairs.weight @ np.log(np.maximum(chance, 1e-12))
        factor = np.exp(np.average(grid, weights=np.exp(log_posterior - log_posterior.max())))
        self.relative, self._measured = self.relative * factor, True

    def draws(self, question: int, count: int, items: int) -> Floats:
        """Shaped (count, items), and centred."""
        noise = self._noise(count)
        skip = question % (len(noise) - items + 1)
        own = noise[skip : skip + items]
        errors: Floats = (own - own.mean(axis=0)) * (
            self.relative[question] * self._spread[question]
        )
        return errors.T

    def facts(self) -> dict[str, Any]:
        # Errors that correlate by r leave endless judges as good as 1 / r independent ones.
        correlation = float(np.median(self.relative**2 / (self.relative**2 + self.own**2)))
        return {
            "sd": self.typical,
            "measured": self._measured,
            "reversed_share": float(np.arctan(self.typical) / np.pi),
            "most_independent_judges": 1 / correlation,
        }

    def _make_noise(self, count: int) -> Floats:
        rows, half = self._items.max() + min(len(self._items) - 1, 1_000), (count + 1) // 2
        noise = np.random.default_rng([self._seed, 1]).standard_normal((rows, half))
        noise *= np.resize(SCALES, half)
        # Mirrored draws leave no chance lean in a close pair.
        return np.concatenate([noise, -noise], axis=1)[:, :count]


def _distances(rankings: RankingArrays, score: Floats) -> Floats:
    """By question: the share of the judges' ordered pairs that the scores reverse.

    A ranking counts as one pair less than it has items. Past a budget, its pairs are sampled.
    """
    sizes, rows = np.diff(rankings.start), len(rankings.slot)
    partners = int(np.clip(_MOST_SAMPLED // rows, 1, sizes.max() - 1 or 1))
    ranking, random = owners(rankings.start), np.random.default_rng(0)
    row = np.arange(0, rows) if rows <= _MOST_SAMPLED else random.integers(rows, size=_MOST_SAMPLED)
    ranking = ranking[row]
    first, size, question = rankings.start[ranking], sizes[ranking], rankings.question[ranking]
    wrong, seen = np.zeros((2, len(rankings.questions)))
    for partner in range(partners):
        step = 1 + (
            (partner + random.random(len(row)) * (size - 1 > partners)) * (size - 1) / partners
        ).astype(np.int64)
        other = first + (row - first + step) % size
        said = np.sign(rankings.rank[other] - rankings.rank[row])
        weight = np.abs(said) * (1 - 1 / size) / partners
        agreed = said * np.sign(score[rankings.slot[row]] - score[rankings.slot[other]])
        wrong += totals(weight * (1 - agreed) / 2, question, len(wrong))
        seen += totals(weight, question, len(wrong))
    pooled = wrong.sum() / seen.sum() if seen.any() else 0.5
    share: Floats = (wrong + _POOLED_PAIRS * pooled) / (seen + _POOLED_PAIRS)
    return share


def _widened(error: Estimate, shared: float) -> Estimate:
    """A judge's error against the truth may be larger than against the panel."""

    def ends(level: float) -> tuple[Floats, Floats]:
        low, high = error.interval(level)
        return low, np.hypot(high, shared * np.exp(_QUESTION_SD * ndtri(level)))

    return Estimate(error.value, error.variance, ends=ends)
