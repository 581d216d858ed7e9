"""A solution on the panel's own scale: the units' ratings, and what the judges are like."""

import numpy as np
from scipy.special import ndtri

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._ratings.models.fit import RatingConsensus, Sample
from rejudge._ratings.models.hierarchical import priors
from rejudge._ratings.models.hierarchical.kernels import sweep as columns
from rejudge._ratings.models.hierarchical.solver import Solution, overdispersion
from rejudge._ratings.models.noise import noise_estimate
from rejudge._stats.clustered import effective_count
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import divide, means, totals
from rejudge._stats.tables import Columns

# The median of a squared standard normal.
_MEDIAN_SQUARE = 0.455
# In steps: the whole of the longest common scale of marks.
_LONGEST_SCALE = 10


class RatingPosterior:
    """The likelihood fixes the ratings only up to a line. The one chosen is the judges' mean line.

    In that mean a judge counts by their documents, and less for being erratic, far from the rest,
    unmoved by the documents, or one of a family.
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
            prior = solution.parameters.system_mean[system] + solution.offset
            self._spread = float(np.hypot(self._spread, prior.std()))
        slope = judges[:, columns.SLOPE]
        level = judges[:, columns.LENIENCY] + slope * self._middle
        apart = (level - np.median(level)) ** 2
        responds = (slope / np.sqrt(judges[:, columns.VAR_SLOPE]) / 3).clip(1e-6, 1) ** 2
        share = self._votes * cells.load * responds
        between_levels = min(between[0], np.median(apart) / _MEDIAN_SQUARE)
        usual = priors.FAR**2 * (between_levels + np.median(self._error))
        self._anchor = share / np.maximum(usual, apart + self._error)
        self._anchor /= self._anchor.sum()
        self._level = self._anchor @ level
        # Error flattens a judge's line on a bounded scale, so the steadier judges set its slope.
        error = between_levels + self._error / slope.clip(0.5, 2) ** 2
        self._gain = max(np.average(slope, weights=share / (priors.FAR**2 * error + apart)), 0.1)
        self._leniency, self._slope = level - self._level, slope / self._gain

    def consensus(self) -> RatingConsensus:
        """In working values."""
        cells, scale, solution = self._cells, self._sample.scale, self._solution
        units, gain = solution.units, np.where(scale.apart, 1.0, self._gain)
        value, variance, pooled = units[:, [columns.MEAN, columns.VARIANCE, columns.POOLED]].T
        if scale.two_valued:
            # What passes or fails has no typical value between the two, to be drawn towards.
            own = np.maximum(1 - pooled, 0.2)
            prior = solution.parameters.system_mean[self._system] + solution.offset
            value, variance, pooled = prior + (value - prior) / own, variance / own, 0 * pooled
        apart = np.where(scale.apart, 0.0, gain * (value - self._middle))
        value = self._level + np.where(scale.apart, value - self._middle, apart)
        value = value.clip(*(scale.working(np.full(cells.units, end)) for end in scale.piled))
        factor, df = self._document_errors()
        own = variance * ((1 - pooled) * factor + pooled)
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
        leniency = np.clip(self._between[0], leniency, 2 * leniency)
        own, another = gain**2 * (own + self.unlinked()), leniency + slope * apart**2
        line = drawn * another
        df = (own + line) ** 2 / (own**2 / df + line**2 / max(1 / drawn - 1, 1.0))
        wild = solution.usual < 0.5
        shift = self._leniency - np.average(self._leniency, weights=self._votes * cells.load)
        return RatingConsensus(
            panel=Estimate(value, own + line, df),
            own_variance=own,
            spread=self._gain * self._spread,
            error=np.sqrt(self._anchor @ self._error + another),
            voices=float(1 / drawn),
            comparable=cells.mean - shift[cells.judge],
            vote=solution.vote,
            on_scale=self._on_the_scale(),
            wild=wild,
            expected=self._expected,
        )

    def unlinked(self) -> Floats:
        """By unit: a variance for groups of judges who rated nothing in common.

        What such a group's documents get beyond chance may as well be its leniency.
        """
        cells = self._cells
        group = cells.panel[cells.judge[cells.start[:-1]]]
        offset = self._solution.offset - self._solution.offset.mean()
        return np.asarray(means(offset, group, int(group.max()) + 1)[group] ** 2)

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
        rest = 1 - self._anchor
        df = np.maximum(totals(cells.compared, cells.judge, cells.judges) - 1, 0) + 4
        slope = Estimate(judges[:, columns.SLOPE], rest * judges[:, columns.VAR_SLOPE], df)
        slope = slope.linear(1 / max(self._anchor @ slope.value, 0.1))
        noise = noise_estimate(cells, solution.usual >= 0.5, self._sample.scale.step)
        repeated = np.isfinite(noise.value)
        weight = self._votes * self._slope**2 / self._error
        return {
            "leniency": Estimate(self._leniency, rest * variance, df).linear(size).where(compared),
            "slope": slope.where(compared & solution.identified & (self._system >= 0).any()),
            "noise": noise.linear(size),
            "bias": self._deviation(0 * self._noise, noise).linear(size).where(compared & repeated),
            "error": self._deviation(self._noise, noise).linear(size).where(compared),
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

    def _on_the_scale(self) -> Bools:
        value, usual = self._cells.mean, self._solution.usual >= 0.5
        low, high = (value[usual].min(), value[usual].max()) if usual.any() else (-np.inf, np.inf)
        scale = self._sample.scale
        reach = max(high - low, _LONGEST_SCALE * scale.step)
        # A slip of the hand adds a digit, so a low mark on a scale with ends is meant.
        return ((low - reach <= value) | np.isfinite(scale.bounds).all()) & (value <= high + reach)

    def _document_errors(self) -> tuple[Floats, Floats]:
        """By unit: the factor on its judges' variances, and the degrees of freedom of that."""
        squares, df = self._solution.units[:, [columns.SQUARES, columns.DF]].T
        usual = max(squares.sum() / max(df.sum(), 1e-9), 1e-9)
        excess = ((squares / usual - df) ** 2 - 2 * df).sum() / max(df @ (df + 2), 1e-9)
        prior = float(np.clip(4 + 2 / max(excess, 1e-9), *priors.DOCUMENT_DF))
        return (prior - 2 + squares) / (prior + df), np.minimum(prior + df, max(df.sum(), 1.0))

    def _deviation(self, fresh: Floats, noise: Estimate) -> Estimate:
        """The root of the bias's variance plus this one, with an interval from the likelihood's.

        Where two voices share the error, either could have nearly all of it.
        """
        solution, sums = self._solution, self._solution.sums
        # A judge who is weighed at the least error allowed is reported at their own.
        lowest = self._error < 1.05 * priors.LEAST_ERROR * np.median(self._error)
        step = np.nan_to_num(divide(sums[:, columns.SCORE], sums[:, columns.INFORMATION]))
        variance = np.maximum(self._bias + lowest * step.clip(max=0), self._bias / 100) + fresh
        information = solution.sums[:, columns.INFORMATION] / (2 * overdispersion(solution.sums))
        share = (self._error - self._bias) / self._noise.clip(1e-300)
        own_noise = 4 * self._noise * np.nan_to_num(noise.variance)
        from_noise = ((fresh > 0) - share) ** 2 * own_noise
        # The others' variances are estimated from the same differences, which doubles the doubt.
        voices = effective_count(self._anchor.sum(), self._anchor @ self._anchor)
        sampling_variance = divide(1 + 2 / max(float(voices) - 1, 1.0), information) + from_noise
        own = np.nan_to_num(divide(variance**2, sampling_variance))
        prior = self._between[2] * (1 + 1 / len(variance))
        sd = np.sqrt(1 / (own + 1 / prior))

        def ends(level: float) -> tuple[Floats, Floats]:
            z = ndtri((1 + level) / 2)
            low, high = variance * np.exp(-z * sd), variance * np.exp(z * sd)
            low = np.where(lowest, np.fmax(variance - z * np.sqrt(sampling_variance), 0), low)
            high = np.where(lowest, np.fmax(variance + z * np.sqrt(sampling_variance), high), high)
            low = np.where((fresh == 0) & (self._noise > 0) & (own < z**2), 0.0, low)
            reach = np.where(solution.identified, high, 2 * high)
            return np.sqrt(np.where(solution.identified, low, np.minimum(low, fresh))), reach**0.5

        return Estimate(np.sqrt(variance), variance * sd**2 / 4, ends=ends)
