"""Everything that `rejudge rank` computes. Only the fit is done before a table is asked for."""

from collections.abc import Callable
from functools import cache, partial

import polars as pl

from rejudge._data.analysis import Analysis, Tables
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.distances import Distances
from rejudge._rankings.groups import Groups, group_warnings
from rejudge._rankings.models.learning import advice
from rejudge._rankings.models.registry import METHODS
from rejudge._rankings.options import RankOptions
from rejudge._rankings.tables.accuracy import MethodScores
from rejudge._rankings.tables.consensus import Consensus
from rejudge._rankings.tables.judges import judges_table
from rejudge._rankings.tables.patterns import Patterns
from rejudge._rankings.tables.position import single_order_warnings
from rejudge._rankings.tables.questions import questions_table
from rejudge._rankings.tables.repeats import RepeatTables
from rejudge._rankings.tables.separation import Separation
from rejudge._rankings.verification import not_random
from rejudge._stats.tables import Columns, at_level


def analyse(rankings: RankingArrays, truth: RankTruth | None, options: RankOptions) -> Analysis:
    """Fit the chosen method. It is given the truth only if it is to learn."""
    fit = options.fit(options.method, rankings, truth if options.learn else None)
    distances, groups = Distances(rankings), Groups.of(rankings)
    consensus = Consensus(rankings, fit, groups, options)
    recurring = options.board is not None
    patterns = cache(partial(Patterns, distances, options.level, recurring=recurring))
    separation = Separation(rankings)
    builders: dict[str, Callable[[], Columns | pl.DataFrame]] = {
        "consensus": consensus.table,
        "judges": lambda: judges_table(
            distances, fit, patterns(), separation, truth, options.level
        ),
        "questions": partial(questions_table, distances, groups, separation, options.level),
    }
    if fit.draws is not None:
        builders["precedence"] = consensus.precedence
    if truth is not None:
        builders |= MethodScores(distances, truth, consensus, options).tables()
        builders |= RepeatTables(distances, truth, options.level).tables()
    builders |= fit.tables

    def late_warnings() -> tuple[str, ...]:
        weighted = METHODS[options.method].weighs_consistency
        weighting = patterns().weighting_warnings() if weighted else ()
        return (*weighting, *single_order_warnings(rankings, recurring=recurring))

    facts = {"model": fit.model or options.method, **fit.diagnostics}
    reason = None if truth is None else not_random(rankings, truth, distances)
    facts["truth_not_random"] = bool(reason)
    if truth is not None and METHODS[options.method].learns and not options.learn:
        facts["advice"] = advice(rankings, fit.score, truth)
    return Analysis(
        Tables({name: at_level(build, options.level) for name, build in builders.items()}),
        options.settings(),
        (
            *group_warnings(rankings, groups),
            *fit.warnings,
            *([reason] if reason and not recurring else []),
        ),
        facts,
        late_warnings,
    )
