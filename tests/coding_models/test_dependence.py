"""Agreement is not accuracy: copies, blocs, shared error, and two judges."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from coding_models.panels import World, code, f1, fit, score
from shared_data import shared

kinds = pytest.mark.parametrize("single", [True, False])


def with_bloc(world, honest, size, noise, *, hit=0.75):
    """The bloc copies one guesser, each member but for a share of fresh guesses."""
    source = world.guess()
    bloc = [
        np.where(world.random.random((len(source), 1)) < noise, world.guess(), source)
        for _ in range(size)
    ]
    return [world.look(hit) for _ in range(honest)] + bloc


@kinds
@pytest.mark.parametrize(
    ("honest", "size", "noise"),
    [(4, 2, 0), (4, 3, 0.1), (4, 7, 0), (4, 6, 0.05), (2, 2, 0), (35, 15, 0.1), (10, 40, 0.03)],
)
def test_a_bloc_is_one_family_and_counts_as_about_one_judge(single, honest, size, noise):
    world = World.of(120, single=single, codes=3)
    answers = with_bloc(world, honest, size, noise)
    merge, once = (fit(world.panel(some)) for some in (answers, answers[: honest + 1]))
    family = merge.judges()["family"]
    assert len(set(family[honest:])) == 1
    assert len(set(family)) == honest + 1
    assert merge.diagnostics["effective_judges"] == pytest.approx(honest + 1, abs=0.1 + 3 * noise)
    assert score(merge, world) > score(once, world) - 0.03


def test_two_copies_are_found_among_hundreds_of_judges():
    world = World.of(60, single=True, codes=3)
    merge = fit(world.panel(with_bloc(world, 400, 2, 0, hit=0.6)))
    assert [family["judges"] for family in merge.diagnostics["families"]] == [["j400", "j401"]]


def test_a_bloc_is_found_in_a_crowd_whose_pairs_seldom_meet():
    world = World.of(1000, single=True, codes=3)
    seen = world.random.random((1000, 100)).argsort() < 6
    merge = fit(world.panel(with_bloc(world, 70, 30, 0.02), seen))
    family = merge.judges()["family"]
    in_bloc = family == np.bincount(family).argmax()
    assert in_bloc[70:].mean() > 0.9
    assert in_bloc[:70].mean() < 0.1
    assert score(merge, world) > score(
        fit(world.panel(with_bloc(world, 70, 30, 0.02), seen), "majority"), world
    )


@kinds
@pytest.mark.parametrize("hits", [[0.8] * 8, [0.9, 0.9, 0.9, 0.3, 0.3], [0.95, 0.9, 0.6, 0.6, 0.6]])
def test_independent_judges_form_no_family(single, hits):
    for seed in range(4):
        merge = fit(World.of(400, single=single, seed=seed).judged(*hits))
        assert merge.diagnostics["families"] == []


def test_two_groups_that_could_each_be_right_leave_the_answer_in_doubt():
    world = World.of(300, single=True, codes=3)
    other = World.of(300, single=True, codes=3, seed=1)
    merge = fit(world.panel([one.look(0.85) for one in (world, other) for _ in range(4)]))
    differ = (world.true != other.true).any(axis=1)[merge.document]
    assert merge.probability[differ & merge.selected].mean() < 0.6
    assert any("form groups" in warning for warning in merge.warnings)


@kinds
@pytest.mark.parametrize("judges", [2, 6])
def test_a_panel_that_never_differs_on_thousands_of_documents_is_one_judge(single, judges):
    world = World.of(2000, single=single)
    answers = world.look(0.6)
    merge = fit(world.panel([answers] * judges))
    assert merge.diagnostics["effective_judges"] == pytest.approx(1)
    assert np.isnan(merge.judges()["hit_rate"].value).all()
    assert merge.probability[merge.selected].mean() < 0.91
    assert merge.selected.sum() == answers.sum()
    assert any("never differ" in warning for warning in merge.warnings)


@kinds
@pytest.mark.parametrize("judges", [2, 12])
def test_an_easy_task_gets_confident_answers_that_allow_for_copies(single, judges):
    world = World.of(150, single=single)
    slipped = world.true.copy()
    slipped[0] = np.roll(np.arange(5) == slipped[0].argmax(), 1)
    merge, after = (
        fit(world.panel([world.true] * (judges - 1) + [last])) for last in (world.true, slipped)
    )
    assert merge.diagnostics["families"] == []
    assert merge.probability[merge.selected].min() > 0.9
    assert np.median(merge.probability[merge.selected]) < np.median(
        after.probability[after.selected]
    )
    assert any("never differ" in warning for warning in merge.warnings)


def test_any_of_three_groups_may_hold_the_truth():
    world = World.of(400, single=True, codes=3)
    answers = [world.look(0.85), world.look(0.85)]
    for size in (3, 4):
        shared = world.guess()
        answers += [
            np.where(world.random.random((400, 1)) < 0.9, shared, world.guess())
            for _ in range(size)
        ]
    merge = fit(world.panel(answers))
    assert len(merge.diagnostics["rival_families"]) == 2
    true = world.true[merge.document, merge.code]
    assert (merge.probability[~true] > 0.9).sum() <= 0.25 * (merge.probability > 0.9).sum()


def test_judges_who_agree_on_a_few_documents_are_not_copies():
    world = World.of(30, single=True)
    merge = fit(world.panel([world.true] * 3))
    assert merge.diagnostics["families"] == []
    assert merge.probability[merge.selected].min() > 0.9


def test_rates_allow_for_codes_that_are_true_by_degrees():
    held = []
    for seed in range(4):
        world = World.of(400, single=False, codes=6, seed=seed)
        degree = world.random.normal(-1, 1, world.true.shape)
        answers = degree + world.random.normal(0, 0.6, (5, *degree.shape)) > 0
        rates = fit(world.panel(answers)).judges()
        for name, cases in (("hit_rate", degree > 0), ("false_rate", degree <= 0)):
            (low, high), true = rates[name].interval(0.95), answers[:, cases].mean(axis=1)
            held.append((low < true) & (true < high))
    assert np.mean(held) > 0.85


def test_a_copied_guesser_does_not_take_over():
    folder = shared("cases/models/code-copied-judge")
    codings = pl.read_csv(folder / "in.csv")
    copied, plain = (
        code(some, truth=folder / "truth.csv")
        for some in (codings, codings.filter(pl.col("judge") != "b1"))
    )
    assert f1(copied) == pytest.approx(f1(plain))


@kinds
def test_shared_error_lowers_the_panels_probability(single):
    codings = World.of(200, single=single).judged(0.8, 0.8, 0.8, 0.8)
    merge = fit(codings)
    assert np.array_equal(fit(codings, panel=True).probability, merge.panel_probability)
    unanimous = code(codings).votes.filter(votes=4)
    assert (unanimous["probability"] < unanimous["panel_probability"]).all()
    assert unanimous["probability"].min() > 0.9


@kinds
def test_the_ranges_hold_when_the_judges_all_misread_a_fifth_of_the_documents(single):
    world = World.of(1500, single=single, codes=2 if single else 5)
    misread = world.random.random((1500, 1)) < 0.2
    seen = replace(
        world, true=np.where(misread, ~world.true if single else world.guess(), world.true)
    )
    answers = [seen.look(hit) for hit in (0.95, 0.9, 0.85, 0.8, 0.8, 0.7)]
    merge = fit(world.panel(answers))
    least, most = merge.diagnostics["likely_right"]
    assert least < world.true[merge.document, merge.code][merge.selected].mean() < most
    low, high = merge.judges()["hit_rate"].interval(0.95)
    true = np.array([own[world.true].mean() for own in answers])
    assert (low - 0.02 < true).all()
    assert (true < high).all()


def test_doubt_that_is_common_to_all_judges_does_not_hide_who_is_better():
    judges = code(World.of(600, single=True).judged(0.92, 0.85, 0.85, 0.85, 0.75)).judges
    assert judges["hit_rate_outlier"].to_list() == ["high", None, None, None, "low"]
    assert judges["hit_rate_low"][0] < judges["hit_rate_high"][4]


def test_nobody_is_called_flawless_for_standing_between_two_others():
    world = World.of(4000, single=True, codes=3)
    middle = world.look(0.6)
    views = [np.where(world.random.random((4000, 1)) < 0.4, middle, world.guess()) for _ in "ab"]
    hit = fit(world.panel([middle, *views])).judges()["hit_rate"]
    assert hit.value[0] < 0.9
    assert hit.interval(0.95)[0][0] < 0.62


@kinds
def test_many_judges_who_share_a_misconception_are_not_certain(single):
    world = World.of(300, single=single, codes=3)
    appeal = 2.0 * world.true + world.random.normal(size=world.true.shape)
    seen = appeal + world.random.normal(0, 0.8, (30, *appeal.shape))
    merge = fit(world.panel(seen == seen.max(axis=2, keepdims=True) if single else seen > 1.2))
    right = world.true[merge.document, merge.code]
    wrong = [1 - right[own > 0.9].mean() for own in (merge.probability, merge.panel_probability)]
    assert wrong[0] < 0.75 * wrong[1]


@pytest.mark.parametrize("careful", [0.9, 0.96, 0.99])
def test_of_two_coders_neither_is_called_better_and_their_splits_are_open(careful):
    world = World.of(400, single=True, codes=3)
    world.true[:150] = [True, False, False]
    hasty = np.where(world.random.random((400, 1)) < 0.5, [True, False, False], world.look(0.97))
    answers = [world.look(careful), hasty]
    result = code(world.panel(answers))
    splits = int((answers[0] != answers[1]).any(axis=1).sum())
    assert result.merged.filter("tied").height == 2 * splits
    assert set(result.review["document"][:splits]) == set(result.merged.filter("tied")["document"])
    assert not result.diagnostics["judges_identified"]
    true = np.array([(one & world.true).sum() / 400 for one in answers])
    assert (result.judges["hit_rate_low"].to_numpy() < true).all()
    assert (result.judges["hit_rate_high"].to_numpy() > true).all()


def test_two_coders_with_a_third_on_a_few_documents_are_still_in_doubt():
    world = World.of(400, single=True, codes=3)
    seen = np.ones((400, 3), dtype=bool)
    seen[4:, 2] = False
    merge = fit(world.panel([world.look(hit) for hit in (0.95, 0.7, 0.9)], seen))
    split = np.bincount(merge.document, merge.probability > 0.2)[merge.document] == 2
    assert split.sum() > 100
    assert merge.probability[split & (merge.document >= 4)].max() < 0.7


@kinds
def test_pairs_that_rotate_do_show_who_is_better(single):
    world = World.of(2000, single=single)
    seen = world.random.random((2000, 4)).argsort() < 2
    merge = fit(world.panel([world.look(hit) for hit in (0.95, 0.55, 0.8, 0.8)], seen))
    low, high = merge.standing()["hit_rate"].interval(0.95)
    assert merge.diagnostics["judges_identified"]
    assert high[1] < low[0]


def test_two_judges_who_choose_too_much_are_merged_no_worse_than_one():
    gains = []
    for seed in range(5):
        world = World.of(200, single=False, codes=10, seed=seed)
        world.true &= world.random.random(world.true.shape) < 0.22
        answers = [world.look(0.65, 0.1) for _ in range(2)]
        one = np.mean([2 * (a & world.true).sum() / (a.sum() + world.true.sum()) for a in answers])
        gains.append(score(fit(world.panel(answers)), world) - one)
    assert np.mean(gains) > 0


def test_coin_flippers_give_no_confidence():
    world = World.of(300, single=True, codes=2)
    merge = fit(world.panel([world.guess() for _ in range(5)]))
    assert merge.probability[merge.selected].mean() < 0.62
    assert merge.probability.max() < 0.8


def test_a_unanimous_vote_for_a_rare_label_stands():
    world = World.of(3000, single=True, codes=2)
    world.true[:2400] = [True, False]
    seen = world.random.random((3000, 20)).argsort() < 3
    answers = [world.look(hit) for hit in np.linspace(0.6, 0.95, 20)]
    codings = world.panel(answers, seen)
    merge, votes = fit(codings), fit(codings, "intersection")
    answer = np.zeros(3000, dtype=int)
    answer[merge.document[merge.selected]] = merge.code[merge.selected]
    assert np.array_equal(answer[votes.document[votes.selected]], votes.code[votes.selected])
