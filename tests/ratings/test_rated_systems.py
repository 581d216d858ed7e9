"""Leaderboards from ratings."""

import numpy as np
import polars as pl
import pytest
from command_line import run
from ratings.rated import covered
from scipy import stats

import rejudge


def scores(table, judge="model", **columns):
    """From ratings shaped (prompts, systems)."""
    prompt, system = np.nonzero(np.isfinite(table))
    given = {name: values[prompt, system] for name, values in {"rating": table, **columns}.items()}
    names = {"document": [f"p{k:04}" for k in prompt], "system": [f"s{k}" for k in system]}
    return pl.DataFrame({**names, "judge": judge, **given})


def world(seed, prompts=60, merit=(0.0, 0.3, 0.6)):
    random = np.random.default_rng(seed)
    return random.normal(size=(prompts, 1)) + merit + random.normal(0, 0.5, (prompts, len(merit)))


def board(rows, **options):
    return rejudge.rate(rows, **options).leaderboard.sort("item")


def test_the_score_is_the_mean_rating_and_differences_are_paired():
    tables = [
        world(0) + shift + world(seed, merit=[0] * 3) for seed, shift in ((1, 0), (2, 1), (3, -2))
    ]
    result = rejudge.rate(pl.concat(scores(one, f"j{k}") for k, one in enumerate(tables)))
    mean = np.mean(tables, axis=0)
    assert result.leaderboard.sort("item")["score"].to_numpy() == pytest.approx(mean.mean(axis=0))
    row = result.differences.filter(item="s2", other="s0").row(0, named=True)
    paired = stats.ttest_rel(mean[:, 2], mean[:, 0]).confidence_interval()
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(paired, abs=0.04)


def test_size_counts_where_wins_do_not():
    table = np.column_stack([np.full(100, 8.0), np.where(np.arange(100) < 70, 9.0, 1.0)])
    rows = board(scores(table), baseline="s0")
    assert rows["score"].to_list() == pytest.approx([8, 6.6])
    assert rows["win_rate"][1] == pytest.approx(0.7)


def test_one_system_has_a_mean():
    assert board(scores(np.array([[7.0], [8.0]])))["score"].to_list() == [7.5]


def test_pass_rates():
    table = 1.0 * (np.arange(40)[:, None] < [40, 20])
    rows = scores(table).with_columns(pl.col("rating").replace_strict({1: "pass", 0: "fail"}))
    result = rejudge.rate(rows)
    assert result.leaderboard["score"].to_list() == [1, 0.5]
    assert 0.85 < result.leaderboard["score_low"][0] < 0.95
    assert "pass rate is 100%" in " ".join(result.findings)


def test_skipping_hard_prompts_gains_nothing():
    table = world(1, 400)
    table[table[:, 1:].mean(axis=1) < 0.4, 0] = np.nan
    assert board(scores(table), method="mean")["rank"][0] < 3
    assert board(scores(table))["rank"].to_list() == [3, 2, 1]


def test_a_lenient_judge_of_one_system_does_not_lift_it():
    table = world(2, 200)
    only = np.where([True, False, False], table + 2, np.nan)
    rows = board(pl.concat([scores(table), scores(only, "lenient")]))
    assert np.diff(rows["score"]) == pytest.approx(np.diff(table.mean(axis=0)), abs=0.05)


def gate(rows, **options):
    return rejudge.rate(rows, require="s0 > s1", **options).requirements.row(0, named=True)


def only(table, kept):
    return np.where(kept, table, np.nan)


def test_a_judge_of_their_own_proves_nothing():
    table = world(10, 500, (3.0, 0))
    rows = pl.concat(scores(only(table, np.arange(2) == k), f"j{k}") for k in range(2))
    assert not gate(rows)["met"]
    assert board(rows, baseline="s1")["win_rate_low"][0] < 0.5
    assert "different judges" in " ".join(rejudge.rate(rows).warnings)
    assert gate(rows, truth=scores(table[:20]).drop("judge"))["met"]


def test_leniency_is_removed_where_no_answer_has_two_judges():
    table = world(11, 300, (0.0, 0))
    lenient = np.random.default_rng(0).random(table.shape) < [0.8, 0.2]
    rows = pl.concat([scores(only(table + 2, lenient), "lenient"), scores(only(table, ~lenient))])
    assert gate(rows, method="mean")["met"]
    assert -0.2 < gate(rows)["difference_low"] < 0 < gate(rows)["difference_high"] < 0.2


def test_judges_of_one_system_each_are_the_sample():
    random = np.random.default_rng(12)
    leniency = random.normal(size=(12, 2))
    rows = pl.concat(
        scores(only(world(0, 30, (0, 0)) / 10 + leniency[j], np.arange(2) == k), f"j{j}-{k}")
        for j, k in np.ndindex(12, 2)
    )
    low, high = stats.ttest_ind(*leniency.T).confidence_interval()
    row = gate(rows)
    assert row["difference_high"] - row["difference_low"] == pytest.approx(high - low, rel=0.2)


def test_easier_prompts_of_its_own_prove_nothing():
    table = world(13, 1000, (0.0, 0))
    easy = np.arange(1000)[:, None] < 500
    rows = scores(only(table + easy, easy == [True, False]))
    assert not gate(rows)["met"]
    assert gate(rows, method="mean")["met"]


def test_a_stranger_does_not_unpair_the_other_systems():
    table = world(14, 400, (0.0, 0.3, 0))
    table[table.mean(axis=1) < 0, 0] = table[:380, 2] = table[380:, :2] = np.nan
    assert gate(scores(table))["difference_high"] < 0


def test_skipping_hard_prompts_gains_nothing_with_a_truth():
    table = world(15, 300, (0.0, 0.3))
    table[table.mean(axis=1) < 0, 0] = np.nan
    row = gate(scores(table), truth=scores(table[:100]).drop("judge"))
    assert row["difference"] == pytest.approx(-0.3, abs=0.15)


def test_adaptive_ratings_stay_off_the_board():
    table = world(16)
    more = scores(only(table + 1, table < 0), "second", adaptive=np.ones_like(table, dtype=bool))
    rows = pl.concat([scores(table, adaptive=np.zeros_like(table, dtype=bool)), more])
    assert board(rows).equals(board(scores(table)))


def test_turns_of_one_conversation_are_one_prompt():
    rows = scores(world(3))
    turns = pl.concat(rows.with_columns(pl.col("document") + f", turn {k}") for k in (1, 2))
    assert board(turns)["score_low"].to_list() == pytest.approx(board(rows)["score_low"].to_list())


def test_length_is_measured_and_controlled():
    doublings = np.array([1.0, 0, 0]) + np.random.default_rng(4).normal(0, 0.4, (500, 3))
    rows = scores(world(4, 500) + doublings, length=200 * 2**doublings)
    result = rejudge.rate(rows)
    assert result.leaderboard["item"][0] == "s0"
    assert result.effects["effect"][0] == pytest.approx(1, abs=0.12)
    assert np.diff(board(rows, control="length")["score"]) == pytest.approx(0.3, abs=0.12)


def test_a_verified_sample_corrects_the_board():
    held, own = [], []
    for seed in range(30):
        true = world(seed, 150)
        judged = true + np.array([1.0, 0, -0.5]) + 0.3 * world(seed + 99, 150, [0] * 3)
        rows = board(scores(judged), truth=scores(true[:20]).drop("judge"))
        held.append(covered(rows, "score", true.mean(axis=0)))
        own.append(rows["judged_score"].to_numpy() - judged.mean(axis=0))
    assert np.mean(held) > 0.93
    assert np.abs(own).max() < 1e-9


def test_replacement():
    true = world(5, 40)
    people = pl.concat(scores(true + world(k, 40, [0] * 3), f"person{k}") for k in (6, 7, 8))
    models = pl.concat([scores(true, "good"), scores(true + 4, "bad")])
    assert rejudge.rate(models, truth=people).replacement["passes"].to_list() == [False, True]


def test_the_gate(tmp_path):
    scores(world(9)).write_csv(path := tmp_path / "scores.csv")
    assert run("rate", path, "--require", "s2 > s0").status == 0
    assert run("rate", path, "--require", "s2 > s0", "--margin", 2).status == 3
    assert run("rate", path, "--require", "s9 > s0").status == 2
