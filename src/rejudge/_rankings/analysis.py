"""Everything that `rejudge rank` computes. Only the fit is done before a table is asked for."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import polars as pl

from rejudge._data.analysis import Analysis, Tables
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.accuracy import Accuracy
from rejudge._rankings.board.leaderboard import Leaderboard, check_leaderboard
from rejudge._rankings.cells import Cells
from rejudge._rankings.concordance import questions_table
from rejudge._rankings.consensus import Consensus
from rejudge._rankings.distances import Distances
from rejudge._rankings.echo import single_order_warnings
from rejudge._rankings.groups import Groups, group_warnings
from rejudge._rankings.judges import judges_table
from rejudge._rankings.models.fit import Fit
from rejudge._rankings.models.registry import MODELS, SAMPLED, Choices, fit_method
from rejudge._rankings.patterns import Patterns
from rejudge._rankings.repeats import Repeats
from rejudge._stats.tables import at_level

_Builders = dict[str, Callable[[], pl.DataFrame]]


def analyse(rankings: RankingArrays, truth: RankTruth | None, choices: Choices) -> Analysis:
    """Fit the chosen method. The truth reaches only the tables that score."""
    if choices.leaderboard:
        check_leaderboard(rankings)
    distances = Distances(rankings, Cells.of(rankings))
    fit = fit_method(choices.method, distances, choices)
    groups = Groups.of(rankings)
    consensus = Consensus(rankings, fit, groups, top=choices.top, level=choices.level)
    patterns = cache(partial(Patterns, distances, choices.level, recurring=choices.leaderboard))
    tables: _Builders = {
        "consensus": consensus.table,
        "judges": lambda: judges_table(distances, fit, patterns(), truth, choices.level),
        "questions": partial(questions_table, distances, groups, choices.level),
    }
    warnings = (*group_warnings(rankings, groups), *fit.warnings)
    if fit.draws is not None:
        tables["precedence"] = consensus.precedence
    if choices.leaderboard:
        board = Leaderboard(rankings, fit.score, groups)
        tables["leaderboard"] = partial(
            board.table, top=choices.top, level=choices.level, seed=choices.seed
        )
        warnings += board.warnings()
    if truth is not None:
        tables |= _scoring_tables(distances, truth, fit, consensus, choices)
    tables |= {
        name: at_level(build, choices.level)
        for name, build in fit.tables.items()
        if name != "draws" or choices.save_draws
    }

    def late_warnings() -> tuple[str, ...]:
        weighting = patterns().weighting_warnings() if choices.method == "weighted-borda" else ()
        return (*weighting, *single_order_warnings(rankings, recurring=choices.leaderboard))

    return Analysis(Tables(tables), _settings(choices), warnings, fit.diagnostics, late_warnings)


def _scoring_tables(
    distances: Distances, truth: RankTruth, fit: Fit, consensus: Consensus, choices: Choices
) -> _Builders:
    accuracy = Accuracy(distances, truth, fit, consensus, choices)
    tables: _Builders = {"methods": accuracy.by_question, "accuracy": accuracy.overall}
    repeats = Repeats(distances.rankings, distances.cells, truth, choices.level)
    if repeats.exist():
        tables["answers"] = repeats.answers
        tables["repeats"] = repeats.errors
        tables["repeat_tests"] = repeats.tests
        tables["consistency"] = repeats.consistency
    return tables


def _settings(choices: Choices) -> dict[str, Any]:
    settings: dict[str, Any] = {"method": choices.method, "leaderboard": choices.leaderboard}
    used = {choices.method, *(choices.compare or ())}
    if choices.method in MODELS or choices.leaderboard:
        settings["top"] = choices.top
    if choices.compare is not None:
        settings["compare"] = list(choices.compare)
    if "kemeny" in used:
        settings["time_limit"] = choices.time_limit
    if used & set(SAMPLED):
        settings |= {name: getattr(choices, name) for name in ("draws", "chains", "save_draws")}
    return settings
