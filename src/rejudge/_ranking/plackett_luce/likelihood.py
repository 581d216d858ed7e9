"""The likelihood of one question's scores, and Newton's method on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._kernels import luce
from rejudge._ranking.panel import Panel, centred
from rejudge._runtime.tasks import checkpoint

# Past this, the squares of strengths leave the range of a double.
WIDEST_RANGE = 600.0

_WORK_PER_CALL = 20_000_000
_MOST_STEPS = 200
_MOST_HALVINGS = 40
_LONGEST_STEP = 20.0
# Newton's error is about the square of its last step.
_LAST_STEP = 1e-4
# Forming and factoring the matrix pays while it costs no more than this for each row.
_DENSE_WORK = 40


@dataclass(frozen=True, eq=False)
class Likelihood:
    """`weight` is by ranking; `ridge`, by item, is the precision of a normal prior, or 0."""

    panel: Panel
    weight: Floats
    ridge: Floats

    def at(self, score: Floats, terms: Floats | None = None) -> "Point":
        """Evaluate at these scores, overwriting `terms` if they are given."""
        panel = self.panel
        terms = np.empty((len(panel.item), 4)) if terms is None else terms
        strength = np.exp(score - (score.max() + score.min()) / 2)
        gradient = -self.ridge * score
        value = float(gradient @ score) / 2
        checkpoint()
        value += luce.choice_terms(
            panel.start, panel.item, panel.rank, panel.below, self.weight, strength, terms, gradient
        )
        return Point(self, score, strength, terms, gradient, value)


@dataclass(frozen=True, eq=False)
class Point:
    """The log-likelihood and its derivatives at some scores."""

    likelihood: Likelihood
    score: Floats
    strength: Floats
    terms: Floats
    gradient: Floats
    value: float

    def information(self) -> Floats:
        """The negative Hessian, made invertible by pinning one item of each group.

        Pinning moves a solution only by a shift of the whole group, which centring removes.
        """
        panel, weight = self.likelihood.panel, self.likelihood.weight
        matrix = np.zeros((panel.items, panel.items))
        for first, end in _spans(panel):
            checkpoint()
            start, part = panel.start[first : end + 1], weight[first:end]
            luce.add_links(start, panel.item, panel.rank, part, self.strength, self.terms, matrix)
        matrix += matrix.T
        diagonal = matrix.sum(axis=1)
        matrix *= -1
        np.fill_diagonal(matrix, diagonal + self._added_to(diagonal))
        return matrix

    def newton_step(self) -> Floats:
        """The step to the top of the local quadratic."""
        panel = self.likelihood.panel
        sizes = np.diff(panel.start)
        dense_work = int(sizes @ sizes) / 2 + panel.items**3 / 50
        if dense_work > _DENSE_WORK * max(len(panel.item), 10_000):
            return self._step_by_conjugate_gradients()
        step: Floats = np.linalg.solve(self.information(), self.gradient)
        return step

    def _added_to(self, diagonal: Floats) -> Floats:
        group, ridge = self.likelihood.panel.group, self.likelihood.ridge
        pinned = (group == np.arange(len(group))) & (ridge == 0)
        return np.where(pinned, 1 + diagonal, ridge)

    def _step_by_conjugate_gradients(self) -> Floats:
        from scipy.sparse.linalg import LinearOperator, cg

        panel, weight = self.likelihood.panel, self.likelihood.weight
        ridge = self.likelihood.ridge
        rows = (panel.start, panel.item, panel.rank, weight, self.strength, self.terms)

        def times(vector: Floats) -> Floats:
            checkpoint()
            product = ridge * vector
            luce.add_information_times(*rows, vector, product)
            return product

        own = np.zeros((1, panel.items))
        one_cluster = np.zeros(len(weight), dtype=np.int64)
        luce.add_by_cluster(
            panel.start, panel.item, weight, one_cluster, self.terms[:, luce.OWN], own
        )
        diagonal = np.maximum(own[0] + ridge, 1e-9)
        shape = (panel.items, panel.items)
        step: Floats = cg(
            LinearOperator(shape, times, dtype=float),
            centred(self.gradient, panel.group),
            rtol=1e-3,
            maxiter=2 * panel.items,
            M=LinearOperator(shape, lambda vector: vector / diagonal, dtype=float),
        )[0]
        return step


def maximise(likelihood: Likelihood, score: Floats) -> Floats | None:
    """The best scores, or None if they spread too widely to be computed."""
    point = likelihood.at(score)
    for _ in range(_MOST_STEPS):
        step = centred(point.newton_step(), likelihood.panel.group)
        longest = np.abs(step).max()
        if longest < _LAST_STEP:
            return point.score + step
        step *= min(1.0, _LONGEST_STEP / longest)
        score, least = point.score, point.value - 1e-12 * abs(point.value)
        for _ in range(_MOST_HALVINGS):
            point = likelihood.at(score + step, point.terms)
            if point.value >= least:
                break
            step /= 2
        if not np.ptp(point.score) < WIDEST_RANGE:
            break
    return None


def _spans(panel: Panel) -> Iterator[tuple[int, int]]:
    """Runs of rankings whose pairs one kernel call gets through quickly."""
    rankings = len(panel.judge)
    length = max(1, _WORK_PER_CALL // int(np.diff(panel.start).max(initial=1)) ** 2)
    return pairwise([*range(0, rankings, length), rankings])
