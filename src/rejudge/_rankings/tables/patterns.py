"""How a judge goes wrong, in plain words, where the evidence says so.

The patterns come from distances alone, so they are the same under every method.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rejudge._data.arrays import Bools, Floats
from rejudge._rankings.distances import Discordance, Distances
from rejudge._rankings.models.borda import consistency_weights
from rejudge._rankings.tables.position import echo
from rejudge._runtime.errors import listed
from rejudge._stats.means import binomial_tail
from rejudge._stats.sums import divide, totals

ECHO = "echoes the order shown"
ERRATIC = "erratic"
STEADY = "steady but apart"
APART = "apart"

# With much data any difference is significant; a pattern must also be large enough to matter.
_LEAST_EXCESS = 0.05
_LEAST_ECHO = 0.2
# Answers at random differ on half of the pairs.
_NEAR_CHANCE = 0.4
# Pure noise puts a judge as far from themselves as from their peers; pure bias, at no distance.
_MOSTLY_NOISE = 0.8
_MOSTLY_BIAS = 0.5
# weighted-borda rests on judges who hold this much of its weight, and this multiple of their due.
_LEAST_HELD = 0.15
_LEAST_MULTIPLE = 1.25


@dataclass(frozen=True, eq=False)
class _Standing:
    """By judge: a distance, everyone's on the same questions, and the pairs of evidence."""

    own: Floats
    usual: Floats
    trials: Floats

    @property
    def is_high(self) -> Bools:
        return self.own > self.usual + _LEAST_EXCESS

    @cached_property
    def typical(self) -> Floats:
        """`usual`, raised to the middle judge's level if a few judges far below pull it down."""
        excess = (self.own - self.usual)[self.trials > 0]
        return self.usual + (max(float(np.median(excess)), 0) if len(excess) else 0)

    def chance_above(self, expected: Floats) -> Floats:
        return binomial_tail(self.own, self.trials, expected)

    def chance_below(self, expected: Floats) -> Floats:
        return binomial_tail(1 - self.own, self.trials, 1 - expected)


class Patterns:
    """Each test for standing out shares 1 - `level` among all of the judges.

    `recurring` says that an item is the same thing in every question, as on a leaderboard.
    """

    def __init__(self, distances: Distances, level: float, *, recurring: bool) -> None:
        self._distances = distances
        self._recurring = recurring
        self._alpha = 1 - level
        self._strict = self._alpha / len(distances.rankings.judges)
        repeated = divide(distances.to_self.pairs, distances.cells.total(distances.pairs))
        self._self = self._standing(distances.to_self.share, np.minimum(repeated, 1))
        self._peers = self._standing(distances.to_peers.share, _gain_from_peers(distances))

    @cached_property
    def names(self) -> list[str | None]:
        """By judge: their pattern, or None."""
        own, peers, strict = self._self, self._peers, self._strict
        slope, chance = echo(self._distances.rankings, recurring=self._recurring)
        apart = peers.is_high & (peers.chance_above(peers.usual) < strict)
        restless = (own.own > own.typical + _LEAST_EXCESS) & (
            own.chance_above(own.typical) < strict
        )
        random = own.chance_above(np.full_like(own.own, _NEAR_CHANCE)) < strict
        noisy = own.chance_above(_MOSTLY_BIAS * peers.own) < self._alpha
        steady = self._steady & (own.chance_below(peers.own) < self._alpha)
        found = {
            ECHO: (slope >= _LEAST_ECHO) & (chance < strict),
            ERRATIC: (apart & noisy | restless | random) & ~(own.own < _MOSTLY_NOISE * peers.own),
            STEADY: steady & (apart | self._steady_in_vain()),
            APART: apart,
        }
        return [str(name) or None for name in np.select(list(found.values()), list(found), "")]

    def weighting_warnings(self) -> tuple[str, ...]:
        """Warn if consistency weights favour judges who agree with themselves and nobody else."""
        distances, judges = self._distances, self._distances.rankings.judges
        weight = consistency_weights(distances)
        held, due = self._share_of(weight), self._share_of(np.ones_like(weight))
        named = np.isin(np.array(self.names, dtype=str), [STEADY, ECHO])
        favoured = held > _LEAST_MULTIPLE * due
        suspect = favoured & (named | self._steady & self._peers.is_high)
        if held[suspect].sum() < _LEAST_HELD and not (suspect & named).any():
            return ()
        names = judges.filter(suspect)
        return (
            "weighted-borda rests on judges who are steady but apart from the rest:"
            f" {held[suspect].sum():.0%} of its weight goes to {listed(names, len(names))}, where"
            f" equal weights would give {due[suspect].sum():.0%}. A judge can be consistent and"
            " wrong; compare with --method hierarchical.",
        )

    @property
    def _steady(self) -> Bools:
        return (self._self.own <= _MOSTLY_BIAS * self._peers.own) & ~self._self.is_high

    def _steady_in_vain(self) -> Bools:
        """Far steadier than the others, and yet no closer to them than they are to each other.

        Among noisy peers every distance is near chance, so a biased judge barely stands out. What
        shows is the gap to an unbiased judge who is as steady. For normal scores a distance d is a
        correlation of cos(pi d), and such a judge's correlation with the others is the geometric
        mean of the judge's with themselves and theirs with each other.
        """
        own, peers = self._self, self._peers
        steadier = (own.own <= _MOSTLY_BIAS * own.usual) & (
            own.chance_below(own.usual) < self._strict
        )
        correlations = np.cos(np.pi * np.array([own.own, self._among_others()])).clip(min=0)
        unbiased = np.arccos(np.sqrt(correlations.prod(axis=0))) / np.pi
        far: Bools = peers.own >= np.maximum(peers.usual, unbiased + _LEAST_EXCESS)
        return steadier & far & (peers.chance_above(unbiased) < self._alpha)

    def _among_others(self) -> Floats:
        """By judge: the distance between the other judges of their questions."""
        rankings, cells = self._distances.rankings, self._distances.cells
        own = self._distances.to_peers
        everyone = own.by(cells.question, len(rankings.questions))
        pairs = np.round(everyone.pairs[cells.question] - 2 * own.pairs, 6)
        share = divide(everyone.distance[cells.question] - 2 * own.distance, pairs)
        weight = np.where(np.isnan(share), 0, self._distances.evidence)
        return (
            Discordance(weight * np.nan_to_num(share), weight)
            .by(cells.judge, len(rankings.judges))
            .share
        )

    def _share_of(self, weight: Floats) -> Floats:
        """By judge: their share of a question's weight, averaged over all questions."""
        rankings, cells = self._distances.rankings, self._distances.cells
        questions = len(rankings.questions)
        within = weight / totals(weight, cells.question, questions)[cells.question]
        return totals(within, cells.judge, len(rankings.judges)) / questions

    def _standing(self, share: Floats, part: Floats) -> _Standing:
        """`part` scales each cell's evidence."""
        rankings, cells = self._distances.rankings, self._distances.cells
        trials = np.where(np.isnan(share), 0, self._distances.evidence * part)
        count = trials * np.nan_to_num(share)
        questions, judges = len(rankings.questions), len(rankings.judges)
        usual = divide(*(totals(x, cells.question, questions) for x in (count, trials)))
        expected = trials * np.nan_to_num(usual)[cells.question]
        count, expected, trials = (
            totals(x, cells.judge, judges) for x in (count, expected, trials)
        )
        return _Standing(divide(count, trials), divide(expected, trials), trials)


def _gain_from_peers(distances: Distances) -> Floats:
    """By cell: how much surer its mean distance to several peers is than its distance to one.

    The gain is at most two, since the judge's own half of the variance does not average out.
    """
    peers = divide(
        distances.to_peers.pairs, distances.cells.total(distances.weight * distances.pairs)
    )
    return np.nan_to_num(2 * peers / (1 + peers))
