"""With `adaptive = true`, further judgments go where the judges disagree."""

import re
from random import Random

import polars as pl
import pytest
from ask.stand_in import study_file
from collect.studies import Judge, client, query, serve

import rejudge
from rejudge._io.study_answers import read_study_database

MODELS = [{"model": name} for name in "abcd"]


def frame(folder):
    return read_study_database(folder / "study.sqlite").frame


def whim(call):
    """Seeded by the call, since calls arrive in any order."""
    return Random(call.body["model"] + call.user)


def opinion(number, judge):
    """On every fifth document each judge has a code of their own."""
    return f"A{judge if number % 5 == 0 else number % 3}"


def test_models_are_asked_again_about_the_disputed_documents(tmp_path, server):
    def reply(call):
        number = int(re.search(r"text (\d+)", call.user)[1])
        return {"code": opinion(number, "abcd".index(call.body["model"]))}

    server.reply = reply
    settings = {"size": 40, "models": MODELS, "single": True, "adaptive": True}
    with pytest.raises(rejudge.InputError, match="less than the 80 judgments"):
        rejudge.ask(study_file(tmp_path, server.url, "codings", budget=79, **settings))
    path = study_file(tmp_path, server.url, "codings", budget=88, **settings)
    assert "budget" in rejudge.ask(path).findings[0]
    rejudge.ask(path)
    assert len(server.calls) == 88
    opening = (
        frame(tmp_path)
        .filter(~pl.col("adaptive"))
        .group_by("document")
        .agg(pl.col("judge").n_unique())
    )
    assert opening["judge"].to_list() == [2] * 40
    chosen = frame(tmp_path).filter("adaptive")["document"]
    assert {int(name[1:]) % 5 for name in chosen} == {0}


@pytest.mark.parametrize("group", [2, 3])
def test_rankings_are_chosen_until_more_would_not_help(tmp_path, server, group):
    def reply(call):
        order = whim(call).sample(sorted(call.options), group)
        return {"winner": order[0], "order": order} if "Prompt 0?" in call.user else None

    server.reply = reply
    path = study_file(tmp_path, server.url, size=8, models=MODELS, group=group, adaptive=True)
    assert "hardly help" in rejudge.ask(path).findings[0]
    assert len(server.calls) < 8 * (3 if group == 2 else 1) * len(MODELS) * 2
    assert query(tmp_path / "study.sqlite", "SELECT max(repeat) <= 2 FROM tasks") == [(1,)]


def test_people_are_dealt_the_opening_and_then_the_disputes(tmp_path):
    settings = {"size": 20, "models": [], "single": True, "adaptive": True, "budget": 44}
    with serve(study_file(tmp_path, "", "codings", **settings)) as web, client() as http:
        for person in range(4):
            judge = Judge.join(http, web.shared)
            while found := re.search(r"in text (\d+)", judge.page()):
                judge.code(opinion(int(found[1]), person))
    answers = frame(tmp_path)
    assert answers.height == 44
    assert {int(name[1:]) % 5 for name in answers.filter("adaptive")["document"]} == {0}
    assert answers.filter(~pl.col("adaptive")).height == 40


def test_ratings_are_chosen_by_answer_and_rate_every_variable(tmp_path, server):
    server.reply = lambda call: dict(
        zip(("tone", "truth"), whim(call).choices(range(1, 6), k=2), strict=True)
    )
    settings = {"scale": [1, 5], "variables": ["tone", "truth"], "adaptive": True, "budget": 56}
    rejudge.ask(study_file(tmp_path, server.url, "ratings", size=8, models=MODELS, **settings))
    assert len(server.calls) == 56
    assert frame(tmp_path).filter("adaptive").height == 2 * (56 - 8 * 3 * 2)
