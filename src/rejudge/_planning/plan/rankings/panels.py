"""The error of panels with more or fewer judges and repeats than the pilot's.

A judge who ranks a question R times tells the consensus 1 / (bias^2 + noise^2 / R), and judges'
*information* adds up. The pilot's own error fixes how much error goes with how much information.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from rejudge._data.arrays import Floats, Ints, offsets, owners, run_starts, take_groups
from rejudge._data.rankings import RankingArrays
from rejudge._planning.plan.rankings.pilot_error import PilotError, with_floor
from rejudge._rankings.cells import Cells, item_sets
from rejudge._rankings.models.hierarchical.population import Population
from rejudge._runtime.tasks import checkpoint, run_tasks

_DRAWS_PER_TASK = 100
# Judges beyond this many on one question count as average ones, and fewer questions are simulated.
_MOST_SEATS = 2_000
# Where no repeat shows it, the stable share of error has these log odds, give or take.
_USUAL_STABLE, _UNSEEN_DOUBT = 0.5, 1.2
_LEAST_STABLE_DOUBT = 0.25
# A consensus of ranks has this much more variance than one of the scores behind them would have,
# unless it rests on a single judge.
_RANKING_LOSS = 0.4
_SHARED_STRAY = 1.1
_POWERS = (0, 0.5, 1, 2)


@dataclass(frozen=True, eq=False)
class Work:
    """By cell, which is one judge on one question. A *pass* is its distinct rankings, each once.

    coverage: the share of the question's other items that it holds.
    looks: how often a pass meets each of its items; above 1 where it is made of pairs.
    """

    question: Ints
    judge: Ints
    rankings: Floats  # in one pass
    passes: Floats
    coverage: Floats
    looks: Floats


def describe_work(rankings: RankingArrays) -> Work:
    """What each judge did on each question."""
    cells = Cells.of(rankings)
    cell, sizes = owners(cells.start).astype(np.int64), np.diff(rankings.start)
    sets = item_sets(rankings)
    order = np.lexsort((sets, cell))
    distinct = np.bincount(cell[run_starts(cell, sets[order])[:-1]]).astype(np.float64)
    slots = len(rankings.slot_item)
    items = np.bincount(np.unique(np.repeat(cell, sizes) * slots + rankings.slot) // slots)
    passes = np.diff(cells.start) / distinct
    others = np.maximum(np.diff(rankings.slot_start)[cells.question] - 1, 1)
    looks = np.bincount(cell, sizes) / items / passes
    return Work(cells.question, cells.judge, distinct, passes, (items - 1) / others, looks)


@dataclass(frozen=True, eq=False)
class _Pilot:
    """The cells of a sample of the questions. `start` is where each question's begin."""

    start: Ints
    judge: Ints
    passes: Floats
    coverage: Floats
    variance: Floats
    stable: Floats  # the log odds of the share of `variance` that repeats do not remove
    doubt: Floats
    stable_doubt: float
    newcomer_spread: float


def forecast_distances(
    work: Work,
    population: Population,
    error: PilotError,
    judges: Ints,
    repeats: Ints,
    *,
    draws: int,
    seed: np.random.SeedSequence,
) -> Floats:
    """By draw, number of judges and of repeats. Row 0 is the mean of the others."""
    for_pilot, for_draws = seed.spawn(2)
    pilot = _pilot(work, population, error, int(judges[-1]), np.random.default_rng(for_pilot))
    seeds = for_draws.spawn(draws // _DRAWS_PER_TASK)
    tasks = [(pilot, error, judges, repeats, each) for each in seeds]
    distances = np.concatenate(run_tasks(_simulate, tasks, label="Forecasting"))
    return np.concatenate([distances.mean(axis=0, keepdims=True), distances])


def _pilot(
    work: Work, population: Population, error: PilotError, seats: int, rng: np.random.Generator
) -> _Pilot:
    useful = np.flatnonzero(work.coverage > 0)
    question_start = offsets(np.bincount(work.question[useful]))
    questions = np.intersect1d(error.question, work.question[useful])
    questions = rng.permutation(questions)[: max(_MOST_SEATS // seats, 1)]
    start, rows = take_groups(question_start, questions)
    rows = useful[rows]
    # A position bias falls evenly along the list, and acts as noise when the order is shuffled.
    fresh = (population.noise**2 + population.position_bias**2 / 12) / work.looks
    variance = fresh + population.bias**2
    repeated = np.count_nonzero(work.passes * work.looks > 1)
    stable, stable_doubt = np.full(len(variance), _USUAL_STABLE), _UNSEEN_DOUBT
    if population.separated:
        stable = logit(np.clip(1 - fresh / variance, 1e-9, 1 - 1e-9))
        stable_doubt = min(np.hypot(_LEAST_STABLE_DOUBT, 2 / np.sqrt(repeated + 1)), _UNSEEN_DOUBT)
    return _Pilot(
        start,
        np.unique(work.judge[rows], return_inverse=True)[1],
        work.passes[rows],
        work.coverage[rows],
        variance[rows],
        stable[rows],
        population.doubt[rows],
        stable_doubt,
        _newcomer_spread(np.log(variance[useful]) / 2, work.judge[useful]),
    )


def _newcomer_spread(log_error: Floats, judge: Ints) -> float:
    """How far a new judge's log error strays from that of the pilot's judge whom they resemble."""
    counts = np.bincount(judge)
    means = np.bincount(judge, log_error)[counts > 0] / counts[counts > 0]
    # One more judge, at a usual distance from the rest, gives a small pilot some spread too.
    spread = np.sqrt((((means - means.mean()) ** 2).sum() + 0.4**2) / len(means))
    # Near Silverman's bandwidth. Without it no newcomer could beat the pilot's best judge.
    return float(1.3 * spread * len(means) ** -0.3)


def _simulate(task: tuple[_Pilot, PilotError, Ints, Ints, np.random.SeedSequence]) -> Floats:
    pilot, error, judges, repeats, seed = task
    rng = np.random.default_rng(seed)
    own, floor = error.draws(_DRAWS_PER_TASK, rng)
    distances = np.empty((_DRAWS_PER_TASK, len(judges), len(repeats)))
    for draw in range(_DRAWS_PER_TASK):
        checkpoint()
        then, planned = _variances(pilot, judges, repeats, rng)
        scale = _scale(then, own[draw])
        distances[draw] = with_floor(_distance(scale * planned), floor[draw])
    return distances


def _variances(
    pilot: _Pilot, judges: Ints, repeats: Ints, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """By question: the variance of the pilot's consensus, and of each planned panel's."""
    variance = pilot.variance * np.exp(2 * pilot.doubt * rng.standard_normal(len(pilot.doubt)))
    stable = expit(pilot.stable + pilot.stable_doubt * rng.standard_normal())[:, None]
    passes = np.column_stack([pilot.passes, np.broadcast_to(repeats, (len(stable), len(repeats)))])
    spread = stable + (1 - stable) / passes
    # What the pilot measured is the error of its own number of passes.
    measured = expit(pilot.stable)[:, None]
    measured = measured + (1 - measured) / passes[:, :1]
    information = (pilot.coverage / variance)[:, None] / measured * spread[:, :1] / spread
    first = pilot.start[:-1]
    then = _variance(*(np.add.reduceat(information[:, 0] ** power, first) for power in _POWERS))
    seats = min(int(judges[-1]), _MOST_SEATS)
    cell, keenness = _seated(pilot, seats, rng)
    seated = information[cell, 1:] * keenness[:, :, None]
    last, more = np.minimum(judges, seats) - 1, np.maximum(judges / seats, 1)[:, None]
    sums = (np.cumsum(seated**power, axis=1)[:, last] * more for power in _POWERS)
    return then, _variance(*sums)


def _seated(pilot: _Pilot, seats: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """By question and seat: a cell, and the factor on its information.

    The pilot's judges come first, in one random order for all questions. Later seats take judges
    like them, under Polya's urn: a small pilot leaves the mix of good and bad judges in doubt.
    """
    sizes = np.diff(pilot.start)[:, None]
    keys = rng.random(pilot.judge.max() + 1)[pilot.judge]
    order = np.lexsort((keys, owners(pilot.start)))
    mix = np.cumsum(rng.exponential(size=pilot.judge.max() + 1)[pilot.judge[order]])
    low, high = np.append(0.0, mix)[pilot.start[:-1], None], mix[pilot.start[1:] - 1, None]
    like = np.searchsorted(mix, low + (high - low) * rng.random(seats)) - pilot.start[:-1, None]
    seat = np.arange(seats)
    place = np.where(seat < sizes, seat, np.clip(like, 0, sizes - 1))
    # Each newcomer strays from their model, and so do all of them together.
    strays = rng.standard_normal(seats) + _SHARED_STRAY * rng.standard_normal()
    change = np.exp(2 * pilot.newcomer_spread * strays)
    return order[pilot.start[:-1, None] + place], np.where(seat < sizes, 1.0, change)


def _variance(judges: Floats, roots: Floats, information: Floats, squares: Floats) -> Floats:
    """From the sums of each of `_POWERS` of the judges' information.

    Two judges cannot show who is better, and count as under Borda's rule; many get ideal weights.
    """
    unweighted = (judges * information / roots**2) ** np.minimum(2 / judges, 1)
    variance: Floats = unweighted * (1 + _RANKING_LOSS * (1 - squares / information**2))
    return variance / information


def _distance(variance: Floats) -> Floats:
    """The mean over questions, which are the first axis."""
    distance: Floats = np.arctan(np.sqrt(variance)).mean(axis=0) / np.pi
    return distance


def _scale(variance: Floats, distance: float) -> float:
    """The factor on these variances that gives this distance."""
    wanted = np.tan(np.pi * min(distance, 0.499)) ** 2
    scale = 1.0
    for _ in range(6):
        scale *= wanted / np.tan(np.pi * _distance(scale * variance)) ** 2
    return scale
