"""How many of K judges would choose a code, from how many of the pilot's judges did.

A *cell* is a code in a document. Judges choose it independently given its own chance of being
chosen, and that chance varies between cells: some are hard for everyone. A pilot with two judges
fixes the mean and the variance of the chance; the rest of its distribution is taken from the beta.

A cell's *pattern* is its number of judges and of votes. Cells with more than MOST_JUDGES judges are
spread over the patterns that MOST_JUDGES of them would give. Arrays of patterns have one row for
each draw of the parameters.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy.special import comb, expit, logit, polygamma

from rejudge._codings.modes import MOST_JUDGES, Mode
from rejudge._data.arrays import Floats, Ints
from rejudge._stats.sums import totals

JUDGES, VOTES = np.array(
    [(judges, votes) for judges in range(1, MOST_JUDGES + 1) for votes in range(judges + 1)]
).T

# With one judge a document, the correlation of judges' errors is drawn from this beta distribution.
_UNSEEN_CORRELATION = (2.0, 4.0)
# If all sets of five moments are equally likely, the third to fifth canonical moments are
# independent Beta(3, 3), Beta(2, 2) and Beta(1, 1). These are the deviations of their log odds.
_SHAPE_SD = np.sqrt(2 * polygamma(1, [[3.0], [2.0], [1.0]]))
_TINY = 1e-12


def _subsample(votes: Ints, judges: Ints, size: int) -> Floats:
    """For each (votes, judges), the distribution of the votes among `size` of those judges."""
    kept = np.arange(size + 1)
    ways = comb(votes[:, None], kept) * comb((judges - votes)[:, None], size - kept)
    chance: Floats = ways / np.maximum(comb(judges, size), 1)[:, None]
    return chance


def count_patterns(unit: Ints, votes: Ints, judges: Ints, weight: Floats, units: int) -> Floats:
    """The weight of each pattern in each unit of documents, from arrays by cell."""
    width = np.int64(judges.max(initial=0)) + 1
    keys, place = np.unique((unit * width + judges) * width + votes, return_inverse=True)
    weight = totals(weight, place, len(keys))
    unit, judges, votes = keys // width**2, keys // width % width, keys % width
    counts, few = np.zeros((units, len(JUDGES))), judges <= MOST_JUDGES
    counts[unit[few], np.searchsorted(JUDGES, judges[few]) + votes[few]] = weight[few]
    spread = _subsample(votes[~few], judges[~few], MOST_JUDGES) * weight[~few, None]
    np.add.at(counts[:, -MOST_JUDGES - 1 :], unit[~few], spread)
    return counts


def prior_patterns(judges: int) -> Floats:
    """One cell's worth of Jeffreys's prior, so that a faultless pilot still allows for errors."""
    size = min(judges, MOST_JUDGES)
    chance = comb(2 * VOTES, VOTES) * comb(2 * (JUDGES - VOTES), JUDGES - VOTES) / 4.0**JUDGES
    return np.where(size == JUDGES, chance, 0.0)


def fit_panel(patterns: Floats, rng: np.random.Generator | None = None) -> Floats:
    """The distribution of votes among MOST_JUDGES judges. `rng` draws what the data leave open."""
    mean = np.clip(_mean(patterns, VOTES / JUDGES), _TINY, 1 - _TINY)
    paired = patterns * (JUDGES > 1)
    once = np.clip(_mean(paired, VOTES / JUDGES), _TINY, 1 - _TINY)
    twice = _mean(paired, comb(VOTES, 2) / np.maximum(comb(JUDGES, 2), 1))
    correlation = (twice - once**2) / (once * (1 - once))
    a, b = _UNSEEN_CORRELATION
    unseen = a / (a + b) if rng is None else rng.beta(a, b, len(mean))
    rho = np.clip(np.where(paired.any(axis=1), correlation, unseen), 1e-9, 1 - 1e-9)
    shape = np.array(
        [
            (mean * (1 - rho) + rho) / (1 + rho),
            2 * rho / (1 + 2 * rho),
            (mean * (1 - rho) + 2 * rho) / (1 + 3 * rho),
        ]
    )
    if rng is not None:
        shape = expit(logit(shape) + rng.normal(0, _SHAPE_SD, shape.shape))
    moments = _moments(np.array([mean, rho, *shape]))
    votes, order = np.ogrid[: MOST_JUDGES + 1, : MOST_JUDGES + 1]
    ways = comb(MOST_JUDGES, order) * comb(order, votes) * (-1.0) ** (order - votes)
    panel: Floats = np.maximum(moments.T @ ways.T, 1e-30)
    return panel


def extend(panel: Floats, size: int) -> Floats:
    """By draw and pattern, the distribution of the votes of `size` judges.

    Up to the pattern's own number of judges this is counted, and needs no model.
    """
    counted, likelihood, marginal = _hypergeometric(size)
    posterior = (panel @ marginal)[:, None, :] * likelihood
    posterior /= np.maximum(posterior.sum(axis=2, keepdims=True), 1e-300)
    return np.where((size <= JUDGES)[:, None], counted, posterior)


def mode_rates(
    patterns: Floats,
    panel: Floats,
    shift: Floats,
    modes: Sequence[Mode],
    passing: Callable[[Mode], Floats] | None = None,
) -> Floats:
    """By draw and mode, the share of cells chosen, for judges keener by `shift` in log odds.

    passing: the chance that a cell is chosen, by its votes, in place of the mode's own rule.
    """
    shares = patterns / np.maximum(patterns.sum(axis=1, keepdims=True), 1e-300)
    votes = {
        size: _tilted((shares[:, :, None] * extend(panel, size)).sum(axis=1), shift)
        for size in {mode.judges for mode in modes}
    }
    rates = [(votes[mode.judges] * (passing or _enough)(mode)).sum(axis=1) for mode in modes]
    chosen: Floats = np.clip(np.column_stack(rates), 0.0, 1.0)
    return chosen


def plurality(agreeing: Floats, labels: int, mode: Mode) -> Floats:
    """By draw and the true label's votes: the chance that it has the most, with ties drawn by lot.

    Wrong votes fall on the other labels as in Polya's urn, two of them alike with the chance
    `agreeing`.
    """
    wrong = max(labels - 1, 1)
    # The urn's correlation: 0 where wrong votes fall evenly, and 1 where they all fall together.
    rho = np.clip((agreeing * wrong - 1) / max(wrong - 1, 1), 0.0, 1 - _TINY)
    splits: dict[tuple[int, ...], Floats] = {(): np.ones(len(rho))}
    wins = np.zeros((len(rho), mode.judges + 1))
    for cast in range(mode.judges):
        right = mode.judges - cast
        grown: dict[tuple[int, ...], Floats] = defaultdict(lambda: np.zeros(len(rho)))
        for split, chance in splits.items():
            wins[:, right] += chance * (right >= max(split, default=0)) / (1 + split.count(right))
            step = chance / (1 - rho + cast * rho)
            grown[*split, 1] += step * (1 - rho) * (1 - len(split) / wrong)
            for place, count in enumerate(split):
                more = (*split[:place], count + 1, *split[place + 1 :])
                grown[more] += step * ((1 - rho) / wrong + count * rho)
        splits = grown
    return wins


def _enough(mode: Mode) -> Floats:
    return (np.arange(mode.judges + 1) >= (mode.votes or 1)).astype(np.float64)


def _mean(patterns: Floats, values: Floats) -> Floats:
    mean: Floats = (patterns * values).sum(axis=1) / np.maximum(patterns.sum(axis=1), 1e-300)
    return mean


def _moments(canonical: Floats) -> Floats:
    """Ordinary moments, from the zeroth on, by Skibinsky's recursion.

    Any canonical moments between 0 and 1 belong to a distribution on that interval, which is why
    they can be drawn freely. The first is the mean and the second the correlation of two votes.
    """
    zeta = canonical.copy()
    zeta[1:] *= 1 - canonical[:-1]
    sums = np.ones_like(canonical)
    moments = [sums[0]]
    for order in range(len(canonical)):
        kept = len(canonical) - order
        sums = np.cumsum(zeta[:kept] * sums[-kept:], axis=0)
        moments.append(sums[0])
    return np.array(moments)


@cache
def _hypergeometric(size: int) -> tuple[Floats, Floats, Floats]:
    """The votes of `size` judges from each pattern, each pattern from them, and them from all."""
    likelihood = np.array(
        [
            _subsample(np.arange(size + 1), np.full(size + 1, size), judges)[:, votes]
            for judges, votes in zip(JUDGES, VOTES, strict=True)
        ]
    )
    counted = _subsample(VOTES, JUDGES, size)
    return counted, likelihood, counted[JUDGES == MOST_JUDGES]


def _tilted(votes: Floats, shift: Floats) -> Floats:
    """The nearest distribution whose mean is moved by `shift` in log odds."""
    if not shift.any():
        return votes
    share = np.linspace(0, 1, votes.shape[1])
    wanted = expit(logit(np.clip((votes * share).sum(axis=1), _TINY, 1 - _TINY)) + shift)
    # The mean's log odds move at least as fast as the tilt of one vote, which brackets the root.
    low, high = np.minimum(shift, 0), np.maximum(shift, 0)
    for _ in range(14):
        tilt = (low + high) / 2
        tilted: Floats = votes * np.exp(tilt[:, None] * np.arange(len(share)))
        tilted /= np.maximum(tilted.sum(axis=1, keepdims=True), 1e-300)
        short = (tilted * share).sum(axis=1) < wanted
        low, high = np.where(short, tilt, low), np.where(short, high, tilt)
    return tilted
