"""Invented exports of survey tools, each with its tool's traps."""

import json

import pandas as pd
import pytest
from exports.invented import FERRIES, as_csv, qualtrics, ratings
from readers.judgments import orders, refusal, said, sets

import rejudge
from rejudge._api.read import read_ratings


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


def with_ids(columns, *answers):
    """`columns` gives each header its wording, import id and perhaps choice id."""
    columns = [
        ("Status", "Antworttyp", "status"),
        ("ResponseId", "Antwort-ID", "_recordId"),
        *columns,
    ]
    ids = [
        json.dumps(dict(zip(("ImportId", "choiceId"), one[2:], strict=False))) for one in columns
    ]
    rows = [[0, f"R_{number}", *cells] for number, cells in enumerate(answers, 1)]
    return as_csv([one[0] for one in columns], [one[1] for one in columns], ids, *rows)


def test_qualtrics_questions_are_known_by_their_import_ids(file):
    columns = [
        ("fast", "Sort - <b>Tern</b>", "QID4_1"),
        ("slow", "Sort - Skua", "QID4_2"),
        ("Q1_1", "Again - Tern", "QID5_1"),
        ("Q1_2", "Again - Skua", "QID5_2"),
        ("Q1_1", "Once more - Tern", "QID6_1"),
        ("Q1_2", "Once more - Skua", "QID6_2"),
        ("own_1", "Own - Tern", "QID7", "1"),
        ("own_2", "Own - Skua", "QID7", "2"),
        ("arm_1", "arm_1", "arm_1"),
        ("arm_2", "arm_2", "arm_2"),
    ]
    path = file(with_ids(columns, [1, 2, 2, 1, 1, 2, 1, 2, 1, 2], [2, 1, 2, 1, 1, 2, "", 2, 2, 1]))
    assert {key[0]: order for key, order in orders(path).items() if key[1] == "R_1"} == {
        "QID4": "Tern > Skua",
        "Q1": "Skua > Tern",
        "Q1 (QID6)": "Tern > Skua",
    }
    assert sets(path, field="own") == {
        ("own", "R_1", 1): {"Tern", "Skua"},
        ("own", "R_2", 1): {"Skua"},
    }


@pytest.mark.parametrize("status", ["Imported Spam", "Umfragevorschau", 1, 2, 9, 12, 17])
def test_qualtrics_responses_that_are_not_real(status, file):
    columns = {"Q1_1": "Sort - Tern", "Q1_-1": "Sort - Skua"}
    path = file(qualtrics(columns, [status, "R_1", 1, 2], [4, "R_2", 2, 1]))
    assert orders(path) == {("Q1", "R_2", 1): "Skua > Tern"}


@pytest.mark.parametrize(
    "header",
    [
        ["StartDate,Status,ResponseId,Q1_1,Q1_2", "Début,Type,Identifiant,Tri - Tern,Tri - Skua"],
        [
            "StartDate,ResponseSet,ResponseID,Q1_1,Q1_2",
            "StartDate,ResponseSet,ResponseID,Sort - fast-Tern,Sort - fast-Skua",
            ",".join(["{'ImportId': 'x'}"] * 5),
        ],
    ],
)
def test_qualtrics_headers_in_any_language_or_age(header, file):
    path = file(*header, "2026-03-09 10:00:00,0,R_1,2,1")
    assert orders(path) == {("Q1", "R_1", 1): "Skua > Tern"}


def test_qualtrics_without_its_wording_still_loses_its_previews(file):
    path = file(
        "StartDate,Status,ResponseId,Tern,Skua", "2026-03-09,1,R_1,1,2", "2026-03-09,0,R_2,2,1"
    )
    assert list(orders(path).values()) == ["Skua > Tern"]


def test_qualtrics_ticks_in_one_cell_are_no_ranking(file):
    cells = ["Cup,Mug, large", "Over $1,000", "Cup"]
    path = file(qualtrics({"Q2": "Tick"}, *([0, f"R_{n}", cell] for n, cell in enumerate(cells))))
    assert "no question holds rankings" in refusal(orders, path)
    assert list(sets(path, field="Q2").values()) == [{"Cup", "Mug, large"}, {cells[1]}, {"Cup"}]


def test_qualtrics_unanswered_single_choice_is_no_vote(file):
    path = file(qualtrics({"Q2": "Pick"}, [0, "R_1", "Cup"], [0, "R_2", -99]))
    assert sets(path, field="Q2") == {("Q2", "R_1", 1): {"Cup"}}


def test_qualtrics_groups_are_ordered_only_on_request(file):
    columns = [
        (f"Q1_{g}_{n}_RANK", f"Sort - Ranks - {group} - {item} - Rank", f"QID1_G{g}_{n}_RANK")
        for g, group in enumerate(("Keep", "Sell"))
        for n, item in enumerate(("Tern", "Skua", "Gull"), 1)
    ]
    path = file(with_ids(columns, [2, "", 1, "", 1, ""], ["", 1, "", 2, "", 1]))
    assert "--field Q1 --layout ranks" in refusal(orders, path)
    ranked = orders(path, field="Q1", layout="ranks")
    assert list(ranked.values()) == ["Gull > Tern > Skua", "Skua > Gull > Tern"]
    assert list(orders(path, field="Q1_0", unranked="unseen").values()) == ["Gull > Tern", "Skua"]
    assert sets(path, field="Q1")["Tern", "R_2", 1] == {"Sell"}


def test_a_grids_rows_are_rated(file):
    read = read_ratings(file(FERRIES), field="Q3")
    assert sorted(read.frame.select("document", "judge", "rating").rows()) == [
        ("Skua", "R_1", 5),
        ("Skua", "R_2", 3),
        ("Tern", "R_1", 4),
        ("Tern", "R_2", 3),
    ]


def test_grids_with_the_same_rows_ask_what_was_rated(file):
    path = file(
        "Timestamp,Email Address,A [x],A [y],B [x],B [y],Age",
        "2026/03/09 10:00:00,a@example.org,1 - Poor,Fine (2),3,,40",
    )
    assert "--column document=row" in refusal(ratings, path)
    by_row = ratings(path, "document", "variable", column={"document": "row"})
    assert by_row == [("x", "A", 1), ("x", "B", 3), ("y", "A", 2)]
    by_grid = ratings(path, "document", "variable", column={"document": "question"})
    assert by_grid == [("A", "x", 1), ("A", "y", 2), ("B", "x", 3)]


def test_a_loops_passes_are_rated(file):
    columns = {f"{n}_Q1": f"log {n} - How clear?" for n in (1, 2, 3)} | {"Q2": "Age"}
    path = file(qualtrics(columns, [0, "R_1", 4, -99, 2, 61]))
    assert ratings(path, "document") == [("log 1", 4), ("log 3", 2)]


def test_a_grid_of_agreement_is_rated(file):
    path = file(
        "Timestamp,View [x],View [y]",
        "2026/03/09 10:00:00,Strongly agree,Disagree",
        "2026/03/09 10:01:00,Neutral,Strongly disagree",
    )
    assert ratings(path, "document") == [("x", 3), ("x", 5), ("y", 1), ("y", 2)]


@pytest.mark.parametrize(
    ("header", "row", "judge"),
    [
        ("Aikaleima,Sähköposti,Q [Tern],Q [Skua]", "9.3.2026 klo 10.00.00,a@b.fi,2,1", "a@b.fi"),
        (
            "Id,Alkamisaika,Valmistumisaika,Posti,Nimi,Q",
            "7,3/9/26 9:00:00,3/9/26 9:01:30,anonymous,,Skua;Tern;",
            "7",
        ),
        (
            "Antwort ID,Datum,Letzte Seite,Sprache,Zufall,Q [Rang 1],Q [Rang 2],P [x],P [y]",
            "7,2026-03-09 10:00:00,1,de,81234,Skua,Tern,A1,A2",
            "7",
        ),
    ],
)
def test_forms_are_known_in_any_language(header, row, judge, file):
    assert orders(file(header, row)) == {("Q", judge, 1): "Skua > Tern"}


def test_a_semicolon_in_a_write_in_joins_nothing(file):
    cells = ["Pump, Valve", "Pump", "Valve, wet; torn", "Valve"]
    rows = [[f"2026/03/09 10:0{n}:00", f"{n}@example.org", cell] for n, cell in enumerate(cells)]
    found = sets(file(as_csv(["Timestamp", "Email Address", "Q"], *rows)), field="Q")
    assert found["Q", "2@example.org", 1] == {"Valve", "wet; torn"}


def test_redcap_asks_for_its_fields(file):
    path = file(
        "Record ID,Ward (choice=North),Ward (choice=South),Case 1: flu,Case 2: a fall,Complete?",
        '1,Checked,Unchecked,Admit,"Wait, then see",Complete',
        "2,Unchecked,Checked,Admit,Admit,Complete",
    )
    assert "--field 'Case*'" in refusal(sets, path)
    assert sets(path, field="Case*")["Case 2: a fall", "1", 1] == {"Wait, then see"}
    assert sets(path, field="Ward")["Ward", "2", 1] == {"South"}


def test_a_long_table_of_ratings_may_start_with_a_timestamp(file):
    path = file("Timestamp,judge,document,rating,length", "2026/03/09 10:00:00,j,d,4,120")
    assert ratings(path, "document", "length") == [("d", 120, 4)]


def test_a_comma_in_a_qualtrics_choice_joins_nothing(file):
    columns = [("Q1", "Pick", "QID1"), ("Q2", "Tick", "QID2")]
    path = file(with_ids(columns, ["Yes, often", "Cup,Mug"], ["No", "Cup"]))
    assert sets(path, field="Q1")["Q1", "R_1", 1] == {"Yes, often"}
    assert sets(path, field="Q2")["Q2", "R_1", 1] == {"Cup", "Mug"}


def test_surveymonkey(file):
    own = ["Respondent ID", "Collector ID", "Start Date", "End Date", "IP Address"]
    times = [77, "03/14/2026 10:00:00 AM", "03/14/2026 10:05:00 AM", ""]
    other = "Other (please specify)"
    path = file(
        as_csv(
            [*own, "Order them", "", "", "Why?", "", "", "How was it?", "", "Port"],
            [
                *[""] * 5,
                "Gull",
                "Skua",
                "Tern",
                "Price",
                "Speed",
                other,
                "Food",
                "Seats",
                "Response",
            ],
            [1001, *times, 2, 3, 1, "Price", "Speed", "", "Satisfied", "Neutral", "North"],
            [1002, *times, 1, 3, 2, "", "Speed", "The view", "Very satisfied", "", "South"],
        )
    )
    assert orders(path) == {
        ("Order them", "1001", 1): "Tern > Gull > Skua",
        ("Order them", "1002", 1): "Gull > Tern > Skua",
    }
    assert list(sets(path, field="Why?").values()) == [{"Price", "Speed"}, {"Speed", other}]
    assert ratings(path, "document", where="Port=North") == [("Food", 4), ("Seats", 3)]
