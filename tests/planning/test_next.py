"""Choosing the next judgments, and the sample to verify."""

import numpy as np
import polars as pl
import pytest
from command_line import run
from planning.pilots import EXAMPLES, labelled, long, ranked
from polars.testing import assert_frame_equal

import rejudge
from rejudge._codings.read import load_codings
from rejudge._planning.next.analysis import _verify
from rejudge._planning.next.choose import choose_next, prospects_of
from rejudge._planning.next.prospects import Asking
from rejudge._rankings.read import load_rankings


@pytest.fixture(scope="module")
def study():
    true, votes = labelled(np.random.default_rng(0), 400, [0.9, 0.75, 0.75, 0.55])
    return true, votes, long(votes)


def places(frame):
    return frame["document"].str.slice(1).cast(int).to_numpy()


def test_doubtful_documents_come_first(study):
    _, votes, codings = study
    result = rejudge.next(codings, count=40)
    rows = result.assignments
    assert rows.height == 40
    assert (np.ptp(votes[places(rows)], axis=1) > 0).all()
    assert rows["judge"].is_null().all()
    assert rows["gain"].is_sorted(descending=True)
    assert result.gain["expected_errors"].is_sorted(descending=True)
    assert_frame_equal(rows, rejudge.next(codings.reverse(), count=40).assignments)


def test_the_expected_gain_is_the_gain_that_follows():
    true, votes = labelled(np.random.default_rng(1), 6000, [0.75] * 12)
    result = rejudge.next(long(votes[:, :3]), count=6000)
    bought = 3 + np.bincount(places(result.assignments), minlength=len(true))

    def wrong(judges):
        lead = ((2 * (votes == true[:, None]) - 1) * (np.arange(12) < judges)).sum(axis=1)
        return (1 - np.sign(lead)).sum() / 2

    assert wrong(bought[:, None]) < wrong(4)
    assert result.gain["gain"][-1] == pytest.approx(wrong(3) - wrong(bought[:, None]), rel=0.3)


def test_a_settled_study_is_told_to_stop():
    _, votes = labelled(np.random.default_rng(2), 200, [1.0] * 7)
    result = rejudge.next(long(votes), count=5)
    assert result.diagnostics["enough"]
    assert result.findings[0].startswith("More judgments would hardly help")


def test_a_lone_judge_is_not_taken_to_be_right(study):
    result = rejudge.next(study[2].filter(judge="j3"), count=50)
    assert not result.diagnostics["enough"]
    assert result.assignments["document"].n_unique() == 50


def test_a_cheap_repeat_is_bought_from_a_noisy_judge_but_not_from_a_steady_one():
    rng = np.random.default_rng(3)
    true, votes = labelled(rng, 300, [0.75] * 3)
    again = np.where(rng.random(votes.shape) < 0.75, true[:, None], 1 - true[:, None])

    def actions(second):
        parts = long(votes).with_columns(repeat=1), long(second[:150]).with_columns(repeat=2)
        return rejudge.next(pl.concat(parts), count=20, repeat_cost=0.3).assignments

    assert actions(again).filter(action="repeat", repeat=2).height > 10
    assert set(actions(votes)["action"]) == {"new"}


def test_prices_name_the_judge_who_tells_most_for_the_money(study):
    _, votes, codings = study
    unasked = pl.col("document") >= "d00300"
    codings = codings.filter(~unasked | pl.col("judge").is_in(["j1", "j2"]))
    prices = pl.DataFrame({"judge": ["j0", "j3", "stranger"], "cost": [1, 1, 50]})
    rows = rejudge.next(codings, count=15, prices=prices, most_repeats=1).assignments
    assert set(rows["judge"]) == {"j0"}
    assert (places(rows) >= 300).all()
    assert (votes[places(rows), 1] != votes[places(rows), 2]).all()


def test_pending_and_verified_documents_are_not_bought_again(study):
    true, _, codings = study
    arrays, one = load_codings(codings), {"prices": {"kim": 1.0}, "most_repeats": 1}
    first = choose_next(arrays, 300, **one)
    rest = choose_next(arrays, 300, pending=first.assignments, warm_start=first.warm_start, **one)
    assert sorted([*places(first.assignments), *places(rest.assignments)]) == list(range(400))
    assert places(rejudge.next(codings, truth=long(true[:300])).assignments).min() >= 300


def test_reviews_are_offered_once_where_the_codings_show_their_worth():
    codings = pl.read_csv(EXAMPLES / "codings/codings.csv")
    early = pl.col("document") < pl.col("document").sort().get(pl.len() // 2)
    codings = codings.filter(pl.col("reviews").is_null() | early)
    rows = rejudge.next(codings, count=30, review_cost=0.01).assignments.filter(action="review")
    assert rows.height >= 15
    assert rows["document"].is_unique().all()
    assert not set(rows["document"]) & set(codings.drop_nulls("reviews")["document"])
    assert rows["reviews"].str.contains(";").all()


def test_pairs_go_to_the_question_in_doubt():
    clear, _ = ranked(np.random.default_rng(4), 1, [0.01] * 8, [0.01] * 8, items=5, repeats=1)
    vague, _ = ranked(np.random.default_rng(5), 1, [3] * 8, [1] * 8, items=5, repeats=1)
    rankings = pl.concat([clear, vague.with_columns(question=pl.lit(2, pl.Int64))])
    rows = rejudge.next(rankings, count=6).assignments
    assert rows.columns[:4] == ["question", "judge", "left", "right"]
    assert set(rows["question"]) == {"2"}
    assert (rows["left"] != rows["right"]).all()
    assert rejudge.next(rankings, count=1, whole=True).assignments["question"].to_list() == ["2"]
    arrays = load_rankings(rankings)
    every = choose_next(arrays, 99, prices={"1": 1.0}).assignments
    assert every["action"].to_list() == ["repeat"] * 20
    swapped = every.with_columns(left="right", right="left")
    assert choose_next(arrays, 99, prices={"1": 1.0}, pending=swapped).assignments.is_empty()


def test_each_document_is_drawn_with_its_recorded_chance(study):
    prospects, runs = prospects_of(load_codings(study[2]), Asking()), 400
    samples = [_verify(prospects, 100, np.random.default_rng(seed)) for seed in range(runs)]
    assert {sample["document"].n_unique() for sample in samples} == {100}
    drawn = pl.concat(samples).group_by("document", "sampled").len()
    chance, times = drawn["sampled"].to_numpy(), drawn["len"].to_numpy()
    assert chance.tolist() == [100 / 400] * 400
    assert np.abs(times / runs - chance).max() < 4.5 * np.sqrt(0.25 / runs)
    assert _verify(prospects, 399, np.random.default_rng(0))["document"].n_unique() == 399


def test_the_sample_to_verify_measures_the_judges_fairly():
    study = rejudge.simulate("codings", documents=1200, judges=3, per_document=3)

    def accuracy(truth):
        return rejudge.code(study.codings, truth=truth, method="majority").scores["accuracy"][0]

    prospects = prospects_of(load_codings(study.codings), Asking())
    samples = (_verify(prospects, 300, np.random.default_rng(seed)) for seed in range(8))
    measured = [accuracy(study.truth.join(sample, on="document")) for sample in samples]
    assert np.mean(measured) == pytest.approx(accuracy(study.truth), abs=3 * np.sqrt(0.25 / 2400))


def test_the_command_writes_both_tables(tmp_path):
    files = ["--out", tmp_path, "--report", tmp_path / "next.html"]
    done = run("next", EXAMPLES / "codings/codings.csv", "--count", 7, "--verify", 9, *files)
    assert done.status == 0
    assert pl.read_csv(tmp_path / "assignments.csv").height == 7
    assert pl.read_csv(tmp_path / "verify.csv").columns == ["document", "sampled"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "whole number"),
        ({"verify": 401}, "only 400 documents"),
        ({"whole": True}, "pilot of rankings"),
        ({"review_cost": 2}, "needs some reviews"),
        ({"repeat_cost": 0}, "above 0"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(study, options, message):
    with pytest.raises(rejudge.InputError, match=message):
        rejudge.next(study[2], **options)


def test_a_dead_heat_that_many_have_judged_is_not_asked_for_ever():
    """Each of the two is vague against the rest, but their own gap is well measured."""
    verdicts = [("a", "b"), ("b", "a")] * 150 + [(x, y) for x in "ab" for y in "cd"] * 12
    verdicts += [("c", "d")] * 30
    frame = pl.DataFrame(verdicts, ["winner", "loser"], orient="row").with_row_index("judge")
    assert rejudge.next(frame, count=5).diagnostics["enough"]
