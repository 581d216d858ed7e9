"""The best order of a block: items whose majorities run in circles.

An order is a vector over the pairs i < j, true where i comes before j. Its cost is the sum of the
margins that it goes against.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import cache, partial
from itertools import permutations
from threading import Thread
from typing import Any, Protocol

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._rankings.models.kemeny.kernels import find_cycles, reinsert_items
from rejudge._runtime.tasks import checkpoint

# Costs closer than this are equal; it is also about what HiGHS lets a constraint slip.
TOLERANCE = 1e-6
_CYCLES_PER_PAIR = 4
_CYCLES_PER_ROUND = 5_000
_POLL_SECONDS = 0.2

MOST_ENUMERATED = 7
# Past this size HiGHS would not finish even its first rounds, and would need much memory.
_MOST_PROGRAMMED = 600


class OutOfTimeError(Exception):
    """The time limit came before the proof."""


class Search(Protocol):
    """`bound` is a cost that no order can undercut."""

    bound: float

    def best(self, known: Bools) -> Bools:
        """An order of least cost, given a good one."""

    def best_for(self, reward: Floats) -> Bools:
        """Among the orders of least cost, the one with most reward. Follows `best`."""


def cost(margin: Floats, order: Bools) -> float:
    """The margins, by pair, that the order goes against."""
    return float(np.maximum(margin, 0).sum() - margin[order].sum())


class Enumeration:
    """Every order is tried, which for a few items is quicker than setting up a solver."""

    def __init__(self, margin: Floats, items: int) -> None:
        orders = _all_orders(items)
        costs = np.maximum(margin, 0).sum() - orders @ margin
        self.bound = float(costs.min())
        self._optima = orders[costs <= self.bound + TOLERANCE]

    def best(self, known: Bools) -> Bools:
        return np.asarray(self._optima[0] > 0)

    def best_for(self, reward: Floats) -> Bools:
        return np.asarray(self._optima[np.argmax(self._optima @ reward)] > 0)


class Programme:
    """An integer programme for HiGHS. A triple's constraint joins it only once it is broken."""

    def __init__(self, margin: Floats, items: int, deadline: float) -> None:
        self.bound = 0.0
        self._margin = margin
        self._items = items
        self._deadline = deadline
        self._triples: Ints = np.empty((0, 3), dtype=np.int64)
        self._pairs = np.triu_indices(items, 1)
        self._most = float(np.maximum(margin, 0).sum())

    def best(self, known: Bools) -> Bools:
        return self._solve(self._margin, known)

    def best_for(self, reward: Floats) -> Bools:
        return self._solve(reward, None)

    def _solve(self, reward: Floats, known: Bools | None) -> Bools:
        """Relax, add the broken triples, and ask for whole numbers only when none is left."""
        whole = False
        while True:
            before = self._run(reward, whole=whole, optimal_only=known is None)
            if known is not None and self.bound >= cost(self._margin, known) - TOLERANCE:
                return known
            if self._add_cycles(before):
                continue
            if whole or np.abs(before - before.round()).max() < 10 * TOLERANCE:
                return before > 0.5
            whole = True

    def _run(self, reward: Floats, *, whole: bool, optimal_only: bool) -> Floats:
        from scipy.optimize import milp
        from scipy.sparse import csr_array

        count = len(self._triples)
        signs = np.tile([1.0, 1.0, -1.0], count)
        rows = (signs, self._triples.ravel(), np.arange(0, 3 * count + 1, 3))
        constraints = [(csr_array(rows, shape=(count, len(reward))), 0.0, 1.0)]
        if optimal_only:
            least = self._most - self.bound - TOLERANCE
            constraints.append((csr_array(self._margin[None, :]), least, np.inf))
        left = self._deadline - time.time()
        if left <= 0:
            raise OutOfTimeError
        found = _interruptible(
            partial(milp, -reward, integrality=whole, bounds=(0, 1), constraints=constraints),
            {"time_limit": left, "mip_rel_gap": 0.0},
        )
        proved = found.fun if found.success else found.mip_dual_bound
        if proved is not None and not optimal_only:
            self.bound = max(self.bound, self._most + proved)
        if not found.success:
            raise OutOfTimeError
        return np.asarray(found.x, dtype=np.float64)

    def _add_cycles(self, before: Floats) -> bool:
        matrix = np.zeros((self._items, self._items))
        matrix[self._pairs] = before
        found = np.empty((_CYCLES_PER_ROUND, 3), dtype=np.int64)
        found = found[: find_cycles(matrix, 100 * TOLERANCE, _CYCLES_PER_PAIR, found)]
        one, other = found[:, [0, 1, 0]], found[:, [1, 2, 2]]
        pair = one * (2 * self._items - one - 3) // 2 + other - 1
        self._triples = np.concatenate([self._triples, pair])
        return len(found) > 0


def _interruptible(solve: Callable[..., Any], options: dict[str, float]) -> Any:
    """HiGHS cannot be stopped, so it gets a thread of its own that Ctrl-C can leave behind."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(solve(options=options))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    checkpoint()
    while not wait([outcome], _POLL_SECONDS).done:
        checkpoint()
    return outcome.result()


@cache
def _all_orders(items: int) -> Floats:
    place = np.array(list(permutations(range(items))))
    first, second = np.triu_indices(items, 1)
    return np.asarray(place[:, first] < place[:, second], dtype=np.float64)


@dataclass(frozen=True, eq=False)
class KemenySolution:
    """Lower `level`s come first; equal ones tie, and some order of the ties has this `cost`.

    `unsettled` marks the items that equally good orders move; `complete` says that it has all.
    """

    level: Floats
    cost: float
    bound: float
    unsettled: Bools
    complete: bool = False


def solve_block(margin: Floats, deadline: float) -> KemenySolution:
    """`margin[i, j]` is the judges for i before j less those against; `deadline`, a time of day."""
    items = len(margin)
    place = _good_places(margin, deadline)
    if items > _MOST_PROGRAMMED:
        against = sum(margin[i, place < place[i]].clip(min=0).sum() for i in range(items))
        return KemenySolution(
            place.astype(np.float64), float(against), 0.0, np.zeros(items, np.bool_)
        )
    first, second = np.triu_indices(items, 1)
    by_pair, order = margin[first, second], place[first] < place[second]
    search: Search
    if items <= MOST_ENUMERATED:
        search = Enumeration(by_pair, items)
    else:
        search = Programme(by_pair, items, deadline)
    settled = np.ones(len(order), dtype=np.bool_)
    complete = False
    try:
        order = search.best(order)
        search.bound = cost(by_pair, order)
        while (moved := settled & (search.best_for(-_signs(order, settled)) != order)).any():
            settled &= ~moved
        complete = True
        behind = _behind(_signs(order, settled), first, second)
        if not settled.all():
            order = search.best_for(np.sign(behind[second] - behind[first]))
    except OutOfTimeError:
        behind = _behind(_signs(order, settled), first, second)
    unsettled = np.isin(np.arange(items), [first[~settled], second[~settled]])
    level = _pooled(behind, np.argsort(_behind(2.0 * order - 1, first, second)))
    return KemenySolution(level, cost(by_pair, order), search.bound, unsettled, complete)


def _good_places(margin: Floats, deadline: float) -> Ints:
    """Each item's place in an order that no move of one item improves, if time allows."""
    order = np.argsort(-margin.sum(axis=1), kind="stable")
    while reinsert_items(margin, order, TOLERANCE) and time.time() < deadline:
        checkpoint()
    return np.argsort(order)


def _signs(order: Bools, settled: Bools) -> Floats:
    """By pair: 1 or -1 for its order, and 0 where that is not settled."""
    return np.where(settled, 2.0 * order - 1, 0.0)


def _behind(verdict: Floats, first: Ints, second: Ints) -> Floats:
    """By item: the items before it less those after it."""
    items = int(second[-1]) + 1
    return np.asarray(np.bincount(second, verdict, items) - np.bincount(first, verdict, items))


def _pooled(behind: Floats, order: Ints) -> Floats:
    """Tie the items whose standing over all best orders contradicts this one of them."""
    ordered = behind[order]
    apart = np.maximum.accumulate(ordered)[:-1] < np.minimum.accumulate(ordered[::-1])[::-1][1:]
    level = np.empty(len(order))
    level[order] = np.append(0, np.cumsum(apart))
    return level
