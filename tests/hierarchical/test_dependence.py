"""Families and camps, on panels that the model's independence does not describe."""

import numpy as np
import polars as pl
import pytest
from hierarchical.studies import fit, rank_coverage, ranked, share_reversed, written

import rejudge


def with_bloc(seed, judges, size, questions, items, *, own=0.0, ordinary=False):
    """The first `size` judges share one view, which is arbitrary or an ordinary judge's."""
    random = np.random.default_rng(seed)
    location = random.normal(size=(questions, items))
    noise = random.normal(size=(judges, questions, items))
    values = location + noise
    values[:size] = ordinary * location + random.normal(size=location.shape) + own * noise[:size]
    return values, location


@pytest.mark.parametrize(
    ("design", "options"),
    [
        ((50, 15, 1, 8), {}),
        ((50, 15, 1, 10), {"own": 0.1}),
        ((60, 20, 5, 10), {}),
        ((61, 20, 5, 10), {}),
        ((61, 20, 5, 10), {"own": 0.3, "ordinary": True}),
        ((600, 200, 2, 10), {}),
        ((8, 3, 200, 2), {}),
        ((6, 2, 10, 8), {"ordinary": True}),
    ],
)
def test_a_bloc_is_one_family_and_counts_as_about_one_judge(design, options):
    values, location = with_bloc(1, *design, **options)
    size, found = design[1], fit(ranked(values))
    family = found.judges()["family"]
    assert (family[:size] == 1).all()
    assert len(set(family[size:]) - {1}) == len(values) - size
    assert found.diagnostics["independent_judges"] == pytest.approx(len(values) - size + 1, abs=0.3)
    alone = fit(ranked(values[size - 1 :]))
    assert np.corrcoef(found.score, alone.score)[0, 1] > 0.99
    assert rank_coverage(found, location) > 0.85


def test_a_random_judge_does_not_hide_two_copies():
    values, _ = with_bloc(0, 5, 2, 5, 8)
    values[-1] = np.random.default_rng(1).normal(size=values[-1].shape)
    assert fit(ranked(values)).diagnostics["families"][0]["judges"] == ["j0000", "j0001"]


def test_noise_does_not_hide_a_shared_bias():
    values, _ = with_bloc(0, 9, 4, 60, 5)
    noise = np.random.default_rng(1).normal(size=(2, *values.shape))
    noise[:, 4:] /= 3
    frame = pl.concat(ranked(values + noise[n]).with_columns(repeat=n + 1) for n in (0, 1))
    assert [family["size"] for family in fit(frame).diagnostics["families"]] == [4]


@pytest.mark.parametrize("error", [[0.1] * 2 + [1.4] * 4, [0.2] * 8 + [100] * 8])
def test_judges_who_agree_by_being_right_are_trusted(error):
    random = np.random.default_rng(0)
    location = random.normal(size=(20, 10))
    noise = random.normal(size=(len(error), *location.shape))
    found = fit(ranked(location + np.array(error)[:, None, None] * noise))
    assert not found.diagnostics["families"]
    assert share_reversed(found.score, location) < 0.05


def test_independent_judges_rarely_form_families_or_camps():
    random, alarms = np.random.default_rng(0), 0
    for judges, questions, items in [(5, 1, 5), (10, 10, 8), (40, 1, 4), (30, 1, 10)] * 5:
        error = 1.2 * random.gamma(3, 1 / 3, (judges, 1, 1))
        values = error * random.normal(size=(judges, questions, items))
        facts = fit(ranked(values + random.normal(size=(questions, items)))).diagnostics
        alarms += bool(facts["families"] or facts["camps"])
    assert alarms <= 1


@pytest.mark.parametrize(("questions", "items", "worth"), [(1, 8, 8), (10, 10, 8), (150, 10, 1)])
def test_a_unanimous_panel_is_one_judge_once_an_easy_task_could_not_explain_it(
    questions, items, worth
):
    values = np.tile(np.random.default_rng(0).normal(size=(questions, items)), (8, 1, 1))
    assert fit(ranked(values)).diagnostics["independent_judges"] == pytest.approx(worth, abs=0.05)


@pytest.mark.parametrize("size", [3, 9])
def test_copies_are_found_beside_one_other_judge(size):
    values, location = with_bloc(0, size + 1, size, 20, 8, ordinary=True)
    found = fit(ranked(values), panel=False)
    assert [family["size"] for family in found.diagnostics["families"]] == [size]
    assert share_reversed(found.score, location) < share_reversed(values[0], location)
    assert rank_coverage(found, location) > 0.93


def test_near_copies_alone_are_worth_about_one_judge():
    values, location = with_bloc(0, 10, 10, 40, 8, own=0.1, ordinary=True)
    found = fit(ranked(values), panel=False)
    assert found.diagnostics["independent_judges_with_shared_error"] < 1.2
    assert rank_coverage(found, location) > 0.75


def test_a_family_is_not_lost_for_leading_a_camp():
    # Four models under several prompts. The second lies between the first and the last two.
    random = np.random.default_rng(0)
    location, habit, *own = random.normal(size=(5, 400, 2))
    habitual, sizes = habit + location / 2, [6, 6, 11, 9]
    views = location + 0.6 * own[0], location + 0.3 * (habit + own[1]), habitual + 0.7 * own[2]
    values = np.repeat([*views, habitual], sizes, axis=0)
    noise = np.repeat([0.1, 0.3, 0.2, 0.7], sizes)[:, None, None]
    family = fit(ranked(values + noise * random.normal(size=values.shape))).judges()["family"]
    assert len(set(family[:6])) == len(set(family[6:12])) == 1


def test_two_camps_are_named_and_the_result_is_open():
    judges = {f"a{n}": "abcde" for n in range(11)} | {f"b{n}": "edcba" for n in range(10)}
    result = rejudge.rank(written(**judges), quiet=True)
    assert result.judges.sort("judge")["camp"].to_list() == [1] * 11 + [2] * 10
    orders = result.camps.group_by("camp", "judges").agg(pl.col("item").sort_by("rank").str.join())
    assert sorted(orders.rows()) == [(1, 11, "abcde"), (2, 10, "edcba")]
    first = result.consensus.row(0, named=True)
    assert (first["item"], first["rank_high"], first["panel_rank_high"]) == ("a", 5, 5)
    assert 0.3 < first["probability_first"] < 11 / 21
    # The camps cancel in the scores, but both may share an error about the middle item.
    assert result.consensus.filter(item="c").select("rank_low", "rank_high").row(0) != (3, 3)


@pytest.mark.parametrize(("sizes", "questions"), [((11, 10), 1), ((4, 3), 10), ((280, 120), 1)])
def test_noisy_camps_are_found_and_are_no_families(sizes, questions):
    random = np.random.default_rng(0)
    views = np.repeat(random.normal(size=(2, questions, 12)), sizes, axis=0)
    found = fit(ranked(views + 0.3 * random.normal(size=views.shape)))
    assert [camp["size"] for camp in found.diagnostics["camps"]] == list(sizes)
    assert not found.diagnostics["families"]
    # Each judge is expected to answer as their own camp does.
    gap = views[[0, -1], 0, :, None] - views[[0, -1], 0, None, :]
    pair = np.unravel_index(np.minimum(gap[0], -gap[1]).argmax(), gap[0].shape)
    chance = found.predict(np.array([0, -1, sum(sizes) - 1]), np.array([pair] * 3))
    assert chance[0] > chance[1] > chance[2]


def test_a_split_on_first_place_alone_is_not_clear():
    judges = {f"a{n}": "abcde" for n in range(11)} | {f"b{n}": "bacde" for n in range(10)}
    assert rejudge.rank(written(**judges), quiet=True).consensus["probability_first"].max() < 0.8


def on_subsets(seed, judges, size, items, subset, tasks, *, right=False):
    """Each judge ranks their own subsets. The first `size` share one view, arbitrary or right."""
    values, location = with_bloc(seed, judges, size, 1, items, own=0.1)
    if right:
        values[:size] += location - values[:size].mean(axis=0)
    item = np.random.default_rng(seed).random((judges, tasks, items)).argsort()[..., :subset]
    place = np.take_along_axis(values, item, -1).argsort().argsort().ravel()
    judge, task, _ = np.indices(item.shape).reshape(3, -1)
    columns = {"judge": judge + 1000, "repeat": task + 1, "item": item.ravel() + 1000}
    borda = np.bincount(item.ravel(), place) / np.bincount(item.ravel())
    return fit(pl.DataFrame(columns | {"rank": subset - place}), panel=False), borda, location


@pytest.mark.parametrize("design", [(50, 20, 30, 5, 5), (50, 18, 20, 2, 30), (12, 4, 30, 5, 20)])
def test_a_bloc_that_ranks_different_subsets_does_not_capture_the_fit(design):
    excess, held = [], []
    for seed in range(4):
        found, borda, location = on_subsets(seed, *design)
        excess.append(share_reversed(found.score, location) - share_reversed(borda, location))
        held.append(rank_coverage(found, location))
        named = [int(j) - 1000 for each in found.diagnostics["families"] for j in each["judges"]]
        assert sum(judge >= design[1] for judge in named) <= len(named) / 5
    assert np.mean(excess) < 0
    assert np.mean(held) > 0.85


def test_experts_who_rank_different_subsets_are_no_bloc():
    for seed in range(4):
        assert not on_subsets(seed, 50, 15, 30, 5, 5, right=True)[0].diagnostics["families"]


def test_the_judges_names_do_not_settle_who_is_found():
    for seed in range(8):
        random = np.random.default_rng(seed)
        values = random.normal(size=(200, 4)) + 0.8 * random.normal(size=(60, 200, 4))
        values[40:] = random.normal(size=(200, 4)) + 0.05 * random.normal(size=(20, 200, 4))
        seen = random.random((60, 200)).argsort(axis=0) < 5
        one, other = (
            fit(ranked(values[order]).filter(np.repeat(seen[order].ravel(), 4))).score
            for order in (np.arange(60), random.permutation(60))
        )
        assert one == pytest.approx(other, abs=0.01)
