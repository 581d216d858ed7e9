"""A table of rates by judge and group of codes, drawn towards what the rest of it suggests.

The log-odds of a rate are a mean, a trend over the codes' frequency, and normal effects of the
judge, the group, and the two together.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from rejudge._data.arrays import Floats

# The prior for the spread of the judges' effects: its centre, and its weight in judges.
JUDGE_SPREAD, _JUDGE_WEIGHT = 0.7, 4.0
_SWEEPS = 2


@dataclass(frozen=True)
class Prior:
    """Centres and standard deviations, in log-odds."""

    mean: float
    mean_spread: float
    trend: float
    trend_spread: float
    group_spread: float
    pair_spread: float


class Effects:
    """Views of one flat array, so that the whole can be extrapolated."""

    def __init__(self, values: Floats, judges: int, groups: int) -> None:
        self.values = values
        self.judge, self.group = values[3 : 3 + judges], values[3 + judges : 3 + judges + groups]
        self.pair = values[3 + judges + groups :].reshape(judges, groups)

    @classmethod
    def at(cls, prior: Prior, judges: int, groups: int) -> "Effects":
        """The prior's centre."""
        values = np.zeros(3 + judges + groups + judges * groups)
        values[:3] = prior.mean, prior.trend, np.log(JUDGE_SPREAD)
        return cls(values, judges, groups)

    @property
    def judge_variance(self) -> float:
        """The variance of the judges' effects, which is estimated."""
        return float(np.exp(2 * self.values[2]))

    def rates(self, frequency: Floats) -> Floats:
        """By judge and group."""
        by_group = self.values[0] + self.values[1] * frequency + self.group
        rates: Floats = expit(np.clip(by_group + self.judge[:, None] + self.pair, -30, 30))
        return rates

    def improved(self, seen: Floats, chosen: Floats, frequency: Floats, prior: Prior) -> "Effects":
        """One Newton step, with the pairs' effects solved out and the others taken in turn."""
        new = Effects(self.values.copy(), *self.pair.shape)
        rate = self.rates(frequency)
        curvature = seen * rate * (1 - rate)
        freedom = 1 / (1 + curvature * prior.pair_spread**2)
        slope = freedom * (chosen - seen * rate + curvature * self.pair)
        curvature *= freedom
        judge_variance, group_variance = self.judge_variance, prior.group_spread**2
        by_judge = curvature.sum(axis=1) + 1 / judge_variance
        by_group = curvature.sum(axis=0) + 1 / group_variance
        for _ in range(_SWEEPS):
            step = np.clip((slope.sum(axis=1) - new.judge / judge_variance) / by_judge, -1, 1)
            new.judge += step
            slope -= curvature * step[:, None]
            step = np.clip((slope.sum(axis=0) - new.group / group_variance) / by_group, -1, 1)
            new.group += step
            slope -= curvature * step
            new._centre(frequency, prior)
        new.pair += np.clip(slope * prior.pair_spread**2 - new.pair, -1, 1)
        informed = (1 - 1 / (by_judge * judge_variance)).sum()
        squares = new.judge @ new.judge + _JUDGE_WEIGHT * JUDGE_SPREAD**2
        new.values[2] = np.log(squares / (informed + _JUDGE_WEIGHT)) / 2
        return new

    def _centre(self, frequency: Floats, prior: Prior) -> None:
        """Move what the effects have in common into the mean and the trend. No rate changes."""
        level, group_variance = np.ones(len(self.judge)), prior.group_spread**2
        for effects, variance, shape, at, centre, spread in (
            (self.judge, self.judge_variance, level, 0, prior.mean, prior.mean_spread),
            (self.group, group_variance, frequency**0, 0, prior.mean, prior.mean_spread),
            (self.group, group_variance, frequency, 1, prior.trend, prior.trend_spread),
        ):
            pull = effects @ shape / variance - (self.values[at] - centre) / spread**2
            shift = pull / (shape @ shape / variance + 1 / spread**2)
            effects -= shift * shape
            self.values[at] += shift
