"""Agreement between values on a scale: Krippendorff's alpha, weighted kappa and Gwet's AC2.

Each is one less a ratio: the distance between two values of one unit, over the distance expected by
chance. The expected distance is linearised into a term for each unit, so that the interval allows
for its having been estimated. Distances are summed in closed form over the sorted points of the
scale, so the cost is that of a sort, however many distinct values there are.
"""

import numpy as np

from rejudge._data.arrays import Floats, Ints, offsets, positions
from rejudge._stats.estimate import Estimate
from rejudge._stats.ratios import against_chance, complement, ratio
from rejudge._stats.sums import totals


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
        compared = sizes[unit] > 1
        self._sizes = sizes[sizes > 1]
        self._unit = (np.cumsum(sizes > 1) - 1)[unit[compared]]
        scale = value if points is None else np.concatenate([value, points])
        distinct, place = np.unique(scale, return_inverse=True)
        self._point = place[: len(value)][compared]
        self._uses = np.bincount(self._point, minlength=len(distinct))
        self._varied = np.count_nonzero(self._uses) > 1
        # On a range of 1, sums of squares neither overflow nor cancel.
        self._points = (distinct - distinct[0]) / np.ptp(distinct) if self._varied else distinct
        self._second = None
        if judge is not None and (self._sizes == 2).all():
            judges = np.flatnonzero(np.bincount(judge[compared]))
            self._second = judge[compared] == judges[1] if len(judges) == 2 else None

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
        count, point = len(self._point), self._point
        value = (np.cumsum(self._uses) - self._uses / 2 if ordinal else self._points)[point]
        spread = value.std()
        value = (value - value.mean()) / spread
        sizes = self._sizes[self._unit]
        within = value - self._mean(value)[self._unit]
        factor = 2 * sizes / (sizes - 1)
        observed = totals(factor * within**2, self._unit)
        if ordinal:
            # Mid-ranks come from the sample too: a value raises those of all the points above it.
            gradient = 2 * factor * within - 2 * value * observed.sum() / count
            by_point = totals(gradient, point, len(self._uses)) / spread
            moved = (by_point.sum() - np.cumsum(by_point) + by_point / 2)[point]
            observed += totals(moved - moved.mean(), self._unit)
        return _coefficient(observed, 2 * totals(value**2, self._unit) * count / (count - 1))

    def kappa(self, *, power: int) -> Estimate:
        """Weighted by the distance between values: linear for `power` 1, and quadratic for 2."""
        if not self._varied:
            return _undefined()
        point, second = self._point, self._second
        if second is None:
            distance = _mean_distance(self._points, self._shares(), power)[point]
        else:
            shares = (totals(own, point, len(self._uses)) / own.sum() for own in (~second, second))
            to_first, to_second = (_mean_distance(self._points, own, power) for own in shares)
            distance = np.where(second, to_first[point], to_second[point])
        distance = self._mean(distance)
        return _coefficient(self._observed(power), 2 * distance - distance.mean())

    def ac2(self) -> Estimate:
        """With quadratic weights. Chance is a guess among the points of the scale."""
        if not self._varied:
            return _undefined()
        count, shares = len(self._points), self._shares()
        mean_weight = 1 - 2 * self._points.var()
        same = 2 * self._mean(shares[self._point]) - shares @ shares
        expected = 1 - mean_weight * count / (count - 1) * (1 - same)
        return _coefficient(self._observed(2), expected, most=len(self._sizes))

    def _mean(self, by_value: Floats) -> Floats:
        return totals(by_value, self._unit) / self._sizes

    def _shares(self) -> Floats:
        """By point: how often it is used, with each unit counting once."""
        return totals(1 / self._sizes[self._unit], self._point, len(self._uses)) / len(self._sizes)

    def _observed(self, power: int) -> Floats:
        """By unit: the mean distance between two of its values."""
        sizes, width = self._sizes, len(self._points)
        if power == 2:
            value = self._points[self._point]
            variance = self._mean((value - self._mean(value)[self._unit]) ** 2)
            return 2 * variance * sizes / (sizes - 1)
        unit, point = np.divmod(np.sort(self._unit * width + self._point), width)
        # The gap below a unit's k-th lowest value separates k values from all the others.
        below = positions(offsets(sizes))
        gaps = np.diff(self._points[point], prepend=0.0) * below * (sizes[unit] - below)
        return 2 * totals(gaps, unit) / (sizes * (sizes - 1))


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
