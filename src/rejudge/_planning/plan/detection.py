"""How many prompts, and how many verified ones, would show a difference between two systems.

A difference's variance is `A / prompts + B / verified + C / verified^2`, and all three parts come
from the pilot's influence.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.special import ndtri

from rejudge._boards.standings import Standings
from rejudge._data.analysis import Analysis
from rejudge._data.arrays import Floats, Ints
from rejudge._planning.plan.decision import finished
from rejudge._planning.plan.terms import PlanOptions
from rejudge._runtime.errors import InputError
from rejudge._stats.estimate import Estimate, student_quantile
from rejudge._stats.intervals import from_log
from rejudge._stats.tables import table
from rejudge._stats.verified import FEWEST_VERIFIED, VerifiedSample

POWER = 0.8

_LASTING = (
    "No number of prompts like these would show so small a difference, since the design cannot tell"
    " it from a bias. Have the same judges see all systems on the same prompts, in shuffled order."
)


@dataclass(frozen=True)
class PilotBoards:
    """by_variable: the board, the sample that corrected it if one did, and its warnings.

    of_wins: the scores are shares of wins, which vary most where two systems are even.
    """

    by_variable: Mapping[str | None, tuple[Standings, VerifiedSample | None, tuple[str, ...]]]
    prompts: int
    of_wins: bool = False


def plan_detection(kind: str, pilot: PilotBoards, options: PlanOptions) -> Analysis:
    """For every two neighbours on each board."""
    boards, frames = pilot.by_variable, []
    warnings: list[str] = []
    for variable, (standings, sample, own_warnings) in boards.items():
        frame = table(_needs(standings, sample, pilot, options), options.level)
        named = {} if variable is None else {"variable": pl.lit(variable)}
        frames.append(frame.with_columns(**named).select(*named, *frame.columns))
        warnings += own_warnings
    counts = pl.col("^(prompts|verified|judged_prompts).*$")
    frame = pl.concat(frames, how="diagonal").with_columns(
        (counts.fill_nan(None) - 1e-9).ceil().clip(upper_bound=1e18).cast(pl.Int64)
    )
    if frame["prompts"].null_count() and any(
        one[0].systematic is not None for one in boards.values()
    ):
        if frame["prompts"].count() == 0:
            raise InputError(" ".join([_LASTING, *warnings]))
        warnings.append(f"For some pairs the table is empty. {_LASTING}")
    if frame["prompts"].count() == 0:
        raise InputError(
            "The pilot's prompts show no variation in how the systems compare, so no size follows"
            " from them. Judge more prompts first."
        )
    samples = [
        _verified_prompts(sample, pilot.prompts)
        for _, sample, _ in boards.values()
        if sample is not None
    ]
    return Analysis(
        finished({"detection": frame}),
        settings={"as": kind, "detect": options.detect, "opinion": options.opinion}
        | options.terms.given(),
        warnings=tuple(warnings),
        diagnostics={"prompts": pilot.prompts, "verified": max(samples, default=0), "power": POWER},
    )


def _needs(
    standings: Standings, sample: VerifiedSample | None, pilot: PilotBoards, options: PlanOptions
) -> dict[str, Any]:
    one, other = _neighbours(standings)
    z = float(student_quantile(np.inf, options.level))
    allowed = ((options.detect or 0) / (z + ndtri(POWER))) ** 2
    prompts, board = pilot.prompts, standings.judged or standings.score
    own = _paired(board, one, other)
    rows = (
        np.zeros((0, len(standings.items)))
        if standings.systematic is None
        else standings.systematic
    )
    systematic = ((rows[:, one] - rows[:, other]) ** 2).sum(axis=0)
    # What is left for the prompts, beside what the design cannot show however many there are.
    left = np.where(systematic < allowed, allowed - systematic, np.nan)
    if standings.judged is None:
        own = own[: len(own) - len(rows)]
    # Of two systems that are nearly even, the variance of wins is what their mean square is now.
    uneven, judged_uneven = (
        pilot.of_wins * (each.value[one] - each.value[other]) ** 2
        for each in (standings.score, board)
    )
    needed = (prompts * (own**2).sum(axis=0) + judged_uneven) / (allowed if sample else left)
    # Student's test needs about z^2 / 2 more than a normal one.
    judged = _count(needed, own).linear(1.0, z**2 / 2)
    columns = {
        "item": standings.items.gather(one),
        "other": standings.items.gather(other),
        "difference": standings.difference(one, other).value,
    }
    if sample is None:
        return columns | {"prompts": judged}
    influence = _paired(standings.score, one, other)
    unverified = (influence[sample.rows : int(sample.row.max()) + 1] ** 2).sum(axis=0)
    checked = _verified_prompts(sample, prompts)
    by_prompt = unverified * prompts**2 / max(prompts - checked, 1)
    seen = (influence[: sample.rows] ** 2).sum(axis=0)
    by_verified = checked * np.maximum(seen + unverified - by_prompt / prompts, 0) + uneven
    # What the rows do not hold is a prior's, which counts as part of one verified prompt.
    prior = checked**2 * np.maximum(
        standings.difference(one, other).variance - seen - unverified - systematic, 0
    )
    least = _enough(by_prompt + by_verified, prior, left) + 1e-9
    # By default the judged part may use up half of the variance that is allowed.
    total = np.maximum(least, options.terms.documents or np.maximum(prompts, 2 * by_prompt / left))
    needed = _enough(by_verified, prior, left - by_prompt / total)
    verified = _count(needed, influence[: sample.rows])
    verified = verified.transformed(lambda n: np.maximum(n + z**2 / 2, FEWEST_VERIFIED), 1.0)
    return columns | {
        "prompts": np.maximum(total, verified.value),
        "verified": verified,
        "judged_prompts": judged,
    }


def _verified_prompts(sample: VerifiedSample, prompts: int) -> int:
    """The sample may count conversations, each of several prompts."""
    return round(sample.count * prompts / len(sample.known))


def _neighbours(standings: Standings) -> tuple[Ints, Ints]:
    """Each system and the next below it that it can be compared with."""
    order = standings.order[np.argsort(standings.group[standings.order], kind="stable")]
    linked = standings.group[order[:-1]] == standings.group[order[1:]]
    if not linked.any():
        raise InputError("--detect needs two systems that were judged on the same prompts.")
    return order[:-1][linked], order[1:][linked]


def _paired(score: Estimate, one: Ints, other: Ints) -> Floats:
    assert score.influence is not None
    return np.nan_to_num(score.influence[:, one] - score.influence[:, other])


def _enough(sampling: Floats, prior: Floats, allowed: Floats | float) -> Floats:
    """The `n` at which `sampling / n + prior / n^2` is down to `allowed`."""
    count: Floats = (sampling + np.sqrt(sampling**2 + 4 * allowed * prior)) / (2 * allowed)
    return count


def _count(needed: Floats, influence: Floats) -> Estimate:
    """It is as unsure as the variance that it rests on. No variance at all leaves it undefined."""
    squares = influence**2
    total = squares.sum(axis=0)
    known = (total > 1e-24) & (needed > 0)
    rows = len(squares)
    fourth = (squares**2).sum(axis=0) / np.where(known, total, 1.0) ** 2
    relative = np.maximum(fourth - 1 / rows, 2 / rows)
    logarithm = np.log(np.where(known, needed, np.nan))
    return from_log(Estimate(logarithm, relative, max(rows - 1, 1)))
