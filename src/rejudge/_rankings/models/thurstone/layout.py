"""A question's rankings as the sampler reads them, and where a chain starts."""

import numpy as np

from rejudge._data.arrays import Indices, Ints, offsets, owners, positions, run_starts, take_groups
from rejudge._rankings.models.thurstone.kernels.state import SIGMA_SHAPE, Layout, State
from rejudge._rankings.panel import Panel


def lay_out(panel: Panel, *, linked: bool) -> tuple[Layout, Ints]:
    """The layout, and the judge of each unit.

    A ranking that puts nothing above anything is left out, unless it is a drawn pair. That becomes
    a win each way at half the precision, which is all but exactly half a win and half a loss.
    """
    first, last = panel.start[:-1], panel.start[1:] - 1
    ordered = panel.rank[first] != panel.rank[last]
    drawn = ~ordered & (last - first == 1) & ~panel.below[first]
    source = np.repeat(np.arange(len(first)), ordered + 2 * drawn)
    start, rows = take_groups(panel.start, source)
    ranking, item, rank = owners(start), panel.item[rows], panel.rank[rows]
    halves = start[:-1][drawn[source]]
    rank[halves + 1] += 1
    turned = halves[1::2]
    item[turned], item[turned + 1] = item[turned + 1], item[turned]
    unit_start = run_starts(panel.judge[source] if linked else source)
    tier_start = run_starts(ranking, rank)
    layout = Layout(
        unit_start=_indices(unit_start),
        start=_indices(start),
        first_tier=_indices(np.searchsorted(tier_start, start)),
        share=np.where(drawn[source], 0.5, 1.0),
        tier_start=_indices(tier_start),
        item=_indices(item),
        ranking=_indices(ranking),
        tier=_indices(owners(tier_start)),
        item_start=_indices(offsets(np.bincount(item, minlength=panel.items))),
        item_rows=_indices(np.argsort(item, kind="stable")),
        group=_indices(Panel(panel.items, source, start, item, rank, rank < 0).group),
    )
    return layout, panel.judge[source[unit_start[:-1]]]


def first_state(layout: Layout, seeds: np.random.SeedSequence) -> State:
    """A start that obeys every ranking, scattered so that chains must travel to agree."""
    random = np.random.default_rng(seeds)
    start = layout.start.astype(np.int64)
    size = np.diff(start)[layout.ranking]
    height = 1 - (positions(start) + random.uniform(0.25, 0.75, len(size))) / size
    sample = random.uniform(0.5, 2) * np.log(height / (1 - height))
    counts = np.diff(layout.item_start)
    mean = np.bincount(layout.item, sample, len(counts)) / np.maximum(counts, 1)
    sigma = 0.5 + random.gamma(SIGMA_SHAPE, 1 / SIGMA_SHAPE, len(layout.unit_start) - 1)
    return State(
        stream=random.integers(1, 2**64, 4, dtype=np.uint64),
        location=mean + random.normal(0, 0.5, len(counts)),
        closeness=np.array([1 / (1 + mean.var())]),
        sample=sample,
        sigma=sigma,
        precision=layout.share / np.repeat(sigma, np.diff(layout.unit_start)) ** 2,
        order=_indices(np.argsort(-mean)),
        spare=np.empty((5, max(len(counts), len(layout.share)))),
        spare_rows=np.empty(len(sample)),
        spare_indices=np.empty(len(layout.share), dtype=np.uint32),
    )


def _indices(values: Ints) -> Indices:
    return values.astype(np.uint32)
