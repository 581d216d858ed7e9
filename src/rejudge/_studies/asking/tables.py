"""What a study's models have done so far, and what the rest is likely to cost."""

import json
import sqlite3

import polars as pl

from rejudge._studies.asking import ledger
from rejudge._studies.database import Database
from rejudge._studies.settings import ModelSettings
from rejudge._studies.study import Study

_PROMPTS_MEASURED = 200
# Rules of thumb for English and a bare JSON reply, until the model's own use is known.
_BYTES_A_TOKEN = 4
_REPLY_TOKENS = 20

_MODELS = {
    "judge": pl.String,
    "answered_by": pl.String,
    **dict.fromkeys(("answered", "failed", "left", "calls"), pl.Int64),
    **dict.fromkeys(("input_tokens", "output_tokens"), pl.Int64),
    **dict.fromkeys(("cost", "seconds"), pl.Float64),
}


def models_table(connection: sqlite3.Connection, study: Study) -> pl.DataFrame:
    """Over all runs. `answered_by` is as the server named the model; `seconds`, a mean."""
    rows = []
    for model in study.settings.models:
        tasks = connection.execute(
            "SELECT count(answered_at), count(failed_at), "
            "count(*) - count(answered_at) - count(failed_at) FROM tasks WHERE judge = ?",
            (model.judge,),
        ).fetchone()
        names, *calls = connection.execute(
            "SELECT group_concat(DISTINCT model), count(*), sum(input_tokens), sum(output_tokens), "
            "sum(cost), avg(iif(outcome = 'error', NULL, seconds)) FROM calls WHERE judge = ?",
            (model.judge,),
        ).fetchone()
        rows.append((model.judge, names, *tasks, *calls))
    return pl.DataFrame(rows, schema=_MODELS, orient="row")


def failures_table(connection: sqlite3.Connection) -> pl.DataFrame:
    """The tasks that were given up on, each with its last call."""
    rows = connection.execute(
        "SELECT subject, tasks.judge, repeat, outcome, problem, reply FROM tasks JOIN calls "
        "ON call = (SELECT max(call) FROM calls AS each WHERE each.task = tasks.task) "
        "WHERE failed_at IS NOT NULL ORDER BY subject, tasks.judge, repeat"
    )
    schema = dict.fromkeys(("subject", "judge", "repeat", "outcome", "problem", "reply"), pl.String)
    return pl.DataFrame(list(map(tuple, rows)), schema={**schema, "repeat": pl.Int64}, orient="row")


def forecast_tables(database: Database, study: Study) -> tuple[pl.DataFrame, pl.DataFrame]:
    """By model: the likely and the highest cost of its open tasks, and the first one's prompt."""
    costs, prompts = [], []
    for model in study.settings.models:
        with database.transaction() as connection:
            numbers = ledger.open_tasks(connection, model.judge)
            reply_tokens = _mean_reply_tokens(connection, model)
        # The tasks are in a random order, so these are a fair sample.
        measured = numbers[:: max(1, len(numbers) // _PROMPTS_MEASURED)]
        sample = [task.prompt for task in ledger.prepared(database, study, model, measured)]
        scale = len(numbers) / max(1, len(sample))
        likely = scale * sum(len((one.system + one.user).encode()) for one in sample)
        most = scale * sum(one.most_tokens() for one in sample)
        costs.append(
            (
                model.judge,
                ledger.price(model, likely / _BYTES_A_TOKEN, len(numbers) * reply_tokens),
                ledger.price(model, most, len(numbers) * model.max_tokens),
            )
        )
        prompts += [
            (model.judge, one.system, one.user, json.dumps(one.schema)) for one in sample[:1]
        ]
    cost_columns = {"judge": pl.String, "likely_cost": pl.Float64, "most_cost": pl.Float64}
    prompt_columns = dict.fromkeys(("judge", "system", "user", "schema"), pl.String)
    return (
        pl.DataFrame(costs, schema=cost_columns, orient="row"),
        pl.DataFrame(prompts, schema=prompt_columns, orient="row"),
    )


def _mean_reply_tokens(connection: sqlite3.Connection, model: ModelSettings) -> float:
    query = "SELECT avg(output_tokens) FROM calls WHERE judge = ? AND outcome = 'answered'"
    return float(connection.execute(query, (model.judge,)).fetchone()[0] or _REPLY_TOKENS)
