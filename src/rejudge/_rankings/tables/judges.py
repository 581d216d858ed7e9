"""The judges' table."""

import numpy as np
import polars as pl

from rejudge._data.rankings import RankTruth
from rejudge._rankings.distances import Distances
from rejudge._rankings.models.fit import Fit
from rejudge._rankings.tables.patterns import Patterns
from rejudge._rankings.tables.separation import Separation
from rejudge._stats.tables import table

_WHY_UNDEFINED = {
    "self_distance": "no repeats, so noise cannot be told from bias",
    "peer_distance": "no other judge compared the same pairs",
    "truth_distance": "the truth orders none of their pairs",
    "position_bias": "the orders shown do not reveal position bias",
}


def judges_table(
    distances: Distances,
    fit: Fit,
    patterns: Patterns,
    separation: Separation,
    truth: RankTruth | None,
    level: float,
) -> pl.DataFrame:
    """A row for each judge: their distances, the method's view of them, and their pattern."""
    rankings = distances.rankings
    judge, judges = distances.cells.judge, len(rankings.judges)
    tallies, base = {"self_distance": distances.to_self.by(judge, judges)}, {}
    if truth is not None:
        wrong = distances.to_truth(truth)
        tallies["truth_distance"] = wrong.by(judge, judges, truth.weight(distances.cells.question))
        base["truth_pairs"] = wrong.by(judge, judges).pairs.round(6)
    tallies["peer_distance"] = distances.to_peers.by(judge, judges)
    frame = table(
        {
            "judge": rankings.judges,
            "rankings": np.bincount(rankings.judge, minlength=judges),
            **{name: tally.share for name, tally in tallies.items()},
            **base,
            "weight": np.ones(judges),
            **fit.judges(),
            **separation.judges(),
            "pattern": pl.Series(patterns.names, dtype=pl.String),
        },
        level,
    )
    reasons = [
        pl.when(pl.col(name).is_null()).then(pl.lit(reason))
        for name, reason in _WHY_UNDEFINED.items()
        if name in frame.columns
    ]
    if "noise" in frame.columns:
        unmeasured = pl.col("noise").is_null() & pl.col("self_distance").is_not_null()
        reasons.append(
            pl.when(unmeasured).then(pl.lit("their repeats show too little to fit noise"))
        )
    if rankings.adaptive is not None:
        chosen = pl.Series(np.bincount(rankings.judge, rankings.adaptive, judges) > 0)
        reasons.append(pl.when(chosen).then(pl.lit("the distances leave out adaptive judgments")))
    note = pl.concat_str(reasons, separator="; ", ignore_nulls=True)
    return frame.with_columns(note=note.replace("", None))
