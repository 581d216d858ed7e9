"""Bradley-Terry strengths, with terms for what sways the judges.

    logit P(one wins) = strength[one] - strength[other] + offset + terms @ coefficients[group]

Errors come from each question's influence, so they hold whether or not the model does.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from scipy.special import expit

from rejudge._data.arrays import Floats, Ints
from rejudge._stats.optimise import newton
from rejudge._stats.sums import divide, totals

_LONGEST_STEP, _ROUNDING = 2.0, 1e-9
# The prior's standard deviation for a coefficient, in log-odds. It only keeps the fit finite.
_COEFFICIENT_SPREAD = 3.0
# The arrays of this many games stay in the processor's cache.
_GAMES_AT_ONCE = 2**15


@dataclass(frozen=True, eq=False)
class Games:
    """By game. `terms` is shaped (terms, games), and each `group` has its own coefficients.

    share: the part of its cell's weight that a game has. The prior on a group's coefficients is
        weakened to match, so that it does not grow stronger as other judges join.
    """

    one: Ints
    other: Ints
    won: Floats
    weight: Floats
    terms: Floats
    group: Ints
    groups: int = 1
    offset: Floats | float = 0.0
    share: Floats | float = 1.0

    def parts(self, sums: int) -> Iterator[tuple[slice, "Games"]]:
        """A run of games at a time, but no fewer than the `sums` that each run will give."""
        size, offset = max(_GAMES_AT_ONCE, sums), np.broadcast_to(self.offset, len(self.won))
        for first in range(0, max(len(self.won), 1), size):
            run = slice(first, first + size)
            # NumPy would otherwise widen these at every use.
            one, other, group = (
                each[run].astype(np.intp) for each in (self.one, self.other, self.group)
            )
            played = self.won[run], self.weight[run], self.terms[:, run]
            yield run, Games(one, other, *played, group, self.groups, offset[run])

    def by_pair(self, values: Floats, items: int) -> Floats:
        """The sums for each two items, both ways round."""
        sums = totals(values, self.one * items + self.other, items**2).reshape(items, items)
        return sums + sums.T

    def gradient(
        self, values: Floats, items: int, row: Ints | None = None, rows: int = 1
    ) -> Floats:
        """Shaped (rows, parameters): the sums of each game's value times its design."""

        def sums(values: Floats, column: Ints, width: int) -> Floats:
            cell = column if row is None else row * width + column
            return totals(values, cell, rows * width).reshape(rows, width)

        by_item = sums(values, self.one, items) - sums(values, self.other, items)
        return np.hstack(
            [by_item, *(sums(values * term, self.group, self.groups) for term in self.terms)]
        )

    def information(self, values: Floats, items: int) -> Floats:
        """The sum of each game's value times the outer product of its design."""
        count, groups = len(self.terms), self.groups
        matrix = np.zeros((items + groups * count,) * 2)
        matrix[:items, :items] = laplacian(self.by_pair(values, items))
        if not count:
            return matrix
        weighted, each = self.terms * values, np.arange(groups)
        one, other = self.group * items + self.one, self.group * items + self.other
        across = [
            totals(own, one, groups * items) - totals(own, other, groups * items)
            for own in weighted
        ]
        matrix[items:, :items] = np.reshape(across, (-1, items))
        matrix[:items, items:] = matrix[items:, :items].T
        if groups == 1:
            matrix[items:, items:] = weighted @ self.terms.T
            return matrix
        for first, second in combinations_with_replacement(range(count), 2):
            row, column = items + first * groups + each, items + second * groups + each
            products = totals(weighted[first] * self.terms[second], self.group, groups)
            matrix[row, column] = matrix[column, row] = products
        return matrix

    def pooled(self, items: int) -> "Games":
        """Games of one design as one, where there are few designs. It changes only the speed."""
        shape = (items, items, self.groups, 3)
        side = self.terms[0] if len(self.terms) == 1 else np.zeros(1)
        few = (
            len(self.terms) < 2 and np.isscalar(self.offset) and np.prod(shape) < 4 * len(self.won)
        )
        if not few or not (np.abs(side) == (side != 0)).all():
            return self
        key = ((self.one * items + self.other) * self.groups + self.group) * 3 + 1
        key += side.astype(np.int32)
        weight = totals(self.weight, key)
        used = np.flatnonzero(weight)
        one, other, group, place = np.unravel_index(used, shape)
        won = totals(self.weight * self.won, key)[used] / weight[used]
        terms = (place.astype(np.float64) - 1)[None][: len(self.terms)]
        return Games(one, other, won, weight[used], terms, group, self.groups)

    def log_odds(self, parameters: Floats, items: int) -> Floats:
        gap: Floats = parameters.take(self.one) - parameters.take(self.other) + self.offset
        return gap + self.sway(parameters[items:])

    def sway(self, coefficients: Floats) -> Floats | float:
        """What the terms add to each game's log-odds."""
        by_term = coefficients.reshape(-1, self.groups)
        return sum(
            (term * own.take(self.group) for term, own in zip(self.terms, by_term, strict=True)),
            0.0,
        )


@dataclass(frozen=True, eq=False)
class BoardPrior:
    """About one more game for each item, shared among the rivals that it met.

    Without it an unbeaten item would have no finite strength, and an interval of no width.

    games, chance: for each two items: the games, and the share of them that the first wins.
    linked: 1 for two items that some chain of comparisons joins, and otherwise 0.
    """

    games: Floats
    linked: Floats
    chance: Floats | float = 0.5

    @classmethod
    def even(cls, played: Floats, group: Ints) -> Self:
        share = np.nan_to_num(divide(played, played.sum(axis=1)[:, None]))
        return cls((share + share.T) / 2, np.asarray(1.0 * (group[:, None] == group)))

    def around(self, strength: Floats) -> Self:
        """The same games, won as these strengths expect."""
        return replace(self, chance=chances(strength))


@dataclass(frozen=True, eq=False)
class Strengths:
    """`parameters` are the strengths, and then the coefficients by term and group.

    inverse: of the information, the prior's included.
    prior_root: rows whose products are the variance that the prior adds to the gradient.
    """

    games: Games
    items: int
    parameters: Floats
    inverse: Floats
    prior_root: Floats

    @property
    def value(self) -> Floats:
        return self.parameters[: self.items]

    @property
    def coefficients(self) -> Floats:
        return self.parameters[self.items :]

    def influence(self, unit: Ints, spare: Ints, row: Ints, rows: int, slope: Floats) -> Floats:
        """The influence on `slope @ parameters`: each row's, and then the prior's.

        `unit` is by game. By unit, `spare` is its number of items less one, and `row` its
        row. A unit pulls the fit towards itself and so hides part of its residual, which is
        enlarged to make up for that.
        """
        games, items = self.games, self.items
        own = self.inverse[:items, :items]
        gap_variance = own.diagonal()[:, None] + own.diagonal() - 2 * own
        residual, leverage = np.empty(len(unit)), np.zeros(len(spare))
        for run, part in games.parts(0):
            chance = expit(part.log_odds(self.parameters, items))
            residual[run] = part.weight * (part.won - chance)
            information = part.weight * chance * (1 - chance)
            np.add.at(leverage, unit[run], information * gap_variance[part.one, part.other])
        gradients: Floats = np.vstack([np.zeros((rows, len(self.parameters))), self.prior_root])
        for run, part in games.parts(gradients.size):
            hidden = np.minimum(leverage[unit[run]] / np.maximum(spare[unit[run]], 1), 0.9)
            enlarged = residual[run] / np.sqrt(1 - hidden)
            gradients[:rows] += part.gradient(enlarged, items, row[unit[run]], rows)
        return gradients @ (self.inverse @ slope.T)


def fit_strengths(games: Games, prior: BoardPrior) -> Strengths:
    """The most probable parameters."""
    items = len(prior.games)
    pooled = games.pooled(items)
    precision = np.zeros(0)
    if len(games.terms):
        share = totals(np.broadcast_to(games.share, len(games.won)), games.group, games.groups)
        share /= np.maximum(np.bincount(games.group, minlength=games.groups), 1)
        precision = (
            np.tile(np.where(share > 0, share, 1), len(games.terms)) / _COEFFICIENT_SPREAD**2
        )

    def of_prior(by_pair: Floats) -> Floats:
        matrix = np.diag(np.append(np.zeros(items), precision))
        # Each group's mean is free; adding `linked` pins it at zero and changes nothing else.
        matrix[:items, :items] = laplacian(prior.games * by_pair) + prior.linked
        return matrix

    def gradient_and_information(point: Floats) -> tuple[Floats, Floats]:
        between = chances(point[:items])
        prior_wins = (prior.games * (prior.chance - between)).sum(axis=1)
        gradient = np.append(prior_wins, -precision * point[items:])
        information = of_prior(between * between.T)
        for _, part in pooled.parts(information.size):
            chance = expit(part.log_odds(point, items))
            gradient += part.gradient(part.weight * (part.won - chance), items)[0]
            information += part.information(part.weight * chance * (1 - chance), items)
        return gradient, information

    def derivatives(point: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        gradient, information = gradient_and_information(point)
        return gradient, partial(np.linalg.solve, information)

    start = np.zeros(items + len(precision))
    point, _ = newton(derivatives, start, tolerance=1e-6, longest_step=_LONGEST_STEP)
    inverse = np.asarray(np.linalg.inv(gradient_and_information(point)[1]), dtype=np.float64)
    squares = prior.chance * (1 - prior.chance) + (prior.chance - chances(point[:items])) ** 2
    root = np.linalg.cholesky(of_prior(squares + _ROUNDING)).T
    return Strengths(games, items, point, inverse, np.asarray(root, dtype=np.float64))


def unexplained(games: Games, prior: BoardPrior) -> Floats:
    """By term: its weighted sum of squares that no strengths could mimic, over all groups."""
    items = len(prior.games)
    whole = replace(games, group=np.broadcast_to(0, len(games.won)), groups=1)
    matrix = np.zeros((items + len(games.terms),) * 2)
    for _, part in whole.parts(matrix.size):
        matrix += part.information(part.weight, items)
    across = matrix[:items, items:]
    own = matrix[:items, :items] + prior.linked + 1e-9 * laplacian(prior.games)
    left: Floats = matrix.diagonal()[items:] - (across * np.linalg.solve(own, across)).sum(axis=0)
    return left


def chances(strength: Floats) -> Floats:
    """The chance that each item beats each other."""
    return np.asarray(expit(strength[:, None] - strength))


def laplacian(weight: Floats) -> Floats:
    """The matrix whose quadratic form sums each pair's weight times its squared difference."""
    return np.asarray(np.diag(weight.sum(axis=1)) - weight)
