"""Random variates from xoshiro256++, cheap enough to inline in a sampler's inner loop."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rejudge._data.arrays import Floats
from rejudge._runtime.compile import inner_part, part

# The generator's four words of state, which every call advances.
Stream: TypeAlias = NDArray[np.uint64]

_LAYERS = 256
# Marsaglia and Tsang's constants: where the normal's tail starts, and each layer's area.
_TAIL, _AREA = 3.6541528853610088, 0.00492867323397466


def _ziggurat() -> tuple[Floats, Floats]:
    """The right edge of each layer, from the bottom, and the density there."""
    edges = [_AREA / math.exp(-(_TAIL**2) / 2), _TAIL]
    while len(edges) < _LAYERS:
        edges.append(math.sqrt(-2 * math.log(_AREA / edges[-1] + math.exp(-(edges[-1] ** 2) / 2))))
    edge = np.array([*edges, 0.0])
    return edge, np.exp(-(edge**2) / 2)


_EDGE, _HEIGHT = _ziggurat()


@inner_part
def bits(stream: Stream) -> np.uint64:
    """64 random bits."""
    a, b, c, d = stream[0], stream[1], stream[2], stream[3]
    total = a + d
    result: np.uint64 = ((total << np.uint64(23)) | (total >> np.uint64(41))) + a
    c ^= a
    d ^= b
    stream[0] = a ^ d
    stream[1] = b ^ c
    stream[2] = c ^ (b << np.uint64(17))
    stream[3] = (d << np.uint64(45)) | (d >> np.uint64(19))
    return result


@inner_part
def uniform(stream: Stream) -> float:
    """Strictly between 0 and 1."""
    return (float(np.int64(bits(stream) >> np.uint64(12))) + 0.5) * 2.0**-52


@inner_part
def pick(stream: Stream, count: int) -> int:
    """One of 0 to `count` - 1."""
    return int(uniform(stream) * count)


@inner_part
def below_exp(chance: float, loss: float) -> bool:
    """Whether `chance` < exp(-`loss`); the series settles most cases without the exponential."""
    if chance <= 1 - loss:
        return True
    return chance * (1 + loss * (1 + loss / 2)) < 1 and chance < math.exp(-loss)


@part
def normal(stream: Stream) -> float:
    """A standard normal, by the ziggurat."""
    while True:
        word = bits(stream)
        layer = word & np.uint64(_LAYERS - 1)
        value = float((np.int64(word) >> 11) * 2.0**-52 * _EDGE[layer])
        if abs(value) < _EDGE[layer + np.uint64(1)]:
            return value
        if layer == 0:
            return math.copysign(_normal_tail(stream, float(_TAIL), math.inf), value)
        low, high = _HEIGHT[layer], _HEIGHT[layer + np.uint64(1)]
        if low + uniform(stream) * (high - low) < math.exp(-value * value / 2):
            return value


@part
def _normal_tail(stream: Stream, low: float, high: float) -> float:
    """Robert's rejection from an exponential, for 0 <= `low`."""
    rate = (low + math.sqrt(low * low + 4)) / 2
    while True:
        value = low - math.log(uniform(stream)) / rate
        if value < high and below_exp(uniform(stream), (value - rate) * (value - rate) / 2):
            return value


@inner_part
def normal_between(stream: Stream, low: float, high: float) -> float:
    """A standard normal, truncated. Either bound may be infinite."""
    nearest, farthest = max(low, -high, 0.0), max(-low, high)
    if (farthest - nearest) * (farthest + nearest) < 3.5:
        while True:
            word = bits(stream)
            value = low + (high - low) * (float(np.int64(word >> np.uint64(32))) + 0.5) * 2.0**-32
            chance = float(np.int64(word & np.uint64(0xFFFFFFFF))) * 2.0**-32
            if below_exp(chance, (value - nearest) * (value + nearest) / 2):
                return value
    return _normal_in_wide_range(stream, low, high)


@part
def _normal_in_wide_range(stream: Stream, low: float, high: float) -> float:
    nearest = max(low, -high)
    if nearest > 0.7:
        return math.copysign(_normal_tail(stream, nearest, max(-low, high)), low)
    while True:
        value = normal(stream)
        if nearest > 0:
            value = math.copysign(value, low)
        # Written so that a bound that is not a number ends the loop.
        if not (value <= low or value >= high):
            return value


@part
def gamma(stream: Stream, shape: float) -> float:
    """A gamma variate with scale 1 and `shape` >= 1, by Marsaglia and Tsang's method."""
    centre = shape - 1 / 3
    slope = 1 / math.sqrt(9 * centre)
    while True:
        z = normal(stream)
        cube = (1 + slope * z) ** 3
        if cube > 0:
            chance = uniform(stream)
            if chance < 1 - 0.0331 * z**4:
                return centre * cube
            if math.log(chance) < z * z / 2 + centre * (1 - cube + math.log(cube)):
                return centre * cube


@inner_part
def factor_mode(power: float, quadratic: float, linear: float) -> float:
    """Where the density of `factor` is highest."""
    root = math.sqrt(linear * linear + 4 * quadratic * power)
    return (linear + root) / (2 * quadratic) if linear >= 0 else 2 * power / (root - linear)


@part
def factor(stream: Stream, power: float, quadratic: float, linear: float) -> float:
    """A positive c with density c^power exp(-quadratic c^2 / 2 + linear c).

    Every move that rescales normal variables has this conditional. The envelope is a normal or a
    gamma, whichever term bends more at the mode, so that about seven tries in ten succeed.
    """
    if power == 0:
        spread = 1 / math.sqrt(quadratic)
        return spread * (linear * spread + normal_between(stream, -linear * spread, math.inf))
    mode = factor_mode(power, quadratic, linear)
    if not 0 < mode < math.inf:
        return 1.0
    while True:
        if quadratic * mode * mode > power:
            ratio = 1 + normal(stream) / (mode * math.sqrt(quadratic))
            loss = power * (ratio - 1 - math.log(ratio)) if ratio > 0 else math.inf
        else:
            ratio = gamma(stream, power + 1) / power
            loss = quadratic * (mode * (ratio - 1)) ** 2 / 2
        if below_exp(uniform(stream), loss):
            return mode * ratio
