"""What the draws of a question of two items would show, for all such questions at once."""

import numpy as np
from scipy.special import ndtr

from rejudge._data.arrays import Floats
from rejudge._rankings.models.fit import Gaps
from rejudge._rankings.models.shared_error import SCALES


def pair_summary(score: Floats, gaps: Gaps, *, top: int, tail: float) -> Floats:
    """Shaped (questions, 2, 8), for scores shaped (questions, 2).

    By item: the ends of its rank's interval, its chances of first place and of the top, the ends
    of its score's interval, and the ends of its rank's interval for the panel.
    """
    gap, total = score[:, 0] - score[:, 1], gaps.variance + gaps.shared
    chance = sum(ndtr(gap / np.sqrt(gaps.variance + gaps.shared * scale**2)) for scale in SCALES)
    first, panel = (
        np.column_stack([each, 1 - each])
        for each in (chance / len(SCALES), ndtr(gaps.panel / np.sqrt(gaps.variance)))
    )
    # Each score is half the gap away from the pair's mean, which is held still.
    margin = (_quantiles(gaps.shared / total, tail) * np.sqrt(total) / 2)[:, None]
    columns = [
        *_rank_ends(first, tail),
        first,
        first if top == 1 else np.ones_like(first),
        score - margin,
        score + margin,
        *_rank_ends(panel, tail),
    ]
    return np.stack(columns, axis=2)


def _rank_ends(first: Floats, tail: float) -> tuple[Floats, Floats]:
    return np.where(first > tail, 1.0, 2.0), np.where(1 - first > tail, 2.0, 1.0)


def _quantiles(shared: Floats, tail: float) -> Floats:
    """The upper `tail` quantile of an error of unit variance, of which this share is shared."""
    grid = np.linspace(0, 1, 201)
    sd = np.sqrt(1 - grid[:, None] + grid[:, None] * SCALES**2)
    found, step = np.zeros(len(grid)), 5 * SCALES.max()
    for _ in range(40):
        found += np.where(ndtr(-found[:, None] / sd).mean(axis=1) > tail, step, -step)
        step /= 2
    return np.asarray(np.interp(shared, grid, found))
