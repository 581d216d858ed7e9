"""King's variance of the coefficient of consistency (his equations 16 to 23).

It assumes that every judge chooses a code with the same probability, `rate` (his p), in every
document. A real code belongs to some documents and not to others, so it can be far too small.
"""

from rejudge._data.arrays import Floats
from rejudge._stats.sums import divide


def adjustment_factor(rate: Floats, judges: float) -> Floats:
    """The variance from all pairs of these judges over that from as many independent pairs."""
    return 1 + 2 * (judges - 2) * rate / (1 + rate)


def relative_efficiency(rate: Floats, judges: float) -> Floats:
    """What a judge is worth when all pairs are compared, over their worth in independent pairs."""
    return (judges - 1) / adjustment_factor(rate, judges)


def consistency_variance(rate: Floats, judges: float, pairs: float) -> Floats:
    """For `pairs` comparisons in all: the documents times the pairs among their `judges`.

    Equation 23 is printed with the covariance of the pairs that both chose and that neither chose.
    The denominator is all pairs less the second count, so its sign is reversed here.
    """
    both, neither = rate**2, (1 - rate) ** 2
    both_variance = both * (1 - both) * adjustment_factor(rate, judges)
    either_variance = neither * (1 - neither) * adjustment_factor(1 - rate, judges)
    covariance = (2 * judges - 3) * both * neither
    consistency = divide(both, 1 - neither)
    spread = both_variance - 2 * consistency * covariance + consistency**2 * either_variance
    return divide(spread.clip(0), pairs * (1 - neither) ** 2)
