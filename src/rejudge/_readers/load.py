"""From a source to validated arrays."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np
import polars as pl

from rejudge._data.arrays import offsets, run_starts
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._data.origin import Origin
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._runtime.errors import InputError

Source: TypeAlias = Any


class ReadOptions(TypedDict, total=False):
    """How a file is read, where that is not plain from the file."""

    column: Mapping[str, str] | None
    layout: str | None
    field: str | Sequence[str] | None
    sheet: str | None
    separator: str | None
    encoding: str | None


def _frame(source: Source) -> tuple[pl.DataFrame, Origin]:
    paths: tuple[Path, ...] = ()
    if isinstance(source, pl.DataFrame):
        frame = source
    elif hasattr(source, "columns"):
        frame = pl.from_pandas(source)
    else:
        paths = tuple(map(Path, [source] if isinstance(source, str | os.PathLike) else source))
        frame = pl.concat([pl.read_csv(path, infer_schema=False) for path in paths])
    frame = frame.cast(pl.String).select(pl.all().replace("", None))
    return frame.rename({"task": "document", "worker": "judge"}, strict=False), Origin(paths)


def _fill(frame: pl.DataFrame, **defaults: str | None) -> pl.DataFrame:
    return frame.with_columns(
        pl.lit(v, pl.String).alias(k) for k, v in defaults.items() if k not in frame.columns
    )


def _ids(column: pl.Series, names: pl.Series) -> Any:
    return column.cast(pl.Enum(names)).to_physical().cast(pl.Int32).to_numpy(writable=True)


def _names(column: pl.Series) -> pl.Series:
    return column.drop_nulls().unique().sort()


def load_rankings(
    source: Source, *, unranked: str | None = None, **reading: Unpack[ReadOptions]
) -> RankingArrays:
    """Read rankings."""
    frame, origin = _frame(source)
    frame = _fill(frame, question="all", judge="all", repeat="1", shown=None, seconds=None)
    if "winner" in frame.columns:
        frame = frame.with_columns(repeat=pl.int_range(pl.len()))
        frame = pl.concat(
            [frame.with_columns(item=c, rank=r) for c, r in (("winner", 1), ("loser", 2))]
        )
    key = ["question", "judge", "repeat"]
    frame = frame.cast(dict.fromkeys(["repeat", "rank", "shown", "seconds"], pl.Float64))
    frame = frame.with_columns(
        below=pl.col("rank").is_null(),
        rank=pl.col("rank").fill_null(np.inf).rank("min").over(key).cast(pl.Int32),
        repeat=pl.col("repeat").rank("dense").over(key[:2]).cast(pl.Int32) - 1,
    ).sort(*key, "rank", "item")
    questions, judges, items = (_names(frame[c]) for c in ("question", "judge", "item"))
    question, judge = _ids(frame["question"], questions), _ids(frame["judge"], judges)
    slots, slot = np.unique(
        question.astype(np.int64) * len(items) + _ids(frame["item"], items), return_inverse=True
    )
    repeat = frame["repeat"].to_numpy()
    start = run_starts(question, judge, repeat)
    first = start[:-1]
    return RankingArrays(
        questions, judges, items,
        offsets(np.bincount(slots // len(items))), (slots % len(items)).astype(np.int32),
        question[first], judge[first], repeat[first], frame["seconds"].to_numpy()[first], start,
        slot.astype(np.int32), frame["rank"].to_numpy(writable=True), frame["below"].to_numpy(),
        frame["shown"].fill_null(0).cast(pl.Int32).to_numpy(writable=True), origin,
    )  # fmt: skip


def load_rank_truth(
    source: Source, rankings: RankingArrays, **reading: Unpack[ReadOptions]
) -> RankTruth:
    """Read the true order."""
    frame, origin = _frame(source)
    frame = _fill(frame, question=rankings.questions[0])
    found = rankings.slot_names().join(frame, ["question", "item"], "left", maintain_order="left")
    return RankTruth(found["rank"].cast(pl.Float64).to_numpy(writable=True), origin)


def load_codings(
    source: Source,
    *,
    codebook: Source | None = None,
    single: bool = False,
    **reading: Unpack[ReadOptions],
) -> CodingArrays:
    """Read codings."""
    frame, origin = _frame(source)
    frame = _fill(
        frame.rename({"label": "code"}, strict=False), repeat="1", seconds=None, reviews=None
    )
    codes = _names((frame if codebook is None else _frame(codebook)[0])["code"])
    key = ["document", "judge", "review", "repeat"]
    frame = frame.with_columns(review=pl.col("reviews").is_not_null())
    repeat = pl.int_range(pl.len()) if single else pl.col("repeat").cast(pl.Float64).rank("dense") - 1
    extra = [c for c in ("seconds", "reviews", "batch") if c in frame.columns]
    frame = (
        frame.with_columns(repeat=repeat.over(key[:3]).cast(pl.Int32))
        .group_by(key)
        .agg(pl.col("code").drop_nulls().unique().sort(), pl.col(extra).first())
        .sort(key)
    )
    documents, judges = _names(frame["document"]), _names(frame["judge"])
    reviewed = frame["reviews"].str.split(";")
    sizes = frame["code"].list.len().to_numpy().astype(np.int64)
    return CodingArrays(
        documents, judges, codes,
        _ids(frame["document"], documents), _ids(frame["judge"], judges),
        frame["repeat"].to_numpy(writable=True),
        frame["seconds"].cast(pl.Float64).to_numpy(writable=True),
        offsets(sizes), offsets(reviewed.list.len().fill_null(0).cast(pl.Int64).to_numpy()),
        _ids(frame["code"].explode().drop_nulls(), codes),
        _ids(reviewed.explode().drop_nulls(), judges),
        bool((sizes == 1).all()), frame["batch"] if "batch" in extra else None, origin,
    )  # fmt: skip


def load_code_truth(
    source: Source, codings: CodingArrays, **reading: Unpack[ReadOptions]
) -> CodeTruth:
    """Read the true codes."""
    frame, origin = _frame(source)
    frame = frame.rename({"label": "code"}, strict=False)
    frame = frame.filter(pl.col("document").is_in(codings.documents.implode()))
    used = _names(frame["code"])
    codes = pl.concat([codings.codes, used.filter(~used.is_in(codings.codes.implode()))])
    known = codings.documents.is_in(frame["document"].implode()).to_numpy()
    frame = frame.select("document", "code").drop_nulls().unique()
    document, code = _ids(frame["document"], codings.documents), _ids(frame["code"], codes)
    start = offsets(np.bincount(document, minlength=len(known)))
    return CodeTruth(codes, known, start, code[np.lexsort((code, document))], origin)


def load_table(
    source: Source,
    *,
    required: Sequence[str],
    optional: Sequence[str] = (),
    numbers: Sequence[str] = (),
    rest: bool = False,
    **reading: Unpack[ReadOptions],
) -> tuple[pl.DataFrame, Origin]:
    """Read a side table."""
    frame, origin = _frame(source)
    for name in required:
        if name not in frame.columns:
            raise InputError(f"There is no {name} column.")
    frame = frame.select(c for c in frame.columns if rest or c in (*required, *optional))
    frame = frame.cast({c: pl.Float64 for c in numbers if c in frame.columns})
    return frame.with_columns(_row=pl.int_range(pl.len()) + 2), origin
