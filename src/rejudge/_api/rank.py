"""`rejudge.rank`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, Unpack

from rejudge._api.board import BoardKeywords, board_options, run_options
from rejudge._api.results import RankResult
from rejudge._api.run import Run, check_count
from rejudge._data.origin import Origin
from rejudge._io.files.sources import Source
from rejudge._io.study_answers import apart_from
from rejudge._rankings.analysis import analyse
from rejudge._rankings.board.analysis import analyse_board
from rejudge._rankings.board.deferred import followed_by
from rejudge._rankings.board.excerpt import on_excerpt
from rejudge._rankings.models.registry import METHODS, TUNING, methods_taking
from rejudge._rankings.options import RankOptions
from rejudge._rankings.read import load_rank_truth, load_rankings
from rejudge._report.rank import page
from rejudge._runtime.errors import InputError, check_choice

_MOST_COUNTED = 1_000_000
_TOP = 3


def rank(
    source: Source,
    *,
    truth: Source | None = None,
    learn: bool = False,
    opinion: bool = False,
    method: str = "hierarchical",
    leaderboard: bool = False,
    unranked: str | None = None,
    top: int | None = None,
    compare: str | Sequence[str] | None = None,
    time_limit: float | None = None,
    draws: int | None = None,
    chains: int | None = None,
    save_draws: bool = False,
    seed: int = 0,
    level: float = 0.95,
    **options: Unpack[BoardKeywords],
) -> RankResult:
    """Merge judges' rankings into one order for each question, and say whom to trust.

    Args:
        source: Rankings or pairs: a path, several paths, or a pandas or polars frame.
        truth: The true ranks of some or all questions, or several people's verdicts. They score
            the methods and the judges, correct a leaderboard, and reach the consensus only with
            `learn`.
        learn: Fit the model to the truth as well. Its scores are then cross-validated.
        opinion: There is no truth beyond the judges, as in a vote or a survey of taste, so the
            default method counts each alike, and no error is taken to be shared by all.
        method: `hierarchical`, `thurstone`, `thurstone-unlinked`, `plackett-luce`, `kemeny`,
            `weighted-borda` or `borda`.
        leaderboard: Also give one order over all questions, with the questions as the sample.
        unranked: What an item missing from a ranking means: `unseen`, or `last`.
        top: The k of `probability_top`; 3 by default.
        compare: The other methods to score against the truth: their names, `all` or `none`.
            By default, those that are quick on data of this size.
        time_limit: The seconds that `kemeny` may search in all; 60 by default.
        draws: The draws that each chain keeps. By default, sampling goes on until it converges.
        chains: The number of chains.
        save_draws: Add the table `draws`.
        seed: The same seed gives the same result.
        level: The level of every interval.
        **options: Those of every verb; `baseline`, `require`, `margin` and `control`, which ask
            for a leaderboard too; and `epsilon`, for `replacement`.

    Returns:
        The tables `consensus`, `judges` and `questions`; `precedence` from a model; `noise` and
        `convergence` from a sampler; `kemeny` from that method; `draws` on request; and with a
        truth `methods` and `accuracy`, and where judges repeated themselves `answers`, `repeats`,
        `repeat_tests` and `consistency`. A leaderboard adds `leaderboard` and `differences`; with
        covariates `effects`; with `require`, `requirements`; and once corrected, `misplaced`.
        Several reference judges add `replacement`.
    """
    with Run(RankResult, run_options(options), seed=seed, level=level) as run:
        check_choice("method", method, tuple(METHODS))
        compared = _compared(compare, has_truth=truth is not None)
        given: dict[str, Any] = {
            "top": _count("top", top),
            "time_limit": _seconds(time_limit),
            "draws": _count("draws", draws),
            "chains": _count("chains", chains),
            "save_draws": save_draws or None,
            "learn": learn or None,
        }
        given = {name: value for name, value in given.items() if value is not None}
        board = board_options(
            options,
            wanted=leaderboard,
            has_truth=truth is not None,
            opinion=bool(opinion),
            top=int(given.get("top", _TOP)),
            level=float(level),
            seed=int(seed),
        )
        _check_used(given, method, compared or (), leaderboard=board.wanted)
        if learn:
            _check_learning(has_truth=truth is not None, opinion=opinion)
        chosen = RankOptions(
            method=method,
            compare=compared,
            board=board if board.wanted else None,
            opinion=bool(opinion),
            learn=bool(learn),
            tuning={name: value for name, value in given.items() if name in TUNING},
            top=board.top,
            level=board.level,
            seed=board.seed,
        )
        rankings = load_rankings(apart_from(source, truth), unranked=unranked, **run.reading)
        known = None if truth is None else load_rank_truth(truth, rankings, **run.reading)
        overall = analyse_board(rankings, known, board)
        overall = replace(overall, settings={**chosen.settings(), **overall.settings})
        by_question = partial(analyse, rankings, known, chosen)
        if board.wanted:
            each = partial(analyse, options=chosen)
            by_question = partial(on_excerpt, each, rankings, known, chosen.seed)
        analysis = followed_by(overall, by_question, defer=board.wanted)
        return run.finish(analysis, page, rankings.origin, known.origin if known else Origin())


def _compared(compare: str | Sequence[str] | None, *, has_truth: bool) -> tuple[str, ...] | None:
    if compare is None:
        return None
    if not has_truth:
        raise InputError("--compare scores methods against the truth. Give --truth too.")
    names = [name.strip() for name in compare.split(",")] if isinstance(compare, str) else compare
    for name in names:
        check_choice("compare", name, ("all", "none", *METHODS))
    return tuple(method for method in METHODS if method in names or "all" in names)


def _count(option: str, value: int | None) -> int | None:
    return None if value is None else check_count(option, value, least=1, most=_MOST_COUNTED)


def _seconds(value: float | None) -> float | None:
    if value is not None and (not isinstance(value, Real) or not 0 < value < float("inf")):
        raise InputError(f"--time-limit is {value!r}. Give a number of seconds above 0.")
    return None if value is None else float(value)


def _check_used(
    given: Iterable[str], method: str, compared: tuple[str, ...], *, leaderboard: bool
) -> None:
    """Refuse an option that nothing would use."""
    for name in given:
        users = (method,) if name in ("top", "learn", "save_draws") else (method, *compared)
        takers = methods_taking(name)
        if not set(users) & set(takers) and not (name == "top" and leaderboard):
            raise InputError(
                f"--{name.replace('_', '-')} does not apply to {method}. Leave it out, or choose"
                f" --method {' or '.join(takers)}."
            )


def _check_learning(*, has_truth: bool, opinion: bool) -> None:
    if not has_truth:
        raise InputError("--learn fits the model to the truth. Give --truth too.")
    if opinion:
        raise InputError(
            "--learn fits the model to the truth, and --opinion says that there is none beyond the"
            " judges. Leave one of them out."
        )
