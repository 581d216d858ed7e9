"""Making a list of moves, and recording the chain between them."""

from enum import IntEnum
from typing import Any

from numpy.random import Generator

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.models.thurstone.kernels.locations import (
    place_groups,
    redraw_closeness,
    redraw_locations,
    rescale_everything,
    shift_cuts,
    shift_items,
    stretch_scale,
)
from rejudge._rankings.models.thurstone.kernels.samples import (
    redraw_samples,
    rescale_judges,
    warp_rankings,
)
from rejudge._rankings.models.thurstone.kernels.state import ChainState, Draws, SamplerInput
from rejudge._runtime.compile import kernel, part


class Move(IntEnum):
    """Each stands for the function of the same name. A sweep makes them in this order."""

    REDRAW_SAMPLES = 0
    WARP_RANKINGS = 1
    RESCALE_JUDGES = 2
    REDRAW_LOCATIONS = 3
    SHIFT_ITEMS = 4
    SHIFT_CUTS = 5
    STRETCH_SCALE = 6
    PLACE_GROUPS = 7
    REDRAW_CLOSENESS = 8
    RESCALE_EVERYTHING = 9


@kernel
def run_sweeps(
    layout: SamplerInput,
    generator: Generator,
    arrays: tuple[Any, ...],
    moves: Ints,
    locations: Draws,
    sigmas: Draws,
) -> None:
    """For each row of `locations`, make the moves and record a draw.

    A draw is centred and in units of the mean sigma. The state comes in two parts, since Numba
    is slow to find the type of a tuple that holds a generator.
    """
    state = ChainState(generator, *arrays)
    # The choice of move stays here: each further level of calls compiles all below it once more.
    for draw in range(len(locations)):
        for move in moves:
            if move == Move.REDRAW_SAMPLES:
                redraw_samples(layout, state)
            elif move == Move.WARP_RANKINGS:
                warp_rankings(layout, state)
            elif move == Move.RESCALE_JUDGES:
                rescale_judges(layout, state)
            elif move == Move.REDRAW_LOCATIONS:
                redraw_locations(layout, state)
            elif move == Move.SHIFT_ITEMS:
                shift_items(layout, state)
            elif move == Move.SHIFT_CUTS:
                shift_cuts(layout, state)
            elif move == Move.STRETCH_SCALE:
                stretch_scale(layout, state)
            elif move == Move.PLACE_GROUPS:
                place_groups(layout, state)
            elif move == Move.REDRAW_CLOSENESS:
                redraw_closeness(state)
            elif move == Move.RESCALE_EVERYTHING:
                rescale_everything(layout, state)
        _record(state.location, state.sigma, locations[draw], sigmas[draw])


@part
def _record(location: Floats, sigma: Floats, location_draw: Draws, sigma_draw: Draws) -> None:
    centre = unit = 0.0
    for item in range(len(location)):
        centre += location[item] / len(location)
    for each in range(len(sigma)):
        unit += sigma[each] / len(sigma)
    for item in range(len(location)):
        location_draw[item] = (location[item] - centre) / unit
    for each in range(len(sigma)):
        sigma_draw[each] = sigma[each] / unit
