"""The report on the owner's page, computed on request in a process of its own.

In the server's process, a fit would compete with judges for the interpreter. Worse, closing any
handle on the database file there would drop the locks that SQLite holds on it.
"""

import asyncio
import json
import logging
import sys
from dataclasses import dataclass
from pathlib import Path

_MOST_SECONDS = 15 * 60


@dataclass(frozen=True)
class ReportStatus:
    """`ready` means that there is a report to show, though a newer one may be on its way."""

    working: bool
    ready: bool
    message: str


class LiveReport:
    """Holds the latest report, and computes at most one at a time. Used from the event loop."""

    def __init__(self, verb: str, database: Path, truth: Path | None) -> None:
        self._arguments = [verb, *(str(path.resolve()) for path in (database, truth) if path)]
        self._job: asyncio.Task[None] | None = None
        self._answers = 0
        self._message = "The report will appear here once there are answers."
        self.html = ""

    def status(self) -> ReportStatus:
        working = self._job is not None and not self._job.done()
        message = "Working on the report. Judges are not held up." if working else self._message
        return ReportStatus(working, bool(self.html), message)

    def refresh(self, answers: int) -> None:
        """Start on a new report if more answers have come in."""
        if answers != self._answers and not self.status().working:
            self._job = asyncio.create_task(self._update(answers))

    async def _update(self, answers: int) -> None:
        try:
            outcome = json.loads(await self._run_job())
        except (OSError, ValueError) as error:
            logging.getLogger(__name__).error("The owner's report failed: %r", error)
            self._message = "The report could not be made. The server's terminal says why."
        else:
            self._answers, self.html, self._message = answers, outcome["html"], outcome["message"]

    async def _run_job(self) -> bytes:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "rejudge._web.report_job", *self._arguments),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the server, which then ends this process
        )
        try:
            output, _ = await asyncio.wait_for(process.communicate(), _MOST_SECONDS)
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if process.returncode:
            raise ChildProcessError(f"exit status {process.returncode}")
        return output
