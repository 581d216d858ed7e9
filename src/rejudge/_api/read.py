"""`rejudge.read_rankings`, `rejudge.read_codings` and `rejudge.read_ratings`."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeVar, Unpack

import numpy as np
import polars as pl

from rejudge._codings import read as codings
from rejudge._data.origin import Origin
from rejudge._data.rankings import RankingArrays
from rejudge._data.ratings import RatingArrays
from rejudge._io.files.sources import Source
from rejudge._io.load import Loaded
from rejudge._io.request import ReadOptions, request_for
from rejudge._rankings import read as rankings
from rejudge._rankings.read.arrays import rankings_table
from rejudge._ratings import read as ratings
from rejudge._ratings.read.arrays import ratings_table
from rejudge._runtime.text import printable

_Arrays = TypeVar("_Arrays")


class _Judgments(Loaded[_Arrays]):
    @property
    def frame(self) -> pl.DataFrame:
        """The tidy table."""
        raise NotImplementedError

    @cached_property
    def truth(self) -> pl.DataFrame | None:
        """The gold answers that came with the judgments, if any did."""
        if not any(part.has_gold for part in self._parts):
            return None
        gold = self._gold()
        columns = ("question", "document", "system", "variable", "item", "rank", "code", "rating")
        return gold.select(name for name in columns if name in gold).unique(maintain_order=True)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was read, and what was left out."""
        return self._origin().notes

    @property
    def warnings(self) -> tuple[str, ...]:
        """What may have been read otherwise than it was meant."""
        return tuple(dict.fromkeys(self._origin().warnings))

    def __len__(self) -> int:
        return sum(len(arrays.judge) for arrays in self._all())

    def __repr__(self) -> str:
        lines = [*self.notes, *(f"Warning: {warning}" for warning in self.warnings)]
        return "\n".join(map(printable, lines))

    def _origin(self) -> Origin:
        return sum((arrays.origin for arrays in self._all()), Origin())

    def _rereading(self) -> tuple[str, ...]:
        """What the tidy table does not say by itself."""
        return ()

    def _all(self) -> Iterable[Any]:
        return [self._arrays]

    def _gold(self) -> pl.DataFrame:
        raise NotImplementedError


class Rankings(_Judgments[RankingArrays]):
    """Rankings from `read_rankings`, checked and frozen. Any verb takes them as its source."""

    @property
    def frame(self) -> pl.DataFrame:
        """The tidy table."""
        return rankings_table(self._arrays)

    def _gold(self) -> pl.DataFrame:
        return rankings_table(rankings.read_true_order(self, self._request)[0])


class Codings(_Judgments[codings.Variables]):
    """Codings from `read_codings`, checked and frozen. Any verb takes them as its source."""

    @property
    def frame(self) -> pl.DataFrame:
        """The tidy table."""
        return codings.variables_table(self._arrays)

    def _rereading(self) -> tuple[str, ...]:
        if all(one.single or np.diff(one.start).max() > 1 for one in self._arrays.values()):
            return ()
        return ("No coding has two codes, so give --sets when you read the tidy table.",)

    def _all(self) -> Iterable[Any]:
        return self._arrays.values()

    def _gold(self) -> pl.DataFrame:
        truths = codings.read_true_codes(self, self._request)
        return codings.variables_table({name: truth for name, (truth, _) in truths.items()})


class Ratings(_Judgments[RatingArrays]):
    """Ratings from `read_ratings`, checked and frozen. Any verb takes them as its source."""

    @property
    def frame(self) -> pl.DataFrame:
        """The tidy table."""
        return ratings_table(self._arrays)

    def _gold(self) -> pl.DataFrame:
        return ratings_table(ratings.read_true_ratings(self, self._request)[0])


def read_rankings(
    source: Source, *, unranked: str | None = None, **reading: Unpack[ReadOptions]
) -> Rankings:
    """Read and check rankings once, to look at them or to analyse them several times.

    Args:
        source: A path, several paths, or a pandas or polars frame, in any layout or export.
        unranked: What an item missing from a ranking means: `unseen`, or `last`.
        reading: The options that say how a file is read, such as `column` and `missing`.
    """
    read = rankings.read_rankings(source, unranked, request_for("rankings", reading))
    return Rankings(read._arrays, read._inputs, read._parts, read._request)


def read_codings(
    source: Source,
    *,
    codebook: Source | None = None,
    single: bool = False,
    **reading: Unpack[ReadOptions],
) -> Codings:
    """Read and check codings once, to look at them or to analyse them several times.

    Args:
        source: A path, several paths, or a pandas or polars frame, in any layout or export.
        codebook: All the codes that could be chosen, as a table or a list.
        single: Read one label a coding, and a judge's further rows as repeats.
        reading: The options that say how a file is read, such as `column` and `missing`.
    """
    read = codings.read_codings(source, codebook, single, request_for("codings", reading))
    return Codings(read._arrays, read._inputs, read._parts, read._request)


def read_ratings(source: Source, **reading: Unpack[ReadOptions]) -> Ratings:
    """Read and check ratings once, to look at them or to analyse them several times.

    Args:
        source: A path, several paths, or a pandas or polars frame, in any layout or export.
        reading: The options that say how a file is read, such as `column` and `missing`.
    """
    read = ratings.read_ratings(source, request_for("ratings", reading))
    return Ratings(read._arrays, read._inputs, read._parts, read._request)
