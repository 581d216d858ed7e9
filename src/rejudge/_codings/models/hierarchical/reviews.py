"""Reviews as later evidence, weighed against the work that they saw.

Where a review changes the work, or settles a split in it, work and review together make its
decision right with the reviewer's `soundness`; the other judges' votes count on top of that. Where
it keeps the work, an error is less likely by the share of errors that the reviewer catches.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit, logit

from rejudge._codings.models.answer import Posterior
from rejudge._codings.models.ballots import Ballots, Evidence, cast_ballots
from rejudge._codings.models.hierarchical.weights import Weights
from rejudge._data.arrays import Floats, Ints, offsets, owners, positions, run_starts, take_groups
from rejudge._data.codings import CodingArrays
from rejudge._stats.sums import means, totals

SOUNDNESS, CATCHES = 0.9, 0.5
# The cases that those priors are worth, where other judges test the reviews.
_PRIOR_CASES = 5.0
# A review that keeps the work leaves at least a tenth of the odds of an error.
_MOST_CAUGHT = 0.9
_SURE = 1e-9


class Reviews:
    """The reviews, and what has been learnt of the reviewers.

    `work` has a document for each review, with only the codings that it saw.
    """

    def __init__(self, codings: CodingArrays, weights: Weights, *, every_code: bool) -> None:
        self._ballots = ballots = weights.voting
        review = np.flatnonzero(codings.is_review())
        self._document, self._reviewer = codings.document[review], codings.judge[review]
        repeats = np.diff(run_starts(self._document, self._reviewer))
        self._weight = 1 / np.repeat(repeats, repeats)
        self.work = work = _work(codings, weights, review, every_code=every_code)
        start, rows = take_groups(codings.start, review)
        upheld = np.zeros(len(work.cell_code), dtype=np.bool_)
        upheld[work.find(owners(start), codings.code[rows])] = True
        # A verdict is a review's yes or no on a code; for single labels, only its one yes.
        self._seen = np.flatnonzero(upheld | (not codings.single))
        self._review, self._yes = work.cell_document[self._seen], upheld[self._seen]
        self._cell = ballots.find(self._document[self._review], work.cell_code[self._seen])
        self._kept = np.isclose(work.shares[self._seen], self._yes)
        self._untested = ballots.voters[self._document] - work.voters < 0.5
        self.soundness = np.full(ballots.judges, SOUNDNESS)
        self._keeping = np.full(ballots.judges, -np.log1p(-CATCHES))

    def evidence(self, work: Posterior) -> Evidence:
        """The reviews' weight, given what the model makes of the `work` alone."""
        ballots, reviewer = self._ballots, self._reviewer[self._review]
        keeping = self._keeping[reviewer]
        before = np.clip(self._for_verdict(work.probability[self._seen]), _SURE, 1 - _SURE)
        deciding = logit(self.soundness[reviewer]) - logit(before)
        force = np.where(self._kept, keeping, np.maximum(deciding, keeping))
        by_document = np.zeros(ballots.documents)
        if not ballots.single:
            # The codes that neither the work nor the review holds were kept out.
            kept_out = self._weight * self._keeping[self._reviewer]
            by_document -= totals(kept_out, self._document, ballots.documents)
            force = np.where(self._yes, force, -force) + keeping
        by_cell = totals(force * self._weight[self._review], self._cell, len(ballots.cell_code))
        return Evidence(by_cell, by_document)

    def learn(self, posterior: Posterior) -> None:
        """Update the reviewers from a posterior that holds their evidence."""
        ballots, true = self._ballots, posterior.probability
        right = self._for_verdict(true[self._cell])
        caught, spoilt, spared, passed = (
            self._by_reviewer(chance * verdicts)
            for verdicts in (~self._kept, self._kept)
            for chance in (right, 1 - right)
        )
        if not ballots.single:
            # Every true code of the document that neither the work nor the review holds.
            expected = ballots.by_document(true) + posterior.rest
            passed += totals(self._weight * expected[self._document], self._reviewer, len(passed))
            passed = np.maximum(passed - self._by_reviewer(true[self._cell]), 0)
        # Without other judges nothing tests a review, however many there are, and the priors stay.
        held = np.nan_to_num(means(self._untested.astype(np.float64), self._reviewer, len(caught)))
        self.soundness = _with_prior(caught, caught + spoilt, SOUNDNESS, held)
        catches = np.minimum(_with_prior(caught, caught + passed, CATCHES, held), _MOST_CAUGHT)
        spoils = spoilt / (spoilt + spared + _PRIOR_CASES)
        self._keeping = np.maximum(np.log1p(-spoils) - np.log1p(-catches), 0)

    def assumed(self, weights: Weights) -> Floats:
        """By judge: of their work that anything checks, the share that only reviews do."""
        ballots, only = self._ballots, np.zeros(len(weights.compared), dtype=np.bool_)
        only[self._document[self._untested]] = True
        part, whole = (
            totals(weights.share * documents[ballots.document], ballots.judge, ballots.judges)
            for documents in (only, weights.compared)
        )
        return part / np.maximum(whole, 1)

    def _for_verdict(self, probability: Floats) -> Floats:
        return np.where(self._yes, probability, 1 - probability)

    def _by_reviewer(self, by_verdict: Floats) -> Floats:
        weighted = by_verdict * self._weight[self._review]
        return totals(weighted, self._reviewer[self._review], self._ballots.judges)


def updated(posterior: Posterior, evidence: Evidence | None, ballots: Ballots) -> Posterior:
    """By Bayes's rule."""
    if evidence is None:
        return posterior
    document, reviewed = posterior.document, ballots.reviewed[posterior.document]
    before = np.where(reviewed, posterior.probability.clip(_SURE, 1 - _SURE), posterior.probability)
    if ballots.single:
        odds = before * np.exp(evidence.by_cell.clip(-300, 300))
        total = ballots.by_document(odds) + posterior.rest
        return replace(posterior, probability=odds / total[document], rest=posterior.rest / total)
    probability = expit(logit(before) + evidence.by_cell + evidence.by_document[document])
    rest = posterior.rest * np.exp(evidence.by_document)
    return replace(posterior, probability=probability, rest=rest)


def _work(codings: CodingArrays, weights: Weights, review: Ints, *, every_code: bool) -> Ballots:
    ballots, width = weights.voting, np.int64(len(codings.judges))
    naming = owners(codings.review_start)
    keys = ballots.document * width + ballots.judge
    named = codings.document[naming] * width + codings.reviewed
    first = np.searchsorted(keys, named)
    start = offsets(np.searchsorted(keys, named + 1) - first)
    seen = first[owners(start)] + positions(start)
    owner = np.append(np.searchsorted(review, naming[owners(start)]), np.arange(len(review)))
    order = np.argsort(owner, kind="stable")
    index = np.append(np.flatnonzero(~codings.is_review())[seen], review)[order]
    start, rows = take_groups(codings.start, index)
    work = replace(
        codings,
        documents=pl.Series(np.arange(len(review))),
        document=owner[order].astype(np.int32),
        judge=codings.judge[index],
        start=start,
        code=codings.code[rows],
        review_start=take_groups(codings.review_start, index)[0],
    )
    return replace(cast_ballots(work, every_code=every_code), weight=ballots.weight[seen])


def _with_prior(part: Floats, whole: Floats, prior: float, held: Floats) -> Floats:
    everyone = (part.sum() + _PRIOR_CASES * prior) / (whole.sum() + _PRIOR_CASES)
    own: Floats = (part + _PRIOR_CASES * everyone) / (whole + _PRIOR_CASES)
    return (1 - held) * own + held * prior
