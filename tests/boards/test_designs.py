"""The board names the right winner, whatever was compared with what."""

import numpy as np
import polars as pl
import pytest
from boards.verdicts import by_item, contest, pairs, rank
from polars.testing import assert_frame_equal
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from rejudge import InputError
from rejudge._rankings.board import comparisons
from rejudge._rankings.options import RankOptions

WEAK = [("base", f"weak{number}", "base", 100) for number in range(5)]
STAR = pairs(("base", "new", "new", 70), ("base", "new", "base", 30), *WEAK)


def test_systems_that_never_met_are_not_tied():
    result = rank(STAR, baseline="base")
    board = result.leaderboard
    assert board["item"][:2].to_list() == ["new", "base"]
    assert board["probability_first"][0] > 0.99
    assert board["clear_lead"][:3].to_list() == [True, True, False]
    assert board["win_rate"][0] == pytest.approx(0.7, abs=0.002)
    assert board.select("^win_rate_.*$").row(0) == pytest.approx((0.604, 0.781), abs=0.005)
    assert not result.diagnostics["position_bias_removed"]
    assert_frame_equal(rank(STAR, "kemeny", baseline="base").leaderboard, board)


def test_the_side_shown_most_does_not_win():
    runs = [("new", "old", "new", 117), ("new", "old", "old", 63)]
    frame = pairs(*runs, ("old", "new", "old", 17), ("old", "new", "new", 3))
    unbiased = expit((logit(17 / 20) - logit(117 / 180)) / 2)
    assert by_item(rank(frame).leaderboard, "score")["old"] == pytest.approx(unbiased, abs=0.01)


def test_each_judge_loses_their_own_position_bias():
    random, frames = np.random.default_rng(0), []
    for judge, (bias, first) in enumerate([(2.0, 0.9), (-1.0, 0.2)]):
        side = np.where(random.random(3000) < first, 1, -1)
        shown = {"left": np.where(side > 0, "a", "b"), "right": np.where(side > 0, "b", "a")}
        frames.append(contest(random, -0.3 + bias * side, f"j{judge}", 3000, **shown))
    board = rank(pl.concat(frames)).leaderboard
    assert board["item"][0] == "b"
    assert board["score_low"][0] < expit(0.3) < board["score_high"][0]


@pytest.mark.parametrize("changed", [0, 0.02])
def test_copies_of_a_judge_count_once(changed):
    random = np.random.default_rng(1)
    merit = 3 * random.normal(size=300)
    honest = [contest(random, merit + 1, f"honest{number}") for number in range(3)]
    biased = contest(random, merit / 3 - 1.5, "biased")
    other = pl.col("label").replace({"a": "b", "b": "a"})
    copies = [
        biased.with_columns(
            judge=pl.lit(f"copy{number}"),
            label=pl.when(pl.Series(random.random(300) < changed)).then(other).otherwise("label"),
        )
        for number in range(6)
    ]
    alone, crowded = rank(pl.concat([*honest, biased])), rank(pl.concat([*honest, biased, *copies]))
    expected = by_item(alone.leaderboard, "score")
    assert by_item(crowded.leaderboard, "score") == pytest.approx(expected, abs=changed + 1e-9)
    assert any("counts them as one" in warning for warning in crowded.warnings)
    assert rank(pl.concat([*honest, biased, *copies]), opinion=True).leaderboard["item"][0] == "b"


def test_judges_who_agree_by_being_right_are_not_copies():
    random = np.random.default_rng(2)
    merit = random.normal(size=300) + 0.3
    sharp = [contest(random, 15 * merit, f"sharp{number}") for number in range(3)]
    blunt = [contest(random, 2 * merit, f"blunt{number}") for number in range(3)]
    assert not any("as one" in warning for warning in rank(pl.concat(sharp + blunt)).warnings)


def test_length_is_measured_and_removed_as_by_a_logistic_regression():
    random = np.random.default_rng(3)
    long, short = random.lognormal(6.5, 0.5, 2000), random.lognormal(6, 0.5, 2000)
    gap = (long - short) / (long + short)
    frame = contest(random, 4 * gap - 0.4, "j", 2000, left_length=long, right_length=short)
    sign = np.where(frame["label"] == "a", 1, -1)
    merit, slope = minimize(lambda x: -log_expit(sign * (x[0] + x[1] * gap)).sum(), [0, 0]).x
    plain, controlled = rank(frame), rank(frame, control="length")
    assert (plain.leaderboard["item"][0], controlled.leaderboard["item"][0]) == ("a", "b")
    assert controlled.leaderboard["score"][1] == pytest.approx(expit(merit), abs=0.001)
    assert plain.effects["effect"].item() == pytest.approx(expit(slope / 3) - 0.5, abs=0.001)


def test_a_covariate_that_only_names_the_system_cannot_be_controlled():
    frame = contest(np.random.default_rng(0), 1, "j", left_length=900, right_length=300)
    assert rank(frame).effects["effect"].item() is None
    with pytest.raises(InputError, match="cannot be told from the items' merit"):
        rank(frame, control="length")


def lists(scores):
    question, item = np.indices(scores.shape).reshape(2, -1)
    names = [f"s{number}" for number in item]
    return pl.DataFrame(
        {"question": question, "judge": "j", "item": names, "score": scores.ravel()}
    )


def test_complete_lists_give_each_items_share_of_wins_and_its_error():
    scores = np.random.default_rng(4).normal(np.linspace(5, 6, 5), 1, (400, 5))
    wins = scores.argsort().argsort() / 4
    board = rank(lists(scores)).leaderboard.sort("item")
    assert board["score"].to_list() == pytest.approx(wins.mean(axis=0), abs=0.001)
    margin = 1.966 * wins.std(axis=0, ddof=1) / 20
    assert list((board["score_high"] - board["score_low"]) / 2) == pytest.approx(margin, rel=0.02)


def test_thinning_long_lists_changes_little(monkeypatch):
    frame = lists(np.random.default_rng(5).normal(np.linspace(5, 7, 12), 1, (300, 12)))
    whole = by_item(rank(frame).leaderboard, "score")
    monkeypatch.setattr(comparisons, "_MOST_PAIRS", 8000)
    thinned = by_item(rank(frame).leaderboard, "score")
    assert thinned != whole
    assert thinned == pytest.approx(whole, abs=0.03)


def test_it_says_when_mean_scores_give_another_order():
    result = rank(lists(np.array([[8, 9]] * 14 + [[8, 1]] * 6)))
    assert result.leaderboard["item"][0] == "s1"
    assert any("'s0' averages 8 and 's1' 6.6" in warning for warning in result.warnings)


def test_the_board_fits_no_question_until_one_is_asked_for(monkeypatch):
    monkeypatch.setattr(RankOptions, "fit", lambda *_: 1 / 0)
    result = rank(STAR, "hierarchical")
    assert result.leaderboard["item"][0] == "new"
    with pytest.raises(ZeroDivisionError):
        result.consensus  # noqa: B018


def test_a_bloc_that_always_prefers_one_system_counts_once():
    random = np.random.default_rng(6)
    merit = 2 * random.normal(size=300) + 1.5
    honest = [contest(random, merit, f"honest{number}") for number in range(4)]
    bloc = [contest(random, -99, f"bloc{number}") for number in range(6)]
    assert rank(pl.concat(honest + bloc)).leaderboard["item"][0] == "a"


def test_groups_that_never_met_are_ranked_apart():
    frame = pairs(("a", "b", "a", 30), ("a", "b", "b", 10), ("c", "d", "c", 9), ("c", "d", "d", 7))
    result = rank(frame, require="a > d")
    assert result.leaderboard.select("item", "rank", "clear_lead").rows() == [
        ("a", 1, True),
        ("b", 2, None),
        ("c", 1, False),
        ("d", 2, None),
    ]
    assert not result.passed
