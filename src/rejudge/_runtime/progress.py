"""Progress on standard error, shown only once work has lasted long enough to need it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

visible: ContextVar[bool] = ContextVar("progress_visible", default=False)

_DELAY = 1.5
_LOG_INTERVAL = 10.0


def announce(message: str) -> None:
    """Print one line of progress, unless the run is quiet."""
    if visible.get():
        print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the number of steps done so far.

    A terminal gets a bar that vanishes at the end; a log gets a line now and then.
    """
    due = time.monotonic() + _DELAY
    draw: Callable[[int], None] | None = None

    def update(done: int) -> None:
        nonlocal due, draw
        if draw is not None:
            draw(done)
        elif visible.get() and time.monotonic() >= due and done < total:
            if sys.stderr.isatty():
                draw = stack.enter_context(_bar(label, total))
                draw(done)
            else:
                announce(f"{label}: {done:,} of {total:,}")
                due = time.monotonic() + _LOG_INTERVAL

    with ExitStack() as stack:
        yield update


@contextmanager
def _bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda done: bar.update(task, completed=done)
