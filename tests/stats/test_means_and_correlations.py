import numpy as np
import pytest
from scipy import stats

from rejudge._stats.correlations import correlations, crossed_correlation
from rejudge._stats.means import binomial_tail, mean_share, sample_mean


def test_means_are_students():
    values, group = np.random.default_rng(0).normal(size=30), np.arange(30) % 3
    values[4] = np.nan
    mean = sample_mean(values, group, 3)
    for number in range(3):
        expected = stats.ttest_1samp(values[group == number], 0, nan_policy="omit")
        assert np.array(mean.test())[:, number] == pytest.approx(tuple(expected))
        ends = np.array(mean.interval(0.9))[:, number]
        assert ends == pytest.approx(tuple(expected.confidence_interval(0.9)))


def test_equal_values_and_empty_groups_get_no_interval():
    mean = sample_mean(np.array([0.1, 0.1, 0.1, 2.0]), np.array([0, 0, 0, 1]), 3)
    assert mean.value == pytest.approx([0.1, 2, np.nan], nan_ok=True)
    assert np.isnan(mean.interval(0.95)).all()


def test_equal_shares_count_as_one_trial_each():
    normal_level = 2 * stats.norm.cdf(stats.t.ppf(0.975, 9)) - 1
    expected = stats.binomtest(0, 10).proportion_ci(normal_level, "wilson")
    assert np.ravel(mean_share(np.zeros(10)).interval(0.95)) == pytest.approx(tuple(expected))


def test_binomial_tail():
    tail = binomial_tail(np.array([0.7, 0.0]), np.array([10.0, 10.0]), np.array([0.4, 0.4]))
    assert tail == pytest.approx(stats.binom.sf([6, -1], 10, 0.4))


def test_light_tails_give_fishers_interval():
    x, noise = np.random.default_rng(1).uniform(size=(2, 200))
    found = correlations(x, x + noise, np.zeros(200, dtype=int), 1)
    expected = stats.pearsonr(x, x + noise)
    assert found.value == pytest.approx(expected.statistic)
    assert np.ravel(found.interval(0.9)) == pytest.approx(tuple(expected.confidence_interval(0.9)))


def test_crossed_intervals_hold_for_clustered_points():
    random = np.random.default_rng(2)
    judge, question = np.divmod(np.arange(600), 20)
    held = []
    for _ in range(300):
        x, y = random.normal(size=(2, 30))[:, judge] + random.normal(size=(2, 600))
        low, high = crossed_correlation(x, y, [judge, question]).interval(0.95)
        held.append(low[0] < 0 < high[0])
    assert np.mean(held) > 0.95 - 3 * np.sqrt(0.95 * 0.05 / 300)
