"""`rejudge.simulate`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import signature
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from rejudge._api.kinds import KINDS
from rejudge._api.results import SimulateResult
from rejudge._api.run import Options, Run, check_count
from rejudge._boards.options import MOST_ITEMS
from rejudge._data.analysis import Analysis, Tables
from rejudge._data.origin import Origin
from rejudge._io import limits
from rejudge._io.files.sources import Source
from rejudge._io.side_tables import load_table
from rejudge._planning.design import schemes
from rejudge._planning.design.analysis import placeholders
from rejudge._planning.design.queues import assignments as queued
from rejudge._report.simulate import page
from rejudge._runtime.errors import InputError, check_choice, listed, quoted
from rejudge._simulation.codings import simulate_codings
from rejudge._simulation.rankings import REGIMES, SUBJECTS, simulate_rankings
from rejudge._simulation.ratings import simulate_ratings
from rejudge._simulation.subjects import numbered

_MOST_ROWS = 20_000_000
_MOST_CODINGS = 1_000_000
_USUAL_CODERS = 8
_SET_BY_ASSIGNMENTS = ("documents", "per_document", "reviewers", "repeats")
_Frames = dict[str, pl.DataFrame]


@dataclass(frozen=True)
class Simulator:
    """How one kind is made. `make` checks the settings, and leaves in them those in force."""

    defaults: Mapping[str, Any]
    make: Callable[[dict[str, Any], np.random.Generator, list[Origin]], _Frames]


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
    systems: int | None = None,
    variables: int | None = None,
    points: int | None = None,
    length_bias: float | None = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    report: str | PathLike[str] | None = None,
    overwrite: bool = False,
    quiet: bool = False,
) -> SimulateResult:
    """Make "rankings", "codings" or "ratings" with a known truth.

    `questions` to `subject` are for rankings, and `documents` to `assignments` for codings. Ratings
    take `regime`, `documents`, `per_document`, and `systems` to `length_bias`. `repeats` is how
    often a judge ranks or rates each thing, or the share of documents coded again.

    The tables are the judgments, under their kind's name, `truth` and `judges`.
    """
    arguments = locals()
    check_choice("kind", kind, KINDS)
    simulator: Simulator = KINDS[kind]["simulator"]
    shared = {"kind", "seed", *Options.__optional_keys__}
    given = {
        name: arguments[name]
        for name in signature(simulate).parameters
        if name not in shared and arguments[name] is not None
    }
    for name in given:
        flag = "--" + name.replace("_", "-")
        if name not in simulator.defaults:
            raise InputError(f"{flag} does not apply to {kind}. Leave it out.")
        if assignments is not None and name in _SET_BY_ASSIGNMENTS:
            raise InputError(f"--assignments already settles {flag}. Leave it out.")
        if name.endswith(("_bias", "_effect")) and not abs(given[name]) <= 100:
            raise InputError(f"{flag} is {given[name]}. Give a number from -100 to 100.")
    settings = {**simulator.defaults, **given}
    options = Options(out=out, report=report, overwrite=overwrite, quiet=quiet)
    with Run(SimulateResult, options, seed=seed, level=None) as run:
        origins: list[Origin] = []
        frames = simulator.make(settings, np.random.default_rng(seed), origins)
        tables = Tables({name: frame.clone for name, frame in frames.items()})
        facts = {"command": KINDS[kind].command}
        analysis = Analysis(tables, {"kind": kind, **settings}, diagnostics=facts)
        return run.finish(analysis, page, *origins)


def _rankings(settings: dict[str, Any], random: np.random.Generator, _: list[Origin]) -> _Frames:
    check_choice("regime", settings["regime"], REGIMES)
    check_choice("subject", settings["subject"], SUBJECTS)
    fewest = {"questions": 1, "items": 2, "judges": 1, "repeats": 1}
    settings |= {name: check_count(name, settings[name], least=fewest[name]) for name in fewest}
    if math.prod(settings[name] for name in fewest) > _MOST_ROWS:
        raise InputError(f"That is over the limit of {_MOST_ROWS:,} rows. Ask for less.")
    return simulate_rankings(**settings, random=random)


def _ratings(settings: dict[str, Any], random: np.random.Generator, _: list[Origin]) -> _Frames:
    check_choice("regime", settings["regime"], REGIMES)
    fewest = dict.fromkeys(("documents", "per_document", "repeats", "variables", "judges"), 1)
    for name, least in (fewest | {"systems": 0, "points": 2}).items():
        settings[name] = check_count(
            name.replace("_", "-"), settings[name], least=least, most=_MOST_ROWS
        )
    # No more than `rate` would read.
    check_count("variables", settings["variables"], least=1, most=limits.VARIABLES.most)
    check_count("systems", settings["systems"], least=0, most=MOST_ITEMS)
    settings["per_document"] = min(settings["per_document"], settings["judges"])
    if settings["length_bias"] and not settings["systems"]:
        raise InputError("--length-bias applies to systems' answers. Give --systems too.")
    sizes = ("documents", "systems", "variables", "per_document", "repeats")
    if math.prod(settings[name] or 1 for name in sizes) > _MOST_ROWS:
        raise InputError(f"That is over the limit of {_MOST_ROWS:,} rows. Ask for less.")
    return simulate_ratings(**settings, random=random)


def _codings(
    settings: dict[str, Any], random: np.random.Generator, origins: list[Origin]
) -> _Frames:
    codes = check_count("codes", settings["codes"], least=2, most=1_000_000)
    if settings["assignments"] is None:
        settings["judges"] = _USUAL_CODERS if settings["judges"] is None else settings["judges"]
        work, roster = _fresh_design(settings, random)
    else:
        work = _read_assignments(settings.pop("assignments"), origins)
        roster = _read_roster(settings.pop("judges"), work, origins)
        for name in _SET_BY_ASSIGNMENTS:
            del settings[name]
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


RANKINGS = Simulator(
    {
        "judges": 10,
        "repeats": 2,
        "questions": 8,
        "items": 10,
        "regime": "habits",
        "position_bias": 0.0,
        "subject": "complaints",
    },
    _rankings,
)
CODINGS = Simulator(
    {
        "judges": None,
        "repeats": 0.0,
        "documents": 200,
        "codes": 20,
        "per_document": 3,
        "reviewers": 0,
        "single": False,
        "experience_effect": 0.6,
        "assignments": None,
    },
    _codings,
)
RATINGS = Simulator(
    {
        "judges": 8,
        "repeats": 2,
        "documents": 200,
        "per_document": 3,
        "regime": "habits",
        "systems": 0,
        "variables": 1,
        "points": 7,
        "length_bias": 0.0,
    },
    _ratings,
)
