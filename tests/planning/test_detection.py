"""The prompts that a difference between two systems needs."""

import numpy as np
import polars as pl
import pytest
from planning.pilots import labelled, long
from scipy.stats import norm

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


def test_what_has_no_systems_is_refused():
    _, votes = labelled(np.random.default_rng(2), 30, [0.8] * 3)
    with pytest.raises(rejudge.InputError, match="compares systems"):
        rejudge.plan(long(votes), detect=0.1)
    with pytest.raises(rejudge.InputError, match="above 0"):
        rejudge.plan(verdicts(votes[:, 0] > 0), detect=0)
    with pytest.raises(rejudge.InputError, match="does not go with --detect"):
        rejudge.plan(verdicts(votes[:, 0] > 0), detect=0.1, budget=5)
