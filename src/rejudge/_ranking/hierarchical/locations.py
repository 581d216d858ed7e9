"""The items' locations: a standard normal prior in each question's own unit, times the sites.

A *site* is the Gaussian by which one cell speaks of one location.
"""

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._ranking.hierarchical.layout import Layout


class Locations:
    """`mean` and `precision` are by slot; the sites are by entry."""

    def __init__(self, layout: Layout) -> None:
        self._slot, self._question = layout.entry_slot, layout.slot_question
        self._first = layout.slot_start[:-1]
        self.site_precision, self.site_shift = np.zeros((2, len(self._slot)))
        self.mean, self.precision = np.zeros(len(self._question)), np.ones(len(self._question))

    def without_own_site(self) -> tuple[Floats, Floats]:
        """By entry: the mean and variance of its location according to all other cells."""
        variance = 1 / (self.precision[self._slot] - self.site_precision)
        return ((self.mean * self.precision)[self._slot] - self.site_shift) * variance, variance

    def absorb(self, precision: Floats, shift: Floats, step: float) -> None:
        """Move the sites part of the way to new ones."""
        self.site_precision += step * (precision - self.site_precision)
        self.site_shift += step * (shift - self.site_shift)
        self.precision = 1 + np.bincount(self._slot, self.site_precision, len(self.mean))
        self.mean = np.bincount(self._slot, self.site_shift, len(self.mean)) / self.precision

    def transform(self, factor: Floats) -> None:
        """Centre each question and multiply it by its factor.

        Rankings cannot see either change, so messages alone would take very long to make it.
        """
        determined = 1 - 1 / self.precision
        centre = self.by_question(self.mean) / np.maximum(self.by_question(determined), 1e-12)
        centre, factor = centre[self._question], factor[self._question]
        shift = (self.mean - centre * determined) * self.precision / factor
        inverse = (1 / factor)[self._slot]
        self.site_shift -= centre[self._slot] * self.site_precision
        self.site_shift *= inverse
        self.site_precision *= inverse * inverse
        self.precision = 1 + (self.precision - 1) / factor**2
        self.mean = shift / self.precision

    def spread_evidence(self) -> tuple[Floats, Floats]:
        """By question: the slope and information of the evidence in the log of the prior's width."""
        squares = self.by_question(self.mean**2)
        determined = self.by_question(1 - 1 / self.precision)
        return squares - determined, squares + determined

    def by_question(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._first)
