"""A judge's queue of tasks, and their answers. Each function runs in the caller's transaction."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rejudge._studies.database import new_token, now
from rejudge._studies.refusals import AlreadyAnsweredError, OutdatedError
from rejudge._studies.schedule import Showing, shown_order
from rejudge._studies.study import Answer, Material, Study, Unit

# True of a row of `tasks` or `judges` that is a model's.
BY_MODEL = "judge IN (SELECT judge FROM models)"

# True of a row of `tasks` that reviews a coding which has not come in.
_AWAITS_CODINGS = """EXISTS (
    SELECT 1 FROM task_reviews AS review JOIN tasks AS coding
        ON (coding.subject, coding.judge, coding.repeat) = (tasks.subject, review.judge, 1)
    WHERE review.task = tasks.task AND coding.answered_at IS NULL
)"""


@dataclass(frozen=True)
class PartProgress:
    """Counts within one part only: a total would give away that questions come again."""

    done: int
    total: int
    started: bool


def study_secret(connection: sqlite3.Connection) -> str:
    """The seed of every random order in the study."""
    return str(connection.execute("SELECT join_token FROM study").fetchone()[0])


def unit_of(task: sqlite3.Row) -> Unit:
    return Unit(task["subject"], tuple(json.loads(task["selection"])))


def add_task(
    connection: sqlite3.Connection,
    study: Study,
    judge: str,
    showing: Showing,
    place: int,
    *,
    adaptive: bool = False,
) -> None:
    """The order of its items is stored now, so that a reload or a restart changes nothing."""
    subject, selection = showing.unit.subject, json.dumps(showing.unit.selection)
    task = connection.execute(
        "INSERT INTO tasks (token, judge, subject, selection, repeat, part, place, adaptive) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (new_token(), judge, subject, selection, showing.repeat, showing.part, place, adaptive),
    ).lastrowid
    items = shown_order(study, study_secret(connection), judge, showing)
    connection.executemany(
        "INSERT INTO task_items (task, shown, item) VALUES (?, ?, ?)",
        ((task, shown, item) for shown, item in enumerate(items, 1)),
    )
    connection.executemany(
        "INSERT INTO task_reviews VALUES (?, ?)", ((task, analyst) for analyst in showing.reviews)
    )


def next_task(connection: sqlite3.Connection, judge: str) -> sqlite3.Row | None:
    """The task already open, if any, so that a reload never swaps it for an earlier review."""
    task: sqlite3.Row | None = connection.execute(
        f"SELECT * FROM tasks WHERE judge = ? AND answered_at IS NULL AND NOT {_AWAITS_CODINGS} "
        "ORDER BY opened_at IS NULL, place LIMIT 1",
        (judge,),
    ).fetchone()
    return task


def begin_part(connection: sqlite3.Connection, judge: str, token: str) -> None:
    """Pass the holding page that named this task, and no later one.

    The task to open may by now be another, as when an earlier review has become ready.
    """
    named = connection.execute("SELECT part FROM tasks WHERE token = ?", (token,)).fetchone()
    task = next_task(connection, judge)
    if task is not None and named is not None and task["part"] == named["part"]:
        mark_opened(connection, task)


def count_unanswered(connection: sqlite3.Connection, judge: str) -> int:
    query = "SELECT count(*) FROM tasks WHERE judge = ? AND answered_at IS NULL"
    return int(connection.execute(query, (judge,)).fetchone()[0])


def part_progress(connection: sqlite3.Connection, task: sqlite3.Row) -> PartProgress:
    done, total, opened = connection.execute(
        "SELECT count(answered_at), count(*), count(opened_at) FROM tasks "
        "WHERE judge = ? AND part = ?",
        (task["judge"], task["part"]),
    ).fetchone()
    return PartProgress(done, total, started=opened > 0)


def mark_opened(connection: sqlite3.Connection, task: sqlite3.Row) -> None:
    if task["opened_at"] is None:
        connection.execute("UPDATE tasks SET opened_at = ? WHERE task = ?", (now(), task["task"]))
        connection.execute(
            "INSERT OR IGNORE INTO sightings SELECT ?, ? FROM task_reviews WHERE task = ?",
            (task["subject"], task["judge"], task["task"]),
        )


def material_of(connection: sqlite3.Connection, study: Study, task: sqlite3.Row) -> Material:
    query = "SELECT item FROM task_items WHERE task = ? ORDER BY shown"
    shown = [item for (item,) in connection.execute(query, (task["task"],))]
    return study.material(task["subject"], shown)


def reviewed_answers(connection: sqlite3.Connection, study: Study, task: sqlite3.Row) -> list[Any]:
    """The first answer of each analyst under review. Their order says nothing of who they are."""
    reviewed = connection.execute(
        "SELECT task FROM tasks WHERE subject = ? AND repeat = 1 "
        "AND judge IN (SELECT judge FROM task_reviews WHERE task = ?) ORDER BY token",
        (task["subject"], task["task"]),
    )
    return [study.stored(connection, number) for (number,) in reviewed.fetchall()]


def save_answer(
    connection: sqlite3.Connection,
    study: Study,
    judge: str,
    token: str,
    answer: Answer,
    seconds: float,
) -> None:
    """Store a person's answer, unless this very answer is already stored.

    Only they know how long they looked at the task, but the clock here bounds their claim.
    """
    task = connection.execute(
        "SELECT * FROM tasks WHERE token = ? AND judge = ? AND opened_at IS NOT NULL",
        (token, judge),
    ).fetchone()
    if task is None:
        raise OutdatedError
    value = study.checked(answer, material_of(connection, study, task))
    if task["answered_at"] is None:
        elapsed = datetime.fromisoformat(now()) - datetime.fromisoformat(task["opened_at"])
        seconds = min(seconds, max(elapsed.total_seconds(), 0.0))
        store_answer(connection, study, task["task"], value, seconds)
    elif study.stored(connection, task["task"]) != value:
        raise AlreadyAnsweredError


def store_answer(
    connection: sqlite3.Connection, study: Study, task: int, value: Any, seconds: float
) -> None:
    """Write a checked answer to an open task."""
    study.store(connection, task, value)
    connection.execute(
        "UPDATE tasks SET answered_at = ?, seconds = ? WHERE task = ?",
        (now(), round(seconds, 3), task),
    )
