"""The units whose truth is known, and whether they can pass for a random sample."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.chances import sample_weights
from rejudge._runtime.errors import counted
from rejudge._stats.sums import means

FEWEST_VERIFIED = 10
# So little is left to speak for that the truth is better than the judges, however it was chosen.
_NEARLY_ALL = 0.9
# A bound on the chance of refusing a sample that is random. It is loose by a factor of about ten.
_FALSE_ALARM = 0.01
# For measuring accuracy, a sample this many standard deviations from the whole will do. It moves an
# error rate of a fifth by at most 0.04, and by that much only if the feature foretells every error.
_NEGLIGIBLE = 0.1
_TILTS = np.geomspace(0.25, 4, 17)
_MOST_CELLS, _FEWEST_ROWS = 1_000_000, 2_000


def influence_rows(units: int, values: int) -> Ints:
    """By unit: its row in a matrix of influence.

    Each has its own, unless the matrix would be very large. Units are then dealt at random into
    thousands of rows, whose sums are as independent as they are, and give the same variance.
    """
    rows = max(_MOST_CELLS // max(values, 1), _FEWEST_ROWS)
    return np.arange(units) if units <= rows else np.random.default_rng(0).permutation(units) % rows


@dataclass(frozen=True, eq=False)
class VerifiedSample:
    """Which of the independent units, such as prompts or documents, were verified.

    known: by unit.
    sampled: by unit: its chance of being drawn, which need be known only where it was.
    values: how many values are to be estimated.
    """

    known: Bools
    sampled: Floats | None
    values: int

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.known))

    @cached_property
    def weight(self) -> Floats:
        """By unit: 0 unless verified, and else the inverse of its chance, scaled to average 1."""
        return sample_weights(self.sampled, self.known)

    @property
    def is_even(self) -> bool:
        """Whether every verified unit had the same chance."""
        return bool(np.ptp(self.weight[self.known]) < 1e-9)

    @cached_property
    def row(self) -> Ints:
        """By unit: its row in a matrix of influence. The verified come first."""
        row = np.empty(len(self.known), dtype=np.int64)
        row[self.known] = influence_rows(self.count, self.values)
        row[~self.known] = self.rows + influence_rows(len(row) - self.count, self.values)
        return row

    @cached_property
    def rows(self) -> int:
        """The number of rows that hold verified units."""
        return int(influence_rows(self.count, self.values).max(initial=-1)) + 1

    def objection(self, features: Iterable[tuple[str, Floats]], noun: str) -> str | None:
        """Why this sample cannot correct anything, as a warning; or None if it can."""
        if self.count < FEWEST_VERIFIED:
            return (
                f"Nothing is corrected by the truth: that takes at least {FEWEST_VERIFIED} verified"
                f" {noun}s, drawn at random, and it has {self.count}."
            )
        return self.not_random(features, noun, negligible=0.0)

    def not_random(
        self, features: Iterable[tuple[str, Floats]], noun: str, negligible: float = _NEGLIGIBLE
    ) -> str | None:
        """A warning, if it plainly cannot speak for the rest.

        Each feature is a phrase and a number for every unit, known without the truth. A random
        sample has about the same mean of each as the whole. A `negligible` gap is passed over.
        """
        if not 0 < self.count < _NEARLY_ALL * len(self.known):
            return None
        tails = [
            (self._log_tail(values) if self.gap(values) > negligible else 0.0, phrase)
            for phrase, values in features
        ]
        if not tails or min(tails)[0] > np.log(_FALSE_ALARM / (2 * len(tails))):
            return None
        return (
            f"The {counted(self.count, f'verified {noun}')} are no random sample: they differ from"
            f" the rest in {min(tails)[1]}. So nothing is corrected by them, and what they show may"
            f" not hold for the rest. Verify a random sample, or give each {noun}'s chance of being"
            " drawn in a column `sampled`."
        )

    def gap(self, values: Floats) -> float:
        """How far the sample's mean lies from that of all units, in standard deviations."""
        centred = _centred(values)
        return float(abs(np.average(centred, weights=self.weight)) / (centred.std() or 1.0))

    def _log_tail(self, values: Floats) -> float:
        """Chernoff's bound on the chance of a mean so far out, which suits rare features too."""
        centred = _centred(values)
        if np.ptp(centred) < 1e-9:
            return 0.0
        if not self.is_even:
            return self._log_weighted_tail(centred)
        # The unverified are a sample too, and the smaller of the two gives the tighter bound.
        drawn = centred[self.known if 2 * self.count <= len(centred) else ~self.known]
        tilt = drawn.mean() / centred.var()
        if drawn.sum() * tilt < 4:
            return 0.0
        bounds = (
            len(drawn) * (logsumexp(step * centred) - np.log(len(centred))) - step * drawn.sum()
            for step in tilt * _TILTS
        )
        return float(min(bounds))

    def _log_weighted_tail(self, centred: Floats) -> float:
        """Bernstein's bound. The others' chances are unknown, so their spread is the sample's."""
        weight = self.weight[self.known]
        terms = weight * centred[self.known]
        variance = max(terms @ terms, weight @ weight * centred.var())
        largest = max(np.abs(terms).max(), np.abs(centred).max())
        total = abs(terms.sum())
        return float(-(total**2) / (2 * (variance + largest * total / 3)))


def effective_weights(weight: Floats) -> Floats:
    """Sampling weights for a likelihood: they add up to Kish's effective size, not to the count."""
    scaled: Floats = weight * weight.sum() / ((weight**2).sum() or 1.0)
    return scaled


def stabilised(weight: Floats, predictor: Floats) -> Floats:
    """Sampling weights over their mean among units with about the same `predictor`.

    A regression is not biased by a sample that was drawn by its predictors, so weighting for that
    would only add noise. What is left is the part of the chances that they do not explain.
    """
    drawn = np.flatnonzero(weight)
    drawn = drawn[np.argsort(predictor[drawn], kind="stable")]
    # Equal values share a band, and there are about as many bands as units in each.
    place = np.searchsorted(predictor[drawn], predictor[drawn])
    band = (place / np.sqrt(max(len(drawn), 1))).astype(np.int64)
    own = np.zeros(len(weight))
    own[drawn] = weight[drawn] / means(weight[drawn], band, len(drawn))[band]
    return own


def _centred(values: Floats) -> Floats:
    known = np.isfinite(values)
    return np.where(known, values - values[known].sum() / max(known.sum(), 1), 0.0)
