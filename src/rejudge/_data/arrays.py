"""Array types, and ragged arrays: flat values with the offset at which each group starts."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]
# Unsigned, which spares every lookup in a kernel a test for a negative index.
Indices: TypeAlias = NDArray[np.uint32]


def offsets(sizes: Ints) -> Ints:
    """Where each group starts, and at last the total."""
    start = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.cumsum(sizes, out=start[1:])
    return start


def owners(start: Ints) -> Ints:
    """The group of each flat value."""
    return np.repeat(np.arange(len(start) - 1, dtype=np.int32), np.diff(start))


def run_starts(*keys: NDArray[Any]) -> Ints:
    """Offsets of the runs in which all of the keys stay the same."""
    new = np.zeros(len(keys[0]) + 1, dtype=np.bool_)
    new[[0, -1]] = True
    for key in keys:
        new[1:-1] |= key[1:] != key[:-1]
    return np.flatnonzero(new)


def positions(start: Ints) -> Ints:
    """Each flat value's place in its group, from 0."""
    place: Ints = np.arange(start[-1]) - np.repeat(start[:-1], np.diff(start))
    return place


def take_groups(start: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """The offsets and the flat indices that keep only these groups, in this order."""
    sizes = start[groups + 1] - start[groups]
    kept = offsets(sizes)
    return kept, np.arange(kept[-1]) + np.repeat(start[groups] - kept[:-1], sizes)
