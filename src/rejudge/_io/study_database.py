"""Reading the SQLite database that `rejudge collect` and `rejudge ask` write."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from rejudge._data.origin import About
from rejudge._runtime.errors import InputError, counted, quoted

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
_REVIEWS = "(SELECT group_concat(judge, ';') FROM task_reviews WHERE task = tasks.task) AS reviews"
_SUBJECTS = (
    "SELECT document FROM documents UNION SELECT question FROM questions WHERE NOT distractor"
)
_SORTED_REVIEWS = pl.col("reviews").str.split(";").list.sort().list.join(";")
_NOT_IN_A_TRUTH = ("shown", "seconds", "date", "reviews", "length", "adaptive")


@dataclass(frozen=True, eq=False)
class StudyAnswers:
    """The answers so far, as a tidy table, which has no rows until someone answers.

    A coding with no code has one row whose `code` is null. `reviews` is null for an analyst.

    single: True where the study lets a judge choose exactly one code.
    models: the judges that are language models.
    people: the people's answers, even where `frame` leaves them out because they are the truth.
    sample: the subjects that people verify, and `sampled`.
    """

    kind: str
    frame: pl.DataFrame
    notes: tuple[str, ...]
    codebook: pl.Series | None = None
    warnings: tuple[str, ...] = ()
    about: About | None = None
    single: bool | None = None
    models: tuple[str, ...] = ()
    people: pl.DataFrame | None = None
    sample: pl.DataFrame | None = None
    truth_warnings: tuple[str, ...] = ()
    path: Path = Path()

    def without_truth(self) -> "StudyAnswers":
        """The judgments, where the same database is the truth too."""
        if not self.models:
            raise InputError(
                f"{self.path} has no models, so its people cannot be the truth for them. Give a "
                "table of right answers as --truth."
            )
        notes = tuple(note for note in self.notes if "--truth" not in note)
        return replace(self, frame=self.frame.filter(_by(self.models)), notes=notes)

    def as_truth(self) -> "StudyAnswers":
        """The people's answers. A review replaces the codings of its document."""
        frame = self.frame if self.people is None else self.people
        subject, notes = frame.columns[0], []
        if "reviews" in frame.columns:
            is_review = pl.col("reviews").is_not_null()
            frame = frame.filter(is_review | ~is_review.any().over(subject))
        frame = frame.drop(_NOT_IN_A_TRUTH, strict=False)
        if self.sample is not None:
            sample, answered = self.sample.rename({"subject": subject}), frame[subject].n_unique()
            frame = frame.join(sample, on=subject, maintain_order="left")
            verified = frame[subject].n_unique()
            # People take the sample in a random order, so what is done so far is a sample of it.
            frame = frame.with_columns(pl.col("sampled") * (verified / sample.height))
            notes.append(f"People have verified {verified:,} of a sample of {sample.height:,}.")
            if outside := answered - verified:
                notes.append(f"Left out {counted(outside, subject)} from outside the sample.")
        if frame.is_empty() and self.models:
            raise InputError(
                "No person has verified anything in this study yet, so it holds no truth. Have "
                "people check a sample with `rejudge collect STUDY.toml --verify 50`."
            )
        return replace(self, frame=frame, notes=tuple(notes), warnings=self.truth_warnings)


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


def read_study_database(path: Path) -> StudyAnswers:
    """The answers so far."""
    with read_only(path) as connection:
        study = connection.execute("SELECT kind, title, settings FROM study").fetchone()
        if study is None or study[0] not in _ANSWER_READERS:
            raise InputError(f"{path} holds no study yet. Start it with `rejudge collect`.")
        settings = json.loads(study[2])
        answers = _ANSWER_READERS[study[0]](connection, settings)
        about = _about(connection, study[1], settings)
        return _with_models(connection, replace(answers, about=about, path=path))


def apart_from(source: Any, truth: Any) -> Any:
    """The source, but only its models' answers if it is a study database and its own truth."""
    if isinstance(source, list | tuple) and len(source) == 1:
        (only,) = source
    else:
        only = source
    is_named = all(isinstance(one, str | os.PathLike) for one in (only, truth))
    if not is_named or Path(only).resolve() != Path(truth).resolve():
        return source
    path = Path(only)
    return read_study_database(path).without_truth() if is_study_database(path) else source


def read_study_assignments(path: Path) -> StudyAssignments:
    """The work of the people who were named in a study's assignments."""
    if not path.is_file():
        raise InputError(f"Cannot read {path}. Name the database that `rejudge collect` made.")
    with read_only(path) as connection:
        tasks = _frame(
            connection,
            f'SELECT subject AS document, judge, {_REVIEWS}, repeat, min(place) AS "order", '
            "max(answered_at NOTNULL) AS answered, max(opened_at NOTNULL) AS opened "
            "FROM tasks JOIN judges USING (judge) WHERE ticket IS NULL AND judge NOT IN "
            "(SELECT judge FROM models) GROUP BY judge, subject, repeat ORDER BY judge, 5",
        )
        if tasks.is_empty():
            raise InputError(f"{path} holds a study without assignments, so it has none to extend.")
        return StudyAssignments(
            tasks.with_columns(_SORTED_REVIEWS),
            _frame(connection, f"{_SUBJECTS} ORDER BY 1").to_series(),
            _frame(connection, "SELECT document, judge FROM sightings"),
            _names(connection, "SELECT judge FROM judges WHERE dropped_at NOTNULL"),
        )


def _rankings(connection: sqlite3.Connection, settings: dict[str, Any]) -> StudyAnswers:
    frame = _frame(
        connection,
        """
        SELECT question, judge, repeat, item, rank, shown, seconds, length, adaptive, selection
        FROM tasks JOIN task_items USING (task) JOIN questions ON question = subject
            JOIN items USING (question, item)
        WHERE answered_at IS NOT NULL AND NOT distractor
        """,
    )
    if settings.get("group"):
        # Each group is a ranking of its own, which a tidy table can tell only by `repeat`.
        turn = pl.struct("repeat", "selection").rank("dense").over("question", "judge")
        frame = frame.with_columns(repeat=turn.cast(pl.Int64))
    distractors = _count(
        connection,
        "SELECT count(*) FROM tasks JOIN questions ON question = subject "
        "WHERE answered_at IS NOT NULL AND distractor",
    )
    unfinished = _count(connection, f"SELECT count(DISTINCT judge) {_OPEN_TASKS}")
    notes = []
    if distractors:
        notes.append(f"Left out {counted(distractors, 'answer')} to distractor questions.")
    if unfinished:
        notes.append(
            f"{counted(unfinished, 'judge')} had not finished; their answers so far count."
        )
    frame = _used(frame.drop("selection"), "length").sort("question", "judge", "repeat", "rank")
    return StudyAnswers("rankings", frame, tuple(notes))


def _codings(connection: sqlite3.Connection, settings: dict[str, Any]) -> StudyAnswers:
    frame = _frame(
        connection,
        f"""
        SELECT subject AS document, judge, repeat, code, seconds, {_REVIEWS},
            substr(answered_at, 1, 10) AS date, adaptive
        FROM tasks LEFT JOIN task_codes USING (task) WHERE answered_at IS NOT NULL
        """,
    ).with_columns(_SORTED_REVIEWS, pl.col("date").str.to_date("%Y-%m-%d"))
    return StudyAnswers(
        "codings",
        _used(frame).sort("document", "judge", "repeat", "code"),
        _waiting(connection),
        _frame(connection, "SELECT code FROM codes").to_series().sort(),
        single=settings.get("single"),
    )


def _ratings(connection: sqlite3.Connection, settings: dict[str, Any]) -> StudyAnswers:
    frame = _frame(
        connection,
        """
        SELECT subject AS document, task_items.item AS system, nullif(variable, '') AS variable,
            judge, repeat, rating, seconds, length, adaptive
        FROM tasks JOIN task_ratings USING (task) LEFT JOIN task_items USING (task)
            LEFT JOIN items ON (items.question, items.item) = (subject, task_items.item)
        """,
    ).sort("document", "system", "variable", "judge", "repeat")
    frame = _used(frame, "system", "variable", "length")
    return StudyAnswers("ratings", frame, _waiting(connection))


_OPEN_TASKS = "FROM tasks WHERE answered_at IS NULL AND failed_at IS NULL"
_ANSWER_READERS: dict[str, Callable[[sqlite3.Connection, dict[str, Any]], StudyAnswers]] = {
    "rankings": _rankings,
    "codings": _codings,
    "ratings": _ratings,
}


def _waiting(connection: sqlite3.Connection) -> tuple[str, ...]:
    waiting = _count(connection, f"SELECT count(*) {_OPEN_TASKS}")
    return (f"{counted(waiting, 'assignment')} had no answer yet.",) if waiting else ()


def _used(frame: pl.DataFrame, *optional: str) -> pl.DataFrame:
    """Without `adaptive` if nothing is, nor any of these columns that is empty."""
    unused = [name for name in optional if not frame[name].count()]
    return frame.drop(unused if frame["adaptive"].any() else [*unused, "adaptive"])


def _about(connection: sqlite3.Connection, title: str, settings: dict[str, Any]) -> About:
    questions = connection.execute(
        "SELECT question, prompt, top, bottom FROM questions WHERE NOT distractor"
    ).fetchall()
    described = connection.execute(
        "SELECT code, label, description FROM codes "
        "UNION ALL SELECT variable, '', description FROM variables"
    )
    return About(
        title=title,
        prompts={name: prompt for name, prompt, _, _ in questions},
        ends={name: (top, bottom) for name, _, top, bottom in questions if top or bottom},
        descriptions={
            name: ": ".join(filter(None, rest)) for name, *rest in described if any(rest)
        },
        scale=tuple(settings["scale"]) if "scale" in settings else None,
        scale_ends=(settings.get("low", ""), settings.get("high", "")),
    )


def _with_models(connection: sqlite3.Connection, answers: StudyAnswers) -> StudyAnswers:
    """Tell the models from the people, who may be the truth for them."""
    models = _names(connection, "SELECT judge FROM models")
    sample = _frame(connection, "SELECT subject, sampled FROM sample")
    frame, notes = answers.frame, answers.notes
    people = frame.filter(~_by(models))
    if models and people.height:
        if sample.height:
            frame = frame.filter(_by(models))
        notes += (
            f"{'Left out' if sample.height else 'Counted as judges'} the answers of "
            f"{counted(people['judge'].n_unique(), 'person', 'people')}. To make them the truth "
            "for the models, give the database as --truth too.",
        )
    failures = connection.execute(
        "SELECT judge, count(failed_at), count(failed_at) + count(answered_at) FROM tasks "
        "WHERE judge IN (SELECT judge FROM models) GROUP BY judge HAVING count(failed_at)"
    )
    warnings = tuple(
        f"The model {quoted(judge)} gave no valid answer to {failed:,} of "
        f"{counted(asked, 'task')}. Those count as no vote, and may be the harder ones."
        for judge, failed, asked in failures
    )
    return replace(
        answers,
        frame=frame,
        notes=notes,
        warnings=warnings,
        models=models,
        people=people,
        sample=sample if sample.height else None,
        truth_warnings=_outgrown_sample(connection),
    )


def _outgrown_sample(connection: sqlite3.Connection) -> tuple[str, ...]:
    drawn_from = _count(connection, "SELECT round(total(1 / sampled)) FROM sample WHERE drawn")
    added = _count(connection, f"SELECT count(*) FROM ({_SUBJECTS})") - drawn_from
    warning = (
        f"The study has grown by {added:,} since its sample was drawn, so the sample cannot speak "
        "for all of it. Start `rejudge collect` again, which extends the sample."
    )
    return (warning,) if drawn_from and added > 0 else ()


def _by(judges: tuple[str, ...]) -> pl.Expr:
    return pl.col("judge").is_in(pl.Series(judges, dtype=pl.String).implode())


def _frame(connection: sqlite3.Connection, query: str) -> pl.DataFrame:
    """In batches, since rows as Python objects take many times the memory of a frame."""
    cursor = connection.execute(query)
    schema = {name: _TYPES.get(name, pl.String) for name, *_ in cursor.description}
    batches = [pl.DataFrame(schema=schema)]
    while rows := cursor.fetchmany(50_000):
        batches.append(pl.DataFrame(rows, schema=schema, orient="row"))
    return pl.concat(batches, rechunk=True).cast({pl.Int8: pl.Boolean})


def _names(connection: sqlite3.Connection, query: str) -> tuple[str, ...]:
    return tuple(sorted(name for (name,) in connection.execute(query)))


def _count(connection: sqlite3.Connection, query: str) -> int:
    return int(connection.execute(query).fetchone()[0])
