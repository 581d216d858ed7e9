"""A judge's noise: how their repeats of one unit differ. Everything is in working values."""

import numpy as np

from rejudge._data.arrays import Bools, Floats
from rejudge._ratings.cells import RatedCells
from rejudge._stats.estimate import Ends, Estimate, derived
from rejudge._stats.intervals import from_log
from rejudge._stats.sums import divide, totals

# A judge's noise is pooled with the typical one, which counts as this many repeats.
POOLED_DF = 2.0
# One cell's repeats count as no further apart than this standard deviation.
_WIDEST = 5.0


def pooled_noise(cells: RatedCells, usual: Bools, step: float) -> tuple[Floats, Floats]:
    """By judge: the variance of their repeats in the `usual` cells, and its degrees of freedom."""
    df = totals((cells.count - 1) * usual, cells.judge, cells.judges)
    if not df.any():
        return np.zeros(cells.judges), df
    squares = totals(_squares(cells, step) * usual, cells.judge, cells.judges)
    typical = np.nanmean(divide(squares, df))
    return (squares + POOLED_DF * typical) / (df + POOLED_DF), df


def noise_estimate(cells: RatedCells, usual: Bools, step: float) -> Estimate:
    """The standard deviation; undefined without repeats. Heavy tails widen its interval."""
    variance, df = pooled_noise(cells, usual, step)
    apart = (_squares(cells, step) - (cells.count - 1) * variance[cells.judge]) * usual
    pooled = df + POOLED_DF
    relative = divide(totals(apart**2, cells.judge, cells.judges), (pooled * variance) ** 2)
    log = Estimate(np.log(variance.clip(1e-300)), np.fmax(relative, 2 / pooled).clip(0, 2))
    found = from_log(log.linear(0.5))
    own = np.sqrt(divide(totals(_squares(cells, step) * usual, cells.judge, cells.judges), df))

    def ends(pooled: Ends) -> Ends:
        # The pooling must not rule out a judge who is far steadier than the others.
        low, high = pooled
        return np.minimum(low, low * own / found.value).round(12), high.round(12)

    return Estimate(found.value.round(12), found.variance, ends=derived(ends, found)).where(df > 0)


def _squares(cells: RatedCells, step: float) -> Floats:
    return cells.squares.clip(max=(cells.count - 1) * (_WIDEST * max(step, 1.0)) ** 2)
