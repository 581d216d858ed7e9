"""Rankings from the Plackett-Luce model, and the fit of them."""

import numpy as np
import polars as pl

import rejudge


def fit(frame, **options):
    return rejudge.rank(
        frame, **{"method": "plackett-luce", "unranked": "unseen", "opinion": True, **options}
    )


def scores(result):
    return result.consensus.sort("question", "item")["score"].to_numpy()


def orders(random, strength, count, size):
    """Best first. `strength` is by item, or by ranking and item."""
    strength = np.broadcast_to(strength, (count, np.shape(strength)[-1]))
    seen = np.argsort(random.random(strength.shape), axis=1)[:, :size]
    values = np.take_along_axis(strength, seen, axis=1) + random.gumbel(size=seen.shape)
    return np.take_along_axis(seen, np.argsort(-values, axis=1), axis=1)


def as_frame(order, judge=None, question=0):
    """By default each ranking has a judge of its own."""
    count, size = order.shape
    frame = pl.DataFrame(
        {
            "question": question,
            "judge": np.repeat(np.arange(count) if judge is None else judge, size),
            "repeat": np.repeat(np.arange(count) + 1, size),
            "item": order.ravel(),
            "rank": np.tile(np.arange(size) + 1, count),
        }
    )
    return frame.with_columns(pl.col("question", "judge", "item").cast(pl.String).str.zfill(5))
