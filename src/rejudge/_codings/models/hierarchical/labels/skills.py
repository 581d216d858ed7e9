"""A model for more labels than tables of confusions can hold.

Each judge has one accuracy, and a wrong label is drawn by the labels' popularity. Only the labels
given to a document are weighed one by one, so a pass costs as much as the votes.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from rejudge._codings.models.hierarchical.belief import Belief, Evidence
from rejudge._codings.models.hierarchical.labels.pooling import (
    PRIOR_RIGHT,
    PRIOR_TOTAL,
    skill_strength,
)
from rejudge._codings.models.hierarchical.labels.rates import (
    MOST_ALIKE,
    Accuracy,
    Confusions,
    LabelModel,
)
from rejudge._codings.models.hierarchical.labels.votes import LabelVotes
from rejudge._codings.models.hierarchical.uncertainty import SCORES_AT_ONCE, effect_variances
from rejudge._codings.tally import batches
from rejudge._data.arrays import Floats, owners
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.sums import totals

_ESTIMATE_AT = (0, 2, 5, 10)
_TOLERANCE, _MOST_STEPS = 1e-4, 100


class SkillModel(LabelModel):
    """A judge's accuracy is pooled, and leaves out the document in hand."""

    def __init__(self, votes: LabelVotes) -> None:
        super().__init__(votes)
        ballots = votes.ballots
        self._workload = votes.workload
        uses = np.bincount(votes.cell_label[: ballots.real_cells]) + 0.5
        self._popularity = uses / uses.sum()
        self._estimate(self._as_told(ballots.shares()))

    def fit(self, evidence: Evidence | None) -> None:
        """Expectation and maximisation, from where the last fit ended."""
        for _ in range(_MOST_STEPS):
            checkpoint()
            before = self._right
            self.steps += 1
            self._estimate(self._as_told(self.belief(evidence, borderline=0.0).probability))
            self.converged = bool(np.abs(self._right - before).sum() < _TOLERANCE * self.votes.real)
            if self.converged:
                break

    def belief(self, evidence: Evidence | None, *, borderline: float) -> Belief:
        """Two judges who are both wrong are drawn to one label half of `borderline` of the time."""
        votes, ballots = self.votes, self.votes.ballots
        document, first = ballots.cell_document, ballots.cell_start[:-1]
        own = votes.weight * self._probability[votes.cell]
        right = (self._right + self._strength * self._usual)[votes.judge] - own
        right /= (self._workload + self._strength)[votes.judge] - np.where(
            np.arange(len(own)) < votes.real, votes.weight, 0
        )
        odds = totals(votes.weight * logit(right), votes.cell, len(document))
        del own, right
        popularity, given = (
            self._popularity[votes.cell_label],
            totals(votes.weight, votes.cell, len(odds)),
        )
        odds -= (ballots.voters[document] - given) * np.log1p(-popularity)
        odds -= np.maximum(given - 1, 0) * np.log(popularity + borderline / 2 * (1 - popularity))
        odds += np.maximum(1 - given, 0) * np.log(popularity)
        if evidence is not None:
            odds += evidence.by_cell
        top = np.maximum(np.maximum.reduceat(odds, first), 0)
        odds = np.exp(odds - top[document])
        rest = np.maximum(1 - np.add.reduceat(popularity, first), 0) * np.exp(-top)
        total = np.add.reduceat(odds, first) + rest
        return Belief(document, ballots.cell_code, odds / total[document], rest / total)

    def _accuracy(self) -> Accuracy:
        """Each judge's, drawn towards everyone's."""
        votes, usual = self.votes, self._usual
        value = (self._right + self._strength * usual) / (votes.workload + self._strength)
        alike = min(self._strength, MOST_ALIKE)
        variance = effect_variances(
            self._scores(value),
            shared_prior=np.ones(1),
            own_prior=np.full((1, len(value)), 1 / (alike * usual * (1 - usual))),
            loading=np.ones((1, 1, 1)),
            workload=votes.workload,
            panel_size=votes.real / votes.ballots.real,
        )
        return Accuracy(value, variance[0])

    def confusions(self) -> Confusions:
        """Counted on the documents where one label is more likely true than not."""
        votes, ballots, labels = self.votes, self.votes.ballots, np.int64(len(self.votes.codes))
        likely, best = self._probability > 0.5 + 1e-6, np.full(ballots.documents, -1)
        best[ballots.cell_document[likely]] = votes.cell_label[likely]
        truth = best[ballots.cell_document[votes.cell]]
        kept = truth >= 0
        rows, row = np.unique(votes.judge[kept] * labels + truth[kept], return_inverse=True)
        entries, entry = np.unique(row * labels + votes.label[kept], return_inverse=True)
        row, label = np.divmod(entries, labels)
        count = totals(votes.weight[kept], entry, len(entries))
        total = totals(count, row, len(rows))[row]
        judge, truth = np.divmod(rows[row], labels)
        return Confusions(
            judge, votes.codes[truth], votes.codes[label], count / total, count, total
        )

    def _as_told(self, probability: Floats) -> Floats:
        ballots = self.votes.ballots
        told = np.where(self.votes.told[ballots.cell_document], ballots.true, probability)
        told[ballots.real_cells :] = 0
        return told

    def _estimate(self, probability: Floats) -> None:
        votes, workload = self.votes, self.votes.workload
        self._probability = probability
        self._right = totals(votes.weight * probability[votes.cell], votes.judge, len(workload))
        self._usual = (self._right.sum() + PRIOR_RIGHT) / (workload.sum() + PRIOR_TOTAL)
        if self.steps in _ESTIMATE_AT:
            usual = np.full(len(workload), self._usual)
            variance = (probability * (1 - probability))[votes.cell] * votes.weight**2
            doubt = totals(variance, votes.judge, len(workload))
            self._strength = skill_strength(self._right, workload, doubt, usual)

    def _scores(self, accuracy: Floats) -> Iterator[csr_array]:
        """Columns: everyone's accuracy, then each judge's."""
        votes = self.votes
        for first, end in batches(np.diff(votes.start[: votes.ballots.real + 1]), SCORES_AT_ONCE):
            own = slice(votes.start[first], votes.start[end])
            judge, row = votes.judge[own], owners(votes.start[first : end + 1])
            score = votes.weight[own] * (self._probability[votes.cell[own]] - accuracy[judge])
            place = np.tile(row, 2), np.append(0 * judge, 1 + judge)
            yield csr_array((np.tile(score, 2), place), (end - first, 1 + len(accuracy)))
