"""The variance of an estimate whose data come in independent clusters."""

import numpy as np

from rejudge._data.arrays import Floats
from rejudge._stats.sums import divide


def clustered_variance(squares: Floats, clusters: Floats | float) -> Floats:
    """From the sum over clusters of their squared influence, and their effective number.

    The fit absorbs one cluster's worth of variation, which the factor restores. With one cluster
    the variance is undefined.
    """
    spare = np.subtract(clusters, 1)
    return divide(squares * clusters, np.where(spare > 1e-9, spare, 0.0))


def effective_count(total: Floats, squares: Floats) -> Floats:
    """Kish's effective number of clusters, from the sums of their sizes and squared sizes."""
    return divide(total**2, squares)
