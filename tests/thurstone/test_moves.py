"""Each move alone leaves the posterior unchanged.

A draw from the prior is a draw from the posterior of the rankings that it implies. So after a valid
move, such draws still follow the prior, and any statistic's mean change is zero.
"""

from copy import deepcopy
from functools import cache

import numpy as np
import pytest

from rejudge._rankings.models.question import QuestionRankings
from rejudge._rankings.models.thurstone.kernels.state import CLOSENESS_SHAPE, SIGMA_SHAPE
from rejudge._rankings.models.thurstone.kernels.sweep import Move, run_sweeps
from rejudge._rankings.models.thurstone.layout import first_state, lay_out

CASES, STEPS = 500, 12
# By design: the items, and for each ranking its judge and the sizes of its tiers.
DESIGNS = {
    "short": (4, [(0, [1, 1, 1, 1]), (0, [1, 1]), (1, [2, 1]), (2, [1, 3])]),
    "long": (30, [(0, [1] * 30), (0, [1, 1, 1, 27]), (1, [1, 3, 2, 1, 14, 1, 2, 2]), (2, [1, 1])]),
}
# These leave the common level to the move that follows them.
LEVEL_FREE = (Move.SHIFT_CUTS, Move.STRETCH_SCALE)


def from_the_prior(items, design, random):
    closeness = random.gamma(CLOSENESS_SHAPE, 1 / CLOSENESS_SHAPE, 1)
    location = random.normal(0, closeness**-0.5, items)
    sigma = random.gamma(SIGMA_SHAPE, 1 / SIGMA_SHAPE, 3)
    item, sample, rank = [], [], []
    for judge, tiers in design:
        seen = random.permutation(items)[: sum(tiers)]
        values = random.normal(location[seen], sigma[judge])
        tier = np.repeat(np.cumsum([1, *tiers[:-1]]), tiers)
        order = np.argsort(-values)
        # Nothing but their names may order the items within a tier.
        order = order[np.lexsort((seen[order], tier))]
        item, sample, rank = [*item, *seen[order]], [*sample, *values[order]], [*rank, *tier]
    judge = np.array([judge for judge, _ in design], dtype=np.int32)
    start = np.cumsum([0, *(sum(tiers) for _, tiers in design)])
    item, rank = np.array([item, rank], dtype=np.int32)
    layout, _ = lay_out(QuestionRankings(items, judge, start, item, rank, rank < 0), linked=True)
    state = first_state(layout, np.random.SeedSequence(int(random.integers(2**32))))
    true = {
        "location": location,
        "closeness": closeness,
        "sample": np.array(sample),
        "sigma": sigma,
    }
    return layout, state._replace(**true, precision=1 / sigma[judge] ** 2)


@cache
def cases(design):
    random = np.random.default_rng(0)
    return [from_the_prior(*DESIGNS[design], random) for _ in range(CASES)]


def moved(layout, state, moves):
    state = deepcopy(state)
    records = (np.empty((1, len(v)), dtype=np.float32) for v in (state.location, state.sigma))
    run_sweeps(layout, state.generator, state[1:], np.array(moves, dtype=np.int64), *records)
    return state


def statistics(layouts, states):
    """Shaped (statistics, cases)."""
    item, ranking = np.array([layout.item for layout in layouts]), layouts[0].ranking
    location, closeness, sample, sigma, precision = (
        np.array([getattr(state, name) for state in states])
        for name in ("location", "closeness", "sample", "sigma", "precision")
    )
    mean = np.take_along_axis(location, item.astype(int), axis=1)
    error = (sample - mean) * np.sqrt(precision[:, ranking])
    gaps = np.diff(np.sort(location), axis=1)
    overall = [closeness, closeness * location**2, error**2, error * mean, np.log(gaps)]
    return np.vstack([*(v.mean(axis=1) for v in overall), np.log(sigma).T, error.T, mean.T])


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("move", Move, ids=lambda move: move.name.lower())
def test_a_move_keeps_the_posterior_and_every_order(move, design):
    layouts, before = zip(*cases(design), strict=True)
    moves = [move, Move.PLACE_GROUPS] if move in LEVEL_FREE else [move]
    after = [moved(layout, state, moves * STEPS) for layout, state in cases(design)]

    sample, layout = np.array([state.sample for state in after]), layouts[0]
    tiers = layout.tier_start[:-1].astype(int)
    holds = (
        np.minimum.reduceat(sample, tiers, 1)[:, :-1] > np.maximum.reduceat(sample, tiers, 1)[:, 1:]
    )
    assert holds[:, np.diff(layout.ranking[tiers]) == 0].all()

    change = (statistics(layouts, after) - statistics(layouts, before)).round(9)
    assert change.any() or (move, design) == (Move.WARP_RANKINGS, "short")
    # Some two thousand statistics are tested in all.
    assert (np.abs(change.mean(axis=1)) <= 4.5 * change.std(axis=1) / np.sqrt(CASES)).all()
