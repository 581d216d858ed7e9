"""How far the judges of each question agree: Kendall's W, and their mean distance."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import chdtrc

from rejudge._data.arrays import Floats, Ints, owners, take_groups
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.cells import centred_ranks
from rejudge._rankings.distances import Distances
from rejudge._rankings.groups import Groups
from rejudge._rankings.tables.separation import Separation
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import wilson
from rejudge._stats.means import effective_trials, sample_mean
from rejudge._stats.sums import divide, totals
from rejudge._stats.tables import table


def questions_table(
    distances: Distances, groups: Groups, separation: Separation, level: float
) -> pl.DataFrame:
    """A row for each question. W uses the first complete ranking of each judge, unless adaptive."""
    rankings, cells = distances.rankings, distances.cells
    questions, items = len(rankings.questions), np.diff(rankings.slot_start)
    is_complete = np.diff(rankings.start) == items[rankings.question]
    complete = np.flatnonzero(is_complete & (distances.counted > 0))
    first = complete[np.unique(owners(cells.start)[complete], return_index=True)[1]]
    used = np.bincount(rankings.question[first], minlength=questions)
    concordance = kendall_w(rankings, first)
    to_self, to_peers = (
        each.by(cells.question, questions) for each in (distances.to_self, distances.to_peers)
    )
    frame = table(
        {
            "question": rankings.questions,
            "items": items,
            "judges": np.bincount(cells.question, minlength=questions),
            "rankings": np.diff(rankings.question_start()),
            "groups": groups.counts(rankings.slot_start),
            "self_distance": to_self.share,
            "peer_distance": to_peers.share,
            # Each comparison is counted from both sides.
            "self_pairs": (to_self.pairs / 2).round(6),
            "peer_pairs": (to_peers.pairs / 2).round(6),
            "kendall_w": concordance,
            "p_value": chdtrc(np.maximum(items - 1, 1), used * (items - 1) * concordance.value),
            **separation.questions(),
        },
        level,
    )
    return frame.with_columns(note=_note(pl.lit(pl.Series(used))))


def kendall_w(rankings: RankingArrays, chosen: Ints) -> Estimate:
    """By question: W of the chosen rankings, corrected for ties, with a jackknife over judges."""
    questions, question = len(rankings.questions), rankings.question[chosen]
    start, rows = take_groups(rankings.start, chosen)
    centred = centred_ranks(replace(rankings, start=start, rank=rankings.rank[rows]))
    slot, ranking = rankings.slot[rows], owners(start)
    sums = totals(centred, slot, len(rankings.slot_item))
    own = totals(centred**2, ranking, len(chosen))
    shared = totals(centred * sums[slot], ranking, len(chosen))
    judges, spread, agreement = (
        totals(values, question, questions) for values in (np.ones_like(own), own, shared)
    )
    w = divide(agreement, np.where(judges > 1, judges * spread, 0))
    without = divide(
        agreement[question] - 2 * shared + own, (judges[question] - 1) * (spread[question] - own)
    )
    return wilson(w, effective_trials(w, _variance(without, question, judges)), judges - 1)


def _variance(without: Floats, question: Ints, judges: Floats) -> Floats:
    # W is 1/m plus (m - 1)/m of the mean correlation, which is what leaving a judge out measures.
    rescaled = divide((judges - 1) ** 2, judges * (judges - 2))
    return sample_mean(without, question, len(judges)).variance * ((judges - 1) * rescaled) ** 2


def _note(used: pl.Expr) -> pl.Expr:
    reasons = [
        pl.when(used < 2)
        .then(pl.lit("W needs two judges who ranked every item"))
        .when(pl.col("kendall_w").is_null())
        .then(pl.lit("no judge told the items apart"))
        .when(pl.col("kendall_w_low").is_null())
        .then(pl.lit("too few different rankings for an interval")),
        pl.when((used > 1) & (used < pl.col("judges"))).then(
            pl.format("W is from the {} judges who ranked every item", used)
        ),
        pl.when(pl.col("self_distance").is_null()).then(pl.lit("no repeats")),
        pl.when(pl.col("peer_distance").is_null()).then(pl.lit("no pair had two judges")),
    ]
    return pl.concat_str(reasons, separator="; ", ignore_nulls=True).replace("", None)
