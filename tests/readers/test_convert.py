import json
import os
from dataclasses import FrozenInstanceError
from datetime import date
from unittest import mock

import polars as pl
import pytest
from command_line import run
from readers.judgments import orders, refusal, sets

import rejudge
from rejudge._api.kinds import judgment_kind
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._io.study_answers import StudyAnswers
from rejudge._rankings.read import load_rankings


@pytest.fixture
def ranks(file):
    return file("Name,tea,milk,=juice", "j,1,2,3", "k,2,1,")


def test_convert_shows_what_it_read_and_writes_it(ranks, tmp_path):
    done = run("convert", ranks, "--as", "rankings", "--to", tmp_path / "tidy.csv")
    assert "3 items: '=juice', 'milk' and 'tea'." in done.out
    assert "layout: ranks" in done.err
    assert "Took 'Name' as the judge" in done.err
    assert (tmp_path / "tidy.csv").read_text().splitlines()[:4] == [
        "question,judge,repeat,item,rank",
        "all,j,1,tea,1",
        "all,j,1,milk,2",
        "all,j,1,'=juice,3",
    ]
    assert len(json.loads(run("convert", ranks, "--json").out)["tables"]["rankings"]) == 5


def test_convert_writes_nothing_when_it_fails_and_never_over_its_input(ranks, tmp_path):
    assert run("convert", ranks, "--as", "codings", "--to", tmp_path / "tidy.csv").status == 2
    assert "is an input" in run("convert", ranks, "--to", ranks).err
    assert "not to rankings" in run("convert", ranks, "--as", "rankings", "--single").err
    assert list(tmp_path.iterdir()) == [ranks]


def test_a_pipe_can_be_looked_at_and_then_read():
    reading, writing = os.pipe()
    os.write(writing, b"judge,ranking\nj,a > b\n")
    os.close(writing)
    assert rejudge.convert(f"/dev/fd/{reading}").rankings.height == 2
    os.close(reading)


def test_a_study_database_is_read_with_its_codebook(tmp_path):
    path = tmp_path / "study.db"
    path.write_bytes(b"SQLite format 3\0")
    frame = pl.DataFrame({"document": "d", "judge": "j", "code": "a", "date": date(2026, 3, 9)})
    answers = StudyAnswers("codings", frame, ("One is waiting.",), pl.Series(["a", "b"]))
    with mock.patch("rejudge._io.files.sources.read_study_database", return_value=answers):
        codings = load_codings(path)
        assert judgment_kind(path) == "codings"
        assert "rejudge code" in refusal(orders, path)
    assert codings.codes.to_list() == ["a", "b"]
    assert codings.batch.to_list() == [date(2026, 3, 9)]
    assert "One is waiting." in codings.origin.notes


def test_convert_has_a_report(ranks):
    assert "<svg" in rejudge.convert(ranks).report()


def test_what_was_read_is_a_source_and_can_be_read_otherwise(ranks, file):
    read = rejudge.read_rankings(ranks)
    assert isinstance(read, rejudge.Rankings)
    assert len(read) == 2
    assert load_rankings(read) is load_rankings(read)
    assert orders(read, unranked="last")["all", "k", 1] == "milk > tea > =juice"
    assert "These are rankings" in refusal(sets, read)
    with pytest.raises(FrozenInstanceError):
        read._arrays = None
    coded = rejudge.read_codings(file("task,worker,label", "d,j,a", "d,j,b"), codebook=list("abc"))
    assert load_codings(coded, single=True).repeat.tolist() == [0, 1]
    assert load_codings(coded, single=True).codes.to_list() == ["a", "b", "c"]


def test_what_was_read_is_a_truth_if_it_carries_gold(file):
    read = rejudge.read_codings(file("document,judge,code,gold", "d,j,a,b", "d,k,b,b"))
    assert load_code_truth(read, load_codings(read)).code.tolist() == [1]


@pytest.mark.parametrize(
    ("lines", "kind"),
    [
        (["question,judge,item,rank", "q,j,a,1"], "rankings"),
        (["task,worker,left,right,label", "t,j,a,b,a"], "rankings"),
        (["question,judge,ranking", "q,j,a > b", "q,k,b"], "rankings"),
        (["task,worker,label", "d,j,1", "d,k,2"], "codings"),
        (["document,judge,codes", "d,j,a;b", "d,k,b;a"], "codings"),
        (["document,judge,a,b", "d,j,1,0", "d,k,0,1"], "codings"),
        (["document,rater1,rater2", "d,1,2", "e,2,1", "f,1,1"], "codings"),
    ],
)
def test_the_kind_of_judgment(lines, kind, file):
    assert judgment_kind(file(*lines)) == kind


@pytest.mark.parametrize("out", ["out", "out.xlsx"])
def test_our_own_results_are_a_truth(out, file, tmp_path):
    source = file("document,judge,code", "d,j,=a", "d,k,=a", "e,j,", "e,k,", "f,j,b", "f,k,b")
    rejudge.code(source, method="majority", sets=True, out=tmp_path / out)
    merged = tmp_path / out if out.endswith("xlsx") else tmp_path / out / "merged.csv"
    truth = load_code_truth(merged, load_codings(source, sets=True))
    assert truth.known.all()
    assert truth.codes.gather(truth.code).to_list() == ["=a", "b"]
    assert {key[0]: codes for key, codes in sets(merged, sets=True).items()} == {
        "d": {"=a"},
        "e": set(),
        "f": {"b"},
    }
