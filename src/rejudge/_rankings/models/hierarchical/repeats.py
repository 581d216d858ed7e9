"""What the reversals between a judge's repeats say of that judge's noise.

The parameter is the log of the noise over the standard deviation of what lasts: the locations and
the judge's bias. Two repeats' values then correlate by `1 / (1 + exp(2 * parameter))`.
"""

import numpy as np
from scipy.special import expit, ndtr, owens_t

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._rankings.models.hierarchical.comparisons import (
    Comparisons,
    distance,
    kendall_variance,
    place_variance,
)
from rejudge._stats.sums import totals

_NUDGE, _RAREST = 1e-4, 1e-9


class Repeats:
    """One element for each ranking that repeats the judge's last one of those items."""

    def __init__(self, comparisons: Comparisons) -> None:
        rankings, (order, start) = comparisons.rankings, comparisons.series
        run = owners(start)
        again = np.flatnonzero(run[1:] == run[:-1])
        found = comparisons.compare(order[again], order[again + 1])
        kept = found.pairs > 0
        one, other = order[again[kept]], order[again[kept] + 1]
        self.judge, self._judges = rankings.judge[one], len(rankings.judges)
        self._share = found.reversed[kept] / found.pairs[kept]
        self._items, self._moved = found.items[kept], found.moved[kept]
        # Comparisons within a series see the same gaps, so together they count as two at most.
        self._weight = 2 / np.diff(start)[run[again[kept]]]

        def lead(ranking: Ints) -> Floats:
            row = rankings.start[ranking]
            won = rankings.rank[row] < rankings.rank[row + 1]
            return np.asarray(won * (comparisons.place[row] - comparisons.place[row + 1]))

        self._placed = (lead(one) != 0) | (self._moved > 0)
        self._swapped = np.flatnonzero((comparisons.size[one] == 2) & (self._moved > 0.5))
        self._leads = lead(one[self._swapped]), lead(other[self._swapped])

    def counts(self) -> Floats:
        """By judge: the number of repeats."""
        return totals(np.ones(len(self.judge)), self.judge, self._judges)

    def reversals(self) -> Floats:
        """By judge: the sum of their repeats' shares of reversed pairs."""
        return totals(self._share, self.judge, self._judges)

    def evidence(self, noise: Floats, position: Floats) -> tuple[Floats, Floats]:
        """By judge: the quasi-score and information of the parameter."""
        noise, position = noise[self.judge], position[self.judge]
        stable, nudged = expit(-2 * noise), expit(-2 * (noise + _NUDGE))
        size = self._items
        shown = position**2 * self._placed * place_variance(size)
        kept = shown - position**2 * self._moved
        correlation = (stable + kept) / (1 + shown)
        expected = distance(correlation)
        slope = (distance((nudged + kept) / (1 + shown)) - expected) / _NUDGE
        residual, variance = self._share - expected, kendall_variance(correlation, size)
        if len(at := self._swapped):
            residual[at], slope[at], variance[at] = self._both_orders(
                stable[at], nudged[at], position[at]
            )
        weight = self._weight * slope / np.maximum(variance, _RAREST)
        return (
            totals(weight * residual, self.judge, self._judges),
            totals(weight * slope, self.judge, self._judges),
        )

    def _both_orders(
        self, stable: Floats, nudged: Floats, position: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """For pairs shown both ways round, where a reversal against the display says most."""
        lead = np.abs(position) / np.sqrt(2)

        def chance_against(correlation: Floats) -> Floats:
            ratio = np.sqrt((1 + correlation) / np.maximum(1 - correlation, _RAREST))
            return np.asarray(np.maximum(ndtr(-lead) - 2 * owens_t(lead, ratio), _RAREST))

        against = chance_against(stable)
        along = against + 2 * ndtr(lead) - 1
        one, other = (np.where(position < 0, -1, 1) * each for each in self._leads)
        # Each kind of reversal is weighted by the inverse of its chance.
        heavy, light = along / (along + against), against / (along + against)
        seen = (heavy * (1 - one) * (1 - other) + light * (1 + one) * (1 + other)) / 4
        expected = heavy * against + light * along
        variance = heavy**2 * against + light**2 * along - expected**2
        return seen - expected, (chance_against(nudged) - against) / _NUDGE, variance
