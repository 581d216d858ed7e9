"""Single labels: first one accuracy for each judge, then confusion matrices about those.

Matrices are by judge, then the label given, then the true label. A pass over a block of documents
takes only the judges' parameters and returns only their expected counts.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.special import expit, logit

from rejudge._codings.models.answer import Posterior
from rejudge._codings.models.ballots import Ballots, Evidence
from rejudge._codings.models.blocks import on_threads
from rejudge._codings.models.hierarchical.kernels.labels import (
    Block,
    expect_confusions,
    expect_one_coin,
)
from rejudge._codings.models.hierarchical.priors import Priors
from rejudge._codings.models.hierarchical.weights import Weights
from rejudge._data.arrays import Floats, Ints, offsets, owners, take_groups
from rejudge._runtime.batches import batches
from rejudge._stats.optimise import fixed_point
from rejudge._stats.sums import totals

# Confusion matrices need judges times labels squared, and a pass needs votes times labels.
_MOST_LABELS, _MOST_ENTRIES, _MOST_WORK = 300, 2_000_000, 200_000_000
_BLOCK = 250_000
# Without the anchor the steps are slow, and serve only the judges' rates.
_TOLERANCE, _FREE_TOLERANCE, _MOST_STEPS = 2e-3, 1e-2, 200
# A judge no better than chance still breaks a tie between others.
_LEAST_LOG_RATIO = 0.01


class LabelModel:
    """`accuracy` is by judge. `rates` are the confusion matrices, where the model has them."""

    def __init__(self, weights: Weights, priors: Priors, start: Any = None) -> None:
        ballots = weights.fitting
        self.weights, self.priors, self.labels = weights, priors, ballots.codes
        self.steps, self.converged = 0, True
        self._looks = weights.compared_looks
        self._seen = totals(self._looks, ballots.judge, ballots.judges)
        part = totals(ballots.weight * (self._looks > 0), ballots.judge, ballots.judges)
        self._kinship = part / self._seen.clip(1e-300)
        agreeing = self._looks * weights.voting.shares[ballots.cell]
        self._agreeing = totals(agreeing, ballots.judge, ballots.judges)
        self.prevalence = _majority_shares(weights.voting)
        self.has_matrices = bool(
            weights.identified.any()
            and self.labels <= _MOST_LABELS
            and ballots.judges * self.labels**2 <= _MOST_ENTRIES
            and len(ballots.judge) * self.labels <= _MOST_WORK
        )
        self.name = "confusion-matrix" if self.has_matrices else "one-coin"
        self.accuracy = self._accuracy(self._agreeing)
        self.rates: Floats | None = None
        if isinstance(start, tuple) and start[0] == (ballots.judges, self.labels, self.name):
            _, self.accuracy, self.rates = start

    def warm_start(self) -> Any:
        """The estimates, behind what must be the same for them to be of use."""
        return (len(self.accuracy), self.labels, self.name), self.accuracy, self.rates

    def fit(self, evidence: Evidence | None) -> None:
        """Expectation and maximisation for each stage, from where the last fit ended."""
        blocks = self._blocks(self.weights.fitting, self._looks, evidence)

        def step(log_odds: Floats) -> Floats:
            right = sum(found[1] for found in self._one_coin(blocks, expit(log_odds)))
            return np.asarray(logit(self._accuracy(self._anchored(right, self._agreeing))))

        self.converged = True
        self.accuracy = expit(self._settled(step, logit(self.accuracy)))
        if self.has_matrices:
            self._fit_matrices(blocks)

    def _fit_matrices(self, blocks: list[Block]) -> None:
        ballots, shape = self.weights.fitting, (-1, self.labels, self.labels)
        by_one_coin = _posterior(ballots, self._one_coin(blocks, self.accuracy)).probability
        first, agreeing = (
            _dense(expected_confusions(ballots, self._looks, truth)).reshape(shape)
            for truth in (by_one_coin, self.weights.voting.shares)
        )
        prior = self.priors.row_weight * self._expected_matrices(first)

        def maximise(counts: Floats) -> Floats:
            """The log-rates, and then the log-prevalences. An anchor holds those fixed."""
            prevalence = self.prevalence
            if not self.priors.anchor:
                cases = self._kinship @ counts.sum(axis=1) + 1
                prevalence = cases / cases.sum()
            counts = self._anchored(counts, agreeing) + prior
            return np.asarray(
                np.log(np.append(counts / counts.sum(axis=1, keepdims=True), prevalence))
            )

        def step(point: Floats) -> Floats:
            passed = self._confusions(
                blocks, point[: prior.size].reshape(shape), point[prior.size :]
            )
            return maximise(sum((found[1] for found in passed), np.zeros(prior.shape)))

        start = maximise(first)
        if self.rates is not None:
            start[: prior.size] = np.log(self.rates).ravel()
        point = np.exp(self._settled(step, start))
        self.rates, self.prevalence = point[: prior.size].reshape(shape), point[prior.size :]

    def _settled(self, step: Callable[[Floats], Floats], start: Floats) -> Floats:
        tolerance = _TOLERANCE if self.priors.anchor else _FREE_TOLERANCE
        point, steps, converged = fixed_point(
            step, start, tolerance=tolerance, most_steps=_MOST_STEPS
        )
        self.steps, self.converged = self.steps + steps, self.converged and converged
        return point

    def _anchored(self, by_model: Any, by_votes: Floats) -> Floats:
        return np.asarray((1 - self.priors.anchor) * by_model + self.priors.anchor * by_votes)

    def _typical(self, right: Floats) -> float:
        priors = self.priors
        prior = priors.accuracy * priors.accuracy_weight
        return float(
            (self._kinship @ right + prior) / (self._kinship @ self._seen + priors.accuracy_weight)
        )

    def _accuracy(self, right: Floats) -> Floats:
        weight = self.priors.judge_weight
        return (right + weight * self._typical(right)) / (self._seen + weight)

    def _expected_matrices(self, counts: Floats) -> Floats:
        """The typical judge's matrix, with the odds of a right label scaled by each one's skill."""
        right, same = np.einsum("jkk->j", counts), np.eye(self.labels, dtype=np.bool_)
        typical, priors = self._typical(right), self.priors
        capped = self._kinship[:, None] / (1 + counts.sum(axis=1) / priors.judge_cap)
        pooled = np.einsum("jlk,jk->lk", counts, capped)
        pooled += priors.row_weight * np.where(same, typical, (1 - typical) / (self.labels - 1))
        skill = np.exp(logit(self._accuracy(right)) - logit(typical))
        matrices: Floats = pooled * np.where(same, skill[:, None, None], 1.0)
        matrices /= matrices.sum(axis=1, keepdims=True)
        return matrices

    def posteriors(self, ballots: Ballots) -> list[Posterior]:
        """The panel's posterior, and then that of any simpler model within it."""
        blocks = self._blocks(ballots, ballots.weight, None)
        simple = _posterior(ballots, self._one_coin(blocks, self.accuracy))
        if self.rates is None:
            return [simple]
        passed = self._confusions(blocks, np.log(self.rates), np.log(self.prevalence))
        full = _posterior(ballots, passed)
        # Matrices alone can overturn a unanimous vote, so there the two models weigh the same.
        unanimous = (ballots.by_document(ballots.votes > 0) == 1) & (ballots.voters > 1.5)
        return [simple.mixed(full, self.weights.identified_on(ballots) / (1 + unanimous)), simple]

    def predict(self, posterior: Posterior, judge: Ints, cell: Ints) -> Floats:
        """The chance that each judge gives the cell's label. The judge -1 is a typical one."""
        ballots, labels = self.weights.voting, self.labels
        accuracy = np.append(self.accuracy, self.accuracy.mean())[judge]
        slip, true = (1 - accuracy) / (labels - 1), posterior.probability
        if self.rates is None:
            return np.asarray(slip + (accuracy - slip) * true[cell])
        rates = np.concatenate([self.rates, self.rates.mean(axis=0, keepdims=True)])
        document = ballots.cell_document[cell]
        start, others = take_groups(ballots.cell_start, document)
        owner = owners(start)
        rate = rates[judge[owner], ballots.cell_code[cell][owner], ballots.cell_code[others]]
        unlisted: Floats = slip * posterior.rest[document]
        return totals(rate * true[others], owner, len(cell)) + unlisted

    def _one_coin(self, blocks: list[Block], accuracy: Floats) -> list[tuple[Floats, Floats]]:
        log_ratio = np.maximum(logit(accuracy) + np.log(self.labels - 1), _LEAST_LOG_RATIO)
        return on_threads(partial(_expect, expect_one_coin, log_ratio, self.labels), blocks)

    def _confusions(
        self, blocks: list[Block], log_rates: Floats, log_prevalence: Floats
    ) -> list[tuple[Floats, Floats]]:
        return on_threads(partial(_expect, expect_confusions, log_rates, log_prevalence), blocks)

    def _blocks(self, ballots: Ballots, looks: Floats, evidence: Evidence | None) -> list[Block]:
        """They depend on the data alone, so the sums do not depend on the number of threads."""
        start = offsets(np.bincount(ballots.document, minlength=ballots.documents))
        added = np.zeros(len(ballots.cell_code)) if evidence is None else evidence.by_cell
        # A block returns counts for every judge, so it holds more votes than those are many.
        size = max(_BLOCK, 2 * ballots.judges * (self.labels**2 if self.has_matrices else 1))
        blocks = []
        for own in batches(np.diff(start), size):
            first, cell_start = (s[own.start : own.stop + 1] for s in (start, ballots.cell_start))
            votes, cells = slice(first[0], first[-1]), slice(cell_start[0], cell_start[-1])
            cell = ballots.cell[votes] - np.int32(cells.start)
            by_vote = ballots.judge[votes], cell, ballots.weight[votes], looks[votes]
            by_cell = ballots.cell_code[cells], added[cells]
            blocks.append(Block(first - first[0], *by_vote, cell_start - cells.start, *by_cell))
        return blocks


def _expect(
    kernel: Callable[..., None], by_judge: Floats, shared: Any, block: Block
) -> tuple[Floats, Floats]:
    probability, counts = np.empty(len(block.label)), np.zeros(by_judge.shape)
    kernel(block, by_judge, shared, probability, counts)
    return probability, counts


def expected_confusions(ballots: Ballots, weight: Floats, truth: Floats) -> csc_array | Floats:
    """Rows are a judge and the label given, and columns the true label. `truth` is by cell."""
    documents, labels = ballots.documents, ballots.codes
    start = offsets(np.bincount(ballots.document, minlength=documents))
    row = ballots.judge * np.int64(labels) + ballots.cell_code[ballots.cell]
    answers = csc_array((weight, row, start), (ballots.judges * labels, documents))
    if len(truth) == documents * labels:
        return answers @ truth.reshape(documents, labels)
    return answers @ csr_array((truth, ballots.cell_code, ballots.cell_start), (documents, labels))


def _dense(counts: csc_array | Floats) -> Floats:
    return counts if isinstance(counts, np.ndarray) else np.asarray(counts.toarray(order="C"))


def _majority_shares(ballots: Ballots) -> Floats:
    """By label: the share of documents where it has the most votes, with one more for each."""
    most = np.maximum.reduceat(ballots.votes, ballots.cell_start[:-1])
    leads = ballots.votes >= most[ballots.cell_document] - 1e-9
    won = leads / ballots.by_document(leads)[ballots.cell_document]
    return (totals(won, ballots.cell_code, ballots.codes) + 1) / (ballots.documents + ballots.codes)


def _posterior(ballots: Ballots, passed: list[tuple[Floats, Floats]]) -> Posterior:
    probability = np.concatenate([found[0] for found in passed])
    unlisted = np.diff(ballots.cell_start) < ballots.codes
    rest = np.maximum(1 - ballots.by_document(probability), 1e-15) * unlisted
    return Posterior(ballots.cell_document, ballots.cell_code, probability, rest)
