"""Single labels: first one accuracy for each judge, then confusion matrices about those.

Matrices are by judge, then the label given, then the true label. A block of documents stays where
it is worked on: a round sends it the judges' parameters, and gets back their expected counts.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.special import expit, logit

from rejudge._codings.models.answer import Posterior
from rejudge._codings.models.ballots import Ballots, Evidence
from rejudge._codings.models.blocks import even_blocks, on_threads
from rejudge._codings.models.hierarchical.kernels.labels import (
    Block,
    expect_confusions,
    expect_one_coin,
)
from rejudge._codings.models.hierarchical.priors import Priors
from rejudge._codings.models.hierarchical.weights import Weights
from rejudge._data.arrays import Floats, Ints, offsets, owners, take_groups
from rejudge._runtime.resident import Resident
from rejudge._stats.optimise import fixed_point
from rejudge._stats.sums import totals

# Confusion matrices need judges times labels squared, and a pass needs votes times labels.
_MOST_LABELS, _MOST_ENTRIES, _MOST_WORK = 300, 2_000_000, 200_000_000
_VOTE_BYTES, _CELL_BYTES = 24, 12
# With the prevalences fitted too, the steps are slow, and serve only the judges' rates.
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
        resident = Resident(blocks)

        def counted(*model: Any) -> Floats:
            return np.asarray(sum(resident.summarise(_counts, [model] * len(blocks))))

        def step(log_odds: Floats) -> Floats:
            right = counted(*self._one_coin(expit(log_odds)))
            return np.asarray(logit(self._accuracy(self._anchored(right, self._agreeing))))

        self.converged = True
        self.accuracy = expit(self._settled(step, logit(self.accuracy)))
        if self.has_matrices:
            start = _posterior(self.weights.fitting, blocks, *self._one_coin(self.accuracy))
            self._fit_matrices(counted, start.probability)

    def _fit_matrices(self, counted: Callable[..., Floats], by_one_coin: Floats) -> None:
        ballots, shape = self.weights.fitting, (-1, self.labels, self.labels)
        first, agreeing = (
            _dense(expected_confusions(ballots, self._looks, truth)).reshape(shape)
            for truth in (by_one_coin, self.weights.voting.shares)
        )
        prior = self.priors.row_weight * self._expected_matrices(first)

        def maximise(counts: Floats) -> Floats:
            """The log-rates, and then the log-prevalences."""
            prevalence = self.prevalence
            if self.priors.fits_prevalence:
                cases = self._kinship @ counts.sum(axis=1) + 1
                prevalence = cases / cases.sum()
            counts = self._anchored(counts, agreeing) + prior
            return np.asarray(
                np.log(np.append(counts / counts.sum(axis=1, keepdims=True), prevalence))
            )

        def step(point: Floats) -> Floats:
            log_rates, log_prevalence = point[: prior.size].reshape(shape), point[prior.size :]
            return maximise(counted(log_rates, log_prevalence))

        start = maximise(first)
        if self.rates is not None:
            start[: prior.size] = np.log(self.rates).ravel()
        point = np.exp(self._settled(step, start))
        self.rates, self.prevalence = point[: prior.size].reshape(shape), point[prior.size :]

    def _settled(self, step: Callable[[Floats], Floats], start: Floats) -> Floats:
        tolerance = _FREE_TOLERANCE if self.priors.fits_prevalence else _TOLERANCE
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
        """The panel's posterior, and then those of the models that it averages."""
        blocks = self._blocks(ballots, ballots.weight, None)
        simple = _posterior(ballots, blocks, *self._one_coin(self.accuracy))
        if self.rates is None:
            return [simple]
        full = _posterior(ballots, blocks, np.log(self.rates), np.log(self.prevalence))
        full = simple.mixed(full, self.weights.identified_on(ballots))
        return [full.mixed(simple, self.priors.one_coin), simple, full]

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

    def _one_coin(self, accuracy: Floats) -> tuple[Floats, int]:
        log_ratio = np.maximum(logit(accuracy) + np.log(self.labels - 1), _LEAST_LOG_RATIO)
        return log_ratio, self.labels

    def _blocks(self, ballots: Ballots, looks: Floats, evidence: Evidence | None) -> list[Block]:
        start = offsets(np.bincount(ballots.document, minlength=ballots.documents))
        added = np.zeros(len(ballots.cell_code)) if evidence is None else evidence.by_cell
        sizes = _VOTE_BYTES * np.diff(start) + _CELL_BYTES * np.diff(ballots.cell_start)
        exchanged = 16 * ballots.judges * (self.labels**2 if self.has_matrices else 1)
        blocks = []
        for own in even_blocks(sizes, exchanged):
            first, cell_start = (s[own.start : own.stop + 1] for s in (start, ballots.cell_start))
            votes, cells = slice(first[0], first[-1]), slice(cell_start[0], cell_start[-1])
            cell = ballots.cell[votes] - np.int32(cells.start)
            by_vote = ballots.judge[votes], cell, ballots.weight[votes], looks[votes]
            by_cell = ballots.cell_code[cells], added[cells]
            blocks.append(Block(first - first[0], *by_vote, cell_start - cells.start, *by_cell))
        return blocks


def _expect(block: Block, by_judge: Floats, shared: Any) -> tuple[Floats, Floats]:
    """The cells' probabilities and the judges' counts, under one coin or under matrices."""
    probability, counts = np.empty(len(block.label)), np.zeros(by_judge.shape)
    kernel = expect_one_coin if by_judge.ndim == 1 else expect_confusions
    kernel(block, by_judge, shared, probability, counts)
    return probability, counts


def _counts(block: Block, by_judge: Floats, shared: Any) -> Floats:
    return _expect(block, by_judge, shared)[1]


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


def _posterior(ballots: Ballots, blocks: list[Block], *model: Any) -> Posterior:
    probability = np.concatenate(on_threads(lambda block: _expect(block, *model)[0], blocks))
    unlisted = np.diff(ballots.cell_start) < ballots.codes
    rest = np.maximum(1 - ballots.by_document(probability), 1e-15) * unlisted
    return Posterior(ballots.cell_document, ballots.cell_code, probability, rest)
