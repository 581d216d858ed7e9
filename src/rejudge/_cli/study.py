"""What `ask` and `collect` share."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

StudyFile = Annotated[
    Path, typer.Argument(metavar="STUDY.toml", help="The study file.", show_default=False)
]
DatabaseFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="The SQLite file for the answers. By default STUDY.sqlite, beside the study file.",
    ),
]


@contextmanager
def stopping_in_order() -> Iterator[None]:
    """A service manager's request to stop gets the same orderly end as Ctrl-C."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
