"""Sampling one question until its chains agree."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rejudge._data.arrays import Floats, Ints, run_starts
from rejudge._rankings.models.thurstone.chain import Leg, advance
from rejudge._rankings.models.thurstone.convergence import Convergence, diagnose
from rejudge._rankings.models.thurstone.kernels.state import CLOSENESS_SHAPE, Draws, State
from rejudge._rankings.models.thurstone.layout import first_state, lay_out
from rejudge._rankings.models.thurstone.scores import mean_scores
from rejudge._rankings.panel import Panel
from rejudge._runtime.progress import progress, visible
from rejudge._runtime.tasks import run_tasks

WARM_UP = 200

# Effort is counted in rows swept by each chain, so that no result depends on a clock.
_ROWS_PER_LEG = 10_000_000
_MOST_ROWS = 1_000_000_000
_MOST_THINNING = 256


@dataclass(frozen=True)
class Plan:
    """Each chain keeps `draws`. Unless that is `fixed`, they are spread over ever more sweeps."""

    linked: bool
    chains: int
    draws: int
    fixed: bool
    seed: int


@dataclass(frozen=True, eq=False)
class Question:
    """`number` picks the random streams, and `label` heads the progress bar."""

    panel: Panel
    number: int
    label: str


@dataclass(frozen=True, eq=False)
class Sampled:
    """`locations` is (chains, draws, items). `noise` is `_Chains.noise` of each `judge`."""

    score: Floats
    locations: Draws
    judge: Ints
    noise: Floats
    convergence: Convergence
    sweeps: int


def sample_each(plan: Plan, questions: list[Question]) -> list[Sampled]:
    """Sample small questions in turn, as one task whose progress the caller shows."""
    with _without_progress():
        return [sample(plan, question) for question in questions]


def sample(plan: Plan, question: Question) -> Sampled:
    """Sample one question, with each chain as a task."""
    panel = question.panel
    seeds = np.random.SeedSequence([plan.seed, question.number])
    layout, judge = lay_out(panel, linked=plan.linked)
    group = layout.group.astype(np.int64)
    if not len(judge):
        locations = _from_the_prior(seeds, (plan.chains, plan.draws, panel.items))
        nothing = np.zeros((3, 0))
        return Sampled(
            np.zeros(panel.items), locations, judge, nothing, diagnose(locations, group), 0
        )
    judge_start = run_starts(judge)
    states = [first_state(layout, chain) for chain in seeds.spawn(plan.chains)]
    chains = _Chains(Leg(layout, judge_start, 1, 0), states, question.label)
    locations, convergence = _until_converged(chains, plan, group)
    score = mean_scores(layout, locations, convergence.ess)
    judge = judge[judge_start[:-1]]
    return Sampled(score, locations, judge, chains.noise(), convergence, chains.sweeps)


class _Chains:
    """The chains of one question, which advance together."""

    def __init__(self, leg: Leg, states: list[State], label: str) -> None:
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


def _until_converged(chains: _Chains, plan: Plan, group: Ints) -> tuple[Draws, Convergence]:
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
