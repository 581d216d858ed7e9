"""From an allocation to each person's queue of work, with planted repeats."""

import numpy as np
import polars as pl

from rejudge._planning.design.schemes import Allocation


def assignments(
    allocation: Allocation,
    documents: pl.Series,
    judges: pl.Series,
    reviewers: pl.Series,
    *,
    repeats: float,
    random: np.random.Generator,
) -> pl.DataFrame:
    """`document, judge, reviews, repeat, order`.

    Everyone meets the documents in one random order, so that reviewers can start early.
    """
    when = random.permutation(len(documents)) / len(documents)
    columns = [judges.gather(column) for column in allocation.analysts.T]
    base = pl.DataFrame({"document": documents, "when": when, "repeat": 1})
    coded = pl.concat(base.with_columns(judge=column) for column in columns)
    parts = [coded, planted(coded, repeats, random)]
    for reviewer, work in (
        (allocation.checker, columns[:1]),
        (allocation.reconciler, columns[-2:]),
    ):
        names = pl.concat_list([pl.lit(column) for column in work]).list.sort().list.join(";")
        has = reviewer >= 0
        reviews = base.with_columns(reviews=names).filter(has)
        parts.append(reviews.with_columns(judge=reviewers.gather(reviewer[has])))
    return (
        pl.concat(parts, how="diagonal")
        .with_columns(order=pl.col("when").rank("ordinal").over("judge").cast(pl.Int64))
        .sort("document", pl.col("reviews").is_not_null(), "judge", "repeat")
        .select("document", "judge", "reviews", pl.col("repeat").cast(pl.Int64), "order")
    )


def planted(
    coded: pl.DataFrame, share: float, random: np.random.Generator, *, span: float = 1.0
) -> pl.DataFrame:
    """That share of each judge's documents again: from early in the queue, and well after it.

    span: the length of the queue, in the unit of `when`.
    """
    late = pl.col("when").rank("ordinal").over("judge") > pl.len().over("judge") * 0.6
    wanted = (pl.len().over("judge") * share - 1e-9).ceil()
    return (
        coded.with_columns(draw=random.random(coded.height))
        .filter((late + pl.col("draw")).rank("ordinal").over("judge") <= wanted)
        .with_columns(
            pl.col("repeat") + 1, when=pl.col("when") + span * (0.3 + 0.2 * pl.col("draw"))
        )
        .drop("draw")
    )
