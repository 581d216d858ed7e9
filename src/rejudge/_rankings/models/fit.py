"""What every ranking method returns."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints, owners, run_starts
from rejudge._runtime.batches import batches
from rejudge._stats.estimate import Estimate
from rejudge._stats.fitted import Fitted

_VALUES_AT_ONCE = 1_000_000


class Gaps(NamedTuple):
    """Questions of two items whose draws have a closed form, and need not be made.

    About the panel, the first slot's score less the second's is normal, with the mean `panel` and
    the given `variance`. About the truth, the shared error is added: it has the median variance
    `shared`, and the mean is the gap in the fit's scores.
    """

    question: Ints
    panel: Floats
    variance: Floats
    shared: Floats


@dataclass(frozen=True, eq=False)
class Fit(Fitted):
    """The values are the slots' scores, of which the higher comes first.

    `draws` are about the truth, and rank intervals and probabilities come from them. `predict`
    takes pairs of slots, shaped (pairs, 2), and gives the chance that the judge puts the first
    ahead.

    panel_draws: the draws for where endless judges like these would put the items, where they
        differ from `draws`.
    unsettled: marks the slots that equally good answers place differently.
    """

    score: Floats
    panel_draws: Callable[[int], Floats] | None = None
    gaps: Callable[[], Gaps] | None = None
    unsettled: Bools | None = None


def estimates_from_draws(score: Floats, draws: Callable[[int], Floats], questions: int) -> Estimate:
    """The scores, with the variances of their draws."""
    return Estimate(score, np.concatenate([draws(each).var(axis=0) for each in range(questions)]))


def predict_from_draws(
    slot_start: Ints,
    draws: Callable[[int], Floats],
    link: Callable[[Floats], Floats],
    pairs: Ints,
    scale: Floats,
) -> Floats:
    """By pair of one question's slots: the mean of `link(gap / scale)` over the draws."""
    question = owners(slot_start)[pairs[:, 0]]
    order = np.argsort(question, kind="stable")
    chance = np.empty(len(pairs))
    for begin, end in pairwise(run_starts(question[order])):
        number = int(question[order[begin]])
        scores = draws(number)
        for part in batches(np.full(end - begin, len(scores)), _VALUES_AT_ONCE):
            rows = order[begin:end][part]
            first, second = (pairs[rows] - slot_start[number]).T
            chance[rows] = link((scores[:, first] - scores[:, second]) / scale[rows]).mean(axis=0)
    return chance
