"""The deterministic fit against a plain Gibbs sampler of the same model."""

import numpy as np
import pytest
from hierarchical.studies import ahead, encode, fit, simulate
from scipy.special import ndtr, ndtri
from scipy.stats import truncnorm

from rejudge._rankings.models.hierarchical.families import find_families
from rejudge._rankings.models.hierarchical.kernels.chains import normal_tail
from rejudge._rankings.models.hierarchical.layout import arrange
from rejudge._rankings.models.hierarchical.solver import solve

CHAINS, SWEEPS = 60, 900
# Of the typical judge's log error, with the question's own scale, and log ratio of bias to noise.
TYPICAL_MEAN, TYPICAL_VARIANCE = np.array([0, 0.4]), np.array([1 + 0.4**2, 0.8**2])


def variances(traits):
    noise = np.exp(2 * traits[..., :1]) / (1 + np.exp(2 * traits[..., 1:]))
    return noise, np.exp(2 * traits[..., :1]) - noise


def log_density(values, location, traits):
    """By chain and judge, with the judge's views integrated out."""
    (noise, bias), repeats = variances(traits), values.shape[2]
    mean, total = values.mean(axis=2), bias + noise / repeats
    scatter = repeats * values.var(axis=2) / noise + (repeats - 1) * np.log(noise)
    return -(scatter + (mean - location[:, None]) ** 2 / total + np.log(total)).sum(axis=-1) / 2


def redraw_ordered(ordered, mean, sd, random):
    """Every other value at a time, each between its neighbours."""
    for parity in (0, 1):
        padded = np.pad(ordered, [(0, 0)] * 3 + [(1, 1)], constant_values=(np.inf, -np.inf))
        high, low = (ndtr((edge - mean) / sd) for edge in (padded[..., :-2], padded[..., 2:]))
        new = mean + sd * ndtri(random.uniform(low, high).clip(1e-15, 1 - 1e-15))
        ordered[..., parity::2] = new.clip(padded[..., 2:], padded[..., :-2])[..., parity::2]


def sample(order, spread):
    """Draws of the centred locations and of the log errors. `order` lists each ranking's items."""
    random, (judges, repeats, items) = np.random.default_rng(0), order.shape
    order = np.broadcast_to(order, (CHAINS, *order.shape))
    ordered = np.linspace(2, -2, items) * np.ones(order.shape)
    traits, kept = np.tile(TYPICAL_MEAN, (CHAINS, judges, 1)), []
    for _ in range(SWEEPS):
        values = np.take_along_axis(ordered, order.argsort(), -1)
        noise, bias = variances(traits)
        weight, mean = 1 / (bias + noise / repeats), values.mean(axis=2)
        precision = 1 + weight.sum(axis=1)
        location = random.normal((weight * mean).sum(axis=1) / precision, precision**-0.5)

        precision = 1 / TYPICAL_VARIANCE + judges / spread
        shift = TYPICAL_MEAN / TYPICAL_VARIANCE + traits.sum(axis=1) / spread
        typical = random.normal(shift / precision, precision**-0.5)[:, None]
        tried = traits + 0.35 * random.normal(size=traits.shape)
        gain = log_density(values, location, tried) - log_density(values, location, traits)
        gain -= (((tried - typical) ** 2 - (traits - typical) ** 2) / spread).sum(axis=-1) / 2
        traits = np.where((-random.exponential(size=gain.shape) < gain)[..., None], tried, traits)

        # Rankings cannot see a change of scale, so only the priors weigh this move.
        step, level = 0.3 * random.normal(size=CHAINS), typical[:, 0, 0]
        gain = items * step - np.expm1(2 * step) * (location**2).sum(axis=1) / 2
        gain -= ((level + step) ** 2 - level**2) / TYPICAL_VARIANCE[0] / 2
        step *= -random.exponential(size=CHAINS) < gain
        traits[..., 0] += step[:, None]
        location *= np.exp(step)[:, None]
        mean *= np.exp(step)[:, None, None]
        ordered *= np.exp(step)[:, None, None, None]

        noise, bias = variances(traits)
        precision = 1 / bias + repeats / noise
        view = (location[:, None] / bias + mean * repeats / noise) / precision
        view = random.normal(view, precision**-0.5)[:, :, None]
        redraw_ordered(
            ordered, np.take_along_axis(view, order, -1), noise[..., None] ** 0.5, random
        )
        kept.append((location - location.mean(axis=1, keepdims=True), traits[..., 0].copy()))
    return (np.concatenate(part) for part in zip(*kept[SWEEPS // 3 :: 3], strict=True))


@pytest.mark.parametrize(("seed", "repeats"), [(0, 2), (1, 3)])
def test_the_fit_agrees_with_a_sampler(seed, repeats):
    frame = simulate(seed, questions=1, judges=6, repeats=repeats, items=7).frame
    rankings, found = encode(frame), fit(frame)
    spread = sum(solve(arrange(rankings), find_families(rankings)).variances)
    location, log_error = sample(rankings.slot.reshape(6, repeats, 7), spread)
    unit = location.std(axis=1, ddof=1, keepdims=True)
    location, log_error = location / unit, log_error - np.log(unit)

    # These bounds are what the approximation may cost; the sampler's own error is far smaller.
    gaps = np.abs(ahead(found.draws(0)) - ahead(location))
    assert gaps.max() < 0.08
    assert gaps.mean() < 0.02
    assert np.all(np.abs(found.score - location.mean(axis=0)) < 0.35 * location.std(axis=0))
    error = np.log(found.judges()["error"])
    assert np.all(np.abs(error - log_error.mean(axis=0)) < 0.5 * log_error.std(axis=0))


@pytest.mark.parametrize("z", [-70.0, -30.5, -29.9, -3.3, 0.0, 2.7])
def test_the_tail_gives_the_moments_of_a_truncated_normal(z):
    slope, bend = normal_tail(z)
    mean, variance = truncnorm.stats(-z, np.inf)
    assert slope == pytest.approx(mean, rel=1e-5, abs=1e-5)
    assert 1 - bend == pytest.approx(variance, rel=5e-3)
