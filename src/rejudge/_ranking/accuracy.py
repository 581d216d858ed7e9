"""Each method, and the average judge, against the truth: the ranking paper's Figures 2 and 5."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._data.rankings import RankTruth
from rejudge._kernels.kendall import item_distances
from rejudge._ranking.cells import ratio, short_parts, totals
from rejudge._ranking.distances import Distances, Tally, independent_pairs
from rejudge._ranking.fit import Fit
from rejudge._ranking.intervals import Estimate, Means, columns, t_quantile, wilson
from rejudge._ranking.methods import METHODS, Choices, fit_method, reason_to_leave_out
from rejudge._ranking.order import shared_ranks

AVERAGE_JUDGE = "average-judge"


class Accuracy:
    """Scores the chosen method's fit, and fits the others when a table first needs them."""

    def __init__(self, distances: Distances, truth: RankTruth, fit: Fit, choices: Choices) -> None:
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
        left_out = [{"method": method, "note": why} for method, why in self._left_out.items()]
        notes = pl.DataFrame(left_out, schema={"method": pl.String, "note": pl.String})
        return pl.concat([*rows, notes], how="diagonal")

    def _overall(self, method: str) -> pl.DataFrame:
        level, chosen = self._choices.level, self._choices.method
        estimate = self._shares[method]
        share = estimate[0]
        scored = ~np.isnan(share)
        if scored.sum() == 1:
            mean = share[scored], estimate[1][scored], estimate[2][scored]
        else:
            mean = Means.of(share).share_interval(level)
        excess = Means.of(share - self._shares[chosen][0]).interval(level)
        notes = [*self._fits[method].warnings] if method not in (chosen, AVERAGE_JUDGE) else []
        if np.isnan(excess[1][0]) and method != chosen:
            notes.append("An interval for the excess needs questions on which it differs.")
        return pl.DataFrame(
            {
                "method": method,
                "questions": int(scored.sum()),
                "distance": round(float(np.nansum(share * self._pairs)), 9),
                "pairs": int(self._pairs[scored].sum()),
                **columns("share", mean),
                **columns("excess", excess),
                "note": pl.Series([" ".join(notes) or None], dtype=pl.String),
            }
        )

    @cached_property
    def _left_out(self) -> Mapping[str, str]:
        reasons = {m: reason_to_leave_out(m, self._distances, self._choices) for m in METHODS}
        return {method: reason for method, reason in reasons.items() if reason}

    @cached_property
    def _fits(self) -> Mapping[str, Fit]:
        chosen = self._choices.method
        others = [method for method in METHODS if method not in (chosen, *self._left_out)]
        fits = {method: fit_method(method, self._distances, self._choices) for method in others}
        # Only the scores are kept, since a sampler's draws can be large.
        return {chosen: self._fit} | {m: Fit(f.score, warnings=f.warnings) for m, f in fits.items()}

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
        tally = by_item(start, 1.0 * shared_ranks(score, start), self._truth.rank)
        return share_over_items(tally, start, self._choices.level)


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
    items = totals(question, 1.0 * (tally.pairs > 0), questions)
    pull = ratio(tally.distance - share[question] * tally.pairs, pairs[question] - tally.pairs)
    variance = np.round(totals(question, pull**2, questions) * ratio(items - 1, items), 20)
    trials = np.where(variance > 0, ratio(share * (1 - share), variance), independent_pairs(pairs))
    return wilson(share, np.minimum(trials, pairs), t_quantile(np.full(questions, np.inf), level))
