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

from rejudge._kernels.compile import vector_kernel
from rejudge._kernels.hierarchical.chains import sweep_links
from rejudge._kernels.parts import vector_part

Array = NDArray[Any]

# Cuts and levels could lie anywhere among the values.
_EXTRA_PRECISION = 1e-3
# Two repeats are never taken as more alike than this.
_MOST_ALIKE = 0.995
# By lane: the traits in the cell's units, the inverse of that unit, and the traits' slopes.
_NOISE, _BIAS, _PULL, _UNIT, _ERROR, _TIES, _NOISE_SLOPE, _BIAS_SLOPE, _PULL_SLOPE = range(9)
# By member and lane: the view without this bundle, then sums over the member's rows.
_MEAN, _VARIANCE, _PRECISION, _SLOPE, _BEND, _SQUARE, _ALONG = range(7)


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
        lane=np.empty((9, lanes)),
        prior=np.empty((entries, 2, lanes)),
        view=np.empty((entries, 2, lanes)),
        member=np.empty((entries, 7, lanes)),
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
            _open_bundle(members, member_entry, said, state, view, member)
            for ranking in range(cells.ranking_start[bundle], cells.ranking_start[bundle + 1]):
                rows = cells.row_start[ranking], cells.row_start[ranking + 1]
                link, end_link = cells.link_start[ranking], cells.link_start[ranking + 1]
                _expect(
                    rows,
                    cells.nodes[ranking],
                    cells.row_member,
                    cells.row_place,
                    state,
                    member,
                    node,
                )
                sweep_links(
                    link,
                    end_link,
                    sweeps if end_link - link > 1 else 1,
                    cells.upper,
                    cells.lower,
                    cells.width,
                    messages,
                    state[_ERROR],
                    node,
                )
                drawn = end_link > link and cells.width[link] > 0
                _observe(
                    rows,
                    cells.nodes[ranking],
                    drawn,
                    cells.row_member,
                    cells.row_place,
                    state,
                    member,
                    node,
                )
            _close_bundle(
                members, member_entry, cells.member_rows, said, state, prior, view, member
            )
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
        state[_NOISE, lane], state[_BIAS, lane] = noise / total, bias / total
        state[_PULL, lane], state[_UNIT, lane] = pull * unit, unit
        state[_ERROR, lane] = (noise + bias) / total
        state[_NOISE_SLOPE, lane] = state[_BIAS_SLOPE, lane] = state[_PULL_SLOPE, lane] = 0.0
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
def _open_bundle(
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
            member[own, _PRECISION, lane] = 1 / (variance + state[_NOISE, lane])
            member[own, _SLOPE, lane] = member[own, _BEND, lane] = 0.0
            member[own, _SQUARE, lane] = member[own, _ALONG, lane] = 0.0


@vector_part
def _expect(
    rows: tuple[int, int],
    nodes: int,
    row_member: Array,
    row_place: Array,
    state: Array,
    member: Array,
    node: Array,
) -> None:
    """Set each node to what is expected of it before this bundle is seen."""
    first = np.uint64(rows[0])
    for lane in range(node.shape[2]):
        for row in range(first, np.uint64(rows[1])):
            own = np.uint64(row_member[row])
            precision = member[own, _PRECISION, lane]
            expected = member[own, _MEAN, lane] + row_place[row] * state[_PULL, lane]
            node[row - first, 0, lane], node[row - first, 1, lane] = precision, precision * expected
        for extra in range(rows[1] - rows[0], nodes):
            node[extra, 0, lane], node[extra, 1, lane] = _EXTRA_PRECISION, 0.0


@vector_part
def _observe(
    rows: tuple[int, int],
    nodes: int,
    drawn: bool,
    row_member: Array,
    row_place: Array,
    state: Array,
    member: Array,
    node: Array,
) -> None:
    """Add one ranking's slope and bend in the view of each of its members to the sums."""
    first = np.uint64(rows[0])
    for lane in range(node.shape[2]):
        # A cut could lie anywhere, so its integral grows with the values' spread for no reason.
        state[_TIES, lane] -= 0.0 if drawn else (nodes - rows[1] + rows[0]) / 2
        for row in range(first, np.uint64(rows[1])):
            own = np.uint64(row_member[row])
            precision, variance = member[own, _PRECISION, lane], 1 / node[row - first, 0, lane]
            expected = member[own, _MEAN, lane] + row_place[row] * state[_PULL, lane]
            slope = (node[row - first, 1, lane] * variance - expected) * precision
            member[own, _SLOPE, lane] += slope
            bend = abs(1 - precision * variance) * precision
            # A draw speaks against a judge only as far as the others tell the items apart.
            state[_TIES, lane] += bend / 2 if drawn else 0.0
            member[own, _BEND, lane] += bend
            member[own, _SQUARE, lane] += slope * slope
            member[own, _ALONG, lane] += slope * row_place[row]


@vector_part
def _likeness(shared: float, seen: float, steady: float) -> float:
    """The correlation between two repeats' slopes.

    `shared` is the correlation of their values, and `seen` the share of a value's variance that a
    ranking reveals. The rest of a slope is a step function of the values. Its correlation is close
    to that of the steps in a coin's toss, and falls if the places shown differ, to `steady`.
    """
    steps = 1 - math.sqrt(abs(1 - steady * steady))
    return seen * shared + (1 - seen) * steps * math.sqrt(steps)


@vector_part
def _close_bundle(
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
            count, place = np.float64(member_rows[index, 0]), member_rows[index, 1]
            slope, bend = member[own, _SLOPE, lane], member[own, _BEND, lane]
            variance = member[own, _VARIANCE, lane]
            square, kept = member[own, _SQUARE, lane], (variance * prior[entry, 0, lane]) ** 2
            along += member[own, _ALONG, lane]
            spread += variance + state[_NOISE, lane]
            all_kept += kept
            total += (square - bend) / 2
            passed += kept * (square - bend) / 2
            if count > 1:
                precision, pull = member[own, _PRECISION, lane], state[_PULL, lane]
                shared, seen = variance * precision, min(visible * bend / count / precision, 1.0)
                moved = pull * pull * member_rows[index, 2] * count / (count - 1)
                alike = _likeness(shared, seen, shared / (1 + moved * precision))
                pull_slope += (member[own, _ALONG, lane] - slope * place) / (
                    1 - min(alike, _MOST_ALIKE)
                )
                weight = 1 / (1 + (count - 1) * alike)
                slope, bend, square = slope * weight, bend * weight, square * weight
                # Each repeat speaks of the total error, and their product of the share in common.
                # The product's mean is 0 only as far as `alike` is exact, so it counts only where
                # that share is small. The reversals between repeats take over from it.
                product = (slope * slope - square) / 2
                trusted = product / (1 + 4 * (1 - seen) * moved * precision) ** 2
                noise_slope -= shared * trusted
                bias_slope += kept * ((1 - shared) * trusted - product)
                repeats += 1 / weight
            else:
                repeats += 1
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
        blind = state[_PULL, lane] * (weight * along - pull_slope) / spread / 2
        state[_NOISE_SLOPE, lane] += noise_slope + weight * (total + ties) + blind * size
        state[_BIAS_SLOPE, lane] += (
            bias_slope + weight * (passed + ties * all_kept / size) + blind * all_kept
        )
        state[_PULL_SLOPE, lane] += pull_slope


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
            precision, after, unit = prior[own, 0, lane], 1 / view[own, 0, lane], state[_UNIT, lane]
            slope = view[own, 1, lane] * after * precision - prior[own, 1, lane]
            bend = (1 - precision * after) * precision
            state[_BIAS_SLOPE, lane] += (slope * slope - bend) / 2
            mean_slope += slope * unit
            mean_bend += bend * unit * unit
            mean_square += slope * unit * slope * unit
        slope, bend = mean_slope / lanes, abs(mean_bend) / lanes
        gain = 1 / max(1 - variance[entry] * bend, 1e-9)
        site[0, entry], site[1, entry] = bend * gain, (slope + mean[entry] * bend) * gain
        site[2, entry] = mean_square / lanes - slope * slope
    for lane in range(lanes):
        unit = state[_UNIT, lane]
        slopes[cell, 0, lane] = state[_NOISE_SLOPE, lane] * unit * unit
        slopes[cell, 1, lane] = state[_BIAS_SLOPE, lane] * unit * unit
        slopes[cell, 2, lane] = state[_PULL_SLOPE, lane] * unit
