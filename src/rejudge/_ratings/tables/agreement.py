"""The table `agreement`. Ratings that were asked for because of earlier ones are left out."""

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.intraclass import Intraclass
from rejudge._ratings.scale import in_different_units
from rejudge._ratings.study import Rated
from rejudge._stats.agreement import ScaleAgreement
from rejudge._stats.estimate import Estimate, stacked
from rejudge._stats.ratios import against_chance, complement, ratio
from rejudge._stats.sums import divide, means, totals
from rejudge._stats.tables import table

GOOD_RELIABILITY = 0.8
_SINGLE = ("icc1", "icc2", "icc3")
_MOST_NEEDED, _MOST_POINTS = 10_000, 101


def agreement_table(study: Rated) -> pl.DataFrame:
    """`fits` marks the pair of intraclass correlations that suits the design."""
    cells, design = study.planned_cells, study.intraclass
    first = study.planned.rating[cells.first]
    measures = design.measures()
    if len(first):
        scale = ScaleAgreement(cells.unit, first, judge=cells.judge, points=_points(study, first))
        measures |= scale.measures()
    if (cells.count > 1).any():
        measures["retest"] = _retest(cells)
    fitting = "icc2" if design.crossed and not design.nearly_nested else "icc1"
    if in_different_units(study.ratings, study.cells):
        fitting = ""
    columns = {"measure": list(measures), "value": stacked(*measures.values())}
    frame = table(columns, study.options.board.level)
    single = frame["measure"].is_in(_SINGLE).to_numpy()
    needed = {
        f"judges_needed{end}": _needed(np.where(single, frame[f"value{other}"].to_numpy(), np.nan))
        for end, other in (("", ""), ("_low", "_high"), ("_high", "_low"))
    }
    return frame.with_columns(
        fits=pl.col("measure").is_in([fitting, f"{fitting}k"]) & pl.col("value").is_not_null(),
        **needed,
        note=pl.when(pl.col("value").is_null()).then(pl.lit(_why_undefined(design, first))),
    )


def _needed(single: Floats) -> pl.Series:
    """The judges whose mean would be reliable enough, by Spearman and Brown's formula."""
    count = divide(GOOD_RELIABILITY * (1 - single), (1 - GOOD_RELIABILITY) * single)
    count = np.where(count <= _MOST_NEEDED, np.ceil(count - 1e-9).clip(1), np.nan)
    return pl.Series(count, nan_to_null=True).cast(pl.Int64)


def _points(study: Rated, values: Floats) -> Floats | None:
    """The whole numbers of the scale, or between the lowest and the highest rating."""
    about = study.ratings.origin.about
    low, high = (about and about.scale) or (values.min(), values.max())
    if high - low >= _MOST_POINTS or (values != np.rint(values)).any():
        return None
    return np.arange(np.ceil(low), high + 0.5)


def _retest(cells: RatedCells) -> Estimate:
    """One less the share of a judge's variance that lies between their repeats."""
    cells = cells.take(cells.count > 1)
    apart = cells.mean - means(cells.mean, cells.judge, cells.judges)[cells.judge]
    noise = cells.squares / (cells.count - 1)
    load = cells.load[cells.judge]
    whole = divide(apart**2 * load, load - 1) + noise * (1 - 1 / cells.count)
    unit = np.unique(cells.unit[load > 1], return_inverse=True)[1]
    part, whole = totals(noise[load > 1], unit), totals(whole[load > 1], unit)
    event = whole.sum() / max(len(whole), 1)
    return complement(against_chance(ratio(part, whole), most=2 * whole.sum(), event=event))


def _why_undefined(design: Intraclass, values: Floats) -> str:
    if design.units < 2:
        return "needs two documents that each have two judges"
    if np.ptp(values) == 0:
        return "the ratings never vary"
    return "needs judges who share several documents, and ratings that vary"
