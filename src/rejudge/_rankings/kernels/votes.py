"""Counting the votes in rankings. A judge has one vote, however often they answered."""

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._runtime.compile import kernel


@kernel
def add_borda_votes(
    cell_start: Ints,
    start: Ints,
    slot: Ints,
    rank: Ints,
    weight: Floats,
    points: Floats,
    votes: Floats,
) -> None:
    """Each cell votes once on each of its slots: the share of rivals that the slot beat there."""
    beaten = np.zeros(len(points))
    met = np.zeros(len(points))
    for cell in range(len(cell_start) - 1):
        for ranking in range(cell_start[cell], cell_start[cell + 1]):
            row, end = start[ranking], start[ranking + 1]
            rivals = end - row - 1
            while row < end:
                after = row + 1
                while after < end and rank[after] == rank[row]:
                    after += 1
                for tied in range(row, after):
                    beaten[slot[tied]] += end - after + 0.5 * (after - row - 1)
                    met[slot[tied]] += rivals
                row = after
        for row in range(start[cell_start[cell]], start[cell_start[cell + 1]]):
            item = slot[row]
            if met[item] > 0:
                points[item] += weight[cell] * beaten[item] / met[item]
                votes[item] += weight[cell]
                beaten[item] = met[item] = 0.0


@kernel
def add_margins(
    rows: Ints,
    run_start: Ints,
    ranking_of: Ints,
    start: Ints,
    slot: Ints,
    rank: Ints,
    below: Bools,
    first_slot: int,
    margin: Floats,
    voters: Floats,
) -> None:
    """Each judge votes once on each pair, from -1 to 1: the mean of their verdicts on it.

    A run of `rows` holds one judge's rows for one slot. `voters` counts the judges of each slot's
    pairs, summed over its rivals.
    """
    net = np.zeros(len(margin))
    met = np.zeros(len(margin))
    for run in range(len(run_start) - 1):
        item = slot[rows[run_start[run]]] - first_slot
        for at in range(run_start[run], run_start[run + 1]):
            row = rows[at]
            for other in range(start[ranking_of[row]], start[ranking_of[row] + 1]):
                if other != row and not (below[row] and below[other]):
                    rival = slot[other] - first_slot
                    net[rival] += (rank[row] < rank[other]) - 1.0 * (rank[row] > rank[other])
                    met[rival] += 1.0
        for at in range(run_start[run], run_start[run + 1]):
            ranking = ranking_of[rows[at]]
            for other in range(start[ranking], start[ranking + 1]):
                rival = slot[other] - first_slot
                if met[rival] > 0:
                    margin[item, rival] += net[rival] / met[rival]
                    voters[item] += 1.0
                    net[rival] = met[rival] = 0.0
