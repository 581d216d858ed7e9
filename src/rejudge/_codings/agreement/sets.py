"""Whole sets of codes as labels, and Krippendorff's alpha with distances between labels."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rejudge._codings.kernels.overlaps import add_all_similarities, add_near_similarities
from rejudge._codings.tally import Panel, Tally, as_int32, buckets
from rejudge._data.arrays import Floats, Ints, owners, take_groups
from rejudge._runtime.batches import batches
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.estimate import Estimate
from rejudge._stats.ratios import (
    against_chance,
    complement,
    ratio,
)
from rejudge._stats.sums import totals

# Past this many overlaps between distinct sets, chance is estimated from a sample of the pairs.
MOST_OVERLAPS = 200_000_000
_FEWEST_PARTNERS = 8
_STEPS_PER_CALL = 50_000_000


@dataclass(frozen=True, eq=False)
class Labels:
    """`panel` has one code a coding: the number of its set, which `start` and `code` hold."""

    panel: Panel
    start: Ints
    code: Ints
    codes: int


def as_labels(panel: Panel) -> Labels:
    """Number the distinct sets. Single labels keep their own numbers."""
    codings, codes = panel.codings, len(panel.codings.codes)
    if codings.single:
        return Labels(panel, np.arange(codes + 1), np.arange(codes, dtype=np.int32), codes)
    # A set is known by the sum of its codes' 64-bit keys; two sets in 10**19 share a sum.
    keys = np.random.default_rng(0).integers(0, 2**64, codes, dtype=np.uint64)
    running = np.zeros(len(codings.code) + 1, dtype=np.uint64)
    np.cumsum(keys[codings.code], out=running[1:])
    distinct, label = np.unique(np.diff(running[codings.start]), return_inverse=True)
    example = np.empty(len(distinct), dtype=np.int64)
    example[label] = np.arange(len(label))
    start, rows = take_groups(codings.start, example)
    labelled = replace(
        codings,
        codes=pl.int_range(len(distinct), eager=True),
        code=as_int32(label),
        start=np.arange(len(label) + 1),
        single=True,
    )
    return Labels(Panel(labelled), start, as_int32(codings.code[rows]), codes)


def overlaps(labels: Labels) -> float:
    """The work of comparing every two distinct sets that share a code."""
    return float((np.bincount(labels.code).astype(np.float64) ** 2).sum() / 2)


def set_alphas(labels: Labels, *, seed: int) -> tuple[Estimate, Estimate]:
    """Alpha with the MASI distance, and with Jaccard's. Two empty sets agree."""
    tally, codings = labels.panel.tally, labels.panel.codings
    votes = tally.votes.astype(np.float64)
    near = _near(labels, tally.code, tally.start[tally.document + 1], votes)
    observed = (tally.voters - votes)[:, None] - near
    observed *= (votes / (tally.voters - 1))[:, None]
    if overlaps(labels) <= MOST_OVERLAPS:
        distance = _distance_to_all(labels)
    else:
        distance = _distance_to_some(labels, seed)
    count = len(tally.judges)
    masi, jaccard = (
        _alpha(
            tally,
            totals(observed[:, column], tally.document, count),
            totals(distance[:, column], codings.document, count),
        )
        for column in (0, 1)
    )
    return masi, jaccard


def _alpha(tally: Tally, observed: Floats, distance: Floats) -> Estimate:
    """From each document's disagreement, and its codings' mean distances to all codings, summed."""
    count = int(tally.judges.sum())
    expected = 2 * distance - tally.judges * distance.sum() / max(count, 1)
    sample = ratio(observed, expected * count / max(count - 1, 1))
    commonest = totals(tally.votes, tally.code).max(initial=0)
    event = count / max(1, int(np.count_nonzero(tally.judges)))
    return complement(against_chance(sample, most=min(count, 2 * (count - commonest)), event=event))


def _near(labels: Labels, member: Ints, stop: Ints, count: Floats) -> Floats:
    """Each member's similarities, by MASI and Jaccard, to the other members in its reach."""
    sums = np.zeros((len(member), 2))
    size = 1 + len(labels.code) / max(1, len(labels.start) - 1)
    for run in batches(stop - np.arange(len(stop)), _STEPS_PER_CALL / size):
        checkpoint()
        add_near_similarities(
            run.start, run.stop, labels.start, labels.code, labels.codes, member, stop, count, sums
        )
    return sums


def _distance_to_all(labels: Labels) -> Floats:
    """By coding: its mean distance to every coding."""
    label, sets = labels.panel.codings.code, len(labels.start) - 1
    count = np.bincount(label, minlength=sets).astype(np.float64)
    holder_start, rows = buckets(labels.code, labels.codes)
    holder = owners(labels.start)[rows]
    sums = np.column_stack([count, count])
    work = totals(np.diff(holder_start)[labels.code], owners(labels.start), sets)
    for run in batches(work, _STEPS_PER_CALL):
        checkpoint()
        add_all_similarities(
            run.start, run.stop, labels.start, labels.code, holder_start, holder, count, sums
        )
    return (1 - sums / max(1, len(label)))[label]


def _distance_to_some(labels: Labels, seed: int) -> Floats:
    """By coding: the same, estimated from its neighbours in a random order."""
    label = labels.panel.codings.code
    count, place = len(label), np.arange(len(label))
    order = np.random.default_rng(seed).permutation(count)
    rows = int(np.diff(labels.start)[label].sum())
    reach = max(_FEWEST_PARTNERS, MOST_OVERLAPS // (4 * rows))
    stop = np.minimum(place + reach + 1, count)
    sums = _near(labels, label[order], stop, np.ones(count))
    partners = np.minimum(place, reach) + stop - place - 1
    distance = np.empty_like(sums)
    distance[order] = (1 - sums / partners[:, None]) * (count - 1) / count
    return distance
