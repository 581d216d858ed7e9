"""An item's score: its chance of beating another of its group, picked at random."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit

from rejudge._boards.standings import gap_variance
from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.board.bradley_terry import chances, laplacian
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import wilson
from rejudge._stats.means import effective_trials
from rejudge._stats.optimise import newton
from rejudge._stats.sums import divide

# In log-odds: beyond this a chance would round to 1.
_WIDEST_GAP = 30.0


@dataclass(frozen=True, eq=False)
class Scores:
    """The scores that go with these strengths. `linked` is 1 for two items of one group."""

    strength: Floats
    linked: Floats

    @property
    def _rivals(self) -> Floats:
        return np.asarray(self.linked.sum(axis=1) - 1)

    @property
    def _information(self) -> Floats:
        between = chances(self.strength)
        return laplacian(self.linked * between * between.T)

    def value(self) -> Floats:
        return divide((self.linked * chances(self.strength)).sum(axis=1) - 0.5, self._rivals)

    def slope(self) -> Floats:
        """The derivative of each score by each strength."""
        return np.asarray(self._information / np.maximum(self._rivals, 1)[:, None])

    def contests(self, score: Estimate) -> Callable[[Ints, Ints], Estimate]:
        """For arrays of items: the chance that each beats the other, as sure as the scores are."""
        assert score.influence is not None
        by_score = np.linalg.solve(self._information + self.linked, np.diag(self._rivals))
        covariance = by_score @ (score.influence.T @ score.influence) @ by_score.T
        df = np.broadcast_to(score.df, score.value.shape)

        def contest(one: Ints, other: Ints) -> Estimate:
            gap = np.clip(self.strength[one] - self.strength[other], -_WIDEST_GAP, _WIDEST_GAP)
            chance = np.where(self.linked[one, other] > 0, expit(gap), np.nan)
            trials = divide(1.0, gap_variance(covariance, one, other) * chance * (1 - chance))
            return wilson(chance, trials, np.minimum(df[one], df[other]))

        return contest

    def towards(self, wanted: Floats) -> "Scores":
        """The strengths that give these scores, or as near as stays possible.

        However the items are picked, they must win at least the games among themselves.
        """
        own, step = self.value(), 1.0
        while (self._slack(own + step * (wanted - own)) < self._slack(own) / 10).any():
            step *= 0.9
        wins = np.nan_to_num((own + step * (wanted - own)) * self._rivals) + 0.5

        def derivatives(strength: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
            information = replace(self, strength=strength)._information + self.linked
            gradient = wins - (self.linked * chances(strength)).sum(axis=1)
            return gradient, partial(np.linalg.solve, information)

        strength, _ = newton(derivatives, self.strength, tolerance=1e-6, longest_step=2.0)
        return replace(self, strength=strength)

    def _slack(self, score: Floats) -> Floats:
        """For each group's weakest one, two and so on: their wins over the rest of it."""
        parts = [np.zeros(0)]
        for first in np.unique(self.linked.argmax(axis=1)):
            own = np.sort(score[self.linked[first] > 0])
            parts.append(np.cumsum(own * (len(own) - 1) - np.arange(len(own)))[:-1].clip(0))
        return np.concatenate(parts)


def as_chance(value: Floats, influence: Floats, df: Floats | float) -> Estimate:
    """A chance with this influence, and Wilson's interval."""
    variance = np.einsum("rv,rv->v", influence, influence)
    share = wilson(value, effective_trials(value, variance), df)
    return replace(share, variance=np.where(np.isnan(value), np.nan, variance), influence=influence)
