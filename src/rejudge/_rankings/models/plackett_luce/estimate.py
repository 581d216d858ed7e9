"""One question's scores: by maximum likelihood, wherever that has an answer.

A `ridge`, by item, is the precision of a normal prior on its score, or 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints, take_groups
from rejudge._rankings.kernels.links import follow_wins
from rejudge._rankings.models.plackett_luce.kernels import residuals
from rejudge._rankings.models.plackett_luce.likelihood import Likelihood, LuceDerivatives
from rejudge._rankings.models.question import QuestionRankings, centred
from rejudge._stats.optimise import newton

# The prior on scores that have no maximum: odds of 20 to 1 against the average item are one sd.
PRIOR_SD = 3.0

# A sample with so many rows for each item brings Newton's method within a few steps of the end.
_PILOT_ROWS = 1_000
_LEAST_PILOT_STRIDE = 8

# Past this, the squares of strengths leave the range of a double.
_WIDEST_RANGE = 600.0
_LONGEST_STEP = 20.0
# Newton's error is about the square of its last step.
_LAST_STEP = 1e-4
# Forming and factoring the matrix pays while it costs no more than this for each row.
_DIRECT_WORK = 8


@dataclass(frozen=True, eq=False)
class LuceFit:
    """The scores, and what it takes to say how sure they are.

    weight: by ranking.
    ridge: by item, the precision of the prior that keeps its score finite, or 0.
    floor: the variance that the repeats imply, as a multiple of the weighted model's.
    """

    score: Floats
    weight: Floats
    ridge: Floats
    floor: float


def estimate_scores(lists: QuestionRankings, labels: Ints, start: Floats | None) -> LuceFit:
    """`labels` holds a random 64-bit number for each item. `start` changes only the time taken."""
    repeats = find_repeats(lists, labels)
    likelihood = Likelihood(lists, repeats.weights(1.0 if repeats.whole_lists else 0.0))
    start = _pilot(likelihood) if start is None else centred(start, lists.group)
    score, ridge = _best(likelihood, _unbounded(lists) / PRIOR_SD**2, start)
    weight = likelihood.weight
    if repeats.count.max(initial=1) == 1:
        return LuceFit(score, weight, ridge, 1.0)
    correlation, least_correlation = repeats.correlation(likelihood.residuals(score))
    # A lone judge's repeats outvote nobody, unless it is the prior.
    outvoting = lists.judge[0] != lists.judge[-1] or ridge.any()
    if least_correlation > 0 and outvoting and not repeats.whole_lists:
        weight = repeats.weights(correlation)
        score, ridge = _best(Likelihood(lists, weight), ridge, score)
    # A prior's share of the variance does not shrink with repeats.
    floor = (
        1.0
        if ridge.any()
        else float(weight @ (weight / repeats.weights(correlation)) / weight.sum())
    )
    return LuceFit(score, weight, ridge, floor)


def _best(likelihood: Likelihood, ridge: Floats, start: Floats) -> tuple[Floats, Floats]:
    """The scores, and the prior that it took to keep them within what can be computed."""
    while (score := maximise(likelihood, ridge, start)) is None:
        ridge = np.full(len(start), 10 * ridge.min() or 1 / PRIOR_SD**2)
    return score, ridge


def _pilot(likelihood: Likelihood) -> Floats:
    """Where to start: at zero, or with very many rankings at the scores of a few of them."""
    lists = likelihood.lists
    start, stride = np.zeros(lists.items), len(lists.item) // (_PILOT_ROWS * lists.items)
    if stride < _LEAST_PILOT_STRIDE:
        return start
    some = np.arange(0, len(lists.judge), stride)
    offsets, rows = take_groups(lists.start, some)
    fewer = QuestionRankings(
        lists.items, some, offsets, lists.item[rows], lists.rank[rows], lists.below[rows]
    )
    ridge = np.full(lists.items, 1 / PRIOR_SD**2)
    return centred(_best(Likelihood(fewer, likelihood.weight[some]), ridge, start)[0], lists.group)


def _unbounded(lists: QuestionRankings) -> Bools:
    """By item: whether some part of its group never lost to the rest, so that no best exists."""
    reached = np.tile(lists.group == np.arange(lists.items), (2, 1))
    for upward, marks in zip((False, True), reached, strict=True):
        follow_wins(lists.start, lists.item, lists.rank, lists.below, upward, marks)
    unbounded: Bools = np.bincount(lists.group, ~reached.all(axis=0))[lists.group] > 0
    return unbounded


@dataclass(frozen=True, eq=False)
class RepeatChains:
    """By ranking: the chains of `residuals.find_repeats`, and the length of its own."""

    lists: QuestionRankings
    leader: Ints
    previous: Ints
    count: Ints

    @property
    def whole_lists(self) -> bool:
        """Whether every ranking holds every item, so that a second one is a deliberate repeat."""
        return len(self.lists.item) == self.lists.items * len(self.count)

    def weights(self, correlation: float) -> Floats:
        """The weights under which repeats with this correlation count for what they tell."""
        weights: Floats = 1 / (1 + (self.count - 1) * correlation)
        return weights

    def correlation(self, residual: Floats) -> tuple[float, float]:
        """The correlation between a judge's repeats: its estimate, and the least that is likely."""
        lists, repeated = self.lists, self.previous >= 0
        within, whole = residuals.repeat_scatter(
            lists.start, lists.item, self.leader, self.previous, residual, np.zeros(lists.items)
        )
        fresh = within / whole if whole > 0 else 0.0
        # Three standard errors of a log variance, so that chance repeats keep their full weight.
        margin = np.exp(3 * np.sqrt(2 / np.count_nonzero(repeated)))
        return float(np.clip(1 - fresh, 0, 1)), float(np.clip(1 - fresh * margin, 0, 1))


def find_repeats(lists: QuestionRankings, labels: Ints) -> RepeatChains:
    """`labels` holds a random 64-bit number for each item."""
    leader, previous = np.empty_like(lists.judge), np.empty_like(lists.judge)
    residuals.find_repeats(lists.start, lists.item, lists.judge, labels, leader, previous)
    return RepeatChains(lists, leader, previous, np.bincount(leader)[leader])


def maximise(likelihood: Likelihood, ridge: Floats, score: Floats) -> Floats | None:
    """The best scores, or None if they spread too widely to be computed."""

    def derivatives(point: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        found = likelihood.derivatives(point)
        return found.gradient - ridge * point, partial(_newton_step, likelihood, found, ridge)

    best, reached = newton(
        derivatives,
        score,
        tolerance=_LAST_STEP,
        longest_step=_LONGEST_STEP,
        feasible=lambda point: bool(np.ptp(point) < _WIDEST_RANGE),
    )
    return best if reached else None


def invertible_information(derivatives: LuceDerivatives, ridge: Floats, group: Ints) -> Floats:
    """The information with the prior, or else with one item of each group pinned.

    Pinning moves a solution only by a shift of the whole group, which centring removes.
    """
    matrix = derivatives.matrix()
    pinned = (group == np.arange(len(group))) & (ridge == 0)
    np.fill_diagonal(matrix, matrix.diagonal() + np.where(pinned, 1 + derivatives.diagonal, ridge))
    return matrix


def _newton_step(
    likelihood: Likelihood, derivatives: LuceDerivatives, ridge: Floats, gradient: Floats
) -> Floats:
    lists = likelihood.lists
    if likelihood.links + lists.items**3 / 20 <= _DIRECT_WORK * max(len(lists.item), 50_000):
        information = invertible_information(derivatives, ridge, lists.group)
        return centred(np.asarray(np.linalg.solve(information, gradient), np.float64), lists.group)
    step = _by_conjugate_gradients(derivatives, ridge, centred(gradient, lists.group))
    return centred(step, lists.group)


def _by_conjugate_gradients(
    derivatives: LuceDerivatives, ridge: Floats, gradient: Floats
) -> Floats:
    from scipy.sparse.linalg import LinearOperator, cg

    shape, diagonal = (len(ridge), len(ridge)), np.maximum(derivatives.diagonal + ridge, 1e-9)
    step: Floats = cg(
        LinearOperator(
            shape, lambda vector: derivatives.times(vector) + ridge * vector, dtype=float
        ),
        gradient,
        rtol=1e-3,
        atol=1e-11,
        maxiter=2 * len(ridge),
        M=LinearOperator(shape, lambda vector: vector / diagonal, dtype=float),
    )[0]
    return step
