"""`rejudge.ask`."""

import math
from collections.abc import Iterator
from importlib.util import find_spec
from ipaddress import ip_address
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from rejudge._api.results import AskResult
from rejudge._api.run import Run
from rejudge._data.analysis import Analysis, Tables
from rejudge._report.ask import page
from rejudge._runtime.errors import InputError, counted, listed, quoted
from rejudge._studies.adaptive import Chooser
from rejudge._studies.asking import ledger
from rejudge._studies.asking.tables import failures_table, forecast_tables, models_table
from rejudge._studies.database import Database, database_path, open_copy, open_database
from rejudge._studies.install import install_for_models
from rejudge._studies.settings import key_error
from rejudge._studies.study import Study
from rejudge._studies.study_file import read_study


def ask(
    study: str | PathLike[str],
    *,
    db: str | PathLike[str] | None = None,
    dry_run: bool = False,
    max_cost: float | None = None,
    retry_failed: bool = False,
    quiet: bool = False,
) -> AskResult:
    """Put a study to its language models. Another call carries on where this one stopped.

    Args:
        study: A TOML file that describes the study, with a `[[models]]` table for each model.
        db: The SQLite file for the answers; by default the study file's name with `.sqlite`.
        dry_run: Show a prompt, the calls and their likely cost, and neither call nor write.
        max_cost: The most that the study's calls may cost, over all runs, at the file's prices.
        retry_failed: Ask again the tasks to which a model gave no valid answer.
        quiet: Show no progress.

    Returns:
        The tables `models` and `failures`, and after a dry run `prompts`. The answers are in the
        database, which `rank`, `code` and `rate` read directly.
    """
    with Run(AskResult, {"quiet": quiet}, seed=0, level=None) as run:
        asked, file = read_study(Path(study)), database_path(Path(study), db)
        _check(asked, max_cost)
        endpoints = [] if dry_run else _endpoints(asked)
        with open_copy(file) if dry_run else open_database(file, "ask") as database:
            install_for_models(database, asked)
            if retry_failed:
                with database.transaction() as connection:
                    ledger.reopen_failed(connection)
            ending = "dry run" if dry_run else _ask_all(database, asked, endpoints, max_cost)
            with database.transaction() as connection:
                spent = ledger.spent(connection, asked)
                tables = {
                    "models": models_table(connection, asked),
                    "failures": failures_table(connection),
                }
            if dry_run:
                costs, tables["prompts"] = forecast_tables(database, asked)
                tables["models"] = tables["models"].join(costs, on="judge", maintain_order="left")
        settings = {
            "db": str(file),
            "dry_run": dry_run,
            "max_cost": max_cost,
            **asked.settings.model_dump(include={"kind", "title", "repeats", "adaptive", "budget"}),
        }
        analysis = Analysis(
            Tables({name: frame.clone for name, frame in tables.items()}),
            settings,
            tuple(_warnings(asked, tables["models"])),
            {"ending": ending, "spent": spent, "verb": asked.verb},
        )
        return run.finish(analysis, page)


def _check(study: Study, max_cost: float | None) -> None:
    models = study.settings.models
    if not models:
        raise key_error(
            study.path,
            "models",
            "is missing. Add a [[models]] table with `judge`, `model` and `base_url`.",
        )
    if max_cost is None:
        return
    if not 0 <= max_cost < math.inf:
        raise InputError(f"--max-cost is {quoted(max_cost)}. Give an amount of 0 or more.")
    if unpriced := [model.judge for model in models if model.input_price is None]:
        raise InputError(
            f"--max-cost needs prices, and {study.path} has none for {listed(unpriced)}. Add "
            "`input_price` and `output_price`, which may be 0."
        )


def _endpoints(study: Study) -> list[Any]:
    if not find_spec("openai"):
        raise InputError(
            "Asking models needs the openai client. Install rejudge with its extra `ask`, as in: "
            "pip install 'rejudge[ask]'"
        )
    from rejudge._studies.asking.endpoint import Endpoint

    return [Endpoint(model) for model in study.settings.models]


def _ask_all(database: Database, study: Study, endpoints: list[Any], cap: float | None) -> str:
    """Returns why it ended."""
    from rejudge._studies.asking.runner import RunEnd, ask_open_tasks

    chooser = Chooser(database, study, for_models=True)
    while (end := ask_open_tasks(database, study, endpoints, cap)) == RunEnd():
        if not study.settings.adaptive:
            return "done"
        with database.transaction() as connection:
            count, prices = (
                chooser.next_round(connection),
                ledger.judgment_prices(connection, study),
            )
        if not count:
            return "budget"
        if not chooser.add(prices, count):
            return "enough"
    if end.is_capped:
        return "max cost"
    with database.transaction() as connection:
        answered, left = models_table(connection, study).select("answered", "left").sum().row(0)
    raise InputError(
        f"{end.problem}\n{database.path} holds {counted(answered, 'answer')}, with {left:,} to go. "
        "The same command carries on."
    )


def _warnings(study: Study, models: pl.DataFrame) -> Iterator[str]:
    for model, names in zip(study.settings.models, models["answered_by"], strict=True):
        address = urlsplit(model.base_url)
        if model.api_key_env and address.scheme == "http" and not _is_local(address.hostname):
            yield f"The key for {quoted(model.judge)} travels over plain HTTP. Use https."
        if "," in (names or ""):
            yield (
                f"More than one model answered as {quoted(model.judge)}: {listed(names.split(','))}"
                ". The analysis takes them for one judge."
            )
    yield from study.cautions_for_models()


def _is_local(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"
