"""The consensus order, and how sure each place in it is."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, offsets, owners, positions, run_starts
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.groups import Groups
from rejudge._rankings.kernels.rank_draws import count_items_ahead, share_ahead, summarise_ranks
from rejudge._rankings.models.fit import Fit, Gaps
from rejudge._rankings.options import RankOptions
from rejudge._rankings.order import best_first, shared_ranks
from rejudge._rankings.tables.pairs import pair_summary
from rejudge._rankings.tables.separation import best_worst_scores
from rejudge._runtime.batches import batches
from rejudge._runtime.tasks import checkpoint, run_tasks

_LONGEST_COUNTED = 48
_SLOTS_PER_TASK = 1000
# Short lists are many small steps in Python, for which threads would only queue.
_LONGEST_ON_ONE_THREAD = 20
# Precedence is given for all pairs of a list up to this long, and else for near neighbours.
LONGEST_IN_FULL = 50
NEIGHBOURS = 10

UNLINKED = "never compared with the other groups, so only its order within its group is known"
_UNSETTLED = "equally good orders place it differently"


class Consensus:
    """A fit's answer in ranks."""

    def __init__(
        self, rankings: RankingArrays, fit: Fit, groups: Groups, options: RankOptions
    ) -> None:
        self.fit = fit
        self.groups = groups
        self._rankings = rankings
        self._options = options
        self._rank = shared_ranks(fit.score, rankings.slot_start)
        self._order = best_first(-self._rank.astype(np.float64), rankings.slot_start)

    def table(self) -> pl.DataFrame:
        columns: dict[str, Ints | Floats] = {"rank": self._rank}
        modelled = {}
        if self.fit.draws is not None:
            summary = self._from_draws[0]
            columns |= self.bounds()
            modelled = {
                "score_low": np.minimum(summary[:, 4], self.fit.score),
                "score_high": np.maximum(summary[:, 5], self.fit.score),
                "probability_first": summary[:, 2],
                "probability_top": summary[:, 3],
            }
            panel = rank_bounds(summary[:, 6:], self._rank)
            columns |= {f"panel_{name}": ends for name, ends in panel.items()}
        columns |= {"score": self.fit.score, **modelled, **best_worst_scores(self._rankings)}
        columns["group"] = self.groups.number
        order = self._order
        ordered = {name: pl.Series(columns.pop(name)[order]) for name in list(columns)}
        return self._names(order).with_columns(**ordered, note=self._notes(order))

    def bounds(self) -> dict[str, Ints]:
        """By slot: the ends of its rank's interval. The fit must have draws."""
        return rank_bounds(self._from_draws[0], self._rank)

    def precedence(self) -> pl.DataFrame:
        """For pairs in the consensus order, the probability that the earlier item comes first."""
        _, first, second = self._pairs
        unlinked = self.groups.number[first] != self.groups.number[second]
        return self._names(first).with_columns(
            other=self._rankings.items.gather(self._rankings.slot_item[second]),
            probability=np.where(unlinked, np.nan, self._from_draws[1]),
            note=pl.when(pl.Series(unlinked)).then(pl.lit("their groups were never compared")),
        )

    def _names(self, slots: Ints) -> pl.DataFrame:
        rankings = self._rankings
        question = rankings.questions.gather(owners(rankings.slot_start)[slots])
        return pl.DataFrame(
            {"question": question, "item": rankings.items.gather(rankings.slot_item[slots])}
        )

    def _notes(self, slots: Ints) -> pl.Expr:
        sizes = np.diff(self._rankings.slot_start)
        unlinked = pl.when(pl.Series((self.groups.outside > 0)[slots])).then(pl.lit(UNLINKED))
        alone = pl.Series((sizes == 1).repeat(sizes)[slots])
        notes = unlinked.when(alone).then(pl.lit("the only item"))
        if self.fit.unsettled is not None:
            return notes.when(pl.Series(self.fit.unsettled[slots])).then(pl.lit(_UNSETTLED))
        return notes

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints, Ints]:
        """Each question's first pair, and the two slots of every pair."""
        start = self._rankings.slot_start
        size = np.repeat(np.diff(start), np.diff(start))
        later = size - 1 - positions(start)
        pair_start = offsets(np.where(size > LONGEST_IN_FULL, later.clip(max=NEIGHBOURS), later))
        place = owners(pair_start)
        first, second = self._order[place], self._order[place + 1 + positions(pair_start)]
        return pair_start[start], first, second

    @cached_property
    def _from_draws(self) -> tuple[Floats, Floats]:
        """By slot, `rank_summary`, the score's interval and the panel's; by pair, the probability.

        They are computed together, since drawing is what costs.
        """
        start, draws = self._rankings.slot_start, self.fit.draws
        assert draws is not None
        panel_draws, top = self.fit.panel_draws, self._options.top
        tail = (1 - self._options.level) / 2
        pair_start, first, second = self._pairs
        summary, probability = np.empty((len(self._rank), 8)), np.empty(len(first))
        left = np.ones(len(start) - 1, dtype=np.bool_)
        if self.fit.gaps is not None and 2 in np.diff(start):
            gaps = self.fit.gaps()
            linked = self.groups.outside[start[gaps.question]] == 0
            gaps = Gaps._make(each[linked] for each in gaps)
            both, pair = start[gaps.question, None] + np.arange(2), pair_start[gaps.question]
            summary[both] = pair_summary(self.fit.score[both], gaps, top=top, tail=tail)
            probability[pair], left[gaps.question] = summary[first[pair], 2], False
        drawn = np.flatnonzero(left)

        def summarise(some: slice) -> None:
            for question in drawn[some].tolist():
                checkpoint()
                by_item = _by_item(draws(question))
                slots, pairs = (slice(s[question], s[question + 1]) for s in (start, pair_start))
                group = self.groups.number[slots]
                summary[slots, :4] = rank_summary(by_item, group, top=top, tail=tail)
                summary[slots, 4:6] = _score_ends(by_item, self.fit.score[slots], group, tail)
                summary[slots, 6:] = summary[slots, :2]
                if panel_draws is not None:
                    panel = _by_item(panel_draws(question))
                    summary[slots, 6:] = rank_summary(panel, group, top=top, tail=tail)[:, :2]
                one, other = first[pairs] - slots.start, second[pairs] - slots.start
                share_ahead(by_item, one, other, probability[pairs])

        sizes = np.diff(start)[drawn]
        is_shared = sizes.max(initial=0) > _LONGEST_ON_ONE_THREAD
        tasks = batches(sizes, _SLOTS_PER_TASK) if is_shared else [slice(None)]
        run_tasks(summarise, tasks, label="Summarising ranks", local=True)
        return summary, probability


def rank_summary(draws: Floats, group: Ints, *, top: int, tail: float) -> Floats:
    """By item: the ends of its rank's interval, and its chances of first place and of the top.

    `draws` is shaped (items, draws), and the share `tail` of them lies beyond each end. Where
    groups were never compared, the others may all come before an item or all after it, and its
    chances are undefined.
    """
    if group.max() == 1:
        return _linked_summary(draws, top=top, tail=tail)
    summary = np.full((len(group), 4), np.nan)
    for items in _members(group):
        own = draws[items]
        summary[items, :2] = _linked_summary(own, top=top, tail=tail)[:, :2]
        summary[items, 1] += len(group) - len(own)
    return summary


def rank_bounds(summary: Floats, rank: Ints) -> dict[str, Ints]:
    """A summary's intervals as columns, each wide enough to hold its rank."""
    return {
        "rank_low": np.minimum(summary[:, 0].astype(np.int64), rank),
        "rank_high": np.maximum(summary[:, 1].astype(np.int64), rank),
    }


def _by_item(draws: Floats) -> Floats:
    return np.require(draws.T, np.float64, ["C", "W"])


def _score_ends(draws: Floats, score: Floats, group: Ints, tail: float) -> Floats:
    """By item: its score's interval, with its group's mean held still, as only gaps are known."""
    ends = np.full((len(group), 2), np.nan)
    beyond = int(tail * draws.shape[1])
    for items in _members(group):
        own = draws[items]
        if len(own) > 1:
            # Single precision sorts twice as fast, and is far finer than the draws' own error.
            centred = own.astype(np.float32)
            centred -= centred.sum(axis=0) / len(own)
            centred.sort()
            ends[items] = centred[:, [beyond, -1 - beyond]] + score[items].sum() / len(own)
    return ends


def _members(group: Ints) -> Sequence[Ints | slice]:
    if group.max() == 1:
        return [slice(None)]
    members = np.argsort(group, kind="stable")
    return np.split(members, run_starts(group[members])[1:-1])


def _linked_summary(draws: Floats, *, top: int, tail: float) -> Floats:
    ahead = np.zeros(draws.shape, dtype=np.int32)
    if len(draws) <= _LONGEST_COUNTED:
        count_items_ahead(draws, ahead)
    else:
        order = np.argsort(np.negative(draws.T, order="C"), axis=1)
        np.put_along_axis(ahead.T, order, np.arange(len(draws), dtype=np.int32), axis=1)
    summary = np.empty((len(draws), 4))
    summarise_ranks(ahead, tail, top, np.zeros(len(draws), dtype=np.int64), summary)
    return summary
