"""Kemeny's order for every question.

Every best order follows each majority that lies on no circle of majorities. So only the *blocks*,
the strongly connected parts of the majority graph, need a search, and each needs its own.
"""

import time
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints, owners, run_starts
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.cells import rows_by_slot
from rejudge._rankings.distances import lists_of
from rejudge._rankings.kernels.votes import add_margins
from rejudge._rankings.models.fit import Fit
from rejudge._rankings.models.kemeny.kernels import join_paths
from rejudge._rankings.models.kemeny.search import (
    MOST_ENUMERATED,
    TOLERANCE,
    KemenySolution,
    solve_block,
)
from rejudge._rankings.models.registry import TUNING
from rejudge._runtime.batches import batches
from rejudge._runtime.errors import InputError, listed, quoted
from rejudge._runtime.tasks import run_tasks, thread_count
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import divide

MOST_ITEMS = 5_000

_NODES_PER_CALL = 512
_MOST_TASKS = 200
_LEAST_TURN = 0.5


@dataclass(eq=False)
class _Question:
    """`floor` is the distance that remains even if every majority is followed."""

    majority: Bools
    floor: float
    blocks: list[Ints]
    solutions: dict[int, KemenySolution] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _Batch:
    """Each block comes with the share of the time left that it may use."""

    blocks: list[tuple[Floats, float]]
    deadline: float


def fit_kemeny(rankings: RankingArrays, options: FitOptions[RankTruth]) -> Fit:
    """A score is the share of the other items that follow an item, with unsettled pairs as half."""
    _check_size(rankings)
    votes = _Votes(rankings)
    questions, hard = [], []
    for number in range(len(rankings.questions)):
        margin, floor = votes.margins(number)
        question = _Question(majority := margin > TOLERANCE, floor, _blocks(majority))
        for index, items in enumerate(question.blocks):
            block = margin if len(items) == len(margin) else margin[np.ix_(items, items)]
            if len(items) <= MOST_ENUMERATED:
                question.solutions[index] = solve_block(block, 0.0)
            else:
                hard.append((question, index, block))
        questions.append(question)
    hard.sort(key=lambda entry: len(entry[2]))
    time_limit = options.tuning.get("time_limit", TUNING["time_limit"])
    solutions = _solve_all([block for _, _, block in hard], time_limit)
    for (question, index, _), solution in zip(hard, solutions, strict=True):
        question.solutions[index] = solution
    scores, unsettled = zip(*map(_answer, questions), strict=True)
    table = _table(rankings.questions, questions, [bool(flags.any()) for flags in unsettled])
    return Fit(
        np.concatenate(scores),
        model="kemeny",
        tables={"kemeny": lambda: table},
        warnings=_warnings(table),
        diagnostics={"optimal": table["optimal"].all(), "gap": table["gap"].max()},
        unsettled=np.concatenate(unsettled),
    )


def _check_size(rankings: RankingArrays) -> None:
    items = np.diff(rankings.slot_start)
    if items.max() > MOST_ITEMS:
        name = quoted(rankings.questions[int(items.argmax())])
        raise InputError(
            f"kemeny takes at most {MOST_ITEMS:,} items in a question, and {name} has"
            f" {items.max():,}. Choose another method, such as borda."
        )


class _Votes:
    def __init__(self, rankings: RankingArrays) -> None:
        self._rankings = rankings
        self._rows, self._ranking_of = rows_by_slot(rankings), owners(rankings.start)
        slot, ranking = rankings.slot[self._rows], self._ranking_of[self._rows]
        self._runs = run_starts(slot, rankings.judge[ranking])
        self._steps = np.add.reduceat(2 * np.diff(rankings.start)[ranking], self._runs[:-1])
        self._first_run = np.searchsorted(slot[self._runs[:-1]], rankings.slot_start)

    def margins(self, question: int) -> tuple[Floats, float]:
        """The question's margins, and the distance of an order that could follow them all."""
        rankings = self._rankings
        first_slot, end = rankings.slot_start[question : question + 2]
        margin, voters = np.zeros((end - first_slot,) * 2), np.zeros(end - first_slot)
        first, last = self._first_run[question : question + 2]
        lists = lists_of(rankings)
        for part in batches(self._steps[first:last]):
            runs = self._runs[first + part.start : first + part.stop + 1]
            add_margins(self._rows, runs, self._ranking_of, *lists, first_slot, margin, voters)
        return margin, float(voters.sum() / 4 - margin.sum(where=margin > 0) / 2)


def _reachable(arcs: Bools) -> Bools:
    reach = np.packbits(arcs | np.eye(len(arcs), dtype=np.bool_), axis=1)
    for first in range(0, len(arcs), _NODES_PER_CALL):
        join_paths(reach, first, min(first + _NODES_PER_CALL, len(arcs)))
    return np.unpackbits(reach, axis=1, count=len(arcs)).view(np.bool_)


def _blocks(majority: Bools) -> list[Ints]:
    reach = _reachable(majority)
    root = (reach & reach.T).argmax(axis=1)
    return [np.flatnonzero(root == shared) for shared in np.flatnonzero(np.bincount(root) > 1)]


def _solve_all(blocks: list[Floats], time_limit: float) -> list[KemenySolution]:
    """Small blocks go first, and each may use its share of the time that is then left."""
    deadline = time.time() + time_limit
    shares = [(block, thread_count() / (len(blocks) - i)) for i, block in enumerate(blocks)]
    parts = batches(np.ones(len(blocks)), len(blocks) // _MOST_TASKS + 1)
    tasks = [_Batch(shares[part], deadline) for part in parts]
    solved = run_tasks(_solve_batch, tasks, label="Searching for the best orders")
    return [solution for batch in solved for solution in batch]


def _solve_batch(batch: _Batch) -> list[KemenySolution]:
    solutions = []
    for block, share in batch.blocks:
        now = time.time()
        turn = max(share * (batch.deadline - now), _LEAST_TURN)
        solutions.append(solve_block(block, min(now + turn, batch.deadline)))
    return solutions


def _answer(question: _Question) -> tuple[Floats, Bools]:
    arcs = question.majority
    unsettled = np.zeros(len(arcs), dtype=np.bool_)
    for index, solution in question.solutions.items():
        items = question.blocks[index]
        arcs[np.ix_(items, items)] = solution.level[:, None] <= solution.level
        unsettled[items] = solution.unsettled
    reach = _reachable(arcs)
    ahead = (reach.sum(axis=1) - reach.sum(axis=0)) / max(len(arcs) - 1, 1)
    return (1 + ahead) / 2, unsettled | ((reach == reach.T).sum(axis=1) > 1)


def _table(names: pl.Series, questions: list[_Question], several: list[bool]) -> pl.DataFrame:
    found = [list(question.solutions.values()) for question in questions]
    floor = np.array([question.floor for question in questions])
    distance = (floor + [sum(block.cost for block in blocks) for blocks in found]).round(9)
    bound = floor + [sum(block.bound for block in blocks) for blocks in found]
    optimal = distance - bound <= 10 * TOLERANCE
    bound = np.where(optimal, distance, bound)
    unique = [
        False if tied and proved else (all(block.complete for block in blocks) or None)
        for tied, proved, blocks in zip(several, optimal, found, strict=True)
    ]
    table = pl.DataFrame(
        {
            "question": names,
            "distance": distance,
            "bound": bound,
            "gap": np.nan_to_num(divide(distance - bound, distance)),
            "optimal": optimal,
            "unique": pl.Series(unique, dtype=pl.Boolean),
        }
    )
    stopped = pl.when(pl.col("unique").is_null()).then(pl.lit("the search stopped early"))
    return table.with_columns(note=stopped)


def _warnings(table: pl.DataFrame) -> tuple[str, ...]:
    def among(rows: pl.Expr) -> str:
        names = table.filter(rows)["question"]
        return listed(names, len(names), most=3)

    warnings = []
    if names := among(~pl.col("optimal")):
        warnings.append(
            f"kemeny reached its time limit, or its limit of size, before proving the best order of"
            f" {names}. The order given is the best found, with a gap of at most"
            f" {table['gap'].to_numpy().max():.2%} to the least possible distance. A longer"
            " --time-limit may narrow it."
        )
    if names := among(pl.col("optimal") & pl.col("unique").is_null()):
        warnings.append(
            f"kemeny found a best order of {names}, but reached its time limit before it could"
            " tell whether others are as good. Raise --time-limit."
        )
    if names := among(~pl.col("unique")):
        warnings.append(
            f"Several orders are equally good for {names}. Items share a rank where nothing"
            " favours either, and the consensus table marks every item that those orders move."
        )
    return tuple(warnings)
