"""What searches should find under a model of coding errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Floats, Ints, offsets, owners, take_groups
from rejudge._data.chances import inverse_chances
from rejudge._data.codings import CodeTruth
from rejudge._planning.search.kernels import expect_outcomes, find_patterns
from rejudge._planning.search.searches import Searches
from rejudge._runtime.tasks import checkpoint, run_tasks

_SEARCHES_PER_TASK = 64
# Weights are counted in whole parts, so that an empty pattern comes to exactly 0.
_PARTS = 2**24


@dataclass(frozen=True, eq=False)
class ErrorModel:
    """A file's entry is in one of a few states, and within a state errors are independent.

    hit: by code and state; false: by code; mass: each state's probability.
    exclusive: an entry holds at most one code, so that choices exclude each other instead.
    """

    hit: Floats
    false: Floats
    mass: Floats
    exclusive: bool = False


def expect(
    models: Sequence[ErrorModel], truth: CodeTruth, documents: Ints, searches: Searches
) -> Floats:
    """By model and search: correct retrievals, and false drops under a model with one state.

    The models' codes are those in `searches.asked`.
    """
    start, rows = take_groups(truth.start, documents)
    true = truth.code[rows]
    count = np.round(_PARTS * inverse_chances(truth.sampled, documents)).astype(np.int64)
    named = np.isin(true, searches.asked)
    place = np.searchsorted(searches.asked, true[named])
    holders = np.bincount(place, minlength=len(searches.asked))
    holder_start = offsets(holders)
    holder = owners(start)[named][np.argsort(place, kind="stable")].astype(np.int64)

    def expect_some(first: int) -> Floats:
        some = slice(first, first + _SEARCHES_PER_TASK + 1)
        code_start, node_start = searches.code_start[some], searches.node_start[some]
        room = len(code_start) + holders[searches.place[code_start[0] : code_start[-1]]].sum()
        patterns = np.zeros((room, 4), dtype=np.int64)
        pattern_start = np.zeros(len(code_start), dtype=np.int64)
        pattern_of = np.zeros(len(documents), dtype=np.int64)
        find_patterns(
            holder_start,
            holder,
            code_start,
            searches.place,
            count,
            pattern_of,
            pattern_start,
            patterns,
        )
        has = np.zeros(np.diff(code_start).max(), dtype=np.int64)
        value = np.zeros((np.diff(node_start).max() + 2, 2))
        value[1] = 1.0
        expected = np.zeros((len(models), len(code_start) - 1, 2))
        for model, sums in zip(models, expected, strict=True):
            checkpoint()
            expect_outcomes(
                pattern_start,
                patterns,
                code_start,
                searches.place,
                node_start,
                searches.nodes,
                model.hit,
                model.false,
                model.mass,
                model.exclusive,
                has,
                value,
                sums,
            )
        return expected / _PARTS

    firsts = range(0, len(searches.times), _SEARCHES_PER_TASK)
    return np.concatenate(run_tasks(expect_some, firsts, label="Forecasting", local=True), axis=1)
