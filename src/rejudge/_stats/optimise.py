"""The two optimisers: a fixed point with Anderson acceleration, and Newton's method."""

from collections import deque
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._runtime.tasks import checkpoint

_MEMORY, _LONGEST_EXTRAPOLATION = 8, 0.5
# A move this many times the last one shows that the extrapolation was a mistake.
_SETBACK = 5.0
# While no log-odds changes by more than this, the curvature holds well enough to ensure a gain.
_SAFE_STEP = 1.0

# From a point to the gradient there, and a function that solves the information for a vector.
Derivatives: TypeAlias = Callable[[Floats], tuple[Floats, Callable[[Floats], Floats]]]


def fixed_point(
    update: Callable[[Floats], Floats], start: Floats, *, tolerance: float, most_steps: int
) -> tuple[Floats, int, bool]:
    """The fixed point, the steps taken, and whether it was reached.

    Each step is extrapolated from the last few, by Anderson's method. An extrapolation is kept
    short and never goes backwards, so that it stays with the solution that plain steps lead to.
    """
    point, history = start, _History()
    for step in range(1, most_steps + 1):
        checkpoint()
        outcome = update(point)
        move = outcome - point
        history.add(outcome, move)
        is_known = len(history.changes) > 1
        extra = history.extrapolation() if step > _MEMORY and is_known else 0 * move
        size = np.abs(extra).max()
        if np.abs(move).max() < tolerance and size < 20 * tolerance and is_known:
            return outcome, step, True
        if (extra + move) @ move < 0:
            extra = -extra
        point = outcome + extra * min(1.0, _LONGEST_EXTRAPOLATION / (size + 1e-300))
    return outcome, most_steps, False


class _History:
    """The last steps' `changes` in the move, with their `products`, and `shifts` in the outcome."""

    def __init__(self) -> None:
        self.changes: deque[Floats] = deque(maxlen=_MEMORY - 1)
        self._shifts: deque[Floats] = deque(maxlen=_MEMORY - 1)
        self._products = np.zeros((_MEMORY - 1, _MEMORY - 1))
        self._last: tuple[Floats, Floats] | None = None

    def add(self, outcome: Floats, move: Floats) -> None:
        before, self._last = self._last, (outcome, move)
        if before is None or move @ move > _SETBACK**2 * (before[1] @ before[1]):
            self.changes.clear()
            self._shifts.clear()
            return
        self._shifts.append(outcome - before[0])
        self.changes.append(move - before[1])
        self._products[:-1, :-1] = self._products[1:, 1:]
        kept = slice(-len(self.changes), None)
        self._products[-1, kept] = self._products[kept, -1] = self._against(self.changes[-1])

    def extrapolation(self) -> Floats:
        """From the last outcome to the mixture of outcomes whose moves most nearly cancel."""
        assert self._last is not None
        count, move = len(self.changes), self._last[1]
        products = self._products[-count:, -count:]
        ridge = np.eye(count) * (1e-9 * products.trace() + 1e-300)
        mixture, extra = np.linalg.solve(products + ridge, self._against(move)), np.zeros_like(move)
        for share, shift in zip(mixture, self._shifts, strict=True):
            extra -= share * shift
        return extra

    def _against(self, vector: Floats) -> list[float]:
        # Unlike `@`, einsum adds in the same order on any number of threads.
        return [np.einsum("p,p", change, vector) for change in self.changes]


def newton(
    derivatives: Derivatives,
    start: Floats,
    *,
    tolerance: float,
    longest_step: float,
    most_steps: int = 200,
    feasible: Callable[[Floats], bool] = lambda _: True,
) -> tuple[Floats, bool]:
    """The maximum of a concave function of log-odds, and whether it was reached.

    It ends with a step shorter than `tolerance`, so the error is about the square of that. A long
    step is halved until it no longer passes the maximum along its line. The search gives up rather
    than visit a point that is not `feasible`.
    """
    point = start
    gradient, solve = derivatives(point)
    for _ in range(most_steps):
        checkpoint()
        step = solve(gradient)
        longest = np.abs(step).max()
        if longest < tolerance:
            return point + step, True
        step = step * min(1.0, longest_step / longest)
        if not feasible(point + step):
            break
        gradient, solve = derivatives(point + step)
        while np.ptp(np.append(step, 0)) > _SAFE_STEP and gradient @ step < 0:
            step /= 2
            gradient, solve = derivatives(point + step)
        point = point + step
    return point, False
