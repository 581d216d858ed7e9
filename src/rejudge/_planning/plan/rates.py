"""A plan from a table of each mode's minutes, misses and false drops."""

from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._data.origin import Origin
from rejudge._planning.plan.decision import Outlook, decide, finished
from rejudge._planning.plan.terms import PlanOptions, PlanTerms, flag
from rejudge._planning.sources import place_of
from rejudge._runtime.errors import InputError, quoted

NUMBERS = ("minutes", "missed_per_search", "false_per_search")
MOST_MODES = 1_000

_NEEDS = {
    "hourly": ("documents",),
    "budget": ("hourly", "documents"),
    "miss_cost": ("searches", "hourly", "documents"),
    "false_cost": ("searches", "hourly", "documents"),
}


def plan_from_rates(table: pl.DataFrame, origin: Origin, options: PlanOptions) -> Analysis:
    """Quality is the number of documents that a search misses."""
    terms = options.terms
    _check_terms(terms)
    _check_table(table, origin)
    table = table.sort(*NUMBERS, "mode")
    minutes, missed, false = (table[name].to_numpy()[None] for name in NUMBERS)
    unknown = np.full(table.height, np.nan)
    outlook = Outlook(
        names=table["mode"].to_list(),
        judgments=unknown,
        minutes=minutes,
        labour=terms.labour(unknown, minutes * (terms.documents or np.nan)),
        loss=missed,
        limit=terms.target,
    )
    if terms.searches is not None:
        outlook = replace(outlook, missed=terms.searches * missed, false=terms.searches * false)
    decision = decide(outlook, terms)
    rates = {name: table.get_column(name, default=unknown) for name in ("hit_rate", "false_rate")}
    columns = {"mode": table["mode"], **rates, **table.select(NUMBERS).to_dict()}
    reason = None if "hit_rate" in table else "The rates give no hit rate or false rate."
    return Analysis(
        finished(decision.tables(columns, options.level, [reason] * table.height)),
        settings={"as": "rates", **terms.given()},
        warnings=decision.warnings,
        diagnostics=decision.facts,
    )


def _check_terms(terms: PlanTerms) -> None:
    terms.refuse(
        ("minutes", "review_minutes", "judgment_cost", "recruit_cost", "max_judges"),
        "applies to a pilot, not to --rates, whose rows give each mode's minutes. Leave it out.",
    )
    given = terms.given()
    for name, needs in _NEEDS.items():
        missing = [flag(need) for need in needs if need not in given]
        if name in given and missing:
            raise InputError(f"With --rates, {flag(name)} needs {' and '.join(missing)} too.")


def _check_table(table: pl.DataFrame, origin: Origin) -> None:
    if not 0 < table.height <= MOST_MODES:
        raise InputError(
            f"{place_of(origin, '--rates')} holds {table.height:,} modes. Give from 1 to"
            f" {MOST_MODES:,}, one a row."
        )
    seen = set()
    for row in table.iter_rows(named=True):
        where = place_of(origin, "--rates", row["_row"])
        if row["mode"] is None:
            raise InputError(f"{where}: the mode has no name. Give it one.")
        if row["mode"] in seen:
            raise InputError(f"{where}: the mode {quoted(row['mode'])} comes twice. Keep one row.")
        seen.add(row["mode"])
        for name in NUMBERS:
            if row[name] is None or not 0 <= row[name] <= 1e15:
                value = "empty" if row[name] is None else f"{row[name]:g}"
                raise InputError(f"{where}: {name} is {value}. Give a number from 0 to 10^15.")
