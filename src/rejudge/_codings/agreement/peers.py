"""Each judge against the other judges of the same documents: all together, and one by one."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rejudge._codings.kernels.overlaps import count_meetings, gather_pairs, sum_cohen
from rejudge._codings.tally import Panel, as_int32, buckets
from rejudge._data.arrays import Bools, Floats, Ints, offsets
from rejudge._data.codings import CodingArrays
from rejudge._runtime.batches import batches
from rejudge._runtime.tasks import checkpoint, run_tasks
from rejudge._stats.estimate import Estimate
from rejudge._stats.ratios import (
    against_chance,
    complement,
    proportion,
    ratio,
    ratio_of_sums,
)
from rejudge._stats.sums import totals

# A *meeting* is two judges on one document. These bound the table's rows, and the time it takes.
_MOST_JUDGES = 16_000
_MOST_PAIRS = 500_000
_MOST_MEETINGS = 300_000_000
_MEETINGS_PER_TASK = 20_000_000


@dataclass(frozen=True, eq=False)
class JudgePairs:
    """By pair of judges who share a document, the first of them earlier by name."""

    judge: Ints
    other: Ints
    documents: Ints
    measures: dict[str, Estimate]


def with_peers(panel: Panel, labels: Panel) -> dict[str, Estimate]:
    """By judge: agreement with another judge of the same document, drawn at random."""
    codings, tally = panel.codings, panel.tally
    peers = tally.judges[codings.document] - 1.0
    both = panel.by_coding(tally.votes - 1) / peers
    chosen = totals(panel.sizes, codings.document)[codings.document]
    either = panel.sizes + (chosen - panel.sizes) / peers - both
    same = (labels.tally.votes[labels.tally.cell] - 1) / peers
    sums: dict[str, tuple[Floats, Floats | Ints]] = {
        "peer_consistency": (both, either),
        "peer_raw": (same, np.ones(len(same))),
    }
    return {
        name: proportion(ratio(part, whole, codings.judge, len(codings.judges)))
        for name, (part, whole) in sums.items()
    }


def comparable_judges(codings: CodingArrays) -> Bools:
    """Every judge, or as many of the busiest as the limits allow."""
    load = np.bincount(codings.judge, minlength=len(codings.judges))
    place = np.argsort(np.argsort(-load, kind="stable"))
    count = min(int(np.count_nonzero(load)), _MOST_JUDGES)
    while True:
        judges = np.bincount(codings.document[place[codings.judge] < count])
        meetings = int((judges * (judges - 1) // 2).sum())
        if meetings <= _MOST_MEETINGS and min(meetings, count * (count - 1) // 2) <= _MOST_PAIRS:
            chosen: Bools = place < count
            return chosen
        count //= 2


def judge_pairs(panel: Panel, labels: Panel) -> JudgePairs:
    """Raw agreement and Cohen's kappa on whole sets, and consistency, on the documents shared."""
    keep = comparable_judges(panel.codings)[panel.codings.judge]
    codings = panel.codings if keep.all() else panel.codings.take(keep)
    start, order = buckets(codings.judge, len(codings.judges))
    stop = offsets(np.bincount(codings.document))[codings.document[order] + 1]
    meetings = totals(stop - order - 1, codings.judge[order], len(codings.judges))
    label = as_int32(labels.codings.code[keep])
    compare = partial(_compare, codings, label, len(labels.codings.codes), start, order, stop)
    tasks = batches(meetings, _MEETINGS_PER_TASK)
    rows = np.concatenate(run_tasks(compare, tasks, label="Comparing judges", local=True)).T
    documents, (differ, chance, product, chance_squared, commonest) = rows[2], rows[8:]
    raw = ratio_of_sums(differ, documents, differ, differ, documents)
    kappa = ratio_of_sums(differ, chance, differ, product, chance_squared)
    most = documents * np.minimum(1, 2 * (1 - commonest))
    measures = {
        "consistency": proportion(ratio_of_sums(*rows[3:8])),
        "raw": complement(proportion(raw)),
        "kappa": complement(against_chance(kappa, most=most, event=1.0)),
    }
    judge, other, shared = rows[:3].astype(np.int64)
    return JudgePairs(judge, other, shared, measures)


def _compare(
    codings: CodingArrays,
    label: Ints,
    labels: int,
    start: Ints,
    order: Ints,
    stop: Ints,
    judges: slice,
) -> Floats:
    """For a range of judges, a row for each pair: who, their documents, and the kernels' sums."""
    judge, code = as_int32(codings.judge), as_int32(codings.code)
    count = len(codings.judges)
    held_by, uses = np.full(len(codings.codes), -1), np.zeros((labels, 2), dtype=np.int64)
    meetings, free = np.zeros(count, dtype=np.int64), np.zeros(count, dtype=np.int64)
    overlap = np.zeros((count, 5))
    rows = [np.empty((0, 13))]
    for one in judges.start + np.flatnonzero(np.diff(start)[judges]):
        checkpoint()
        own = slice(start[one], start[one + 1])
        count_meetings(order[own], stop[own], judge, meetings)
        others = np.flatnonzero(meetings > 0)
        bucket_start = offsets(meetings[others])
        free[others] = bucket_start[:-1]
        met = np.empty((bucket_start[-1], 2), dtype=np.int32)
        gather_pairs(
            order[own], stop[own], judge, label, codings.start, code, held_by, free, met, overlap
        )
        cohen = np.zeros((len(others), 5))
        sum_cohen(bucket_start, met, uses, cohen)
        who = [np.full(len(others), one), others, meetings[others]]
        rows.append(np.column_stack([*who, overlap[others], cohen]))
        meetings[others] = overlap[others] = 0
    return np.concatenate(rows)
