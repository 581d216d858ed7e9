"""Each camp has its own locations, so the fit sees one *part* for each camp of each question."""

from collections.abc import Callable

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, owners, run_starts, take_groups
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.models.hierarchical.dependence import Dependence
from rejudge._rankings.order import best_first, shared_ranks
from rejudge._stats.sums import totals


class Parts:
    """The rankings with a question for each part, and the way back to the real questions.

    By part: its `question`, its `camp`, its number of `judges`, and its `votes`, in which a family
    counts as fewer unless it is the majority. `start` is each question's first part.
    """

    def __init__(self, rankings: RankingArrays, dependence: Dependence) -> None:
        self._whole, side = rankings, dependence.side[rankings.judge]
        order = np.lexsort((side, rankings.question))
        runs = run_starts(rankings.question[order], side[order])
        part, first = owners(runs), order[runs[:-1]]
        self.question, self.camp = rankings.question[first], side[first]
        self.start = np.searchsorted(self.question, np.arange(len(rankings.questions) + 1))
        cells = run_starts(part, rankings.judge[order])[:-1]
        judge = rankings.judge[order[cells]]
        named = (dependence.camp[judge] > 0) | (dependence.side[judge] == 0)
        self.judges = np.bincount(part[cells][named], minlength=len(first))
        # A judge of no camp must still count where no other answered.
        self._heads = self.judges.astype(np.float64) + 1e-9
        votes = totals(dependence.votes[judge] * named, part[cells], len(first)) + 1e-9
        self.votes = np.where(self._shares(self._heads) > 0.5, self._heads, votes)
        slot_start, self.slot = take_groups(rankings.slot_start, self.question)
        self.rankings = rankings
        if len(first) > len(rankings.questions):
            start, rows = take_groups(rankings.start, order)
            move = slot_start[:-1] - rankings.slot_start[self.question]
            self.rankings = RankingArrays(
                questions=rankings.questions.gather(self.question),
                judges=rankings.judges,
                items=rankings.items,
                slot_start=slot_start,
                slot_item=rankings.slot_item[self.slot],
                question=part,
                start=start,
                slot=(rankings.slot[rows] + move[part][owners(start)]).astype(np.int32),
                **{name: getattr(rankings, name)[order] for name in ("judge", "repeat", "seconds")},
                **{name: getattr(rankings, name)[rows] for name in ("rank", "below", "shown")},
            )
        self._slot_part = owners(slot_start)

    def merged(self, values: Floats) -> Floats:
        """By slot: the mean of the camps' values, by their votes."""
        weighted = values * self._shares(self.votes)[self._slot_part]
        return totals(weighted, self.slot, len(self._whole.slot_item))

    def draws(
        self, located: Callable[[int], Floats], question: int, seed: int, *, panel: bool
    ) -> Floats:
        """Draws shaped (draws, items), given a part's draws shaped (items, draws).

        Endless judges would divide as these do, give or take. But either camp may be the one that
        is right, with a chance of its share of the judges.
        """
        parts = slice(self.start[question], self.start[question + 1])
        if parts.stop == parts.start + 1:
            return located(parts.start).T
        each = np.array([located(part) for part in range(parts.start, parts.stop)])
        count, random = each.shape[2], np.random.default_rng([seed, question])
        if panel:
            share = random.dirichlet(self.votes[parts], count)
        else:
            edges = np.cumsum(self._heads[parts]) / self._heads[parts].sum()
            chosen = np.searchsorted(edges, (random.permutation(count) + 0.5) / count)
            share = np.eye(len(edges))[chosen]
        mixed: Floats = np.einsum("pid,dp->di", each, share)
        return mixed

    def choices(self, side: Ints, pairs: Ints) -> tuple[Ints, Ints, Floats]:
        """The parts from which judges of these sides would answer these pairs of slots.

        For each: the pair's number, its slots in the part, and the part's chance.
        """
        question = np.searchsorted(self._whole.slot_start, pairs[:, 0], side="right") - 1
        start, part = take_groups(self.start, question)
        pair = owners(start)
        own = self.camp[part] == side[pair]
        weight = np.where(np.bincount(pair, own)[pair] > 0, own, self._heads[part])
        move = self.rankings.slot_start[part] - self._whole.slot_start[question[pair]]
        return pair, pairs[pair] + move[:, None], weight / np.bincount(pair, weight)[pair]

    def table(self, score: Floats) -> pl.DataFrame:
        """Each camp's own order, given the scores of the parts' slots."""
        start, part = self.rankings.slot_start, self._slot_part
        frame = self.rankings.slot_names().select(
            "question",
            camp=self.camp[part],
            judges=self.judges[part],
            item="item",
            rank=shared_ranks(score, start),
            score=score,
        )
        return frame[best_first(score, start)].filter(pl.col("camp") > 0, pl.col("judges") > 0)

    def _shares(self, values: Floats) -> Floats:
        shares: Floats = values / np.bincount(self.question, values)[self.question]
        return shares
