"""What a browser may send, and how an answer is checked and stored."""

import sqlite3
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from rejudge._studies.database import now
from rejudge._studies.study import CodingStudy, Study
from rejudge._studies.work import (
    RefusalError,
    chosen_codes,
    needs_consent,
    shown_items,
    stale_page,
)

Token = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{22}$")]


class Message(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class Joining(Message):
    ticket: Token
    consent: str = ""
    remember: bool = False


class Returning(Message):
    code: str


class Beginning(Message):
    task: Token
    consent: str = ""


class Answer(Message):
    task: Token
    seconds: float = Field(ge=0)


class RankingAnswer(Answer):
    """`order` names each item by the place, from 1, at which it was shown."""

    order: list[int]
    confirmed: bool = False


class CodingAnswer(Answer):
    """An empty list counts only with `none`, so that it is always meant."""

    codes: list[str]
    none: bool = False


def save_ranking(
    connection: sqlite3.Connection, study: Study, judge: str, answer: RankingAnswer
) -> None:
    """Store a ranking, unless this very ranking is already stored."""
    task = _open_task(connection, study, judge, answer)
    untouched = list(range(1, len(shown_items(connection, task)) + 1))
    if sorted(answer.order) != untouched:
        raise RefusalError(400, "The answer must place every item exactly once.")
    if task["answered_at"] is not None:
        query = "SELECT shown FROM task_items WHERE task = ? ORDER BY rank"
        stored = [shown for (shown,) in connection.execute(query, (task["task"],))]
        _check_same(stored == answer.order)
        return
    if answer.order == untouched and not answer.confirmed:
        raise RefusalError(400, "Move the items, or confirm that this order is your answer.")
    connection.executemany(
        "UPDATE task_items SET rank = ? WHERE task = ? AND shown = ?",
        ((rank, task["task"], shown) for rank, shown in enumerate(answer.order, 1)),
    )
    _mark_answered(connection, task, answer)


def save_coding(
    connection: sqlite3.Connection, study: CodingStudy, judge: str, answer: CodingAnswer
) -> None:
    """Store a coding, unless this very coding is already stored."""
    task = _open_task(connection, study, judge, answer)
    codes = set(answer.codes)
    if len(codes) < len(answer.codes) or not codes <= study.codebook.keys():
        raise RefusalError(400, "Each code must come from the codebook, and only once.")
    if bool(codes) == answer.none:
        raise RefusalError(400, "Either choose at least one code, or say that none applies.")
    if task["answered_at"] is not None:
        _check_same(chosen_codes(connection, task) == codes)
        return
    connection.executemany(
        "INSERT INTO task_codes VALUES (?, ?)", ((task["task"], code) for code in codes)
    )
    _mark_answered(connection, task, answer)


def _open_task(
    connection: sqlite3.Connection, study: Study, judge: str, answer: Answer
) -> sqlite3.Row:
    task: sqlite3.Row | None = connection.execute(
        "SELECT * FROM tasks WHERE token = ? AND judge = ? AND opened_at IS NOT NULL",
        (answer.task, judge),
    ).fetchone()
    if task is None or needs_consent(connection, study, judge):
        raise stale_page()
    return task


def _check_same(is_same: bool) -> None:
    if not is_same:
        raise RefusalError(
            409, "You had already sent an answer here, and that one stands. Reload to carry on."
        )


def _mark_answered(connection: sqlite3.Connection, task: sqlite3.Row, answer: Answer) -> None:
    """The browser knows how long the page was in view; the server's clock bounds its claim."""
    answered_at = now()
    elapsed = datetime.fromisoformat(answered_at) - datetime.fromisoformat(task["opened_at"])
    seconds = min(answer.seconds, max(elapsed.total_seconds(), 0.0))
    connection.execute(
        "UPDATE tasks SET answered_at = ?, seconds = ? WHERE task = ?",
        (answered_at, round(seconds, 3), task["task"]),
    )
