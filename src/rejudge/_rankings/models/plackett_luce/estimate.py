"""One question's scores: by maximum likelihood, wherever that has an answer."""

from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints, take_groups
from rejudge._rankings.kernels.links import follow_wins
from rejudge._rankings.models.plackett_luce.likelihood import Likelihood
from rejudge._rankings.models.plackett_luce.newton import maximise
from rejudge._rankings.models.plackett_luce.repeats import find_repeats
from rejudge._rankings.panel import Panel, centred

PRIOR_SD = 3.0

# A sample with so many rows for each item brings Newton's method within a few steps of the end.
_PILOT_ROWS = 1_000
_LEAST_PILOT_STRIDE = 8


@dataclass(frozen=True, eq=False)
class Estimate:
    """The scores, and what it takes to say how sure they are.

    weight: by ranking.
    ridge: by item, the precision of the prior that keeps its score finite, or 0.
    floor: the variance that the repeats imply, as a multiple of the weighted model's.
    """

    score: Floats
    weight: Floats
    ridge: Floats
    floor: float


def estimate(panel: Panel, labels: Ints) -> Estimate:
    """`labels` holds a random 64-bit number for each item."""
    repeats = find_repeats(panel, labels)
    likelihood = Likelihood(panel, repeats.weights(1.0 if repeats.whole_lists else 0.0))
    score, ridge = _best(likelihood, _unbounded(panel) / PRIOR_SD**2, _pilot(likelihood))
    weight = likelihood.weight
    if repeats.count.max(initial=1) == 1:
        return Estimate(score, weight, ridge, 1.0)
    echo, least_echo = repeats.echo(likelihood.residuals(score))
    # A lone judge's repeats outvote nobody, unless it is the prior.
    outvoting = panel.judge[0] != panel.judge[-1] or ridge.any()
    if least_echo > 0 and outvoting and not repeats.whole_lists:
        weight = repeats.weights(echo)
        score, ridge = _best(Likelihood(panel, weight), ridge, score)
    # A prior's share of the variance does not shrink with repeats.
    floor = 1.0 if ridge.any() else float(weight @ (weight / repeats.weights(echo)) / weight.sum())
    return Estimate(score, weight, ridge, floor)


def _best(likelihood: Likelihood, ridge: Floats, start: Floats) -> tuple[Floats, Floats]:
    """The scores, and the prior that it took to keep them within what can be computed."""
    while (score := maximise(likelihood, ridge, start)) is None:
        ridge = np.full(len(start), 10 * ridge.min() or 1 / PRIOR_SD**2)
    return score, ridge


def _pilot(likelihood: Likelihood) -> Floats:
    """Where to start: at zero, or with very many rankings at the scores of a few of them."""
    panel = likelihood.panel
    start, stride = np.zeros(panel.items), len(panel.item) // (_PILOT_ROWS * panel.items)
    if stride < _LEAST_PILOT_STRIDE:
        return start
    some = np.arange(0, len(panel.judge), stride)
    offsets, rows = take_groups(panel.start, some)
    fewer = Panel(panel.items, some, offsets, panel.item[rows], panel.rank[rows], panel.below[rows])
    ridge = np.full(panel.items, 1 / PRIOR_SD**2)
    return centred(_best(Likelihood(fewer, likelihood.weight[some]), ridge, start)[0], panel.group)


def _unbounded(panel: Panel) -> Bools:
    """By item: whether some part of its group never lost to the rest, so that no best exists."""
    reached = np.tile(panel.group == np.arange(panel.items), (2, 1))
    for upward, marks in zip((False, True), reached, strict=True):
        follow_wins(panel.start, panel.item, panel.rank, panel.below, upward, marks)
    unbounded: Bools = np.bincount(panel.group, ~reached.all(axis=0))[panel.group] > 0
    return unbounded
