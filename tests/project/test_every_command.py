"""Each command, once and briefly. `make test-lowest` runs this at the lowest stated versions."""

from pathlib import Path

import polars as pl
import pytest
from command_line import run

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
RANKINGS = EXAMPLES / "rankings/rankings.csv"
CODINGS = (EXAMPLES / "codings/codings.csv", "--truth", EXAMPLES / "codings/truth.csv")


@pytest.mark.parametrize(
    ("arguments", "table"),
    [
        (("rank", RANKINGS), "consensus"),
        (("code", *CODINGS), "merged"),
        (("rate", EXAMPLES / "ratings/ratings.csv"), "estimates"),
        (("next", CODINGS[0], "--count", 5), "assignments"),
        (("search", *CODINGS), "retrieval"),
        (("plan", *CODINGS), "options"),
        (("design", "--documents", 24, "--judges", 6), "assignments"),
        (("convert", RANKINGS), "rankings"),
        (("simulate", "codings"), "codings"),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_it_writes_its_tables_and_a_report(arguments, table, tmp_path):
    done = run(*arguments, "--out", tmp_path / "out", "--report", tmp_path / "report.html")
    assert done.status == 0, done.err
    assert pl.read_csv(tmp_path / f"out/{table}.csv", infer_schema=False).height
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "jsonl"])
def test_a_converted_file_is_read_again(ending, tmp_path):
    assert run("convert", RANKINGS, "--to", tmp_path / f"rankings.{ending}").status == 0
    assert run("convert", tmp_path / f"rankings.{ending}").out == run("convert", RANKINGS).out


def test_a_study_file_is_checked(tmp_path):
    done = run("ask", EXAMPLES / "model-study.toml", "--dry-run", "--db", tmp_path / "study.sqlite")
    assert done.status == 0, done.err
    assert "calls" in done.out


def test_help_lists_the_commands():
    assert "collect" in run("--help").out
