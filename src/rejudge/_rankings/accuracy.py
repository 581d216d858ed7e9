"""Each method, and the average judge, against the truth: the ranking paper's Figures 2 and 5."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._data.rankings import RankTruth
from rejudge._rankings.cells import ratio, short_parts, totals
from rejudge._rankings.consensus import Consensus
from rejudge._rankings.distances import Distances, Tally, independent_pairs
from rejudge._rankings.intervals import Estimate, Means, columns, t_quantile, wilson
from rejudge._rankings.kernels.kendall import item_distances
from rejudge._rankings.models.fit import Fit
from rejudge._rankings.models.registry import METHODS, Choices, fit_method, reason_to_leave_out
from rejudge._rankings.order import shared_ranks

AVERAGE_JUDGE = "average-judge"


class Accuracy:
    """Scores the chosen method's fit, and fits the others when a table first needs them."""

    def __init__(
        self,
        distances: Distances,
        truth: RankTruth,
        fit: Fit,
        consensus: Consensus,
        choices: Choices,
    ) -> None:
        self._consensus = consensus
        self._distances = distances
        self._rankings = distances.rankings
        self._truth = truth
        self._fit = fit
        self._choices = choices

    def by_question(self) -> pl.DataFrame:
        """Discordant pairs by question and method."""
        frames = []
        for method, (share, low, high) in self._shares.items():
            counts = (share * self._pairs).round(9), low * self._pairs, high * self._pairs
            frame = pl.DataFrame(
                {
                    "question": self._rankings.questions,
                    "method": method,
                    **columns("distance", counts),
                    "pairs": self._pairs.astype(np.int64),
                },
                nan_to_null=True,
            )
            frames.append(frame.filter(pl.col("pairs") > 0))
        note = (
            pl.when(pl.col("distance").is_null())
            .then(pl.lit("no judge compared a pair that the truth orders"))
            .when(pl.col("distance_low").is_null())
            .then(pl.lit("an interval needs two judges"))
        )
        return pl.concat(frames).sort("question", maintain_order=True).with_columns(note=note)

    def overall(self) -> pl.DataFrame:
        """Each method's mean share over the questions, and its excess over the chosen method's."""
        rows = [self._overall(method) for method in self._shares]
        unasked = self._left_out if self._choices.compare is None else {}
        left_out = [{"method": method, "note": why} for method, why in unasked.items()]
        notes = pl.DataFrame(left_out, schema={"method": pl.String, "note": pl.String})
        return pl.concat([*rows, notes], how="diagonal")

    def _overall(self, method: str) -> pl.DataFrame:
        level, chosen = self._choices.level, self._choices.method
        estimate = self._shares[method]
        share = estimate[0]
        scored = ~np.isnan(share)
        excess = Means.of(share - self._shares[chosen][0]).interval(level)
        notes = [] if method == AVERAGE_JUDGE else _shortfalls(self._fits[method])
        if not scored.any():
            notes.append("the truth orders none of its pairs")
        elif method == chosen:
            notes.append("the excess is over this method")
        elif np.isnan(excess[1][0]):
            notes.append("an interval for the excess needs questions on which it varies")
        return pl.DataFrame(
            {
                "method": method,
                "questions": int(scored.sum()),
                "distance": round(float(np.nansum(share * self._pairs)), 9),
                "pairs": int(self._pairs[scored].sum()),
                **columns("share", _mean_share(estimate, level)),
                **columns("excess", excess),
                "coverage": self._coverage() if method == chosen else np.nan,
                "note": pl.Series(["; ".join(notes) or None], dtype=pl.String),
            }
        )

    def _coverage(self) -> float:
        """The share of true ranks within their intervals, where the truth has every item."""
        start, truth = self._rankings.slot_start, self._truth.rank
        whole = np.logical_and.reduceat(~np.isnan(truth), start[:-1]) & (self._pairs > 0)
        if self._fit.draws is None or not whole.any():
            return np.nan
        size, known = np.repeat(np.diff(start), np.diff(start)), np.nan_to_num(truth)
        earliest = shared_ranks(-known, start, tolerance=0)
        latest = size + 1 - shared_ranks(known, start, tolerance=0)
        bounds = self._consensus.bounds()
        held = (bounds["rank_low"] <= latest) & (earliest <= bounds["rank_high"])
        return float(held[whole[owners(start)]].mean())

    @cached_property
    def _left_out(self) -> Mapping[str, str]:
        reasons = {m: reason_to_leave_out(m, self._distances, self._choices) for m in METHODS}
        return {method: reason for method, reason in reasons.items() if reason}

    @cached_property
    def _fits(self) -> Mapping[str, Fit]:
        chosen = self._choices.method
        names = [method for method in METHODS if method not in (chosen, *self._left_out)]
        fits = (fit_method(name, self._distances, self._choices) for name in names)
        # A sampler's draws can be large, so they are let go.
        others = {
            name: Fit(fit.score, diagnostics=fit.diagnostics)
            for name, fit in zip(names, fits, strict=True)
        }
        return {chosen: self._fit} | others

    @cached_property
    def _pairs(self) -> Floats:
        start = self._rankings.slot_start
        pairs = by_item(start, self._truth.rank, self._truth.rank).pairs
        return np.add.reduceat(pairs, start[:-1]) / 2

    @cached_property
    def _shares(self) -> Mapping[str, Estimate]:
        """By method and question: the share of the truly ordered pairs that it reverses."""
        judged = self._distances.to_truth(self._truth).share
        means = Means.of(judged, self._distances.cells.question, len(self._pairs))
        shares = {method: self._share(fit.score) for method, fit in self._fits.items()}
        return shares | {AVERAGE_JUDGE: means.share_interval(self._choices.level)}

    def _share(self, score: Floats) -> Estimate:
        start = self._rankings.slot_start
        tally = by_item(start, shared_ranks(score, start).astype(np.float64), self._truth.rank)
        return share_over_items(tally, start, self._choices.level)


def _shortfalls(fit: Fit) -> list[str]:
    reasons = {"converged": "did not converge", "optimal": "stopped before proving its order best"}
    return [reason for name, reason in reasons.items() if not fit.diagnostics.get(name, True)]


def _mean_share(estimate: Estimate, level: float) -> Estimate:
    """The mean over questions. A few of them can agree by luck, so their own doubt is a floor."""
    share, low, high = (values[~np.isnan(estimate[0])] for values in estimate)
    if len(share) == 1:
        return share, low, high
    mean, between_low, between_high = Means.of(share).share_interval(level)
    margin = ratio(np.sqrt(((high - low) ** 2).sum(keepdims=True)), np.array([2.0 * len(share)]))
    # With the margin in place of a standard error, the quantile is 1.
    _, low, high = wilson(mean, ratio(mean * (1 - mean), margin**2), np.ones(1))
    return mean, np.fmin(between_low, low), np.fmax(between_high, high)


def by_item(start: Ints, estimate: Floats, truth: Floats) -> Tally:
    """By item of each list: its truly ordered pairs, and how many the estimated ranks reverse."""
    distance, pairs = np.zeros((2, len(estimate)))
    for part in short_parts(np.diff(start) ** 2):
        item_distances(start[part.start : part.stop + 1], estimate, truth, distance, pairs)
    return Tally(distance, pairs)


def share_over_items(tally: Tally, start: Ints, level: float) -> Estimate:
    """By list: the share of pairs reversed, with a jackknife that takes items as the sample."""
    question, questions = owners(start), len(start) - 1
    twice = tally.by(question, questions)
    share, pairs = twice.share, twice.pairs / 2
    items = totals(question, np.sign(tally.pairs), questions)
    pull = ratio(tally.distance - share[question] * tally.pairs, pairs[question] - tally.pairs)
    variance = np.round(totals(question, pull**2, questions) * ratio(items - 1, items), 20)
    trials = np.where(variance > 0, ratio(share * (1 - share), variance), independent_pairs(pairs))
    return wilson(share, np.minimum(trials, pairs), t_quantile(np.full(questions, np.inf), level))
