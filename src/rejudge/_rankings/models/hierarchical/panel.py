"""What is believed of the judges while the fit runs."""

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._rankings.models.hierarchical.layout import Layout
from rejudge._rankings.models.hierarchical.pooling import (
    Means,
    Quadratics,
    learn_variances,
    pool,
    times,
)
from rejudge._rankings.models.hierarchical.traits import Traits

# The prior standard deviation, between questions, of the log of the items' spread.
_SPREAD_SD = 0.4
_LONGEST_STEP = 0.5


class Panel:
    """Gaussian beliefs about each cell's traits, in a unit that all questions share.

    Adding a question's `offset` to a log error, the first trait, gives it in that question's unit.
    """

    def __init__(self, layout: Layout, traits: Traits, step: float) -> None:
        self._layout, self._traits = layout, traits
        self._step = self._full_step = step
        cells = len(layout.cell_judge)
        self.variances = traits.prior_variances()
        typical = traits.typical_prior()[0]
        self.mean = Means(
            typical, np.tile(typical, (layout.judges, 1)), np.tile(typical, (cells, 1))
        )
        # Starting narrow keeps the first lanes away from settings that long rankings rule out.
        start = np.diag(self.variances[0] + self.variances[1]) / 4
        self.cell_covariance = np.tile(start, (cells, 1, 1))
        self.offset = np.zeros(layout.questions)
        self.likelihood = Quadratics(np.zeros_like(self.cell_covariance), 0 * self.mean.cell)
        self._cell_evidence = self.likelihood
        self._last_mean, self._last_move = self.mean.cell, 0 * self.mean.cell

    def in_own_unit(self) -> tuple[Floats, Floats]:
        """By cell: the mean and covariance of its traits, in its question's own unit."""
        mean = self.mean.cell.copy()
        mean[:, 0] += self.offset[self._layout.cell_question]
        return mean, self.cell_covariance

    def absorb(self, slope: Floats, precision: Floats, *, learn: bool) -> None:
        """Take in the cells' evidence, and move part of the way to what it implies."""
        traits, judge, old = self._traits, self._layout.cell_judge, self.mean.cell
        self.likelihood = Quadratics(precision, slope + times(precision, old))
        pooled = pool(traits, self.likelihood, judge, self.variances, self.mean)
        if learn:
            self.variances = learn_variances(traits, pooled, judge, self.variances)
        self._cell_evidence = pooled.cell_evidence
        self.mean = pooled.mean._replace(cell=old + self._step * (pooled.mean.cell - old))
        # Widths that kept pace with the means would swing with them on a one-sided likelihood.
        widening = pooled.cell_covariance - self.cell_covariance
        self.cell_covariance = self.cell_covariance + self._step / 2 * widening

    def rescale(self, spread_slope: Floats, spread_information: Floats) -> Floats:
        """Fit each question's scale, and give the factor by which its locations must grow.

        Two things may move: the errors of all its cells against its locations, and its locations
        against their prior. Their sum is tied to the other questions', so one step takes both.
        """
        layout, tie = self._layout, _SPREAD_SD**-2
        question, evidence = layout.cell_question, self._cell_evidence
        slopes = evidence.slope(self.mean.judge[layout.cell_judge])[:, 0]
        bends = evidence.precision[:, 0]
        error_slope = np.bincount(question, slopes, layout.questions) - tie * self.offset
        spread_slope = spread_slope + tie * self.offset
        error_bend = np.bincount(question, bends[:, 0], layout.questions).clip(0) + 1 + tie
        spread_bend = spread_information + 1 + tie
        determinant = error_bend * spread_bend - tie**2
        errors, spread = (
            self._full_step * np.clip(move / determinant, -_LONGEST_STEP, _LONGEST_STEP)
            for move in (
                spread_bend * error_slope + tie * spread_slope,
                error_bend * spread_slope + tie * error_slope,
            )
        )
        self.offset += errors - spread
        self.mean.cell[:] -= bends * self.variances[1] * errors[question, None]
        self._recentre()
        factor: Floats = np.exp(-spread)
        return factor

    def take_stock(self) -> float:
        """The traits' change in this round, in standard errors, as if it had been a full step.

        Steps shorten while they swing to and fro.
        """
        doubt = np.sqrt(np.diagonal(self.cell_covariance, axis1=1, axis2=2))
        move = (self.mean.cell - self._last_mean) / doubt
        change = np.sqrt(np.mean(move**2)) * self._full_step / self._step
        swung = np.vdot(move, self._last_move) < -np.vdot(self._last_move, self._last_move) / 2
        self._step = float(np.clip(self._step * (0.6 if swung else 1.1), 0.1, self._full_step))
        self._last_mean, self._last_move = self.mean.cell, move
        return float(change)

    def change_unit(self, unit: float) -> None:
        """Measure the errors in a new common unit, given in the old one."""
        move = float(np.log(unit))
        self.offset += move
        for level in self.mean:
            level[..., 0] -= move
        self.likelihood = self.likelihood.rescaled(-move)

    def _recentre(self) -> None:
        """Trade the offsets against all errors. No ranking sees this, so the priors settle it."""
        (mean, variance), tie = self._traits.typical_prior(), _SPREAD_SD**-2
        slope = (self.mean.typical[0] - mean[0]) / variance[0] - tie * self.offset.sum()
        self.change_unit(np.exp(slope / (1 / variance[0] + tie * len(self.offset))))
