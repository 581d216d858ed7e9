"""The tables `judges`, `judge_pairs` and `replacement`."""

from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats
from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._ratings.models.registry import METHODS
from rejudge._ratings.pairs import PairMoments
from rejudge._ratings.study import Rated
from rejudge._ratings.tables.answer import log_error, root
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import from_fisher
from rejudge._stats.ratios import clustered_ratio
from rejudge._stats.replacement import JudgedAnswers, replacement_table, squared_error
from rejudge._stats.sums import divide, means
from rejudge._stats.tables import Columns

_MODEL = next(name for name, method in METHODS.items() if method.is_model)
# A judge stands out by a leniency of this share of the typical error, or this many times the error.
_NOTICEABLE, _MUCH_MORE = 0.25, 1.3


def judges_table(study: Rated) -> Columns:
    """A fixed rule weighs all judges alike; the other columns are always the model's."""
    cells, fit = study.cells, study.fit
    weight = {} if METHODS[study.options.method].is_model else {"weight": np.ones(cells.judges)}
    model = study.fitted(_MODEL) if weight else fit
    described, identified = model.judges(), model.diagnostics.get("judges_identified", False)
    columns = {
        "judge": study.ratings.judges,
        **described,
        **weight,
        "stands_out": _stands_out(described, 1 - study.options.board.level, identified=identified),
        "documents": cells.load,
        "ratings": np.bincount(study.ratings.judge, minlength=cells.judges),
        "mean_rating": means(cells.mean, cells.judge, cells.judges),
    }
    return columns if study.truth is None else {**columns, **_accuracy(study, study.truth)}


def _stands_out(judges: Columns, risk: float, *, identified: bool) -> pl.Series:
    """By judge, the ways in which they clearly differ, at this risk of naming anyone by chance."""
    sure = 1 - risk / len(judges["weight"])
    error = _median(judges["error"].value)
    (low, high), steepest = judges["leniency"].interval(sure), judges["slope"].interval(sure)[1]
    noticeable = np.abs(judges["leniency"].value) > _NOTICEABLE * error

    def above(name: str) -> Bools:
        value, typical = judges[name].value, _median(judges[name].value)
        large = value > max(_MUCH_MORE * typical, np.nan_to_num(error) / 2)
        return np.asarray(large & (judges[name].interval(sure)[0] > typical))

    flags = {
        "lenient": noticeable & (low > 0),
        "harsh": noticeable & (high < 0),
        "erratic": above("noise"),
        "apart": above("bias") & identified,
        "unreliable": above("error") & np.isnan(judges["noise"].value) & identified,
        "backwards": steepest < 0,
        "flat": (steepest >= 0) & (steepest < 0.5),
    }
    words = (pl.when(name).then(pl.lit(name)) for name in flags)
    joined = pl.concat_str(words, separator=", ", ignore_nulls=True).replace("", None)
    return pl.DataFrame(flags).select(joined).to_series()


def _median(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else np.nan


def _accuracy(study: Rated, truth: RatingTruth) -> Columns:
    """Of a judge's single ratings."""
    ratings, size = study.planned, study.fit.size
    known = np.isfinite(truth.rating[ratings.unit])
    unit, given = ratings.unit[known], ratings.rating[known]
    true, documents = truth.rating[unit], len(ratings.documents)
    key = ratings.judge[known] * np.int64(documents) + ratings.unit_document[unit]
    keys, cluster = np.unique(key, return_inverse=True)
    error = given - true if size is None else log_error(given, true, size[unit])
    weight, judges = truth.weight(ratings.unit_document[unit]), len(ratings.judges)
    ones = np.ones(len(error))
    found = root(clustered_ratio(error**2, ones, cluster, keys // documents, judges, weight=weight))
    return {"rmse" if size is None else "log_rmse": found}


def judge_pairs_table(study: Rated) -> Columns:
    """Each pair's first ratings of the units that both rated."""
    cells = study.planned_cells
    if cells.squares.any():
        cells = replace(cells, mean=study.planned.rating[cells.first])
    pairs = PairMoments.of(cells, fewest=2)
    gap, count, correlation = pairs.mean[0] - pairs.mean[1], pairs.units, pairs.correlation
    fisher = np.arctanh(correlation.clip(-1 + 1e-15, 1 - 1e-15))
    return {
        "judge": study.ratings.judges.gather(pairs.one),
        "other": study.ratings.judges.gather(pairs.other),
        "documents": count.astype(np.int64),
        "difference": Estimate(gap, pairs.apart / (count - 1), count - 1),
        "correlation": from_fisher(Estimate(fisher, divide(1.0, count - 3))),
        # With squared distances, Cohen's weighted kappa depends on these moments alone.
        "kappa_quadratic": divide(2 * pairs.covariance, pairs.variance.sum(axis=0) + gap**2),
    }


def replacements(study: Rated, reference: RatingArrays) -> Columns:
    """Whether each judge could stand in for one of the reference judges."""
    candidates, people = (
        JudgedAnswers(one.judges, one.judge, one.unit, one.unit_document[one.unit], one.rating)
        for one in (study.planned, reference)
    )
    assert study.truth is not None
    people = replace(people, weight=study.truth.weight(people.unit))
    return replacement_table(candidates, people, squared_error, study.options.board.epsilon)
