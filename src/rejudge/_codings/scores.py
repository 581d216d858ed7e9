"""How good a merged answer is, on the documents whose truth is known."""

import numpy as np

from rejudge._codings.accuracy import Marking
from rejudge._codings.intervals import Estimate, divide, proportion, ratio, totals
from rejudge._codings.models.fit import Merge
from rejudge._codings.tally import is_true
from rejudge._data.arrays import Floats, Ints
from rejudge._data.codings import CodeTruth

CALIBRATION_BANDS = 10


def score_merge(
    merge: Merge, truth: CodeTruth, *, single: bool, level: float
) -> dict[str, Estimate]:
    """Precision, recall, F1 and the share of documents that are all right."""
    hits, chosen, true = _counts(merge, truth, single=single)
    exact = _exact(hits, chosen, true, single=single)
    return _scores(*(values[truth.known] for values in (hits, chosen, true, exact)), level=level)


def errors_made(merge: Merge, truth: CodeTruth, *, single: bool) -> Floats:
    """By document: its wrong label, or its wrong and missing codes; NaN without a truth."""
    hits, chosen, true = _counts(merge, truth, single=single)
    errors = 1 - _exact(hits, chosen, true, single=True) if single else chosen + true - 2 * hits
    return np.where(truth.known, errors, np.nan)


def score_one_judge(marking: Marking, *, level: float) -> dict[str, Estimate]:
    """The answer of a judge drawn at random from each document's."""
    panel, document = marking.panel, marking.panel.codings.document
    hits, true = panel.by_coding(marking.right), marking.true[document]
    chosen = panel.sizes.astype(np.float64)
    exact = _exact(hits, chosen, true, single=panel.codings.single)
    judges = panel.tally.judges
    means = (
        divide(totals(values, document, len(judges)), judges)[judges > 0]
        for values in (hits, chosen, true, exact)
    )
    return _scores(*means, level=level)


def calibration(merge: Merge, truth: CodeTruth, *, level: float) -> tuple[Ints, Floats, Estimate]:
    """By band of probability: its candidates, their mean probability, and the true share."""
    known = truth.known[merge.document]
    document, probability = merge.document[known], merge.probability[known]
    band = np.minimum(probability * CALIBRATION_BANDS, CALIBRATION_BANDS - 1).astype(np.int64)
    units, unit = np.unique(document * np.int64(CALIBRATION_BANDS) + band, return_inverse=True)
    true = totals(is_true(truth, document, merge.code[known]), unit, len(units))
    sample = ratio(true, np.bincount(unit), units % CALIBRATION_BANDS, CALIBRATION_BANDS)
    count = np.bincount(band, minlength=CALIBRATION_BANDS)
    mean = divide(totals(probability, band, CALIBRATION_BANDS), count)
    return count, mean, proportion(sample, level=level)


def _counts(merge: Merge, truth: CodeTruth, *, single: bool) -> tuple[Floats, Floats, Floats]:
    """Single labels that tie share the credit, as if one of them were drawn at random."""
    count = len(truth.known)
    document, code = merge.document[merge.selected], merge.code[merge.selected]
    hits = totals(is_true(truth, document, code), document, count)
    chosen = np.bincount(document, minlength=count).astype(np.float64)
    true = np.diff(truth.start).astype(np.float64)
    if single:
        drawn = np.maximum(totals(merge.tied[merge.selected], document, count), 1)
        hits, chosen = hits / drawn, chosen / drawn
    return hits, chosen, true


def _exact(hits: Floats, chosen: Floats, true: Floats, *, single: bool) -> Floats:
    """A label is right if it is a true one; a set, only if it is the true set."""
    if single:
        return np.nan_to_num(divide(hits, chosen))
    exact: Floats = ((hits == chosen) & (hits == true)).astype(np.float64)
    return exact


def _scores(
    hits: Floats, chosen: Floats, true: Floats, exact: Floats, *, level: float
) -> dict[str, Estimate]:
    return {
        "precision": proportion(ratio(hits, chosen), level=level),
        "recall": proportion(ratio(hits, true), level=level),
        "f1": proportion(ratio(hits, (chosen + true) / 2), level=level),
        "accuracy": proportion(ratio(exact, np.ones(len(exact))), level=level),
    }
