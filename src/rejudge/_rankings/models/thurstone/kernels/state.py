"""What the moves read, and what they change.

A ranking is the order, highest first, of one *sample* for each of its items. A sample is normal
about its item's *location*, with the *sigma* of its *unit*: a judge, or in the unlinked variant a
ranking. A *tier* is a run of rows whose order among themselves is unknown.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rejudge._data.arrays import Floats, Indices

Draws: TypeAlias = NDArray[np.float32]

# The paper's prior on sigma is a gamma with this shape and this rate, so its mean is 1.
SIGMA_SHAPE = 3.0
# The paper's flat prior on locations has no posterior once every judge puts one item first, and a
# wide one is too sure of close items. So they are normal about zero, with a precision, the
# *closeness*, whose prior is a gamma with this shape and this rate.
CLOSENESS_SHAPE = 2.0


class SamplerInput(NamedTuple):
    """One question's rankings. Each `_start` holds offsets, and at last the total."""

    unit_start: Indices  # by unit: its first ranking
    start: Indices  # by ranking: its first row
    first_tier: Indices  # by ranking
    share: Floats  # by ranking: its precision as a share of its unit's
    tier_start: Indices  # by tier: its first row
    item: Indices  # by row
    ranking: Indices  # by row
    tier: Indices  # by row
    item_start: Indices  # by item: its first entry in `item_rows`
    item_rows: Indices
    group: Indices  # by item: the first item of those it was compared with


class ChainState(NamedTuple):
    """One chain."""

    generator: Generator
    location: Floats  # by item
    closeness: Floats  # one value
    sample: Floats  # by row
    sigma: Floats  # by unit
    precision: Floats  # by ranking: `share` / sigma^2
    order: Indices  # the items, roughly from first to last; any order is valid, a good one is fast
    spare: Floats  # scratch: five rows, each as long as the rankings or the items
    spare_rows: Floats  # scratch, by row
    spare_indices: Indices  # scratch, by ranking
