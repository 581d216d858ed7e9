"""The prompts of a very large leaderboard that are also analysed one by one.

The board uses every comparison, and needs no fit to each prompt. That fit and its tables take about
five times the memory, so past a limit they are made for a sample.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rejudge._data.analysis import Analysis
from rejudge._data.arrays import Bools, offsets
from rejudge._data.rankings import RankingArrays, RankTruth

# The limit is what fits in 3 GB. The sample is smaller, since the whole input stays beside it.
MOST_RANKINGS, SAMPLED_RANKINGS = 2_000_000, 400_000
# With no more questions than this, each one's own order may be what the user came for.
FEWEST_QUESTIONS = 10_000


def on_excerpt(
    analyse: Callable[[RankingArrays, RankTruth | None], Analysis],
    rankings: RankingArrays,
    truth: RankTruth | None,
    seed: int,
) -> Analysis:
    """The analysis of all the questions or, past the limit, of some, with a warning."""
    if len(rankings.judge) <= MOST_RANKINGS or len(rankings.questions) <= FEWEST_QUESTIONS:
        return analyse(rankings, truth)
    keep = _chosen(rankings, truth, seed)
    some = _only(rankings, keep)
    if truth is not None:
        truth = replace(
            truth,
            rank=truth.rank[keep.repeat(np.diff(rankings.slot_start))],
            sampled=None if truth.sampled is None else truth.sampled[keep],
            reference=None if truth.reference is None else _only(truth.reference, keep),
        )
    found = analyse(some, truth)
    drawn = "drawn at random" if truth is None else "verified ones first and others at random"
    warning = (
        f"The leaderboard uses all {len(keep):,} prompts. The tables of judges, methods and single"
        f" prompts use {len(some.questions):,} of them, {drawn}, since there are over"
        f" {MOST_RANKINGS:,} verdicts. Without a leaderboard, they cover every prompt."
    )
    whole = {"questions": len(keep), "rankings": len(rankings.judge)}
    return replace(
        found,
        warnings=(warning, *found.warnings),
        diagnostics={**found.diagnostics, "excerpt_of": whole},
    )


def _chosen(rankings: RankingArrays, truth: RankTruth | None, seed: int) -> Bools:
    order = np.random.default_rng(seed).permutation(len(rankings.questions))
    if truth is not None:
        known = truth.verified()
        verified = np.logical_or.reduceat(known, rankings.slot_start[:-1])[order]
        order = np.append(order[verified], order[~verified])
    total = np.bincount(rankings.question)[order].cumsum()
    keep = np.zeros(len(order), dtype=np.bool_)
    keep[order[: max(int(np.searchsorted(total, SAMPLED_RANKINGS, "right")), FEWEST_QUESTIONS)]] = (
        True
    )
    return keep


def _only(rankings: RankingArrays, keep: Bools) -> RankingArrays:
    """These questions and their slots, numbered again. Judges and items keep their numbers."""
    sizes = np.diff(rankings.slot_start)
    some, slots = rankings.take(keep[rankings.question]), keep.repeat(sizes)
    return replace(
        some,
        questions=rankings.questions.filter(keep),
        slot_start=offsets(sizes[keep]),
        slot_item=rankings.slot_item[slots],
        question=keep.cumsum(dtype=np.int32)[some.question] - 1,
        slot=slots.cumsum(dtype=np.int32)[some.slot] - 1,
    )
