"""Everything that `rejudge rank` computes."""

from rejudge._data.analysis import Analysis, Tables
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._ranking.cells import Cells
from rejudge._ranking.consensus import Consensus
from rejudge._ranking.distances import Distances
from rejudge._ranking.groups import Groups, group_warnings
from rejudge._ranking.methods import Choices, fit_method


def analyse(rankings: RankingArrays, truth: RankTruth | None, choices: Choices) -> Analysis:
    distances = Distances(rankings, Cells.of(rankings))
    fit = fit_method(choices.method, distances, choices)
    groups = Groups.of(rankings)
    consensus = Consensus(rankings, fit, groups)
    tables = {"consensus": lambda: consensus.table(top=choices.top, level=choices.level)}
    if fit.draws is not None:
        tables["precedence"] = consensus.precedence
    tables |= {k: v for k, v in fit.tables.items() if k != "draws" or choices.save_draws}
    return Analysis(
        Tables(tables),
        {"method": choices.method},
        (*group_warnings(rankings, groups), *fit.warnings),
        fit.diagnostics,
    )
