"""Running one pass over blocks of documents."""

from collections.abc import Callable

from rejudge._runtime.tasks import Outcome, Task, checkpoint, run_tasks, running_on


def on_threads(function: Callable[[Task], Outcome], tasks: list[Task]) -> list[Outcome]:
    """On this machine's threads, with no progress bar for so short a step."""
    checkpoint()
    if len(tasks) == 1:
        return [function(tasks[0])]
    with running_on(quiet=True):
        return run_tasks(function, tasks, local=True)
