"""From scores to ranks."""

import numpy as np

from rejudge._data.arrays import Floats, Ints, owners

# Scores this close differ by the order in which their sums were added up, not by merit.
TIE_TOLERANCE = 1e-9


def best_first(score: Floats, start: Ints) -> Ints:
    """Indices that sort each group by falling score, and keep equal scores in their order."""
    return np.lexsort((-score, owners(start)))


def shared_ranks(score: Floats, start: Ints, *, tolerance: float = TIE_TOLERANCE) -> Ints:
    """Each value's rank in its group, from 1 for the highest. Ties share the lowest rank."""
    order = best_first(score, start)
    ordered = score[order]
    new = np.ones(len(score), dtype=np.bool_)
    new[1:] = ordered[1:] < ordered[:-1] - tolerance
    new[start[:-1]] = True
    tie_start = np.maximum.accumulate(np.where(new, np.arange(len(score)), 0))
    rank = np.empty(len(score), dtype=np.int64)
    rank[order] = tie_start - np.repeat(start[:-1], np.diff(start)) + 1
    return rank
