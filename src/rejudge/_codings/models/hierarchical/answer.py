"""From a belief to the merged answer."""

from functools import partial

import numpy as np

from rejudge._codings.models.fit import Merge
from rejudge._codings.models.hierarchical.belief import Belief, largest
from rejudge._codings.tally import is_true
from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.codings import CodeTruth
from rejudge._stats.sums import totals

# Probabilities this close differ only by rounding.
_TIE = 1e-6


def of_documents(belief: Belief, count: int) -> Belief:
    """Without the documents that only stand for reviews."""
    if len(belief.rest) == count:
        return belief
    kept = belief.document < count
    candidates = belief.document[kept], belief.code[kept], belief.probability[kept]
    return Belief(*candidates, belief.rest[:count], belief.findable)


def decided(belief: Belief, truth: CodeTruth | None, *, single: bool) -> Merge:
    """The likeliest label, or each code that is more likely true than not.

    Labels that tie are all kept, and a code at one half is left out, as under a majority. A
    document with a `truth` gets that.
    """
    document, code, probability = _in_order(belief)
    rest = belief.rest
    if single:
        most = largest(probability, document, len(rest))
        selected = probability >= most[document] - _TIE
        tied = selected & (np.bincount(document[selected], minlength=len(rest)) > 1)[document]
    else:
        selected, tied = probability > 0.5 + _TIE, np.abs(probability - 0.5) <= _TIE
    if truth is not None:
        known, true = truth.known[document], is_true(truth, document, code)
        probability, selected = np.where(known, true, probability), np.where(known, true, selected)
        tied, rest = tied & ~known, rest * ~truth.known
    if single:
        wrong = 1 - most if truth is None else (1 - most) * ~truth.known
        return Merge(document, code, probability, selected, tied, wrong.copy)
    errors = partial(_errors, document, probability, selected, rest * belief.findable)
    return Merge(document, code, probability, selected, tied, errors)


def _in_order(belief: Belief) -> tuple[Ints, Ints, Floats]:
    key = belief.document.astype(np.int64) << 32 | belief.code
    if (key[1:] > key[:-1]).all():
        return belief.document, belief.code, belief.probability
    order = np.argsort(key, kind="stable")
    return belief.document[order], belief.code[order], belief.probability[order]


def _errors(document: Ints, probability: Floats, selected: Bools, missed: Floats) -> Floats:
    return totals(np.where(selected, 1 - probability, probability), document, len(missed)) + missed
