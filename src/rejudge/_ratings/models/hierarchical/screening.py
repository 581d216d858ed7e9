"""Judges whom no prior about a panel describes, dealt with before the fit.

One who rates backwards is turned round, and one who uses other units is converted. One who hardly
varies is left out, and so are all but one of a panel that never differs.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy.special import gammainc, stdtr

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.ratings import RatingArrays
from rejudge._ratings.cells import RatedCells, quantiles
from rejudge._ratings.models.fit import RatingFit, Sample
from rejudge._ratings.models.hierarchical import priors
from rejudge._ratings.models.rules import NO_OVERLAP
from rejudge._runtime.errors import listed, quoted
from rejudge._stats.estimate import Estimate
from rejudge._stats.families import FALSE_LINK
from rejudge._stats.sums import divide, means, totals
from rejudge._stats.tables import Columns

# Nearly an order of magnitude, which no leniency on a common scale of marks reaches.
_OTHER_UNITS = 8.0
# So many graded documents without a difference, as on a leaderboard of rankings.
_FEWEST_COPIED = 20
# A share of the others' scatter: nearly four of the slope's prior standard deviations below 1.
_FLAT = 0.25
_MOST_NAMED = 3


class Screening:
    """The fit sees `shift + rating / factor`, by judge, from the judges who are `kept`."""

    def __init__(self, ratings: RatingArrays) -> None:
        self._ratings = ratings
        self._cells = cells = RatedCells.of(ratings)
        self._factor, self._shift = _units(cells), np.zeros(cells.judges)
        (chance, others_agree), rare = _concord(cells), FALSE_LINK / cells.judges
        tested = (self._factor == 1) & (cells.load >= priors.FEWEST_DOCUMENTS)
        if (backwards := tested & (chance < rare) & (others_agree > 2)).any():
            self._factor[backwards], self._shift[backwards] = -1.0, _ends(cells, backwards)
        self._copy = _copies(cells)
        self._flat = _flat(cells, tested & ~backwards & (chance < 1 - FALSE_LINK))
        # A leaderboard asks for means of the ratings as they are.
        self._ratios = ratings.systems is None
        self._kept = ~(self._copy | self._flat)

    def sample(self) -> Sample:
        ratings, kept = self._ratings, self._kept
        if not self._acts:
            return Sample.of(ratings, self._cells, ratios=self._ratios)
        rating = self._shift[ratings.judge] + ratings.rating / self._factor[ratings.judge]
        ratings = replace(ratings, rating=rating).take(kept[ratings.judge])
        number = np.cumsum(kept, dtype=np.int32) - 1
        ratings = replace(ratings, judges=ratings.judges.filter(kept), judge=number[ratings.judge])
        return Sample.of(ratings, ratios=self._ratios)

    def restored(self, fit: RatingFit) -> RatingFit:
        """The fit of that sample, for all the judges."""
        if not self._acts:
            return fit
        number, fitted = np.where(self._kept, np.cumsum(self._kept) - 1, -1), fit.predict
        assert fitted is not None

        def predict(judge: Ints, unit: Ints) -> Floats:
            said = fitted(np.where(judge < 0, -1, number[judge]), unit)
            return np.where(judge < 0, said, (said - self._shift[judge]) * self._factor[judge])

        return replace(
            fit,
            predict=predict,
            diagnostics={**fit.diagnostics, "screened": True},
            judges=lambda: self._columns(fit.judges(), number),
            warnings=(*self._warnings(), *(one for one in fit.warnings if one != NO_OVERLAP)),
        )

    @property
    def _acts(self) -> bool:
        return not (self._kept.all() and (self._factor == 1).all())

    def _columns(self, own: Columns, number: Ints) -> Columns:
        kept, flat = self._kept, self._flat
        columns: dict[str, Any] = {
            name: one[number].where(kept) if isinstance(one, Estimate) else one[number] * kept
            for name, one in own.items()
        }
        slope = columns["slope"].linear(np.sign(self._factor))
        value, variance = np.where(flat, [[0.0], [(_FLAT / 4) ** 2]], [slope.value, slope.variance])
        weight = np.where(self._copy, 1.0, columns["weight"])
        family = np.where(self._copy, 1, columns["family"])
        family[flat] = family.max() + 1 + np.arange(flat.sum())
        slope = Estimate(value, variance, np.where(flat, np.inf, slope.df))
        return {**columns, "slope": slope, "weight": weight / weight.mean(), "family": family}

    def _warnings(self) -> list[str]:
        def named(judges: Bools) -> str:
            return listed(self._ratings.judges.filter(pl.Series(judges)), int(judges.sum()))

        found = [
            f"The ratings of {quoted(self._ratings.judges[int(judge)])} are about"
            f" {float(f'{self._factor[judge]:.2g}'):g} times the others'. They are taken to be in"
            " other units, and the estimates convert them."
            for judge in np.flatnonzero(np.abs(self._factor) != 1)[:_MOST_NAMED]
        ]
        if (backwards := self._factor < 0).any():
            found.append(
                f"The ratings of {named(backwards)} run against the others', so the estimates turn"
                " them round. If that is their taste, give --opinion."
            )
        if self._flat.any():
            found.append(
                f"The ratings of {named(self._flat)} hardly vary, so the estimates leave them"
                " out. With --opinion they count."
            )
        if self._copy.any():
            found.append("The judges never differ, so they are taken for copies, and count as one.")
        return found


def _ends(cells: RatedCells, backwards: Bools) -> float:
    """The sum of the scale's ends, as these judges and the panel use it."""
    own = backwards[cells.judge]
    used = np.append(cells.median[cells.unit[own]], cells.mean[own])
    return float(np.quantile(used, 0.01, method="lower") + np.quantile(used, 0.99, method="higher"))


def _concord(cells: RatedCells) -> tuple[Floats, Floats]:
    """By judge: whether they follow the others of their units, and whether those agree.

    The first is the chance of a lower correlation, were there none. The second is a standard score.
    """

    def by_judge(values: Floats) -> Floats:
        return totals(values, cells.judge, cells.judges)

    load = np.maximum(cells.load, 1)
    own = cells.mean - (by_judge(cells.mean) / load)[cells.judge]
    # One wild answer must not decide it.
    own *= np.nan_to_num(divide(load, by_judge(np.abs(own))))[cells.judge]
    own.clip(-priors.FAR, priors.FAR, out=own)
    others = totals(own, cells.unit)[cells.unit] - own
    size = np.sqrt(by_judge(own**2) * by_judge(others**2))
    correlation = np.nan_to_num(divide(by_judge(own * others), size)).clip(-0.999, 0.999)
    df = np.maximum(load - 2, 1)
    chance = stdtr(df, correlation * np.sqrt(df / (1 - correlation**2)))
    products = others**2 - totals(own**2, cells.unit)[cells.unit] + own**2
    return chance, by_judge(products) / (np.sqrt(by_judge(products**2)) + 1e-6)


def _units(cells: RatedCells) -> Floats:
    """By judge: 1, unless their ratings are steadily a large multiple or fraction of the others'.

    It takes three judges of a document to tell which one is odd.
    """
    factor, value, median = np.ones(cells.judges), cells.mean, cells.median[cells.unit]
    usable = (value > 0) & (median > 0) & (cells.size > 2)[cells.unit]
    far = usable & ((value > _OTHER_UNITS * median) | (_OTHER_UNITS * value < median))
    count = np.bincount(cells.judge[far], minlength=cells.judges)
    odd = (count >= np.maximum(cells.load / 2, priors.FEWEST_DOCUMENTS))[cells.judge]
    if not odd.any():
        return factor
    median = cells.take(~odd).median[cells.unit]
    chosen = odd & (value > 0) & (median > 0)
    whose, own, theirs = cells.judge[chosen], np.log(value[chosen]), np.log(median[chosen])

    def typical(values: Floats) -> Floats:
        return quantiles(values, whose, cells.judges)

    def scatter(values: Floats) -> Floats:
        return means(np.abs(values - typical(values)[whose]), whose, cells.judges)

    # Someone who gives the lowest mark to everything is far off too, but does not follow the rest.
    follows = (scatter(own - theirs) < scatter(own)) & (scatter(own - theirs) < np.log(2))
    factor[follows] = np.exp(typical(own - theirs)[follows])
    return factor


def _flat(cells: RatedCells, unrelated: Bools) -> Bools:
    """By judge: they clearly vary far less than the others of their units, and are `unrelated`.

    The model would take them for precise, and the documents for alike. Beside one other judge
    that is as likely as not, unless they never vary. No unit is left without a rating.
    """
    flat = unrelated.copy()
    if not flat.any():
        return flat
    cells_of = partial(totals, group=cells.judge, groups=cells.judges)
    apart = np.abs(cells.mean - quantiles(cells.mean, cells.judge, cells.judges)[cells.judge])
    if not apart.any():
        return flat & False
    typical = float(np.median(apart[apart > 0]))
    apart.clip(max=priors.WILD * typical, out=apart)
    rest = np.maximum(cells.size - 1, 1)[cells.unit]
    theirs, moves = (
        cells_of((totals(one, cells.unit)[cells.unit] - one) / rest)
        for one in (apart, 1 * (apart > 0))
    )
    own = cells_of(apart)
    # One more typical departure, so that a few equal marks prove nothing.
    ratio = divide(own + typical, theirs)
    flat &= (ratio < _FLAT) & (gammainc(moves, moves * ratio) < FALSE_LINK / cells.judges)
    flat &= (own == 0) | (2 * cells_of(rest > 1) > cells.load)
    emptied = totals(~flat[cells.judge], cells.unit) == 0
    flat &= cells_of(emptied[cells.unit]) == 0
    return flat


def _copies(cells: RatedCells) -> Bools:
    """By judge: all but the first, if all gave every unit the same rating on a graded scale."""
    copied = cells.units >= _FEWEST_COPIED and (cells.load == cells.units).all()
    copied = copied and (cells.mean == cells.median[cells.unit]).all()
    return (np.arange(cells.judges) > 0) & (copied and len(np.unique(cells.median)) > 2)
