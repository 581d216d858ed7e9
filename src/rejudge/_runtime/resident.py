"""Blocks of data that stay where they are worked on, so that a round moves only summaries."""

import uuid
import warnings
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any, Generic, TypeVar

from rejudge._runtime.tasks import cluster_client, run_tasks, running_on

Block = TypeVar("Block")
Summary = TypeVar("Summary")
# A function, and its arguments after the block.
_Call = tuple[Callable[..., Any], tuple[Any, ...]]

# In a worker: by set and position, a block and the number of updates that it has had.
_held: dict[tuple[str, int], tuple[Any, int]] = {}


class Resident(Generic[Block]):
    """Blocks on this machine's threads, or on the workers of the run's cluster.

    The same functions run on the same blocks either way, so the results are identical. A function
    must be importable, and depend only on its block and arguments. A block whose worker is lost is
    sent to another, and its updates are played again. A lone block is never worth sending.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = list(blocks)
        self._client = cluster_client() if len(self._blocks) > 1 else None
        self._updates: list[list[_Call]] = [[] for _ in self._blocks]
        self._home: list[str | None] = [None] * len(self._blocks)
        self._name = uuid.uuid4().hex
        if self._client is not None:
            weakref.finalize(self, _release, self._client, self._name, self._home).atexit = False

    def summarise(
        self, function: Callable[..., Summary], arguments: Sequence[tuple[Any, ...]]
    ) -> list[Summary]:
        """By block: `function(block, *its arguments)`, which must leave the block as it was."""
        return self._each([(function, own) for own in arguments], update=False)

    def update(
        self, function: Callable[..., Summary], arguments: Sequence[tuple[Any, ...]]
    ) -> list[Summary]:
        """As `summarise`, for a function that changes its block."""
        return self._each([(function, own) for own in arguments], update=True)

    def gather(self) -> list[Block]:
        """The blocks as they now stand."""
        if not any(self._updates):
            return self._blocks
        return self.summarise(_itself, [()] * len(self._blocks))

    def _each(self, calls: list[_Call], *, update: bool) -> list[Any]:
        pairs = list(zip(self._blocks, calls, strict=True))
        if self._client is None or self._client.status != "running":
            return self._here(pairs)
        summaries: dict[int, Any] = {}
        while waiting := [place for place in range(len(calls)) if place not in summaries]:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                futures = self._submit(waiting, calls, update=update)
            for future in futures:
                worker, done, missing = deepcopy(future.result())
                summaries |= done
                for place in (*done, *missing):
                    self._home[place] = worker if place in done else None
        if update:
            for history, call in zip(self._updates, calls, strict=True):
                history.append(call)
        return [summaries[place] for place in range(len(calls))]

    def _here(self, pairs: list[tuple[Block, _Call]]) -> list[Any]:
        # A result can outlive its client, and then carries on from what the workers had done.
        self._client = None
        for block, history in zip(self._blocks, self._updates, strict=True):
            while history:
                _apply((block, history.pop(0)))
        if len(pairs) == 1:
            return [_apply(pairs[0])]
        with running_on(quiet=True):
            return run_tasks(_apply, pairs)

    def _submit(self, places: list[int], calls: list[_Call], *, update: bool) -> list[Any]:
        """One task for each thread of each worker, which leaves the scheduler none to move."""
        assert self._client is not None
        self._client.wait_for_workers(1)
        threads = self._client.nthreads()
        seats = [worker for worker, count in sorted(threads.items()) for _ in range(count)]
        jobs: dict[str, list[tuple[Any, ...]]] = {}
        for place in places:
            home, history = self._home[place], self._updates[place]
            start = None if home in threads else (self._blocks[place], history)
            worker = home if home is not None and start is None else seats[place % len(seats)]
            jobs.setdefault(worker, []).append((place, len(history), start, calls[place]))
        return [
            self._client.submit(
                _serve,
                _Parcel(self._name, own[seat :: threads[worker]], update),
                workers=[worker],
                allow_other_workers=True,
                pure=False,
            )
            for worker, own in jobs.items()
            for seat in range(min(threads[worker], len(own)))
        ]


class _Parcel:
    """A task's work, in a class that Dask does not search for tasks of its own."""

    def __init__(self, name: str, jobs: list[tuple[Any, ...]], update: bool) -> None:
        self.name, self.jobs, self.update = name, jobs, update


def _serve(parcel: _Parcel) -> tuple[str, dict[int, Any], list[int]]:
    """In a worker: its address, the summaries by position, and the blocks that it lacks."""
    from distributed import get_worker

    done, missing = {}, []
    # Arrays arrive read-only and unaligned, which changes the order in which NumPy sums them.
    for place, updates, start, call in deepcopy(parcel.jobs):
        key = parcel.name, place
        if start is not None:
            block, history = start
            for earlier in history:
                _apply((block, earlier))
        else:
            block, had = _held.get(key, (None, -1))
            if had != updates:
                missing.append(place)
                continue
        done[place] = _apply((block, call))
        _held[key] = block, updates + parcel.update
    return get_worker().address, done, missing


def _apply(pair: tuple[Any, _Call]) -> Any:
    block, (function, arguments) = pair
    return function(block, *arguments)


def _itself(block: Block) -> Block:
    return block


def _release(client: Any, name: str, homes: list[str | None]) -> None:
    from distributed import fire_and_forget

    # The garbage collector may call this on the client's own thread, where nothing may wait.
    with suppress(Exception):
        for worker in set(filter(None, homes)):
            where = {"workers": [worker], "allow_other_workers": True}
            fire_and_forget(client.submit(_forget, name, pure=False, **where))


def _forget(name: str) -> None:
    for key in [key for key in list(_held) if key[0] == name]:
        del _held[key]
