"""The judges' rates, with intervals that admit what the votes cannot show.

A rate is counted against a posterior. Its interval joins, in quadrature, Wilson's margin and the
furthest that the rate moves under other views of the truth.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import coo_array, csc_array, csr_array
from scipy.special import ndtri

from rejudge._codings.models.answer import Posterior
from rejudge._codings.models.hierarchical.priors import Priors
from rejudge._codings.models.hierarchical.weights import Weights
from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, run_starts
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import wilson
from rejudge._stats.sums import totals
from rejudge._stats.tables import Columns

# The prior sd of a rate's log-odds where only untested reviews bear on it.
_REVIEW_SD = 0.5
# The fraction of missing information is capped, where the bounds take over.
_MOST_MISSING = 0.75
_MOST_LISTED = 100_000
_Z = float(ndtri(0.975))


@dataclass(frozen=True, eq=False)
class JudgeRates:
    """`views` are posteriors on the ballots' cells; the first gives the estimates.

    assumed: by judge, the share of their checked work that only untested reviews check.
    codes: the size of the codebook.
    known: by document, where the views were learnt from a truth.
    shared: the last view allowing for error that all judges share, and the extremes of that error.
    """

    weights: Weights
    views: list[Posterior]
    assumed: Floats | float
    codes: int
    priors: Priors
    known: Bools | None = None
    shared: tuple[Posterior, list[Posterior]] | None = None

    def columns(self, *, common: bool = True) -> dict[str, Estimate]:
        """For single labels the hit rate is the accuracy, and a wrong label is one false code.

        The margin that is `common` to all judges does not bear on which of them is better.
        """
        hit = self._hit.estimate(common=common).where(self._documents > 0)
        if self.weights.voting.single:
            return {
                "hit_rate": hit,
                "false_rate": hit.linear(-1 / (self.codes - 1), 1 / (self.codes - 1)),
            }
        false = self._false.estimate(common=common).where(self._documents > 0)
        return {"hit_rate": hit, "false_rate": false}

    def confusion(self, judges: pl.Series, codes: pl.Series) -> Columns:
        """Every entry for a label that the judge met, or in a large table those that occurred."""
        ballots, labels = self.weights.voting, np.int64(self.weights.voting.codes)
        row = ballots.judge * labels + ballots.cell_code[ballots.cell]
        rows: Ints = np.arange(min(ballots.judges * ballots.codes, len(row)))
        if len(rows) < ballots.judges * labels:
            rows, row = np.unique(row, return_inverse=True)
        start = offsets(np.bincount(ballots.document, minlength=ballots.documents))
        answers = csc_array((self._looks, row, start), (len(rows), ballots.documents))
        truth = self.views[0].probability, ballots.cell_code, ballots.cell_start
        counts = coo_array(answers @ csr_array(truth, (ballots.documents, labels)))
        judge, given = np.divmod(rows[counts.row], labels)
        met, place = np.unique(judge * labels + counts.col, return_inverse=True)
        seen = totals(counts.data, place, len(met))
        entry, count = place * labels + given, counts.data
        if len(met) * labels <= _MOST_LISTED:
            count = totals(count, entry, int(len(met) * labels))
            entry = np.arange(len(count))
            listed = np.flatnonzero(seen[entry // labels] >= 0.5)
        else:
            listed = np.flatnonzero(count >= 0.5)
            listed = listed[np.argsort(entry[listed])]
        (place, given), count = np.divmod(entry[listed], labels), count[listed]
        (judge, true), total = np.divmod(met[place], labels), totals(count, place, len(met))[place]
        hit = self._hit
        worth = np.minimum(hit.trials / self._documents.clip(1), 1)[judge]
        # The accuracy's further margins apply to each entry.
        value, spread = count / total, np.hypot(hit.own, hit.common).max(axis=0)[judge]
        return {
            "judge": judges.gather(judge),
            "true_code": codes.gather(true),
            "code": codes.gather(given),
            "probability": _Rate(
                value, worth * total, spread[None], 0 * value[None], 0.0
            ).estimate(),
        }

    @property
    def _looks(self) -> Floats:
        return self.weights.compared_looks if self.known is None else self.weights.looks

    @cached_property
    def _documents(self) -> Floats:
        return self._by_judge(np.ones(self.weights.voting.documents))

    @cached_property
    def _hit(self) -> "_Rate":
        return self._rate(true=True)

    @cached_property
    def _false(self) -> "_Rate":
        return self._rate(true=False)

    def _rate(self, *, true: bool) -> "_Rate":
        weights, ballots, prior = self.weights, self.weights.voting, self.priors.judge_weight
        counted = [self._counts(view, true=true) for view in self.views]
        (chosen, trials), first = counted[0], self.views[0].probability
        value = self._shrunk(chosen, trials)

        # What a document's truth leaves unknown of the rate: the fraction of missing information.
        unsure = first * (1 - first)
        missing = self._by_vote(unsure)
        if not ballots.single:
            unchosen = self._by_judge(ballots.by_document(unsure) + self.views[0].rest) - missing
            missing = (1 - value) ** 2 * missing + value**2 * unchosen
        missing = np.minimum(missing / (value * (1 - value) * trials + 1e-300), _MOST_MISSING)
        tests = self._by_judge(weights.tested if self.known is None else self.known)
        each = (trials + 1e-6) / self._documents.clip(1)
        inflation = 1 / (1 - missing) ** 2 - 1 if self.known is None else missing
        per_trial = 1 / (self._documents + 1) + inflation / (tests + prior)

        # With nothing to test them, all of a judge's disputes may have gone either way.
        untested = prior / (prior + tests)
        disputed = np.where(weights.disputed, 1.0, 0.0)
        won, lost = (self._by_vote(disputed * chance) for chance in (first, 1 - first))
        gain, loss = (lost, won) if true else (won, lost)
        if ballots.single:
            most, least = (chosen + gain) / (trials + 1e-300), (chosen - loss) / (trials + 1e-300)
        else:
            # The disputed codes that the judge left out may have gone either way too.
            own = first if true else 1 - first
            freed = self._by_judge(ballots.by_document(disputed * own)) - loss
            added = self._by_judge(ballots.by_document(disputed * (1 - own))) - gain
            most = (chosen + gain) / np.maximum(trials + gain - freed, 1e-300)
            least = (chosen - loss) / np.maximum(trials - loss + added, 1e-300)
        bounds = untested * np.maximum([value - least.clip(0, 1), most.clip(0, 1) - value], 0)
        reviewed = _REVIEW_SD * self.assumed * value * (1 - value) * (self.known is None)
        own = np.hypot(np.hypot(self._furthest(value, counted), bounds), _Z * reviewed)
        own, common = np.hypot(own, self._misplaced()), self._furthest(value, self._extreme(true))
        unknown = (bounds.mean(axis=0) / _Z) ** 2 + reviewed**2
        trials = each / per_trial
        # An untested rate is limited by the bounds, and needs no inflation besides.
        trials += untested * (each * (self._documents + 1) - trials)
        return _Rate(value, trials, own, common, unknown)

    def _furthest(self, value: Floats, counted: list[tuple[Floats, Floats]]) -> Floats:
        """How far down, and how far up, these counts move the rate."""
        rates = np.array([value, *(self._shrunk(*counts) for counts in counted)])
        return np.array([value - rates.min(axis=0), rates.max(axis=0) - value])

    def _extreme(self, true: bool) -> list[tuple[Floats, Floats]]:
        if self.shared is None:
            return []
        counted = [self._counts(view, true=true) for view in self.shared[1]]
        by_degrees = [] if self.weights.voting.single else [self._counts_by_peers(true=true)]
        return counted + by_degrees

    def _misplaced(self) -> Floats | float:
        """Down and up, by judge, if the leading label's loss to shared error all fell one way.

        That is, only where the judge gave that label, or only where they gave another, and to it.
        """
        if self.shared is None or not self.weights.voting.single:
            return 0.0
        panel, leading = self.views[-1], self.views[-1].leading()
        lost = (leading - self.shared[0].leading()).clip(0)[panel.document]
        leads = panel.probability >= leading[panel.document]
        sides = [self._by_vote(lost * side) for side in (leads, ~leads)]
        return np.asarray(sides / self._documents.clip(1))

    def _counts(self, view: Posterior, *, true: bool) -> tuple[Floats, Floats]:
        """By judge: the true or untrue codes that they chose, and those that they met."""
        ballots = self.weights.voting
        present = ballots.by_document(view.probability) + view.rest
        if true:
            return self._by_vote(view.probability), self._by_judge(present)
        return self._by_vote(1 - view.probability), self._by_judge((self.codes - present).clip(0))

    def _counts_by_peers(self, *, true: bool) -> tuple[Floats, Floats]:
        """The same, where a code is true by its share of the other judges' votes."""
        ballots = self.weights.voting
        sizes, coding = np.diff(ballots.start), owners(ballots.start)
        own = ballots.by_row(ballots.weight)
        if self.weights.share.min() < 1:
            key = ballots.cell * np.int64(ballots.judges) + ballots.judge[coding]
            same = np.unique(key, return_inverse=True)[1]
            own = np.bincount(same, own)[same]
        chosen = totals(ballots.votes[ballots.cell] - own, coding, len(sizes))
        look = owners(run_starts(ballots.document, ballots.judge))
        present, others = (
            totals(part, ballots.document, ballots.documents)[ballots.document]
            - np.bincount(look, part)[look]
            for part in (ballots.weight * sizes, ballots.weight)
        )
        if not true:
            chosen, present = sizes * others - chosen, self.codes * others - present
        scale, judges = self._looks * (others > 1e-6) / others.clip(1e-6), ballots.judges
        chosen, present = (totals(scale * n, ballots.judge, judges) for n in (chosen, present))
        return chosen, present

    def _shrunk(self, chosen: Floats, trials: Floats) -> Floats:
        typical = (chosen.sum() + 0.5) / (trials.sum() + 1)
        prior = self.priors.accuracy_weight * (trials.sum() + 1) / (self._documents.sum() + 1)
        return np.asarray((chosen + prior * typical) / (trials + prior)).clip(1e-12, 1 - 1e-12)

    def _by_judge(self, by_document: Floats | Bools) -> Floats:
        ballots = self.weights.voting
        return totals(self._looks * by_document[ballots.document], ballots.judge, ballots.judges)

    def _by_vote(self, by_cell: Floats) -> Floats:
        """By judge: the sum over the cells that they chose."""
        ballots = self.weights.voting
        values = ballots.by_row(self._looks) * by_cell[ballots.cell]
        return totals(values, ballots.by_row(ballots.judge), ballots.judges)


@dataclass(frozen=True, eq=False)
class _Rate:
    """`own` and `common` are further margins at 95%, down and up.

    `unknown` is the variance of what the design leaves untested.
    """

    value: Floats
    trials: Floats
    own: Floats
    common: Floats
    unknown: Floats | float

    def estimate(self, *, common: bool = True) -> Estimate:
        sampled, value = wilson(self.value, self.trials), self.value
        further = np.hypot(self.own, common * self.common)

        def ends(level: float) -> tuple[Floats, Floats]:
            (low, high), scale = sampled.interval(level), ndtri((1 + level) / 2) / _Z
            down, up = np.hypot([value - low, high - value], scale * further)
            return np.maximum(value - down, 0), np.minimum(value + up, 1)

        return replace(sampled, variance=sampled.variance + self.unknown, ends=ends)
