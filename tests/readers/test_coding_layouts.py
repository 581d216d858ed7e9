from datetime import date

import pandas as pd
import polars as pl
import pytest
from readers.judgments import refusal, sets

from rejudge._codings.read import load_codings

THREE = {("d", "j", 1): {"a", "b"}, ("d", "k", 1): set(), ("e", "j", 1): {"b"}}


@pytest.mark.parametrize(
    "lines",
    [
        ["document,judge,code", "d,j,a", "d,j,b", "d,k,", "e,j,b"],
        ["Task,Annotator ID,LABEL", "d,j,a", "d,j,b", "d,k,", "e,j,b"],
        ["id,text,coder,category", "1,d,j,a", "2,d,j,b", "3,d,k,", "4,e,j,b"],
        ["document,judge,codes", "d,j,a;b", "d,k,", "e,j,b"],
        ["document,judge,tags", 'd,j,"a, b"', "d,k,", "e,j,b"],
        ["document,judge,code", "d,j,a|b", "d,k,", "e,j,b"],
        ["task,worker,label", "d,j,\"['a', 'b']\"", "d,k,[]", "e,j,['b']"],
        ["document,judge,code 1,code 2", "d,j,b,a", "d,k,,", "e,j,b,"],
        ["document,judge,a,b", "d,j,1,1", "d,k,0,0", "e,j,0,1", "e,k,,"],
        ["document,judge,a,b,notes", "d,j,x,X,", "d,k,,,unsure", "e,j,,x,"],
        ["document,judge,a,b", "d,j,TRUE,TRUE", "d,k,FALSE,FALSE", "e,j,FALSE,TRUE"],
    ],
)
def test_a_layout_that_is_certain_is_recognised(lines, file):
    assert sets(file(*lines)) == THREE


def test_a_column_for_each_judge(file):
    path = file(
        "tweet,text,ann,bob,gold", "d,Some words,x;y,x,x", "e,More words,y,,y", "f,End,[],y,"
    )
    assert sets(path, column={"document": "tweet"}) == {
        ("d", "ann", 1): {"x", "y"},
        ("d", "bob", 1): {"x"},
        ("e", "ann", 1): {"y"},
        ("f", "ann", 1): set(),
        ("f", "bob", 1): {"y"},
    }


def test_rows_are_documents_where_the_columns_are_plainly_judges(file):
    assert len(sets(file("rater1,rater2", "1,0", "1,1"))) == 4


def test_a_column_for_each_document_must_be_asked_for(file):
    path = file("judge,d,e", "j,a;b,b", "k,[],")
    assert "--layout documents" in refusal(sets, path)
    assert sets(path, layout="documents") == THREE


def test_columns_of_0_and_1_could_be_codes_or_judges(file):
    path = file("document,a,b", "d,1,0")
    assert "--layout indicators" in refusal(sets, path)
    assert sets(path, layout="judges") == {("d", "a", 1): {"1"}, ("d", "b", 1): {"0"}}
    assert sets(path, layout="indicators") == {("d", "input", 1): {"a"}}


def test_a_code_with_a_column_counts_even_if_nobody_chose_it(file):
    codings = load_codings(file("document,judge,Time,Topic,Image", "d,j,1,0,1"))
    assert codings.codes.to_list() == ["Image", "Time", "Topic"]


def test_a_slip_among_ticks_is_named(file):
    path = file("document,judge,a,b", *(f"d{n},j,1,0" for n in range(9)), "e,j,1,2")
    assert "row 11: '2' under 'b'" in refusal(sets, path)


def test_a_lone_label_among_lists_is_one_code():
    frame = pd.DataFrame(
        {"task": 1, "worker": ["j", "k", "l"], "label": [["a", "b"], "cost, all", []]}
    )
    assert sets(frame) == {
        ("1", "j", 1): {"a", "b"},
        ("1", "k", 1): {"cost, all"},
        ("1", "l", 1): set(),
    }


@pytest.mark.parametrize("header", ["code", "codes"])
def test_the_codebook_keeps_a_comma_inside_a_code(header, file):
    path = file(f"document,judge,{header}", 'd,j,"Price, fees, Delivery"')
    codes = ["Price, fees", "Delivery"]
    assert sets(path, codebook=codes) == {("d", "j", 1): set(codes)}


def test_a_comma_under_code_is_not_taken_for_a_list(file):
    path = file("document,judge,code", 'd,j,"Price, fees"', "d,k,Price")
    assert sets(path)["d", "j", 1] == {"Price, fees"}
    assert sets(path, separator=",")["d", "j", 1] == {"Price", "fees"}


def test_a_code_that_looks_like_a_list_is_still_a_code(file):
    path = file("document,judge,code", "d,j,[1]", "d,j,a", "d,k,b")
    assert sets(path)["d", "j", 1] == {"[1]", "a"}


def test_a_code_outside_the_codebook_is_named_with_the_nearest(file):
    path = file("document,judge,code", "d,j,delivery", "d,k,Delivry")
    message = refusal(sets, path, codebook=["Delivery", "Price"])
    assert "row 3: 'Delivry'" in message
    assert "Did you mean 'Delivery'?" in message


def test_nothing_chosen_differs_from_not_seen(file):
    codings = load_codings(file("document,judge,code", "d,j,x", "d,k,", "e,l,x"))
    assert codings.judge[codings.document == 0].tolist() == [0, 1]
    assert codings.start.tolist() == [0, 1, 1, 2]
    assert not codings.single


def test_single_reads_further_rows_as_repeats(file):
    path = file("task,worker,label", "d,j,b", "d,j,a", "d,j,a")
    assert sets(path, single=True) == {
        ("d", "j", 1): {"b"},
        ("d", "j", 2): {"a"},
        ("d", "j", 3): {"a"},
    }
    assert all(option in refusal(sets, path) for option in ("--single", "--keep last", "--sets"))
    assert sets(path, sets=True) == {("d", "j", 1): {"a", "b"}}
    assert sets(path, keep="last") == {("d", "j", 1): {"a"}}


def test_single_refuses_a_coding_with_several_codes(file):
    assert "2 codes" in refusal(sets, file("task,worker,labels", "d,j,a;b"), single=True)


def test_a_review_is_no_repeat_and_no_independent_coding(file):
    rows = ["d,j,a,", "d,k,b,", "d,k,a,j", "d,r,a,k; J", "d,r,b,j;k"]
    codings = load_codings(file("document,judge,code,reviews", *rows))
    assert codings.is_review().tolist() == [False, False, True, True]
    assert codings.repeat.tolist() == [0, 0, 0, 0]
    assert codings.reviewed.tolist() == [0, 0, 1]


@pytest.mark.parametrize(("row", "words"), [("d,r,a,x", "not among"), ("e,r,a,j", "for 'e'")])
def test_a_review_needs_the_coding_that_it_reviews(row, words, file):
    message = refusal(sets, file("document,judge,code,reviews", "d,j,a,", row))
    assert "row 3" in message
    assert words in message


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-19", "2026/3/19", "19.03.2026", "19/03/26", "3/19/2026", "19-Mar-26"),
        *(
            "March 19th, 2026",
            "Thu, 19 Mar 2026",
            "2026-03-19T23:30:00-05:00",
            "20260319",
            "2026-03-19T09:00:00.5Z",
        ),
        *("2026/03/19 11:59:00 PM GMT+1", "46100", "1773921600", "1773921600000"),
    ],
)
def test_a_date_becomes_the_batch(text):
    frame = pl.DataFrame({"document": "d", "judge": "j", "code": "a", "Date": text})
    assert load_codings(frame).batch.to_list() == [date(2026, 3, 19)]


def test_day_or_month_first_is_settled_by_any_cell_or_else_asked(file):
    header = "document,judge,code,date"
    settled = load_codings(file(header, "d,j,a,3/4/2026", "e,j,a,4/13/2026"))
    assert (settled.batch[0], settled.origin.warnings) == (date(2026, 3, 4), ())
    path = file(header, "d,j,a,3/4/2026", "e,j,a,5/4/2026")
    assert "--dates day-first" in refusal(sets, path)
    assert load_codings(path, dates="day-first").batch[0] == date(2026, 4, 3)
    assert load_codings(path, dates="month-first").batch[0] == date(2026, 3, 4)
    assert load_codings(path, column={"date": ""}).batch is None
    assert "row 2: 'soon'" in refusal(sets, file(header, "d,j,a,soon"))


@pytest.mark.parametrize("text", ["83.5", '"83,5"', "1:23.5", "0:01:23.5", "83.5 s"])
def test_seconds(text, file):
    assert load_codings(file("document,judge,code,seconds", f"d,j,a,{text}")).seconds.tolist() == [
        83.5
    ]


@pytest.mark.parametrize(
    ("header", "role"),
    [("x,judge,code", "document"), ("document,x,code", "judge"), ("document,judge,x", "code")],
)
def test_a_missing_column_names_the_option(header, role, file):
    assert f"--column {role}=" in refusal(sets, file(header, "d,j,a"))
