"""The outcomes that an experiment measures on each coding."""

import numpy as np

from rejudge._codings.tally import is_true
from rejudge._data.arrays import Floats, owners
from rejudge._data.codings import CodeTruth, CodingArrays


def hits_and_true(codings: CodingArrays, truth: CodeTruth) -> tuple[Floats, Floats]:
    """By coding: how many true codes it holds, and how many there are; NaN without a truth."""
    coding = owners(codings.start)
    right = is_true(truth, codings.document[coding], codings.code)
    hits = np.bincount(coding[right], minlength=len(codings.document))
    known = truth.known[codings.document]
    true = np.diff(truth.start)[codings.document]
    return np.where(known, hits, np.nan), np.where(known, true, np.nan)


def measures(codings: CodingArrays, truth: CodeTruth | None) -> dict[str, tuple[Floats, Floats]]:
    """Each measure's numerator and denominator, by coding."""
    chosen = np.diff(codings.start).astype(np.float64)
    one = np.ones_like(chosen)
    found = {}
    if truth is not None:
        hits, true = hits_and_true(codings, truth)
        found["hit_rate"] = (hits, true)
        found["false_rate"] = (chosen - hits, len(truth.codes) - true)
    if not codings.single:
        found["codes"] = (chosen, one)
    if np.isfinite(codings.seconds).any():
        found["minutes"] = (codings.seconds / 60, one)
    return found
