"""`rejudge.rate`."""

from typing import Unpack

from rejudge._api.board import BoardKeywords, board_options, run_options
from rejudge._api.results import RateResult
from rejudge._api.run import Run, check_count
from rejudge._data.origin import Origin
from rejudge._io.files.sources import Source
from rejudge._io.study_answers import apart_from
from rejudge._ratings.analysis import analyse
from rejudge._ratings.models.registry import METHODS
from rejudge._ratings.read import load_rating_truth, load_ratings
from rejudge._ratings.study import RateOptions
from rejudge._report.rate import page
from rejudge._runtime.errors import InputError, check_choice


def rate(
    source: Source,
    *,
    truth: Source | None = None,
    learn: bool = False,
    opinion: bool = False,
    method: str = "hierarchical",
    top: int = 3,
    seed: int = 0,
    level: float = 0.95,
    **options: Unpack[BoardKeywords],
) -> RateResult:
    """Combine ratings or numeric estimates, measure their reliability, and say whom to trust.

    Args:
        source: Ratings: a path, several paths, or a pandas or polars frame.
        truth: True ratings of some or all documents. They score the methods and correct a
            leaderboard; the documents' estimates use them only if `learn` is set.
        learn: Map the judges onto the truth's scale. Its scores are then cross-validated.
        opinion: There is no truth beyond the judges, as in a survey of taste, so each counts
            alike, and the intervals allow for no error that they all share.
        method: `hierarchical`, `mean` or `median`.
        top: The places that a leaderboard's `probability_top` counts.
        seed: The same seed gives the same result.
        level: The level of every interval.

    Returns:
        The tables `estimates`, `judges`, `agreement`, `review` and `judge_pairs`; with systems
        `leaderboard` and `differences`, and as they apply `requirements`, `misplaced` and
        `effects`; with a truth `scores`; with reference judges `replacement`; and with a truth and
        repeats `answers`, `repeats`, `repeat_tests` and `consistency`. With several variables,
        each has the column `variable`, where `total` is their sum.
    """
    with Run(RateResult, run_options(options), seed=seed, level=level) as run:
        check_choice("method", method, METHODS)
        if learn and truth is None:
            raise InputError("--learn maps the judges onto the truth's scale. Give --truth too.")
        if learn and opinion:
            raise InputError(
                "--learn maps the judges onto the truth's scale, and --opinion says that there is"
                " no truth beyond them. Leave one of them out."
            )
        top = check_count("top", top, least=1, most=1_000_000)
        ratings = load_ratings(apart_from(source, truth), **run.reading)
        board = board_options(
            options,
            wanted=ratings.systems is not None,
            has_truth=truth is not None,
            opinion=bool(opinion),
            top=top,
            level=float(level),
            seed=int(seed),
        )
        known = None if truth is None else load_rating_truth(truth, ratings, **run.reading)
        analysis = analyse(
            ratings, known, RateOptions(board=board, method=method, learn=bool(learn))
        )
        return run.finish(analysis, page, ratings.origin, known.origin if known else Origin())
