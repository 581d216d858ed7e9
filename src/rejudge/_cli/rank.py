"""`rejudge rank`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import rejudge
from rejudge._cli.board import with_board_options
from rejudge._cli.reading import Unranked
from rejudge._cli.shared import Files, Learn, Opinion, TruthFile, analysis_command
from rejudge._rankings.models.registry import METHODS, TUNING, methods_taking

if TYPE_CHECKING:
    from rejudge._api.result import Result

_tuning = partial(typer.Option, rich_help_panel="Methods")


def _either(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _users(option: str) -> str:
    return _either(methods_taking(option))


@analysis_command
@with_board_options
def rank(
    files: Files,
    truth: TruthFile = None,
    learn: Learn = False,
    opinion: Opinion = False,
    method: Annotated[
        str, typer.Option(metavar="NAME", help=f"{_either(list(METHODS))}.")
    ] = "hierarchical",
    leaderboard: Annotated[
        bool,
        typer.Option("--leaderboard", help="Also give one order over all questions."),
    ] = False,
    unranked: Unranked = None,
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
        _tuning(
            metavar="SECONDS",
            help=f"How long {_users('time_limit')} may search in all;"
            f" {TUNING['time_limit']:g} by default.",
        ),
    ] = None,
    draws: Annotated[
        int | None,
        _tuning(
            metavar="N",
            help=f"Draws a chain for {_users('draws')}; by default, until it converges.",
        ),
    ] = None,
    chains: Annotated[
        int | None, _tuning(metavar="N", help=f"Chains for {_users('chains')}.")
    ] = None,
    save_draws: Annotated[
        bool, _tuning("--save-draws", help="Keep a sampler's draws, as draws.parquet in --out.")
    ] = False,
    **shared: Any,
) -> "Result":
    """Merge rankings or pairs into one order, and say how sure it is and whom to trust."""
    return rejudge.rank(
        files,
        truth=truth,
        learn=learn,
        opinion=opinion,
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
