"""What the worked guides say of their example files is what the results show."""

import runpy
import shutil
from pathlib import Path

import polars as pl
from command_line import run

import rejudge

FILES = Path(__file__).resolve().parents[2] / "examples/guides"
VERDICTS, VOTES = FILES / "judge_pair.jsonl", FILES / "people.jsonl"
LABELS, SURVEY = FILES / "label-studio.json", FILES / "qualtrics.csv"


def test_the_files_are_what_their_script_writes(tmp_path):
    runpy.run_path(shutil.copy(FILES / "regenerate.py", tmp_path), run_name="__main__")
    for written in tmp_path.iterdir():
        assert written.read_text() == (FILES / written.name).read_text()


def test_the_wordy_model_leads_only_with_the_judge():
    def ahead(result):
        return result.leaderboard.filter(pl.col("win_rate_low") > 0.5)["item"].to_list()

    plain = rejudge.rank(VERDICTS, baseline="current")
    assert ahead(plain) == ["wordy", "tuned"]
    assert plain.diagnostics["position_bias_removed"]
    assert ahead(rejudge.rank(VERDICTS, baseline="current", control="length")) == ["tuned"]
    corrected = rejudge.rank(VERDICTS, truth=VOTES, require="tuned > current")
    assert corrected.leaderboard["item"].to_list() == ["tuned", "current", "wordy"]
    assert corrected.passed
    options = ["--truth", VOTES, "--compare", "none", "--require", "wordy > current"]
    assert run("rank", VERDICTS, *options).status == 3


def test_the_pilot_shows_a_weak_annotator_and_needs_three_labels():
    result = rejudge.code(LABELS)
    assert result.agreement.filter(pl.col("code").is_null(), measure="alpha")["value_high"][0] < 0.8
    assert set(result.confused.select("code", "other_code").row(0)) == {"Billing", "Refund"}
    assert result.judges.filter(hit_rate_outlier="low")["judge"].to_list() == ["4"]
    options = rejudge.plan(LABELS, truth=LABELS, documents=20000, hourly=24, target=0.85).options
    assert options.filter("chosen")["mode"].to_list() == ["majority-3"]
    assert options.filter(mode="single")["probability_target"][0] < 0.5


def test_members_want_longer_hours_and_students_study_rooms():
    def order(**options):
        return rejudge.rank(SURVEY, opinion=True, **options).consensus

    everyone = order(where="Finished=True"), order()
    assert {(each["item"][0], each["rank_high"][0]) for each in everyone} == {("Longer hours", 1)}
    assert everyone[1]["rank_low"][1:3].to_list() == [2, 2]
    assert order(where="Q1=Student")["item"][0] == "Study rooms"
    means = rejudge.rate(SURVEY, field="Q3", opinion=True).estimates.sort("rating")
    assert means["document"][0] == "Printing"
    assert means["rating_high"][0] < means["rating_low"][1]
    themes = rejudge.code(FILES / "open-answers.csv")
    assert themes.agreement.filter(pl.col("code").is_null(), measure="alpha")["value"][0] > 0.8


def test_a_board_of_scores_advises_on_the_top_and_on_verifying():
    said = " ".join(rejudge.rate(FILES.parent / "ratings/llm/ratings.csv").findings)
    assert "Do not choose between 'model-3' and 'model-1' yet" in said
    assert "give that as --truth" in said
    assert "Look first" not in said
