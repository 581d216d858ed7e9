"""Expectation propagation (EP) for the values behind each ranking.

A ranking is a tree of constraints `upper > lower` on independent normal values. A Gaussian is held
as its precision and its shift, which is the precision times the mean.

Messages are about standardised values, so they keep up when a judge's error or the locations move.
A node's columns are its precision and shift, its prior precision and mean, scratch, and prior sd.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejudge._runtime.compile import inner_part, kernel

Array = NDArray[Any]

_LOWEST, _HIGHEST, _STEPS = -30.0, 8.0, 64.0
# Sweeps stop when the values' squared moves add up to less than this, in prior variances.
_SETTLED, _MOST_SWEEPS = 0.05, 50
_MOST_ALTERNATED = 12


def _tail_table() -> Array:
    z = np.arange(_LOWEST * _STEPS, _HIGHEST * _STEPS + 2) / _STEPS
    mass = np.array([math.erfc(-value / math.sqrt(2)) / 2 for value in z])
    slope = np.exp(-z * z / 2) / math.sqrt(2 * math.pi) / mass
    return np.column_stack([slope, slope * (slope + z)])


_TAIL = _tail_table()


@inner_part
def normal_tail(z: float) -> tuple[float, float]:
    """The first derivative of log Phi(z), and minus the second, to about five decimals."""
    if z < _LOWEST:
        small = 1 / (z * z)
        return -z * (1 + small * (1 - 2 * small)), 1 - small * (1 - 6 * small)
    place = ((z if z < _HIGHEST else _HIGHEST) - _LOWEST) * _STEPS
    index = np.uint64(place)
    after, rest = index + np.uint64(1), place - index
    return (
        _TAIL[index, 0] + rest * (_TAIL[after, 0] - _TAIL[index, 0]),
        _TAIL[index, 1] + rest * (_TAIL[after, 1] - _TAIL[index, 1]),
    )


@kernel
def update_sites(
    start: Array,
    link_start: Array,
    cuts: Array,
    links: Array,
    messages: Array,
    row_cavity: Array,
    place: Array,
    cavity: Array,
    judge: Array,
    node: Array,
    site: Array,
    evidence: Array,
) -> None:
    """Fit each ranking against the cavities of its items.

    cavity: the mean and variance of locations; `row_cavity` says which belongs to each row.
    judge: by ranking: the error's variance, the position bias, the factor on the sites' curvature
        and their weight.
    site: filled by row: the weighted precision and shift of what the row says of its location.
    evidence: filled by ranking: the score and Fisher information of the log error, and then of the
        position bias; last, the score of the log of the width of the cuts' prior.
    """
    for ranking in range(len(start) - 1):
        first, size = start[ranking], start[ranking + 1] - start[ranking]
        error, position = judge[0, ranking], judge[1, ranking]
        nodes = size + cuts[ranking]
        for i in range(nodes):
            # A cut between two tiers is like one more item, of which nothing is known.
            mean, variance = 0.0, 1.0
            if i < size:
                at = row_cavity[first + i]
                mean, variance = cavity[0, at] + position * place[first + i], cavity[1, at]
            node[i, 0], node[i, 1], node[i, 5] = 1.0, 0.0, math.sqrt(variance + error)
            node[i, 2], node[i, 3] = 1 / (variance + error), mean
        _propagate(link_start[ranking], link_start[ranking + 1], size, links, messages, node)
        _read_off(
            ranking, first, size, nodes, row_cavity, place, cavity, judge, node, site, evidence
        )


@inner_part
def _propagate(first: int, end: int, size: int, links: Array, messages: Array, node: Array) -> None:
    """From each node's prior, leave its score, its curvature and the score of its variance."""
    if size == 2 and end > first:
        # Two opposite links stand for a draw, which is half a win for each side.
        share, scale = 1 / (end - first), 1 / math.sqrt(1 / node[0, 2] + 1 / node[1, 2])
        score = curvature = square = 0.0
        for link in range(first, end):
            sign = 1.0 - 2.0 * links[link, 0]
            slope, information = normal_tail(sign * (node[0, 3] - node[1, 3]) * scale)
            score += share * sign * slope * scale
            curvature += share * information * scale * scale
            square += share * (slope * slope - information) * scale * scale
        node[0, 0], node[0, 1], node[0, 4] = score, curvature, square
        node[1, 0], node[1, 1], node[1, 4] = -score, curvature, square
        return
    nodes = end - first + 1 if end > first else size
    for link in range(first, end):
        for side in range(2):
            node[links[link, side], 0] += messages[link, 2 * side]
            node[links[link, side], 1] += messages[link, 2 * side + 1]
    for _ in range(_MOST_SWEEPS):
        for i in range(nodes):
            node[i, 4] = node[i, 1] / node[i, 0]
        _sweep(first, end, links, messages, node)
        moved = 0.0
        for i in range(nodes):
            move = node[i, 1] / node[i, 0] - node[i, 4]
            moved += move * move
        if moved < _SETTLED:
            break
    for i in range(nodes):
        variance, precision = 1 / node[i, 0], node[i, 2]
        score, curvature = (
            node[i, 1] * variance * node[i, 5] * precision,
            (1 - variance) * precision,
        )
        node[i, 0], node[i, 1], node[i, 4] = score, curvature, score * score - curvature


@inner_part
def _sweep(first: int, end: int, links: Array, messages: Array, node: Array) -> None:
    """Update each link's messages and its two nodes, down the ranking and back up.

    A short ranking takes the even links and then the odd ones, twice. Those share no node, so the
    processor works on several at once.
    """
    count = end - first
    for step in range(2 * count - 1):
        link = end - 1 - abs(count - 1 - step)
        if count <= _MOST_ALTERNATED:
            turn = 2 * (step if step < count else step - count)
            link = first + (turn if turn < count else (turn - count) | 1)
        high, low = links[link, 0], links[link, 1]
        high_precision, high_shift = (
            node[high, 0] - messages[link, 0],
            node[high, 1] - messages[link, 1],
        )
        low_precision, low_shift = (
            node[low, 0] - messages[link, 2],
            node[low, 1] - messages[link, 3],
        )
        high_variance, low_variance = 1 / high_precision, 1 / low_precision
        high_mean, low_mean = high_shift * high_variance, low_shift * low_variance
        high_sd, low_sd = node[high, 5], node[low, 5]
        scale = 1 / math.sqrt(high_variance * high_sd * high_sd + low_variance * low_sd * low_sd)
        gap = node[high, 3] - node[low, 3] + high_mean * high_sd - low_mean * low_sd
        slope, information = normal_tail(gap * scale)
        high_sd, low_sd = high_sd * scale, low_sd * scale
        high_curvature, low_curvature = (
            information * high_sd * high_sd,
            information * low_sd * low_sd,
        )
        high_gain, low_gain = (
            1 / (1 - high_variance * high_curvature),
            1 / (1 - low_variance * low_curvature),
        )
        messages[link, 0] = high_curvature * high_gain
        messages[link, 1] = (high_mean * high_curvature + slope * high_sd) * high_gain
        messages[link, 2] = low_curvature * low_gain
        messages[link, 3] = (low_mean * low_curvature - slope * low_sd) * low_gain
        # The nodes add the messages as stored, so that later subtractions are exact.
        node[high, 0], node[high, 1] = (
            high_precision + messages[link, 0],
            high_shift + messages[link, 1],
        )
        node[low, 0], node[low, 1] = (
            low_precision + messages[link, 2],
            low_shift + messages[link, 3],
        )


@inner_part
def _read_off(
    ranking: int,
    first: int,
    size: int,
    nodes: int,
    row_cavity: Array,
    place: Array,
    cavity: Array,
    judge: Array,
    node: Array,
    site: Array,
    evidence: Array,
) -> None:
    error, factor, weight = judge[0, ranking], judge[2, ranking], judge[3, ranking]
    error_score = position_score = position_information = 0.0
    seen = precision = total = squares = 0.0
    cut_score = 0.0
    for i in range(size, nodes):
        cut_score += node[i, 4]
    for i in range(size):
        row, score, curvature = first + i, node[i, 0], node[i, 1]
        mean, variance = cavity[0, row_cavity[row]], cavity[1, row_cavity[row]]
        # No ranking says more than the value itself would.
        raised = curvature * factor if curvature * factor < node[i, 2] else node[i, 2]
        gain = weight / (1 - variance * raised)
        site[0, row], site[1, row] = raised * gain, (score + mean * raised) * gain
        error_score += node[i, 4]
        position_score += score * place[row]
        position_information += curvature * place[row] * place[row]
        seen += curvature
        precision += node[i, 2]
        total += mean
        squares += mean * mean
    gaps = size - 1.0 if size > 1 else 1.0
    spread, precision = (squares - total * total / size) / gaps, precision / size
    # A ranking cannot see its own scale. That costs a pair nothing, and bounds a long list's
    # information at that of a correlation.
    unseen = 1 + spread * precision * (gaps - 1) / (2 * gaps)
    evidence[0, ranking] = (error_score + cut_score) * error
    evidence[1, ranking] = (error * precision) ** 2 * seen * spread / unseen
    evidence[2, ranking] = position_score
    evidence[3, ranking] = position_information * size / gaps
    evidence[4, ranking] = cut_score * weight
