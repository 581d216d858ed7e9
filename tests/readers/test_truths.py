import numpy as np
import pandas as pd
import polars as pl
import pytest
from readers.judgments import refusal, said

import rejudge
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._io.side_tables import load_table
from rejudge._rankings.read import load_rank_truth, load_rankings

RANKINGS = load_rankings(
    pl.DataFrame({"question": ["q1", "q2"], "judge": "j", "ranking": "a > b > c"})
)
CODINGS = load_codings(
    pl.DataFrame({"document": ["007", "008", "009"], "judge": "j", "codes": ["x;y", "x", ""]})
)


def true_ranks(source, **options):
    return np.nan_to_num(load_rank_truth(source, RANKINGS, **options).rank).tolist()


def true_codes(source, **options):
    truth = load_code_truth(source, CODINGS, **options)
    codes = np.split(truth.codes.gather(truth.code).to_numpy(), truth.start[1:-1])
    return ["".join(one) if known else None for one, known in zip(codes, truth.known, strict=True)]


@pytest.mark.parametrize(
    "lines",
    [
        ["question,item,rank", "q1,c,1", "q1,a,2", "q1,b,2"],
        ["Question,Item,Rank", "Q1,C,10", "Q1,a ,20", "Q1,b,20"],
        ["question,item,score", "q1,c,0.9", "q1,a,0", "q1,b,0"],
        ["question,ranking", "q1,c > a = b"],
        ["question,a,b,c", "q1,2,2,1"],
        ["q1 0 a 0", "q1 0 b 0", "q1 0 c 3"],
    ],
)
def test_a_true_order_has_the_layouts_of_rankings(lines, file):
    assert true_ranks(file(*lines)) == [2, 2, 1, 0, 0, 0]


@pytest.mark.parametrize("layout", ["scores", "ranks", "orderings", "list", "pairs"])
def test_the_judgments_options_do_not_bend_a_tidy_truth(layout, file):
    path = file("question,item,rank,score", "q1,c,1,0", "q1,a,2,5", "q1,b,3,9")
    options = {"layout": layout, "field": "Trails", "column": {"judge": "Name"}, "sheet": "one"}
    assert true_ranks(path, **options) == [2, 3, 1, 0, 0, 0]


def test_a_truth_without_questions_holds_for_all(file):
    for source in (file("item,rank", "b,1", "a,2"), ["b", "a"], file("b", "a", name="order.txt")):
        assert true_ranks(source) == [2, 1, 0, 2, 1, 0]


def test_questions_on_one_side_only_are_named(file):
    truth = load_rank_truth(file("question,ranking", "q1,a > b > c", "q3,a > b"), RANKINGS)
    assert said(truth.origin.warnings, "no truth", "'q2'")
    assert said(truth.origin.warnings, "no judge", "'q3'")


def test_a_misspelled_true_item_is_named(file):
    truth = load_rank_truth(file("ranking", "a > b > see"), RANKINGS)
    assert said(truth.origin.warnings, "'c'", "'see'")


def test_a_truth_that_cannot_score_is_refused(file):
    assert "shares no questions" in refusal(true_ranks, file("question,ranking", "q9,a > b"))
    assert "shares no items" in refusal(true_ranks, file("ranking", "x > y"))
    assert "more than one order" in refusal(true_ranks, file("ranking", "a > b", "b > a"))
    assert "shares no documents" in refusal(true_codes, file("document,code", "d,x"))


@pytest.mark.parametrize(
    "lines",
    [
        ["document,code", "007,x", "007,y", "009,"],
        ["task,true_label", "7,X", "7,y", "9.0,"],
        ["document,codes", "007,x;y", "009,"],
        ["document,x,y", "007,1,1", "009,0,0"],
        ['{"007": ["x", "y"], "009": []}'],
    ],
)
def test_true_codes_have_the_layouts_of_codings(lines, file):
    assert true_codes(file(*lines)) == ["xy", None, ""]


def test_a_series_by_task_is_a_truth():
    assert true_codes(pd.Series(["y", "x"], index=pd.Index([7, 8], name="task"))) == [
        "y",
        "x",
        None,
    ]


def test_a_gold_column_beside_the_judgments_is_a_truth(file):
    path = file("document,judge,code,gold", "007,j,x,y", "007,k,y,y", "008,j,x,")
    assert said(load_codings(path).origin.notes, "--truth")
    assert true_codes(path) == ["y", None, None]


def test_a_true_code_that_no_judge_used_comes_last_and_is_named(file):
    truth = load_code_truth(file("document,code", "008,a", "other,b"), CODINGS)
    assert truth.codes.to_list() == ["x", "y", "a"]
    assert said(truth.origin.warnings, "'a'", "no judge used")
    assert said(truth.origin.warnings, "'other'")


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("codes.txt", ["Price, fees", "", "Time "]),
        ("codes.txt", ["Code", "Price, fees", "Time"]),
        ("codes.csv", ["code", "Price, fees", "Time"]),
        ("codes.csv", ["Label;Description", "Price, fees;Cost", "Time;"]),
        ("codes.json", ['["Price, fees", "Time"]']),
    ],
)
def test_a_list_may_or_may_not_have_a_header(name, lines, file):
    table, _ = load_table(file(*lines, name=name), required=["code"])
    assert table["code"].to_list() == ["Price, fees", "Time"]


def test_a_search_keeps_its_quotes(file):
    lines = ['"Price, fees" AND Delivery', "NOT Time"]
    table, _ = load_table(file(*lines, name="searches.txt"), required=["query"])
    assert table.rows() == [(lines[0], 1), (lines[1], 2)]


def test_a_side_table_has_numbers_rows_and_other_columns(file):
    path = file("Staff", "Worker;Hourly rate;Team", "ANN;12,5;a", "", "7;;b")
    table, origin = load_table(
        path,
        required=["judge"],
        optional=["hourly_rate"],
        numbers=["hourly_rate"],
        rest=True,
        like={"judge": pl.Series(["007", "Ann"])},
    )
    assert table.rows() == [("Ann", 12.5, "a", 3), ("007", None, "b", 5)]
    assert origin.paths == (path,)


def test_a_side_table_is_checked(file):
    wanted = {"required": ["mode", "minutes"], "numbers": ["minutes"]}
    assert "no minutes column" in refusal(load_table, file("mode,x", "single,1"), **wanted)
    assert "row 2: 'few'" in refusal(load_table, file("mode,minutes", "single,few"), **wanted)
    assert "row 2: the mode is empty" in refusal(load_table, file("mode,minutes", ",1"), **wanted)


def test_spellings_of_an_attribute_are_one_group():
    given = {"judge": list("abcde"), "level": ["high", "High ", "high", "low", None], "notes": None}
    table, origin = load_table(pl.DataFrame(given), required=("judge",), rest=True)
    assert table["level"].to_list() == ["high", "high", "high", "low", None]
    assert table["notes"].is_null().all()
    assert "values of 'level' differ only in how they are written" in origin.warnings[0]


def test_a_list_may_have_a_title_above_its_header(file):
    queries = file("Searches for May", "", "Query", "a AND b", "c")
    table, origin = load_table(queries, required=("query",))
    assert table.rows() == [("a AND b", 4), ("c", 5)]
    assert said(origin.notes, "header is 'Query', in row 3")


def test_a_row_of_averages_is_no_mode(file):
    rates = file("mode,minutes", "single,2", "reviewed,4", "Average,3")
    table, origin = load_table(rates, required=("mode", "minutes"), numbers=("minutes",))
    assert table["mode"].to_list() == ["single", "reviewed"]
    assert said(origin.notes, "1 row of totals")


def test_a_sample_draws_no_warning():
    sample = pl.DataFrame({"question": ["q1"], "ranking": "a > b > c"})
    origin = load_rank_truth(sample, RANKINGS).origin
    assert not origin.warnings
    assert said(origin.notes, "no truth", "'q2'")
    drawn = pl.DataFrame({"document": ["007", "008"], "code": "x", "sampled": 0.5})
    assert not load_code_truth(drawn, CODINGS).origin.warnings
    uneven = drawn.with_columns(sampled=pl.Series([0.5, 0.1]))
    assert not load_code_truth(uneven, CODINGS).origin.warnings


@pytest.mark.parametrize("verb", [rejudge.code, rejudge.rate])
def test_a_file_is_its_own_truth_only_by_a_gold_column(verb, file):
    rows = ["t1,pass,pass,fail", "t2,,fail,fail", "t3,fail,pass,pass"]
    path = file("trace,human,big_judge,small_judge", *rows)
    assert "against their own vote" in refusal(verb, path, truth=path, column={"document": "trace"})
    method = "majority" if verb is rejudge.code else "mean"
    result = verb(path, truth=path, column={"gold": "human"}, method=method)
    assert sorted(result.judges["judge"]) == ["big_judge", "small_judge"]
    assert said(result.notes, "covers 2 of 3")


def test_rankings_are_not_their_own_truth(file):
    path = file("judge,ranking", "j,a > b", "k,b > a")
    assert "against their own vote" in refusal(rejudge.rank, path, truth=path, method="borda")
