"""Cutting documents into blocks, and running one pass over them."""

from collections.abc import Callable

from rejudge._data.arrays import Ints
from rejudge._runtime.batches import batches
from rejudge._runtime.tasks import Outcome, Task, checkpoint, run_tasks, running_on

# A block's least bytes, and its least size as a multiple of what a round exchanges with it.
_LEAST_BYTES, _TIMES_EXCHANGED = 6_000_000, 25


def even_blocks(sizes: Ints, exchanged: int) -> list[slice]:
    """Given the bytes of each unit, and those that a block takes and returns in one round.

    They depend on the data alone, so sums over them do not depend on the threads or workers.
    """
    total = int(sizes.sum())
    count = max(total // max(_LEAST_BYTES, _TIMES_EXCHANGED * exchanged), 1)
    return batches(sizes, total // count + 1)


def on_threads(function: Callable[[Task], Outcome], tasks: list[Task]) -> list[Outcome]:
    """On this machine's threads, with no progress bar for so short a step."""
    checkpoint()
    if len(tasks) == 1:
        return [function(tasks[0])]
    with running_on(quiet=True):
        return run_tasks(function, tasks, local=True)
