"""The tables `estimates`, `review` and `scores`."""

from functools import partial

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats
from rejudge._data.ratings import RatingTruth
from rejudge._ratings.models.registry import METHODS
from rejudge._ratings.study import Rated
from rejudge._stats.correlations import crossed_correlation
from rejudge._stats.estimate import Estimate
from rejudge._stats.ratios import Ratio, amount, clustered_ratio, proportion
from rejudge._stats.tables import Columns, table


def estimates_table(study: Rated) -> Columns:
    """A row for each unit."""
    fit = study.fit
    low, high = fit.panel.interval(study.options.board.level)
    columns = {**study.names, "rating": fit.estimates(), "panel_low": low, "panel_high": high}
    if fit.held_out is not None:
        columns["judged_rating"] = fit.panel.value
    return {**columns, "judges": study.cells.size}


def review_table(study: Rated) -> pl.DataFrame:
    """The units, those that more judges could move furthest first. Learnt ones are settled."""
    fit, cells = study.fit, study.cells
    lowest, highest = (
        end.reduceat(cells.mean, cells.start[:-1]) for end in (np.minimum, np.maximum)
    )
    columns = {
        **study.names,
        "rating": fit.estimates().value,
        "reducible_error": fit.reducible_error,
        "judges": cells.size,
        "lowest": lowest,
        "highest": highest,
        "wild": fit.wild,
    }
    frame = pl.DataFrame(columns)
    if fit.held_out is not None and study.truth is not None:
        frame = frame.filter(np.isnan(study.truth.rating))
    keys = pl.col("reducible_error").round_sig_figs(9), pl.col("highest") - pl.col("lowest")
    return frame.sort(keys, descending=True, maintain_order=True)


def scores_table(study: Rated, truth: RatingTruth) -> pl.DataFrame:
    """Each method against the truth, the chosen one first. Documents are the sample."""
    chosen, rows = study.options.method, []
    fits = [(chosen, study.fit)] if study.fit.held_out else []
    fits += [(name, study.fitted(name)) for name in dict.fromkeys([chosen, *METHODS])]
    known = np.isfinite(truth.rating)
    document = np.unique(study.ratings.unit_document[known], return_inverse=True)[1]
    level, weight = study.options.board.level, truth.weight(study.ratings.unit_document[known])
    mean = partial(clustered_ratio, whole=np.ones(len(weight)), cluster=document, weight=weight)
    for name, fit in fits:
        estimate = (fit.held_out or fit.estimates)()[known]
        true, (low, high) = truth.rating[known], estimate.interval(level)
        error = estimate.value - true
        bias = mean(error)
        columns = {
            "method": [name],
            "learnt": [fit.held_out is not None],
            "rmse": root(mean(error**2)),
            "mae": amount(mean(np.abs(error))),
            "mean_error": Estimate(bias.value, bias.variance(), bias.df),
        }
        if fit.size is not None:
            columns["log_rmse"] = root(mean(log_error(estimate.value, true, fit.size[known]) ** 2))
        columns |= {
            "correlation": crossed_correlation(estimate.value, true, [document], weight),
            "coverage": proportion(mean((low <= true) & (true <= high))),
            "verified": [len(true)],
        }
        rows.append(table(columns, level))
    return pl.concat(rows)


def root(mean_square: Ratio) -> Estimate:
    """The root of a mean square."""
    mean = amount(mean_square)
    return mean.transformed(np.sqrt, 0.5 / np.sqrt(np.where(mean.value > 0, mean.value, np.inf)))


def log_error(value: Floats, true: Floats, size: Floats) -> Floats:
    """The logarithm of their ratio, but linear within a tenth of a judge's usual error of 0."""
    return np.arcsinh(10 * value / size) - np.arcsinh(10 * true / size)
