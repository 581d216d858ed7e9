"""Scores against choix, and against the likelihood written plainly."""

import choix
import numpy as np
import polars as pl
import pytest
from plackett_luce.samples import as_frame, fit, orders, scores
from scipy.optimize import approx_fprime, minimize
from shared_data import shared
from thurstone.frames import by_item, written

import rejudge
from rejudge._rankings.models.plackett_luce import likelihood, model
from rejudge._rankings.models.question import QuestionRankings


@pytest.mark.parametrize(
    ("items", "count", "size"),
    [(6, 40, 6), (12, 200, 4), (8, 300, 2), (3, 9_000, 3), (250, 12_000, 2), (220, 400, 12)],
    ids=["lists", "subsets", "pairs", "many lists", "sparse pairs", "sparse lists"],
)
def test_scores_match_choix(items, count, size):
    random = np.random.default_rng(0)
    order = orders(random, random.normal(0, 0.7, items), count, size)
    expected = choix.ilsr_rankings(items, order.tolist(), tol=1e-9)
    assert scores(fit(as_frame(order))) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("judges", [1, 5])
def test_pairs_that_recur_by_chance_match_choix(judges):
    random = np.random.default_rng(0)
    order = orders(random, random.normal(size=6), 900, 2)
    result = fit(as_frame(order, random.integers(judges, size=900)))
    assert scores(result) == pytest.approx(choix.ilsr_pairwise(6, order.tolist()), abs=1e-6)


def test_first_choices_match_choix():
    random = np.random.default_rng(0)
    order = orders(random, random.normal(0, 0.5, 5), 200, 5)
    result = fit(as_frame(order).filter(rank=1), unranked="last")
    expected = choix.ilsr_top1(5, [(first, rest) for first, *rest in order.tolist()])
    assert scores(result) == pytest.approx(expected, abs=1e-6)


def test_potatoes_match_choix():
    frame = pl.read_csv(shared("data/rankings/potato/rankings.csv"))
    # Every judge puts the same three first, which leaves no maximum to match.
    frame = frame.filter(~pl.col("item").is_in(["P12", "P13", "P9", "P8"]))
    numbered = frame.sort("judge", "repeat", "rank")["item"].rank("dense").to_numpy() - 1
    expected = choix.ilsr_rankings(16, numbered.reshape(24, 16).tolist(), max_iter=1000)
    assert scores(fit(frame)) == pytest.approx(expected, abs=1e-5)


def plain_log_likelihood(score, rankings):
    """Each ranking is its tiers, and whether the last was left below."""
    total = 0
    for tiers, left_below in rankings:
        strengths = [np.exp(score[tier]).sum() for tier in tiers]
        for place, tier in enumerate(tiers[: len(tiers) - left_below]):
            stages = len(tier) - (place == len(tiers) - 1)
            total += score[tier].mean() * stages
            for stage in range(stages):
                total -= np.log(sum(strengths[place:]) - strengths[place] * stage / len(tier))
    return total


def random_tiers(random, items, longest):
    seen = random.permutation(items)[: random.integers(2, longest + 1)]
    tiers = np.split(seen, np.flatnonzero(random.random(len(seen) - 1) < 0.6) + 1)
    return [sorted(tier) for tier in tiers], len(tiers) > 1 and random.random() < 0.4


def as_panel(items, rankings):
    rows = [
        (item, 1 + sum(map(len, tiers[:place])), left_below and place == len(tiers) - 1)
        for tiers, left_below in rankings
        for place, tier in enumerate(tiers)
        for item in tier
    ]
    item, rank, below = np.array(rows, dtype=np.int32).T.copy()
    start = np.cumsum([0, *(sum(map(len, tiers)) for tiers, _ in rankings)])
    return QuestionRankings(
        items, np.arange(len(rankings), dtype=np.int32), start, item, rank, below > 0
    )


@pytest.mark.parametrize("longest", [2, 6])
def test_derivatives_with_ties_and_items_left_below(longest, monkeypatch):
    monkeypatch.setattr(likelihood, "_LINKS_PER_CALL", 100)
    random = np.random.default_rng(0)
    rankings = [random_tiers(random, 6, longest) for _ in range(40)]
    score, vector = random.normal(size=(2, 6))
    at = likelihood.Likelihood(as_panel(6, rankings), np.ones(40)).derivatives
    slope = at(score)
    information = -approx_fprime(score, lambda moved: at(moved).gradient)
    gradient = approx_fprime(score, lambda moved: plain_log_likelihood(moved, rankings))
    assert slope.gradient == pytest.approx(gradient, abs=1e-4)
    assert slope.diagonal == pytest.approx(information.diagonal(), abs=1e-5)
    assert slope.times(vector) == pytest.approx(information @ vector, abs=1e-5)
    assert slope.matrix() == pytest.approx(information, abs=1e-5)


def test_a_draw_is_half_a_win_each():
    score = by_item(fit(written(one="a b", two="a b", three="ab", four="b a")))
    assert score["a"] - score["b"] == pytest.approx(np.log(2.5 / 1.5))


def test_an_unbeaten_item_gets_the_mode_under_the_prior():
    result = fit(written(one="a b", two="a b", three="b c", four="c b"))
    rankings = [([[0], [1]], False)] * 2 + [([[1], [2]], False), ([[2], [1]], False)]
    best = minimize(lambda s: s @ s / 18 - plain_log_likelihood(s, rankings), np.zeros(3)).x
    assert scores(result) == pytest.approx(best, abs=1e-3)
    assert by_item(result, "rank")["a"] == 1
    assert any("never lost" in warning for warning in result.warnings)


@pytest.mark.parametrize(("items", "judges"), [(2, 1), (5, 2_000), (300, 40)])
def test_unanimous_judges_get_finite_scores_in_their_order(items, judges):
    result = fit(as_frame(np.tile(np.arange(items), (judges, 1))))
    assert np.isfinite(scores(result)).all() and (np.diff(scores(result)) < 0).all()
    assert result.consensus["rank_low"][0] == 1


def test_scores_too_far_apart_to_compute_are_held_in():
    order = np.tile(np.arange(150), (400, 1))
    order[0, :148], order[1, 1:149] = np.arange(148) ^ 1, (np.arange(148) ^ 1) + 1
    order[2, -2:] = 149, 148
    result = fit(as_frame(order))
    assert np.isfinite(scores(result)).all() and (np.diff(scores(result)) < 0).all()


@pytest.mark.parametrize("rankings", ["a bc d, d bc a, a d bc", "a b, b c, c a", "abc"])
def test_ties_stay_visible(rankings):
    ranks = by_item(fit(written(one=rankings)), "rank")
    assert ranks["b"] == ranks["c"]


def test_groups_never_compared_are_each_centred():
    score = by_item(fit(written(one="a b, c d", two="a b, c d", three="b a, d c", four="e")))
    half = np.log(2) / 2
    assert score == pytest.approx({"a": half, "b": -half, "c": half, "d": -half, "e": 0})


@pytest.mark.parametrize("others", ["b a", "b a, b c, c a"])
def test_repeats_do_not_outvote_judges(others):
    result = fit(written(one=", ".join(["a b"] * 5), two=others, three=others))
    assert by_item(result)["b"] > by_item(result)["a"]
    assert any("weighted down" in warning for warning in result.warnings)


def test_too_many_items_are_refused(monkeypatch):
    monkeypatch.setattr(model, "MOST_ITEMS", 2)
    with pytest.raises(rejudge.InputError, match="has 3 items"):
        fit(written(one="a b c"))
