"""One rated variable, or a rubric's total, with what its tables share. Each is made when needed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from rejudge._boards.options import BoardOptions
from rejudge._data.arrays import Ints
from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.intraclass import Intraclass
from rejudge._ratings.models.fit import RatingFit
from rejudge._ratings.models.registry import METHODS
from rejudge._ratings.models.total import summed
from rejudge._ratings.variables import rubric, split
from rejudge._stats.fitted import FitOptions

TOTAL = "total"


@dataclass(frozen=True, kw_only=True)
class RateOptions:
    """`board` also holds `opinion`, the level and the seed."""

    board: BoardOptions = field(default_factory=BoardOptions)
    method: str = "hierarchical"
    learn: bool = False


class Rated:
    """One variable."""

    def __init__(
        self, ratings: RatingArrays, truth: RatingTruth | None, options: RateOptions
    ) -> None:
        self.ratings, self.truth, self.options = ratings, truth, options
        self._fits: dict[tuple[str, bool], RatingFit] = {}

    @property
    def fit(self) -> RatingFit:
        """By the chosen method."""
        return self.fitted(self.options.method, learn=self.options.learn)

    def fitted(self, method: str, *, learn: bool = False) -> RatingFit:
        """By any method."""
        if (method, learn) not in self._fits:
            self._fits[method, learn] = self._fit(method, learn)
        return self._fits[method, learn]

    def _fit(self, method: str, learn: bool) -> RatingFit:
        board, truth = self.options.board, self.truth if learn else None
        options = FitOptions(seed=board.seed, opinion=board.opinion, learn=truth)
        return METHODS[method].fit(self.ratings, options)

    @property
    def by_judge(self) -> "Rated | None":
        """What the tables about the judges are made from."""
        return self

    @cached_property
    def cells(self) -> RatedCells:
        return RatedCells.of(self.ratings)

    @cached_property
    def planned(self) -> RatingArrays:
        """Without the ratings that were asked for because of earlier ones."""
        return self.ratings.non_adaptive()

    @cached_property
    def planned_cells(self) -> RatedCells:
        return self.cells if self.planned is self.ratings else RatedCells.of(self.planned)

    @cached_property
    def intraclass(self) -> Intraclass:
        return Intraclass(self.planned_cells)

    @cached_property
    def names(self) -> dict[str, pl.Series]:
        """By unit: its document, and any system."""
        ratings = self.ratings
        names = {"document": ratings.documents.gather(ratings.unit_document)}
        if ratings.systems is not None:
            names["system"] = ratings.systems.gather(ratings.unit_system)
        return names


class Total(Rated):
    """Its estimates are the sums of the variables'. Its ratings are the judges' complete totals.

    `units` is shaped (parts, entries): each entry's unit within each part.
    """

    def __init__(
        self, ratings: RatingArrays, truth: RatingTruth | None, parts: Sequence[Rated], units: Ints
    ) -> None:
        super().__init__(ratings, truth, parts[0].options)
        self.parts, self.units = parts, units

    def _fit(self, method: str, learn: bool) -> RatingFit:
        fits = [part.fitted(method, learn=learn) for part in self.parts]
        ratings = [part.ratings for part in self.parts]
        return summed(ratings, fits, self.units, opinion=self.options.board.opinion)

    @cached_property
    def by_judge(self) -> Rated | None:
        """None if no judge rated an entry on every variable."""
        part = split(self.ratings, self.truth).get(None)
        options = RateOptions(board=self.options.board, method=self.options.method)
        return None if part is None else Rated(part.ratings, part.truth, options)


def studies(
    ratings: RatingArrays, truth: RatingTruth | None, options: RateOptions
) -> dict[str | None, Rated]:
    """By variable, or one under None. Their total comes first, unless one has that name."""
    parts = split(ratings, truth)
    found = {name: Rated(part.ratings, part.truth, options) for name, part in parts.items()}
    named = any(str(name).lower() == TOTAL for name in parts)
    whole = None if named or len(parts) < 2 else rubric(list(parts.values()))
    if whole is None:
        return found
    total = Total(whole.total.ratings, whole.total.truth, list(found.values()), whole.units)
    return {TOTAL: total, **found}
