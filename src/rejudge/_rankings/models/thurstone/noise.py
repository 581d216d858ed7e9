"""Each judge's sigma, which the tables call `noise`: on each question, and on average."""

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.models.thurstone.sampling import Sampled
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import divide, means, totals
from rejudge._stats.tables import Columns

_ALONE = "the only judge, so their noise is the unit"


def noise_table(rankings: RankingArrays, sampled: list[Sampled]) -> Columns:
    """A row for each question and each judge who put something in order there."""
    judge, mean, variance, most = _by_cell(sampled)
    question = np.repeat(np.arange(len(sampled)), [len(each.judge) for each in sampled])
    noise = _beta_estimate(mean, variance, most)
    alone = pl.Series(np.isnan(noise.variance))
    return {
        "question": rankings.questions.gather(question),
        "judge": rankings.judges.gather(judge),
        "noise": noise,
        "note": pl.select(pl.when(alone).then(pl.lit(_ALONE))).to_series(),
    }


def noise_of(
    rankings: RankingArrays, sampled: list[Sampled], judge: Ints, question: Ints
) -> Floats:
    """Each judge's mean sigma on each question, or the unit where they gave no order."""
    fitted = np.repeat(np.arange(len(sampled)), [len(each.judge) for each in sampled])
    judges, mean = _by_cell(sampled)[:2]
    width = len(rankings.judges) + 1
    known = np.append(fitted * width + judges, len(sampled) * width)
    asked = question.astype(np.int64) * width + judge
    place = np.searchsorted(known, asked)
    return np.where(known[place] == asked, np.append(mean, 1.0)[place], 1.0)


def judge_columns(rankings: RankingArrays, sampled: list[Sampled]) -> Columns:
    """The mean over a judge's questions, and the weight that it gives them on an item they saw."""
    judge, mean, variance, most = _by_cell(sampled)
    judges = len(rankings.judges)
    count = totals(np.ones(len(judge)), judge, judges)
    mean, most = (means(values, judge, judges) for values in (mean, most))
    variance = divide(totals(variance, judge, judges), count**2)
    weight = _times_seen(rankings) / mean**2
    typical = weight[count > 0].mean() if count.any() else 1.0
    return {
        "weight": np.nan_to_num(weight / typical),
        "noise": _beta_estimate(mean, variance, most),
    }


def _by_cell(sampled: list[Sampled]) -> tuple[Ints, Floats, Floats, Floats]:
    mean, variance, most = np.concatenate([each.noise for each in sampled], axis=1)
    return np.concatenate([each.judge for each in sampled]), mean, variance, most


def _times_seen(rankings: RankingArrays) -> Floats:
    """By judge: how often, on average, they ranked each item that they saw."""
    judge, slots = rankings.judge[owners(rankings.start)].astype(np.int64), len(rankings.slot_item)
    seen = np.unique(judge * slots + rankings.slot) // slots
    return np.bincount(judge) / np.bincount(seen)


def _beta_estimate(mean: Floats, variance: Floats, most: Floats) -> Estimate:
    """From the beta with these moments, which spares keeping draws for every judge.

    A sigma over the mean of all is a share of their sum, and its prior is exactly a beta.
    """
    from scipy.special import betaincinv

    size = divide(mean * (most - mean), np.round(variance, 12)) - 1
    shapes = size * mean / most, size * (1 - mean / most)

    def ends(level: float) -> tuple[Floats, Floats]:
        low, high = (most * betaincinv(*shapes, (1 + side * level) / 2) for side in (-1, 1))
        return low, high

    return Estimate(mean, np.where(size > 0, variance, np.nan), ends=ends)
