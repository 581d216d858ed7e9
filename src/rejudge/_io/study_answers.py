"""The answers in a study's database, as judgments or as the truth for its models."""

import json
import os
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from rejudge._data.origin import About
from rejudge._io.study_database import (
    REVIEWS,
    SORTED_REVIEWS,
    SUBJECTS,
    is_study_database,
    query_frame,
    query_names,
    read_only,
)
from rejudge._runtime.errors import InputError, counted, quoted

_NOT_IN_A_TRUTH = ("shown", "seconds", "date", "reviews", "length", "adaptive")
_OPEN_TASKS = "FROM tasks WHERE answered_at IS NULL AND failed_at IS NULL"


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


def _rankings(connection: sqlite3.Connection, settings: dict[str, Any]) -> StudyAnswers:
    frame = query_frame(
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
    frame = query_frame(
        connection,
        f"""
        SELECT subject AS document, judge, repeat, code, seconds, {REVIEWS},
            substr(answered_at, 1, 10) AS date, adaptive
        FROM tasks LEFT JOIN task_codes USING (task) WHERE answered_at IS NOT NULL
        """,
    ).with_columns(SORTED_REVIEWS, pl.col("date").str.to_date("%Y-%m-%d"))
    return StudyAnswers(
        "codings",
        _used(frame).sort("document", "judge", "repeat", "code"),
        _waiting(connection),
        query_frame(connection, "SELECT code FROM codes").to_series().sort(),
        single=settings.get("single"),
    )


def _ratings(connection: sqlite3.Connection, settings: dict[str, Any]) -> StudyAnswers:
    frame = query_frame(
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
    models = query_names(connection, "SELECT judge FROM models")
    sample = query_frame(connection, "SELECT subject, sampled FROM sample")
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
    added = _count(connection, f"SELECT count(*) FROM ({SUBJECTS})") - drawn_from
    warning = (
        f"The study has grown by {added:,} since its sample was drawn, so the sample cannot speak "
        "for all of it. Start `rejudge collect` again, which extends the sample."
    )
    return (warning,) if drawn_from and added > 0 else ()


def _by(judges: tuple[str, ...]) -> pl.Expr:
    return pl.col("judge").is_in(pl.Series(judges, dtype=pl.String).implode())


def _count(connection: sqlite3.Connection, query: str) -> int:
    return int(connection.execute(query).fetchone()[0])
