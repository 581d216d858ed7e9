"""The indexing paper's experiment, as analysts and reviewers meet it."""

import re
from datetime import date

import polars as pl
from collect.studies import CODEBOOK, Judge, coding_study, form_fields, query, serve
from command_line import run

from rejudge._io.study_answers import read_study_database


def judges(http, server):
    return [Judge(http, server.personal[name]) for name in ("one", "two", "chief")]


def outline(page):
    return re.sub(r'"[\w-]{22}"|Document \d|value="\d"|<bdi>\w+', "", page)


def test_analysts_see_neither_each_others_work_nor_their_own(tmp_path, http):
    with serve(coding_study(tmp_path)) as server:
        one, two, _ = judges(http, server)
        first = one.code("A1", "007")
        one.code("B2")
        again = one.code("C3")
        two.code()
        colleague = two.code("A1")
        assert "Thank you" in one.page()
    assert "First text." in first
    assert outline(first) == outline(again)
    assert outline(first).replace("of 3", "of 2").replace('max="3"', 'max="2"') == outline(
        colleague
    )
    assert "doc-1" not in first
    assert "answering as <b><bdi>two<" in colleague


def test_a_reviewer_gets_a_document_once_its_codings_are_in(tmp_path, http):
    with serve(coding_study(tmp_path)) as server:
        one, two, chief = judges(http, server)
        one.code("A1", "B2")
        assert "2 more documents" in chief.page()
        one.code("007")
        one.code("007")  # the planted repeat, which no reviewer should see
        two.code("C3")  # a coding that no reviewer is assigned

        single = chief.task_page()
        two.code("A1", "C3")
        assert chief.page() == single  # although a review that is due earlier has become ready
        assert "Second text." in single
        assert re.findall(r'class="(agreed|differs)">.*?<b>(\w+)', single, re.S) == [
            ("agreed", "007")
        ]
        chief.code("007")
        double = chief.code("A1", "C3")
    assert re.findall(r'class="(agreed|differs)">.*?<b>(\w+)', double, re.S) == [
        ("differs", "B2"),
        ("differs", "C3"),
        ("agreed", "A1"),
    ]
    assert sorted(re.findall("Only analyst (.)", double)) == ["A", "B"]

    answers = read_study_database(server.database)
    reviews = answers.frame.filter(judge="chief").select("document", "code", "reviews").rows()
    assert reviews == [
        ("doc-1", "A1", "one;two"),
        ("doc-1", "C3", "one;two"),
        ("doc-2", "007", "one"),
    ]
    assert answers.codebook.to_list() == sorted(CODEBOOK)
    assert abs((answers.frame["date"][0] - date.today()).days) <= 1


def test_a_reviewer_can_start_although_an_earlier_review_has_just_become_ready(tmp_path, http):
    with serve(coding_study(tmp_path)) as server:
        one, two, chief = judges(http, server)
        for judge in (one, one, two):
            judge.code("A1")
        holding = chief.page()
        two.code("A1")
        http.post(f"{chief.link}/begin", json=form_fields(holding)).raise_for_status()
        assert "First text." in chief.page()


def test_bad_codings_are_refused_and_a_double_submit_counts_once(tmp_path, http):
    with serve(coding_study(tmp_path)) as server:
        one, two, _ = judges(http, server)
        page = one.task_page()
        for answer in (
            {"codes": []},
            {"codes": ["A1"], "none": True},
            {"codes": ["A1", "A1"]},
            {"codes": ["Z9"]},
            {"codes": [7]},
            {"codes": "A1"},
        ):
            assert one.send(page, **answer).status_code == 400, answer
        assert two.send(page, codes=["A1"]).status_code == 409
        assert one.send(page, codes=["A1", "B2"]).status_code == 200
        assert one.send(page, codes=["B2", "A1"]).status_code == 200
        assert one.send(page, codes=["C3"]).status_code == 409
    answers = read_study_database(server.database)
    assert answers.frame["code"].to_list() == ["A1", "B2"]
    assert answers.notes == ("6 assignments had no answer yet.",)


def test_the_codebook_is_downloaded_once(tmp_path, http):
    with serve(coding_study(tmp_path)) as server:
        address = f"{server.personal['one']}/codebook"
        reply = http.get(address)
        assert reply.json() == [list(entry) for entry in CODEBOOK.items()]
        assert http.get(address, headers={"Accept-Encoding": "identity"}).json() == reply.json()
        assert (
            http.get(address, headers={"If-None-Match": reply.headers["ETag"]}).status_code == 304
        )


def test_without_an_order_each_judge_gets_a_lasting_shuffle_with_repeats_last(tmp_path):
    documents = {f"doc-{n:02}": f"Text {n}." for n in range(20)}
    rows = [f"{document},{judge},1" for document in documents for judge in ("one", "two")]
    assignments = "\n".join(["document,judge,repeat", "doc-00,one,2", *rows])
    path = coding_study(tmp_path, documents, assignments=assignments)
    sql = "SELECT subject, repeat FROM tasks WHERE judge = '{}' ORDER BY place"
    queues = []
    for _ in range(2):
        with serve(path) as server:
            queues.append([query(server.database, sql.format(name)) for name in ("one", "two")])
    one, two = queues[0]
    assert queues[1] == queues[0]
    assert one[-1] == ("doc-00", 2)
    assert one[:-1] != two != sorted(two)


def test_the_work_that_design_assigns_can_all_be_done(tmp_path, http):
    sizes = ("--documents", 6, "--judges", 3, "--reviewers", 2)
    outcome = run("design", *sizes, "--out", tmp_path / "design")
    assert outcome.status == 0, outcome.err
    file = tmp_path / "design" / "assignments.csv"
    planned = pl.read_csv(file, infer_schema=False)
    documents = {name: f"Text of {name}." for name in planned["document"]}
    with serve(coding_study(tmp_path, documents, assignments=file.read_text())) as server:
        for name in planned.sort(pl.col("reviews").fill_null("") != "")["judge"]:
            Judge(http, server.personal[name]).code("A1")
    done = read_study_database(server.database).frame
    assert sorted(done.select("document", "judge").rows()) == sorted(
        planned.select("document", "judge").rows()
    )
