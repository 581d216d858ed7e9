"""`rejudge convert`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

import rejudge
from rejudge._cli.reading import Codebook, Single, Unranked
from rejudge._cli.shared import Files, analysis_command

if TYPE_CHECKING:
    from rejudge import Result


@partial(analysis_command, without=("level", "seed", "scheduler"))
def convert(
    files: Files,
    *,
    as_: Annotated[
        Literal["rankings", "codings", "ratings"] | None,
        Option(
            "--as",
            metavar="KIND",
            help="What the file holds: rankings, codings or ratings.",
            show_default="whichever it can be read as",
        ),
    ] = None,
    to: Annotated[
        Path | None,
        Option(
            metavar="TIDY.csv", help="Write the tidy table: csv, tsv, xlsx, parquet or json(l)."
        ),
    ] = None,
    unranked: Unranked = None,
    codebook: Codebook = None,
    single: Single = False,
    **shared: Any,
) -> "Result":
    """Show how a file is read, and write it as a tidy table."""
    del shared["level"], shared["seed"]
    return rejudge.convert(
        files, as_=as_, to=to, unranked=unranked, codebook=codebook, single=single, **shared
    )
