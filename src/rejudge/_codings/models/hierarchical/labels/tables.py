"""Models of single labels in which each judge has a whole table of confusions."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
from scipy.sparse import csr_array

from rejudge._codings.models.hierarchical.belief import HARD_LABELS, Belief, Evidence
from rejudge._codings.models.hierarchical.kernels.labels import Votes, believe_labels, expect_labels
from rejudge._codings.models.hierarchical.labels.pooling import (
    Strengths,
    classic_judges,
    easy_rates,
    habits,
    majority_anchor,
    next_hard_share,
    overall_rates,
    pooled_judges,
)
from rejudge._codings.models.hierarchical.labels.rates import Accuracy, Confusions, LabelModel
from rejudge._codings.models.hierarchical.labels.table_accuracy import table_accuracy
from rejudge._codings.models.hierarchical.labels.votes import LabelVotes
from rejudge._codings.tally import batches
from rejudge._data.arrays import Floats, owners
from rejudge._runtime.tasks import Outcome, Task, checkpoint, run_tasks, running_on
from rejudge._stats.sums import divide, totals

# Votes times labels in one call of a kernel, and the most threads that share a pass.
_BATCH, _MOST_PARTS = 500_000, 8
# The steps at which the strengths of pooling are estimated. After the last, the fit can settle.
_ESTIMATE_AT = (0, 2, 5, 10, 20, 40)
# The mean movement of a document's probabilities at which a fit has settled.
_TOLERANCE, _CLASSIC_TOLERANCE = 1e-4, 1e-5
_STILL_TO_MOVE = 1e-3
# A slow fit gets as many steps as this much work allows, within these limits.
_STEP_BUDGET, _MOST_STEPS = 500_000_000, (100, 1000)
# A label that nobody gave is a candidate from this probability on, or when it leads.
_WORTH_LISTING = 0.1
_MOST_EVIDENCE = 100.0
_MOST_LISTED = 100_000


class TableModel(LabelModel):
    """`pooled` is the hierarchical model; without it, Dawid and Skene's."""

    def __init__(self, votes: LabelVotes, *, pooled: bool) -> None:
        super().__init__(votes)
        self.pooled = pooled
        ballots, labels = votes.ballots, len(votes.codes)
        self._strengths = Strengths()
        self._easy = np.zeros((ballots.documents, labels), dtype=np.float32)
        cells = slice(ballots.real_cells)
        document = ballots.cell_document[cells]
        start = np.where(votes.told[document], ballots.true[cells], ballots.shares()[cells])
        self._easy[document, votes.cell_label[cells]] = start
        given = votes.judge[: votes.real] * np.int64(labels) + votes.label[: votes.real]
        shape = (ballots.real, ballots.judges * labels)
        by_document = csr_array(
            (votes.weight[: votes.real], given, votes.start[: ballots.real + 1]), shape
        )
        counts = (by_document.T @ self._easy[: ballots.real]).reshape(-1, labels, labels)
        self._habit = habits(counts.sum(axis=2))
        if pooled:
            self._anchor = totals(majority_anchor(start, document), votes.cell_label[cells], labels)
        self._estimate(counts, totals(start, votes.cell_label[cells], labels), HARD_LABELS)

    def fit(self, evidence: Evidence | None) -> None:
        """Expectation and maximisation, from where the last fit ended."""
        votes, real = self._votes(evidence, told=True), self.votes.ballots.real
        ranges = self._ranges(real, _BATCH)
        work = self.votes.real * self._easy.shape[1] + 10 * self._counts.size
        # The parts depend on the data alone, so the sums do not depend on the number of threads.
        count = min(len(ranges), _MOST_PARTS, 1 + work // (20 * self._counts.size))
        parts = [ranges[part::count] for part in range(count)]
        before = np.inf
        for _ in range(int(np.clip(_STEP_BUDGET // work, *_MOST_STEPS))):
            checkpoint()
            found = _shared(partial(self._expected, votes), parts)
            counts, states, (moved, squares) = (
                reduce(np.add, own) for own in zip(*found, strict=True)
            )
            hard = self.judges.hard
            if self.pooled:
                hard = next_hard_share(hard, states[1].sum(), squares, real)
            self.steps += 1
            self._estimate(counts, states.sum(axis=0), hard)
            if self._has_settled(moved / real, before / real, work):
                self.converged = True
                return
            before = moved
        self.converged = False

    def _has_settled(self, moved: float, before: float, work: int) -> bool:
        """A large fit also ends once the moves to come, shrinking as they do, add up to little."""
        if moved < (_TOLERANCE if self.pooled else _CLASSIC_TOLERANCE):
            return True
        return bool(
            work > _BATCH
            and moved < _STILL_TO_MOVE
            and moved**2 < _STILL_TO_MOVE * (before - moved)
        )

    def _expected(
        self, votes: Votes, ranges: list[tuple[int, int]]
    ) -> tuple[Floats, Floats, Floats]:
        counts, states = np.zeros_like(self._counts), np.zeros((2, self._easy.shape[1]))
        sums = np.zeros(2)
        for first, end in ranges:
            checkpoint()
            sums += expect_labels(
                votes, self.judges, first, end, self._easy, counts, states.ravel()
            )
        return counts, states, sums

    def belief(self, evidence: Evidence | None, *, borderline: float) -> Belief:
        """The cells, and any likely label that nobody gave."""
        ballots = self.votes.ballots
        task = partial(self._believed, self._votes(evidence, told=False), borderline)
        listed, others = zip(*_shared(task, self._ranges(ballots.documents, _BATCH)), strict=True)
        return Belief(
            np.concatenate([ballots.cell_document, *(part.document for part in others)]),
            np.concatenate([ballots.cell_code, *(part.code for part in others)]),
            np.concatenate([*listed, *(part.probability for part in others)]),
            np.concatenate([part.rest for part in others]),
        )

    def _believed(
        self, votes: Votes, borderline: float, span: tuple[int, int]
    ) -> tuple[Floats, Belief]:
        """For some documents: their cells' probabilities, and the belief in their other labels."""
        (first, end), ballots = span, self.votes.ballots
        table = self._probabilities(votes, first, end, borderline)
        labels, flat = table.shape[1], table.ravel()
        cells = slice(ballots.cell_start[first], ballots.cell_start[end])
        place = (ballots.cell_document[cells] - first) * np.int64(labels) + self.votes.cell_label[
            cells
        ]
        listed = flat[place]
        flat[place] = 0
        likely = np.flatnonzero(flat >= min(_WORTH_LISTING, 0.5 / labels))
        lead = np.maximum.reduceat(listed, ballots.cell_start[first:end] - cells.start)
        likely = likely[
            flat[likely] >= np.minimum(lead[likely // labels] * (1 - 1e-6), _WORTH_LISTING)
        ]
        (row, label), probability = np.divmod(likely, labels), flat[likely]
        flat[likely] = 0
        document, rest = (first + row).astype(np.int32), np.einsum("dk->d", table)
        return listed, Belief(document, self.votes.codes[label], probability, rest)

    def _accuracy(self) -> Accuracy:
        skill = self._strengths.skill if self.pooled else None
        return table_accuracy(self.votes, self.judges, self._counts, self._easy, skill)

    def confusions(self) -> Confusions:
        """Every entry for a label that the judge met, or in a large table those that occurred."""
        seen = self._counts.sum(axis=1, keepdims=True)
        listed = np.broadcast_to(seen >= 0.5, self._counts.shape)
        if listed.sum() > _MOST_LISTED:
            listed = self._counts >= 0.5
        judge, truth, label = np.nonzero(listed.transpose(0, 2, 1))
        rate, count = (
            overall_rates(self.judges)[judge, label, truth],
            self._counts[judge, label, truth],
        )
        total = seen[judge, 0, truth]
        if self.pooled:
            easy = easy_rates(self.judges)[judge, label, truth]
            count = np.clip(count + total * (rate - easy), 0, total)
        codes = self.votes.codes
        return Confusions(
            judge, codes[truth], codes[label], rate, count, total, self._sureness()[truth]
        )

    def _sureness(self) -> Floats:
        """By label: the share of the variance in whether it is true that the votes explain."""
        easy = self._easy[: self.votes.ballots.real]
        mean = easy.mean(axis=0, dtype=np.float64)
        square = np.einsum("dk,dk->k", easy, easy, dtype=np.float64) / len(easy)
        return np.fmin(divide(square - mean**2, mean * (1 - mean)), 1).clip(0.05)

    def _estimate(self, counts: Floats, cases: Floats, hard: float) -> None:
        self._counts = counts
        if self.pooled:
            doubt = self._doubt() if self.steps in _ESTIMATE_AT else None
            cases = cases + self._anchor
            self.judges = pooled_judges(counts, cases, hard, self._habit, self._strengths, doubt)
        else:
            self.judges = classic_judges(counts, cases)

    def _doubt(self) -> Floats:
        """By judge: the variance of their number of right answers."""
        votes, real = self.votes, self.votes.real
        row = owners(votes.start[: votes.ballots.real + 1])
        right = self._easy[row, votes.label[:real]]
        variance = right * (np.einsum("dk->d", self._easy)[row] - right) * votes.weight[:real] ** 2
        return totals(variance, votes.judge[:real], votes.ballots.judges)

    def _ranges(self, documents: int, size: float) -> list[tuple[int, int]]:
        return batches((np.diff(self.votes.start[: documents + 1]) + 1) * self._easy.shape[1], size)

    def _votes(self, evidence: Evidence | None, *, told: bool) -> Votes:
        votes, ballots = self.votes, self.votes.ballots
        fixed = votes.told & told
        special = fixed | (ballots.reviewed & (evidence is not None))
        row = np.where(special, np.cumsum(special) - 1, -1)
        cells = np.flatnonzero(special[ballots.cell_document])
        document, label = ballots.cell_document[cells], votes.cell_label[cells]
        outside = np.ones((int(special.sum()), len(votes.codes)))
        if evidence is not None:
            outside[row[document], label] = np.exp(
                np.minimum(evidence.by_cell[cells], _MOST_EVIDENCE)
            )
        outside[row[fixed]] = 0
        true = fixed[document] & ballots.true[cells]
        outside[row[document[true]], label[true]] = 1
        return Votes(votes.start, votes.judge, votes.label, votes.weight, row, outside)

    def _probabilities(self, votes: Votes, first: int, end: int, borderline: float) -> Floats:
        table = np.zeros((end - first, self._easy.shape[1]))
        if self.pooled:
            longest = int(np.diff(votes.start[first : end + 1]).max())
            believe_labels(votes, self.judges, first, longest, self._easy, borderline, table)
        else:
            own = votes._replace(start=votes.start[first:], outside_row=votes.outside_row[first:])
            easy, spare = table.astype(np.float32), np.zeros(self._counts.shape)
            expect_labels(
                own, self.judges, 0, end - first, easy, spare, np.zeros(2 * table.shape[1])
            )
            table += easy
        table /= np.einsum("dk->d", table)[:, None]
        return table


def _shared(function: Callable[[Task], Outcome], tasks: list[Task]) -> list[Outcome]:
    """On this machine's threads, with no progress bar for so short a step."""
    if len(tasks) == 1:
        return [function(tasks[0])]
    with running_on(quiet=True):
        return run_tasks(function, tasks, local=True)
