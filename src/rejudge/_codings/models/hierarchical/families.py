"""Which judges share their mistakes, from the correlations of their codings.

The test is in `_stats/families.py`. Here the cost is kept linear in the number of judges.
"""

from dataclasses import replace
from operator import attrgetter

import numpy as np

from rejudge._codings.models.blocks import on_threads
from rejudge._codings.models.hierarchical.blocs import find_blocs
from rejudge._codings.models.hierarchical.kernels.pairs import OWN_MEANS, correlate_pairs
from rejudge._codings.tally import as_int32, buckets
from rejudge._data.arrays import Floats, offsets, owners, take_groups
from rejudge._data.codings import CodingArrays
from rejudge._runtime.batches import batches
from rejudge._stats.families import (
    Explanation,
    Families,
    Pairs,
    explanations,
    likeliest,
    odds_of_copies,
    with_chances,
)

# The comparisons of codings in all, and the least and most for one coding.
_COMPARISONS, _PARTNERS = 30_000_000, (8, 128)
_FEWEST_DOCUMENTS, _BATCH = 8, 1_000_000
# The shared documents from which two judges are compared well. Without such pairs, look for blocs.
_AMPLE = 30


def find_families(first: CodingArrays) -> list[tuple[Families, float]]:
    """From each judge's first codings: the likeliest families and any rivals, with chances."""
    pairs = correlations(first)
    if len(pairs.one) and pairs.correlation.min() > 1 - 1e-9:
        family = pairs.components(pairs.correlation > 0)
        copies = Families(family, np.where(np.bincount(family)[family] > 1, 1.0, 0.0))
        odds = odds_of_copies(pairs.documents.max())
        return likeliest([(Families.none(pairs.judges), 1.0), (copies, odds)])
    found = explanations(pairs)
    ample = np.where(pairs.documents >= _AMPLE, 1.0, 0.0)
    if (pairs.by_judge(ample, ample) > 0)[first.judge].sum() < 0.9 * len(first.judge):
        found = _by_blocs(first, found[0].families) or found
    return with_chances(found)


def _by_blocs(first: CodingArrays, found: Families) -> list[Explanation]:
    """Each of two blocs as one more family, unless the pairs have shown most of one already."""
    blocs, both = find_blocs(first), []
    if any((found.correlation[bloc.members] > 0).mean() > 0.9 for bloc in blocs):
        return []
    for bloc in blocs:
        family = np.where(bloc.members, found.family[bloc.members][0], found.family)
        correlation = np.where(bloc.members, bloc.correlation, found.correlation)
        both.append(Explanation(Families(np.unique(family, return_inverse=True)[1], correlation)))
    return sorted(both, key=attrgetter("penalty"))


def correlations(first: CodingArrays) -> Pairs:
    """A coding is compared with a bounded number of others, so the cost is linear in the judges."""
    judges, count = len(first.judges), len(first.judge)
    sizes = np.bincount(first.document, minlength=len(first.documents))
    partners = int(np.clip(_COMPARISONS // max(count, 1), *_PARTNERS))
    if sizes.max() > 2 * partners:
        first = _likes_together(first)
    frequency = np.bincount(first.code, minlength=len(first.codes)) / max(count, 1)
    bar = np.sort(frequency)[-OWN_MEANS - 1] if len(frequency) > OWN_MEANS else 0.0
    commonest = np.flatnonzero(frequency > bar)
    common = np.full(len(frequency), OWN_MEANS)
    common[commonest] = np.arange(len(commonest))
    bounds, seat = offsets(sizes), np.zeros((count + 1, 4), dtype=np.int32)
    seat[:, 0], seat[:-1, 1] = first.start, first.judge
    seat[:-1, 2], seat[:-1, 3] = bounds[:-1].repeat(sizes), bounds[1:].repeat(sizes)
    work = np.bincount(first.judge, np.minimum(sizes, 2 * partners)[first.document], judges)
    shared = (
        *buckets(first.judge, judges),
        seat,
        as_int32(first.code),
        common,
        frequency,
        frequency[commonest],
        float(frequency @ frequency),
        partners,
        _FEWEST_DOCUMENTS,
    )

    def of_judges(own: slice) -> Floats:
        most = min(work[own].sum() // _FEWEST_DOCUMENTS, (own.stop - own.start) * judges)
        out = np.empty((int(most), 4))
        return out[: correlate_pairs(own.start, own.stop, *shared, out)].copy()

    rows = np.concatenate(on_threads(of_judges, batches(work, max(_BATCH, 50 * judges))))
    one, other = rows[:, :2].T.astype(np.int64, order="C")
    return Pairs(judges, one, other, rows[:, 2].clip(-1, 1), rows[:, 3].copy())


def _likes_together(first: CodingArrays) -> CodingArrays:
    """Each document's codings in the order of their judges' min-hashes, so that copies meet."""
    coding, random = owners(first.start), np.random.default_rng(0)
    keys = []
    for _ in range(4):
        mark = random.random(len(first.documents))[first.document[coding]]
        mark = (mark + random.random(len(first.codes))[first.code]) % 1
        keys.append(np.ones(len(first.judges)))
        np.minimum.at(keys[-1], first.judge[coding], mark)
    place = np.argsort(np.lexsort(keys))
    order = np.argsort(first.document * np.int64(len(place)) + place[first.judge])
    start, rows = take_groups(first.start, order)
    return replace(first, judge=first.judge[order], start=start, code=first.code[rows])
