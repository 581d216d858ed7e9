"""What the models are fitted to: weighted independent codings, and the cells that they weigh."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejudge._codings.tally import tally
from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, run_starts, take_groups
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.sums import totals


@dataclass(frozen=True, eq=False)
class Ballots:
    """A *cell* is a document and a code that may be true of it. They are sorted by both."""

    single: bool
    judges: int
    codes: int

    document: Ints  # by independent coding
    judge: Ints
    weight: Floats
    start: Ints  # where its rows begin
    cell: Ints  # by row

    cell_start: Ints  # by document
    cell_document: Ints  # by cell
    cell_code: Ints

    reviewed: Bools  # by document
    known: Bools  # by document: whether the fit is told its truth
    true: Bools  # by cell

    @property
    def documents(self) -> int:
        """The number of documents."""
        return len(self.known)

    @cached_property
    def voters(self) -> Floats:
        """By document: the weight of its codings."""
        return totals(self.weight, self.document, self.documents)

    @cached_property
    def votes(self) -> Floats:
        """By cell: the weight of the codings that chose it."""
        return totals(self.by_row(self.weight), self.cell, len(self.cell_code))

    @cached_property
    def shares(self) -> Floats:
        """By cell: the share of its document's weight that chose it."""
        return self.votes / np.maximum(self.voters, 1e-300)[self.cell_document]

    def by_row(self, by_coding: NDArray[Any]) -> NDArray[Any]:
        """A coding's value for each of its codes."""
        return by_coding if self.single else np.repeat(by_coding, np.diff(self.start))

    def by_document(self, by_cell: Floats | Bools) -> Floats:
        """Sums over each document's cells."""
        return totals(by_cell, self.cell_document, self.documents)

    def find(self, document: Ints, code: Ints) -> Ints:
        """The places of cells that exist."""
        width = np.int64(self.codes)
        return np.searchsorted(self.cell_document * width + self.cell_code, document * width + code)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What reviews add to the log-odds: of each cell, and of every code of each document."""

    by_cell: Floats
    by_document: Floats


def cast_ballots(
    codings: CodingArrays, truth: CodeTruth | None = None, *, every_code: bool = False
) -> Ballots:
    """The cells are the codes that a judge, a reviewer or the truth gave, or else `every_code`."""
    documents, codes = len(codings.documents), len((truth or codings).codes)
    if every_code:
        cell_start = np.arange(documents + 1) * codes
        cell_code = np.tile(np.arange(codes, dtype=np.int32), documents)
        cell = np.repeat(codings.document * codes, np.diff(codings.start)) + codings.code
    else:
        cells = tally(
            codings.document, codings.start, codings.code, documents=documents, codes=codes
        )
        cell_start, cell_code, cell = cells.start, cells.code, cells.cell
    cell_document, true = owners(cell_start), np.zeros(len(cell_code), dtype=np.bool_)
    if truth is not None:
        cell_document, cell_code, place, true = with_truth(cell_document, cell_code, truth)
        cell_start, cell = offsets(np.bincount(cell_document, minlength=documents)), place[cell]
    document, judge, start = codings.document, codings.judge, codings.start
    reviewed = np.zeros(documents, dtype=np.bool_)
    if len(codings.reviewed):
        reviewed[document[codings.is_review()]] = True
        independent = np.flatnonzero(~codings.is_review())
        start, rows = take_groups(start, independent)
        document, judge, cell = document[independent], judge[independent], cell[rows]
    return Ballots(
        single=codings.single,
        judges=len(codings.judges),
        codes=codes,
        document=document,
        judge=np.require(judge, np.int32, ["C", "W"]),
        weight=np.ones(len(judge)),
        start=start,
        cell=cell.astype(np.int32, copy=False),
        cell_start=cell_start,
        cell_document=cell_document,
        cell_code=cell_code,
        reviewed=reviewed,
        known=np.zeros(documents, dtype=np.bool_) if truth is None else truth.known,
        true=true,
    )


def with_truth(document: Ints, code: Ints, truth: CodeTruth) -> tuple[Ints, Ints, Ints, Bools]:
    """Sorted cells joined by the known true ones; where the first now stand; and which are true."""
    width, owner = np.int64(len(truth.codes)), owners(truth.start)
    given, known = document * width + code, (owner * width + truth.code)[truth.known[owner]]
    keys = np.sort(np.append(given, known), kind="stable")
    keys = keys[run_starts(keys)[:-1]]
    true = np.zeros(len(keys), dtype=np.bool_)
    true[np.searchsorted(keys, known)] = True
    document, code = (part.astype(np.int32) for part in np.divmod(keys, width))
    return document, code, np.searchsorted(keys, given), true


def most_judges(ballots: Ballots) -> int:
    """The most judges who coded one document independently."""
    document = ballots.document[run_starts(ballots.document, ballots.judge)[:-1]]
    return int(np.bincount(document, minlength=1).max())
