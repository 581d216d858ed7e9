"""Expectation propagation within a *cell*: all the rankings of one judge on one question.

An *entry* is an item within a cell. The judge's view of it is its location plus the judge's bias;
a row's value is that view plus fresh noise and the pull of the place where it was shown.

A cell works in units in which its values have mean 0 and variance 1. Its stored messages then
stay nearly right while the locations and the judge's traits move.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rejudge._kernels.compile import vector_kernel
from rejudge._kernels.link_messages import sweep_links

Array = NDArray[Any]

# Cuts and levels could lie anywhere among the values.
_EXTRA_PRECISION = 1 / 25
_NOISE, _BIAS, _PULL = 0, 1, 2


class Cells(NamedTuple):
    """The rankings, grouped into cells, and their links."""

    ranking_start: Array  # int64, by cell
    entry_start: Array  # int64, by cell
    row_start: Array  # int64, by ranking
    link_start: Array  # int64, by ranking
    nodes: Array  # int32, by ranking
    row_entry: Array  # int32, from 0 within the cell
    row_place: Array  # float32: from 1/2 when shown first to -1/2 when shown last
    upper: Array  # int32, by link
    lower: Array  # int32
    width: Array  # float32


@vector_kernel
def update_cells(
    cells: Cells,
    first: int,
    end: int,
    sweeps: int,
    mean: Array,
    variance: Array,
    traits: Array,
    weights: Array,
    messages: Array,
    evidence: Array,
    site: Array,
) -> None:
    """Update the cells from `first` to `end`.

    mean, variance: by entry, what everyone else says of its location.
    traits: by cell, the noise variance, the bias variance and the pull of position in each lane.
    weights: by lane, its probability.
    messages: by link and lane; read and written.
    evidence: set, by cell and lane, to the log probability of the cell's rankings.
    site: set, by entry, to the precision and the shift that the cell adds to its location, and
        to the variance over the lanes of its pull on that location.
    """
    ranking_start, entry_start, row_start, link_start, nodes = cells[:5]
    row_entry, row_place, upper, lower, width = cells[5:]
    lanes = len(weights)
    most_nodes, most_entries, most_rows = 0, 0, 0
    for cell in range(first, end):
        most_entries = max(most_entries, entry_start[cell + 1] - entry_start[cell])
        rows = row_start[ranking_start[cell + 1]] - row_start[ranking_start[cell]]
        most_rows = max(most_rows, rows)
    for ranking in range(ranking_start[first], ranking_start[end]):
        most_nodes = max(most_nodes, nodes[ranking])
    node, own = np.empty((most_nodes, 2, lanes)), np.empty((most_nodes, 2, lanes))
    view, prior = np.empty((most_entries, 2, lanes)), np.empty((most_entries, 2, lanes))
    said = np.empty((most_rows, 2, lanes))
    scaled, unit = np.empty((3, lanes)), np.empty(lanes)
    error, total = np.empty(lanes), np.empty(lanes)

    for cell in range(first, end):
        entry, entries = entry_start[cell], entry_start[cell + 1] - entry_start[cell]
        base = row_start[ranking_start[cell]]
        centre = _standardise(entry, entries, mean, variance, traits[cell], scaled, unit, prior)
        for lane in range(lanes):
            error[lane], total[lane] = scaled[_NOISE, lane] + scaled[_BIAS, lane], 0.0
            for index in range(entries):
                view[index, 0, lane] = prior[index, 0, lane]
                view[index, 1, lane] = prior[index, 1, lane]
        several = ranking_start[cell + 1] - ranking_start[cell] > 1
        # With several rankings, a first visit gathers what each of them said last time.
        for visit in range(0 if several else 1, 2):
            for ranking in range(ranking_start[cell], ranking_start[cell + 1]):
                row, size = row_start[ranking], row_start[ranking + 1] - row_start[ranking]
                link, end_link = link_start[ranking], link_start[ranking + 1]
                _gather(link, end_link, nodes[ranking], upper, lower, messages, node)
                if visit == 1:
                    if several:
                        _take_back(row, size, base, row_entry, said, view)
                    _add_priors(
                        row, size, nodes[ranking], row_entry, row_place, scaled, view, own, node
                    )
                    turns = sweeps if end_link - link > 1 else 1
                    sweep_links(
                        link, end_link, turns, upper, lower, width, messages, error, node, total
                    )
                    if nodes[ranking] > size:
                        _score_extras(
                            size, nodes[ranking], link, end_link, lower, width, error, node, total
                        )
                _report(
                    row,
                    size,
                    base,
                    visit == 1,
                    row_entry,
                    row_place,
                    scaled,
                    own,
                    node,
                    said,
                    view,
                    total,
                )
        _summarise(entry, entries, centre, mean, variance, weights, unit, prior, view, total, site)
        for lane in range(lanes):
            evidence[cell, lane] = total[lane]


@vector_kernel
def _standardise(
    entry: int,
    entries: int,
    mean: Array,
    variance: Array,
    traits: Array,
    scaled: Array,
    unit: Array,
    prior: Array,
) -> float:
    """Set the traits, the inverse unit and the views' priors in the cell's units; give its centre."""
    centre, square = 0.0, 0.0
    for index in range(entry, entry + entries):
        centre += mean[index]
        square += mean[index] ** 2 + variance[index]
    centre /= entries
    spread = max(square / entries - centre**2, 0.0)
    for lane in range(len(unit)):
        noise, bias, pull = traits[_NOISE, lane], traits[_BIAS, lane], traits[_PULL, lane]
        inverse = 1 / (spread + noise + bias + pull * pull / 12)
        unit[lane] = math.sqrt(inverse)
        scaled[_NOISE, lane], scaled[_BIAS, lane] = noise * inverse, bias * inverse
        scaled[_PULL, lane] = pull * unit[lane]
        for index in range(entries):
            precision = 1 / ((variance[entry + index] + bias) * inverse)
            prior[index, 0, lane] = precision
            prior[index, 1, lane] = precision * (mean[entry + index] - centre) * unit[lane]
    return centre


@vector_kernel
def _gather(
    first: int, end: int, nodes: int, upper: Array, lower: Array, messages: Array, node: Array
) -> None:
    """Set each node to the sum of its links' messages."""
    lanes = node.shape[2]
    flat = node.reshape(-1)
    for index in range(nodes * 2 * lanes):
        flat[index] = 0.0
    for link in range(np.uint64(first), np.uint64(end)):
        high, low = np.uint64(upper[link]), np.uint64(lower[link])
        for lane in range(lanes):
            node[high, 0, lane] += messages[link, 0, lane]
            node[high, 1, lane] += messages[link, 1, lane]
            node[low, 0, lane] += messages[link, 2, lane]
            node[low, 1, lane] += messages[link, 3, lane]


@vector_kernel
def _take_back(row: int, size: int, base: int, row_entry: Array, said: Array, view: Array) -> None:
    """Remove one ranking's evidence from the views."""
    for index in range(size):
        entry, place = np.uint64(row_entry[row + index]), np.uint64(row + index - base)
        for lane in range(view.shape[2]):
            view[entry, 0, lane] -= said[place, 0, lane]
            view[entry, 1, lane] -= said[place, 1, lane]


@vector_kernel
def _add_priors(
    row: int,
    size: int,
    nodes: int,
    row_entry: Array,
    row_place: Array,
    scaled: Array,
    view: Array,
    own: Array,
    node: Array,
) -> None:
    """Add to each node what is expected of it before this ranking is seen, and keep that in `own`."""
    for index in range(size):
        entry, place = np.uint64(row_entry[row + index]), row_place[row + index]
        for lane in range(view.shape[2]):
            gain = 1 / (1 + view[entry, 0, lane] * scaled[_NOISE, lane])
            precision = view[entry, 0, lane] * gain
            shift = view[entry, 1, lane] * gain + precision * place * scaled[_PULL, lane]
            own[index, 0, lane], own[index, 1, lane] = precision, shift
            node[index, 0, lane] += precision
            node[index, 1, lane] += shift
    for index in range(size, nodes):
        for lane in range(view.shape[2]):
            node[index, 0, lane] += _EXTRA_PRECISION


@vector_kernel
def _score_extras(
    size: int,
    nodes: int,
    first: int,
    end: int,
    lower: Array,
    width: Array,
    error: Array,
    node: Array,
    total: Array,
) -> None:
    """Add the evidence of the cuts and levels, which are integrated out."""
    levels, previous = 0, -1
    for link in range(first, end):
        if width[link] > 0 and lower[link] != previous:
            levels, previous = levels + 1, lower[link]
    for lane in range(len(total)):
        # A level's integral grows with the judge's error for no reason but its width.
        total[lane] -= levels * math.log(error[lane]) / 2
        for index in range(size, nodes):
            precision, shift = node[index, 0, lane], node[index, 1, lane]
            total[lane] += (shift * shift / precision - math.log(precision / _EXTRA_PRECISION)) / 2


@vector_kernel
def _report(
    row: int,
    size: int,
    base: int,
    swept: bool,
    row_entry: Array,
    row_place: Array,
    scaled: Array,
    own: Array,
    node: Array,
    said: Array,
    view: Array,
    total: Array,
) -> None:
    """Pass what the links say of each row through the noise, to the judge's view of its item."""
    for lane in range(len(total)):
        noise, terms, product = scaled[_NOISE, lane], 0.0, 1.0
        for index in range(size):
            entry, place = np.uint64(row_entry[row + index]), np.uint64(row + index - base)
            precision, shift = node[index, 0, lane], node[index, 1, lane]
            if swept:
                precision, shift = precision - own[index, 0, lane], shift - own[index, 1, lane]
            gain = 1 / (1 + precision * noise)
            pull = row_place[row + index] * scaled[_PULL, lane]
            sent_precision, sent_shift = precision * gain, (shift - precision * pull) * gain
            said[place, 0, lane], said[place, 1, lane] = sent_precision, sent_shift
            view[entry, 0, lane] += sent_precision
            view[entry, 1, lane] += sent_shift
            terms += gain * (shift * (shift * noise + 2 * pull) - precision * pull * pull)
            product *= gain
            if product < 1e-200:
                terms, product = terms + math.log(product), 1.0
        if swept:
            total[lane] += (terms + math.log(product)) / 2


@vector_kernel
def _summarise(
    entry: int,
    entries: int,
    centre: float,
    mean: Array,
    variance: Array,
    weights: Array,
    unit: Array,
    prior: Array,
    view: Array,
    total: Array,
    site: Array,
) -> None:
    """Finish the evidence, and match the mean and variance of each location over the lanes."""
    for lane in range(len(total)):
        terms, product = 0.0, 1.0
        for index in range(entries):
            before, after = 1 / prior[index, 0, lane], 1 / view[index, 0, lane]
            mean_before, mean_after = prior[index, 1, lane] * before, view[index, 1, lane] * after
            terms += view[index, 1, lane] * mean_after - prior[index, 1, lane] * mean_before
            kept = prior[index, 0, lane] * after
            product *= kept
            if product < 1e-200:
                terms, product = terms + math.log(product), 1.0
            # The slope and the negative curvature of the log evidence in the location's mean.
            gain = prior[index, 0, lane] * unit[lane]
            view[index, 0, lane] = (1 - kept) * gain * unit[lane]
            view[index, 1, lane] = (mean_after - mean_before) * gain
        total[lane] += (terms + math.log(product)) / 2
    for index in range(entries):
        bend, slope, square = 0.0, 0.0, 0.0
        for lane in range(len(total)):
            bend += weights[lane] * view[index, 0, lane]
            slope += weights[lane] * view[index, 1, lane]
            square += weights[lane] * view[index, 1, lane] ** 2
        bend = max(bend, 0.0)
        site[2, entry + index] = square - slope * slope
        gain = 1 / max(1 - variance[entry + index] * bend, 1e-9)
        site[0, entry + index] = bend * gain
        site[1, entry + index] = (slope + mean[entry + index] * bend) * gain
