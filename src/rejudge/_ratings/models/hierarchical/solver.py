"""The rounds of the fit: blocks sum up their units, and the judges are pooled."""

from dataclasses import dataclass, replace

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.models.hierarchical import priors
from rejudge._ratings.models.hierarchical.blocks import Message, RatingBlock
from rejudge._ratings.models.hierarchical.kernels import sweep as columns
from rejudge._runtime.resident import Resident
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.families import Families
from rejudge._stats.sums import totals

# The fit has settled when the units move by less than this share of their standard errors.
_TOLERANCE, _MOST_ROUNDS = 5e-3, 200
_FIXED = 1e-12


@dataclass(frozen=True, eq=False)
class Parameters:
    """All that a round needs, and so a warm start.

    judges: a row for each, with the kernel's columns.
    between: the variances between judges of leniency, slope and log bias, and between systems.
    system_mean, spread: the units' prior mean by system, and their variance about it.
    """

    judges: Floats
    between: Floats
    system_mean: Floats
    spread: float


@dataclass(frozen=True, eq=False)
class Solution:
    """`sums` are the judges' last, and `units` and `usual` the blocks' results, end to end."""

    parameters: Parameters
    families: Families
    identified: Bools
    sums: Floats
    system_variance: Floats
    offset: Floats
    units: Floats
    usual: Floats
    vote: Floats
    rounds: int
    settled: bool


def overdispersion(sums: Floats) -> float:
    """How many times less the residuals say about a variance than normal ones would."""
    return max(float(sums[:, columns.SCATTER].sum() / max(sums[:, columns.COUNT].sum(), 1)), 1.0)


class Solver:
    """`system` is by unit, and negative where the prior is flat."""

    def __init__(self, cells: RatedCells, system: Ints, families: Families, step: float) -> None:
        self._cells, self._system, self._families, self._step = cells, system, families, step
        voices = np.unique(cells.panel * np.int64(cells.judges) + families.family) // cells.judges
        self._identified = np.bincount(voices)[cells.panel] > 2
        # Two voices show only the sum of their errors, so they share one bias.
        peers = np.where(self._identified, cells.judges + np.arange(cells.judges), cells.panel)
        self._peers = np.unique(peers, return_inverse=True)[1]
        self._share = totals(1 / cells.count, cells.judge, cells.judges) / np.maximum(cells.load, 1)
        self._sloped = self._identified & (system >= 0).any()

    def solve(self, parameters: Parameters, usual: Floats, offset: Floats) -> Solution:
        """Rounds until the units and the judges settle."""
        cells, family = self._cells, self._families.family
        vote = self._families.weights(cells.unit, cells.judge, np.ones(len(cells.judge)))
        blocks = RatingBlock.cut(cells, self._system, offset, family, vote, usual)
        resident, members = Resident(blocks), [block.members for block in blocks]
        rounds, settled = 0, False
        while rounds < _MOST_ROUNDS and not settled:
            sums, systems, moved = _round(resident, members, parameters)
            before, between = parameters, parameters.between.copy()
            judges = self._judges(parameters.judges, sums, between)
            mean, variance, spread = _prior(parameters, systems, between)
            parameters = Parameters(judges, between, mean, spread)
            change = _change(before.judges, judges, cells.load)
            rounds += 1
            settled = rounds > 2 and max(np.sqrt(moved / cells.units), change) < _TOLERANCE
        results = resident.summarise(RatingBlock.results, [()] * len(blocks))
        return Solution(
            replace(before, between=between),
            self._families,
            self._identified,
            sums,
            variance,
            offset,
            np.concatenate([units for units, _ in results]),
            np.concatenate([weights for _, weights in results]),
            vote,
            rounds,
            settled,
        )

    def _judges(self, old: Floats, sums: Floats, between: Floats) -> Floats:
        """The judges' next parameters. `between` is updated in place."""
        new = old.copy()
        prior = between[0], np.where(self._sloped, between[1], _FIXED)
        p, px, pxx, py, pxy = sums[:, : columns.SCORE].T.copy()
        top, bottom = p + 1 / prior[0], pxx + 1 / prior[1]
        determinant = np.maximum(top * bottom - px**2, 1 / (prior[0] * prior[1]))
        variances, covariance = (bottom / determinant, top / determinant), -px / determinant
        shift, tilt = py - px, pxy - pxx
        lines = variances[0] * shift + covariance * tilt, covariance * shift + variances[1] * tilt
        for k, sd in enumerate((priors.LENIENCY_SD, priors.SLOPE_SD)):
            own = (1 - variances[k] / prior[k]).clip(0)
            # The judges' mean is not identified, and would otherwise drift to its prior's slowly.
            effect = lines[k] - own * lines[k].sum() / max(own.sum(), 1e-6)
            between[k] = _between(effect, own, sd)
            new[:, k] = effect + k
        between[1] = min(between[1], priors.MOST_SLOPE_SD**2)
        new[:, columns.VAR_LENIENCY], new[:, columns.VAR_SLOPE] = variances
        new[:, columns.COVARIANCE] = covariance
        new[:, columns.BIAS] = self._bias(old, sums, between)
        return new

    def _bias(self, old: Floats, sums: Floats, between: Floats) -> Floats:
        """A scoring step for the logarithm of each variance, under its normal prior."""
        bias, peers, sizes = old[:, columns.BIAS], self._peers, np.bincount(self._peers)
        log = totals(np.log(bias), peers) / sizes
        discount = 2 * sizes * overdispersion(sums)
        score = totals(bias * sums[:, columns.SCORE], peers) / discount
        information = totals(bias**2 * sums[:, columns.INFORMATION], peers) / discount
        mean, effect, own = _pooled(information * log + score, information, between[2])
        between[2] = _between(effect, own, priors.LOG_BIAS_SD)
        bias = np.exp(log + columns.DAMPING * (mean + effect - log).clip(-2, 2))[peers]
        fresh, load = old[:, columns.NOISE] * self._share, self._cells.load
        # One disagreement by a step keeps a few unanimous judges from looking flawless.
        least = max(
            priors.LEAST_ERROR * float(np.median(bias + fresh)),
            self._step**2 / (load.sum() + 2),
            1e-8,
        )
        return np.asarray(np.maximum(bias, np.maximum(least - fresh, least / 10)))


def _round(
    resident: Resident[RatingBlock], members: list[Ints | slice], parameters: Parameters
) -> tuple[Floats, Floats, float]:
    checkpoint()
    prior = parameters.system_mean, parameters.spread
    messages = [(Message(parameters.judges[own], *prior),) for own in members]
    summaries = resident.update(RatingBlock.sweep, messages)
    sums = np.zeros((len(parameters.judges), 9))
    for own, summary in zip(members, summaries, strict=True):
        sums[own] += summary.judges
    systems = np.sum([summary.systems for summary in summaries], axis=0)
    return sums, systems, sum(summary.moved for summary in summaries)


def _prior(old: Parameters, sums: Floats, between: Floats) -> tuple[Floats, Floats, float]:
    """By system, the units' mean and its variance; and the units' variance about it."""
    weight = sums[:, columns.WEIGHT]
    if not weight.any():
        return old.system_mean, np.zeros(len(weight)), old.spread
    mean, effect, own = _pooled(sums[:, columns.TOTAL], weight, between[3])
    between[3] = _between(effect, own, priors.SYSTEM_SD)
    # A flat prior on the standard deviation, with the means integrated out, as in James and Stein.
    score = old.spread * sums[:, columns.SPREAD_SCORE].sum() + 1 + max(float(own.sum()), 1.0)
    information = old.spread**2 * sums[:, columns.SPREAD_INFORMATION].sum() + 1
    spread = old.spread * np.exp(np.clip(score / information, -1, 1))
    variance = 1 / (weight + 1 / between[3]) if len(weight) > 1 else 1 / weight
    return mean + effect, variance, float(np.clip(spread, 1e-4, 1e12))


def _pooled(total: Floats, precision: Floats, between: float) -> tuple[float, Floats, Floats]:
    """From normal likelihoods: the common mean, each departure, and the share that is its own."""
    left = 1 / (1 + precision * between)
    mean = float(total @ left) / max(float(precision @ left), 1e-300)
    return mean, between * left * (total - precision * mean), 1 - left


def _between(effect: Floats, own: Floats, prior_sd: float) -> float:
    """MacKay's step towards the effects' variance, with a degree of freedom for their mean."""
    squares = effect @ effect + priors.JUDGES * prior_sd**2
    return float(squares / (max(own.sum() - 1, 0) + priors.JUDGES))


def _change(old: Floats, new: Floats, load: Ints) -> float:
    """The typical relative change in a cell's error variance."""
    before, after = (one[:, columns.BIAS] + one[:, columns.NOISE] for one in (old, new))
    return float(np.sqrt(np.average(np.log(after / before) ** 2, weights=load)))
