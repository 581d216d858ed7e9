"""A *cell* is one judge's ratings of one unit. Repeats are averaged before judges are."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, run_starts, sort_order
from rejudge._data.ratings import RatingArrays


@dataclass(frozen=True, eq=False)
class RatedCells:
    """Sorted by unit and judge.

    first: the cell's first rating.
    count, mean, squares: of its ratings; the squares are about their mean.
    """

    units: int
    judges: int
    unit: Ints
    judge: Ints
    first: Ints
    count: Ints
    mean: Floats
    squares: Floats

    @classmethod
    def of(cls, ratings: RatingArrays, values: Floats | None = None) -> Self:
        """`values` stand in for the ratings themselves."""
        unit, judge, values = (
            ratings.unit,
            ratings.judge,
            ratings.rating if values is None else values,
        )
        units, judges = len(ratings.unit_document), len(ratings.judges)
        start = run_starts(unit, judge) if len(unit) else np.zeros(1, dtype=np.int64)
        first = start[:-1].astype(np.int32)
        if len(first) == len(values):
            count, squares = (np.broadcast_to(one, len(values)) for one in (1, 0.0))
            return cls(units, judges, unit, judge, first, count, values, squares)
        cell, count = owners(start), np.diff(start)
        # Measured from the first, equal repeats have exactly their own mean.
        apart = values - values[first][cell]
        shift = np.bincount(cell, apart) / count
        squares = np.bincount(cell, (apart - shift[cell]) ** 2).astype(np.float64)
        mean = values[first] + shift
        return cls(units, judges, unit[first], judge[first], first, count, mean, squares)

    @cached_property
    def size(self) -> Ints:
        """By unit: its judges."""
        return np.bincount(self.unit, minlength=self.units)

    @cached_property
    def start(self) -> Ints:
        return offsets(self.size)

    @cached_property
    def compared(self) -> Bools:
        """By cell: whether another judge rated its unit."""
        return self.size[self.unit] > 1

    @cached_property
    def load(self) -> Ints:
        """By judge: their units."""
        return np.bincount(self.judge, minlength=self.judges)

    @cached_property
    def median(self) -> Floats:
        """By unit."""
        return quantiles(self.mean, self.unit, self.units)

    @cached_property
    def panel(self) -> Ints:
        """By judge: a number shared by those whom a chain of common units links."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        same = self.unit[1:] == self.unit[:-1]
        links = np.ones(same.sum(), dtype=np.bool_), (self.judge[1:][same], self.judge[:-1][same])
        graph = coo_array(links, shape=(self.judges, self.judges))
        return np.asarray(connected_components(graph, directed=False)[1])

    def take(self, keep: Bools) -> Self:
        """Only these cells, under the same numbers."""
        names = ("unit", "judge", "first", "count", "mean", "squares")
        return replace(self, **{name: getattr(self, name)[keep] for name in names})


def quantiles(
    values: Floats, group: Ints, groups: int, share: float = 0.5, *, lower: bool = False
) -> Floats:
    """By group; NaN where it has no values. Between two values, interpolated or the `lower`.

    Groups of one size are sorted together, as the rows of a table.
    """
    if (group[1:] < group[:-1]).any():
        values = values[sort_order([group])]
    size, result = np.bincount(group, minlength=groups), np.full(groups, np.nan)
    start, order = offsets(size), sort_order([size])
    for own in np.split(order, run_starts(size[order])[1:-1]):
        if count := size[own[0]]:
            table = np.sort(values[start[own, None] + np.arange(count)], axis=1)
            place, part = divmod(share * (count - 1), 1)
            result[own] = table[:, int(place)]
            if part and not lower:
                result[own] = (1 - part) * result[own] + part * table[:, int(place) + 1]
    return result
