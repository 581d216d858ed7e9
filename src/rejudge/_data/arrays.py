"""Array types, ragged arrays (flat values, and where each group starts), and sorting by keys."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]
# Unsigned, which spares every lookup in a kernel a test for a negative index.
Indices: TypeAlias = NDArray[np.uint32]
_BITS = 63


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


def sort_order(keys: Sequence[Ints]) -> Ints:
    """The stable order by the first key, then the next. No key may be negative.

    Keys and row numbers are packed into one integer, since sorting values is several times faster
    than `argsort`. Keys too wide for one integer take several passes, the last keys first.
    """
    size = len(keys[0])
    spare = max(size - 1, 1).bit_length()
    waiting = [(key, bits) for key in keys if (bits := int(key.max(initial=0)).bit_length())]
    order: Ints | None = None
    while waiting:
        packed, used = np.arange(size, dtype=np.int64), spare
        while waiting and used + waiting[-1][1] <= _BITS:
            key, bits = waiting.pop()
            packed |= np.left_shift(key if order is None else key.take(order), used, dtype=np.int64)
            used += bits
        if (packed[1:] < packed[:-1]).any():
            packed.sort()
        packed &= (1 << spare) - 1
        order = packed if order is None else order.take(packed)
    return np.arange(size) if order is None else order


def same_as_previous(keys: Sequence[Ints], order: Ints) -> Bools:
    """In this order, whether each row has the keys of the one before."""
    same = np.ones(len(order), dtype=np.bool_)
    same[:1] = False
    for key in keys:
        if key.any():
            ordered = key.take(order)
            same[1:] &= ordered[1:] == ordered[:-1]
    return same


def first_duplicate(first: Ints, second: Ints) -> tuple[int, int] | None:
    """The earliest row whose two keys have come before, and the row in which they did."""
    packed = np.multiply(first, int(second.max(initial=0)) + 1, dtype=np.int64)
    packed += second
    if _count_distinct(packed) == len(packed):
        return None
    order = sort_order([first, second])
    again = np.flatnonzero(same_as_previous([first, second], order))
    at = again[order[again].argmin()]
    return int(order[at]), int(order[at - 1])


def ordinals(values: Floats) -> Ints:
    """Whole numbers in the same order as these, with NaN last."""
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int32)
    if (whole == values).all() and whole.min(initial=0) >= 0:
        return whole
    return np.unique(values, return_inverse=True)[1].astype(np.int32)


def places_in_runs(*keys: NDArray[Any]) -> Ints:
    """Each row's place, from 0, among its neighbours with the same keys."""
    start = run_starts(*keys)
    if len(start) > len(keys[0]):
        return np.zeros(len(keys[0]), dtype=np.int32)
    return positions(start).astype(np.int32)


def _count_distinct(values: Ints) -> int:
    size = int(values.max(initial=0)) + 1
    if size > 8 * len(values):
        return len(run_starts(np.sort(values))) - 1
    is_used = np.zeros(size, dtype=np.bool_)
    is_used[values] = True
    return int(np.count_nonzero(is_used))


def group_means(group: Ints, values: NDArray[Any], groups: int) -> Floats:
    """Each group's mean, or NaN where it has no values."""
    with np.errstate(invalid="ignore"):
        means: Floats = np.bincount(group, values, groups) / np.bincount(group, minlength=groups)
    return means
