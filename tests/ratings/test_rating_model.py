"""The default model against exact algebra, and against panels that break its assumptions."""

import numpy as np
import polars as pl
import pytest
from ratings.rated import covered, frame, panel, rmse, thinned, truth
from shared_data import shared

import rejudge
from rejudge._ratings.cells import quantiles
from rejudge._ratings.models.fit import Sample
from rejudge._ratings.models.hierarchical import blocks, priors, solver
from rejudge._ratings.models.hierarchical.kernels import sweep
from rejudge._ratings.models.hierarchical.start import start
from rejudge._ratings.models.registry import METHODS
from rejudge._ratings.read import load_ratings
from rejudge._stats.families import Families
from rejudge._stats.fitted import FitOptions


def estimates(table, **options):
    return rejudge.rate(frame(table), missing="", **options).estimates["rating"].to_numpy()


def test_mean_and_median_average_repeats_first():
    table = [[[1, 3], [5, np.nan], [11, np.nan]], [[2, 2], [4, np.nan], [np.nan, np.nan]]]
    assert estimates(table, method="mean").tolist() == [6, 3]
    assert estimates(table, method="median").tolist() == [5, 3]


def test_quantiles_by_group_are_numpys():
    random = np.random.default_rng(0)
    values, group = random.normal(size=200), random.integers(30, size=200)
    for share, method in ((0.5, "linear"), (0.7, "linear"), (0.5, "lower")):
        found = quantiles(values, group, 31, share, lower=method == "lower")
        expected = [np.quantile(values[group == k], share, method=method) for k in np.unique(group)]
        assert found[np.unique(group)] == pytest.approx(expected)
        assert np.isnan(found[30])


def test_the_rounds_reach_the_exact_mixed_model(monkeypatch):
    """With slopes of 1 and no wild answers the model is linear, and one solve gives its means."""
    monkeypatch.setattr(priors, "WILD", 50.0)
    monkeypatch.setattr(priors, "MOST_SLOPE_SD", 1e-6)
    monkeypatch.setattr(solver, "_TOLERANCE", 1e-7)
    table, _ = panel(0, 40, np.linspace(0.4, 1, 8), np.linspace(-1, 1, 8))
    cells = Sample.of(load_ratings(frame(thinned(table, 3)))).working
    system, alone = np.zeros(40, dtype=np.int32), Families(np.arange(8), np.zeros(8))
    found = solver.Solver(cells, system, alone, 0.0).solve(*start(cells, system, 0.0))
    fitted = found.parameters
    design = np.hstack([np.eye(40)[cells.unit], np.eye(8)[cells.judge]])
    weight = 1 / fitted.judges[cells.judge, sweep.BIAS]
    prior = np.repeat([1 / fitted.spread, 1 / fitted.between[0]], [40, 8])
    covariance = np.linalg.inv((design.T * weight) @ design + np.diag(prior))
    centre = np.repeat([fitted.system_mean[0], 0], [40, 8]) + np.pad(found.offset, (0, 8))
    exact = covariance @ (design.T @ (weight * cells.mean) + prior * centre)
    assert found.units[:, sweep.MEAN] == pytest.approx(exact[:40], abs=1e-3)
    assert fitted.judges[:, sweep.LENIENCY] == pytest.approx(exact[40:], abs=1e-3)


def test_blocks_and_a_warm_start_change_nothing(monkeypatch):
    table, _ = panel(1, 300, np.linspace(0.4, 1, 12), np.linspace(-1, 1, 12))
    ratings = load_ratings(frame(thinned(table, 4)))
    whole = METHODS["hierarchical"].fit(ratings, FitOptions())
    warm = METHODS["hierarchical"].fit(ratings, FitOptions(warm_start=whole.warm_start))
    assert (np.abs(warm.panel.value - whole.panel.value) < whole.panel.standard_error / 10).all()
    monkeypatch.setattr(blocks, "CELLS_PER_BLOCK", 10)
    monkeypatch.setattr(blocks, "CELLS_PER_JUDGE", 0)
    cut = METHODS["hierarchical"].fit(ratings, FitOptions())
    assert cut.panel.value == pytest.approx(whole.panel.value, abs=1e-9)


def test_draws_and_predictions_follow_the_fit():
    table, _ = panel(2, 200, [0.3] * 4, [1, 0, 0, -1])
    fit = METHODS["hierarchical"].fit(load_ratings(frame(table)), FitOptions())
    low, high = fit.estimates().interval(0.95)
    assert np.quantile(fit.draws(7), [0.025, 0.975]) == pytest.approx([low[7], high[7]], abs=0.4)
    said = fit.predict(np.array([0, 3, -1]), np.array([7, 7, 7]))
    assert said - fit.panel.value[7] == pytest.approx([1, -1, 0], abs=0.15)


def test_the_judges_are_recovered():
    leniency, slope = np.array([0.6, 0.2, 0, -0.2, -0.6, 0]), np.array([1, 1.3, 0.7, 1, 1, 1])
    bias, noise = np.array([0.15, 0.5, 0.5, 1.2, 0.5, 0.5]), np.array([0.1, 0.4, 0.4, 0, 1.2, 0.4])
    table, true = panel(3, 1500, bias, leniency, slope)
    fresh = noise[:, None] * np.random.default_rng(4).normal(size=(1500, 6, 2))
    result = rejudge.rate(frame(table[:, :, None] + fresh))
    expected = {"leniency": leniency, "slope": slope, "bias": bias, "noise": noise}
    for name, values in expected.items():
        assert result.judges[name].to_numpy() == pytest.approx(values, abs=0.12), name
    said = " ".join(result.findings)
    assert "'j000' is the most lenient" in said
    assert "'j003' is steadily apart" in said
    assert "'j004' is erratic" in said
    assert rmse(result.estimates["rating"], true) < 0.8 * rmse(table.mean(axis=1), true)


def test_judges_who_saw_different_entries_are_made_comparable():
    """The harsh judges got the best entries, so the plain mean hides them."""
    true = np.linspace(3, 8, 60)
    table = true[:, None] + np.linspace(2, -2, 6) + np.random.default_rng(0).normal(0, 0.2, (60, 6))
    table[np.abs(np.arange(6) - 0.5 - np.arange(60)[:, None] // 12) > 1] = np.nan
    assert rmse(estimates(table), true) < 0.5 * rmse(np.nanmean(table, axis=1), true)


def test_twenty_samples_are_one_judge():
    table, true = panel(5, 150, [0.5, 0.5, 0.5, 1.5])
    many = np.full((150, 4, 20), np.nan)
    many[:, :, 0], many[:, 3] = table, table[:, 3:]
    result = rejudge.rate(frame(many))
    assert result.judges["weight"][3] < 0.3
    assert rmse(result.estimates["rating"], true) < 0.33


@pytest.mark.parametrize("own", [0.0, 0.3])
def test_a_family_does_not_outvote_the_rest(own):
    table, true = panel(6, 200, [0.6, 0.6, 0.6, 1.2])
    family = table[:, 3:] + own * np.random.default_rng(0).normal(size=(200, 5))
    result = rejudge.rate(frame(np.hstack([table[:, :3], family])))
    assert result.judges["family"].to_list() == [1, 2, 3, 4, 4, 4, 4, 4]
    assert rmse(result.estimates["rating"], true) < 0.37
    assert "make the same mistakes" in " ".join(result.findings)


def test_two_judges_show_no_better_one():
    result = rejudge.rate(frame(panel(7, 300, [0.2, 1.0])[0]))
    assert result.judges["weight"].to_list() == pytest.approx([1, 1])
    assert covered(result.judges, "error", np.array([0.2, 1.0])) == 1
    assert "cannot say which judge is better" in " ".join(result.findings)


def test_wild_answers_count_for_nothing():
    table, _ = panel(8, 50, [0.5] * 5, 10)
    wild = table.copy()
    wild[[3, 9, 20], [0, 2, 4]] = 1e12, -400, 95
    assert estimates(wild) == pytest.approx(estimates(table), abs=0.35)
    review = rejudge.rate(frame(wild), missing="").review
    assert set(review.head(3)["document"]) == {"d00003", "d00009", "d00020"}


def test_a_pile_of_zeros_does_not_make_the_rest_wild():
    table, true = panel(9, 200, [1.0] * 8, -1)
    table, true = (
        (20 * table).clip(0).round(),
        (20 * (true[:, None] - 1 + np.linspace(-1.7, 1.7, 9))).clip(0).mean(axis=1),
    )
    assert rmse(estimates(table), true) < 1.1 * rmse(table.mean(axis=1), true)


def test_rescaling_rescales_the_answer():
    table, _ = panel(10, 30, [0.4, 0.6, 0.8, 1.0], 20)
    assert estimates(3e6 * table - 1e9) == pytest.approx(3e6 * estimates(table) - 1e9, rel=1e-6)


def test_questions_in_different_units():
    random = np.random.default_rng(11)
    size = 10.0 ** np.arange(-2, 8)
    table = size[:, None] * np.exp(random.uniform(0.1, 1, 40) * random.normal(size=(10, 40)))
    result = rejudge.rate(frame(table), truth=truth(size), missing="")
    assert result.diagnostics["different_units"]
    assert result.scores["log_rmse"][0] < min(result.scores["log_rmse"][1:])
    assert not result.agreement["fits"].any()
    table[0] *= 1e-3
    assert estimates(table)[1:] == pytest.approx(result.estimates["rating"][1:], rel=0.01)


def test_the_panels_interval_covers_and_the_truths_is_wider():
    held = []
    for seed in range(25):
        random = np.random.default_rng([seed, 1])
        table, true = panel(seed, 50, random.uniform(0.4, 1, 10), random.normal(0, 0.5, 10))
        rows = rejudge.rate(frame(thinned(table, 3, seed))).estimates
        held.append(covered(rows, "panel", true))
        assert (rows["rating_low"] < rows["panel_low"]).all()
    assert 0.92 < np.mean(held) < 0.98


def test_an_endless_panel_is_not_certain_of_the_truth():
    rows = frame(panel(12, 10, [1.0] * 400)[0])
    own, opinion = (rejudge.rate(rows, opinion=one).estimates for one in (False, True))
    assert (own["rating_high"] - own["rating_low"]).min() > 2
    assert opinion["rating_low"].equals(opinion["panel_low"], check_names=False)


def test_the_truth_is_held_where_it_stands_as_one_more_judge_would():
    """Its leniency is one draw for a whole study, which three judges hardly measure."""
    held = []
    for seed in range(60):
        leniency = np.random.default_rng([seed, 2]).normal(0, 1, 4)
        table, _ = panel(seed, 30, [0.4] * 4, leniency)
        held.append(covered(rejudge.rate(frame(table[:, 1:])).estimates, "rating", table[:, 0]))
    # Three standard errors of the simulation.
    assert np.mean(held) > 0.95 - 0.08


@pytest.mark.parametrize("name", ["partisan", "summeval"])
def test_real_intervals_hold_on_every_variable(name):
    folder = shared(f"data/ratings/{name}")
    scores = rejudge.rate(folder / "ratings.csv", truth=folder / "truth.csv").scores
    assert scores.filter(method="hierarchical")["coverage"].min() > 0.9


def test_groups_that_share_nothing_may_differ_by_leniency():
    table, true = panel(16, 40, [0.5] * 6, np.repeat([1.5, -1.5], 3))
    table[:20, 3:] = table[20:, :3] = np.nan
    for opinion in (False, True):
        assert covered(rejudge.rate(frame(table), opinion=opinion).estimates, "panel", true) > 0.9


@pytest.mark.parametrize("own", [0.0, 0.1])
def test_copies_do_not_outvote_a_lone_judge(own):
    table, true = panel(17, 150, [0.9, 0.5])
    copies = table[:, :1] + own * np.random.default_rng(0).normal(size=(150, 3))
    result = rejudge.rate(frame(np.hstack([copies, table[:, 1:]])))
    assert result.judges["family"].to_list() == [1, 1, 1, 2]
    assert rmse(result.estimates["rating"], true) < 0.55
    assert "drop" not in " ".join(result.findings)


def test_two_exact_judges_are_no_copies():
    table, true = panel(18, 150, [0.1, 0.1, 1.0])
    assert rmse(estimates(table), true) < 0.1


def test_a_panel_of_copies_is_one_judge():
    table, _ = panel(19, 30, [0.5])
    copied, alone = (rejudge.rate(frame(one)).estimates for one in (np.tile(table, 4), table))
    assert copied.drop("judges").equals(alone.drop("judges"))


def marks(seed):
    return (3 + panel(seed, 60, [0.5] * 4)[0]).round().clip(1, 5)


def test_a_backwards_judge_is_turned_round():
    table = marks(20)[:, :3]
    odd = np.column_stack([6 - table[:, 0], table[:, 1:]])
    assert estimates(odd) == pytest.approx(estimates(table))
    assert rejudge.rate(frame(odd)).judges["stands_out"].to_list() == ["backwards", None, None]


@pytest.mark.parametrize("others", [1, 2, 4])
def test_a_constant_judge_changes_nothing(others):
    table = marks(21)[:, :others]
    result = rejudge.rate(frame(np.column_stack([table, np.full(60, 5)])))
    assert result.estimates["rating"].to_numpy() == pytest.approx(estimates(table))
    assert result.judges.select("slope", "weight", "stands_out").row(-1) == (0, 0, "flat")


def test_a_nearly_constant_judge_does_not_make_the_documents_alike():
    table, true = panel(27, 60, [0.8, 0.8, 0.03], slope=[1, 1, 0])
    assert rmse(estimates(table), true) < 1.05 * rmse(estimates(table[:, :2]), true)


@pytest.mark.parametrize("factor", [100, 0.001])
def test_a_judge_in_other_units_is_converted(factor):
    table = 30_000 * np.exp(panel(22, 40, [0.3] * 3)[0] / 2)
    odd, plain = (rejudge.rate(frame(table * [one, 1, 1])) for one in (factor, 1))
    for name in ("rating", "rating_high"):
        assert odd.estimates[name].to_list() == pytest.approx(plain.estimates[name].to_list(), 0.1)
    assert "other units" in odd.warnings[0]


def test_errors_in_proportion_to_an_amount():
    table, true = (30_000 * np.exp(0.7 * one) for one in panel(26, 400, [0.3] * 4))
    result, dearest = rejudge.rate(frame(table)), true > np.quantile(true, 0.8)
    assert covered(result.estimates.filter(dearest), "panel", true[dearest]) > 0.87
    assert rmse(result.estimates["rating"], true) < 1.1 * rmse(table.mean(axis=1), true)
    assert result.judges["error"].to_list() == pytest.approx([0.21 * np.median(true)] * 4, rel=0.2)


def test_marks_out_of_a_hundred_are_on_one_scale():
    size = np.random.default_rng(23).choice([1, 5, 60], (60, 1))
    table = (size * np.exp(panel(23, 60, [0.5] * 8, slope=0.0)[0])).round().clip(0, 100)
    assert not rejudge.rate(frame(table), missing="").diagnostics["different_units"]


def test_opinions_count_by_heads():
    """Three in twelve have the opposite taste, and five answer alike."""
    table = (5.5 + 2 * panel(24, 30, [0.3] * 12)[0]).round().clip(1, 10)
    table[:, :3], table[:, 3:8] = 11 - table[:, :3], table[:, 3:4]
    result = rejudge.rate(frame(table), opinion=True)
    assert result.estimates["rating"].to_numpy() == pytest.approx(table.mean(axis=1))
    assert result.judges["weight"].to_list() == [1] * 12
    assert result.judges["family"].n_unique() == 12
    width = result.estimates["rating_high"] - result.estimates["rating_low"]
    assert np.corrcoef(width, table.std(axis=1))[0, 1] > 0.9


def test_opinions_of_different_entries_are_still_made_comparable():
    table, true = panel(25, 100, [0.3] * 8, np.linspace(-2, 2, 8))
    table = thinned(table, 2)
    assert rmse(estimates(table, opinion=True), true) < 0.4 * rmse(np.nanmean(table, axis=1), true)


def test_learning_maps_onto_the_truth():
    table, true = panel(13, 600, [0.3, 0.5, 0.8])
    true = 50 + 10 * (true + np.random.default_rng(0).normal(0, 0.4, 600))
    result = rejudge.rate(frame(table), truth=truth(true).head(100), learn=True)
    assert result.estimates["rating"][:100].to_numpy() == pytest.approx(true[:100])
    rest = result.estimates[100:]
    assert rmse(rest["rating"], true[100:]) < 5.2
    assert 0.91 < covered(rest, "rating", true[100:]) < 0.99
    assert result.scores["rmse"][0] == pytest.approx(4.7, abs=0.8)


def test_a_truth_only_scores_unless_it_is_learnt():
    table, true = panel(14, 30, [0.5] * 3)
    assert estimates(table, truth=truth(true + 3)).tolist() == estimates(table).tolist()


@pytest.mark.parametrize("name", ["steegen", "dots_spicer", "peer_auckland", "snow"])
def test_real_ratings(name):
    folder = shared(f"data/ratings/{name}")
    scores = rejudge.rate(folder / "ratings.csv", truth=folder / "truth.csv").scores
    if "variable" in scores.columns:
        square = (pl.col("rmse") ** 2).mean().sqrt()
        scores = scores.filter(pl.col("variable") != "total")
        scores = scores.group_by("method", maintain_order=True).agg(square)
    assert scores["rmse"][0] < 1.1 * min(scores["rmse"][1:])


def test_a_cluster_gives_the_same_fit(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(blocks, "CELLS_PER_BLOCK", 200)
    rows = frame(panel(15, 150, [0.4, 0.6, 0.8, 1.0])[0])
    options = {
        "n_workers": 2,
        "processes": False,
        "dashboard_address": None,
        "protocol": "inproc://",
    }
    with distributed.Client(**options) as client:
        there = rejudge.rate(rows, client=client).estimates
    assert there.equals(rejudge.rate(rows).estimates)


def test_nobody_stands_out_by_chance():
    found = [rejudge.rate(frame(panel(seed, 8, [1.0] * 150)[0])).judges for seed in range(5)]
    assert sum(judges["stands_out"].count() for judges in found) == 0
