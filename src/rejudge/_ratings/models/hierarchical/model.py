"""The default model: a line and an error for each judge, wild answers, and families."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats
from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._ratings.models.fit import RatingConsensus, RatingFit, Sample
from rejudge._ratings.models.hierarchical import priors
from rejudge._ratings.models.hierarchical.families import find_families
from rejudge._ratings.models.hierarchical.posterior import RatingPosterior
from rejudge._ratings.models.hierarchical.screening import Screening
from rejudge._ratings.models.hierarchical.solver import Parameters, Solution, Solver
from rejudge._ratings.models.hierarchical.start import start
from rejudge._ratings.models.rules import by_heads, mean_of
from rejudge._ratings.models.shared_error import about_the_truth
from rejudge._runtime.errors import counted
from rejudge._stats.estimate import Estimate
from rejudge._stats.families import Families, mixture
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import means, totals

_MOST_FAMILIES = 20


def fit_hierarchical(ratings: RatingArrays, options: FitOptions[RatingTruth]) -> RatingFit:
    """It draws no random numbers. Where no unit has two judges, it is the mean."""
    if options.opinion:
        return _fit(Sample.of(ratings), options)
    screening = Screening(ratings)
    return screening.restored(_fit(screening.sample(), options))


def _fit(sample: Sample, options: FitOptions[RatingTruth]) -> RatingFit:
    ratings = sample.ratings
    cells, scale = sample.working, sample.scale
    if not cells.compared.any():
        return mean_of(sample, options)
    pooled = ~scale.apart & (np.count_nonzero(~scale.apart) >= priors.FEWEST_DOCUMENTS)
    system = np.where(pooled, ratings.unit_system, -1)
    parameters, usual, offset = start(cells, system, scale.step)
    warm = options.warm_start
    if isinstance(warm, Parameters) and _shapes(warm) == _shapes(parameters):
        parameters = warm
    found = [(Families.none(cells.judges), 1.0)]
    if not options.opinion:
        found = find_families(cells, usual > 0.5, scale.step, different_units=scale.different_units)
    solutions = [
        Solver(cells, system, one, scale.step).solve(parameters, usual, offset) for one, _ in found
    ]
    posteriors = [RatingPosterior(sample, system, solution) for solution in solutions]
    consensus, best = mixture((one.consensus() for one in posteriors), found, _mixed), solutions[0]
    alike = {"weight": np.ones(cells.judges)} if options.opinion else {}
    if options.opinion:
        consensus = _as_opinions(sample, consensus, posteriors[0].unlinked())
    return about_the_truth(
        sample,
        consensus,
        options,
        model="hierarchical",
        warm_start=best.parameters,
        judges=lambda: {**posteriors[0].judges(), **alike},
        stable=posteriors[0].stable_share(),
        warnings=_warnings(sample, best, rival=len(found) > 1),
        diagnostics={
            "converged": bool(best.settled),
            "rounds": best.rounds,
            "judges_identified": bool(best.identified.any()),
            **_independence(sample, best),
            "wild": int(consensus.wild.sum()),
        },
    )


def _shapes(parameters: Parameters) -> tuple[int, int]:
    return len(parameters.judges), len(parameters.system_mean)


def _mixed(best: RatingConsensus, rival: RatingConsensus, chance: float) -> RatingConsensus:
    """Where either of two groups could be the family, the answer lies between their fits."""
    one, other = best.panel, rival.panel
    gap = other.value - one.value
    variance = (1 - chance) * (one.variance + chance * gap**2) + chance * other.variance
    return replace(
        best,
        panel=Estimate(one.value + chance * gap, variance, one.df),
        own_variance=best.own_variance + chance * (1 - chance) * gap**2,
        vote=(1 - chance) * best.vote + chance * rival.vote,
    )


def _as_opinions(sample: Sample, fitted: RatingConsensus, unlinked: Floats) -> RatingConsensus:
    """Every judge counts alike. The model only removes leniency, and answers off the scale."""
    cells = sample.working
    kept = fitted.on_scale | (totals(fitted.on_scale, cells.unit) == 0)[cells.unit]
    value = means(fitted.comparable[kept], cells.unit[kept], cells.units)
    heads = by_heads(cells.take(kept), value, sample.scale.step)
    return replace(
        fitted,
        panel=replace(heads.panel, variance=heads.panel.variance + unlinked),
        own_variance=heads.own_variance + unlinked,
        wild=~kept,
    )


def _independence(sample: Sample, solution: Solution) -> dict[str, Any]:
    """What a document's judges are worth in independent ones, and the largest families."""
    family = solution.families.family
    sizes = np.bincount(family)
    largest = [
        number for number in np.argsort(-sizes, kind="stable")[:_MOST_FAMILIES] if sizes[number] > 1
    ]
    names = (sample.ratings.judges.filter(pl.Series(family == number)) for number in largest)
    return {
        "effective_judges": float(solution.vote.sum() / sample.working.units),
        "families": [
            {"judges": own.head(_MOST_FAMILIES).to_list(), "size": len(own)} for own in names
        ],
    }


def _warnings(sample: Sample, solution: Solution, *, rival: bool) -> tuple[str, ...]:
    cells, found = sample.working, []
    if rival:
        found.append(
            "Two groups of judges each agree among themselves, and the ratings cannot tell which is"
            " right. The estimates lie between them; a verified sample would settle it."
        )
    if (panels := int(cells.panel.max()) + 1) > 1 and not sample.scale.different_units:
        found.append(
            f"The judges fall into {counted(panels, 'group')} that rated nothing in common, so a"
            " lenient group cannot be told from one that got better documents. The intervals allow"
            " for both; have some documents rated across the groups to narrow them."
        )
    if not solution.settled:
        found.append(
            f"The fit had not settled after {solution.rounds} rounds. Compare --method mean."
        )
    return tuple(found)
