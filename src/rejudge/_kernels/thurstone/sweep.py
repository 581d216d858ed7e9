"""Making a list of moves, and recording the chain between them."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from rejudge._kernels.compile import kernel
from rejudge._kernels.parts import inner_part
from rejudge._kernels.thurstone.locations import (
    place_groups,
    redraw_locations,
    rescale_everything,
    shift_cuts,
    shift_items,
    stretch_scale,
)
from rejudge._kernels.thurstone.samples import bend_rankings, redraw_samples, rescale_judges
from rejudge._kernels.thurstone.state import Layout, State
from rejudge._kernels.types import Ints


class Move(IntEnum):
    """Each stands for the function of the same name."""

    REDRAW_SAMPLES = 0
    BEND_RANKINGS = 1
    RESCALE_JUDGES = 2
    REDRAW_LOCATIONS = 3
    SHIFT_ITEMS = 4
    SHIFT_CUTS = 5
    STRETCH_SCALE = 6
    PLACE_GROUPS = 7
    RESCALE_EVERYTHING = 8


@kernel
def run_sweeps(
    layout: Layout,
    state: State,
    moves: Ints,
    locations: NDArray[np.float32],
    sigmas: NDArray[np.float32],
) -> None:
    """For each row of `locations`, make the moves and record a draw.

    A draw is centred and in units of the mean sigma. `sigmas` gets as many rows as it has.
    """
    for draw in range(len(locations)):
        for move in moves:
            _make(layout, state, move)
        centre = unit = 0.0
        for value in state.location:
            centre += value / len(state.location)
        for value in state.sigma:
            unit += value
        scale = len(state.sigma) / unit
        for item in range(len(state.location)):
            locations[draw, item] = (state.location[item] - centre) * scale
        if draw < len(sigmas):
            for judge in range(len(state.sigma)):
                sigmas[draw, judge] = state.sigma[judge] * scale


@inner_part
def _make(layout: Layout, state: State, move: int) -> None:
    if move == Move.REDRAW_SAMPLES:
        redraw_samples(layout, state)
    elif move == Move.BEND_RANKINGS:
        bend_rankings(layout, state)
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
    elif move == Move.RESCALE_EVERYTHING:
        rescale_everything(layout, state)
