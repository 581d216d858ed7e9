"""Where the fit starts: wild answers from the medians, and leniency from least squares."""

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._ratings.cells import RatedCells, quantiles
from rejudge._ratings.models.hierarchical import priors
from rejudge._ratings.models.hierarchical.kernels import sweep as columns
from rejudge._ratings.models.hierarchical.solver import Parameters
from rejudge._ratings.models.noise import pooled_noise
from rejudge._ratings.two_way import column_effects, within
from rejudge._stats.sums import means, totals

_RIDGE, _TOLERANCE = 0.1, 1e-3
# A judge's mean over fewer documents says mostly what each of them already does.
_FEWEST_DOCUMENTS = 5


def start(cells: RatedCells, system: Ints, step: float) -> tuple[Parameters, Floats, Floats]:
    """First parameters; by cell its weight as a usual answer; and by unit its `_assignment`.

    Leniency comes from comparisons within documents. From equal leniencies, a panel whose harsh
    judges got the best documents could settle on all documents being alike.
    """
    usual, own_error = _usual(cells)
    kept = cells if usual.min() == 1 else cells.take(usual == 1)
    leniency = np.zeros(cells.judges)
    found = column_effects(kept.unit, kept.judge, kept.mean, ridge=_RIDGE, tolerance=_TOLERANCE)
    leniency[: len(found)] = found
    adjusted = kept.mean - leniency[kept.judge]
    left = within(kept.unit, adjusted)[own_error[kept.judge] == 1]
    df = len(left) * (1 - (cells.units + cells.judges - 1) / len(kept.mean))
    error = np.where(own_error > 1, own_error, (left @ left + 1) / (max(df, 0) + 1))
    judges = np.zeros((cells.judges, 7))
    judges[:, columns.LENIENCY], judges[:, columns.SLOPE] = leniency, 1.0
    judges[:, columns.NOISE] = pooled_noise(cells, usual == 1, step)[0]
    judges[:, columns.BIAS] = np.maximum(error - judges[:, columns.NOISE], error / 4)
    between = np.square([priors.LENIENCY_SD, priors.SLOPE_SD, priors.LOG_BIAS_SD, priors.SYSTEM_SD])
    between[0] = max(between[0], leniency.var())
    value = np.nan_to_num(means(adjusted, kept.unit, cells.units))
    offset = _assignment(cells, value)
    spread = float(np.quantile((value - offset) ** 2, 0.8)) + 0.25
    systems = np.zeros(max(int(system.max()) + 1, 1))
    return Parameters(judges, between, systems, spread), usual, offset


def _assignment(cells: RatedCells, value: Floats) -> Floats:
    """By unit: how much better its judges' documents are than the rest, beyond chance.

    It shifts the unit's prior mean. Without it the model would assume that documents were dealt at
    random, and take a judge's good documents for leniency.
    """
    value = value.clip(*np.quantile(value, [0.02, 0.98]))
    load, value = np.maximum(cells.load, 1), value - value.mean()
    own = totals(value[cells.unit], cells.judge, cells.judges) / load
    chance = value.var() / load * (1 - load / cells.units)
    counted = (load >= _FEWEST_DOCUMENTS) & (chance > 0)
    between = np.average((own**2 - chance)[counted], weights=load[counted]) if counted.any() else 0
    if between <= 0:
        return np.zeros(cells.units)
    own *= counted * between / (between + chance)
    return means(own[cells.judge], cells.unit, cells.units)


def _usual(cells: RatedCells) -> tuple[Floats, Floats]:
    """By cell, its weight; and by judge, the error variance that it was measured against.

    That is 1, unless the judge is far off on most of several documents, and so has their own scale.
    """
    apart, compared = cells.mean - cells.median[cells.unit], cells.compared
    load = totals(compared, cells.judge, cells.judges)
    far = totals(np.abs(apart) > priors.WILD, cells.judge, cells.judges) > np.maximum(load / 2, 4)
    error = np.ones(cells.judges)
    if far.any():
        own = compared & far[cells.judge]
        apart -= np.nan_to_num(quantiles(apart[own], cells.judge[own], cells.judges))[cells.judge]
        error = np.fmax(quantiles(apart[own] ** 2, cells.judge[own], cells.judges, 0.7), 1.0)
    square, usual = apart**2 / error[cells.judge], np.ones(len(apart))
    usual[square > priors.WILD**2] = 2 / square[square > priors.WILD**2]
    return usual, error
