"""Verdicts on pairs, best-worst tuples, and scores."""

import numpy as np
import pytest
from readers.judgments import orders, refusal, said

import rejudge
from rejudge._rankings.read import load_rank_truth, load_rankings


@pytest.mark.parametrize(
    ("verdict", "order"),
    [
        ("A>>B", "x > y"),
        ("[[B>A]]", "y > x"),
        ("A<B", "y > x"),
        ("A=B", "x = y"),
        ("[[C]]", "x = y"),
        ("y > x", "y > x"),
        ("Response B is slightly better", "y > x"),
    ],
)
def test_a_graded_verdict_is_a_win_or_a_tie(verdict, order, file):
    assert list(orders(file("judge,left,right,label", f"j,x,y,{verdict}")).values()) == [order]


def test_failed_verdicts_are_counted_and_others_are_asked_about(file):
    path = file("judge,left,right,label", "j,x,y,x", "j,x,y,ERROR", "j,x,y,", "j,x,y,dunno")
    assert "--missing 'dunno'" in refusal(orders, path)
    assert said(rejudge.read_rankings(path, missing="dunno").notes, "3 pairs with no verdict")
    assert list(orders(file("judge,left,right,label", "j,x,error,error")).values()) == ["error > x"]


def test_a_failed_score_is_no_loss(file):
    path = file("question,judge,item,score", "1,j,a,7", "1,j,b,-1", "2,j,a,6", "2,j,b,9")
    assert "--missing=-1" in refusal(orders, path)
    assert list(orders(path, missing=-1).values()) == ["a", "b > a"]
    assert list(orders(path, missing="").values()) == ["a > b", "b > a"]


def test_a_column_that_may_name_the_judges_is_asked_about(file):
    path = file("judge_version,winner,loser", "j,a,b", "k,b,a")
    assert "--column judge='judge_version'" in refusal(orders, path)
    assert len(load_rankings(path, column={"judge": ""}).judges) == 1


def test_one_item_cannot_be_ranked(file):
    assert "rejudge rate" in refusal(load_rankings, file("question,judge,item,score", "1,j,m,7"))


def test_numbers_go_with_their_items(file):
    pairs = file("judge,left,right,label,left_length,right_length,adaptive", "j,x,y,y,10,20,true")
    rankings = load_rankings(pairs)
    assert rankings.covariates["length"].tolist() == [20, 10]
    assert rankings.adaptive.tolist() == [True]
    rows = ["j,a,1,5,.1", "j,b,3,6,.2", "j,c,,9,", "k,c,2,7,.3"]
    rankings = load_rankings(file("judge,item,score,Length,cost", *rows), unranked="last")
    np.testing.assert_equal(rankings.given_score, [3, 1, np.nan, 2, np.nan, np.nan])
    np.testing.assert_equal(rankings.covariates["length"], [6, 5, 9, 7, np.nan, np.nan])
    assert rankings.covariates["cost"][:2].tolist() == [0.2, 0.1]


def test_the_last_verdict_on_a_pair_stands(file):
    path = file("judge,left,right,label", "j,x,y,x", "j,y,x,x", "j,x,y,y")
    assert list(orders(path, keep="last").values()) == ["x > y", "y > x"]


def test_peoples_verdicts_on_some_pairs_are_a_truth(file):
    rankings = load_rankings(file("question,judge,ranking", "q,j,a > b > c > d", "r,j,a > b"))
    rows = ["q,h,c,a", "q,i,c,a", "q,k,a,c", "q,h,a,b", "q,h,z,a", "s,h,a,b"]
    truth = load_rank_truth(
        file("question,judge,winner,loser,sampled", *(f"{row},0.5" for row in rows)), rankings
    )
    a, b, c, *unknown = truth.rank
    assert c < a < b
    assert np.isnan(unknown).all()
    np.testing.assert_equal(truth.sampled, [0.5, np.nan])
    assert truth.reference.judges.to_list() == ["h", "i", "k"]
    assert truth.reference.slot.tolist() == [0, 1, 2, 0, 2, 0, 0, 2]


def test_unlinked_verdicts_and_even_votes_invent_no_order(file):
    rankings = load_rankings(file("judge,ranking", "j,a > b > c > d"))
    truth = load_rank_truth(file("judge,winner,loser", "h,a,b", "i,b,a", "h,c,d"), rankings)
    np.testing.assert_equal(truth.rank, [1, 1, np.nan, np.nan])


@pytest.mark.parametrize("choices", [("oak,elm", "ash,oak"), ("1,4", "2,3")])
def test_best_and_worst_by_name_or_position(choices, file):
    rows = f"j,oak,ash,fir,elm,{choices[0]}", f"k,fir,ash,oak,elm,{choices[1]}"
    path = file("Annotator,Item1,Item2,Item3,Item4,BestItem,WorstItem", *rows)
    assert list(orders(path).values()) == ["oak > ash = fir > elm", "ash > elm = fir > oak"]


def test_a_best_item_must_be_in_its_row(file):
    header = "judge,item1,item2,item3,best,worst"
    assert "row 3: 'z'" in refusal(orders, file(header, "j,a,b,c,a,b", "j,a,b,c,z,b"))
    assert "both best and worst" in refusal(orders, file(header, "j,a,b,c,a,a"))


def test_milliseconds_do_not_pass_for_seconds(file):
    read = rejudge.read_rankings(file("judgeId,chosen,notChosen,timeTaken", "t,a,b,14000"))
    assert "seconds" not in read.frame
    assert said(read.warnings, "3.9 hours")


def test_the_answers_own_texts_give_their_lengths(file):
    header = "judge,system_1,system_2,output_1,output_2,preference"
    frame = rejudge.read_rankings(file(header, "j,old,new,It is so.,It is not so.,2")).frame
    assert frame.select("item", "rank", "length").rows() == [("new", 1, 13), ("old", 2, 9)]
