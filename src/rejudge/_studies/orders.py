"""Random orders that are fixed by a seed, so that they survive a restart."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random


def lot(*seed: object) -> bytes:
    """A key that sorts things at random, and keeps their order when others are added."""
    return hashlib.sha256("\0".join(map(str, seed)).encode()).digest()


def new_orders(names: Sequence[str], seed: str) -> Iterator[tuple[str, ...]]:
    """Endless shuffles. None comes again until all have come, and never twice running.

    A repeat in the same order could not tell a judge's opinion from their liking for a place.
    """
    random = Random(seed)
    possible = math.factorial(min(len(names), 10))
    used: set[tuple[str, ...]] = set()
    while True:
        order = tuple(random.sample(names, len(names)))
        if order not in used or possible == 1:
            yield order
            used = {order} if len(used) + 1 >= possible else used | {order}


def order_for_repeat(names: Sequence[str], seed: str, repeat: int) -> tuple[str, ...]:
    """The order that `new_orders` gives this repeat, counting from 1."""
    if len(names) < 2:
        return tuple(names)
    return next(islice(new_orders(names, seed), repeat - 1, None))
