"""A true order, matched to the rankings that it scores."""

import numpy as np
import polars as pl

from rejudge._data.arrays import (
    Floats,
    Ints,
    group_means,
    owners,
    places_in_runs,
    run_starts,
    sort_order,
)
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._io.cells.names import Named
from rejudge._io.entries import ONLY_QUESTION
from rejudge._io.truths import Matcher
from rejudge._rankings.read.arrays import shared_ranks
from rejudge._runtime.errors import InputError, counted, listed, quoted

# Ratings this close differ only by the solver's rounding.
_TIED = 1e-6


def match_rank_truth(
    truth: RankingArrays, rankings: RankingArrays, matcher: Matcher, *, are_pairs: bool
) -> RankTruth:
    """A truth with no question column holds for every question, item by item."""
    is_vote = bool((np.diff(truth.question) == 0).any())
    if is_vote and not (matcher.has_judges or are_pairs):
        twice = truth.questions[int(truth.question[(np.diff(truth.question) == 0).argmax()])]
        raise InputError(
            f"{matcher.name} has more than one order for the question {quoted(twice)}. Keep one, or"
            " add a judge column if several people gave them."
        )
    is_general = len(truth.questions) == 1 and any(
        one.questions.to_list() == [ONLY_QUESTION] for one in (truth, rankings)
    )
    question = (
        np.zeros(1, np.int32) if is_general else matcher.match(truth.questions, rankings.questions)
    )
    true_question, slot_question = question[owners(truth.slot_start)], owners(rankings.slot_start)
    item = matcher.match(truth.items, rankings.items)[truth.slot_item]
    true_slot = _true_slots(
        (true_question, item), (slot_question * (not is_general), rankings.slot_item)
    )
    if (true_slot < 0).all():
        raise matcher.nothing_shared(truth.items, rankings.items)
    true_rank = _voted_ranks(truth) if is_vote else group_means(truth.slot, truth.rank, len(item))
    rank = np.append(true_rank, np.nan)[true_slot]
    scored = np.bincount(slot_question, ~np.isnan(rank)) > 0
    sampled = matcher.sampled(truth.questions, question, len(scored))
    matcher.name_gaps(truth.questions, question, rankings.questions, scored)
    holds_for_all = is_general and len(rankings.questions) > 1
    if holds_for_all:
        matcher.notes.append("The truth has no question column, and so holds for every question.")
    if is_vote:
        judges = counted(len(truth.judges), "reference judge")
        matcher.notes.append(f"The true order is the vote of {judges}.")
    untrue = rankings.items.gather(rankings.slot_item[np.isnan(rank) & scored[slot_question]])
    is_unused = ~np.isin(np.arange(len(item)), true_slot) & (true_question >= 0)
    _name_items(matcher, untrue, truth.items.gather(truth.slot_item[is_unused]))
    has_reference = (is_vote or matcher.has_judges) and not holds_for_all
    reference = _on_slots(truth, rankings, true_slot) if has_reference else None
    return RankTruth(rank, truth.origin + matcher.origin(), sampled, reference)


def _true_slots(true: tuple[Ints, Ints], judged: tuple[Ints, Ints]) -> Ints:
    """For each judged slot, the truth's slot with the same (question, item), or -1."""
    given, wanted = (
        np.where((question < 0) | (item < 0), -1, question.astype(np.int64) << 32 | item)
        for question, item in (true, judged)
    )
    order = given.argsort()
    found = order[np.minimum(np.searchsorted(given[order], wanted), len(order) - 1)]
    return np.where(given[found] == wanted, found, -1)


def _voted_ranks(truth: RankingArrays) -> Floats:
    """By slot: the order of the least-squares ratings of Massey, with ties where those are equal.

    Where everyone ranks everything this is the order of mean ranks, and for one pair it is the
    majority's. Only the largest group of items that verdicts link has an order; the rest are NaN.
    """
    from scipy.sparse import csr_array, diags_array
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import LinearOperator, cg

    ranking, sizes, slots = owners(truth.start), np.diff(truth.start), len(truth.slot_item)
    ties = np.diff(run_starts(ranking, truth.rank))
    wins = sizes[ranking] - 2 * truth.rank - np.repeat(ties, ties) + 2
    member = csr_array((np.ones(len(ranking)), (ranking, truth.slot)), (len(sizes), slots))
    games = np.bincount(truth.slot, sizes[ranking], slots)
    laplacian = LinearOperator(
        (slots, slots), lambda x: games * x - member.T @ (member @ x), dtype=float
    )
    rating = cg(
        laplacian, np.bincount(truth.slot, wins, slots), rtol=1e-11, M=diags_array(1 / games)
    )[0]
    links = csr_array(
        (np.ones(len(ranking)), (truth.slot[truth.start[ranking]], truth.slot)), (slots, slots)
    )
    group = connected_components(links, directed=False)[1]
    question = owners(truth.slot_start)
    largest = group[
        np.lexsort((group, -np.bincount(group)[group], question))[truth.slot_start[:-1]]
    ]
    kept = np.flatnonzero(group == largest[question])
    kept = kept[np.lexsort((-rating[kept], question[kept]))]
    level = np.cumsum(np.append(True, np.abs(np.diff(rating[kept])) > _TIED))
    rank = np.full(slots, np.nan)
    rank[kept] = shared_ranks(level, run_starts(question[kept]))
    return rank


def _on_slots(
    truth: RankingArrays, rankings: RankingArrays, true_slot: Ints
) -> RankingArrays | None:
    """The reference judges' verdicts about the judged items, under the judgments' numbers."""
    judged_slot = np.full(len(truth.slot_item) + 1, -1, dtype=np.int32)
    judged_slot[true_slot] = np.arange(len(true_slot))
    slot, ranking = judged_slot[truth.slot], owners(truth.start)
    rows = np.flatnonzero((slot >= 0) & (np.bincount(ranking, slot >= 0) > 1)[ranking])
    if not len(rows):
        return None
    question = owners(rankings.slot_start)[slot]
    rows = rows[sort_order([question[rows], ranking[rows], truth.rank[rows], slot[rows]])]
    start = run_starts(ranking[rows])
    first = rows[start[:-1]]
    judges = Named(truth.judge, truth.judges).take(ranking[first])
    return RankingArrays(
        questions=rankings.questions,
        judges=judges.names,
        items=rankings.items,
        slot_start=rankings.slot_start,
        slot_item=rankings.slot_item,
        question=question[first],
        judge=judges.ids,
        repeat=places_in_runs(question[first], judges.ids),
        seconds=truth.seconds[ranking[first]],
        start=start,
        slot=slot[rows],
        rank=shared_ranks(truth.rank[rows], start),
        below=truth.below[rows],
        shown=truth.shown[rows],
        covariates={name: values[rows] for name, values in truth.covariates.items()},
    )


def _name_items(matcher: Matcher, untrue: pl.Series, unranked: pl.Series) -> None:
    gaps = [
        f"{counted(len(items), 'item')} {what} ({listed(items.unique().sort(), most=3)})"
        for items, what in ((untrue, "with no true rank"), (unranked, "that no judge ranked"))
        if len(items)
    ]
    # With gaps on both sides, a name may be misspelled.
    remarks = matcher.warnings if len(gaps) == 2 else matcher.notes
    if gaps:
        remarks.append(f"Scores against the truth leave out {' and '.join(gaps)}.")
