"""`rejudge code`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import rejudge
from rejudge._cli.board import Epsilon
from rejudge._cli.reading import Codebook, Single
from rejudge._cli.shared import Files, Learn, Opinion, TruthFile, analysis_command
from rejudge._codings.models.registry import METHODS
from rejudge._runtime.errors import InputError

if TYPE_CHECKING:
    from rejudge._api.result import Result


@analysis_command
def code(
    files: Files,
    truth: TruthFile = None,
    learn: Learn = False,
    opinion: Opinion = False,
    method: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of: {', '.join(METHODS)}.")
    ] = "hierarchical",
    codebook: Codebook = None,
    single: Single = False,
    scale: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[VARIABLE=]NAME",
            help="ordinal or interval adds alpha, weighted kappa and AC2 for ordered labels."
            " Repeat it to give variables their own.",
        ),
    ] = None,
    judges: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            readable=False,
            help="Judges' attributes, such as experience, to compare groups.",
        ),
    ] = None,
    epsilon: Epsilon = None,
    **shared: Any,
) -> "Result":
    """Measure agreement, merge codes or labels, and say whom to trust and what to review."""
    return rejudge.code(
        files,
        truth=truth,
        learn=learn,
        opinion=opinion,
        method=method,
        codebook=codebook,
        single=single,
        scale=_scales(scale or []),
        judges=judges,
        epsilon=epsilon,
        **shared,
    )


def _scales(given: list[str]) -> str | dict[str, str]:
    """One scale for everything, or a scale for each variable that is named."""
    if len(given) < 2 and "=" not in "".join(given):
        return given[0] if given else "nominal"
    pairs = [text.rpartition("=") for text in given]
    scales = {variable.strip(): scale.strip() for variable, _, scale in pairs}
    if "" in scales or len(scales) < len(given):
        raise InputError(
            "Give --scale once, or once for each variable, as in --scale tone=ordinal."
        )
    return scales
