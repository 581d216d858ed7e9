"""Borda's count, plain and weighted by each judge's consistency."""

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._rankings.cells import group_medians, ratio, totals
from rejudge._rankings.distances import Distances
from rejudge._rankings.kernels.votes import add_borda_votes
from rejudge._rankings.models.fit import Fit
from rejudge._runtime.errors import listed


def fit_borda(distances: Distances) -> Fit:
    """An item's score is the share of rivals that it beat, averaged over the judges who saw it."""
    return Fit(_scores(distances, np.ones(len(distances.cells.judge))))


def fit_weighted_borda(distances: Distances) -> Fit:
    """Borda's count with the ranking paper's weights."""
    judge, judges = distances.cells.judge, len(distances.rankings.judges)
    weight = consistency_weights(distances)
    mean = ratio(totals(judge, weight, judges), totals(judge, np.ones_like(weight), judges))
    return Fit(
        _scores(distances, weight),
        judges=lambda: {"weight": mean},
        warnings=_missing_repeats(distances),
    )


def consistency_weights(distances: Distances) -> Floats:
    """By cell: 1 / (tau + 1), where tau counts the pairs on which two repeats differ, on average.

    A cell without a repeat gets the median weight of its question.
    """
    cells = distances.cells
    pairs = ratio(cells.total(distances.pairs), cells.total(np.sign(distances.pairs)))
    weight = 1 / (1 + distances.to_self.share * pairs)
    median = np.nan_to_num(group_medians(cells.question, weight), nan=1.0)
    return np.where(np.isnan(weight), median, weight)


def _scores(distances: Distances, weight: Floats) -> Floats:
    rankings = distances.rankings
    points, votes = np.zeros((2, len(rankings.slot_item)))
    add_borda_votes(
        distances.cells.start, rankings.start, rankings.slot, rankings.rank, weight, points, votes
    )
    return np.nan_to_num(ratio(points, votes), nan=0.5)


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
