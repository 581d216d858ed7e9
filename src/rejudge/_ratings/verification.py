"""Whether the verified ratings can speak for the rest."""

import numpy as np

from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.variables import split
from rejudge._stats.sums import means
from rejudge._stats.verified import VerifiedSample

_FEATURES = ("the judges' mean rating", "how far the judges disagree")


def not_random(ratings: RatingArrays, truth: RatingTruth) -> str | None:
    """A warning, if on any variable they are plainly no random sample."""
    parts = split(ratings.non_adaptive(), truth).values()
    found = (_of_one_variable(part.ratings, part.truth) for part in parts if part.truth)
    return next(filter(None, found), None)


def _of_one_variable(ratings: RatingArrays, truth: RatingTruth) -> str | None:
    """The documents must be like the others, and so must what was verified within them."""
    cells, cluster = RatedCells.of(ratings), ratings.cluster()
    mean = means(cells.mean, cells.unit, cells.units)
    features = mean, means(np.abs(cells.mean - mean[cells.unit]), cells.unit, cells.units)
    document = ratings.unit_document
    unit = np.unique(document if cluster is None else cluster[document], return_inverse=True)[1]
    units, known = int(unit.max()) + 1, np.isfinite(truth.rating)
    drawn, usual = np.bincount(unit, known) > 0, [means(one, unit, units) for one in features]
    sampled = None if truth.sampled is None else means(truth.sampled[document], unit, units)
    within = [(one - own[unit])[drawn[unit]] for one, own in zip(features, usual, strict=True)]
    return VerifiedSample(drawn, sampled, 1).not_random(
        zip(_FEATURES, usual, strict=True), "document"
    ) or VerifiedSample(known[drawn[unit]], None, 1).not_random(
        zip(_FEATURES, within, strict=True), "rating"
    )
