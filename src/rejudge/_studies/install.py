"""Bringing the database in line with the study file, when the server starts."""

import sqlite3
from dataclasses import dataclass
from random import SystemRandom

from rejudge._runtime.errors import InputError
from rejudge._studies.database import Database, new_token, now
from rejudge._studies.schedule import coding_schedule, ranking_schedule
from rejudge._studies.stored import differences, edited_documents, stored_tasks
from rejudge._studies.study import CodingStudy, RankingStudy, Study
from rejudge._version import VERSION

_MOST_DIFFERENCES = 10


@dataclass(frozen=True)
class Tokens:
    """The secrets in the owner's link and in the link that ranking judges share."""

    owner: str
    join: str


def install(database: Database, study: Study) -> Tokens:
    """Store the study, or refuse it if that would change what a stored answer means."""
    with database.transaction() as connection:
        connection.execute(
            "INSERT OR IGNORE INTO study "
            "(id, kind, joined, owner_token, join_token, created_by, created_at) "
            "VALUES (1, ?, 0, ?, ?, ?, ?)",
            (study.kind, new_token(), new_token(), VERSION, now()),
        )
        stored = connection.execute("SELECT * FROM study").fetchone()
        tokens = Tokens(stored["owner_token"], stored["join_token"])
        changes = differences(connection, study)
        is_answered = connection.execute("SELECT 1 FROM tasks WHERE answered_at IS NOT NULL")
        if changes and (is_answered.fetchone() or stored["kind"] != study.kind):
            raise _mismatch(database, study, changes)
        if isinstance(study, CodingStudy):
            _install_codings(connection, study, tokens)
        elif changes:
            _install_rankings(connection, study)
        _record_instructions(connection, study.instructions)
    return tokens


def _record_instructions(connection: sqlite3.Connection, text: str) -> None:
    latest = connection.execute("SELECT text FROM instructions ORDER BY wording DESC").fetchone()
    if latest is None or latest["text"] != text:
        connection.execute("INSERT INTO instructions (text, since) VALUES (?, ?)", (text, now()))


def _mismatch(database: Database, study: Study, changes: list[str]) -> InputError:
    lines = [f"  {change}" for change in changes[:_MOST_DIFFERENCES]]
    if len(changes) > len(lines):
        lines.append(f"  And {len(changes) - len(lines):,} more.")
    return InputError(
        "\n".join(
            [
                f"{study.path} no longer matches what is stored in {database.path}:",
                *lines,
                "Undo the change, or start a new database with --db.",
            ]
        )
    )


def add_ranking_tasks(connection: sqlite3.Connection, study: RankingStudy, judge: str) -> None:
    """Draw a judge's whole schedule at once, so that a reload or a restart changes nothing."""
    for place, showing in enumerate(ranking_schedule(study, SystemRandom()), 1):
        task = _add_task(connection, judge, showing.question, showing.repeat, showing.part, place)
        connection.executemany(
            "INSERT INTO task_items (task, shown, item) VALUES (?, ?, ?)",
            ((task, shown, item) for shown, item in enumerate(showing.items, 1)),
        )


def _add_task(
    connection: sqlite3.Connection, judge: str, subject: str, repeat: int, part: int, place: int
) -> int | None:
    return connection.execute(
        "INSERT INTO tasks (token, judge, subject, repeat, part, place) VALUES (?, ?, ?, ?, ?, ?)",
        (new_token(), judge, subject, repeat, part, place),
    ).lastrowid


def _install_rankings(connection: sqlite3.Connection, study: RankingStudy) -> None:
    """Runs only while there are no answers. Judges who have joined keep their links."""
    connection.execute("UPDATE study SET repeats = ?", (study.repeats,))
    connection.execute("DELETE FROM tasks")
    connection.execute("DELETE FROM questions")
    for name, question in sorted(study.questions.items()):
        connection.execute(
            "INSERT INTO questions VALUES (?, ?, ?, ?, ?)",
            (name, question.prompt, question.top, question.bottom, question.distractor),
        )
        connection.executemany(
            "INSERT INTO items VALUES (?, ?)", ((name, item) for item in question.items)
        )
    for (judge,) in connection.execute("SELECT judge FROM judges").fetchall():
        add_ranking_tasks(connection, study, judge)


def _install_codings(connection: sqlite3.Connection, study: CodingStudy, tokens: Tokens) -> None:
    judges = {task.judge for task in study.assignments}
    known = {judge for (judge,) in connection.execute("SELECT judge FROM judges")}
    connection.executemany(
        "INSERT INTO judges (judge, token, created_at) VALUES (?, ?, ?)",
        ((judge, new_token(), now()) for judge in sorted(judges - known)),
    )
    connection.executemany("DELETE FROM judges WHERE judge = ?", zip(known - judges))
    _install_assignments(connection, study, tokens.join)
    connection.execute("DELETE FROM documents")
    connection.executemany(
        "INSERT INTO documents VALUES (?, ?)",
        ((name, document.digest()) for name, document in study.documents.items()),
    )
    connection.execute("DELETE FROM codes")
    connection.executemany("INSERT INTO codes VALUES (?, ?)", study.codebook.items())


def _install_assignments(connection: sqlite3.Connection, study: CodingStudy, secret: str) -> None:
    """An unchanged task keeps its token, so a page left open can still send its answer."""
    edited = edited_documents(connection, study)
    reviews = {(task.document, task.judge, task.repeat): task.reviews for task in study.assignments}
    kept = {}
    for name, old in stored_tasks(connection).items():
        if old.answered or (reviews.get(name) == old.reviews and name[0] not in edited):
            kept[name] = old.number
        else:
            connection.execute("DELETE FROM tasks WHERE task = ?", (old.number,))
    for task, place in coding_schedule(study.assignments, secret):
        if number := kept.get((task.document, task.judge, task.repeat)):
            connection.execute("UPDATE tasks SET place = ? WHERE task = ?", (place, number))
        else:
            number = _add_task(connection, task.judge, task.document, task.repeat, 1, place)
            connection.executemany(
                "INSERT INTO task_reviews VALUES (?, ?)",
                ((number, analyst) for analyst in task.reviews),
            )
