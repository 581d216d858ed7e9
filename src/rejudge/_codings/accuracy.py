"""Hit rates and false rates by judge, document and code (King's equations 1 to 4).

The hit rate (his p3) is the share of true codes that were chosen, and the false rate (his p2) the
share of the codebook's other codes that were. Each true code counts once for each judge.
"""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from scipy.special import ndtri

from rejudge._codings.intervals import (
    Estimate,
    Ratio,
    crossed_variation,
    judge_variation,
    proportion,
    ratio,
    ratio_of_sums,
    totals,
)
from rejudge._codings.models.rules import merge_by_rule
from rejudge._codings.tally import Panel, is_true
from rejudge._data.arrays import Floats, Ints, take_groups
from rejudge._data.codings import CodeTruth

_FEWEST_TO_VERIFY = 30
VERIFIED_MARGIN = 0.05


@dataclass(frozen=True, eq=False)
class Marking:
    """A panel's codings, marked against a reference answer."""

    panel: Panel
    right: Floats  # by cell: 1 for a true code, or the share of a tie
    true: Floats  # by document: its number of true codes
    codes: int

    def by_judge(self, *, level: float) -> dict[str, Estimate]:
        """With each judge's documents as the sample."""
        codings = self.panel.codings
        return self._grouped(codings.judge, len(codings.judges), level)

    def by_document(self, *, level: float) -> dict[str, Estimate]:
        """With each document's judges as the sample."""
        codings = self.panel.codings
        return self._grouped(codings.document, len(codings.documents), level)

    def overall(self, *, level: float) -> dict[str, Estimate]:
        """With documents and judges as the sample."""
        document, judge = self.panel.codings.document, self.panel.codings.judge
        return {
            name: proportion(
                ratio(totals(part, document), totals(whole, document)),
                level=level,
                event=_judges_per_document(self.panel),
                judges=crossed_variation(part, whole, document, judge),
            )
            for name, (part, whole) in self._sums().items()
        }

    def _sums(self) -> dict[str, tuple[Floats, Floats]]:
        hits, true = self.panel.by_coding(self.right), self.true[self.panel.codings.document]
        return {
            "hit_rate": (hits, true),
            "false_rate": (self.panel.sizes - hits, self.codes - true),
        }

    def _grouped(self, group: Ints, groups: int, level: float) -> dict[str, Estimate]:
        return {
            name: proportion(ratio(part, whole, group, groups), level=level)
            for name, (part, whole) in self._sums().items()
        }


def against_truth(panel: Panel, truth: CodeTruth) -> Marking:
    """For the documents whose truth is known."""
    panel = panel.only(truth.known)
    right = is_true(truth, panel.tally.document, panel.tally.code).astype(np.float64)
    return Marking(panel, right, np.diff(truth.start).astype(np.float64), len(truth.codes))


def against_majority(panel: Panel) -> Marking:
    """The majority stands in for the truth, and codes that tie share the credit."""
    merge, count = merge_by_rule(panel, "majority"), len(panel.codings.documents)
    if panel.codings.single:
        right = merge.selected / totals(merge.selected, merge.document, count)[merge.document]
    else:
        right = merge.selected + 0.5 * merge.tied
    return Marking(panel, right, totals(right, merge.document, count), len(panel.codings.codes))


def rates_by_code(marking: Marking, truth: CodeTruth, *, level: float) -> dict[str, Estimate]:
    """For each of the truth's codes, with documents and judges as the sample."""
    panel, codings = marking.panel, marking.panel.codings
    units = (codings.document, codings.judge, np.arange(len(codings.judge), dtype=np.int32))
    hit, false = zip(*(_code_ratios(marking, truth, unit) for unit in units), strict=True)
    event = _judges_per_document(panel)
    return {
        name: proportion(samples[0], level=level, event=event, judges=judge_variation(*samples))
        for name, samples in (("hit_rate", hit), ("false_rate", false))
    }


def documents_to_verify(codes_per_document: float, documents: int, *, level: float) -> int:
    """Enough to hold the true codes that put any hit rate within `VERIFIED_MARGIN`."""
    true_codes = (ndtri((1 + level) / 2) / (2 * VERIFIED_MARGIN)) ** 2
    needed = true_codes / max(codes_per_document, 1 / documents)
    return min(documents, max(_FEWEST_TO_VERIFY, 10 * ceil(needed / 10)))


def _code_ratios(marking: Marking, truth: CodeTruth, unit: Ints) -> tuple[Ratio, Ratio]:
    """Both rates by code, with the codings summed into these units."""
    from scipy.sparse import csr_array

    panel, load = marking.panel, np.bincount(unit).astype(np.float64)

    def counts(units: Ints, codes: Ints) -> Any:
        ones = np.ones(len(codes))
        return csr_array((ones, (units, codes)), shape=(len(load), marking.codes))

    def summed(matrix: Any) -> Floats:
        return totals(matrix.data, matrix.indices, marking.codes)

    start, rows = take_groups(truth.start, panel.codings.document)
    true = counts(np.repeat(unit, np.diff(start)), truth.code[rows])
    right, row_unit = marking.right[panel.tally.cell] > 0, np.repeat(unit, panel.sizes)
    hits, false = (counts(row_unit[kind], panel.codings.code[kind]) for kind in (right, ~right))
    hit_ratio = ratio_of_sums(*map(summed, (hits, true, hits * hits, hits * true, true * true)))
    # A unit could falsely choose a code in as many codings as it has, less those where it is true.
    false_ratio = ratio_of_sums(
        summed(false),
        load.sum() - summed(true),
        summed(false * false),
        load @ false - summed(false * true),
        (load**2).sum() - 2 * (load @ true) + summed(true * true),
    )
    return hit_ratio, false_ratio


def _judges_per_document(panel: Panel) -> float:
    return len(panel.codings.judge) / max(1, int(np.count_nonzero(panel.tally.judges)))
