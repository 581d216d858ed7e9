"""`rejudge.simulate`."""

import math
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from rejudge._api.results import SimulateResult
from rejudge._api.run import Options, Run, check_count
from rejudge._data.analysis import Analysis, Tables
from rejudge._data.origin import Origin
from rejudge._io.load import Source, load_table
from rejudge._planning.design import schemes
from rejudge._planning.design.analysis import placeholders
from rejudge._planning.design.queues import assignments as queued
from rejudge._report.simulate import page
from rejudge._runtime.errors import InputError, check_choice, listed, quoted
from rejudge._simulation.codings import simulate_codings
from rejudge._simulation.rankings import REGIMES, SUBJECTS, simulate_rankings
from rejudge._simulation.subjects import numbered

_MOST_ROWS = 20_000_000
_MOST_CODINGS = 1_000_000
_DEFAULTS: dict[str, dict[str, Any]] = {
    "rankings": {
        "judges": 10,
        "repeats": 2,
        "questions": 8,
        "items": 10,
        "regime": "habits",
        "position_bias": 0.0,
        "subject": "complaints",
    },
    "codings": {
        "judges": 8,
        "repeats": 0.0,
        "documents": 200,
        "codes": 20,
        "per_document": 3,
        "reviewers": 0,
        "single": False,
        "experience_effect": 0.6,
        "assignments": None,
    },
}
_SET_BY_ASSIGNMENTS = ("documents", "per_document", "reviewers", "repeats")


def simulate(
    kind: str,
    *,
    judges: Source | int | None = None,
    repeats: float | None = None,
    questions: int | None = None,
    items: int | None = None,
    regime: str | None = None,
    position_bias: float | None = None,
    subject: str | None = None,
    documents: int | None = None,
    codes: int | None = None,
    per_document: int | None = None,
    reviewers: int | None = None,
    single: bool | None = None,
    experience_effect: float | None = None,
    assignments: Source | None = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    report: str | PathLike[str] | None = None,
    overwrite: bool = False,
    quiet: bool = False,
) -> SimulateResult:
    """Make "rankings" or "codings" with a known truth.

    `questions` to `subject` are for rankings, and `documents` to `assignments` for codings.
    `repeats` is how often each judge ranks a question, or the share of documents coded again.

    The tables are `rankings` or `codings`, `truth` and `judges`.
    """
    arguments = locals()
    check_choice("kind", kind, _DEFAULTS)
    names = _DEFAULTS["rankings"] | _DEFAULTS["codings"]
    given = {name: arguments[name] for name in names if arguments[name] is not None}
    for name in given:
        flag = "--" + name.replace("_", "-")
        if name not in _DEFAULTS[kind]:
            raise InputError(f"{flag} does not apply to {kind}. Leave it out.")
        if assignments is not None and name in _SET_BY_ASSIGNMENTS:
            raise InputError(f"--assignments already settles {flag}. Leave it out.")
        if name in ("position_bias", "experience_effect") and not abs(given[name]) <= 100:
            raise InputError(f"{flag} is {given[name]}. Give a number from -100 to 100.")
    settings = _DEFAULTS[kind] | given
    options = Options(out=out, report=report, overwrite=overwrite, quiet=quiet)
    with Run(SimulateResult, options, seed=seed, level=None) as run:
        random = np.random.default_rng(seed)
        origins: list[Origin] = []
        if kind == "rankings":
            frames = _rankings(settings, random)
        else:
            frames = _codings(settings, random, origins, named="judges" in given)
        if assignments is not None:
            settings = {key: settings[key] for key in ("codes", "single", "experience_effect")}
        tables = Tables({name: frame.clone for name, frame in frames.items()})
        return run.finish(Analysis(tables, {"kind": kind, **settings}), page, *origins)


def _rankings(settings: dict[str, Any], random: np.random.Generator) -> dict[str, pl.DataFrame]:
    check_choice("regime", settings["regime"], REGIMES)
    check_choice("subject", settings["subject"], SUBJECTS)
    fewest = {"questions": 1, "items": 2, "judges": 1, "repeats": 1}
    settings |= {name: check_count(name, settings[name], least=fewest[name]) for name in fewest}
    if math.prod(settings[name] for name in fewest) > _MOST_ROWS:
        raise InputError(f"That is over the limit of {_MOST_ROWS:,} rows. Ask for less.")
    return simulate_rankings(**settings, random=random)


def _codings(
    settings: dict[str, Any], random: np.random.Generator, origins: list[Origin], *, named: bool
) -> dict[str, pl.DataFrame]:
    codes = check_count("codes", settings["codes"], least=2, most=1_000_000)
    if settings["assignments"] is None:
        work, roster = _fresh_design(settings, random)
    else:
        work = _read_assignments(settings["assignments"], origins)
        roster = _read_roster(settings["judges"] if named else None, work, origins)
    return simulate_codings(
        work,
        roster,
        codes=codes,
        single=settings["single"],
        experience_effect=settings["experience_effect"],
        random=random,
    )


def _fresh_design(
    settings: dict[str, Any], random: np.random.Generator
) -> tuple[pl.DataFrame, pl.DataFrame]:
    documents, count, wanted, reviewing = (
        check_count(name.replace("_", "-"), settings[name], least=least, most=_MOST_CODINGS)
        for name, least in (("documents", 1), ("judges", 1), ("per_document", 1), ("reviewers", 0))
    )
    settings["per_document"] = per_document = min(wanted, count)
    if documents * per_document > _MOST_CODINGS:
        raise InputError(f"That is over the limit of {_MOST_CODINGS:,} codings. Ask for less.")
    if not 0 <= settings["repeats"] <= 1:
        raise InputError("For codings, --repeats is a share from 0 to 1, such as 0.1.")
    judges, reviewers = placeholders("judge", count), placeholders("reviewer", reviewing)
    groups = [
        (people["experience"] == "low").to_numpy().astype(int) for people in (judges, reviewers)
    ]
    layout = schemes.crossed(documents, groups[0], groups[1], per_document, random)
    names = pl.Series(numbered("ticket", documents))
    work = queued(
        layout,
        names,
        judges["judge"],
        reviewers["judge"],
        repeats=settings["repeats"],
        random=random,
    )
    return work, pl.concat([judges, reviewers])


def _read_assignments(source: Source, origins: list[Origin]) -> pl.DataFrame:
    work, origin = load_table(source, required=("document", "judge"), optional=("reviews",))
    origins.append(origin)
    where = origin.paths[0] if origin.paths else "--assignments"
    if not 0 < work.height <= _MOST_CODINGS:
        raise InputError(f"{where} has {work.height:,} rows. Give from 1 to {_MOST_CODINGS:,}.")
    reviews = pl.col("reviews").replace("", None) if "reviews" in work else pl.lit(None, pl.String)
    work = work.with_columns(
        reviews=reviews, repeat=pl.int_range(1, pl.len() + 1).over("document", "judge")
    )
    reviewed = work.drop_nulls("reviews").with_columns(judge=pl.col("reviews").str.split(";"))
    analysts = work.filter(pl.col("reviews").is_null())
    strangers = reviewed.explode("judge").join(analysts, on=["document", "judge"], how="anti")
    for row in strangers.sort("_row").head(1).to_dicts():
        raise InputError(
            f"{where}, row {row['_row']}: it reviews {quoted(row['judge'])}, who is not assigned"
            f" {quoted(row['document'])}. Add that assignment, or correct the name."
        )
    return work


def _read_roster(source: Any, work: pl.DataFrame, origins: list[Origin]) -> pl.DataFrame:
    people = work.select(pl.col("judge").unique().sort())
    if source is None:
        return people.with_columns(experience=pl.lit(None, pl.String))
    if isinstance(source, int):
        raise InputError("With --assignments, --judges is a table of judge and experience.")
    roster, origin = load_table(source, required=("judge", "experience"))
    origins.append(origin)
    if others := set(roster["experience"].drop_nulls().str.to_lowercase()) - {"high", "low"}:
        raise InputError(
            f"--judges gives the experience {listed(sorted(others))}. Simulation knows 'high' and"
            " 'low': use those."
        )
    roster = roster.select("judge", pl.col("experience").str.to_lowercase()).unique("judge")
    return people.join(roster, on="judge", how="left", maintain_order="left")
