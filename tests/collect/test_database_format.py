"""Databases outlive releases: the stored ones in format-1/ must always open."""

import re
import shutil
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
from collect.studies import Judge, query, serve

from rejudge import InputError
from rejudge._io.study_answers import read_study_database
from rejudge._io.study_database import FORMAT_VERSION, read_study_assignments
from rejudge._studies.database import open_copy, open_database


def execute(database, script):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)


def restore(kind, tmp_path):
    """A stored study's file and database."""
    folder = shutil.copytree(Path(__file__).parent / "format-1" / kind, tmp_path / kind)
    execute(folder / "study.sqlite", (folder / "dump.sql").read_text(encoding="utf-8"))
    return folder / "study.toml", folder / "study.sqlite"


def test_stored_rankings_are_read_and_their_study_goes_on(tmp_path, http):
    study, database = restore("rankings", tmp_path)
    assert read_study_database(database).frame.rows() == [
        ("q-size", "judge-001", 1, "mouse", 1, 3, 0.001),
        ("q-size", "judge-001", 1, "cat", 2, 1, 0.001),
        ("q-size", "judge-001", 1, "horse", 3, 2, 0.001),
        ("q-size", "judge-001", 2, "cat", 1, 3, 0.003),
        ("q-size", "judge-001", 2, "horse", 2, 2, 0.003),
        ("q-size", "judge-001", 2, "mouse", 3, 1, 0.003),
        ("q-size", "judge-002", 1, "mouse", 1, 2, 0.004),
        ("q-size", "judge-002", 1, "cat", 2, 1, 0.004),
        ("q-size", "judge-002", 1, "horse", 3, 3, 0.004),
    ]
    with serve(study) as server:
        root, _, token = server.shared.partition("/join/")
        assert token == "O5fkJ5m3LAJCfKSQN8hldQ"
        judge = Judge(http, f"{root}/judge/kNH5Zxm4MUoX4WzQ7kjugQ")
        assert [judge.rank(), judge.rank()] == [["soup", "rice"], ["mouse", "cat", "horse"]]
        assert "Thank you" in judge.page()
        Judge.join(http, server.shared).rank()
    assert read_study_database(database).frame["judge"].to_list()[-6:] == (
        ["judge-002"] * 3 + ["judge-003"] * 3
    )


def test_stored_codings_are_read_and_their_study_goes_on(tmp_path, http):
    study, database = restore("codings", tmp_path)
    answers = read_study_database(database)
    assert answers.frame.drop("seconds", "date").rows() == [
        ("doc-1", "chief", 1, "A1", "one;two"),
        ("doc-1", "chief", 1, "B2", "one;two"),
        ("doc-1", "one", 1, "007", None),
        ("doc-1", "one", 1, "A1", None),
        ("doc-1", "one", 2, "A1", None),
        ("doc-1", "two", 1, "B2", None),
        ("doc-2", "one", 1, None, None),
        ("doc-2", "two", 1, "C3", None),
    ]
    assert set(answers.frame["date"]) == {date(2026, 12, 25)}
    assert answers.codebook.to_list() == ["007", "A1", "B2", "C3"]
    tokens = dict(query(database, "SELECT judge, token FROM judges"))
    with serve(study) as server:
        assert server.personal["chief"].endswith(tokens["chief"])
        assert "Second text." in Judge(http, server.personal["chief"]).code("C3")
    assert read_study_database(database).notes == ()


def definition(database):
    statements = query(database, "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")
    return sorted(re.sub("--.*", "", sql).split() for (sql,) in statements)


@pytest.mark.parametrize("kind", ["rankings", "codings"])
def test_format_1_is_read_untouched_and_migrates_with_every_cell(tmp_path, kind):
    _, database = restore(kind, tmp_path)
    execute(database, "CREATE TABLE mine (note); INSERT INTO mine VALUES ('The owner wrote this.')")
    selects = []
    for (table,) in query(database, "SELECT name FROM sqlite_master WHERE type = 'table'"):
        columns = [column[1] for column in query(database, f"PRAGMA table_info({table})")]
        selects.append(f"SELECT {', '.join(columns)} FROM {table}")
    cells, content = [query(database, select) for select in selects], database.read_bytes()
    answers = read_study_database(database)
    with open_copy(database):
        assert database.read_bytes() == content

    with open_database(database, "collect"), open_database(tmp_path / "new.sqlite", "collect"):
        pass
    assert [query(database, select) for select in selects] == cells
    assert read_study_database(database).frame.equals(answers.frame)
    assert query(database, "PRAGMA user_version") == [(2,)]
    assert query(database, "PRAGMA foreign_key_check") == []
    execute(database, "DROP TABLE mine")
    assert definition(database) == definition(tmp_path / "new.sqlite")


def test_a_migration_that_fails_leaves_format_1(tmp_path):
    study, database = restore("codings", tmp_path)
    execute(database, "CREATE TABLE calls (mine)")
    before = definition(database), read_study_database(database).frame.rows()
    with pytest.raises(InputError, match="cannot be used"), serve(study):
        pass
    assert query(database, "PRAGMA user_version") == [(1,)]
    assert (definition(database), read_study_database(database).frame.rows()) == before


@pytest.mark.parametrize("is_migrated", [False, True])
def test_the_assignments_are_read_from_either_format(tmp_path, is_migrated):
    study, database = restore("codings", tmp_path)
    if is_migrated:
        with serve(study):
            pass
    work = read_study_assignments(database)
    assert work.tasks.filter(judge="chief").drop("opened").rows() == [
        ("doc-1", "chief", "one;two", 1, 1, True),
        ("doc-2", "chief", "one", 1, 2, False),
    ]
    assert work.documents.to_list() == ["doc-1", "doc-2", "doc-3"]
    assert ("doc-1", "chief") in work.seen.rows()


def test_a_later_format_is_refused_and_left_alone(tmp_path):
    study, database = restore("rankings", tmp_path)
    execute(database, f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    content = database.read_bytes()
    with pytest.raises(InputError, match="Upgrade rejudge"):
        read_study_database(database)
    with pytest.raises(InputError, match="Upgrade rejudge"), serve(study):
        pass
    assert database.read_bytes() == content


def test_a_judge_can_be_removed_as_the_manual_says_and_their_name_is_not_reused(tmp_path, http):
    study, database = restore("rankings", tmp_path)
    execute(
        database, "PRAGMA foreign_keys = ON; DELETE FROM judges WHERE judge = 'judge-002'; VACUUM"
    )
    assert b"judge-002" not in database.read_bytes()
    with serve(study) as server:
        Judge.join(http, server.shared).rank()
    assert set(read_study_database(database).frame["judge"]) == {"judge-001", "judge-003"}
