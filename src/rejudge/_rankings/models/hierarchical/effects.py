"""Normal random effects of judges, fitted by Fisher scoring with an empirical Bayes variance."""

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._rankings.models.hierarchical.priors import GUESS_COUNT, LARGEST_SPREAD, Prior

_LONGEST_STEP = 0.5
# The spread is cheap to move, so within a step it moves until it changes by less than this share.
_SPREAD_SETTLED, _MOST_SPREAD_STEPS = 0.05, 4


class RandomEffects:
    """`value[judge] ~ Normal(design[judge] @ coefficients, spread**2)`.

    `count` is how much each judge counts as a sample of judges: less than 1 in a family.
    """

    def __init__(self, prior: Prior, count: Floats) -> None:
        self._prior, self.count = prior, count
        self.coefficients, self.covariance = np.array(prior.mean), np.diag(prior.sd) ** 2
        self.spread = prior.spread
        self.design = np.zeros((len(count), len(prior.mean)), order="F")
        self.design[:, 0] = 1
        self.value = self.design @ self.coefficients
        self.information = np.zeros(len(count))
        self._move, self._turns = np.zeros((2, len(count)))

    def step(
        self, score: Floats, information: Floats, bound: Floats | float = 0.0, *, learn_spread: bool
    ) -> float:
        """Move towards the posterior mode. Gives the typical move, in standard errors.

        `bound` is the curvature of a penalty in the score, which is no information.
        """
        self.information, information = information, information + bound
        shift = score + information * self.value
        for _ in range(_MOST_SPREAD_STEPS):
            spread, (mode, kept) = self.spread, self._mode(shift, information, learn_spread)
            if abs(self.spread - spread) <= _SPREAD_SETTLED * spread:
                break
        move = np.clip(mode - self.value, -_LONGEST_STEP, _LONGEST_STEP)
        # Kesten's rule: a judge's steps shorten each time that they turn back. The sites answer a
        # step only some rounds later, so steps that grew again would swing for ever.
        self._turns += move * self._move < 0
        self.value, self._move = self.value + move / (1 + self._turns), move
        return float(np.sqrt(np.mean(move**2 / kept)) / spread)

    def _mode(self, shift: Floats, information: Floats, learn: bool) -> tuple[Floats, Floats]:
        """Under Gaussian likelihoods: the modes, and the share of the prior variance that is left.

        Sets the coefficients, and with `learn` moves the spread.
        """
        design, variance = self.design, self.spread**2
        kept = 1 / (1 + information * variance)
        shift, precision = shift * kept, information * kept
        prior_precision = np.array(self._prior.sd) ** -2.0
        weighted = design.T * self.count
        self.covariance = np.linalg.inv(np.diag(prior_precision) + weighted * precision @ design)
        self.coefficients = self.covariance @ (
            prior_precision * self._prior.mean + weighted @ shift
        )
        expected = design @ self.coefficients
        departure = variance * (shift - precision * expected)
        if learn:
            determined = variance * precision * (1 - precision * self._expected_variance())
            squares = float(self.count @ departure**2)
            self.spread = updated_spread(
                squares, float(self.count @ determined), self._prior.spread
            )
        return expected + departure, kept

    def variance(self, information: Floats | None = None) -> Floats:
        """By judge: the posterior variance, with their own information or with this."""
        own = self.information if information is None else information
        kept = 1 / (1 + own * self.spread**2)
        variance: Floats = self.spread**2 * kept + kept**2 * self._expected_variance()
        return variance

    def _expected_variance(self) -> Floats:
        columns = self.design.T
        variance: Floats = (self.covariance @ columns * columns).sum(axis=0)
        return variance


def updated_spread(squares: float, determined: float, guess: float) -> float:
    """MacKay's update: the squared effects, over the number of them that the data determine."""
    variance = (squares + GUESS_COUNT * guess**2) / (max(determined, 0.0) + GUESS_COUNT)
    return min(float(np.sqrt(variance)), LARGEST_SPREAD)
