"""With no truth beyond the judges, the answer is what most of their population would choose."""

import numpy as np
import polars as pl
import pytest
from coding_models.panels import World, code, fit, written

kinds = pytest.mark.parametrize("single", [True, False])


@pytest.mark.parametrize(
    ("single", "codes", "judges", "spread"),
    [(True, 2, 5, 0.3), (True, 2, 60, 10), (True, 4, 9, 1), (False, 4, 7, 0.5)],
)
def test_the_probability_is_that_of_the_populations_first_choice(single, codes, judges, spread):
    random = np.random.default_rng(0)
    if single:
        shares = random.dirichlet(np.full(codes, spread), 1500)
        answers = random.multinomial(1, shares, (judges, 1500)) > 0
        favoured = shares == shares.max(axis=1, keepdims=True)
    else:
        shares = random.beta(spread, spread, (1500, codes))
        answers, favoured = random.random((judges, *shares.shape)) < shares, shares > 0.5
    merge = fit(World(favoured, single, random).panel(answers), opinion=True)
    chance, true = merge.probability, favoured[merge.document, merge.code]
    band = np.minimum(chance * 5, 4).astype(int)
    assert np.abs(np.bincount(band, chance - true)).sum() / len(chance) < 0.03


@kinds
def test_every_judge_has_one_vote(single):
    world = World.of(200, single=single)
    bloc = world.guess()
    codings = world.panel([world.look(0.95), world.look(0.9), world.look(0.3), *[bloc] * 4])
    result = code(codings, opinion=True)
    assert result.merged["code"].equals(code(codings, method="majority").merged["code"])
    assert result.judges["family"].n_unique() == 7
    assert result.votes["probability"].equals(result.votes["panel_probability"], check_names=False)


def test_a_narrow_vote_is_open_however_united_the_others_were():
    narrow, united = "|".join("a" * 11 + "b" * 10), ["|".join(label * 21) for label in "ab" * 20]
    merged = code(written(narrow, *united), opinion=True).merged
    assert merged.filter(document="d0").select("code", pl.col("probability") < 0.6).rows() == [
        ("a", True)
    ]
    assert merged.filter(pl.col("document") != "d0")["probability"].min() > 0.999


def test_a_tie_on_one_code_does_not_hide_a_documents_other_codes():
    world = World.of(60, single=False)
    result = code(world.panel([world.look(0.8) for _ in range(4)]), opinion=True)
    assert result.merged["tied"].any()
    assert f"of the {result.merged['code'].count()} codes" in " ".join(result.findings)
