"""Writing from the event loop without holding it up for the disk."""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from rejudge._studies.database import Database

Write = Callable[[sqlite3.Connection], Any]


class GroupWriter:
    """Writes that arise during one commit share the next."""

    def __init__(self, database: Database, on_failure: Callable[[], None]) -> None:
        self._database, self._on_failure = database, on_failure
        self._batch: list[tuple[Write, asyncio.Future[Any]]] = []
        self._flusher: asyncio.Task[None] | None = None
        self._failure: Exception | None = None

    def submit(self, write: Write) -> "asyncio.Future[Any]":
        """The future has the write's result once that is on the disk, or None if it failed."""
        self._batch.append((write, asyncio.get_running_loop().create_future()))
        if self._flusher is None or self._flusher.done():
            self._flusher = asyncio.create_task(self._flush())
        return self._batch[-1][1]

    async def close(self) -> None:
        """Wait for the last commit, and raise any failure."""
        if self._flusher is not None:
            await self._flusher
        if self._failure is not None:
            raise self._failure

    async def _flush(self) -> None:
        while self._batch:
            batch, self._batch = self._batch, []
            try:
                with ExitStack() as stack:
                    connection = stack.enter_context(self._database.transaction())
                    results = [write(connection) for write, _ in batch]
                    # Only the commit goes to a thread, where each statement would wait for the GIL.
                    commit = stack.pop_all().close
                await asyncio.get_running_loop().run_in_executor(None, commit)
            except Exception as error:
                results, self._failure = [None] * len(batch), error
                self._on_failure()
            for (_, future), result in zip(batch, results, strict=True):
                if not future.done():
                    future.set_result(result)
