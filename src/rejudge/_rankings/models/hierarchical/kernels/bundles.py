"""What the rankings of one bundle say of the judge's views, and of the judge.

The words are those of `cells`. `state` is by lane, and `member` by member and lane.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejudge._runtime.compile import vector_part

Array = NDArray[Any]
# Its first row and the end of its rows, its number of nodes, and all rows' members and places.
Ranking = tuple[tuple[int, int], int, Array, Array]

# Cuts and levels could lie anywhere among the values.
_EXTRA_PRECISION = 1e-3
# Two repeats are never taken as more alike than this.
_MOST_ALIKE = 0.995
STATES, SUMS = 9, 7
# By lane: the traits in the cell's units, the inverse of that unit, and the traits' slopes.
NOISE, BIAS, PULL, UNIT, ERROR, _TIES, NOISE_SLOPE, BIAS_SLOPE, PULL_SLOPE = range(STATES)
# By member and lane: the view without this bundle, then sums over the member's rows.
_MEAN, _VARIANCE, _PRECISION, _SLOPE, _BEND, _SQUARE, _ALONG = range(SUMS)


@vector_part
def open_bundle(
    members: tuple[int, int],
    member_entry: Array,
    said: Array,
    state: Array,
    view: Array,
    member: Array,
) -> None:
    """Take one bundle's evidence out of the views, and clear its sums."""
    first = np.uint64(members[0])
    for lane in range(view.shape[2]):
        state[_TIES, lane] = 0.0
        for index in range(first, np.uint64(members[1])):
            entry, own = np.uint64(member_entry[index]), index - first
            view[entry, 0, lane] -= said[index, 0, lane]
            view[entry, 1, lane] -= said[index, 1, lane]
            variance = 1 / view[entry, 0, lane]
            member[own, _MEAN, lane] = view[entry, 1, lane] * variance
            member[own, _VARIANCE, lane] = variance
            member[own, _PRECISION, lane] = 1 / (variance + state[NOISE, lane])
            member[own, _SLOPE, lane] = member[own, _BEND, lane] = 0.0
            member[own, _SQUARE, lane] = member[own, _ALONG, lane] = 0.0


@vector_part
def expect(ranking: Ranking, state: Array, member: Array, node: Array) -> None:
    """Set each node to what is expected of it before this bundle is seen."""
    rows, nodes, row_member, row_place = ranking
    first = np.uint64(rows[0])
    for lane in range(node.shape[2]):
        for row in range(first, np.uint64(rows[1])):
            own = np.uint64(row_member[row])
            precision = member[own, _PRECISION, lane]
            expected = member[own, _MEAN, lane] + row_place[row] * state[PULL, lane]
            node[row - first, 0, lane], node[row - first, 1, lane] = precision, precision * expected
        for extra in range(rows[1] - rows[0], nodes):
            node[extra, 0, lane], node[extra, 1, lane] = _EXTRA_PRECISION, 0.0


@vector_part
def observe(ranking: Ranking, drawn: bool, state: Array, member: Array, node: Array) -> None:
    """Add one ranking's slope and bend in the view of each of its members to the sums."""
    rows, nodes, row_member, row_place = ranking
    first = np.uint64(rows[0])
    for lane in range(node.shape[2]):
        # A cut could lie anywhere, so its integral grows with the values' spread for no reason.
        state[_TIES, lane] -= 0.0 if drawn else (nodes - rows[1] + rows[0]) / 2
        for row in range(first, np.uint64(rows[1])):
            own = np.uint64(row_member[row])
            precision, variance = member[own, _PRECISION, lane], 1 / node[row - first, 0, lane]
            expected = member[own, _MEAN, lane] + row_place[row] * state[PULL, lane]
            slope = (node[row - first, 1, lane] * variance - expected) * precision
            member[own, _SLOPE, lane] += slope
            bend = abs(1 - precision * variance) * precision
            # A draw speaks against a judge only as far as the others tell the items apart.
            state[_TIES, lane] += bend / 2 if drawn else 0.0
            member[own, _BEND, lane] += bend
            member[own, _SQUARE, lane] += slope * slope
            member[own, _ALONG, lane] += slope * row_place[row]


@vector_part
def _likeness(shared: float, seen: float, moved: float) -> float:
    """The correlation between two repeats' slopes.

    `shared` is the correlation of their values. Over a value's variance, `seen` is what a ranking
    reveals, and `moved` is what the changes of place add. What is not seen makes the slope a step
    function of the values, with about the correlation of the steps in a coin's toss.
    """
    steps = 1 - math.sqrt(abs(1 - (shared / (1 + moved)) ** 2))
    return seen * shared + (1 - seen) * steps * math.sqrt(steps)


@vector_part
def _product_shares(shared: float, seen: float, moved: float) -> tuple[float, float]:
    """How the product of the repeats' slopes counts for the variances of the noise and the view.

    Each repeat speaks of the total error, and the product of the share in common. The product's
    mean is 0 only as far as `_likeness` is exact, so it counts only where that share is small and
    places matter little. The reversals between repeats take over from it.
    """
    trust = 1 / (1 + 4 * (1 - seen) * moved) ** 2
    return -shared * trust, (1 - shared) * trust


@vector_part
def close_bundle(
    members: tuple[int, int],
    member_entry: Array,
    member_rows: Array,
    said: Array,
    state: Array,
    prior: Array,
    view: Array,
    member: Array,
) -> None:
    """Pass the bundle's evidence to the views, and add its slopes in the traits.

    Repeats share their view, so their slopes are averaged, and the average is weighted by how
    much less it varies than one of them. Passing messages between repeats instead would count a
    steady judge's identical answers as new evidence.
    """
    first, size = np.uint64(members[0]), members[1] - members[0]
    # A ranking cannot reveal a shift of all its values.
    visible = size / (size - 1 + 1e-9)
    for lane in range(view.shape[2]):
        noise_slope, bias_slope, pull_slope, all_kept = 0.0, 0.0, 0.0, 0.0
        total, passed, repeats, along, spread = 0.0, 0.0, 0.0, 0.0, 0.0
        for index in range(first, np.uint64(members[1])):
            entry, own = np.uint64(member_entry[index]), index - first
            count, place = float(np.float64(member_rows[index, 0])), member_rows[index, 1]
            slope, bend = member[own, _SLOPE, lane], member[own, _BEND, lane]
            variance = member[own, _VARIANCE, lane]
            square, kept = member[own, _SQUARE, lane], (variance * prior[entry, 0, lane]) ** 2
            along += member[own, _ALONG, lane]
            spread += variance + state[NOISE, lane]
            all_kept += kept
            total += (square - bend) / 2
            passed += kept * (square - bend) / 2
            weight = 1.0
            if count > 1:
                precision, pull = member[own, _PRECISION, lane], state[PULL, lane]
                shared, seen = variance * precision, min(visible * bend / count / precision, 1.0)
                moved = pull * pull * member_rows[index, 2] * count / (count - 1) * precision
                alike = _likeness(shared, seen, moved)
                pull_slope += (member[own, _ALONG, lane] - slope * place) / (
                    1 - min(alike, _MOST_ALIKE)
                )
                weight = 1 / (1 + (count - 1) * alike)
                slope, bend, square = slope * weight, bend * weight, square * weight
                product = (slope * slope - square) / 2
                in_noise, in_view = _product_shares(shared, seen, moved)
                noise_slope += in_noise * product
                bias_slope += kept * (in_view - 1) * product
            repeats += 1 / weight
            # The views' slopes will bring this part again.
            bias_slope -= kept * (square - bend) / 2
            pull_slope += slope * place
            gain = 1 / max(1 - variance * bend, 1e-9)
            sent = (
                np.float32(bend * gain),
                np.float32((slope + member[own, _MEAN, lane] * bend) * gain),
            )
            said[index, 0, lane], said[index, 1, lane] = sent
            view[entry, 0, lane] += sent[0]
            view[entry, 1, lane] += sent[1]
        # One weight for all members, so that the sum still cannot see a change of scale.
        ties, weight = state[_TIES, lane], size / repeats
        # What the repeats add to the slope in the pull is blind to that change as well.
        blind = state[PULL, lane] * (weight * along - pull_slope) / spread / 2
        state[NOISE_SLOPE, lane] += noise_slope + weight * (total + ties) + blind * size
        state[BIAS_SLOPE, lane] += (
            bias_slope + weight * (passed + ties * all_kept / size) + blind * all_kept
        )
        state[PULL_SLOPE, lane] += pull_slope
