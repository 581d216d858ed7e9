"""The prompts that a difference between two systems needs."""

import numpy as np
import polars as pl
import pytest
from planning.pilots import labelled, long
from scipy.stats import norm, ttest_1samp

import rejudge


def verdicts(won, judge="model"):
    winner = pl.Series(np.where(won, "new", "old"))
    return pl.DataFrame({"winner": winner, "loser": np.where(won, "old", "new")}).with_columns(
        question=pl.int_range(pl.len()), judge=pl.lit(judge)
    )


@pytest.mark.parametrize("every", [2, 8])
def test_the_prompts_are_those_of_a_sign_test(every):
    pilot = verdicts(np.arange(400) % every == 0)
    result = rejudge.plan(pilot, detect=0.15)
    prompts = result.detection["prompts"].item()
    wins = np.random.default_rng(0).binomial(prompts, 0.5 + 0.15 / 2, 20_000)
    power = np.mean((wins - prompts / 2) / np.sqrt(prompts / 4) > norm.ppf(0.975))
    assert power == pytest.approx(0.8, abs=0.03)
    assert "what these judges prefer" in " ".join(result.findings)
    assert "<svg" in result.report()


@pytest.mark.parametrize("agreement", [0.5, 0.9])
def test_a_good_judge_saves_verified_prompts(agreement):
    rng = np.random.default_rng(1)
    true = rng.random(20_000) < 0.5
    judged = true ^ (rng.random(len(true)) > agreement)
    result = rejudge.plan(verdicts(judged), truth=verdicts(true[:1000], "person"), detect=0.15)
    alone = ((norm.ppf(0.975) + norm.ppf(0.8)) / 0.15) ** 2
    needed = alone * (1 - (2 * agreement - 1) ** 2)
    assert result.detection["verified"].item() == pytest.approx(needed, rel=0.2)
    assert result.detection["prompts"].item() == 20_000


def marks(values, **columns):
    document, system = np.indices(values.shape).reshape(2, -1)
    frame = pl.DataFrame({"document": document, "system": system, "rating": values.ravel()})
    return frame.with_columns(**columns)


def test_rated_prompts_give_a_paired_t_test_its_power():
    rng = np.random.default_rng(3)
    hardness, own = rng.normal(size=(3000, 1)), rng.normal(0, 0.5, (3000, 2))
    prompts = rejudge.plan(marks(hardness + own, judge=0), detect=0.25).detection["prompts"].item()
    gaps = rng.normal(0.25, 0.5 * np.sqrt(2), (5000, prompts))
    assert np.mean(ttest_1samp(gaps, 0, axis=1).pvalue < 0.05) == pytest.approx(0.8, abs=0.04)


def test_a_small_verified_sample_of_ratings_does_not_overstate_the_need():
    rng, named = np.random.default_rng(4), []
    for _ in range(12):
        true = rng.normal(size=(2000, 2))
        judged = marks(true + rng.normal(0, 0.5, true.shape), judge=0)
        plan = rejudge.plan(judged, truth=marks(true[:30]), detect=0.15, documents=10**6)
        named.append(plan.detection["verified"].item())
    # Given a rating, the truth has a variance of a fifth.
    needed = 2 / 5 * ((norm.ppf(0.975) + norm.ppf(0.8)) / 0.15) ** 2
    assert np.mean(named) == pytest.approx(needed, rel=0.35)


def test_no_number_of_prompts_tells_merit_from_a_judge_of_ones_own():
    pilot = marks(np.random.default_rng(5).normal(size=(300, 2)), judge=pl.col("system"))
    with pytest.raises(rejudge.InputError, match="No number of prompts"):
        rejudge.plan(pilot, detect=0.1)


def test_what_has_no_systems_is_refused():
    _, votes = labelled(np.random.default_rng(2), 30, [0.8] * 3)
    with pytest.raises(rejudge.InputError, match="compares systems"):
        rejudge.plan(long(votes), detect=0.1)
    with pytest.raises(rejudge.InputError, match="above 0"):
        rejudge.plan(verdicts(votes[:, 0] > 0), detect=0)
    with pytest.raises(rejudge.InputError, match="does not go with --detect"):
        rejudge.plan(verdicts(votes[:, 0] > 0), detect=0.1, budget=5)
