"""The variates that NumPy lacks, cheap enough for a sampler's inner loop."""

import math

from numpy.random import Generator

from rejudge._runtime.compile import inner_part, part


@inner_part
def pick(generator: Generator, count: int) -> int:
    """One of 0 to `count` - 1."""
    return int(generator.random() * count)


@inner_part
def below_exp(chance: float, loss: float) -> bool:
    """Whether `chance` < exp(-`loss`); the series settles most cases without the exponential."""
    if chance <= 1 - loss:
        return True
    return chance * (1 + loss * (1 + loss / 2)) < 1 and chance < math.exp(-loss)


@part
def _normal_tail(generator: Generator, low: float, high: float) -> float:
    """Robert's rejection from an exponential, for 0 <= `low`."""
    rate = (low + math.sqrt(low * low + 4)) / 2
    while True:
        value = low - math.log(generator.random()) / rate
        if value < high and below_exp(generator.random(), (value - rate) * (value - rate) / 2):
            return value


@inner_part
def normal_between(generator: Generator, low: float, high: float) -> float:
    """A standard normal, truncated. Either bound may be infinite."""
    nearest, farthest = max(low, -high, 0.0), max(-low, high)
    if (farthest - nearest) * (farthest + nearest) < 3.5:
        while True:
            value = low + (high - low) * generator.random()
            if below_exp(generator.random(), (value - nearest) * (value + nearest) / 2):
                return value
    return _normal_in_wide_range(generator, low, high)


@part
def _normal_in_wide_range(generator: Generator, low: float, high: float) -> float:
    nearest = max(low, -high)
    if nearest > 0.7:
        return math.copysign(_normal_tail(generator, nearest, max(-low, high)), low)
    while True:
        value = generator.standard_normal()
        if nearest > 0:
            value = math.copysign(value, low)
        # Written so that a bound that is not a number ends the loop.
        if not (value <= low or value >= high):
            return value


@inner_part
def factor_mode(power: float, quadratic: float, linear: float) -> float:
    """Where the density of `factor` is highest."""
    root = math.sqrt(linear * linear + 4 * quadratic * power)
    return (linear + root) / (2 * quadratic) if linear >= 0 else 2 * power / (root - linear)


@part
def factor(generator: Generator, power: float, quadratic: float, linear: float) -> float:
    """A positive c with density c^power exp(-quadratic c^2 / 2 + linear c).

    Every move that rescales normal variables has this conditional. The envelope is a normal or a
    gamma, whichever term curves more at the mode, so that about seven tries in ten succeed.
    """
    if power == 0:
        spread = 1 / math.sqrt(quadratic)
        return spread * (linear * spread + normal_between(generator, -linear * spread, math.inf))
    mode = factor_mode(power, quadratic, linear)
    if not 0 < mode < math.inf:
        return 1.0
    while True:
        if quadratic * mode * mode > power:
            ratio = 1 + generator.standard_normal() / (mode * math.sqrt(quadratic))
            loss = power * (ratio - 1 - math.log(ratio)) if ratio > 0 else math.inf
        else:
            ratio = generator.standard_gamma(power + 1) / power
            loss = quadratic * (mode * (ratio - 1)) ** 2 / 2
        if below_exp(generator.random(), loss):
            return mode * ratio
