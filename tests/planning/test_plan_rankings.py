"""Forecasts from a pilot of rankings."""

import numpy as np
import polars as pl
import pytest
from command_line import run
from planning.pilots import EXAMPLES, least_coverage, ranked
from polars.testing import assert_frame_equal

import rejudge


def option(result, judges, repeats):
    return result.options.filter(judges=judges, repeats=repeats).row(0, named=True)


def realised(rankings, truth):
    scores = rejudge.rank(rankings, truth=truth, compare="none").methods
    return scores.filter(method="hierarchical").select(pl.sum("distance") / pl.sum("pairs")).item()


def test_ten_judges_forecast_twenty():
    runs, found = 8, []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        scale = rng.lognormal(0, 0.3, 20)
        pilot, truth = ranked(rng, 20, scale[:10], scale[:10])
        row = option(rejudge.plan(pilot, truth=truth, max_judges=20), 20, 1)
        error = realised(*ranked(rng, 60, scale, scale, repeats=1))
        found.append((error, row["distance"], row["distance_low"] < error < row["distance_high"]))
    error, forecast, coverage = np.mean(found, axis=0)
    assert forecast == pytest.approx(error, rel=0.15)
    assert coverage >= least_coverage(runs)


def test_one_judge_errs_by_the_angle_of_their_error():
    pilot, _ = ranked(np.random.default_rng(0), 30, [0.6] * 6, [0.8] * 6)
    result = rejudge.plan(pilot, max_judges=12, opinion=True)
    assert option(result, 1, 1)["distance"] == pytest.approx(np.arctan(1) / np.pi, rel=0.12)
    grid = result.options["distance"].to_numpy().reshape(12, -1)
    assert (np.diff(grid, axis=0) < 0).all()
    assert (np.diff(grid, axis=1) < 0).all()


@pytest.mark.parametrize(
    ("noise", "bias", "verdict"), [(1.2, 0.0, "Ask again"), (0.05, 1.2, "Ask someone else")]
)
def test_repeats_pay_against_noise_but_not_against_bias(noise, bias, verdict):
    pilot, _ = ranked(np.random.default_rng(1), 15, [noise] * 5, [bias] * 5)
    result = rejudge.plan(pilot, judgment_cost=1, recruit_cost=15, max_judges=10)
    assert result.findings[0].startswith(verdict)
    assert option(result, 3, 2)["cost"] == 3 * 2 * 15 + 3 * 15
    assert "error that all judges share" in " ".join(result.warnings)


def test_a_truth_reveals_the_error_that_no_number_of_judges_removes():
    rng, ones = np.random.default_rng(2), np.ones(30)
    pilot, truth = ranked(rng, 40, ones[:6], ones[:6] / 2, shared=0.8, repeats=1)
    result = rejudge.plan(pilot, truth=truth, target=0.05)
    row = option(result, 30, 1)
    error = realised(*ranked(rng, 60, ones, ones / 2, shared=0.8, repeats=1))
    assert row["distance_low"] < error < row["distance_high"]
    assert result.diagnostics["floor"] == pytest.approx(np.arctan(0.8) / np.pi, rel=0.25)
    assert result.findings[0].startswith("No option reaches at most 5% of pairs")
    assert "assumed, not measured" in " ".join(result.warnings)


def test_a_pass_of_pairs_costs_all_its_pairs():
    rng = np.random.default_rng(3)
    pairs = [("a", "b"), ("b", "c"), ("a", "c")]
    rows = [
        (f"q{question}", f"j{judge}", *(pair if rng.random() < 0.8 else pair[::-1]))
        for question in range(10)
        for judge in range(4)
        for pair in pairs
    ]
    pilot = pl.DataFrame(rows, ["question", "judge", "winner", "loser"], orient="row")
    result = rejudge.plan(pilot, documents=100, budget=1500)
    assert option(result, 2, 2)["judgments"] == 100 * 2 * 2 * 3
    assert result.options.filter("chosen").select("judges", "repeats").rows() == [(5, 1)]
    assert_frame_equal(
        result.options, rejudge.plan(pilot.reverse(), documents=100, budget=1500).options
    )


def test_the_command_reaches_a_target_most_cheaply(tmp_path):
    files = ["--opinion", "--out", tmp_path, "--report", tmp_path / "plan.html"]
    done = run("plan", EXAMPLES / "rankings/rankings.csv", "--hourly", 20, "--target", 0.12, *files)
    options = pl.read_csv(tmp_path / "options.csv", infer_schema_length=None)
    best = options.filter(pl.col("distance") <= 0.12).sort("cost", "distance").row(0, named=True)
    assert best["chosen"]
    assert best["cost"] == pytest.approx(6 * best["minutes"] / 3)
    assert f"Pay for {best['judges']} judges a question" in done.out
    assert "Cost against quality" in (tmp_path / "plan.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"searches": 5}, "applies to codings"),
        ({"single": True}, "pilot of codings"),
        ({"target": 0.95}, "such as 0.05"),
        ({"hourly": 9}, "Give --minutes"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(options, message):
    pilot, _ = ranked(np.random.default_rng(4), 2, [1, 1], [1, 1])
    with pytest.raises(rejudge.InputError, match=message):
        rejudge.plan(pilot, **options)
