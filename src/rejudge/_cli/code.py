"""`rejudge code`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import rejudge
from rejudge._cli.shared import Files, TruthFile, analysis_command

if TYPE_CHECKING:
    from rejudge._api.result import Result

_file = partial(typer.Option, metavar="FILE", readable=False)


@analysis_command
def code(
    files: Files,
    truth: TruthFile = None,
    learn: Annotated[
        bool, typer.Option("--learn", help="Fit to the truth too; scores are cross-validated.")
    ] = False,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="hierarchical, dawid-skene, majority, union or intersection."
        ),
    ] = "hierarchical",
    codebook: Annotated[
        Path | None, _file(help="All codes that could be chosen; by default, those that occur.")
    ] = None,
    single: Annotated[
        bool,
        typer.Option("--single", help="One label a coding; a judge's further rows are repeats."),
    ] = False,
    scale: Annotated[
        str,
        typer.Option(metavar="NAME", help="ordinal or interval adds alpha for ordered labels."),
    ] = "nominal",
    judges: Annotated[
        Path | None, _file(help="Judges' attributes, such as experience, to compare groups.")
    ] = None,
    **shared: Any,
) -> "Result":
    """Measure agreement, merge codes or labels, and say whom to trust and what to review."""
    return rejudge.code(
        files,
        truth=truth,
        learn=learn,
        method=method,
        codebook=codebook,
        single=single,
        scale=scale,
        judges=judges,
        **shared,
    )
