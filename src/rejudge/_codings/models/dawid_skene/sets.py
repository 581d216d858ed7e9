"""Sets of codes, one code at a time: each judge has two rates of their own for every code."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from rejudge._codings.models.answer import Posterior
from rejudge._codings.models.ballots import Ballots, Evidence
from rejudge._codings.models.dawid_skene.information import (
    MOST_DETAILS,
    SCORES_AT_ONCE,
    VAGUE,
    effect_variances,
    rate_interval,
)
from rejudge._codings.models.layout import Counts, Rates, lay_out
from rejudge._data.arrays import Floats, Ints, owners
from rejudge._runtime.batches import batches
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import divide, totals

_TOLERANCE, _MOST_STEPS, _NEVER, _TINY = 1e-5, 300, 1e-10, 1e-12
_CERTAIN = 1e6


class ClassicTwoCoin:
    """Expectation and maximisation, from the shares of the votes, until the counts stay put."""

    name = "two-coin"

    def __init__(self, ballots: Ballots) -> None:
        self.ballots, self.steps, self.converged = ballots, 0, False
        self.layout = layout = lay_out(ballots, 0)
        self._whole = before = layout.count(1.0, 1.0)
        told = np.where(ballots.true, 2 * _CERTAIN, 0.0), np.where(ballots.known, -_CERTAIN, 0.0)
        self._told = layout.added(Evidence(*told))
        start = np.where(ballots.known[ballots.cell_document], ballots.true, ballots.shares)
        self.rates = self._likeliest(layout.count(0.0, start[layout.example_cell]))
        while self.steps < _MOST_STEPS and not self.converged:
            checkpoint()
            true = layout.count(*layout.weigh(self.rates, self._told))
            self.rates = self._likeliest(true)
            moved = np.abs(true.seen - before.seen) + np.abs(true.chosen - before.chosen)
            self.converged = bool(moved.sum() <= _TOLERANCE * self._whole.chosen.sum())
            self.steps, before = self.steps + 1, true

    def _likeliest(self, true: Counts) -> Rates:
        false = self._whole.without(true)
        pairs = (
            (true.cases, self._whole.cases),
            (true.chosen, true.seen),
            (false.chosen, false.seen),
        )
        return Rates(
            *(np.nan_to_num(divide(*pair), nan=0.5).clip(_NEVER, 1 - _NEVER) for pair in pairs)
        )

    def posterior(self) -> tuple[Posterior, float]:
        """And the share of the true codes that nobody chose which one more judge would notice."""
        silent, voted = self.layout.weigh(self.rates)
        missed = np.einsum("pg,pg->g", self.layout.silent, silent) + _NEVER
        hit = np.average(self.rates.hit, axis=0, weights=self._whole.seen[:, 0] + _NEVER)
        found = float(np.average(hit, weights=missed))
        return self.layout.posterior(self.ballots, silent, voted), found

    def judges(self) -> dict[str, Estimate]:
        """The false rate is out of all untrue codes, those that nobody used included."""
        layout, prevalence = self.layout, self.rates.prevalence
        silent, voted = layout.weigh(self.rates, self._told)
        true, workload = layout.count(silent, voted), layout.members.T @ layout.documents
        seen = np.stack([true.seen, self._whole.without(true).seen])
        # A judge who met no true code is rated on a typical document.
        seen += 1e-6 * layout.sizes * np.stack([prevalence, 1 - prevalence])[:, None]
        trials, rates = seen.sum(axis=2), np.stack([self.rates.hit, self.rates.false])
        overall = (seen * rates).sum(axis=2) / trials
        variance = self._variances(silent, voted, seen, rates, overall, workload)
        unused = workload * (self.ballots.codes - layout.sizes.sum())
        overall[1] *= trials[1] / (trials[1] + unused)
        trials[1] += unused
        hit, false = (
            rate_interval(*own).where(workload > 0)
            for own in zip(overall, variance, trials, strict=True)
        )
        return {"hit_rate": hit, "false_rate": false}

    def _variances(
        self,
        silent: Floats,
        voted: Floats,
        seen: Floats,
        rates: Floats,
        overall: Floats,
        workload: Floats,
    ) -> Floats:
        """By kind of rate and judge: the variance of the overall rate's log-odds."""
        groups, judges, prevalence = self.layout.groups, len(workload), self.rates.prevalence
        # How the log-odds move with each parameter, for a unit that the judge's own effect moves.
        pair = seen * rates * (1 - rates) + _TINY
        scale, shared = pair.sum(axis=(1, 2))[:, None], np.zeros((2, 3 * groups + 2))
        shared[0, :groups], shared[1, groups : 2 * groups] = pair.sum(axis=1) / scale
        apart = (seen * (rates - overall[:, :, None])).sum(axis=1)
        shared[:, 2 * groups : -2] = apart * np.stack([1 - prevalence, -prevalence]) / scale
        shared[0, -2] = shared[1, -1] = 1
        pair /= pair.sum(axis=2, keepdims=True)
        own, loading = np.full((2, judges), VAGUE**2), shared[:, None]
        if detailed := pair.size <= MOST_DETAILS:
            details = np.eye(2 * judges)[:, :, None] * pair.reshape(2 * judges, -1)
            parts = [loading.repeat(judges, axis=1), details.reshape(2, judges, -1)]
            loading = np.concatenate(parts, axis=2)
        else:
            own += VAGUE**2 * (pair**2).sum(axis=2)
        return effect_variances(
            (self._scores(*cases, detailed=detailed) for cases in self._cases(silent, voted)),
            shared_prior=np.full(loading.shape[2], VAGUE**2),
            own_prior=own,
            loading=loading,
            workload=workload,
            panel_size=workload.sum() / self.ballots.documents,
        )

    def _cases(
        self, silent: Floats, voted: Floats
    ) -> Iterator[tuple[Ints, Floats, Floats, csr_array]]:
        """Places, probabilities, numbers and votes: of the patterns, then of the unchosen codes."""
        layout = self.layout
        sizes = np.diff(layout.members.indptr) + 2
        for own in batches(sizes[layout.place // layout.groups], SCORES_AT_ONCE / 2):
            yield layout.place[own], voted[own], layout.cells[own], layout.votes[own]
        for batch in batches(sizes * layout.groups, SCORES_AT_ONCE / 2):
            first, end = batch.start, batch.stop
            place = np.arange(first * layout.groups, end * layout.groups)
            nobody = csr_array((len(place), layout.votes.shape[1]))
            yield place, silent[first:end].ravel(), layout.silent[first:end].ravel(), nobody

    def _scores(
        self, place: Ints, true: Floats, cases: Floats, votes: csr_array, *, detailed: bool
    ) -> csr_array:
        """The cases' scores.

        Columns: each group's hits, false codes and prevalence; the two means; if `detailed`, each
        judge's two rates in each group; and each judge's two rates.
        """
        rates, (judges, groups), size = self.rates, self.rates.hit.shape, len(place)
        panel, group = np.divmod(place, groups)
        members = self.layout.members[panel]
        row = np.concatenate([owners(members.indptr), owners(votes.indptr)])
        judge = np.concatenate([members.indices, votes.indices // groups])
        # A score is linear in the vote: a part for having looked, and a part for choosing the code.
        looked = np.concatenate([members.data, np.zeros(votes.nnz)])
        chose = np.concatenate([np.zeros(members.nnz), votes.data])
        hits = true[row] * (chose - looked * rates.hit[judge, group[row]])
        false = (1 - true[row]) * (chose - looked * rates.false[judge, group[row]])
        sums, case = (totals(hits, row, size), totals(false, row, size)), np.arange(size)
        entries, width, pair = [], 0, judge * groups + group[row]
        for values, rows, column, columns in [
            *((own, case, group, groups) for own in (*sums, true - rates.prevalence[group])),
            *((own, case, 0 * case, 1) for own in sums),
            *((own, row, pair, judges * groups) for own in (hits, false) if detailed),
            *((own, row, judge, judges) for own in (hits, false)),
        ]:
            entries.append((values, rows, width + column))
            width += columns
        values, rows, column = map(np.concatenate, zip(*entries, strict=True))
        return csr_array((values * np.sqrt(cases)[rows], (rows, column)), (size, width))
