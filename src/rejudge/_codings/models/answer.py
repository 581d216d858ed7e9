"""From a model's posterior to the merged answer."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rejudge._codings.models.ballots import Ballots, most_judges, with_truth
from rejudge._codings.models.fit import Merge
from rejudge._data.arrays import Floats, Ints
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import totals

# A label that nobody gave is a candidate from this probability on, or when it leads.
WORTH_LISTING = 0.1
DRAWS = 1000
# Probabilities this close differ only by rounding.
_TIE = 1e-6


@dataclass(frozen=True, eq=False)
class Posterior:
    """Candidates in order of document and code, each with the probability that it is true.

    `rest` is by document: the sum of the probabilities of all its other codes.
    """

    document: Ints
    code: Ints
    probability: Floats
    rest: Floats

    def told(self, truth: CodeTruth | None) -> "Posterior":
        """Certain of the documents whose truth is known."""
        if truth is None:
            return self
        document, code, place, true = with_truth(self.document, self.code, truth)
        probability = true.astype(np.float64)
        probability[place] += self.probability * ~truth.known[self.document]
        return Posterior(document, code, probability, self.rest * ~truth.known)

    def mixed(self, other: "Posterior", weight: Floats | float) -> "Posterior":
        """With another on the same candidates, whose `weight` may be by document."""
        weight = np.broadcast_to(weight, self.rest.shape)
        more = weight[self.document] * (other.probability - self.probability)
        rest = self.rest + weight * (other.rest - self.rest)
        return replace(self, probability=self.probability + more, rest=rest)

    def leading(self) -> Floats:
        """By document: its highest probability."""
        most = np.zeros(len(self.rest))
        np.maximum.at(most, self.document, self.probability)
        return most


def decided(
    posterior: Posterior, truth: CodeTruth | None, *, single: bool, seed: int, found: float = 1.0
) -> Merge:
    """The likeliest label, or each code that is more likely true than not.

    Labels that tie are all kept, and a code at one half is left out, as under a majority. A
    document with a `truth` gets that. `found` is the share of a set's unlisted codes that count
    among its expected errors.
    """
    posterior = posterior.told(truth)
    document, probability, rest = posterior.document, posterior.probability, posterior.rest
    if single:
        most = posterior.leading()
        selected = probability >= most[document] - _TIE
        tied = selected & (np.bincount(document[selected], minlength=len(rest)) > 1)[document]
        errors = 1 - most
    else:
        selected, tied = probability > 0.5 + _TIE, np.abs(probability - 0.5) <= _TIE
        errors = totals(np.where(selected, 1 - probability, probability), document, len(rest))
        errors += found * rest
    if truth is not None:
        tied &= ~truth.known[document]
        selected &= probability > 0
        errors *= ~truth.known
    return Merge(
        document,
        posterior.code,
        probability,
        selected,
        tied,
        errors.copy,
        unlisted=rest,
        estimates=partial(_indicators, probability),
        draws=partial(_draws, posterior, seed, single=single),
    )


def why_untestable(ballots: Ballots, *, learns: bool) -> str | None:
    """What leaves a model nothing to estimate."""
    if len(ballots.cell) == 0:
        return "No judge chose any code"
    if ballots.single and ballots.cell_code.min() == ballots.cell_code.max():
        return "There is only one label"
    if not learns and not ballots.reviewed.any() and most_judges(ballots) < 2:
        return "No document was coded by two judges"
    return None


def by_votes(codings: CodingArrays, ballots: Ballots, truth: CodeTruth | None, why: str) -> Merge:
    """The answer where there is nothing to estimate."""
    # If no judge chose a code, any is there on the word of a review.
    share = ballots.shares + (len(ballots.cell) == 0) * ballots.reviewed[ballots.cell_document]
    shares = Posterior(ballots.cell_document, ballots.cell_code, share, np.zeros(ballots.documents))
    merge = decided(shares, truth, single=codings.single, seed=0)
    # One coding has nothing to differ from, which is no sign of being right.
    compared = np.bincount(codings.document, minlength=ballots.documents) > 1
    unknown = Estimate(np.full(ballots.judges, np.nan), np.full(ballots.judges, np.nan))
    return replace(
        merge,
        model="votes",
        expected_errors=np.where(compared, merge.expected_errors(), np.nan).copy,
        predict=lambda _, candidate: merge.probability[candidate],
        judges={"hit_rate": unknown, "false_rate": unknown}.copy,
        warnings=(
            f"{why}, so the judges' rates cannot be estimated. The merged answer is what they"
            " chose, and its probability is only the share of their codings.",
        ),
    )


def unsettled(steps: int) -> str:
    """The warning for a fit that did not converge."""
    return (
        f"The fit was still moving after {steps:,} steps, so the codings say little about some of"
        " the judges' rates. More judges a document, or --learn, would help."
    )


def _indicators(probability: Floats) -> Estimate:
    def ends(level: float) -> tuple[Floats, Floats]:
        low, high = probability >= (1 + level) / 2, probability > (1 - level) / 2
        return low.astype(np.float64), high.astype(np.float64)

    return Estimate(probability, probability * (1 - probability), ends=ends)


def _draws(posterior: Posterior, seed: int, document: int, *, single: bool) -> Floats:
    """A draw of an unlisted label has no 1."""
    chance = posterior.probability[
        slice(*posterior.document.searchsorted([document, document + 1]))
    ]
    uniform = np.random.default_rng([seed, document]).random((DRAWS, 1 if single else len(chance)))
    below = np.cumsum(chance) - chance if single else 0.0
    return np.asarray(1.0 * ((below <= uniform) & (uniform < below + chance)))
