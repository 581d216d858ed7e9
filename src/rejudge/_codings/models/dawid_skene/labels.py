"""Single labels: each judge has a confusion matrix of their own.

Tables are by judge, then the label given, then the true label.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from rejudge._codings.models.answer import WORTH_LISTING, Posterior
from rejudge._codings.models.ballots import Ballots
from rejudge._codings.models.blocks import on_threads
from rejudge._codings.models.dawid_skene.information import (
    MOST_DETAILS,
    SCORES_AT_ONCE,
    VAGUE,
    effect_variances,
)
from rejudge._codings.models.dawid_skene.kernels.labels import expect_labels
from rejudge._data.arrays import Floats, Ints, offsets, owners
from rejudge._runtime.batches import batches
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.sums import divide, totals

# Votes times labels in one call of the kernel, and the most threads that share a pass.
_BATCH, _MOST_PARTS = 500_000, 8
# The mean movement of a document's probabilities at which a fit has settled.
_TOLERANCE, _STILL_TO_MOVE = 1e-5, 1e-3
# A slow fit gets as many steps as this much work allows, within these limits.
_STEP_BUDGET, _MOST_STEPS = 500_000_000, (100, 1000)
_MOST_LISTED = 100_000
_NEVER = 1e-10


class LabelVotes:
    """Labels are numbered among those that occur.

    codes: by label, its code. cell_label: by cell. label: by vote. workload: by judge.
    start: by document, where its votes begin. told: by document, whether it has one true label.
    """

    def __init__(self, ballots: Ballots) -> None:
        self.ballots = ballots
        used = np.bincount(ballots.cell_code, minlength=ballots.codes) > 0
        self.codes = np.flatnonzero(used).astype(np.int32)
        self.cell_label = (np.cumsum(used, dtype=np.int32) - 1)[ballots.cell_code]
        self.label = self.cell_label[ballots.cell]
        self.start = offsets(np.bincount(ballots.document, minlength=ballots.documents))
        self.told = ballots.by_document(ballots.true) == 1
        self.workload = totals(ballots.weight, ballots.judge, ballots.judges)

    def as_told(self, probability: Floats) -> Floats:
        """By cell, with the known truth in its place."""
        return np.where(self.told[self.ballots.cell_document], self.ballots.true, probability)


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


class ConfusionMatrices:
    """Expectation and maximisation, from the shares of the votes."""

    name = "confusion-matrix"

    def __init__(self, votes: LabelVotes) -> None:
        ballots, labels = votes.ballots, len(votes.codes)
        self.votes, self.steps, self.converged = votes, 0, False
        self._answer = ballots.judge * np.int32(labels) + votes.label
        self._told = np.full(ballots.documents, -1)
        true = ballots.true & votes.told[ballots.cell_document]
        self._told[ballots.cell_document[true]] = votes.cell_label[true]
        self._batches = batches((np.diff(votes.start) + 1) * labels, _BATCH)
        start = votes.as_told(ballots.shares)
        self._posterior = np.zeros((ballots.documents, labels), dtype=np.float32)
        self._posterior[ballots.cell_document, votes.cell_label] = start
        shape = (ballots.documents, ballots.judges * labels)
        answers = csr_array((ballots.weight, self._answer, votes.start), shape)
        self._maximise(answers.T @ self._posterior, totals(start, votes.cell_label, labels))
        self._fit()

    def _fit(self) -> None:
        size = self._counts.size
        work = len(self._answer) * len(self._prevalence) + 10 * size
        # The parts depend on the data alone, so the sums do not depend on the number of threads.
        count = min(len(self._batches), _MOST_PARTS, 1 + work // (20 * size))
        parts = [self._batches[part::count] for part in range(count)]
        moved = np.inf
        while not self.converged and self.steps < np.clip(_STEP_BUDGET // work, *_MOST_STEPS):
            found = on_threads(partial(self._expect, self._told, self._posterior), parts)
            counts, cases, total = (reduce(np.add, own) for own in zip(*found, strict=True))
            self._maximise(counts, cases)
            self.steps, before, moved = self.steps + 1, moved, total / len(self._told)
            # A large fit also ends once the moves to come, shrinking as they do, add up to little.
            little = moved < _STILL_TO_MOVE and moved**2 < _STILL_TO_MOVE * (before - moved)
            self.converged = bool(moved < _TOLERANCE or (work > _BATCH and little))

    def _expect(
        self, told: Ints, posterior: NDArray[np.float32], ranges: list[slice]
    ) -> tuple[Floats, Floats, float]:
        rates = self._rates.reshape(-1, len(self._prevalence))
        counts, cases, moved = np.zeros_like(rates), np.zeros_like(self._prevalence), 0.0
        for own in ranges:
            checkpoint()
            votes = self.votes.start[own.start :], self._answer, told[own]
            moved += expect_labels(*votes, self._prevalence, rates, posterior[own], counts, cases)
        return counts, cases, moved

    def _maximise(self, counts: Floats, cases: Floats) -> None:
        """For the labels that a judge uses, no truth is quite ruled out."""
        self._counts = counts = counts.reshape(-1, len(cases), len(cases))
        self._rates = np.maximum(counts, _NEVER * counts.any(axis=2, keepdims=True))
        self._rates /= np.maximum(self._rates.sum(axis=1, keepdims=True), _NEVER)
        self._prevalence = np.maximum(cases / cases.sum(), _NEVER)

    def posterior(self) -> Posterior:
        """The cells, and any likely label that nobody gave."""
        votes, table = self.votes, np.zeros_like(self._posterior)
        self._expect(np.full(len(table), -1), table, self._batches)
        cells = votes.ballots.cell_document, votes.cell_label
        lead = np.maximum.reduceat(table[cells], votes.ballots.cell_start[:-1])
        least = min(WORTH_LISTING, 0.5 / table.shape[1])
        listed = table >= np.clip(lead * (1 - 1e-6), least, WORTH_LISTING)[:, None]
        listed[cells] = True
        document, label = np.nonzero(listed)
        whole = np.einsum("dk->d", table, dtype=np.float64)
        probability = table[listed] / whole[document]
        rest = np.maximum(1 - totals(probability, document, len(table)), 0)
        return Posterior(document.astype(np.int32), votes.codes[label], probability, rest)

    def confusions(self) -> Confusions:
        """Every entry for a label that the judge met, or in a large table those that occurred."""
        seen = self._counts.sum(axis=1, keepdims=True)
        listed = np.broadcast_to(seen >= 0.5, self._counts.shape)
        if listed.sum() > _MOST_LISTED:
            listed = self._counts >= 0.5
        judge, truth, label = np.nonzero(listed.transpose(0, 2, 1))
        # The share of the variance in whether a label is true that the votes explain.
        mean = self._posterior.mean(axis=0, dtype=np.float64)
        square = np.einsum("dk,dk->k", self._posterior, self._posterior, dtype=np.float64)
        explained = np.fmin(divide(square / len(self._told) - mean**2, mean * (1 - mean)), 1)
        return Confusions(
            judge,
            self.votes.codes[truth],
            self.votes.codes[label],
            self._rates[judge, label, truth],
            self._counts[judge, label, truth],
            seen[judge, 0, truth],
            explained.clip(0.05)[truth],
        )

    @cached_property
    def accuracy(self) -> tuple[Floats, Floats]:
        """By judge: the share of right labels on their documents, and its log-odds' variance."""
        rates, (judges, labels, _) = self._rates, self._rates.shape
        hit = np.einsum("jkk->jk", rates)
        seen = self._counts.sum(axis=1) + 1e-6 * self._prevalence
        mix, moves = seen / seen.sum(axis=1, keepdims=True), hit * (1 - hit) + 1e-12
        value, gain = (mix * hit).sum(axis=1), (mix * moves).sum(axis=1)
        by_label, apart = (seen * moves).sum(axis=0), (seen * (hit - value[:, None])).sum(axis=0)
        loading = np.concatenate([by_label, apart, [by_label.sum()]])[None] / by_label.sum()
        prior = np.repeat([1.0, VAGUE**2, 1.0], [labels, labels, 1])
        if rates.size <= MOST_DETAILS:
            slope = (mix * hit / gain[:, None])[:, None] * (np.eye(labels) - rates)
            details = np.eye(judges)[:, :, None] * slope.reshape(judges, -1)
            loading = np.hstack([loading.repeat(judges, axis=0), details.reshape(judges, -1)])
            prior = np.append(prior, np.full(rates.size, VAGUE**2))
        variance = effect_variances(
            self._scores(),
            shared_prior=prior,
            own_prior=np.full((1, judges), VAGUE**2),
            loading=loading[None],
            workload=self.votes.workload,
            panel_size=len(self._answer) / len(self._told),
        )
        return value, variance[0]

    def _scores(self) -> Iterator[csr_array]:
        """The documents' scores.

        Columns: each label's accuracy and prevalence; the mean accuracy; in a small study, each
        entry of each table; and each judge's accuracy.
        """
        votes, rates, (judges, labels, _) = self.votes, self._rates, self._rates.shape
        hit, detailed = np.einsum("jkk->jk", rates), rates.size <= MOST_DETAILS
        work = np.diff(votes.start) * labels + detailed * rates.size
        for batch in batches(work, SCORES_AT_ONCE):
            first, end = batch.start, batch.stop
            start, own = votes.start[first : end + 1], slice(votes.start[first], votes.start[end])
            true, row = self._posterior[first:end].astype(np.float64), owners(start)
            judge, label, vote = votes.ballots.judge[own], votes.label[own], np.arange(len(row))
            by_truth = -true[row] * hit[judge]
            by_truth[vote, label] += true[row, label]
            by_label = csr_array((np.ones(len(row)), vote, start - start[0])) @ by_truth
            shared = [by_label, true - self._prevalence, by_label.sum(axis=1)[:, None]]
            if detailed:
                given = np.zeros((len(true), judges, labels, 1))
                given[row, judge, label, 0] = 1
                entries = (given - given.sum(axis=2, keepdims=True) * rates) * true[:, None, None]
                shared.append(entries.reshape(len(true), -1))
            by_judge = csr_array((by_truth.sum(axis=1), (row, judge)), (len(true), judges))
            yield hstack([csr_array(np.hstack(shared)), by_judge], format="csr")
