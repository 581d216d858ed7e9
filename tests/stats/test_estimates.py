"""Estimates, their intervals and their tables, against SciPy and statsmodels."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats
from statsmodels.api import OLS
from statsmodels.stats.proportion import confint_proportions_2indep

from rejudge._stats.clustered import clustered_variance, effective_count
from rejudge._stats.estimate import Estimate, stacked, student_quantile
from rejudge._stats.intervals import (
    clipped,
    contrast,
    from_draws,
    from_fisher,
    from_log,
    from_logit,
    wilson,
)
from rejudge._stats.tables import at_level, table

SAMPLE = np.random.default_rng(0).normal(0.4, 1.0, (9, 3))
MEANS = Estimate(SAMPLE.mean(axis=0), stats.sem(SAMPLE) ** 2, len(SAMPLE) - 1)


def ends(estimate, level=0.95):
    return np.array(estimate.interval(level))


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_an_estimate_has_students_interval_and_test(level):
    peer = stats.ttest_1samp(SAMPLE, 0.1)
    assert ends(MEANS, level) == approx(np.array(peer.confidence_interval(level)))
    assert np.array(MEANS.test(0.1)) == approx(np.array([peer.statistic, peer.pvalue]))


@pytest.mark.parametrize("level", [0.8, 0.95, 0.9999])
def test_interpolated_quantiles_are_students(level):
    df = np.append(np.geomspace(0.5, 1e7, 3000), np.inf)
    assert student_quantile(df, level) == approx(stats.t.ppf((1 + level) / 2, df), rel=1e-4)
    assert np.isnan(student_quantile(np.array([0.0, -1.0, np.nan]), level)).all()


def test_a_falling_line_swaps_the_ends():
    peer = stats.ttest_1samp(3 - 2 * SAMPLE, 0.0).confidence_interval()
    turned = MEANS.linear(-2.0, 3.0)
    assert ends(turned) == approx(np.array(peer))
    assert turned.standard_error == approx(stats.sem(3 - 2 * SAMPLE))


def test_selecting_and_stacking_keep_each_form_of_interval():
    shares = wilson(np.array([0.0, 0.3]), np.array([10.0, 20.0]))
    whole = np.hstack([ends(MEANS), ends(shares)])
    assert ends(stacked(MEANS, shares)[np.array([4, 0, 3])]) == approx(whole[:, [4, 0, 3]])
    assert np.isnan(ends(shares.where(np.array([True, False])))).tolist() == [[False, True]] * 2


@pytest.mark.parametrize(("hits", "trials"), [(1, 20), (2, 50), (0, 10), (7, 7), (1, 1)])
def test_wilson_is_scipys(hits, trials):
    peer = stats.binomtest(hits, trials).proportion_ci(0.9, method="wilson")
    assert ends(wilson(np.array([hits / trials]), np.array([trials])), 0.9)[:, 0] == approx(peer)


def test_a_difference_of_shares_has_newcombes_interval():
    shares = wilson(np.array([9 / 10, 3 / 40]), np.array([10.0, 40.0]))
    peer = confint_proportions_2indep(9, 10, 3, 40, method="newcomb")
    assert ends(contrast(shares, np.array([1.0, -1.0])))[:, 0] == approx(peer)


def test_transformed_intervals():
    peer = stats.pearsonr(SAMPLE[:, 0], SAMPLE[:, 1])
    z = Estimate(np.arctanh([peer.statistic]), np.array([1 / (len(SAMPLE) - 3)]))
    assert ends(from_fisher(z))[:, 0] == approx(peer.confidence_interval())
    normal = Estimate(np.array([0.7]), np.array([0.04]))
    assert ends(from_log(normal))[:, 0] == approx(stats.lognorm.interval(0.95, 0.2, 0, np.exp(0.7)))
    assert ends(from_logit(normal)) == approx(stats.logistic.cdf(ends(normal)))
    assert ends(clipped(normal, 0.0, 1.0))[:, 0] == approx([ends(normal)[0, 0], 1.0])


def test_draws_give_equal_tails():
    draws = stats.gamma.ppf((np.arange(20_000)[:, None] + 0.5) / 20_000, 3)
    assert ends(from_draws(draws), 0.9)[:, 0] == approx(stats.gamma.interval(0.9, 3), rel=1e-3)


def test_the_clustered_variance_is_statsmodels():
    cluster = np.tile(np.arange(3), len(SAMPLE))
    peer = OLS(SAMPLE.ravel(), np.ones(SAMPLE.size)).fit(
        cov_type="cluster", cov_kwds={"groups": cluster}
    )
    influence = (SAMPLE - SAMPLE.mean()).sum(axis=0) / SAMPLE.size
    clusters = effective_count(np.array([27.0]), np.array([3 * 81.0]))
    assert clustered_variance((influence**2).sum(), clusters) == approx(peer.bse**2)
    assert np.isnan(clustered_variance(np.zeros(1), 1.0))


def test_a_table_applies_the_level_and_makes_gaps_null():
    columns = {"name": ["a", "b", "c"], "mean": MEANS.where(np.array([True, True, False]))}
    frame = at_level(lambda: columns, 0.8)()
    assert frame.columns == ["name", "mean", "mean_low", "mean_high"]
    assert approx(ends(MEANS, 0.8)[:, :2]) == frame["mean_low", "mean_high"].to_numpy()[:2].T
    assert frame.row(2) == ("c", None, None, None)
    assert table(pl.DataFrame({"x": [1]}), 0.8).rows() == [(1,)]
