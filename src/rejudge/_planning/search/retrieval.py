"""Running the same searches on a mode's file and on the truth."""

from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Floats, Ints, offsets, take_groups
from rejudge._data.codings import CodeTruth
from rejudge._planning.search.files import File
from rejudge._planning.search.kernels import count_outcomes, set_bits
from rejudge._planning.search.searches import Searches
from rejudge._runtime.tasks import run_tasks

CORRECT, MISSED, FALSE_DROPS = range(3)

_WORDS = 64
_BLOCK = 64 * _WORDS


@dataclass(frozen=True, eq=False)
class Retrieval:
    """The last axis is CORRECT, MISSED and FALSE_DROPS.

    by_search: documents found by one run of each search, each by its sampling weight.
    by_document: for each of the file's documents and each length, the sum over all runs.
    """

    by_search: Floats
    by_document: Floats


def retrieve(file: File, truth: CodeTruth, searches: Searches) -> Retrieval:
    """Count what the searches find and fail to find."""
    # Codes that no search names all go to one spare row of bits.
    row_of = np.full(len(truth.codes), len(searches.asked))
    row_of[searches.asked] = np.arange(len(searches.asked))
    place, weight, groups = file.place, file.weight(truth), len(searches.lengths)
    share = file.share * weight[place]

    def count(entries: Ints) -> tuple[Floats, Floats]:
        start, rows = take_groups(file.start, entries)
        true_start, true_rows = take_groups(truth.start, file.document[entries])
        words = -(-len(entries) // 64)
        padding = np.zeros(64 * words - len(entries), dtype=np.int64)
        sizes = np.concatenate([np.diff(start), padding, np.diff(true_start)])
        bits = np.zeros((len(searches.asked) + 1, 2 * words), dtype=np.uint64)
        set_bits(offsets(sizes), row_of[np.append(file.code[rows], truth.code[true_rows])], bits)
        value = np.zeros((np.diff(searches.node_start).max() + 2, 2 * words), dtype=np.uint64)
        value[1] = ~value[0]
        document = place[entries] - place[entries[0]]
        by_search = np.zeros((len(searches.times), 3))
        by_document = np.zeros((document[-1] + 1, groups, 3))
        count_outcomes(
            bits,
            document,
            share[entries],
            searches.code_start,
            searches.place,
            searches.node_start,
            searches.nodes,
            searches.times,
            searches.group,
            value,
            by_search,
            by_document,
        )
        return by_search, by_document

    blocks = np.split(np.arange(len(place)), range(_BLOCK, len(place), _BLOCK))
    counts = run_tasks(count, blocks, label="Searching", local=True)
    by_document = np.zeros((len(file.documents), groups, 3))
    for entries, (_, part) in zip(blocks, counts, strict=True):
        by_document[place[entries[0]] : place[entries[-1]] + 1] += part
    by_document /= weight[:, None, None]
    return Retrieval(np.sum([by_search for by_search, _ in counts], axis=0), by_document)
