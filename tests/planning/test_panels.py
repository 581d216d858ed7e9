"""Choosing among named judges by their prices."""

import numpy as np
import polars as pl
import pytest
from command_line import run
from planning.pilots import coded, frame_of, labelled, long, ranked, truth_of

import rejudge
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._planning.plan.panels import compare_panels
from rejudge._planning.plan.terms import PlanOptions, PlanTerms
from rejudge._planning.plan.verified import verified_codings


def priced(*costs, first=0, stem="j"):
    return pl.DataFrame({"judge": [f"{stem}{first + n}" for n in range(len(costs))], "cost": costs})


def panel(result, judges):
    return result.panels.filter(judges=judges).row(0, named=True)


def chosen(result):
    return result.panels.filter("chosen")["judges"].to_list()


@pytest.fixture(scope="module")
def labels():
    true, votes = labelled(np.random.default_rng(0), 1500, [0.8, 0.8, 0.8, 0.5, 0.97])
    return true, votes, {"truth": long(true), "prices": priced(1.0, 1.0, 1.0, 0.1, 20.0)}


def test_three_cheap_judges_meet_a_target_that_one_cannot(labels):
    true, votes, given = labels
    result = rejudge.plan(long(votes), target=0.87, documents=100, **given)
    assert chosen(result) == ["j0;j1;j2"]
    row = panel(result, "j0;j1;j2")
    assert (row["cost"], row["job_cost"]) == (3, 300)
    assert row["accuracy"] == pytest.approx(np.mean((votes[:, :3].sum(axis=1) > 1) == true))
    assert panel(result, "j4")["accuracy"] == pytest.approx(np.mean(votes[:, 4] == true))
    assert result.findings[0].startswith(
        "Pay for the panel of 'j0', 'j1' and 'j2', which costs 300"
    )


def test_a_budget_or_no_goal_or_an_impossible_one(labels):
    _, votes, given = labels
    assert chosen(rejudge.plan(long(votes), **given)) == ["j4"]
    assert chosen(rejudge.plan(long(votes), budget=50, documents=100, **given)) == ["j3"]
    result = rejudge.plan(long(votes), target=0.999, **given)
    assert chosen(result) == []
    assert result.findings[0].startswith("No panel meets --target 0.999")


def test_the_best_of_many_guessers_is_not_flattered():
    options, found = PlanOptions(terms=PlanTerms(documents=1), seed=0, level=0.95), []
    for seed in range(20):
        true, votes = labelled(np.random.default_rng(seed), 60, [0.5] * 9)
        codings = load_codings(long(votes))
        answers = verified_codings(codings, load_code_truth(long(true), codings), np.arange(9))
        frame = compare_panels(answers, dict.fromkeys(codings.judges, 1.0), options)[0]
        found.append(frame.filter("best_for_cost").select("accuracy", "observed_accuracy").row(-1))
    held_out, observed = np.mean(found, axis=0)
    assert held_out == pytest.approx(0.5, abs=3 * np.std(found, axis=0)[0] / np.sqrt(20))
    assert observed > 0.6


def test_sets_are_scored_by_f1():
    true, votes = coded(np.random.default_rng(1), 200, 3)
    result = rejudge.plan(frame_of(votes), truth=truth_of(true), prices=priced(1, 1, 1))
    kept = votes.sum(axis=1) > 1
    f1 = 2 * (kept & true).sum() / (kept.sum() + true.sum())
    assert panel(result, "j0;j1;j2")["accuracy"] == pytest.approx(f1)


def test_rankings_are_scored_by_pairs_and_repeats_are_paid_for(tmp_path):
    pilot, truth = ranked(np.random.default_rng(2), 30, [0.2, 2.0], [0.1, 1.0], items=5)
    for name, frame in {"p": pilot, "t": truth, "c": priced(5, 1, first=1, stem="")}.items():
        frame.write_csv(tmp_path / f"{name}.csv")
    files = ["--truth", tmp_path / "t.csv", "--prices", tmp_path / "c.csv", "--out", tmp_path / "o"]
    done = run("plan", tmp_path / "p.csv", *files, "--report", tmp_path / "r.html")
    assert "Pay for '1' alone, which costs 300.00" in done.out
    ranks = pilot.filter(judge=1)["rank"].to_numpy().reshape(30, 2, 5)
    true = truth["rank"].to_numpy().reshape(30, 5)
    verdict = np.sign(np.sign(ranks[..., None] - ranks[..., None, :]).sum(axis=1))
    right = (1 + verdict[true[..., None] > true[:, None]]).mean() / 2
    assert pl.read_csv(tmp_path / "o/panels.csv").filter("chosen")["accuracy"][0] == pytest.approx(
        right
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"truth": None}, "Give --truth"),
        ({"prices": priced(1.0, first=7)}, "gave no answer"),
        ({"prices": priced(-1.0)}, "cost is -1"),
        ({"prices": pl.concat([priced(1), priced(2)])}, "comes twice"),
        ({"hourly": 9}, "does not go with --prices"),
        ({"truth": long(np.zeros(4, dtype=int))}, "10 are needed"),
    ],
)
def test_what_cannot_be_compared_is_refused(labels, options, message):
    with pytest.raises(rejudge.InputError, match=message):
        rejudge.plan(long(labels[1]), **labels[2] | options)
