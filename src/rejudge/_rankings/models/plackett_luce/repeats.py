"""How much a judge's repeats of the same items count."""

from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.models.plackett_luce.kernels import residuals
from rejudge._rankings.panel import Panel


@dataclass(frozen=True, eq=False)
class Repeats:
    """By ranking: the chains of `residuals.find_repeats`, and the length of its own."""

    panel: Panel
    leader: Ints
    previous: Ints
    count: Ints

    @property
    def whole_lists(self) -> bool:
        """Whether every ranking holds every item, so that a second one is a deliberate repeat."""
        return len(self.panel.item) == self.panel.items * len(self.count)

    def weights(self, echo: float) -> Floats:
        """The weights under which repeats with correlation `echo` count for what they tell."""
        weights: Floats = 1 / (1 + (self.count - 1) * echo)
        return weights

    def echo(self, residual: Floats) -> tuple[float, float]:
        """The correlation between a judge's repeats: its estimate, and the least that is likely."""
        panel, repeated = self.panel, self.previous >= 0
        within, whole = residuals.repeat_scatter(
            panel.start, panel.item, self.leader, self.previous, residual, np.zeros(panel.items)
        )
        fresh = within / whole if whole > 0 else 0.0
        # Three standard errors of a log variance, so that chance repeats keep their full weight.
        margin = np.exp(3 * np.sqrt(2 / np.count_nonzero(repeated)))
        return float(np.clip(1 - fresh, 0, 1)), float(np.clip(1 - fresh * margin, 0, 1))


def find_repeats(panel: Panel, labels: Ints) -> Repeats:
    """`labels` holds a random 64-bit number for each item."""
    leader, previous = np.empty_like(panel.judge), np.empty_like(panel.judge)
    residuals.find_repeats(panel.start, panel.item, panel.judge, labels, leader, previous)
    return Repeats(panel, leader, previous, np.bincount(leader)[leader])
