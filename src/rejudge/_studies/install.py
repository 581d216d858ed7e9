"""Bringing the database in line with the study file, when `collect` or `ask` starts.

Both store what the study asks. Each then schedules its own judges, and leaves the other's alone.
"""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rejudge._runtime.errors import InputError, listed, quoted
from rejudge._studies import changes, queues
from rejudge._studies.asking.prompt import wording
from rejudge._studies.database import Database, new_token, now
from rejudge._studies.people import (
    add_judge,
    is_adaptive_for_people,
)
from rejudge._studies.schedule import model_schedules
from rejudge._studies.settings import ModelSettings, key_error, plain
from rejudge._studies.study import Study
from rejudge._studies.tasks import BY_MODEL, study_secret
from rejudge._version import VERSION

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
        queues.check_names(connection, study)
        _refuse(database, study, changes.assignment_changes(connection, study))
        queues.update_sample(connection, study)
        if is_adaptive_for_people(connection, study) and study.settings.budget is None:
            raise key_error(
                study.path, "budget", "is missing. Say how many judgments people may give in all."
            )
        queues.update_people(connection, study)
        queues.update_assigned(connection, study)
        queues.update_joined(connection, study)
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
        people = {plain(name) for name in queues.judges_where(connection, f"NOT {BY_MODEL}")}
        if both := [judge for judge in settings if plain(judge) in people]:
            raise key_error(study.path, "models", f"names {listed(both)}, who is a person here.")
        known = queues.judges_where(connection, BY_MODEL)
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
            queues.reschedule(connection, study, judge, schedules.get(judge, ()))
        queues.remove_idle(connection, set(known) - settings.keys())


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
