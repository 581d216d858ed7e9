"""`rejudge.plan`."""

from dataclasses import fields, replace
from typing import Any, Unpack

from rejudge._api.pilot import check_applies, load_pilot, load_prices, pilot_kind
from rejudge._api.results import PlanResult
from rejudge._api.run import Options, Run
from rejudge._api.search import load_searches
from rejudge._data.analysis import Analysis
from rejudge._data.origin import Origin
from rejudge._io import limits
from rejudge._io.files.sources import Source
from rejudge._io.request import ReadOptions
from rejudge._io.side_tables import load_table
from rejudge._planning.plan.planners import PLANNERS, plan_from_pilot
from rejudge._planning.plan.rates import NUMBERS, plan_from_rates
from rejudge._planning.plan.terms import QUALITIES, PlanOptions, PlanTerms
from rejudge._report.plan.page import page
from rejudge._runtime.errors import InputError, check_choice

_APPLIES_TO = {
    **dict.fromkeys(("truth", "kind", "opinion", "prices", "detect"), tuple(PLANNERS)),
    **dict.fromkeys(("queries", "quality"), ("codings",)),
}


def plan(
    source: Source | None = None,
    *,
    truth: Source | None = None,
    opinion: bool = False,
    rates: Source | None = None,
    documents: int | None = None,
    searches: float | None = None,
    queries: Source | None = None,
    prices: Source | None = None,
    hourly: float | None = None,
    judgment_cost: float | None = None,
    recruit_cost: float | None = None,
    minutes: float | None = None,
    review_minutes: float | None = None,
    miss_cost: float | None = None,
    false_cost: float | None = None,
    budget: float | None = None,
    target: float | None = None,
    detect: float | None = None,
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
        source: A pilot of any kind: a path, several paths, or a pandas or polars frame.
        truth: The right answers for some or all of the pilot.
        opinion: There is no truth beyond the judges, so allow for no error that they all share.
        rates: Instead of a pilot, a table of `mode, minutes, missed_per_search, false_per_search`.
        documents: The documents, or the questions to rank, in the whole job; by default, the
            pilot's number.
        searches: How many searches the coded documents will serve. With it, misses and false
            drops are documents in searches; without it, they are codes.
        queries: A table whose `query` column holds typical searches. By default a search is for
            one code, as often as that code is true.
        prices: A table of `judge` and the `cost` of one judgment, to choose among these judges and
            their panels. It needs `truth`.
        hourly: The cost of an hour's work.
        judgment_cost: The cost of one coding, review or ranking, besides any hourly cost.
        recruit_cost: For rankings and ratings, the one-off cost of each judge.
        minutes: The time for one coding or ranking, in place of the pilot's `seconds`.
        review_minutes: The same for one review.
        miss_cost: The cost of one miss. With it, the least total cost is chosen.
        false_cost: The cost of one false drop.
        budget: The most to spend on the work. Alone, it chooses the best quality.
        target: The quality to reach, at the least cost. For codings, the least `quality`; for
            rankings, the greatest `distance`; for ratings, the greatest `rmse`; for `rates`, the
            greatest `missed_per_search`.
        detect: A difference in score between two systems on a leaderboard. The plan then gives
            the prompts, and the verified prompts, that would show it.
        quality: For codings, what `budget` and `target` judge by: `accuracy`, the default for
            single labels; `hit_rate`, the default for sets; or `f1`.
        max_judges: The most judges that one document or question can have.
        kind: `codings`, `rankings` or `ratings`, where the pilot's columns do not say.
        codebook: All the codes that could be chosen.
        single: Read each coding as one label, and a judge's further rows as repeats.
        unranked: What an item missing from a ranking means: `unseen`, or `last`.
        seed: The same seed gives the same result.
        level: The level of every interval.

    Returns:
        The table `options`; where misses can be counted and work has a price, also `flips`; with
        `prices`, `panels`. With `detect`, only `detection`.
    """
    given = dict(locals())
    with Run(PlanResult, options, seed=seed, level=level) as run:
        terms = PlanTerms(**{field.name: given[field.name] for field in fields(PlanTerms)})
        if (source is None) == (rates is None):
            raise InputError("Give one thing to plan from: a pilot's judgments, or --rates.")
        found = "rates" if source is None else pilot_kind(given, run.reading)
        check_applies(given, found, _APPLIES_TO)
        if quality is not None:
            check_choice("quality", quality, QUALITIES)
        asked = PlanOptions(
            terms=terms,
            seed=int(seed),
            level=float(level),
            opinion=bool(opinion),
            quality=quality,
            detect=detect,
        )
        if rates is not None:
            analysis, origin = _from_rates(rates, asked, run.reading)
        else:
            analysis, origin = _from_pilot(given, found, asked, run.reading)
        return run.finish(analysis, page, origin)


def _from_rates(rates: Source, asked: PlanOptions, reading: ReadOptions) -> tuple[Analysis, Origin]:
    table, origin = load_table(
        rates,
        required=("mode", *NUMBERS),
        optional=("hit_rate", "false_rate"),
        numbers=(*NUMBERS, "hit_rate", "false_rate"),
        **reading,
    )
    return plan_from_rates(table, origin, asked), origin


def _from_pilot(
    given: dict[str, Any], kind: str, asked: PlanOptions, reading: ReadOptions
) -> tuple[Analysis, Origin]:
    judgments, truth, origin = load_pilot(given, kind, reading)
    prices, of_prices = load_prices(given["prices"], judgments.judges, reading)
    limits.PANEL_CHOICES.check(len(prices or ()), "--prices")
    if given["queries"] is not None:
        searches, of_searches = load_searches(given["queries"], (truth or judgments).codes, reading)
        asked, origin = replace(asked, searches=searches), origin + of_searches
    return plan_from_pilot(
        kind, judgments, truth, replace(asked, prices=prices)
    ), origin + of_prices
