"""Opening the SQLite database that `rejudge collect` and `rejudge ask` write, in any format."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from rejudge._runtime.errors import InputError

APPLICATION_ID = int.from_bytes(b"RJDG")
FORMAT_VERSION = 2

FORMAT_1_SIGHTINGS = """
    SELECT DISTINCT subject AS document, judge FROM main.tasks
    WHERE opened_at IS NOT NULL AND task IN (SELECT task FROM task_reviews)
"""
# Views that live in the connection alone, and make format 1 look like format 2.
_FORMAT_1_VIEWS = {
    "study": "SELECT *, '' AS title, '{}' AS settings FROM main.study",
    "items": "SELECT *, NULL AS length FROM main.items",
    "codes": "SELECT *, '' AS label FROM main.codes",
    "judges": "SELECT *, NULL AS dropped_at FROM main.judges",
    "tasks": "SELECT *, '[]' AS selection, 0 AS adaptive, NULL AS failed_at FROM main.tasks",
    "sightings": FORMAT_1_SIGHTINGS,
    "variables": "SELECT NULL AS variable, NULL AS description WHERE 0",
    "sample": "SELECT NULL AS subject, NULL AS sampled, NULL AS drawn WHERE 0",
    "models": "SELECT NULL AS judge WHERE 0",
}

_HEADER = b"SQLite format 3\0"
_TYPES = {
    **dict.fromkeys(("repeat", "rank", "shown", "length", "order"), pl.Int64),
    **dict.fromkeys(("seconds", "rating", "sampled"), pl.Float64),
    **dict.fromkeys(("adaptive", "answered", "opened"), pl.Int8),
}
REVIEWS = "(SELECT group_concat(judge, ';') FROM task_reviews WHERE task = tasks.task) AS reviews"
SUBJECTS = (
    "SELECT document FROM documents UNION SELECT question FROM questions WHERE NOT distractor"
)
SORTED_REVIEWS = pl.col("reviews").str.split(";").list.sort().list.join(";")


@dataclass(frozen=True, eq=False)
class StudyAssignments:
    """What people have been given, from which a study can be extended.

    tasks: `document, judge, reviews, repeat, order, answered, opened`.
    documents: all in the study, whether or not anyone has them.
    seen: `document, judge`: has seen others' codings of it, and so may never be its analyst.
    """

    tasks: pl.DataFrame
    documents: pl.Series
    seen: pl.DataFrame
    dropped: tuple[str, ...]


def is_study_database(path: Path) -> bool:
    """Whether this is an SQLite file. Reading it refuses one that another program made."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_HEADER)) == _HEADER


def format_version(connection: sqlite3.Connection, path: Path) -> int:
    """Refuses another program's database, or one from a later release."""
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(
            f"{path} is an SQLite database, but not one that `rejudge collect` made. "
            "Name another file."
        )
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release of rejudge reads versions up "
            f"to {FORMAT_VERSION}. Upgrade rejudge."
        )
    return version


@contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """The database as of one moment, without writing to it or holding up a running server."""
    address = f"{path.resolve().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as connection:
            connection.execute("BEGIN")
            if format_version(connection, path) == 1:
                for name, query in _FORMAT_1_VIEWS.items():
                    connection.execute(f"CREATE TEMP VIEW {name} AS {query}")
            yield connection
    except (sqlite3.Error, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{path} cannot be read as a study database ({str(error).splitlines()[0]}). If it is a "
            "copy, stop the server and copy it again."
        ) from error


def read_study_assignments(path: Path) -> StudyAssignments:
    """The work of the people who were named in a study's assignments."""
    if not path.is_file():
        raise InputError(f"Cannot read {path}. Name the database that `rejudge collect` made.")
    with read_only(path) as connection:
        tasks = query_frame(
            connection,
            f'SELECT subject AS document, judge, {REVIEWS}, repeat, min(place) AS "order", '
            "max(answered_at NOTNULL) AS answered, max(opened_at NOTNULL) AS opened "
            "FROM tasks JOIN judges USING (judge) WHERE ticket IS NULL AND judge NOT IN "
            "(SELECT judge FROM models) GROUP BY judge, subject, repeat ORDER BY judge, 5",
        )
        if tasks.is_empty():
            raise InputError(f"{path} holds a study without assignments, so it has none to extend.")
        return StudyAssignments(
            tasks.with_columns(SORTED_REVIEWS),
            query_frame(connection, f"{SUBJECTS} ORDER BY 1").to_series(),
            query_frame(connection, "SELECT document, judge FROM sightings"),
            query_names(connection, "SELECT judge FROM judges WHERE dropped_at NOTNULL"),
        )


def query_frame(connection: sqlite3.Connection, query: str) -> pl.DataFrame:
    """In batches, since rows as Python objects take many times the memory of a frame."""
    cursor = connection.execute(query)
    schema = {name: _TYPES.get(name, pl.String) for name, *_ in cursor.description}
    batches = [pl.DataFrame(schema=schema)]
    while rows := cursor.fetchmany(50_000):
        batches.append(pl.DataFrame(rows, schema=schema, orient="row"))
    return pl.concat(batches, rechunk=True).cast({pl.Int8: pl.Boolean})


def query_names(connection: sqlite3.Connection, query: str) -> tuple[str, ...]:
    """The one column of a query, in order."""
    return tuple(sorted(name for (name,) in connection.execute(query)))
