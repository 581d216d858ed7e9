import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from rejudge._rankings.read import load_rankings
from rejudge._rankings.tables.separation import Separation, best_worst_scores


def comparisons(places, pairs, random):
    """Six judges follow the model, and the last answers at random."""
    a = random.integers(len(places), size=pairs)
    b = (a + random.integers(1, len(places), size=pairs)) % len(places)
    judge = random.integers(7, size=pairs)
    wins = random.random(pairs) < np.where(judge == 6, 0.5, expit(places[a] - places[b]))
    return pl.DataFrame(
        {"judge": judge, "winner": np.where(wins, a, b), "loser": np.where(wins, b, a)}
    )


def test_separation_and_infit_match_a_plain_fit():
    random = np.random.default_rng(0)
    frame = comparisons(random.normal(0, 1.5, 8), 120, random)
    judge, winner, loser = frame.to_numpy().T

    def loss(t):
        return -log_expit(t[winner] - t[loser]).sum() - 0.3 * (log_expit(t) + log_expit(-t)).sum()

    t = minimize(loss, np.zeros(8), tol=1e-9).x
    p = expit(t[winner] - t[loser])
    error = [1 / (p * (1 - p))[(winner == i) | (loser == i)].sum() for i in range(8)]
    infit = [((1 - p) ** 2)[judge == j].sum() / (p * (1 - p))[judge == j].sum() for j in range(7)]
    found = Separation(load_rankings(frame))
    expected = 1 - np.mean(error) / t.var(ddof=1)
    assert found.questions()["separation_reliability"][0] == pytest.approx(expected, abs=1e-4)
    assert found.judges()["infit"] == pytest.approx(infit, abs=1e-4)


def test_separation_is_the_squared_correlation_with_the_true_places():
    random = np.random.default_rng(1)
    places = random.normal(0, 1.2, 400)
    found = Separation(load_rankings(comparisons(places, 6000, random)))
    by_name = places[np.argsort(np.arange(400).astype(str))]
    squared = np.corrcoef(found._fit[0], by_name)[0, 1] ** 2
    assert found.questions()["separation_reliability"][0] == pytest.approx(squared, abs=0.04)
    assert found.judges()["infit"].argmax() == 6


def test_best_worst_scores_are_net_choices_over_appearances():
    rows = [list("jacdbab"), list("kdcabca")]
    headers = ["judge", "item1", "item2", "item3", "item4", "best", "worst"]
    rankings = load_rankings(pl.DataFrame(rows, headers, orient="row"))
    assert best_worst_scores(rankings)["best_worst"].tolist() == [0, -0.5, 0.5, 0]
