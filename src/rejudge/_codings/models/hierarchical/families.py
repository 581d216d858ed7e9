"""Families: judges whose answers are more alike than their skill explains.

If judges err independently, the correlation of two of them is the product of their loadings on the
truth (one common factor). Judges who are linked by a clear excess over that form a family.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from rejudge._codings.models.hierarchical.kernels.pairs import OWN_MEANS, correlate_pairs
from rejudge._codings.tally import as_int32, buckets
from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, take_groups
from rejudge._data.codings import CodingArrays
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.sums import totals

# The prior sd of a pair's departure from one factor, in arcsines, if they are unrelated.
MISFIT = 0.05
# The chance of a false link anywhere in a study.
FALSE_LINK = 0.01
# An independent judge's error variance is at least this share of their distance from the others.
LEAST_ERROR = 0.1
# The prior log-odds against a judge being a family's further member; less for closer copies.
MEMBER_COST = 4.0

# The search starts once from each of these: pairs with a higher correlation are taken as linked.
_STARTS = (np.inf, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)
_ROUNDS, _SWEEPS = 5, 40
# The comparisons of codings in all, and the least and most for one coding.
_COMPARISONS, _PARTNERS = 30_000_000, (8, 128)
_FEWEST_DOCUMENTS = 8


@dataclass(frozen=True, eq=False)
class Families:
    """By judge: their family, from 0, and their errors' mean correlation with the rest of it."""

    family: Ints
    correlation: Floats

    def weights(self, document: Ints, judge: Ints, share: Floats) -> Floats:
        """By coding: one over the design effect. `share` is the coding's part of its judge."""
        weight = np.ones(len(judge))
        related = np.flatnonzero(self.correlation[judge] > 0)
        key = document[related] * np.int64(len(self.family)) + self.family[judge[related]]
        group = np.unique(key, return_inverse=True)[1]
        others = np.maximum(np.bincount(group, share[related])[group] - 1, 0)
        weight[related] = 1 / (1 + others * self.correlation[judge[related]])
        return weight


@dataclass(frozen=True, eq=False)
class Pairs:
    """Two judges, the correlation of their answers, and the effective documents behind it."""

    judges: int
    one: Ints
    other: Ints
    correlation: Floats
    documents: Floats

    def by_judge(self, for_one: Floats, for_other: Floats) -> Floats:
        """Sums over each judge's pairs."""
        sums = totals(for_one, self.one, self.judges)
        return sums + totals(for_other, self.other, self.judges)

    def components(self, linked: Bools) -> Ints:
        """By judge: the group that the links join them to."""
        links = np.ones(linked.sum()), (self.one[linked], self.other[linked])
        graph = coo_array(links, shape=(self.judges, self.judges))
        return np.asarray(connected_components(graph, directed=False)[1])


def find_families(first: CodingArrays) -> Families:
    """From each judge's first codings.

    Of two groups that each agree only among themselves, either could be the family. So the search
    has several starts, and the explanation with the least penalty is kept.
    """
    pairs = correlations(first)
    alone = Families(np.arange(pairs.judges), np.zeros(pairs.judges))
    critical = -ndtri(FALSE_LINK / max(len(pairs.one), 1))
    related = _excess(pairs, 0.0, 0.0) > critical
    if len(pairs.one) < 2 or not related.any():
        return alone
    seen: set[bytes] = set()
    best, least = alone, np.inf
    for bar in _STARTS:
        family = pairs.components(related & (pairs.correlation >= bar))
        for remaining in range(_ROUNDS, 0, -1):
            if family.tobytes() in seen:
                break
            seen.add(family.tobytes())
            inside = family[pairs.one] == family[pairs.other]
            expected, variance = _one_factor(pairs, ~inside)
            excess = _excess(pairs, expected, variance)
            linked = pairs.components(related & (excess > critical))
            if remaining == 1 or np.array_equal(linked, family):
                found = Families(family, _error_correlation(pairs, expected, inside))
                penalty = _penalty(found, np.where(inside, 1.0, excess**2))
                if penalty < least:
                    best, least = found, penalty
            family = linked
    return best


def _one_factor(pairs: Pairs, used: Bools) -> tuple[Floats, Floats]:
    """By pair: the product of the loadings that the `used` pairs give, and its variance.

    Weighted least squares. One more document at the judge's highest correlation keeps a loading
    high where the pairs say nothing, so that no family is found for want of evidence.
    """
    one, other, r = pairs.one, pairs.other, pairs.correlation
    weight = used / (1 / pairs.documents + MISFIT**2)
    highest = np.zeros(pairs.judges)
    np.maximum.at(highest, np.append(one, other), np.tile(r, 2))
    distance = weight * (1 - r)
    distance = pairs.by_judge(distance, distance) / (pairs.by_judge(weight, weight) + 1e-12)
    most, prior = np.sqrt(1 - LEAST_ERROR * distance), np.sqrt(highest)
    loading, weighted = prior, weight * r
    for _ in range(_SWEEPS):
        checkpoint()
        mine, theirs = loading[one], loading[other]
        precision = pairs.by_judge(weight * theirs**2, weight * mine**2) + 1
        fitted = (pairs.by_judge(weighted * theirs, weighted * mine) + prior) / precision
        before, loading = loading, (loading + np.clip(fitted, -most, most)) / 2
        if np.abs(loading - before).max() < 1e-4:
            break
    # A loading at its bound cannot be higher, however little is known of it.
    variance = np.minimum(1 / precision, (most - np.abs(loading)) ** 2)
    mine, theirs = loading[one], loading[other]
    return mine * theirs, variance[one] * theirs**2 + variance[other] * mine**2


def _excess(pairs: Pairs, expected: Floats | float, variance: Floats | float) -> Floats:
    """In standard errors. The arcsine steadies a correlation's variance (with Anscombe's 3/4)."""
    shrunk = pairs.documents / (pairs.documents + 0.75)
    apart = np.arcsin(shrunk * pairs.correlation) - np.arcsin(shrunk * expected)
    variance = variance / (1 - (shrunk * expected) ** 2)
    excess: Floats = apart / np.sqrt(1 / pairs.documents + MISFIT**2 + variance)
    return excess


def _error_correlation(pairs: Pairs, expected: Floats, inside: Bools) -> Floats:
    weight = inside * pairs.documents
    part, whole = weight * (pairs.correlation - expected), weight * (1 - expected)
    return np.clip(pairs.by_judge(part, part) / (pairs.by_judge(whole, whole) + 1e-12), 0, 1)


def _penalty(families: Families, squares: Floats) -> float:
    """Half of chi-squared, and the prior against the families' further members."""
    further = 1 - 1 / np.bincount(families.family)[families.family]
    return float(squares.sum() / 2 + MEMBER_COST * further @ np.sqrt(1 - families.correlation))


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
    common = np.full(len(frequency), -1)
    common[commonest] = np.arange(len(commonest))
    bounds = offsets(sizes).astype(np.int32)
    comparisons = int(sizes @ np.minimum(sizes, 2 * partners)) // 2
    out = np.empty((min(comparisons // _FEWEST_DOCUMENTS, judges**2), 4))
    rows = correlate_pairs(
        *buckets(first.judge, judges),
        np.column_stack([bounds[:-1], bounds[1:]]).repeat(sizes, axis=0),
        as_int32(first.judge),
        np.require(first.start, np.int64, ["C", "W"]),
        as_int32(first.code),
        common,
        totals(frequency[first.code], owners(first.start), count),
        frequency[commonest],
        float(frequency @ frequency),
        partners,
        _FEWEST_DOCUMENTS,
        out,
    )
    one, other, correlation, documents = out[:rows].T.copy()
    return Pairs(
        judges, one.astype(np.int64), other.astype(np.int64), correlation.clip(-1, 1), documents
    )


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
