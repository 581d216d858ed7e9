"""What the models are fitted to: weighted independent codings, and the cells that they weigh."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rejudge._codings.models.hierarchical.reviewed import ReviewedWork
from rejudge._codings.tally import tally
from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, run_starts, take_groups
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.sums import totals


@dataclass(frozen=True, eq=False)
class Ballots:
    """A *cell* is a document and a code that a judge, a reviewer or the truth gave it.

    After the `real` documents comes one for each review, with only the work that it reviewed. The
    models say what they believe of those, and learn nothing from them.
    """

    real: int
    judges: int
    codes: int
    repeated: bool  # some judge coded a document again
    shared_votes: bool  # some judge's repeats are weighed together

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
    offered: Bools  # by cell: whether a judge or reviewer gave it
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

    def votes(self) -> Floats:
        """By cell: the weight of the codings that chose it."""
        return totals(np.repeat(self.weight, np.diff(self.start)), self.cell, len(self.cell_code))

    def shares(self) -> Floats:
        """By cell: the share of its document's weight that chose it."""
        return self.votes() / np.maximum(self.voters, 1)[self.cell_document]


class _Codings(NamedTuple):
    document: Ints
    judge: Ints
    weight: Floats
    start: Ints
    code: Ints

    def take(self, index: Ints) -> "_Codings":
        start, rows = take_groups(self.start, index)
        chosen = self.document[index], self.judge[index], self.weight[index]
        return _Codings(*chosen, start, self.code[rows])


_GIVEN, _SEEN, _UPHELD, _TRUE = range(4)


def cast_ballots(
    codings: CodingArrays, truth: CodeTruth | None, work: ReviewedWork | None, *, one_vote: bool
) -> Ballots:
    """With `one_vote`, a judge's repeats share one vote between them."""
    real, extra = len(codings.documents), 0 if work is None else len(work.review)
    weight = ~codings.is_review() / (repeat_counts(codings) if one_vote else 1.0)
    given = _Codings(codings.document, codings.judge, weight, codings.start, codings.code)
    known, reviewed = np.zeros((2, real + extra), dtype=np.bool_)
    parts = {_GIVEN: given}
    if work is not None:
        reviewed[codings.document[work.review]] = reviewed[real:] = True
        parts[_SEEN] = given.take(work.coding)._replace(document=real + work.owner)
        parts[_UPHELD] = given.take(work.review)._replace(document=real + np.arange(extra))
    if truth is not None:
        known[:real], nobody = truth.known, np.zeros(real, dtype=np.int32)
        everything = _Codings(np.arange(real), nobody, np.zeros(real), truth.start, truth.code)
        parts[_TRUE] = everything.take(np.flatnonzero(truth.known))
    cast, origin = _together(parts)
    codes = len(codings.codes if truth is None else truth.codes)
    cells = tally(cast.document, cast.start, cast.code, documents=real + extra, codes=codes)
    holds = np.zeros((4, len(cells.code)), dtype=np.bool_)
    holds[origin, cells.cell] = True
    cast = cast._replace(code=cells.cell)
    if not cast.weight.all():
        cast = cast.take(np.flatnonzero(cast.weight))
    repeated = bool(codings.repeat.any())
    return Ballots(
        real=real,
        judges=len(codings.judges),
        codes=codes,
        repeated=repeated,
        shared_votes=one_vote and repeated,
        document=cast.document,
        judge=cast.judge,
        weight=cast.weight,
        start=cast.start,
        cell=cast.code,
        cell_start=cells.start,
        cell_document=cells.document,
        cell_code=cells.code,
        known=known,
        true=holds[_TRUE],
        offered=holds[_GIVEN],
        reviewed=reviewed,
        upheld=holds[_UPHELD],
    )


def _together(parts: dict[int, _Codings]) -> tuple[_Codings, Ints | int]:
    """All the codings in order of document, and the part that each row came from."""
    if len(parts) == 1:
        return parts[_GIVEN], _GIVEN
    document, judge, weight, sizes, code = (
        np.concatenate(column)
        for column in zip(
            *(p._replace(start=np.diff(p.start)) for p in parts.values()), strict=True
        )
    )
    order = np.argsort(document, kind="stable")
    origin = np.repeat(np.array(list(parts), np.int8), [len(p.document) for p in parts.values()])
    joined = _Codings(document.astype(np.int32), judge, weight, offsets(sizes), code).take(order)
    return joined, np.repeat(origin[order], sizes[order])


def repeat_counts(codings: CodingArrays) -> Floats:
    """By coding: how many of its kind, independent or review, the judge made of the document."""
    if not codings.repeat.any():
        return np.ones(len(codings.judge))
    start = run_starts(codings.document, codings.judge, codings.is_review())
    return np.diff(start).astype(np.float64)[owners(start)]
