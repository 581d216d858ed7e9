"""What every model takes besides the ballots, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rejudge._codings.models.hierarchical.ballots import Ballots
from rejudge._data.arrays import Floats, Ints
from rejudge._stats.estimate import Estimate

# The share of documents that are taken to lie between two answers and to split the judges. Votes
# say little about it, since a shared error looks like the truth, so it is not estimated.
BORDERLINE = 0.2
# A hard document leaves this share of a judge's answers to habit.
GUESSING = 0.7
# The priors for the share that is hard, of true codes and of documents with a single label. Each
# has the weight of one hard case.
HARD_CODES, HARD_LABELS = 0.1, 0.05
# Were most documents hard, the judges' habits could stand in for the truth.
MOST_HARD = 0.5


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the reviews add to the log-odds: of each cell, and of every code of each document."""

    by_cell: Floats
    by_document: Floats


@dataclass(frozen=True, eq=False)
class Belief:
    """Probabilities of candidates: the ballots' cells in order, then perhaps some others.

    `rest` is by document: the sum of the probabilities of all its other codes, and `findable`
    is the share of that which one more judge would notice.
    """

    document: Ints
    code: Ints
    probability: Floats
    rest: Floats
    findable: float = 1.0


class Model(Protocol):
    """A model of one set of ballots, and its estimates so far."""

    steps: int
    converged: bool

    def fit(self, evidence: Evidence | None) -> None:
        """Improve the estimates until they settle."""

    def belief(self, evidence: Evidence | None, *, borderline: float) -> Belief:
        """What the votes and reviews say. The truth counts only through the estimates."""

    def reweighted(self, ballots: Ballots) -> "Model":
        """The same estimates, for beliefs about ballots that differ only in their weights."""

    def rates(self, evidence: Evidence | None) -> Mapping[str, Estimate]:
        """Each judge's `hit_rate` and `false_rate`."""


def hard_share(hard: float, total: float, prior: float) -> float:
    """The estimate from the expected number of hard cases."""
    return min((hard + 1) / (total + 1 / prior), MOST_HARD)


def largest(values: Floats, group: Ints, groups: int, *, least: float = 0.0) -> Floats:
    """The greatest value in each group."""
    most = np.full(groups, least)
    np.maximum.at(most, group, values)
    return most
