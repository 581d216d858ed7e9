"""What a kind of judgment must estimate for a leaderboard."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints
from rejudge._stats.estimate import Estimate

# Scores this close, for their size, differ by the order in which sums were added up.
_TIED = 1e-9


@dataclass(frozen=True, eq=False, kw_only=True)
class Standings:
    """Everything is by item.

    score: higher is better. Its influence is by prompt, and any variance beyond that is each
        item's own.
    questions: the prompts on which the item was judged.
    group: from 1; items of different groups cannot be compared.
    win_rate: for one item's number, every item's chance of beating it on a prompt.
    chance: for two arrays of items, the chance that each beats the other, where a model gives it.
    judged: the judges' own scores, if there is a truth. Its influence has only the prompts' rows.
    verified: the verified prompts that held the item, if `score` is corrected by them.
    """

    items: pl.Series
    score: Estimate
    questions: Ints
    group: Ints
    win_rate: Callable[[int], Estimate]
    chance: Callable[[Ints, Ints], Floats] | None = None
    judged: Estimate | None = None
    verified: Ints | None = None

    @cached_property
    def covariance(self) -> Floats:
        assert self.score.influence is not None
        influence = np.nan_to_num(self.score.influence)
        covariance: Floats = influence.T @ influence
        np.fill_diagonal(covariance, np.fmax(self.score.variance, covariance.diagonal()))
        return covariance

    @cached_property
    def df(self) -> Floats:
        return np.broadcast_to(self.score.df, self.score.value.shape)

    @cached_property
    def rank(self) -> Ints:
        return ranks(self.score.value)

    @cached_property
    def order(self) -> Ints:
        return np.argsort(self.rank, kind="stable")

    def difference(self, one: Ints, other: Ints) -> Estimate:
        """The gap between scores, paired by prompt, with the fewer of their degrees of freedom."""
        value, covariance = self.score.value, self.covariance
        variance = covariance[one, one] + covariance[other, other] - 2 * covariance[one, other]
        linked = np.where(self.group[one] == self.group[other], 1.0, np.nan)
        df = np.minimum(self.df[one], self.df[other])
        return Estimate((value[one] - value[other]) * linked, variance.clip(0) * linked, df)


def ranks(score: Floats) -> Ints:
    """From 1 for the highest. Ties share the lowest rank, and an unknown score comes last."""
    tolerance = _TIED * np.abs(np.nan_to_num(score)).max()
    merit = np.where(np.isnan(score), -np.inf, score)
    ahead = len(merit) - np.searchsorted(np.sort(merit), merit + tolerance, side="right")
    return np.asarray(ahead + 1)
