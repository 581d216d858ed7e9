"""From what the panel says to what is true, allowing for error that all judges share.

Votes cannot show that error, so its size comes from a prior.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, ndtri

from rejudge._codings.models.answer import Posterior
from rejudge._codings.models.ballots import Ballots
from rejudge._codings.models.hierarchical.priors import Priors
from rejudge._data.arrays import Floats

# The prior is averaged over at the middles of this many equally likely parts.
NODES = 5
# Two priors that are both at this quantile are about as extreme as the end of a 95% interval.
_EXTREME = 0.9


@dataclass(frozen=True, eq=False)
class SharedError:
    """For posteriors on the cells of these ballots."""

    ballots: Ballots
    priors: Priors

    def correlation(self, quantile: Floats | float) -> Floats:
        """The prior's quantiles of the correlation between any two judges' errors."""
        spread = self.priors.correlation_sd * ndtri(quantile)
        return np.asarray(expit(logit(self.priors.correlation) + spread))

    def allowed_for(self, panel: Posterior) -> Posterior:
        """Averaged over the prior."""
        probability, rest = np.zeros(len(panel.code)), np.zeros(len(panel.rest))
        for one in self.given(panel, self.correlation((np.arange(NODES) + 0.5) / NODES)):
            probability += one.probability / NODES
            rest += one.rest / NODES
        return replace(panel, probability=probability, rest=rest)

    def extremes(self, panel: Posterior) -> Iterator[Posterior]:
        """Much shared error; and for sets, a stricter or more lenient truth, and the majority."""
        slip = expit(logit(self.priors.slip) + self.priors.correlation_sd * ndtri(_EXTREME))
        unlucky = replace(self, priors=replace(self.priors, slip=slip))
        yield from unlucky.given(panel, self.correlation(np.array([_EXTREME])))
        if not self.ballots.single:
            for odds in np.exp([-self.priors.threshold, self.priors.threshold]):
                moved = odds * panel.probability / (1 + (odds - 1) * panel.probability)
                yield replace(panel, probability=moved, rest=odds * panel.rest)
            majority = np.heaviside((self.ballots.shares - 0.5).round(9), 0.5)
            yield replace(panel, probability=majority, rest=0 * panel.rest)

    def given(self, panel: Posterior, correlations: Floats) -> Iterator[Posterior]:
        """For each correlation: log-odds divided by the design effect, and then the slip."""
        ballots, slip = self.ballots, self.priors.slip
        others = np.maximum(ballots.voters - 1, 0)
        unlisted = 1 - np.diff(ballots.cell_start) / ballots.codes
        if ballots.single:
            score = np.log(np.maximum(panel.probability, 1e-300))
        else:
            score = logit(panel.probability.clip(1e-300, 1 - 1e-16))
            degree = self.priors.degree * ((others > 0.5) & ~ballots.reviewed)[panel.document]
        for correlation in correlations:
            power = 1 / (1 + others * correlation)
            tempered = score * power[panel.document]
            if ballots.single:
                probability, rest = np.exp(tempered, out=tempered), panel.rest**power
                scale = (1 - slip) / (ballots.by_document(probability) + rest)
                probability = probability * scale[panel.document] + slip / ballots.codes
                rest = rest * scale + slip * unlisted
            else:
                probability = (1 - slip) * expit(tempered) + slip / 2
                probability += degree * (ballots.shares - probability)
                # The codes that nobody chose move from their posterior towards their prior.
                usual = (panel.probability.sum() + panel.rest.sum()) / ballots.documents
                prior = np.maximum(usual * unlisted, panel.rest)
                rest = (1 - slip) * panel.rest**power * prior ** (1 - power) + slip * prior
            yield replace(panel, probability=probability, rest=rest)
