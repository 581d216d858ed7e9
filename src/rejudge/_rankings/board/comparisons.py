"""The comparisons that were really made: every ranking's pairs.

A *cell* is one pair of items on one question. It counts once, however many verdicts it has.
"""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from rejudge._data.arrays import (
    Bools,
    Floats,
    Ints,
    offsets,
    owners,
    positions,
    run_starts,
    sort_order,
)
from rejudge._data.rankings import RankingArrays, RankTruth

# Beyond this many pairs, each item of a long list meets only some of the others.
_MOST_PAIRS = 3_000_000


@dataclass(frozen=True, eq=False)
class BoardComparisons:
    """By comparison, sorted by cell and then judge. `one` has the lower number.

    won: 1 if `one` was preferred, and a half for a tie.
    side: from 1 if `one` was shown first and `other` last, to -1 for the reverse; 0 if unknown.
    size: what its cell counts: 2 / n from a list of n, whose pairs are far from independent.
    weight: its share of that.
    """

    question: Ints
    judge: Ints
    one_row: Ints
    other_row: Ints
    one_slot: Ints
    other_slot: Ints
    one: Ints
    other: Ints
    won: Floats
    side: Floats
    size: Floats
    weight: Floats

    @classmethod
    def of(cls, rankings: RankingArrays) -> Self:
        """Two items that were both left below the ranked ones were not compared."""
        ranking, one, other, size = _pairs(rankings)
        slot = rankings.slot
        swap = slot[one] > slot[other]
        one, other = np.where(swap, other, one), np.where(swap, one, other)
        first, second = rankings.shown[one], rankings.shown[other]
        span = np.maximum(np.maximum.reduceat(rankings.shown, rankings.start[:-1]) - 1, 1)
        one_slot, other_slot = slot[one], slot[other]
        found = cls(
            question=rankings.question[ranking],
            judge=rankings.judge[ranking],
            one_row=one,
            other_row=other,
            one_slot=one_slot,
            other_slot=other_slot,
            one=rankings.slot_item[one_slot],
            other=rankings.slot_item[other_slot],
            won=0.5 + 0.5 * np.sign(rankings.rank[other] - rankings.rank[one]),
            side=(second - first) * ((first > 0) & (second > 0)) / span[ranking],
            size=size,
            weight=size,
        )
        if rankings.below.any():
            found = found.take(~(rankings.below[one] & rankings.below[other]))
        return found.shared(found.judge)

    def take(self, keep: Bools | Ints | slice) -> Self:
        """Only these, with the weights that they have."""
        return replace(self, **{part.name: getattr(self, part.name)[keep] for part in fields(self)})

    def shared(self, voice: Ints) -> Self:
        """With a cell's weight split evenly among its voices, and theirs among their verdicts."""
        if (np.diff(self.one_slot) > 0).all():
            return replace(self, weight=self.size)
        moved = sort_order([self.one_slot, self.other_slot, voice])
        order = moved if (moved[1:] < moved[:-1]).any() else slice(None)
        ordered = self.take(order)
        start = run_starts(ordered.one_slot, ordered.other_slot, voice[order])
        verdicts = np.diff(start)
        cells = np.diff(run_starts(ordered.one_slot[start[:-1]], ordered.other_slot[start[:-1]]))
        parts = np.repeat(verdicts * np.repeat(cells, cells), verdicts)
        return replace(ordered, weight=ordered.size / parts)

    def cell(self) -> Ints:
        """By comparison: its cell, numbered from 0."""
        return owners(run_starts(self.one_slot, self.other_slot))

    def key(self) -> Ints:
        """By comparison: a number for its cell that is the same among other comparisons."""
        return self.one_slot.astype(np.int64) << 32 | self.other_slot

    def slots(self, count: int) -> Bools:
        """By slot: whether it was compared."""
        compared = np.zeros(count, dtype=np.bool_)
        compared[self.one_slot] = compared[self.other_slot] = True
        return compared


def true_verdicts(rankings: RankingArrays, truth: RankTruth) -> RankingArrays:
    """The reference judges' verdicts, or else each question's true order as one ranking."""
    if truth.reference is not None:
        return truth.reference
    slot = np.flatnonzero(~np.isnan(truth.rank))
    question = owners(rankings.slot_start)[slot]
    rank = np.unique(truth.rank[slot], return_inverse=True)[1] + 1
    order = sort_order([question, rank])
    start = run_starts(question)
    zeros = np.zeros(len(start) - 1, dtype=np.int32)
    return replace(
        rankings,
        question=question[start[:-1]],
        judge=zeros,
        repeat=zeros,
        start=start,
        slot=slot[order],
        rank=rank[order],
        below=np.zeros(len(slot), dtype=np.bool_),
        shown=np.zeros(len(slot), dtype=np.int32),
    )


def _pairs(rankings: RankingArrays) -> tuple[Ints | slice, Ints, Ints, Floats]:
    """Each pair's ranking, rows and size.

    A list's items stand in a ring, and each meets the next few: all of them, if there is room.
    Their places in the ring are random, but the same for every judge of a question.
    """
    start, length = rankings.start, np.diff(rankings.start)
    if (length == 2).all():
        one = start[:-1].astype(np.int32)
        return slice(None), one, one + 1, np.broadcast_to(1.0, len(one))
    pairs = length * (length - 1) // 2
    row = np.arange(start[-1])
    if pairs.sum() > _MOST_PAIRS:
        pairs = np.minimum(pairs, length * max(_MOST_PAIRS // len(row), 1))
        place = np.random.default_rng(0).integers(2**20, size=len(rankings.slot_item))
        row = sort_order([owners(start), place[rankings.slot]])
    pair_start = offsets(pairs)
    ranking = owners(pair_start)
    count, first = length[ranking], start[ranking]
    step, at = np.divmod(positions(pair_start), count)
    size = (count - 1) / pairs[ranking]
    return ranking, row[first + at], row[first + (at + step + 1) % count], size
