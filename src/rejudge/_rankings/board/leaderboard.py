"""One order over many questions: Bradley-Terry on their consensus orders.

A question counts once, however many judges and repeats it had.
"""

from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import expit, ndtri

from rejudge._data.arrays import Floats, Ints, owners, run_starts
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.board.strengths import Strengths, fit_strengths, laplacian, plausible_scores
from rejudge._rankings.cells import fingerprints, ratio
from rejudge._rankings.consensus import UNLINKED, rank_bounds, rank_summary
from rejudge._rankings.groups import Groups, named_groups
from rejudge._rankings.intervals import Estimate, Means, columns, t_quantile, wilson
from rejudge._rankings.order import shared_ranks
from rejudge._runtime.errors import InputError

MOST_ITEMS = 2_000


def check_leaderboard(rankings: RankingArrays) -> None:
    """Refuse data that cannot give a leaderboard, before anything is fitted."""
    if len(rankings.slot_item) == len(np.unique(rankings.slot_item)):
        raise InputError(
            "--leaderboard needs the same items on several questions, and here no item is in more"
            " than one. Name the column of prompts or battles with --column question=NAME, or leave"
            " --leaderboard out: with one question, the consensus is the overall order."
        )
    if len(rankings.items) > MOST_ITEMS:
        raise InputError(
            f"--leaderboard takes at most {MOST_ITEMS:,} items, and there are"
            f" {len(rankings.items):,}. Keep the items that recur, or leave --leaderboard out."
        )


class Leaderboard:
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

    def table(self, *, top: int, level: float, seed: int) -> pl.DataFrame:
        group = self._groups.number
        quantile = t_quantile(np.maximum(self._questions - 1.0, 1), level)
        score, covariance = self._scores(quantile)
        merit = np.nan_to_num(score[0], nan=0.5)
        rank = shared_ranks(merit, np.array([0, len(merit)]))
        order = np.argsort(rank, kind="stable")
        draws = self._draws(score, covariance, level, seed)
        summary = rank_summary(draws, group, top=top, level=level)
        table = pl.DataFrame(
            {
                "item": self._rankings.items,
                "rank": rank,
                **rank_bounds(summary, rank),
                **columns("score", score),
                "probability_first": summary[:, 2],
                "probability_top": summary[:, 3],
                "questions": self._questions,
                "group": group,
            }
        )
        lead = self._leads(order, quantile)
        note = pl.when(pl.lit(group.max() > 1)).then(pl.lit(UNLINKED))
        return table[order].with_columns(
            **columns("beats_next", lead),
            clear_lead=pl.Series(lead[1], nan_to_null=True) > 0.5,
            note=note.when(pl.int_range(pl.len()) == pl.len() - 1).then(pl.lit("no item follows")),
        )

    def _scores(self, quantile: Floats) -> tuple[Estimate, Floats]:
        """The chance of beating another item of the group, picked at random, and its covariance."""
        chance = self._strengths.chance
        rivals = self._linked - np.eye(len(chance))
        count = rivals.sum(axis=1)
        score = ratio((rivals * chance).sum(axis=1), count)
        slope = laplacian(rivals * chance * chance.T) / np.maximum(count, 1)[:, None]
        covariance = slope @ self._strengths.covariance @ slope.T
        return wilson(score, ratio(score * (1 - score), np.diag(covariance)), quantile), covariance

    def _leads(self, order: Ints, quantile: Floats) -> Estimate:
        """In this order: the chance that each item beats the next on a new question."""
        value, covariance = self._strengths.value, self._strengths.covariance
        one, other = order[:-1], order[1:]
        lead = expit(np.where(self._linked[one, other], value[one] - value[other], np.nan))
        variance = covariance[one, one] + covariance[other, other] - 2 * covariance[one, other]
        trials = ratio(np.ones_like(lead), variance * lead * (1 - lead))
        estimate = wilson(lead, trials, np.maximum(quantile[one], quantile[other]))
        mean, low, high = (np.append(values, np.nan) for values in estimate)
        return mean, low, high

    def _draws(self, score: Estimate, covariance: Floats, level: float, seed: int) -> Floats:
        """Draws of the scores, each as wide as the longer side of its interval.

        Log-odds would not do: an item that is never upset has one that no number of questions
        pins down, although its rank is certain.
        """
        value, low, high = np.nan_to_num(score, nan=0.5)
        error = np.maximum(value - low, high - value) / ndtri((1 + level) / 2)
        widening = np.nan_to_num(ratio(error, np.sqrt(np.diag(covariance))))
        scaling = (np.eye(len(value)) - self._linked / self._linked.sum(axis=1)) * widening
        widened = scaling @ covariance @ scaling.T
        return plausible_scores(value - 0.5, widened, np.random.default_rng(seed))

    @cached_property
    def _linked(self) -> Floats:
        return np.asarray(1.0 * (self._groups.number[:, None] == self._groups.number))

    @cached_property
    def _strengths(self) -> Strengths:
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
        score = Means.of(self._score, kind, len(kinds)).mean[kind]
        lone = (np.diff(rankings.question_start()) == 1)[rankings.question[ranking]]
        score[rankings.slot[lone]] = -rankings.rank[lone]
        return shared_ranks(score, rankings.slot_start)
