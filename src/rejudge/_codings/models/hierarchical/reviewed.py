"""Which independent codings each review looked at."""

from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Ints, offsets, owners, positions
from rejudge._data.codings import CodingArrays


@dataclass(frozen=True, eq=False)
class ReviewedWork:
    """`review` and `coding` index the codings; `owner` says which review saw each `coding`."""

    review: Ints
    owner: Ints
    coding: Ints


def reviewed_work(codings: CodingArrays) -> ReviewedWork | None:
    """None if there are no reviews."""
    if len(codings.reviewed) == 0:
        return None
    width, is_review = np.int64(len(codings.judges)), codings.is_review()
    review, independent = np.flatnonzero(is_review), np.flatnonzero(~is_review)
    keys = (codings.document * width + codings.judge)[independent]
    naming = owners(codings.review_start)
    named = codings.document[naming] * width + codings.reviewed
    first = np.searchsorted(keys, named)
    start = offsets(np.searchsorted(keys, named + 1) - first)
    name = owners(start)
    coding = independent[first[name] + positions(start)]
    return ReviewedWork(review, np.searchsorted(review, naming[name]), coding)
