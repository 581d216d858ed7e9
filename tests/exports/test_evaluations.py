"""Evaluation logs. Those in samples/ were written by Inspect 0.3 and promptfoo 0.121, with mock
models and invented prompts; the transcripts of the Inspect logs are left out.
"""

import json
from pathlib import Path

import polars as pl
import pytest
from exports.invented import lines, ratings
from readers.judgments import orders, refusal, said

import rejudge
from rejudge._api.read import read_ratings

SAMPLES = Path(__file__).parent / "samples"


def test_arena_battles():
    battles = pl.DataFrame(
        {
            "question_id": 1,
            "model_a": ["x", "y", "x", "x"],
            "model_b": ["y", "x", "y", "x"],
            "winner": ["tie (bothbad)", "model_b", "model_a", "tie"],
            "judge": "u",
            "anony": [True, True, False, True],
            "tstamp": [1.7e9 + 9, 1.7e9, 1.7e9, 1.7e9],
        }
    )
    assert orders(battles) == {("1", "u", 1): "x > y", ("1", "u", 2): "x = y"}
    one_hot = {"winner_model_a": 0, "winner_model_b": 1, "winner_tie": 0}
    anonymous = pl.DataFrame({"model_a": ["x", "x"], "model_b": "y", **one_hot})
    assert orders(anonymous) == {("all", "voter 1", 1): "y > x", ("all", "voter 2", 1): "y > x"}


def lengths(source, **options):
    return set(rejudge.read_rankings(source, **options).frame.select("item", "length").rows())


def test_alpaca_eval(file):
    record = {"output_1": "No.", "output_2": "Maybe", "generator_1": "old", "generator_2": "new"}
    preferences = {"a": 1.75, "b": 1.25, "c": 1.5, "d": 0, "e": None, "f": -1}
    records = [
        record | {"instruction": prompt, "annotator": "j", "preference": preference}
        for prompt, preference in preferences.items()
    ]
    path = file(json.dumps(records))
    assert list(orders(path).values()) == ["new > old", "old > new", "new = old", "new = old"]
    read = rejudge.read_rankings(path)
    assert said(read.notes, "2 failed verdicts")
    assert "shown" not in read.frame.columns
    assert lengths(path) == {("old", 3), ("new", 5)}
    assert ratings(path, "document") == [("a", 0.75), ("b", 0.25), ("c", 0.5), ("d", 0.5)]
    assert list(rejudge.convert(path).tables) == ["rankings"]


def quoting(**answers):
    return "\n\n".join(
        f"[The Start of Assistant {side}'s Answer]\n{text}\n[The End of Assistant {side}'s Answer]"
        for side, text in answers.items()
    )


def test_mt_benchs_pairs_are_two_games_for_each_turn(file):
    record = {"question_id": 81, "model_1": "x", "model_2": "y", "judge": ["j", "pair-v2"]}
    record |= {
        "g1_user_prompt": quoting(A="No.", B="Maybe"),
        "g2_user_prompt": quoting(A="Maybe", B="No."),
    }
    path = file(
        *lines(
            record | {"turn": 1, "g1_winner": "model_1", "g2_winner": "model_2"},
            record | {"turn": 2, "g1_winner": "error", "g2_winner": "model_1"},
        )
    )
    read = rejudge.read_rankings(path)
    assert read.frame.filter(rank=1).select("question", "judge", "item", "shown").rows() == [
        ("81, turn 1", "j", "x", 1),
        ("81, turn 1", "j", "y", 1),
        ("81, turn 2", "j", "x", 2),
    ]
    assert said(read.notes, "1 failed verdict")
    assert lengths(path) == {("x", 3), ("y", 5)}
    assert {key[0] for key in orders(path, where="turn=2")} == {"81, turn 2"}
    people = [{"question_id": 81, "turn": 2, "model_a": "x", "model_b": "y", "winner": "tie"}]
    assert {key[0] for key in orders(people)} == {"81, turn 2"}


def test_mt_benchs_scores(file):
    talk = "### Assistant A:\nFirst\n\n### User:\nAnd?\n\n### Assistant A:\nNo.\n\n"
    record = {"question_id": 81, "turn": 2, "judge": ["j", "single-v1"], "judgment": ""}
    record["user_prompt"] = talk + "<|The End of Assistant A's Conversation with User|>"
    path = file(
        *lines(*(record | {"model": m, "score": s} for m, s in [("x", 8.5), ("y", 3), ("z", -1)]))
    )
    assert ratings(path, "judge", "system", "length") == [("j", "x", 3, 8.5), ("j", "y", 3, 3)]
    assert said(read_ratings(path).notes, "1 failed verdict")
    assert list(orders(path).values()) == ["x > y"]
    assert list(rejudge.convert(path).tables) == ["ratings"]


@pytest.mark.parametrize("is_new", [False, True])
def test_arena_hard_shows_the_baseline_first_and_then_second(is_new, file):
    def game(score, first, second):
        text = quoting(A=first, B=second).replace("[", "<|").replace("]", "|>")
        return {"score": score} | (
            {"prompt": [{"content": text}]} if is_new else {"user_prompt": text}
        )

    def record(prompt, *scores):
        games = [game(scores[0], "No.", "Maybe"), game(scores[1], "Maybe", "No.")]
        ids = {"uid": prompt, "baseline": "baseline"} if is_new else {"question_id": prompt}
        return ids | {"model": "new", "judge": "j", "games": games}

    path = file(
        *lines(record("p", "B>>A", "A>B"), record("q", "A=B", "A<B"), record("r", None, "A>A"))
    )
    found = list(orders(path).values())
    assert found == ["new > baseline", "new > baseline", "baseline = new", "baseline > new"]
    assert lengths(path) == {("baseline", 3), ("new", 5)}
    assert said(rejudge.read_rankings(path).notes, "2 failed verdicts")


def test_inspects_logs_in_both_forms():
    logs = [SAMPLES / "inspect-ant.eval", SAMPLES / "inspect-bee.json"]
    assert ratings(
        logs, "system", "document", "repeat", "judge", "length", field="model_graded_qa"
    ) == [
        ("mockllm/ant", "q1", 1, "mockllm/grader", 3, 1),
        ("mockllm/ant", "q1", 2, "mockllm/grader", 9, 0),
        ("mockllm/ant", "q2", 1, "mockllm/grader", 5, 1),
        ("mockllm/bee", "q1", 1, "mockllm/grader", 4, 0),
        ("mockllm/bee", "q2", 1, "mockllm/grader", 8, 1),
    ]
    read = read_ratings(logs)
    assert set(read.frame["variable"]) == {"includes", "model_graded_qa", "clear", "polite"}
    assert said(read.notes, "1 failed verdict")
    assert "rejudge rate" in refusal(orders, logs)


def test_inspects_tasks_setups_and_copies_are_told_apart(file):
    text = (SAMPLES / "inspect-bee.json").read_text()

    def beside(**changes):
        log = json.loads(text.replace('"uuid":"', '"uuid":"x') if changes else text)
        log["eval"] |= changes
        paths = [file(text, name="a.json"), file(json.dumps(log), name="b.json")]
        return read_ratings(paths, field="clear").frame

    assert beside().height == 2
    assert beside(run_id="again")["repeat"].max() == 2
    assert beside(task="food")["document"].n_unique() == 4
    assert set(beside(task_args={"hint": 1})["system"]) == {"mockllm/bee (a)", "mockllm/bee (b)"}


def test_a_damaged_inspect_log_is_refused(file):
    data = bytearray((SAMPLES / "inspect-ant.eval").read_bytes())
    start = data.index(b"samples/q1_epoch_1.json") + 60
    data[start : start + 50] = bytes(50)
    assert "damaged" in refusal(ratings, file(bytes(data), name="log.eval"))


def test_promptfoo_in_json_and_json_lines(file):
    path = SAMPLES / "promptfoo.json"
    once = [("ant", "first", 0.95), ("ant", "milk", 0.1), ("bee", "first", 0.95)]
    assert ratings(path, "system", "document") == sorted(once * 2)
    assert said(read_ratings(path).notes, "2 provider errors", "4 failed verdicts")
    assert (
        ratings(path, "system", field="pass")
        == [("ant", 0)] * 2 + [("ant", 1)] * 2 + [("bee", 1)] * 2
    )
    assert set(ratings(path, "judge", "length", field="kind")) == {
        ("grader", 4, 0.2),
        ("grader", 9, 0.9),
        ("grader", 14, 0.9),
    }
    results = json.loads(path.read_text())["results"]["results"]
    assert ratings(file(*lines(*results)), "system", "document") == sorted(once * 2)
    assert "JSON" in refusal(
        ratings, file("x,Status,Score,Named Scores,Grader Reason", "a,PASS,1,,")
    )


def test_models_that_grade_themselves_are_one_judge(file):
    text = (SAMPLES / "inspect-bee.json").read_text().replace("mockllm/grader", "mockllm/bee")
    found = ratings(file(text, name="a.json"), "judge", field="model_graded_qa")
    assert found == [("the model itself", 0), ("the model itself", 1)]
