"""From arrays back to the tidy tables that `rejudge convert` writes."""

import numpy as np
import polars as pl

from rejudge._data.arrays import offsets, owners
from rejudge._data.codings import CodingArrays
from rejudge._data.rankings import RankingArrays


def tidy_table(judgments: RankingArrays | CodingArrays) -> pl.DataFrame:
    """The optional columns appear only where something is known."""
    is_ranking = isinstance(judgments, RankingArrays)
    frame = _rankings(judgments) if is_ranking else _codings(judgments)  # type: ignore[arg-type]
    optional = ("shown", "seconds", "reviews")
    return frame.drop(c.name for c in frame if c.name in optional and c.null_count() == len(c))


def truth_table(truth: RankingArrays | CodingArrays) -> pl.DataFrame:
    """A truth has no judges."""
    columns = (
        ("question", "item", "rank") if isinstance(truth, RankingArrays) else ("document", "code")
    )
    return tidy_table(truth).select(columns).unique(maintain_order=True)


def _rankings(rankings: RankingArrays) -> pl.DataFrame:
    """Without a position, an unranked item cannot be written as seen: it shares the last rank."""
    ranking = owners(rankings.start)
    return pl.DataFrame(
        {
            "question": rankings.questions.gather(rankings.question[ranking]),
            "judge": rankings.judges.gather(rankings.judge[ranking]),
            "repeat": rankings.repeat[ranking].astype(np.int64) + 1,
            "item": rankings.items.gather(rankings.slot_item[rankings.slot]),
            "rank": pl.Series(rankings.rank, dtype=pl.Int64).set(
                pl.Series(rankings.below & (rankings.shown > 0)), None
            ),
            "shown": pl.Series(rankings.shown, dtype=pl.Int64).replace(0, None),
            "seconds": pl.Series(rankings.seconds[ranking], nan_to_null=True),
        }
    )


def _codings(codings: CodingArrays) -> pl.DataFrame:
    sizes = np.diff(codings.start)
    coding = owners(offsets(np.maximum(sizes, 1)))
    code = np.full(len(coding), -1)
    code[sizes[coding] > 0] = codings.code
    reviews = pl.DataFrame(
        {"coding": owners(codings.review_start), "judge": codings.judges.gather(codings.reviewed)}
    )
    reviews = reviews.group_by("coding").agg(pl.col("judge").str.join(";"))
    by_coding = pl.repeat(None, len(sizes), dtype=pl.String, eager=True)
    if reviews.height:
        by_coding.scatter(reviews["coding"], reviews["judge"])
    columns = {
        "document": codings.documents.gather(codings.document[coding]),
        "judge": codings.judges.gather(codings.judge[coding]),
        "repeat": pl.Series(codings.repeat[coding], dtype=pl.Int64) + 1,
        "code": codings.codes.extend_constant(None, 1).gather(code),
        "seconds": pl.Series(codings.seconds[coding], nan_to_null=True),
        "reviews": by_coding.gather(coding),
    }
    if codings.batch is not None:
        columns["date" if codings.batch.dtype == pl.Date else "batch"] = codings.batch.gather(
            coding
        )
    return pl.DataFrame(columns)
