"""The fit against slow references: a sampler of the written model, and plain simulation."""

import numpy as np
import pytest
from hierarchical.studies import ahead, encode, fit, simulate, written
from scipy.special import ndtr, ndtri
from scipy.stats import kendalltau, truncnorm

from rejudge._rankings.models.hierarchical.comparisons import Comparisons, kendall_variance
from rejudge._rankings.models.hierarchical.kernels.chains import normal_tail

CHAINS, SWEEPS = 60, 700
# The manual's priors, with the spreads at their guesses: of the typical log error with the
# question's effect, and of a judge's departure with the cell's.
TYPICAL_VARIANCE, SPREAD = 1 + 0.4**2, 0.6**2 + 0.25**2


def redraw_ordered(ordered, mean, sd, random):
    """Every other value at a time, each between its neighbours."""
    for parity in (0, 1):
        padded = np.pad(ordered, [(0, 0), (0, 0), (1, 1)], constant_values=(np.inf, -np.inf))
        high, low = (ndtr((edge - mean) / sd) for edge in (padded[..., :-2], padded[..., 2:]))
        new = mean + sd * ndtri(random.uniform(low, high).clip(1e-15, 1 - 1e-15))
        ordered[..., parity::2] = new.clip(padded[..., 2:], padded[..., :-2])[..., parity::2]


def sample(order):
    """Draws of the centred locations and of the log errors. `order` lists each judge's items."""
    random, (judges, items) = np.random.default_rng(0), order.shape
    order = np.broadcast_to(order, (CHAINS, judges, items))
    ordered, log_error = np.linspace(2, -2, items) * np.ones(order.shape), np.zeros(order.shape[:2])
    kept = []
    for _ in range(SWEEPS):
        values = np.take_along_axis(ordered, order.argsort(), -1)
        weight = np.exp(-2 * log_error)[..., None]
        precision = 1 + weight.sum(axis=1)
        location = random.normal((weight * values).sum(axis=1) / precision, precision**-0.5)

        precision = 1 / TYPICAL_VARIANCE + judges / SPREAD
        typical = random.normal(log_error.sum(axis=1) / SPREAD / precision, precision**-0.5)
        squares = ((values - location[:, None]) ** 2).sum(axis=-1)
        both = np.array([log_error, log_error + 0.4 * random.normal(size=log_error.shape)])
        density = -items * both - squares * np.exp(-2 * both) / 2
        density -= (both - typical[:, None]) ** 2 / SPREAD / 2
        log_error = np.where(
            density[0] - density[1] < random.exponential(size=squares.shape), *both[::-1]
        )

        # Rankings cannot see a change of scale, so only the priors weigh this move.
        step = 0.3 * random.normal(size=CHAINS)
        gain = items * step - np.expm1(2 * step) * (location**2).sum(axis=1) / 2
        gain -= ((typical + step) ** 2 - typical**2) / TYPICAL_VARIANCE / 2
        step *= -random.exponential(size=CHAINS) < gain
        log_error += step[:, None]
        location *= np.exp(step)[:, None]
        ordered *= np.exp(step)[:, None, None]

        mean = np.take_along_axis(location[:, None], order, -1)
        redraw_ordered(ordered, mean, np.exp(log_error)[..., None], random)
        kept.append((location - location.mean(axis=1, keepdims=True), log_error.copy()))
    return (np.concatenate(part) for part in zip(*kept[SWEEPS // 3 :: 3], strict=True))


@pytest.mark.parametrize(("seed", "judges", "cost"), [(0, 6, 0.2), (1, 10, 0.1), (2, 3, 0.1)])
def test_the_fit_agrees_with_a_sampler(seed, judges, cost):
    frame = simulate(seed, questions=1, judges=judges, repeats=1, items=8).frame
    found = fit(frame)
    location, log_error = sample(encode(frame).slot.reshape(judges, 8))

    # These bounds are what the approximation may cost; the sampler's own error is far smaller.
    # The first panel agrees on little, so its errors' posterior is wide and skewed: a hard case.
    gaps = np.abs(ahead(found.draws(0)) - ahead(location))
    assert gaps.max() < cost
    assert gaps.mean() < cost / 4
    assert np.all(np.abs(found.score - location.mean(axis=0)) < 0.5 * location.std(axis=0))
    error = np.log(found.judges()["error"])
    assert np.all(np.abs(error - log_error.mean(axis=0)) < 8 * cost * log_error.std(axis=0))


@pytest.mark.parametrize("z", [-70.0, -30.5, -29.9, -3.3, 0.0, 2.7])
def test_the_tail_gives_the_moments_of_a_truncated_normal(z):
    slope, curvature = normal_tail(z)
    mean, variance = truncnorm.stats(-z, np.inf)
    assert slope == pytest.approx(mean, rel=1e-5, abs=1e-5)
    assert 1 - curvature == pytest.approx(variance, rel=5e-3)


def test_rankings_are_compared_on_the_items_that_they_share():
    found = Comparisons(encode(written(x="abcdefg", y="hcafbe"))).compare(
        np.array([0]), np.array([1])
    )
    tau = kendalltau(range(5), ["cafbe".index(item) for item in "abcef"]).statistic
    assert (found.reversed[0], found.pairs[0]) == pytest.approx((5 * (1 - tau), 10))


@pytest.mark.parametrize(("correlation", "items"), [(0.5, 2), (0.9, 10)])
def test_the_variance_of_a_distance(correlation, items):
    draws = 20_000
    one, noise = np.random.default_rng(0).normal(size=(2, draws, items, 1))
    other = correlation * one + np.sqrt(1 - correlation**2) * noise
    turned = (one - one.swapaxes(1, 2)) * (other - other.swapaxes(1, 2)) < 0
    share = turned.sum(axis=(1, 2)) / (items * (items - 1))
    expected = kendall_variance(np.array(correlation), np.array(items))
    assert share.var() == pytest.approx(expected, rel=4 * np.sqrt(3 / draws))
