"""`rejudge plan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import rejudge
from rejudge._cli.shared import TruthFile, analysis_command

if TYPE_CHECKING:
    from rejudge._api.result import Result


def _flag(panel: str, metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, readable=False)


@analysis_command
def plan(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="A pilot of codings or rankings.", readable=False),
    ] = None,
    truth: TruthFile = None,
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
    hourly: Annotated[float | None, _flag("Prices", "COST", "An hour's work.")] = None,
    judgment_cost: Annotated[
        float | None, _flag("Prices", "COST", "One coding, review or ranking.")
    ] = None,
    recruit_cost: Annotated[
        float | None, _flag("Prices", "COST", "For rankings, taking on one judge.")
    ] = None,
    minutes: Annotated[
        float | None, _flag("Prices", "N", "One coding or ranking, in place of the pilot's times.")
    ] = None,
    review_minutes: Annotated[
        float | None, _flag("Prices", "N", "One review, in place of the pilot's times.")
    ] = None,
    miss_cost: Annotated[
        float | None, _flag("Prices", "COST", "One miss. With it, the least total cost is chosen.")
    ] = None,
    false_cost: Annotated[float | None, _flag("Prices", "COST", "One false drop.")] = None,
    budget: Annotated[
        float | None,
        _flag("The goal", "COST", "The most to spend on work; picks the best quality."),
    ] = None,
    target: Annotated[
        float | None,
        _flag(
            "The goal",
            "X",
            "The quality to reach most cheaply. Codings: a hit rate. Rankings: a share of pairs"
            " reversed. Rates: documents missed a search.",
        ),
    ] = None,
    quality: Annotated[
        str | None,
        _flag("The goal", "NAME", "For codings, what to judge by: hit_rate (default) or f1."),
    ] = None,
    kind: Annotated[
        str | None,
        _flag("Reading files", "NAME", "codings or rankings, where the columns do not say."),
    ] = None,
    codebook: Annotated[
        Path | None, _flag("Reading files", "FILE", "All the codes that could be chosen.")
    ] = None,
    single: Annotated[
        bool,
        typer.Option(
            "--single",
            help="One label a coding; further rows are repeats.",
            rich_help_panel="Reading files",
        ),
    ] = False,
    unranked: Annotated[
        str | None,
        _flag("Reading files", "unseen|last", "What an item missing from a ranking means."),
    ] = None,
    **shared: Any,
) -> "Result":
    """Say what to pay for: a repeat, another judge or a reviewer."""
    own = {name: value for name, value in locals().items() if name not in ("files", "shared")}
    return rejudge.plan(files or None, **own, **shared)
