"""The sizes, prices and goals that a plan is made under."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._planning.search.searches import Searches
from rejudge._runtime.errors import InputError, quoted

QUALITIES = ("accuracy", "hit_rate", "f1")

_LARGEST = 1e15
_COUNTS = ("documents", "max_judges")
_POSITIVE = (*_COUNTS, "searches", "minutes", "review_minutes", "budget", "detect")


@dataclass(frozen=True)
class PlanTerms:
    """None means that the user did not say."""

    documents: int | None = None
    searches: float | None = None
    hourly: float | None = None
    judgment_cost: float | None = None
    recruit_cost: float | None = None
    minutes: float | None = None
    review_minutes: float | None = None
    miss_cost: float | None = None
    false_cost: float | None = None
    budget: float | None = None
    target: float | None = None
    max_judges: int | None = None

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            _check_amount(name, value)
            object.__setattr__(self, name, int(value) if name in _COUNTS else float(value))
        if not self.prices_labour:
            self.refuse(
                ("miss_cost", "false_cost"),
                "is weighed against the cost of the work. Give --hourly or --judgment-cost too.",
            )

    @property
    def prices_labour(self) -> bool:
        """Whether judges' work can be counted in money."""
        return (self.hourly, self.judgment_cost, self.recruit_cost) != (None, None, None)

    def labour(self, judgments: Floats, minutes: Floats) -> Floats:
        """The money for this much work, or NaN if work has no price."""
        paid = np.zeros_like(minutes)
        if self.judgment_cost:
            paid += judgments * self.judgment_cost
        if self.hourly:
            paid += minutes * self.hourly / 60
        return paid if self.prices_labour else np.full_like(paid, np.nan)

    def check_timed(self, minutes: Floats, work: str, option: str) -> None:
        """Refuse an hourly price for work whose time nobody knows."""
        if self.hourly and np.isnan(minutes).any():
            raise InputError(
                f"--hourly needs the time that {work} takes, and the pilot has no seconds for it."
                f" Give {option}, or price the work with --judgment-cost instead."
            )

    def given(self) -> dict[str, Any]:
        """The terms that the user set."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def refuse(self, names: Iterable[str], reason: str) -> None:
        """Refuse any of these terms that is set. `reason` follows the option's name."""
        for name in names:
            if getattr(self, name) is not None:
                raise InputError(f"{flag(name)} {reason}")


@dataclass(frozen=True, eq=False, kw_only=True)
class PlanOptions:
    """What every planner is given besides the pilot and its truth.

    opinion: there is no truth beyond the judges, so no error is shared by them all.
    prices: by judge, the cost of one judgment.
    detect: a difference between two systems' scores that should show.
    """

    terms: PlanTerms
    seed: int
    level: float
    opinion: bool = False
    quality: str | None = None
    searches: Searches | None = None
    prices: Mapping[str, float] | None = None
    detect: float | None = None

    def __post_init__(self) -> None:
        if self.detect is not None:
            _check_amount("detect", self.detect)
            object.__setattr__(self, "detect", float(self.detect))


def flag(name: str) -> str:
    """An option as the command line spells it."""
    return "--" + name.replace("_", "-")


def _check_amount(name: str, value: Any) -> None:
    """Refuse a size, price or goal that is not a usable number."""
    whole, positive = name in _COUNTS, name in _POSITIVE
    usable = isinstance(value, Real) and not isinstance(value, bool)
    in_range = usable and 0 <= value <= _LARGEST and (value > 0 or not positive)
    if in_range and (value == math.floor(value) or not whole):
        return
    raise InputError(
        f"{flag(name)} is {value if usable else quoted(value)}. Give a"
        f" {'whole ' * whole}number {'above 0 and up' if positive else 'from 0'} to 10^15."
    )
