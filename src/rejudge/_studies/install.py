"""Bringing the database in line with the study file, when `collect` or `ask` starts.

Both store what the study asks. Each then schedules its own judges, and leaves the other's alone.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rejudge._runtime.errors import InputError, listed, quoted
from rejudge._studies import changes
from rejudge._studies.asking.prompt import wording
from rejudge._studies.database import Database, new_token, now
from rejudge._studies.orders import lot
from rejudge._studies.people import (
    add_judge,
    is_adaptive_for_people,
    newcomer_schedule,
    stored_sample,
)
from rejudge._studies.schedule import Showing, assigned_schedules, model_schedules
from rejudge._studies.settings import ModelSettings, key_error, plain
from rejudge._studies.study import Assignment, Study
from rejudge._studies.tasks import BY_MODEL, add_task, study_secret, unit_of
from rejudge._version import VERSION

MOST_NEWCOMER_TASKS = 20_000
MOST_MODEL_TASKS = 2_000_000
_MOST_DIFFERENCES = 10


@dataclass(frozen=True)
class StudyTokens:
    """The secrets in the owner's link and in the link that judges share."""

    owner: str
    join: str


def install_for_people(database: Database, study: Study) -> StudyTokens:
    """Store the study, or refuse it if that would change what a stored answer means."""
    with database.transaction() as connection:
        _install_study(connection, database, study)
        _check_names(connection, study)
        _refuse(database, study, changes.assignment_changes(connection, study))
        _install_sample(connection, study)
        if is_adaptive_for_people(connection, study) and study.settings.budget is None:
            raise key_error(
                study.path, "budget", "is missing. Say how many judgments people may give in all."
            )
        _install_dropped(connection, study)
        _install_assigned(connection, study)
        _install_joined(connection, study)
        _record_instructions(connection, study.instructions)
        return StudyTokens(
            *connection.execute("SELECT owner_token, join_token FROM study").fetchone()
        )


def install_for_models(database: Database, study: Study) -> None:
    """As `install_for_people`. A model that has left the file keeps its answers."""
    settings = {model.judge: _identity(study, model) for model in study.settings.models}
    _check_model_tasks(study)
    with database.transaction() as connection:
        _install_study(connection, database, study)
        _refuse(database, study, changes.model_changes(connection, settings))
        people = {plain(name) for name in _judges(connection, f"NOT {BY_MODEL}")}
        if both := [judge for judge in settings if plain(judge) in people]:
            raise key_error(study.path, "models", f"names {listed(both)}, who is a person here.")
        known = _judges(connection, BY_MODEL)
        for judge, identity in settings.items():
            if judge not in known:
                add_judge(connection, judge)
            connection.execute("REPLACE INTO models VALUES (?, ?)", (judge, json.dumps(identity)))
        schedules = model_schedules(study, study_secret(connection))
        opening, budget = sum(map(len, schedules.values())), study.settings.budget
        if budget is not None and budget < opening:
            raise key_error(
                study.path,
                "budget",
                f"is less than the {opening:,} judgments that the models give before any can be "
                "chosen. Raise it.",
            )
        for judge in {**dict.fromkeys(known), **schedules}:
            _reschedule(connection, study, judge, schedules.get(judge, ()))
        _remove_idle(connection, set(known) - settings.keys())


def _identity(study: Study, model: ModelSettings) -> dict[str, Any]:
    """All that makes a model one judge."""
    return {
        **model.model_dump(include={"model", "temperature", "extra"}),
        "wording": wording(study, model),
        "title": study.settings.title,
        "instructions": study.instructions,
    }


def _check_model_tasks(study: Study) -> None:
    settings, count = study.settings, 0
    units = study.opening_units if settings.adaptive else study.units
    for subject in study.subjects:
        count += len(units(subject)) * settings.repeats * len(settings.models)
        if count > MOST_MODEL_TASKS:
            raise InputError(
                f"{study.path} is past the limit of {MOST_MODEL_TASKS:,} judgments by models. "
                "Ask fewer things, models or repeats."
            )


def _install_study(connection: sqlite3.Connection, database: Database, study: Study) -> None:
    connection.execute(
        "INSERT OR IGNORE INTO study "
        "(id, kind, joined, owner_token, join_token, created_by, created_at) "
        "VALUES (1, ?, 0, ?, ?, ?, ?)",
        (study.kind, new_token(), new_token(), VERSION, now()),
    )
    (kind,) = connection.execute("SELECT kind FROM study").fetchone()
    if kind != study.kind:
        _refuse(database, study, [f"`kind` was {quoted(kind)} and is now {quoted(study.kind)}."])
    edits = changes.edited_subjects(connection, study)
    general = changes.setting_changes(connection, study)
    if connection.execute("SELECT 1 FROM tasks WHERE answered_at IS NOT NULL").fetchone():
        _refuse(database, study, general + changes.subject_changes(connection, study, edits))
    if database.is_shared and (edits or general):
        raise InputError(
            f"{study.path} has changed, and another command is still working from its earlier "
            f"form on {database.path}. Stop that one, and start both again."
        )
    if general:
        connection.execute("DELETE FROM tasks")
    connection.executemany("DELETE FROM tasks WHERE subject = ?", zip(edits))
    connection.execute(
        "UPDATE study SET title = ?, repeats = ?, settings = ?",
        (study.settings.title, study.settings.repeats, json.dumps(study.meaning())),
    )
    _store_subjects(connection, study)


def _store_subjects(connection: sqlite3.Connection, study: Study) -> None:
    questions = study.questions.items()
    tables: dict[str, list[tuple[Any, ...]]] = {
        "questions": [(name, q.prompt, q.top, q.bottom, q.distractor) for name, q in questions],
        "items": [
            (name, item, digest, digest and len(question.items[item]))
            for name, question in questions
            for item, digest in question.digests().items()
        ],
        "documents": [(name, document.digest()) for name, document in study.documents.items()],
        "codes": [(code, one.description, one.label) for code, one in study.codebook.items()],
        "variables": list(study.variables.items()),
    }
    for table, rows in tables.items():
        connection.execute(f"DELETE FROM {table}")
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)


def _refuse(database: Database, study: Study, differences: Iterable[str]) -> None:
    found = list(differences)
    if not found:
        return
    lines = [f"  {change}" for change in found[:_MOST_DIFFERENCES]]
    if len(found) > len(lines):
        lines.append(f"  And {len(found) - len(lines):,} more.")
    raise InputError(
        "\n".join(
            [
                f"{study.path} no longer matches what is stored in {database.path}:",
                *lines,
                "Undo the change, or start a new database with --db.",
            ]
        )
    )


def _record_instructions(connection: sqlite3.Connection, text: str) -> None:
    latest = connection.execute("SELECT text FROM instructions ORDER BY wording DESC").fetchone()
    if latest is None or latest["text"] != text:
        connection.execute("INSERT INTO instructions (text, since) VALUES (?, ?)", (text, now()))


def _judges(connection: sqlite3.Connection, condition: str) -> list[str]:
    query = f"SELECT judge FROM judges WHERE {condition} ORDER BY rowid"
    return [judge for (judge,) in connection.execute(query)]


def _check_names(connection: sqlite3.Connection, study: Study) -> None:
    """Two spellings are most likely one person, unless each has already answered under theirs."""
    answered = _judges(connection, "judge IN (SELECT judge FROM tasks WHERE answered_at NOTNULL)")
    taken = {plain(name) for name in _judges(connection, f"{BY_MODEL} OR ticket IS NOT NULL")}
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


def _install_sample(connection: sqlite3.Connection, study: Study) -> None:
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


def _install_dropped(connection: sqlite3.Connection, study: Study) -> None:
    people = _judges(connection, f"NOT {BY_MODEL}")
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


def _install_assigned(connection: sqlite3.Connection, study: Study) -> None:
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
    named = _judges(connection, f"ticket IS NULL AND NOT {BY_MODEL}")
    for judge in named:
        _reschedule(connection, study, judge, schedules.get(judge, ()))
    _remove_idle(
        connection, set(named) - {task.judge for task in study.assignments} - study.dropped
    )


def _install_joined(connection: sqlite3.Connection, study: Study) -> None:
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
            _reschedule(connection, study, judge, newcomer_schedule(connection, study, token))


def _reschedule(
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


def _remove_idle(connection: sqlite3.Connection, judges: Iterable[str]) -> None:
    """Forget those who have left the study's files, unless they left answers."""
    connection.executemany(
        "DELETE FROM judges WHERE judge = ?1 AND NOT EXISTS "
        "(SELECT 1 FROM tasks WHERE judge = ?1 AND answered_at IS NOT NULL)",
        zip(judges),
    )
