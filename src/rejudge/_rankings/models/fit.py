"""What every ranking method returns."""

from collections.abc import Callable
from dataclasses import dataclass

from rejudge._data.arrays import Floats
from rejudge._stats.fitted import Fitted


@dataclass(frozen=True, eq=False)
class Fit(Fitted):
    """The values are the slots' scores, of which the higher comes first.

    `draws` are about the truth, and rank intervals and probabilities come from them. `predict`
    takes pairs of slots, shaped (pairs, 2), and gives the chance that the judge puts the first
    ahead.

    panel_draws: the draws for where endless judges like these would put the items, where they
        differ from `draws`.
    """

    score: Floats
    panel_draws: Callable[[int], Floats] | None = None
