"""One order over many questions: Bradley-Terry on their consensus orders.

A question counts once, however many judges and repeats it had.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

from rejudge._data.arrays import Floats, Ints, owners, run_starts
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.board.options import BoardOptions
from rejudge._rankings.board.strengths import (
    BoardStrengths,
    fit_strengths,
    laplacian,
    plausible_scores,
)
from rejudge._rankings.cells import fingerprints
from rejudge._rankings.groups import Groups, named_groups
from rejudge._rankings.models.fit import Fit
from rejudge._rankings.order import shared_ranks
from rejudge._rankings.tables.consensus import UNLINKED, rank_bounds, rank_summary
from rejudge._stats.estimate import Estimate, stacked
from rejudge._stats.intervals import wilson
from rejudge._stats.means import effective_trials
from rejudge._stats.sums import divide, means
from rejudge._stats.tables import Columns, table

_NO_LEAD = Estimate(np.array([np.nan]), np.array([np.nan]))


@dataclass(frozen=True, kw_only=True)
class Board:
    """What a leaderboard adds to an analysis. Its tables are built when first asked for."""

    tables: Mapping[str, Callable[[], Columns | pl.DataFrame]] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)


def leaderboard(
    rankings: RankingArrays, truth: RankTruth | None, fit: Fit, options: BoardOptions
) -> Board:
    """The board of what these judges prefer, which the truth does not change."""
    standings = _Standings(rankings, fit.score, Groups.of(rankings))
    return Board(
        tables={"leaderboard": partial(standings.table, options)},
        warnings=standings.warnings(),
        settings={"top": options.top},
    )


class _Standings:
    """`score` and `groups` are by slot, and give each question's consensus."""

    def __init__(self, rankings: RankingArrays, score: Floats, groups: Groups) -> None:
        self._rankings = rankings
        self._score = score
        self._within = groups
        self._size = np.repeat(*[np.diff(rankings.slot_start)] * 2) - groups.outside
        self._groups = Groups.across_questions(rankings)
        compared = rankings.slot_item[self._size > 1]
        self._questions = np.bincount(compared, minlength=len(rankings.items))

    def warnings(self) -> tuple[str, ...]:
        if self._groups.number.max() == 1:
            return ()
        groups = named_groups(self._rankings.items, self._groups.number)
        return (f"The leaderboard's items fall into {groups}. The order between them is unknown.",)

    def table(self, options: BoardOptions) -> pl.DataFrame:
        group, df = self._groups.number, np.maximum(self._questions - 1.0, 1)
        score, covariance = self._scores(df)
        merit = np.nan_to_num(score.value, nan=0.5)
        rank = shared_ranks(merit, np.array([0, len(merit)]))
        order = np.argsort(rank, kind="stable")
        draws = self._draws(score, covariance, options.seed)
        summary = rank_summary(draws, group, top=options.top, tail=(1 - options.level) / 2)
        columns = {
            "item": self._rankings.items,
            "rank": rank,
            **rank_bounds(summary, rank),
            "score": score,
            "probability_first": summary[:, 2],
            "probability_top": summary[:, 3],
            "questions": self._questions,
            "group": group,
        }
        leads = table({"beats_next": self._leads(order, df)}, options.level)
        note = pl.when(pl.lit(group.max() > 1)).then(pl.lit(UNLINKED))
        return (
            table(columns, options.level)[order]
            .hstack(leads)
            .with_columns(
                clear_lead=pl.col("beats_next_low") > 0.5,
                note=note.when(pl.int_range(pl.len()) == pl.len() - 1).then(
                    pl.lit("no item follows")
                ),
            )
        )

    def _scores(self, df: Floats) -> tuple[Estimate, Floats]:
        """The chance of beating another item of the group, picked at random, and its covariance."""
        chance = self._strengths.chance
        rivals = self._linked - np.eye(len(chance))
        count = rivals.sum(axis=1)
        score = divide((rivals * chance).sum(axis=1), count)
        slope = laplacian(rivals * chance * chance.T) / np.maximum(count, 1)[:, None]
        covariance = slope @ self._strengths.covariance @ slope.T
        return wilson(score, effective_trials(score, np.diag(covariance)), df), covariance

    def _leads(self, order: Ints, df: Floats) -> Estimate:
        """In this order: the chance that each item beats the next on a new question."""
        value, covariance = self._strengths.value, self._strengths.covariance
        one, other = order[:-1], order[1:]
        lead = expit(np.where(self._linked[one, other], value[one] - value[other], np.nan))
        variance = covariance[one, one] + covariance[other, other] - 2 * covariance[one, other]
        trials = divide(np.ones_like(lead), variance * lead * (1 - lead))
        return stacked(wilson(lead, trials, np.minimum(df[one], df[other])), _NO_LEAD)

    def _draws(self, score: Estimate, covariance: Floats, seed: int) -> Floats:
        """Draws of the scores, widened for few questions and for scores near 0 or 1.

        Each score's error is its root mean square distance from Agresti and Coull's estimate, for
        trials discounted by the variance of Student's t. Log-odds would not do: an item that is
        never upset has one that no number of questions pins down, although its rank is certain.
        """
        value = np.nan_to_num(score.value, nan=0.5)
        trials = effective_trials(value, score.variance) * np.maximum(1 - 2 / score.df, 0)
        adjusted = (trials * value + 2) / (trials + 4)
        variance = adjusted * (1 - adjusted) / (trials + 4) + (adjusted - value) ** 2
        widening = np.nan_to_num(np.sqrt(divide(variance, np.diag(covariance))))
        scaling = (np.eye(len(value)) - self._linked / self._linked.sum(axis=1)) * widening
        widened = scaling @ covariance @ scaling.T
        return plausible_scores(value - 0.5, widened, np.random.default_rng(seed))

    @cached_property
    def _linked(self) -> Floats:
        return np.asarray(1.0 * (self._groups.number[:, None] == self._groups.number))

    @cached_property
    def _strengths(self) -> BoardStrengths:
        rankings = self._rankings
        slots = rankings.slot_item, self._ranks(), self._within.number, self._size
        return fit_strengths(rankings.slot_start, slots, self._linked)

    def _ranks(self) -> Ints:
        """Consensus ranks. No model may break a unanimous draw, or blur a lone ranking."""
        rankings = self._rankings
        ranking = owners(rankings.start)
        ties = owners(run_starts(ranking, rankings.rank))
        company = np.zeros(len(self._score), dtype=np.int64)
        np.add.at(company, rankings.slot, fingerprints(ties[-1] + 1)[ties])
        kinds, kind = np.unique(company, return_inverse=True)
        score = means(self._score, kind, len(kinds))[kind]
        lone = (np.diff(rankings.question_start()) == 1)[rankings.question[ranking]]
        score[rankings.slot[lone]] = -rankings.rank[lone]
        return shared_ranks(score, rankings.slot_start)
