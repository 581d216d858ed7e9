"""The ranking methods by name. Each is imported only when it is used."""

import math
from dataclasses import dataclass

import numpy as np

from rejudge._rankings.distances import Distances
from rejudge._rankings.models.fit import Fit
from rejudge._stats.fitted import FitOptions

METHODS = (
    "hierarchical",
    "thurstone",
    "thurstone-unlinked",
    "plackett-luce",
    "kemeny",
    "weighted-borda",
    "borda",
)
SAMPLED = ("thurstone", "thurstone-unlinked")
MODELS = ("hierarchical", *SAMPLED, "plackett-luce")

_WITHOUT_REPEATS = {"weighted-borda": "borda", "thurstone-unlinked": "thurstone"}
# The rows in all, and the items in a question, up to which a method takes a few seconds at most.
_QUICK_UP_TO = {
    "hierarchical": (200_000, math.inf),
    "thurstone": (5_000, 30),
    "thurstone-unlinked": (5_000, 30),
    "kemeny": (50_000, 20),
}


@dataclass(frozen=True)
class Choices:
    """What the user asked of an analysis of rankings."""

    method: str = "hierarchical"
    compare: tuple[str, ...] | None = None
    leaderboard: bool = False
    top: int = 3
    time_limit: float = 60.0
    draws: int | None = None
    chains: int | None = None
    save_draws: bool = False
    level: float = 0.95
    seed: int = 0


def fit_method(method: str, distances: Distances, choices: Choices) -> Fit:
    """Fit one method to every question."""
    rankings, level, seed = distances.rankings, choices.level, choices.seed
    if method == "hierarchical":
        from rejudge._rankings.models.hierarchical.model import fit_hierarchical

        return fit_hierarchical(rankings, FitOptions(level=level, seed=seed))
    if method in SAMPLED:
        from rejudge._rankings.models.thurstone.model import fit_thurstone

        return fit_thurstone(
            rankings,
            linked=method == "thurstone",
            draws=choices.draws,
            chains=choices.chains,
            level=level,
            seed=seed,
        )
    if method == "plackett-luce":
        from rejudge._rankings.models.plackett_luce import fit_plackett_luce

        return fit_plackett_luce(rankings, seed=seed)
    if method == "kemeny":
        from rejudge._rankings.models.kemeny.model import fit_kemeny

        return fit_kemeny(rankings, time_limit=choices.time_limit)
    from rejudge._rankings.models.borda import fit_borda, fit_weighted_borda

    return fit_borda(distances) if method == "borda" else fit_weighted_borda(distances)


def reason_to_leave_out(method: str, distances: Distances, choices: Choices) -> str | None:
    """Why a comparison with the truth goes without this method, or None if it has it.

    Cost is judged by size, not by a clock, so that the same input always gives the same tables.
    """
    if method == choices.method:
        return None
    if choices.compare is not None:
        return None if method in choices.compare else "not named by --compare"
    twin = _WITHOUT_REPEATS.get(method)
    if twin is not None and len(distances.cells.judge) == len(distances.rankings.judge):
        return f"left out: without repeats it is the same as {twin}"
    rankings = distances.rankings
    rows, items = _QUICK_UP_TO.get(method, (math.inf, math.inf))
    if len(rankings.slot) > rows or np.diff(rankings.slot_start).max() > items:
        return f"left out to save time; --compare {method} adds it"
    return None
