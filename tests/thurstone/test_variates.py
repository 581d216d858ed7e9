"""Each generator against its distribution function."""

import math

import numba
import numpy as np
import pytest
from scipy import integrate, stats

from rejudge._rankings.models.thurstone.kernels import variates

# Some thirty tests share a chance of one in a hundred of a false alarm.
ALARM = 3e-4
UNIFORM, NORMAL, BETWEEN, GAMMA, FACTOR = range(5)


@numba.njit(error_model="numpy")
def fill(stream, kind, a, b, c, values):
    for place in range(len(values)):
        if kind == UNIFORM:
            values[place] = variates.uniform(stream)
        elif kind == NORMAL:
            values[place] = variates.normal(stream)
        elif kind == BETWEEN:
            values[place] = variates.normal_between(stream, a, b)
        elif kind == GAMMA:
            values[place] = variates.gamma(stream, a)
        else:
            values[place] = variates.factor(stream, a, b, c)


def draw(kind, a=0, b=0, c=0, count=40_000):
    values = np.empty(count)
    stream = np.random.default_rng(kind).integers(1, 2**64, 4, dtype=np.uint64)
    fill(stream, kind, float(a), float(b), float(c), values)
    return values


def test_uniforms_are_flat_and_unrelated():
    values = draw(UNIFORM)
    assert stats.kstest(values, "uniform").pvalue > ALARM
    assert stats.pearsonr(values[1:], values[:-1]).pvalue > ALARM


def test_normals_are_right_into_the_tail():
    edges = np.array([-np.inf, *np.linspace(-4.2, 4.2, 85), np.inf])
    seen = np.histogram(draw(NORMAL, count=3_000_000), edges)[0]
    assert stats.chisquare(seen, np.diff(stats.norm.cdf(edges)) * seen.sum()).pvalue > ALARM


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


@pytest.mark.parametrize("shape", [1, 2.5, 400])
def test_gammas(shape):
    assert stats.kstest(draw(GAMMA, shape), stats.gamma(shape).cdf).pvalue > ALARM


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
