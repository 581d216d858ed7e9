"""Whether the verified questions can speak for the rest."""

from collections.abc import Iterator

import numpy as np

from rejudge._data.arrays import Floats, owners
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.distances import Distances
from rejudge._stats.sums import means
from rejudge._stats.verified import VerifiedSample


def not_random(
    rankings: RankingArrays, truth: RankTruth, distances: Distances | None = None
) -> str | None:
    """A warning, if they are plainly no random sample. A conversation's turns count as one."""
    cluster = rankings.cluster()
    unit = np.arange(len(rankings.questions)) if cluster is None else cluster
    units, known = int(unit.max()) + 1, truth.verified()
    drawn = np.bincount(unit[owners(rankings.slot_start)[known]], minlength=units) > 0

    def features() -> Iterator[tuple[str, Floats]]:
        own = distances or Distances(rankings)
        yield "how much the judges disagree", own.to_peers.by(unit[own.cells.question], units).share

    sampled = None if truth.sampled is None else means(truth.sampled, unit, units)
    return VerifiedSample(drawn, sampled, 1).not_random(features(), "question")
