"""Sampling one question until its chains agree. Each chain advances a short leg at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rejudge._data.arrays import Floats, Ints, run_starts
from rejudge._rankings.models.question import QuestionRankings, centred
from rejudge._rankings.models.thurstone.convergence import LEAST_ESS, Convergence, diagnose
from rejudge._rankings.models.thurstone.kernels.state import (
    CLOSENESS_SHAPE,
    ChainState,
    Draws,
    SamplerInput,
)
from rejudge._rankings.models.thurstone.kernels.sweep import Move, run_sweeps
from rejudge._rankings.models.thurstone.layout import first_state, lay_out
from rejudge._runtime.progress import progress, visible
from rejudge._runtime.tasks import checkpoint, run_tasks

_SWEEP = np.array(list(Move), dtype=np.int64)

# Work is counted in rows swept, so that no result depends on a clock.
_ROWS_PER_CALL = 1_000_000

WARM_UP = 200

# Effort is counted in rows swept by each chain, so that no result depends on a clock.
_ROWS_PER_LEG = 10_000_000
_MOST_ROWS = 1_000_000_000
_MOST_THINNING = 256

# Means within this many Monte Carlo errors are a tie. Equal items then part once in 16,000.
_STANDARD_ERRORS = 4


@dataclass(frozen=True, eq=False)
class Leg:
    """So many `draws`, each after `sweeps` sweeps. `judge_start` holds each judge's first unit."""

    layout: SamplerInput
    judge_start: Ints
    sweeps: int
    draws: int


@dataclass(frozen=True, eq=False)
class Reached:
    """`noise` holds, by judge, the sums over the draws of their sigma and of its square."""

    state: ChainState
    locations: Draws
    noise: Floats


def advance(leg: Leg, state: ChainState) -> Reached:
    """Continue from a state, which is left as it was, since a task may be run twice."""
    state = deepcopy(state)
    # Arrays that came from a cluster can be read-only, which would be compiled anew.
    layout = SamplerInput._make(np.require(values, requirements="W") for values in leg.layout)
    moves = np.tile(_SWEEP, leg.sweeps)
    locations = np.empty((leg.draws, len(state.location)), dtype=np.float32)
    noise = np.zeros((2, len(leg.judge_start) - 1))
    step = max(1, _ROWS_PER_CALL // (len(state.sample) * leg.sweeps))
    for first in range(0, leg.draws, step):
        checkpoint()
        part = locations[first : first + step]
        sigmas = np.empty((len(part), len(state.sigma)), dtype=np.float32)
        run_sweeps(layout, state.generator, state[1:], moves, part, sigmas)
        by_judge = np.add.reduceat(sigmas, leg.judge_start[:-1], axis=1) / np.diff(leg.judge_start)
        noise += by_judge.sum(axis=0), (by_judge**2).sum(axis=0)
    return Reached(state, locations, noise)


def compile_moves() -> None:
    """Sweep a single pair, so that compiling happens on this thread, where Ctrl-C can end it."""
    both = np.arange(2, dtype=np.int32)
    pair = QuestionRankings(2, both[:1], np.array([0, 2]), both, both + 1, both < 0)
    layout, _ = lay_out(pair, linked=True)
    advance(Leg(layout, both, 1, 1), first_state(layout, np.random.SeedSequence(0)))


@dataclass(frozen=True)
class SamplingPlan:
    """Each chain keeps `draws`. Unless that is `fixed`, they are spread over ever more sweeps."""

    linked: bool
    chains: int
    draws: int
    fixed: bool
    seed: int


@dataclass(frozen=True, eq=False)
class SamplingTask:
    """`number` picks the random streams, `label` heads the progress bar, and `near` is a start."""

    lists: QuestionRankings
    number: int
    label: str
    near: Floats | None


@dataclass(frozen=True, eq=False)
class Sampled:
    """`locations` is (chains, draws, items). `noise` is `_Chains.noise` of each `judge`."""

    score: Floats
    locations: Draws
    judge: Ints
    noise: Floats
    convergence: Convergence
    sweeps: int


def sample_each(plan: SamplingPlan, questions: list[SamplingTask]) -> list[Sampled]:
    """Sample small questions in turn, as one task whose progress the caller shows."""
    with _without_progress():
        return [sample(plan, question) for question in questions]


def sample(plan: SamplingPlan, question: SamplingTask) -> Sampled:
    """Sample one question, with each chain as a task."""
    lists = question.lists
    seeds = np.random.SeedSequence([plan.seed, question.number])
    layout, judge = lay_out(lists, linked=plan.linked)
    group = layout.group.astype(np.int64)
    if not len(judge):
        locations = _from_the_prior(seeds, (plan.chains, plan.draws, lists.items))
        nothing = np.zeros((3, 0))
        return Sampled(
            np.zeros(lists.items), locations, judge, nothing, diagnose(locations, group), 0
        )
    judge_start = run_starts(judge)
    states = [first_state(layout, chain, question.near) for chain in seeds.spawn(plan.chains)]
    chains = _Chains(Leg(layout, judge_start, 1, 0), states, question.label)
    locations, convergence = _until_converged(chains, plan, group)
    score = mean_scores(layout, locations, convergence.ess)
    judge = judge[judge_start[:-1]]
    return Sampled(score, locations, judge, chains.noise(), convergence, chains.sweeps)


class _Chains:
    """The chains of one question, which advance together."""

    def __init__(self, leg: Leg, states: list[ChainState], label: str) -> None:
        self._leg = leg
        self._states = states
        self._label = label
        self._noise_sums = np.zeros((2, len(leg.judge_start) - 1))
        self._noise_draws = 0
        self.rows = len(leg.layout.item)
        self.sweeps = 0

    def warm_up(self) -> None:
        """Leave the start behind, and learn the order in which the moves take the items."""
        for _ in range(2):
            order = np.argsort(-self.draw(WARM_UP // 2, 1, "warming up").mean(axis=(0, 1)))
            self._states = [state._replace(order=order.astype(np.uint32)) for state in self._states]
        self._noise_sums[:], self._noise_draws = 0, 0

    def draw(self, count: int, thinning: int, stage: str) -> Draws:
        """So many more draws from each chain, each after `thinning` sweeps."""
        shape = (len(self._states), count, len(self._states[0].location))
        locations = np.empty(shape, dtype=np.float32)
        step = max(1, _ROWS_PER_LEG // (self.rows * thinning))
        with progress(f"{self._label}, {stage}", count) as update:
            for first in range(0, count, step):
                leg = replace(self._leg, sweeps=thinning, draws=min(step, count - first))
                with _without_progress():
                    reached = run_tasks(partial(advance, leg), self._states)
                self._states = [chain.state for chain in reached]
                self._noise_sums += sum(chain.noise for chain in reached)
                locations[:, first : first + step] = [chain.locations for chain in reached]
                update(first + leg.draws)
        self._noise_draws += count * len(self._states)
        self.sweeps += count * thinning
        return locations

    def noise(self) -> Floats:
        """Each judge's sigma: its mean, its variance, and the most that it can be."""
        mean, square = self._noise_sums / self._noise_draws
        start = self._leg.judge_start
        return np.array([mean, np.maximum(square - mean**2, 0), start[-1] / np.diff(start)])


def _until_converged(chains: _Chains, plan: SamplingPlan, group: Ints) -> tuple[Draws, Convergence]:
    """Each further round spreads the same number of draws over twice the sweeps."""
    chains.warm_up()
    thinning = 1
    locations = chains.draw(plan.draws, thinning, "round 1")
    while not (convergence := diagnose(locations, group)).converged and not plan.fixed:
        thinning *= 2
        if thinning > _MOST_THINNING or thinning * plan.draws * chains.rows > _MOST_ROWS:
            break
        # The oldest quarter goes, in case the warm-up was too short.
        kept = locations[:, : plan.draws // 4 : -2][:, ::-1]
        stage = f"round {thinning.bit_length()}"
        fresh = chains.draw(plan.draws - kept.shape[1], thinning, stage)
        locations = np.concatenate([kept, fresh], axis=1)
    return locations, convergence


def _from_the_prior(seeds: np.random.SeedSequence, shape: tuple[int, int, int]) -> Draws:
    random = np.random.default_rng(seeds)
    closeness = random.gamma(CLOSENESS_SHAPE, 1 / CLOSENESS_SHAPE, (*shape[:2], 1))
    locations = (random.standard_normal(shape) / np.sqrt(closeness)).astype(np.float32)
    centred: Draws = locations - locations.mean(axis=2, keepdims=True)
    return centred


@contextmanager
def _without_progress() -> Iterator[None]:
    token = visible.set(False)
    try:
        yield
    finally:
        visible.reset(token)


def mean_scores(layout: SamplerInput, locations: Draws, ess: float) -> Floats:
    """Each item's mean location, centred within its group.

    Chance would put one of two interchangeable items first. So items share their score if they
    won as often as each other, and their means lie within Monte Carlo error.
    """
    draws, group = locations.reshape(-1, locations.shape[2]), layout.group.astype(np.int64)
    mean, wins = centred(draws.mean(axis=0, dtype=np.float64), group), _net_wins(layout)
    order = np.lexsort((mean, wins, group))
    lower, upper = order[:-1], order[1:]
    alike = np.flatnonzero((wins[lower] == wins[upper]) & (group[lower] == group[upper]))
    lower, upper = lower[alike], upper[alike]
    error = (draws[:, upper] - draws[:, lower]).std(axis=0) / np.sqrt(np.fmax(ess, LEAST_ESS))
    new = np.ones(len(mean), dtype=np.bool_)
    new[alike + 1] = mean[upper] - mean[lower] > _STANDARD_ERRORS * error
    tie = np.cumsum(new) - 1
    mean[order] = (np.bincount(tie, mean[order]) / np.bincount(tie))[tie]
    return mean


def _net_wins(layout: SamplerInput) -> Ints:
    """By item: how often it came before another, less how often after."""
    start, tiers = layout.start.astype(np.int64), layout.tier_start.astype(np.int64)
    net = (start[:-1] + start[1:])[layout.ranking] - (tiers[:-1] + tiers[1:])[layout.tier]
    return np.bincount(layout.item, net, len(layout.group)).astype(np.int64)
