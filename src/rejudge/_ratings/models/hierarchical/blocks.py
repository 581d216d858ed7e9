"""Blocks of units. Each keeps its cells between rounds, and exchanges only summaries."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.models.hierarchical import priors
from rejudge._ratings.models.hierarchical.kernels import sweep as columns
from rejudge._runtime.batches import batches

# A block is large beside its summary. Its size does not follow the number of threads, so that sums
# are always added in the same order.
CELLS_PER_BLOCK, CELLS_PER_JUDGE = 125_000, 5


@dataclass(frozen=True, eq=False)
class Message:
    """What a block needs for a round: its own judges' parameters, and the units' prior."""

    judges: Floats
    prior_mean: Floats
    prior_variance: float


@dataclass(frozen=True, eq=False)
class RatingSummary:
    """What it sends back: sums by judge and by system, and how far its units moved."""

    judges: Floats
    systems: Floats
    moved: float


@dataclass(frozen=True, eq=False)
class RatingBlock:
    """`members` are its judges, whom `judge` numbers from 0."""

    members: Ints | slice
    start: Ints
    system: Ints
    offset: Floats
    judge: Ints
    rating: Floats
    share: Floats
    vote: Floats
    family: Ints
    cells: Floats
    units: Floats

    @classmethod
    def cut(
        cls,
        cells: RatedCells,
        system: Ints,
        offset: Floats,
        family: Ints,
        vote: Floats,
        usual: Floats,
    ) -> list[Self]:
        """Every unit starts at its median. `vote` and `usual` are by cell."""
        blocks, size = [], max(CELLS_PER_BLOCK, CELLS_PER_JUDGE * cells.judges)
        shared = np.bincount(family) > 1
        related = np.where(shared, np.cumsum(shared) - 1, -1).astype(np.int32)[family]
        count = -(-len(cells.judge) // size)
        for units in batches(cells.size, len(cells.judge) // count + 1):
            own = slice(cells.start[units.start], cells.start[units.stop])
            present = np.bincount(cells.judge[own], minlength=cells.judges) > 0
            present |= 2 * present.sum() > cells.judges
            state, results = np.zeros((own.stop - own.start, 3)), np.zeros((len(system[units]), 5))
            state[:, columns.REGRESSOR] = cells.median[cells.unit[own]].clip(-1e3, 1e3)
            state[:, columns.USUAL], results[:, columns.MEAN] = usual[own], cells.median[units]
            blocks.append(
                cls(
                    members=slice(None) if present.all() else np.flatnonzero(present),
                    start=cells.start[units.start : units.stop + 1] - own.start,
                    system=system[units].astype(np.int32),
                    offset=offset[units].copy(),
                    judge=(np.cumsum(present, dtype=np.int32) - 1)[cells.judge[own]],
                    rating=cells.mean[own].copy(),
                    share=1 / cells.count[own],
                    vote=vote[own].copy(),
                    family=related[cells.judge[own]],
                    cells=state,
                    units=results,
                )
            )
        return blocks

    def sweep(self, message: Message) -> RatingSummary:
        """One round, which changes this block's `cells` and `units`."""
        count = len(message.judges)
        judges, systems = np.zeros((count, 9)), np.zeros((len(message.prior_mean), 4))
        moved = columns.sweep(
            self.start,
            self.system,
            self.offset,
            self.judge,
            self.rating,
            self.share,
            self.vote,
            self.family,
            message.judges,
            message.prior_mean,
            message.prior_variance,
            priors.WILD,
            self.cells,
            self.units,
            judges,
            systems,
            np.zeros((self.family.max() + 1, 2)),
            np.zeros((np.diff(self.start).max(), 6)),
        )
        return RatingSummary(judges, systems, moved)

    def results(self) -> tuple[Floats, Floats]:
        """The units' results, and the cells' weights as usual answers."""
        return self.units, self.cells[:, columns.USUAL].copy()
