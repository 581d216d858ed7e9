"""The choice among options: by a target, a budget, or labour plus the cost of errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from rejudge._data.analysis import Tables
from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._planning.plan.terms import PlanTerms
from rejudge._runtime.errors import listed
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import from_draws
from rejudge._stats.tables import Columns, table

# Costs that differ only by rounding are equal, and a budget met to the cent is met.
_SLACK = 1e-12


@dataclass(frozen=True, eq=False)
class Outlook:
    """What each option takes and gives over the whole job.

    Arrays are by draw and option, but `judgments` by option. Row 0 is the best estimate, and may
    be the only row. What is unknown is NaN.
    loss: the measure of quality, turned so that less is better; `limit` is the target for it.
    missed, false: the errors that can be given a price, if there are such.
    """

    names: list[str]
    judgments: Floats
    minutes: Floats
    labour: Floats
    loss: Floats
    limit: float | None
    missed: Floats | None = None
    false: Floats | None = None


@dataclass(frozen=True, eq=False)
class Decision:
    """`facts` hold what the report needs to word it; they name options by their rows."""

    columns: dict[str, Any]
    flips: pl.DataFrame | None
    warnings: tuple[str, ...]
    facts: dict[str, Any]

    def tables(
        self, own: Columns, level: float, notes: Sequence[str | None] = ()
    ) -> dict[str, pl.DataFrame]:
        """The plan's tables, given the columns that describe each option."""
        options = table({**own, **self.columns}, level)
        if notes:
            parts = pl.col("note"), pl.lit(pl.Series(notes, dtype=pl.String))
            joined = pl.concat_str(*parts, separator=" ", ignore_nulls=True)
            options = options.with_columns(note=joined.replace("", None))
        frames = {"options": options, "flips": self.flips}
        return {name: frame for name, frame in frames.items() if frame is not None}


def finished(frames: dict[str, pl.DataFrame]) -> Tables:
    """Frames that are already built, as an analysis holds them."""
    return Tables({name: frame.clone for name, frame in frames.items()})


def summarised(draws: Floats) -> Estimate | Floats:
    """The best estimate in row 0, with an interval from the other rows, if there are any."""
    return draws[0] if len(draws) == 1 else from_draws(draws[1:], draws[0])


def decide(outlook: Outlook, terms: PlanTerms) -> Decision:
    """A budget and a target rule options out. Any price of a miss picks among the rest."""
    goal, unit = _goal(terms), _unit(outlook, terms)
    spent = outlook.labour
    if unit == "judgments":
        spent = np.broadcast_to(outlook.judgments, outlook.loss.shape)
    fixed = spent + _priced(outlook.false, terms.false_cost)
    cost = fixed + _priced(outlook.missed, terms.miss_cost)
    affordable, reaches = _at_most(spent[0], terms.budget), _at_most(outlook.loss, outlook.limit)
    allowed = affordable & reaches[0]
    effort = next(
        row for row in (cost[0], outlook.minutes[0], outlook.judgments) if not np.isnan(row).any()
    )
    loss, last = outlook.loss[0], np.nan_to_num(_priced(outlook.false, 1.0) + 0 * outlook.loss)[0]
    criteria = (loss, effort, last) if goal == "budget" else (effort, loss, last)
    chosen, tied = _pick(allowed & (goal is not None), *criteria)
    columns: dict[str, Any] = {"judgments": outlook.judgments, "labour": outlook.labour[0]}
    columns["cost"] = summarised(cost)
    facts: dict[str, Any] = {"goal": goal, "cost_unit": unit}
    if goal == "cost":
        facts["runner_up"] = _place(_pick(allowed & ~chosen, *criteria)[0])
    if len(cost) > 1 and goal == "cost":
        columns["probability_cheapest"] = np.where(allowed, _share_least(cost[1:], allowed), np.nan)
        if chosen.any():
            regret = cost[1:, chosen.argmax()] - cost[1:, allowed].min(axis=1)
            facts["expected_regret"] = float(regret.mean())
    if len(cost) > 1 and terms.target is not None:
        columns["probability_target"] = reaches[1:].mean(axis=0)
    columns |= {"chosen": chosen, "note": _notes(affordable, reaches[0], tied, unit)}
    if goal is not None and not chosen.any():
        price = effort if np.isnan(spent[0]).any() else spent[0]
        facts["nearest"] = _nearest(affordable, reaches[0], price, loss, last)
    flips = None
    if unit == "money" and outlook.missed is not None and allowed.any():
        flips = _flips(outlook.names, fixed[0], outlook.missed[0], allowed)
    ties = [name for name, same in zip(outlook.names, tied, strict=True) if same]
    return Decision(columns, flips, _warnings(terms, unit, ties), facts)


def _goal(terms: PlanTerms) -> str | None:
    goals = {"cost": terms.miss_cost, "target": terms.target, "budget": terms.budget}
    return next((goal for goal, value in goals.items() if value is not None), None)


def _unit(outlook: Outlook, terms: PlanTerms) -> str | None:
    """Without a price, judgments stand in for money wherever a choice or a chart needs a cost."""
    if terms.prices_labour:
        return "money"
    wanted = _goal(terms) is not None or outlook.missed is None
    return "judgments" if wanted and not np.isnan(outlook.judgments).any() else None


def _priced(errors: Floats | None, price: float | None) -> Floats | float:
    return 0.0 if price is None or errors is None else errors * price


def _nearest(
    affordable: Bools, reaches: Bools, price: Floats, loss: Floats, last: Floats
) -> dict[str, int | None]:
    """The options to offer instead, when none keeps to the budget and the target."""
    everything = np.ones_like(reaches)
    picks = {
        "best_affordable": _pick(affordable, loss, price, last)[0],
        "cheapest_reaching": _pick(reaches, price, loss, last)[0],
        "cheapest": _pick(everything, price, loss, last)[0],
        "best": _pick(everything, loss, price, last)[0],
    }
    return {name: _place(mask) for name, mask in picks.items()}


def _place(picked: Bools) -> int | None:
    return int(picked.argmax()) if picked.any() else None


def _notes(affordable: Bools, reaches: Bools, tied: Bools, unit: str | None) -> pl.Series:
    reasons = {
        "Over the budget.": ~affordable,
        "Short of the target.": ~reaches,
        "As good as the chosen option.": tied,
        "No price was given.": np.full(len(tied), unit is None),
        "Cost counts judgments, as no price was given.": np.full(len(tied), unit == "judgments"),
    }
    rows = zip(*reasons.values(), strict=True)
    notes = [
        " ".join(text for text, holds in zip(reasons, row, strict=True) if holds) for row in rows
    ]
    return pl.Series([note or None for note in notes], dtype=pl.String)


def _flips(names: list[str], fixed: Floats, missed: Floats, allowed: Bools) -> pl.DataFrame:
    turns, prices = _cheapest_by_price(fixed, missed, allowed)
    return pl.DataFrame(
        {"mode": pl.Series(names).gather(turns), "miss_cost_from": prices}
    ).with_columns(miss_cost_to=pl.col("miss_cost_from").shift(-1))


def _warnings(terms: PlanTerms, unit: str | None, ties: list[str]) -> tuple[str, ...]:
    warnings = []
    if unit == "judgments" and terms.budget is not None:
        warnings.append(
            "No price was given, so --budget and cost count judgments. For money, give"
            " --judgment-cost or --hourly."
        )
    if terms.miss_cost is not None and terms.false_cost is None:
        warnings.append("No --false-cost was given, so wrong codes are taken to cost nothing.")
    if ties:
        warnings.append(f"The chosen option ties with {listed(ties)}.")
    return tuple(warnings)


def _at_most(values: Floats, limit: float | None) -> Bools:
    """Which values keep to a limit, if there is one."""
    if limit is None:
        return np.ones(values.shape, dtype=np.bool_)
    return values <= limit + _SLACK * abs(limit)


def _least(values: Floats, allowed: Bools) -> Bools:
    """Along the last axis, the allowed options that tie for the least value."""
    lowest = np.where(allowed, values, np.inf).min(axis=-1, keepdims=True)
    tied: Bools = allowed & (values <= lowest + _SLACK * np.abs(lowest))
    return tied


def _pick(allowed: Bools, *criteria: Floats) -> tuple[Bools, Bools]:
    """The one allowed option that is least on the first criterion, with ties going to the next.

    Also returns the options that no criterion could tell from it.
    """
    for criterion in criteria:
        allowed = _least(criterion, allowed)
    chosen = allowed & (np.cumsum(allowed) == 1)
    return chosen, allowed & ~chosen


def _share_least(draws: Floats, allowed: Bools) -> Floats:
    """How often each allowed option is the least of its row, with ties shared."""
    tied = _least(draws, allowed)
    share: Floats = (tied / np.maximum(tied.sum(axis=1, keepdims=True), 1)).mean(axis=0)
    return share


def _cheapest_by_price(fixed: Floats, units: Floats, allowed: Bools) -> tuple[Ints, Floats]:
    """The options that have the least `fixed + price * units` in turn as the price rises from 0.

    Also returns the price at which each takes over.
    """
    turns: list[int] = []
    crossing = fixed
    while allowed.any():
        option = int(_pick(allowed, crossing, units)[0].argmax())
        turns.append(option)
        allowed = allowed & ~_at_most(-units, -units[option])
        crossing = (fixed - fixed[option]) / np.where(allowed, units[option] - units, 1.0)
    prices = [(fixed[b] - fixed[a]) / (units[a] - units[b]) for a, b in pairwise(turns)]
    return np.array(turns, dtype=np.int64), np.array([0.0, *prices][: len(turns)])
