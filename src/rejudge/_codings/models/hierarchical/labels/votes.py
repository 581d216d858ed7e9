"""Single labels as votes, numbered among the labels that occur."""

import numpy as np

from rejudge._codings.models.hierarchical.ballots import Ballots
from rejudge._data.arrays import offsets
from rejudge._stats.sums import totals


class LabelVotes:
    """A judge who repeats a label has one vote for it, with the sum of the weights.

    codes: by label, its code. cell_label: by cell.
    start: by document, where its votes begin. judge, cell, label, weight: by vote.
    told: by document, whether the fit is told its one true label.
    """

    def __init__(self, ballots: Ballots) -> None:
        self.ballots = ballots
        used = np.bincount(ballots.cell_code, minlength=ballots.codes) > 0
        self.codes = np.flatnonzero(used).astype(np.int32)
        self.cell_label = (np.cumsum(used, dtype=np.int32) - 1)[ballots.cell_code]
        judge, cell, weight, document = (
            ballots.judge,
            ballots.cell,
            ballots.weight,
            ballots.document,
        )
        if ballots.shared_votes:
            pairs, pair = np.unique(cell * np.int64(ballots.judges) + judge, return_inverse=True)
            cell, judge = np.divmod(pairs, ballots.judges)
            weight, document = (
                totals(weight, pair, len(pairs)).round(12),
                ballots.cell_document[cell],
            )
        self.judge, self.cell = np.require(judge, np.int32, ["C", "W"]), cell
        self.weight, self.label = weight, self.cell_label[cell]
        self.start = offsets(np.bincount(document, minlength=ballots.documents))
        self.real = int(self.start[ballots.real])
        true = np.bincount(ballots.cell_document[ballots.true], minlength=ballots.documents)
        self.told = true == 1
        self.workload = totals(weight[: self.real], judge[: self.real], ballots.judges)
