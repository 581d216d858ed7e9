"""Rank intervals and probabilities, against a known truth."""

import numpy as np
import polars as pl
import pytest
from plackett_luce.samples import as_frame, fit, orders, scores
from polars.testing import assert_frame_equal
from scipy import stats
from thurstone.frames import written


@pytest.mark.parametrize(
    ("questions", "items", "judges", "each", "size", "spread", "taste"),
    [
        pytest.param(60, 10, 10, 1, 10, 1, 0, id="lists"),
        pytest.param(60, 10, 10, 1, 10, 0.2, 0, id="nearly equal items"),
        pytest.param(60, 10, 10, 4, 10, 1, 1, id="steady tastes, repeated"),
        pytest.param(60, 10, 4, 100, 2, 1, 0.7, id="few judges of many pairs"),
        pytest.param(15, 100, 50, 10, 2, 0.5, 0, id="few pairs for each item"),
    ],
)
def test_intervals_hold_the_truth(questions, items, judges, each, size, spread, taste):
    random = np.random.default_rng(0)
    truth, judge = random.normal(0, spread, (questions, items)), np.repeat(np.arange(judges), each)
    frames = []
    for question, strength in enumerate(truth):
        own = random.normal(strength, taste, (judges, items))[judge]
        frames.append(as_frame(orders(random, own, len(judge), size), judge, question))
    found = fit(pl.concat(frames)).consensus.sort("question", "item")
    true = {"rank": stats.rankdata(-truth, axis=1), "score": truth - truth.mean(1, keepdims=True)}
    # Tastes that the model lacks flatten the scores, though they leave the order.
    for name in ["rank"] if taste else true:
        held = pl.Series(true[name].ravel()).is_between(found[f"{name}_low"], found[f"{name}_high"])
        by_question = held.to_numpy().reshape(truth.shape).mean(axis=1)
        assert by_question.mean() >= 0.95 - 3 * stats.sem(by_question)
    # Intervals that held every rank would cover too.
    assert (found["rank_high"] - found["rank_low"]).mean() < (0.6 if spread == 1 else 0.95) * items


def test_two_items_get_the_binomial_standard_error():
    frame = as_frame(np.array([[0, 1]] * 60 + [[1, 0]] * 44))
    expected = stats.norm.cdf(np.log(60 / 44) / np.sqrt(1 / 60 + 1 / 44))
    error = np.sqrt(expected * (1 - expected) / 4000)
    assert fit(frame).precedence["probability"].item() == pytest.approx(expected, abs=4 * error)


@pytest.mark.parametrize("size", [2, 8])
def test_copied_answers_make_nothing_surer(size):
    random = np.random.default_rng(0)
    order = orders(random, random.normal(0, 0.6, 8), 160 // size, size)
    judge = np.arange(len(order))
    once, copied = fit(as_frame(order)), fit(as_frame(np.tile(order, (10, 1)), np.tile(judge, 10)))
    assert_frame_equal(once.consensus, copied.consensus, abs_tol=1e-3)


def test_a_lone_judges_copies_make_nothing_surer():
    rankings = "a b, b c, c d, d a, a c, b d"
    once, copied = (fit(written(one=", ".join([rankings] * n))).precedence for n in (1, 20))
    assert_frame_equal(once, copied, abs_tol=4 * np.sqrt(0.25 / 4000))


def test_a_thousand_items_are_ranked_with_intervals():
    random = np.random.default_rng(0)
    strength = random.normal(size=1000)
    result = fit(as_frame(orders(random, strength, 1500, 10)))
    found = result.consensus.sort("item")
    assert stats.spearmanr(scores(result), strength).statistic > 0.9
    rank = pl.Series(stats.rankdata(-strength))
    held = rank.is_between(found["rank_low"], found["rank_high"]).mean()
    assert held == pytest.approx(0.95, abs=4 * np.sqrt(0.95 * 0.05 / 1000))
