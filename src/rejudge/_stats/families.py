"""Families: judges whose answers are more alike than their skill explains.

If judges err independently, the correlation of two of them is the product of their loadings on the
truth (one common factor). Judges who are linked by a clear excess over that form a family.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.sums import totals

Fit = TypeVar("Fit")

# The prior sd of a pair's departure from one factor, in arcsines, if they are unrelated.
MISFIT = 0.05
# The chance of a false link anywhere in a study.
FALSE_LINK = 0.01
# An independent judge's error variance is at least this share of their distance from the others.
LEAST_ERROR = 0.1
# The prior log-odds against taking one independent voice for an echo.
VOICE_COST = 4.0
# The prior odds that a whole panel is nothing but copies of one judge.
_ALL_COPIES = 0.001

# The search starts once from each of these: pairs with a higher correlation are taken as linked.
_STARTS = (np.inf, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)
_ROUNDS, _SWEEPS = 5, 40
_LEAST_CHANCE, _MOST_RIVALS = 0.05, 3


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


@dataclass(frozen=True, eq=False)
class Families:
    """By judge: their family, from 0, and their errors' mean correlation with the rest of it."""

    family: Ints
    correlation: Floats

    @classmethod
    def none(cls, judges: int) -> "Families":
        """Each judge alone."""
        return cls(np.arange(judges), np.zeros(judges))

    def with_copies(self, groups: list[Ints]) -> "Families":
        """These groups too, each as a family of exact copies."""
        family, correlation = self.family.copy(), self.correlation.copy()
        for number, members in enumerate(groups):
            family[members], correlation[members] = len(family) + number, 1.0
        return Families(np.unique(family, return_inverse=True)[1], correlation)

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
class Explanation:
    """Families that would account for the judges' agreement, and what they leave unexplained.

    `misfit` is half the sum, over pairs across families, of chi-squared beyond its mean.
    """

    families: Families
    misfit: float = 0.0

    @property
    def dismissed(self) -> float:
        """The independent voices that it takes for echoes. An exact copy has none."""
        family, correlation = self.families.family, self.families.correlation
        return float((1 - 1 / np.bincount(family)[family]) @ (1 - correlation))

    @property
    def penalty(self) -> float:
        """Minus its log-posterior."""
        return self.misfit + VOICE_COST * self.dismissed


def with_chances(found: list[Explanation]) -> list[tuple[Families, float]]:
    """The likeliest families, and any rivals, with their chances.

    Of groups that each agree only among themselves, any could hold the truth, and the votes cannot
    tell. The odds are the inverse square of their penalties, less the misfit that all have.
    """
    common = min(one.misfit for one in found)
    return likeliest([(one.families, 1 / ((one.penalty - common) ** 2 + 1e-100)) for one in found])


def likeliest(odds: list[tuple[Families, float]]) -> list[tuple[Families, float]]:
    """With chances in place of odds: the likeliest first, and without those that hardly count."""
    least = _LEAST_CHANCE * sum(own for _, own in odds)
    kept = sorted((one for one in odds if one[1] >= least), key=lambda one: -one[1])
    return [(families, float(own / sum(each for _, each in kept))) for families, own in kept]


def mixture(
    fits: Iterable[Fit], found: list[tuple[Families, float]], mix: Callable[[Fit, Fit, float], Fit]
) -> Fit:
    """A fit for each of `found`, averaged by their chances. `mix` takes its second fit's weight."""
    (mean, *rivals), (so_far, *chances) = fits, (chance for _, chance in found)
    for rival, chance in zip(rivals, chances, strict=True):
        so_far += chance
        mean = mix(mean, rival, chance / so_far)
    return mean


def odds_of_copies(cases: float) -> float:
    """That judges who differ on none of these cases are copies, rather than their task easy.

    If the share of cases that divide independent judges is uniform, none does with the chance
    1 / (cases + 1).
    """
    return _ALL_COPIES * (float(cases) + 1)


def explanations(pairs: Pairs) -> list[Explanation]:
    """The explanation with the least penalty, and any that take other judges for a family."""
    critical = -ndtri(FALSE_LINK / max(len(pairs.one), 1))
    related = _excess(pairs, 0.0, 0.0) > critical
    if len(pairs.one) < 2 or not related.any():
        return [Explanation(Families.none(pairs.judges))]
    ends: dict[bytes, Explanation] = {}

    def settled(family: Ints, rounds: int = _ROUNDS) -> Explanation:
        """Fit the factor to the pairs across families, and link those that exceed it, in turn."""
        if (key := family.tobytes()) not in ends:
            inside = family[pairs.one] == family[pairs.other]
            expected, variance = _one_factor(pairs, ~inside)
            excess = _excess(pairs, expected, variance)
            linked = pairs.components(related & (excess > critical))
            if rounds > 1 and not np.array_equal(linked, family):
                ends[key] = settled(linked, rounds - 1)
            else:
                families = Families(family, _error_correlation(pairs, expected, inside))
                ends[key] = Explanation(families, (excess[~inside] ** 2 - 1).clip(0).sum() / 2)
        return ends[key]

    starts = (pairs.components(related & (pairs.correlation >= bar)) for bar in _STARTS)
    best, *rest = sorted(map(settled, starts), key=attrgetter("penalty"))
    alone = best.families.correlation == 0
    if alone.all():
        return [best, *[one for one in rest if one.families.correlation.any()][:1]]
    family, found = best.families.family, {best.families.family.tobytes(): best}
    others = related & alone[pairs.one] & alone[pairs.other]
    inside, size = family[pairs.one] == family[pairs.other], np.bincount(family)
    # Each of the largest families is taken in turn to hold the truth.
    for freed in np.argsort(-size, kind="stable")[: min((size > 1).sum(), _MOST_RIVALS)]:
        rival = settled(pairs.components(others | (inside & (family[pairs.one] != freed))))
        if rival.families.correlation[alone].any():
            found[rival.families.family.tobytes()] = rival
    return sorted(found.values(), key=attrgetter("penalty"))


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
