"""Fits the model by passing messages between the locations, the cells and the population.

Each round, every cell is fitted to what the other cells say of its items, once for each of a few
settings of its traits. Their average gives the cell's sites; their evidence, its likelihood.
All cells see the same state, so neither their order nor the number of threads matters.
"""

from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._ranking.hierarchical.blocks import Beliefs, Blocks
from rejudge._ranking.hierarchical.layout import Layout
from rejudge._ranking.hierarchical.locations import Locations
from rejudge._ranking.hierarchical.panel import Panel
from rejudge._ranking.hierarchical.pooling import Quadratics
from rejudge._ranking.hierarchical.traits import Traits
from rejudge._runtime.progress import progress

_STEP = 0.7
_FEWEST_ROUNDS, _MOST_ROUNDS = 12, 150
# Changes in one round, as a root mean square: of locations in standard errors, and of traits.
_SETTLED, _UNSETTLED = 0.004, 0.1
# Doubt about a judge takes away precision, but never all of it.
_LEAST_KEPT = 0.3
_ROW_LANES_PER_TASK = 200_000
TRACE = False


@dataclass(frozen=True, eq=False)
class Posterior:
    """Locations are in each question's own unit; traits are in the common unit.

    The common unit is the standard deviation of the items within a question, over all questions.
    """

    layout: Layout
    traits: Traits
    unit: Floats  # by question: its own unit in the common one
    mean: Floats  # by slot
    precision: Floats
    site_precision: Floats  # by entry, allowing for the doubt about the cell's traits
    cavity_variance: Floats  # by entry: of its location without that site
    cell_mean: Floats  # (cells, traits)
    cell_covariance: Floats
    likelihood: Quadratics  # by cell
    variances: tuple[Floats, Floats]  # between judges, and between one judge's questions
    rounds: int
    change: float
    converged: bool
    unsettled: Ints  # questions


def solve(layout: Layout) -> Posterior:
    """Iterate until the order of the items and the judges' traits have settled."""
    traits = Traits(bias=layout.revisited, position=bool(layout.shuffled.any()))
    locations, panel, blocks = Locations(layout), Panel(layout, traits), Blocks(layout, traits)
    # With no locations yet, the first round says nothing of the judges.
    cells = blocks.update(Beliefs(*locations.without_own_site(), *panel.in_own_unit()), sweeps=4)
    locations.absorb(cells.site[0], cells.site[1], 1.0)
    locations.transform(np.ones(layout.questions))
    sizes = np.diff(layout.slot_start)
    with progress("Fitting", _MOST_ROUNDS) as update:
        for rounds in range(2, _MOST_ROUNDS + 1):
            before, traits_before = locations.mean, panel.mean.cell
            cells = blocks.update(Beliefs(*locations.without_own_site(), *panel.in_own_unit()), 2)
            locations.absorb(cells.site[0], cells.site[1], _STEP)
            panel.absorb(cells.slope, cells.precision, _STEP, learn=rounds > 3)
            locations.transform(panel.rescale(*locations.spread_evidence(), _STEP))
            trait_change = 0.2 * float(
                np.sqrt(
                    np.mean(
                        (panel.mean.cell - traits_before) ** 2
                        / np.diagonal(panel.cell_covariance, 0, 1, 2)
                    )
                )
            )
            changes = _changes(locations, before, layout)
            change = float(np.sqrt(changes @ sizes / sizes.sum()))
            update(rounds)
            if TRACE:
                print(
                    rounds,
                    f"{change:.4f} {changes.max() ** 0.5:.4f} {trait_change:.4f}",
                    panel.mean.typical.round(3),
                    np.sqrt(panel.variances).round(2).tolist(),
                    panel.offset[:2].round(3),
                )
            if rounds >= _FEWEST_ROUNDS and max(change, trait_change) < _SETTLED:
                break
    unit = np.exp(-panel.offset)
    squares = locations.by_question(locations.mean**2) + locations.by_question(
        1 / locations.precision
    ) * (1 - 1 / sizes)
    spread = np.sqrt(squares @ unit**2 / (sizes - 1).sum()) if sizes.max() > 1 else 1.0
    moved = np.log(spread) * np.eye(traits.count)[0]
    variance = locations.without_own_site()[1]
    unsettled = np.flatnonzero(~(changes < _UNSETTLED**2))
    return Posterior(
        layout=layout,
        traits=traits,
        unit=unit / spread,
        mean=locations.mean,
        precision=locations.precision,
        site_precision=_doubting(locations.site_precision, variance, cells.site[2]),
        cavity_variance=variance,
        cell_mean=panel.mean.cell - moved,
        cell_covariance=panel.cell_covariance,
        likelihood=panel.likelihood.rescaled(-moved[0]),
        variances=panel.variances,
        rounds=rounds,
        change=max(change, trait_change),
        converged=max(change, trait_change) < _SETTLED
        or not (len(unsettled) or trait_change > _UNSETTLED),
        unsettled=unsettled,
    )


def _changes(locations: Locations, before: Floats, layout: Layout) -> Floats:
    """By question: the mean square change of its locations, in standard errors.

    A change of scale moves no item past another, and is left out.
    """
    mean, precision, total = locations.mean, locations.precision, locations.by_question
    stretch = total(precision * mean * before) / np.maximum(total(precision * before**2), 1e-12)
    squares = precision * (mean - stretch[layout.slot_question] * before) ** 2
    changes: Floats = total(squares) / np.diff(layout.slot_start)
    return changes


def _doubting(precision: Floats, variance: Floats, slope_variance: Floats) -> Floats:
    """The sites' precisions, less the variance of their pull over the cell's possible traits.

    The rounds leave this out, since steps that use the smaller precision overshoot.
    """
    bend = precision / (1 + precision * variance)
    bend = np.maximum(bend - slope_variance, _LEAST_KEPT * bend)
    lessened: Floats = bend / (1 - bend * variance)
    return lessened
