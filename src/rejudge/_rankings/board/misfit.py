"""What the residuals show that one strength for each item leaves out."""

import numpy as np
from scipy.special import expit

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.board.panel import BoardPanel
from rejudge._rankings.board.scores import Scores
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import wilson
from rejudge._stats.means import effective_trials
from rejudge._stats.sums import divide, totals

# From so many judges, each with prompts of their own, they are a sample of voters.
_CROWD = 20


def against_baseline(panel: BoardPanel, baseline: int, fitted: Estimate) -> Estimate:
    """Each item's chance, moved to its own record as far as the records depart beyond chance.

    The departures' variance is DerSimonian and Laird's.
    """
    made, items = panel.made, panel.items
    met = np.flatnonzero((made.one == baseline) | (made.other == baseline))
    if len(met) in (0, len(made.won)):
        return fitted
    rival = made.one[met] + made.other[met] - baseline
    weight = made.weight[met] / made.size[met]
    residual = weight * _residuals(panel)[met] * np.where(made.one[met] == baseline, -1, 1)
    count = totals(weight, rival, items)
    gap = divide(totals(residual, rival, items), count)
    unit = panel.unit[made.question[met]].astype(np.int64)
    keys, key = np.unique(unit * items + rival, return_inverse=True)
    squares = totals(totals(residual - weight * gap[rival], key) ** 2, keys % items, items)
    # One more even game keeps a short, unanimous record from looking certain.
    own = divide(squares + 0.25, count**2)
    noise = np.fmax(own - fitted.variance, own / items)
    between = np.nansum((gap**2 - noise) / own) / np.nansum(1 / own)
    if between <= 0:
        return fitted
    share = np.nan_to_num(between / (between + noise))
    value = np.clip(fitted.value + share * np.nan_to_num(gap), 1e-9, 1 - 1e-9)
    variance = fitted.variance + (1 - share) * between
    return wilson(value, np.fmax(effective_trials(value, variance), 1.0), fitted.df)


def busy_voters(panel: BoardPanel) -> Floats | None:
    """Rows of influence for the tastes of a crowd's busiest voters, beyond their prompts' luck."""
    made, busy, items = panel.made, len(panel.own), panel.items
    if not busy or len(panel.rankings.judges) < _CROWD or (made.weight == made.size).mean() < 0.5:
        return None
    residual, voter = made.weight * _residuals(panel), panel.judge_group[made.judge]
    gradient = _by_item(residual, voter, made.one, busy, items)
    gradient -= _by_item(residual, voter, made.other, busy, items)
    excess = 1 - 2 * totals(residual**2, voter, busy)[:busy].sum() / ((gradient**2).sum() + 1e-300)
    if excess <= 0:
        return None
    # A voter pulls the fit towards themselves, by their share of the votes.
    share = totals(made.weight, voter, busy)[:busy] / made.weight.sum()
    gradient *= np.sqrt(excess / (1 - share).clip(0.1))[:, None]
    fit = panel.strengths
    return gradient @ fit.inverse[:items, :items] @ Scores(fit.value, panel.prior.linked).slope().T


def _by_item(values: Floats, voter: Ints, item: Ints, voters: int, items: int) -> Floats:
    return totals(values, voter * items + item, (voters + 1) * items).reshape(-1, items)[:voters]


def _residuals(panel: BoardPanel) -> Floats:
    fit = panel.strengths
    return np.asarray(panel.made.won - expit(fit.games.log_odds(fit.parameters, panel.items)))
