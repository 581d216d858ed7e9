"""What pairs of judges gave the units that both rated, at a cost that has a ceiling."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rejudge._data.arrays import Floats, Ints, offsets
from rejudge._ratings.cells import RatedCells
from rejudge._stats.sums import divide

MOST_JUDGES = 300


@dataclass(frozen=True, eq=False)
class PairMoments:
    """By pair. `mean` and `variance` are shaped (2, pairs): of `one`, and of `other`."""

    one: Ints
    other: Ints
    units: Floats
    mean: Floats
    variance: Floats
    covariance: Floats

    @classmethod
    def of(cls, cells: RatedCells, *, fewest: int, budget: float = np.inf) -> Self:
        """Among the busiest judges, the pairs that share `fewest` units.

        Past `budget` comparisons, a fixed sample of the units is used.
        """
        from scipy.sparse import csr_array

        load = np.bincount(cells.judge[cells.compared], minlength=cells.judges)
        busiest = np.sort(np.argsort(-load, kind="stable")[:MOST_JUDGES])
        busiest = busiest[load[busiest] >= fewest]
        column = np.full(cells.judges, -1, dtype=np.int32)
        column[busiest] = np.arange(len(busiest))
        kept = column[cells.judge] >= 0
        work = (np.bincount(cells.unit[kept]).astype(np.float64) ** 2).sum()
        if work > budget:
            kept &= (np.random.default_rng(0).random(cells.units) < budget / work)[cells.unit]
        centre = float(np.median(cells.mean[kept])) if kept.any() else 0.0
        start = offsets(np.bincount(cells.unit[kept], minlength=cells.units)).astype(np.int32)
        value, where = cells.mean[kept] - centre, (column[cells.judge[kept]], start)
        shape = (cells.units, max(len(busiest), 1))
        # The cells are sorted, so the three tables can share their indices as they are.
        ones, firsts, seconds = (csr_array((value**k, *where), shape=shape) for k in range(3))
        count, sums, squares, products = (
            (left.T @ right).toarray()
            for left, right in ((ones, ones), (firsts, ones), (seconds, ones), (firsts, firsts))
        )
        one, other = np.nonzero(np.triu(count >= fewest, 1))
        units = count[one, other]
        mean = np.array([sums[one, other], sums[other, one]]) / units
        raw = np.array([squares[one, other], squares[other, one]]) / units
        variance = np.where(raw - mean**2 > 1e-12 * raw, raw - mean**2, 0.0)
        covariance = products[one, other] / units - mean[0] * mean[1]
        return cls(busiest[one], busiest[other], units, mean + centre, variance, covariance)

    @property
    def correlation(self) -> Floats:
        """NaN where either judge never varies."""
        return divide(self.covariance, np.sqrt(self.variance.prod(axis=0))).clip(-1, 1)

    @property
    def apart(self) -> Floats:
        """The variance of their difference."""
        return np.asarray(self.variance.sum(axis=0) - 2 * self.covariance).clip(0)
