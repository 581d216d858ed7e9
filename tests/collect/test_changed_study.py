"""What may change in a study that has answers, and what is refused."""

import shutil

import polars as pl
import pytest
from collect.studies import (
    DOCUMENTS,
    Judge,
    client,
    coding_study,
    edit,
    query,
    ranking_study,
    serve,
)

import rejudge
from rejudge import InputError
from rejudge._io.study_answers import read_study_database
from rejudge._studies.database import open_database
from rejudge._studies.install import install_for_people
from rejudge._studies.study_file import read_study


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    """A ranking study with one answer, and a coding study with a review open."""
    root = tmp_path_factory.mktemp("answered")
    for kind in ("rankings", "codings"):
        (root / kind).mkdir()
    with client() as http:
        with serve(ranking_study(root / "rankings", repeats=2)) as server:
            Judge.join(http, server.shared).rank()
        with serve(coding_study(root / "codings")) as server:
            one = Judge(http, server.personal["one"])
            one.code("A1")
            one.code()
            Judge(http, server.personal["chief"]).task_page()
    return root


def restart(folder):
    with open_database(folder / "study.sqlite", "collect") as database:
        install_for_people(database, read_study(folder / "study.toml"))


def tasks(folder):
    rows = query(folder / "study.sqlite", "SELECT subject, judge, repeat, token FROM tasks")
    return {row[:3]: row[3] for row in rows}


@pytest.mark.parametrize(
    ("file", "old", "new", "difference"),
    [
        ("rankings/study.toml", '"cat"', '"dog"', "`items` of 'q-size' has lost 'cat'"),
        ("rankings/study.toml", '"cat"', '"cat", "dog"', "`items` of 'q-size' has gained 'dog'"),
        ("rankings/study.toml", "by heat", "by cold", "heat.' and is now 'Order by cold.'"),
        ("rankings/study.toml", "q-time", "q-age", "has lost 'q-time'"),
        ("rankings/study.toml", "repeats = 2", "repeats = 3", "`repeats` was 2 and is now 3"),
        ("rankings/study.toml", "[[distractors]]", "[[questions]]", "'d-food' has moved"),
        ("codings/codebook.csv", "C3", "D4", "`codebook` has lost 'C3'"),
        ("codings/codebook.csv", "apples", "pears", "was 'apples' and is now 'pears'"),
        ("codings/documents.csv", "First", "Other", "text of 'doc-1' has changed"),
        ("codings/study.toml", "title", "single = true\ntitle", "`single` was not given"),
        ("codings/assignments.csv", "one", "uno", "has lost 'one' on 'doc-1'"),
        ("codings/assignments.csv", "chief,one,", "chief,,", "who has seen others' codings"),
    ],
)
def test_a_change_of_meaning_is_refused(answered, tmp_path, file, old, new, difference):
    path = shutil.copytree(answered, tmp_path / "copy") / file
    before = tasks(path.parent)
    edit(path, old, new)
    with pytest.raises(InputError, match="no longer matches") as raised:
        restart(path.parent)
    assert difference in str(raised.value)
    assert tasks(path.parent) == before


def test_another_kind_of_study_is_refused(answered, tmp_path):
    folder = shutil.copytree(answered / "rankings", tmp_path / "copy")
    coding_study(folder)
    with pytest.raises(InputError, match="`kind` was 'rankings'"):
        restart(folder)


def test_the_title_and_the_files_order_may_change(answered, tmp_path):
    folder = shutil.copytree(answered / "rankings", tmp_path / "copy")
    edit(folder / "study.toml", "A study", "A better title")
    edit(folder / "study.toml", '"mouse", "cat"', '"cat", "mouse"')
    restart(folder)
    assert tasks(folder) == tasks(answered / "rankings")


def test_new_instructions_are_recorded_beside_the_old(answered, tmp_path):
    folder = shutil.copytree(answered / "rankings", tmp_path / "copy")
    edit(folder / "study.toml", "repeats = 2", 'repeats = 2\ninstructions = "Take care."')
    restart(folder)
    restart(folder)
    old, new = query(folder / "study.sqlite", "SELECT text FROM instructions ORDER BY wording")
    assert old != new == ("Take care.",)


def test_other_line_ends_do_not_change_a_document(answered, tmp_path):
    folder = shutil.copytree(answered / "codings", tmp_path / "copy")
    coding_study(folder, {name: text.replace("\n", "\r\n") for name, text in DOCUMENTS.items()})
    restart(folder)
    assert tasks(folder) == tasks(answered / "codings")


def test_work_that_is_not_done_may_be_given_to_someone_else(answered, tmp_path):
    folder = shutil.copytree(answered / "codings", tmp_path / "copy")
    before = tasks(folder)
    edit(folder / "assignments.csv", "two", "three")
    edit(folder / "assignments.csv", "doc-1,one,,2,3", "doc-3,one,,1,3")
    restart(folder)
    after = tasks(folder)
    assert {name for name in after if after[name] == before.get(name)} == {
        ("doc-1", "one", 1),
        ("doc-2", "one", 1),
        ("doc-2", "chief", 1),
    }
    assert len(after) == 7
    judges = query(folder / "study.sqlite", "SELECT judge FROM judges ORDER BY judge")
    assert judges == [("chief",), ("one",), ("three",)]


def test_a_reviewer_never_becomes_an_analyst_of_what_they_saw(answered, tmp_path):
    folder = shutil.copytree(answered / "codings", tmp_path / "copy")
    edit(folder / "assignments.csv", "doc-1,chief,one;two,1,1\ndoc-2,chief,one,1,2\n", "")
    restart(folder)
    edit(folder / "assignments.csv", "doc-2,two", "doc-2,Chief")
    with pytest.raises(InputError, match="'Chief' on 'doc-2', who has seen others' codings"):
        restart(folder)


def test_two_spellings_of_a_name_are_questioned(tmp_path):
    coding_study(tmp_path, assignments="document,judge\ndoc-1,ana\ndoc-2,Ana\n")
    with pytest.raises(InputError, match="'Ana' beside 'ana'"):
        restart(tmp_path)


def test_a_dropped_judge_keeps_their_answers_and_holds_up_no_review(tmp_path, http):
    with serve(coding_study(tmp_path)) as server:
        Judge(http, server.personal["two"]).code("C3")
        Judge(http, server.personal["one"]).code("A1")
        token = server.personal["two"].rpartition("/")[2]
    with serve(coding_study(tmp_path, dropped=["two"])) as server:
        assert "two" not in server.personal
        assert "has ended" in http.get(f"{server.address}/judge/{token}").text
        assert "First text." in Judge(http, server.personal["chief"]).code("A1")
    restart(tmp_path)
    frame = read_study_database(server.database).frame
    assert frame.select("document", "judge", "reviews").rows() == [
        ("doc-1", "chief", "one"),
        ("doc-1", "one", None),
        ("doc-2", "two", None),
    ]


def test_extended_assignments_replace_someone_who_left_and_add_documents(tmp_path, http):
    with serve(coding_study(tmp_path)) as server:
        leaver = Judge(http, server.personal["one"])
        leaver.code("A1")
        newcomer = pl.DataFrame({"judge": ["three"]})
        design = rejudge.design(extend=server.database, drop="one", judges=newcomer, quiet=True)
        leaver.code("B2")  # after the new file was made
    with serve(coding_study(tmp_path, assignments=design.assignments.write_csv())) as server:
        assert not server.at_start.unassigned
        for name in ("two", "three", "chief"):
            judge = Judge(http, server.personal[name])
            while "Thank you" not in judge.page():
                judge.code("C3")
    restart(tmp_path)
    answers = read_study_database(server.database)
    assert answers.frame.filter(judge="one")["code"].to_list() == ["A1", "B2"]
    assert set(answers.frame["document"]) == set(DOCUMENTS)
    assert answers.notes == ()


def test_anything_may_change_before_the_first_answer(tmp_path, http):
    with serve(ranking_study(tmp_path)) as server:
        token = Judge.join(http, server.shared).link.rpartition("/")[2]
    with serve(ranking_study(tmp_path, {"q-new": ["x", "y"]}, {}, repeats=1)) as server:
        judge = Judge(http, f"{server.shared.partition('/join')[0]}/judge/{token}")
        assert sorted(judge.rank()) == ["x", "y"]
        assert "Thank you" in judge.page()
