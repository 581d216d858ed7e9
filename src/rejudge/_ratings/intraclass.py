"""Shrout and Fleiss's six intraclass correlations, for any design.

Variances come from the mean squares of documents and of judges, each adjusted for the other
(Henderson's third method). On a complete table these are the usual ones. See
docs/methods/ratings.md.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import fdtri, zeta

from rejudge._data.arrays import Floats, Ints
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.two_way import residuals, within
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import from_draws
from rejudge._stats.sums import divide

MEASURES = ("icc1", "icc2", "icc3", "icc1k", "icc2k", "icc3k")
_DRAWS = 20_000
# With fewer documents than this a judge, the differences within documents are nearly independent.
_NEARLY_NESTED = 5


@dataclass(frozen=True)
class MeanSquare:
    """Its expectation is the error variance plus `times` its own effect's."""

    value: float
    df: float
    times: float = 0.0


class Intraclass:
    """For the cells of units that have two or more judges."""

    def __init__(self, cells: RatedCells) -> None:
        self._cells = cells = cells if cells.compared.all() else cells.take(cells.compared)
        self._sizes, self._loads = cells.size[cells.size > 0], cells.load[cells.load > 0]
        self.units, self.judges, self._count = len(self._sizes), len(self._loads), len(cells.mean)
        self.complete = self._count == self.units * self.judges
        self.per_unit = self.units / float((1 / self._sizes).sum()) if self.units else 0.0

    @property
    def crossed(self) -> bool:
        """Whether judges share enough documents to tell their leniency from their error."""
        return self.units > 1 and self._error_df >= 1

    @property
    def nearly_nested(self) -> bool:
        """Whether each judge has so few documents that the one-way model serves."""
        return not self.complete and self._count < _NEARLY_NESTED * self.judges

    @property
    def _textbook(self) -> bool:
        return self.complete and self._averaged_out.value == 0

    def measures(self) -> dict[str, Estimate]:
        """All six. Those that end in k are for the mean of `per_unit` judges, one rating each."""
        undefined = Estimate(np.full(1, np.nan), np.full(1, np.nan))
        single = [undefined] * 3
        if self.units > 1 and np.ptp(self._cells.mean) > 0:
            single[0] = self._by_f(*self._one_way)
        if self.crossed and np.ptp(self._cells.mean) > 0:
            documents, _, error = self._two_way
            single[1:] = self._absolute(), self._by_f(documents, error)
            if not (self._textbook or self.nearly_nested):
                # The same few judges recur, so their leniencies are no large sample.
                single[0] = from_draws(self._pivots, single[0].value)
        stepped = [one.transformed(self._stepped_up, self._steepness(one.value)) for one in single]
        return dict(zip(MEASURES, single + stepped, strict=True))

    def _stepped_up(self, single: Floats) -> Floats:
        """Spearman and Brown's formula."""
        return divide(self.per_unit * single, 1 + (self.per_unit - 1) * single)

    def _steepness(self, single: Floats) -> Floats:
        return divide(self.per_unit, (1 + (self.per_unit - 1) * single) ** 2)

    def _by_f(self, documents: MeanSquare, error: MeanSquare) -> Estimate:
        def correlation(between: Floats) -> Floats:
            own = (between - error.value) / documents.times
            return divide(own, own + error.value + self._averaged_out.value)

        return _from_f(correlation, documents, error.df)

    def _absolute(self) -> Estimate:
        """On a complete table, McGraw and Wong's interval; otherwise a generalised pivot's."""
        documents, judges, error = self._two_way
        correlation = partial(
            self._agreement, judges=judges.value, error=error.value, noise=self._averaged_out.value
        )
        value = correlation(np.array([documents.value]))
        if not self._textbook:
            return from_draws(self._pivots, value)
        one = self.judges * value[0] * judges.value
        other = (
            self.units * (1 + (self.judges - 1) * value[0]) - self.judges * value[0]
        ) * error.value
        df = divide((one + other) ** 2, one**2 / judges.df + other**2 / error.df)
        return _from_f(correlation, documents, float(np.nan_to_num(df, nan=error.df)))

    def _agreement(
        self,
        documents: Floats,
        judges: Floats | float,
        error: Floats | float,
        noise: Floats | float,
    ) -> Floats:
        own = (documents - error) / self._two_way[0].times
        return divide(own, own + (judges - error) / self._two_way[1].times + error + noise)

    @cached_property
    def _pivots(self) -> Floats:
        random = np.random.default_rng(0)
        squares = (*self._two_way, self._averaged_out)
        drawn = (one.value * one.df / random.chisquare(one.df, _DRAWS) for one in squares)
        return np.nan_to_num(self._agreement(*drawn), nan=-1.0).clip(-1, 1)[:, None]

    @cached_property
    def _averaged_out(self) -> MeanSquare:
        """The part of one rating's noise that the cells' means have lost."""
        cells = self._cells
        df = float(cells.count.sum() - self._count)
        lost = 1 - float(np.mean(1 / cells.count)) if df else 0.0
        return MeanSquare(float(cells.squares.sum()) / max(df, 1) * lost, max(df, 1))

    @cached_property
    def _values(self) -> Floats:
        return self._cells.mean - float(self._cells.mean.mean())

    @cached_property
    def _within(self) -> tuple[float, float, float]:
        """The squares that are left within units, within judges, and after allowing for both."""
        cells, values = self._cells, self._values
        if not self.complete:
            left = [within(cells.unit, values), within(cells.judge, values)]
            left.append(residuals(cells.unit, cells.judge, values))
        else:
            table = values.reshape(self.units, self.judges)
            leniency = np.ones(self.units) @ table / self.units
            left = [table - (table @ np.ones(self.judges) / self.judges)[:, None], table - leniency]
            left.append(left[0] - leniency)
        by_unit, by_judge, by_both = (float(np.vdot(one, one)) for one in left)
        return by_unit, by_judge, by_both

    @cached_property
    def _one_way(self) -> tuple[MeanSquare, MeanSquare]:
        count, left = self._count, self._within[0]
        error = MeanSquare(left / (count - self.units), count - self.units)
        weight = count - float(self._sizes @ self._sizes) / count
        between = float(self._values @ self._values) - left
        return _effect(between, self.units - 1, weight, self._sizes, error), error

    @cached_property
    def _panels(self) -> int:
        return 1 if self.complete else len(np.unique(self._cells.panel[self._cells.load > 0]))

    @property
    def _error_df(self) -> int:
        return self._count - self.units - self.judges + self._panels

    @cached_property
    def _two_way(self) -> tuple[MeanSquare, MeanSquare, MeanSquare]:
        count, (by_unit, by_judge, squares) = self._count, self._within
        error = MeanSquare(squares / self._error_df, self._error_df)
        documents, judges = (
            _effect(left - squares, len(own) - self._panels, count - others, own, error)
            for left, own, others in (
                (by_judge, self._sizes, self.judges),
                (by_unit, self._loads, self.units),
            )
        )
        return documents, judges, error


def _effect(squares: float, df: float, weight: float, sizes: Ints, error: MeanSquare) -> MeanSquare:
    """Uneven groups leave fewer degrees of freedom, by Satterthwaite's rule."""
    value, times = max(squares, 0.0) / df, weight / df
    expected = error.value + max(value - error.value, 0.0) * sizes / sizes.mean()
    evenness = expected.mean() ** 2 / np.mean(expected**2) if expected.any() else 1.0
    return MeanSquare(value, max(df * float(evenness), 1.0), times)


def _from_f(correlation: Callable[[Floats], Floats], documents: MeanSquare, df: float) -> Estimate:
    """The ends are the correlations with the documents' mean square over F's quantiles.

    The variance is the delta method's, since that of log F is a sum of two trigamma functions.
    """

    def ends(level: float) -> tuple[Floats, Floats]:
        tails = np.array([1 + level, 1 - level]) / 2
        low, high = correlation(documents.value / fdtri(documents.df, df, tails))[:, None]
        return low, high

    value, least = correlation(np.array([documents.value, 0.0]))[:, None]
    # Each correlation is (m - a) / (m + b) in the mean square m, and `least` is -a / b.
    slope = divide((1 - value) * (value - least), 1 - least)
    of_log = zeta(2, [documents.df / 2, df / 2]).sum() if df > 0 else np.nan
    return Estimate(value, slope**2 * of_log, ends=ends)
