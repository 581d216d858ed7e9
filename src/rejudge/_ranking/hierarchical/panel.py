"""What is believed of the judges while the fit runs."""

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._kernels.small_matrices import floored_roots
from rejudge._ranking.hierarchical.layout import Layout
from rejudge._ranking.hierarchical.pooling import (
    Means,
    Quadratics,
    covariance,
    learn_variances,
    pool,
    sandwich,
    times,
)
from rejudge._ranking.hierarchical.traits import Traits

# The prior standard deviation, between questions, of the log of the items' spread.
_SPREAD_SD = 0.4
_LONGEST_STEP = 0.5


class Panel:
    """Gaussian beliefs about each cell's traits, in a unit that all questions share.

    Adding a question's `offset` to a log error gives it in that question's own unit.
    """

    def __init__(self, layout: Layout, traits: Traits) -> None:
        self._layout, self._traits = layout, traits
        cells = len(layout.cell_judge)
        self.variances = traits.prior_variances()
        self.typical = traits.typical_prior()[0]
        self._judge_mean = np.tile(self.typical, (layout.judges, 1))
        self.cell_mean = np.tile(self.typical, (cells, 1))
        # Starting narrow keeps the first lanes away from settings that long rankings rule out.
        start = covariance(traits, self.variances[0] + self.variances[1]) / 4
        self.cell_covariance = np.tile(start, (cells, 1, 1))
        self.offset = np.zeros(layout.questions)
        self.likelihood = Quadratics(np.zeros_like(self.cell_covariance), 0 * self.cell_mean)
        self._cell_evidence = self.likelihood
        self._unroot = self.cell_covariance

    def lanes(self) -> Floats:
        """By cell: settings of its noise, bias and position bias that span what is believed."""
        traits = self._traits
        self._unroot = floored_roots(self.cell_covariance, 1e-12)[2]
        root = np.einsum("cij,cjk->cik", self.cell_covariance, self._unroot)
        steps = np.dot(root.reshape(-1, traits.count), traits.rule[0]).reshape(*root.shape[:2], -1)
        centre = self.cell_mean + self.offset[self._layout.cell_question, None] * traits.scale
        return traits.expand(centre[:, :, None] + steps)

    def absorb(self, evidence: Floats, step: float, *, learn: bool) -> float:
        """Take in the log evidence of the lanes; give the root mean square change of the traits."""
        traits, judge = self._traits, self._layout.cell_judge
        self.likelihood = self._quadratics(evidence)
        anchor = Means(self.typical, self._judge_mean, self.cell_mean)
        pooled = pool(traits, self.likelihood, judge, self.variances, anchor)
        if learn:
            self.variances = learn_variances(traits, pooled, judge, self.variances)
        self.typical, self._judge_mean = pooled.mean.typical, pooled.mean.judge
        self._cell_evidence = pooled.cell_evidence
        move = step * (pooled.mean.cell - self.cell_mean)
        self.cell_mean = self.cell_mean + move
        self.cell_covariance += step * (pooled.cell_covariance - self.cell_covariance)
        return float(np.sqrt(np.mean(move**2)))

    def rescale(self, spread_slope: Floats, spread_information: Floats, step: float) -> Floats:
        """Fit each question's scale, and give the factor by which its locations must grow.

        Two things may move: the errors of all its cells against its locations, and its locations
        against their prior. Their sum is tied to the other questions', so one Newton step takes both.
        """
        layout, scale, tie = self._layout, self._traits.scale, _SPREAD_SD**-2
        question, evidence = layout.cell_question, self._cell_evidence
        slopes = np.dot(evidence.slope(self._judge_mean[layout.cell_judge]), scale)
        bends = np.einsum("cij,j->ci", evidence.precision, scale)
        error_slope = np.bincount(question, slopes, layout.questions) - tie * self.offset
        spread_slope = spread_slope + tie * self.offset
        error_bend = np.bincount(question, np.dot(bends, scale), layout.questions).clip(0) + 1 + tie
        spread_bend = spread_information + 1 + tie
        determinant = error_bend * spread_bend - tie**2
        errors, spread = (
            step * np.clip(move / determinant, -_LONGEST_STEP, _LONGEST_STEP)
            for move in (
                spread_bend * error_slope + tie * spread_slope,
                error_bend * spread_slope + tie * error_slope,
            )
        )
        self.offset += errors - spread
        held = np.dot(bends, covariance(self._traits, self.variances[1]))
        self.cell_mean -= held * errors[question, None]
        self._recentre()
        factor: Floats = np.exp(-spread)
        return factor

    def _recentre(self) -> None:
        """Trade the offsets against all errors. No ranking sees this, so the priors settle it."""
        scale, tie = self._traits.scale, _SPREAD_SD**-2
        mean, precision = self._traits.typical_prior()
        slope = scale @ precision @ (self.typical - mean) - tie * self.offset.sum()
        move = slope / (scale @ precision @ scale + tie * len(self.offset))
        self.offset += move
        self.typical = self.typical - move * scale
        self._judge_mean = self._judge_mean - move * scale
        self.cell_mean -= move * scale
        self.likelihood = self.likelihood.moved(-move * scale)

    def _quadratics(self, evidence: Floats) -> Quadratics:
        """The mean slope and curvature of each cell's log evidence, by Stein's identities."""
        (points, weights), count = self._traits.rule, self._traits.count
        weighted = (evidence - evidence[:, :1]) * weights
        squares = points[:, None] * points - np.eye(count)[:, :, None]
        curvature = np.dot(weighted, squares.reshape(count * count, -1).T).reshape(-1, count, count)
        precision = -sandwich(self._unroot, curvature)
        slope = times(self._unroot, np.dot(weighted, points.T))
        return Quadratics(precision, slope + times(precision, self.cell_mean))
