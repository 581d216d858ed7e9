"""Runs of cells that are fitted apart from each other, on threads or on a cluster."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._rankings.models.hierarchical.kernels.cells import Cells, make_scratch, update_cells
from rejudge._rankings.models.hierarchical.kernels.matrices import floored_roots
from rejudge._rankings.models.hierarchical.layout import Layout
from rejudge._rankings.models.hierarchical.pooling import Quadratics, sum_by, times
from rejudge._rankings.models.hierarchical.reversals import Reversals
from rejudge._rankings.models.hierarchical.traits import Traits
from rejudge._runtime.tasks import checkpoint, run_tasks

_ROW_LANES_PER_BLOCK = 200_000


class Beliefs(NamedTuple):
    """What the rest of the data says: of the locations by entry, and of the traits by cell."""

    mean: Floats
    variance: Floats
    trait_mean: Floats
    trait_covariance: Floats


class Evidence(NamedTuple):
    """What the cells say. `site` is as in `update_cells`; the rest is at the traits' mean."""

    site: Floats
    slope: Floats
    precision: Floats


@dataclass(frozen=True, eq=False)
class _Block:
    """Its indices count from its own start. It keeps its messages between rounds."""

    cell_range: slice
    entry_range: slice
    cells: Cells
    traits: Traits
    shuffled: Bools
    reversals: Reversals | None
    messages: Floats
    said: Floats


class Blocks:
    """All cells. Where the blocks are cut depends on the data alone."""

    def __init__(self, layout: Layout, traits: Traits) -> None:
        work = layout.cell_row_start * traits.lanes
        cuts = np.searchsorted(work, np.arange(0, work[-1], _ROW_LANES_PER_BLOCK))
        edges = np.unique(np.append(cuts, len(work) - 1)).tolist()
        self._blocks = [_cut(layout, traits, first, end) for first, end in pairwise(edges)]

    def update(self, beliefs: Beliefs, sweeps: int) -> Evidence:
        """Fit every cell to the beliefs."""
        tasks = [(block, _part(beliefs, block), sweeps) for block in self._blocks]
        messages, said, evidence = zip(*run_tasks(_update, tasks, label="Fitting"), strict=True)
        self._blocks = [
            replace(block, messages=one, said=other)
            for block, one, other in zip(self._blocks, messages, said, strict=True)
        ]
        site, slope, precision = zip(*evidence, strict=True)
        return Evidence(np.hstack(site), np.concatenate(slope), np.concatenate(precision))


def _part(beliefs: Beliefs, block: _Block) -> Beliefs:
    entries, cells = block.entry_range, block.cell_range
    return Beliefs(
        beliefs.mean[entries],
        beliefs.variance[entries],
        beliefs.trait_mean[cells],
        beliefs.trait_covariance[cells],
    )


def _update(task: tuple[_Block, Beliefs, int]) -> tuple[Floats, Floats, Evidence]:
    """The block's new messages and its evidence."""
    block, beliefs, sweeps = task
    traits, points = block.traits, block.traits.points
    unroot = floored_roots(beliefs.trait_covariance, 1e-12)[2]
    steps = np.dot((beliefs.trait_covariance @ unroot).reshape(-1, traits.count), points)
    values = beliefs.trait_mean[:, :, None] + steps.reshape(-1, *points.shape)
    lanes = traits.expand(values)
    messages, said = block.messages.copy(), block.said.copy()
    slopes, site = np.empty_like(lanes), np.empty((3, len(beliefs.mean)))
    cells = Cells(*map(_writable, block.cells))
    mean, variance = _writable(beliefs.mean), _writable(beliefs.variance)
    scratch = make_scratch(cells, traits.lanes)
    update_cells(cells, scratch, sweeps, mean, variance, lanes, messages, said, slopes, site)
    slopes[~block.shuffled, 2] = 0
    slopes = traits.contract(lanes, slopes)
    # By Stein's identity, a function's mean gradient is its covariance with the points.
    gradient = np.dot(slopes.reshape(-1, traits.lanes), points.T / traits.lanes)
    curvature = gradient.reshape(unroot.shape) @ unroot
    slope, precision = slopes.mean(axis=2), -(curvature + curvature.swapaxes(1, 2)) / 2
    if traits.position:
        # These are 0 on average at the answer, and far from it they send the errors astray.
        precision[:, -1, :-1] = precision[:, :-1, -1] = 0
    if block.reversals is not None:
        # A cell's own answers must not also set the pull against which they are counted.
        others = beliefs.trait_mean - times(beliefs.trait_covariance, slope)
        values[:, -1] = others[:, -1:]
        pull = traits.expand(values)[:, 2]
        counted = _counted(block.reversals, beliefs, lanes, pull, unroot, points)
        slope, precision = slope + counted.shift, precision + counted.precision
    return messages, said, Evidence(site, slope, precision)


def _counted(
    reversals: Reversals,
    beliefs: Beliefs,
    lanes: Floats,
    pull: Floats,
    unroot: Floats,
    points: Floats,
) -> Quadratics:
    """By cell: the log likelihood of its reversals, as a function of the step from the mean."""
    odds, slope, information = reversals.evidence(beliefs.mean, beliefs.variance, lanes, pull)
    gradient = times(unroot[reversals.cell], np.dot(odds, points.T / points.shape[1]))
    precision = information[:, None, None] * gradient[:, :, None] * gradient[:, None, :]
    parts = precision, slope[:, None] * gradient
    return Quadratics(*(sum_by(reversals.cell, part, len(lanes)) for part in parts))


def _writable(array: Floats) -> Floats:
    # Arrays from a cluster may be read-only, for which the kernel would be compiled again.
    return np.require(array, requirements=["C", "W", "A"])


def _cut(layout: Layout, traits: Traits, first: int, end: int) -> _Block:
    checkpoint()
    whole, cell = layout.cells, slice(first, end)
    bundle_start, bundle = _within(whole.bundle_start, cell)
    entry_start, entry = _within(whole.entry_start, cell)
    ranking_start, ranking = _within(whole.ranking_start, bundle)
    member_start, member = _within(whole.member_start, bundle)
    row_start, row = _within(whole.row_start, ranking)
    link_start, link = _within(whole.link_start, ranking)
    cells = Cells(
        bundle_start=bundle_start,
        entry_start=entry_start,
        ranking_start=ranking_start,
        member_start=member_start,
        row_start=row_start,
        link_start=link_start,
        nodes=whole.nodes[ranking],
        member_entry=whole.member_entry[member],
        member_rows=whole.member_rows[member],
        row_member=whole.row_member[row],
        row_place=whole.row_place[row],
        upper=whole.upper[link],
        lower=whole.lower[link],
        width=whole.width[link],
    )
    repeated = np.flatnonzero(layout.repeated_bundles[bundle])
    return _Block(
        cell_range=cell,
        entry_range=entry,
        cells=cells,
        traits=traits,
        shuffled=layout.shuffled[cell],
        reversals=Reversals.of(cells, layout.row_rank[row], repeated) if len(repeated) else None,
        messages=np.zeros((len(cells.upper), 4, traits.lanes), dtype=np.float32),
        said=np.zeros((len(cells.member_entry), 2, traits.lanes), dtype=np.float32),
    )


def _within(start: Ints, groups: slice) -> tuple[Ints, slice]:
    """The offsets of some groups, counted from the first, and the flat values that they span."""
    kept = start[groups.start : groups.stop + 1]
    return kept - kept[0], slice(int(kept[0]), int(kept[-1]))
