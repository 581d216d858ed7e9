"""Noise, bias and position bias, against the values that made the rankings."""

import numpy as np
import polars as pl
import pytest
from hierarchical.studies import (
    ahead,
    fit,
    share_reversed,
    simulate,
    written,
)

import rejudge

PAIRS_IN_BOTH_ORDERS = {"items": 5, "subset": 2, "tasks": 10, "swapped": True, "position_bias": 0.5}


@pytest.mark.parametrize(
    "design",
    [
        {"questions": 1},
        {"position_bias": 1.0},
        {"top": 4},
        {"top": 3, "questions": 40},
        {"tier": 2.0},
        {"position_bias": 4.0, "questions": 40},
        {"questions": 40, "judges": 4, **PAIRS_IN_BOTH_ORDERS},
    ],
)
def test_the_judges_intervals_cover(design):
    held = {}
    for seed in range(12):
        study = simulate(seed, **design)
        judges, unit = fit(study.frame).judges(), study.location.var(axis=1, ddof=1).mean() ** 0.5
        truths = study._asdict() | {"error": np.hypot(study.noise, study.bias)}
        for name in truths.keys() & judges.keys():
            true = truths[name] / unit
            inside = (judges[f"{name}_low"] <= true) & (true <= judges[f"{name}_high"])
            held.setdefault(name, []).extend(inside)
    assert len(held) >= 3
    for name, inside in held.items():
        assert np.mean(inside) > 0.95 - 3 * np.sqrt(0.0475 / len(inside)), name


def test_probabilities_are_calibrated():
    given, right = [], []
    for seed in range(12):
        study = simulate(seed, questions=20)
        found = fit(study.frame)
        for question, true in enumerate(study.location):
            chance = ahead(found.draws(question)[::8])
            given.extend(chance[(chance > 0.7) & (chance < 0.9)])
            right.extend((true[:, None] > true)[(chance > 0.7) & (chance < 0.9)])
    assert np.mean(right) == pytest.approx(np.mean(given), abs=3 * np.sqrt(0.16 / len(right)))


@pytest.mark.parametrize("items", [2, 10])
def test_a_steady_judge_has_little_noise_and_the_bias_shows(items):
    study = simulate(0, questions=2000 // items, items=items, noise=0.05, bias=1.0, alike=True)
    judges = fit(study.frame).judges()
    assert np.median(judges["noise"]) == pytest.approx(0.05, rel=0.25)
    assert np.median(judges["bias"]) == pytest.approx(1.0, rel=0.1)


def test_stubborn_and_erratic_judges_are_told_apart_and_discounted():
    noise, bias = np.array([0.05, 3] + [0.6] * 6), np.array([3, 0.1] + [0.3] * 6)
    judges = fit(simulate(0, questions=20, noise=noise, bias=bias, alike=True).frame).judges()
    assert judges["noise_high"][0] < judges["bias_low"][0] / 10
    assert judges["noise_low"][1] > judges["bias"][1]
    assert judges["weight"][:2].max() < judges["weight"][2:].min() / 5


def test_a_judge_who_never_varies_may_have_no_noise():
    assert (fit(simulate(0, noise=0.0).frame).judges()["noise_low"] == 0).all()


def test_position_bias_is_found_and_removed():
    pull = np.array([3, 3, -2, 0, 0])
    study = simulate(0, questions=30, judges=5, position_bias=pull, alike=True)
    found, blind = fit(study.frame), fit(study.frame.drop("shown"))
    assert found.judges()["position_bias"] == pytest.approx(pull, abs=0.5)
    assert share_reversed(found.score, study.location) < share_reversed(blind.score, study.location)


def test_a_judge_who_copies_the_display_shows_position_bias_and_no_order():
    found = fit(written(x="abc cba").with_columns(shown="rank"))
    assert found.judges()["position_bias"][0] > 0
    assert found.score[0] == found.score[2]


def test_one_order_on_display_gives_no_position_bias():
    frame = written(x="abc", y="abc", z="bac")
    result = rejudge.rank(frame.with_columns(shown=pl.col("item").rank("dense")), quiet=True)
    assert any("cannot be told from merit" in warning for warning in result.warnings)
    assert result.consensus["score"].to_list() == pytest.approx(sorted(fit(frame).score)[::-1])


def test_without_repeats_only_the_total_error_is_given():
    frame = simulate(0, repeats=1).frame
    found = fit(frame)
    assert {name.split("_")[0] for name in found.judges()} == {"weight", "error", "family"}
    assert not found.warnings


def test_two_judges_are_not_told_apart_without_repeats():
    error = np.array([0.2, 2.0])
    study = simulate(0, questions=200, judges=2, repeats=1, noise=error, bias=0, alike=True)
    judges = fit(study.frame).judges()
    assert judges["weight"] == pytest.approx(1)
    assert judges["error_high"][0] > 4 * judges["error_low"][0]


def test_repeats_can_show_the_better_of_two_judges():
    noise = np.array([0.2, 2.0])
    study = simulate(0, questions=50, judges=2, noise=noise, bias=0.3, alike=True)
    found = fit(study.frame)
    assert found.judges()["weight"][0] > 2 * found.judges()["weight"][1]


def test_a_judges_error_may_be_larger_against_the_truth():
    frame = simulate(0).frame
    truth, panel = (fit(frame, panel=panel).judges() for panel in (False, True))
    assert (truth["error_high"] > panel["error_high"]).all()
    assert (truth["error_low"] == panel["error_low"]).all()


def test_no_judge_has_unbounded_weight():
    error = np.array([0.001, 0.05] + [1.0] * 18)
    study = simulate(0, questions=20, judges=20, repeats=1, noise=error, bias=0, alike=True)
    weight = fit(study.frame).judges()["weight"]
    # Inverse variances would give the two best 1,000,000 and 400 times the others' weight.
    assert 10 < weight.max() / np.median(weight) < 50


@pytest.mark.parametrize(("questions", "items", "repeats"), [(100, 2, 2), (100, 2, 1), (20, 4, 1)])
def test_a_judge_who_echoes_the_display_has_little_weight(questions, items, repeats):
    design = {"questions": questions, "items": items, "repeats": repeats, "judges": 3}
    study = simulate(1, position_bias=np.array([1e4, 0, 0]), alike=True, **design)
    weight = fit(study.frame).judges()["weight"]
    assert weight[0] < weight[1:].min() / 4


@pytest.mark.parametrize(("error", "repeats"), [(0.03, 1), (0.1, 2)])
def test_nearly_flawless_judges_get_their_true_error(error, repeats):
    ratios, held = [], []
    for seed in range(10, 16):
        study = simulate(seed, questions=50, repeats=repeats, noise=0.6 * error, bias=0.8 * error)
        judges, unit = fit(study.frame).judges(), study.location.var(axis=1, ddof=1).mean() ** 0.5
        true = np.hypot(study.noise, study.bias) / unit
        ratios.extend(judges["error"] / true)
        held.extend((judges["error_low"] <= true) & (true <= judges["error_high"]))
    assert np.median(ratios) == pytest.approx(1, abs=0.15)
    assert np.mean(held) > 0.95 - 3 * np.sqrt(0.0475 / len(held))


def test_a_weights_interval_leaves_out_what_all_judges_share():
    camps = {f"a{n}": "abcde" for n in range(11)} | {f"b{n}": "edcba" for n in range(10)}
    judges = fit(written(**camps)).judges()
    assert judges["weight_high"].max() < len(camps) / 2
    assert fit(written(x="abcd", y="abdc")).judges()["weight_high"].max() < 2


@pytest.mark.parametrize(("regime", "questions"), [("independent", 60), ("habits", 20)])
def test_a_fit_with_near_guessers_settles(regime, questions):
    judgments = rejudge.simulate("rankings", questions=questions, regime=regime, seed=2).rankings
    facts = rejudge.rank(judgments).diagnostics
    assert facts["converged"]
    assert facts["rounds"] < 100
