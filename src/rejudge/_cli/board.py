"""The options of a leaderboard, which `rank` and `rate` share."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar

import typer

_option = partial(typer.Option, rich_help_panel="Leaderboard")
Command = TypeVar("Command", bound=Callable[..., object])

Epsilon = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        help="The lead that a reference judge is allowed over a replacement; 0.15 by default.",
    ),
]


def _declared(
    *,
    baseline: Annotated[
        str | None, _option(metavar="NAME", help="Add each system's win rate against this one.")
    ] = None,
    require: Annotated[
        list[str] | None,
        _option(
            metavar='"A > B"', help="Exit with status 3 unless this is shown. Can be repeated."
        ),
    ] = None,
    margin: Annotated[
        float | None,
        _option(metavar="X", help="The lead in score to require; a negative one allows a loss."),
    ] = None,
    control: Annotated[
        list[str] | None,
        _option(metavar="NAME", help="Remove the effect of a covariate, such as length."),
    ] = None,
    epsilon: Epsilon = None,
) -> None: ...


def with_board_options(command: Command) -> Command:
    """Put this under `analysis_command`. The command receives the options among its `**shared`."""
    *own, shared = inspect.signature(command).parameters.values()
    added = inspect.signature(_declared).parameters.values()
    command.__signature__ = inspect.Signature([*own, *added, shared])  # type: ignore[attr-defined]
    return command
