"""Ratios of sums, against SciPy, statsmodels and the analysis of variance."""

from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from statsmodels.api import OLS

from rejudge._stats.estimate import student_quantile
from rejudge._stats.ratios import (
    VarianceComponent,
    amount,
    crossed_variation,
    proportion,
    ratio,
    ratio_of_sums,
)

RANDOM = np.random.default_rng(0)
GRID = RANDOM.normal(5, 1, (40, 1)) + RANDOM.normal(0, 0.7, 6) + RANDOM.normal(0, 1, (40, 6))


def ends(estimate):
    return np.array(estimate.interval(0.95))[:, 0]


@pytest.mark.parametrize(("hits", "trials"), [(1, 20), (2, 50), (0, 10), (7, 7), (1, 1), (1, 2)])
def test_units_that_are_right_or_wrong_get_scipys_wilson_interval(hits, trials):
    share = proportion(ratio(1.0 * (np.arange(trials) < hits), np.ones(trials)))
    assert ends(share) == approx(stats.binomtest(hits, trials).proportion_ci(method="wilson"))


def test_copies_within_a_unit_add_nothing():
    hits, ones = 1.0 * (np.arange(30) < 4), np.ones(30)
    assert ends(proportion(ratio(5 * hits, 5 * ones), event=5.0)) == approx(
        ends(proportion(ratio(hits, ones)))
    )


def test_a_fraction_of_an_error_does_not_narrow_the_interval_much():
    errors, ones = np.zeros(30), np.ones(30)
    none = ends(proportion(ratio(errors, ones)))
    errors[0] = 0.05
    assert ends(proportion(ratio(errors, ones)))[1] > 0.9 * none[1]


def test_one_error_of_a_panel_has_the_exact_one_sided_bound():
    sample = ratio(1.0 * (np.arange(2000) < 1), np.ones(2000))
    alike = VarianceComponent(np.zeros(1), np.array([7.0]))
    exact = stats.binomtest(1, 2000, alternative="greater").proportion_ci().low
    assert ends(proportion(sample, judges=alike))[0] == approx(exact, rel=0.01)


def test_the_variance_is_the_clustered_one():
    document = np.repeat(np.arange(40), 6)
    peer = OLS(GRID.ravel(), np.ones(240)).fit(cov_type="cluster", cov_kwds={"groups": document})
    assert ratio(GRID.sum(axis=1), np.full(40, 6)).variance() == approx(peer.bse**2)


def test_sparse_and_summed_forms_give_the_same_ratio():
    part, whole = np.array([2.0, 0, 1, 0, 4]), np.array([3.0, 1, 5, 2, 4])
    sparse = ratio(part[part > 0], whole[part > 0], unlisted=(3.0, 5.0))
    sums = (part, whole, part**2, part * whole, whole**2)
    summed = ratio_of_sums(*(values.sum(keepdims=True) for values in sums))
    for other in (sparse, summed):
        assert np.hstack(astuple(other)) == approx(np.hstack(astuple(ratio(part, whole))))


def test_judges_add_their_component_of_the_two_way_analysis_of_variance():
    document, judge = np.divmod(np.arange(240), 6)
    residual = GRID - GRID.mean(axis=0) - GRID.mean(axis=1, keepdims=True) + GRID.mean()
    component = GRID.mean(axis=0).var(ddof=1) - (residual**2).sum() / (39 * 5) / 40
    found = crossed_variation(GRID.ravel(), np.ones(240), document, judge)
    assert (found.variance, found.df) == (approx(component / 6), approx(5))


def test_a_sum_of_components_has_banerjees_quantile():
    variance, df = np.array([1.0, 3.0]), np.array([1.0, 40.0])
    total = VarianceComponent(variance[:1], df[:1]) + VarianceComponent(variance[1:], df[1:])
    weighted = np.average(stats.t.ppf(0.975, df) ** 2, weights=variance) ** 0.5
    assert student_quantile(total.df, 0.95) == approx(weighted, rel=1e-4)


def test_an_amount_has_students_interval_on_the_log_scale():
    minutes = GRID[:, 0]
    low, high = ends(amount(ratio(minutes, np.ones(40))))
    margin = stats.t.ppf(0.975, 39) * stats.sem(minutes) / minutes.mean()
    assert np.log([low, high]) == approx(np.log(minutes.mean()) + np.array([-margin, margin]))
    assert ends(amount(ratio(np.zeros(10), np.ones(10)))) == approx([0, 0.27753], abs=1e-5)
