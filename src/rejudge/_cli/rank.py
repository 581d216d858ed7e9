"""`rejudge rank`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import rejudge
from rejudge._cli.shared import Files, TruthFile, analysis_command

if TYPE_CHECKING:
    from rejudge._api.result import Result

_tuning = partial(typer.Option, rich_help_panel="Methods")


@analysis_command
def rank(
    files: Files,
    truth: TruthFile = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="hierarchical, thurstone, thurstone-unlinked, plackett-luce, kemeny,"
            " weighted-borda or borda.",
        ),
    ] = "hierarchical",
    leaderboard: Annotated[
        bool,
        typer.Option("--leaderboard", help="Also give one order over all questions."),
    ] = False,
    unranked: Annotated[
        str | None,
        typer.Option(
            metavar="unseen|last",
            help="An item missing from a ranking was not shown, or lies below the ranked ones.",
        ),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(metavar="K", help="Give the probability of the top K; 3 by default."),
    ] = None,
    compare: Annotated[
        str | None,
        _tuning(
            metavar="NAME,...",
            help="Other methods to score against the truth, or all, or none; by default the"
            " quick ones.",
        ),
    ] = None,
    time_limit: Annotated[
        float | None,
        _tuning(metavar="SECONDS", help="How long kemeny may search in all; 60 by default."),
    ] = None,
    draws: Annotated[
        int | None,
        _tuning(metavar="N", help="Draws a chain for thurstone; by default, until it converges."),
    ] = None,
    chains: Annotated[int | None, _tuning(metavar="N", help="Chains for thurstone.")] = None,
    save_draws: Annotated[
        bool, _tuning("--save-draws", help="Keep thurstone's draws, as draws.parquet in --out.")
    ] = False,
    **shared: Any,
) -> "Result":
    """Merge rankings or pairs into one order, and say how sure it is and whom to trust."""
    return rejudge.rank(
        files,
        truth=truth,
        method=method,
        leaderboard=leaderboard,
        unranked=unranked,
        top=top,
        compare=compare,
        time_limit=time_limit,
        draws=draws,
        chains=chains,
        save_draws=save_draws,
        **shared,
    )
