"""What one judge's rankings of one question, a *cell*, say of the items and of the judge.

An *entry* is an item within a cell. The judge's *view* of it is its location plus the judge's bias;
a row's value is that view plus fresh noise and the pull of the place where it was shown.
A *bundle* holds the rankings that repeat one task, and a *member* is an item within a bundle.

A *slope* is a derivative of the log evidence, and a *bend* the negative of its second derivative.
A cell works in units in which its values have mean 0 and variance 1. Its stored messages then
stay nearly right while the locations and the judge's traits move.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rejudge._rankings.models.hierarchical.kernels.bundles import (
    BIAS,
    BIAS_SLOPE,
    ERROR,
    NOISE,
    NOISE_SLOPE,
    PULL,
    PULL_SLOPE,
    STATES,
    SUMS,
    UNIT,
    close_bundle,
    expect,
    observe,
    open_bundle,
)
from rejudge._rankings.models.hierarchical.kernels.chains import sweep_links
from rejudge._runtime.compile import vector_kernel, vector_part

Array = NDArray[Any]


class Cells(NamedTuple):
    """Cells, their bundles, their rankings and their links. Each `*_start` holds int64 offsets."""

    bundle_start: Array  # by cell
    entry_start: Array  # by cell
    ranking_start: Array  # by bundle
    member_start: Array  # by bundle
    row_start: Array  # by ranking
    link_start: Array  # by ranking
    nodes: Array  # int32, by ranking
    member_entry: Array  # int32, from 0 within the cell
    member_rows: Array  # float32, by member: their number, and their places' mean and variance
    row_member: Array  # int32, from 0 within the bundle
    row_place: Array  # float32: from 1/2 when shown first to -1/2 when shown last
    upper: Array  # int32, by link
    lower: Array  # int32
    width: Array  # float32


class Scratch(NamedTuple):
    """Room for one cell's work."""

    lane: Array
    prior: Array
    view: Array
    member: Array
    node: Array


def make_scratch(cells: Cells, lanes: int) -> Scratch:
    """Enough room for the largest of these cells."""
    entries = int(np.diff(cells.entry_start).max())
    return Scratch(
        lane=np.empty((STATES, lanes)),
        prior=np.empty((entries, 2, lanes)),
        view=np.empty((entries, 2, lanes)),
        member=np.empty((entries, SUMS, lanes)),
        node=np.empty((int(cells.nodes.max()), 2, lanes)),
    )


@vector_kernel
def update_cells(
    cells: Cells,
    scratch: Scratch,
    sweeps: int,
    mean: Array,
    variance: Array,
    traits: Array,
    messages: Array,
    said: Array,
    slopes: Array,
    site: Array,
) -> None:
    """Update every cell, once for each of some equally likely settings of its traits.

    mean, variance: by entry, what everyone else says of its location.
    traits: by cell, the noise variance, the bias variance and the pull of position in each lane.
    messages, said: from each link to its nodes, and from each member to its view. Updated.
    slopes: set, by cell and lane, to the slope in each of `traits`.
    site: set, by entry, to the precision and the shift that the cell adds to its location, and
        to the variance over the lanes of its pull on that location.
    """
    state, prior, view, member, node = scratch
    member_entry, member_start = cells.member_entry, cells.member_start
    for cell in range(len(slopes)):
        entries = cells.entry_start[cell], cells.entry_start[cell + 1]
        first, end = cells.bundle_start[cell], cells.bundle_start[cell + 1]
        _standardise(cell, entries, mean, variance, traits, state, prior, view)
        _add_said((member_start[first], member_start[end]), member_entry, said, view)
        for bundle in range(first, end):
            members = member_start[bundle], member_start[bundle + 1]
            open_bundle(members, member_entry, said, state, view, member)
            for ranking in range(cells.ranking_start[bundle], cells.ranking_start[bundle + 1]):
                rows = cells.row_start[ranking], cells.row_start[ranking + 1]
                link, end_link = cells.link_start[ranking], cells.link_start[ranking + 1]
                answer = rows, cells.nodes[ranking], cells.row_member, cells.row_place
                expect(answer, state, member, node)
                sweep_links(
                    link,
                    end_link,
                    sweeps if end_link - link > 1 else 1,
                    cells.upper,
                    cells.lower,
                    cells.width,
                    messages,
                    state[ERROR],
                    node,
                )
                drawn = end_link > link and cells.width[link] > 0
                observe(answer, drawn, state, member, node)
            close_bundle(members, member_entry, cells.member_rows, said, state, prior, view, member)
        _summarise(cell, entries, mean, variance, state, prior, view, slopes, site)


@vector_part
def _standardise(
    cell: int,
    entries: tuple[int, int],
    mean: Array,
    variance: Array,
    traits: Array,
    state: Array,
    prior: Array,
    view: Array,
) -> None:
    """Set the traits and the views' priors in the cell's units."""
    first, end = np.uint64(entries[0]), np.uint64(entries[1])
    centre, square = 0.0, 0.0
    for entry in range(first, end):
        centre += mean[entry]
        square += mean[entry] * mean[entry] + variance[entry]
    centre /= entries[1] - entries[0]
    spread = abs(square / (entries[1] - entries[0]) - centre * centre)
    for lane in range(state.shape[1]):
        noise, bias, pull = traits[cell, 0, lane], traits[cell, 1, lane], traits[cell, 2, lane]
        total = spread + noise + bias + pull * pull / 12
        unit = 1 / math.sqrt(total)
        state[NOISE, lane], state[BIAS, lane] = noise / total, bias / total
        state[PULL, lane], state[UNIT, lane] = pull * unit, unit
        state[ERROR, lane] = (noise + bias) / total
        state[NOISE_SLOPE, lane] = state[BIAS_SLOPE, lane] = state[PULL_SLOPE, lane] = 0.0
        for entry in range(first, end):
            precision = total / (variance[entry] + bias)
            shift = precision * (mean[entry] - centre) * unit
            prior[entry - first, 0, lane] = view[entry - first, 0, lane] = precision
            prior[entry - first, 1, lane] = view[entry - first, 1, lane] = shift


@vector_part
def _add_said(members: tuple[int, int], member_entry: Array, said: Array, view: Array) -> None:
    """Add to the views what the bundles said of them last time."""
    for lane in range(view.shape[2]):
        for index in range(np.uint64(members[0]), np.uint64(members[1])):
            entry = np.uint64(member_entry[index])
            view[entry, 0, lane] += said[index, 0, lane]
            view[entry, 1, lane] += said[index, 1, lane]


@vector_part
def _summarise(
    cell: int,
    entries: tuple[int, int],
    mean: Array,
    variance: Array,
    state: Array,
    prior: Array,
    view: Array,
    slopes: Array,
    site: Array,
) -> None:
    """Pass the views' evidence through the bias to the locations, averaged over the lanes."""
    first, lanes = np.uint64(entries[0]), view.shape[2]
    for entry in range(first, np.uint64(entries[1])):
        own, mean_slope, mean_bend, mean_square = entry - first, 0.0, 0.0, 0.0
        for lane in range(lanes):
            precision, after, unit = prior[own, 0, lane], 1 / view[own, 0, lane], state[UNIT, lane]
            slope = view[own, 1, lane] * after * precision - prior[own, 1, lane]
            bend = (1 - precision * after) * precision
            state[BIAS_SLOPE, lane] += (slope * slope - bend) / 2
            mean_slope += slope * unit
            mean_bend += bend * unit * unit
            mean_square += slope * unit * slope * unit
        slope, bend = mean_slope / lanes, abs(mean_bend) / lanes
        gain = 1 / max(1 - variance[entry] * bend, 1e-9)
        site[0, entry], site[1, entry] = bend * gain, (slope + mean[entry] * bend) * gain
        site[2, entry] = mean_square / lanes - slope * slope
    for lane in range(lanes):
        unit = state[UNIT, lane]
        slopes[cell, 0, lane] = state[NOISE_SLOPE, lane] * unit * unit
        slopes[cell, 1, lane] = state[BIAS_SLOPE, lane] * unit * unit
        slopes[cell, 2, lane] = state[PULL_SLOPE, lane] * unit
