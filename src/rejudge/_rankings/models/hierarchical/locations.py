"""The items' locations: a standard normal prior in each question's own unit, times the sites.

A *site* is the Gaussian by which one cell speaks of one location.
"""

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._rankings.models.hierarchical.families import Families
from rejudge._rankings.models.hierarchical.layout import Layout
from rejudge._stats.sums import totals


class Locations:
    """`mean` and `precision` are by slot; the sites are by entry."""

    def __init__(self, layout: Layout, families: Families) -> None:
        self._slot, self._question = layout.entry_slot, layout.slot_question
        judge = np.repeat(layout.cell_judge, np.diff(layout.cells.entry_start))
        # The entries of judges in a family, and the number that each shares with its relatives'.
        self._related = np.flatnonzero(families.correlation[judge] > 0)
        judge = judge[self._related]
        keys = families.family[judge] * len(self._question) + self._slot[self._related]
        _, self._kin, count = np.unique(keys, return_inverse=True, return_counts=True)
        self._weight = 1 / (1 + (count[self._kin] - 1) * families.correlation[judge])
        self._first, self._sizes = layout.slot_start[:-1], np.diff(layout.slot_start)
        self.site_precision, self.site_shift = np.zeros((2, len(self._slot)))
        self.mean, self.precision = np.zeros(len(self._question)), np.ones(len(self._question))

    def without_own_site(self) -> tuple[Floats, Floats]:
        """By entry: the mean and variance of its location, from judges outside its family."""
        variance = 1 / (self.precision[self._slot] - self._with_kin(self.site_precision))
        shift = (self.mean * self.precision)[self._slot] - self._with_kin(self.site_shift)
        return shift * variance, variance

    def absorb(self, precision: Floats, shift: Floats, *, step: float) -> None:
        """Move the sites part of the way to new ones. A family's share their weight."""
        for sites, new in ((self.site_precision, precision), (self.site_shift, shift)):
            change = new - sites
            change[self._related] -= (1 - self._weight) * new[self._related]
            sites += step * change
        self.precision = 1 + totals(self.site_precision, self._slot, len(self.mean))
        self.mean = totals(self.site_shift, self._slot, len(self.mean)) / self.precision

    def transform(self, factor: Floats) -> None:
        """Centre each question and multiply it by its factor.

        Rankings cannot see either change, so messages alone would take very long to make it.
        """
        determined = 1 - 1 / self.precision
        centre = self._total(self.mean) / np.maximum(self._total(determined), 1e-12)
        centre, factor = centre[self._question], factor[self._question]
        shift = (self.mean - centre * determined) * self.precision / factor
        inverse = (1 / factor)[self._slot]
        self.site_shift -= centre[self._slot] * self.site_precision
        self.site_shift *= inverse
        self.site_precision *= inverse * inverse
        self.precision = 1 + (self.precision - 1) / factor**2
        self.mean = shift / self.precision

    def spread_evidence(self) -> tuple[Floats, Floats]:
        """By question: the evidence's slope and information in the log of the prior's width."""
        squares = self._total(self.mean**2)
        determined = self._total(1 - 1 / self.precision)
        return squares - determined, squares + determined

    def changes_since(self, before: Floats) -> Floats:
        """By question: the mean square change of its locations, in standard errors.

        A change of scale moves no item past another, and is left out.
        """
        mean, precision, total = self.mean, self.precision, self._total
        stretch = total(precision * mean * before) / np.maximum(total(precision * before**2), 1e-12)
        return total(precision * (mean - stretch[self._question] * before) ** 2) / self._sizes

    def spread(self, unit: Floats) -> float:
        """The standard deviation of the items within a question, given each question's unit."""
        freedom = self._sizes - 1
        squares = (
            self._total(self.mean**2) + self._total(1 / self.precision) * freedom / self._sizes
        )
        return float(np.sqrt(squares @ unit**2 / freedom.sum())) if freedom.any() else 1.0

    def _total(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._first)

    def _with_kin(self, sites: Floats) -> Floats:
        if len(self._related):
            sites = sites.copy()
            sites[self._related] = np.bincount(self._kin, sites[self._related])[self._kin]
        return sites
