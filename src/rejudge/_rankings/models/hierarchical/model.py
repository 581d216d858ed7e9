"""The `hierarchical` method: a judge orders `location + bias + noise + position`."""

from functools import cache, partial

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.models.fit import Fit
from rejudge._rankings.models.hierarchical.draws import make_draws
from rejudge._rankings.models.hierarchical.families import Families, find_families
from rejudge._rankings.models.hierarchical.judges import judge_columns
from rejudge._rankings.models.hierarchical.layout import arrange
from rejudge._rankings.models.hierarchical.population import Population, describe_population
from rejudge._rankings.models.hierarchical.solver import Posterior, solve
from rejudge._rankings.order import best_first
from rejudge._runtime.errors import counted, listed
from rejudge._stats.fitted import FitOptions

# Over the number of items: the gap, in standard errors, that the fit cannot tell from none.
_RESOLUTION = 0.01


def fit_hierarchical(rankings: RankingArrays, options: FitOptions[RankTruth]) -> Fit:
    """Scores, draws and judges, in units of the standard deviation of a question's items."""
    return _fit(rankings, options.seed)[0]


def fit_population(rankings: RankingArrays, *, seed: int, **_: float) -> tuple[Fit, Population]:
    """The same fit, with the noise and bias of each judge on each question."""
    fit, posterior = _fit(rankings, seed)
    return fit, describe_population(posterior)


def _fit(rankings: RankingArrays, seed: int) -> tuple[Fit, Posterior]:
    families = find_families(rankings)
    posterior = solve(arrange(rankings), families)
    score = _scores(posterior)
    draws = cache(partial(make_draws, posterior, score, seed))
    fit = Fit(
        score=score,
        draws=lambda question: draws()(question),
        judges=partial(judge_columns, posterior, families),
        warnings=(*_family_warnings(rankings, families), *_warnings(rankings, posterior)),
        diagnostics={
            "converged": posterior.converged,
            "rounds": posterior.rounds,
            "last_change": posterior.change,
        },
    )
    return fit, posterior


def _scores(posterior: Posterior) -> Floats:
    """The locations in the common unit, made equal where the fit cannot tell them apart."""
    start, question = posterior.layout.slot_start, posterior.layout.slot_question
    order = best_first(posterior.mean, start)
    mean = posterior.mean[order]
    least = _RESOLUTION / np.diff(start)[question] / np.sqrt(posterior.precision[order])
    new = np.ones(len(mean), dtype=np.bool_)
    new[1:] = mean[:-1] - mean[1:] > np.minimum(least[:-1], least[1:])
    new[start[:-1]] = True
    tie = np.cumsum(new) - 1
    score = np.empty(len(mean))
    score[order] = (np.bincount(tie, mean) / np.bincount(tie))[tie]
    return score * posterior.unit[question]


def _family_warnings(rankings: RankingArrays, families: Families) -> list[str]:
    return [
        f"The judges {listed(rankings.judges.gather(members), len(members))} seem to make the same"
        " mistakes, as versions of one model do, so together they have"
        f" {families.weight()[members].sum():.1f} times one judge's say. If they are one, give"
        " them one name."
        for members in families.members()
    ]


def _warnings(rankings: RankingArrays, posterior: Posterior) -> tuple[str, ...]:
    warnings = []
    if posterior.traits.alone:
        warnings.append(
            "No item was seen by two judges, so a judge's bias cannot be measured, and the"
            " intervals assume a usual amount of it. Add a second judge."
        )
    elif not posterior.layout.repeated.any():
        warnings.append(
            "No judge ranked the same items twice, so noise cannot be told from stable bias, and"
            " only each judge's total error is reported. Ask some judges again to separate them."
        )
    if not posterior.converged:
        names = rankings.questions.gather(posterior.unsettled)
        where = (
            f" for {listed(names, len(names))}" if 0 < len(names) < len(rankings.questions) else ""
        )
        warnings.append(
            f"The fit did not converge{where} in {counted(posterior.rounds, 'round')}, so close"
            " items may be misplaced. Compare with --method thurstone."
        )
    return tuple(warnings)
