"""Forecasts from a pilot of codings."""

import numpy as np
import polars as pl
import pytest
from command_line import run
from planning.pilots import EXAMPLES, coded, frame_of, labelled, least_coverage, long, truth_of
from polars.testing import assert_frame_equal
from scipy.stats import betabinom

import rejudge
from rejudge._codings.modes import voting_modes
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._planning.plan.codings.forecast import forecast
from rejudge._planning.plan.codings.votes import JUDGES, VOTES, fit_panel

CODINGS, TRUTH = EXAMPLES / "codings/codings.csv", EXAMPLES / "codings/truth.csv"
PRICES = {"documents": 10_000, "hourly": 30, "miss_cost": 10, "false_cost": 2}


def by_mode(frame):
    return {row["mode"]: row for row in frame.to_dicts()}


@pytest.fixture(scope="module")
def priced():
    return rejudge.plan(CODINGS, truth=TRUTH, **PRICES)


@pytest.fixture(scope="module")
def tiny():
    true, chosen = coded(np.random.default_rng(0), 40, 2, cell=1.0)
    return {"source": frame_of(chosen), "truth": truth_of(true), "max_judges": 3}


def test_two_judges_recover_a_beta_binomial_exactly():
    patterns = np.where(JUDGES == 2, betabinom.pmf(VOTES, 2, 3.0, 1.2), 0.0)
    assert fit_panel(patterns[None])[0] == pytest.approx(betabinom.pmf(range(6), 5, 3.0, 1.2))


def test_modes_that_the_pilot_tried_get_the_rates_that_code_observes(priced):
    observed = rejudge.code(CODINGS, truth=TRUTH, method="majority").modes
    options = by_mode(priced.options)
    assert set(options) == {mode.name for mode in voting_modes()} | {"reviewed", "reconciled"}
    for row in observed.to_dicts():
        for name in ("hit_rate", "false_rate"):
            assert options[row["mode"]][name] == pytest.approx(row[name], abs=1e-9)
        assert options[row["mode"]]["minutes"] == pytest.approx(row["minutes"], rel=0.05)
    assert "rests on the model" in options["union-4"]["note"]


def test_the_cost_is_work_plus_errors_and_the_least_is_chosen(priced):
    options = priced.options
    cost = 10_000 * (
        options["minutes"] / 2 + 10 * options["missed_codes"] + 2 * options["false_codes"]
    )
    assert options["cost"].to_numpy() == pytest.approx(cost.to_numpy())
    assert options["chosen"].arg_true().to_list() == [cost.arg_min()]
    assert options["probability_cheapest"].sum() == pytest.approx(1)
    assert options["probability_cheapest"].arg_max() == cost.arg_min()
    assert priced.findings[0].startswith(f"Pay for {options['mode'][cost.arg_min()]} (")
    assert priced.report().count("<svg") >= 3


def test_intervals_cover_five_judges_from_a_pilot_of_two():
    world, runs, modes = {"cell": 1.5, "shared": 0.5, "people": 0.3}, 60, voting_modes()
    true, chosen = coded(np.random.default_rng(1), 50_000, 5, own_judges=True, **world)
    passed = [chosen[:, : mode.judges].sum(axis=1) >= mode.votes for mode in modes]
    answers = np.array([[each[cells].mean() for each in passed] for cells in (true, ~true)])
    covered, best = [], []
    for seed in range(runs):
        true, chosen = coded(np.random.default_rng(seed), 60, 2, **world)
        codings = load_codings(frame_of(chosen))
        case = load_code_truth(truth_of(true), codings), np.random.SeedSequence(seed)
        draws = np.array(forecast(codings, modes, None, 200, case)[:2])
        low, high = np.quantile(draws[:, 1:], [0.025, 0.975], axis=1)
        covered.append((low <= answers) & (answers <= high))
        best.append(draws[:, 0])
    # Five judges all choose a wrong code too rarely for the answer itself to be known.
    assert np.mean(covered, axis=0)[answers > 0.001].min() >= least_coverage(runs)
    error = np.abs(np.mean(best, axis=0) - answers) - 3 * np.std(best, axis=0) / np.sqrt(runs)
    assert error.max() < 0.01


def test_searches_are_counted_where_tried_and_forecast_beyond():
    true, chosen = coded(np.random.default_rng(2), 1500, 3, cell=1.5, shared=1.0)
    given = {
        "truth": truth_of(true),
        "queries": pl.DataFrame({"query": ["c0 AND c1", "c2 NOT c3"]}),
    }
    pilot = frame_of(chosen[:, :2])
    options = by_mode(rejudge.plan(pilot, max_judges=3, **given).options)
    two, three = (by_mode(rejudge.search(f, **given).rates) for f in (pilot, frame_of(chosen)))
    for name in ("missed_per_search", "false_per_search"):
        assert options["union-2"][name] == pytest.approx(two["union-2"][name])
        for mode in ("union-3", "majority-3"):
            assert three[mode][f"{name}_low"] < options[mode][name] < three[mode][f"{name}_high"]


def test_a_faultless_pilot_does_not_promise_a_faultless_job():
    true, _ = coded(np.random.default_rng(3), 10, 2)
    single = rejudge.plan(frame_of(np.stack([true, true], axis=1)), truth=truth_of(true)).options[0]
    assert single["hit_rate"].item() == 1
    assert single["hit_rate_low"].item() < 0.95
    assert single["false_rate_high"].item() > 0.02


def test_without_a_truth_there_is_a_range_and_a_number_to_verify():
    true, chosen = coded(np.random.default_rng(4), 400, 3, cell=2.0)
    result = rejudge.plan(frame_of(chosen), max_judges=3)
    options = by_mode(result.options)
    hits = (chosen & true[:, None]).sum(axis=2).mean(axis=1)
    rate = hits.sum() / true.sum()
    assert options["single"]["hit_rate_low"] < rate < options["single"]["hit_rate_high"]
    assert options["union-3"]["hit_rate_low"] < chosen.any(axis=1)[true].mean()
    opinion = rejudge.plan(frame_of(chosen), max_judges=3, opinion=True)
    assert by_mode(opinion.options)["single"]["hit_rate"] > options["single"]["hit_rate"]
    assert opinion.diagnostics["documents_to_verify"] is None
    count = result.diagnostics["documents_to_verify"]
    assert f"verify {count} random documents" in " ".join(result.findings)
    assert f"erify {count} " in " ".join(rejudge.code(frame_of(chosen), method="union").warnings)
    assert "every judge missed" in result.warnings[0]
    samples = np.random.default_rng(0).integers(400, size=(2000, count))
    measured = hits[samples].sum(axis=1) / true.sum(axis=1)[samples].sum(axis=1)
    assert np.quantile(np.abs(measured - rate), 0.95) < 0.05


def test_coin_flippers_reach_no_target_for_single_labels():
    true, votes = labelled(np.random.default_rng(5), 300, [0.5] * 5)
    result = rejudge.plan(long(votes), truth=long(true), target=0.9)
    assert result.settings["quality"] == "accuracy"
    assert result.options["mode"].to_list() == ["single", "majority-3", "majority-4", "majority-5"]
    assert result.options["accuracy_high"].max() < 0.7
    assert not result.options["chosen"].any()
    assert result.findings[0].startswith("No option reaches an accuracy of 90%")


@pytest.mark.parametrize(("labels", "lure"), [(2, 0.0), (5, 0.0), (5, 0.7)])
def test_two_judges_forecast_the_accuracy_of_a_plurality(labels, lure):
    rng = np.random.default_rng(6)
    true, votes = labelled(rng, 6000, [0.6] * 5, labels=labels, lure=lure)
    options = by_mode(rejudge.plan(long(votes[:, :2]), truth=long(true)).options)
    for judges in (3, 4, 5):
        counts = (votes[:, :judges, None] == np.arange(labels)).sum(axis=1)
        right = np.mean((counts + rng.random(counts.shape) / 2).argmax(axis=1) == true)
        row = options[f"majority-{judges}"]
        assert row["accuracy"] == pytest.approx(right, abs=0.025)
        assert row["false_codes"] == pytest.approx(1 - row["accuracy"])


def test_a_budget_buys_the_best_and_a_target_the_cheapest(tiny):
    def chosen(**goal):
        result = rejudge.plan(**tiny, documents=100, judgment_cost=2, **goal)
        return result.options.filter("chosen")["mode"].to_list(), result

    assert chosen(budget=599)[0] == ["union-2"]
    modes, result = chosen(target=0.8, quality="f1")
    reaching = result.options.filter(pl.col("f1") >= 0.8)
    assert modes == reaching.sort("cost", -pl.col("f1"))["mode"].head(1).to_list() != []
    modes, result = chosen(target=0.999)
    assert modes == []
    assert result.findings[0].startswith(
        "No option reaches a hit rate of 99.9%. The nearest is uni"
    )


def test_rows_and_threads_change_nothing(tiny, monkeypatch):
    first = rejudge.plan(**tiny).options
    monkeypatch.setenv("REJUDGE_THREADS", "1")
    second = rejudge.plan(**tiny | {"source": tiny["source"].reverse()}).options
    assert_frame_equal(first, second, check_exact=True)
    assert first["cost"].null_count() == first.height
    assert not first["chosen"].any()


def test_one_judge_a_document_is_warned_of_or_refused(tiny):
    alone = tiny["source"].filter(judge="j0")
    assert "assumed, not measured" in " ".join(rejudge.plan(**tiny | {"source": alone}).warnings)
    with pytest.raises(rejudge.InputError, match="Give --truth"):
        rejudge.plan(alone)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hourly": 30}, "Give --minutes"),
        ({"target": 95}, "such as 0.95"),
        ({"max_judges": 6}, "1 to 5"),
        ({"recruit_cost": 1}, "pilot of rankings"),
        ({"unranked": "last"}, "pilot of rankings"),
        ({"review_minutes": 1}, "pilot with reviews"),
        ({"quality": "best"}, "hit_rate, f1"),
        ({"quality": "accuracy"}, "sets of codes"),
        ({"opinion": True}, "there is no truth"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(tiny, options, message):
    with pytest.raises(rejudge.InputError, match=message):
        rejudge.plan(**tiny | options)


def test_the_command_prints_a_sentence_to_act_on():
    done = run("plan", CODINGS, "--truth", TRUTH, "--target", 0.9, "--max-judges", 2)
    assert done.status == 0
    assert "- Pay for union-2 (2 judges code each document" in done.out


def test_searches_are_not_forecast_from_codes_that_never_recur():
    truth = pl.DataFrame({"document": list("123"), "code": list("abc")})
    pilot = pl.concat([truth.with_columns(judge=pl.lit(judge)) for judge in "xy"])
    options = rejudge.plan(pilot, truth=truth).options
    assert options["missed_per_search"].is_null().all()
    with pytest.raises(rejudge.InputError, match="no code is true of two documents"):
        rejudge.plan(pilot, truth=truth, searches=10, miss_cost=1, false_cost=1, judgment_cost=1)
