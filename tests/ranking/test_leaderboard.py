"""One order over many questions."""

import runpy
from pathlib import Path

import choix
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from ranking.panels import answers, column, rank
from scipy.special import expit

from rejudge import InputError

STUDY = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/leaderboard_coverage.py"))


def questions(*orders):
    return pl.concat(answers(f"q{n}", one=order) for n, order in enumerate(orders))


def test_battles_give_bradley_terry():
    frame, _ = STUDY["battles"](np.random.default_rng(0), models=6, questions=3000, spread=0.7)
    pairs = frame.sort("question", "rank")["item"].to_numpy().reshape(-1, 2)
    strength = choix.ilsr_pairwise(6, pairs.tolist())
    expected = (expit(strength[:, None] - strength).sum(axis=1) - 0.5) / 5
    board = rank(frame, leaderboard=True).leaderboard.sort("item")
    assert board["score"].to_list() == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("name", ["6 models on 30 prompts", "12 models, 1,000 battles, draws"])
def test_intervals_cover(name):
    runs = 120
    scores, ranks, false_leads = STUDY["coverage"](STUDY["SCENARIOS"][name], runs)
    error = np.sqrt(0.95 * 0.05 / (5 * runs))
    assert scores == pytest.approx(0.95, abs=3 * error)
    assert ranks > 0.93
    assert false_leads < 0.025


def test_only_neighbours_that_really_differ_have_a_clear_lead():
    result = rank(questions(*["abcd"] * 16, *["acbd"] * 14), leaderboard=True)
    assert column(result.leaderboard, "clear_lead") == {"a": True, "b": False, "c": True, "d": None}
    assert column(result.leaderboard, "rank_high") == {"a": 1, "b": 3, "c": 3, "d": 4}
    assert "clear only for 'a' over 'b' and 'c' over 'd'" in " ".join(result.findings)


def test_a_few_unanimous_questions_prove_little():
    board = rank(questions("ab", "ab", "ab"), leaderboard=True).leaderboard
    assert not board["clear_lead"][0]
    assert board["score_low"][0] < 0.5 < board["score"][0] < 1


def test_many_unanimous_questions_settle_every_rank():
    board = rank(questions(*["abcdef"] * 50), leaderboard=True).leaderboard
    assert board["rank_low"].to_list() == board["rank_high"].to_list() == [1, 2, 3, 4, 5, 6]
    assert board["clear_lead"].all()


def test_more_judges_of_the_same_questions_do_not_shrink_the_intervals():
    frame = questions(*["abc", "bac", "acb"] * 5)
    crowd = pl.concat(frame.with_columns(judge=pl.lit(name)) for name in "pqrs")
    one, four = (rank(f, leaderboard=True).leaderboard for f in (frame, crowd))
    assert_frame_equal(four, one)


@pytest.mark.parametrize("method", ["borda", "hierarchical"])
def test_draws_count_as_halves(method):
    frame = questions(*["ab"] * 10, *["a=b"] * 80, *["ba"] * 10).with_columns(
        shown=pl.col("item").replace_strict({"a": 1, "b": 2})
    )
    result = rank(frame, method, leaderboard=True)
    assert result.leaderboard["rank"].to_list() == [1, 1]
    assert rank(frame.drop("shown"), method, leaderboard=True).leaderboard["score_high"][0] < 0.56
    assert result.leaderboard["score_high"][0] > 0.7
    assert "tie between 'a' and 'b'" in result.findings[0]
    assert any("one order only" in warning for warning in result.warnings)


def test_one_battle_a_question_gives_the_same_board_under_any_method():
    random = np.random.default_rng(0)
    frame, _ = STUDY["battles"](random, models=5, questions=300, spread=0.7, draws=0.3)
    one, other = (rank(frame, m, leaderboard=True).leaderboard for m in ("borda", "hierarchical"))
    assert one.equals(other)


def test_groups_that_never_met_are_named_and_not_compared():
    result = rank(questions("ab", "ab", "ba", "cd", "cd", "cd"), leaderboard=True)
    assert any("('a' and 'b'), ('c' and 'd')" in warning for warning in result.warnings)
    assert result.leaderboard["probability_first"].is_null().all()


def test_it_needs_items_that_recur():
    with pytest.raises(InputError, match="same items on several questions"):
        rank(answers(one="abc", two="bca"), leaderboard=True)
