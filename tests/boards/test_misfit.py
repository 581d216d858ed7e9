"""Designs and judges that one strength for each item does not describe."""

import numpy as np
import polars as pl
import pytest
from boards.verdicts import by_item, pairs, rank

import rejudge


def shuffled(frame):
    swap = pl.int_range(pl.len()) % 2 == 0
    sides = {"left": "right", "right": "left"}
    return frame.with_columns(
        pl.when(swap).then(other).otherwise(one).alias(one) for one, other in sides.items()
    )


def test_a_stated_order_that_never_varies_proves_no_lead():
    rows = pairs(("new", "old", "new", 700), ("new", "old", "old", 300))
    stated = rank(rows.rename({"left": "first", "right": "second"}), require="new > old")
    assert not stated.passed
    assert stated.leaderboard["score"][0] == pytest.approx(0.7, abs=0.001)
    assert rank(
        shuffled(rows).rename({"left": "first", "right": "second"}), require="new > old"
    ).passed


def test_systems_on_one_side_of_a_baseline_are_still_told_apart():
    rows = pairs(
        *[
            ("base", one, label, count)
            for one, won in (("a", 140), ("b", 80))
            for label, count in ((one, won), ("base", 200 - won))
        ]
    )
    assert rank(rows.rename({"left": "first", "right": "second"}), require="a > b").passed


def test_sides_that_never_swap_are_a_condition_of_the_verdict():
    rows = pairs(("new", "old", "new", 140), ("new", "old", "old", 60))
    for frame, times in ((rows, 2), (shuffled(rows), 0)):
        said = " ".join(rank(frame, require="new > old").findings)
        assert said.count("only if the order shown was varied") == times


@pytest.mark.parametrize("sides", [{}, {"left": "first", "right": "second"}])
def test_the_tidy_table_gives_the_board_of_its_source(sides):
    rows = pairs(("new", "old", "new", 140), ("new", "old", "old", 60)).rename(sides)
    tidy = rejudge.read_rankings(rows).frame
    assert rank(tidy).leaderboard.equals(rank(rows).leaderboard)


def test_a_win_rate_follows_a_record_that_the_order_does_not_explain():
    records = (("new", "old", 90), ("new", "mid", 280), ("old", "mid", 150))
    runs = [run for a, b, won in records for run in ((a, b, a, won), (a, b, b, 300 - won))]
    board = rank(shuffled(pairs(*runs)), baseline="old").leaderboard
    assert by_item(board, "win_rate")["new"] == pytest.approx(0.3, abs=0.02)
    assert 0.23 < by_item(board, "win_rate_low")["new"] < 0.27


def test_one_busy_voter_does_not_decide_for_a_crowd():
    rows = shuffled(pairs(("a", "b", "a", 290), ("a", "b", "b", 160)))
    voters = np.arange(450).astype(str)
    assert rank(rows.with_columns(judge=voters), require="a > b").passed
    voters[:150] = "fan"
    assert not rank(rows.with_columns(judge=voters), require="a > b").passed


def test_adaptive_verdicts_stay_off_the_board():
    planned = shuffled(pairs(("a", "b", "a", 40), ("a", "b", "b", 20)))
    more = planned.head(30).with_columns(judge=pl.lit("second"), label=pl.lit("b"), adaptive=True)
    both = pl.concat([planned.with_columns(adaptive=False), more])
    assert rank(both).leaderboard.equals(rank(planned).leaderboard)
