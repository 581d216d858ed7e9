"""What is reported of the judges of single labels."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy.special import betaincinv

from rejudge._codings.models.hierarchical.ballots import Ballots
from rejudge._codings.models.hierarchical.belief import Evidence
from rejudge._codings.models.hierarchical.labels.votes import LabelVotes
from rejudge._codings.models.hierarchical.uncertainty import rate_interval
from rejudge._data.arrays import Floats, Ints
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import divide
from rejudge._stats.tables import Columns

# Judges with a few documents each seem more alike than they are. In the intervals, the other
# judges are worth at most this many of a judge's own documents.
MOST_ALIKE = 4.0


@dataclass(frozen=True, eq=False)
class Accuracy:
    """By judge: the share of right labels, and the variance of its log-odds."""

    value: Floats
    variance: Floats


@dataclass(frozen=True, eq=False)
class Confusions:
    """Entries of the judges' tables: the model's rate, and the expected `count` out of `total`."""

    judge: Ints
    true_code: Ints
    code: Ints
    rate: Floats
    count: Floats
    total: Floats
    worth: Floats | float = 1.0  # the most that a count is worth, beside one with a known truth


class LabelModel(ABC):
    """What the models of single labels share."""

    def __init__(self, votes: LabelVotes) -> None:
        self.votes, self.steps, self.converged = votes, 0, False

    @cached_property
    def accuracy(self) -> Accuracy:
        """Each judge's, once the fit is done."""
        return self._accuracy()

    @abstractmethod
    def _accuracy(self) -> Accuracy: ...

    @abstractmethod
    def confusions(self) -> Confusions:
        """The entries of the judges' tables that are worth listing."""

    def reweighted(self, ballots: Ballots) -> Self:
        """The same estimates, for ballots that differ only in their weights."""
        other = copy(self)
        other.votes = LabelVotes(ballots)
        return other

    def rates(self, evidence: Evidence | None) -> dict[str, Estimate]:
        """The hit rate is the accuracy. A wrong label is one false code of all the untrue ones."""
        accuracy, votes = self.accuracy, self.votes
        hit = rate_interval(accuracy.value, accuracy.variance, votes.workload)
        return {
            "hit_rate": hit,
            "false_rate": hit.linear(-1 / (votes.ballots.codes - 1), 1 / (votes.ballots.codes - 1)),
        }


def confusion_table(model: LabelModel, judges: pl.Series, codes: pl.Series) -> Columns:
    """Clopper-Pearson intervals from the judge's own counts, stretched to hold the estimate.

    The counts are worth less than if the truth were known, by as much as the judge's accuracy is.
    """
    entries, accuracy = model.confusions(), model.accuracy
    complete = model.votes.workload * accuracy.value * (1 - accuracy.value)
    worth = np.fmin(divide(1.0, accuracy.variance * complete), 1)[entries.judge]
    worth = np.minimum(worth, entries.worth)
    chosen, other = worth * entries.count, worth * np.maximum(entries.total - entries.count, 0)

    def ends(level: float) -> tuple[Floats, Floats]:
        low = betaincinv(chosen + 1e-3, other + 1, (1 - level) / 2)
        high = betaincinv(chosen + 1, other + 1e-3, (1 + level) / 2)
        return np.minimum(low, entries.rate), np.maximum(high, entries.rate)

    variance = entries.rate * (1 - entries.rate) / (chosen + other + 1)
    return {
        "judge": judges.gather(entries.judge),
        "true_code": codes.gather(entries.true_code),
        "code": codes.gather(entries.code),
        "probability": Estimate(entries.rate, variance, ends=ends),
    }
