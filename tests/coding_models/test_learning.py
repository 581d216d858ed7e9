"""Fitting to a partial truth, and scoring that fit fairly."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from coding_models.panels import (
    MODELS,
    World,
    arrays,
    code,
    f1,
    fit,
    merged,
    score,
    truth_of,
    written,
)

from rejudge._codings.models.registry import METHODS
from rejudge._codings.models.validation import advice
from rejudge._stats.fitted import FitOptions

kinds = pytest.mark.parametrize("single", [True, False])


def first(truth, count):
    return truth.filter(pl.col("document").str.slice(1).cast(int) < count)


@pytest.mark.parametrize("method", MODELS)
@pytest.mark.parametrize("documents", [["a|a|a", "b|b|b", "a|a|b"], ["ab|ab|a", "b|b|b", "||"]])
def test_a_known_document_gets_its_truth_even_if_nobody_gave_it(documents, method):
    truth = pl.DataFrame({"document": ["d0"], "code": ["z"]})
    result = code(written(*documents * 5), truth=truth, learn=True, method=method)
    assert merged(result)["d0"] == "z"
    assert merged(result)["d1"] == "b"
    assert result.review.filter(document="d0")["expected_errors"].item() == 0


@kinds
def test_the_truth_shows_which_of_two_judges_to_trust(single):
    world = World.of(1000, single=single)
    codings = pl.concat(
        [world.rows("p", world.look(0.95, 0.01)), world.rows("q", world.look(0.6, 0.2))]
    )
    taught = code(codings, truth=first(world.truth, 100), learn=True)
    answer = taught.merged.select("document", "code", judge=pl.lit("merged"))
    assert f1(code(answer, truth=world.truth)) > 0.93
    assert taught.judges["estimated_hit_rate"].to_list() == pytest.approx([0.95, 0.6], abs=0.07)


def test_the_truth_corrects_an_error_that_all_judges_share():
    world = World.of(600, single=False)
    codings, true = world.judged(0.9, 0.9, 0.9), world.true.copy()
    true[:, 0] = False
    truth = World(true, False, world.random).truth
    plain, taught = (code(codings, truth=first(truth, 150), learn=learn) for learn in (False, True))
    assert f1(taught) > f1(plain) + 0.03


@kinds
@pytest.mark.parametrize("method", MODELS)
def test_scores_never_see_their_own_truth(single, method):
    codings = World.of(300, single=single).judged(0.8, 0.8, 0.8)
    unrelated = World.of(300, single=single, seed=1).truth
    result = code(codings, truth=unrelated, learn=True, method=method)
    # Chance is a fifth for labels, and at most a quarter for the precision of sets.
    assert np.nan_to_num(result.scores["precision"].fill_null(0)[0]) < 0.36


def test_one_judge_and_a_truth_give_probabilities():
    world = World.of(600, single=True)
    result = code(world.judged(0.8), truth=first(world.truth, 300), learn=True)
    doubtful = result.merged.filter(pl.col("probability") < 1)["probability"]
    assert doubtful.mean() == pytest.approx(0.8, abs=3 * np.sqrt(0.16 / 300))


def one_expert(single, documents=600):
    """Six judges share a wrong view of a third of the documents. The last does not."""
    world, lure = (World.of(documents, single=single, codes=3, seed=seed) for seed in (0, 1))
    lure.true = np.where(world.random.random((documents, 1)) < 0.4, lure.true, world.true)
    return world, world.panel([*(lure.look(0.9) for _ in range(6)), world.look(0.95, 0.02)])


@kinds
def test_the_answer_follows_one_judge_who_beats_the_panel(single):
    world, codings = one_expert(single)
    told = replace(truth_of(world, codings), known=np.arange(600) < 100)
    plain, taught = fit(codings), fit(codings, learn=told)
    assert score(plain, world) < 0.8
    assert score(taught, world) > 0.93
    assert taught.diagnostics["follows"]["judge"] == "j006"
    measured = taught.diagnostics["shared_error"]
    assert measured["errors"] > 2 * measured["expected_errors"]


@kinds
def test_advice_names_what_would_clearly_do_better_and_nothing_else(single):
    def advised(world, codings):
        truth = truth_of(world, codings)
        return advice(
            METHODS["hierarchical"].fit, arrays(codings), FitOptions(), truth, fit(codings)
        )

    found = advised(*one_expert(single, 150))
    assert found["judge"]["judge"] == "j006"
    assert found["learn"]["errors"] < found["learn"]["merged_errors"]
    world = World.of(150, single=single)
    assert advised(world, world.panel(map(world.look, [0.8] * 5))) == {"learn": None, "judge": None}


def test_a_true_label_that_no_judge_uses_lowers_every_probability():
    world = World.of(400, single=True, codes=3)
    seen = World(np.where(world.true[:, 2:], [True, False], world.true[:, :2]), True, world.random)
    result = code(seen.judged(0.95, 0.95, 0.95), truth=first(world.truth, 200), learn=True)
    doubtful = result.merged.filter(pl.col("probability") < 1)["probability"]
    assert doubtful.mean() == pytest.approx(2 / 3, abs=3 * np.sqrt(2 / 9 / 200))


def test_five_known_documents_hardly_tilt_the_labels():
    world = World.of(400, single=True, codes=2)
    panel = world.panel([world.look(0.75) for _ in range(7)])
    truth = truth_of(world, panel)
    alike = np.isin(np.arange(400), np.flatnonzero(world.true[:, 0])[:5])
    assert (
        score(fit(panel, learn=replace(truth, known=alike)), world)
        > score(fit(panel), world) - 0.03
    )
