"""Whether judges follow the order in which items were shown, judged without a model."""

import numpy as np
import polars as pl
from scipy.special import ndtr

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.cells import centred_ranks, item_sets
from rejudge._stats.sums import divide, totals


def echo(rankings: RankingArrays, *, recurring: bool) -> tuple[Floats, Floats]:
    """By judge: how far an item moves in their answer for each place that it moves on display.

    That is 0 for a judge who ignores the order shown and 1 for one who copies it. Only the same
    items shown in different orders count, so merit cannot pass for position: within a question, or
    failing that, for `recurring` items, across questions. The second array is the chance of so
    large a value from a judge who ignores the order.
    """
    judges = len(rankings.judges)
    if not rankings.shown.any():
        return np.full(judges, np.nan), np.ones(judges)
    sums = _sums(rankings, rankings.slot)
    if recurring:
        sums = np.where(sums[1] > 0, sums, _sums(rankings, rankings.slot_item[rankings.slot]))
    along, shown, variance = sums
    chance = np.nan_to_num(ndtr(-divide(along, np.sqrt(variance))), nan=1.0)
    return divide(along, shown), chance


def single_order_warnings(rankings: RankingArrays, *, recurring: bool) -> tuple[str, ...]:
    """Say so if one order, for each question or for all, explains everything that was shown."""
    rows = np.flatnonzero(rankings.shown)
    ranking = owners(rankings.start)[rows]
    slot = rankings.slot[rows[np.lexsort((rankings.shown[rows], ranking))]]
    item = (rankings.slot_item[slot] if recurring else slot).astype(np.int64)
    follows = ranking[1:] == ranking[:-1]
    if not follows.any() or _has_circle(item[:-1][follows], item[1:][follows]):
        return ()
    return (
        "The items of each question were shown in one order only, so position bias cannot be told"
        " from merit. Ask again with the order shuffled or reversed.",
    )


def _has_circle(tail: Ints, head: Ints) -> bool:
    nodes = int(max(tail.max(), head.max())) + 1
    # Shuffled data nearly always has a circle of two, which spares a slow import.
    if np.isin(tail * nodes + head, head * nodes + tail).any():
        return True
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    arcs = coo_array((np.ones(len(tail)), (tail, head)), (nodes, nodes))
    return bool(connected_components(arcs, connection="strong")[0] < nodes)


def _sums(rankings: RankingArrays, item: Ints) -> Floats:
    moves = _moves(rankings, item)
    judge, judges = moves["judge"].to_numpy(), len(rankings.judges)
    names = ("along", "shown", "variance")
    return np.round([totals(moves[name].to_numpy(), judge, judges) for name in names], 12)


def _moves(rankings: RankingArrays, item: Ints) -> pl.DataFrame:
    """By ranking: sums of products of the moves in its answer and on display. `item` is by row."""
    ranking: Ints = owners(rankings.start)
    rows = pl.DataFrame(
        {
            "ranking": ranking,
            "judge": rankings.judge[ranking],
            "slot": rankings.slot,
            "item": item,
            "items": item_sets(rankings, item)[ranking],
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
        (column - column.mean().over("item", "items")) / (pl.col("size") - 1)
        for column in (answer, shown)
    )
    copies = pl.col("copies").mean()
    return rows.group_by("ranking", "judge", maintain_order=True).agg(
        along=(answer * shown).sum() / copies,
        shown=(shown**2).sum() / copies,
        variance=(answer**2).sum() * (shown**2).sum() / (pl.col("size").first() - 1) / copies,
    )
