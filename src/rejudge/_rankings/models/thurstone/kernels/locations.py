"""Moves of the items' locations, alone or with their samples."""

import math

from numpy.random import Generator

from rejudge._data.arrays import Floats
from rejudge._rankings.models.thurstone.kernels.samples import highest, lowest
from rejudge._rankings.models.thurstone.kernels.state import (
    CLOSENESS_SHAPE,
    SIGMA_SHAPE,
    ChainState,
    SamplerInput,
)
from rejudge._rankings.models.thurstone.kernels.variates import (
    factor,
    normal_between,
    pick,
)
from rejudge._runtime.compile import inner_part, part

# Adler's over-relaxation: landing on the far side of the mean offsets the pull of the samples.
_OVERSHOOT = 0.7
# Finding a sample's room means reading the tiers beside it, which must stay cheap.
_WIDEST_TIERS = 12


@part
def redraw_locations(layout: SamplerInput, state: ChainState) -> None:
    """Draw each location given its samples."""
    rows, ranking = layout.item_rows, layout.ranking
    for item in range(len(state.location)):
        precision, linear = state.closeness[0], 0.0
        for entry in range(layout.item_start[item], layout.item_start[item + 1]):
            weight = state.precision[ranking[rows[entry]]]
            precision += weight
            linear += weight * state.sample[rows[entry]]
        mean = linear / precision
        noise = state.generator.standard_normal() * math.sqrt((1 - _OVERSHOOT**2) / precision)
        state.location[item] = mean - _OVERSHOOT * (state.location[item] - mean) + noise


@part
def shift_items(layout: SamplerInput, state: ChainState) -> None:
    """Shift each item together with its sharpest judges' samples, which would otherwise pin it.

    How sharp a judge must be is drawn anew each time, and half of the time all are carried.
    """
    sample, precision, tiers, rows = (
        state.sample,
        state.precision,
        layout.tier_start,
        layout.item_rows,
    )
    sharp = (
        precision[pick(state.generator, len(precision))] if state.generator.random() < 0.5 else 0.0
    )
    carried, prior = state.spare_indices, state.closeness[0]
    for item in range(len(state.location)):
        location = state.location[item]
        quadratic, linear, low, high, count = prior, -prior * location, -math.inf, math.inf, 0
        for entry in range(layout.item_start[item], layout.item_start[item + 1]):
            row = rows[entry]
            ranking, tier = layout.ranking[row], layout.tier[row]
            first = tiers[tier - (tier > layout.first_tier[ranking])]
            end = tiers[tier + 1 + (tier + 1 < layout.first_tier[ranking + 1])]
            own = tiers[tier + 1] - tiers[tier]
            if precision[ranking] >= sharp and min(own, end - first - own) <= _WIDEST_TIERS:
                high = min(high, lowest(sample, first, tiers[tier]) - sample[row])
                low = max(low, highest(sample, tiers[tier + 1], end) - sample[row])
                carried[count] = row
                count += 1
            else:
                quadratic += precision[ranking]
                linear += precision[ranking] * (sample[row] - location)
        shift = _shift(state.generator, quadratic, linear, low, high)
        state.location[item] += shift
        for entry in range(count):
            sample[carried[entry]] += shift


@part
def _shift(generator: Generator, quadratic: float, linear: float, low: float, high: float) -> float:
    """A d between the bounds, with density exp(-quadratic d^2 / 2 + linear d)."""
    if not low < high:
        return 0.0
    mean, sharpness = linear / quadratic, math.sqrt(quadratic)
    z = normal_between(generator, (low - mean) * sharpness, (high - mean) * sharpness)
    return min(max(mean + z / sharpness, low), high)


@part
def shift_cuts(layout: SamplerInput, state: ChainState) -> None:
    """Shift everything above a cut, with the samples of every ranking that does not cross it.

    The cuts are taken from the top down with running sums, and the shifts applied once at the end.
    """
    location, sample, order, rows = state.location, state.sample, state.order, layout.item_rows
    items, rankings, prior = len(location), len(state.precision), state.closeness[0]
    # By ranking, above the cut: the lowest sample, the count, their residuals and their shift.
    floor, count, residual, moved = state.spare[0], state.spare[1], state.spare[2], state.spare[3]
    # The highest sample under the cut, by ranking; and by row, that once its item is above.
    ceiling, next_ceiling = state.spare[4], state.spare_rows
    for other in range(rankings):
        floor[other], ceiling[other] = math.inf, -math.inf
        count[other] = residual[other] = moved[other] = 0.0
    total = 0.0
    for place in range(items - 1, -1, -1):
        total += location[order[place]]
        for entry in range(layout.item_start[order[place]], layout.item_start[order[place] + 1]):
            row = rows[entry]
            ranking = layout.ranking[row]
            next_ceiling[row] = ceiling[ranking]
            ceiling[ranking] = max(ceiling[ranking], sample[row])
    # A cut costs a pass over the rankings, so short rankings of many items get fewer cuts.
    stride = max(1, items * rankings // len(sample))
    phase, upper, shifted = pick(state.generator, stride), 0.0, 0.0
    for place in range(items):
        item = order[place]
        for entry in range(layout.item_start[item], layout.item_start[item + 1]):
            row = rows[entry]
            ranking = layout.ranking[row]
            floor[ranking], ceiling[ranking] = min(floor[ranking], sample[row]), next_ceiling[row]
            count[ranking] += 1
            residual[ranking] += sample[row] - location[item]
            sample[row] -= moved[ranking]
        upper += location[item]
        location[item] -= shifted
        size = place + 1
        if size == items or place % stride != phase:
            continue
        quadratic, linear = (
            prior * size * (1 - size / items),
            prior * (total * size / items - upper),
        )
        low = -math.inf
        for other in range(rankings):
            crosses = floor[other] < ceiling[other]
            low = max(low, -math.inf if crosses else ceiling[other] - floor[other])
            quadratic += crosses * state.precision[other] * count[other]
            linear += crosses * state.precision[other] * residual[other]
        shift = _shift(state.generator, quadratic, linear, low, math.inf)
        for other in range(rankings):
            carried = 0.0 if floor[other] < ceiling[other] else shift
            residual[other] -= (shift - carried) * count[other]
            floor[other] += carried
            moved[other] += carried
        shifted, upper, total = shifted + shift, upper + size * shift, total + size * shift
    for item in range(items):
        location[item] += shifted
    for each in range(len(sample)):
        sample[each] += moved[layout.ranking[each]]


@inner_part
def stretch_scale(layout: SamplerInput, state: ChainState) -> None:
    """Stretch the scale between two items, and shift all that lies above. No order changes."""
    location, sample, item = state.location, state.sample, layout.item
    items, prior = len(location), state.closeness[0]
    apart = min(int(items ** state.generator.random()), items - 1)
    place = pick(state.generator, items - apart)
    one, other = location[state.order[place]], location[state.order[place + apart]]
    low, high = min(one, other), max(one, other)
    if low == high:
        return
    inside, quadratic, slope, reach, total = 0, 0.0, 0.0, 0.0, 0.0
    for value in location:
        clipped = min(max(value, low), high) - low
        inside += low < value < high
        quadratic, slope = quadratic + clipped * clipped, slope + clipped * value
        reach, total = reach + clipped, total + value
    quadratic, slope = (
        prior * (quadratic - reach * reach / items),
        prior * (slope - reach * total / items),
    )
    for row in range(len(sample)):
        own, mean = sample[row], location[item[row]]
        apart_by = min(max(own, low), high) - min(max(mean, low), high)
        weighted = state.precision[layout.ranking[row]] * apart_by
        inside += (low < own) & (own < high)
        quadratic, slope = quadratic + weighted * apart_by, slope + weighted * (own - mean)
    growth = factor(state.generator, float(inside), quadratic, quadratic - slope) - 1
    for row in range(len(sample)):
        sample[row] += growth * (min(max(sample[row], low), high) - low)
    for each in range(items):
        location[each] += growth * (min(max(location[each], low), high) - low)


@part
def place_groups(layout: SamplerInput, state: ChainState) -> None:
    """Draw the level of each group of compared items, about which only the prior has a view.

    The moves that shift part of the scale integrate the overall level out, so this follows them.
    """
    location, group = state.location, layout.group
    shift, size = state.spare[0], state.spare[1]
    for item in range(len(location)):
        shift[item] = size[item] = 0.0
    for item in range(len(location)):
        shift[group[item]] -= location[item]
        size[group[item]] += 1
    for item in range(len(location)):
        if size[item] > 0:
            level = state.generator.standard_normal() / math.sqrt(state.closeness[0] * size[item])
            shift[item] = level + shift[item] / size[item]
        location[item] += shift[group[item]]
    for row in range(len(state.sample)):
        state.sample[row] += shift[group[layout.item[row]]]


@part
def redraw_closeness(state: ChainState) -> None:
    """Draw the precision of the locations, given them."""
    rate = CLOSENESS_SHAPE
    for value in state.location:
        rate += value * value / 2
    state.closeness[0] = (
        state.generator.standard_gamma(CLOSENESS_SHAPE + len(state.location) / 2) / rate
    )


@part
def rescale_everything(layout: SamplerInput, state: ChainState) -> None:
    """Multiply locations, samples and sigmas by one factor, which only the priors can feel."""
    location, sigma = state.location, state.sigma
    squares = sigmas = 0.0
    for value in location:
        squares += value * value
    for value in sigma:
        sigmas += value
    power = len(location) + SIGMA_SHAPE * len(sigma) - 1
    growth = factor(state.generator, power, state.closeness[0] * squares, -SIGMA_SHAPE * sigmas)
    _multiply(location, growth)
    _multiply(sigma, growth)
    _multiply(state.sample, growth)
    _multiply(state.precision, 1 / (growth * growth))


@part
def _multiply(values: Floats, by: float) -> None:
    for place in range(len(values)):
        values[place] *= by
