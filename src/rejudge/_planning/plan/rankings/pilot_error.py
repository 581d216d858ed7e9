"""How far the pilot's own consensus is from the right order.

An error is handled as an angle. When scores and their errors are normal, the share of pairs that
an estimate reverses is the angle between it and the truth, over pi.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from rejudge._data.arrays import Floats, Ints
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.models.fit import Fit
from rejudge._runtime.tasks import checkpoint

_MOST_QUESTIONS = 2_000
_MOST_PAIRS = 4_000_000
_MOST_DRAWS = 1_000
# How far, as a log, the model's account of its own error may be off, however large the pilot.
_MODEL_DOUBT = 0.12
_FLOORS = np.append(0.0, np.geomspace(0.002, 0.499, 400))
_TINY = 1e-6


@dataclass(frozen=True, eq=False)
class PilotError:
    """Shares of pairs, for a sample of the questions.

    expected: reversed against the order that endless such judges would give, by the model.
    observed, expected_there: on the pairs that the truth orders; NaN where it orders none.
    """

    question: Ints
    items: Ints
    expected: Floats
    observed: Floats
    expected_there: Floats

    def draws(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Of the model's error on such questions, and of the floor that all judges share.

        Beforehand, it is as likely as not that there is no floor; any other is as likely as the
        next. So a truth that agrees with the model, within chance, adds next to none.
        """
        mean = max(self.expected.mean(), _TINY)
        doubt = _MODEL_DOUBT**2 + _relative_variance(self.expected, mean, self.items)
        error = np.sqrt(doubt) * rng.standard_normal(count)
        scored = ~np.isnan(self.observed)
        if not scored.any():
            return np.minimum(mean * np.exp(error), 0.5), np.zeros(count)
        pairs = (self.items * (self.items - 1) / 2)[scored].sum()
        # Half a reversed pair keeps a faultless pilot from promising a faultless job.
        observed = self.observed[scored].mean() + 0.5 / pairs
        expected = self.expected_there[scored].mean() + 0.5 / pairs
        gaps = (self.observed - self.expected_there)[scored]
        chance = _relative_variance(gaps, max(observed, expected), self.items[scored])
        total = with_floor(np.array(min(expected, 0.5)), _FLOORS)
        surprise = np.log(observed / total)
        # The model's doubt reaches only its own share of the total.
        slope = (expected / total) ** 2
        variance = chance + (slope * _MODEL_DOUBT) ** 2
        prior = np.append(1.0, np.diff(_FLOORS) / _FLOORS[-1])
        fit = np.log(prior) - (surprise**2 / variance + np.log(variance)) / 2
        weight = np.exp(fit - fit.max())
        floor = rng.choice(len(_FLOORS), count, p=weight / weight.sum())
        error += (surprise * slope * _MODEL_DOUBT**2 / variance)[floor]
        # The truth's questions are a sample too.
        spread = _relative_variance(self.observed[scored], observed, self.items[scored])
        wander = np.sqrt(max(spread - chance, 0.0)) * rng.standard_normal(count)
        return np.minimum(mean * np.exp(error), 0.5), np.minimum(
            _FLOORS[floor] * np.exp(wander), 0.5
        )


def with_floor(distance: Floats, floor: Floats) -> Floats:
    """The distance to the truth, by way of the order that all judges share."""
    total: Floats = np.arccos(np.cos(np.pi * distance) * np.cos(np.pi * floor)) / np.pi
    return total


def pilot_error(
    rankings: RankingArrays, fit: Fit, truth: RankTruth | None, rng: np.random.Generator
) -> PilotError:
    """Large pilots are sampled, with the questions that have a truth first."""
    start = rankings.slot_start
    true = np.full(start[-1], np.nan) if truth is None else truth.rank
    questions = rng.permutation(np.flatnonzero(np.diff(start) > 1))
    unknown = np.add.reduceat(~np.isnan(true), start[:-1], dtype=np.int64)[questions] < 2
    questions = np.sort(questions[np.argsort(unknown, kind="stable")][:_MOST_QUESTIONS])
    most = int(np.sqrt(2 * _MOST_PAIRS / len(questions)))
    rows = []
    for question in questions.tolist():
        checkpoint()
        slots = slice(start[question], start[question + 1])
        items = rng.permutation(slots.stop - slots.start)
        items = items[np.argsort(np.isnan(true[slots][items]), kind="stable")][:most]
        assert fit.draws is not None
        draws = fit.draws(question)[:_MOST_DRAWS, items]
        rows.append(_shares(fit.score[slots][items], draws, true[slots][items]))
    return PilotError(questions, np.minimum(np.diff(start)[questions], most), *np.array(rows).T)


def _shares(score: Floats, draws: Floats, true: Floats) -> tuple[float, float, float]:
    first, second = np.triu_indices(len(score), 1)
    errors = draws - score
    products = errors.T @ errors / len(draws)
    variance = products[first, first] + products[second, second] - 2 * products[first, second]
    gap = score[first] - score[second]
    # Rounding removes the last digits, which a matrix product lets depend on the threads.
    chance = np.round(ndtr(-np.abs(gap) / np.sqrt(np.maximum(variance, 1e-300))), 6)
    order = np.nan_to_num(np.sign(true[second] - true[first]))
    if not order.any():
        return chance.mean(), np.nan, np.nan
    reversed_ = (1 - order * np.sign(gap)) / 2
    return chance.mean(), reversed_[order != 0].mean(), chance[order != 0].mean()


def _relative_variance(values: Floats, mean: float, items: Ints) -> float:
    """Of a mean over questions. One more question, varying as a count of slips would, is added."""
    slips = max(mean * float(np.mean(items * (items - 1) / 2)), 0.5)
    usual = max(1 / slips, 1 / float(items.mean()))
    return float((((values - values.mean()) ** 2).sum() / mean**2 + usual) / len(values) ** 2)
