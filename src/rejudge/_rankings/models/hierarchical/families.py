"""Finds judges who make the same mistakes, such as two versions of one model.

Judges with independent errors agree closely only if both are nearly right, so the model would hand
the consensus to any two copies. The other judges can tell the cases apart: if the two were right,
the others would agree with them more than with each other.
"""

from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints, owners, run_starts
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.cells import centred_ranks, item_sets

# A pair of judges needs two others to be measured against. In a crowd, two copies matter little.
_FEWEST_JUDGES, _MOST_JUDGES = 4, 60
_FEWEST_ITEMS = 15
# A judge this near a pair, in multiples of the pair's own disagreement, may be a third copy.
_NEAR = 1.5
# The pair's errors must correlate this much, and what they share must be this many standard errors
# and this share of another judge's error.
_LEAST_CORRELATION, _LEAST_ERRORS, _LEAST_SHARE = 0.5, 4.0, 0.25
# Fewer will do for near copies, who would otherwise both have to be all but flawless.
_ERRORS_OF_COPIES = 1.5


@dataclass(frozen=True, eq=False)
class Families:
    """By judge: the first of their `family`, and the `correlation` of errors within it, or 0."""

    family: Ints
    correlation: Floats

    def weight(self) -> Floats:
        """By judge: what their voice counts where the whole family answers."""
        weight: Floats = 1 / (1 + (np.bincount(self.family)[self.family] - 1) * self.correlation)
        return weight

    def members(self) -> list[Ints]:
        """The judges of each family of two or more."""
        heads = np.unique(self.family[self.correlation > 0])
        return [np.flatnonzero(self.family == head) for head in heads]


def find_families(rankings: RankingArrays) -> Families:
    """Try each judge's closest peers. A majority is never a family, since it may just be right."""
    found = Families(np.arange(len(rankings.judges)), np.zeros(len(rankings.judges)))
    active = np.flatnonzero(np.bincount(rankings.judge, np.diff(rankings.start)) >= _FEWEST_ITEMS)
    if not _FEWEST_JUDGES <= len(active) <= _MOST_JUDGES:
        return found
    scores, seen, worth = _scores(rankings, active)
    family, correlation = np.arange(len(active)), np.zeros(len(active))
    agreement = _agreement(scores, seen)
    for pair in _closest_pairs(agreement):
        if family[pair[0]] != family[pair[1]]:
            inside = np.isin(family, family[pair])
            near = 1 - agreement[pair].max(axis=0) < _NEAR * (1 - agreement[tuple(pair)])
            shared = _error_correlation(scores, seen, worth, pair, ~inside & ~near)
            if shared >= _LEAST_CORRELATION:
                family[inside] = family[inside].min()
                correlation[pair] = np.maximum(correlation[pair], shared)
    size = np.bincount(family)[family]
    minority = 2 * size <= len(active)
    found.family[active[minority]] = active[family[minority]]
    found.correlation[active] = minority * np.bincount(family, correlation)[family] / size
    return found


def _scores(rankings: RankingArrays, active: Ints) -> tuple[Floats, Floats, Floats]:
    """By active judge and item of a task: its mean standard score, and whether there is one.

    Last, by item of a task, what it is worth as a sample. Only tasks with enough judges are kept.
    """
    ranking, sizes = owners(rankings.start), np.diff(rankings.start)
    column = np.full(len(rankings.judges), -1)
    column[active] = np.arange(len(active))
    task = np.unique(item_sets(rankings), return_inverse=True)[1]
    usable = (column[rankings.judge] >= 0) & (sizes > 1)
    seats = np.unique((task * len(active) + column[rankings.judge])[usable]) // len(active)
    usable &= np.bincount(seats, minlength=len(task))[task] >= _FEWEST_JUDGES
    rows = np.flatnonzero(usable[ranking])
    key = task[ranking[rows]] * len(rankings.slot_item) + rankings.slot[rows]
    order = np.argsort(key, kind="stable")
    rows, start = rows[order], run_starts(key[order])
    size, shape = sizes[ranking[rows]], (len(active), len(start) - 1)
    values = centred_ranks(rankings)[rows] / np.sqrt((size * size - 1) / 12)
    place = column[rankings.judge[ranking[rows]]] * shape[1] + owners(start)
    runs = run_starts(place)
    scores, seen = np.zeros((2, *shape))
    scores.flat[place[runs[:-1]]] = np.add.reduceat(values, runs[:-1]) / np.diff(runs)
    seen.flat[place] = 1
    return scores, seen, 1 - 1 / size[start[:-1]]


def _agreement(scores: Floats, seen: Floats) -> Floats:
    """The correlation between each two judges, or -1 if they have too little in common."""
    squares = np.maximum(scores**2 @ seen.T, 1)
    return np.where(
        seen @ seen.T >= _FEWEST_ITEMS, scores @ scores.T / np.sqrt(squares * squares.T), -1
    )


def _closest_pairs(agreement: Floats) -> Ints:
    """Twice as many pairs as there are judges at most, from the one that agrees best."""
    pairs = np.column_stack(np.triu_indices(len(agreement), 1))
    values = agreement[pairs[:, 0], pairs[:, 1]]
    order = np.argsort(-values, kind="stable")[: min(2 * len(agreement), (values > 0).sum())]
    return pairs[order]


def _error_correlation(
    scores: Floats, seen: Floats, worth: Floats, pair: Ints, outside: Bools
) -> float:
    """The correlation of a pair's errors, by Spearman's tetrads; 0 if it is slight or in doubt."""
    count = outside @ seen
    used = np.flatnonzero((seen[pair[0]] * seen[pair[1]] > 0) & (count >= 2))
    items = worth[used].sum()
    if items < _FEWEST_ITEMS:
        return 0.0
    one, other = scores[pair][:, used]
    count, sums, squares = count[used], (outside @ scores)[used], (outside @ scores**2)[used]
    rest, among = sums / count, (sums**2 - squares) / (count * (count - 1))
    signal = among.mean()
    if signal <= _ERRORS_OF_COPIES * among.std() / np.sqrt(items):
        return 0.0
    first, second = (one * rest).mean() / signal, (other * rest).mean() / signal
    excess = one * other - rest * (second * one + first * other) + first * second * among
    least = _LEAST_SHARE * ((squares / count).mean() - signal)
    if excess.mean() <= max(least, 0):
        return 0.0
    errors = ((one**2).mean() - first**2 * signal) * ((other**2).mean() - second**2 * signal)
    correlation = float(excess.mean() / np.sqrt(max(errors, excess.mean() ** 2)))
    needed = np.interp(correlation, [_LEAST_CORRELATION, 1], [_LEAST_ERRORS, _ERRORS_OF_COPIES])
    return correlation if excess.mean() > needed * excess.std() / np.sqrt(items) else 0.0
