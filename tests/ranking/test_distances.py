"""Kendall's distances, Borda's count and Kendall's W, against their definitions."""

from collections import defaultdict
from itertools import permutations, product

import numpy as np
import polars as pl
import pytest
from ranking.panels import (
    answers,
    column,
    kendall,
    ragged,
    rank,
    repeat_weights,
    simulated,
    verdicts,
)
from scipy import stats

from rejudge._rankings import distances


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("steps", [0, 10**6], ids=["two by two", "through tallies"])
def test_distances_match_a_count_of_every_pair(seed, steps, monkeypatch):
    monkeypatch.setattr(distances, "_STEPS_PER_SORTED_ROW", steps)
    random = np.random.default_rng(seed)
    frame = ragged(random)
    true = frame.select("question", "item").unique().sort("question", "item")[1:]
    true = true.with_columns(rank=random.integers(1, 6, true.height))
    said, known = verdicts(frame), verdicts(true.with_columns(judge=0, repeat=1))
    sums = defaultdict(lambda: np.zeros(2))
    for (question, judge), own in said.items():
        ordered = {pair: verdict for pair, verdict in known[question, 0][0].items() if verdict}
        for one, other in permutations(own, 2):
            sums[judge, "self_distance"] += kendall(one, other)
        for one, weight in zip(own, repeat_weights(own), strict=True):
            sums[judge, "truth_distance"] += weight * kendall(one, ordered)
            for theirs in (v for (q, j), v in said.items() if q == question and j != judge):
                for other, share in zip(theirs, repeat_weights(theirs), strict=True):
                    sums[judge, "peer_distance"] += weight * share * kendall(one, other)
    judges = rank(frame, truth=true, compare="none", unranked="unseen").judges
    for (judge, name), (distance, pairs) in sums.items():
        expected = pytest.approx(distance / pairs) if pairs else None
        assert column(judges, name, "judge")[judge] == expected


def test_an_undefined_distance_has_its_reason():
    judge = rank(answers(one="abc")).judges.row(0, named=True)
    assert (judge["self_distance"], judge["peer_distance"]) == (None, None)
    assert "no repeats" in judge["note"]
    assert "no other judge" in judge["note"]


@pytest.mark.parametrize("method", ["borda", "weighted-borda"])
def test_borda_follows_the_paper(method):
    frame, _ = simulated(np.random.default_rng(0), np.linspace(0.3, 2, 8), questions=1)
    place = frame["rank"].to_numpy().reshape(8, 2, 10)
    tau = np.array([(1 - stats.kendalltau(*own).statistic) / 2 * 45 for own in place])
    weight = 1 / (tau + 1) if method == "weighted-borda" else np.ones(8)
    points = np.average(place.mean(axis=1), axis=0, weights=weight)
    result = rank(frame, method)
    assert result.consensus.sort("item")["score"].to_list() == pytest.approx((10 - points) / 9)
    assert result.judges["weight"].to_list() == pytest.approx(weight)


def test_weights_use_the_mean_count_and_the_median_for_a_judge_without_repeats():
    frame = answers(p="abc abc", q="abc bac", r="abc abc cba", s="abc")
    result = rank(frame, "weighted-borda")
    assert result.judges["weight"].to_list() == pytest.approx([1, 1 / 2, 1 / 3, 1 / 2])
    assert any("no repeat from 's'" in warning for warning in result.warnings)


def test_kendalls_w_matches_friedmans_test_with_ties():
    place = np.random.default_rng(0).integers(1, 5, (7, 6)) + np.arange(6) // 2
    rows = [(judge, item, int(place[judge, item])) for judge, item in product(range(7), range(6))]
    question = rank(pl.DataFrame(rows, ["judge", "item", "rank"], orient="row")).questions
    friedman = stats.friedmanchisquare(*place.T)
    assert question["kendall_w"][0] == pytest.approx(friedman.statistic / (7 * 5))
    assert question["p_value"][0] == pytest.approx(friedman.pvalue)


@pytest.mark.parametrize("judges", [5, 20])
def test_the_interval_of_w_covers(judges):
    runs, merit = 2000, np.linspace(-1.5, 1.5, 8)
    seen = merit + np.random.default_rng(0).normal(size=(runs, judges, 8))
    question, judge, item = np.indices(seen.shape).reshape(3, -1)
    place = seen.argsort(-1).argsort(-1).ravel() + 1
    frame = pl.DataFrame({"question": question, "judge": judge, "item": item, "rank": place})
    found = rank(frame).questions
    true = found["kendall_w"].mean()
    covered = ((found["kendall_w_low"] <= true) & (true <= found["kendall_w_high"])).mean()
    assert 0.95 - 3 * np.sqrt(0.05 * 0.95 / runs) < covered < 0.995
