"""The leaderboard's strengths.

Their covariance is a sandwich over questions, so it holds whether or not Bradley-Terry does.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, softmax

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.board.kernels import add_residual_products, add_wins
from rejudge._runtime.batches import batches
from rejudge._stats.optimise import newton
from rejudge._stats.sums import divide

_DRAWS = 4_000
_LONGEST_STEP = 2.0
# How widely the items' scores may be spread: from indistinguishable to never upset.
_SPREADS = np.geomspace(1e-5, 1, 400)


@dataclass(frozen=True, eq=False)
class BoardStrengths:
    """By item: its log-odds, their covariance, and the chance that it beats each other item."""

    value: Floats
    covariance: Floats
    chance: Floats


def fit_strengths(
    start: Ints, slots: tuple[Ints, Ints, Ints, Ints], linked: Floats
) -> BoardStrengths:
    """`slots` holds each slot's item, rank, group and group size; `start`, each question's first.

    `linked` is 1 for two items that some chain of questions joins, and otherwise 0.
    """
    parts = [start[part.start : part.stop + 1] for part in batches(np.diff(start) ** 2)]
    wins = np.zeros_like(linked)
    for part in parts:
        add_wins(part, *slots, wins)
    prior = _one_even_game(wins + wins.T)
    value, chance, inverse = _bradley_terry(wins + prior, linked)
    spread = np.diag(inverse)
    leverage = chance * chance.T * (spread[:, None] + spread - 2 * inverse)
    meat = laplacian(prior * (chance**2 + chance.T**2))
    for part in parts:
        add_residual_products(part, *slots, chance, leverage, meat)
    return BoardStrengths(value, inverse @ meat @ inverse, chance)


def plausible_scores(value: Floats, covariance: Floats, random: np.random.Generator) -> Floats:
    """Draws, shaped (items, draws), for items that come from one population of unknown spread.

    Estimates of nearly equal items lie further apart than the items do. Draws around the estimates
    themselves would take that chance spread for real, and make the ranks look too sure.
    """
    variance, axes = np.linalg.eigh(covariance)
    free = variance > 1e-9 * variance.max()
    variance, axes = variance[free, None], axes[:, free]
    seen = (value @ axes)[:, None]
    total = variance + _SPREADS**2
    posterior = softmax(np.log(_SPREADS) - (np.log(total) + seen**2 / total).sum(axis=0) / 2)
    spread = random.choice(_SPREADS, _DRAWS, p=posterior)
    kept = spread**2 / (spread**2 + variance)
    # The noise is drawn by item, so that it does not depend on which axes the solver picked.
    noise = axes.T @ random.standard_normal((len(value), _DRAWS))
    draws: Floats = axes @ (kept * seen + np.sqrt(kept * variance) * noise)
    return draws


def _one_even_game(games: Floats) -> Floats:
    """About half a win and half a loss for each item, shared among the rivals that it met.

    Without it an unbeaten item would have no finite strength, and an interval of no width.
    """
    share = np.nan_to_num(divide(games, np.broadcast_to(games.sum(axis=1)[:, None], games.shape)))
    return np.asarray((share + share.T) / 4)


def _bradley_terry(wins: Floats, linked: Floats) -> tuple[Floats, Floats, Floats]:
    """The strengths, chances and the inverse of the information."""
    games = wins + wins.T

    def information(chance: Floats) -> Floats:
        # Each group's mean is free; adding `linked` pins it at zero and changes nothing else.
        return laplacian(games * chance * chance.T) + linked

    def derivatives(value: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        chance = expit(value[:, None] - value)
        return (wins - games * chance).sum(axis=1), partial(np.linalg.solve, information(chance))

    value, _ = newton(derivatives, np.zeros(len(wins)), tolerance=1e-8, longest_step=_LONGEST_STEP)
    chance = expit(value[:, None] - value)
    return value, chance, np.asarray(np.linalg.inv(information(chance)), dtype=np.float64)


def laplacian(weight: Floats) -> Floats:
    """The matrix whose quadratic form sums each pair's weight times its squared difference."""
    return np.asarray(np.diag(weight.sum(axis=1)) - weight)
