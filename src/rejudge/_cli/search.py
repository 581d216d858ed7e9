"""`rejudge search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import rejudge
from rejudge._cli.reading import Codebook, Single
from rejudge._cli.shared import Files, analysis_command

if TYPE_CHECKING:
    from rejudge._api.result import Result


@analysis_command
def search(
    files: Files,
    truth: Annotated[
        Path,
        typer.Option(metavar="FILE", help="The true codes, for some or all.", readable=False),
    ],
    queries: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Searches, with AND, OR, NOT and brackets; by default, drawn from the true codes.",
            readable=False,
        ),
    ] = None,
    documents: Annotated[
        int | None,
        typer.Option(metavar="N", help="Scale the counts to a collection of this size."),
    ] = None,
    codebook: Codebook = None,
    single: Single = False,
    **shared: Any,
) -> "Result":
    """Count the documents that searches miss, and wrongly find, under each way of coding."""
    return rejudge.search(
        files,
        truth=truth,
        queries=queries,
        documents=documents,
        codebook=codebook,
        single=single,
        **shared,
    )
