"""Each judge's sigma, which the tables call `noise`: on each question, and on average."""

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.cells import ratio, totals
from rejudge._rankings.models.thurstone.sampling import Sampled

_ALONE = "the only judge, so their noise is the unit"


def noise_table(rankings: RankingArrays, sampled: list[Sampled], level: float) -> pl.DataFrame:
    """A row for each question and each judge who put something in order there."""
    judge, mean, variance, most = _by_cell(sampled)
    question = np.repeat(np.arange(len(sampled)), [len(each.judge) for each in sampled])
    names = {
        "question": rankings.questions.gather(question),
        "judge": rankings.judges.gather(judge),
    }
    table = pl.DataFrame({**names, **_with_interval(mean, variance, most, level)})
    return table.with_columns(note=pl.when(pl.col("noise_low").is_nan()).then(pl.lit(_ALONE)))


def judge_columns(
    rankings: RankingArrays, sampled: list[Sampled], level: float
) -> dict[str, Floats]:
    """The mean over a judge's questions, and the pull that it gives them on an item they saw."""
    judge, mean, variance, most = _by_cell(sampled)
    judges = len(rankings.judges)
    count = totals(judge, np.ones(len(judge)), judges)
    mean, most = (ratio(totals(judge, values, judges), count) for values in (mean, most))
    variance = ratio(totals(judge, variance, judges), count**2)
    weight = _times_seen(rankings) / mean**2
    typical = weight[count > 0].mean() if count.any() else 1.0
    noise = _with_interval(mean, variance, most, level)
    return {"weight": np.nan_to_num(weight / typical), **noise}


def _by_cell(sampled: list[Sampled]) -> tuple[Ints, Floats, Floats, Floats]:
    mean, variance, most = np.concatenate([each.noise for each in sampled], axis=1)
    return np.concatenate([each.judge for each in sampled]), mean, variance, most


def _times_seen(rankings: RankingArrays) -> Floats:
    """By judge: how often, on average, they ranked each item that they saw."""
    judge, slots = rankings.judge[owners(rankings.start)].astype(np.int64), len(rankings.slot_item)
    seen = np.unique(judge * slots + rankings.slot) // slots
    return np.bincount(judge) / np.bincount(seen)


def _with_interval(mean: Floats, variance: Floats, most: Floats, level: float) -> dict[str, Floats]:
    """From the beta with these moments, which spares keeping draws for every judge.

    A sigma over the mean of all is a share of their sum, and its prior is exactly a beta.
    """
    from scipy.special import betaincinv

    size = ratio(mean * (most - mean), np.round(variance, 12)) - 1
    shapes = size * mean / most, size * (1 - mean / most)
    low, high = (most * betaincinv(*shapes, (1 + side * level) / 2) for side in (-1, 1))
    return {"noise": mean, "noise_low": low, "noise_high": high}
