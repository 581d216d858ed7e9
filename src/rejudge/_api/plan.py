"""`rejudge.plan`."""

from dataclasses import fields
from typing import Any, Unpack

from rejudge._api.results import PlanResult
from rejudge._api.run import Options, Run
from rejudge._api.search import load_searches
from rejudge._data.analysis import Analysis
from rejudge._data.origin import Origin
from rejudge._io.load import (
    ReadOptions,
    Source,
    judgment_kind,
    load_code_truth,
    load_codings,
    load_rank_truth,
    load_rankings,
    load_table,
)
from rejudge._planning.plan.rates import NUMBERS, plan_from_rates
from rejudge._planning.plan.terms import QUALITIES, Terms, flag
from rejudge._report.plan.page import page
from rejudge._runtime.errors import InputError, check_choice

_APPLIES_TO = {
    "truth": ("codings", "rankings"),
    "kind": ("codings", "rankings"),
    "queries": ("codings",),
    "quality": ("codings",),
    "codebook": ("codings",),
    "single": ("codings",),
    "unranked": ("rankings",),
}


def plan(
    source: Source | None = None,
    *,
    truth: Source | None = None,
    rates: Source | None = None,
    documents: int | None = None,
    searches: float | None = None,
    queries: Source | None = None,
    hourly: float | None = None,
    judgment_cost: float | None = None,
    recruit_cost: float | None = None,
    minutes: float | None = None,
    review_minutes: float | None = None,
    miss_cost: float | None = None,
    false_cost: float | None = None,
    budget: float | None = None,
    target: float | None = None,
    quality: str | None = None,
    max_judges: int | None = None,
    kind: str | None = None,
    codebook: Source | None = None,
    single: bool = False,
    unranked: str | None = None,
    seed: int = 0,
    level: float = 0.95,
    **options: Unpack[Options],
) -> PlanResult:
    """Say what to pay for: a repeat, another judge or a reviewer.

    Args:
        source: A pilot of codings or rankings: a path, several paths, or a pandas or polars frame.
        truth: The right answers for some or all of the pilot.
        rates: Instead of a pilot, a table of `mode, minutes, missed_per_search, false_per_search`.
        documents: The documents, or the questions to rank, in the whole job; by default, the
            pilot's number.
        searches: How many searches the coded documents will serve. With it, misses and false
            drops are documents in searches; without it, they are codes.
        queries: A table whose `query` column holds typical searches. By default a search is for
            one code, as often as that code is true.
        hourly: The cost of an hour's work.
        judgment_cost: The cost of one coding, review or ranking, besides any hourly cost.
        recruit_cost: For rankings, the one-off cost of each judge.
        minutes: The time for one coding or ranking, in place of the pilot's `seconds`.
        review_minutes: The same for one review.
        miss_cost: The cost of one miss. With it, the least total cost is chosen.
        false_cost: The cost of one false drop.
        budget: The most to spend on the work. Alone, it chooses the best quality.
        target: The quality to reach, at the least cost. For codings, the least `quality`; for
            rankings, the greatest `distance`; for `rates`, the greatest `missed_per_search`.
        quality: For codings, what `budget` and `target` judge by: `hit_rate` (default) or `f1`.
        max_judges: The most judges that one document or question can have.
        kind: `codings` or `rankings`, where the pilot's columns do not say.
        codebook: All the codes that could be chosen.
        single: Read each coding as one label, and a judge's further rows as repeats.
        unranked: What an item missing from a ranking means: `unseen`, or `last`.
        seed: The same seed gives the same result.
        level: The level of every interval.

    Returns:
        The table `options`; where misses can be counted and work has a price, also `flips`.
    """
    given = dict(locals()) | {"single": single or None}
    with Run(PlanResult, options, seed=seed, level=level) as run:
        terms = Terms(**{field.name: given[field.name] for field in fields(Terms)})
        found = _kind(given, run.reading)
        for name, kinds in _APPLIES_TO.items():
            if given[name] is not None and found not in kinds:
                raise InputError(
                    f"{flag(name)} applies to a pilot of {' or '.join(kinds)}, not to {found}."
                    " Leave it out."
                )
        planner = {"rates": _from_rates, "codings": _from_codings, "rankings": _from_rankings}
        analysis, origin = planner[found](given, terms, run.reading)
        return run.finish(analysis, page, origin)


def _kind(given: dict[str, Any], reading: ReadOptions) -> str:
    if (given["source"] is None) == (given["rates"] is None):
        raise InputError("Give one thing to plan from: a pilot's judgments, or --rates.")
    if given["rates"] is not None:
        return "rates"
    if given["kind"] is not None:
        check_choice("kind", given["kind"], ("codings", "rankings"))
        return str(given["kind"])
    return judgment_kind(given["source"], **reading)


def _from_rates(
    given: dict[str, Any], terms: Terms, reading: ReadOptions
) -> tuple[Analysis, Origin]:
    table, origin = load_table(
        given["rates"],
        required=("mode", *NUMBERS),
        optional=("hit_rate", "false_rate"),
        numbers=(*NUMBERS, "hit_rate", "false_rate"),
        **reading,
    )
    return plan_from_rates(table, origin, terms), origin


def _from_codings(
    given: dict[str, Any], terms: Terms, reading: ReadOptions
) -> tuple[Analysis, Origin]:
    from rejudge._planning.plan.codings.analysis import plan_from_codings

    quality = given["quality"] or QUALITIES[0]
    check_choice("quality", quality, QUALITIES)
    codings = load_codings(
        given["source"], codebook=given["codebook"], single=bool(given["single"]), **reading
    )
    truth = None if given["truth"] is None else load_code_truth(given["truth"], codings, **reading)
    searches, origin = load_searches(given["queries"], (truth or codings).codes, reading)
    seed, level = int(given["seed"]), float(given["level"])
    analysis = plan_from_codings(
        codings, truth, searches, terms, quality=quality, seed=seed, level=level
    )
    return analysis, codings.origin + (truth.origin if truth else Origin()) + origin


def _from_rankings(
    given: dict[str, Any], terms: Terms, reading: ReadOptions
) -> tuple[Analysis, Origin]:
    from rejudge._planning.plan.rankings.analysis import plan_from_rankings

    rankings = load_rankings(given["source"], unranked=given["unranked"], **reading)
    truth = None if given["truth"] is None else load_rank_truth(given["truth"], rankings, **reading)
    seed, level = int(given["seed"]), float(given["level"])
    analysis = plan_from_rankings(rankings, truth, terms, seed=seed, level=level)
    return analysis, rankings.origin + (truth.origin if truth else Origin())
