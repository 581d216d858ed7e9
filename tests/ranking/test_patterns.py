"""Telling apart the ways in which a judge goes wrong, where the simulation knows them."""

import numpy as np
import polars as pl
import pytest
from ranking.panels import rank, simulated


def test_each_kind_of_judge_is_named_in_the_table_and_the_findings():
    noise, bias, position = np.full(10, 0.7), np.full(10, 0.3), np.zeros(10)
    noise[0], noise[1], bias[1], position[2] = 4, 0.05, 3, 4
    result = rank(simulated(np.random.default_rng(0), noise, bias, position)[0])
    expected = ["erratic", "steady but apart", "echoes the order shown"]
    assert result.judges["pattern"].to_list() == expected + [None] * 7
    for words in (
        "'100' is erratic",
        "'101' holds steadily to a view",
        "'102' tends to keep the order shown",
    ):
        assert any(words in finding for finding in result.findings)


def test_without_repeats_a_judge_is_only_apart():
    frame, _ = simulated(np.random.default_rng(0), [4] + [0.5] * 7, repeats=1)
    assert rank(frame).judges["pattern"].to_list() == ["apart"] + [None] * 7


@pytest.mark.parametrize(
    ("noise", "bias"),
    [([1.0] * 8, 0.5), ([0.1] * 8, 1.5), ([0.02] + [1.2] * 7, 0.0)],
    ids=["noisy", "biased", "one sharp judge"],
)
def test_judges_who_do_nothing_wrong_are_seldom_named(noise, bias):
    random, runs = np.random.default_rng(0), 40
    named = [rank(simulated(random, noise, bias)[0]).judges["pattern"].count() for _ in range(runs)]
    # At a rate of 5%, more than 6 of 40 has a chance of 0.3%.
    assert np.count_nonzero(named) <= 6


def test_weighted_borda_warns_when_it_rests_on_steadily_wrong_judges():
    random = np.random.default_rng(0)
    stubborn, _ = simulated(random, [0.05] * 2 + [1.2] * 8, [3] * 2 + [0.6] * 8)
    (warning,) = rank(stubborn, "weighted-borda").warnings
    assert "rests on" in warning
    assert "'100' and '101'" in warning
    sharp, _ = simulated(random, [0.05] * 2 + [1.2] * 8)
    assert not rank(sharp, "weighted-borda").warnings


@pytest.mark.parametrize(("pull", "pattern"), [(0, None), (1.5, "echoes the order shown")])
def test_a_leaderboard_sees_position_bias_with_one_battle_a_question(pull, pattern):
    random, battles = np.random.default_rng(0), 400
    item = random.random((battles, 5)).argsort()[:, :2]
    lost = random.logistic(size=battles) > 0.4 * (item[:, 0] - item[:, 1]) + pull
    frame = pl.DataFrame(
        {
            "question": np.repeat(np.arange(battles), 2),
            "judge": "one",
            "item": item.ravel(),
            "rank": np.column_stack([1 + lost, 2 - lost]).ravel(),
            "shown": np.tile([1, 2], battles),
        }
    )
    result = rank(frame, leaderboard=True)
    assert result.judges["pattern"][0] == pattern
    assert not result.warnings
