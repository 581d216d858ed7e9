"""`--opinion`, on samples from populations whose tastes are known."""

import numpy as np
import polars as pl
import pytest
from hierarchical.studies import ahead, fit, rank_coverage, ranked, share_reversed, written

import rejudge


def people(random, count, tastes, spreads, minority=0.3):
    """Values shaped (people, 1, items). The minority has the second taste and spread."""
    group = (random.random(count) < minority).astype(int)
    noise = random.normal(size=(count, tastes.shape[1]))
    return (tastes[group] + np.array(spreads)[group, None] * noise)[:, None]


def mean_ranks(values):
    return values.argsort().argsort().mean(axis=0)


@pytest.mark.parametrize("spreads", [(0.3, 1.0), (1.0, 0.0)], ids=["loose", "like-minded"])
def test_the_order_is_the_populations_whatever_its_minority(spreads):
    errors, held = [], []
    for seed in range(5):
        random = np.random.default_rng(seed)
        tastes = random.normal(size=(2, 8))
        population = mean_ranks(people(random, 5000, tastes, spreads))
        frame = ranked(people(random, 150, tastes, spreads))
        poll, weighed = fit(frame, opinion=True), fit(frame)
        errors.append([share_reversed(each.score, population) for each in (poll, weighed)])
        held.append(rank_coverage(poll, population))
    poll, weighed = np.mean(errors, axis=0)
    assert poll < min(0.1, weighed / 2)
    assert np.mean(held) > 0.9


def test_like_minded_voters_each_count():
    judges = {f"a{n}": "abcdefgh" for n in range(4)}
    judges |= dict(zip("stuvwx", ["hcfadgbe", "gdahebfc", "ebhcgafd"] * 2, strict=True))
    result = rejudge.rank(written(**judges), opinion=True, quiet=True)
    assert result.judges["weight"].to_list() == [1] * 10
    assert result.judges["family"].n_unique() == result.diagnostics["independent_judges"] == 10
    assert not result.diagnostics["families"]


def test_repeats_are_one_vote_however_steady():
    score = fit(written(x="abc abc abc abc", y="cba"), opinion=True).score
    assert score[0] == score[2]


def test_a_divisive_pair_is_as_unsure_as_the_head_count():
    # Everyone puts a and b at opposite ends, and the rest nearly alike. 108 of 200 prefer a.
    random = np.random.default_rng(0)
    values = np.linspace(1, -1, 10) + 0.2 * random.normal(size=(200, 1, 10))
    values[:, 0, :2] = np.where(np.arange(200) < 108, 9, -9)[:, None] * [1, -1]
    chance = ahead(fit(ranked(values), opinion=True).draws(0))[0, 1]
    # The beta posterior of the share gives 0.87.
    assert chance == pytest.approx(0.87, abs=0.05)


def test_camps_are_named_and_a_clear_majority_is_clear():
    judges = {f"a{n}": "abcde" for n in range(70)} | {f"b{n}": "edcba" for n in range(30)}
    result = rejudge.rank(written(**judges), opinion=True, quiet=True)
    orders = result.camps.group_by("judges").agg(pl.col("item").sort_by("rank").str.join())
    assert sorted(orders.rows()) == [(30, "edcba"), (70, "abcde")]
    assert result.consensus["item"].to_list() == list("abcde")
    assert result.consensus["probability_first"][0] > 0.9


def test_the_order_shown_is_still_taken_out():
    # Most people see a first, and all favour what they see first.
    random = np.random.default_rng(0)
    shown = np.where(np.arange(400)[:, None] < 320, [1, 2, 3], [3, 2, 1])
    values = np.array([0, 0.3, 0.6]) - shown + random.normal(size=shown.shape)
    frame = ranked(values[:, None]).with_columns(shown=shown.ravel())
    assert fit(frame, opinion=True).score.argsort().tolist() == [0, 1, 2]
