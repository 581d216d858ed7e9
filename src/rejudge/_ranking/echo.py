"""Whether judges follow the order in which items were shown, judged without a model."""

import numpy as np
import polars as pl
from scipy.special import ndtr

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._data.rankings import RankingArrays
from rejudge._ranking.cells import centred_ranks, item_sets, ratio, totals


def echo(rankings: RankingArrays) -> tuple[Floats, Floats]:
    """By judge: how far an item moves in their answer for each place that it moves on display.

    That is 0 for a judge who ignores the order shown and 1 for one who copies it. Only the same
    items shown in different orders count, so merit cannot pass for position. The second array is
    the chance of so large a value from a judge who ignores the order.
    """
    judges = len(rankings.judges)
    if not rankings.shown.any():
        return np.full(judges, np.nan), np.ones(judges)
    moves = _moves(rankings)
    judge = moves["judge"].to_numpy()
    along, shown, variance = (
        totals(judge, moves[name].to_numpy(), judges) for name in ("along", "shown", "variance")
    )
    chance = np.nan_to_num(ndtr(-ratio(along, np.sqrt(variance))), nan=1.0)
    return ratio(along, np.round(shown, 12)), chance


def single_order_warnings(rankings: RankingArrays) -> tuple[str, ...]:
    """Say so if one order for each question explains everything that was shown."""
    if not rankings.shown.any():
        return ()
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.flatnonzero(rankings.shown)
    ranking = owners(rankings.start)[rows]
    slot = rankings.slot[rows[np.lexsort((rankings.shown[rows], ranking))]]
    follows = ranking[1:] == ranking[:-1]
    slots = len(rankings.slot_item)
    arcs = coo_array((np.ones(follows.sum()), (slot[:-1][follows], slot[1:][follows])), [slots] * 2)
    if not follows.any() or connected_components(arcs, connection="strong")[0] < slots:
        return ()
    return (
        "The items of each question were shown in one order only, so position bias cannot be told"
        " from merit. Ask again with the order shuffled or reversed.",
    )


def _moves(rankings: RankingArrays) -> pl.DataFrame:
    """By ranking: sums of products of the moves in its answer and on display."""
    ranking: Ints = owners(rankings.start)
    rows = pl.DataFrame(
        {
            "ranking": ranking,
            "judge": rankings.judge[ranking],
            "slot": rankings.slot,
            "items": item_sets(rankings)[ranking],
            "size": np.diff(rankings.start)[ranking],
            "answer": centred_ranks(rankings),
            "place": rankings.shown,
        }
    ).filter(pl.col("place") > 0, pl.col("size") > 1)
    place, answer, shown = pl.col("place"), pl.col("answer"), pl.col("shown")
    rows = rows.with_columns(
        shown=place - place.mean().over("ranking"),
        # Showing a judge the same order again is no new experiment.
        copies=pl.len().over("judge", "slot", "items", "place"),
    ).with_columns(
        (column - column.mean().over("slot", "items")) / (pl.col("size") - 1)
        for column in (answer, shown)
    )
    copies = pl.col("copies").mean()
    return rows.group_by("ranking", "judge", maintain_order=True).agg(
        along=(answer * shown).sum() / copies,
        shown=(shown**2).sum() / copies,
        variance=(answer**2).sum() * (shown**2).sum() / (pl.col("size").first() - 1) / copies,
    )
