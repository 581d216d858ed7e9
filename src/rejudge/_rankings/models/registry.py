"""The ranking methods by name. The command line reads this file, so it imports nothing heavy."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rejudge._runtime.methods import Method

if TYPE_CHECKING:
    from rejudge._rankings.models.fit import Fit  # noqa: F401


@dataclass(frozen=True, kw_only=True)
class RankMethod(Method["Fit"]):
    """A way to merge rankings.

    quick_rows, quick_items: the rows in all, and the items in a question, up to which it takes a
        few seconds at most, and so is compared with the truth unasked.
    without_repeats: the method that it equals when nobody answered twice.
    weighs_consistency: it trusts judges who repeat themselves, which may call for a warning.
    """

    quick_rows: float = math.inf
    quick_items: float = math.inf
    without_repeats: str | None = None
    weighs_consistency: bool = False


# The methods' own options, with their defaults.
TUNING: dict[str, Any] = {"time_limit": 60.0, "draws": None, "chains": None, "save_draws": False}

_SAMPLING = ("draws", "chains", "save_draws")

METHODS = {
    "hierarchical": RankMethod(
        function=f"{__package__}.hierarchical.model:fit_hierarchical",
        is_model=True,
        learns=True,
        quick_rows=200_000,
    ),
    "thurstone": RankMethod(
        function=f"{__package__}.thurstone.model:fit_thurstone",
        is_model=True,
        learns=True,
        tuning=_SAMPLING,
        quick_rows=5_000,
        quick_items=30,
    ),
    "thurstone-unlinked": RankMethod(
        function=f"{__package__}.thurstone.model:fit_unlinked",
        is_model=True,
        learns=True,
        tuning=_SAMPLING,
        quick_rows=5_000,
        quick_items=30,
        without_repeats="thurstone",
    ),
    "plackett-luce": RankMethod(
        function=f"{__package__}.plackett_luce.model:fit_plackett_luce", is_model=True, learns=True
    ),
    "kemeny": RankMethod(
        function=f"{__package__}.kemeny.model:fit_kemeny",
        tuning=("time_limit",),
        quick_rows=50_000,
        quick_items=20,
    ),
    "weighted-borda": RankMethod(
        function=f"{__package__}.borda:fit_weighted_borda",
        without_repeats="borda",
        weighs_consistency=True,
    ),
    "borda": RankMethod(function=f"{__package__}.borda:fit_borda"),
}


def methods_taking(option: str) -> list[str]:
    """The methods that use `top`, `learn` or one of `TUNING`."""
    return [
        name
        for name, method in METHODS.items()
        if {"top": method.is_model, "learn": method.learns}.get(option, option in method.tuning)
    ]
