"""Chooses the size of the shared error, and scores intervals and probabilities on data left out.

    python benchmarks/ranking_intervals.py

The choice is the least mean log loss on true pairs, among the sizes whose 95% rank intervals span
at most 60% of a list on average. Each data set is scored with the choice that the other nine make,
and with the size that is shipped. The sets of pairs have no rank intervals worth scoring.
"""

import itertools

import numpy as np
from ranking_accuracy import SETS, load
from ranking_learning import VERIFIED, load_pairs
from scipy.special import ndtr

from rejudge._rankings.models.hierarchical.model import fit_hierarchical
from rejudge._rankings.models.learning import TruePairs
from rejudge._rankings.models.shared_error import FLOOR, SCALES, SHARE, SharedError
from rejudge._rankings.read import load_rank_truth, load_rankings
from rejudge._stats.fitted import FitOptions

GRID = [(0.0, 0.0), *itertools.product((0.1, 0.2, 0.3, 0.4), (0.1, 0.2, 0.3, 0.4, 0.5))]
WIDEST = 0.6


def load_lists(name):
    frame, truth = load(name)
    rankings = load_rankings(frame, unranked="unseen")
    return rankings, load_rank_truth(truth, rankings)


def held_and_width(draws, true):
    """By item: whether its interval reaches its true rank, and the interval's width."""
    ranks = (-draws).argsort().argsort() + 1
    low, high = np.quantile(ranks, [0.025, 0.975], axis=0, method="inverted_cdf")
    first, last = (true[:, None] > true).sum(axis=1) + 1, (true[:, None] >= true).sum(axis=1)
    return np.array([(low <= last) & (high >= first), (high - low + 1) / len(true)])


def scores(name):
    """By point of the grid: the log loss, true ranks held, their width, and sure pairs right."""
    rankings, truth = load_lists(name) if name in SETS else load_pairs(name)
    fit, pairs = fit_hierarchical(rankings, FitOptions(panel=True)), TruePairs(rankings, truth)
    error = SharedError(rankings, fit.score, 0)
    lead = (fit.score[pairs.ahead] - fit.score[pairs.behind])[:, None]
    own = error.gap_variance(fit.estimates().variance, pairs)[:, None]
    true = np.split(truth.rank, rankings.slot_start[1:-1]) if name in SETS else []
    # Items without a truth could lie anywhere, so only questions with a whole truth count.
    draws = {q: fit.draws(q)[::4] for q, ranks in enumerate(true) if not np.isnan(ranks).any()}
    for floor, share in GRID:
        error.relative = np.hypot(floor, share * error.own)
        chance = ndtr(lead / np.sqrt(own + 2 * (error.sd[pairs.question, None] * SCALES) ** 2))
        chance = chance.mean(axis=1)
        loss = -np.average(np.log(chance.clip(1e-4)), weights=pairs.weight)
        sure = pairs.weight * (np.abs(chance - 0.5) > 0.4)
        found = [held_and_width(d + error.draws(q, *d.shape), true[q]) for q, d in draws.items()]
        ranks = np.concatenate(found, axis=1).mean(axis=1) if found else [np.nan] * 2
        yield [loss, *ranks, np.average(chance > 0.5, weights=sure) if sure.any() else np.nan]


def choose(results):
    loss, _, width, _ = np.nanmean(results, axis=0).T
    return np.argmin(np.where(width <= WIDEST, loss, np.inf))


def row(name, choice, *found):
    cells = ["" if np.isnan(share) else f"{share:.1%}" for each in found for share in each[1:]]
    print(f"| {name} | {choice} | {' | '.join(cells)} |")


def main():
    names = [*SETS, *VERIFIED]
    results = np.array([list(scores(name)) for name in names])
    choices = [choose(np.delete(results, left, axis=0)) for left in range(len(names))]
    shipped = GRID.index((FLOOR, SHARE))
    columns = results[range(len(names)), choices], results[:, shipped], results[:, 0]
    heads = [f"{kind}: held | Width | Sure, right" for kind in ("Left out", "Shipped", "Panel's")]
    print(f"| Data | Floor, share | {' | '.join(heads)} |\n{'| --- ' * 11}|")
    for name, choice, *found in zip(names, choices, *columns, strict=True):
        row(name, GRID[choice], *found)
    row("mean", "", *np.nanmean(columns, axis=1))
    print(f"\nAll ten choose {GRID[choose(results)]}.")


if __name__ == "__main__":
    main()
