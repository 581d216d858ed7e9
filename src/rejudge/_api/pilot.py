"""Reading the judgments so far, of any kind, for `plan` and `next`."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from rejudge._api.kinds import KINDS, judgment_kind
from rejudge._data.origin import Origin
from rejudge._io import limits
from rejudge._io.files.sources import Source
from rejudge._io.request import ReadOptions
from rejudge._io.side_tables import load_table
from rejudge._io.study_answers import apart_from
from rejudge._planning.plan.terms import flag
from rejudge._planning.sources import place_of
from rejudge._runtime.errors import InputError, check_choice, quoted

_READ_WITH = {"codebook": ("codings",), "single": ("codings",), "unranked": ("rankings",)}


def pilot_kind(given: Mapping[str, Any], reading: ReadOptions) -> str:
    """From a verb's `source` and `kind`."""
    if given["kind"] is None:
        return judgment_kind(given["source"], **reading)
    check_choice("kind", given["kind"], KINDS)
    return str(given["kind"])


def check_applies(given: Mapping[str, Any], kind: str, own: Mapping[str, tuple[str, ...]]) -> None:
    """Refuse options that are for other kinds: those for reading, and a verb's `own`."""
    for name, kinds in {**_READ_WITH, **own}.items():
        if given[name] is not None and given[name] is not False and kind not in kinds:
            raise InputError(
                f"{flag(name)} applies to a pilot of {' or '.join(kinds)}, not to {kind}."
                " Leave it out."
            )


def load_pilot(
    given: Mapping[str, Any], kind: str, reading: ReadOptions
) -> tuple[Any, Any, Origin]:
    """The judgments, their truth if one is given, and where they came from."""
    own = {name: given[name] for name, kinds in _READ_WITH.items() if kind in kinds}
    judgments = KINDS[kind]["load"](apart_from(given["source"], given["truth"]), **own, **reading)
    if given["truth"] is None:
        return judgments, None, judgments.origin
    truth = KINDS[kind]["load_truth"](given["truth"], judgments, **reading)
    return judgments, truth, judgments.origin + truth.origin


def load_prices(
    source: Source | None, judges: pl.Series, reading: ReadOptions
) -> tuple[dict[str, float] | None, Origin]:
    """The cost of one judgment from each judge, in the order of their names."""
    if source is None:
        return None, Origin()
    table, origin = load_table(
        source, required=("judge", "cost"), numbers=("cost",), like={"judge": judges}, **reading
    )
    limits.PRICES.check(table.height, "--prices")
    prices: dict[str, float] = {}
    for judge, cost, row in table.select("judge", "cost", "_row").iter_rows():
        where = place_of(origin, "--prices", row)
        if judge in prices:
            raise InputError(f"{where}: {quoted(judge)} comes twice. Keep one row.")
        if cost is None or not 0 <= cost <= 1e15:
            value = "empty" if cost is None else f"{cost:g}"
            raise InputError(f"{where}: cost is {value}. Give a number from 0 to 10^15.")
        prices[judge] = float(cost)
    if not prices:
        raise InputError(f"{place_of(origin, '--prices')} names no judge. Add a row for each.")
    return dict(sorted(prices.items())), origin
