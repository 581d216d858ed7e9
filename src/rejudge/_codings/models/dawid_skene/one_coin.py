"""For more labels than confusion matrices can hold: one accuracy for each judge.

A wrong label is drawn by the labels' popularity. Only the labels given to a document are weighed
one by one, so a pass costs as much as the votes.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln, logit

from rejudge._codings.models.answer import Posterior
from rejudge._codings.models.dawid_skene.information import SCORES_AT_ONCE, effect_variances
from rejudge._codings.models.dawid_skene.labels import Confusions, LabelVotes
from rejudge._data.arrays import Floats, owners
from rejudge._runtime.batches import batches
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.sums import totals

# Before any data, a judge is right three times in four, with the weight of four documents.
_PRIOR_RIGHT, _PRIOR_TOTAL = 3.0, 4.0
# The documents that the other judges are worth: the prior's centre, a grid, and in the intervals.
_USUAL_STRENGTH, _STRENGTHS, _MOST_ALIKE = 8.0, 2.0 ** np.arange(0, 10.5, 0.5), 4.0
_ESTIMATE_AT, _MOST_ROWS = (0, 2, 5, 10), 15_000
_TOLERANCE, _MOST_STEPS, _NEVER = 1e-4, 100, 1e-10


class OneCoin:
    """A judge's accuracy is pooled, and leaves out the document in hand."""

    name = "one-coin"

    def __init__(self, votes: LabelVotes) -> None:
        self.votes, self.steps, self.converged = votes, 0, False
        uses = np.bincount(votes.cell_label) + 0.5
        self._popularity = uses / uses.sum()
        self._maximise(votes.ballots.shares)
        while self.steps < _MOST_STEPS and not self.converged:
            checkpoint()
            self.steps, before = self.steps + 1, self._right
            self._maximise(self.posterior().probability)
            self.converged = bool(
                np.abs(self._right - before).sum() < _TOLERANCE * len(votes.label)
            )

    def posterior(self) -> Posterior:
        """Of the labels that were given."""
        votes, ballots = self.votes, self.votes.ballots
        document, first = ballots.cell_document, ballots.cell_start[:-1]
        right = (self._right + self._strength * self._usual)[ballots.judge]
        right -= self._probability[ballots.cell]
        right /= (votes.workload + self._strength - 1)[ballots.judge]
        odds = totals(logit(right), ballots.cell, len(document))
        popularity = self._popularity[votes.cell_label]
        odds -= (ballots.voters[document] - ballots.votes) * np.log1p(-popularity)
        odds -= (ballots.votes - 1) * np.log(popularity)
        top = np.maximum(np.maximum.reduceat(odds, first), 0)
        odds = np.exp(odds - top[document])
        rest = np.maximum(1 - np.add.reduceat(popularity, first), 0) * np.exp(-top)
        total = np.add.reduceat(odds, first) + rest
        return Posterior(document, ballots.cell_code, odds / total[document], rest / total)

    @cached_property
    def accuracy(self) -> tuple[Floats, Floats]:
        """By judge: their accuracy, drawn towards everyone's, and its log-odds' variance."""
        votes, usual = self.votes, self._usual
        value = (self._right + self._strength * usual) / (votes.workload + self._strength)
        alike = min(self._strength, _MOST_ALIKE)
        variance = effect_variances(
            self._scores(value),
            shared_prior=np.ones(1),
            own_prior=np.full((1, len(value)), 1 / (alike * usual * (1 - usual))),
            loading=np.ones((1, 1, 1)),
            workload=votes.workload,
            panel_size=len(votes.label) / votes.ballots.documents,
        )
        return value, variance[0]

    def confusions(self) -> Confusions:
        """Counted on the documents where one label is more likely true than not."""
        votes, ballots, labels = self.votes, self.votes.ballots, np.int64(len(self.votes.codes))
        likely, best = self._probability > 0.5 + 1e-6, np.full(ballots.documents, -1)
        best[ballots.cell_document[likely]] = votes.cell_label[likely]
        truth = best[ballots.document]
        kept = truth >= 0
        rows, row = np.unique(ballots.judge[kept] * labels + truth[kept], return_inverse=True)
        entries, count = np.unique(row * labels + votes.label[kept], return_counts=True)
        row, label = np.divmod(entries, labels)
        total = totals(count, row, len(rows))[row]
        judge, truth = np.divmod(rows[row], labels)
        return Confusions(
            judge,
            votes.codes[truth],
            votes.codes[label],
            count / total,
            count.astype(np.float64),
            total,
        )

    def _maximise(self, probability: Floats) -> None:
        ballots, workload = self.votes.ballots, self.votes.workload
        self._probability = self.votes.as_told(probability)
        right = self._probability[ballots.cell]
        self._right = totals(right, ballots.judge, len(workload))
        self._usual = (self._right.sum() + _PRIOR_RIGHT) / (workload.sum() + _PRIOR_TOTAL)
        if self.steps in _ESTIMATE_AT:
            variance = totals(right * (1 - right), ballots.judge, len(workload))
            self._strength = _concentration(self._right, workload, variance, self._usual)

    def _scores(self, accuracy: Floats) -> Iterator[csr_array]:
        """Columns: everyone's accuracy, then each judge's."""
        start, ballots = self.votes.start, self.votes.ballots
        for batch in batches(np.diff(start), SCORES_AT_ONCE):
            first, end = batch.start, batch.stop
            own = slice(start[first], start[end])
            judge, row = ballots.judge[own], owners(start[first : end + 1])
            score = self._probability[ballots.cell[own]] - accuracy[judge]
            place = np.tile(row, 2), np.append(0 * judge, 1 + judge)
            yield csr_array((np.tile(score, 2), place), (end - first, 1 + len(accuracy)))


def _concentration(right: Floats, total: Floats, variance: Floats, usual: float) -> float:
    """Of a beta-binomial: the posterior mean of its logarithm, under a standard normal prior.

    Expected counts vary less than real ones, and would make the judges seem alike. So each is
    replaced by two counts with its mean and `variance`.
    """
    wrong = np.maximum(total - right, 0)
    spread = np.sqrt(np.clip(variance / (right * wrong + _NEVER), 0, 1))
    hits, total = np.append(right + spread * wrong, right - spread * right), np.tile(total, 2)
    weight = np.append(right, wrong) / (total + _NEVER)
    kept = total >= np.sort(total)[-min(_MOST_ROWS, len(total))]
    hits, total, size = hits[kept, None], total[kept, None], _STRENGTHS
    fit = gammaln(hits + size * usual) - gammaln(size * usual) - gammaln(total + size)
    fit += gammaln(total - hits + size * (1 - usual)) - gammaln(size * (1 - usual)) + gammaln(size)
    fit = weight[kept] @ fit - np.log(size / _USUAL_STRENGTH) ** 2 / 2
    return float(np.exp(np.average(np.log(size), weights=np.exp(fit - fit.max()))))
