"""`rejudge plan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import rejudge
from rejudge._cli.reading import Codebook, Kind, Single, Unranked
from rejudge._cli.shared import Opinion, TruthFile, analysis_command

if TYPE_CHECKING:
    from rejudge._api.result import Result


def _flag(panel: str, metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, readable=False)


@analysis_command
def plan(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="A pilot of any kind.", readable=False),
    ] = None,
    truth: TruthFile = None,
    opinion: Opinion = False,
    rates: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Instead of a pilot: mode, minutes, missed_per_search and false_per_search.",
            readable=False,
        ),
    ] = None,
    documents: Annotated[
        int | None,
        _flag("The job", "N", "The documents, or questions to rank; by default, as in the pilot."),
    ] = None,
    searches: Annotated[
        float | None,
        _flag("The job", "N", "The searches to serve. Without it, errors are priced by the code."),
    ] = None,
    queries: Annotated[
        Path | None, _flag("The job", "FILE", "Typical searches; by default, one true code each.")
    ] = None,
    max_judges: Annotated[
        int | None, _flag("The job", "N", "The most judges for one document or question.")
    ] = None,
    prices: Annotated[
        Path | None, _flag("Prices", "FILE", "judge, cost: choose among these judges' panels.")
    ] = None,
    hourly: Annotated[float | None, _flag("Prices", "COST", "An hour's work.")] = None,
    judgment_cost: Annotated[
        float | None, _flag("Prices", "COST", "One judgment or review.")
    ] = None,
    recruit_cost: Annotated[
        float | None, _flag("Prices", "COST", "For rankings and ratings, taking on one judge.")
    ] = None,
    minutes: Annotated[
        float | None, _flag("Prices", "N", "One judgment, in place of the pilot's times.")
    ] = None,
    review_minutes: Annotated[
        float | None, _flag("Prices", "N", "One review, in place of the pilot's times.")
    ] = None,
    miss_cost: Annotated[
        float | None, _flag("Prices", "COST", "One miss. With it, the least total cost is chosen.")
    ] = None,
    false_cost: Annotated[
        float | None, _flag("Prices", "COST", "One wrong code or document.")
    ] = None,
    budget: Annotated[
        float | None,
        _flag("The goal", "COST", "The most to spend on work; picks the best quality."),
    ] = None,
    target: Annotated[
        float | None,
        _flag(
            "The goal",
            "X",
            "The quality to reach most cheaply. Labels: an accuracy. Sets: a hit rate. Rankings: a"
            " share of pairs reversed. Ratings: a typical error. Rates: documents missed a search.",
        ),
    ] = None,
    detect: Annotated[
        float | None,
        _flag("The goal", "X", "Count the prompts that would show this gap between two systems."),
    ] = None,
    quality: Annotated[
        str | None,
        _flag("The goal", "NAME", "For codings, what to judge by: accuracy, hit_rate or f1."),
    ] = None,
    kind: Kind = None,
    codebook: Codebook = None,
    single: Single = False,
    unranked: Unranked = None,
    **shared: Any,
) -> "Result":
    """Say what to pay for: a repeat, another judge or a reviewer."""
    own = {name: value for name, value in locals().items() if name not in ("files", "shared")}
    return rejudge.plan(files or None, **own, **shared)
