"""Bringing the stored judges and their queues in line with the study, at a command's start."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rejudge._runtime.errors import InputError, listed, quoted
from rejudge._studies.database import now
from rejudge._studies.orders import lot
from rejudge._studies.people import (
    add_judge,
    is_adaptive_for_people,
    newcomer_schedule,
    stored_sample,
)
from rejudge._studies.schedule import Showing, assigned_schedules
from rejudge._studies.settings import key_error, plain
from rejudge._studies.study import Assignment, Study
from rejudge._studies.tasks import BY_MODEL, add_task, study_secret, unit_of

MOST_NEWCOMER_TASKS = 20_000


def judges_where(connection: sqlite3.Connection, condition: str) -> list[str]:
    """Their names, in the order in which they came."""
    query = f"SELECT judge FROM judges WHERE {condition} ORDER BY rowid"
    return [judge for (judge,) in connection.execute(query)]


def check_names(connection: sqlite3.Connection, study: Study) -> None:
    """Two spellings are most likely one person, unless each has already answered under theirs."""
    answered = judges_where(
        connection, "judge IN (SELECT judge FROM tasks WHERE answered_at NOTNULL)"
    )
    taken = {plain(name) for name in judges_where(connection, f"{BY_MODEL} OR ticket IS NOT NULL")}
    spellings = {plain(name): name for name in answered}
    for name in dict.fromkeys(task.judge for task in study.assignments):
        if plain(name) in taken:
            raise key_error(study.path, "assignments", f"names {quoted(name)}, which is taken.")
        if (other := spellings.setdefault(plain(name), name)) != name and name not in answered:
            raise key_error(
                study.path,
                "assignments",
                f"has {quoted(name)} beside {quoted(other)}. Are they one person? If so, spell "
                "them alike; if not, give them names that differ more.",
            )


def update_sample(connection: sqlite3.Connection, study: Study) -> None:
    """Without `verify` the stored sample stays, since the option may have drawn it."""
    verify, sample = study.settings.verify, study.sample
    if verify is None:  # drawn again, so that any new subjects have their chance too
        verify = connection.execute(
            "SELECT nullif(count(*), 0) FROM sample WHERE drawn"
        ).fetchone()[0]
    if isinstance(verify, int):
        secret = study_secret(connection)
        lots = sorted(study.subjects, key=lambda subject: lot("sample", secret, subject))
        # The sample is always the lowest lots, and so fair. It grows to keep what is verified.
        query = (
            f"SELECT subject FROM sample JOIN tasks USING (subject) WHERE drawn AND NOT {BY_MODEL}"
        )
        verified = {name for (name,) in connection.execute(f"{query} AND answered_at NOTNULL")}
        least = max((n for n, name in enumerate(lots, 1) if name in verified), default=0)
        drawn = lots[: verify and max(verify, least)]
        sample = dict.fromkeys(drawn, len(drawn) / len(lots))
    if verify is not None:
        connection.execute("DELETE FROM sample")
        connection.executemany(
            "INSERT INTO sample VALUES (?, ?, ?)",
            ((name, chance, isinstance(verify, int)) for name, chance in sample.items()),
        )
    gone = set(stored_sample(connection)) - set(study.subjects)
    connection.executemany("DELETE FROM sample WHERE subject = ?", zip(gone))


def update_people(connection: sqlite3.Connection, study: Study) -> None:
    """Enrol newly assigned people, and close or reopen each person's link."""
    people = judges_where(connection, f"NOT {BY_MODEL}")
    known = {*people, *(task.judge for task in study.assignments)}
    if unknown := sorted(study.dropped - known):
        raise key_error(study.path, "dropped", f"names {listed(unknown)}, who is no person here.")
    for judge in sorted(known.difference(people)):
        add_judge(connection, judge)
    connection.executemany(
        "UPDATE judges SET dropped_at = iif(?, coalesce(dropped_at, ?), NULL) WHERE judge = ?",
        ((judge in study.dropped, now(), judge) for judge in known),
    )
    connection.executemany(
        "DELETE FROM tasks WHERE judge = ? AND answered_at IS NULL", zip(study.dropped)
    )


def update_assigned(connection: sqlite3.Connection, study: Study) -> None:
    """The queues of the people whom the assignments name, or used to."""
    sample = set(stored_sample(connection))
    answered = {
        (subject, judge)
        for judge in study.dropped
        for (subject,) in connection.execute("SELECT subject FROM tasks WHERE judge = ?", (judge,))
    }

    def feasible() -> Iterable[Assignment]:
        """A review goes ahead without an analyst who left before coding, unless all did."""
        for task in study.assignments:
            if task.judge in study.dropped or (sample and task.document not in sample):
                continue
            absent = {j for j in study.dropped if (task.document, j) not in answered}
            reviews = tuple(analyst for analyst in task.reviews if analyst not in absent)
            if reviews or not task.reviews:
                yield replace(task, reviews=reviews)

    schedules = assigned_schedules(study, feasible(), study_secret(connection))
    named = judges_where(connection, f"ticket IS NULL AND NOT {BY_MODEL}")
    for judge in named:
        reschedule(connection, study, judge, schedules.get(judge, ()))
    remove_idle(connection, set(named) - {task.judge for task in study.assignments} - study.dropped)


def update_joined(connection: sqlite3.Connection, study: Study) -> None:
    """People who joined keep their links, and their schedules unless the work has changed."""
    query = "SELECT judge, token FROM judges WHERE ticket IS NOT NULL AND dropped_at IS NULL"
    joined = connection.execute(query).fetchall()
    if is_adaptive_for_people(connection, study):
        connection.executemany(
            "DELETE FROM tasks WHERE judge = ? AND opened_at IS NULL", ((j,) for j, _ in joined)
        )
        return
    if study.assignments and not joined:
        return
    wanted = {(one.unit, one.repeat) for one in newcomer_schedule(connection, study, "")}
    if len(wanted) > MOST_NEWCOMER_TASKS:
        raise InputError(
            f"{study.path} would give each person {len(wanted):,} tasks, past the limit of "
            f"{MOST_NEWCOMER_TASKS:,}. Have them check a sample with --verify, or share out the "
            "work with the key `assignments`."
        )
    for judge, token in joined:
        stored = connection.execute("SELECT * FROM tasks WHERE judge = ?", (judge,)).fetchall()
        if wanted != {(unit_of(task), task["repeat"]) for task in stored}:
            reschedule(connection, study, judge, newcomer_schedule(connection, study, token))


def reschedule(
    connection: sqlite3.Connection, study: Study, judge: str, schedule: Sequence[Showing]
) -> None:
    """Make this the judge's queue, beside what they have answered or failed.

    An unchanged task keeps its token, so a page left open can still send its answer.
    """
    wanted = {(showing.unit, showing.repeat): showing for showing in schedule}
    kept = {}
    for task in connection.execute(
        "SELECT *, (SELECT json_group_array(judge) FROM task_reviews WHERE task = tasks.task) "
        "AS reviews FROM tasks WHERE judge = ?",
        (judge,),
    ).fetchall():
        name = (unit_of(task), task["repeat"])
        reviews = tuple(sorted(json.loads(task["reviews"])))
        is_wanted = name in wanted and wanted[name].reviews == reviews
        is_chosen = study.settings.adaptive and task["adaptive"] and task["opened_at"]
        if task["answered_at"] or is_wanted or is_chosen:
            kept[name] = task
        else:
            connection.execute("DELETE FROM tasks WHERE task = ?", (task["task"],))
    for place, (name, showing) in enumerate(wanted.items(), 1):
        task = kept.get(name)
        if task is None:
            add_task(connection, study, judge, showing, place)
            continue
        # Once all of a fixed schedule is asked, none of it is there because of earlier answers.
        new = (showing.part, place, task["adaptive"] and study.settings.adaptive)
        if (task["part"], task["place"], task["adaptive"]) != new:
            connection.execute(
                "UPDATE tasks SET part = ?, place = ?, adaptive = ? WHERE task = ?",
                (*new, task["task"]),
            )


def remove_idle(connection: sqlite3.Connection, judges: Iterable[str]) -> None:
    """Forget those who have left the study's files, unless they left answers."""
    connection.executemany(
        "DELETE FROM judges WHERE judge = ?1 AND NOT EXISTS "
        "(SELECT 1 FROM tasks WHERE judge = ?1 AND answered_at IS NOT NULL)",
        zip(judges),
    )
