"""The distances between judges, within each set of judges who have questions in common."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rejudge._data.arrays import Floats, Ints, offsets, owners, positions, run_starts
from rejudge._rankings.models.hierarchical.comparisons import Comparisons, correlation
from rejudge._stats.sums import divide, totals

# These keep the cost linear in the rankings. Judges past them are compared with the leaders of the
# families and camps that were found, and not with each other.
_MOST_JUDGES, _MOST_JUDGES_IN_ALL = 250, 4_000
_MOST_STEPS, _STEPS_A_PAIR = 150_000_000, 100
# Two, so that both orders of a pair count.
_REPEATS_COMPARED = 2
# A judge whose repeats nearly always cancel says too little to be scaled up further.
_LEAST_STEADY = 0.25


@dataclass(frozen=True, eq=False)
class RankAgreement:
    """Between each two of `judges`: the share of pairs reversed, on `df` degrees of freedom.

    Each judge's repeats are averaged first, so that noise does not hide a shared bias.

    rest: the set's other judges.
    items: how many items two rankings usually share.
    crowd: the most judges on one of their questions, whether compared with them or not.
    """

    judges: Ints
    rest: Ints
    distance: Floats
    df: Floats
    items: int
    crowd: int

    @cached_property
    def correlation(self) -> Floats:
        return correlation(self.distance)

    def among(self, members: Ints) -> "RankAgreement":
        """Between some of the judges only."""
        block = np.ix_(members, members)
        return replace(
            self, judges=self.judges[members], distance=self.distance[block], df=self.df[block]
        )

    def mean(self, one: Ints, other: Ints) -> float:
        """The mean distance between two sets of judges; a half if they were never compared."""
        df, distance = self.sums(*sorted((one, other), key=len))
        return float(distance.sum() / df.sum()) if df.any() else 0.5

    def sums(self, one: Ints, other: Ints) -> tuple[Floats, Floats]:
        """For each of `one`: the degrees of freedom with `other`, and the distance times them."""
        chosen = np.bincount(other, minlength=len(self.judges)).astype(np.float64)
        if 4 * len(one) < len(self.judges):
            return self.df[one] @ chosen, self._weighted[one] @ chosen
        return (self.df @ chosen)[one], (self._weighted @ chosen)[one]

    @cached_property
    def _weighted(self) -> Floats:
        return self.df * self.distance

    def log_likelihood(self, distance: Floats | float, expected: float) -> Floats:
        """For each degree of freedom, under Mallows's model with this expected distance."""
        means, rates, normalisers = self._mallows
        rate, normaliser = (np.interp(expected, means, each) for each in (rates, normalisers))
        return np.asarray(-rate * distance * self.items / 2 - normaliser / (self.items - 1))

    @cached_property
    def _mallows(self) -> tuple[Floats, Floats, Floats]:
        """On a grid: the mean distance, the rate for each reversed pair, and the log normaliser."""
        rate, size = np.geomspace(20, 1e-4, 400)[:, None], np.arange(2, self.items + 1)
        normaliser = np.log(np.expm1(-rate * size) / np.expm1(-rate)).sum(axis=1)
        mean = 1 / np.expm1(rate) + size * np.exp(-rate * size) / np.expm1(-rate * size)
        return mean.sum(axis=1) / (self.items * (self.items - 1) / 2), rate[:, 0], normaliser


class Panels:
    """Compares judges on the rankings that another judge also gave."""

    def __init__(self, comparisons: Comparisons) -> None:
        order, start = comparisons.series
        judges_in_group = np.bincount(comparisons.group[order[start[:-1]]])
        place, length = positions(start), np.repeat(np.diff(start), np.diff(start))
        kept = (place < _REPEATS_COMPARED) & (judges_in_group[comparisons.group[order]] > 1)
        kept &= comparisons.size[order] > 1
        self._comparisons, self._ranking = comparisons, order[kept]
        self._weight = 1 / np.minimum(length[kept], _REPEATS_COMPARED)
        self._judge = comparisons.rankings.judge[self._ranking]
        self._group = comparisons.group[self._ranking]
        self._judges = len(comparisons.rankings.judges)
        self._length = self._lengths()
        rankings = comparisons.rankings
        self._crowd = np.bincount(
            rankings.question[run_starts(rankings.question, rankings.judge)[:-1]]
        )
        self._influence = totals(
            self._weight / judges_in_group[self._group], self._judge, self._judges
        )

    def __iter__(self) -> Iterator[RankAgreement]:
        """The connected sets of judges, from the largest."""
        if not len(self._judge):
            return
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        linked = self._group[1:] == self._group[:-1]
        ends = self._judge[1:][linked], self._judge[:-1][linked]
        graph = coo_array((np.ones(linked.sum(), np.bool_), ends), (self._judges, self._judges))
        label = connected_components(graph, directed=False)[1]
        size = np.bincount(label)
        # Equal influence is settled by lot, since names often sort a bloc together.
        lot = np.random.default_rng(0).random(self._judges)
        judges = np.lexsort((lot, -self._influence.round(9), label))
        entries = np.argsort(label[self._judge], kind="stable")
        judge_start, entry_start = (
            offsets(size),
            offsets(np.bincount(label[self._judge], minlength=len(size))),
        )
        largest = np.argsort(-size, kind="stable")[: np.count_nonzero(size > 1)]
        largest = largest[np.cumsum(np.minimum(size[largest], _MOST_JUDGES)) <= _MOST_JUDGES_IN_ALL]
        for each in largest:
            members = judges[judge_start[each] : judge_start[each + 1]]
            yield self._agreement(members, entries[entry_start[each] : entry_start[each + 1]])

    def distances_to(self, leader: int) -> tuple[Floats, Floats]:
        """By judge: the distance to one judge, and its degrees of freedom."""
        own = np.flatnonzero(self._judge == leader)
        first, end = np.searchsorted(self._group, [self._group[own], self._group[own] + 1])
        start = offsets(end - first)
        other = first[owners(start)] + positions(start)
        seen, df, _ = self._sums(own[owners(start)], other, self._judge[other], self._judges)
        return _between_means(seen, self._length * self._length[leader]), df

    def _lengths(self) -> Floats:
        """By judge: the root mean square of their verdicts on pairs, averaged over repeats."""
        again = np.flatnonzero((np.diff(self._judge) == 0) & (np.diff(self._group) == 0))
        seen, df, _ = self._sums(again, again + 1, self._judge[again], self._judges)
        twice = np.bincount(self._judge[again], minlength=self._judges)
        repeated = twice / np.maximum(totals(self._weight, self._judge, self._judges), 1)
        return np.sqrt(np.maximum(1 - repeated * seen * (df > 0), _LEAST_STEADY))

    def _agreement(self, members: Ints, entries: Ints) -> RankAgreement:
        judges = np.sort(members[:_MOST_JUDGES])
        entries = entries[np.isin(self._judge[entries], judges)]
        start = run_starts(self._group[entries])
        later = np.repeat(start[1:], np.diff(start)) - 1 - np.arange(len(entries))
        steps = later @ (self._comparisons.work(self._ranking[entries]) + _STEPS_A_PAIR)
        later[owners(start) % (steps // _MOST_STEPS + 1) > 0] = 0
        start = offsets(later)
        one, other = entries[owners(start)], entries[owners(start) + 1 + positions(start)]
        apart = self._judge[one] != self._judge[other]
        one, other, count = one[apart], other[apart], len(judges)
        column = np.zeros(judges[-1] + 1, dtype=np.int64)
        column[judges] = np.arange(count)
        cell = column[self._judge[one]] * count + column[self._judge[other]]
        distance, df, items = self._sums(one, other, cell, count**2)
        # Within a group the judges are in order, so only the upper triangle is filled.
        distance, df = distance.reshape(count, count), df.reshape(count, count)
        distance = np.where(df > 0, distance, distance.T)
        distance = _between_means(distance, np.outer(self._length[judges], self._length[judges]))
        np.fill_diagonal(distance, 0)
        crowd = int(self._crowd[self._comparisons.rankings.question[self._ranking[entries]]].max())
        return RankAgreement(judges, members[_MOST_JUDGES:], distance, df + df.T, items, crowd)

    def _sums(self, one: Ints, other: Ints, cell: Ints, cells: int) -> tuple[Floats, Floats, int]:
        found = self._comparisons.compare(self._ranking[one], self._ranking[other])
        # A list of m items has m - 1 degrees of freedom, among m (m - 1) / 2 pairs.
        weight = self._weight[one] * self._weight[other] * 2 / np.maximum(found.items, 2)
        df = totals(weight * found.pairs, cell, cells)
        distance = np.nan_to_num(divide(totals(weight * found.reversed, cell, cells), df), nan=0.5)
        items = (weight * found.pairs) @ found.items / df.sum() if df.any() else 2
        return distance, df, round(items)


def _between_means(distance: Floats, lengths: Floats) -> Floats:
    """From the mean distance between two judges' rankings to that between their mean verdicts."""
    return ((1 - (1 - 2 * distance) / lengths) / 2).clip(0, 1)
