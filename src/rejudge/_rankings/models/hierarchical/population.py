"""The fitted judges, for forecasts of what more judges or more repeats would give."""

from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.models.hierarchical.solver import Posterior


@dataclass(frozen=True, eq=False)
class Population:
    """One element for each judge on each question, in the unit of the scores and their draws.

    `noise` and `bias` are standard deviations, at the posterior mean of their logarithms.
    `position_bias` is the advantage of the item shown first over the one shown last.
    Unless `separated`, no judge repeated a comparison: `noise` is the total error and `bias` is 0.
    `doubt` is the posterior standard deviation of the log of the total error.
    """

    question: Ints
    judge: Ints
    noise: Floats
    bias: Floats
    position_bias: Floats
    doubt: Floats
    separated: bool


def describe_population(posterior: Posterior) -> Population:
    """Read the cells' traits as standard deviations."""
    spread = posterior.unit[posterior.layout.cell_question, None]
    separated = bool(posterior.layout.repeated.any())
    noise, bias, position = posterior.traits.expand(posterior.cell_mean[:, :, None], spread)[
        :, :, 0
    ].T
    doubt = np.sqrt(posterior.cell_covariance[:, 0, 0])
    if not separated:
        noise, bias = noise + bias, np.zeros_like(bias)
    return Population(
        question=posterior.layout.cell_question,
        judge=posterior.layout.cell_judge,
        noise=np.sqrt(noise),
        bias=np.sqrt(bias),
        position_bias=position,
        doubt=doubt,
        separated=separated,
    )
