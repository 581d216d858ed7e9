"""Votes counted once, for every table that needs them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rejudge._codings.kernels.tallies import count_votes, fill_buckets
from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners
from rejudge._data.codings import CodeTruth, CodingArrays


@dataclass(frozen=True, eq=False)
class Tally:
    """How many codings of each document hold each code. A *cell* is a pair with at least one."""

    judges: Ints  # by document: its number of codings
    start: Ints  # by document: where its cells begin
    document: Ints  # by cell
    code: Ints  # ascending within a document
    votes: Ints
    cell: Ints  # by row of the codings

    @cached_property
    def voters(self) -> Floats:
        """By cell: the number of codings of its document."""
        return self.judges.astype(np.float64)[self.document]

    def share(self) -> Floats:
        """By cell: the share of its document's codings that hold the code."""
        return self.votes / self.voters


def tally(document: Ints, start: Ints, code: Ints, *, documents: int, codes: int) -> Tally:
    """Count codings that are sorted by document; `start` is where each begins in `code`."""
    judges = np.bincount(document, minlength=documents)
    cell_start = np.zeros(documents + 1, dtype=np.int64)
    cell_code, votes, cell = (np.empty(len(code), dtype=np.int32) for _ in range(3))
    count_votes(start[offsets(judges)], as_int32(code), codes, cell_start, cell_code, votes, cell)
    cells = cell_start[-1]
    return Tally(
        judges, cell_start, owners(cell_start), cell_code[:cells].copy(), votes[:cells].copy(), cell
    )


@dataclass(frozen=True, eq=False)
class Panel:
    """Independent codings, one from each judge of a document, and their votes."""

    codings: CodingArrays

    @cached_property
    def tally(self) -> Tally:
        """The votes for each code on each document."""
        codings = self.codings
        return tally(
            codings.document,
            codings.start,
            codings.code,
            documents=len(codings.documents),
            codes=len(codings.codes),
        )

    @cached_property
    def sizes(self) -> Ints:
        """By coding: its number of codes."""
        return np.diff(self.codings.start)

    @cached_property
    def row_judge(self) -> Ints:
        """By row: its judge."""
        return np.repeat(self.codings.judge, self.sizes)

    def by_coding(self, by_cell: Floats | Ints | Bools) -> Floats:
        """By coding: the sum of a value over the cells that it voted for."""
        coding = owners(self.codings.start)
        sums = np.bincount(coding, by_cell[self.tally.cell], len(self.sizes))
        return sums.astype(np.float64, copy=False)

    def only(self, documents: Bools) -> "Panel":
        """The codings of these documents."""
        keep = documents[self.codings.document]
        return self if keep.all() else Panel(self.codings.take(keep))


def first_codings(codings: CodingArrays) -> Panel:
    """Leave out repeats and reviews, which are not further judges."""
    if len(codings.reviewed) == 0 and not codings.repeat.any():
        return Panel(codings)
    return Panel(codings.take(codings.is_first()))


def unchosen(codings: CodingArrays) -> CodingArrays:
    """Without the codings that were asked for because of earlier answers, or that follow on one.

    Those overrepresent hard documents, so they are no sample of the judges' work.
    """
    if codings.adaptive is None or not codings.adaptive.any():
        return codings
    width = np.int64(len(codings.judges))
    case = codings.document * width + codings.judge
    chosen = case[codings.adaptive & codings.is_first()]
    keep = ~codings.adaptive & ~np.isin(case, chosen)
    review = owners(codings.review_start)
    keep[review[np.isin(codings.document[review] * width + codings.reviewed, chosen)]] = False
    return codings.take(keep)


def is_true(truth: CodeTruth, document: Ints, code: Ints) -> Bools:
    """Whether each code is among its document's true codes."""
    width = np.int64(len(truth.codes))
    # The last key is beyond every other, so that a search always lands on one.
    keys = np.append(owners(truth.start) * width + truth.code, np.iinfo(np.int64).max)
    sought = document * width + code
    found: Bools = keys[np.searchsorted(keys, sought)] == sought
    return found


def buckets(key: Ints, size: int) -> tuple[Ints, Ints]:
    """Where each key's bucket begins, and the indices in stable order of key."""
    start = offsets(np.bincount(key, minlength=size))
    order = np.empty(len(key), dtype=np.int64)
    fill_buckets(as_int32(key), start[:-1].copy(), order)
    return start, order


def as_int32(values: Ints) -> Ints:
    """The one form of index that the kernels are compiled for."""
    return np.require(values, np.int32, ["C", "W"])
