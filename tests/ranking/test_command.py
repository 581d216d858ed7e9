"""The command, its summary and its report."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from command_line import run
from ranking.panels import METHODS, answers, rank, simulated, truth

EXAMPLES = Path(__file__).parents[2] / "examples"
RANKINGS, TRUTH = EXAMPLES / "rankings/rankings.csv", EXAMPLES / "rankings/truth.csv"
COLUMNS = {
    "consensus": "question item rank score rank_low rank_high probability_first probability_top",
    "judges": "judge rankings self_distance peer_distance weight noise bias position_bias error",
    "methods": "question method distance pairs",
    "leaderboard": "item rank score rank_low rank_high",
}


def test_the_files_and_the_report(tmp_path):
    out, report = tmp_path / "out", tmp_path / "report.html"
    options = ["--truth", TRUTH, "--compare", "borda", "--leaderboard"]
    done = run("rank", RANKINGS, *options, "--out", out, "--report", report)
    assert done.status == 0
    for name, columns in COLUMNS.items():
        assert set(pl.read_csv(out / f"{name}.csv").columns) >= set(columns.split())
    assert json.loads((out / "run.json").read_text())["settings"]["method"] == "hierarchical"
    page = report.read_text()
    assert page.index("The answer") < page.index("<svg") < page.index("<table")
    for title in ("The leaderboard", "Noise and bias", "What a second answer is worth"):
        assert title in page


def test_draws_are_saved_on_request(tmp_path):
    answers(one="abc", two="bac").write_csv(tmp_path / "in.csv")
    options = ["--method", "thurstone", "--draws", 50, "--chains", 2, "--save-draws"]
    done = run("rank", tmp_path / "in.csv", *options, "--out", tmp_path / "out")
    draws = pl.read_parquet(tmp_path / "out/draws.parquet")
    assert draws.columns == ["chain", "draw", "question", "item", "location"]
    assert draws.height == 2 * 50 * 3
    assert "The sampler did not converge" in done.out


def test_the_first_finding_is_the_answer():
    orders = ["ab", "ba", "a=b", "ab"]
    result = rank(pl.concat(answers(f"q{n}", one=order) for n, order in enumerate(orders)))
    assert "'a' in 'q0'; 'b' in 'q1'; 'a' and 'b' (tied) in 'q2'" in result.findings[0]


def test_without_a_truth_the_summary_says_what_cannot_be_seen():
    assert "Only that shows a bias that all judges share" in run("rank", RANKINGS).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method best", "Choose from: hierarchical"),
        ("--method borda --top 2", "--top does not apply to borda"),
        ("--draws 100", "--draws does not apply to hierarchical"),
        ("--time-limit 5", "--method kemeny"),
        ("--method kemeny --time-limit 0", "above 0"),
        ("--top 0", "whole number"),
        ("--compare borda", "Give --truth too"),
    ],
)
def test_an_option_that_cannot_be_used_is_refused(options, message):
    done = run("rank", RANKINGS, *options.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize(
    ("questions", "judges", "items"), [(2000, 3, 4), (1, 5000, 4), (1, 3, 2000)], ids=str
)
def test_the_summary_and_the_report_stay_small(questions, judges, items, tmp_path):
    random = np.random.default_rng(0)
    frame, true = simulated(random, np.ones(judges), questions=questions, items=items)
    frame.drop("shown").write_csv(tmp_path / "in.csv")
    true.write_csv(tmp_path / "truth.csv")
    options = ["--method", "borda", "--compare", "none", "--truth", tmp_path / "truth.csv"]
    done = run("rank", tmp_path / "in.csv", *options, "--report", tmp_path / "report.html")
    assert 10 < len(done.out.splitlines()) < 60
    assert (tmp_path / "report.html").stat().st_size < 1_000_000


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "frame",
    [
        answers(one="ab"),
        answers(one="a=b=c a=b=c", two="a=b=c"),
        answers(one="abc abc", two="abc abc", three="abc abc"),
        pl.concat([answers(one="a", two="b"), answers("r", one="ab ba")]),
    ],
    ids=["one pair", "all tied", "unanimous", "nothing compared"],
)
def test_degenerate_data_gets_sound_words(method, frame):
    result = rank(frame, method, truth=truth("ab"), compare="none", unranked="unseen")
    words = " ".join(result.findings)
    assert not any(word in words for word in ("nan", "None", "undefined"))
    assert result.consensus.height == frame.select("question", "item").n_unique()


def test_names_stay_text_in_the_report():
    hostile = "<script>{x}</script>"
    frame = pl.concat(answers(hostile + n, one="abc bac", two="cab cab") for n in "12")
    frame = frame.with_columns(pl.col("item", "judge") + hostile)
    page = rank(frame, "hierarchical", leaderboard=True).report()
    assert "<script" not in page
    assert "&lt;script&gt;{x}" in page
