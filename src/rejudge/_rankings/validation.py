"""Scoring a method that learns from the truth, without letting it see its own answers."""

from dataclasses import replace

import numpy as np

from rejudge._data.arrays import Floats, owners
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.models.fit import Fit
from rejudge._rankings.options import RankOptions

FOLDS = 5


def cross_validated(rankings: RankingArrays, truth: RankTruth, options: RankOptions) -> Fit:
    """Each question's scores and draws, from a fit that was not given that question's truth."""
    question = owners(rankings.slot_start)
    verified = np.unique(question[~np.isnan(truth.rank)])
    fold = np.zeros(len(rankings.questions), dtype=np.int64)
    fold[verified] = np.random.default_rng(options.seed).permutation(len(verified)) % FOLDS
    score, draws = np.empty(len(question)), []
    for number in range(fold.max() + 1):
        held_out = fold[question] == number
        rest = replace(truth, rank=np.where(held_out, np.nan, truth.rank), reference=None)
        fit = options.fit(options.method, rankings, rest if len(verified) > 1 else None)
        score[held_out] = fit.score[held_out]
        draws.append(fit.draws)

    def held_out_draws(number: int) -> Floats:
        of_fold = draws[int(fold[number])]
        assert of_fold is not None
        return of_fold(number)

    return Fit(score, draws=None if fit.draws is None else held_out_draws)
