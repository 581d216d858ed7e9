"""`rejudge.next`."""

from numbers import Real
from typing import Any, Unpack

from rejudge._api.pilot import check_applies, load_pilot, load_prices, pilot_kind
from rejudge._api.results import NextResult
from rejudge._api.run import Options, Run, check_count
from rejudge._io.files.sources import Source
from rejudge._planning.next.analysis import analyse_next
from rejudge._planning.next.choose import prospects_of
from rejudge._planning.next.offers import Market
from rejudge._planning.next.prospects import Asking
from rejudge._planning.plan.terms import flag
from rejudge._report.next import page
from rejudge._runtime.errors import InputError

_USUAL_COUNT, _MOST = 100, 1_000_000
_APPLIES_TO = {"whole": ("rankings",), "review_cost": ("codings",)}


def next(
    source: Source,
    *,
    count: int | None = None,
    verify: int | None = None,
    truth: Source | None = None,
    prices: Source | None = None,
    repeat_cost: float | None = None,
    review_cost: float | None = None,
    most_repeats: int = 2,
    whole: bool = False,
    kind: str | None = None,
    codebook: Source | None = None,
    single: bool = False,
    unranked: str | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> NextResult:
    """List the judgments that would remove most error for their cost, or a sample to verify.

    Args:
        source: The judgments so far: a path, several paths, or a pandas or polars frame.
        count: How many judgments to list; 100 unless `verify` is given.
        verify: Draw this many documents or questions to verify, and record each one's chance.
        truth: Answers that are known already. Their documents get no more judgments.
        prices: A table of `judge` and `cost`: the only judges who can be asked, and the cost of
            one judgment from each. Without it, anyone can be, and a first judgment costs 1.
        repeat_cost: A repeat's cost as a multiple of a first judgment's. By default, as their
            `seconds` are, or else 1.
        review_cost: The same for a review.
        most_repeats: The most times that one judge is asked one thing. 1 allows no repeats.
        whole: For rankings, list whole questions to rank, not pairs.
        kind: `codings`, `rankings` or `ratings`, where the columns do not say.
        codebook: All the codes that could be chosen.
        single: Read each coding as one label, and a judge's further rows as repeats.
        unranked: What an item missing from a ranking means: `unseen`, or `last`.
        seed: The same seed gives the same result.

    Returns:
        The tables `assignments` and `gain`; with `verify`, that table.
    """
    given = dict(locals())
    with Run(NextResult, options, seed=seed, level=None) as run:
        if verify is not None:
            verify = check_count("verify", verify, least=1)
            _check_verifying(given)
        if count is not None or verify is None:
            count = check_count(
                "count", _USUAL_COUNT if count is None else count, least=1, most=_MOST
            )
        most_repeats = check_count("most-repeats", most_repeats, least=1, most=1_000)
        for name in ("repeat_cost", "review_cost"):
            _check_multiple(name, given[name])
        found = pilot_kind(given, run.reading)
        check_applies(given, found, _APPLIES_TO)
        judgments, known, origin = load_pilot(given, found, run.reading)
        costs, price_origin = load_prices(prices, judgments.judges, run.reading)
        prospects = prospects_of(judgments, Asking(seed=int(seed), whole=bool(whole)))
        if review_cost is not None and prospects.review is None:
            raise InputError(
                "--review-cost needs some reviews, since nothing else shows what a reviewer does."
                " Leave it out."
            )
        market = Market(
            prices=costs,
            most_repeats=most_repeats,
            repeat_cost=repeat_cost,
            review_cost=review_cost,
            closed=None if known is None else prospects.verified(known),
        )
        analysis = analyse_next(prospects, market, count=count, verify=verify, seed=int(seed))
        return run.finish(analysis, page, origin, price_origin)


def _check_verifying(given: dict[str, Any]) -> None:
    if given["truth"] is not None:
        raise InputError(
            "--verify draws a whole sample, with known chances, so it cannot add to a --truth."
            " Leave that out; answers that you have for the drawn documents can be used again."
        )


def _check_multiple(name: str, value: Any) -> None:
    if value is not None and not (isinstance(value, Real) and 1e-9 <= float(value) <= 1e9):
        raise InputError(f"{flag(name)} is {value!r}. Give a number above 0, such as 0.5.")
