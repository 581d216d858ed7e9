"""A plan from a pilot of rankings: ask again, or ask someone else?"""

from dataclasses import replace
from typing import Any

import numpy as np

from rejudge._data.analysis import Analysis
from rejudge._data.arrays import Floats, Ints
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._planning.plan.decision import Outlook, decide, with_interval
from rejudge._planning.plan.rankings.panels import Work, describe_work, forecast_distances
from rejudge._planning.plan.rankings.pilot_error import pilot_error
from rejudge._planning.plan.terms import Terms
from rejudge._planning.plan.timing import minutes_each
from rejudge._rankings.models.hierarchical.model import fit_population
from rejudge._runtime.errors import InputError, counted

_DRAWS = 1_000
_MOST_REPEATS = 5
_MOST_JUDGES = 1_000_000
# Every number of judges up to this one is an option; above it, each is about a twentieth more.
_EVERY_COUNT, _STEP = 50, 1.05


def plan_from_rankings(
    rankings: RankingArrays, truth: RankTruth | None, terms: Terms, *, seed: int, level: float
) -> Analysis:
    """The share of pairs that the consensus should reverse, by judges and repeats."""
    _check_terms(terms)
    work = describe_work(rankings)
    if not work.coverage.any():
        raise InputError("No ranking holds two items, so there is no order to plan for.")
    for_error, for_panels, for_minutes = np.random.SeedSequence(seed).spawn(3)
    usual = round(len(work.question) / len(rankings.questions))
    terms = replace(
        terms,
        documents=terms.documents or len(rankings.questions),
        max_judges=terms.max_judges or max(_EVERY_COUNT, 4 * usual),
    )
    counts, passes = _judge_counts(usual, terms.max_judges or 0), np.arange(1, _MOST_REPEATS + 1)
    judges, repeats = np.repeat(counts, len(passes)), np.tile(passes, len(counts))
    each = _minutes(rankings, terms, np.random.default_rng(for_minutes))
    fit, population = fit_population(rankings, level=level, seed=seed)
    error = pilot_error(rankings, fit, truth, np.random.default_rng(for_error))
    grid = forecast_distances(
        work, population, error, counts, passes, draws=_DRAWS, seed=for_panels
    )
    distance = grid.reshape(len(grid), -1)
    outlook = _outlook(judges, repeats, distance, work, each, terms)
    decision = decide(outlook, terms, level)
    pairs = float(np.mean(np.diff(rankings.slot_start) * (np.diff(rankings.slot_start) - 1) / 2))
    columns = {"judges": judges, "repeats": repeats, **with_interval("distance", distance, level)}
    columns |= {"reversed_pairs": pairs * distance[0]}
    columns |= with_interval("minutes", outlook.minutes, level)
    scored = ~np.isnan(error.observed)
    facts: dict[str, Any] = {
        "questions": len(rankings.questions),
        "questions_with_truth": int(scored.sum()),
        "judges": len(rankings.judges),
        "judges_per_question": usual,
        "repeats_measured": population.separated,
        "observed_distance": float(error.observed[scored].mean()) if scored.any() else None,
        "floor": None,
    }
    if scored.any():
        floors = error.draws(_DRAWS, np.random.default_rng(for_error))[1]
        facts["floor"] = float(np.median(floors))
    return Analysis(
        decision.tables(columns),
        settings={"as": "rankings", **terms.given()},
        warnings=(*fit.warnings, *_cautions(facts), *decision.warnings),
        diagnostics=facts | decision.facts,
    )


def _check_terms(terms: Terms) -> None:
    terms.refuse(
        ("searches", "miss_cost", "false_cost", "review_minutes"),
        "applies to codings, and these are rankings. Leave it out, and give --budget or --target.",
    )
    if terms.target is not None and terms.target >= 0.5:
        raise InputError(
            f"--target is {terms.target:g}. For rankings it is the share of pairs that may be"
            " reversed, and a random order reverses half. Give less, such as 0.05."
        )
    if (terms.max_judges or 0) > _MOST_JUDGES:
        raise InputError(f"--max-judges is {terms.max_judges:,}. Give up to {_MOST_JUDGES:,}.")


def _judge_counts(usual: int, most: int) -> Ints:
    steps = _EVERY_COUNT * _STEP ** np.arange(np.log(_MOST_JUDGES) / np.log(_STEP))
    unit = 10 ** np.floor(np.log10(steps) - 1)
    counts = np.concatenate(
        [np.arange(1, _EVERY_COUNT), np.round(steps / unit) * unit, [usual, 2 * usual, most]]
    )
    return np.unique(counts[counts <= most]).astype(np.int64)


def _minutes(rankings: RankingArrays, terms: Terms, rng: np.random.Generator) -> Floats:
    timed = rankings.seconds, rankings.question, rankings.judge
    minutes = minutes_each(*timed, given=terms.minutes, draws=_DRAWS, rng=rng)
    terms.check_timed(minutes, "a ranking", "--minutes")
    return minutes


def _outlook(
    judges: Ints, repeats: Ints, distance: Floats, work: Work, each: Floats, terms: Terms
) -> Outlook:
    per_question = judges * repeats * work.rankings.mean()
    minutes = np.outer(each, per_question)
    questions = terms.documents or 0
    judgments = questions * per_question
    labour = terms.labour(judgments, questions * minutes) + judges * (terms.recruit_cost or 0.0)
    names = [
        f"{counted(count, 'judge')} with {counted(times, 'repeat')}"
        for count, times in zip(judges.tolist(), repeats.tolist(), strict=True)
    ]
    return Outlook(names, judgments, minutes, labour, distance, terms.target)


def _cautions(facts: dict[str, Any]) -> list[str]:
    found = []
    if facts["floor"] is None:
        found.append(
            "There is no true order, and error that all judges share cannot be seen without one."
            " The forecast leaves it out, so the real error may be well above it. Give --truth for"
            " some questions."
        )
    if not facts["repeats_measured"]:
        found.append(
            "The pilot has no repeats, so what a repeat would gain is assumed, not measured."
        )
    return found
