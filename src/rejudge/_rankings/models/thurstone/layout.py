"""A question's rankings as the sampler reads them, and where a chain starts."""

import numpy as np

from rejudge._data.arrays import (
    Floats,
    Indices,
    Ints,
    offsets,
    owners,
    positions,
    run_starts,
    take_groups,
)
from rejudge._rankings.models.question import QuestionRankings
from rejudge._rankings.models.thurstone.kernels.state import SIGMA_SHAPE, ChainState, SamplerInput


def lay_out(lists: QuestionRankings, *, linked: bool) -> tuple[SamplerInput, Ints]:
    """The layout, and the judge of each unit.

    A ranking that puts nothing above anything is left out, unless it is a drawn pair. That becomes
    a win each way at half the precision, which is all but exactly half a win and half a loss.
    """
    first, last = lists.start[:-1], lists.start[1:] - 1
    ordered = lists.rank[first] != lists.rank[last]
    drawn = ~ordered & (last - first == 1) & ~lists.below[first]
    source = np.repeat(np.arange(len(first)), ordered + 2 * drawn)
    start, rows = take_groups(lists.start, source)
    ranking, item, rank = owners(start), lists.item[rows], lists.rank[rows]
    halves = start[:-1][drawn[source]]
    rank[halves + 1] += 1
    turned = halves[1::2]
    item[turned], item[turned + 1] = item[turned + 1], item[turned]
    unit_start = run_starts(lists.judge[source] if linked else source)
    tier_start = run_starts(ranking, rank)
    layout = SamplerInput(
        unit_start=_indices(unit_start),
        start=_indices(start),
        first_tier=_indices(np.searchsorted(tier_start, start)),
        share=np.where(drawn[source], 0.5, 1.0),
        tier_start=_indices(tier_start),
        item=_indices(item),
        ranking=_indices(ranking),
        tier=_indices(owners(tier_start)),
        item_start=_indices(offsets(np.bincount(item, minlength=lists.items))),
        item_rows=_indices(np.argsort(item, kind="stable")),
        group=_indices(QuestionRankings(lists.items, source, start, item, rank, rank < 0).group),
    )
    return layout, lists.judge[source[unit_start[:-1]]]


def first_state(
    layout: SamplerInput, seeds: np.random.SeedSequence, near: Floats | None = None
) -> ChainState:
    """A start that obeys every ranking, scattered so that chains must travel to agree.

    The locations are scattered about `near`, or else about the items' mean places.
    """
    random = np.random.default_rng(seeds)
    start = layout.start.astype(np.int64)
    size = np.diff(start)[layout.ranking]
    height = 1 - (positions(start) + random.uniform(0.25, 0.75, len(size))) / size
    sample = random.uniform(0.5, 2) * np.log(height / (1 - height))
    counts = np.diff(layout.item_start)
    mean = np.bincount(layout.item, sample, len(counts)) / np.maximum(counts, 1)
    mean = mean if near is None else near
    sigma = 0.5 + random.gamma(SIGMA_SHAPE, 1 / SIGMA_SHAPE, len(layout.unit_start) - 1)
    return ChainState(
        generator=np.random.Generator(np.random.SFC64(random.integers(2**63, size=4))),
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
