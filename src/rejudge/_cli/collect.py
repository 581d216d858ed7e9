"""`rejudge collect`."""

from typing import Annotated

import typer

from rejudge._cli.shared import count_or_file
from rejudge._cli.study import DatabaseFile, StudyFile, stopping_in_order


def collect(
    study: StudyFile,
    port: Annotated[int, typer.Option(help="The port to listen on; 0 takes any free one.")] = 8000,
    db: DatabaseFile = None,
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

    sample = None if verify is None else count_or_file(verify)
    with stopping_in_order():
        serve.collect(study, port=port, db=db, host=host, verify=sample)
