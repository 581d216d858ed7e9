"""What the user asked of a leaderboard, and whether the data can give it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import polars as pl

from rejudge._runtime.errors import InputError, listed, quoted
from rejudge._stats.replacement import EPSILON

MOST_ITEMS = 2_000


@dataclass(frozen=True, kw_only=True)
class BoardOptions:
    """`wanted` is False without a leaderboard; `epsilon` still serves the table `replacement`."""

    wanted: bool = True
    baseline: str | None = None
    require: tuple[str, ...] = ()
    margin: float = 0.0
    control: tuple[str, ...] = ()
    epsilon: float = EPSILON
    opinion: bool = False
    top: int = 3
    level: float = 0.95
    seed: int = 0

    def settings(self) -> dict[str, Any]:
        """The options that are in force."""
        if not self.wanted:
            return {}
        settings: dict[str, Any] = {"top": self.top}
        if self.baseline is not None:
            settings["baseline"] = self.baseline
        if self.require:
            settings |= {"require": list(self.require), "margin": self.margin}
        if self.control:
            settings["control"] = list(self.control)
        return settings

    def check(self, items: pl.Series, covariates: Collection[str]) -> None:
        """Refuse names that the data lacks, and too many items, before anything is fitted."""
        if len(items) > MOST_ITEMS:
            raise InputError(
                f"A leaderboard takes at most {MOST_ITEMS:,} items, and there are"
                f" {len(items):,}. Keep the items that recur, with --where."
            )
        self.baseline_of(items)
        self.required_of(items)
        for name in self.control:
            if name not in covariates:
                found = f"It has {listed(covariates)}." if covariates else "It has none."
                raise InputError(
                    f"--control {quoted(name)} is no covariate of the input. {found} Add a column"
                    f" of numbers with that name, or for pairs {quoted('left_' + name)} and"
                    f" {quoted('right_' + name)}."
                )

    def baseline_of(self, items: pl.Series) -> int | None:
        """The baseline's number."""
        if self.baseline is None:
            return None
        number = items.index_of(self.baseline.strip())
        if number is None:
            raise _unknown("--baseline", self.baseline, items)
        return number

    def required_of(self, items: pl.Series) -> list[tuple[int, int]]:
        """For each requirement: the numbers of the item that must be ahead, and of the other."""
        return [_requirement(text, items) for text in self.require]


def _requirement(text: str, items: pl.Series) -> tuple[int, int]:
    """A name may hold a sign of its own, so every sign is tried."""
    readings = [
        (text[:at].strip(), text[at + 1 :].strip())[:: 1 if sign == ">" else -1]
        for at, sign in enumerate(text)
        if sign in "<>"
    ]
    for ahead, behind in readings:
        one, other = items.index_of(ahead), items.index_of(behind)
        if one is not None and other is not None:
            if one == other:
                raise InputError(f"--require {quoted(text)} compares an item with itself.")
            return one, other
    if len(readings) != 1 or ">=" in text or "<=" in text:
        raise InputError(
            f'--require is {quoted(text)}. Give two names, in quotes, as in "new > old". Repeat the'
            " option for more, and allow a small loss with a negative --margin."
        )
    raise _unknown("--require", next(name for name in readings[0] if name not in items), items)


def _unknown(option: str, name: str, items: pl.Series) -> InputError:
    from difflib import get_close_matches

    close = get_close_matches(name, items.to_list(), n=3)
    hint = f"The nearest: {listed(close)}" if close else f"It has {listed(items, len(items))}"
    return InputError(f"{option} names {quoted(name)}, which is not on the leaderboard. {hint}.")
