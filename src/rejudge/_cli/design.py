"""`rejudge design`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

import rejudge
from rejudge._cli.shared import TruthFile, analysis_command, count_or_file

if TYPE_CHECKING:
    from rejudge import Result


@analysis_command
def design(
    *,
    documents: Annotated[
        str | None, Option(metavar="FILE|N", help="A table with a document column, or a count.")
    ] = None,
    judges: Annotated[
        str | None, Option(metavar="FILE|N", help="A table of judge and attributes, or a count.")
    ] = None,
    reviewers: Annotated[str, Option(metavar="FILE|N", help="The same, for reviewers.")] = "0",
    scheme: Annotated[
        Literal["crossed", "king"],
        Option(
            metavar="crossed|king",
            help="crossed mixes experience within each document; king is the paper's.",
        ),
    ] = "crossed",
    per_document: Annotated[
        int | None, Option(metavar="N", help="Analysts for each document.", show_default="3")
    ] = None,
    repeats: Annotated[
        float, Option(metavar="SHARE", help="The share of each judge's documents given again.")
    ] = 0.0,
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The attribute to balance.", show_default="experience"),
    ] = None,
    width: Annotated[
        float | None, Option(help="Say how many documents give the hit rate so narrow an interval.")
    ] = None,
    pilot: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Codings to size the design from, with --truth.", readable=False
        ),
    ] = None,
    truth: TruthFile = None,
    extend: Annotated[
        Path | None,
        Option(
            metavar="DATABASE",
            help="Add documents or people to a running study, and keep its answered work.",
            readable=False,
        ),
    ] = None,
    drop: Annotated[
        list[str] | None,
        Option(metavar="JUDGE", help="With --extend: someone who has left. Repeat for more."),
    ] = None,
    **shared: Any,
) -> "Result":
    """Say who codes and reviews what."""
    return rejudge.design(
        documents=None if documents is None else count_or_file(documents),
        judges=None if judges is None else count_or_file(judges),
        reviewers=count_or_file(reviewers),
        scheme=scheme,
        per_document=per_document,
        repeats=repeats,
        by=by,
        width=width,
        pilot=pilot,
        truth=truth,
        extend=extend,
        drop=drop or (),
        **shared,
    )
