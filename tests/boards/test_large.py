"""What is done in parts, or for a sample, once a leaderboard is very large."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit

import rejudge
from rejudge._io.write import outputs
from rejudge._rankings.board import bradley_terry, copies, excerpt
from rejudge._rankings.tables import position

PROMPTS = 200


@pytest.fixture(scope="module")
def battles():
    """Three judges on each prompt; `echo` mostly picks the left side, which is shuffled."""
    random, rows = np.random.default_rng(0), []
    for prompt in range(PROMPTS):
        pair, length = random.choice(5, 2, replace=False), random.integers(50, 500, 5)
        for judge, lean in (("ann", 0), ("bob", 0), ("echo", 4)):
            left, right = random.permutation(pair)
            winner = left if random.random() < expit(left - right + lean) else right
            systems = (f"s{each}" for each in (left, right, winner))
            rows.append((f"p{prompt:03}", judge, *systems, length[left], length[right]))
    columns = ["question", "judge", "left", "right", "label", "left_length", "right_length"]
    return pl.DataFrame(rows, schema=columns, orient="row")


@pytest.fixture
def limited(monkeypatch):
    monkeypatch.setattr(excerpt, "MOST_RANKINGS", 500)
    monkeypatch.setattr(excerpt, "SAMPLED_RANKINGS", 150)
    monkeypatch.setattr(excerpt, "FEWEST_QUESTIONS", 10)


def board(frame, **options):
    return rejudge.rank(frame, leaderboard=True, quiet=True, **options)


def test_working_in_parts_changes_no_table(battles, monkeypatch, tmp_path):
    whole = board(battles, control="length", out=tmp_path / "whole")
    monkeypatch.setattr(bradley_terry, "_GAMES_AT_ONCE", 7)
    monkeypatch.setattr(position, "_ROWS_AT_ONCE", 100)
    monkeypatch.setattr(outputs, "_ROWS_AT_ONCE", 7)
    parts = board(battles, control="length")
    for name, frame in whole.tables.items():
        assert_frame_equal(parts.tables[name], frame)
    assert parts.judges.filter(judge="echo")["pattern"].item() == "echoes the order shown"
    whole.save(tmp_path / "parts")
    for file in (tmp_path / "whole").iterdir():
        assert (tmp_path / "parts" / file.name).read_bytes() == file.read_bytes()


def test_a_copy_is_found_from_a_part_of_the_cells(battles, monkeypatch):
    monkeypatch.setattr(copies, "_MOST_COMPARISONS", 400)
    copied = pl.concat([battles, battles.filter(judge="ann").with_columns(judge=pl.lit("twin"))])
    assert any("'ann' and 'twin' give nearly" in line for line in board(copied).warnings)


def test_past_the_limit_the_board_uses_all_and_the_rest_a_stated_sample(battles, request):
    whole = board(battles).leaderboard
    request.getfixturevalue("limited")
    result = board(battles)
    assert_frame_equal(result.leaderboard, whole)
    kept = result.questions["question"]
    assert len(kept) == 50
    alone = rejudge.rank(battles.filter(pl.col("question").is_in(kept.implode())), quiet=True)
    assert_frame_equal(result.consensus, alone.consensus)
    assert any("all 200 prompts" in line and "50 of them" in line for line in result.warnings)
    assert "200 prompts" in repr(result).splitlines()[1]
    assert "600 comparisons" in repr(result).splitlines()[1]
    assert rejudge.rank(battles, quiet=True).questions.height == PROMPTS


def test_the_sample_holds_every_verified_prompt(battles, request):
    truth = battles.filter(judge="bob").select("question", "left", "right", "label")[::5]
    options = {"truth": truth, "method": "borda", "compare": "none"}
    whole = board(battles, **options).methods
    request.getfixturevalue("limited")
    assert_frame_equal(board(battles, **options).methods, whole)


def test_judges_and_systems_may_be_missing_from_the_sample(battles, limited):
    rare = battles.head(1)
    crowd = battles.with_columns(judge=pl.format("v{}", pl.int_range(pl.len())))
    extra = rare.with_columns(question=pl.lit("z"), left=pl.lit("rare"), label=pl.lit("rare"))
    result = board(pl.concat([crowd, extra]))
    assert result.judges.height == 601
    assert result.judges["rankings"].sum() == result.questions["rankings"].sum() <= 150
    assert "601 judges" in repr(result)
