"""The crowd within: what a second answer is worth, given the truth. Errors are mean squares."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints
from rejudge._data.ratings import RatingTruth
from rejudge._ratings.study import Rated
from rejudge._ratings.tables.answer import log_error
from rejudge._stats.correlations import correlations
from rejudge._stats.estimate import Estimate, stacked
from rejudge._stats.intervals import clipped
from rejudge._stats.means import sample_mean
from rejudge._stats.ratios import amount, ratio
from rejudge._stats.sums import divide, means, totals
from rejudge._stats.tables import Columns

_ANSWERS = ("first", "second", "combined")
_COMPARISONS = (("first", "combined"), ("second", "combined"), ("first", "second"))


class RatingRepeatTables:
    """Judges are the sample; for a lone judge, documents are."""

    def __init__(self, study: Rated, truth: RatingTruth) -> None:
        cells = study.planned_cells
        self._study, self._truth = study, truth
        self._cells = cells.take((cells.count > 1) & np.isfinite(truth.rating[cells.unit]))

    def tables(self) -> dict[str, Callable[[], Columns]]:
        """There are none unless some judge rated twice a unit whose truth is known."""
        if not len(self._cells.unit):
            return {}
        return {
            "answers": self.answers,
            "repeats": self.errors,
            "repeat_tests": self.tests,
            "consistency": self.consistency,
        }

    def answers(self) -> Columns:
        """By judge."""
        cells = self._cells
        judges = np.flatnonzero(cells.load)
        by_judge = {name: self._by_judge(self._squares[name]) for name in _ANSWERS}
        return {
            "judge": self._study.ratings.judges.gather(judges),
            "self_distance": self._by_judge(self._squares["self_distance"]),
            **by_judge,
            "documents": cells.load[judges],
        }

    def errors(self) -> Columns:
        """`repeat_worth` is what averaging with oneself gains, over what another judge would."""
        squares = self._squares
        columns, weight = {}, self._sample_weight
        for name in (*_ANSWERS, "two_judges"):
            values = self._sampled(squares[name])
            known = np.isfinite(values)
            columns[name] = amount(ratio(values[known], 1.0 * known[known], weight=weight[known]))
        own, other = (
            self._sampled(np.where(np.isnan(squares["two_judges"]), np.nan, gain))
            for gain in (squares["first"] - squares[name] for name in ("combined", "two_judges"))
        )
        known = np.isfinite(own)
        gains, count = ratio(own[known], other[known], weight=weight[known]), known.sum()
        variance = divide(gains.squares * count, gains.whole**2 * (count - 1))
        return {
            "judges": [np.count_nonzero(self._cells.load)],
            **columns,
            "repeat_worth": Estimate(gains.value, variance, count - 1.0),
            "scale": ["ratings" if self._study.fit.size is None else "log"],
        }

    def tests(self) -> Columns:
        """Paired t-tests between the answers."""
        differences = stacked(
            *(
                sample_mean(
                    self._sampled(self._squares[one] - self._squares[other]),
                    weight=self._sample_weight,
                )
                for one, other in _COMPARISONS
            )
        )
        t, p_value = differences.test()
        return {
            "comparison": [f"{one} - {other}" for one, other in _COMPARISONS],
            "difference": differences,
            "t": t,
            "df": np.asarray(differences.df, dtype=np.int64),
            "p_value": p_value,
        }

    def consistency(self) -> Columns:
        """Across judges: the correlation of their distances from themselves and from the truth."""
        apart = np.sqrt(self._by_judge(self._squares["self_distance"]))
        errors = [np.sqrt(self._by_judge(self._squares[name])) for name in _ANSWERS]
        group = np.repeat(np.arange(len(errors)), len(apart))
        found = correlations(
            np.tile(apart, len(errors)), np.concatenate(errors), group, len(errors)
        )
        found = clipped(found, -1.0, 1.0).where(len(apart) > 3)
        why = "needs four judges who differ in both self-disagreement and error"
        note = [None if np.isfinite(value) else why for value in found.variance]
        return {
            "answer": list(_ANSWERS),
            "judges": [len(apart)] * len(errors),
            "correlation": found,
            "note": pl.Series(note, dtype=pl.String),
        }

    @cached_property
    def _squares(self) -> dict[str, Floats]:
        """By cell. `two_judges` is the mean over all partners, who each give a first answer."""
        cells, everyone = self._cells, self._study.planned_cells
        first, second = (self._error(cells.first + k, cells.unit) for k in range(2))
        others = np.nan_to_num(self._error(everyone.first, everyone.unit))
        count = everyone.size[cells.unit] - 1
        mean, square = (
            divide(totals(others**k, everyone.unit, cells.units)[cells.unit] - first**k, count)
            for k in (1, 2)
        )
        return {
            "self_distance": (first - second) ** 2,
            "first": first**2,
            "second": second**2,
            "combined": (first + second) ** 2 / 4,
            "two_judges": (first**2 + 2 * first * mean + square) / 4,
        }

    def _error(self, rows: Ints, unit: Ints) -> Floats:
        given, true = self._study.planned.rating[rows], self._truth.rating[unit]
        size = self._study.fit.size
        return given - true if size is None else log_error(given, true, size[unit])

    @cached_property
    def _weight(self) -> Floats:
        """By cell."""
        return self._truth.weight(self._study.ratings.unit_document[self._cells.unit])

    @cached_property
    def _sample_weight(self) -> Floats:
        """By judge, whose means are weighted already; or for a lone judge, by document."""
        judges = np.count_nonzero(self._cells.load)
        return np.ones(judges) if judges > 1 else self._sampled(self._weight)

    def _by_judge(self, values: Floats) -> Floats:
        cells = self._cells
        return means(values, cells.judge, cells.judges, self._weight)[cells.load > 0]

    def _sampled(self, values: Floats) -> Floats:
        if np.count_nonzero(self._cells.load) > 1:
            return self._by_judge(values)
        document = self._study.ratings.unit_document[self._cells.unit]
        return means(values, document, int(document.max()) + 1)
