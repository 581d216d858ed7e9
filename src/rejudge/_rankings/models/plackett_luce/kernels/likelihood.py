"""The Plackett-Luce likelihood, which reads a ranking as choices from the top down.

Tied items are chosen in an unknown order, by Efron's method: at each of their stages all of them
stay on offer, in proportion to the chance that they have not yet been taken. Items left below are
on offer at every stage and never chosen.
"""

from typing import NamedTuple

import numpy as np

from rejudge._data.arrays import Bools, Floats, Indices
from rejudge._runtime.compile import inner_part, kernel, part

# The columns of `terms`, by row of one ranking. The information that links two items is the earlier
# one's LATER, or TIED if they share a rank, times the other's STRENGTH.
STRENGTH, OFFER, RESIDUAL, OWN, LATER, TIED = range(6)


class Choices(NamedTuple):
    """Some rankings, and each item's strength. `start` and `weight` are by ranking."""

    start: Indices
    weight: Floats
    item: Indices
    rank: Indices
    below: Bools
    strength: Floats
    terms: Floats  # scratch, as long as the longest ranking


@inner_part
def _fill_terms(choices: Choices, ranking: int) -> tuple[np.uint32, int]:
    """Work out one ranking's unweighted terms, and return its first row and its length."""
    terms, first = choices.terms, choices.start[ranking]
    size = int(np.int64(choices.start[ranking + 1] - first))
    # Summed from the bottom: subtracting from the total would lose the weak items.
    offer = 0.0
    for back in range(size):
        rising = np.uint32(size - 1 - back)
        terms[rising, STRENGTH] = choices.strength[choices.item[first + rising]]
        offer += terms[rising, STRENGTH]
        terms[rising, OFFER] = offer
    offered = squared = 0.0
    done = 0
    for place in range(size):
        if place < done:
            continue
        row = first + np.uint32(place)
        if place + 1 < size and choices.rank[row] == choices.rank[row + np.uint32(1)]:
            done, offered, squared = _fill_tie(choices, first, place, size, offered, squared)
            continue
        own, chosen = terms[place, STRENGTH], 1.0 if place + 1 < size else 0.0
        inverse = chosen / terms[place, OFFER]
        offered, squared = offered + inverse, squared + inverse * inverse
        terms[place, RESIDUAL] = chosen - own * offered
        terms[place, OWN] = own * (offered - own * squared)
        terms[place, LATER] = terms[place, TIED] = own * squared
    return first, size


@part
def _fill_tie(
    choices: Choices, first: np.uint32, place: int, size: int, offered: float, squared: float
) -> tuple[int, float, float]:
    """The same for the tie at `place`. The last two are running sums of 1/offer and its square."""
    terms, end, tied = choices.terms, place, 0.0
    while end < size and choices.rank[first + end] == choices.rank[first + place]:
        tied += terms[end, STRENGTH]
        end += 1
    rest = terms[end, OFFER] if end < size else 0.0
    stages = 0 if choices.below[first + place] else end - place - (end == size)
    own_offered, own_later, own_tied = offered, squared, squared
    for stage in range(stages):
        left = 1 - stage / (end - place)
        inverse = 1 / (rest + left * tied)
        own_offered += left * inverse
        own_later += left * inverse * inverse
        own_tied += left * inverse * left * inverse
        offered, squared = offered + inverse, squared + inverse * inverse
    for member in range(place, end):
        own = terms[member, STRENGTH]
        terms[member, RESIDUAL] = stages / (end - place) - own * own_offered
        terms[member, OWN] = own * (own_offered - own * own_tied)
        terms[member, LATER], terms[member, TIED] = own * own_later, own * own_tied
    return end, offered, squared


@kernel
def add_derivatives(choices: Choices, gradient: Floats, diagonal: Floats, residual: Floats) -> None:
    """Add up the gradient and the information's diagonal, and leave each row's own residual."""
    terms = choices.terms
    for ranking in range(len(choices.weight)):
        first, size = _fill_terms(choices, ranking)
        for place in range(size):
            row = first + np.uint32(place)
            residual[row] = terms[place, RESIDUAL]
            gradient[choices.item[row]] += choices.weight[ranking] * terms[place, RESIDUAL]
            diagonal[choices.item[row]] += choices.weight[ranking] * terms[place, OWN]


@kernel
def add_links(choices: Choices, information: Floats) -> None:
    """Add up the information that links each pair of items, on either side of the diagonal."""
    terms, item, rank = choices.terms, choices.item, choices.rank
    for ranking in range(len(choices.weight)):
        first, size = _fill_terms(choices, ranking)
        weight = choices.weight[ranking]
        for place in range(size - 1):
            row = first + np.uint32(place)
            later, tied = weight * terms[place, LATER], weight * terms[place, TIED]
            one, level = item[row], rank[row]
            for after in range(np.uint32(place + 1), np.uint32(size)):
                other, link = item[first + after], tied if rank[first + after] == level else later
                information[one, other] -= link * terms[after, STRENGTH]


@kernel
def add_information_times(choices: Choices, vector: Floats, product: Floats) -> None:
    """Multiply a vector by the information matrix without forming it, in one pass each way."""
    terms, item, rank = choices.terms, choices.item, choices.rank
    for ranking in range(len(choices.weight)):
        first, size = _fill_terms(choices, ranking)
        weight = choices.weight[ranking]
        rest = tier = 0.0
        for place in range(size - 1, -1, -1):
            if place + 1 < size and rank[first + place] != rank[first + place + 1]:
                rest, tier = rest + tier, 0.0
            own = item[first + place]
            linked = terms[place, LATER] * rest + terms[place, TIED] * tier
            product[own] += weight * (terms[place, OWN] * vector[own] - linked)
            tier += terms[place, STRENGTH] * vector[own]
        above = tier = tied = 0.0
        for place in range(size):
            if place > 0 and rank[first + place] != rank[first + place - 1]:
                above, tier, tied = above + tier, 0.0, 0.0
            own = item[first + place]
            product[own] -= weight * terms[place, STRENGTH] * (above + tied)
            tier += terms[place, LATER] * vector[own]
            tied += terms[place, TIED] * vector[own]


@kernel
def count_games(choices: Choices, wins: Floats, games: Floats) -> None:
    """Discordance rankings that are all pairs. A draw is half a win each."""
    for pair in range(len(choices.weight)):
        if not choices.below[2 * pair]:
            one, other, weight = (
                choices.item[2 * pair],
                choices.item[2 * pair + 1],
                choices.weight[pair],
            )
            share = 0.5 if choices.rank[2 * pair] == choices.rank[2 * pair + 1] else 1.0
            wins[one] += weight * share
            wins[other] += weight * (1 - share)
            games[one, other] += weight


@kernel
def add_transpose(matrix: Floats) -> None:
    """Make a matrix with a zero diagonal symmetric in place, in strips that stay in the cache."""
    for strip in range(0, len(matrix), 16):
        for column in range(min(strip + 16, len(matrix))):
            for row in range(max(strip, column + 1), min(strip + 16, len(matrix))):
                both = matrix[row, column] + matrix[column, row]
                matrix[row, column] = matrix[column, row] = both


@kernel
def expect_wins(games: Floats, strength: Floats, wins: Floats, information: Floats) -> None:
    """Fill in each item's expected wins, and the whole information matrix."""
    for one in range(len(strength)):
        own, expected, total = strength[one], 0.0, 0.0
        for other in range(len(strength)):
            inverse = 1 / (own + strength[other])
            won = games[one, other] * own * inverse
            link = won * strength[other] * inverse
            information[one, other] = -link
            expected, total = expected + won, total + link
        wins[one], information[one, one] = expected, total
