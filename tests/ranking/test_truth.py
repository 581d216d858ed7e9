"""The ranking paper's Table 1 and Figures 1, 2 and 5."""

import numpy as np
import polars as pl
import pytest
from ranking.panels import METHODS, answers, column, rank, simulated, truth
from scipy import stats
from shared_data import shared

import rejudge

QUESTIONS, JUDGES, ITEMS = 3, 12, 8


def reversed_pairs(estimate, true):
    ordered = true[..., :, None] < true[..., None, :]
    wrong = (1 + np.sign(estimate[..., :, None] - estimate[..., None, :])) / 2
    return (ordered * wrong).sum(axis=(-1, -2))


@pytest.fixture(scope="module")
def study():
    noise = np.linspace(0.3, 2.5, JUDGES)
    frame, true = simulated(np.random.default_rng(0), noise, questions=QUESTIONS, items=ITEMS)
    first, second = np.moveaxis(frame["rank"].to_numpy().reshape(QUESTIONS, JUDGES, 2, -1), 2, 0)
    known = true["rank"].to_numpy().reshape(QUESTIONS, 1, -1)
    said = {"first": first, "second": second, "combined": first + second}
    errors = {name: reversed_pairs(place, known) for name, place in said.items()}
    errors["self"] = reversed_pairs(first, second)
    errors["borda"] = reversed_pairs((first + second).sum(axis=1), known[:, 0])
    return rank(frame, truth=true, compare="weighted-borda"), errors


def test_table_1(study):
    result, errors = study
    for name in ("first", "second", "combined"):
        means, medians = errors[name].mean(axis=1), np.median(errors[name], axis=1)
        assert result.repeats[name].to_list() == pytest.approx([means.mean(), *means])
        assert result.repeats[f"{name}_median"].to_list() == pytest.approx(
            [medians.mean(), *medians]
        )


def test_paired_tests_take_judges_as_the_sample(study):
    result, errors = study
    assert result.repeat_tests.height == 3 * (1 + QUESTIONS)
    for row in result.repeat_tests.iter_rows(named=True):
        sides = [errors[name] for name in row["comparison"].split(" - ")]
        where = row["question"]
        test = stats.ttest_rel(*(e.mean(axis=0) if where is None else e[int(where)] for e in sides))
        assert (row["t"], row["df"], row["p_value"]) == pytest.approx((test[0], test.df, test[1]))
        interval = row["difference_low"], row["difference_high"]
        assert interval == pytest.approx(tuple(test.confidence_interval()))


def test_figure_1_overall_and_by_question(study):
    result, errors = study
    assert result.consistency.height == 2 * (1 + QUESTIONS)
    for row in result.consistency.iter_rows(named=True):
        where = slice(None) if row["question"] is None else int(row["question"])
        found = stats.pearsonr(errors["self"][where].ravel(), errors[row["answer"]][where].ravel())
        assert row["correlation"] == pytest.approx(found.statistic)
        assert row["correlation_low"] <= found.confidence_interval().low + 1e-9


def test_the_overall_correlations_interval_covers():
    random, runs = np.random.default_rng(0), 60

    def overall(judges):
        frame, true = simulated(random, 1.2 * random.gamma(3, 1 / 3, judges), questions=8, items=6)
        return rank(frame, truth=true, compare="none").consistency[0]

    found = pl.concat(overall(15) for _ in range(runs))
    true = found["correlation"].mean()
    covered = ((found["correlation_low"] <= true) & (true <= found["correlation_high"])).mean()
    assert covered > 0.95 - 3 * np.sqrt(0.95 * 0.05 / runs)


def test_figure_2(study):
    result, errors = study
    judge = (errors["first"] + errors["second"]).mean(axis=1) / 2
    for method, expected in {"borda": errors["borda"], "average-judge": judge}.items():
        assert result.methods.filter(method=method)["distance"].to_list() == pytest.approx(expected)
        assert column(result.accuracy, "share", "method")[method] == pytest.approx(
            expected.mean() / 28
        )
    assert set(result.methods["pairs"]) == {28}


def test_the_interval_of_a_methods_error_covers():
    frame, true = simulated(
        np.random.default_rng(0), np.ones(3), questions=1000, items=15, repeats=1
    )
    found = rank(frame, truth=true, compare="none").methods.filter(method="borda")
    true = found["distance"].mean()
    covered = ((found["distance_low"] <= true) & (true <= found["distance_high"])).mean()
    assert covered > 0.95 - 3 * np.sqrt(0.95 * 0.05 / 1000)


def test_a_tie_counts_a_half_in_the_estimate_and_nothing_in_the_truth():
    result = rank(answers(one="a=bcd"), truth=truth("abd=c"), compare="none")
    assert result.methods.select("distance", "pairs").row(0) == (0.5, 5)


def test_the_truth_never_reaches_the_estimate():
    frame, true = simulated(np.random.default_rng(0), np.ones(4), questions=2, items=5)
    scored = rank(frame, "hierarchical", truth=true, compare="none")
    assert scored.consensus.equals(rank(frame, "hierarchical").consensus)


def test_a_bias_that_all_judges_share_shows_as_missed_true_ranks():
    frame = answers(**dict.fromkeys("pqrstuvw", "abcde abcde"))
    result = rank(frame, "hierarchical", truth=truth("edcba"), compare="none", opinion=True)
    assert result.accuracy["coverage"][0] == pytest.approx(1 / 5)
    assert any("hold only 20% of the true ranks" in finding for finding in result.findings)


def test_methods_that_are_left_out_say_why():
    frame, true = simulated(np.random.default_rng(0), np.ones(3), questions=1, items=60, repeats=1)
    notes = column(rank(frame, truth=true).accuracy, "note", "method")
    assert "--compare thurstone adds it" in notes["thurstone"]
    assert "same as borda" in notes["weighted-borda"]


def test_a_leaderboard_runs_no_sampler_unasked():
    frame, true = simulated(np.random.default_rng(0), np.ones(3), questions=4, items=3)
    assert "thurstone" not in rank(frame, truth=true, leaderboard=True).methods["method"]


def test_borda_on_the_knowledge_questions():
    folder = shared("data/rankings/knowledge")
    result = rank(folder / "rankings.csv", truth=folder / "truth.csv", compare="none")
    assert result.methods.filter(method="borda")["distance"].sum() == 177.5


def test_the_potatoes_give_every_analysis():
    folder = shared("data/rankings/potato")
    result = rejudge.rank(folder / "rankings.csv", truth=folder / "truth.csv", quiet=True)
    distance = column(result.methods, "distance", "method")
    assert set(distance) >= {*METHODS, "average-judge"}
    assert distance["borda"] == 2
    assert max(distance, key=distance.get) == "average-judge"
    assert result.repeat_tests["p_value"].count() == 6
    assert result.consistency["correlation_low"].count() == 4
    assert result.answers.height == 12
