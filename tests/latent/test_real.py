"""The targets on real codings, with one set of defaults and no truth."""

from functools import cache

import numpy as np
import pytest
from latent.panels import code, f1
from shared_data import shared

BEST_PEER_RULE = {"sonyc": 0.602, "chexpert": 0.814, "ecg": 0.908, "affect": 0.587}
LABELS = ("bird", "cf", "dog", "ms", "product", "rte", "sp", "web", "zc_in")


@cache
def scored(name):
    folder = shared(f"data/{'single' if name in LABELS else 'codings'}/{name}")
    return code(folder / "codings.csv", truth=folder / "truth.csv")


def test_sets_of_codes():
    scores = {name: f1(scored(name)) for name in BEST_PEER_RULE}
    assert np.mean(list(scores.values())) >= 0.740
    assert all(scores[name] >= peer - 0.01 for name, peer in BEST_PEER_RULE.items())


def test_single_labels():
    assert np.mean([scored(name).scores["accuracy"][0] for name in LABELS]) >= 0.860


@pytest.mark.parametrize(("name", "lift"), [("sonyc", 1.5), ("chexpert", 1.5), ("ecg", 6)])
def test_the_top_of_the_review_holds_the_errors(name, lift):
    errors = scored(name).review["errors"].drop_nulls()
    assert errors[: len(errors) // 10].mean() >= lift * errors.mean()


@pytest.mark.parametrize("name", [*BEST_PEER_RULE, *LABELS])
def test_the_fit_settles(name):
    assert scored(name).diagnostics["converged"]
