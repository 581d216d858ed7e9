"""`rejudge.read_rankings` and `rejudge.read_codings`."""

from functools import cached_property
from typing import TypeVar, Unpack

import polars as pl

from rejudge._data.codings import CodingArrays
from rejudge._data.rankings import RankingArrays
from rejudge._io import load
from rejudge._io.decoding import tidy_table, truth_table
from rejudge._io.load import Loaded, ReadOptions, Source
from rejudge._io.request import request_for
from rejudge._runtime.text import printable

_Arrays = TypeVar("_Arrays", RankingArrays, CodingArrays)


class _Judgments(Loaded[_Arrays]):
    @property
    def frame(self) -> pl.DataFrame:
        """The tidy table."""
        return tidy_table(self._arrays)

    @cached_property
    def truth(self) -> pl.DataFrame | None:
        """The gold answers that came with the judgments, if any did."""
        if not any(part.has_gold for part in self._parts):
            return None
        return truth_table(load.read_truth(self, self._request)[0])

    @property
    def notes(self) -> tuple[str, ...]:
        """What was read, and what was left out."""
        return self._arrays.origin.notes

    @property
    def warnings(self) -> tuple[str, ...]:
        """What may have been read otherwise than it was meant."""
        return self._arrays.origin.warnings

    def __len__(self) -> int:
        return len(self._arrays.judge)

    def __repr__(self) -> str:
        lines = [*self.notes, *(f"Warning: {warning}" for warning in self.warnings)]
        return "\n".join(map(printable, lines))


class Rankings(_Judgments[RankingArrays]):
    """Rankings from `read_rankings`, checked and frozen. Any verb takes them as its source."""


class Codings(_Judgments[CodingArrays]):
    """Codings from `read_codings`, checked and frozen. Any verb takes them as its source."""


def read_rankings(
    source: Source, *, unranked: str | None = None, **reading: Unpack[ReadOptions]
) -> Rankings:
    """Read and check rankings once, to look at them or to analyse them several times.

    Args:
        source: A path, several paths, or a pandas or polars frame, in any layout or export.
        unranked: What an item missing from a ranking means: `unseen`, or `last`.
        reading: `column`, `layout`, `field`, `sheet`, `separator` and `encoding`.
    """
    read = load.read_rankings(source, unranked, request_for("rankings", reading))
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
        reading: `column`, `layout`, `field`, `sheet`, `separator` and `encoding`.
    """
    read = load.read_codings(source, codebook, single, request_for("codings", reading))
    return Codings(read._arrays, read._inputs, read._parts, read._request)
