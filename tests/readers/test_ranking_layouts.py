import numpy as np
import pandas as pd
import polars as pl
import pytest
from readers.judgments import orders, refusal, said

import rejudge
from rejudge._rankings.read import load_rankings

TWO = {("all", "j", 1): "c > a > b", ("all", "k", 1): "a > b > c"}


@pytest.mark.parametrize(
    "lines",
    [
        ["judge,a,b,c", "j,2,3,1", "k,1,2,3"],
        ["judge,a,b,c", "j,1,2,0", "k,0,1,2"],
        ["Name,a,b,c,Comments", "j,2nd,3rd,1st,fine", "k,first,second,third,"],
        ["who,rank_a,rank_b,rank_c", "j,2,3,1", "k,1,2,3"],
        [",a,b,c", "j,2,3,1", "k,1,2,3", "Mean,1.5,2.5,2"],
        ["judge,1st,2nd,3rd", "j,c,a,b", "k,a,b,c"],
        ["judge,Rank 3,Rank 1,Rank 2", "j,b,c,a", "k,c,a,b"],
        ["judge,1,2,3", "j,c,a,b", "k,a,b,c"],
        ["j,c,a,b", "k,a,b,c"],
        ["judge,ranking", "j,c > a > b", "k,a>b>c"],
        ["judge,ranking", "j,c -> a -> b", "k,a → b → c"],
        ["judge,ranking", 'j,"[c, a, b]"', 'k,"[a, b, c]"'],
        ["judge,order", "j,c;a;b;", "k,a; b; c"],
        ["judge,ranking", 'j,"c, a, b"', 'k,"a,b,c"'],
        ["judge,ranking", "j,\"['c', 'a', 'b']\"", 'k,"[""a"",""b"",""c""]"'],
        ["item,j,k", "a,2,1", "b,3,2", "c,1,3"],
        ["city,j,k", "a,2,1", "b,3,2", "c,1,3"],
        ["rank,j,k", "1,c,a", "2,a,b", "3,b,c"],
        ["rater,model,score", "j,a,5", "j,b,-1.5", "j,c,9.5", "k,a,3", "k,b,2", "k,c,1"],
        ["worker_id,item,position", "j,a,20", "j,b,35", "j,c,10", "k,a,1", "k,b,2", "k,c,3"],
    ],
)
def test_a_layout_that_is_certain_is_recognised(lines, file):
    assert orders(file(*lines)) == TWO


@pytest.mark.parametrize(
    "lines",
    [
        ["2,3,1"],
        ["2,3,1", "1,3,2"],
        ["judge,1,2,3", "j,2,3,1"],
        ["judge,V1,V2,V3", "j,2,3,1"],
        ["judge,rank1,rank2,rank3", "j,2,3,1"],
        ["judge,ranking", 'j,"2,3,1"'],
    ],
)
def test_numbers_under_no_item_names_could_be_ranks_or_orderings(lines, file):
    message = refusal(orders, file(*lines))
    assert "--layout ranks" in message
    assert "--layout orderings" in message


def test_the_layout_settles_ranks_or_orderings(file):
    path = file("2,3,1", "1,3,2")
    assert list(orders(path, layout="ranks").values()) == ["3 > 1 > 2", "1 > 3 > 2"]
    assert list(orders(path, layout="orderings").values()) == ["2 > 3 > 1", "1 > 3 > 2"]
    assert "--layout" in refusal(orders, pd.DataFrame([[2, 3, 1]]))


def test_orderings_under_the_items_names_are_noticed_and_can_be_read():
    random = np.random.default_rng(0)
    seen = random.permutation(8) + random.normal(size=(40, 8))
    ranks, orderings = seen.argsort().argsort() + 1, seen.argsort() + 1
    ranks, orderings = (pl.DataFrame(x, list("abcdefgh"), orient="row") for x in (ranks, orderings))
    assert not rejudge.read_rankings(ranks).warnings
    assert "--layout orderings" in refusal(orders, orderings)
    assert orders(orderings, layout="ranks") != orders(ranks)
    assert orders(orderings, layout="orderings") == orders(ranks)


def test_items_may_be_named_by_numbers_that_are_no_places(file):
    assert orders(file("judge,2019,2020,2021", "j,2,3,1")) == {
        ("all", "j", 1): "2021 > 2019 > 2020"
    }


def test_a_time_that_cannot_be_read_matters_only_for_repeats(file):
    assert len(orders(file("judge,timestamp,ranking", "j,noon,b > a", "k,dawn,a > b"))) == 2
    path = file("judge,timestamp,ranking", "j,noon,b > a", "j,dawn,a > b")
    assert "--column time=" in refusal(orders, path)
    assert orders(path, column={"time": ""})["all", "j", 1] == "b > a"


def test_ratings_do_not_pass_for_ranks(file):
    path = file("judge,a,b,c", "j,4,2,5", "k,3,2,1")
    assert "row 2" in refusal(orders, path)
    assert "--layout scores" in refusal(orders, path)
    assert orders(path, layout="scores") == TWO


def test_a_column_that_is_no_item_is_not_guessed_away(file):
    path = file("judge,age,a,b,c", "j,34,2,3,1", "k,51,1,2,3")
    assert "--field" in refusal(orders, path)
    assert orders(path, field=["a", "b", "c"]) == TWO


def test_a_square_table_could_be_read_either_way(file):
    path = file("x,a,b,c", "p,1,2,3", "q,2,3,1", "r,3,1,2")
    assert "--layout judges" in refusal(orders, path)
    assert orders(path, layout="judges")["all", "b", 1] == "r > p > q"


def test_items_may_be_called_as_roles_are(file):
    path = file("judge,Product,Place,Date,Time", "j,2,1,4,3")
    assert orders(path) == {("all", "j", 1): "Place > Product > Time > Date"}


def test_a_long_table_without_its_header_is_no_ordering(file):
    assert "headers judge, item and rank" in refusal(
        orders, file("j,a,1", "j,b,2", "k,a,2", "k,b,1")
    )


def test_signs_inside_names_do_not_split_them(file):
    path = file("judge,ranking", "j,m(t=0) > <b>x</b> = y")
    assert orders(path) == {("all", "j", 1): "m(t=0) > <b>x</b> = y"}


def test_ties_share_the_lowest_rank_and_gaps_close(file):
    path = file("judge,item,rank", "j,a,2.5", "j,b,2.5", "j,c,1", "j,d,9")
    assert rejudge.read_rankings(path).frame["rank"].to_list() == [1, 2, 2, 4]


@pytest.mark.parametrize(
    "lines",
    [
        ["judge,winner,loser,tie", "j,y,x,0", "j,z,x,1"],
        ["worker,left,right,label", "j,x,y,y", "j,z,x,tie"],
        ["worker,left,right,label", "j,x,y,Right", "j,z,x,draw", "j,x,z,"],
        ["judge,item_a,item_b,winner", "j,x,y,B", "j,z,x,="],
    ],
)
def test_pairs_are_rankings_of_two(lines, file):
    assert orders(file(*lines)) == {("all", "j", 1): "y > x", ("all", "j", 2): "x = z"}
    assert not rejudge.read_rankings(file(*lines)).warnings


def test_the_left_item_was_shown_first(file):
    frame = rejudge.read_rankings(file("worker,left,right,label", "j,b,a,a")).frame
    assert frame.select("item", "rank", "shown").rows() == [("a", 1, 2), ("b", 2, 1)]


def test_a_verdict_of_0_or_1_is_not_guessed(file):
    assert "row 2: '1'" in refusal(orders, file("worker,left,right,label", "j,x,y,1"))


def test_an_item_twice_names_the_judge_the_question_and_the_item(file):
    path = file("question,judge,item,rank", "q7,ann,tea,1", "q7,ann,milk,2", "q7,ann,tea,3")
    message = refusal(orders, path)
    assert all(part in message for part in (str(path), "row 4", "'ann'", "'q7'", "'tea'", "row 2"))
    assert "'a' twice" in refusal(orders, file("judge,ranking", "j,a > b > a"))
    assert "'a' twice" in refusal(orders, file("judge,winner,loser", "j,a,b", "j,a,a"))


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("j,b,best", "'best' under 'rank' is not a rank"),
        ("j,b,-99", "not negative"),
        ("j,b,inf", "is not a rank"),
        ("j,,2", "the item is empty"),
        (",b,2", "the judge is empty"),
        ("j,b,c,2", "more cells than the header"),
        ('j,"b,2', "quote opens"),
    ],
)
def test_a_bad_row_is_named_with_its_remedy(row, words, file):
    message = refusal(orders, file("judge,item,rank", "j,a,1", "", row, "j,z,3"))
    assert words in message
    assert " 4: " in message


def test_missing_items_are_unseen_with_a_warning_unless_an_option_says(file):
    path = file("judge,ranking", "j,a > b > c", "k,c")
    assert said(rejudge.read_rankings(path).warnings, "--unranked last")
    assert not rejudge.read_rankings(path, unranked="unseen").warnings
    assert orders(path)["all", "k", 1] == "c"
    last = load_rankings(path, unranked="last")
    assert last.below.tolist() == [False] * 4 + [True] * 2
    assert last.rank.tolist() == [1, 2, 3, 1, 2, 2]


def test_an_item_that_nobody_ranked_goes_last_too(file):
    path = file("judge,a,b,c", "j,1,,", "k,2,1,")
    assert orders(path, unranked="last") == {
        ("all", "j", 1): "a > b = c",
        ("all", "k", 1): "b > a > c",
    }
    assert said(rejudge.read_rankings(path).notes, "Nobody ranked 'c'")


def test_an_item_shown_and_not_ranked_lies_below(file):
    long = file("judge,item,rank,shown", "j,a,,0", "j,b,1,1", "j,c,,2", "k,a,1,0", "k,b,2,1")
    listed = file("judge,ranking,shown", "j,b,a;b;c", "k,a > b,a;b", name="listed.csv")
    assert orders(long) == {("all", "j", 1): "b | a, c", ("all", "k", 1): "a > b"}
    assert rejudge.read_rankings(long).frame.equals(rejudge.read_rankings(listed).frame)
    assert not rejudge.read_rankings(long).warnings


def test_two_items_cannot_be_shown_in_one_place(file):
    assert "position 1" in refusal(orders, file("judge,item,rank,shown", "j,a,1,1", "j,b,2,1"))


@pytest.mark.parametrize("rows", [["j,1,0,0"], ["j,1,2,0", "k,2,1,0"]])
def test_a_rank_of_zero_is_asked_about(rows, file):
    path = file("judge,a,b,c", *rows)
    assert "--missing 0" in refusal(orders, path, layout="ranks")
    assert orders(path, missing=0, unranked="last")["all", "j", 1].startswith("a > b")
    assert orders(path, missing="", layout="ranks")["all", "j", 1].split(" > ")[0].endswith("c")


@pytest.mark.parametrize(
    ("header", "later", "earlier"),
    [
        ("repeat", "7", "3"),
        ("run", "run 10", "run 9"),
        ("round", "post", "pre"),
        ("timestamp", "3/10/2026 9:00", "3/9/2026 10:00"),
    ],
)
def test_repeats_are_numbered_in_their_own_order(header, later, earlier, file):
    path = file(f"judge,{header},ranking", f"j,{later},a > b", f"j,{earlier},b > a")
    assert orders(path) == {("all", "j", 1): "b > a", ("all", "j", 2): "a > b"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"column": {"judge": "Nom"}}, "no column 'Nom'"),
        ({"column": {"document": "item"}}, "--column cannot be 'document'"),
        ({"layout": "indicators"}, "--layout cannot be"),
        ({"layout": "pairs"}, "winner and loser"),
        ({"sheet": "one"}, "not a workbook"),
        ({"separator": ";"}, "Leave out --separator"),
        ({"field": "rank"}, "--field does not apply"),
        ({"encoding": "klingon"}, "is not known"),
        ({"unranked": "first"}, "--unranked cannot be"),
    ],
)
def test_no_option_is_ignored(options, words, file):
    assert words in refusal(orders, file("judge,item,rank", "j,a,1", "j,b,2"), **options)


def test_any_header_can_be_given_a_role(file):
    path = file("Nom,Chose,Rang", "j,a,2", "j,b,1")
    columns = {"item": "chose", "rank": "Rang"}
    assert "--column judge='Nom'" in refusal(orders, path, column=columns)
    assert orders(path, column=columns | {"judge": "Nom"}) == {("all", "j", 1): "b > a"}


def test_two_columns_for_one_role_are_not_guessed_between(file):
    assert "--column judge=" in refusal(orders, file("worker,rater,item,rank", "j,k,a,1"))
