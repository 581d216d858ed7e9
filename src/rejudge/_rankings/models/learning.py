"""Weighs the panel against its best judges, on items whose true order is known.

The score is a blend of the panel's and of the mean Borda score of the best 1, 2, 4... judges, by a
probit regression on the true pairs. Cross-validation chooses how many, or the panel alone.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, positions, run_starts
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.cells import centred_ranks
from rejudge._rankings.models.fit import Fit
from rejudge._stats.estimate import Ends, Estimate, derived
from rejudge._stats.sums import totals
from rejudge._stats.verified import effective_weights

_FOLDS, _PARTNERS, _MOST_PAIRS = 5, 10, 30_000
# The prior standard deviation of a coefficient, for scores with a standard deviation of 1.
_COEFFICIENT_SD = 3.0
# In standard errors: the gain for which the answer leaves the panel, and one that is called clear.
_WORTHWHILE, _CLEAR = 1.0, 2.0


class TruePairs:
    """Pairs of slots that the truth orders. Of `k` verified items, the pairs weigh `k - 1` in all.

    That is multiplied by their question's sampling weight.

    A *unit* is what is left out in cross-validation: a question, or an item where few questions
    are verified. `fold` is by slot, and -1 where there is no truth.
    """

    def __init__(self, rankings: RankingArrays, truth: RankTruth) -> None:
        random, question = np.random.default_rng(0), owners(rankings.slot_start)
        known = np.flatnonzero(~np.isnan(truth.rank))
        known = known[np.lexsort((random.random(len(known)), question[known]))]
        start = run_starts(question[known]) if len(known) else np.zeros(1, dtype=np.int64)
        size = np.repeat(np.diff(start), np.diff(start))
        unit = owners(start) if len(start) > 2 * _FOLDS else np.arange(len(known), dtype=np.int32)
        self.fold = np.full(len(question), -1)
        self.fold[known] = random.permutation(len(known) and unit[-1] + 1)[unit] % _FOLDS
        # Each item meets the next few, around a circle in random order.
        partners = np.minimum(size // 2, _PARTNERS)
        pair_start = offsets(partners)
        one, place = owners(pair_start), positions(start)
        step = positions(pair_start) + 1
        other = one - place[one] + (place[one] + step) % size[one]
        kept = (2 * step < size[one]) | (one < other)
        weight = ((size - 1) / np.minimum(size * (size - 1) / 2, size * _PARTNERS).clip(1))[one]
        lead = truth.rank[known[other]] - truth.rank[known[one]]
        pair = np.flatnonzero(kept & (lead != 0))
        if len(pair) > _MOST_PAIRS:
            pair = np.sort(random.choice(pair, _MOST_PAIRS, replace=False))
        first, second = known[one[pair]], known[other[pair]]
        self.ahead, self.behind = np.where(lead[pair] > 0, [first, second], [second, first])
        self.weight, self.unit, self.question = weight[pair], unit[one[pair]], question[first]
        self.tested_in = self.fold[first]
        self.weight *= effective_weights(truth.weight(self.question))

    def outside(self, fold: int) -> Bools:
        """The pairs that hold no item of this fold."""
        outside: Bools = (self.fold[self.ahead] != fold) & (self.fold[self.behind] != fold)
        return outside

    def wrong(self, score: Floats) -> Floats:
        """By pair: 1 if the scores reverse it, and a half if they tie it."""
        wrong: Floats = (1 - np.sign((score[self.ahead] - score[self.behind]).round(9))) / 2
        return wrong

    def standard_errors(self, gain: Floats, among: Bools | slice = slice(None)) -> float:
        """The mean of a gain by pair, over its standard error with units as the sample."""
        weight, unit = self.weight[among], self.unit[among]
        sums, weights = np.bincount(unit, weight * gain[among]), np.bincount(unit, weight)
        if (count := np.count_nonzero(weights)) < 2:
            return 0.0
        squares = np.sum((sums - weights * sums.sum() / weights.sum()) ** 2) * count / (count - 1)
        # One more unit, with a gain of 1 either way, keeps a few equal gains from being certain.
        return float(sums.sum() / np.sqrt(squares + 1))


@dataclass(frozen=True, eq=False)
class _Blend:
    """The shares of the panel's score and of each judge's. They add up to 1."""

    panel: float
    judges: Floats


class _Learner:
    def __init__(self, rankings: RankingArrays, score: Floats, pairs: TruePairs) -> None:
        from scipy.sparse import csr_array

        self._pairs, self._score, self._judges = pairs, score, len(rankings.judges)
        ranking, sizes = owners(rankings.start), np.diff(rankings.start)
        standard = -centred_ranks(rankings) / np.sqrt(np.maximum(sizes**2 - 1, 1) / 12)[ranking]
        where, shape = (rankings.slot, rankings.judge[ranking]), (len(score), self._judges)
        # By slot and judge: the mean standard score. Complex numbers sum it and its count at once.
        views = csr_array((standard + 1j, where), shape)
        self._views = csr_array(
            (views.data.real / views.data.imag, views.indices, views.indptr), shape
        )
        self._sd = float(np.std(score)) or 1.0
        self._leads = self._views[pairs.ahead] - self._views[pairs.behind]
        self._squares = self._leads.multiply(self._leads)
        self._panel = (score[pairs.ahead] - score[pairs.behind]) / self._sd
        self._counts = [0, *(2**power for power in range((self._judges - 1).bit_length()))]

    def blend(self, training: Bools) -> _Blend:
        """The blend that these pairs support."""
        pairs = self._pairs
        fit = np.zeros((len(self._counts), len(training)))
        for fold in range(_FOLDS):
            inner, tested = training & pairs.outside(fold), training & (pairs.tested_in == fold)
            if tested.any():
                best = self.best_judges(inner)
                for row, count in zip(fit, self._counts, strict=True):
                    features, coefficients = self._regress(best[:count], inner)
                    row[tested] = log_ndtr(features[tested] @ coefficients)
        choice = int(np.argmax(fit @ pairs.weight))
        judges = np.zeros(self._judges)
        if pairs.standard_errors(fit[choice] - fit[0], training) < _WORTHWHILE:
            return _Blend(1.0, judges)
        chosen = self.best_judges(training)[: self._counts[choice]]
        panel, own = self._regress(chosen, training)[1]
        if own == 0:
            return _Blend(1.0, judges)
        # The panel still breaks the chosen judges' ties.
        share = min(own / (panel + own), 0.999)
        judges[chosen] = share / len(chosen)
        return _Blend(1 - share, judges)

    def best_judges(self, training: Bools) -> Ints:
        """The judges, by how surely their scores follow the truth."""
        weight = self._pairs.weight * training
        return np.argsort(
            -(weight @ self._leads) / np.sqrt(weight @ self._squares + 1), kind="stable"
        )

    def scores(self, blend: _Blend) -> Floats:
        """On the scale of the panel's."""
        if blend.panel == 1:
            return self._score
        score: Floats = blend.panel * self._score / self._sd + self._views @ blend.judges
        return score * (self._sd / (float(np.std(score)) or 1.0))

    def cross_fitted(self, whole: _Blend, by_fold: list[_Blend]) -> Floats:
        """Scores in which no verified item has been learnt from its own truth."""
        if all(blend.panel == 1 for blend in (whole, *by_fold)):
            return self._score
        score = self.scores(whole).copy()
        for fold, blend in enumerate(by_fold):
            score[self._pairs.fold == fold] = self.scores(blend)[self._pairs.fold == fold]
        return score

    def _regress(self, judges: Ints, training: Bools) -> tuple[Floats, Floats]:
        """The two features by pair, and their coefficients, of which neither is negative."""
        chosen = np.zeros(self._judges)
        chosen[judges] = 1 / max(len(judges), 1)
        features = np.column_stack([self._panel, self._leads @ chosen])
        rows, weight = features[training], self._pairs.weight[training]
        coefficients = _probit(rows, weight)
        if (coefficients < 0).any():
            coefficients = _probit(rows * (coefficients > 0), weight).clip(0)
        return features, coefficients


def _probit(features: Floats, weight: Floats) -> Floats:
    """The posterior mode, by Newton's method, where every row is a success."""
    coefficients = np.zeros(2)
    for _ in range(25):
        z = features @ coefficients
        slope = np.exp(-z * z / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi)
        hessian = (
            features.T * (weight * slope * (slope + z)) @ features + np.eye(2) / _COEFFICIENT_SD**2
        )
        step = np.linalg.solve(
            hessian, (weight * slope) @ features - coefficients / _COEFFICIENT_SD**2
        )
        coefficients += step
        if np.abs(step).max() < 1e-3:
            break
    return coefficients


def learn(rankings: RankingArrays, fit: Fit, pairs: TruePairs) -> Fit:
    """The fit with learnt scores and weights. Its draws are left as they were."""
    learner = _Learner(rankings, fit.score, pairs)
    whole = learner.blend(np.ones(len(pairs.weight), dtype=np.bool_))
    by_fold = [learner.blend(pairs.outside(fold)) for fold in range(_FOLDS)]
    score = learner.cross_fitted(whole, by_fold)

    def judges() -> dict[str, Any]:
        columns, count = dict(fit.judges()), len(rankings.judges)
        weight = columns.get("weight", np.ones(count))
        if not isinstance(weight, Estimate):
            columns["weight"] = whole.panel * weight + count * whole.judges
            return columns
        left_out = np.array([each.panel * weight.value + count * each.judges for each in by_fold])
        jackknife = (_FOLDS - 1) * left_out.var(axis=0)
        learnt = weight.linear(whole.panel, count * whole.judges)
        choice = Estimate(learnt.value, jackknife, _FOLDS - 1)

        def ends(own: Ends, chosen: Ends) -> Ends:
            (low, high), (least, most) = own, chosen
            return np.minimum(low, least.clip(0)), np.maximum(high, most.clip(max=count))

        columns["weight"] = Estimate(
            learnt.value, learnt.variance + jackknife, ends=derived(ends, learnt, choice)
        )
        return columns

    facts = {
        "follows": rankings.judges.gather(np.flatnonzero(whole.judges)).to_list(),
        "panel_share": whole.panel,
        "verified_questions": len(np.unique(pairs.question)),
        "panel_distance": _mean(pairs, pairs.wrong(fit.score)),
        "distance": _mean(pairs, pairs.wrong(score)),
    }
    return replace(
        fit, score=score, judges=judges, diagnostics={**fit.diagnostics, "learnt": facts}
    )


def advice(rankings: RankingArrays, score: Floats, truth: RankTruth) -> dict[str, Any] | None:
    """Whether learning from the truth, or its best judge alone, would clearly beat these scores.

    Both are scored on pairs that they did not learn from.
    """
    pairs = TruePairs(rankings, truth)
    if len(rankings.judges) < 2 or not len(pairs.weight):
        return None
    learner = _Learner(rankings, score, pairs)
    panel, learnt, alone = pairs.wrong(score), *np.zeros((2, len(pairs.weight)))
    for fold in range(_FOLDS):
        training, tested = pairs.outside(fold), pairs.tested_in == fold
        learnt[tested] = pairs.wrong(learner.scores(learner.blend(training)))[tested]
        one = totals(np.ones(1), learner.best_judges(training)[:1], len(rankings.judges))
        alone[tested] = pairs.wrong(learner.scores(_Blend(0.0, one)))[tested]
    best = learner.best_judges(np.ones(len(panel), dtype=np.bool_))[0]
    return {
        "panel_distance": _mean(pairs, panel),
        "learn_distance": _mean(pairs, learnt),
        "learn_is_better": pairs.standard_errors(panel - learnt) > _CLEAR,
        "best_judge": rankings.judges[int(best)],
        "best_judge_distance": _mean(pairs, alone),
        "best_judge_is_better": pairs.standard_errors(panel - alone) > _CLEAR,
    }


def _mean(pairs: TruePairs, values: Floats) -> float | None:
    return float(np.average(values, weights=pairs.weight)) if len(values) else None
