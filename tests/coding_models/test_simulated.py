"""The hierarchical model where the truth is known."""

import numpy as np
import polars as pl
import pytest
from coding_models.panels import MODELS, World, code, f1, fit
from polars.testing import assert_frame_equal

from rejudge._codings.models.hierarchical.model import fit_hierarchical
from rejudge._codings.read import load_codings
from rejudge._stats.fitted import FitOptions
from rejudge._stats.tables import table

kinds = pytest.mark.parametrize("single", [True, False])


def majority(result):
    return result.scores.filter(method="majority")["f1"].item()


@pytest.mark.parametrize(("single", "codes"), [(True, 4), (True, 2000), (False, 6)])
def test_the_panels_intervals_for_its_judges_cover(single, codes):
    studies, covered, widths = 20, [], []
    for seed in range(studies):
        world = World.of(400 if codes > 100 else 150, single=single, codes=codes, seed=seed)
        true = {"hit_rate": world.random.uniform(0.6, 0.92, 4)}
        if not single:
            true["false_rate"] = 0.04
        codings = load_codings(world.judged(*true["hit_rate"]))
        found = table(fit_hierarchical(codings, FitOptions(panel=True)).judges(), 0.95)
        found = {column.name: column.to_numpy() for column in found}
        for name, rate in true.items():
            covered += list((found[f"{name}_low"] <= rate) & (rate <= found[f"{name}_high"]))
        widths.append(found["hit_rate_high"] - found["hit_rate_low"])
    assert np.mean(covered) > 0.95 - 3 * np.sqrt(0.95 * 0.05 / len(covered))
    # A known truth would give about 0.14 on 150 cases.
    assert np.mean(widths) < 0.25


@kinds
def test_a_good_judge_outweighs_poor_ones(single):
    world = World.of(1000, single=single)
    result = code(world.judged(0.97, 0.45, 0.45, 0.45), truth=world.truth)
    assert f1(result) > majority(result) + 0.05


def test_a_judge_who_swaps_two_labels_is_read_backwards():
    world = World.of(600, single=True, codes=2)
    result = code(world.judged(0.8, 0.8, 0.8, 0.05), truth=world.truth)
    assert f1(result) > majority(result) + 0.1
    table = result.tables["confusion"].filter(judge="j3")
    assert table["probability"].to_list() == pytest.approx([0.05, 0.95, 0.95, 0.05], abs=0.06)
    assert table.select(
        pl.col("probability").is_between("probability_low", "probability_high").all()
    ).item()


@kinds
def test_a_judge_with_five_documents_is_drawn_towards_the_rest(single):
    world = World.of(300, single=single)
    newcomer = world.rows("new", world.true[:5])
    judges = code(pl.concat([world.judged(0.7, 0.75, 0.8, 0.75), newcomer])).judges
    new = judges.filter(judge="new").row(0, named=True)
    assert 0.72 < new["hit_rate"] < 0.95
    assert new["hit_rate_high"] - new["hit_rate_low"] > 0.2


def with_hard_documents(*, single):
    world = World.of(1500, single=single)
    hit = np.where(world.random.random((1500, 1)) < 0.3, 0.3, 0.9)
    codings = world.judged(*[hit] * 6)
    return hit.mean(), [code(codings, truth=world.truth, method=method) for method in MODELS]


def test_the_intervals_allow_for_codes_that_are_missed_together():
    _, results = with_hard_documents(single=False)
    pooled, classic = (result.judges["estimated_hit_rate_low"].mean() for result in results)
    assert pooled < classic - 0.05


def test_the_errors_on_hard_documents_are_expected():
    _, results = with_hard_documents(single=True)
    pooled, classic = (
        r.review["expected_errors"].sum() / r.review["errors"].sum() for r in results
    )
    assert classic < 0.6 < pooled < 1.2


@kinds
def test_probabilities_are_calibrated_and_lead_to_the_errors(single):
    world = World.of(3000, single=single)
    # These judges share no error.
    answers = [world.look(hit) for hit in (0.7, 0.75, 0.8)]
    merge = fit(world.panel(answers))
    chance, true = merge.panel_probability, world.true[merge.document, merge.code]
    band = np.minimum(chance * 10, 9).astype(int)
    assert np.abs(np.bincount(band, chance - true)).sum() / len(chance) < 0.05
    review = code(world.panel(answers), truth=world.panel([world.true]).drop("judge")).review
    assert review["errors"][:300].mean() > 1.8 * review["errors"].mean()


def scattered(documents, codes, each, seed=0):
    """Three judges, who each put a random code in place of a fifth of the true ones."""
    random = np.random.default_rng(seed)
    true = random.integers(codes, size=(documents, 1, each))
    shape = (documents, 3, each)
    given = np.where(random.random(shape) < 0.8, true, random.integers(codes, size=shape))
    document, judge, _ = np.indices(shape).reshape(3, -1)
    codings = pl.DataFrame({"document": document, "judge": judge, "code": given.ravel()})
    truth = pl.DataFrame({"document": np.arange(documents).repeat(each), "code": true.ravel()})
    return codings.unique(), truth.unique()


@pytest.mark.parametrize("method", MODELS)
@pytest.mark.parametrize("each", [1, 3])
def test_fifty_thousand_codes(each, method):
    codings, truth = scattered(20_000, 50_000, each)
    result = code(codings, truth=truth, method=method)
    assert f1(result) > majority(result) - 0.01
    low, high = result.judges.select("estimated_hit_rate_low", "estimated_hit_rate_high")
    assert 0.5 < low.mean() < 0.8 < high.mean() < 0.95
    low, high = fit(codings, method, panel=True).judges()["hit_rate"].interval(0.95)
    assert 0.6 < low.mean() < 0.8 < high.mean() < 0.9
    if each == 1:
        rows = (
            result.tables["confusion"]
            .group_by("judge", "true_code")
            .agg(pl.col("probability").sum())
        )
        assert rows["probability"].to_numpy() == pytest.approx(1)


def test_a_small_study_does_not_believe_every_code_that_was_used_once():
    codings, truth = scattered(100, 300, 3)
    result = code(codings, truth=truth)
    assert f1(result) > majority(result) - 0.01


@kinds
def test_hundreds_of_judges_a_document_do_not_underflow(single):
    world = World.of(12, single=single, codes=3)
    result = code(world.judged(*[0.7] * 900), truth=world.truth)
    assert f1(result) == 1
    assert result.votes["probability"].is_between(0, 1).all()


@pytest.mark.parametrize("method", MODELS)
def test_the_number_of_threads_changes_nothing(method, monkeypatch):
    codings, _ = scattered(30_000, 10, 1)
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("REJUDGE_THREADS", threads)
        results.append(code(codings, method=method).votes)
    assert_frame_equal(*results, check_exact=True)


def test_weak_judges_with_leanings_do_not_collapse_onto_one_label():
    scores = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        truth, leaning = random.choice([-1, 1], 100), random.normal(-0.3, 1.2, 40)
        document = np.repeat(np.arange(100), 5)
        judge = random.random((100, 40)).argsort()[:, :5].ravel()
        label = np.sign(truth[document] + leaning[judge] + random.logistic(size=500)).astype(int)
        frame = pl.DataFrame({"document": document, "judge": judge, "code": label})
        result = code(frame, truth=pl.DataFrame({"document": range(100), "code": truth}))
        scores.append([f1(result), np.mean(label == truth[document])])
    merged, one_judge = np.mean(scores, axis=0)
    assert merged > one_judge


def test_two_noisy_judges_keep_the_codes_that_both_chose():
    for seed in range(4):
        world = World.of(300, single=False, codes=8, seed=seed)
        world.true &= world.random.random(world.true.shape) < np.linspace(0.4, 1, 8)
        one, other = world.look(0.6, 0.22), world.look(0.6, 0.22)
        merge = fit(world.panel([one, other]))
        assert merge.selected[(one & other)[merge.document, merge.code]].all()
