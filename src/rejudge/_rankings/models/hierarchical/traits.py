"""A cell's *traits*: the few numbers that describe one judge on one question, and their priors.

They are the log of the total error; the log of the ratio of bias to noise, if any judge met an item
twice; and the position bias over the spread of the judge's values, if the order shown varied.
Without that ratio the noise stands for the total error.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rejudge._data.arrays import Floats

# By trait. The typical judge errs by about as much as the items differ, and more through bias than
# through noise, until repeats show otherwise.
_TYPICAL_MEAN, _TYPICAL_SD = (0.0, 0.4, 0.0), (1.0, 0.8, 1.0)
# Nothing measures a lone judge's bias, so being steady must not pass for being right.
_LONE_SD = (0.3, 2.0, 1.0)
# Guesses at the standard deviations between judges, and between one judge's questions.
_JUDGE_SD, _CELL_SD = (0.6, 0.5, 0.7), (0.25, 0.2, 0.2)
_LOG_LIMIT = 8.0


@dataclass(frozen=True)
class Traits:
    """Which traits the data can show. `alone` says that no item was seen by two judges."""

    bias: bool
    position: bool
    alone: bool

    @property
    def count(self) -> int:
        return 1 + self.bias + self.position

    @property
    def lanes(self) -> int:
        return 2 * self.count

    @cached_property
    def points(self) -> Floats:
        """Equally likely points (traits by lanes), exact to degree three for a standard normal."""
        axes: Floats = np.sqrt(self.count) * np.eye(self.count)
        return np.hstack([axes, -axes])

    def prior_variances(self) -> tuple[Floats, Floats]:
        """By trait: the guessed variance between judges, and within a judge."""
        return self._chosen(_JUDGE_SD) ** 2, self._chosen(_CELL_SD) ** 2

    def typical_prior(self) -> tuple[Floats, Floats]:
        """By trait: the prior mean and variance for the typical judge."""
        return self._chosen(_TYPICAL_MEAN), self._chosen(
            _LONE_SD if self.alone else _TYPICAL_SD
        ) ** 2

    def expand(self, values: Floats, spread: Floats | float = 1.0) -> Floats:
        """Noise variance, bias variance and position bias, from traits on the middle axis.

        `spread` is the prior standard deviation of the locations, in the unit of the error.
        """
        expanded = np.zeros((len(values), 3, values.shape[-1]))
        powers = np.exp(values[:, : 1 + self.bias].clip(-_LOG_LIMIT, _LOG_LIMIT))
        expanded[:, 0] = powers[:, 0] ** 2
        if self.bias:
            expanded[:, 0] /= 1 + powers[:, 1] ** 2
            expanded[:, 1] = expanded[:, 0] * powers[:, 1] ** 2
        if self.position:
            expanded[:, 2] = values[:, -1] * np.hypot(spread, powers[:, 0])
        return expanded

    def contract(self, expanded: Floats, slopes: Floats) -> Floats:
        """Slopes in the traits, from slopes in what `expand` gave."""
        if self.count == 1:
            return 2 * expanded[:, :1] * slopes[:, :1]
        noise, bias, pull = expanded.swapaxes(0, 1)
        in_noise, in_bias, in_pull = slopes.swapaxes(0, 1)
        found = [
            2 * (noise * in_noise + bias * in_bias)
            + pull * in_pull * (noise + bias) / (1 + noise + bias)
        ]
        if self.bias:
            found.append(2 * noise * bias / (noise + bias) * (in_bias - in_noise))
        if self.position:
            found.append(np.sqrt(1 + noise + bias) * in_pull)
        return np.stack(found, axis=1)

    def _chosen(self, values: tuple[float, float, float]) -> Floats:
        return np.array(values)[[True, self.bias, self.position]]
