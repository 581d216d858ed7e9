"""Asking all open tasks side by side, within the limits of each server and of the cost."""

import asyncio
import random
import time
from collections.abc import Iterator, Sequence
from concurrent import futures
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import openai

from rejudge._runtime.errors import quoted
from rejudge._runtime.progress import announce, progress
from rejudge._runtime.text import printable
from rejudge._studies.asking import ledger
from rejudge._studies.asking.endpoint import Endpoint, Reply, Verdict
from rejudge._studies.asking.ledger import CallRecord, ModelTask
from rejudge._studies.asking.prompt import read_answer
from rejudge._studies.asking.writer import GroupWriter
from rejudge._studies.database import Database
from rejudge._studies.refusals import InvalidAnswerError
from rejudge._studies.study import Study

FIRST_WAIT = 1.0  # seconds; it doubles with each try
LONGEST_WAIT = 60.0
LONGEST_RETRY_AFTER = 600.0
GRACE_SECONDS = 10.0  # for the calls in flight, once the run is stopping

_MOST_TRIES = {Verdict.BUSY: 10, Verdict.FAULT: 5, Verdict.UNEXPLAINED: 1}
_MOST_SET_ASIDE = 3  # tasks in a row, after which the fault is taken to be the server's
_MOST_FAILED_AT_FIRST = 50  # with no answer yet, after which it is taken to be the settings'
_OUTCOMES = {Verdict.REFUSED: "refused", Verdict.CUT_OFF: "cut off", Verdict.REJECTED: "rejected"}


@dataclass(frozen=True)
class RunEnd:
    """Why a run left tasks open: a `problem` to mend, or that the next call might pass the cap."""

    problem: str = ""
    is_capped: bool = False


@dataclass
class _ModelQueue:
    """What one model's workers share."""

    endpoint: Endpoint
    tasks: Iterator[ModelTask]
    total: int
    taken: int = 0
    answered: int = 0
    failed: int = 0
    set_aside: int = 0  # since the last whole reply
    paused_until: float = 0.0
    quiet_until: float = 0.0  # a fault is announced only now and then


class _Round:
    """One pass over the tasks that are open."""

    def __init__(
        self, database: Database, study: Study, endpoints: Sequence[Endpoint], cap: float | None
    ) -> None:
        self._study, self._cap = study, cap
        self._queues = []
        with database.transaction() as connection:
            self._committed = ledger.spent(connection, study)  # with calls in flight at their most
            for endpoint in endpoints:
                numbers = ledger.open_tasks(connection, endpoint.model.judge)
                tasks = ledger.prepared(database, study, endpoint.model, numbers)
                self._queues.append(_ModelQueue(endpoint, tasks, len(numbers)))
        self._in_flight = 0
        self._settled, self._stopping, self._hurried = (asyncio.Event() for _ in range(3))
        self._turnstile = asyncio.Lock()
        self._writer = GroupWriter(database, self._stopping.set)
        self._end = RunEnd()

    def interrupt(self) -> None:
        """Start no more calls; the second time, abandon those in flight."""
        (self._hurried if self._stopping.is_set() else self._stopping).set()

    async def run(self) -> RunEnd:
        with progress("Asking", sum(queue.total for queue in self._queues)) as self._show:
            workers = [
                asyncio.create_task(self._work(queue))
                for queue in self._queues
                for _ in range(min(queue.total, queue.endpoint.model.concurrency))
            ]
            deadline = asyncio.create_task(self._abandon(workers))
            outcomes = await asyncio.gather(*workers, return_exceptions=True)
            deadline.cancel()
        await self._writer.close()
        for error in outcomes:
            if isinstance(error, Exception):
                raise error
        return self._end

    async def _abandon(self, workers: Sequence["asyncio.Task[None]"]) -> None:
        await self._stopping.wait()
        await _wait(self._hurried, GRACE_SECONDS)
        for worker in workers:
            worker.cancel()

    def _stop(self, queue: _ModelQueue, problem: str) -> None:
        if not self._stopping.is_set():
            self._end = RunEnd(_about(queue, problem))
            self._stopping.set()

    async def _work(self, queue: _ModelQueue) -> None:
        try:
            async with queue.endpoint.connect() as client:
                while await self._may_go_on(queue) and (task := next(queue.tasks, None)):
                    queue.taken += 1
                    await self._ask(queue, client, task)
                    self._show(sum(each.answered + each.failed for each in self._queues))
        except Exception:
            self._stopping.set()
            raise

    async def _may_go_on(self, queue: _ModelQueue) -> bool:
        """Under a cap the models keep in step, so that the quickest does not spend it all."""
        lead = 2 * max(each.endpoint.model.concurrency for each in self._queues)
        while not (self._stopping.is_set() or self._end.is_capped):
            behind = [each.taken for each in self._queues if each.taken < each.total]
            if self._cap is None or queue.taken <= min(behind, default=queue.taken) + lead:
                return True
            await _wait(self._stopping, 0.05)
        return False

    async def _ask(self, queue: _ModelQueue, client: openai.AsyncOpenAI, task: ModelTask) -> None:
        """Until the task is answered, given up on, or set aside for another run."""
        bad, tries = task.bad_replies, 0
        while called := await self._call(queue, client, task):
            call, reply, record = called
            answer, record = self._checked(task, reply, record)
            is_whole = record.outcome != "error"
            bad += is_whole and record.outcome != "answered"
            is_given_up = bad >= ledger.MOST_BAD_REPLIES or reply.verdict is Verdict.REJECTED
            # Not awaited: it shares a commit with the start of this worker's next call.
            self._writer.submit(
                partial(
                    ledger.end_call, study=self._study, call=call, task=task, record=record,
                    answer=answer, is_given_up=is_given_up,
                )
            )  # fmt: skip
            if not is_whole:
                tries += 1
                if not await self._back_off(queue, reply, tries):
                    return
                continue
            queue.set_aside = 0
            if record.outcome == "answered":
                queue.answered += 1
                return
            if is_given_up:
                queue.failed += 1
                if queue.failed >= _MOST_FAILED_AT_FIRST and not queue.answered:
                    self._stop(
                        queue,
                        f"None of its first {queue.failed} tasks got a valid answer. "
                        f"{record.problem} Then add --retry-failed.",
                    )
                return

    async def _call(
        self, queue: _ModelQueue, client: openai.AsyncOpenAI, task: ModelTask
    ) -> tuple[int, Reply, CallRecord] | None:
        """None if the run is ending."""
        model = queue.endpoint.model
        most = ledger.price(model, task.prompt.most_tokens(), model.max_tokens)
        if not await self._reserve(queue, most or 0.0):
            return None
        cost = most
        try:
            call = await self._writer.submit(partial(ledger.begin_call, model=model, task=task))
            if call is None:
                return None
            # Calls that start together advance in step, and each then waits for the work of all.
            async with self._turnstile:
                await asyncio.sleep(0)
            started = time.monotonic()
            reply = await queue.endpoint.call(client, task.prompt)
            cost = ledger.price(model, *reply.tokens) if reply.tokens else most
        finally:
            self._committed += (cost or 0.0) - (most or 0.0)
            self._in_flight -= 1
            self._settled.set()
        if self._cap is not None and (cost or 0.0) > (most or 0.0):
            self._stop(
                queue,
                "The server charged for more tokens than the prompt and `max_tokens` allow, so "
                "--max-cost cannot be kept. Raise `max_tokens` to what the model really uses.",
            )
        record = CallRecord(
            _OUTCOMES.get(reply.verdict, "error"),
            reply.problem or None,
            reply.raw,
            reply.model,
            reply.tokens and reply.tokens[0],
            reply.tokens and reply.tokens[1],
            cost,
            time.monotonic() - started,
        )
        return call, reply, record

    async def _reserve(self, queue: _ModelQueue, most: float) -> bool:
        """Wait until the server is willing, and the call would fit under the cap at its dearest."""
        while not (self._stopping.is_set() or self._end.is_capped):
            if (pause := queue.paused_until - time.monotonic()) > 0:
                await _wait(self._stopping, pause)
            elif self._cap is None or self._committed + most <= self._cap:
                self._committed += most
                self._in_flight += 1
                return True
            elif self._in_flight:
                self._settled.clear()
                await self._settled.wait()
            else:
                self._end = RunEnd(is_capped=True)
        return False

    def _checked(self, task: ModelTask, reply: Reply, record: CallRecord) -> tuple[Any, CallRecord]:
        if reply.verdict is not Verdict.COMPLETED:
            return None, record
        try:
            answer = read_answer(self._study, task.material, reply.content)
        except InvalidAnswerError as error:
            return None, replace(record, outcome="invalid", problem=str(error))
        return answer, replace(record, outcome="answered")

    async def _back_off(self, queue: _ModelQueue, reply: Reply, tries: int) -> bool:
        """Whether to try again. A server's fault is never held against the task."""
        wait = max(reply.retry_after or 0.0, min(FIRST_WAIT * 2 ** (tries - 1), LONGEST_WAIT))
        if reply.verdict is Verdict.FATAL:
            self._stop(queue, reply.problem)
        elif wait > LONGEST_RETRY_AFTER:
            self._stop(queue, f"{reply.problem} It asks for a pause of {wait / 60:,.0f} minutes.")
        elif tries >= _MOST_TRIES[reply.verdict]:
            queue.set_aside += 1
            if queue.set_aside >= _MOST_SET_ASIDE:
                self._stop(queue, reply.problem)
            elif self._end == RunEnd():
                self._end = RunEnd(_about(queue, reply.problem))
        else:
            if time.monotonic() >= queue.quiet_until:
                queue.quiet_until = time.monotonic() + LONGEST_WAIT
                announce(printable(_about(queue, f"{reply.problem} Trying again in {wait:.0f} s.")))
            if reply.verdict is Verdict.BUSY:
                pause = wait if reply.retry_after is None else reply.retry_after
                queue.paused_until = max(queue.paused_until, time.monotonic() + pause)
            # The spread keeps the workers from all coming back at one moment.
            await _wait(self._stopping, wait * random.uniform(1, 1.25))
            return True
        return False


def _about(queue: _ModelQueue, problem: str) -> str:
    model = queue.endpoint.model
    return f"The model {quoted(model.judge)} at {model.base_url}: {problem}"


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)


def ask_open_tasks(
    database: Database, study: Study, endpoints: Sequence[Endpoint], cap: float | None
) -> RunEnd:
    """Runs in a thread, which leaves Ctrl-C, and a notebook's event loop, to the caller."""
    database.fold_interval = 1.0
    one = _Round(database, study, endpoints, cap)
    loop, interruption = asyncio.new_event_loop(), None

    def run() -> RunEnd:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(one.run())

    with futures.ThreadPoolExecutor(1) as pool:
        future = pool.submit(copy_context().run, run)
        while True:
            try:
                while not futures.wait([future], timeout=0.2).done:
                    pass
                break
            except KeyboardInterrupt as error:
                with suppress(RuntimeError):  # the loop has just closed
                    loop.call_soon_threadsafe(one.interrupt)
                if interruption is None:
                    announce("Waiting for the calls in flight. Press Ctrl-C again to drop them.")
                interruption = error
    end = future.result()
    if interruption is not None:
        raise interruption
    return end
