"""What a kind of judgment must estimate for a leaderboard."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints
from rejudge._stats.estimate import Ends, Estimate, derived
from rejudge._stats.sums import divide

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
    chance: for two arrays of items, the chance that each beats the other, if the score is a mean
        of such chances.
    systematic: those rows of the score's influence that more prompts like these would not shrink.
    judged: the judges' own scores, if there is a truth. Its influence has only the prompts' rows.
    verified: the verified prompts that held the item, if `score` is corrected by them.
    """

    items: pl.Series
    score: Estimate
    questions: Ints
    group: Ints
    win_rate: Callable[[int], Estimate]
    chance: Callable[[Ints, Ints], Estimate] | None = None
    systematic: Floats | None = None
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
        return ranks(self.score.value, self.group)

    @cached_property
    def order(self) -> Ints:
        return np.lexsort((self.rank, self.group))

    def difference(self, one: Ints, other: Ints) -> Estimate:
        """The gap between scores, paired by prompt, with the fewer of their degrees of freedom.

        Where the scores are mean chances of winning, the two items' own contest decides the sign,
        and sets a least size: the winner does no worse than the loser against anyone else.
        """
        value = self.score.value
        linked = np.where(self.group[one] == self.group[other], 1.0, np.nan)
        variance = gap_variance(self.covariance, one, other) * linked
        df = np.minimum(self.df[one], self.df[other])
        gap = Estimate((value[one] - value[other]) * linked, variance, df)
        if self.chance is None:
            return gap
        rivals = np.bincount(self.group)[self.group[one]] - 1
        own = self.chance(one, other).linear(divide(2, rivals), -divide(1, rivals))

        def ends(of_gap: Ends, of_own: Ends) -> Ends:
            (low, high), (least, most) = of_gap, of_own
            low = np.where(least > 0, np.maximum(low, least), np.minimum(low, least))
            high = np.where(most < 0, np.minimum(high, most), np.maximum(high, most))
            low, high = np.where(rivals == 1, (least, most), (low, high)).clip(-1, 1)
            return low, high

        return replace(gap, ends=derived(ends, gap, own))

    def p_value(self, one: Ints, other: Ints) -> Floats:
        """Two-sided, for no difference. It agrees with the difference's interval."""
        if self.chance is None:
            return self.difference(one, other).test()[1]
        chance = self.chance(one, other)
        # Wilson's test takes the variance that an even chance would have.
        even = divide(chance.variance, 4 * chance.value * (1 - chance.value))
        return replace(chance, variance=even).test(0.5)[1]


def gap_variance(covariance: Floats, one: Ints, other: Ints) -> Floats:
    """The variance of each difference."""
    return (covariance[one, one] + covariance[other, other] - 2 * covariance[one, other]).clip(0)


def ranks(score: Floats, group: Ints) -> Ints:
    """From 1 for a group's highest. Ties share the lowest rank, and an unknown score comes last."""
    tolerance = _TIED * np.abs(np.nan_to_num(score)).max()
    merit = np.where(np.isnan(score), -np.inf, score)
    ahead = (merit > merit[:, None] + tolerance) & (group == group[:, None])
    return np.asarray(ahead.sum(axis=1) + 1)
