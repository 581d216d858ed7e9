"""`rejudge rate`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import rejudge
from rejudge._cli.board import with_board_options
from rejudge._cli.shared import Files, Opinion, TruthFile, analysis_command
from rejudge._ratings.models.registry import METHODS

if TYPE_CHECKING:
    from rejudge._api.result import Result


@analysis_command
@with_board_options
def rate(
    files: Files,
    truth: TruthFile = None,
    learn: Annotated[
        bool,
        typer.Option(
            "--learn", help="Map the judges onto the truth's scale; scores are cross-validated."
        ),
    ] = False,
    opinion: Opinion = False,
    method: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of: {', '.join(METHODS)}.")
    ] = "hierarchical",
    top: Annotated[
        int,
        typer.Option(
            metavar="K", help="The places that count as the top.", rich_help_panel="Leaderboard"
        ),
    ] = 3,
    **shared: Any,
) -> "Result":
    """Combine ratings or numeric estimates, measure their reliability, and say whom to trust."""
    return rejudge.rate(
        files, truth=truth, learn=learn, opinion=opinion, method=method, top=top, **shared
    )
