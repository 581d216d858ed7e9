"""What further judgments could do for a fitted answer, in terms that every kind shares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._stats.fitted import Fitted


@dataclass(frozen=True, eq=False)
class Answered:
    """The judgments so far: how many `times` each judge has answered each target."""

    target: Ints
    judge: Ints
    times: Ints

    @classmethod
    def counting(cls, target: Ints, judge: Ints) -> "Answered":
        """From one element a judgment."""
        width = np.int64(judge.max(initial=0)) + 1
        keys, times = np.unique(target * width + judge, return_counts=True)
        return cls(keys // width, keys % width, times)


@dataclass(frozen=True, eq=False)
class ReviewProspects:
    """information: of a review, in new judges. time: a review's over a first judgment's.

    analysts: by target, whose work a review would get; null where it has been reviewed.
    reviewers: by judge.
    """

    information: float
    time: float
    analysts: pl.Series
    reviewers: Bools


@dataclass(frozen=True, eq=False, kw_only=True)
class Prospects:
    """A *target* is what a judge can be asked: a document, a question or a pair.

    It informs one or two *parts* of the answer, and the parts' expected errors add up.

    names: by target.
    unit: by target, the number of its document or question, among `units`.
    parts, information: shaped (targets, 1 or 2): those parts, and what a usual judge tells each.
    error: of some parts, after so much further information.
    part_unit: by part, its document or question.
    families: by judge, the first member of their family.
    skill: for some judges, their information over a usual judge's.
    stable: the share of a judge's variance that asking again does not remove.
    repeat_time: a repeat's time over a first judgment's.
    verified: from a truth to whether it settles each document or question.
    measure: what the errors are.
    negligible: the error below which a judgment is hardly worth buying.
    """

    model: str
    warnings: tuple[str, ...]
    warm_start: Any
    names: pl.DataFrame
    units: pl.Series
    unit: Ints
    parts: Ints
    information: Floats
    error: Callable[[Ints, Floats], Floats]
    part_unit: Ints
    judges: pl.Series
    families: Callable[[], Ints]
    skill: Callable[[Ints], Floats]
    answered: Answered
    stable: float
    repeat_time: float
    verified: Callable[[Any], Bools]
    measure: str
    review: ReviewProspects | None = None
    negligible: float = 0.01

    def errors(self) -> Floats:
        """By part, as things stand."""
        count = len(self.part_unit)
        return self.error(np.arange(count), np.zeros(count))


@dataclass(frozen=True, kw_only=True)
class Asking:
    """whole: a judge ranks a whole question, not a pair. reviews: a reviewer can be asked."""

    seed: int = 0
    whole: bool = False
    reviews: bool = True
    warm_start: Any = None


def shrinking(error: Floats, held: Floats) -> Callable[[Ints, Floats], Floats]:
    """Errors that are in proportion to a standard error, given the information now `held`."""
    return lambda part, added: error[part] / np.sqrt(1 + added / held[part])


def families_of(fit: Fitted, judges: int) -> Ints:
    """By judge, the first member of their family. Most judges are a family of one."""
    found, own = fit.judges().get("family"), np.arange(judges)
    if found is None:
        return own
    numbers = pl.Series(found, nan_to_null=True).rank("dense").fill_null(0).to_numpy()
    _, first, place = np.unique(numbers, return_index=True, return_inverse=True)
    return np.where(numbers > 0, first[place], own)


def relative_time(seconds: Floats, these: Bools, first: Bools) -> float:
    """The median time of these judgments over that of first ones, or 1 if either is unknown."""
    own, usual = (seconds[kept & (seconds > 0)] for kept in (these, first))
    return float(np.median(own) / np.median(usual)) if len(own) and len(usual) else 1.0
