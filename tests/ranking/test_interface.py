"""What every method offers, and the options that reach it."""

from dataclasses import replace

import numpy as np
import pytest
from ranking.panels import rank, simulated

import rejudge
from rejudge._rankings.models.fit import Fit
from rejudge._rankings.models.registry import METHODS, RankMethod
from rejudge._rankings.read import load_rankings
from rejudge._stats.fitted import FitOptions


@pytest.fixture(scope="module")
def study():
    return simulated(np.random.default_rng(0), [0.2, 0.5, 0.5, 3.0], questions=3, items=6)


@pytest.mark.parametrize("method", METHODS)
def test_the_model_that_ran_is_named(method, study):
    assert rank(study[0], method).diagnostics["model"].startswith(method)


@pytest.mark.parametrize("method", ["thurstone", "plackett-luce"])
def test_a_model_estimates_predicts_and_restarts(method, study):
    rankings = load_rankings(study[0])
    fit = METHODS[method].fit(rankings, FitOptions(opinion=True))
    estimates = fit.estimates()
    assert estimates.value == pytest.approx(fit.score)
    assert estimates.variance[6:12] == pytest.approx(fit.draws(1).var(axis=0))
    order = np.argsort(-fit.score.reshape(3, 6), axis=1) + np.array([[0], [6], [12]])
    pairs = order[::-1][:, [0, -1]]
    new, sharp, noisy = (fit.predict(np.full(3, judge), pairs) for judge in (-1, 0, 3))
    assert (new > 0.5).all()
    assert fit.predict(np.full(3, -1), pairs[:, ::-1]) == pytest.approx(1 - new)
    assert (sharp > noisy).all() if method == "thurstone" else (sharp == noisy).all()
    again = METHODS[method].fit(rankings, FitOptions(opinion=True, warm_start=fit.warm_start))
    # The sampler stops at 400 effective draws, so each mean is within 1 / 20 of a deviation.
    error = 4 * np.sqrt(2 / 400) * estimates.standard_error if method == "thurstone" else 1e-6
    assert (np.abs(again.score - fit.score) < error).all()


def test_the_panels_ranks_come_from_its_own_draws(study, monkeypatch):
    score, noise = np.tile(np.arange(6.0), 3), np.random.default_rng(0).normal(size=(500, 6))
    fit = Fit(score, draws=lambda _: score[:6] + 100 * noise)
    monkeypatch.setattr(RankMethod, "fit", lambda *_: fit)
    found = rank(study[0], "hierarchical").consensus
    assert found.select("panel_rank_low", "panel_rank_high").unique().rows() == [(1, 6)]
    fit = replace(fit, panel_draws=lambda _: score[:6] + noise / 100)
    found = rank(study[0], "hierarchical").consensus
    assert found.select("rank_low", "rank_high").unique().rows() == [(1, 6)]
    assert found["panel_rank_low"].to_list() == found["panel_rank_high"].to_list()


def test_opinion_reaches_the_method(study, monkeypatch):
    monkeypatch.setattr(
        RankMethod, "fit", lambda _, __, given: Fit(np.full(18, 1.0 * given.opinion))
    )
    assert rank(study[0], "borda", opinion=True).consensus["score"].min() == 1
    assert rank(study[0], "borda").consensus["score"].max() == 0


def test_learning_needs_a_truth_and_a_method_that_learns(study):
    frame, truth = study
    with pytest.raises(rejudge.InputError, match="Give --truth"):
        rank(frame, "hierarchical", learn=True)
    with pytest.raises(rejudge.InputError, match="does not apply to borda"):
        rank(frame, "borda", truth=truth, learn=True)
    with pytest.raises(rejudge.InputError, match="--opinion"):
        rank(frame, "hierarchical", truth=truth, learn=True, opinion=True)
