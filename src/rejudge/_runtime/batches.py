"""Cutting a sequence of jobs into tasks, or into calls that a kernel ends quickly."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

# A kernel cannot be interrupted, and takes well under a second for this many simple steps.
STEPS_PER_CALL = 20_000_000


def batches(work: ArrayLike, size: float = STEPS_PER_CALL) -> list[slice]:
    """Runs of consecutive jobs that each hold about `size` of the work, given each job's."""
    batch = np.cumsum(work) // size
    if not len(batch):
        return []
    cuts = np.flatnonzero(batch[1:] != batch[:-1]) + 1
    return [slice(begin, end) for begin, end in pairwise([0, *cuts.tolist(), len(batch)])]
