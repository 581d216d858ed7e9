"""Ranks and precedence in draws of scores. Arrays are shaped (items, draws)."""

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import kernel


@kernel
def count_items_ahead(scores: Floats, ahead: Ints) -> None:
    """Add each item's rank in each draw, from 0. On short lists this outruns a sort."""
    for item in range(len(scores)):
        for rival in range(item):
            for draw in range(scores.shape[1]):
                behind = np.int32(scores[rival, draw] >= scores[item, draw])
                ahead[item, draw] += behind
                ahead[rival, draw] += 1 - behind


@kernel
def summarise_ranks(ahead: Ints, tail: float, top: int, counts: Ints, summary: Floats) -> None:
    """By item: the lowest and highest rank with `tail` beyond each, then P(first) and P(top).

    `counts` is scratch: a zero for each item.
    """
    items, draws = ahead.shape
    for item in range(items):
        for draw in range(draws):
            counts[ahead[item, draw]] += 1
        summary[item, 2] = counts[0] / draws
        passed = 0
        for place in range(items):
            if passed <= tail * draws:
                summary[item, 0] = place + 1
            if draws - passed > tail * draws:
                summary[item, 1] = place + 1
            passed += counts[place]
            counts[place] = 0
            if place < top:
                summary[item, 3] = passed / draws


@kernel
def share_ahead(scores: Floats, first: Ints, second: Ints, share: Floats) -> None:
    """For each pair, the share of draws in which `first` has the higher score."""
    for pair in range(len(first)):
        one, other = scores[first[pair]], scores[second[pair]]
        net = np.int64(0)
        for draw in range(len(one)):
            net += np.int64(one[draw] > other[draw]) - np.int64(one[draw] < other[draw])
        share[pair] = 0.5 + 0.5 * net / len(one)
