"""A leaderboard's sums over questions.

Each question plays out all pairs of its items by their `rank`. A pair from a list of n counts
2 / n, since a long list's pairs are far from independent. Pairs across `group`s are left out.
"""

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import kernel


@kernel
def add_wins(start: Ints, item: Ints, rank: Ints, group: Ints, size: Ints, wins: Floats) -> None:
    """Add how often each item came before each other, with a tie as a half."""
    for question in range(len(start) - 1):
        for one in range(start[question], start[question + 1]):
            for other in range(start[question], start[question + 1]):
                if other != one and group[one] == group[other]:
                    won = 0.5 * (rank[one] <= rank[other]) + 0.5 * (rank[one] < rank[other])
                    wins[item[one], item[other]] += 2 * won / size[one]


@kernel
def add_residual_products(
    start: Ints,
    item: Ints,
    rank: Ints,
    group: Ints,
    size: Ints,
    chance: Floats,
    leverage: Floats,
    meat: Floats,
) -> None:
    """Add the outer product of each question's wins less those expected.

    A question pulls the fit towards itself and so hides part of its residual; `leverage` is that
    pull by pair, and the product is enlarged to make up for it.
    """
    residual = np.zeros(len(chance))
    for question in range(len(start) - 1):
        own_leverage = weight = 0.0
        for one in range(start[question], start[question + 1]):
            residual[item[one]] = 0.0
            for other in range(start[question], start[question + 1]):
                if other != one and group[one] == group[other]:
                    won = 0.5 * (rank[one] <= rank[other]) + 0.5 * (rank[one] < rank[other])
                    residual[item[one]] += 2 * (won - chance[item[one], item[other]]) / size[one]
                    own_leverage += leverage[item[one], item[other]] / size[one]
                    weight += 1 / size[one]
        if weight > 0:
            enlarged = 1 / (1 - own_leverage / weight)
            for one in range(start[question], start[question + 1]):
                for other in range(start[question], start[question + 1]):
                    product = residual[item[one]] * residual[item[other]]
                    meat[item[one], item[other]] += enlarged * product
