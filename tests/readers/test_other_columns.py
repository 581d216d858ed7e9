"""Columns and rows that stand beside the judgments in people's own sheets."""

import json

import numpy as np
import pytest
import xlsxwriter
from readers.judgments import orders, refusal, sets

import rejudge
from rejudge._io.side_tables import load_table
from rejudge._rankings.read import load_rankings
from rejudge._ratings.read import load_rating_truth, load_ratings

LABELS = ["tax", "war", "tax", "art", "war", "art", "tax", "tax", "war", "art", "war", "tax"]
STARS = [1, 4, 2, 5, 3, 3, 4, 1, 5, 2, 2, 4]


def judges(read):
    return sorted(set(read.frame["judge"]))


@pytest.mark.parametrize(
    "header", ["Final decision", "Adjudicated", "majority_label", "bob_reason"]
)
def test_what_follows_from_the_judges_is_no_judge(header, file):
    path = file(f"id,ann_x,bob_x,{header}", *(f"{n},{x},{x},{x}" for n, x in enumerate(LABELS)))
    assert judges(rejudge.read_codings(path)) == ["ann_x", "bob_x"]


def test_a_final_label_before_numbered_judges_is_no_judge(file):
    path = file("id,Final,Coder 1,Coder 2", *(f"{n},{x},{x},{x}" for n, x in enumerate(LABELS)))
    assert judges(rejudge.read_codings(path)) == ["Coder 1", "Coder 2"]


@pytest.mark.parametrize("header", ["Max", "qwen-max", "mean-teacher", "Alpha"])
def test_a_judge_may_sound_like_a_statistic(header, file):
    path = file(f"id,ann,bob,{header}", *(f"{n},{x},{x},{x}" for n, x in enumerate(STARS)))
    assert header in judges(rejudge.read_ratings(path))


def test_statistics_below_a_sheet_are_no_documents(file):
    rows = [f"e{n},{x},{x}" for n, x in enumerate(STARS)]
    path = file("id,rater1,rater2", *rows, "Mean,3,3", "SD,1.41,1.41", "Kappa,0.61,")
    assert len(rejudge.read_ratings(path)) == 24


def test_row_numbers_and_word_counts_are_no_ratings(file):
    path = file("Lfd,essay,ann,bob", *(f"{n + 1},e{n},{x},{x}" for n, x in enumerate(STARS)))
    assert judges(rejudge.read_ratings(path)) == ["ann", "bob"]
    path = file("essay,words,ann,bob", *(f"e{n},{x}00,{x},{x}" for n, x in enumerate(STARS)))
    assert "--field 'ann' --field 'bob'" in refusal(rejudge.read_ratings, path)
    assert len(judges(rejudge.read_ratings(path, field="*"))) == 3


def test_teams_called_t1_and_t2_are_no_tied_ranks(file):
    path = file("judge,team,idea,build", "j,T1,1,2", "j,T2,2,2", "k,T1,3,3", "k,T2,1,5")
    assert "--column document='team'" in refusal(rejudge.read_ratings, path)


def test_a_judge_whose_codes_have_a_point_is_kept(file):
    path = file("doc,ann,bob,cy", *(f"d{n},{x},{x}.0,{x}" for n, x in enumerate(STARS)))
    assert judges(rejudge.read_codings(path)) == ["ann", "bob", "cy"]


def test_counts_of_votes_are_no_labels(file):
    path = file("id,for,against", *(f"d{n},{x},{5 - x}" for n, x in enumerate(STARS)))
    assert "counts of votes" in refusal(sets, path)
    assert len(sets(path, layout="judges", field="*")) == 24


def test_judges_who_could_never_agree_are_asked_about(file):
    path = file("id,rater1,rater2", *(f"d{n},{x},{x[0]}" for n, x in enumerate(LABELS)))
    assert "never agree" in refusal(sets, path)
    assert len(sets(path, names="exact")) == 24


def test_a_variable_among_ticks_is_not_dropped(file):
    rows = [f"{n // 2},{'jk'[n % 2]},{x},{n % 3 // 2},{n % 5 // 4}" for n, x in enumerate(LABELS)]
    path = file("id,coder,kind,link,photo", *rows)
    assert "--layout variables" in refusal(sets, path)
    assert rejudge.read_codings(path, layout="variables").frame["variable"].n_unique() == 3


@pytest.mark.parametrize(("code", "asks"), [("ERROR", 1), ("parse_error", 1), ("error", 0)])
def test_a_scripts_failure_is_no_label(code, asks, file):
    path = file("id,coder,mood", *(f"{n},j,{x}" for n, x in enumerate([*LABELS, code])))
    if asks:
        assert f"--missing '{code}'" in refusal(sets, path)
    assert len(sets(path, missing=code if asks else None)) == 13 - asks


def test_spans_and_unapproved_work_are_asked_about(file):
    assert "spans" in refusal(sets, file("id,coder,start,end,label", "1,j,0,4,PER", "1,j,9,12,LOC"))
    path = file("id,worker,label,approved", "1,j,a,yes", "1,k,b,no")
    assert "--where 'approved!=no'" in refusal(sets, path)


def test_a_record_may_list_its_annotations(file):
    notes = [{"id": 1, "annotator": "j", "label": "a"}, {"id": 2, "annotator": "k", "label": "b"}]
    path = file(json.dumps([{"id": 7, "annotations": notes}]), name="x.json")
    assert sets(path) == {("7", "j", 1): {"a"}, ("7", "k", 1): {"b"}}


def test_a_count_stands_for_that_many_judges(file):
    path = file("count,ranking", "3,a > b", "1,b > a")
    assert list(orders(path).values()) == ["a > b"] * 3 + ["b > a"]
    assert len(orders(path, column={"count": ""})) == 2
    assert "--column count=" in refusal(orders, file("judge,winner,loser,count", "j,a,b,3"))


def test_an_id_beside_pairs_names_the_prompt(file):
    rows = [f"{n // 2},{'jk'[n % 2]},x,y,{n % 2 + 1}" for n in range(6)]
    assert orders(file("id,judge,left,right,winner", *rows))["2", "k", 1] == "y > x"
    path = file("id,judge,winner,loser", *(f"{n},j,x,y" for n in range(6)))
    assert "--column question='id'" in refusal(orders, path)


def test_pairs_of_scores(file):
    path = file(
        "prompt,judge,model_a,model_b,score_a,score_b", "p,j,x,y,3,7", "q,j,x,y,5,5", "r,j,x,y,,5"
    )
    assert list(orders(path).values()) == ["y > x", "x = y"]


@pytest.mark.parametrize(
    ("header", "cells", "options"),
    [("best,worst", ["1,0", "0,0", "0,1"], {}), ("choice", [1, 0, -1], {"layout": "best-worst"})],
)
def test_best_worst_with_a_row_for_each_item(header, cells, options, file):
    sets_shown = {1: "abc", 2: "dca"}
    rows = [
        f"j,{n},{x},{c}" for n, xs in sets_shown.items() for x, c in zip(xs, cells, strict=True)
    ]
    path = file(f"respondent,task,item,{header}", *rows)
    assert orders(path, **options) == {("all", "j", 1): "a > b > c", ("all", "j", 2): "d > c > a"}


def test_numbered_lists_and_numbered_judges(file):
    path = file("judge,ranking", "j,1. tea; 2. milk", "k,1. milk; 2. tea")
    assert list(orders(path).values()) == ["tea > milk", "milk > tea"]
    path = file("Song,Judge 1,Judge 2,Total", "a,9,7,16", "b,4,8,12")
    assert list(orders(path, layout="scores").values()) == ["a > b", "b > a"]


def test_a_lists_first_row_is_settled_or_asked_about(file):
    path = file("Thema", "tax", "war", name="book.csv")
    assert "--header" in refusal(load_table, path, required=["code"])
    assert load_table(path, required=["code"], no_header=False)[0].height == 2
    assert load_table(file("d1", "d20", name="list.csv"), required=["document"])[0].height == 2
    codings = file("document,judge,code", "d,j,tax", "d,k,war")
    assert "--header" in refusal(sets, codings, codebook=path)
    assert len(sets(codings, codebook=file("tax", "war", name="book.csv"))) == 2


@pytest.mark.parametrize(("code", "encoding"), [("Доставка", "utf-8"), ("Qualité", "cp1252")])
def test_the_first_accent_may_come_late(code, encoding, file):
    rows = "".join(f"document {n},j,other\n" for n in range(20_000))
    path = file(f"document,judge,code\n{rows}last,j,{code}\n".encode(encoding))
    assert sets(path)["last", "j", 1] == {code}


def test_turns_share_their_conversation(file):
    rows = ['"81, turn 1",j,1', '"81, turn 2",j,2', '"82, turn 1",j,2']
    read = rejudge.read_ratings(file("document,judge,rating", *rows))
    assert read._arrays.cluster().tolist() == [0, 0, 1]


def test_a_yes_or_no_for_every_code_is_not_a_choice_of_all(file):
    rows = [f"{n // 2},j,{'ab'[n % 2]},{n % 3 // 2}" for n in range(12)]
    path = file("id,coder,code,value", *rows)
    assert "--column variable='code' --column code='value'" in refusal(sets, path)
    read = rejudge.read_codings(path, column={"variable": "code", "code": "value"})
    assert read.frame["code"].to_list().count("1") == 4


def test_documents_within_a_task_are_no_repeats(file):
    rows = [f"{n // 2},{'ab'[n // 4]},{'jk'[n % 2]},{n % 3}" for n in range(8)]
    path = file("id,task,judge,score", *rows)
    assert "--column document='task+id'" in refusal(rejudge.read_ratings, path)
    read = rejudge.read_ratings(path, column={"document": "task+id"})
    assert read.frame["document"].unique().sort().to_list() == ["a: 0", "a: 1", "b: 2", "b: 3"]


@pytest.mark.parametrize("read", [rejudge.read_codings, rejudge.read_ratings])
def test_numbers_before_the_raters_are_asked_about(read, file):
    path = file(
        "id,group,rater1,rater2", *(f"d{n},{n % 2 + 1},{x},{x}" for n, x in enumerate(STARS))
    )
    assert "--field 'rater1' --field 'rater2'" in refusal(read, path)


def test_a_sheet_for_each_judge(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "coders.xlsx") as book:
        for name, label in (("Ann", "tax"), ("Bob", "war")):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["id", "label"])
            sheet.write_row(1, 0, ["d", label])
    assert "--sheet '*'" in refusal(sets, path)
    assert sets(path, sheet="*") == {("d", "Ann", 1): {"tax"}, ("d", "Bob", 1): {"war"}}


@pytest.mark.parametrize("read", [rejudge.read_codings, rejudge.read_ratings])
@pytest.mark.parametrize("header", ["Response ID", "Respondent", "Answer", "Ticket ID"])
def test_ids_before_the_coders_are_the_documents(read, header, file):
    path = file(
        f"{header},Coder 1,Coder 2", *(f"{7 * n + 100},{x},{x}" for n, x in enumerate(STARS))
    )
    assert read(path).frame["document"][0] == "100"
    assert judges(read(path)) == ["Coder 1", "Coder 2"]


def test_a_truth_need_not_name_the_only_turn(file):
    rows = ['"1, turn 1",j,1', '"2, turn 1",j,2', '"2, turn 2",j,2']
    ratings = load_ratings(file("document,judge,rating", *rows))
    truth = load_rating_truth(file("document,rating", "1,5", "2,4", name="truth.csv"), ratings)
    assert np.nan_to_num(truth.rating).tolist() == [5, 0, 0]


def test_even_lists_are_subsets_if_they_are_many_and_no_header_says_favourites(file):
    pairs = ["a,b", "a,c", "a,d", "b,c", "b,d", "c,d"] * 4 + ["b,c", "d,b"] * 2
    rows = [f"j{number},{pair}" for number, pair in enumerate(pairs)]
    assert not load_rankings(file("judge,1st,2nd", *rows)).origin.warnings
    assert rejudge.read_rankings(file("judge,First choice,Second choice", *rows)).warnings
    few = ["j,a,b", "k,a,c", "l,b,c", "m,b,d", "n,c,d", "o,d,b", "p,b,c"]
    assert "--unranked" in refusal(load_rankings, file("judge,1st,2nd", *few))
