from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from rejudge._stats.optimise import newton


def logistic(x, y):
    def derivatives(slopes):
        chance = expit(x @ slopes)
        information = (x.T * chance * (1 - chance)) @ x
        return x.T @ (y - chance), partial(np.linalg.solve, information)

    return derivatives


@pytest.mark.parametrize("start", [0.0, 8.0])
def test_it_finds_scipys_maximum(start):
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 3))
    y = random.random(200) < expit(x @ [1, -1, 0.5])
    expected = minimize(lambda b: (np.logaddexp(0, x @ b) - y * (x @ b)).sum(), np.zeros(3)).x
    found, reached = newton(logistic(x, y), np.full(3, start), tolerance=1e-6, longest_step=20)
    assert reached
    assert found == pytest.approx(expected, abs=1e-5)


def test_it_says_when_there_is_no_maximum():
    derivatives = logistic(np.array([[1.0], [-1.0]]), np.array([1, 0]))
    found, reached = newton(
        derivatives, np.zeros(1), tolerance=1e-6, longest_step=2, feasible=lambda b: b[0] < 10
    )
    assert not reached
    assert found[0] < 10
