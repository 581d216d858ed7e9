"""`rejudge next`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import rejudge
from rejudge._cli.reading import Codebook, Kind, Single, Unranked
from rejudge._cli.shared import Files, analysis_command

if TYPE_CHECKING:
    from rejudge._api.result import Result

_costs = partial(Option, rich_help_panel="Who can be asked", readable=False)


@partial(analysis_command, without=("level",))
def next(
    files: Files,
    count: Annotated[
        int | None, Option(metavar="N", help="The judgments to list.", show_default="100")
    ] = None,
    verify: Annotated[
        int | None, Option(metavar="N", help="Draw N documents to verify, with their chances.")
    ] = None,
    truth: Annotated[
        Path | None,
        Option(metavar="FILE", help="Known answers, which need no more judges.", readable=False),
    ] = None,
    whole: Annotated[
        bool, Option("--whole", help="For rankings, list whole questions, not pairs.")
    ] = False,
    prices: Annotated[
        Path | None, _costs(metavar="FILE", help="judge, cost: ask only these judges.")
    ] = None,
    repeat_cost: Annotated[
        float | None, _costs(metavar="X", help="A repeat's cost, in first judgments.")
    ] = None,
    review_cost: Annotated[
        float | None, _costs(metavar="X", help="A review's cost, in first judgments.")
    ] = None,
    most_repeats: Annotated[
        int, _costs(metavar="N", help="The most times that a judge is asked one thing.")
    ] = 2,
    kind: Kind = None,
    codebook: Codebook = None,
    single: Single = False,
    unranked: Unranked = None,
    **shared: Any,
) -> "Result":
    """List the judgments that would help most, or draw a sample to verify."""
    own = {name: value for name, value in locals().items() if name not in ("files", "shared")}
    del shared["level"]
    return rejudge.next(files, **own, **shared)
