"""Reading ratings and their truth."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._io.fields import BLOCKS
from rejudge._io.files.sources import Source
from rejudge._io.head import CONTEXT
from rejudge._io.load import Claim, Loaded, Reader, check_apart, origin_of, read_parts
from rejudge._io.request import ReadOptions, Request, request_for
from rejudge._io.tidy import Tidy
from rejudge._io.truths import Matcher
from rejudge._ratings.read.arrays import encode_ratings, match_rating_truth
from rejudge._ratings.read.layouts import tidy_ratings
from rejudge._runtime.errors import counted


def load_ratings(source: Source, **reading: Unpack[ReadOptions]) -> RatingArrays:
    """Read ratings."""
    return read_ratings(source, request_for("ratings", reading))._arrays


def load_rating_truth(
    source: Source, ratings: RatingArrays, **reading: Unpack[ReadOptions]
) -> RatingTruth:
    """Read the true ratings of some or all units, or reference judges' ratings of them."""
    variables = () if ratings.variables is None else tuple(ratings.variables)
    request = replace(request_for("ratings", reading), variables=variables)
    truth, parts = read_true_ratings(source, request)
    check_apart(truth, parts, ratings)
    return match_rating_truth(truth, ratings, Matcher(parts, request))


def read_ratings(source: Source, request: Request) -> Loaded[RatingArrays]:
    """Ratings, with what is needed to encode them again."""
    inputs, parts, request = read_parts(source, READER, request)
    if isinstance(source, Loaded) and request is source._request:
        return source
    ratings = encode_ratings(parts, request)
    summary = (
        f"{counted(len(ratings.rating), 'rating')} from {ratings.rating.min():g} to"
        f" {ratings.rating.max():g}, of {counted(len(ratings.documents), 'document')} by"
        f" {counted(len(ratings.judges), 'judge')}"
    )
    for names, noun in ((ratings.systems, "system"), (ratings.variables, "variable")):
        summary += "" if names is None else f", on {counted(len(names), noun)}"
    origin = origin_of(inputs, parts, summary) + ratings.origin
    return Loaded(replace(ratings, origin=origin), inputs, parts, request)


def read_true_ratings(source: Source, request: Request) -> tuple[RatingArrays, Sequence[Tidy]]:
    """A truth under its own names."""
    request = replace(request, is_truth=True)
    inputs, parts, _ = read_parts(source, READER, request)
    truth = encode_ratings(parts, request)
    summary = f"the truth for {counted(len(truth.documents), 'document')}"
    return replace(truth, origin=origin_of(inputs, parts, summary) + truth.origin), parts


def _claim(parts: Sequence[Tidy], request: Request) -> Claim:
    """Scores of items are rankings too, and whole numbers in columns may be ranks or codes."""
    if parts[0].layout == "long":
        return Claim.NAMED if parts[0].names_documents else Claim.LIKELY
    return Claim.LIKELY if (parts[0].body["rating"] % 1 != 0).any() else Claim.ON_REQUEST


READER = Reader(
    "ratings",
    roles=(
        *("document", "rating", "system", "variable", "length", "gold", *CONTEXT),
        *("question", "item", "score"),
    ),
    layouts=("long", "judges", "variables", "systems", "documents", *BLOCKS),
    result_sheet="estimates",
    tidy=tidy_ratings,
    claim=_claim,
)
