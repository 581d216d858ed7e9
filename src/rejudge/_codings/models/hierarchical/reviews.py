"""Reviews as later evidence, weighed against the work that they saw.

Where a review changes the work, or settles a split in it, work and review together make its
decision right with the reviewer's `soundness`; the other judges' votes count on top of that. Where
it keeps the work, an error is less likely by the share of errors that the reviewer catches.
"""

import numpy as np
from scipy.special import expit, logit, ndtri

from rejudge._codings.models.hierarchical.ballots import Ballots, repeat_counts
from rejudge._codings.models.hierarchical.belief import Belief, Evidence
from rejudge._codings.models.hierarchical.reviewed import ReviewedWork
from rejudge._data.arrays import Floats
from rejudge._data.codings import CodingArrays
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import means, totals

SOUNDNESS, CATCHES = 0.9, 0.5
# Without other judges or a truth nothing tests a review, however many there are. There the priors
# keep a share of the weight, besides counting for a few cases.
_PRIOR_SHARE, _PRIOR_CASES = 0.15, 5.0
_MOST_CAUGHT = 0.9
_SURE = 1e-9
# How far, in log-odds, a judge's rate may be off where it rests on those priors.
_ASSUMED_SPREAD = 0.5


class Reviews:
    """The reviews of one set of ballots, and what has been learnt of the reviewers."""

    def __init__(self, codings: CodingArrays, work: ReviewedWork, ballots: Ballots) -> None:
        self._ballots, self._single = ballots, codings.single
        self._document, self._reviewer = codings.document[work.review], codings.judge[work.review]
        self._weight = 1 / repeat_counts(codings)[work.review]
        # A verdict is a review's yes or no on a code; for single labels, only its one yes.
        cells = np.arange(ballots.real_cells, len(ballots.cell_code))
        self._seen = cells[ballots.upheld[cells]] if self._single else cells
        self._review = ballots.cell_document[self._seen] - ballots.real
        self._yes = ballots.upheld[self._seen]
        width = np.int64(ballots.codes)
        sought = self._document[self._review] * width + ballots.cell_code[self._seen]
        self._cell = np.searchsorted(ballots.cell_document * width + ballots.cell_code, sought)
        self._kept = np.isclose(ballots.shares()[self._seen], self._yes)
        others = ballots.voters[self._document] - ballots.voters[ballots.real :]
        self._untested = (others < 0.5) & ~ballots.known[self._document]
        self.soundness = np.full(ballots.judges, SOUNDNESS)
        self._keeping = np.full(ballots.judges, -np.log1p(-CATCHES))

    def evidence(self, belief: Belief) -> Evidence:
        """The reviews' weight, given what the model makes of the work alone."""
        ballots, reviewer = self._ballots, self._reviewer[self._review]
        keeping = self._keeping
        before = np.clip(self._for_verdict(belief.probability[self._seen]), _SURE, 1 - _SURE)
        deciding = logit(self.soundness[reviewer]) - logit(before)
        force = np.where(self._kept, keeping[reviewer], np.maximum(deciding, keeping[reviewer]))
        by_document = np.zeros(ballots.documents)
        if not self._single:
            # The codes that neither the work nor the review holds were kept out.
            by_document -= totals(
                self._weight * keeping[self._reviewer], self._document, ballots.documents
            )
            force = np.where(self._yes, force, -force) + keeping[reviewer]
        by_cell = totals(force * self._weight[self._review], self._cell, len(ballots.cell_code))
        return Evidence(by_cell, by_document)

    def learn(self, belief: Belief) -> None:
        """Update the reviewers from a belief that holds their evidence."""
        ballots, document = self._ballots, self._ballots.cell_document
        true = np.where(ballots.known[document], ballots.true, belief.probability[: len(document)])
        right = self._for_verdict(true[self._cell])
        decided = ~self._kept
        caught = self._by_reviewer(right * decided)
        spoilt = self._by_reviewer((1 - right) * decided)
        passed = self._by_reviewer((1 - right) * self._kept)
        spared = self._by_reviewer(right * self._kept)
        if not self._single:
            # Every true code of the document that neither the work nor the review holds.
            expected = totals(true, document, ballots.documents) + belief.rest * ~ballots.known
            passed += totals(self._weight * expected[self._document], self._reviewer, len(passed))
            passed = np.maximum(passed - self._by_reviewer(true[self._cell]), 0)
        held = _PRIOR_SHARE * np.nan_to_num(
            means(self._untested.astype(np.float64), self._reviewer, len(caught))
        )
        self.soundness = _with_prior(caught, caught + spoilt, SOUNDNESS, held)
        catches = np.minimum(_with_prior(caught, caught + passed, CATCHES, held), _MOST_CAUGHT)
        spoils = spoilt / (spoilt + spared + _PRIOR_CASES)
        self._keeping = np.maximum(np.log1p(-spoils) - np.log1p(-catches), 0)

    def assumed(self) -> Floats:
        """By judge: of their work that anything checks, the share that only reviews do."""
        ballots = self._ballots
        checked = ballots.reviewed | ballots.known | (ballots.voters > 1.5)
        checked[ballots.real :] = False
        only = np.zeros(ballots.documents, dtype=np.bool_)
        only[self._document[self._untested]] = True
        part, whole = (
            totals(ballots.weight * documents[ballots.document], ballots.judge, ballots.judges)
            for documents in (only, checked)
        )
        return part / np.maximum(whole, 1)

    def _for_verdict(self, probability: Floats) -> Floats:
        return np.where(self._yes, probability, 1 - probability)

    def _by_reviewer(self, by_verdict: Floats) -> Floats:
        weighted = by_verdict * self._weight[self._review]
        return totals(weighted, self._reviewer[self._review], self._ballots.judges)


def widened(rate: Estimate, assumed: Floats) -> Estimate:
    """A judge's interval, allowing for what was assumed of the reviews of their work."""

    def ends(level: float) -> tuple[Floats, Floats]:
        more, plain = ndtri((1 + level) / 2) * _ASSUMED_SPREAD * assumed, rate.interval(level)
        centre, low, high = (logit(np.clip(x, _SURE, 1 - _SURE)) for x in (rate.value, *plain))
        low, high = centre - np.hypot(centre - low, more), centre + np.hypot(high - centre, more)
        return np.minimum(expit(low), plain[0]), np.maximum(expit(high), plain[1])

    more = _ASSUMED_SPREAD * assumed * rate.value * (1 - rate.value)
    return Estimate(rate.value, rate.variance + more**2, ends=ends)


def _with_prior(part: Floats, whole: Floats, prior: float, held: Floats) -> Floats:
    everyone = (part.sum() + _PRIOR_CASES * prior) / (whole.sum() + _PRIOR_CASES)
    own: Floats = (part + _PRIOR_CASES * everyone) / (whole + _PRIOR_CASES)
    return (1 - held) * own + held * prior
