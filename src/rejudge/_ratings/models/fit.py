"""What every method of ratings is given, and gives back. Its values are by unit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.ratings import RatingArrays
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.scale import Scale
from rejudge._stats.estimate import Estimate
from rejudge._stats.fitted import Fitted


@dataclass(frozen=True, eq=False)
class Sample:
    """One variable's cells, as they were given and as `working` values."""

    ratings: RatingArrays
    given: RatedCells
    scale: Scale
    working: RatedCells

    @classmethod
    def of(
        cls, ratings: RatingArrays, given: RatedCells | None = None, *, ratios: bool = False
    ) -> Self:
        given = given or RatedCells.of(ratings)
        scale = Scale.of(ratings, given, ratios=ratios)
        if scale.knee is None:
            squares = given.squares
            if squares.any():
                squares = squares / scale.spread[given.unit] ** 2
            working = replace(given, mean=scale.working(given.mean, given.unit), squares=squares)
        else:
            working = RatedCells.of(ratings, scale.working(ratings.rating, ratings.unit))
        return cls(ratings, given, scale, working)


@dataclass(frozen=True, eq=False, kw_only=True)
class RatingConsensus:
    """What a method makes of the judges alone, in working values.

    panel: by unit: where endless judges like these would put it.
    own_variance: the part of its variance that more ratings of that unit would remove.
    spread: the standard deviation of the units.
    error: how far one more judge would stand from the panel; one, or by unit.
    voices: the effective number of independent judges who show that.
    comparable: by cell: its mean, on the footing of a typical judge.
    vote: by cell: what it counts, given its judge's relatives.
    on_scale: by cell: it is no wild answer far beyond the range of all the others.
    wild: by cell: it was all but ignored.
    expected: from judges (-1 for a new one) and working values to what they would answer.
    """

    panel: Estimate
    own_variance: Floats
    spread: float
    error: Floats | float
    voices: float
    comparable: Floats
    vote: Floats
    on_scale: Bools
    wild: Bools
    expected: Callable[[Ints, Floats], Floats] = lambda _, value: value


@dataclass(frozen=True, eq=False, kw_only=True)
class RatingFit(Fitted):
    """`estimates` are about the truth, and `panel` about endless judges like these.

    mean_rating: by unit: what a leaderboard averages. It is never drawn towards other units.
    comparable: the cells behind that, and their means without leniency. A total has none.
    reducible_error: by unit: the standard error that more ratings would remove; relative, where
        units are different.
    bounds: the ends of the scale; infinite where they are not known.
    wild: by unit: its judges whose answers were all but ignored.
    size: by unit, where they are in different units: a judge's usual error there.
    held_out: after learning, the estimates with each verified document predicted from the others.
    stable: the share of a typical judge's error variance that asking again does not remove.
    """

    estimates: Callable[[], Estimate]
    panel: Estimate
    mean_rating: Callable[[], Floats]
    reducible_error: Floats
    bounds: tuple[float, float]
    wild: Ints
    comparable: Callable[[], tuple[RatedCells, Floats]] | None = None
    size: Floats | None = None
    held_out: Callable[[], Estimate] | None = None
    stable: float = np.nan
