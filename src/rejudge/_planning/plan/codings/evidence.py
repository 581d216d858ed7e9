"""A pilot of codings beside a truth, reduced to a few sums for each unit of documents."""

from dataclasses import dataclass

import numpy as np

from rejudge._codings.intervals import divide, totals
from rejudge._codings.modes import Mode
from rejudge._codings.tally import Panel, is_true
from rejudge._data.arrays import Bools, Floats, Ints, owners
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._planning.plan.codings.people import JudgeSpread, judge_spread
from rejudge._planning.plan.codings.votes import count_patterns

# The kinds of cell: true and other codes, then the same weighted by how often they are asked for.
TRUE, FALSE, ASKED_TRUE, ASKED_FALSE = range(4)


@dataclass(frozen=True, eq=False)
class Cells:
    """Every code of a document that is true or that someone chose."""

    document: Ints
    code: Ints
    votes: Ints
    true: Bools

    @classmethod
    def of(cls, panel: Panel, truth: CodeTruth) -> "Cells":
        """The cells of the documents that the panel coded."""
        tally, width = panel.tally, np.int64(len(truth.codes))
        document = owners(truth.start)
        unseen = ~np.isin(document * width + truth.code, tally.document * width + tally.code)
        unseen &= tally.judges[document] > 0
        count = int(unseen.sum())
        return cls(
            np.append(tally.document, document[unseen]),
            np.append(tally.code, truth.code[unseen]),
            np.append(tally.votes, np.zeros(count, dtype=np.int32)),
            np.append(is_true(truth, tally.document, tally.code), np.ones(count, dtype=np.bool_)),
        )


@dataclass(frozen=True, eq=False)
class Pool:
    """The work of one kind of person: the first judges, or the reviewers of one mode.

    patterns: by unit of documents, kind of cell and pattern.
    cell_weight: by kind, the weight of a typical cell.
    covered: by unit, the documents that the pool coded.
    spread: of the people's hit rates and of their false rates.
    """

    patterns: Floats
    cell_weight: Floats
    covered: Floats
    most_judges: int
    spread: tuple[JudgeSpread, JudgeSpread]


def panel_for(codings: CodingArrays, mode: Mode) -> Panel:
    """The codings that a mode's result is made from."""
    if mode.reviewed:
        return Panel(codings.take(np.diff(codings.review_start) == mode.judges))
    return Panel(codings.take(codings.is_first()))


def pool(panel: Panel, truth: CodeTruth, asked: Ints | None, unit: Ints) -> Pool:
    """Without `asked` codes, a search is for one code, drawn from another document's true ones."""
    cells, judges = Cells.of(panel, truth), panel.tally.judges
    documents, covered, units = len(judges), judges > 0, int(unit.max()) + 1
    if asked is None:
        others = len(truth.code) - np.diff(truth.start)
        frequency = np.bincount(truth.code, minlength=len(truth.codes))
        interest = np.nan_to_num(divide(frequency[cells.code] - cells.true, others[cells.document]))
        in_all = (others > 0).astype(np.float64)
    else:
        interest = np.isin(cells.code, asked).astype(np.float64)
        in_all = np.full(documents, float(len(asked)))
    every = np.ones(len(cells.code)), np.full(documents, float(len(truth.codes)))
    kinds, typical = [], []
    for weight, whole in (every, (interest, in_all)):
        true, false = (
            count_patterns(
                unit[cells.document[kept]],
                cells.votes[kept],
                judges[cells.document[kept]],
                weight[kept],
                units,
            )
            for kept in (cells.true, ~cells.true)
        )
        rest = np.maximum(whole - totals(weight, cells.document, documents), 0.0)[covered]
        unchosen = np.zeros(len(rest), dtype=np.int64)
        false += count_patterns(unit[covered], unchosen, judges[covered], rest, units)
        kinds += [true, false]
        typical += [float(np.nan_to_num(divide((weight**2).sum(), weight.sum())))] * 2
    return Pool(
        np.stack(kinds, axis=1),
        np.array(typical),
        totals(covered, unit, units),
        int(judges.max()),
        _spreads(panel, truth, cells),
    )


def _spreads(panel: Panel, truth: CodeTruth, cells: Cells) -> tuple[JudgeSpread, JudgeSpread]:
    document, judge = panel.codings.document, panel.codings.judge
    hits = panel.by_coding(cells.true)
    true = np.diff(truth.start)[document].astype(np.float64)
    return (
        judge_spread(hits, true, document, judge),
        judge_spread(panel.sizes - hits, len(truth.codes) - true, document, judge),
    )
