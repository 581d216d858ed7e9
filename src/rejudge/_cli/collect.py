"""`rejudge collect`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from rejudge._cli.shared import count_or_file


def collect(
    study: Annotated[
        Path, typer.Argument(metavar="STUDY.toml", help="The study file.", show_default=False)
    ],
    port: Annotated[int, typer.Option(help="The port to listen on; 0 takes any free one.")] = 8000,
    db: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The SQLite file for the answers. By default STUDY.sqlite, beside the study file.",
        ),
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. By default only this machine connects.")
    ] = "127.0.0.1",
    verify: Annotated[
        str | None,
        typer.Option(
            metavar="N|FILE",
            help="Have people judge only a sample, as the truth for the study's models.",
        ),
    ] = None,
) -> None:
    """Collect rankings, codings or ratings from judges in their browsers."""
    from rejudge._web import serve

    # A service manager's request to stop gets the same orderly end as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sample = None if verify is None else count_or_file(verify)
    serve.collect(study, port=port, db=db, host=host, verify=sample)
