"""Correcting a model's probabilities by how they fared on the documents with a truth.

A fit is led by the many documents without a truth, and keeps whatever the model gets wrong about
them. So the log-probabilities are also scaled, and shifted by code, to fit the truth. The priors
centre on no change.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from rejudge._codings.models.hierarchical.ballots import Ballots
from rejudge._codings.models.hierarchical.belief import Belief
from rejudge._codings.tally import is_true
from rejudge._data.arrays import Bools, Floats
from rejudge._data.codings import CodeTruth
from rejudge._stats.sums import totals

# Standard deviations of the logarithm of the scale, of everything's shift, and of one code's.
_SCALE_SPREAD, _SHIFT_SPREAD, _CODE_SPREAD = 0.4, 0.5, 0.5
_SURE = 1e-9
# The missed codes that it takes to show that the model expects too many or too few.
_MISSES = 3.0

Curve = Callable[[Belief, Floats], tuple[Belief, Floats]]


def corrected(belief: Belief, ballots: Ballots, truth: CodeTruth, *, single: bool) -> Belief:
    """`belief` is for the real documents, and has not been told their truth."""
    true = is_true(truth, belief.document, belief.code)
    # A cell that is there only because it is true is no fair test of the model.
    offered = np.ones(len(true), dtype=np.bool_)
    offered[: ballots.real_cells] = ballots.offered[: ballots.real_cells]
    rest = belief.rest + totals(belief.probability * ~offered, belief.document, ballots.real)
    known = truth.known & (np.diff(truth.start) == 1) if single else truth.known
    kept = offered & known[belief.document]
    document = (np.cumsum(known) - 1)[belief.document[kept]]
    sample = Belief(document, belief.code[kept], belief.probability[kept], rest[known])
    missed = np.diff(truth.start)[known] - totals(true[kept], document, len(sample.rest))
    curve = _among_labels if single else _by_itself
    shape = _best_shape(curve, sample, true[kept], missed * single, ballots.codes)
    belief = curve(belief, shape)[0]
    if single:
        return belief
    more = (missed.sum() + _MISSES) / (sample.rest.sum() + _MISSES)
    return replace(belief, rest=belief.rest * more)


def _by_itself(belief: Belief, shape: Floats) -> tuple[Belief, Floats]:
    """The corrected belief, and the scaled part of each candidate's log-odds."""
    scaled = np.exp(shape[0]) * logit(np.clip(belief.probability, _SURE, 1 - _SURE))
    return replace(belief, probability=expit(scaled + shape[1] + shape[2:][belief.code])), scaled


def _among_labels(belief: Belief, shape: Floats) -> tuple[Belief, Floats]:
    """The same against the rest of the document's labels."""
    ratio = (belief.probability + _SURE) / (belief.rest + _SURE)[belief.document]
    scaled = np.exp(shape[0]) * np.log(ratio)
    odds = np.exp(np.minimum(scaled + shape[1] + shape[2:][belief.code], 500))
    total = totals(odds, belief.document, len(belief.rest)) + 1
    return replace(belief, probability=odds / total[belief.document], rest=1 / total), scaled


def _best_shape(curve: Curve, sample: Belief, true: Bools, unlisted: Floats, codes: int) -> Floats:
    """`unlisted` is by document: whether its true label is among the rest."""
    precision = 1 / np.repeat([_SCALE_SPREAD, _SHIFT_SPREAD, _CODE_SPREAD], [1, 1, codes]) ** 2

    def loss(shape: Floats) -> tuple[float, Floats]:
        fitted, scaled = curve(sample, shape)
        chances = [fitted.probability[true], fitted.rest[unlisted > 0]]
        if curve is _by_itself:
            chances.append(1 - fitted.probability[~true])
        surprise = -np.log(np.concatenate(chances) + 1e-300).sum()
        excess = fitted.probability - true
        slope = np.append([excess @ scaled, excess.sum()], totals(excess, sample.code, codes))
        return surprise + precision @ shape**2 / 2, slope + precision * shape

    found = minimize(loss, np.zeros(len(precision)), jac=True, method="L-BFGS-B", tol=1e-12)
    return np.asarray(found.x)
