"""Each method, and the average judge, against the truth: the ranking paper's Figures 2 and 5."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._data.rankings import RankTruth
from rejudge._rankings.distances import Discordance, Distances, by_item, independent_pairs
from rejudge._rankings.models.fit import Fit
from rejudge._rankings.models.registry import METHODS
from rejudge._rankings.options import RankOptions
from rejudge._rankings.order import shared_ranks
from rejudge._rankings.tables.consensus import Consensus
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import envelope, wilson
from rejudge._stats.means import effective_trials, mean_share, sample_mean
from rejudge._stats.sums import divide, totals
from rejudge._stats.tables import table

AVERAGE_JUDGE = "average-judge"
# A model of each question on its own takes about half a millisecond for the smallest.
_QUICK_QUESTIONS = 5_000


class MethodScores:
    """Scores the chosen method's consensus, and fits the others when a table first needs them."""

    def __init__(
        self, distances: Distances, truth: RankTruth, consensus: Consensus, options: RankOptions
    ) -> None:
        self._distances = distances
        self._rankings = distances.rankings
        self._truth = truth
        self._consensus = consensus
        self._options = options
        self._weight = truth.weight(np.arange(len(self._rankings.questions)))

    def tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        return {"methods": self._by_question, "accuracy": self._overall}

    def _by_question(self) -> pl.DataFrame:
        """Discordant pairs by question and method."""
        frames = []
        for method, share in self._shares.items():
            distance = share.linear(self._pairs)
            columns = {
                "question": self._rankings.questions,
                "method": method,
                "distance": replace(distance, value=distance.value.round(9)),
                "pairs": self._pairs.astype(np.int64),
            }
            frames.append(table(columns, self._options.level).filter(pl.col("pairs") > 0))
        note = (
            pl.when(pl.col("distance").is_null())
            .then(pl.lit("no judge compared a pair that the truth orders"))
            .when(pl.col("distance_low").is_null())
            .then(pl.lit("an interval needs two judges"))
        )
        return pl.concat(frames).sort("question", maintain_order=True).with_columns(note=note)

    def _overall(self) -> pl.DataFrame:
        """Each method's mean share over the questions, and its excess over the chosen method's."""
        rows = [self._row(method) for method in self._shares]
        unasked = self._left_out if self._options.compare is None else {}
        left_out = [{"method": method, "note": why} for method, why in unasked.items()]
        notes = pl.DataFrame(left_out, schema={"method": pl.String, "note": pl.String})
        return pl.concat([*rows, notes], how="diagonal")

    def _row(self, method: str) -> pl.DataFrame:
        chosen, share = self._options.method, self._shares[method]
        scored = ~np.isnan(share.value)
        excess = sample_mean(share.value - self._shares[chosen].value, weight=self._weight)
        notes = [] if method == AVERAGE_JUDGE else _shortfalls(self._fits[method])
        if not scored.any():
            notes.append("the truth orders none of its pairs")
        elif method == chosen:
            notes.append("the excess is over this method")
        elif np.isnan(excess.variance[0]):
            notes.append("an interval for the excess needs questions on which it varies")
        columns = {
            "method": method,
            "questions": int(scored.sum()),
            "distance": round(float(np.nansum(share.value * self._pairs)), 9),
            "pairs": int(self._pairs[scored].sum()),
            "share": _over_questions(share[scored], self._weight[scored]),
            "excess": excess,
            "coverage": self._coverage() if method == chosen else np.nan,
            "note": pl.Series(["; ".join(notes) or None], dtype=pl.String),
        }
        return table(columns, self._options.level)

    def _coverage(self) -> float:
        """The share of true ranks within their intervals, where the truth has every item."""
        start, truth = self._rankings.slot_start, self._truth.rank
        whole = np.logical_and.reduceat(~np.isnan(truth), start[:-1]) & (self._pairs > 0)
        if self._consensus.fit.draws is None or not whole.any():
            return np.nan
        size, known = np.repeat(np.diff(start), np.diff(start)), np.nan_to_num(truth)
        earliest = shared_ranks(-known, start, tolerance=0)
        latest = size + 1 - shared_ranks(known, start, tolerance=0)
        bounds = self._consensus.bounds()
        held = (bounds["rank_low"] <= latest) & (earliest <= bounds["rank_high"])
        return float(np.average(held, weights=(self._weight * whole)[owners(start)]))

    @cached_property
    def _left_out(self) -> Mapping[str, str]:
        return {name: reason for name in METHODS if (reason := self._reason_to_leave_out(name))}

    def _reason_to_leave_out(self, name: str) -> str | None:
        """Cost is judged by size, not by a clock, so that an input always gives one result."""
        method, rankings, named = METHODS[name], self._rankings, self._options.compare
        if name == self._options.method:
            return None
        if named is not None:
            return None if name in named else "not named by --compare"
        if method.without_repeats and len(self._distances.cells.judge) == len(rankings.judge):
            return f"left out: without repeats it is the same as {method.without_repeats}"
        items = np.diff(rankings.slot_start).max()
        # No method changes a leaderboard, so there a sampler is never worth the wait.
        is_slow = self._options.board is not None and "draws" in method.tuning
        is_slow |= method.is_model and len(rankings.questions) > _QUICK_QUESTIONS
        if is_slow or len(rankings.slot) > method.quick_rows or items > method.quick_items:
            return f"left out to save time; --compare {name} adds it"
        return None

    @cached_property
    def _fits(self) -> Mapping[str, Fit]:
        chosen = self._options.method
        names = [method for method in METHODS if method not in (chosen, *self._left_out)]
        fits = (self._options.fit(name, self._rankings) for name in names)
        # A sampler's draws can be large, so they are let go.
        others = {
            name: Fit(fit.score, diagnostics=fit.diagnostics)
            for name, fit in zip(names, fits, strict=True)
        }
        return {chosen: self._consensus.fit} | others

    @cached_property
    def _pairs(self) -> Floats:
        start = self._rankings.slot_start
        pairs = by_item(start, self._truth.rank, self._truth.rank).pairs
        return np.add.reduceat(pairs, start[:-1]) / 2

    @cached_property
    def _shares(self) -> Mapping[str, Estimate]:
        """By method and question: the share of the truly ordered pairs that it reverses."""
        judged = self._distances.to_truth(self._truth).share
        average = mean_share(judged, self._distances.cells.question, len(self._pairs))
        shares = {method: self._share(fit.score) for method, fit in self._fits.items()}
        return shares | {AVERAGE_JUDGE: average}

    def _share(self, score: Floats) -> Estimate:
        start = self._rankings.slot_start
        tally = by_item(start, shared_ranks(score, start).astype(np.float64), self._truth.rank)
        return share_over_items(tally, start)


def _shortfalls(fit: Fit) -> list[str]:
    reasons = {"converged": "did not converge", "optimal": "stopped before proving its order best"}
    return [reason for name, reason in reasons.items() if not fit.diagnostics.get(name, True)]


def _over_questions(shares: Estimate, weight: Floats) -> Estimate:
    """The mean share. A few questions can agree by luck, so their own variances are a floor."""
    if len(weight) == 1:
        return shares
    between = mean_share(shares.value, weight=weight)
    variance = divide(totals(weight**2 * shares.variance), weight.sum() ** 2)
    trials = effective_trials(between.value, variance)
    within = wilson(between.value, trials, float(np.sum(shares.df)))

    ends = envelope(between, within)

    return Estimate(between.value, np.fmax(between.variance, within.variance), ends=ends)


def share_over_items(tally: Discordance, start: Ints) -> Estimate:
    """By list: the share of pairs reversed, with a jackknife that takes items as the sample."""
    question, questions = owners(start), len(start) - 1
    twice = tally.by(question, questions)
    share, pairs = twice.share, twice.pairs / 2
    items = totals(np.sign(tally.pairs), question, questions)
    influence = divide(
        tally.distance - share[question] * tally.pairs, pairs[question] - tally.pairs
    )
    variance = np.round(totals(influence**2, question, questions) * divide(items - 1, items), 20)
    trials = np.where(variance > 0, effective_trials(share, variance), independent_pairs(pairs))
    return wilson(share, np.minimum(trials, pairs))
