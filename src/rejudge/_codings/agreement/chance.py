"""Measures built from the yes-or-no decision on each code.

Each chance-corrected measure is one less a ratio: disagreement observed over disagreement expected.
The expected disagreement is linearised into a term for each document, so that the ratio's variance
allows for its having been estimated. Documents without a code all have the same term, and are
summed in closed form, so that cost follows the codes selected.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rejudge._codings.tally import Panel, Tally
from rejudge._data.arrays import Floats, Ints
from rejudge._stats.estimate import Estimate
from rejudge._stats.ratios import (
    against_chance,
    ratio,
)
from rejudge._stats.sums import totals


@dataclass(frozen=True, eq=False)
class Disagreement:
    """A document's expected disagreement on a code is `base` times `weight`, plus `excess`."""

    tally: Tally
    observed: Floats  # by cell
    excess: Floats  # by cell
    base: Floats  # by code
    weight: Floats  # by document
    most: Floats  # by code: the most that `observed` could add up to

    def by_code(self) -> Estimate:
        """Observed over expected disagreement on each code."""
        code, codes = self.tally.code, len(self.base)
        weight = self.weight[self.tally.document]
        unlisted = (
            self.base * (self.weight.sum() - totals(weight, code, codes)),
            self.base**2 * ((self.weight**2).sum() - totals(weight**2, code, codes)),
        )
        expected = self.base[code] * weight + self.excess
        sample = ratio(self.observed, expected, code, codes, unlisted=unlisted)
        return against_chance(sample, most=self.most, event=self._event())

    def pooled(self, *, event: float = 1.0) -> Estimate:
        """The same over all codes. `event` is the number of codes that one slip changes."""
        document, count = self.tally.document, len(self.weight)
        expected = self.base.sum() * self.weight + totals(self.excess, document, count)
        sample = ratio(totals(self.observed, document, count), expected)
        return against_chance(sample, most=self.most.sum(), event=event * self._event())

    def _event(self) -> float:
        return float(self.weight.sum() / max(1, np.count_nonzero(self.weight)))


@dataclass(frozen=True, eq=False)
class Decisions:
    """The terms of each measure, for a panel in which no document has just one judge."""

    panel: Panel

    @cached_property
    def documents(self) -> int:
        """The number of documents with judges."""
        return int(np.count_nonzero(self.panel.tally.judges))

    @cached_property
    def judges(self) -> int:
        """The number of judges who took part."""
        return int(np.count_nonzero(np.bincount(self.panel.codings.judge)))

    @cached_property
    def uses(self) -> Ints:
        """By code: the number of codings that hold it."""
        return np.bincount(self.panel.codings.code, minlength=len(self.panel.codings.codes))

    @cached_property
    def fleiss(self) -> Disagreement:
        """Chance is two judges who both use each code at its overall rate."""
        return self._shared_rate((self.panel.tally.judges > 0).astype(np.float64))

    def krippendorff(self) -> Disagreement:
        """As Fleiss's, but each coding counts once, and chance never pairs one with itself."""
        terms = self._shared_rate(self.panel.tally.judges.astype(np.float64))
        count = len(self.panel.codings.judge)
        factor = count / max(1, count - 1)
        return replace(terms, excess=terms.excess * factor, base=terms.base * factor)

    def raw(self, *, labels: bool = False) -> Disagreement:
        """No allowance for chance. With `labels`, each coding is one of the codes."""
        terms = self.fleiss
        base = np.full(len(terms.base), 2 / max(1, len(terms.base)) if labels else 1.0)
        return replace(terms, excess=0 * terms.excess, base=base, most=base * self.documents)

    def gwet(self, *, labels: bool = False) -> Disagreement:
        """Chance agreement is Fleiss's chance disagreement, over the categories less one."""
        raw, terms = self.raw(labels=labels), self.fleiss
        others = max(1, len(terms.base) - 1) if labels else 1
        return replace(raw, excess=-terms.excess / others, base=raw.base - terms.base / others)

    def cohen(self) -> Disagreement:
        """For two judges of every document: chance is each using a code at their own rate."""
        terms, (choosers, squares) = self.fleiss, self._own_rates
        rate = self.uses / (2 * self.documents)
        excess = terms.tally.votes * (1 - 4 * rate[terms.tally.code]) + 2 * choosers
        return replace(terms, excess=excess, base=4 * rate**2 - squares)

    def hansen(self) -> Disagreement:
        """The index of inconsistency (equation 8): chance is the sum of two judges' variances.

        Where judges saw different documents their own rates are not comparable, and they share one.
        """
        terms = self.fleiss
        if not 0 < len(self.panel.codings.judge) == self.judges * self.documents:
            return terms
        choosers, squares = self._own_rates
        excess = 2 / self.judges * (terms.tally.votes - 2 * choosers)
        return replace(terms, excess=excess, base=2 / self.judges * squares)

    def _shared_rate(self, weight: Floats) -> Disagreement:
        tally, total = self.panel.tally, weight.sum()
        cell_weight = weight[tally.document]
        chosen = cell_weight * tally.share()
        rate = totals(chosen, tally.code, len(self.uses)) / max(total, 1)
        return Disagreement(
            tally,
            observed=2 * chosen * (tally.voters - tally.votes) / (tally.voters - 1),
            excess=2 * (1 - 2 * rate[tally.code]) * chosen,
            base=2 * rate**2,
            weight=weight,
            most=2 * total * np.minimum(rate, 1 - rate),
        )

    @cached_property
    def _own_rates(self) -> tuple[Floats, Floats]:
        """Judges' own rates of using a code: summed by cell over its choosers, squared by code."""
        codings, tally = self.panel.codings, self.panel.tally
        key = self.panel.row_judge * np.int64(len(self.uses)) + codings.code
        distinct, count = np.unique(key, return_counts=True)
        rate = count[np.searchsorted(distinct, key)] / self.documents
        return (
            totals(rate, tally.cell, len(tally.code)),
            totals(rate, codings.code, len(self.uses)) / self.documents,
        )


def pairs(count: Floats | Ints) -> Floats:
    """The number of pairs among this many."""
    return count * (count - 1.0) / 2


def both_and_either(tally: Tally) -> tuple[Floats, Floats]:
    """By cell: the pairs of codings in which both hold the code, and in which either does.

    Their ratio is the coefficient of consistency (equations 5 to 7).
    """
    return pairs(tally.votes), pairs(tally.voters) - pairs(tally.voters - tally.votes)


def pairs_per_document(tally: Tally) -> float:
    """What one code on which a document's codings all agree adds to `both_and_either`."""
    return float(pairs(tally.judges).sum() / max(1, np.count_nonzero(tally.judges > 1)))
