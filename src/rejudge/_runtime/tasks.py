"""Independent work, on local threads or on a Dask cluster, through one code path."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from rejudge._runtime.errors import InputError, quoted
from rejudge._runtime.progress import progress, visible

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_client: ContextVar[Any] = ContextVar("client", default=None)
# Set only inside a task, so it also tells nested work to stay on its own thread.
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)

_POLL_SECONDS = 0.2


class _AbandonedError(Exception):
    """Ends a task whose result nobody waits for any more."""


@contextmanager
def running_on(client: Any = None, *, quiet: bool = True) -> Iterator[None]:
    """Say where the work inside this block runs, and whether it shows progress."""
    client_token, visible_token = _client.set(client), visible.set(not quiet)
    try:
        yield
    finally:
        _client.reset(client_token)
        visible.reset(visible_token)


def cluster_client() -> Any:
    """The run's Dask client. None on one machine, and inside a task."""
    return _client.get() if _stop.get() is None else None


def thread_count() -> int:
    """The number of local threads: REJUDGE_THREADS, or every core that this process may use."""
    asked = os.environ.get("REJUDGE_THREADS")
    if asked:
        if not asked.isdecimal() or int(asked) < 1:
            raise InputError(f"REJUDGE_THREADS is {quoted(asked)}. Set it to 1 or more.")
        return int(asked)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def checkpoint() -> None:
    """Call between kernel calls in a long task, so that Ctrl-C can end it."""
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise _AbandonedError


def run_tasks(
    function: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    *,
    label: str = "Working",
    local: bool = False,
) -> list[Outcome]:
    """Apply `function` to every task and return the outcomes in order.

    A task may run twice or in another process, so it must be picklable, carry its own seed and
    change nothing outside itself. `local` keeps the work on this machine's threads, for steps that
    share large arrays or are too short to be worth sending.
    """
    tasks = list(tasks)
    if _stop.get() is not None:
        return [_after_checkpoint(function, task) for task in tasks]
    client = None if local else _client.get()
    stop = threading.Event()
    futures: list[Future[Outcome]] = []
    with ThreadPoolExecutor(thread_count()) as threads, progress(label, len(tasks)) as update:
        try:
            if client is None:
                futures += (
                    threads.submit(copy_context().run, _run, function, task, stop) for task in tasks
                )
            else:
                cluster = client.get_executor(pure=False)
                futures += (cluster.submit(_run, function, task) for task in tasks)
            for done, future in enumerate(futures):
                while not _finishes_soon(future):
                    update(done)
                update(done + 1)
            return [future.result() for future in futures]
        finally:
            stop.set()
            for future in futures:
                future.cancel()


def _finishes_soon(future: Future[Outcome]) -> bool:
    try:
        error = future.exception(_POLL_SECONDS)
    except TimeoutError:
        return False
    if error is not None:
        raise error
    return True


def _run(
    function: Callable[[Task], Outcome], task: Task, stop: threading.Event | None = None
) -> Outcome:
    token = _stop.set(stop or threading.Event())
    try:
        return _after_checkpoint(function, task)
    finally:
        _stop.reset(token)


def _after_checkpoint(function: Callable[[Task], Outcome], task: Task) -> Outcome:
    checkpoint()
    return function(task)
