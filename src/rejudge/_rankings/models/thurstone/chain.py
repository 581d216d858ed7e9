"""One chain, advanced a short leg at a time."""

from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.models.thurstone.kernels.state import Draws, Layout, State
from rejudge._rankings.models.thurstone.kernels.sweep import Move, run_sweeps
from rejudge._rankings.models.thurstone.layout import first_state, lay_out
from rejudge._rankings.panel import Panel
from rejudge._runtime.tasks import checkpoint

_SWEEP = np.array(list(Move), dtype=np.int64)

# Work is counted in rows swept, so that no result depends on a clock.
_ROWS_PER_CALL = 1_000_000


@dataclass(frozen=True, eq=False)
class Leg:
    """So many `draws`, each after `sweeps` sweeps. `judge_start` holds each judge's first unit."""

    layout: Layout
    judge_start: Ints
    sweeps: int
    draws: int


@dataclass(frozen=True, eq=False)
class Reached:
    """`noise` holds, by judge, the sums over the draws of their sigma and of its square."""

    state: State
    locations: Draws
    noise: Floats


def advance(leg: Leg, state: State) -> Reached:
    """Continue from a state, which is left as it was, since a task may be run twice."""
    state = State._make(np.array(values) for values in state)
    # Arrays that came from a cluster can be read-only, which would be compiled anew.
    layout = Layout._make(np.require(values, requirements="W") for values in leg.layout)
    moves = np.tile(_SWEEP, leg.sweeps)
    locations = np.empty((leg.draws, len(state.location)), dtype=np.float32)
    noise = np.zeros((2, len(leg.judge_start) - 1))
    step = max(1, _ROWS_PER_CALL // (len(state.sample) * leg.sweeps))
    for first in range(0, leg.draws, step):
        checkpoint()
        part = locations[first : first + step]
        sigmas = np.empty((len(part), len(state.sigma)), dtype=np.float32)
        run_sweeps(layout, state, moves, part, sigmas)
        by_judge = np.add.reduceat(sigmas, leg.judge_start[:-1], axis=1) / np.diff(leg.judge_start)
        noise += by_judge.sum(axis=0), (by_judge**2).sum(axis=0)
    return Reached(state, locations, noise)


def compile_moves() -> None:
    """Sweep a single pair, so that compiling happens on this thread, where Ctrl-C can end it."""
    both = np.arange(2, dtype=np.int32)
    pair = Panel(2, both[:1], np.array([0, 2]), both, both + 1, both < 0)
    layout, _ = lay_out(pair, linked=True)
    advance(Leg(layout, both, 1, 1), first_state(layout, np.random.SeedSequence(0)))
