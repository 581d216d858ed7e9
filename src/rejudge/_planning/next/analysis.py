"""The tables of `rejudge next`."""

from typing import Any

import numpy as np
import polars as pl

from rejudge._data.analysis import Analysis, Tables
from rejudge._planning.next.choose import best_buys
from rejudge._planning.next.offers import Market
from rejudge._planning.next.prospects import Prospects
from rejudge._runtime.errors import InputError, counted
from rejudge._stats.sums import totals

_MOST_STEPS = 100


def analyse_next(
    prospects: Prospects, market: Market, *, count: int | None, verify: int | None, seed: int
) -> Analysis:
    """The next `count` judgments, and a sample of `verify` documents or questions."""
    frames: dict[str, pl.DataFrame] = {}
    facts: dict[str, Any] = {
        "model": prospects.model,
        "unit": prospects.units.name,
        "units": len(prospects.units),
        "judges": len(prospects.judges),
        "measure": prospects.measure,
    }
    if count is not None:
        chosen = best_buys(prospects, market, count)
        frames["assignments"] = chosen.assignments.with_columns(adaptive=True)
        frames["gain"] = _gain(chosen.assignments, chosen.error, chosen.error_after)
        facts |= {
            "enough": chosen.enough,
            "worthwhile": int((chosen.assignments["gain"] >= prospects.negligible).sum()),
            "expected_errors": chosen.error,
            "expected_errors_after": chosen.error_after,
        }
    if verify is not None:
        frames["verify"] = _verify(prospects, verify, np.random.default_rng(seed))
    return Analysis(
        Tables({name: frame.clone for name, frame in frames.items()}),
        settings={"count": count, "verify": verify, "most_repeats": market.most_repeats},
        warnings=prospects.warnings,
        diagnostics=facts,
    )


def _gain(assignments: pl.DataFrame, error: float, error_after: float) -> pl.DataFrame:
    """By the number bought. What all remove together is shared out by their gains."""
    removed = np.append(0.0, assignments["gain"].to_numpy().cumsum())
    removed *= (error - error_after) / max(removed[-1], 1e-300)
    steps = np.unique(np.linspace(0, assignments.height, _MOST_STEPS + 1).round().astype(np.int64))
    return pl.DataFrame(
        {
            "judgments": steps,
            "cost": np.append(0.0, assignments["cost"].to_numpy().cumsum())[steps],
            "gain": removed[steps],
            "expected_errors": error - removed[steps],
        }
    )


def _verify(prospects: Prospects, count: int, rng: np.random.Generator) -> pl.DataFrame:
    """A systematic sample in order of doubt, so that it has its share of hard and easy ones.

    All have the same chance. Favouring doubtful ones would leave the easy ones, where only shared
    mistakes lie, to a few documents of great weight.
    """
    units = prospects.units
    if count > len(units):
        raise InputError(
            f"--verify is {count:,}, and there are only {counted(len(units), units.name)}."
            " Give no more than that."
        )
    expected_errors = totals(prospects.errors(), prospects.part_unit, len(units))
    order = np.lexsort((rng.random(len(units)), expected_errors))
    places = (rng.integers(len(units)) + np.arange(count) * len(units)) // count
    drawn = units.gather(np.sort(order[places]))
    return pl.DataFrame({units.name: drawn, "sampled": np.full(count, count / len(units))})
