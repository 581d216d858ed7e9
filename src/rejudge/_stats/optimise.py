"""The two optimisers: a fixed point with Anderson acceleration, and Newton's method."""

from collections import deque
from collections.abc import Callable

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._runtime.tasks import checkpoint

_MEMORY, _LONGEST_EXTRAPOLATION = 8, 0.5
# A move this many times the last one shows that the extrapolation was a mistake.
_SETBACK = 5.0


def fixed_point(
    update: Callable[[Floats], Floats], start: Floats, *, tolerance: float, most_steps: int
) -> tuple[Floats, int, bool]:
    """The fixed point, the steps taken, and whether it was reached.

    Each step is extrapolated from the last few, by Anderson's method. An extrapolation is kept
    short and never goes backwards, so that it stays with the solution that plain steps lead to.
    """
    point = start
    outcomes: deque[Floats] = deque(maxlen=_MEMORY)
    moves: deque[Floats] = deque(maxlen=_MEMORY)
    for step in range(1, most_steps + 1):
        checkpoint()
        outcome = update(point)
        move = outcome - point
        if moves and move @ move > _SETBACK**2 * (moves[-1] @ moves[-1]):
            outcomes.clear()
            moves.clear()
        outcomes.append(outcome)
        moves.append(move)
        extra = _anderson_step(outcomes, moves) if step > _MEMORY and len(moves) > 2 else 0 * move
        size = np.abs(extra).max()
        if np.abs(move).max() < tolerance and size < 20 * tolerance and len(moves) > 2:
            return outcome, step, True
        if (extra + move) @ move < 0:
            extra = -extra
        point = outcome + extra * min(1.0, _LONGEST_EXTRAPOLATION / (size + 1e-300))
    return outcome, most_steps, False


def _anderson_step(outcomes: deque[Floats], moves: deque[Floats]) -> Floats:
    """From the last outcome to the mixture of outcomes whose moves most nearly cancel."""
    changes = np.diff(moves, axis=0)
    products = np.einsum("ap,bp->ab", changes, changes)
    products += np.eye(len(products)) * (1e-9 * products.trace() + 1e-300)
    mixture = np.linalg.solve(products, np.einsum("ap,p->a", changes, moves[-1]))
    extra: Floats = -np.einsum("a,ap->p", mixture, np.diff(outcomes, axis=0))
    return extra
