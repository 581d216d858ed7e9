"""Leniency that could pass for merit, where judges rated the systems in different proportions.

    rating = prompt + system + leniency[judge] + error,    leniency ~ Normal(0, s²)

The documents' model compares judges within an answer, and then takes their leniency as known. This
one also compares them across a system's answers, and says what is still unknown. See
docs/methods/ratings.md.
"""

from typing import Any

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._ratings.board.layout import PromptGrid
from rejudge._ratings.models.hierarchical import priors
from rejudge._ratings.study import Rated, Total
from rejudge._ratings.two_way import within
from rejudge._stats.sums import means, totals

# The leniency of the other judges is spread over so many that it acts as the prompts' noise does.
_MOST_JUDGES, _FEWEST_RATINGS = 1_000, 3


def leniency_left(study: Rated) -> tuple[Floats, Floats]:
    """By unit, what it adds; and a square root of the covariance that it leaves in the scores.

    A lenient judge is taken to be so on all the variables of a total.
    """
    assert study.ratings.systems is not None
    shift, root = np.zeros(study.cells.units), np.zeros((len(study.ratings.systems),) * 2)
    if isinstance(study, Total):
        for part, units in zip(study.parts, study.units, strict=True):
            own = leniency_left(part)
            shift, root = shift + own[0][units], root + own[1]
        return shift, root
    if (study.cells.load == study.cells.units).all():
        return shift, root
    assert study.fit.comparable is not None
    (cells, rating), grid = study.fit.comparable(), PromptGrid(study.ratings)
    busiest = np.argsort(-cells.load, kind="stable")[:_MOST_JUDGES]
    busiest = busiest[cells.load[busiest] >= _FEWEST_RATINGS]
    systems = grid.shape[1]
    if cells.judges < 2 or systems < 2 or not len(busiest):
        return shift, root
    column = np.full(cells.judges, len(busiest))
    column[busiest] = np.arange(len(busiest))
    judge, system = column[cells.judge], grid.system[cells.unit]
    prompt = grid.prompt[cells.unit] * grid.paired
    share = 1 / cells.size[cells.unit]

    # The last column holds all the other judges.
    columns, width = (system, systems + judge), systems + len(busiest) + 1
    board = _information(prompt, columns, width, share)[:systems]
    response = np.linalg.pinv(board[:, :systems], 1e-10, True) @ board[:, systems:-1]
    if np.abs(response).max() < 1e-9:
        return shift, root
    plain = means(cells.mean, cells.judge, cells.judges)[busiest]
    leniency, covariance = _posterior(rating, prompt, columns, systems, plain)
    shift = np.nan_to_num(means(np.append(leniency, 0.0)[judge], cells.unit, cells.units))
    variance, axes = np.linalg.eigh(response @ covariance @ response.T)
    root[np.ix_(grid.systems, grid.systems)] = axes * np.sqrt(variance.clip(0)) @ axes.T
    return shift - shift.mean(), root


def _posterior(
    rating: Floats, prompt: Ints, columns: tuple[Ints, Ints], systems: int, plain: Floats
) -> tuple[Floats, Floats]:
    """The leniencies' mean and covariance.

    Their variance is that of the judges' `plain` means, as if no difference between these were the
    systems'. Its prior is the variance of an error.
    """
    centred, width = within(prompt, rating), systems + len(plain) + 1
    moment = (totals(centred, columns[0], width) + totals(centred, columns[1], width))[:-1]
    information = _information(prompt, columns, width, np.ones(len(rating)))[:-1, :-1]
    # Holding the first system's effect at 0 fixes the level, and changes no comparison.
    moment, information = moment[1:], information[1:, 1:]
    is_judge = np.arange(1, width - 1) >= systems
    explained = moment @ np.linalg.solve(information + 1e-6 * np.eye(len(moment)), moment)
    df = max(len(rating) - int(np.count_nonzero(np.bincount(prompt))) - len(moment), 0)
    error = (max(float(centred @ centred - explained), 0) + rating.var() + 1e-300) / (df + 1)
    between = (len(plain) * plain.var() + priors.JUDGES * error) / (len(plain) - 1 + priors.JUDGES)
    inverse = np.linalg.inv(information + np.diag(is_judge * error / between + 1e-9))
    return (inverse @ moment)[is_judge], error * inverse[np.ix_(is_judge, is_judge)]


def _information(prompt: Ints, columns: tuple[Ints, Ints], width: int, weight: Floats) -> Floats:
    """The weighted products of the indicators of systems and judges, within prompts."""
    from scipy.sparse import csr_array

    def sums(row: Ints, rows: int) -> Any:
        one, other = (csr_array((weight, (row, own)), (rows, width)) for own in columns)
        return one + other

    size = totals(weight, prompt)
    by_prompt = sums(prompt, len(size))
    absorbed = by_prompt.T @ by_prompt.multiply(1 / np.maximum(size, 1e-300)[:, None]).tocsr()
    return np.asarray((sums(columns[0], width) + sums(columns[1], width) - absorbed).toarray())
