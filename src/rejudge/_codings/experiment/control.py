"""A control chart of consistency, by batch or date, with documents as the sample."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import kolmogorov, ndtri

from rejudge._codings.agreement.chance import both_and_either, pairs
from rejudge._codings.tally import Tally, first_codings
from rejudge._data.arrays import Floats, Ints
from rejudge._data.codings import CodingArrays
from rejudge._stats.sums import totals

# Dates are pooled into the shortest period that holds enough documents to be worth a point.
_PERIODS = ("1d", "1w", "1mo")
_ENOUGH_DOCUMENTS = 10
_SIGMAS = 3.0
# A largest cumulative sum over a few batches falls short of Brownian motion's by about this many
# standard deviations of one step (Siegmund's correction).
_OVERSHOOT = 0.5826


@dataclass(frozen=True)
class _Limits:
    centre: float
    margin: Floats
    shifted_from: int


def control_table(codings: CodingArrays, *, level: float) -> pl.DataFrame:
    """Each batch's consistency, the limits that chance allows, and whether it drifted."""
    panel = first_codings(codings)
    first, (both, either) = panel.codings, _pair_counts(panel.tally)
    assert first.batch is not None
    documents = (
        pl.DataFrame({"document": first.document, "batch": _in_order(first.batch)})
        .group_by("document")
        .agg(pl.col("batch").max())
        .drop_nulls()
        .sort("document")
    )
    documents = _pooled(documents.filter(either[documents["document"].to_numpy()] > 0))
    document = documents["document"].to_numpy()
    batch = documents["batch"].rank("dense").cast(pl.Int64).to_numpy() - 1
    both, either = both[document], either[document]
    consistency = np.bincount(batch, both) / np.maximum(np.bincount(batch, either), 1e-300)
    table = pl.DataFrame(
        {
            "batch": documents["batch"].unique().sort().cast(pl.String),
            "documents": np.bincount(batch),
            "consistency": consistency,
        }
    )
    limits = _limits(both, either, batch, alarms=(1 - level) / 2)
    if limits is None:
        note = pl.lit("needs two batches, with several documents that two judges coded")
        return table.with_columns(
            **dict.fromkeys(["centre", "lower_limit", "upper_limit"], pl.lit(None, pl.Float64)),
            drift=pl.lit(None, pl.Boolean),
            note=note,
        )
    gap = consistency - limits.centre
    notes = [
        "below the limits" if off < -margin else "above the limits" if off > margin
        else "after a lasting shift" if index >= limits.shifted_from else None
        for index, (off, margin) in enumerate(zip(gap, limits.margin, strict=True))
    ]  # fmt: skip
    return table.with_columns(
        centre=pl.lit(limits.centre),
        lower_limit=np.maximum(0, limits.centre - limits.margin),
        upper_limit=np.minimum(1, limits.centre + limits.margin),
        drift=pl.Series([note is not None for note in notes]),
        note=pl.Series(notes, dtype=pl.String),
    )


def _pair_counts(tally: Tally) -> list[Floats]:
    """By document: the codes that both, and that either, of an average pair of judges chose."""
    compared = np.maximum(1, pairs(tally.judges))
    return [
        totals(part, tally.document, len(compared)) / compared for part in both_and_either(tally)
    ]


def _limits(both: Floats, either: Floats, batch: Ints, *, alarms: float) -> _Limits | None:
    """`alarms` is the chance of a false alarm from the limits, and as much from the shift."""
    size = np.bincount(batch)
    if len(size) < 2 or len(batch) < len(size) + _ENOUGH_DOCUMENTS:
        return None
    residual = (both - both.sum() / either.sum() * either) / either.mean()
    sums = np.bincount(batch, residual)
    spread = np.sqrt(((residual - (sums / size)[batch]) ** 2).sum() / (len(batch) - len(size)))
    # Batches that are each uniform inside show no spread, though one document could have differed.
    spread = max(float(spread), len(batch) ** -0.5)
    half_width = max(_SIGMAS, -ndtri(alarms / 2 / len(size))) * spread / np.sqrt(size)
    means = sums / size
    # One wild batch must not pass for a shift, nor pull the centre towards itself.
    tamed = np.clip(means - np.median(means), -half_width, half_width) * size
    walk = np.abs(np.cumsum(tamed - tamed.sum() * size / size.sum())[:-1])
    largest = walk.max() / (spread * np.sqrt(len(batch))) + _OVERSHOOT / np.sqrt(len(size))
    shifted_from = int(walk.argmax()) + 1 if kolmogorov(largest) < alarms else len(size)
    typical = np.sort(means[:shifted_from])[shifted_from // 2]
    baseline = (np.arange(len(size)) < shifted_from) & (np.abs(means - typical) <= half_width)
    inside = baseline[batch]
    # A batch outside the baseline also faces the baseline's own error.
    margin = half_width * np.sqrt(1 + ~baseline * size / inside.sum())
    return _Limits(float(both[inside].sum() / either[inside].sum()), margin, shifted_from)


def _in_order(batch: pl.Series) -> pl.Series:
    """Dates as they are; names in natural order, so that "batch 10" follows "batch 9"."""
    if batch.dtype != pl.String:
        return batch

    def natural(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits.group().zfill(20), name.casefold()), name

    return batch.cast(pl.Enum(sorted(batch.drop_nulls().unique(), key=natural)))


def _pooled(documents: pl.DataFrame) -> pl.DataFrame:
    if documents.schema["batch"] != pl.Date:
        return documents
    chosen = documents
    for period in _PERIODS:
        pooled = documents.with_columns(pl.col("batch").dt.truncate(period))
        if pooled["batch"].n_unique() < 2:
            break
        chosen = pooled
        if pooled.height >= _ENOUGH_DOCUMENTS * pooled["batch"].n_unique():
            break
    return chosen
