"""The indexing paper's trade-off, and the choice under a budget or a target."""

import numpy as np
import polars as pl
import pytest
from command_line import run

import rejudge

PAPER = pl.DataFrame(
    {
        "mode": ["single", "union-2", "reviewed"],
        "minutes": [64.3, 128.6, 111.6],
        "missed_per_search": [9.6, 2.5, 6.7],
        "false_per_search": [4.5, 9.2, 5.6],
    }
)
JOB = {"documents": 3625, "searches": 1000, "hourly": 30}


def chosen(result):
    return result.options.filter("chosen")["mode"].to_list()


def test_the_papers_decision(tmp_path):
    PAPER.write_csv(tmp_path / "rates.csv")
    job = ["--documents", 3625, "--searches", 1000, "--hourly", 30, "--false-cost", 1]
    files = ["--out", tmp_path / "out", "--report", tmp_path / "plan.html"]
    done = run("plan", "--rates", tmp_path / "rates.csv", *job, "--miss-cost", 50, *files)
    assert "Pay for union-2" in done.out
    assert "367,287.50" in done.out
    assert "from single to union-2 at 17.08" in done.out
    options = pl.read_csv(tmp_path / "out/options.csv")
    assert options.filter("chosen").select("mode", "cost").rows() == [("union-2", 367_287.5)]
    assert {"hit_rate", "false_rate", "minutes"} < set(options.columns)
    assert "Cost against quality" in (tmp_path / "plan.html").read_text()
    assert chosen(rejudge.plan(rates=PAPER, miss_cost=1, false_cost=1, **JOB)) == ["single"]


@pytest.mark.parametrize("seed", range(10))
def test_flips_match_a_scan_over_the_cost_of_a_miss(seed):
    minutes, missed, false = np.random.default_rng(seed).integers(0, 12, (3, 8)).astype(float)
    columns = [list("abcdefgh"), minutes, missed, false]
    rates = pl.DataFrame(dict(zip(PAPER.columns, columns, strict=True)))
    flips = rejudge.plan(rates=rates, documents=60, searches=1, hourly=1, false_cost=0.5).flips
    assert (flips["miss_cost_from"].diff().drop_nulls() > 0).all()
    for price in np.geomspace(0.001, 100, 200):
        costs = minutes + 0.5 * false + price * missed
        mode = flips.filter(pl.col("miss_cost_from") <= price)["mode"][-1]
        assert costs["abcdefgh".index(mode)] == pytest.approx(costs.min())


@pytest.mark.parametrize(
    ("goal", "mode"),
    [
        ({"budget": 202_275}, "reviewed"),
        ({"budget": 202_274.99}, "single"),
        ({"target": 6.7}, "reviewed"),
        ({"target": 7, "miss_cost": 1}, "reviewed"),
        ({"budget": 210_000, "miss_cost": 50}, "reviewed"),
    ],
)
def test_a_budget_or_a_target_limits_the_choice(goal, mode):
    assert chosen(rejudge.plan(rates=PAPER, **JOB, **goal)) == [mode]


@pytest.mark.parametrize(
    ("goal", "sentence"),
    [
        ({"budget": 1000}, "No option fits the budget of 1,000.00. The nearest is single"),
        ({"target": 1}, "documents a search. The nearest is union-2"),
        ({"target": 3, "budget": 150_000}, "The cheapest that reaches it is union-2"),
        ({"target": 3, "budget": 150_000}, "The best within the budget is single"),
    ],
)
def test_an_unreachable_goal_is_said_with_the_nearest_option(goal, sentence):
    result = rejudge.plan(rates=PAPER, **JOB, **goal)
    assert chosen(result) == []
    assert result.findings[0].startswith("No option")
    assert sentence in result.findings[0]


def test_a_tie_is_visible_whatever_the_order_of_rows():
    twins = pl.concat([PAPER, PAPER.head(1).with_columns(mode=pl.lit("twin"))])
    for rates in (twins, twins.reverse()):
        result = rejudge.plan(rates=rates, **JOB, miss_cost=1, false_cost=1)
        assert chosen(result) == ["single"]
        assert "The chosen option ties with 'twin'." in result.warnings


def test_without_prices_nothing_is_chosen_or_costed():
    result = rejudge.plan(rates=PAPER)
    assert chosen(result) == []
    assert result.options["cost"].null_count() == 3
    assert "union-2" in result.findings[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rates": None}, "Give one thing to plan from"),
        ({"source": PAPER}, "Give one thing to plan from"),
        ({"truth": PAPER}, "--truth applies to a pilot"),
        ({"minutes": 3}, "--minutes applies to a pilot"),
        ({"miss_cost": 1}, "Give --hourly"),
        ({"miss_cost": 1, "hourly": 1, "documents": 5}, "--miss-cost needs --searches"),
        ({"hourly": -1}, "--hourly is -1"),
        ({"budget": float("nan")}, "--budget is nan"),
        ({"documents": 2.5}, "whole number"),
        ({"rates": PAPER.with_columns(mode=pl.lit("x"))}, "the mode 'x' comes twice"),
        ({"rates": PAPER.with_columns(minutes=-1)}, "minutes is -1"),
        ({"rates": PAPER.with_columns(minutes=pl.lit(None, pl.Float64))}, "minutes is empty"),
    ],
)
def test_bad_terms_are_refused(options, message):
    with pytest.raises(rejudge.InputError, match=message):
        rejudge.plan(**{"rates": PAPER} | options)
