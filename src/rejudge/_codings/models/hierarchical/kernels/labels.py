"""The expectation step for a block of documents with single labels.

Each kernel reads the block and the judges' parameters, writes the cells' probabilities, and adds
up the judges' expected counts. Unsigned indices spare the test for a negative one.
"""

from typing import NamedTuple

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.compile import kernel


class Block(NamedTuple):
    """Some documents, with their votes and cells numbered from 0."""

    start: Ints  # by document: where its votes begin
    judge: Ints  # by vote
    cell: Ints
    weight: Floats  # in the document's posterior
    looks: Floats  # in the judge's counts
    cell_start: Ints  # by document
    label: Ints  # by cell
    evidence: Floats  # by cell: added to its log-odds


@kernel
def expect_one_coin(
    block: Block, log_ratio: Floats, labels: int, probability: Floats, right: Floats
) -> None:
    """A vote adds its judge's `log_ratio` to its label. `right` is by judge."""
    for document in range(len(block.start) - 1):
        begin, end = np.uint64(block.start[document]), np.uint64(block.start[document + 1])
        first = np.uint64(block.cell_start[document])
        last = np.uint64(block.cell_start[document + 1])
        for cell in range(first, last):
            probability[cell] = block.evidence[cell]
        for vote in range(begin, end):
            added = block.weight[vote] * log_ratio[np.uint32(block.judge[vote])]
            probability[np.uint32(block.cell[vote])] += added
        top = 0.0
        for cell in range(first, last):
            top = max(top, probability[cell])
        total = (labels - np.int64(last - first)) * np.exp(-top)
        for cell in range(first, last):
            probability[cell] = np.exp(probability[cell] - top)
            total += probability[cell]
        for cell in range(first, last):
            probability[cell] /= total
        for vote in range(begin, end):
            chance = probability[np.uint32(block.cell[vote])]
            right[np.uint32(block.judge[vote])] += block.looks[vote] * chance


@kernel
def expect_confusions(
    block: Block, log_rates: Floats, log_prevalence: Floats, probability: Floats, counts: Floats
) -> None:
    """`log_rates` and `counts` are by judge, label given and true label."""
    labels, score = np.uint64(len(log_prevalence)), np.empty(len(log_prevalence))
    for document in range(len(block.start) - 1):
        begin, end = np.uint64(block.start[document]), np.uint64(block.start[document + 1])
        first = np.uint64(block.cell_start[document])
        last = np.uint64(block.cell_start[document + 1])
        for truth in range(labels):
            score[truth] = log_prevalence[truth]
        for cell in range(first, last):
            score[np.uint32(block.label[cell])] += block.evidence[cell]
        for vote in range(begin, end):
            judge, weight = np.uint32(block.judge[vote]), block.weight[vote]
            label = np.uint32(block.label[np.uint32(block.cell[vote])])
            for truth in range(labels):
                score[truth] += weight * log_rates[judge, label, truth]
        top, total = score[0], 0.0
        for truth in range(labels):
            top = max(top, score[truth])
        for truth in range(labels):
            score[truth] = np.exp(score[truth] - top)
            total += score[truth]
        for cell in range(first, last):
            probability[cell] = score[np.uint32(block.label[cell])] / total
        for vote in range(begin, end):
            judge, looks = np.uint32(block.judge[vote]), block.looks[vote] / total
            label = np.uint32(block.label[np.uint32(block.cell[vote])])
            for truth in range(labels):
                counts[judge, label, truth] += looks * score[truth]
