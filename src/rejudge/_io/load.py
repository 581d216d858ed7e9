"""From a source to validated arrays."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar, Unpack

import polars as pl

from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._data.origin import Origin
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._io.encoding.codings import encode_codings
from rejudge._io.encoding.rankings import encode_rankings
from rejudge._io.encoding.truths import match_code_truth, match_rank_truth
from rejudge._io.files.sources import Input, Source, inputs_of
from rejudge._io.judgments import origin_of, read_judgments
from rejudge._io.kinds import kind_of
from rejudge._io.request import Kind, ReadOptions, Request, request_for
from rejudge._io.side_tables import Wanted, read_side_table
from rejudge._io.tidy import Tidy
from rejudge._runtime.errors import InputError, check_choice, counted

__all__ = [
    "Loaded",
    "ReadOptions",
    "Source",
    "judgment_kind",
    "load_code_truth",
    "load_codings",
    "load_rank_truth",
    "load_rankings",
    "load_table",
    "read_codings",
    "read_rankings",
    "read_truth",
]

_Arrays = TypeVar("_Arrays", RankingArrays, CodingArrays)
_FILE = re.compile(r"\.(?:csv|tsv|txt|xlsx|jsonl?|parquet|qrels|gz|zip)$", re.IGNORECASE)


@dataclass(frozen=True, eq=False, repr=False)
class Loaded(Generic[_Arrays]):
    """Judgments that were read once, and can be encoded again under other options."""

    _arrays: _Arrays
    _inputs: Sequence[Input]
    _parts: Sequence[Tidy]
    _request: Request


def load_rankings(
    source: Source, *, unranked: str | None = None, **reading: Unpack[ReadOptions]
) -> RankingArrays:
    """Read rankings. `unranked` says what an item missing from one means."""
    return read_rankings(source, unranked, request_for("rankings", reading))._arrays


def load_codings(
    source: Source,
    *,
    codebook: Source | None = None,
    single: bool = False,
    **reading: Unpack[ReadOptions],
) -> CodingArrays:
    """Read codings. With `single`, a judge's further rows for a document are repeats."""
    return read_codings(source, codebook, single, request_for("codings", reading))._arrays


def load_rank_truth(
    source: Source, rankings: RankingArrays, **reading: Unpack[ReadOptions]
) -> RankTruth:
    """Read the true order of some or all questions."""
    truth, name = read_truth(source, request_for("rankings", reading))
    assert isinstance(truth, RankingArrays)
    matched = match_rank_truth(truth, rankings, name)
    return replace(matched, origin=truth.origin + matched.origin)


def load_code_truth(
    source: Source, codings: CodingArrays, **reading: Unpack[ReadOptions]
) -> CodeTruth:
    """Read the true codes of some or all documents."""
    truth, name = read_truth(
        source, replace(request_for("codings", reading), codebook=codings.codes)
    )
    assert isinstance(truth, CodingArrays)
    matched = match_code_truth(truth, codings, name)
    return replace(matched, origin=truth.origin + matched.origin)


def load_table(
    source: Source,
    *,
    required: Sequence[str],
    optional: Sequence[str] = (),
    numbers: Sequence[str] = (),
    rest: bool = False,
    like: Mapping[str, pl.Series] | None = None,
    **reading: Unpack[ReadOptions],
) -> tuple[pl.DataFrame, Origin]:
    """Read a side table: its columns as text, or as `numbers`, and `_row`, each row's number.

    With one required column, it can also be a plain list, in Python or in a file with or without a
    header. `rest` keeps the other columns. `like` gives, for a column, names to spell alike.
    """
    wanted = Wanted(required, optional, numbers, rest, like)
    return read_side_table(source, wanted, request_for("codings", reading))


def judgment_kind(source: Source, **reading: Unpack[ReadOptions]) -> Kind:
    """Whether a source holds rankings or codings."""
    if isinstance(source, Loaded):
        return source._request.kind
    inputs = inputs_of(source, "The data")[:2]
    kind = kind_of(inputs, reading)
    for one in inputs:
        one.hold_for_next_reading()
    return kind


def read_rankings(source: Source, unranked: str | None, request: Request) -> Loaded[RankingArrays]:
    """Rankings, with what is needed to encode them again."""
    if unranked is not None:
        check_choice("unranked", unranked, ("unseen", "last"))
    inputs, parts, request = _parts(source, request)
    if isinstance(source, Loaded) and unranked is None:
        return source
    rankings = encode_rankings(parts, unranked=unranked)
    summary = (
        f"{counted(len(rankings.question), 'ranking')} of {counted(len(rankings.items), 'item')} by"
        f" {counted(len(rankings.judges), 'judge')}, on"
        f" {counted(len(rankings.questions), 'question')}"
    )
    origin = origin_of(inputs, parts, summary) + rankings.origin
    return Loaded(replace(rankings, origin=origin), inputs, parts, request)


def read_codings(
    source: Source, codebook: Source | None, single: bool, request: Request
) -> Loaded[CodingArrays]:
    """Codings, with what is needed to encode them again."""
    book = Origin()
    if codebook is not None:
        table, book = read_side_table(codebook, Wanted(("code",), rest=True), request)
        if table.is_empty():
            where = book.paths[0] if book.paths else "The codebook"
            raise InputError(f"{where} lists no codes. Add a row for each.")
        request = replace(request, codebook=table["code"])
    inputs, parts, earlier = _parts(source, request)
    if isinstance(source, Loaded):
        if codebook is None and not single:
            return source
        request = earlier if codebook is None else replace(earlier, codebook=request.codebook)
        single = single or source._arrays.single
    codings = encode_codings(parts, codebook=request.codebook, single=bool(single))
    summary = (
        f"{counted(len(codings.document), 'coding')} of"
        f" {counted(len(codings.documents), 'document')} by"
        f" {counted(len(codings.judges), 'judge')}, with"
        f" {counted(len(codings.codes), 'single label' if codings.single else 'code')}"
    )
    origin = origin_of(inputs, parts, summary) + book + codings.origin
    return Loaded(replace(codings, origin=origin), inputs, parts, request)


def read_truth(source: Source, request: Request) -> tuple[RankingArrays | CodingArrays, str]:
    """A truth under its own names, and how messages call it."""
    request = replace(request, is_truth=True)
    parts: Sequence[Tidy]
    if isinstance(source, Loaded) and any(part.has_gold for part in source._parts):
        inputs = source._inputs
        parts = read_judgments(inputs, replace(source._request, is_truth=True))
    else:
        if request.kind == "rankings" and _is_order(source):
            source = [{"ranking": list(source)}]
        inputs, parts, _ = _parts(source, request)
    truth: RankingArrays | CodingArrays
    if request.kind == "rankings":
        truth = encode_rankings(parts, unranked="unseen", is_truth=True)
        covered = counted(len(truth.questions), "question")
    else:
        truth = encode_codings(parts, codebook=None, single=False, is_truth=True)
        covered = counted(len(truth.documents), "document")
    origin = origin_of(inputs, parts, f"the truth for {covered}") + truth.origin
    return replace(truth, origin=origin), parts[0].name if len(parts) == 1 else "The truth"


def _parts(source: Source, request: Request) -> tuple[Sequence[Input], Sequence[Tidy], Request]:
    if not isinstance(source, Loaded):
        inputs = inputs_of(source, "The truth" if request.is_truth else "The data")
        return inputs, read_judgments(inputs, request), request
    if source._request.kind != request.kind:
        raise InputError(f"These are {source._request.kind}, where {request.kind} are needed.")
    return source._inputs, source._parts, source._request


def _is_order(source: Source) -> bool:
    """A list of names, as opposed to a list of files."""
    if not isinstance(source, list | tuple) or len(source) < 2:
        return False
    if not all(isinstance(one, int | str) for one in source):
        return False
    return not any(_FILE.search(name) or os.access(name, os.F_OK) for name in map(str, source))
