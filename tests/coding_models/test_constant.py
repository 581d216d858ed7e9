"""Judges who give much the same answer whatever the document."""

import numpy as np
import pytest
from coding_models.panels import World, code, fit, score

kinds = pytest.mark.parametrize("single", [True, False])


def stuck(world, varies=0.0):
    fixed = np.arange(world.true.shape[1]) == 0
    return np.where(world.random.random((len(world.true), 1)) < varies, world.guess(), fixed)


@kinds
@pytest.mark.parametrize("varies", [0.0, 0.1])
def test_a_constant_majority_leaves_the_answer_as_it_was(single, varies):
    world = World.of(300, single=single, codes=3)
    honest = [world.look(0.8) for _ in range(3)]
    merge = fit(world.panel(honest + [stuck(world, varies) for _ in range(5)]))
    found = merge.diagnostics["constant_judges"]
    # One who varies a little may follow the others by chance.
    assert min(found["judges"]) >= "j003"
    assert found["size"] >= (4 if varies else 5)
    assert merge.diagnostics["effective_judges"] == pytest.approx(8 - found["size"])
    assert score(merge, world) == pytest.approx(score(fit(world.panel(honest)), world), abs=0.01)


def test_constant_judges_are_found_in_a_crowd():
    world = World.of(1000, single=True, codes=3)
    answers = [world.look(0.8) for _ in range(30)] + [stuck(world)] * 15
    seen = world.random.random((1000, 45)).argsort(axis=1) < 5
    merge = fit(world.panel(answers, seen))
    assert merge.diagnostics["constant_judges"]["size"] == 15
    assert score(merge, world) > 0.85


def test_careful_judges_of_a_rare_label_are_not_constant():
    world = World.of(500, single=True, codes=2)
    world.true = (world.random.random((500, 1)) < 0.05) == np.array([True, False])
    merge = fit(world.panel([world.look(hit) for hit in (0.99, 0.99, 0.75, 0.75, 0.75)]))
    assert merge.diagnostics["constant_judges"]["size"] == 0
    assert score(merge, world) > 0.97


def test_constant_judges_beside_one_other_are_not_called_better():
    world = World.of(300, single=True, codes=3)
    merge = fit(world.panel([world.look(0.8), stuck(world), stuck(world)]))
    assert merge.diagnostics["effective_judges"] == pytest.approx(2)
    assert not merge.diagnostics["judges_identified"]
    assert merge.probability.max() < 0.9


def test_a_team_whose_batch_has_one_answer_is_not_constant():
    world = World.of(300, single=True, codes=3)
    batch = world.true[:, :1]
    answers = [world.true] * 3 + [world.look(0.9) for _ in range(3)]
    facts = fit(world.panel(answers, batch == (np.arange(6) < 3))).diagnostics
    assert (facts["constant_judges"]["size"], facts["families"]) == (0, [])


def test_they_are_named_and_still_count_as_opinions():
    world = World.of(200, single=True, codes=3)
    panel = world.panel([world.look(0.8) for _ in range(3)] + [stuck(world)] * 4)
    findings = " ".join(code(panel).findings)
    assert "their votes are left out" in findings
    assert "do not clearly differ" not in findings
    opinions = code(panel, opinion=True)
    assert opinions.merged["code"].unique().to_list() == ["c00"]
    assert "copy" not in " ".join(opinions.findings)
