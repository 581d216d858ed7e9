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
    """A review of a review takes its place, and stands on all of the document's own codings."""
    if len(codings.reviewed) == 0:
        return None
    width, is_review = np.int64(len(codings.judges)), codings.is_review()
    key = codings.document * width + codings.judge
    independent = np.flatnonzero(~is_review)
    keys = key[independent]
    reviewer = owners(codings.review_start)
    named = codings.document[reviewer] * width + codings.reviewed
    first, last = np.searchsorted(keys, named), np.searchsorted(keys, named + 1)
    second_hand = first == last

    standing = is_review & ~np.isin(key, named[second_hand])
    left = np.bincount(codings.document[standing], minlength=len(codings.documents))
    # Reviews that name only each other all stand.
    review = np.flatnonzero(standing | (is_review & (left == 0)[codings.document]))

    lowest = named - codings.reviewed
    first = np.where(second_hand, np.searchsorted(keys, lowest), first)
    last = np.where(second_hand, np.searchsorted(keys, lowest + width), last)
    start = offsets(np.where(np.isin(reviewer, review), last - first, 0))
    naming = owners(start)
    coding = independent[first[naming] + positions(start)]
    pairs = np.unique(np.searchsorted(review, reviewer[naming]) * np.int64(len(key)) + coding)
    return ReviewedWork(review, *np.divmod(pairs, len(key)))
