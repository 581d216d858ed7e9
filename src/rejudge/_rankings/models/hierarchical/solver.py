"""Fits the model by passing messages between the locations, the cells and the population.

Each round, every cell is fitted to what the other cells say of its items, once for each of a few
settings of its traits. Their average gives the cell's sites; their slopes, its likelihood.
All cells see the same state, so neither their order nor the number of threads matters.
"""

from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.models.hierarchical.blocks import Beliefs, Blocks, Evidence
from rejudge._rankings.models.hierarchical.families import Families
from rejudge._rankings.models.hierarchical.layout import Layout
from rejudge._rankings.models.hierarchical.locations import Locations
from rejudge._rankings.models.hierarchical.panel import Panel
from rejudge._rankings.models.hierarchical.pooling import Quadratics
from rejudge._rankings.models.hierarchical.traits import Traits
from rejudge._runtime.progress import progress

_STEP = 0.7
_FEWEST_ROUNDS, _MOST_ROUNDS = 8, 150
# Changes in one round, in standard errors: where the rounds stop, and where a warning starts.
_SETTLED, _UNSETTLED = 0.015, 0.1
# Fewer rows than this are cheap to settle further, which brings equal items to equal scores.
_FEW_ROWS = 50_000
# A trait's change counts this much, since it moves the items far less than it moves itself.
_TRAIT_SHARE = 0.2
# Doubt about a judge takes away precision, but never all of it.
_LEAST_KEPT = 0.3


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
    unsettled: Ints  # questions

    @property
    def converged(self) -> bool:
        return self.change < _UNSETTLED and not len(self.unsettled)


def solve(layout: Layout, families: Families) -> Posterior:
    """Iterate until the order of the items and the judges' traits have settled."""
    traits = Traits(
        bias=layout.revisited,
        position=bool(layout.shuffled.any()),
        alone=not layout.has_company.any(),
    )
    locations, panel = Locations(layout, families), Panel(layout, traits, _STEP)
    blocks = Blocks(layout, traits)

    def fit_cells(sweeps: int) -> Evidence:
        return blocks.update(Beliefs(*locations.without_own_site(), *panel.in_own_unit()), sweeps)

    # With no locations yet, the first round says nothing of the judges.
    locations.absorb(*fit_cells(sweeps=4).site[:2], step=1.0)
    locations.transform(np.ones(layout.questions))
    sizes = np.diff(layout.slot_start)
    settled = _SETTLED * min(np.sqrt(len(layout.row_rank) / _FEW_ROWS), 1)
    with progress("Fitting", _MOST_ROUNDS) as update:
        for rounds in range(2, _MOST_ROUNDS + 1):
            before, cells = locations.mean, fit_cells(sweeps=2)
            locations.absorb(*cells.site[:2], step=_STEP)
            panel.absorb(cells.slope, cells.precision, learn=rounds > 3)
            locations.transform(panel.rescale(*locations.spread_evidence()))
            changes = locations.changes_since(before)
            change = max(np.sqrt(changes @ sizes / sizes.sum()), _TRAIT_SHARE * panel.take_stock())
            update(rounds)
            if rounds >= _FEWEST_ROUNDS and change < settled:
                break
    unit = np.exp(-panel.offset)
    spread = locations.spread(unit)
    panel.change_unit(spread)
    variance = locations.without_own_site()[1]
    return Posterior(
        layout=layout,
        traits=traits,
        unit=unit / spread,
        mean=locations.mean,
        precision=locations.precision,
        site_precision=_doubting(locations.site_precision, variance, cells.site[2]),
        cavity_variance=variance,
        cell_mean=panel.mean.cell,
        cell_covariance=panel.cell_covariance,
        likelihood=panel.likelihood,
        variances=panel.variances,
        rounds=rounds,
        change=float(change),
        unsettled=np.flatnonzero(~(changes < _UNSETTLED**2)),
    )


def _doubting(precision: Floats, variance: Floats, slope_variance: Floats) -> Floats:
    """The sites' precisions, less the variance of their pull over the cell's possible traits.

    The rounds leave this out, since steps that use the smaller precision overshoot.
    """
    bend = precision / (1 + precision * variance)
    bend = np.maximum(bend - slope_variance, _LEAST_KEPT * bend)
    lessened: Floats = bend / (1 - bend * variance)
    return lessened
