"""Blocks of units. Each keeps its cells between rounds, and exchanges only summaries."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._ratings.cells import Cells
from rejudge._ratings.models.hierarchical import priors
from rejudge._ratings.models.hierarchical.kernels import sweep as columns
from rejudge._runtime.batches import batches

# Fixed, so that sums are added in the same order on any number of threads.
CELLS_PER_BLOCK = 125_000


@dataclass(frozen=True, eq=False)
class Message:
    """What a block needs for a round: its own judges' parameters, and the units' prior."""

    judges: Floats
    prior_mean: Floats
    prior_variance: float


@dataclass(frozen=True, eq=False)
class Summary:
    """What it sends back: sums by judge and by system, and how far its units moved."""

    judges: Floats
    systems: Floats
    moved: float


@dataclass(frozen=True, eq=False)
class Block:
    """`members` are its judges, whom `judge` and `family` number from 0."""

    members: Ints
    start: Ints
    system: Ints
    judge: Ints
    rating: Floats
    share: Floats
    vote: Floats
    family: Ints
    cells: Floats
    units: Floats

    @classmethod
    def cut(
        cls, cells: Cells, system: Ints, family: Ints, vote: Floats, usual: Floats
    ) -> list[Self]:
        """Every unit starts at its median. `vote` and `usual` are by cell."""
        blocks = []
        for units in batches(cells.size, CELLS_PER_BLOCK):
            own = slice(cells.start[units.start], cells.start[units.stop])
            present = np.bincount(cells.judge[own], minlength=cells.judges) > 0
            state, results = np.zeros((own.stop - own.start, 3)), np.zeros((len(system[units]), 5))
            state[:, columns.REGRESSOR] = cells.median[cells.unit[own]].clip(-1e3, 1e3)
            state[:, columns.USUAL], results[:, columns.MEAN] = usual[own], cells.median[units]
            blocks.append(
                cls(
                    members=np.flatnonzero(present),
                    start=cells.start[units.start : units.stop + 1] - own.start,
                    system=system[units].astype(np.int32),
                    judge=(np.cumsum(present, dtype=np.int32) - 1)[cells.judge[own]],
                    rating=cells.mean[own].copy(),
                    share=1 / cells.count[own],
                    vote=vote[own].copy(),
                    family=np.unique(family[present], return_inverse=True)[1].astype(np.int32),
                    cells=state,
                    units=results,
                )
            )
        return blocks

    def sweep(self, message: Message) -> Summary:
        """One round, which changes this block's `cells` and `units`."""
        count = len(self.members)
        judges, systems = np.zeros((count, 9)), np.zeros((len(message.prior_mean), 4))
        moved = columns.sweep(
            *(self.start, self.system, self.judge, self.rating, self.share, self.vote, self.family),
            message.judges,
            message.prior_mean,
            message.prior_variance,
            priors.WILD,
            *(self.cells, self.units, judges, systems),
            np.zeros((count, 2)),
            np.zeros((count, 4)),
        )
        return Summary(judges, systems, moved)
