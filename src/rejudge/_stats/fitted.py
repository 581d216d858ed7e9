"""What every method is given, and what it gives back, whatever the kind of judgment.

A *unit* is what gets one answer: a question of rankings, or a document of codings or ratings.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import polars as pl

from rejudge._data.arrays import Floats, Ints
from rejudge._stats.estimate import Estimate
from rejudge._stats.tables import Columns

Truth = TypeVar("Truth")


@dataclass(frozen=True, eq=False, kw_only=True)
class FitOptions(Generic[Truth]):
    """What a method is given besides the judgments.

    opinion: there is no truth beyond the judges. Each counts alike, and no error is shared by all.
    panel: weigh the judges as if there were a truth, but leave out the error that they all share.
    learn: a truth to fit to.
    warm_start: that of an earlier fit of the same method, to judgments with the same names.
    tuning: the method's own options that were given, such as `draws`.
    """

    seed: int = 0
    opinion: bool = False
    panel: bool = False
    learn: Truth | None = None
    warm_start: Any = None
    tuning: Mapping[str, Any] = field(default_factory=dict)

    @property
    def shares_error(self) -> bool:
        """Whether to allow for error that all the judges share."""
        return not (self.opinion or self.panel)


@dataclass(frozen=True, eq=False, kw_only=True)
class Fitted:
    """A method's answer. Each kind adds its own fields, and says what its *values* are.

    A fixed rule has no `estimates`, `draws` or `predict`. All are computed only when called.

    model: the name of what really ran, for `run.json`.
    estimates: every value, with its variance.
    draws: for a unit's number, seeded draws of its values, shaped (draws, values).
    predict: for arrays of judges and of values' positions, what each judge is expected to answer.
        The judge -1 is a new one like the others.
    warm_start: lets a later fit start where this one ended.
    judges: columns of the judges' table.
    tables: further tables that only this method has.
    """

    model: str = ""
    estimates: Callable[[], Estimate] | None = None
    draws: Callable[[int], Floats] | None = None
    predict: Callable[[Ints, Ints], Floats] | None = None
    warm_start: Any = None
    judges: Callable[[], Columns] = dict
    tables: Mapping[str, Callable[[], Columns | pl.DataFrame]] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
