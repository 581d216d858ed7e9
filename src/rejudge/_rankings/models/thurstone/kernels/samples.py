"""Moves within one ranking or one judge, given the locations."""

import math

import numpy as np
from numpy.random import Generator

from rejudge._data.arrays import Floats
from rejudge._rankings.models.thurstone.kernels.state import SIGMA_SHAPE, ChainState, SamplerInput
from rejudge._rankings.models.thurstone.kernels.variates import (
    below_exp,
    factor,
    factor_mode,
    normal_between,
    pick,
)
from rejudge._runtime.compile import inner_part, part

# In shorter lists, warping costs more time than it saves.
_SHORTEST_BENT = 24


@inner_part
def lowest(sample: Floats, first: np.uint32, end: np.uint32) -> float:
    """The least of some rows' samples."""
    least = math.inf
    for row in range(first, end):
        least = min(least, sample[row])
    return least


@inner_part
def highest(sample: Floats, first: np.uint32, end: np.uint32) -> float:
    """The greatest of some rows' samples."""
    most = -math.inf
    for row in range(first, end):
        most = max(most, sample[row])
    return most


@part
def redraw_samples(layout: SamplerInput, state: ChainState) -> None:
    """Draw each sample afresh, between the tiers above and below it."""
    generator, location, sample = state.generator, state.location, state.sample
    item, tier_start = layout.item, layout.tier_start
    for ranking in range(len(layout.share)):
        sharpness = math.sqrt(state.precision[ranking])
        spread = 1 / sharpness
        end = layout.first_tier[ranking + 1]
        high = math.inf
        for tier in range(layout.first_tier[ranking], end):
            first, after = tier_start[tier], tier_start[tier + 1]
            low = highest(sample, after, tier_start[tier + 2]) if tier + 1 < end else -math.inf
            least = math.inf
            for row in range(first, after):
                mean = location[item[row]]
                z = normal_between(generator, (low - mean) * sharpness, (high - mean) * sharpness)
                sample[row] = min(max(mean + spread * z, low), high)
                least = min(least, sample[row])
            high = least


@part
def rescale_judges(layout: SamplerInput, state: ChainState) -> None:
    """Draw each unit's sigma together with the spread of its samples, then each ranking's level.

    Given the samples alone, sigma could barely move.
    """
    generator, location, sample, item = state.generator, state.location, state.sample, layout.item
    start, share = layout.start, layout.share
    means = state.spare
    for unit in range(len(state.sigma)):
        rankings = range(layout.unit_start[unit], layout.unit_start[unit + 1])
        free = samples = product = locations = 0.0
        for ranking in rankings:
            x = m = xx = xm = mm = 0.0
            for row in range(start[ranking], start[ranking + 1]):
                own, mean = sample[row], location[item[row]]
                x, m = x + own, m + mean
                xx, xm, mm = xx + own * own, xm + own * mean, mm + mean * mean
            size = float(start[ranking + 1] - start[ranking])
            means[0, ranking], means[1, ranking] = x / size, m / size
            free += size - 1
            samples += share[ranking] * (xx - x * means[0, ranking])
            product += share[ranking] * (xm - x * means[1, ranking])
            locations += share[ranking] * (mm - m * means[1, ranking])
        # Rounding can swallow the spread of two samples that all but coincide.
        samples = max(samples, 1e-12)
        sigma = _step_sigma(state.generator, state.sigma[unit], free, samples, product, locations)
        stretch = sigma * factor(generator, free - 1, samples, product / sigma)
        state.sigma[unit] = sigma
        for ranking in rankings:
            state.precision[ranking] = share[ranking] / (sigma * sigma)
            size = float(start[ranking + 1] - start[ranking])
            level = means[1, ranking] + generator.standard_normal() * sigma / math.sqrt(
                share[ranking] * size
            )
            level -= stretch * means[0, ranking]
            for row in range(start[ranking], start[ranking + 1]):
                sample[row] = level + stretch * sample[row]


@part
def _step_sigma(
    generator: Generator,
    sigma: float,
    free: float,
    samples: float,
    product: float,
    locations: float,
) -> float:
    """A Metropolis step on log sigma, in which the samples' spread follows its best value.

    The last three arguments are centred sums of squares and products. The spread is then drawn
    afresh by the caller, so only sigma is returned.
    """
    # About two posterior standard deviations. The width changes the mixing, not the posterior.
    step = (2 * generator.random() - 1) * 3.5 / math.sqrt(SIGMA_SHAPE + free / 3)
    proposed = sigma * math.exp(step)
    old, new = 1 / sigma, 1 / proposed
    follow = factor_mode(free, samples, product * new) / factor_mode(free, samples, product * old)
    scaled = old * follow
    gain = (
        free * math.log(follow)
        - samples * (scaled * scaled - old * old) / 2
        + product * (scaled * new - old * old)
        - locations * (new * new - old * old) / 2
        + SIGMA_SHAPE * (step - proposed + sigma)
    )
    return proposed if below_exp(generator.random(), -gain) else sigma


@part
def warp_rankings(layout: SamplerInput, state: ChainState) -> None:
    """Slide a sample, and drag its neighbours in proportion, over spans of every length.

    In a long list each sample is hemmed in, so that one at a time they would only creep.
    """
    for ranking in range(len(layout.share)):
        first = int(np.int64(layout.first_tier[ranking]))
        end = int(np.int64(layout.first_tier[ranking + 1]))
        rows = layout.start[ranking + 1] - layout.start[ranking]
        if rows < _SHORTEST_BENT:
            continue
        width = (4 if rows == end - first else 2) + pick(state.generator, 8)
        while True:
            tier = first - pick(state.generator, width)
            while tier < end:
                _warp(layout, state, ranking, max(tier, first), min(tier + width, end))
                tier += width
            width *= 4
            if width > end - first:
                break


@inner_part
def _warp(layout: SamplerInput, state: ChainState, ranking: int, first: int, end: int) -> None:
    """Bend the tiers from `first` up to `end` about their middle one, between fixed neighbours."""
    sample, location, item, tiers = state.sample, state.location, layout.item, layout.tier_start
    at_top, at_bottom = first == layout.first_tier[ranking], end == layout.first_tier[ranking + 1]
    if at_top and at_bottom and end - first < 2:
        return
    high = math.inf if at_top else lowest(sample, tiers[first - 1], tiers[first])
    low = -math.inf if at_bottom else highest(sample, tiers[end], tiers[end + 1])
    middle = (first + end - 1) // 2
    if at_top and at_bottom:
        high, first = lowest(sample, tiers[first], tiers[first + 1]), first + 1
        middle = max(middle, first)
    peak = lowest(sample, tiers[middle], tiers[middle + 1])
    if not low < peak < high:
        return
    up, down = 1 / (high - peak), 1 / (peak - low)
    quadratic = slope = 0.0
    for row in range(tiers[first], tiers[end]):
        drag = 1 - max((sample[row] - peak) * up, (peak - sample[row]) * down)
        quadratic += drag * drag
        slope += drag * (sample[row] - location[item[row]])
    above, under = tiers[middle + 1] - tiers[first] - 1.0, float(tiers[end] - tiers[middle + 1])
    centre, quadratic = peak - slope / quadratic, quadratic * state.precision[ranking]
    if high == math.inf:
        moved = low + factor(state.generator, under, quadratic, quadratic * (centre - low))
    elif low == -math.inf:
        moved = high - factor(state.generator, above, quadratic, quadratic * (high - centre))
    else:
        moved = _reflect(state.generator, peak, low, high, under, above, quadratic, centre)
    for row in range(tiers[first], tiers[end]):
        drag = 1 - max((sample[row] - peak) * up, (peak - sample[row]) * down)
        sample[row] += drag * (moved - peak)


@part
def _reflect(
    generator: Generator,
    value: float,
    low: float,
    high: float,
    under: float,
    above: float,
    quadratic: float,
    centre: float,
) -> float:
    """Mirror `value` in the mode of (x - low)^under (high - x)^above times a normal, or stay."""
    mode = low + (high - low) * (under + 1) / (under + above + 2)
    for _ in range(2):
        down, up = 1 / (mode - low), 1 / (high - mode)
        slope = (under + 1) * down - (above + 1) * up - quadratic * (mode - centre)
        step = slope / ((under + 1) * down * down + (above + 1) * up * up + quadratic)
        mode += min(max(step, (low - mode) / 2), (high - mode) / 2)
    mirrored = 2 * mode - value
    if not low < mirrored < high:
        return value
    loss = (
        under * math.log((value - low) / (mirrored - low))
        + above * math.log((high - value) / (high - mirrored))
        + quadratic * (mirrored - value) * (mode - centre)
    )
    return mirrored if below_exp(generator.random(), loss) else value
