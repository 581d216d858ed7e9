"""Rankings written briefly, or made from latent values."""

import numpy as np
import polars as pl


def written(question="q", **judges):
    """`ann="a bc d, d a"` is two rankings, the first with b and c tied."""
    rows = []
    for judge, rankings in judges.items():
        for repeat, ranking in enumerate(rankings.split(","), 1):
            rank = 1
            for tier in ranking.split():
                rows += [(question, judge, repeat, item, rank) for item in tier]
                rank += len(tier)
    return pl.DataFrame(rows, ["question", "judge", "repeat", "item", "rank"], orient="row")


def ordered_by(values):
    """From values shaped (questions, judges, repeats, items); NaN is an item not seen."""
    question, judge, repeat, item = np.indices(values.shape).reshape(4, -1)
    rank = np.argsort(np.argsort(-values, axis=3), axis=3) + 1
    frame = pl.DataFrame(
        {
            "question": question,
            "judge": judge,
            "repeat": repeat + 1,
            "item": item,
            "rank": rank.ravel(),
        }
    )
    names = pl.col("question", "judge", "item").cast(pl.String).str.zfill(4)
    return frame.filter(~np.isnan(values.ravel())).with_columns(names)


def by_item(result, column="score"):
    return dict(result.consensus.select("item", column).iter_rows())
