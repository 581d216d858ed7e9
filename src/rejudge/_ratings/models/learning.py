"""From the judges' scale to the truth's: a Bayesian regression on the verified units.

The truth less the panel's rating is explained by a line in that rating, by how far each of the
busiest judges departs from it, and by the system. The last two count as far as the evidence allows.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import softmax

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.ratings import RatingTruth
from rejudge._ratings.models.fit import RatingConsensus, Sample
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import means
from rejudge._stats.verified import effective_weights

FEWEST_VERIFIED = 3
# Prior standard deviations, over the residual's: of the shift, and of a standard deviation's slope.
_SHIFT_SD, _SLOPE_SD = 2.0, 0.7
# Those of a shape's, a judge's and a system's coefficient are each one of these, equally likely.
_GROUP_SDS = (0.01, 0.15, 0.4, 1.0)
# The change in the residual's log variance for a standard deviation of the rating, and its prior.
_TRENDS, _TREND_SD = np.linspace(-1.2, 1.2, 9), 0.4
# The shared error's prior counts as this many verified units.
_PRIOR_DF = 2.0
_MOST_JUDGES, _MOST_SYSTEMS, _FEWEST_SEEN = 20, 100, 5
# Working values beyond this are off any scale that the judges share.
_FARTHEST = 20.0
_FOLDS, _ROWS_AT_ONCE = 10, 50_000


class Learner:
    """`variance` is by unit: that of the truth about the panel's rating, before any learning."""

    def __init__(
        self, sample: Sample, consensus: RatingConsensus, truth: RatingTruth, variance: Floats
    ) -> None:
        ratings, cells, scale = sample.ratings, sample.working, sample.scale
        self._known = known = np.flatnonzero(np.isfinite(truth.rating))
        self.count, self._panel = len(known), consensus.panel
        true = truth.rating[known]
        self.scale = scale
        if true.min() < scale.bounds[0] or true.max() > scale.bounds[1]:
            self.scale = replace(scale, bounds=(-np.inf, np.inf))
        self._true, self._variance = scale.working(true, known), variance
        self._document = ratings.unit_document[known]
        self._weight = effective_weights(truth.weight(self._document))
        value = np.where(scale.apart, 0.0, self._panel.value)
        self._line = (value - value.mean()) / (value.std() or 1.0)
        usual = ~consensus.wild | ~scale.apart[cells.unit] & (np.abs(cells.mean) < _FARTHEST)
        plain = means(np.where(usual, cells.mean, np.nan), cells.unit, cells.units)
        # The plain mean may be the better guide, and a truth near its ceiling bends the line.
        shapes = np.nan_to_num(plain - self._panel.value), self._line.clip(-3, 3) ** 2
        self._shapes = np.column_stack([(one - one.mean()) / (one.std() or 1.0) for one in shapes])
        self._range = min(scale.seen[0], true.min()), max(scale.seen[1], true.max())
        self._judge = _columns(cells.judge, np.isfinite(truth.rating[cells.unit]), _MOST_JUDGES)
        self._system = _columns(ratings.unit_system, np.isfinite(truth.rating), _MOST_SYSTEMS)
        departure = np.where(consensus.wild, 0.0, consensus.comparable - value[cells.unit])
        self._departure = departure / (np.sqrt(np.mean(departure**2)) or 1.0)
        self._cells = cells
        self._widths = 2, int(self._judge.max()) + 1, int(self._system.max()) + 1
        self._design, self._target = self._features(known), self._true - self._panel.value[known]

    def estimates(self) -> Estimate:
        """In working values, by unit. A verified unit is at its truth."""
        found = self._predicted(np.arange(self._cells.units), np.ones(self.count, dtype=np.bool_))
        found.value[self._known], found.variance[self._known] = self._true, 0.0
        return found

    def held_out(self) -> Estimate:
        """The same, with each verified document predicted from the other folds."""
        found = self.estimates()
        document = np.unique(self._document, return_inverse=True)[1]
        fold = (document if document.any() else np.arange(self.count)) % _FOLDS
        df = np.full(len(found.value), found.df)
        for left_out in np.unique(fold):
            units = self._known[fold == left_out]
            own = self._predicted(units, fold != left_out)
            found.value[units], found.variance[units], df[units] = own.value, own.variance, own.df
        return replace(found, df=df)

    def shared_error(self) -> float:
        """The standard deviation that is left beyond the panel's own, in ratings."""
        residual = self._posterior(np.ones(self.count, dtype=np.bool_))[2]
        left = np.median(residual - self._panel.variance)
        return float(np.sqrt(max(left, 0.0))) * self.scale.usual_spread

    def _features(self, units: Ints) -> Floats:
        _, judges, systems = self._widths
        features = np.zeros((len(units), 4 + judges + systems))
        features[:, 0], features[:, 1] = 1.0, self._line[units]
        features[:, 2:4] = self._shapes[units]
        row = np.repeat(np.arange(len(units)), self._cells.size[units])
        cell = np.arange(len(row)) - np.searchsorted(row, row) + self._cells.start[units][row]
        own = self._judge[cell] >= 0
        features[row[own], 4 + self._judge[cell[own]]] = self._departure[cell[own]]
        row = np.flatnonzero(self._system[units] >= 0)
        features[row, 4 + judges + self._system[units[row]]] = 1.0
        return features

    def _posterior(self, used: Bools) -> tuple[Floats, Floats, Floats]:
        """The coefficients' mean and covariance, and by unit the residual's variance."""
        df, middle = self._weight[used].sum() + _PRIOR_DF, [_GROUP_SDS[len(_GROUP_SDS) // 2]] * 3
        trends = [self._variance * np.exp(trend * self._line.clip(-2, 2)) for trend in _TRENDS]
        evidence = [next(self._regressions(used, one, [middle]))[0] for one in trends]
        chance = softmax(evidence - (_TRENDS / _TREND_SD) ** 2 / 2)
        variance = self._variance * np.exp(chance @ _TRENDS * self._line.clip(-2, 2))
        choices = product(*(_GROUP_SDS if width else (1.0,) for width in self._widths))
        found = zip(*self._regressions(used, variance, choices), strict=True)
        log_evidence, centres, covariances, squares = map(np.array, found)
        chance = softmax(log_evidence)
        apart = centres - chance @ centres
        covariance = (
            np.tensordot(chance * squares / df, covariances, 1) + (apart.T * chance) @ apart
        )
        return chance @ centres, covariance, chance @ squares / df * variance

    def _regressions(
        self, used: Bools, variance: Floats, choices: Iterable[Sequence[float]]
    ) -> Iterator[tuple[float, Floats, Floats, float]]:
        """For each choice of the groups' priors: the log evidence, and the conjugate posterior."""
        counted, spread = self._weight[used], np.sqrt(variance[self._known[used]])
        weight = np.sqrt(counted) / spread
        design, target = self._design[used] * weight[:, None], self._target[used] * weight
        gram, moment, typical = design.T @ design, design.T @ target, np.median(variance)
        for sds in choices:
            prior = typical * np.repeat([_SHIFT_SD, _SLOPE_SD, *sds], [1, 1, *self._widths]) ** 2
            precision = gram + np.diag(1 / prior)
            covariance = np.linalg.inv(precision)
            mean = covariance @ moment
            squares = float(target @ target - mean @ moment) + _PRIOR_DF
            size = np.linalg.slogdet(precision)[1] + np.log(prior).sum()
            misfit = (counted.sum() + _PRIOR_DF) * np.log(squares)
            yield -(counted * np.log(spread)).sum() - (size + misfit) / 2, mean, covariance, squares

    def _predicted(self, units: Ints, used: Bools) -> Estimate:
        mean, covariance, residual = self._posterior(used)
        value, variance = self._panel.value[units], residual[units]
        for begin in range(0, len(units), _ROWS_AT_ONCE):
            rows = slice(begin, begin + _ROWS_AT_ONCE)
            features = self._features(units[rows])
            value[rows] += features @ mean
            variance[rows] += ((features @ covariance) * features).sum(axis=1)
        value = value.clip(
            *(self.scale.working(np.full(len(units), end), units) for end in self._range)
        )
        return Estimate(value, variance, float(self._weight[used].sum()) + _PRIOR_DF)


def _columns(owner: Ints, verified: Bools, most: int) -> Ints:
    """By element: its owner's column among those most often verified, or -1."""
    seen = np.bincount(owner, verified)
    chosen = np.argsort(-seen, kind="stable")[:most]
    chosen = chosen[seen[chosen] >= min(_FEWEST_SEEN, max(np.median(seen), 1))]
    column = np.full(len(seen), -1)
    if len(seen) > 1:
        column[chosen] = np.arange(len(chosen))
    return column[owner]
