"""From what the panel says to what is true, allowing for error that all judges share.

Votes cannot show that error, so its size comes from a prior. A study has one size: a normal shift
in the log-odds of both the errors' correlation and the slip.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, ndtri, stdtrit

from rejudge._codings.models.answer import Posterior
from rejudge._codings.models.ballots import Ballots
from rejudge._codings.models.hierarchical.priors import Priors

# The prior is averaged over at the middles of this many equally likely parts.
_NODES = 5
# The end of a 95% prediction interval, in sds that were estimated from this many studies.
_STUDIES = 15
_MUCH = stdtrit(_STUDIES - 1, 0.975) * np.sqrt(1 + 1 / _STUDIES)


@dataclass(frozen=True, eq=False)
class SharedError:
    """For posteriors on the cells of these ballots."""

    ballots: Ballots
    priors: Priors

    def allowed_for(self, panel: Posterior) -> Posterior:
        """Averaged over the prior."""
        probability, rest = np.zeros(len(panel.code)), np.zeros(len(panel.rest))
        for one in self.given(panel, ndtri((np.arange(_NODES) + 0.5) / _NODES)):
            probability += one.probability / _NODES
            rest += one.rest / _NODES
        return replace(panel, probability=probability, rest=rest)

    def extremes(self, panel: Posterior) -> Iterator[Posterior]:
        """Much shared error; and for sets, a truth that is more lenient or stricter."""
        yield from self.given(panel, [_MUCH])
        if not self.ballots.single:
            chance, more = panel.probability, np.exp(self.priors.prevalence_sd * _MUCH)
            for times in (more, 1 / more):
                yield replace(
                    panel, probability=(times * chance).clip(0, 1), rest=times * panel.rest
                )
            # A stricter truth may also drop just the codes that few judges chose.
            yield replace(panel, probability=chance * self.ballots.shares**2, rest=0 * panel.rest)

    def given(self, panel: Posterior, sizes: Iterable[float]) -> Iterator[Posterior]:
        """For each size, in sds: log-odds divided by the design effect, and then the slip."""
        ballots, priors = self.ballots, self.priors
        others = np.maximum(ballots.voters - 1, 0)
        unlisted = 1 - np.diff(ballots.cell_start) / ballots.codes
        medians = logit([priors.correlation, priors.slip, priors.set_slip])
        if ballots.single:
            score = np.log(np.maximum(panel.probability, 1e-300))
        else:
            score = logit(panel.probability.clip(1e-300, 1 - 1e-16))
            degree = priors.degree * ((others > 0.5) & ~ballots.reviewed)[panel.document]
            usual = (panel.probability.sum() + panel.rest.sum()) / ballots.documents
            prior = np.maximum(usual * unlisted, panel.rest)
        for size in sizes:
            correlation, slip, set_slip = expit(medians + priors.size_sd * size)
            power = 1 / (1 + others * correlation)
            tempered = score * power[panel.document]
            if ballots.single:
                probability, rest = np.exp(tempered, out=tempered), panel.rest**power
                scale = (1 - slip) / (ballots.by_document(probability) + rest)
                probability = probability * scale[panel.document] + slip / ballots.codes
                rest = rest * scale + slip * unlisted
            else:
                probability = (1 - set_slip) * expit(tempered) + set_slip / 2
                probability += degree * (ballots.shares - probability)
                # The codes that nobody chose move from their posterior towards their prior.
                rest = (1 - slip) * panel.rest**power * prior ** (1 - power) + slip * prior
            yield replace(panel, probability=probability, rest=rest)
