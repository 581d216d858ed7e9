"""A cell's *traits*: the few numbers that describe one judge on one question, and their priors.

They are the log of the noise; the log of the bias, if any judge met an item twice; and the
position bias in units of the cell's own error, if the order shown varied. Without a bias the
noise stands for the total error.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from rejudge._data.arrays import Floats

# Prior standard deviations for the typical judge: of the log error, in units of the spread of
# items; of the log ratio of bias to noise; and of the position bias.
_LEVEL_SD, _RATIO_SD, _POSITION_SD = 1.0, 0.8, 1.0
# Most of a judge's error is stable, until repeats show otherwise.
_BIAS_SHARE = 0.7
# Prior guesses at the standard deviations between judges, and between one judge's questions.
_JUDGE_SPREADS = {"both": 0.4, "noise": 0.3, "bias": 0.3, "position": 0.7}
_CELL_SPREADS = {"both": 0.25, "noise": 0.15, "bias": 0.15, "position": 0.2}
_LOG_LIMIT = 9.0


@dataclass(frozen=True)
class Traits:
    """Which traits the data can show."""

    bias: bool
    position: bool

    @property
    def count(self) -> int:
        return 1 + self.bias + self.position

    @cached_property
    def scale(self) -> Floats:
        """The direction in which traits move when the unit of the locations shrinks."""
        return np.array([1.0] + [1.0] * self.bias + [0.0] * self.position)

    @cached_property
    def directions(self) -> dict[str, Floats]:
        """The independent ways in which judges, and one judge's questions, may differ."""
        axes = np.eye(self.count)
        found = {"both": self.scale}
        if self.bias:
            found |= {"noise": axes[0], "bias": axes[1]}
        if self.position:
            found["position"] = axes[-1]
        return found

    def prior_variances(self) -> tuple[Floats, Floats]:
        """For each direction, the guessed variance between judges and within a judge."""
        between = np.array([_JUDGE_SPREADS[name] for name in self.directions])
        within = np.array([_CELL_SPREADS[name] for name in self.directions])
        return between**2, within**2

    def typical_prior(self) -> tuple[Floats, Floats]:
        """The prior mean and precision of the typical judge's traits."""
        mean = np.zeros(self.count)
        covariance = _LEVEL_SD**2 * np.outer(self.scale, self.scale)
        if self.bias:
            mean[:2] = np.log([1 - _BIAS_SHARE, _BIAS_SHARE]) / 2
            covariance[:2, :2] += _RATIO_SD**2 * np.array([[1, -1], [-1, 1]]) / 4
        if self.position:
            covariance[-1, -1] = _POSITION_SD**2
        return mean, np.linalg.inv(covariance)

    def expand(self, values: Floats) -> Floats:
        """Noise variance, bias variance and position bias, from traits on the last axis but one."""
        expanded = np.zeros((*values.shape[:-2], 3, values.shape[-1]))
        logs = 1 + self.bias
        expanded[..., :logs, :] = np.exp(2 * values[..., :logs, :].clip(-_LOG_LIMIT, _LOG_LIMIT))
        if self.position:
            error = np.sqrt(expanded[..., 0, :] + expanded[..., 1, :])
            expanded[..., 2, :] = values[..., -1, :] * error
        return expanded

    @cached_property
    def rule(self) -> tuple[Floats, Floats]:
        """Points (traits by lanes) and weights, exact to degree five for a standard normal."""
        if self.count == 1:
            sphere = np.array([[1.0], [-1.0]])
        elif self.count == 2:
            angles = np.arange(6) * np.pi / 3
            sphere = np.column_stack([np.cos(angles), np.sin(angles)])
        else:
            golden = (1 + np.sqrt(5)) / 2
            corners = product((1, -1), (golden, -golden), range(3))
            sphere = np.array([np.roll([0, a, b], turn) for a, b, turn in corners])
            sphere /= np.hypot(1, golden)
        squared_radius = self.count + 2
        points = np.vstack([np.zeros(self.count), sphere * np.sqrt(squared_radius)])
        outer = self.count / squared_radius / len(sphere)
        return points.T, np.array([2 / squared_radius] + [outer] * len(sphere))
