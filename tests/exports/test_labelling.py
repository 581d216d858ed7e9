"""Invented exports of labelling tools and crowds."""

import json
import zipfile

import pandas as pd
import polars as pl
import pytest
from exports.invented import FAULTS, FLAT, NESTED, annotation, as_csv, label_studio, lines, ratings
from readers.judgments import orders, refusal, said, sets

import rejudge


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


def project(file, name, *tasks):
    """Each task is its id, its text, and its one annotation's id, user and choice."""
    found = [
        {
            "id": number,
            "data": {"text": text},
            "annotations": [annotation(who, day=len(name), q={"choices": [code]}) | {"id": key}],
        }
        for number, text, key, who, code in tasks
    ]
    return file(json.dumps(found), name=f"{name}.json")


def test_label_studios_ids_are_not_trusted_across_projects(file):
    first = project(file, "a", (1, "leak", 1, 1, "Pump"))
    again = project(file, "bb", (2, "leak", 2, 2, "Valve"))
    assert "--column document='text'" in refusal(sets, [first, again])
    assert set(sets([first, again], column={"document": "text"})) == {
        ("leak", "1", 1),
        ("leak", "2", 1),
    }
    assert {key[0] for key in sets([first, again], column={"document": "id"})} == {"1", "2"}
    other = project(file, "ccc", (1, "rust", 2, 2, "Valve"))
    assert "stands for another record" in refusal(sets, [first, other])


def test_label_studios_first_user_may_be_anyone(file):
    first = project(file, "a", (1, "leak", 1, 1, "Pump"))
    second = project(file, "bb", (1, "leak", 1, 1, "Valve"))
    assert sets([first, second]) == {("1", "a", 1): {"Pump"}, ("1", "bb", 1): {"Valve"}}
    unsure = project(file, "ccc", (1, "leak", 5, 1, "Valve"))
    assert "--column judge=file" in refusal(sets, [first, unsure])
    assert {key[1] for key in sets([first, unsure], column={"judge": "file"})} == {"a", "ccc"}
    later = project(file, "d", (1, "leak", 1, 1, "Pump"), (2, "rust", 2, 1, "Valve"))
    assert set(sets([first, later])) == {("1", "1", 1), ("2", "1", 1)}


def test_among_single_labels_an_empty_annotation_is_no_vote(file):
    path = file(label_studio(annotation(1, q={"choices": ["Pump"]}), annotation(2)))
    assert sets(path) == {("5", "1", 1): {"Pump"}}
    assert sets(path, sets=True)["5", "2", 1] == set()


def test_label_studios_ratings_are_variables(file):
    path = file(
        label_studio(
            annotation(1, clear={"rating": 4}, cost={"number": 2.5}, why={"text": ["so so"]}),
            annotation(2, clear={"rating": 5}),
        )
    )
    found = [("1", "clear", 4), ("1", "cost", 2.5), ("2", "clear", 5)]
    assert ratings(path, "judge", "variable") == found


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        ([["Hull", "Aft"], {"choices": [["Hull", "Aft"], ["Hull", "Bow"]]}], {"Hull > Aft"}),
        ([["Hull", "Aft"], ["Hull", "Bow"]], {"Hull > Aft"}),
        ([["Pump", "Valve"], "Valve"], {"Pump", "Valve"}),
    ],
)
def test_a_flat_list_is_a_path_or_a_choice_for_each_region(cells, codes):
    rows = [
        {"id": 1, "annotator": n, "annotation_id": n, "q": cell} for n, cell in enumerate(cells)
    ]
    assert sets(rows)["1", "0", 1] == codes


def test_a_remark_is_not_the_answer_even_where_all_agree(file):
    header = ["id", "annotator", "annotation_id", "text", "q", "remark"]
    rows = [[1, 1, 1, "Leak", "Pump", "not sure"], [1, 2, 2, "Leak", "Pump", ""]]
    assert "'text' and 'q'" in refusal(sets, file(as_csv(header, *rows)))
    path = file(as_csv(header, *rows, [2, "", "", "Rust", "", ""]))
    assert list(sets(path).values()) == [{"Pump"}, {"Pump"}]


SPAN = {"start": 0, "end": 4, "label": "PART"}


@pytest.mark.parametrize(
    "records",
    [
        [{"data": {}, "annotations": [annotation(1, q=SPAN)]}],
        [{"id": 1, "annotator": 1, "annotation_id": n, "q": [SPAN] * n} for n in (1, 2)],
        [{"_input_hash": 1, "answer": "accept", **more} for more in ({"spans": [SPAN]}, {})],
        [{"fields": {}, "responses": {"q": [{"user_id": "u", "value": [SPAN]}]}}],
        [{"id": 1, "text": "Leak", "label": [[0, 4, "PART"]], "Comments": []}],
        [{"id": 1, "text": "Leak", "entities": [SPAN], "relations": []}],
        [{"HITId": "h", "WorkerId": "w", "Answer.taskAnswers": json.dumps([{"q": [SPAN]}])}],
        [
            {
                "user_name": "u",
                "subject_ids": 1,
                "annotations": [{"task": "T0", "value": [{"x": 1}]}],
            }
        ],
    ],
)
def test_spans_are_refused_by_name(records):
    assert "spans" in refusal(sets, records)


def test_argillas_sdk_loses_ranks_and_statuses():
    same = FLAT | {"q.responses": [["a", "b"]] * 2, "q.responses.status": ["submitted"] * 2}
    for read in (orders, sets):
        assert "server's own responses" in refusal(read, [same])
    saved = NESTED | {"_server_id": "s"}
    assert "flatten=True" in refusal(sets, [saved])
    assert sets([saved], keep="all") == sets([NESTED])


def test_prodigys_highlights_do_not_make_a_label_a_span():
    task = {"_input_hash": 3, "label": "LEAK", "_annotator_id": "u", "answer": "reject"}
    for spans in ([], [SPAN]):
        assert sets([task | {"spans": spans}]) == {("3: LEAK", "u", 1): {"reject"}}


def batch(file, columns, *rows):
    header = ["HITId", "WorkerId", "AssignmentStatus", "LifetimeInSeconds", *columns, "Reject"]
    return file(as_csv(header, *([*row[:3], "", *row[3:], ""] for row in rows)))


def test_mturks_rejected_work_is_no_vote(file):
    path = batch(
        file,
        ["Input.text", "Answer.q.label"],
        ["h", "a", "Approved", "Leak", "Pump|Valve"],
        ["h", "b", "Submitted", "Leak", "Pump"],
        ["h", "c", "Rejected", "Leak", "Valve"],
    )
    assert sets(path) == {("h", "a", 1): {"Pump", "Valve"}, ("h", "b", 1): {"Pump"}}
    assert said(rejudge.read_codings(path).notes, "1 rejected assignment")
    assert list(rejudge.convert(path).tables) == ["codings"]
    kept = sets(path, where="AssignmentStatus!=Submitted", column={"document": "Input.text"})
    assert set(kept) == {("Leak", "a", 1), ("Leak", "c", 1)}


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        (["Answer.q.Pump", "Answer.q.Valve"], ["true", "false"]),
        (["Answer.Pump.on", "Answer.Valve.on"], ["true", "false"]),
        (["Answer.taskAnswers"], ['[{"q": {"Pump": true, "Valve": false}}]']),
        (["Answer.taskAnswers"], ['[{"q": {"labels": ["Pump"]}}]']),
        (["Answer.q", "Answer.comment"], ["Pump", "{}"]),
    ],
)
def test_mturks_forms_of_answer(columns, cells, file):
    assert sets(batch(file, columns, ["h", "a", "Approved", *cells])) == {("h", "a", 1): {"Pump"}}


def test_a_hit_with_several_documents(file):
    columns = ["Input.id_1", "Input.id_2", "Input.text1", "Input.text2", "Answer.q_1", "Answer.q_2"]
    path = batch(
        file,
        columns,
        ["h", "a", "Approved", "s1", "s2", "Leak", "Rust", 1, 4],
        ["i", "a", "Approved", "s3", "", "Dent", "", 5, 3],
    )
    assert ratings(path, "document") == [("s1", 1), ("s2", 4), ("s3", 5)]
    by_text = ratings(path, "document", column={"document": "Input.text*"})
    assert by_text == [("Dent", 5), ("Leak", 1), ("Rust", 4)]
    assert set(sets(path, field="Answer.q_2")) == {("s2", "a", 1)}


def test_mturks_pairs_need_their_columns_named(file):
    rows = [["h", "a", "Approved", "x", "y", "right"], ["h", "b", "Rejected", "x", "y", "left"]]
    path = batch(file, ["Input.one", "Input.two", "Answer.q"], *rows)
    assert "--column left=" in refusal(orders, path)
    named = {"left": "Input.one", "right": "Input.two", "label": "Answer.q"}
    assert orders(path, column=named) == {("h", "a", 1): "y > x"}


def test_several_questions_are_variables_on_request(file):
    path = batch(file, ["Answer.part", "Answer.cause"], ["h", "a", "Approved", "Pump", "Rust"])
    assert "--field '*'" in refusal(sets, path)
    for options in ({"field": "*"}, {"layout": "variables"}):
        found = rejudge.read_codings(path, **options).frame.select("variable", "code")
        assert sorted(found.rows()) == [("Answer.cause", "Rust"), ("Answer.part", "Pump")]


@pytest.mark.parametrize("cell", ["Pump", "Pump\nValve"])
def test_figure_eight(cell, file):
    path = file(
        as_csv(
            ["_unit_id", "_golden", "_tainted", "_worker_id", "q", "q_gold", "text", "label"],
            [1, "true", "false", 7, cell, "Pump", "Leak", "old"],
            [1, "true", "true", 8, "Valve", "Pump", "Leak", "old"],
            [2, "false", "false", 7, "Valve", "", "Rust", "new"],
        )
    )
    assert sets(path) == {("1", "7", 1): set(cell.split()), ("2", "7", 1): {"Valve"}}
    read = rejudge.read_codings(path)
    assert read.truth.rows() == [("1", "Pump")]
    assert said(read.notes, "1 tainted judgment")
    assert "full report" in refusal(sets, file("_unit_id,_trusted_judgments,q", "1,3,Pump"))


def zooniverse(file, *rows):
    header = ["user_name", "workflow_id", "gold_standard", "annotations", "subject_ids"]
    return file(as_csv(header, *([*row[:3], json.dumps(row[3]), 50] for row in rows)))


@pytest.mark.parametrize(
    ("value", "codes"),
    [
        ("Yes, two", {"Yes, two"}),
        (["Tern", "Skua"], {"Tern", "Skua"}),
        ([{"choice": "TERN", "answers": {"DOING": ["A", "B"]}}], {"TERN"}),
        ([{"select_label": "Bird", "value": "9f", "label": "Tern"}], {"Tern"}),
        ([{"task": "T1", "value": "Tern"}], {"Tern"}),
    ],
)
def test_zooniverses_tasks(value, codes, file):
    path = zooniverse(file, ["u", 7, "", [{"task": "T0", "value": value}]])
    assert sets(path) == {("50", "u", 1): codes}


def test_zooniverses_workflows_are_read_one_at_a_time(file):
    task = [{"task": "T0", "task_label": "Which bird?", "value": "Tern"}]
    path = zooniverse(file, ["u", 7, "", task], ["v", 8, "", task], ["w", 7, "true", task])
    assert "--where workflow_id=7" in refusal(sets, path)
    assert set(sets(path, where="workflow_id=7", field="Which bird?")) == {("50", "u", 1)}


def doccano(*labels):
    return "\n".join(
        lines(
            *({"id": n, "text": f"t{n}", "label": x, "Comments": []} for n, x in enumerate(labels))
        )
    )


def test_doccanos_zip_has_a_file_for_each_member(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        archive.writestr("admin.jsonl", doccano([], []))
        archive.writestr("a.jsonl", doccano(["Pump"], ["Valve"]))
        archive.writestr("b.jsonl", doccano(["Pump"], []))
    assert set(sets(path)) == {("0", "a", 1), ("1", "a", 1), ("0", "b", 1)}
    assert said(rejudge.read_codings(path).notes, "with no answers")


def test_doccanos_blanks_among_sets_are_a_question(file):
    header = "id,text,label,Comments"
    paths = [
        file(header, "1,t,C##Go,", "2,u,Go,", name="a.csv"),
        file(header, "1,t,Go,", "2,u,,", name="b.csv"),
    ]
    assert "--missing ''" in refusal(sets, paths)
    assert sets(paths, sets=True)["2", "b", 1] == set()
    assert sets(paths, missing="") == {
        ("1", "a", 1): {"C#", "Go"},
        ("2", "a", 1): {"Go"},
        ("1", "b", 1): {"Go"},
    }


def test_in_rayyans_log_the_last_decision_stands(file):
    path = file(
        "created_at,user_id,article_id,key,value",
        "2026-03-09T10:05:00Z,u,1,included,-1",
        "2026-03-09T10:00:00Z,u,1,included,1",
        "2026-03-09T10:06:00Z,u,1,a reason,1",
        "2026-03-09T10:07:00Z,v,1,included,1",
    )
    assert sets(path) == {("1", "u", 1): {"-1"}, ("1", "v", 1): {"1"}}
    assert sets(path, where="key=included", keep="last") == sets(path)
    notes = 'x | RAYYAN-INCLUSION: {"u"=>"Included", "v"=>"Maybe"} | RAYYAN-LABELS: y'
    path = file(as_csv(["key", "notes"], ["r-1", notes], ["r-2", ""]))
    assert sets(path) == {("r-1", "u", 1): {"Included"}, ("r-1", "v", 1): {"Maybe"}}


@pytest.mark.parametrize("options", [{}, {"field": "Answer.q"}, {"column": {"code": "Answer.q"}}])
def test_a_batch_of_single_labels(options, file):
    cells = {"a": "Pump, old", "b": "", "c": "Valve"}
    path = batch(file, ["Answer.q"], *(["h", who, "Approved", x] for who, x in cells.items()))
    assert sets(path, **options) == {("h", "a", 1): {"Pump, old"}, ("h", "c", 1): {"Valve"}}
    assert said(rejudge.read_codings(path, **options).notes, "1 unanswered question")


def test_a_sheet_with_comments_is_not_doccanos(file):
    rows = ["id,text,label,Comments", "1,t,Pump;Valve,", "2,u,Pump,odd", "3,v,Valve,"]
    paths = [file(*rows, name=name) for name in ("a.csv", "b.csv")]
    assert sets(paths)["1", "a", 1] == {"Pump", "Valve"}
