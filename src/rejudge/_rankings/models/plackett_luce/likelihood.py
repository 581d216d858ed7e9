"""The derivatives of one question's log-likelihood."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._rankings.models.plackett_luce.kernels import likelihood as luce
from rejudge._rankings.models.question import QuestionRankings
from rejudge._runtime.tasks import checkpoint

_LINKS_PER_CALL = 20_000_000
# A cell of the table of games costs about this share of a row.
_CELLS_PER_ROW = 4


@dataclass(frozen=True, eq=False)
class LuceDerivatives:
    """The gradient at some scores, and the information there: its diagonal, or all on request."""

    gradient: Floats
    diagonal: Floats
    times: Callable[[Floats], Floats]
    matrix: Callable[[], Floats]


class Likelihood:
    """`weight` is by ranking."""

    def __init__(self, lists: QuestionRankings, weight: Floats) -> None:
        self.lists = lists
        self.weight = weight
        sizes = np.diff(lists.start)
        self._longest = int(sizes.max(initial=1))
        self.links = int(sizes @ sizes) // 2
        all_pairs = self._longest == 2 and len(lists.item) == 2 * len(sizes)
        self._tabled = all_pairs and lists.items**2 <= _CELLS_PER_ROW * len(lists.item)
        # Numba compiles anew for arrays that are read-only, as those from a cluster can be.
        self._rows = (
            lists.start.astype(np.uint32),
            np.require(weight, requirements="W"),
            np.require(lists.item, np.int32, "W").view(np.uint32),
            np.require(lists.rank, np.int32, "W").view(np.uint32),
            np.require(lists.below, requirements="W"),
        )

    def derivatives(self, score: Floats) -> LuceDerivatives:
        """Many pairs are read from a table of who met whom, and anything else row by row."""
        checkpoint()
        choices = self._choices(score)
        if self._tabled:
            wins, games = self._games
            expected, matrix = np.empty(len(wins)), np.empty(games.shape)
            luce.expect_wins(games, choices.strength, expected, matrix)
            return LuceDerivatives(
                wins - expected, matrix.diagonal().copy(), matrix.dot, lambda: matrix
            )
        gradient, diagonal, _ = _derivatives(choices)
        return LuceDerivatives(
            gradient, diagonal, partial(_times, choices), partial(_matrix, choices)
        )

    def residuals(self, score: Floats) -> Floats:
        """By row: its part of the gradient, before weighting."""
        return _derivatives(self._choices(score))[2]

    def _choices(self, score: Floats) -> luce.Choices:
        strength = np.exp(score - (score.max() + score.min()) / 2)
        return luce.Choices(*self._rows, strength, np.empty((self._longest, luce.TIED + 1)))

    @cached_property
    def _games(self) -> tuple[Floats, Floats]:
        items = self.lists.items
        wins, games = np.zeros(items), np.zeros((items, items))
        luce.count_games(self._choices(wins), wins, games)
        luce.add_transpose(games)
        return wins, games


def _derivatives(choices: luce.Choices) -> tuple[Floats, Floats, Floats]:
    gradient, diagonal = np.zeros((2, len(choices.strength)))
    residual = np.empty(len(choices.item))
    luce.add_derivatives(choices, gradient, diagonal, residual)
    return gradient, diagonal, residual


def _times(choices: luce.Choices, vector: Floats) -> Floats:
    checkpoint()
    product = np.zeros(len(vector))
    luce.add_information_times(choices, vector, product)
    return product


def _matrix(choices: luce.Choices) -> Floats:
    matrix = np.zeros((len(choices.strength), len(choices.strength)))
    for some in _short_runs(choices):
        checkpoint()
        luce.add_links(some, matrix)
    luce.add_transpose(matrix)
    # Summed from the links, which keeps it exact where nearly certain wins leave little.
    np.fill_diagonal(matrix, -matrix.sum(axis=1))
    return matrix


def _short_runs(choices: luce.Choices) -> Iterator[luce.Choices]:
    """Runs of rankings whose pairs one kernel call gets through quickly."""
    step = max(1, _LINKS_PER_CALL // len(choices.terms) ** 2)
    for first in range(0, len(choices.weight), step):
        yield choices._replace(
            start=choices.start[first : first + step + 1],
            weight=choices.weight[first : first + step],
        )
