"""The indexing paper from end to end: design, simulate, code, search and plan."""

import runpy
from pathlib import Path

import polars as pl
from command_line import run
from scipy import stats

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/design_power.py"))
PAPER_MODES = {"single", "reviewed", "reconciled", "union-2", "intersection-2", "majority-3"}


def test_each_command_takes_the_files_of_the_one_before(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pilot = "study/codings.csv --truth study/truth.csv"
    for command in (
        "design --documents 240 --judges 12 --reviewers 4 --scheme king --out design",
        "simulate codings --assignments design/assignments.csv --judges design/roster.csv"
        " --out study",
        f"code {pilot} --judges design/roster.csv --out code",
        f"search {pilot} --documents 3625 --out search",
        f"plan {pilot} --documents 3625 --searches 1000 --hourly 30 --miss-cost 50 --false-cost 1"
        " --out plan",
    ):
        done = run(*command.split())
        assert done.status == 0, done.err

    hit_rate = dict(pl.read_csv("code/modes.csv").select("mode", "hit_rate").iter_rows())
    assert hit_rate.keys() >= PAPER_MODES
    assert hit_rate["intersection-2"] < hit_rate["single"] < hit_rate["union-2"]
    assert hit_rate["single"] < hit_rate["reviewed"]

    retrieval = pl.read_csv("search/retrieval.csv")
    assert set(retrieval["mode"]) >= PAPER_MODES
    recall = dict(retrieval.filter(mode="single").select("codes", "recall").iter_rows())
    assert recall[1] > recall[2] > recall[3]

    options = pl.read_csv("plan/options.csv")
    (chosen,) = options.filter("chosen").to_dicts()
    assert chosen["cost"] == options["cost"].min()
    # A miss costs fifty false drops, so the plan must buy more hits than one analyst gives.
    assert chosen["hit_rate"] > hit_rate["single"]


def experience_tests(scheme, effect, runs):
    """The analysts' rows of the analysis of variance, for experiments of the paper's size."""
    rows = (BENCHMARK["experience_tests"](scheme, effect, seed) for seed in range(runs))
    return pl.concat(rows).with_columns(found=pl.col("p_value") < 0.05)


def test_the_test_of_experience_holds_its_level():
    tests = pl.concat(experience_tests(scheme, 0, runs=30) for scheme in ("king", "crossed"))
    false_alarms = tests.group_by("measure").agg(pl.col("found").sum())
    assert set(false_alarms["measure"]) == {"hit_rate", "false_rate", "codes"}
    assert false_alarms["found"].max() <= stats.binom.ppf(1 - 0.01 / 3, 60, 0.05)


def test_crossed_has_more_power_than_king():
    king, crossed = (experience_tests(scheme, 1.2, runs=25) for scheme in ("king", "crossed"))
    assert crossed["found"].sum() > king["found"].sum()
    width = (pl.col("difference_high") - pl.col("difference_low")).mean()
    king, crossed = (
        tests.filter(measure="hit_rate").select(width).item() for tests in (king, crossed)
    )
    assert crossed < king
