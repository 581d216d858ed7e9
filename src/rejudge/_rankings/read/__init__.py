"""Reading rankings and their truth."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np
import polars as pl

from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._io.files.sources import Source
from rejudge._io.head import CONTEXT
from rejudge._io.headers import header_key
from rejudge._io.load import Claim, Loaded, Reader, check_apart, origin_of, read_parts
from rejudge._io.request import ReadOptions, Request, request_for
from rejudge._io.tidy import Tidy
from rejudge._io.truths import Matcher
from rejudge._rankings.read.arrays import encode_rankings
from rejudge._rankings.read.layouts import tidy_rankings
from rejudge._rankings.read.truth import match_rank_truth
from rejudge._runtime.errors import InputError, check_choice, counted

_FILE = re.compile(r"\.(?:csv|tsv|txt|xlsx|jsonl?|parquet|qrels|gz|zip)$", re.IGNORECASE)


def load_rankings(
    source: Source, *, unranked: str | None = None, **reading: Unpack[ReadOptions]
) -> RankingArrays:
    """Read rankings. `unranked` says what an item missing from one means."""
    rankings = read_rankings(source, unranked, request_for("rankings", reading))._arrays
    if len(rankings.slot) == len(rankings.judge):
        raise InputError(
            "No ranking holds two items, so there is nothing to order. For the mean of an item's"
            " scores, use rejudge rate."
        )
    if rankings.origin.question is not None:
        raise InputError(rankings.origin.question)
    return rankings


def load_rank_truth(
    source: Source, rankings: RankingArrays, **reading: Unpack[ReadOptions]
) -> RankTruth:
    """Read the true order of some or all questions, or reference judges' verdicts on them."""
    request = request_for("rankings", reading)
    truth, parts = read_true_order(source, request)
    check_apart(truth, parts, rankings)
    are_pairs = all(part.layout == "pairs" for part in parts)
    return match_rank_truth(truth, rankings, Matcher(parts, request), are_pairs=are_pairs)


def read_rankings(source: Source, unranked: str | None, request: Request) -> Loaded[RankingArrays]:
    """Rankings, with what is needed to encode them again."""
    if unranked is not None:
        check_choice("unranked", unranked, ("unseen", "last"))
    inputs, parts, asked = read_parts(source, READER, request)
    if isinstance(source, Loaded) and unranked is None and asked is source._request:
        return source
    request = asked
    rankings = encode_rankings(parts, request, unranked=unranked)
    summary = (
        f"{counted(len(rankings.question), 'ranking')} of {counted(len(rankings.items), 'item')} by"
        f" {counted(len(rankings.judges), 'judge')}, on"
        f" {counted(len(rankings.questions), 'question')}"
    )
    origin = origin_of(inputs, parts, summary) + rankings.origin
    has_sides = all(map(_has_sides, parts))
    return Loaded(replace(rankings, origin=origin, has_sides=has_sides), inputs, parts, request)


def read_true_order(source: Source, request: Request) -> tuple[RankingArrays, Sequence[Tidy]]:
    """A truth under its own names."""
    if _is_order(source):
        source = [{"ranking": list(source)}]
    request = replace(request, is_truth=True)
    inputs, parts, _ = read_parts(source, READER, request)
    truth = encode_rankings(parts, request, unranked="unseen")
    summary = f"the truth for {counted(len(truth.questions), 'question')}"
    return replace(truth, origin=origin_of(inputs, parts, summary) + truth.origin), parts


def _has_sides(part: Tidy) -> bool:
    if "filed" in part.head:
        return part.head["filed"].all()
    return part.layout == "pairs" and "first" not in map(header_key, part.used)


def _is_order(source: Source) -> bool:
    """A list of names, as opposed to a list of files."""
    if not isinstance(source, list | tuple) or len(source) < 2:
        return False
    if not all(isinstance(one, int | str) for one in source):
        return False
    return not any(_FILE.search(name) or os.access(name, os.F_OK) for name in map(str, source))


def _claim(parts: Sequence[Tidy], request: Request) -> Claim:
    """Lists could as well be sets of codes, unless each names every item."""
    layout = parts[0].layout
    if layout in ("long", "pairs", "best-worst"):
        return Claim.CERTAIN
    if request.layout == "judges":
        # Codings and ratings have this layout too, and give many documents the same number.
        places = parts[0].head.select(pl.col("^(unit|judge|repeat)$"), parts[0].body["rank"])
        return Claim.SHAPED if 2 * places.n_unique() > places.height else Claim.POSSIBLE
    if "list" in layout:
        rankings = encode_rankings(parts, request, unranked="unseen")
        sizes = np.diff(rankings.start)
        is_whole = (sizes == np.diff(rankings.slot_start)[rankings.question]) & (sizes > 1)
        if not is_whole.all() or rankings.below.any():
            return Claim.ON_REQUEST if parts[0].is_survey else Claim.POSSIBLE
    return Claim.SHAPED


READER = Reader(
    "rankings",
    roles=(
        *("question", "item", "rank", "score", "ranking", "shown", "variable", "length"),
        *("winner", "loser", "tie", "left", "right", "label", "best", "worst", "count", "filed"),
        *CONTEXT,
    ),
    layouts=("long", "ranks", "orderings", "list", "pairs", "best-worst", "scores", "judges"),
    result_sheet="consensus",
    tidy=tidy_rankings,
    claim=_claim,
)
