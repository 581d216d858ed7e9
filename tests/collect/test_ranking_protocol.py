"""The ranking paper's experiment, as a judge meets it."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest
from collect.studies import (
    QUESTIONS,
    Judge,
    edit,
    form_fields,
    free_port,
    query,
    ranking_study,
    serve,
    shown_items,
    task_token,
)
from scipy.stats import chisquare

from rejudge._io.study_answers import read_study_database
from rejudge._studies import people
from rejudge._studies.schedule import shared_link_schedule, shown_order
from rejudge._studies.study_file import read_study


def without_tokens(page):
    return re.sub(r'"[\w-]{22}(/\w+)?"|\w{5}-\w{5}(?=</b>)', "", page)


def ranking_schedule(study, seed):
    return [
        SimpleNamespace(
            question=one.unit.subject, items=shown_order(study, "", str(seed), one), **vars(one)
        )
        for one in shared_link_schedule(study, study.subjects, study.settings.repeats, str(seed))
    ]


def test_questions_come_again_in_the_same_order_newly_shuffled(tmp_path):
    study = read_study(ranking_study(tmp_path))
    for seed in range(200):
        showings = ranking_schedule(study, seed)
        first, distractor, second = showings[:3], showings[3], showings[4:]
        assert [showing.part for showing in showings] == [1, 1, 1, 2, 3, 3, 3]
        assert distractor.question == "d-food"
        for before, after in zip(first, second, strict=True):
            assert (before.question, before.repeat, after.repeat) == (after.question, 1, 2)
            assert before.items != after.items
            assert sorted(after.items) == sorted(QUESTIONS[after.question])


def test_every_order_of_questions_and_of_items_is_as_likely(tmp_path):
    study = read_study(ranking_study(tmp_path))
    schedules = [ranking_schedule(study, seed) for seed in range(1200)]
    questions = Counter(tuple(showing.question for showing in each[:3]) for each in schedules)
    assert len(questions) == 6
    assert chisquare(list(questions.values())).pvalue > 0.001
    for repeat in (1, 2):
        items = Counter(
            showing.items
            for each in schedules
            for showing in each
            if (showing.question, showing.repeat) == ("q-size", repeat)
        )
        assert len(items) == 24
        assert chisquare(list(items.values())).pvalue > 0.001


@pytest.mark.parametrize(
    ("repeats", "distractors", "parts"),
    [(1, 0, "q"), (2, 0, "q q"), (3, 1, "q d q q"), (3, 3, "q dd q d q")],
)
def test_distractors_are_dealt_into_the_gaps(tmp_path, repeats, distractors, parts):
    extra = {f"d-{n}": ["x", "y"] for n in range(distractors)}
    study = read_study(ranking_study(tmp_path, {"q-only": ["a", "b"]}, extra, repeats=repeats))
    found = {}
    for showing in ranking_schedule(study, 0):
        found[showing.part] = found.get(showing.part, "") + showing.question[0]
    assert found == dict(enumerate(parts.split(), 1))


def test_nothing_reveals_that_questions_will_come_again(tmp_path, http):
    """Until the first part ends, a judge's pages are those of a study that asks only once."""
    outlines = []
    for settings in ({"repeats": 1, "distractors": {}}, {"repeats": 3}):
        folder = tmp_path / str(settings["repeats"])
        folder.mkdir()
        with serve(ranking_study(folder, **settings)) as server:
            http.cookies.clear()
            welcome = http.get(server.shared).text
            judge = Judge.join(http, server.shared)
            for _ in QUESTIONS:
                judge.rank()
        words = "|".join(item for items in QUESTIONS.values() for item in items)
        pages = map(without_tokens, [welcome, *judge.seen])
        outlines.append([re.sub(rf"\b({words}|size|heat|time)\b", "", page) for page in pages])
    assert outlines[0] == outlines[1]


def test_no_page_or_script_names_ids_repeats_or_distractors(tmp_path, http):
    with serve(ranking_study(tmp_path)) as server:
        judge = Judge.join(http, server.shared)
        for _ in range(7):
            judge.rank()
        assert "Thank you" in judge.page()
        files = [
            "page.css",
            "ranking.css",
            "page.js",
            "task.js",
            "holding.js",
            "ranking.js",
            "drag.js",
        ]
        folder = httpx.URL(judge.link).join(re.search(r'"(\S+/)page.css"', judge.page())[1])
        replies = [http.get(folder.join(name)).raise_for_status() for name in files]
    assert all("immutable" in reply.headers["Cache-Control"] for reply in replies)
    texts = [reply.text for reply in replies]
    for text in [*texts, *map(without_tokens, judge.seen)]:
        assert not re.search("repeat|distract|q-size|q-heat|q-time|d-food|judge-0", text, re.I)
    assert sum("Ready for the next part" in page for page in judge.seen) == 2

    answers = read_study_database(server.database)
    assert set(answers.frame["question"]) == set(QUESTIONS)
    assert answers.frame.height == 24
    assert answers.notes == ("Left out 1 answer to distractor questions.",)


def test_the_files_order_of_items_goes_no_further(tmp_path):
    backwards = {name: items[::-1] for name, items in QUESTIONS.items()}
    studies = [read_study(ranking_study(tmp_path, each)) for each in (QUESTIONS, backwards)]
    assert [list(one.items) for one in studies[0].questions.values()] == [
        list(one.items) for one in studies[1].questions.values()
    ]


def test_a_reload_or_a_restart_shows_the_same_page(tmp_path, http):
    path, port = ranking_study(tmp_path), free_port()
    with serve(path, port=port) as first:
        judge = Judge.join(http, first.shared, remember=True)
        judge.rank()
        page = judge.page()
        assert judge.page() == page
    with serve(path, port=port) as second:
        assert (second.shared, second.owner) == (first.shared, first.owner)
        assert judge.page() == page
        assert judge.link.rpartition("/")[2] in http.get(second.shared).text


@pytest.mark.parametrize("remember", [False, True])
def test_nobody_lands_in_anothers_work_on_a_shared_computer(tmp_path, http, remember):
    with serve(ranking_study(tmp_path)) as server:
        fields = form_fields(http.get(server.shared).text) | {"remember": remember}
        first = Judge.join(http, server.shared, **fields)
        first.rank()
        assert ("/judge/" in http.get(server.shared).text) == remember
        assert http.post(f"{server.shared}/start", json=fields).status_code == 409  # an old tab
        for judge in (Judge.join(http, server.shared, remember=remember), first):
            assert "/judge/" not in http.get(server.shared).text
            code = re.search("return code is <b>(.*?)<", judge.page())[1]
            typed = code.lower().replace("-", " ").replace("0", "o")
            reply = http.post(f"{server.shared}/return", json={"code": typed})
            assert judge.link.endswith(reply.json()["next"][2:])
        for wrong in ("", code[:-1], code[:-1] + "U"):
            assert http.post(f"{server.shared}/return", json={"code": wrong}).status_code == 400


def test_double_submits_count_once_and_the_first_answer_stands(tmp_path, http):
    with serve(ranking_study(tmp_path)) as server, ThreadPoolExecutor(4) as pool:
        fields = form_fields(http.get(server.shared).text)
        joins = pool.map(lambda _: http.post(f"{server.shared}/start", json=fields), range(4))
        (link,) = {reply.json()["next"] for reply in joins}
        judge = Judge(http, server.shared.partition("/join")[0] + link[2:])
        page = judge.page()
        replies = pool.map(lambda _: judge.send(page, order=[2, 3, 4, 1]), range(4))
        assert [reply.status_code for reply in replies] == [200] * 4
        assert judge.send(page, order=[4, 3, 2, 1]).status_code == 409
        assert "Question 2 of 3" in judge.page()
    frame = read_study_database(server.database).frame
    assert frame["shown"].to_list() == [2, 3, 4, 1]
    assert frame["item"].to_list() == [*shown_items(page)[1:], shown_items(page)[0]]


def test_bad_answers_are_refused_and_store_nothing(tmp_path, http):
    with serve(ranking_study(tmp_path)) as server:
        judge, other = Judge.join(http, server.shared), Judge.join(http, server.shared)
        page, good = judge.page(), [2, 1, 3, 4]
        for answer in (
            {"order": [1, 2, 3, 4]},
            {"order": [2, 1, 3]},
            {"order": [2, 2, 3, 4]},
            {"order": [2, 1, 3, 4, 5]},
            {"order": [1, 0, 2, 3]},
            {"order": [2, True, 3, 4]},
            {"order": ["2", "1", "3", "4"]},
            {"order": [10**30, 1, 3, 4]},
            {"order": good, "seconds": -1},
            {"order": good, "seconds": "soon"},
            {"order": good, "judge": "judge-002"},
            {"codes": ["A1"]},
        ):
            assert judge.send(page, **answer).status_code == 400, answer
        assert other.send(page, order=good).status_code == 409

        address, kind = f"{judge.link}/answer", {"Content-Type": "application/json"}
        not_a_number = f'{{"task": "{task_token(page)}", "order": {good}, "seconds": NaN}}'
        for body in (b"", b"\xff\xfe", b"[" * 50_000, b'{"task": "\\ud800"}', not_a_number):
            assert http.post(address, content=body, headers=kind).status_code == 400
        assert http.post(address, content=b" " * 300_000, headers=kind).status_code == 413
        assert (
            http.post(address, content=iter([b" " * 1000] * 300), headers=kind).status_code == 413
        )
        assert http.post(address, data={"order": "2"}).status_code == 415
        assert read_study_database(server.database).frame.is_empty()

        judge.send(page, order=good, seconds=1e9).raise_for_status()
        assert read_study_database(server.database).frame["seconds"].max() < 600


def test_a_holding_page_cannot_be_skipped(tmp_path, http):
    with serve(ranking_study(tmp_path)) as server:
        judge = Judge.join(http, server.shared)
        first = task_token(judge.page())
        for _ in QUESTIONS:
            judge.rank()
        http.post(f"{judge.link}/begin", json={"task": first}).raise_for_status()  # an old tab
        message = {**form_fields(judge.page()), "order": [2, 1, 3], "seconds": 1}
        assert http.post(f"{judge.link}/answer", json=message).status_code == 409
        assert "Ready for the next part" in judge.page()


def test_nothing_is_stored_without_consent_and_a_new_text_is_put_again(tmp_path, http):
    path, port = ranking_study(tmp_path, consent="Old terms."), free_port()
    with serve(path, port=port) as server:
        fields = form_fields(http.get(server.shared).text)
        for consent, status in (("", 400), ("another text", 409)):
            reply = http.post(f"{server.shared}/start", json={**fields, "consent": consent})
            assert reply.status_code == status
        assert query(server.database, "SELECT * FROM judges") == []
        judge = Judge.join(http, server.shared)
        judge.rank()
        page = judge.page()
    edit(path, "Old terms.", "New terms.")
    with serve(path, port=port):
        assert judge.send(page, order=[2, 1, 3, 4]).status_code == 409
        assert "New terms." in judge.page()
        assert judge.task_page() == page
    assert query(server.database, "SELECT text FROM consents") == [("Old terms.",), ("New terms.",)]


def test_a_full_study_turns_newcomers_away(tmp_path, http, monkeypatch):
    monkeypatch.setattr(people, "MOST_JUDGES", 1)
    with serve(ranking_study(tmp_path)) as server:
        Judge.join(http, server.shared)
        fields = form_fields(http.get(server.shared).text)
        assert http.post(f"{server.shared}/start", json=fields).status_code == 403
