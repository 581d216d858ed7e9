"""Judges and merged answers, marked against a truth.

The hit rate (King's p3) is the share of true codes that were chosen, and the false rate (his p2)
the share of the codebook's other codes that were. Each true code counts once for each judge, as in
his equations 1 to 4. A document counts by the inverse of its chance of being verified.
"""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from scipy.special import ndtri

from rejudge._codings.models.fit import Merge
from rejudge._codings.models.rules import merge_by_rule
from rejudge._codings.tally import Panel, is_true
from rejudge._data.arrays import Floats, Ints, owners, take_groups
from rejudge._data.codings import CodeTruth
from rejudge._stats.estimate import Estimate
from rejudge._stats.ratios import (
    clustered_ratio,
    crossed_variation,
    judge_variation,
    proportion,
    ratio,
    ratio_of_sums,
    reweighted,
)
from rejudge._stats.sums import divide, means, totals

CALIBRATION_BANDS = 10
VERIFIED_MARGIN = 0.05
_FEWEST_TO_VERIFY = 30


@dataclass(frozen=True, eq=False)
class Marking:
    """A panel's codings, marked against a reference answer."""

    panel: Panel
    right: Floats  # by cell: 1 for a true code, or the share of a tie
    true: Floats  # by document: its number of true codes
    codes: int
    weight: Floats  # by document

    def by_judge(self) -> dict[str, Estimate]:
        """With each judge's documents as the sample."""
        codings = self.panel.codings
        return self._grouped(codings.judge, len(codings.judges), self.weight[codings.document])

    def by_document(self) -> dict[str, Estimate]:
        """With each document's judges as the sample."""
        codings = self.panel.codings
        return self._grouped(codings.document, len(codings.documents))

    def overall(self) -> dict[str, Estimate]:
        """With documents and judges as the sample."""
        document, judge = self.panel.codings.document, self.panel.codings.judge
        weight = self.weight[document]
        return {
            name: proportion(
                clustered_ratio(part, whole, document, weight=weight),
                event=_judges_per_document(self.panel),
                judges=crossed_variation(weight * part, weight * whole, document, judge),
            )
            for name, (part, whole) in self._sums().items()
        }

    def _sums(self) -> dict[str, tuple[Floats, Floats]]:
        hits, true = self.panel.by_coding(self.right), self.true[self.panel.codings.document]
        return {
            "hit_rate": (hits, true),
            "false_rate": (self.panel.sizes - hits, self.codes - true),
        }

    def _grouped(
        self, group: Ints, groups: int, weight: Floats | None = None
    ) -> dict[str, Estimate]:
        return {
            name: proportion(ratio(part, whole, group, groups, weight=weight))
            for name, (part, whole) in self._sums().items()
        }


def against_truth(panel: Panel, truth: CodeTruth) -> Marking:
    """For the documents whose truth is known."""
    panel = panel.only(truth.known)
    right = is_true(truth, panel.tally.document, panel.tally.code).astype(np.float64)
    true = np.diff(truth.start).astype(np.float64)
    return Marking(panel, right, true, len(truth.codes), truth.weight)


def against_majority(panel: Panel) -> Marking:
    """The majority stands in for the truth, and codes that tie share the credit."""
    merge, count = merge_by_rule(panel, "majority"), len(panel.codings.documents)
    if panel.codings.single:
        right = merge.selected / totals(merge.selected, merge.document, count)[merge.document]
    else:
        right = merge.selected + 0.5 * merge.tied
    true = totals(right, merge.document, count)
    return Marking(panel, right, true, len(panel.codings.codes), np.ones(count))


def rates_by_code(marking: Marking, truth: CodeTruth) -> dict[str, Estimate]:
    """For each of the truth's codes, with documents and judges as the sample."""
    panel, codings = marking.panel, marking.panel.codings
    units = (codings.document, codings.judge, np.arange(len(codings.judge), dtype=np.int32))
    weight, rates = marking.weight[codings.document], {}
    by_unit = [_code_sums(marking, truth, unit, weight) for unit in units]
    # Products of sums that hold the root of a document's weight hold that weight once.
    once = by_unit[0] if (weight == 1).all() else _code_sums(marking, truth, units[0], weight**0.5)
    for name, (_, _, parts, products, wholes) in once.items():
        samples = [ratio_of_sums(*sums[name]) for sums in by_unit]
        value = samples[0].value
        rates[name] = proportion(
            reweighted(samples[0], parts - 2 * value * products + value**2 * wholes, wholes),
            event=_judges_per_document(panel),
            judges=judge_variation(*samples),
        )
    return rates


def documents_to_verify(codes_per_document: float, documents: int, *, level: float) -> int:
    """Enough to hold the true codes that put any hit rate here within `VERIFIED_MARGIN`."""
    true_codes = (ndtri((1 + level) / 2) / (2 * VERIFIED_MARGIN)) ** 2
    needed = true_codes / max(codes_per_document, 1 / documents)
    needed /= 1 + needed / documents
    return min(documents, max(_FEWEST_TO_VERIFY, 10 * ceil(needed / 10)))


def score_merge(merge: Merge, truth: CodeTruth, *, single: bool) -> dict[str, Estimate]:
    """Precision, recall, F1 and the share of documents that are all right."""
    hits, chosen, true = _counts(merge, truth, single=single)
    exact = _exact(hits, chosen, true, single=single)
    return _scores(*(values[truth.known] for values in (hits, chosen, true, exact, truth.weight)))


def errors_made(merge: Merge, truth: CodeTruth, *, single: bool) -> Floats:
    """By document: its wrong label, or its wrong and missing codes; NaN without a truth."""
    hits, chosen, true = _counts(merge, truth, single=single)
    errors = 1 - _exact(hits, chosen, true, single=True) if single else chosen + true - 2 * hits
    return np.where(truth.known, errors, np.nan)


def score_one_judge(marking: Marking) -> dict[str, Estimate]:
    """The answer of a judge drawn at random from each document's."""
    panel, document = marking.panel, marking.panel.codings.document
    hits, true = panel.by_coding(marking.right), marking.true[document]
    chosen = panel.sizes.astype(np.float64)
    exact = _exact(hits, chosen, true, single=panel.codings.single)
    judges = panel.tally.judges
    averages = (
        divide(totals(values, document, len(judges)), judges)[judges > 0]
        for values in (hits, chosen, true, exact, marking.weight[document])
    )
    return _scores(*averages)


def calibration(merge: Merge, truth: CodeTruth) -> tuple[Ints, Floats, Estimate]:
    """By band of probability: its candidates, their mean probability, and the true share."""
    known = truth.known[merge.document]
    document, probability = merge.document[known], merge.probability[known]
    band = np.minimum(probability * CALIBRATION_BANDS, CALIBRATION_BANDS - 1).astype(np.int64)
    units, unit = np.unique(document * np.int64(CALIBRATION_BANDS) + band, return_inverse=True)
    true = totals(is_true(truth, document, merge.code[known]), unit, len(units))
    unit_document, unit_band = np.divmod(units, CALIBRATION_BANDS)
    weight = truth.weight[unit_document]
    sample = ratio(true, np.bincount(unit), unit_band, CALIBRATION_BANDS, weight=weight)
    count = np.bincount(band, minlength=CALIBRATION_BANDS)
    mean = means(probability, band, CALIBRATION_BANDS, truth.weight[document])
    return count, mean, proportion(sample)


def credit(merge: Merge, *, single: bool) -> Floats:
    """By selected candidate: 1, or an equal share where single labels tie, as if one were drawn."""
    document = merge.document[merge.selected]
    if not single:
        return np.ones(len(document))
    drawn: Floats = np.maximum(totals(merge.tied[merge.selected], document), 1)[document]
    return 1 / drawn


def _counts(merge: Merge, truth: CodeTruth, *, single: bool) -> tuple[Floats, Floats, Floats]:
    """By document: the true codes that were selected, all that were, and all that are true."""
    count, weight = len(truth.known), credit(merge, single=single)
    document, code = merge.document[merge.selected], merge.code[merge.selected]
    hits = totals(weight * is_true(truth, document, code), document, count)
    return hits, totals(weight, document, count), np.diff(truth.start).astype(np.float64)


def _exact(hits: Floats, chosen: Floats, true: Floats, *, single: bool) -> Floats:
    """A label is right if it is a true one; a set, only if it is the true set."""
    if single:
        return np.nan_to_num(divide(hits, chosen))
    exact: Floats = ((hits == chosen) & (hits == true)).astype(np.float64)
    return exact


def _scores(
    hits: Floats, chosen: Floats, true: Floats, exact: Floats, weight: Floats
) -> dict[str, Estimate]:
    sums = {
        "precision": (hits, chosen),
        "recall": (hits, true),
        "f1": (hits, (chosen + true) / 2),
        "accuracy": (exact, np.ones(len(exact))),
    }
    return {name: proportion(ratio(*each, weight=weight)) for name, each in sums.items()}


def _code_sums(
    marking: Marking, truth: CodeTruth, unit: Ints, weight: Floats
) -> dict[str, list[Floats]]:
    """For both rates by code, what `ratio_of_sums` takes. `unit` and `weight` are by coding."""
    from scipy.sparse import csr_array

    panel, load = marking.panel, totals(weight, unit)

    def counts(coding: Ints, codes: Ints) -> Any:
        return csr_array((weight[coding], (unit[coding], codes)), shape=(len(load), marking.codes))

    def summed(matrix: Any) -> Floats:
        return totals(matrix.data, matrix.indices, marking.codes)

    start, rows = take_groups(truth.start, panel.codings.document)
    true = counts(owners(start), truth.code[rows])
    right, coding = marking.right[panel.tally.cell] > 0, owners(panel.codings.start)
    hits, false = (counts(coding[kind], panel.codings.code[kind]) for kind in (right, ~right))
    return {
        "hit_rate": list(map(summed, (hits, true, hits * hits, hits * true, true * true))),
        # A unit could falsely choose a code in all of its codings but those where it is true.
        "false_rate": [
            summed(false),
            (load.sum() - summed(true)).round(9),
            summed(false * false),
            load @ false - summed(false * true),
            (load**2).sum() - 2 * (load @ true) + summed(true * true),
        ],
    }


def _judges_per_document(panel: Panel) -> float:
    return len(panel.codings.judge) / max(1, int(np.count_nonzero(panel.tally.judges)))
