"""Agreement on a scale, against krippendorff, statsmodels, irrCAC and the jackknife."""

import krippendorff
import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.inter_rater import cohens_kappa

from rejudge._stats.agreement import ScaleAgreement

_ = np.nan
# Krippendorff's example, by judge, without the unit that has one value.
EXAMPLE = np.array(
    [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, _, _],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, _],
        [_, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1],
    ]
)


def agreement(grid, **options):
    judge, unit = np.nonzero(~np.isnan(grid))
    return ScaleAgreement(unit, grid[judge, unit], judge=judge, **options)


def drawn(judges, units, gaps=0.0):
    random = np.random.default_rng(judges)
    grid = random.normal(3, 1, units) + random.normal(0, 0.8, (judges, units))
    grid = (grid + 0.5 * np.arange(judges)[:, None]).round().clip(1, 6)
    return np.where(random.random(grid.shape) < gaps, np.nan, grid)


@pytest.mark.parametrize("scale", ["ordinal", "interval"])
def test_alpha_is_krippendorffs(scale):
    grid = drawn(4, 60, gaps=0.4) ** 2
    peer = krippendorff.alpha(grid, level_of_measurement=scale)
    assert agreement(grid).alpha(ordinal=scale == "ordinal").value == approx(peer)


@pytest.mark.parametrize(("power", "weights"), [(1, "linear"), (2, "quadratic")])
def test_two_judges_get_cohens_weighted_kappa(power, weights):
    grid = drawn(2, 2000)
    peer = cohens_kappa(np.histogram2d(*grid, bins=6)[0], wt=weights)
    assert agreement(grid).kappa(power=power).value == approx(peer.kappa)


def test_more_judges_get_the_values_that_irrcac_gives():
    found = agreement(EXAMPLE).measures()
    values = [found[name].value[0] for name in ("kappa_linear", "kappa_quadratic", "ac2")]
    assert values == approx([0.824088, 0.874230, 0.912798], abs=1e-6)
    assert agreement(EXAMPLE, points=np.array([9.0])).ac2().value == approx(0.977435, abs=1e-6)


@pytest.mark.parametrize(("judges", "gaps"), [(2, 0.0), (4, 0.3)])
def test_standard_errors_are_near_the_jackknifes(judges, gaps):
    grid = drawn(judges, 150, gaps)
    without = [agreement(np.delete(grid, unit, axis=1)).measures() for unit in range(150)]
    for name, estimate in agreement(grid).measures().items():
        jackknife = np.sqrt(149 * np.var([found[name].value for found in without]))
        assert estimate.standard_error == approx(jackknife, rel=0.05), name


def test_the_units_of_the_scale_make_no_difference():
    grid = drawn(3, 40, gaps=0.2)
    moved = agreement(1e9 - 7 * grid).measures()
    for name, estimate in agreement(grid).measures().items():
        assert np.array(moved[name].interval(0.9)) == approx(np.array(estimate.interval(0.9)))


def test_perfect_agreement_on_few_units_is_not_certain():
    for estimate in agreement(np.tile([1.0, 2, 3, 4, 5, 3, 2, 0.1], (3, 1))).measures().values():
        assert estimate.value == approx(1)
        assert estimate.interval(0.95)[0] < 0.7


@pytest.mark.parametrize("grid", [np.ones((2, 3)), np.array([[1.0, 2.0]]), np.empty((0, 0))])
def test_nothing_to_compare_is_undefined(grid):
    assert all(np.isnan(found.value).all() for found in agreement(grid).measures().values())
