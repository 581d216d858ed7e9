"""Borda's count, plain and weighted by each judge's consistency."""

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.cells import Cells
from rejudge._rankings.distances import Distances
from rejudge._rankings.kernels.votes import add_borda_votes
from rejudge._rankings.models.fit import Fit
from rejudge._runtime.errors import listed
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import divide, means


def fit_borda(rankings: RankingArrays, options: FitOptions[RankTruth]) -> Fit:
    """An item's score is the share of rivals that it beat, averaged over the judges who saw it."""
    cells = Cells.of(rankings)
    return Fit(_scores(rankings, cells, np.ones(len(cells.judge))), model="borda")


def fit_weighted_borda(rankings: RankingArrays, options: FitOptions[RankTruth]) -> Fit:
    """Borda's count with the ranking paper's weights."""
    distances = Distances(rankings)
    weight = consistency_weights(distances)
    mean = means(weight, distances.cells.judge, len(rankings.judges))
    return Fit(
        _scores(rankings, distances.cells, weight),
        model="weighted-borda",
        judges=lambda: {"weight": mean},
        warnings=_missing_repeats(distances),
    )


def consistency_weights(distances: Distances) -> Floats:
    """By cell: 1 / (tau + 1), where tau counts the pairs on which two repeats differ, on average.

    A cell without a repeat gets the median weight of its question.
    """
    cells = distances.cells
    pairs = divide(cells.total(distances.pairs), cells.total(np.sign(distances.pairs)))
    weight = 1 / (1 + distances.to_self.share * pairs)
    frame = pl.DataFrame({"question": cells.question, "weight": weight}, nan_to_null=True)
    filled = pl.coalesce("weight", pl.col("weight").median().over("question"), 1.0)
    return frame.select(filled).to_series().to_numpy(writable=True)


def _scores(rankings: RankingArrays, cells: Cells, weight: Floats) -> Floats:
    points, votes = np.zeros((2, len(rankings.slot_item)))
    add_borda_votes(
        cells.start, rankings.start, rankings.slot, rankings.rank, weight, points, votes
    )
    return np.nan_to_num(divide(points, votes), nan=0.5)


def _missing_repeats(distances: Distances) -> tuple[str, ...]:
    missing = distances.to_self.pairs == 0
    if missing.all():
        return (
            "No judge ranked the same items twice, so weighted-borda has no consistency to weigh"
            " and equals borda.",
        )
    if not missing.any():
        return ()
    names = distances.rankings.judges.gather(np.unique(distances.cells.judge[missing]))
    return (
        f"On some questions there is no repeat from {listed(names, len(names))}. There"
        " weighted-borda gives them the median weight.",
    )
