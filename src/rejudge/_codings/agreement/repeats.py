"""Judges' agreement with their own repeats."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from rejudge._codings.agreement.chance import both_and_either, pairs, pairs_per_document
from rejudge._codings.agreement.sets import as_labels
from rejudge._codings.intervals import Estimate, proportion, ratio, totals
from rejudge._codings.tally import Panel
from rejudge._data.arrays import Floats, Ints, owners, run_starts
from rejudge._data.codings import CodingArrays


@dataclass(frozen=True, eq=False)
class Repeats:
    """A *case* is a document that one judge coded more than once.

    In `panel`, each case stands as a document, and its codings as the judges.
    """

    panel: Panel
    document: Ints  # by case
    judge: Ints

    def overall(self, *, level: float) -> dict[str, Estimate]:
        """With documents as the sample, however many judges repeated one."""
        return {
            name: self._estimate(totals(part, self.document), totals(whole, self.document), level)
            for name, (part, whole) in self._sums.items()
        }

    def by_judge(self, *, level: float) -> dict[str, Estimate]:
        """For every judge."""
        judges = len(self.panel.codings.judges)
        return {
            name: self._estimate(part, whole, level, self.judge, judges)
            for name, (part, whole) in self._sums.items()
        }

    def by_code(self, *, level: float) -> Estimate:
        """The consistency of repeats on each code."""
        tally, codes = self.panel.tally, max(1, len(self.panel.codings.codes))
        key = self.document[tally.document] * np.int64(codes) + tally.code
        distinct, place = np.unique(key, return_inverse=True)
        both, either = (totals(values, place, 0) for values in both_and_either(tally))
        return self._estimate(both, either, level, distinct % codes, len(self.panel.codings.codes))

    @cached_property
    def _sums(self) -> dict[str, tuple[Floats, Floats]]:
        tally, labels, cases = self.panel.tally, as_labels(self.panel).panel.tally, len(self.judge)
        both, either = (totals(values, tally.document, cases) for values in both_and_either(tally))
        same = totals(pairs(labels.votes), labels.document, cases)
        return {"self_consistency": (both, either), "self_raw": (same, pairs(tally.judges))}

    def _estimate(
        self, part: Floats, whole: Floats, level: float, group: Ints | None = None, groups: int = 1
    ) -> Estimate:
        event = pairs_per_document(self.panel.tally)
        return proportion(ratio(part, whole, group, groups), level=level, event=event)


def find_repeats(codings: CodingArrays) -> Repeats:
    """Reviews are left out: a review is no second look at the same task."""
    again = (codings.repeat > 0) & ~codings.is_review()
    keep = again.copy()
    keep[:-1] |= again[1:]
    kept = codings.take(keep)
    start = run_starts(kept.document, kept.judge) if keep.any() else np.zeros(1, dtype=np.int64)
    cases = replace(
        kept, documents=pl.int_range(len(start) - 1, eager=True), document=owners(start)
    )
    return Repeats(Panel(cases), kept.document[start[:-1]], kept.judge[start[:-1]])
