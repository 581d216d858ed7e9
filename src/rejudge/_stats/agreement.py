"""Agreement between values on a scale: Krippendorff's alpha, weighted kappa and Gwet's AC2.

Each is one less a ratio: the distance between two values of one unit, over the distance expected by
chance. The expected distance is linearised into a term for each unit, so that the interval allows
for its having been estimated. Distances are summed in closed form over the sorted points of the
scale, so the cost is that of a sort, however many distinct values there are.
"""

from functools import cached_property

import numpy as np

from rejudge._data.arrays import Floats, Ints, offsets, positions, sort_order
from rejudge._stats.estimate import Estimate
from rejudge._stats.ratios import against_chance, complement, ratio
from rejudge._stats.sums import totals

# Up to so many points, a comparison with each is faster than a sort.
_FEW_POINTS = 32


class ScaleAgreement:
    """The measures for one `value` from each judge of each `unit`, in any order, and none missing.

    Units are the sample, and those with one value are left out. Without two different values, every
    measure is NaN.

    judge: by value. If the same two judges gave all units their values, kappa is Cohen's; otherwise
        it is Fleiss's.
    points: values that the scale has, besides those that occur. Only AC2 depends on them.
    """

    def __init__(
        self, unit: Ints, value: Floats, *, judge: Ints | None = None, points: Floats | None = None
    ) -> None:
        sizes = np.bincount(unit)
        distinct = np.unique(value if points is None else np.concatenate([value, points]))
        if (sizes == 1).any():
            compared = sizes[unit] > 1
            unit, value = unit[compared], value[compared]
            judge = None if judge is None else judge[compared]
        self._sizes, point = sizes[sizes > 1], _places(distinct, value)
        self._uses = np.bincount(point, minlength=len(distinct))
        self._varied = np.count_nonzero(self._uses) > 1
        # On a range of 1, sums of squares neither overflow nor cancel.
        self._points = (distinct - distinct[0]) / np.ptp(distinct) if self._varied else distinct
        self._pairs = None
        if judge is not None and (self._sizes == 2).all() and len(np.unique(judge)) == 2:
            self._pairs = point[sort_order([unit, judge])].reshape(-1, 2).T
        # By value, sorted by unit and then by point.
        shift = len(distinct).bit_length()
        keys: Ints = unit.astype(np.int32 if len(sizes) << shift < 2**31 else np.int64)
        keys <<= shift
        keys |= point
        keys.sort()
        self._point, self._start = (keys & (1 << shift) - 1).astype(np.intp), offsets(self._sizes)
        self._lowest = np.repeat(self._point[self._start[:-1]], self._sizes)

    def measures(self, *, interval: bool = True) -> dict[str, Estimate]:
        """All of them, by the names that tables use. Without `interval`, alpha is only ordinal."""
        return {
            "alpha_ordinal": self.alpha(ordinal=True),
            **({"alpha_interval": self.alpha()} if interval else {}),
            "kappa_linear": self.kappa(power=1),
            "kappa_quadratic": self.kappa(power=2),
            "ac2": self.ac2(),
        }

    def alpha(self, *, ordinal: bool = False) -> Estimate:
        """With squared differences of the values, or of their mid-ranks."""
        if not self._varied:
            return _undefined()
        count, sizes, uses = len(self._point), self._sizes, self._uses
        value = np.cumsum(uses) - uses / 2 if ordinal else self._points
        value = value - uses @ value / count
        spread = np.sqrt(uses @ value**2 / count)
        value, factor = value / spread, 2 * sizes / (sizes - 1)
        squares = self._squares(value) if ordinal else self._plain_squares / spread**2
        observed = factor * squares
        if ordinal:
            # Mid-ranks come from the sample too: a value raises those of all the points above it.
            within = value * self._by_point(factor) - self._by_point(factor * self._mean(value))
            by_point = 2 * (within - uses * value * observed.sum() / count) / spread
            moved = by_point.sum() - np.cumsum(by_point) + by_point / 2
            observed += sizes * self._mean(moved - uses @ moved / count)
        return _coefficient(observed, 2 * sizes * self._mean(value**2) * count / (count - 1))

    def kappa(self, *, power: int) -> Estimate:
        """Weighted by the distance between values: linear for `power` 1, and quadratic for 2."""
        if not self._varied:
            return _undefined()
        if self._pairs is None:
            distance = self._mean(_mean_distance(self._points, self._shares, power))
        else:
            shares = (np.bincount(one, minlength=len(self._uses)) / len(one) for one in self._pairs)
            to_first, to_second = (_mean_distance(self._points, own, power) for own in shares)
            distance = (to_second[self._pairs[0]] + to_first[self._pairs[1]]) / 2
        return _coefficient(self._observed(power), 2 * distance - distance.mean())

    def ac2(self) -> Estimate:
        """With quadratic weights. Chance is a guess among the points of the scale."""
        if not self._varied:
            return _undefined()
        count, shares = len(self._points), self._shares
        mean_weight = 1 - 2 * self._points.var()
        same = 2 * self._mean(shares) - shares @ shares
        expected = 1 - mean_weight * count / (count - 1) * (1 - same)
        return _coefficient(self._observed(2), expected, most=len(self._sizes))

    def _sums(self, by_value: Floats) -> Floats:
        if self._sizes.min() == self._sizes.max():
            return by_value.reshape(len(self._sizes), -1) @ np.ones(self._sizes[0])
        return np.add.reduceat(by_value, self._start[:-1])

    def _mean(self, by_point: Floats) -> Floats:
        """By unit: over its values."""
        return self._sums(by_point.take(self._point)) / self._sizes

    def _by_point(self, by_unit: Floats) -> Floats:
        """By point: the sum over the values there."""
        return totals(np.repeat(by_unit, self._sizes), self._point, len(self._uses))

    def _squares(self, by_point: Floats) -> Floats:
        """By unit: about its mean. Measured from its lowest value, equal ones give exactly 0."""
        above = by_point.take(self._point) - by_point.take(self._lowest)
        return self._sums(above**2) - self._sums(above) ** 2 / self._sizes

    @cached_property
    def _plain_squares(self) -> Floats:
        return self._squares(self._points)

    @cached_property
    def _shares(self) -> Floats:
        """By point: how often it is used, with each unit counting once."""
        return self._by_point(1 / self._sizes) / len(self._sizes)

    def _observed(self, power: int) -> Floats:
        """By unit: the mean distance between two of its values."""
        sizes = self._sizes
        if power == 2:
            return 2 * self._plain_squares / (sizes - 1)
        # The k-th lowest of n values, from 0, is above k of the others and below n - 1 - k.
        above = self._points.take(self._point) - self._points.take(self._lowest)
        apart = 2 * self._sums(above * positions(self._start)) - (sizes - 1) * self._sums(above)
        return 2 * apart / (sizes * (sizes - 1))


def _places(distinct: Floats, value: Floats) -> Ints:
    """Each value's place among the sorted `distinct` ones."""
    if len(distinct) > _FEW_POINTS:
        own, place = np.unique(value, return_inverse=True)
        return distinct.searchsorted(own)[place]
    place = np.zeros(len(value), dtype=np.uint8)
    for point in distinct[1:]:
        place += value >= point
    return place.astype(np.int32)


def _mean_distance(points: Floats, shares: Floats, power: int) -> Floats:
    """From each of the sorted points to one that is drawn with these chances."""
    offset = points - shares @ points
    if power == 2:
        squared: Floats = offset**2 + shares @ offset**2
        return squared
    return offset * (2 * np.cumsum(shares) - 1) - 2 * np.cumsum(shares * offset)


def _coefficient(observed: Floats, expected: Floats, most: float | None = None) -> Estimate:
    """Alpha and kappa are at least -1. One error is a unit whose values differ as by chance."""
    most = 2 * expected.sum() if most is None else most
    return complement(against_chance(ratio(observed, expected), most=most, event=expected.mean()))


def _undefined() -> Estimate:
    return Estimate(np.full(1, np.nan), np.full(1, np.nan))
