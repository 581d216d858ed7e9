"""From a model's draws to rank intervals and probabilities."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from ranking.panels import MODELS, rank, simulated

from rejudge._rankings.models.fit import Fit
from rejudge._rankings.options import RankOptions


@pytest.mark.parametrize("items", [7, 60])
def test_the_tables_summarise_the_draws(items, monkeypatch):
    random = np.random.default_rng(0)
    score = random.normal(size=items)
    draws = score + 0.5 * random.normal(size=(999, items))
    monkeypatch.setattr(RankOptions, "fit", lambda *_: Fit(score, draws=lambda _: draws))
    frame, _ = simulated(random, [1.0], questions=1, items=items)
    result = rank(frame, "hierarchical", top=2, level=0.8)
    place = (-draws).argsort(1).argsort(1) + 1
    found = result.consensus.sort("item")
    low, high = np.quantile(place, [0.1, 0.9], axis=0, method="inverted_cdf")
    assert found["rank_low"].to_list() == np.minimum(low, found["rank"].to_numpy()).tolist()
    assert found["rank_high"].to_list() == np.maximum(high, found["rank"].to_numpy()).tolist()
    assert found["probability_first"].to_list() == pytest.approx((place == 1).mean(axis=0))
    assert found["probability_top"].to_list() == pytest.approx((place <= 2).mean(axis=0))
    by_item = dict(zip(found["item"], draws.T, strict=True))
    assert result.precedence.height == (21 if items == 7 else 10 * items - 55)
    for item, other, probability in result.precedence.select("item", "other", "probability").rows():
        assert probability == pytest.approx((by_item[item] > by_item[other]).mean())


@pytest.mark.parametrize("method", MODELS)
def test_each_models_probabilities_add_up(method):
    frame, _ = simulated(np.random.default_rng(0), np.ones(4), questions=2, items=5)
    result = rank(frame, method)
    sums = result.consensus.drop("item", "note").group_by("question").sum()
    assert sums["probability_first"].to_list() == pytest.approx([1, 1])
    assert sums["probability_top"].to_list() == pytest.approx([3, 3])
    assert result.precedence["probability"].min() > 0.4


def test_score_intervals_cover_where_the_scale_is_known():
    random, shape = np.random.default_rng(0), (100, 20, 6)
    merit = random.normal(size=(100, 1, 6))
    place = (-merit - random.gumbel(size=shape)).argsort(-1).argsort(-1).ravel() + 1
    question, judge, item = np.indices(shape).reshape(3, -1)
    frame = pl.DataFrame({"question": question + 100, "judge": judge, "item": item, "rank": place})
    found = rank(frame, "plackett-luce", opinion=True).consensus.sort("question", "item")
    true = pl.Series((merit - merit.mean(axis=2, keepdims=True)).ravel())
    covered = ((found["score_low"] <= true) & (true <= found["score_high"])).mean()
    assert covered == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / 500))


def test_threads_change_nothing(monkeypatch):
    frame, _ = simulated(np.random.default_rng(0), np.ones(3), questions=30, items=40, repeats=1)

    def tables(threads):
        monkeypatch.setenv("REJUDGE_THREADS", threads)
        return dict(rank(frame, "plackett-luce", leaderboard=True).tables)

    one, two = tables("1"), tables("2")
    assert all(one[name].equals(two[name]) for name in one)


@pytest.mark.parametrize("opinion", [False, True])
def test_the_closed_form_for_two_items_agrees_with_the_draws(opinion, monkeypatch):
    frame, _ = simulated(np.random.default_rng(0), np.ones(3), questions=40, items=2)
    exact, fit = rank(frame, "hierarchical", opinion=opinion, top=1), RankOptions.fit
    monkeypatch.setattr(RankOptions, "fit", lambda *given: replace(fit(*given), gaps=None))
    drawn = rank(frame, "hierarchical", opinion=opinion, top=1)
    for name in ("probability_first", "probability_top", "score_low", "score_high"):
        close = pytest.approx(drawn.consensus[name].to_list(), abs=0.1 if "score" in name else 0.02)
        assert exact.consensus[name].to_list() == close
    for name in ("rank_low", "rank_high", "panel_rank_low", "panel_rank_high"):
        assert (exact.consensus[name] == drawn.consensus[name]).mean() > 0.9
    chance = drawn.precedence["probability"].to_list()
    assert exact.precedence["probability"].to_list() == pytest.approx(chance, abs=0.02)
