"""The working scale: ratings in units of the judges' usual spread, whatever their own units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.ratings import RatingArrays
from rejudge._ratings.cells import RatedCells, quantiles
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import means

# Documents are in different units if the logarithms of their sizes and spreads covary by more.
DIFFERENT_UNITS = 1.0
# A document is on a scale of its own if half of its judges lie this many usual spreads out.
APART = 5.0
_NORMAL_MAD = 1.4826
# The variance of the logarithm of a median absolute deviation, times the count less three. With up
# to four values the deviation is one gap between two of them, and the variance is about this.
_LOG_MAD_VARIANCE = 1.36
# Marks that end at one of these, or pile up at a higher number, are on a scale that ends there.
_USUAL_TOPS, _PILE = (1, 5, 7, 10, 100), 0.05
# Amounts take more values than marks do. A trend in their errors needs some units, and must be so
# many standard errors from none.
_MOST_MARKS, _FEWEST_SIZES, _CLEAR = 21, 6, 2.0


@dataclass(frozen=True, eq=False)
class Scale:
    """A working value is `(rating - centre) / spread`, by unit.

    knee: by unit, where documents are in different units, or errors are in proportion to their
        size. A rating is then first replaced by `asinh(rating / knee)`, which is its logarithm, up
        to a shift, well above the knee.
    apart: by unit: it shares no scale with the others.
    step: the smallest gap between two ratings, as a working value.
    seen: the lowest and the highest rating.
    piled: the same where ratings pile up there, which no estimate then passes; else infinite.
    bounds: the ends of the scale; infinite where they are not known.
    """

    centre: Floats
    spread: Floats
    knee: Floats | None
    apart: Bools
    step: float
    seen: tuple[float, float]
    piled: tuple[float, float]
    bounds: tuple[float, float]

    @classmethod
    def of(cls, ratings: RatingArrays, cells: RatedCells, *, ratios: bool = False) -> Self:
        """`cells` hold the ratings as they are. `ratios` allows one logarithmic scale for all."""
        points = np.unique(ratings.rating)
        seen = float(points[0]), float(points[-1])
        declared = ratings.origin.about and ratings.origin.about.scale
        distance = np.abs(cells.mean - cells.median[cells.unit])
        knee = _own_spreads(ratings, cells)
        if knee is not None:
            centre, spread = np.arcsinh(cells.median / knee), knee / np.hypot(knee, cells.median)
            apart = np.ones(cells.units, dtype=np.bool_)
            return cls(
                centre, spread, knee, apart, 0.0, seen, (-np.inf, np.inf), _bounds(*seen, top=False)
            )
        step = float(np.diff(points).min()) if len(points) > 1 else 1.0
        middle = float(np.median(cells.median))
        # Judges who agree at an end of the scale had no room to differ.
        free = cells.compared & ~((distance == 0) & np.isin(cells.mean, seen))
        among = distance[free] if cells.compared.any() else np.abs(cells.mean - middle)
        typical = (
            float(np.quantile(among, 0.75)) if len(among) > 0.1 * cells.compared.sum() else 0.0
        )
        usual = max(typical, step, 1e-6 * float(np.median(np.abs(points))))
        far = distance > APART * usual
        apart = 2 * np.bincount(cells.unit[far], minlength=cells.units) > cells.size
        own = apart[cells.unit]
        spread = _NORMAL_MAD * quantiles(distance[own], cells.unit[own], cells.units)
        heights = [np.count_nonzero(ratings.rating == end) for end in seen]
        piles = [
            len(points) < 3 or height >= max(_PILE * len(ratings.rating), 2) for height in heights
        ]
        top = seen[1] in _USUAL_TOPS or (piles[1] and seen[1] > 10 and heights[1] >= 10)
        bounds = declared or _bounds(*seen, top=bool(top) and _are_marks(ratings))
        amounts = bounds == (0, np.inf) and len(points) > _MOST_MARKS
        if ratios and amounts and _errs_in_proportion(cells):
            knee = np.full(
                cells.units, cells.median.min(where=cells.median > 0, initial=np.inf) / 10
            )
            bent = np.arcsinh(cells.median / knee)
            distance = np.abs(np.arcsinh(cells.mean / knee[0]) - bent[cells.unit])[cells.compared]
            centre, spread = (
                np.full(cells.units, one) for one in (np.median(bent), np.quantile(distance, 0.75))
            )
            return cls(centre, spread, knee, apart & False, 0.0, seen, (-np.inf, np.inf), bounds)
        return cls(
            np.where(apart, cells.median, middle),
            np.where(apart, spread, usual),
            None,
            apart,
            step / usual,
            seen,
            (seen[0] if piles[0] else -np.inf, seen[1] if piles[1] else np.inf),
            bounds,
        )

    @property
    def different_units(self) -> bool:
        """Whether each unit has a knee of its own."""
        return self.knee is not None and bool(self.apart.all())

    @property
    def two_valued(self) -> bool:
        """Whether the only ratings are two, such as pass and fail."""
        return bool(np.isclose(self.step * self.usual_spread, self.seen[1] - self.seen[0]))

    @property
    def usual_spread(self) -> float:
        """The ratings that a working value of 1 stands for, at a typical unit; or 1 if none is."""
        return 1.0 if self.apart.all() else float(self.slope(0.0)[self.apart.argmin()])

    def working(self, values: Floats, unit: Ints | slice = slice(None)) -> Floats:
        """From ratings, which are by unit unless their units are given."""
        bent = values if self.knee is None else np.arcsinh(values / self.knee[unit])
        return (bent - self.centre[unit]) / self.spread[unit]

    def ratings(self, working: Floats, unit: Ints | slice = slice(None)) -> Floats:
        """The inverse."""
        bent = self.centre[unit] + self.spread[unit] * working
        return bent if self.knee is None else self.knee[unit] * np.sinh(bent.clip(-300, 300))

    def estimate(self, working: Estimate) -> Estimate:
        """From working values by unit, kept on the scale."""
        slope = self.slope(working.value)
        return working.transformed(lambda value: np.clip(self.ratings(value), *self.bounds), slope)

    def slope(self, working: Floats | float) -> Floats:
        """By unit: the derivative of the rating by the working value."""
        if self.knee is None:
            return self.spread
        return self.spread * np.hypot(self.knee, self.ratings(np.asarray(working)))


def in_different_units(ratings: RatingArrays, cells: RatedCells) -> bool:
    """Whether the documents share no scale."""
    return _own_spreads(ratings, cells) is not None


def _own_spreads(ratings: RatingArrays, cells: RatedCells) -> Floats | None:
    """By unit, if spreads follow sizes across orders of magnitude: each pooled with that trend."""
    about, sizes = ratings.origin.about, np.abs(cells.mean)
    least = sizes.min(initial=np.inf) or sizes.min(where=sizes > 0, initial=np.inf)
    if (about and about.scale) or sizes.max(initial=0) <= 10 * least:
        return None
    if sizes.max() <= max(_USUAL_TOPS) and _are_marks(ratings):
        return None
    distance = np.abs(cells.mean - cells.median[cells.unit])
    size, spread = (
        np.log(quantiles(values[values > 0], cells.unit[values > 0], cells.units, lower=True))
        for values in (np.abs(cells.mean), distance)
    )
    known = np.isfinite(spread)
    if known.sum() < 2:
        return None
    covariance = np.cov(size[known], spread[known])
    if covariance[0, 1] < DIFFERENT_UNITS:
        return None
    offset = spread[known] - size[known]
    trend = np.nan_to_num(size, nan=size[known].min()) + offset.mean()
    sampling = _LOG_MAD_VARIANCE / np.maximum(cells.size - 3, 1)
    between = max(offset.var(ddof=1) - sampling[known].mean(), 0.0)
    own = between / (between + sampling) * np.nan_to_num(spread - trend)
    return np.asarray(_NORMAL_MAD * np.exp(trend + own))


def _errs_in_proportion(cells: RatedCells) -> bool:
    """Whether the judges' spread clearly grows with a unit's size, and faster than its root."""
    distance = np.abs(cells.mean - cells.median[cells.unit])
    spread = means(distance, cells.unit, cells.units)
    known = (spread > 0) & (cells.median > 0)
    if known.sum() < _FEWEST_SIZES or np.mean(distance[cells.compared] > 0) < 0.5:
        return False
    (sizes, both), (_, spreads) = np.cov(np.log(cells.median[known]), np.log(spread[known]))
    clear = both**2 * (known.sum() - 2) > _CLEAR**2 * (sizes * spreads - both**2)
    return bool(clear and both > sizes / 2 and np.mean(cells.mean == 0) < _PILE)


def _are_marks(ratings: RatingArrays) -> bool:
    return bool(np.mean(ratings.rating[:10_000] % 0.5 == 0) > 0.9)


def _bounds(lowest: float, highest: float, *, top: bool) -> tuple[float, float]:
    """What nobody rated below 0 is taken not to go below it."""
    if lowest < 0:
        return -np.inf, np.inf
    return (1.0 if top and lowest >= 1 and highest in (5, 7) else 0.0), highest if top else np.inf
