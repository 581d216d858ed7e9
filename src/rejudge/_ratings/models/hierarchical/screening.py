"""Judges whom no prior about a panel describes, dealt with before the fit.

One who rates backwards is turned round, and one who uses other units is converted. One who never
varies is left out, and so are all but one of a panel that never differs. With opinions, only the
units are converted.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtr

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
_MOST_NAMED = 3


class Screening:
    """The fit sees `shift + rating / factor`, by judge, from the judges who are `kept`."""

    def __init__(self, ratings: RatingArrays, *, opinion: bool) -> None:
        self._ratings = ratings
        self._cells = cells = RatedCells.of(ratings)
        self._factor, self._shift = _units(cells), np.zeros(cells.judges)
        if not opinion and (backwards := _backwards(cells) & (self._factor == 1)).any():
            self._factor[backwards], self._shift[backwards] = -1.0, _ends(cells, backwards)
        self._copy = _copies(cells) & (not opinion)
        self._constant = _constant(cells) & (not opinion)
        # Opinions and leaderboards ask for means of the ratings as they are.
        self._ratios = not opinion and ratings.systems is None
        self._kept = ~(self._copy | self._constant)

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
        kept, constant = self._kept, self._constant
        columns: dict[str, Any] = {
            name: one[number].where(kept) if isinstance(one, Estimate) else one[number] * kept
            for name, one in own.items()
        }
        slope = columns["slope"].linear(np.sign(self._factor))
        value, variance = (np.where(constant, 0.0, one) for one in (slope.value, slope.variance))
        weight = np.where(self._copy, 1.0, columns["weight"])
        family = np.where(self._copy, 1, columns["family"])
        family[constant] = family.max() + 1 + np.arange(constant.sum())
        slope = Estimate(value, variance, np.where(constant, np.inf, slope.df))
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
        if self._constant.any():
            found.append(
                f"The ratings of {named(self._constant)} never vary, so the estimates leave them"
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


def _backwards(cells: RatedCells) -> Bools:
    """By judge: they clearly run against the others of their units, who agree among themselves."""

    def by_judge(values: Floats) -> Floats:
        return totals(values, cells.judge, cells.judges)

    load = np.maximum(cells.load, 1)
    own = cells.mean - (by_judge(cells.mean) / load)[cells.judge]
    # One wild answer must not decide it.
    own *= np.nan_to_num(divide(load, by_judge(np.abs(own))))[cells.judge]
    own.clip(-priors.FAR, priors.FAR, out=own)
    others = totals(own, cells.unit)[cells.unit] - own
    size = np.sqrt(by_judge(own**2) * by_judge(others**2))
    correlation = np.nan_to_num(divide(by_judge(own * others), size)).clip(-0.999, 0)
    df = np.maximum(load - 2, 1)
    chance = stdtr(df, correlation * np.sqrt(df / (1 - correlation**2)))
    against: Bools = (chance < FALSE_LINK / cells.judges) & (load >= priors.FEWEST_DOCUMENTS)
    if not against.any():
        return against
    products = others**2 - totals(own**2, cells.unit)[cells.unit] + own**2
    against &= by_judge(products) > 2 * np.sqrt(by_judge(products**2)) + 1e-9
    return against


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


def _constant(cells: RatedCells) -> Bools:
    """By judge: they gave one rating throughout, which the others of their units would not have.

    Nobody is left out if a unit would then have no rating.
    """
    value, varies = np.zeros(cells.judges), cells.squares > 0
    value[cells.judge] = cells.mean
    varies |= cells.mean != value[cells.judge]
    constant: Bools = totals(varies, cells.judge, cells.judges) == 0
    constant &= cells.load >= priors.FEWEST_DOCUMENTS
    if not constant.any():
        return constant
    columns = {"unit": cells.unit, "value": cells.mean + 0.0}
    same = pl.DataFrame(columns).select(pl.len().over("unit", "value")).to_series().to_numpy()
    agreeing, others = (
        totals(one - 1, cells.judge, cells.judges) for one in (same, cells.size[cells.unit])
    )
    constant &= divide(agreeing, others) ** cells.load < FALSE_LINK / cells.judges
    emptied = totals(~constant[cells.judge], cells.unit) == 0
    constant &= totals(emptied[cells.unit], cells.judge, cells.judges) == 0
    return constant


def _copies(cells: RatedCells) -> Bools:
    """By judge: all but the first, if all gave every unit the same rating on a graded scale."""
    copied = cells.units >= _FEWEST_COPIED and (cells.load == cells.units).all()
    copied = copied and (cells.mean == cells.median[cells.unit]).all()
    return (np.arange(cells.judges) > 0) & (copied and len(np.unique(cells.median)) > 2)
