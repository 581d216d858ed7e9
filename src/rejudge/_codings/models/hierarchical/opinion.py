"""Where there is no truth beyond the judges: what most of their population would choose.

Each document has its own shares of opinion, from a Dirichlet, and each judge is one draw from them.
"""

from typing import Any

import numpy as np
from scipy.special import betainc, logit

from rejudge._codings.models.answer import Posterior
from rejudge._codings.models.ballots import Ballots, Evidence
from rejudge._codings.models.hierarchical.weights import Weights
from rejudge._data.arrays import Floats, Ints

# The votes' correlation within a document has a prior of a half, worth this many documents.
_PRIOR_DOCUMENTS = 4
_SURE = 1e-12


class OpinionModel:
    """`concentration` is the sum of the Dirichlet's parameters, by the method of moments."""

    name = "dirichlet-multinomial"
    steps, converged = 0, True

    def __init__(self, weights: Weights) -> None:
        self.weights, ballots = weights, weights.voting
        self._usual = ballots.shares.sum() / (ballots.documents * ballots.codes)
        others = ballots.voters[ballots.cell_document] - 1
        compared = ballots.shares * (others > 0.5)
        # The chance that another judge chooses what one has chosen.
        seconded = (compared * (ballots.votes - 1).clip(0) / others.clip(0.5)).sum()
        beyond = (seconded / max(compared.sum(), _SURE) - self._usual) / max(1 - self._usual, _SURE)
        documents = np.count_nonzero(ballots.voters > 1.5)
        correlation = (documents * max(beyond, 0) + _PRIOR_DOCUMENTS / 2) / (
            documents + _PRIOR_DOCUMENTS
        )
        self.concentration = 1 / correlation - 1

    def warm_start(self) -> Any:
        """There is nothing to iterate."""

    def fit(self, evidence: Evidence | None) -> None:
        """Reviews do not bear on the concentration."""

    def posteriors(self, ballots: Ballots) -> list[Posterior]:
        """The prior favours no answer, so the one with most votes is the likeliest."""
        document, votes, whole = ballots.cell_document, ballots.votes, self.concentration
        unlisted = ballots.codes - np.diff(ballots.cell_start)
        if not ballots.single:
            chance = _ahead(votes + whole / 2, ballots.voters[document] - votes + whole / 2)
            rest = _ahead(whole * self._usual, ballots.voters + whole * (1 - self._usual))
            return [Posterior(document, ballots.cell_code, chance, unlisted * rest)]
        # Each label's odds against the leading one. That is exact for two labels.
        part = whole / ballots.codes
        most = np.maximum.reduceat(votes, ballots.cell_start[:-1]) + part
        odds, rest = (
            np.exp(logit(_ahead(*pair))) for pair in ((votes + part, most[document]), (part, most))
        )
        total = ballots.by_document(odds) + unlisted * rest
        chance = odds / total[document]
        return [Posterior(document, ballots.cell_code, chance, unlisted * rest / total)]

    def predict(self, posterior: Posterior, judge: Ints, cell: Ints) -> Floats:
        """The chance that one more judge, whoever they are, chooses the cell's code."""
        ballots, whole = self.weights.voting, self.concentration
        voters = ballots.voters[ballots.cell_document[cell]]
        return np.asarray((ballots.votes[cell] + whole * self._usual) / (voters + whole))


def _ahead(own: Floats | float, other: Floats | float) -> Floats:
    """The chance that a beta variable with these parameters is over a half."""
    return np.asarray(betainc(np.maximum(other, _SURE), np.maximum(own, _SURE), 0.5))
