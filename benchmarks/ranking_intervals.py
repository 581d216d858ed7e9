"""Chooses the size of the shared error, and scores the 95% rank intervals on data left out.

    python benchmarks/ranking_intervals.py

The choice is the least mean log loss on true pairs, among the sizes whose intervals span at most
60% of a list on average. Each data set is scored with the choice that the other five make.
"""

import itertools

import numpy as np
from ranking_accuracy import SETS, load
from scipy.special import ndtr

from rejudge._rankings.models.hierarchical.model import fit_hierarchical
from rejudge._rankings.models.learning import TruePairs
from rejudge._rankings.models.shared_error import SCALES, SharedError
from rejudge._rankings.read import load_rank_truth, load_rankings
from rejudge._stats.fitted import FitOptions

GRID = [(0.0, 0.0), *itertools.product((0.1, 0.2, 0.3, 0.4), (0.1, 0.2, 0.3, 0.4, 0.5, 0.6))]
WIDEST = 0.6


def held_and_width(draws, true):
    """By item: whether its interval reaches its true rank, and the interval's width."""
    ranks = (-draws).argsort().argsort() + 1
    low, high = np.quantile(ranks, [0.025, 0.975], axis=0, method="inverted_cdf")
    first, last = (true[:, None] > true).sum(axis=1) + 1, (true[:, None] >= true).sum(axis=1)
    return np.array([(low <= last) & (high >= first), (high - low + 1) / len(true)])


def scores(name):
    """By point of the grid: the log loss, the share of true ranks held, and the mean width."""
    frame, truth = load(name)
    rankings = load_rankings(frame, unranked="unseen")
    truth = load_rank_truth(truth, rankings)
    fit, pairs = fit_hierarchical(rankings, FitOptions(panel=True)), TruePairs(rankings, truth)
    error, variance = SharedError(rankings, fit.score, 0), fit.estimates().variance
    lead = (fit.score[pairs.ahead] - fit.score[pairs.behind])[:, None]
    own = (variance[pairs.ahead] + variance[pairs.behind])[:, None]
    true = np.split(truth.rank, rankings.slot_start[1:-1])
    # Items without a truth could lie anywhere, so only questions with a whole truth count.
    draws = {q: fit.draws(q)[::4] for q, ranks in enumerate(true) if not np.isnan(ranks).any()}
    for floor, share in GRID:
        error.relative = np.hypot(floor, share * error.own)
        chance = ndtr(lead / np.sqrt(own + 2 * (error.sd[pairs.question, None] * SCALES) ** 2))
        loss = -np.average(np.log(chance.mean(axis=1).clip(1e-4)), weights=pairs.weight)
        found = [held_and_width(d + error.draws(q, *d.shape), true[q]) for q, d in draws.items()]
        yield [loss, *np.concatenate(found, axis=1).mean(axis=1)]


def choose(results):
    loss, _, width = results.mean(axis=0).T
    return np.argmin(np.where(width <= WIDEST, loss, np.inf))


def row(name, choice, found, panel):
    cells = [f"{loss:.3f} | {held:.1%} | {width:.1%}" for loss, held, width in (found, panel)]
    print(f"| {name} | {choice} | {' | '.join(cells)} |")


def main():
    results = np.array([list(scores(name)) for name in SETS])
    print(
        "| Left out | Floor, share | Log loss | Held | Width | Panel's: log loss | Held | Width |"
    )
    print("| --- " * 8 + "|")
    choices = [choose(np.delete(results, left, axis=0)) for left in range(len(SETS))]
    for name, found, choice in zip(SETS, results, choices, strict=True):
        row(name, GRID[choice], found[choice], found[0])
    row("mean", "", results[range(len(SETS)), choices].mean(axis=0), results[:, 0].mean(axis=0))
    print(f"\nAll six choose {GRID[choose(results)]}.")


if __name__ == "__main__":
    main()
