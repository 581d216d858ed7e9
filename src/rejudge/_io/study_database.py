"""The SQLite database that `rejudge collect` writes."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from rejudge._runtime.errors import InputError, counted

APPLICATION_ID = int.from_bytes(b"RJDG")
FORMAT_VERSION = 1

_HEADER = b"SQLite format 3\0"

_RANKINGS = """
    SELECT subject, judge, repeat, item, rank, shown, seconds
    FROM tasks JOIN task_items USING (task) JOIN questions ON question = subject
    WHERE answered_at IS NOT NULL AND NOT distractor
"""
_RANKING_COLUMNS = pl.Schema(
    {
        "question": pl.String(),
        "judge": pl.String(),
        "repeat": pl.Int64(),
        "item": pl.String(),
        "rank": pl.Int64(),
        "shown": pl.Int64(),
        "seconds": pl.Float64(),
    }
)
_CODINGS = """
    SELECT subject, judge, repeat, code, seconds,
        (SELECT group_concat(judge, ';') FROM task_reviews WHERE task_reviews.task = tasks.task),
        substr(answered_at, 1, 10)
    FROM tasks LEFT JOIN task_codes USING (task)
    WHERE answered_at IS NOT NULL
"""
_CODING_COLUMNS = pl.Schema(
    {
        "document": pl.String(),
        "judge": pl.String(),
        "repeat": pl.Int64(),
        "code": pl.String(),
        "seconds": pl.Float64(),
        "reviews": pl.String(),
        "date": pl.String(),
    }
)


@dataclass(frozen=True, eq=False)
class StudyAnswers:
    """The answers so far, as a tidy table, which has no rows until someone answers.

    A coding with no code has one row whose `code` is null. `reviews` is null for an analyst.
    """

    kind: Literal["rankings", "codings"]
    frame: pl.DataFrame
    notes: tuple[str, ...]
    codebook: pl.Series | None = None


def is_study_database(path: Path) -> bool:
    """Whether this is an SQLite file. Reading it refuses one that another program made."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_HEADER)) == _HEADER


def check_format(connection: sqlite3.Connection, path: Path) -> None:
    """Refuse another program's database, or one from a later release."""
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(
            f"{path} is an SQLite database, but not one that `rejudge collect` made. "
            "Name another file."
        )
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release of rejudge reads versions up "
            f"to {FORMAT_VERSION}. Upgrade rejudge."
        )


def read_study_database(path: Path) -> StudyAnswers:
    """Read the answers as of one moment, without writing or holding up a running server."""
    address = f"{path.resolve().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as connection:
            connection.execute("BEGIN")
            check_format(connection, path)
            is_ranking = connection.execute(
                "SELECT 1 FROM study WHERE kind = 'rankings'"
            ).fetchone()
            return _rankings(connection) if is_ranking else _codings(connection)
    except (sqlite3.Error, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{path} cannot be read as a study database ({str(error).splitlines()[0]}). If it is a "
            "copy, stop the server and copy it again."
        ) from error


def _rankings(connection: sqlite3.Connection) -> StudyAnswers:
    frame = _frame(connection, _RANKINGS, _RANKING_COLUMNS)
    distractors = _count(
        connection,
        "SELECT count(*) FROM tasks JOIN questions ON question = subject "
        "WHERE answered_at IS NOT NULL AND distractor",
    )
    unfinished = _count(
        connection, "SELECT count(DISTINCT judge) FROM tasks WHERE answered_at IS NULL"
    )
    notes = []
    if distractors:
        notes.append(f"Left out {counted(distractors, 'answer')} to distractor questions.")
    if unfinished:
        notes.append(
            f"{counted(unfinished, 'judge')} had not finished; their answers so far count."
        )
    return StudyAnswers("rankings", frame.sort("question", "judge", "repeat", "rank"), tuple(notes))


def _codings(connection: sqlite3.Connection) -> StudyAnswers:
    frame = _frame(connection, _CODINGS, _CODING_COLUMNS).with_columns(
        pl.col("reviews").str.split(";").list.sort().list.join(";"),
        pl.col("date").str.to_date("%Y-%m-%d"),
    )
    codebook = _frame(connection, "SELECT code FROM codes", pl.Schema({"code": pl.String()}))
    waiting = _count(connection, "SELECT count(*) FROM tasks WHERE answered_at IS NULL")
    notes = (f"{counted(waiting, 'assignment')} had no answer yet.",) if waiting else ()
    frame = frame.sort("document", "judge", "repeat", "code")
    return StudyAnswers("codings", frame, notes, codebook["code"].sort())


def _frame(connection: sqlite3.Connection, query: str, schema: pl.Schema) -> pl.DataFrame:
    """In batches, since rows as Python objects take many times the memory of a frame."""
    cursor = connection.execute(query)
    batches = [pl.DataFrame(schema=schema)]
    while rows := cursor.fetchmany(50_000):
        batches.append(pl.DataFrame(rows, schema=schema, orient="row"))
    return pl.concat(batches, rechunk=True)


def _count(connection: sqlite3.Connection, query: str) -> int:
    return int(connection.execute(query).fetchone()[0])
