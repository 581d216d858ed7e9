"""A solution on the panel's own scale: the units' ratings, and what the judges are like."""

from functools import cached_property

import numpy as np
from scipy.special import ndtri

from rejudge._data.arrays import Floats, Ints
from rejudge._ratings.models.fit import Consensus, Sample
from rejudge._ratings.models.hierarchical import priors
from rejudge._ratings.models.hierarchical.kernels import sweep as columns
from rejudge._ratings.models.hierarchical.solver import Solution, noise, overdispersion
from rejudge._stats.clustered import effective_count
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import from_log
from rejudge._stats.sums import divide, means, totals
from rejudge._stats.tables import Columns


class Posterior:
    """The likelihood fixes the ratings only up to a line. The one chosen is the judges' mean line.

    In that mean a judge counts less for being erratic, far from the rest, unmoved by the documents,
    or one of a family.
    """

    def __init__(self, sample: Sample, system: Ints, solution: Solution) -> None:
        self._sample, self._system, self._solution = sample, system, solution
        self._cells = cells = sample.working
        self._judges = judges = solution.parameters.judges
        self._between = between = solution.parameters.between
        self._bias, self._noise = judges[:, columns.BIAS], judges[:, columns.NOISE]
        self._error = self._bias + self._noise * means(1 / cells.count, cells.judge, cells.judges)
        self._votes = means(solution.vote, cells.judge, cells.judges)
        self._value = solution.units[:, columns.MEAN]
        common = (solution.units[:, columns.POOLED] > 1e-6) & (system >= 0)
        self._middle = float(self._value[common].mean()) if common.any() else 0.0
        self._spread = float(np.sqrt(solution.parameters.spread)) if common.any() else 0.0
        if common.any():
            self._spread = float(np.hypot(self._spread, solution.parameters.system_mean.std()))
        slope = judges[:, columns.SLOPE]
        level = judges[:, columns.LENIENCY] + slope * self._middle
        known = (1 - judges[:, columns.VAR_LENIENCY] / between[0]).clip(1e-6)
        apart = (level - np.median(level)) ** 2
        usual = priors.ANCHOR_DF * (min(between[0], 2.2 * np.median(apart)) + self._error)
        responds = (slope / np.sqrt(judges[:, columns.VAR_SLOPE]) / 3).clip(1e-6, 1) ** 2
        weight = self._votes * known * responds / (usual + apart)
        self._anchor = weight / weight.sum()
        self._level = self._anchor @ level
        self._gain = max(np.average(slope, weights=weight * slope.clip(1e-6, 1)), 0.1)
        self._leniency, self._slope = level - self._level, slope / self._gain

    def consensus(self) -> Consensus:
        """In working values."""
        cells, scale, solution = self._cells, self._sample.scale, self._solution
        units, gain = solution.units, np.where(scale.apart, 1.0, self._gain)
        offset = np.where(scale.apart, self._value + self._level - self._middle, 0.0)
        apart = np.where(scale.apart, 0.0, gain * (self._value - self._middle))
        value = np.where(scale.apart, offset, self._level + apart)
        value = value.clip(*(scale.working(np.full(cells.units, end)) for end in scale.seen))
        factor, df = self._document_errors()
        pooled = units[:, columns.POOLED]
        own = units[:, columns.VARIANCE] * ((1 - pooled) * factor + pooled)
        own += pooled**2 * solution.system_variance[self._system]
        # Other judges like these would have another mean line.
        drawn = self._anchor**2 @ (1 / self._votes)
        leniency, slope = (
            self._anchor @ (effect**2 + self._judges[:, column]) / max(1 - drawn, 0.5)
            for effect, column in (
                (self._leniency, columns.VAR_LENIENCY),
                (self._slope - 1, columns.VAR_SLOPE),
            )
        )
        own, line = gain**2 * own, drawn * (leniency + slope * apart**2)
        df = (own + line) ** 2 / (own**2 / df + line**2 / max(1 / drawn - 1, 1.0))
        wild = solution.usual < 0.5
        shift = self._leniency - np.average(self._leniency, weights=self._votes * cells.load)
        return Consensus(
            panel=Estimate(value, own + line, df),
            spread=self._gain * self._spread,
            error=float(np.sqrt(self._anchor @ self._error + leniency)),
            comparable=cells.mean - shift[cells.judge],
            vote=solution.vote * self._on_the_scale(),
            wild=wild,
            expected=self._expected,
        )

    def judges(self) -> Columns:
        """In ratings, or in each document's spread where they have no common unit."""
        cells, solution, judges = self._cells, self._solution, self._judges
        size, compared = self._sample.scale.usual_spread, solution.sums[:, columns.P] > 0
        variance = (
            judges[:, columns.VAR_LENIENCY]
            + 2 * self._middle * judges[:, columns.COVARIANCE]
            + self._middle**2 * judges[:, columns.VAR_SLOPE]
        )
        # A judge is measured against the others, and reported against a mean that includes them.
        rest = (1 - self._anchor) ** 2
        df = np.maximum(totals(cells.compared, cells.judge, cells.judges) - 1, 0) + 4
        slope = Estimate(self._slope, rest * judges[:, columns.VAR_SLOPE] / self._gain**2, df)
        own_noise, repeats = self._own_noise
        weight = self._votes * self._slope**2 / self._error
        return {
            "leniency": Estimate(self._leniency, rest * variance, df).linear(size).where(compared),
            "slope": slope.where(compared & solution.identified & (self._system >= 0).any()),
            "noise": own_noise.linear(size).where(repeats > 0),
            "bias": self._deviation(0 * self._noise).linear(size).where(compared & (repeats > 0)),
            "error": self._deviation(self._noise).linear(size).where(compared),
            "weight": weight / weight.mean(),
            "family": np.unique(solution.families.family, return_inverse=True)[1] + 1,
            "wild": totals(solution.usual < 0.5, cells.judge, cells.judges).astype(np.int64),
        }

    def stable_share(self) -> float:
        """Of a typical judge's error variance; NaN without repeats."""
        if not (self._cells.count > 1).any():
            return np.nan
        return float(self._anchor @ self._bias / (self._anchor @ (self._bias + self._noise)))

    def _expected(self, judge: Ints, value: Floats) -> Floats:
        line = self._level + self._leniency[judge] + self._slope[judge] * (value - self._level)
        return np.where(judge < 0, value, line)

    def _on_the_scale(self) -> Floats:
        """By cell: next to nothing for a wild answer beyond the range of all the others."""
        value, usual = self._cells.mean, self._solution.usual >= 0.5
        low, high = (value[usual].min(), value[usual].max()) if usual.any() else (-np.inf, np.inf)
        reach = max(high - low, priors.WILD * self._sample.scale.step)
        return np.where((value < low - reach) | (value > high + reach), 1e-30, 1.0)

    def _document_errors(self) -> tuple[Floats, Floats]:
        """By unit: the factor on its judges' variances, and the degrees of freedom of that."""
        squares, df = self._solution.units[:, [columns.SQUARES, columns.DF]].T
        usual = max(squares.sum() / max(df.sum(), 1e-9), 1e-9)
        excess = ((squares / usual - df) ** 2 - 2 * df).sum() / max(df @ (df + 2), 1e-9)
        prior = float(np.clip(4 + 2 / max(excess, 1e-9), *priors.DOCUMENT_DF))
        return (prior - 2 + squares) / (prior + df), np.minimum(prior + df, max(df.sum(), 1.0))

    @cached_property
    def _own_noise(self) -> tuple[Estimate, Floats]:
        """Its variance is never less than a normal judge's, and follows the cells' own if more."""
        cells, usual = self._cells, self._solution.usual >= 0.5
        variance, df = noise(cells, usual, self._sample.scale.step)
        apart = (cells.squares - (cells.count - 1) * variance[cells.judge]) * usual
        pooled = df + priors.NOISE_DF
        relative = divide(totals(apart**2, cells.judge, cells.judges), (pooled * variance) ** 2)
        log = Estimate(np.log(variance.clip(1e-300)), np.fmax(relative, 2 / pooled).clip(0, 2))
        found = from_log(log.linear(0.5))
        still = totals(cells.squares, cells.judge, cells.judges) == 0

        def ends(level: float) -> tuple[Floats, Floats]:
            low, high = found.interval(level)
            return np.where(still, 0.0, low), high

        return Estimate(found.value.round(12), found.variance, ends=ends), df

    def _deviation(self, fresh: Floats) -> Estimate:
        """The root of the bias's variance plus this one, with an interval from the likelihood's.

        Where two voices share the error, either could have nearly all of it.
        """
        solution, variance = self._solution, self._bias + fresh
        information = solution.sums[:, columns.INFORMATION] / (2 * overdispersion(solution.sums))
        share = (self._error - self._bias) / self._noise.clip(1e-300)
        own_noise = 4 * self._noise * self._own_noise[0].variance
        from_noise = ((fresh > 0) - share) ** 2 * own_noise
        # The others' variances are estimated from the same differences, which doubles the doubt.
        voices = effective_count(self._anchor.sum(), self._anchor @ self._anchor)
        doubt = divide(1 + 2 / max(float(voices) - 1, 1.0), information) + from_noise
        own = np.nan_to_num(divide(variance**2, doubt))
        prior = self._between[2] * (1 + 1 / len(variance))
        sd = np.sqrt(1 / (own + 1 / prior))

        def ends(level: float) -> tuple[Floats, Floats]:
            z = ndtri((1 + level) / 2)
            low, high = variance * np.exp(-z * sd), variance * np.exp(z * sd)
            low = np.where((fresh == 0) & (self._noise > 0) & (own < z**2), 0.0, low)
            reach = np.where(solution.identified, high, 2 * high)
            return np.sqrt(np.where(solution.identified, low, np.minimum(low, fresh))), reach**0.5

        return Estimate(np.sqrt(variance), variance * sd**2 / 4, ends=ends)
