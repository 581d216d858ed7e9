"""`rejudge simulate`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import rejudge
from rejudge._cli.shared import analysis_command, count_or_file

if TYPE_CHECKING:
    from rejudge import Result

_rankings = partial(Option, rich_help_panel="Rankings")
_codings = partial(Option, rich_help_panel="Codings")
_ratings = partial(Option, rich_help_panel="Ratings")


@partial(analysis_command, without=("reading", "level", "scheduler"))
def simulate(
    kind: Annotated[
        Literal["rankings", "codings", "ratings"],
        Argument(metavar="rankings|codings|ratings", help="What to make."),
    ],
    judges: Annotated[
        str | None,
        Option(
            metavar="N|FILE",
            help="How many; with --assignments, a table of judge and experience (high or low).",
            show_default="10 for rankings, otherwise 8",
        ),
    ] = None,
    repeats: Annotated[
        float | None,
        Option(
            help="How often a judge ranks or rates a thing, or the share of documents coded again.",
            show_default="0 for codings, otherwise 2",
        ),
    ] = None,
    questions: Annotated[int | None, _rankings(help="How many.", show_default="8")] = None,
    items: Annotated[int | None, _rankings(help="In each question.", show_default="10")] = None,
    regime: Annotated[
        Literal["independent", "habits", "stubborn"] | None,
        Option(
            metavar="NAME",
            help="For rankings and ratings: independent (noise only), habits (mostly stable bias)"
            " or stubborn (one judge in five steadily wrong).",
            show_default="habits",
        ),
    ] = None,
    position_bias: Annotated[
        float | None,
        _rankings(help="How far one judge in five favours the first shown.", show_default="0"),
    ] = None,
    subject: Annotated[
        Literal["complaints", "models"] | None,
        _rankings(
            metavar="complaints|models",
            help="Unrelated questions, or the same models on many prompts.",
            show_default="complaints",
        ),
    ] = None,
    documents: Annotated[
        int | None, Option(help="How many to code or rate.", show_default="200")
    ] = None,
    codes: Annotated[int | None, _codings(help="In the codebook.", show_default="20")] = None,
    per_document: Annotated[
        int | None, Option(help="Judges who code or rate each document.", show_default="3")
    ] = None,
    reviewers: Annotated[int | None, _codings(help="How many.", show_default="0")] = None,
    single: Annotated[bool, _codings("--single", help="One label for each document.")] = False,
    experience_effect: Annotated[
        float | None,
        _codings(help="What experience adds to the log-odds of a hit.", show_default="0.6"),
    ] = None,
    assignments: Annotated[
        Path | None,
        _codings(metavar="FILE", help="Carry out a design from rejudge design.", readable=False),
    ] = None,
    systems: Annotated[
        int | None, _ratings(help="Systems that answer each document.", show_default="0")
    ] = None,
    variables: Annotated[int | None, _ratings(help="In the rubric.", show_default="1")] = None,
    points: Annotated[int | None, _ratings(help="On the scale, from 1.", show_default="7")] = None,
    length_bias: Annotated[
        float | None,
        _ratings(help="Points that judges add for an answer twice as long.", show_default="0"),
    ] = None,
    **shared: Any,
) -> "Result":
    """Make judgments with a known truth."""
    return rejudge.simulate(
        kind,
        judges=None if judges is None else count_or_file(judges),
        repeats=repeats,
        questions=questions,
        items=items,
        regime=regime,
        position_bias=position_bias,
        subject=subject,
        documents=documents,
        codes=codes,
        per_document=per_document,
        reviewers=reviewers,
        single=single or None,
        experience_effect=experience_effect,
        assignments=assignments,
        systems=systems,
        variables=variables,
        points=points,
        length_bias=length_bias,
        **{name: shared[name] for name in ("seed", "out", "report", "overwrite", "quiet")},
    )
