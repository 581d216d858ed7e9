"""`rejudge rank --method thurstone`, on every kind of ranking."""

import json
import pickle
import threading

import numpy as np
import polars as pl
import pytest
from arviz_stats.base import array_stats
from command_line import run
from polars.testing import assert_frame_equal
from shared_data import shared
from thurstone.frames import by_item, ordered_by, written

import rejudge
from rejudge._rankings.models.thurstone import model, sampling
from rejudge._runtime import progress, tasks

PANEL = {"one": "a b c d, b a c d", "two": "a c b d, a b d c", "three": "d a b c"}


def fit(frame, **options):
    return rejudge.rank(frame, **{"method": "thurstone", "unranked": "unseen", **options})


def simulated(questions, items=6, judges=5):
    random = np.random.default_rng(0)
    location = random.normal(size=(questions, 1, 1, items))
    return ordered_by(random.normal(location, 1, (questions, judges, 2, items)))


@pytest.mark.parametrize(
    ("judges", "ranks"),
    [
        ({"one": "a b c"}, [1, 2, 3]),
        ({"one": "a b c, a b c, a c b, b a c"}, [1, 2, 3]),
        ({f"j{n}": "a b c d" for n in range(30)}, [1, 2, 3, 4]),
        ({"one": "a bc d", "two": "a bc d"}, [1, 2, 2, 4]),
        ({"one": "a b c", "two": "b a c"}, [1, 1, 3]),
        ({"one": "a b c", "two": "c b a"}, [1, 1, 1]),
        ({"one": "a b", "two": "b c", "three": "c a"}, [1, 1, 1]),
        ({"one": "a b, b c", "two": "a b, c b"}, [1, 2, 3]),
        ({"one": "a b, bc", "two": "a c, bc"}, [1, 2, 2]),
        ({"one": "abc", "two": "abc"}, [1, 1, 1]),
    ],
)
def test_small_panels_converge_and_keep_their_ties(judges, ranks):
    result = fit(written(**judges))
    found = by_item(result, "rank")
    assert found["a"] == 1
    assert sorted(found.values()) == ranks
    assert result.convergence["converged"].all()
    assert result.consensus["score"].is_finite().all()


def test_items_left_below_come_last_in_no_order():
    frame = written(one="a b", two="a c", three="b a", four="a de")
    result = fit(frame, unranked="last")
    ranks = by_item(result, "rank")
    assert (ranks["a"], ranks["b"]) == (1, 2)
    assert ranks["d"] == ranks["e"]


def test_draws_hold_a_pair_together():
    wins = {f"win{n}": "a b" for n in range(3)}
    draws = {f"draw{n}": "ab" for n in range(12)}
    assert 0 < by_item(fit(written(**wins, **draws)))["a"] < by_item(fit(written(**wins)))["a"] / 4


def test_groups_never_compared_are_each_centred():
    result = fit(written(one="a b, c d", two="a b, c d", three="b a, d c", four="e"))
    score = by_item(result)
    assert score["a"] == pytest.approx(-score["b"]) and score["a"] > 0
    assert score["c"] == pytest.approx(-score["d"]) and score["e"] == 0
    assert result.convergence["converged"].all()
    assert any("never compared" in warning for warning in result.warnings)
    assert result.judges.filter(judge="four").select("noise", "weight").row(0) == (None, 0)


def test_a_lone_judge_is_the_unit():
    noise = fit(written(one="a b c, b a c")).noise.row(0, named=True)
    assert noise["noise"] == pytest.approx(1)
    assert noise["noise_low"] is None and "only judge" in noise["note"]


def test_judges_noise_is_recovered_over_questions():
    random, sigma = np.random.default_rng(0), np.array([0.4, 0.7, 1.0, 1.3, 1.6])
    location = random.normal(0, 2, (6, 1, 1, 16))
    judges = fit(ordered_by(random.normal(location, sigma[:, None, None], (6, 5, 3, 16)))).judges
    assert judges["noise"].is_sorted() and judges["weight"].is_sorted(descending=True)
    width = judges["noise_high"] - judges["noise_low"]
    assert ((judges["noise"] - sigma).abs() < width).all()


def test_it_samples_until_the_saved_draws_converge(monkeypatch):
    monkeypatch.setattr(model, "_DRAWS", 1_000)
    random = np.random.default_rng(0)
    frame = ordered_by(random.normal(random.normal(size=12), 1, (1, 25, 1, 12)))
    result = fit(frame.with_columns(pl.col("rank").clip(1, 2)), save_draws=True)
    assert result.convergence["sweeps"].item() > sampling.WARM_UP + 250
    draws = result.draws["location"].to_numpy().reshape(4, -1, 12)
    gaps = np.diff(draws[..., np.argsort(draws.mean(axis=(0, 1)))]).transpose(2, 0, 1)
    assert array_stats.rhat(gaps).max() <= 1.01 and array_stats.ess(gaps).min() >= 400


def test_it_says_so_when_it_gives_up(monkeypatch):
    monkeypatch.setattr(model, "_DRAWS", 100)
    monkeypatch.setattr(model, "_FEWEST_IN_A_CHAIN", 10)
    monkeypatch.setattr(sampling, "_MOST_THINNING", 2)
    result = fit(written(**PANEL))
    assert not result.convergence["converged"].item()
    assert any("did not converge" in w and "--draws above" in w for w in result.warnings)


@pytest.mark.parametrize("draws", [1, 30])
def test_draws_and_chains_are_obeyed(draws, tmp_path):
    simulated(2).write_csv(tmp_path / "in.csv")
    options = ("--draws", draws, "--chains", 3, "--save-draws", "--out", tmp_path / "out")
    outcome = run("rank", tmp_path / "in.csv", "--method", "thurstone", *options)
    assert outcome.status == 0 and "did not converge" in outcome.err
    saved = pl.read_parquet(tmp_path / "out/draws.parquet")
    assert saved.columns == ["chain", "draw", "question", "item", "location"]
    assert len(saved) == len(saved.unique(saved.columns[:4])) == 3 * draws * 2 * 6
    assert json.loads((tmp_path / "out/run.json").read_text())["diagnostics"]["converged"] is False


@pytest.mark.parametrize("options", [{"chains": 65}, {"chains": 64, "draws": 1_000_000}])
def test_too_much_is_refused_at_once(options):
    with pytest.raises(rejudge.InputError, match="--chains"):
        fit(written(**PANEL), **options)


def test_results_depend_on_the_seed_alone(monkeypatch):
    frame, options = simulated(3), {"draws": 200, "save_draws": True}
    monkeypatch.setenv("REJUDGE_THREADS", "1")
    first = fit(frame, **options)
    assert not first.draws.equals(fit(frame, seed=1, **options).draws)
    monkeypatch.setenv("REJUDGE_THREADS", "3")
    monkeypatch.setattr(model, "_LARGE_SHARE", 2)
    monkeypatch.setattr(sampling, "_ROWS_PER_CALL", 1_000)
    monkeypatch.setattr(sampling, "_ROWS_PER_LEG", 3_000)
    again = fit(frame.sample(fraction=1, shuffle=True, seed=0), **options)
    assert_frame_equal(first.draws, again.draws, check_exact=True)
    assert_frame_equal(first.noise, again.noise)


def test_a_task_can_be_sent_away_and_run_twice(monkeypatch):
    def twice_elsewhere(function, work, **_):
        function, work = pickle.loads(pickle.dumps((function, work)))
        return [pickle.loads(pickle.dumps(function(task))) for task in work * 2][len(work) :]

    frame = pl.concat([simulated(8), simulated(1, judges=20).with_columns(question=pl.lit("big"))])
    here = fit(frame, draws=50)
    monkeypatch.setattr(model, "run_tasks", twice_elsewhere)
    monkeypatch.setattr(sampling, "run_tasks", twice_elsewhere)
    assert_frame_equal(here.consensus, fit(frame, draws=50).consensus, check_exact=True)


def test_an_interruption_ends_every_chain(monkeypatch):
    calls, interrupted = [], threading.Event()

    def sweep_until_interrupted(*_):
        calls.append(1)
        interrupted.set()
        tasks._stop.get().wait()

    def interrupt(_):
        interrupted.wait()
        raise KeyboardInterrupt

    monkeypatch.setattr(model, "compile_moves", lambda: None)
    monkeypatch.setattr(sampling, "_ROWS_PER_CALL", 1)
    monkeypatch.setattr(sampling, "run_sweeps", sweep_until_interrupted)
    monkeypatch.setattr(tasks, "_finishes_soon", interrupt)
    with pytest.raises(KeyboardInterrupt), np.errstate(all="ignore"):
        fit(written(**PANEL))
    assert len(calls) <= 4


def test_a_long_run_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_DELAY", 0)
    monkeypatch.setattr(sampling, "_ROWS_PER_LEG", 5_000)
    fit(written(**PANEL))
    assert "Sampling, round 1: 250 of 1,000" in capsys.readouterr().err
    fit(written(**PANEL), quiet=True)
    assert "Sampling" not in capsys.readouterr().err


def test_the_knowledge_questions():
    folder = shared("data/rankings/knowledge")
    result = fit(folder / "rankings.csv", truth=folder / "truth.csv", compare="none")
    assert result.convergence["converged"].sum() == 12
    assert result.methods.filter(method="thurstone")["distance"].sum() <= 142


def test_potatoes_give_both_variants():
    folder = shared("data/rankings/potato")
    result = fit(folder / "rankings.csv", truth=folder / "truth.csv", compare="thurstone-unlinked")
    distance = dict(result.methods.select("method", "distance").iter_rows())
    assert max(distance["thurstone"], distance["thurstone-unlinked"]) < 0.05 * 190
    assert (result.judges["noise_low"] < result.judges["noise_high"]).sum() == 12
