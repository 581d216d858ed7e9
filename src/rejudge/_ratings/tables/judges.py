"""The tables `judges`, `judge_pairs` and `replacement`."""

import numpy as np

from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._ratings.cells import Cells
from rejudge._ratings.models.registry import METHODS
from rejudge._ratings.pairs import PairMoments
from rejudge._ratings.study import Rated
from rejudge._ratings.tables.answer import log_error, root_mean_square
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import from_fisher
from rejudge._stats.replacement import Answers, replacement_table, squared_error
from rejudge._stats.sums import divide, means
from rejudge._stats.tables import Columns

_MODEL = next(name for name, method in METHODS.items() if method.is_model)


def judges_table(study: Rated) -> Columns:
    """A fixed rule weighs all judges alike; the other columns are always the model's."""
    cells, fit = study.cells, study.fit
    weight = {} if METHODS[study.options.method].is_model else {"weight": np.ones(cells.judges)}
    columns = {
        "judge": study.ratings.judges,
        **(study.fitted(_MODEL) if weight else fit).judges(),
        **weight,
        "documents": cells.load,
        "ratings": np.bincount(study.ratings.judge, minlength=cells.judges),
        "mean_rating": means(cells.mean, cells.judge, cells.judges),
    }
    return columns if study.truth is None else {**columns, **_accuracy(study, study.truth)}


def _accuracy(study: Rated, truth: RatingTruth) -> Columns:
    """Of a judge's single ratings."""
    ratings, size = study.planned, study.fit.size
    known = np.isfinite(truth.rating[ratings.unit])
    unit, given = ratings.unit[known], ratings.rating[known]
    true, documents = truth.rating[unit], len(ratings.documents)
    key = ratings.judge[known] * np.int64(documents) + ratings.unit_document[unit]
    keys, cluster = np.unique(key, return_inverse=True)
    error = given - true if size is None else log_error(given, true, size[unit])
    found = root_mean_square(error, cluster, keys // documents, len(ratings.judges))
    return {"rmse" if size is None else "log_rmse": found}


def judge_pairs_table(study: Rated) -> Columns:
    """Each pair's first ratings of the units that both rated."""
    cells = study.planned_cells
    first = Cells.of(study.planned.take(cells.first))
    pairs = PairMoments.of(first, fewest=2)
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
        Answers(one.judges, one.judge, one.unit, one.unit_document[one.unit], one.rating)
        for one in (study.planned, reference)
    )
    return replacement_table(candidates, people, squared_error, study.options.board.epsilon)
