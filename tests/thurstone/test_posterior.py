"""The whole sampler against quadrature, against its own prior, and against arviz-stats."""

from itertools import permutations, product

import numpy as np
import polars as pl
import pytest
from arviz_stats.base import array_stats
from scipy import stats
from scipy.special import ndtr
from thurstone.frames import ordered_by, written

import rejudge
from rejudge._rankings.models.thurstone.convergence import diagnose
from rejudge._rankings.models.thurstone.kernels.state import CLOSENESS_SHAPE

JUDGES = {"one": "a b c, b a c, c a b", "two": "a bc, c b, ab", "three": "b c a, a c"}

STEP = (np.arange(70) - 34.5) * 0.2
A, C = (values.reshape(-1, 1) for values in np.meshgrid(STEP, STEP))
LOCATION = {"a": A - (A + C) / 3, "b": -(A + C) / 3, "c": C - (A + C) / 3}
SIGMA = (np.arange(40) + 0.5) * 0.125


def chance(ranking):
    """Of a ranking, by cell of the locations' grid and by sigma."""
    tiers = ranking.split()
    z = {item: location / SIGMA for item, location in LOCATION.items()}
    if len(tiers) == 1:
        lead = (z[tiers[0][0]] - z[tiers[0][1]]) / 2
        return ndtr(lead) * ndtr(-lead)
    if sum(map(len, tiers)) == 2:
        return ndtr((z[tiers[0]] - z[tiers[1]]) / np.sqrt(2))
    total = 0
    for order in product(*map(permutations, tiers)):
        first, second, third = (z[item] for tier in order for item in tier)
        for node, weight in zip(*np.polynomial.hermite_e.hermegauss(12), strict=True):
            total += weight * ndtr(first - second - node) * ndtr(second + node - third)
    return total


def by_quadrature(units):
    """The mean locations and sigmas, both over the mean sigma, and the chance of a before b.

    The mean sigma ties the judges together, but 1 / s is the integral of exp(-t s) over t.
    """
    # With the closeness integrated out, two free coordinates are left.
    squares = sum(location**2 for location in LOCATION.values())
    prior = (CLOSENESS_SHAPE + squares / 2) ** -(CLOSENESS_SHAPE + 1)
    terms = [
        np.prod([chance(r) for r in unit], 0) * stats.gamma(3, 0, 1 / 3).pdf(SIGMA)
        for unit in units
    ]
    mass = prior[:, 0] * np.prod([term.sum(axis=1) for term in terms], axis=0)
    t = np.exp(np.arange(-12, 4, 0.25))
    damped = [term @ np.exp(-np.outer(SIGMA, t)) for term in terms]
    joint = prior * np.prod(damped, axis=0) * 0.25 * t * len(units) / mass.sum()
    sigmas = [
        (joint * ((term * SIGMA) @ np.exp(-np.outer(SIGMA, t))) / np.maximum(own, 1e-300)).sum()
        for term, own in zip(terms, damped, strict=True)
    ]
    locations = [(joint * location).sum() for location in LOCATION.values()]
    return np.array(locations), np.array(sigmas), mass[A[:, 0] > 0].sum() / mass.sum()


@pytest.mark.parametrize("method", ["thurstone", "thurstone-unlinked"])
def test_three_items_match_quadrature(method):
    judges = [rankings.split(",") for _, rankings in sorted(JUDGES.items())]
    units = judges if method == "thurstone" else [[r] for judge in judges for r in judge]
    locations, sigmas, a_before_b = by_quadrature(units)
    if method == "thurstone-unlinked":
        sigmas = [
            part.mean() for part in np.split(sigmas, np.cumsum([len(j) for j in judges])[:-1])
        ]

    result = rejudge.rank(
        written(**JUDGES), method=method, unranked="unseen", draws=20_000, save_draws=True
    )
    draws = result.draws["location"].to_numpy().reshape(4, -1, 3)
    draws = np.moveaxis(np.dstack([draws, draws[..., 0] > draws[..., 1]]), 2, 0)
    error = array_stats.mcse(draws)
    assert (np.abs(draws.mean(axis=(1, 2)) - [*locations, a_before_b]) < 4 * error).all()
    # A sigma's standard deviation is under a half, and it mixes no worse than a tenth of the draws.
    assert result.noise["noise"].to_numpy() == pytest.approx(sigmas, abs=4 * 0.5 / np.sqrt(8000))


@pytest.mark.parametrize("method", ["thurstone", "thurstone-unlinked"])
def test_simulation_based_calibration(method):
    random, questions, items, judges = np.random.default_rng(1), 150, 7, 4
    closeness = random.gamma(CLOSENESS_SHAPE, 1 / CLOSENESS_SHAPE, (questions, 1, 1, 1))
    location = random.normal(0, closeness**-0.5, (questions, 1, 1, items))
    sigma = random.gamma(3, 1 / 3, (questions, judges, 1 if method == "thurstone" else 2, 1))
    values = random.normal(location, sigma, (questions, judges, 2, items))
    values[:, 0, :, :3] = np.nan
    frame = ordered_by(values).with_columns(
        rank=pl.when(pl.col("judge") == "0001").then(pl.col("rank").clip(1, 3)).otherwise("rank")
    )
    result = rejudge.rank(
        frame, method=method, unranked="unseen", chains=1, draws=3000, save_draws=True, level=0.9
    )
    unit = sigma.mean(axis=(1, 2))
    true = (location - location.mean(axis=3, keepdims=True)).reshape(questions, items) / unit
    draws = result.draws["location"].to_numpy().reshape(-1, questions, items)[75::75]
    for statistic in (
        lambda x: x[..., 0],
        lambda x: x.std(-1),
        lambda x: np.diff(np.sort(x))[..., 0],
    ):
        below = (statistic(draws) < statistic(true)).sum(axis=0)
        assert stats.chisquare(np.bincount(below // 8, minlength=5)).pvalue > 0.002

    noise = pl.Series((sigma.mean(axis=2)[..., 0] / unit).ravel())
    covered = noise.is_between(result.noise["noise_low"], result.noise["noise_high"]).mean()
    assert covered == pytest.approx(0.9, abs=3.5 * np.sqrt(0.9 * 0.1 / len(noise)))


def test_the_diagnostics_are_those_of_arviz():
    random = np.random.default_rng(0)
    walk = random.standard_t(3, (4, 301, 5)).cumsum(axis=1) / 9
    locations = (walk + random.normal(size=walk.shape) + 40 * np.arange(5)).astype(np.float32)
    gaps = np.moveaxis(np.diff(locations.astype(float), axis=2), 2, 0)
    found = diagnose(locations, np.zeros(5, dtype=int))
    assert found.r_hat == pytest.approx(array_stats.rhat(gaps).max(), rel=1e-4)
    assert found.ess == pytest.approx(array_stats.ess(gaps).min(), rel=1e-4)
    assert not found.converged
