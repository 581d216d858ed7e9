"""A plan from a pilot of rankings.

An error is handled as an angle. When scores and their errors are normal, the share of pairs that
an estimate reverses is the angle between it and the truth, over pi.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rejudge._boards.options import BoardOptions
from rejudge._data.analysis import Analysis
from rejudge._data.arrays import Floats, Ints, owners, run_starts
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._planning.plan import panel_size
from rejudge._planning.plan.decision import summarised
from rejudge._planning.plan.detection import PilotBoards
from rejudge._planning.plan.panel_size import PilotPanel, SizeForecast
from rejudge._planning.plan.sampling import mean_draws, minutes_each
from rejudge._planning.plan.terms import PlanOptions
from rejudge._rankings.board.analysis import rank_standings
from rejudge._rankings.cells import item_sets
from rejudge._rankings.distances import Distances
from rejudge._rankings.models.fit import Fit
from rejudge._rankings.models.registry import METHODS
from rejudge._runtime.errors import InputError
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.fitted import FitOptions
from rejudge._stats.ratios import ratio
from rejudge._stats.sums import totals

# A large pilot is sampled: so many questions, pairs of items in all, and draws of each order.
_MOST_QUESTIONS, _MOST_PAIRS, _MOST_DRAWS = 1_000, 200_000, 400
_RANDOM = 0.5 - 1e-6


def plan_from_rankings(
    rankings: RankingArrays, truth: RankTruth | None, options: PlanOptions
) -> Analysis:
    """The share of pairs that the consensus should reverse, by judges and repeats."""
    _check(options)
    rankings = rankings.non_adaptive()
    if np.diff(rankings.start).max(initial=0) < 2:
        raise InputError("No ranking holds two items, so there is no order to plan for.")
    rng = np.random.default_rng(options.seed)
    timed = rankings.seconds, rankings.question, rankings.judge
    minutes = minutes_each(*timed, given=options.terms.minutes, draws=panel_size.DRAWS, rng=rng)
    options.terms.check_timed(minutes, "a ranking", "--minutes")
    fit = METHODS["hierarchical"].fit(
        rankings, FitOptions(seed=options.seed, opinion=options.opinion)
    )
    distances = Distances(rankings)
    work = _Workload.of(distances)
    error = _PilotError.of(rankings, fit, truth, rng)
    own, floor = error.draws(rng)
    judges = np.bincount(distances.cells.question)[error.question]
    lone, stable = _lone_judge(distances, work, rng)
    panel = PilotPanel(
        # An error falls as the root of the number of judges, so that is what is averaged.
        judges=float(np.mean(judges**-0.5) ** -2),
        passes=work.passes,
        variance=np.tan(np.pi * own) ** 2,
        lone_variance=lone,
        stable=panel_size.unmeasured_stable_share(rng) if stable is None else stable,
        log_errors=_log_errors(distances, fit),
    )
    items = np.diff(rankings.slot_start)
    pairs = float(np.mean(items * (items - 1) / 2))
    forecast = SizeForecast(
        panel=panel,
        error=lambda variance, _: _with_floor(np.arctan(np.sqrt(variance)) / np.pi, floor[:, None]),
        columns=lambda drawn: {"distance": summarised(drawn), "reversed_pairs": pairs * drawn[0]},
        units=len(rankings.questions),
        judgments=work.rankings,
        minutes=minutes,
        facts=_facts(distances, error, truth, floor) | {"repeats_measured": stable is not None},
        warnings=fit.warnings,
    )
    return panel_size.plan_panel_size("rankings", forecast, options, rng)


def ranking_boards(
    rankings: RankingArrays, truth: RankTruth | None, options: PlanOptions
) -> PilotBoards:
    """The one leaderboard."""
    if np.bincount(rankings.slot_item).max() == 1:
        raise InputError(
            "--detect compares systems over many prompts, and here no item is in more than one"
            " question. Leave it out, and give --target for the error within a question."
        )
    rankings = rankings.non_adaptive()
    board = rank_standings(
        rankings, truth, BoardOptions(opinion=options.opinion, seed=options.seed)
    )
    return PilotBoards({None: board}, len(rankings.questions), of_wins=True)


def stable_share(rankings: RankingArrays) -> float:
    """The share of a judge's variance that asking again does not remove."""
    distances, rng = Distances(rankings), np.random.default_rng(0)
    stable = _lone_judge(distances, _Workload.of(distances), rng)[1]
    return float((panel_size.unmeasured_stable_share(rng) if stable is None else stable)[0])


def _check(options: PlanOptions) -> None:
    panel_size.check_terms(options.terms, "rankings")
    if (options.terms.target or 0) >= 0.5:
        raise InputError(
            f"--target is {options.terms.target:g}. For rankings it is the share of pairs that may"
            " be reversed, and a random order reverses half. Give less, such as 0.05."
        )


@dataclass(frozen=True)
class _Workload:
    """What a typical judge did on a question. A *pass* is their distinct rankings, each once.

    coverage: the share of the question's other items that they saw.
    looks: how often a pass meets each of its items; above 1 where it is made of pairs.
    """

    rankings: float  # in one pass
    passes: float
    coverage: float
    looks: float

    @classmethod
    def of(cls, distances: Distances) -> "_Workload":
        rankings, cells = distances.rankings, distances.cells
        cell, sizes = owners(cells.start).astype(np.int64), np.diff(rankings.start)
        sets = item_sets(rankings)
        distinct = np.bincount(cell[run_starts(cell, sets[np.lexsort((sets, cell))])[:-1]])
        slots = len(rankings.slot_item)
        items = np.bincount(np.unique(np.repeat(cell, sizes) * slots + rankings.slot) // slots)
        passes = np.diff(cells.start) / distinct
        others = np.maximum(np.diff(rankings.slot_start)[cells.question] - 1, 1)
        return cls(
            float(distinct.mean()),
            float(1 / np.mean(1 / passes)),
            float(np.mean((items - 1) / others)),
            float(np.mean(np.bincount(cell, sizes) / items / passes)),
        )


def _lone_judge(
    distances: Distances, work: _Workload, rng: np.random.Generator
) -> tuple[float, Floats | None]:
    """The variance of one pass by one judge, and draws of its stable share, if repeats show it.

    Two rankings that reverse a share d of the pairs have scores that correlate by cos(pi d).
    """
    peers, own, cells = distances.to_peers, distances.to_self, distances.cells
    if not peers.pairs.any():
        return np.nan, None
    between = np.cos(np.pi * min((peers.distance.sum() + 0.5) / (peers.pairs.sum() + 1), _RANDOM))
    variance = (1 - between) / between / work.coverage
    repeated = own.pairs > 0
    if not repeated.any():
        return variance, None
    # Half a reversed pair keeps faultless repeats from ruling out all noise.
    part, whole = own.distance[repeated] + 0.5 / repeated.sum(), own.pairs[repeated]
    sample = cells.question[repeated], cells.judge[repeated]
    reversed_ = mean_draws(part, whole, *sample, draws=panel_size.DRAWS, rng=rng)
    fresh = np.minimum((1 - np.cos(np.pi * np.minimum(reversed_, 0.5))) / (1 - between), 1.0)
    one_pass = 1 - fresh + fresh / work.looks
    return variance * one_pass[0], (1 - fresh) / one_pass


def _log_errors(distances: Distances, fit: Fit) -> Floats:
    """By judge, against the consensus. None is taken to be nearer random than chance can show."""
    apart, judge = distances.to_truth(RankTruth(-fit.score)), distances.cells.judge
    reversed_, pairs = totals(apart.distance, judge), totals(apart.pairs, judge)
    reversed_, pairs = reversed_[pairs > 0], pairs[pairs > 0]
    share = np.minimum((reversed_ + 0.5) / (pairs + 1), 0.5 - 0.5 / np.sqrt(pairs + 1))
    return np.log(np.tan(np.pi * share))


@dataclass(frozen=True, eq=False)
class _PilotError:
    """Shares of pairs that the consensus reverses, by question. With a truth, of those it orders.

    own: by the model, against the order that endless such judges would give.
    total: against the truth: observed if there is one, and otherwise by the model.
    """

    question: Ints
    items: Ints
    weight: Floats
    own: Floats
    total: Floats
    observed: bool

    @classmethod
    def of(
        cls, rankings: RankingArrays, fit: Fit, truth: RankTruth | None, rng: np.random.Generator
    ) -> "_PilotError":
        start = rankings.slot_start
        usable = np.unique(rankings.question[np.diff(rankings.start) > 1])
        ordered = np.intersect1d(usable, _ordered(start, truth))
        true = truth.rank if truth is not None and len(ordered) else None
        questions = np.sort(rng.permutation(usable if true is None else ordered)[:_MOST_QUESTIONS])
        most, rows = _MOST_PAIRS // len(questions), []
        assert fit.draws is not None
        for question in questions.tolist():
            checkpoint()
            slots = slice(start[question], start[question + 1])
            score, rank = fit.score[slots], None if true is None else true[slots]
            pairs = _some_pairs(len(score), rank, most, rng)
            own = _reversed(score, (fit.panel_draws or fit.draws)(question), pairs)
            total = _reversed(score, fit.draws(question) if rank is None else -rank[None], pairs)
            rows.append((own, total))
        own_shares, total_shares = np.array(rows).T
        weight = np.ones(len(rows)) if truth is None or true is None else truth.weight(questions)
        items = np.diff(start)[questions]
        return cls(questions, items, weight, own_shares, total_shares, true is not None)

    def draws(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Of the panel's own error on such questions, and of the floor that all judges share."""
        own = np.minimum(self._mean_draws(self.own, rng) * panel_size.misfit(rng), _RANDOM)
        if self.observed:
            total = self._mean_draws(self.total, rng)
            own = np.minimum(own, total)
            return own, _floor(own, total)
        allowed = _floor(own[:1], self._mean_draws(self.total, rng)[:1])
        multiples = panel_size.shared_error_multiples(rng)
        return own, np.arctan(multiples * np.tan(np.pi * allowed)) / np.pi

    def _mean_draws(self, shares: Floats, rng: np.random.Generator) -> Floats:
        """The questions are the sample, with one more that varies as a count of slips would."""
        pairs = self.items * (self.items - 1) / 2
        # Half a reversed pair keeps a faultless pilot from promising a faultless job.
        sample = ratio(shares, np.ones(len(shares)), weight=self.weight)
        mean = max(sample.value[0], 0.5 / pairs.sum())
        usual = max(1 / max(mean * pairs.mean(), 0.5), 1 / self.items.mean())
        error = np.sqrt(sample.squares / mean**2 + usual * sample.weight**2) / len(shares)
        change = np.append(0.0, error * rng.standard_normal(panel_size.DRAWS))
        drawn: Floats = np.minimum(mean * np.exp(change), _RANDOM)
        return drawn


def _ordered(start: Ints, truth: RankTruth | None) -> Ints:
    """The questions in which the truth puts some item ahead of another."""
    if truth is None:
        return np.zeros(0, dtype=np.int64)
    first = start[:-1]
    return np.flatnonzero(np.fmax.reduceat(truth.rank, first) > np.fmin.reduceat(truth.rank, first))


def _some_pairs(items: int, rank: Floats | None, most: int, rng: np.random.Generator) -> Ints:
    """All pairs of the items, or about `most` random ones; with true ranks, those they order."""
    known = np.arange(items) if rank is None else np.flatnonzero(~np.isnan(rank))
    if len(known) * (len(known) - 1) <= 2 * most:
        pairs = known[np.array(np.triu_indices(len(known), 1))]
    else:
        pairs = rng.choice(known, (2, most))
        if rank is not None:
            pairs[:, 0] = np.nanargmin(rank), np.nanargmax(rank)
    key = np.arange(items) if rank is None else rank
    kept: Ints = pairs[:, key[pairs[0]] != key[pairs[1]]]
    return kept


def _reversed(score: Floats, others: Floats, pairs: Ints) -> float:
    """The mean share of the pairs on which the rows of `others` go against the scores."""
    first, second = pairs
    theirs = np.sign(others[:_MOST_DRAWS, first] - others[:_MOST_DRAWS, second]).mean(axis=0)
    return float((1 - np.sign(score[first] - score[second]) * theirs).mean() / 2)


def _with_floor(distance: Floats, floor: Floats) -> Floats:
    """The distance to the truth, by way of the order that all judges share."""
    total: Floats = np.arccos(np.cos(np.pi * distance) * np.cos(np.pi * floor)) / np.pi
    return total


def _floor(own: Floats, total: Floats) -> Floats:
    floor: Floats = np.arccos(np.minimum(np.cos(np.pi * total) / np.cos(np.pi * own), 1)) / np.pi
    return floor


def _facts(
    distances: Distances, error: _PilotError, truth: RankTruth | None, floor: Floats
) -> dict[str, Any]:
    rankings, asked = distances.rankings, distances.cells.question
    observed = float(np.mean(error.weight * error.total)) if error.observed else None
    return {
        "questions": len(rankings.questions),
        "questions_with_truth": len(_ordered(rankings.slot_start, truth)),
        "judges": len(rankings.judges),
        "judges_per_question": round(len(asked) / len(np.unique(asked))),
        "observed_error": observed,
        "observed_distance": observed,
        "floor": float(floor[0]),
        "floor_is_clear": bool(error.observed and np.mean(floor > 0) > 0.95),
    }
