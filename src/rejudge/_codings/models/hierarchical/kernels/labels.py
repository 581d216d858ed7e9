"""Weighing each document's single labels against the judges' tables of confusions.

Tables are indexed by judge, then the label given, then the true label. Indices in the inner
loops are unsigned, which spares the test for a negative one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import inner_part, vector_kernel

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
    judge, label = np.uint32(votes.judge[vote]), np.uint32(votes.label[vote])
    weight, labels = votes.weight[vote], np.uint64(len(rates))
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


@inner_part
def _weigh_plainly(votes: Votes, judges: Judges, begin: int, stop: int, product: Floats) -> None:
    for vote in range(np.uint64(begin), np.uint64(stop)):
        judge, label = np.uint32(votes.judge[vote]), np.uint32(votes.label[vote])
        for truth in range(np.uint64(len(product))):
            product[truth] *= judges.counts[judge, label, truth]


@inner_part
def _weigh_pooled(
    votes: Votes, judges: Judges, begin: int, stop: int, own: Floats, rates: Floats, product: Floats
) -> None:
    labels = np.uint64(len(own))
    for vote in range(np.uint64(begin), np.uint64(stop)):
        _rates_without_own(votes, judges, vote, own, rates)
        habit = judges.habit[np.uint32(votes.judge[vote]), np.uint32(votes.label[vote])]
        guess, kept, weight = judges.guessing * habit, 1 - judges.guessing, votes.weight[vote]
        if weight == 1:
            for truth in range(labels):
                product[truth] *= rates[truth]
                product[labels + truth] *= kept * rates[truth] + guess
        else:
            for truth in range(labels):
                product[truth] *= rates[truth] ** weight
                product[labels + truth] *= (kept * rates[truth] + guess) ** weight


@inner_part
def _weigh(
    votes: Votes, judges: Judges, document: int, own: Floats, rates: Floats, product: Floats
) -> float:
    """The likelihood of each label, on an easy document and then a hard, over exp(the result)."""
    labels, size = len(own), 0.0
    for truth in range(labels):
        product[truth] = judges.prevalence[truth] * (1 - judges.hard)
    for truth in range(len(product) - labels):
        product[np.uint64(labels + truth)] = judges.prevalence[truth] * judges.hard
    begin, end = votes.start[document], votes.start[document + 1]
    while True:
        stop = min(begin + _RESCALE_EVERY, end)
        if judges.strength > 0:
            _weigh_pooled(votes, judges, begin, stop, own, rates, product)
        else:
            _weigh_plainly(votes, judges, begin, stop, product)
        if stop == end:
            return size
        begin, size = stop, size + np.log(_rescale(product))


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
    own, rates = np.empty(labels), np.empty(labels)
    product = np.empty(2 * labels if judges.strength > 0 else labels)
    moved = squares = 0.0
    for document in range(max(first, 0), end):
        for truth in range(labels):
            own[truth] = easy[document, truth]
        _weigh(votes, judges, document, own, rates, product)
        row = votes.outside_row[document]
        if row >= 0:
            _rescale(product)
            for state in range(len(product)):
                product[state] *= votes.outside[row, state % labels]
        total, not_easy = 0.0, 1.0
        for state in range(len(product)):
            total += product[state]
        for state in range(len(product)):
            product[state] /= total
            states[state] += product[state]
        for truth in range(labels):
            not_easy -= product[truth]
            moved += abs(product[truth] - own[truth])
            easy[document, truth] = product[truth]
        squares += not_easy**2
        for vote in range(np.uint64(votes.start[document]), np.uint64(votes.start[document + 1])):
            judge, label = np.uint32(votes.judge[vote]), np.uint32(votes.label[vote])
            weight = votes.weight[vote]
            for truth in range(np.uint64(labels)):
                counts[judge, label, truth] += weight * product[truth]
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
    plain, rates = product[:labels], np.empty((longest + 1, labels))
    for at in range(len(out)):
        document, bar = first + at, 0.0
        begin, stop = votes.start[document], votes.start[document + 1]
        for truth in range(labels):
            own[truth] = easy[document, truth]
        size = _weigh(votes, judges, document, own, split, product)
        for truth in range(labels):
            plain[truth] += product[labels + truth]
            out[at, truth] = plain[truth]
            bar = max(bar, plain[truth] * _TIE)
        for vote in range(begin, stop):
            _rates_without_own(votes, judges, vote, own, split)
            habit, guessed = (
                judges.habit[votes.judge[vote], votes.label[vote]],
                judges.hard * judges.guessing,
            )
            for truth in range(labels):
                rates[vote - begin, truth] = split[truth] + guessed * (habit - split[truth])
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
