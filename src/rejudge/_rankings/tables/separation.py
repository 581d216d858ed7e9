"""What comparative judgement and best-worst scaling report, whichever method gives the order."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._data.rankings import RankingArrays
from rejudge._stats.optimise import newton
from rejudge._stats.sums import divide, totals

# Each item also wins and loses this much against an average one, so that an item that always won
# has a finite place. It is the amount by which sirt's `btm` draws in extreme scores.
_PRIOR_WINS = 0.3


class Separation:
    """Rasch statistics of pairs, from a Bradley-Terry fit in which a tie is half a win.

    With places `t` and `p = expit(t[a] - t[b])`, an item's error variance is 1 / sum(p (1 - p))
    over its pairs. Each method gives no columns unless all rankings are pairs, among three or
    more items.
    """

    def __init__(self, rankings: RankingArrays) -> None:
        self._rankings = rankings
        self._applies = bool(
            (np.diff(rankings.start) == 2).all() and np.diff(rankings.slot_start).max() > 2
        )

    def questions(self) -> dict[str, Floats]:
        """Scale separation reliability: the share of the places' variance that is not error."""
        if not self._applies:
            return {}
        places, chance = self._fit
        question, items = owners(self._rankings.slot_start), np.diff(self._rankings.slot_start)
        error = totals(1 / self._by_slot(chance * (1 - chance), 1), question, len(items)) / items
        centred = places - (totals(places, question, len(items)) / items)[question]
        observed = divide(totals(centred**2, question, len(items)), items - 1)
        reliability = np.maximum(1 - error / np.maximum(observed, error), 0)
        return {"separation_reliability": np.where(items > 2, reliability, np.nan)}

    def judges(self) -> dict[str, Floats]:
        """Infit: a judge's squared residuals over their expected sum. Above 1 is erratic."""
        if not self._applies:
            return {}
        chance, judge, judges = self._fit[1], self._rankings.judge, len(self._rankings.judges)
        squares = totals((self._won - chance) ** 2, judge, judges)
        return {"infit": divide(squares, totals(chance * (1 - chance), judge, judges))}

    @cached_property
    def _won(self) -> Floats:
        return np.where(self._rankings.rank[1::2] > 1, 1.0, 0.5)

    @cached_property
    def _fit(self) -> tuple[Floats, Floats]:
        """Each slot's place, and by pair the chance that its first item wins."""
        from scipy.sparse import coo_array, diags_array
        from scipy.sparse.linalg import cg

        first, second = self._rankings.slot[::2], self._rankings.slot[1::2]
        slots = len(self._rankings.slot_item)

        def derivatives(places: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
            chance, prior = expit(places[first] - places[second]), expit(places)
            weight = chance * (1 - chance)
            diagonal = self._by_slot(weight, 1) + 2 * _PRIOR_WINS * prior * (1 - prior)
            links = coo_array((weight, (first, second)), (slots, slots)).tocsr()
            information = diags_array(diagonal) - links - links.T
            gradient = self._by_slot(self._won - chance, -1) + _PRIOR_WINS * (1 - 2 * prior)
            return gradient, lambda x: cg(information, x, rtol=1e-8, M=diags_array(1 / diagonal))[0]

        places = newton(derivatives, np.zeros(slots), tolerance=1e-6, longest_step=2)[0]
        return places, expit(places[first] - places[second])

    def _by_slot(self, values: Floats, sign: int) -> Floats:
        """Sums over each slot's pairs, with `sign` for those in which it stands second."""
        slot, slots = self._rankings.slot, len(self._rankings.slot_item)
        return totals(values, slot[::2], slots) + sign * totals(values, slot[1::2], slots)


def best_worst_scores(rankings: RankingArrays) -> dict[str, NDArray[Any]]:
    """By slot: (times best - times worst) / times shown. No columns unless that is the design."""
    sizes: Ints = np.diff(rankings.start)
    size = sizes[owners(rankings.start)]
    is_best, is_worst = rankings.rank == 1, rankings.rank == size
    is_design = (is_best | is_worst | (rankings.rank == 2)).all() and sizes.min() > 2
    if not (is_design and is_best.sum() == is_worst.sum() == len(sizes)):
        return {}
    if sizes.max() == 3 and not rankings.shown.any():
        return {}
    slots = len(rankings.slot_item)
    net = totals(is_best.astype(np.float64) - is_worst, rankings.slot, slots)
    return {"best_worst": divide(net, np.bincount(rankings.slot, minlength=slots))}
