"""Invented exports, each with its tool's traps."""

import csv
import io
import json

import pandas as pd
import polars as pl
import pytest
from readers.judgments import orders, refusal, said, sets

import rejudge


def as_csv(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def qualtrics(columns, *answers):
    columns = {"Status": "Response Type", "ResponseId": "Response ID", **columns}
    return as_csv(columns, columns.values(), ['{"ImportId":"x"}'] * len(columns), *answers)


FERRIES = qualtrics(
    {
        "Duration (in seconds)": "Duration (in seconds)",
        "Q2_1": "Sort the ferries - fastest first - Tern",
        "Q2_4": "Sort the ferries - fastest first - Gull - night",
        "Q2_5": "Sort the ferries - fastest first - Skua",
        "Q2_DO": "Sort the ferries - fastest first - Display Order",
        "Q3_1": "Rate them - Tern",
        "Q3_2": "Rate them - Skua",
    },
    ["Survey Preview", "R_0", 5, 1, 2, 3, "1|4|5", 5, 5],
    ["IP Address", "R_1", 40, 3, 1, 2, "5|1|4", 4, 5],
    ["IP Address", "R_2", 25, -99, 3, 1, "1|5|4", 3, 3],
)


@pytest.mark.parametrize("field", [None, "Q2"])
def test_qualtrics_ranks(field, file):
    read = rejudge.read_rankings(file(FERRIES), field=field)
    assert read.frame.select("question", "judge", "item", "shown", "seconds").rows() == [
        ("Q2", "R_1", "Gull - night", 3, 40),
        ("Q2", "R_1", "Skua", 1, 40),
        ("Q2", "R_1", "Tern", 2, 40),
        ("Q2", "R_2", "Skua", 2, 25),
        ("Q2", "R_2", "Gull - night", 3, 25),
    ]
    assert said(read.notes, "1 response", "preview")
    assert said(read.notes, "Did not use 'Q3'")


def test_qualtrics_ratings_are_ranked_only_on_request(file):
    assert "--layout scores" in refusal(orders, file(FERRIES), field="Q3")
    ranked = orders(file(FERRIES), field="Rate them", layout="scores")
    assert list(ranked.values()) == ["Skua > Tern", "Skua = Tern"]
    assert "'Q2' and 'Q3'" in refusal(orders, file(FERRIES), field="Q9")


def test_qualtrics_through_pandas(file):
    assert orders(pd.read_csv(file(FERRIES))) == orders(file(FERRIES))


def test_legacy_qualtrics_has_two_header_rows(file):
    path = file(
        "V1,V8,Q1_1,Q1_2",
        "ResponseID,StartDate,Sort them-Tern,Sort them-Skua",
        "R_1,2014-05-01,2,1",
    )
    assert orders(path) == {("Q1", "R_1", 1): "Skua > Tern"}


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        (
            {
                f"{loop}_Q1_{number}": f"log {loop} - What broke? - {choice}"
                for loop in (1, 2, 3)
                for number, choice in enumerate(("Pump", "Valve"), 1)
            },
            ["Pump", 1, -99, -99, "", ""],
        ),
        (
            {f"{loop}_Q1": f"What broke? - log {loop}" for loop in (1, 2, 3)},
            ["Pump,Valve", -99, ""],
        ),
    ],
)
def test_qualtrics_loops_are_documents(columns, cells, file):
    path = file(qualtrics(columns, ["IP Address", "R_1", *cells]))
    assert sets(path) == {("log 1", "R_1", 1): {"Pump", "Valve"}, ("log 2", "R_1", 1): set()}


def test_google_grids_have_items_or_places_as_rows(file):
    path = file(
        "Timestamp,Email Address,Hills [Tor [north]],Hills [Fell],Inns [1st],Inns [2nd],"
        "Mood [Calm],Mood [Tired]",
        "2026/03/10 1:00:00 PM GMT,a@example.org,1,2,Swan,Bell,Agree,Agree",
        "2026/03/10 11:00:00 AM GMT,a@example.org,2,1,,,Agree,Disagree",
    )
    assert orders(path) == {
        ("Hills", "a@example.org", 1): "Fell > Tor [north]",
        ("Hills", "a@example.org", 2): "Tor [north] > Fell",
        ("Inns", "a@example.org", 1): "Swan > Bell",
    }


def test_a_form_with_a_question_for_each_document(file):
    path = file(
        "Timestamp,Name,Log 1,Log 2,Age",
        "3/9/2026,ann,Pump;Valve,Pump,31",
        "3/9/2026,bob,Valve,,45",
    )
    assert sets(path) == {
        ("Log 1", "ann", 1): {"Pump", "Valve"},
        ("Log 1", "bob", 1): {"Valve"},
        ("Log 2", "ann", 1): {"Pump"},
    }


def test_microsoft_forms_tells_a_ranking_from_ticked_choices(file):
    path = file(
        "Id,Start time,Completion time,Email,Name,Rank the soups,Allergies",
        '4,3/9/26 9:00:00,3/9/26 9:01:30,anonymous,,"Leek, cold;Pea;",Nuts;Milk;',
        '5,3/9/26 9:00:00,3/9/26 9:00:20,anonymous,,"Pea;Leek, cold;",Milk;',
    )
    assert orders(path) == {
        ("Rank the soups", "4", 1): "Leek, cold > Pea",
        ("Rank the soups", "5", 1): "Pea > Leek, cold",
    }
    assert rejudge.read_rankings(path).frame["seconds"].to_list() == [90, 90, 20, 20]
    assert sets(path, field="Allergies")["Allergies", "4", 1] == {"Nuts", "Milk"}


@pytest.mark.parametrize(
    "header",
    [
        "id,submitdate,lastpage,startlanguage,Q1[1],Q1[2],Q1[3]",
        "Response ID,Date submitted,Last page,Start language,Q1 [Rank 1],Q1 [Rank 2],Q1 [Rank 3]",
    ],
)
def test_limesurvey_columns_are_places_even_if_the_codes_are_numbers(header, file):
    path = file(header, "8,2026-03-09 10:00:00,1,en,2,3,1", "9,,1,en,3,,")
    assert orders(path) == {("Q1", "8", 1): "2 > 3 > 1", ("Q1", "9", 1): "3"}


def test_limesurvey_choices_and_times(file):
    path = file(
        "id,submitdate,lastpage,token,D1[A],D1[B],D1[other],D2[A],D2[B],interviewtime,D1Time,D2Time",
        "1,2026-03-09,2,t1,Y,Y,rust,,,30,10,12",
        "2,,1,t2,,Y,,,,9,8,",
        "3,,2,t3,,,,Y,,9,,7",
    )
    assert rejudge.read_codings(path).frame.drop("repeat").rows() == [
        ("D1", "t1", "A", 10),
        ("D1", "t1", "B", 10),
        ("D1", "t2", "B", 8),
        ("D2", "t1", None, 12),
        ("D2", "t3", "A", 7),
    ]


def annotation(who, day=1, **values):
    flags = {key: values.pop(key) for key in ("was_cancelled", "ground_truth") if key in values}
    result = [{"from_name": name, "to_name": "old,new", "value": v} for name, v in values.items()]
    when = f"2026-03-0{day}T09:00:00.123Z"
    return {"completed_by": who, "result": result, "created_at": when, "lead_time": 3.5, **flags}


def label_studio(*annotations, **data):
    task = {"id": 5, "data": data, "annotations": annotations, "predictions": [{"result": []}]}
    return json.dumps([task])


FAULTS = label_studio(
    annotation(1, day=2, fault={"choices": ["Valve"]}),
    annotation(
        {"id": 1}, fault={"choices": ["Pump", "Valve"]}, part={"taxonomy": [["Hull", "Aft"]]}
    ),
    annotation(2),
    annotation(3, was_cancelled=True, fault={"choices": ["Pump"]}),
    annotation(4, ground_truth=True, fault={"choices": ["Pump"]}),
    log="log-a",
)


def test_label_studio_choices(file):
    path = file(FAULTS)
    assert "'fault' and 'part'" in refusal(sets, path)
    assert sets(path, field="fault") == {
        ("5", "1", 1): {"Pump", "Valve"},
        ("5", "1", 2): {"Valve"},
        ("5", "2", 1): set(),
    }
    read = rejudge.read_codings(path, field="fault", column={"document": "log"})
    assert read.truth.rows() == [("log-a", "Pump")]
    assert said(read.notes, "1 prediction", "1 skip", "1 gold answer")
    both = sets(path, field=["fault", "part"])
    assert both["5", "1", 1] == {"fault: Pump", "fault: Valve", "part: Hull > Aft"}


def test_label_studio_rankers_and_pairs(file):
    path = file(
        label_studio(
            annotation(1, order={"ranker": {"order": ["x", "y", "z"]}}),
            annotation(2, order={"ranker": {"_": ["x"], "best": ["z", "y"]}}),
            annotation(3, side={"selected": "right"}),
            drafts=[{"id": "x"}, {"id": "y"}, {"id": "z"}],
        )
    )
    assert orders(path, field="order") == {("5", "1", 1): "x > y > z", ("5", "2", 1): "z > y | x"}
    assert said(rejudge.read_rankings(path, field="order").warnings, "1 ranking kept the order")
    assert orders(path, field="side") == {("5", "3", 1): "new > old"}


def test_label_studios_csv(file):
    header = ["id", "text", "annotator", "annotation_id", "fault", "lead_time"]
    rows = [[5, "Leak", 1, 8, "Pump", 2], [5, "Leak", 2, 9, '{"choices": ["Pump", "Valve"]}', 2]]
    assert sets(file(as_csv(header, *rows))) == {
        ("5", "1", 1): {"Pump"},
        ("5", "2", 1): {"Pump", "Valve"},
    }


FLAT = {
    "id": "r",
    "q.responses": [["b", "a"], ["a", "b"]],
    "q.responses.users": ["u", "v"],
    "q.responses.status": ["submitted", "draft"],
}
NESTED = {"id": "r", "fields": {}, "responses": {"q": [{"user_id": "u", "value": ["b", "a"]}]}}


@pytest.mark.parametrize("source", [[FLAT], [NESTED], pl.DataFrame([FLAT]), pd.DataFrame([FLAT])])
def test_argilla_lists_are_rankings_or_codes(source):
    assert orders(source) == {("r", "u", 1): "b > a"}
    assert sets(source) == {("r", "u", 1): {"a", "b"}}


def test_argillas_server_ranks_have_ties_and_nulls(file):
    ranks = [
        {"value": item, "rank": rank} for item, rank in zip("abcd", (5, 1, 1, None), strict=True)
    ]
    response = {"record_id": "r", "user_id": "u", "values": {"q": {"value": ranks}}}
    path = file(json.dumps([response, {**response, "status": "discarded", "values": None}]))
    assert orders(path) == {("r", "u", 1): "b = c > a"}


def test_prodigy_choices(file):
    task = {"_input_hash": -3, "options": [{"id": 0, "text": "Pump"}, {"id": 1, "text": "Valve"}]}
    answers = [("s1", [0], "accept"), ("s2", [], "accept"), ("s3", [1], "reject")]
    path = file(
        *(json.dumps(task | {"_session_id": s, "accept": a, "answer": v}) for s, a, v in answers)
    )
    assert sets(path) == {("-3", "s1", 1): {"Pump"}, ("-3", "s2", 1): set()}
    assert orders(path) == {("-3", "s1", 1): "Pump | Valve"}


def test_in_prodigys_binary_tasks_a_rejection_is_an_answer():
    task = {"_input_hash": 3, "label": "LEAK"}
    answers = [
        task | {"_annotator_id": who, "answer": who} for who in ("accept", "reject", "ignore")
    ]
    assert sets(answers) == {("3: LEAK", who, 1): {who} for who in ("accept", "reject")}


PREFLIB = [
    "# DATA TYPE: toi",
    "# NUMBER VOTERS: 3",
    "# ALTERNATIVE NAME 1: Tern: old, slow",
    "# ALTERNATIVE NAME 2: Skua",
    "# ALTERNATIVE NAME 3: Gull",
]


def test_preflib(file):
    path = file(*PREFLIB, "2: 3, {1, 2}", "1: 2", name="boats.toi")
    tied = "Gull > Skua = Tern: old, slow"
    assert orders(path) == {
        ("boats", "v1", 1): tied,
        ("boats", "v2", 1): tied,
        ("boats", "v3", 1): "Skua",
    }
    other = file(*PREFLIB, "1: 2", name="more.toi")
    assert ("more", "more v1", 1) in orders([path, other])
    assert said(rejudge.read_rankings(other).warnings, "'3' voters", "add up to 1")
    assert "line 6: there is no alternative 4" in refusal(orders, file(*PREFLIB, "3: 4"))
    assert "line 6" in refusal(orders, file(*PREFLIB, "3: 1,{2"))


def test_a_trec_runs_order_is_its_scores(file):
    path = file(
        "301 Q0 d1 1 -2.5 bm25", "301\tQ0  d2 2 1e1 bm25", "301 Q0 d3 3 -2.5 bm25", name="run"
    )
    assert orders(path) == {("301", "bm25", 1): "d2 > d1 = d3"}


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
