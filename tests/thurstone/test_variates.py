"""Each generator against its distribution function."""

import math

import numba
import numpy as np
import pytest
from scipy import integrate, stats

from rejudge._rankings.models.thurstone.kernels import variates

# Some twenty tests share a chance of one in a hundred of a false alarm.
ALARM = 3e-4
BETWEEN, FACTOR = range(2)


@numba.njit(error_model="numpy")
def fill(stream, kind, a, b, c, values):
    for place in range(len(values)):
        if kind == BETWEEN:
            values[place] = variates.normal_between(stream, a, b)
        else:
            values[place] = variates.factor(stream, a, b, c)


def draw(kind, a=0, b=0, c=0, count=40_000):
    values = np.empty(count)
    stream = np.random.default_rng(kind)
    fill(stream, kind, float(a), float(b), float(c), values)
    return values


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    "bounds",
    [
        (-1, 1.5),
        (-3, 2),
        (0.3, 2.5),
        (0.5, math.inf),
        (1, 3),
        (6, 6.1),
        (30, math.inf),
        (-2, math.inf),
    ],
)
def test_truncated_normals(bounds, side):
    low, high = sorted(side * bound for bound in bounds)
    values = draw(BETWEEN, low, high, count=10_000)
    assert low <= values.min() and values.max() <= high
    assert stats.kstest(values, stats.truncnorm(low, high).cdf).pvalue > ALARM


@pytest.mark.parametrize(
    ("power", "quadratic", "linear"),
    [(0, 2, 1), (0, 2, -9), (1, 1, 0), (8, 3, 10), (8, 0.01, -5), (900, 400, -500)],
)
def test_factors(power, quadratic, linear):
    values = draw(FACTOR, power, quadratic, linear)
    grid = np.linspace(1e-9, 1.5 * values.max(), 50_000)
    log_density = power * np.log(grid) - quadratic * grid**2 / 2 + linear * grid
    area = integrate.cumulative_trapezoid(np.exp(log_density - log_density.max()), initial=0)
    assert stats.kstest(np.interp(values, grid, area / area[-1]), "uniform").pvalue > ALARM
