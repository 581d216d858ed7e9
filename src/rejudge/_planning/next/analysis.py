"""The tables of `rejudge next`."""

from typing import Any

import numpy as np
import polars as pl

from rejudge._data.analysis import Analysis, Tables
from rejudge._data.arrays import Floats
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
        frames["assignments"] = chosen.assignments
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
    """A systematic sample, from a random order, so that its size and its chances are exact."""
    units = prospects.units
    if count > len(units):
        raise InputError(
            f"--verify is {count:,}, and there are only {counted(len(units), units.name)}."
            " Give no more than that."
        )
    chance = verifying_chances(totals(prospects.errors(), prospects.part_unit, len(units)), count)
    order = rng.permutation(len(units))
    ends = chance[order].cumsum()
    drawn = np.sort(
        order[np.searchsorted(ends / ends[-1] * count, rng.random() + np.arange(count))]
    )
    return pl.DataFrame({units.name: units.gather(drawn), "sampled": chance[drawn]})


def verifying_chances(errors: Floats, count: int) -> Floats:
    """Chances that add up to `count`.

    Neyman's allocation goes by the root of the expected error. The model cannot see error that all
    judges share, so half is spread evenly, which at worst doubles a correction's variance.
    """
    root = np.sqrt(errors) + 1e-12
    weight = root / root.mean() + 1
    certain = np.zeros(len(weight), dtype=np.bool_)
    while not certain.all():
        scale = (count - certain.sum()) / weight[~certain].sum()
        over = ~certain & (weight * scale >= 1 - 1e-12)
        if not over.any():
            break
        certain |= over
    return np.where(certain, 1.0, weight * scale)
