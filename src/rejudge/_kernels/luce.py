"""The Plackett-Luce likelihood, which reads a ranking as choices from the top down.

Tied items are chosen in an unknown order, by Efron's method: at each of their stages all of them
stay on offer, in proportion to the chance that they have not yet been taken. Items left below are
on offer at every stage and never chosen.
"""

import numpy as np

from rejudge._kernels.compile import kernel
from rejudge._kernels.types import Bools, Floats, Ints

# What `choice_terms` leaves for each row. The information that links two items is the earlier
# one's LATER, or TIED if they share a rank, times the other's strength.
RESIDUAL, OWN, LATER, TIED = range(4)


@kernel
def choice_terms(
    start: Ints,
    item: Ints,
    rank: Ints,
    below: Bools,
    weight: Floats,
    strength: Floats,
    terms: Floats,
    gradient: Floats,
) -> float:
    """Fill each row's unweighted terms, add up the gradient, and return the log-likelihood."""
    total = 0.0
    for ranking in range(len(start) - 1):
        first, end = start[ranking], start[ranking + 1]
        # Summed from the bottom: subtracting from the total would lose the weak items.
        rest = 0.0
        for row in range(end - 1, first - 1, -1):
            terms[row, RESIDUAL] = rest
            rest += strength[item[row]]
        offered = squared = log_chance = 0.0
        while first < end:
            last = first + 1
            tied = strength[item[first]]
            while last < end and rank[last] == rank[first]:
                tied += strength[item[last]]
                last += 1
            size, rest = last - first, terms[last - 1, RESIDUAL]
            stages = 0 if below[first] else size - (last == end)
            own_offered, own_later, own_tied = offered, squared, squared
            chosen = float(stages) if size == 1 else stages / size
            for stage in range(stages):
                left = 1.0 if stage == 0 else 1 - stage / size
                inverse = 1 / (rest + left * tied)
                own_offered += left * inverse
                own_later += left * inverse * inverse
                own_tied += left * inverse * left * inverse
                offered += inverse
                squared += inverse * inverse
                log_chance += np.log(tied * inverse)
            for row in range(first, last):
                own = strength[item[row]]
                if size > 1 and stages > 0:
                    log_chance += chosen * np.log(own / tied)
                terms[row, RESIDUAL] = chosen - own * own_offered
                terms[row, OWN] = own * (own_offered - own * own_tied)
                terms[row, LATER] = own * own_later
                terms[row, TIED] = own * own_tied
                gradient[item[row]] += weight[ranking] * terms[row, RESIDUAL]
            first = last
        total += weight[ranking] * log_chance
    return total


@kernel
def add_links(
    start: Ints,
    item: Ints,
    rank: Ints,
    weight: Floats,
    strength: Floats,
    terms: Floats,
    links: Floats,
) -> None:
    """Add the information that links each pair of items, on one side of the diagonal or other."""
    for ranking in range(len(start) - 1):
        for row in range(start[ranking], start[ranking + 1] - 1):
            later, tied = weight[ranking] * terms[row, LATER], weight[ranking] * terms[row, TIED]
            one, place = item[row], rank[row]
            for other in range(row + 1, start[ranking + 1]):
                link = tied if rank[other] == place else later
                links[one, item[other]] += link * strength[item[other]]


@kernel
def add_information_times(
    start: Ints,
    item: Ints,
    rank: Ints,
    weight: Floats,
    strength: Floats,
    terms: Floats,
    vector: Floats,
    product: Floats,
) -> None:
    """Multiply a vector by the information matrix without forming it, in one pass each way."""
    for ranking in range(len(start) - 1):
        first, end = start[ranking], start[ranking + 1]
        rest = tier = 0.0
        for row in range(end - 1, first - 1, -1):
            if row + 1 < end and rank[row] != rank[row + 1]:
                rest, tier = rest + tier, 0.0
            own = item[row]
            linked = terms[row, LATER] * rest + terms[row, TIED] * tier
            product[own] += weight[ranking] * (terms[row, OWN] * vector[own] - linked)
            tier += strength[own] * vector[own]
        above = tier = tied = 0.0
        for row in range(first, end):
            if row > first and rank[row] != rank[row - 1]:
                above, tier, tied = above + tier, 0.0, 0.0
            own = item[row]
            product[own] -= weight[ranking] * strength[own] * (above + tied)
            tier += terms[row, LATER] * vector[own]
            tied += terms[row, TIED] * vector[own]


@kernel
def find_repeats(
    start: Ints, item: Ints, judge: Ints, label: Ints, leader: Ints, previous: Ints
) -> None:
    """Chain together a judge's rankings of the same items.

    Each ranking gets its chain's last ranking as `leader`, and the one before it, or -1, as
    `previous`. A set of items is known by the sum of their random 64-bit labels.
    """
    count = len(judge)
    key = np.empty(count, np.int64)
    table = np.empty(4 * count, np.int32)
    first = 0
    while first < count:
        end = first + 1
        while end < count and judge[end] == judge[first]:
            end += 1
        size = 2
        while size < 2 * (end - first):
            size *= 2
        for place in range(size):
            table[place] = -1
        for ranking in range(first, end):
            total = 0
            for row in range(start[ranking], start[ranking + 1]):
                total += label[item[row]]
            key[ranking], leader[ranking] = total, ranking
            place = total & (size - 1)
            while table[place] >= 0 and key[table[place]] != total:
                place = (place + 1) & (size - 1)
            previous[ranking], table[place] = table[place], ranking
        for ranking in range(end - 1, first - 1, -1):
            if previous[ranking] >= 0:
                leader[previous[ranking]] = leader[ranking]
        first = end


@kernel
def repeat_scatter(
    start: Ints, item: Ints, leader: Ints, previous: Ints, terms: Floats, sums: Floats
) -> tuple[float, float]:
    """The scatter of repeated rankings' residuals about their chain's mean, and about zero.

    The two are alike when repeats are independent. `sums` is zeroed scratch, by item.
    """
    within = whole = 0.0
    for last in range(len(leader)):
        if leader[last] != last or previous[last] < 0:
            continue
        ranking, count, squares, shared = last, 0, 0.0, 0.0
        while ranking >= 0:
            for row in range(start[ranking], start[ranking + 1]):
                sums[item[row]] += terms[row, RESIDUAL]
                squares += terms[row, RESIDUAL] * terms[row, RESIDUAL]
            ranking, count = np.int64(previous[ranking]), count + 1
        for row in range(start[last], start[last + 1]):
            shared += sums[item[row]] * sums[item[row]]
            sums[item[row]] = 0.0
        within += (count * squares - shared) / (count - 1)
        whole += squares
    return within, whole


@kernel
def add_by_cluster(
    start: Ints, item: Ints, weight: Floats, cluster: Ints, values: Floats, sums: Floats
) -> None:
    """Add each row's weighted value to its ranking's cluster and its item."""
    for ranking in range(len(start) - 1):
        for row in range(start[ranking], start[ranking + 1]):
            sums[cluster[ranking], item[row]] += weight[ranking] * values[row]
