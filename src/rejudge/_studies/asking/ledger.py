"""The record of models' tasks and calls in the database, and what the calls have cost."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rejudge._studies.asking.prompt import Prompt, build_prompt
from rejudge._studies.database import Database, now
from rejudge._studies.schedule import unit_seed
from rejudge._studies.settings import ModelSettings
from rejudge._studies.study import Material, Study
from rejudge._studies.tasks import material_of, store_answer, study_secret, unit_of

MOST_BAD_REPLIES = 3
_PAGE = 50


@dataclass(frozen=True)
class ModelTask:
    """`bad_replies` are those since it was last given up on, in this run or an earlier one."""

    number: int
    material: Material
    prompt: Prompt
    bad_replies: int


@dataclass(frozen=True)
class CallRecord:
    """The columns of `calls` that are filled when a call ends."""

    outcome: str
    problem: str | None
    reply: str | None
    model: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    seconds: float


def price(model: ModelSettings, input_tokens: float, output_tokens: float) -> float | None:
    if model.input_price is None or model.output_price is None:
        return None
    return (input_tokens * model.input_price + output_tokens * model.output_price) / 1e6


def spent(connection: sqlite3.Connection, study: Study) -> float:
    """On all runs so far. Calls made before a model had prices get them now."""
    for model in study.settings.models:
        connection.execute(
            "UPDATE calls SET cost = (coalesce(input_tokens, most_input_tokens) * ?1 + "
            "coalesce(output_tokens, most_output_tokens) * ?2) / 1e6 "
            "WHERE judge = ?3 AND cost IS NULL AND ?1 IS NOT NULL",
            (model.input_price, model.output_price, model.judge),
        )
    return float(connection.execute("SELECT total(cost) FROM calls").fetchone()[0])


def judgment_prices(connection: sqlite3.Connection, study: Study) -> dict[str, float]:
    """What a task has cost from each model, retries included. All 1, unless each is known."""
    query = "SELECT judge, sum(cost) / count(DISTINCT task) FROM calls GROUP BY judge"
    known = dict(map(tuple, connection.execute(query)))
    prices = {model.judge: known.get(model.judge) for model in study.settings.models}
    is_known = None not in prices.values() and any(prices.values())
    return {judge: (cost or 0.0) if is_known else 1.0 for judge, cost in prices.items()}


def open_tasks(connection: sqlite3.Connection, judge: str) -> list[int]:
    """Those that are neither answered nor given up on, in order."""
    query = "SELECT task FROM tasks WHERE judge = ? AND answered_at IS NULL AND failed_at IS NULL"
    return [task for (task,) in connection.execute(f"{query} ORDER BY place", (judge,))]


def reopen_failed(connection: sqlite3.Connection) -> None:
    connection.execute("UPDATE tasks SET failed_at = NULL WHERE failed_at IS NOT NULL")


def prepared(
    database: Database, study: Study, model: ModelSettings, numbers: Sequence[int]
) -> Iterator[ModelTask]:
    """The tasks with their prompts, which are made only as they are needed."""
    for start in range(0, len(numbers), _PAGE):
        page = numbers[start : start + _PAGE]
        with database.transaction() as connection:
            secret = study_secret(connection)
            rows = connection.execute(
                "SELECT *, (SELECT count(*) FROM calls WHERE task = tasks.task AND outcome IN "
                "('refused', 'cut off', 'invalid')) AS bad "
                f"FROM tasks WHERE task IN ({', '.join('?' * len(page))}) ORDER BY place",
                page,
            ).fetchall()
            materials = [material_of(connection, study, row) for row in rows]
        for row, material in zip(rows, materials, strict=True):
            seed = unit_seed(secret, model.judge, unit_of(row))
            prompt = build_prompt(study, model, material, seed, row["repeat"])
            yield ModelTask(row["task"], material, prompt, row["bad"] % MOST_BAD_REPLIES)


def begin_call(connection: sqlite3.Connection, model: ModelSettings, task: ModelTask) -> int:
    """Until its end is recorded a call counts at its dearest, since it may have been paid for."""
    bounds, started = (task.prompt.most_tokens(), model.max_tokens), now()
    connection.execute("UPDATE tasks SET opened_at = ? WHERE task = ?", (started, task.number))
    call = connection.execute(
        "INSERT INTO calls (task, judge, started_at, most_input_tokens, most_output_tokens, cost) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        (task.number, model.judge, started, *bounds, price(model, *bounds)),
    )
    return call.lastrowid or 0


def end_call(
    connection: sqlite3.Connection,
    study: Study,
    call: int,
    task: ModelTask,
    record: CallRecord,
    *,
    answer: Any,
    is_given_up: bool,
) -> None:
    """The reply and its answer are stored together, or not at all."""
    columns = ", ".join(f"{name} = :{name}" for name in vars(record))
    connection.execute(f"UPDATE calls SET {columns} WHERE call = :id", {**vars(record), "id": call})
    if record.outcome == "answered":
        store_answer(connection, study, task.number, answer, record.seconds)
    elif is_given_up:
        connection.execute("UPDATE tasks SET failed_at = ? WHERE task = ?", (now(), task.number))
