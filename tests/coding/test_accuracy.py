"""Merging, rates and modes, against counts made one by one."""

from collections import Counter
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from coding.plain import CODES, analysed, by, drawn, frame, truth_frame, written
from pytest import approx
from shared_data import shared

import rejudge

NEEDS = {
    "single": lambda judges: 1,
    "union": lambda judges: 1,
    "majority": lambda judges: judges // 2 + 1,
    "intersection": lambda judges: judges,
}


def merged(codings, rule):
    votes = Counter(code for codes in codings for code in codes)
    return {code for code, count in votes.items() if count >= NEEDS[rule](len(codings))}


def rates(marked, within=frozenset(CODES)):
    """From triples of the chosen codes, the true codes and a weight."""
    hits, true, false, absent = sum(
        weight
        * np.array(
            [len(codes & within) for codes in (got & right, right, got - right, within - right)]
        )
        for got, right, weight in marked
    )
    return approx([hits / true if true else None, false / absent if absent else None])


def found(row):
    return [row["hit_rate"], row["false_rate"]]


@pytest.mark.parametrize("rule", ["union", "majority", "intersection"])
def test_rules_merge_each_documents_own_judges(rule):
    work, _ = drawn(1, gaps=0.4)
    expected = {name: merged(codings.values(), rule) for name, codings in work.items()}
    assert analysed(work, method=rule).merged["document", "code"].equals(truth_frame(expected))


def test_the_commonest_label_wins_without_half_of_the_votes():
    assert analysed(written("a|a|b|c|d")).merged.rows() == [("d000", "a", 0.4, False)]


def test_a_code_with_half_of_the_votes_is_left_out_and_marked():
    result = analysed(written("ab|a"))
    assert result.merged.rows() == [("d000", "a", 1.0, True)]
    assert result.votes.filter("tied")["code"].to_list() == ["b"]


def test_repeats_and_reviews_are_no_votes():
    rows = [("j0", repeat, "a", None) for repeat in (1, 2, 3)]
    rows += [("j1", 1, "b", None), ("j2", 1, "b", None), ("r", 1, "a", "j0"), ("s", 1, "a", "j1")]
    codings = pl.DataFrame(rows, ["judge", "repeat", "code", "reviews"], orient="row")
    result = analysed(codings.with_columns(document=pl.lit("d")))
    assert result.merged["code", "probability"].rows() == [("b", approx(2 / 3))]
    assert any("2 repeats and 2 reviews" in warning for warning in result.warnings)


def test_rates_follow_equations_1_to_4_on_a_partial_truth():
    work, truth = drawn(2, gaps=0.3)
    truth = dict(list(truth.items())[:20])
    result = analysed(work, truth)
    marks = [(name, judge, codes) for name in truth for judge, codes in work[name].items()]

    def of(keep):
        return [
            (codes, truth[name], 1) for name, judge, codes in marks if keep in (None, name, judge)
        ]

    for judge, row in by(result.judges, "judge").items():
        assert found(row) == rates(of(judge))
        assert row["scored"] == len(of(judge))
    for name, row in by(result.documents, "document").items():
        assert found(row) == (rates(of(name)) if name in truth else [None, None])
    for code, row in by(result.codes, "code").items():
        assert found(row) == rates(of(None), set(code or CODES))


def test_false_rates_count_the_whole_codebook():
    work, truth = written("ab|a", "b|"), {"d000": {"a"}, "d001": {"b"}}
    result = analysed(work, truth, codebook=pl.DataFrame({"code": list("abcdef")}))
    assert found(result.codes.row(0, named=True)) == approx([3 / 4, 1 / 20])


def test_a_true_code_that_nobody_used_counts_as_missed():
    result = analysed(written("a|a", "b|"), {"d000": {"a", "z"}, "d001": {"b"}}, sets=True)
    assert by(result.codes, "code")["z"]["hit_rate"] == 0
    assert by(result.modes, "mode")["single"]["hit_rate"] == approx(1 / 2)


def test_voting_modes_average_every_choice_of_judges():
    work, truth = drawn(3, judges=6, gaps=0.3)
    modes = by(analysed(work, truth).modes, "mode")
    assert len(modes) == 1 + 2 + 3 * 4
    for name, row in modes.items():
        rule, _, size = name.partition("-")
        marked = []
        for document, codings in work.items():
            teams = list(combinations(codings.values(), int(size or 1)))
            marked += [(merged(team, rule), truth[document], 1 / len(teams)) for team in teams]
        assert found(row) == rates(marked)
        assert row["documents"] == approx(sum(weight for *_, weight in marked))
        chosen = sum(len(codes) * weight for codes, _, weight in marked)
        assert row["codes"] == approx(chosen / row["documents"])


@pytest.fixture(scope="module")
def experiment():
    made = rejudge.simulate("codings", documents=48, judges=6, reviewers=4, codes=5, quiet=True)
    codings = made.codings.group_by("document", "judge").agg(
        pl.col("code").drop_nulls(), pl.first("seconds", "reviews")
    )
    truth = made.truth.group_by("document").agg(pl.col("code").drop_nulls())
    result = analysed(made.codings, made.truth, judges=made.judges)
    groups = dict(made.judges["judge", "experience"].rows())
    return result, codings.to_dicts(), dict(truth.rows()), groups


def assert_reviewed(row, reviews, codings, truth):
    codes = {code for true in truth.values() for code in true}
    seconds = {(coding["document"], coding["judge"]): coding["seconds"] for coding in codings}
    marked = [(set(review["code"]), set(truth[review["document"]]), 1) for review in reviews]
    times = [
        sum(seconds[review["document"], name] for name in [review["judge"], *names(review)])
        for review in reviews
    ]
    assert row["documents"] == len(reviews)
    assert found(row) == rates(marked, codes)
    assert row["minutes"] == approx(np.mean(times) / 60)


def names(coding):
    return coding["reviews"].split(";") if coding["reviews"] else []


@pytest.mark.parametrize(("mode", "seen"), [("reviewed", 1), ("reconciled", 2)])
def test_reviewed_modes_take_the_review_and_everyones_time(experiment, mode, seen):
    result, codings, truth, _ = experiment
    reviews = [coding for coding in codings if len(names(coding)) == seen]
    assert_reviewed(by(result.modes, "mode")[mode], reviews, codings, truth)


def test_voting_modes_cost_each_judges_time(experiment):
    result, codings, *_ = experiment
    one = np.mean([coding["seconds"] for coding in codings if not names(coding)]) / 60
    modes = by(result.modes, "mode")
    assert [modes[name]["minutes"] for name in ("single", "union-3")] == approx([one, 3 * one])


def test_groups_split_the_modes_by_analysts_and_reviewers(experiment):
    result, codings, truth, group = experiment
    table = result.groups.filter(mode="reviewed")
    assert table.height == 8
    for row in table.to_dicts():
        reviews = [
            coding
            for coding in codings
            if len(names(coding)) == 1
            and row["analysts"] in (None, group[coding["reviews"]])
            and row["reviewers"] in (None, group[coding["judge"]])
        ]
        assert_reviewed(row, reviews, codings, truth)


def test_a_groups_voting_modes_are_those_of_its_codings_alone():
    work, truth = drawn(4)
    people = pl.DataFrame({"judge": ["j0", "j1", "j2", "j3"], "team": ["x", "y", "x", "x"]})
    groups = analysed(work, truth, judges=people).groups.filter(analysts="x")
    alone = analysed(frame(work).filter(pl.col("judge") != "j1"), truth).modes
    assert groups.select(alone.columns).equals(alone)


def test_judges_who_differ_widen_the_interval():
    def width(documents):
        work = written(*documents)
        row = analysed(work, dict.fromkeys(work, "ab")).modes.row(0, named=True)
        return row["hit_rate_high"] - row["hit_rate_low"]

    in_turn = ["a|ab|ab|ab", "ab|a|ab|ab", "ab|ab|a|ab", "ab|ab|ab|a"]
    assert width(in_turn[:1] * 200) > 10 * width(in_turn * 50)


def test_one_document_is_one_trial_however_many_codes_it_has():
    few, many = (analysed(written(codes), {"d000": codes}).judges for codes in ("a", "abcdefghij"))
    assert many["hit_rate_low"][0] == approx(few["hit_rate_low"][0])


def test_scores_are_micro_averages():
    work, truth = drawn(5, judges=3)
    scores = by(analysed(work, truth).scores, "method")
    for rule in ("majority", "union", "intersection"):
        pairs = [(merged(work[name].values(), rule), truth[name]) for name in work]
        hits = sum(len(got & true) for got, true in pairs)
        chosen, true = (sum(map(len, side)) for side in zip(*pairs, strict=True))
        exact = np.mean([got == true for got, true in pairs])
        assert [scores[rule][name] for name in ("precision", "recall", "f1", "accuracy")] == approx(
            [hits / chosen, hits / true, 2 * hits / (chosen + true), exact]
        )


def test_tied_labels_share_the_credit():
    scores = analysed(written("a|b", "a|a"), {"d000": "a", "d001": "a"}).scores
    assert scores["accuracy"].to_list() == approx([0.75, 0.75])


def test_calibration_counts_the_models_own_probabilities():
    work, truth = drawn(6, documents=80)
    result = analysed(work, truth, method="hierarchical")
    bands = {}
    for name, code, probability in result.votes["document", "code", "probability"].rows():
        bands.setdefault(min(int(10 * probability), 9), []).append(
            (probability, code in truth[name])
        )
    expected = np.array([np.mean(bands[band], axis=0) for band in sorted(bands)])
    assert result.calibration["probability", "true_share"].to_numpy() == approx(expected)


def test_a_rule_sends_the_most_disputed_documents_to_review_first():
    review = analysed(written("a|a|a", "ab|c|d", "ab|a|a")).review
    assert review["document"].to_list() == ["d001", "d002", "d000"]
    assert review["expected_errors"].to_list() == approx([4 / 3, 1 / 3, 0])
    assert review["doubtful_code"].to_list()[1:] == ["b", None]


def test_a_truth_adds_the_errors_that_a_review_would_find():
    truth = {"d000": "ab", "d001": "c"}
    assert analysed(written("a|a|a", "ab|a|a", "|b|"), truth).review["errors"].to_list() == [
        2,
        None,
        1,
    ]


def test_chexpert():
    folder = shared("data/codings/chexpert")
    result = analysed(folder / "codings.csv", folder / "truth.csv")
    modes = by(result.modes, "mode")
    assert modes["single"]["hit_rate"] == approx(0.779, abs=0.0005)
    assert modes["union-2"]["hit_rate"] == approx(0.907, abs=0.0005)
    assert result.scores["f1"][:2].to_list() == approx([0.814, 0.747], abs=0.0005)
