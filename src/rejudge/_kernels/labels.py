"""Weighing each document's single labels against the judges' tables of confusions.

Tables are indexed by judge, then the label given, then the true label.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rejudge._kernels.compile import vector_kernel
from rejudge._kernels.parts import inner_part
from rejudge._kernels.types import Floats, Ints

# Products of many rates are rescaled this often, and kept clear of underflow.
_RESCALE_EVERY, _FLOOR = 8, 1e-150
_TIE = 1 - 1e-7


class Votes(NamedTuple):
    """Sorted by document. `outside` has factors by true label; `outside_row` picks a document's."""

    start: Ints
    judge: Ints
    label: Ints
    weight: Floats
    outside_row: Ints
    outside: Floats


class Judges(NamedTuple):
    """With a `strength` of 0, `counts` holds plain rates and only `prevalence` is read besides.

    Otherwise a rate is `counts` over `totals`, drawn with that strength towards `pooled`. For one
    judge, the diagonal of `pooled` is scaled by the odds `right` / `wrong` times `scale`, and the
    rest by `lean` / `usual_lean`; `off` is the sum of that rest.
    """

    prevalence: Floats
    counts: Floats
    totals: Floats
    strength: float
    pooled: Floats
    diagonal: Floats
    right: Floats
    wrong: Floats
    scale: Floats
    lean: Floats
    usual_lean: Floats
    off: Floats
    habit: Floats
    hard: float
    guessing: float


@inner_part
def _rates_without_own(votes: Votes, judges: Judges, vote: int, own: Floats, rates: Floats) -> None:
    """The chance of this vote under each truth, with its own document taken out of the counts."""
    judge, label, weight = votes.judge[vote], votes.label[vote], votes.weight[vote]
    labels = len(rates)
    mistaken = -own[label]
    for truth in range(labels):
        mistaken += own[truth]
    mistaken *= weight
    right = judges.right[judge] - weight * own[label]
    skill = judges.scale[judge] * right / (judges.wrong[judge] - mistaken)
    lean = (judges.lean[judge, label] - mistaken) / judges.usual_lean[judge, label]
    less = mistaken / judges.usual_lean[judge, label]
    for truth in range(labels):
        pooled, diagonal = judges.pooled[label, truth], judges.diagonal[truth] * skill
        part = diagonal if truth == label else pooled * lean
        whole = diagonal + judges.off[judge, truth] - pooled * less
        count = max(judges.counts[judge, label, truth] - weight * own[truth], 0.0)
        total = judges.totals[judge, truth] - weight * own[truth] + judges.strength
        rates[truth] = (count * whole + judges.strength * part) / (total * whole)


@inner_part
def _multiply(product: Floats, factor: Floats, weight: float) -> None:
    if weight == 1:
        for truth in range(len(product)):
            product[truth] *= factor[truth]
    else:
        for truth in range(len(product)):
            product[truth] *= factor[truth] ** weight


@inner_part
def _rescale(product: Floats) -> float:
    """Returns the divisor."""
    total = 0.0
    for state in range(len(product)):
        total += product[state]
    for state in range(len(product)):
        product[state] = max(product[state] / total, _FLOOR)
    return total


@vector_kernel
def expect_labels(
    votes: Votes,
    judges: Judges,
    first: int,
    end: int,
    easy: NDArray[np.float32],
    counts: Floats,
    states: Floats,
) -> tuple[float, float]:
    """One pass. Returns how far the probabilities moved, and the sum of squares of being hard.

    `easy` is by document and label: the probability that it is true and the document is not hard.
    It is replaced, and added up in `counts`. `states` adds up the easy and then the hard labels.
    """
    labels = easy.shape[1]
    pooling = judges.strength > 0
    own, rates, product = np.empty(labels), np.empty(labels), np.empty(labels * (1 + pooling))
    plain, hard = product[:labels], product[labels:]
    moved = squares = 0.0
    for document in range(first, end):
        begin, stop = votes.start[document], votes.start[document + 1]
        for truth in range(labels):
            own[truth] = easy[document, truth]
            plain[truth] = judges.prevalence[truth] * (1 - judges.hard)
        for truth in range(len(hard)):
            hard[truth] = judges.prevalence[truth] * judges.hard
        for vote in range(begin, stop):
            judge, label, weight = votes.judge[vote], votes.label[vote], votes.weight[vote]
            if pooling:
                _rates_without_own(votes, judges, vote, own, rates)
                _multiply(plain, rates, weight)
                guess = judges.guessing * judges.habit[judge, label]
                for truth in range(labels):
                    rates[truth] = (1 - judges.guessing) * rates[truth] + guess
                _multiply(hard, rates, weight)
            else:
                for truth in range(labels):
                    plain[truth] *= judges.counts[judge, label, truth]
            if (vote - begin) % _RESCALE_EVERY == _RESCALE_EVERY - 1:
                _rescale(product)
        row = votes.outside_row[document]
        if row >= 0:
            _rescale(product)
            for state in range(len(product)):
                product[state] *= votes.outside[row, state % labels]
        total = 0.0
        for state in range(len(product)):
            total += product[state]
        for state in range(len(product)):
            product[state] /= total
            states[state] += product[state]
        not_easy = 1.0
        for truth in range(labels):
            not_easy -= plain[truth]
            moved += abs(plain[truth] - own[truth])
            easy[document, truth] = plain[truth]
        squares += not_easy**2
        for vote in range(begin, stop):
            judge, label, weight = votes.judge[vote], votes.label[vote], votes.weight[vote]
            for truth in range(labels):
                counts[judge, label, truth] += weight * plain[truth]
    return moved, squares


@inner_part
def _split(
    votes: Votes, judges: Judges, begin: int, stop: int, best: int, rates: Floats, out: Floats
) -> float:
    """The likelihood that the judges split between `best` and each label, over exp(the result)."""
    for other in range(len(out)):
        one_way = judges.prevalence[best] * judges.pooled[other, best] / (1 - judges.diagonal[best])
        back = judges.prevalence[other] * judges.pooled[best, other] / (1 - judges.diagonal[other])
        out[other] = one_way + back
    size, mixed = 0.0, rates[len(rates) - 1]
    for at in range(stop - begin):
        for other in range(len(out)):
            mixed[other] = (rates[at, best] + rates[at, other]) / 2
        _multiply(out, mixed, votes.weight[begin + at])
        if at % _RESCALE_EVERY == _RESCALE_EVERY - 1:
            size += np.log(_rescale(out))
    return size


@vector_kernel
def believe_labels(
    votes: Votes,
    judges: Judges,
    first: int,
    longest: int,
    easy: NDArray[np.float32],
    borderline: float,
    out: Floats,
) -> None:
    """The labels' probabilities under pooled tables, for the documents from `first` on.

    A borderline document splits the judges between the likeliest label and one other, and either
    is as likely true. `longest` is the most votes that any of the documents has.
    """
    labels = easy.shape[1]
    own, product, split = np.empty(labels), np.empty(2 * labels), np.empty(labels)
    plain, hard, rates = product[:labels], product[labels:], np.empty((longest + 1, labels))
    for at in range(len(out)):
        document, size = first + at, 0.0
        begin, stop = votes.start[document], votes.start[document + 1]
        for truth in range(labels):
            own[truth] = easy[document, truth]
            plain[truth] = judges.prevalence[truth] * (1 - judges.hard)
            hard[truth] = judges.prevalence[truth] * judges.hard
        for vote in range(begin, stop):
            kept = rates[vote - begin]
            _rates_without_own(votes, judges, vote, own, kept)
            _multiply(plain, kept, votes.weight[vote])
            guess = judges.guessing * judges.habit[votes.judge[vote], votes.label[vote]]
            for truth in range(labels):
                split[truth] = (1 - judges.guessing) * kept[truth] + guess
                kept[truth] += judges.hard * (split[truth] - kept[truth])
            _multiply(hard, split, votes.weight[vote])
            if (vote - begin) % _RESCALE_EVERY == _RESCALE_EVERY - 1:
                size += np.log(_rescale(product))
        bar = 0.0
        for truth in range(labels):
            plain[truth] += hard[truth]
            out[at, truth] = plain[truth]
            bar = max(bar, plain[truth] * _TIE)
        for best in range(labels):
            if borderline > 0 and plain[best] >= bar:
                ratio = np.exp(
                    min(_split(votes, judges, begin, stop, best, rates, split) - size, 300)
                )
                for other in range(labels):
                    # Two labels that tie for the lead meet twice.
                    share = 0.0 if other == best else 0.25 if plain[other] >= bar else 0.5
                    out[at, best] += share * borderline * ratio * split[other]
                    out[at, other] += share * borderline * ratio * split[other]
        row = votes.outside_row[document]
        if row >= 0:
            for truth in range(labels):
                out[at, truth] *= votes.outside[row, truth]
