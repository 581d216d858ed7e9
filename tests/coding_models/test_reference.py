"""The fast fit against the written model, and the interface that every fitted model has."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from coding_models import reference
from coding_models.panels import MODELS, World, arrays, fit

from rejudge._codings.models import blocks
from rejudge._codings.models.hierarchical.families import correlations
from rejudge._codings.models.hierarchical.priors import PRIORS
from rejudge._codings.read import load_code_truth
from rejudge._runtime.resident import Resident

kinds = pytest.mark.parametrize("single", [True, False])


@pytest.mark.parametrize("copies", [0, 2])
def test_single_labels_follow_the_equations(copies):
    world = World.of(200, single=True, codes=3)
    answers = [world.look(hit) for hit in (0.55, 0.7, 0.8, 0.9)]
    answers += answers[:1] * copies
    merge = fit(world.panel(answers))
    weight = np.array([1 / (1 + copies), 1, 1, 1] + [1 / (1 + copies)] * copies)
    panel = reference.single_labels(np.argmax(answers, axis=2).T, 3, weight, PRIORS)
    place = merge.document, merge.code
    # The fit stops when no log-rate moves by 0.002.
    assert merge.panel_probability == pytest.approx(panel[place], abs=0.004)
    assert merge.probability == pytest.approx(
        reference.about_truth(panel, 4, PRIORS)[place], abs=0.004
    )


def test_sets_are_at_the_mode_of_the_written_posterior():
    world = World.of(120, single=False, codes=3)
    answers = [world.look(hit, 0.08) for hit in (0.6, 0.75, 0.8, 0.9)]
    merge, chosen = fit(world.panel(answers)), np.stack(answers, axis=1)
    judge_sds = np.exp(merge.warm_start["own"][1][:-3].reshape(2, -1)[:, 2])
    panel = reference.sets(chosen, judge_sds, PRIORS)
    place, truth = (
        (merge.document, merge.code),
        reference.about_truth(panel, 4, PRIORS, chosen.mean(axis=1)),
    )
    assert merge.panel_probability == pytest.approx(panel[place], abs=0.004)
    assert merge.probability == pytest.approx(truth[place], abs=0.004)


@kinds
def test_the_judges_correlations_are_those_of_their_centred_answers(single):
    world = World.of(80, single=single)
    answers = [world.look(hit) for hit in (0.5, 0.7, 0.9)]
    pairs = correlations(arrays(world.panel(answers)))
    dense = np.corrcoef([(one - one.mean(axis=0)).ravel() for one in answers])
    assert len(pairs.one) == 3
    assert pairs.correlation == pytest.approx(dense[pairs.one, pairs.other])


@kinds
@pytest.mark.parametrize("method", MODELS)
def test_draws_and_estimates_agree_with_the_probabilities(single, method):
    merge = fit(World.of(60, single=single).judged(0.6, 0.7, 0.7), method)
    assert np.array_equal(merge.estimates().value, merge.probability)
    for document in range(10):
        draws, chance = merge.draws(document), merge.probability[merge.document == document]
        assert draws.mean(axis=0) == pytest.approx(chance, abs=4 * np.sqrt(0.25 / len(draws)))
        assert np.array_equal(draws, merge.draws(document))
        assert not single or draws.sum(axis=1).max() == 1
    json.dumps(dict(merge.diagnostics), allow_nan=False)


@kinds
def test_a_judges_next_answer_is_predicted(single):
    world = World.of(1500, single=single, codes=3)
    hits = (0.6, 0.75, 0.8, 0.9)
    merge = fit(world.panel(map(world.look, hits)))
    chosen = np.flatnonzero(merge.selected)
    chances = [merge.predict(np.full(len(chosen), judge), chosen).mean() for judge in (0, -1, 3)]
    again = [world.look(hits[judge])[merge.document, merge.code][chosen].mean() for judge in (0, 3)]
    assert chances == sorted(chances)
    assert chances[::2] == pytest.approx(again, abs=0.07)


@kinds
def test_a_warm_start_reaches_the_same_answer_in_fewer_steps(single):
    codings = World.of(400, single=single).judged(0.6, 0.7, 0.8, 0.8)
    earlier = fit(codings.filter((pl.col("document") != "d0") | (pl.col("judge") != "j0")))
    cold, warm = fit(codings), fit(codings, warm_start=earlier.warm_start)
    assert warm.probability == pytest.approx(cold.probability, abs=0.01)
    assert warm.diagnostics["steps"] < cold.diagnostics["steps"]
    fewer = codings.filter(pl.col("judge") != "j0")
    assert np.array_equal(
        fit(fewer, warm_start=cold.warm_start).probability, fit(fewer).probability
    )


@kinds
def test_many_blocks_give_the_answer_of_one(single, monkeypatch):
    world = World.of(300, single=single)
    answers = [world.look(hit) for hit in np.linspace(0.6, 0.9, 6)]
    seen = world.random.random((6, 300)).argsort(axis=0) < 3
    seen[0] = True
    rows = [
        world.rows(f"j{n}", own).filter(
            pl.col("document").is_in([f"d{d}" for d in some.nonzero()[0]])
        )
        for n, (own, some) in enumerate(zip(answers, seen, strict=True))
    ]
    review = world.rows("r", world.review(answers[0], catches=0.6), reviews="j0")
    codings = pl.concat([*rows, review.filter(pl.col("document") < "d2")])
    whole, counts, summarise = fit(codings), set(), Resident.summarise

    def counted(self, function, arguments):
        counts.add(len(arguments))
        return summarise(self, function, arguments)

    monkeypatch.setattr(Resident, "summarise", counted)
    monkeypatch.setattr(blocks, "_LEAST_BYTES", 5000)
    monkeypatch.setattr(blocks, "_TIMES_EXCHANGED", 0)
    assert fit(codings).probability == pytest.approx(whole.probability, abs=1e-6)
    assert min(counts) > 1


@kinds
def test_a_fit_taught_afterwards_is_the_fit_that_learns(single):
    world = World.of(150, single=single)
    codings = world.judged(0.6, 0.7, 0.9)
    truth = load_code_truth(world.truth, arrays(codings))
    truths = [replace(truth, known=np.arange(150) % 3 == part) for part in range(2)]
    for taught, own in zip(fit(codings).taught(truths), truths, strict=True):
        assert np.array_equal(taught.probability, fit(codings, learn=own).probability)


@kinds
def test_the_scenarios_average_to_the_probabilities(single):
    merge = fit(World.of(100, single=single).judged(0.7, 0.7, 0.8, 0.8))
    probability, unlisted = map(np.array, zip(*merge.scenarios(100, 0), strict=True))
    assert probability.mean(axis=0) == pytest.approx(merge.probability, abs=0.01)
    assert unlisted.mean(axis=0) == pytest.approx(merge.unlisted, abs=0.02)
    assert np.ptp(probability[:, merge.selected].mean(axis=1)) > 0.05
