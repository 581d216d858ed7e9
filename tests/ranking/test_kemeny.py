"""Kemeny's order against every permutation."""

from collections import defaultdict
from itertools import permutations

import numpy as np
import polars as pl
import pytest
from ranking.panels import answers, column, ragged, rank, simulated, verdicts

from rejudge import InputError
from rejudge._rankings.models.kemeny import model
from rejudge._rankings.models.kemeny import search as block_search


def best_orders(frame):
    """The least distance, with one vote a judge on each pair, and the places that reach it."""
    items = sorted(frame["item"].cast(pl.String).unique())
    place = np.array(list(permutations(range(len(items)))))
    distance = np.zeros(len(place))
    for own in verdicts(frame.cast({"item": pl.String})).values():
        said = defaultdict(list)
        for pair, verdict in (entry for ranking in own for entry in ranking.items()):
            said[pair].append(verdict)
        for (a, b), each in said.items():
            before = np.sign(place[:, items.index(b)] - place[:, items.index(a)])
            distance += np.abs(before - np.mean(each)) / 2
    return distance.min(), items, place[distance < distance.min() + 1e-9]


def check(frame):
    result = rank(frame, "kemeny", unranked="unseen")
    least, items, optima = best_orders(frame)
    search = result.kemeny.row(0, named=True)
    assert search["distance"] == pytest.approx(least)
    assert (search["optimal"], search["gap"], search["unique"]) == (True, 0, len(optima) == 1)
    found = np.array([column(result.consensus, "rank")[item] for item in items])
    ahead = found[:, None] < found
    assert (optima[:, :, None] < optima[:, None, :])[:, ahead].all(axis=1).any()
    moved = [column(result.consensus, "note")[item] is not None for item in items]
    if result.consensus["group"].max() == 1:
        assert moved == (np.ptp(optima, axis=0) > 0).tolist()


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("solver", ["enumeration", "highs"])
def test_ragged_rankings(seed, solver, monkeypatch):
    if solver == "highs":
        monkeypatch.setattr(block_search, "MOST_ENUMERATED", 0)
        monkeypatch.setattr(model, "MOST_ENUMERATED", 0)
    check(ragged(np.random.default_rng(seed), questions=1, judges=5, items=7))


@pytest.mark.parametrize("seed", range(6))
def test_eight_items_ranked_at_random(seed):
    random = np.random.default_rng(seed)
    check(simulated(random, np.full(3 + seed, 100), questions=1, items=8, repeats=1)[0])


def test_a_perfect_circle_is_a_tie():
    result = rank(answers(one="abc", two="bca", three="cab"), "kemeny")
    assert result.consensus["rank"].to_list() == [1, 1, 1]
    assert any("equally good" in warning for warning in result.warnings)


def test_the_time_limit_reports_the_gap():
    random = np.random.default_rng(0)
    frame, _ = simulated(random, np.full(5, 100), questions=1, items=80, repeats=1)
    result = rank(frame, "kemeny", time_limit=0.2)
    search = result.kemeny.row(0, named=True)
    assert not search["optimal"]
    assert search["gap"] == pytest.approx(1 - search["bound"] / search["distance"])
    assert result.diagnostics["gap"] == search["gap"] > 0
    assert any("time limit" in warning and "gap" in warning for warning in result.warnings)
    assert result.consensus["rank"].to_list() == list(range(1, 81))


def test_too_many_items_are_refused():
    frame = pl.DataFrame({"judge": "one", "item": range(5001), "rank": range(1, 5002)})
    with pytest.raises(InputError, match="at most 5,000 items"):
        rank(frame, "kemeny")
