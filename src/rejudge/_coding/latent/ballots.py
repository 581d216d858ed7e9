"""What the models are fitted to: weighted independent codings, and the cells that they weigh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rejudge._coding.intervals import totals
from rejudge._coding.latent.reviewed import ReviewedWork
from rejudge._coding.tally import tally
from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, run_starts, take_groups
from rejudge._data.codings import CodeTruth, CodingArrays


@dataclass(frozen=True, eq=False)
class Ballots:
    """A *cell* is a document and a code that a judge, a reviewer or the truth gave it.

    After the `real` documents comes one for each review, with only the work that it reviewed. The
    models say what they believe of those, and learn nothing from them.
    """

    real: int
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

    known: Bools  # by document: whether the fit is told its truth
    true: Bools  # by cell
    offered: Bools  # by cell: whether anything but the truth gave it
    reviewed: Bools  # by document: whether it has a review, or stands for one
    upheld: Bools  # by cell of a document that stands for a review: whether the review has it

    @property
    def documents(self) -> int:
        """The real documents and those that stand for reviews."""
        return len(self.known)

    @property
    def real_cells(self) -> int:
        """The number of cells in the real documents, which come first."""
        return int(self.cell_start[self.real])

    @cached_property
    def voters(self) -> Floats:
        """By document: the weight of its codings."""
        return totals(self.weight, self.document, self.documents)

    def by_row(self, by_coding: Floats | Ints) -> Floats:
        """A coding's value, for each of its codes."""
        return np.repeat(by_coding, np.diff(self.start))  # type: ignore[return-value]

    def shares(self) -> Floats:
        """By cell: the share of its document's weight that chose the code."""
        votes = totals(self.by_row(self.weight), self.cell, len(self.cell_code))
        return votes / np.maximum(self.voters, 1)[self.cell_document]


def cast_ballots(
    codings: CodingArrays, truth: CodeTruth | None, work: ReviewedWork | None, *, one_vote: bool
) -> Ballots:
    """With `one_vote`, a judge's repeats share one vote between them."""
    real = len(codings.documents)
    document, judge, start, code = codings.document, codings.judge, codings.start, codings.code
    independent = ~codings.is_review()
    weight = independent / (repeat_counts(codings) if one_vote else 1.0)
    extra = 0 if work is None else len(work.review)
    known, reviewed = np.zeros((2, real + extra), dtype=np.bool_)
    parts = [(document, judge, weight, np.diff(start), code)]
    if work is not None:
        reviewed[document[work.review]] = reviewed[real:] = True
        for owner, coding in ((work.owner, work.coding), (np.arange(extra), work.review)):
            kept, rows = take_groups(start, coding)
            parts.append((real + owner, judge[coding], weight[coding], np.diff(kept), code[rows]))
    if truth is not None:
        known[:real] = truth.known
        told = np.flatnonzero(truth.known)
        kept, rows = take_groups(truth.start, told)
        nothing = np.zeros(len(told), dtype=np.int32)
        parts.append((told, nothing, 0.0 * nothing, np.diff(kept), truth.code[rows]))
    origin = np.empty(0, dtype=np.int8)
    if len(parts) > 1:
        document, judge, weight, sizes, code = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(document, kind="stable")
        start, rows = take_groups(offsets(sizes), order)
        origin = np.repeat(np.arange(len(parts), dtype=np.int8), [len(p[-1]) for p in parts])[rows]
        document, judge, weight = document[order].astype(np.int32), judge[order], weight[order]
        code = code[rows]
    codes = len(codings.codes if truth is None else truth.codes)
    counted = tally(document, start, code, documents=real + extra, codes=codes)
    cell = counted.cell
    true, upheld = np.zeros((2, len(counted.code)), dtype=np.bool_)
    offered = ~true
    if truth is not None:
        offered[cell[origin == len(parts) - 1]] = False
        true = ~offered
        offered[cell[origin == 0]] = True
    if work is not None:
        upheld[cell[origin == 2]] = True
    if not weight.all():
        voting = np.flatnonzero(weight)
        start, rows = take_groups(start, voting)
        document, judge, weight, cell = document[voting], judge[voting], weight[voting], cell[rows]
    return Ballots(
        *(real, len(codings.judges), codes),
        *(document, judge, weight, start, cell),
        *(counted.start, counted.document, counted.code),
        *(known, true, offered, reviewed, upheld),
    )


def repeat_counts(codings: CodingArrays) -> Floats:
    """By coding: how many of its kind, independent or review, the judge made of the document."""
    if not codings.repeat.any():
        return np.ones(len(codings.judge))
    start = run_starts(codings.document, codings.judge, codings.is_review())
    return np.diff(start).astype(np.float64)[owners(start)]
