"""Correcting the judges by a verified sample."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from rejudge._stats.corrected_means import column_means, corrected_means
from rejudge._stats.verified import VerifiedSample


def labels(random, units, share, flips):
    truth = (random.random((units, 1)) < share).astype(float)
    return truth, [np.abs(truth - (random.random((units, 1)) < flip)) for flip in flips]


def drawn(random, units, count, values=1):
    return VerifiedSample(random.permutation(units) < count, None, values)


@pytest.mark.parametrize(("share", "flip"), [(0.3, 0.2), (0.05, 0.0), (0.5, 0.7)])
def test_one_judge_gives_the_estimate_of_ppi_python(share, flip):
    ppi = pytest.importorskip("ppi_py")
    random = np.random.default_rng(1)
    truth, (judge,) = labels(random, 1500, share, [flip])
    sample = drawn(random, 1500, 120)
    known = sample.known
    theirs = ppi.ppi_mean_pointestimate(truth[known], judge[known], judge[~known])
    for form in (np.asarray, csr_array):
        ours = corrected_means(form(truth), [form(judge)], sample, (0, 1))
        assert ours.value == pytest.approx(theirs.ravel(), abs=1e-9)


@pytest.mark.parametrize(
    ("share", "flips", "count"),
    [(0.4, [0.2], 20), (0.02, [0.01], 100), (0.5, [0.02], 100), (0.3, [0.3, 0.1, *[0.5] * 8], 30)],
)
def test_intervals_cover_and_the_error_is_below_the_samples_own(share, flips, count):
    random, held, ours, alone = np.random.default_rng(2), [], [], []
    for _ in range(150):
        truth, judges = labels(random, 1000, share, flips)
        sample = drawn(random, 1000, count)
        estimate = corrected_means(truth, judges, sample, (0, 1))
        low, high = estimate.interval(0.95)
        held.append(low[0] <= share <= high[0])
        ours.append(estimate.value[0] - share)
        alone.append(truth[sample.known].mean() - share)
    assert np.mean(held) > 0.95 - 2 * np.sqrt(0.95 * 0.05 / 150)
    assert np.std(ours) < np.std(alone)


def test_a_sample_at_the_ceiling_leaves_room_below_it():
    ratings = np.full((200, 1), 5.0)
    estimate = corrected_means(ratings, [ratings], drawn(np.random.default_rng(0), 200, 20), (1, 5))
    low, high = estimate.interval(0.95)
    assert (estimate.value[0], high[0]) == (5, 5)
    assert 4 < low[0] < 5 - 4 * (1 - 0.05 ** (1 / 20))


def test_unequal_chances_are_undone():
    random, values, refused, unweighted = np.random.default_rng(3), [], 0, 0
    for _ in range(100):
        truth, (judge,) = labels(random, 2000, 0.2, [0.15])
        chance = np.where(judge[:, 0] > 0, 0.2, 0.03)
        known = random.random(2000) < chance
        sample = VerifiedSample(known, np.where(known, chance, np.nan), 1)
        values.append(corrected_means(truth, [judge], sample, (0, 1)).value[0])
        features = [("labels", judge[:, 0])]
        refused += sample.objection(features, "document") is not None
        unweighted += VerifiedSample(known, None, 1).objection(features, "document") is not None
    assert np.mean(values) == pytest.approx(0.2, abs=3 * np.std(values) / 10)
    assert (refused, unweighted) == (0, 100)


def test_random_samples_are_rarely_refused_even_with_rare_features():
    random = np.random.default_rng(4)
    features = [("it", 1.0 * (random.random(3000) < p)) for p in np.geomspace(0.001, 0.5, 8)]
    refused = [drawn(random, 3000, 40).objection(features, "document") for _ in range(300)]
    assert sum(map(bool, refused)) <= 3


def test_with_everything_verified_the_judges_do_not_matter():
    random = np.random.default_rng(5)
    truth, judges = labels(random, 60, 0.4, [0.1, 0.3])
    estimate = corrected_means(truth, judges, drawn(random, 60, 60), (0, 1))
    assert estimate.value == pytest.approx(truth.mean())
    assert (estimate.influence**2).sum() == pytest.approx(truth.var(ddof=1) / 60)


def test_pooling_the_rows_of_a_large_table_keeps_the_variance():
    table = np.random.default_rng(6).random((6000, 500))
    estimate = column_means(table, (0, 1))
    assert len(estimate.influence) == 2000
    assert estimate.variance.mean() == pytest.approx(1 / 12 / 6000, rel=0.02)
