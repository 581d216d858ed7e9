"""Making a study's database, and bringing one from an earlier release up to date."""

import sqlite3
from importlib.resources import files

from rejudge._io.study_database import APPLICATION_ID, FORMAT_1_SIGHTINGS, FORMAT_VERSION

_FORMAT_1_TABLES = (
    *("study", "instructions", "questions", "items", "documents", "codes", "judges", "consents"),
    *("tasks", "task_items", "task_codes", "task_reviews"),
)


def create(connection: sqlite3.Connection) -> None:
    connection.executescript(
        f"BEGIN IMMEDIATE; PRAGMA application_id = {APPLICATION_ID};\n{_schema()}\nCOMMIT"
    )


def migrate(connection: sqlite3.Connection) -> None:
    """From format 1, in one transaction. Foreign keys must be off.

    Format 2 only adds tables and columns, but SQLite cannot alter a constraint. So every table is
    made anew, which also leaves a migrated database just like a new one.
    """
    before, after = [], []
    for table in _FORMAT_1_TABLES:
        columns = ", ".join(row[1] for row in connection.execute(f"PRAGMA table_info({table})"))
        before += [
            f"CREATE TEMP TABLE old_{table} AS SELECT * FROM {table} NOT INDEXED;",
            f"DROP TABLE {table};",
        ]
        after += [
            f"INSERT INTO {table} ({columns}) SELECT * FROM old_{table} ORDER BY rowid;",
            f"DROP TABLE old_{table};",
        ]
    after.append(f"INSERT INTO sightings {FORMAT_1_SIGHTINGS};")
    connection.executescript("\n".join(["BEGIN IMMEDIATE;", *before, _schema(), *after, "COMMIT"]))


def _schema() -> str:
    tables = files("rejudge._studies").joinpath("schema.sql").read_text(encoding="utf-8")
    return f"PRAGMA user_version = {FORMAT_VERSION};\n{tables}"
