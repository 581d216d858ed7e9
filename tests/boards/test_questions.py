"""Differences, the gate, the correction and the replacement test, as users meet them."""

import numpy as np
import polars as pl
import pytest
from boards.verdicts import by_item, contest, pairs, rank
from scipy.stats import binom, false_discovery_control, ttest_1samp

import rejudge
from rejudge import InputError

LEAD = pairs(("new", "old", "new", 65), ("new", "old", "old", 35))


@pytest.mark.parametrize(
    ("require", "margin", "passed"),
    [
        ("new > old", None, True),
        ("old<new", 0.05, True),
        ("new > old", 0.2, False),
        ("old > new", None, False),
        ("old > new", -0.6, True),
        (["new > old", "old > new"], None, False),
    ],
)
def test_a_requirement_passes_only_when_it_is_shown(require, margin, passed):
    assert rank(LEAD, require=require, margin=margin).passed is passed


@pytest.mark.parametrize("prompts", [4, 5, 9, 16, 30])
def test_equal_systems_pass_at_most_one_time_in_twenty(prompts):
    too_likely = int(binom.isf(0.05, prompts, 0.5))
    frame = pairs(("a", "b", "a", too_likely), ("a", "b", "b", prompts - too_likely))
    assert binom.sf(too_likely, prompts, 0.5) <= 0.05
    assert not rank(frame, require="a > b").passed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"require": "newer > old"},
            "'newer', which is not on the leaderboard. The nearest: 'new'",
        ),
        ({"require": "new >= old"}, "negative --margin"),
        ({"require": "new > new"}, "with itself"),
        ({"baseline": "zzz"}, "It has 'new' and 'old'"),
        ({"margin": 0.1}, "applies to a requirement"),
        ({"control": "length"}, "no covariate of the input"),
        ({"epsilon": 0.1}, "needs reference judges"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        rank(LEAD, **options)


def biased_study():
    random = np.random.default_rng(0)
    merit = 4 * random.normal(size=1500)
    judges = pl.concat(contest(random, merit + 2, name, 1500) for name in "pq")
    return judges, contest(random, merit - 2, "person", 1500)


def test_a_verified_sample_overturns_biased_judges():
    judges, people = biased_study()
    result = rank(judges, truth=people[:150], require="b > a")
    best = result.leaderboard.row(0, named=True)
    assert best["item"] == "b"
    assert best["judged_score"] < 0.5 < best["score_low"] < (people["label"] == "b").mean()
    assert (people["label"] == "b").mean() < best["score_high"]
    assert result.passed
    assert by_item(result.misplaced, "overrated")["a"] > 0.25
    assert result.misplaced["clear"].all()
    alone = rank(people[:150]).leaderboard.row(0, named=True)
    assert best["score_high"] - best["score_low"] < alone["score_high"] - alone["score_low"]


def test_prompts_picked_for_disagreement_correct_nothing():
    judges, people = biased_study()
    split = judges.filter(pl.col("label").n_unique().over("question") > 1)["question"]
    result = rank(judges, truth=people.filter(pl.col("question").is_in(split.implode()))[:40])
    assert any("no random sample" in warning for warning in result.warnings)
    assert result.leaderboard["score"].equals(result.leaderboard["judged_score"])


def test_a_system_that_nobody_verified_is_left_open():
    others = pairs(("a", "c", "c", 1200), ("a", "c", "a", 300), judge="p").sample(
        1500, shuffle=True, seed=0
    )
    judges, people = biased_study()
    frame = pl.concat([judges, others.with_columns(question=pl.int_range(1500))], how="diagonal")
    row = rank(frame, truth=people[:150]).leaderboard.filter(item="c").row(0, named=True)
    assert (row["verified"], row["rank_low"], row["rank_high"]) == (0, 1, 3)
    assert row["score_high"] - row["score_low"] > 0.7


def labels(values, judge):
    return pl.DataFrame({"document": np.arange(len(values)), "judge": judge, "code": values})


def noisy(random, truth, wrong):
    guess = random.choice(["x", "y", "z"], len(truth))
    return np.where(random.random(len(truth)) < wrong, guess, truth)


def test_shares_of_labels_are_corrected_and_sum_to_one():
    random = np.random.default_rng(1)
    truth = random.choice(["x", "y", "z"], 2000, p=[0.6, 0.3, 0.1])
    seen = np.where(random.random(2000) < 0.3, "z", truth)
    codings = pl.concat(labels(noisy(random, seen, 0.1), name) for name in "pqr")
    verified = labels(truth, "").drop("judge")[:150]
    shares = rejudge.code(codings, truth=verified, method="majority").shares.sort("code")
    true = np.unique(truth, return_counts=True)[1] / 2000
    assert shares["share"].sum() == pytest.approx(1)
    assert (shares["share_low"].to_numpy() < true).all()
    assert (true < shares["share_high"].to_numpy()).all()
    assert shares["judged_share"][2] > shares["share_high"][2]


def test_replacement_is_the_published_test():
    random = np.random.default_rng(2)
    truth = random.choice(["x", "y", "z"], 120)
    people = np.array([noisy(random, truth, wrong) for wrong in (0.1, 0.2, 0.3, 0.5)])
    models = {f"m{wrong}": noisy(random, truth, wrong) for wrong in (0.1, 0.3, 0.7)}
    table = rejudge.code(
        pl.concat(labels(values, name) for name, values in models.items()),
        truth=pl.concat(labels(values, f"h{number}") for number, values in enumerate(people)),
        method="majority",
    ).replacement
    for row, model in zip(table.iter_rows(named=True), models.values(), strict=True):
        advantages, p_values = [], []
        for number, person in enumerate(people):
            rest = np.delete(people, number, axis=0)
            lead = (rest == person).sum(axis=0) - (rest == model).sum(axis=0)
            advantages.append((lead <= 0).mean())
            p_values.append(ttest_1samp(np.sign(lead), 0.15, alternative="less").pvalue)
        assert row["advantage"] == pytest.approx(np.mean(advantages))
        assert (
            row["winning_rate"] == (false_discovery_control(p_values, method="by") <= 0.05).mean()
        )
    assert table["passes"][[0, 2]].to_list() == [True, False]


def test_no_guesser_replaces_people_who_agree_little():
    random = np.random.default_rng(0)
    truth = random.choice(["x", "y"], 1500)

    def answers(right):
        return np.where(random.random(len(truth)) < right, truth, np.where(truth == "x", "y", "x"))

    models = {"always": np.full(len(truth), "x"), "careful": answers(0.9)}
    models |= {f"coin {number}": answers(0.5) for number in range(20)}
    table = rejudge.code(
        pl.concat(labels(values, name) for name, values in models.items()),
        truth=pl.concat(labels(answers(0.68), f"h{number}") for number in range(3)),
        method="majority",
    ).replacement
    assert table["winning_rate"].min() >= 0.5
    assert table["passes"][:2].to_list() == [False, True]
    assert table["passes"][2:].sum() <= binom.ppf(0.99, 20, 0.025)
    assert table["guessing"][0] == pytest.approx(table["advantage"][0])
    assert "guessing" in table["note"][0]


@pytest.mark.parametrize("lost", [0, 1])
def test_a_nearly_unanimous_sample_shows_a_lead(lost):
    judges = pairs(("a", "b", "b", lost), ("a", "b", "a", 300))
    result = rank(judges, truth=judges[:20].with_columns(judge=pl.lit("person")), require="a > b")
    assert result.passed
    assert 0.7 < result.leaderboard["score_low"][0] < 0.05 ** (1 / 20)


def test_shares_of_many_codes_in_sets_follow_an_accurate_judge():
    random = np.random.default_rng(3)
    document = np.arange(600).repeat(4)
    rare = 1 + random.integers(100, size=(600, 1)) + np.array([0, 100, 200])
    code = np.column_stack([np.where(random.random(600) < 0.4, 0, 301), rare]).ravel()
    truth = pl.DataFrame({"document": document, "code": [f"c{number}" for number in code]})
    codings = pl.concat(truth.with_columns(judge=pl.lit(name)) for name in "pq")
    shares = rejudge.code(codings, truth=truth[:400], method="majority", sets=True).shares
    assert shares.height > 250
    assert shares["corrected"].all()
    assert shares["share"].to_list() == pytest.approx(shares["judged_share"].to_list(), abs=0.005)


@pytest.mark.parametrize("verified", [False, True])
def test_the_turns_of_a_conversation_are_no_new_prompts(verified):
    def turns(frame):
        return pl.concat(
            frame.with_columns(question=pl.format("{}, turn {}", "question", pl.lit(turn)))
            for turn in (1, 2)
        )

    judges, people = biased_study()
    widths = []
    for form in (pl.DataFrame.clone, turns):
        board = rank(form(judges), truth=form(people[:150]) if verified else None).leaderboard
        widths.append(board["score_high"][0] - board["score_low"][0])
    assert widths[1] == pytest.approx(widths[0], rel=0.02)
