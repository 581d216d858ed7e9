"""How far a study has come, and what holds it up."""

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass

from rejudge._studies.people import is_adaptive_for_people, stored_sample
from rejudge._studies.study import Study
from rejudge._studies.tasks import BY_MODEL


@dataclass(frozen=True)
class JudgeProgress:
    """`awaited` counts, for each analyst, the codings that this judge's reviews wait for."""

    name: str
    token: str | None  # None for a model, or once the link is closed
    role: str
    done: int
    failed: int
    total: int
    minutes: float
    latest: str | None
    awaited: list[tuple[str, int]]

    @property
    def is_finished(self) -> bool:
        return 0 < self.total == self.done + self.failed


@dataclass(frozen=True)
class StudyOverview:
    """`unassigned` are the subjects that no person has been given, though all should have one."""

    judges: list[JudgeProgress]
    unassigned: list[str]
    sample: int
    budget: int | None


def overview(connection: sqlite3.Connection, study: Study) -> StudyOverview:
    awaited: dict[str, Counter[str]] = defaultdict(Counter)
    for reviewer, analyst in connection.execute(
        "SELECT tasks.judge, coding.judge FROM task_reviews AS review JOIN tasks USING (task) "
        "JOIN tasks AS coding ON (coding.subject, coding.judge, coding.repeat) = "
        "(tasks.subject, review.judge, 1) WHERE coding.answered_at IS NULL"
    ):
        awaited[reviewer][analyst] += 1
    sample = stored_sample(connection)
    rows = connection.execute(
        f"""
        SELECT judge, judges.token AS token, dropped_at, {BY_MODEL} AS is_model,
            count(task) AS total, count(answered_at) AS done, count(failed_at) AS failed,
            total(task IN (SELECT task FROM task_reviews)) AS reviews,
            total(seconds) / 60 AS minutes, max(answered_at) AS latest
        FROM judges LEFT JOIN tasks USING (judge) GROUP BY judge ORDER BY is_model, judges.rowid
        """
    )
    judges = [
        JudgeProgress(
            row["judge"],
            None if row["is_model"] or row["dropped_at"] else row["token"],
            _role(row, study, verifies=bool(sample)),
            **{name: row[name] for name in ("done", "failed", "total", "minutes", "latest")},
            awaited=awaited[row["judge"]].most_common(),
        )
        for row in rows
    ]
    unassigned = []
    if study.assignments:
        query = f"SELECT DISTINCT subject FROM tasks WHERE NOT {BY_MODEL}"
        given = {subject for (subject,) in connection.execute(query)}
        unassigned = [subject for subject in sample or study.subjects if subject not in given]
    budget = study.settings.budget if is_adaptive_for_people(connection, study) else None
    return StudyOverview(judges, unassigned, len(sample), budget)


def _role(row: sqlite3.Row, study: Study, *, verifies: bool) -> str:
    if row["is_model"]:
        return "model"
    if row["dropped_at"]:
        return "dropped"
    if row["reviews"]:
        return "reviewer" if row["reviews"] == row["total"] else "analyst and reviewer"
    if verifies:
        return "verifier"
    return "analyst" if study.has_reviews and study.assignments else "judge"
