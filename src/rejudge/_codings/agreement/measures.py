"""Every measure of agreement for one set of codings, sharing the counting between them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from rejudge._codings.agreement.chance import (
    Decisions,
    Disagreement,
    both_and_either,
    pairs,
    pairs_per_document,
)
from rejudge._codings.agreement.sets import Labels, as_labels, set_alphas
from rejudge._codings.tally import Panel
from rejudge._data.arrays import Bools, Floats, Ints, owners, run_starts
from rejudge._data.codings import CodingArrays
from rejudge._stats.agreement import ScaleAgreement
from rejudge._stats.estimate import Estimate
from rejudge._stats.ratios import (
    Ratio,
    complement,
    proportion,
    ratio,
)
from rejudge._stats.sums import divide, totals


@dataclass(frozen=True, eq=False)
class LabelScale:
    """Where each label stands. Only `interval` positions have meaningful differences."""

    position: Floats
    interval: bool
    numeric: bool  # the labels are numbers


@dataclass(frozen=True, eq=False)
class RepeatedCodings:
    """A *case* is a document that one judge coded more than once.

    In `panel`, each case stands as a document, and its codings as the judges.
    """

    panel: Panel
    document: Ints  # by case
    judge: Ints

    def overall(self) -> dict[str, Estimate]:
        """With documents as the sample, however many judges repeated one."""
        return {
            name: self._estimate(totals(part, self.document), totals(whole, self.document))
            for name, (part, whole) in self._sums.items()
        }

    def by_judge(self) -> dict[str, Estimate]:
        """For every judge."""
        judges = len(self.panel.codings.judges)
        return {
            name: self._estimate(part, whole, self.judge, judges)
            for name, (part, whole) in self._sums.items()
        }

    def by_code(self) -> Estimate:
        """The consistency of repeats on each code."""
        tally, codes = self.panel.tally, max(1, len(self.panel.codings.codes))
        key = self.document[tally.document] * np.int64(codes) + tally.code
        distinct, place = np.unique(key, return_inverse=True)
        both, either = (totals(values, place, 0) for values in both_and_either(tally))
        return self._estimate(both, either, distinct % codes, len(self.panel.codings.codes))

    @cached_property
    def _sums(self) -> dict[str, tuple[Floats, Floats]]:
        tally, labels, cases = self.panel.tally, as_labels(self.panel).panel.tally, len(self.judge)
        both, either = (totals(values, tally.document, cases) for values in both_and_either(tally))
        same = totals(pairs(labels.votes), labels.document, cases)
        return {"self_consistency": (both, either), "self_raw": (same, pairs(tally.judges))}

    def _estimate(
        self, part: Floats, whole: Floats, group: Ints | None = None, groups: int = 1
    ) -> Estimate:
        event = pairs_per_document(self.panel.tally)
        return proportion(ratio(part, whole, group, groups), event=event)


def find_repeats(codings: CodingArrays) -> RepeatedCodings:
    """Reviews are left out: a review is no second look at the same task."""
    again = (codings.repeat > 0) & ~codings.is_review()
    keep = again.copy()
    keep[:-1] |= again[1:]
    kept = codings.take(keep)
    start = run_starts(kept.document, kept.judge) if keep.any() else np.zeros(1, dtype=np.int64)
    cases = replace(
        kept, documents=pl.int_range(len(start) - 1, eager=True), document=owners(start)
    )
    return RepeatedCodings(Panel(cases), kept.document[start[:-1]], kept.judge[start[:-1]])


@dataclass(frozen=True, eq=False)
class Agreement:
    """`first` is the panel of the `codings`' first looks; only those are compared across judges."""

    codings: CodingArrays
    first: Panel

    @cached_property
    def panel(self) -> Panel:
        """The documents that two or more judges coded."""
        return self.first.only(self.first.tally.judges > 1)

    @cached_property
    def decisions(self) -> Decisions:
        """The panel, code by code."""
        return Decisions(self.panel)

    @cached_property
    def labels(self) -> Labels:
        """The panel, with each whole set as a label."""
        return as_labels(self.panel)

    @cached_property
    def repeats(self) -> RepeatedCodings:
        """The documents that a judge coded more than once."""
        return find_repeats(self.codings)

    @cached_property
    def varied(self) -> Bools:
        """By code: whether some codings hold it and some do not."""
        uses = self.decisions.uses
        return (uses > 0) & (uses < len(self.panel.codings.judge))

    @property
    def cohen(self) -> bool:
        """Whether the same two judges coded every document, which makes kappa Cohen's."""
        return self.decisions.judges == 2 and self.panel is self.first

    def consistency_by_code(self) -> Ratio:
        """Equation 6, over all pairs of judges."""
        tally = self.panel.tally
        return ratio(*both_and_either(tally), tally.code, len(self.codings.codes))

    def by_code(self) -> dict[str, Estimate]:
        """Each measure of the yes-or-no decision on each code."""
        decisions = self.decisions

        def corrected(terms: Disagreement) -> Estimate:
            return terms.by_code().where(self.varied)

        event = pairs_per_document(self.panel.tally)
        measures = {
            "raw": complement(decisions.raw().by_code()),
            "consistency": proportion(self.consistency_by_code(), event=event),
            "inconsistency_index": corrected(decisions.hansen()),
            "kappa": complement(corrected(self._kappa(decisions))),
            "ac1": complement(corrected(decisions.gwet())),
            "alpha": complement(corrected(decisions.krippendorff())),
        }
        if len(self.repeats.judge):
            measures["self_consistency"] = self.repeats.by_code()
        return measures

    def overall(self, *, scale: LabelScale | None, seed: int) -> dict[str, Estimate]:
        """Raw agreement, kappa, AC1 and alpha compare whole sets; the rest pool the codes."""
        single, varied = self.codings.single, bool(self.varied.any())
        labels = self.decisions if single else Decisions(self.labels.panel)
        slip = 2.0 if single else 1.0

        def corrected(terms: Disagreement, event: float = 2.0) -> Estimate:
            return terms.pooled(event=event).where(varied)

        both, either = self._document_overlap()
        event = pairs_per_document(self.panel.tally)
        measures = {
            "raw": complement(labels.raw(labels=True).pooled(event=2.0)),
            "consistency": proportion(ratio(both, either), event=event),
            "inconsistency_index": corrected(self.decisions.hansen(), slip),
            "kappa": complement(corrected(self._kappa(labels))),
            "ac1": complement(corrected(labels.gwet(labels=True))),
            "alpha": complement(corrected(labels.krippendorff())),
        }
        if single:
            measures["alpha_masi"] = measures["alpha_jaccard"] = measures["alpha"]
        else:
            masi, jaccard = set_alphas(self.labels, seed=seed)
            measures["alpha_masi"] = masi.where(varied)
            measures["alpha_jaccard"] = jaccard.where(varied)
            measures["alpha_pooled"] = complement(corrected(self.decisions.krippendorff(), slip))
        if scale is not None:
            codings = self.panel.codings
            judge = codings.judge if self.cohen else None
            value = scale.position[codings.code]
            on_scale = ScaleAgreement(codings.document, value, judge=judge, points=scale.position)
            measures |= on_scale.measures(interval=scale.interval)
        return measures | self.repeats.overall()

    def by_document(self) -> dict[str, Floats]:
        """Equation 5, and equation 8 with the codebook in the place of the documents."""
        both, either = self._document_overlap()
        sizes, codes = self.panel.sizes, len(self.codings.codes)
        variances = totals(sizes * (codes - sizes), self.panel.codings.document, len(both))
        chance = (self.panel.tally.judges - 1) * variances
        return {
            "consistency": divide(both, either),
            "inconsistency_index": divide(codes * (either - both), chance),
        }

    def _kappa(self, decisions: Decisions) -> Disagreement:
        return decisions.cohen() if self.cohen else decisions.fleiss

    def _document_overlap(self) -> list[Floats]:
        tally = self.panel.tally
        return [totals(part, tally.document, len(tally.judges)) for part in both_and_either(tally)]
