"""The tables `leaderboard`, `differences`, `requirements` and `misplaced`."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from rejudge._boards.options import BoardOptions
from rejudge._boards.places import places
from rejudge._boards.standings import Standings, ranks
from rejudge._data.arrays import Floats, Ints
from rejudge._stats.estimate import Estimate
from rejudge._stats.tables import table

# Differences are given for all pairs of a board up to this long, and else for near neighbours.
_LONGEST_IN_FULL, _NEIGHBOURS = 100, 10
_UNLINKED = "never compared with the other groups, so only its order within its group is known"


def board_tables(
    standings: Standings, options: BoardOptions
) -> dict[str, Callable[[], pl.DataFrame]]:
    """The finished tables' builders, by name."""
    builders = {"leaderboard": _leaderboard, "differences": _differences}
    if options.require:
        builders["requirements"] = _requirements
    if standings.verified is not None:
        builders["misplaced"] = _misplaced
    return {name: partial(build, standings, options) for name, build in builders.items()}


def _leaderboard(standings: Standings, options: BoardOptions) -> pl.DataFrame:
    order, placed = standings.order, places(standings, options)
    columns: dict[str, object] = {
        "item": standings.items,
        "rank": standings.rank,
        "rank_low": placed.pop("rank_low"),
        "rank_high": placed.pop("rank_high"),
        "score": standings.score,
    }
    if standings.judged is not None:
        columns["judged_score"] = standings.judged.value
    if (baseline := options.baseline_of(standings.items)) is not None:
        columns["win_rate"] = standings.win_rate(baseline)
    columns |= {**placed, "questions": standings.questions}
    if standings.verified is not None:
        columns["verified"] = standings.verified
    columns["group"] = standings.group
    unverified = pl.lit(False) if standings.verified is None else pl.col("verified") == 0
    note = (
        pl.when(pl.lit(standings.group.max() > 1))
        .then(pl.lit(_UNLINKED))
        .when(unverified)
        .then(pl.lit("on no verified prompt"))
        .when(pl.int_range(pl.len()) == pl.len() - 1)
        .then(pl.lit("no item follows"))
    )
    board, leads = table(columns, options.level)[order], _leads(standings, options)
    return board.hstack(leads.vstack(leads.clear(1))).with_columns(note=note)


def _leads(standings: Standings, options: BoardOptions) -> pl.DataFrame:
    """Each item against the next."""
    one, other = standings.order[:-1], standings.order[1:]
    low = standings.difference(one, other).interval(options.level)[0]
    beats = {} if standings.chance is None else {"beats_next": standings.chance(one, other)}
    return table({**beats, "clear_lead": pl.Series(low, nan_to_null=True) > 0}, options.level)


def _differences(standings: Standings, options: BoardOptions) -> pl.DataFrame:
    order = standings.order
    above, below = np.triu_indices(len(order), 1)
    one, other = order[above], order[below]
    if len(order) > _LONGEST_IN_FULL:
        baseline = options.baseline_of(standings.items)
        kept = (below - above <= _NEIGHBOURS) | (one == baseline) | (other == baseline)
        one, other = one[kept], other[kept]
    return _pairs(standings, one, other, options).with_columns(
        p_holm=pl.col("p_value").map_batches(_holm, pl.Float64), clear=pl.col("difference_low") > 0
    )


def _requirements(standings: Standings, options: BoardOptions) -> pl.DataFrame:
    one, other = np.array(options.required_of(standings.items)).T
    met = (pl.col("difference_low") > options.margin).fill_null(False)
    pairs = _pairs(standings, one, other, options).drop("p_value")
    return pairs.with_columns(margin=options.margin, met=met)


def _pairs(standings: Standings, one: Ints, other: Ints, options: BoardOptions) -> pl.DataFrame:
    columns = {
        "item": standings.items.gather(one),
        "other": standings.items.gather(other),
        "difference": standings.difference(one, other),
        "p_value": standings.p_value(one, other),
    }
    return table(columns, options.level)


def _misplaced(standings: Standings, options: BoardOptions) -> pl.DataFrame:
    """How far the judges overrate each item, beyond what they do to all. The furthest first."""
    score, judged = standings.score, standings.judged
    assert judged is not None
    assert score.influence is not None
    assert judged.influence is not None
    gap = judged.value - score.value
    known = np.isfinite(gap)
    influence = np.nan_to_num(score.influence)
    own = np.maximum(score.variance - (influence**2).sum(axis=0), 0)
    influence[: len(judged.influence)] -= np.nan_to_num(judged.influence)
    if known.sum() > 1:
        gap = gap - gap[known].mean()
        influence -= influence[:, known].mean(axis=1, keepdims=True)
    overrated = Estimate(gap, (influence**2).sum(axis=0) + own, score.df)
    adjusted = _holm(pl.Series(overrated.test()[1], nan_to_null=True))
    columns = {
        "item": standings.items,
        "judged_rank": ranks(judged.value, standings.group),
        "rank": standings.rank,
        "overrated": overrated,
        "clear": adjusted < 1 - options.level,
    }
    return table(columns, options.level)[np.argsort(-np.abs(gap), kind="stable")]


def _holm(p_values: pl.Series) -> pl.Series:
    """Holm's adjustment, for the chance of any false finding among them all."""
    p: Floats = p_values.to_numpy()
    order = np.argsort(p)[: p_values.count()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return pl.Series(adjusted, nan_to_null=True)
