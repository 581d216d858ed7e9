"""Every measure of agreement for one set of codings, sharing the counting between them."""

from dataclasses import dataclass
from functools import cached_property

from rejudge._codings.agreement.chance import Decisions, Terms, both_and_either, pairs_per_document
from rejudge._codings.agreement.repeats import Repeats, find_repeats
from rejudge._codings.agreement.sets import Labels, as_labels, scale_alpha, set_alphas
from rejudge._codings.intervals import Estimate, Ratio, divide, proportion, ratio, totals
from rejudge._codings.tally import Panel
from rejudge._data.arrays import Bools, Floats
from rejudge._data.codings import CodingArrays


@dataclass(frozen=True, eq=False)
class Scale:
    """Where each label stands. Only `interval` positions have meaningful differences."""

    position: Floats
    interval: bool


@dataclass(frozen=True, eq=False)
class Agreement:
    """`first` is the panel of the `codings`' first looks; only those are compared across judges."""

    codings: CodingArrays
    first: Panel
    level: float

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
    def repeats(self) -> Repeats:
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
        decisions, level = self.decisions, self.level

        def corrected(terms: Terms) -> Estimate:
            return terms.by_code(level=level).where(self.varied)

        event = pairs_per_document(self.panel.tally)
        measures = {
            "raw": decisions.raw().by_code(level=level).complement(),
            "consistency": proportion(self.consistency_by_code(), level=level, event=event),
            "inconsistency_index": corrected(decisions.hansen()),
            "kappa": corrected(self._kappa(decisions)).complement(),
            "ac1": corrected(decisions.gwet()).complement(),
            "alpha": corrected(decisions.krippendorff()).complement(),
        }
        if len(self.repeats.judge):
            measures["self_consistency"] = self.repeats.by_code(level=level)
        return measures

    def overall(self, *, scale: Scale | None, seed: int) -> dict[str, Estimate]:
        """Raw agreement, kappa, AC1 and alpha compare whole sets; the rest pool the codes."""
        single, level, varied = self.codings.single, self.level, bool(self.varied.any())
        labels = self.decisions if single else Decisions(self.labels.panel)
        slip = 2.0 if single else 1.0

        def corrected(terms: Terms, event: float = 2.0) -> Estimate:
            return terms.pooled(level=level, event=event).where(varied)

        both, either = self._document_overlap()
        event = pairs_per_document(self.panel.tally)
        measures = {
            "raw": labels.raw(labels=True).pooled(level=level, event=2.0).complement(),
            "consistency": proportion(ratio(both, either), level=level, event=event),
            "inconsistency_index": corrected(self.decisions.hansen(), slip),
            "kappa": corrected(self._kappa(labels)).complement(),
            "ac1": corrected(labels.gwet(labels=True)).complement(),
            "alpha": corrected(labels.krippendorff()).complement(),
        }
        if single:
            measures["alpha_masi"] = measures["alpha_jaccard"] = measures["alpha"]
        else:
            masi, jaccard = set_alphas(self.labels, level=level, seed=seed)
            measures["alpha_masi"] = masi.where(varied)
            measures["alpha_jaccard"] = jaccard.where(varied)
            measures["alpha_pooled"] = corrected(self.decisions.krippendorff(), slip).complement()
        if scale is not None:
            for name in ("ordinal", "interval")[: 1 + scale.interval]:
                measures[f"alpha_{name}"] = scale_alpha(
                    self.panel, scale.position, ordinal=name == "ordinal", level=level
                )
        return measures | self.repeats.overall(level=level)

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

    def _kappa(self, decisions: Decisions) -> Terms:
        return decisions.cohen() if self.cohen else decisions.fleiss

    def _document_overlap(self) -> list[Floats]:
        tally = self.panel.tally
        return [totals(part, tally.document, len(tally.judges)) for part in both_and_either(tally)]
