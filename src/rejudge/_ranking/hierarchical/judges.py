"""Each judge's noise, bias, position bias and weight, with intervals."""

from statistics import NormalDist

import numpy as np

from rejudge._data.arrays import Bools, Floats, owners
from rejudge._kernels.hierarchical.matrices import floored_roots
from rejudge._ranking.cells import ratio, totals
from rejudge._ranking.hierarchical.pooling import Quadratics, average_by_judge, times
from rejudge._ranking.hierarchical.solver import Posterior


def judge_columns(posterior: Posterior, repeated: Bools, level: float) -> dict[str, Floats]:
    """Columns by judge, for the judge's average question. `repeated` is by cell."""
    layout, traits = posterior.layout, posterior.traits
    mean, covariance = _judge_traits(posterior)
    points, weights = traits.points, np.full(traits.lanes, 1 / traits.lanes)
    root = covariance @ floored_roots(covariance, 1e-12)[2]
    noise, bias, position = traits.expand(mean[:, :, None] + root @ points).swapaxes(0, 1)
    reach = NormalDist().inv_cdf(0.5 + level / 2)

    def interval(name: str, values: Floats, known: Bools, *, logs: bool) -> dict[str, Floats]:
        values = np.log(values) if logs else values
        centre = values @ weights
        half = reach * np.sqrt((values - centre[:, None]) ** 2 @ weights)
        bounds = np.where(known, [centre, centre - half, centre + half], np.nan)
        names = (name, f"{name}_low", f"{name}_high")
        return dict(zip(names, np.exp(bounds) if logs else bounds, strict=True))

    def any_cell(flags: Bools) -> Bools:
        return np.bincount(layout.cell_judge, flags, layout.judges) > 0

    spoke = any_cell(layout.spoke)
    has_peers = any_cell(layout.has_company)
    rows = np.diff(layout.cell_row_start)
    repeats = ratio(
        totals(layout.cell_judge, rows.astype(np.float64), layout.judges),
        totals(layout.cell_judge, np.diff(layout.cells.entry_start) * 1.0, layout.judges),
    )
    precision = 1 / (bias + noise / np.maximum(repeats, 1)[:, None])
    typical = np.exp(np.log(precision[spoke]) @ weights).mean() if spoke.any() else 1.0
    columns = interval("weight", precision / typical, spoke, logs=True)
    if repeated.any():
        twice = any_cell(repeated) & spoke
        columns |= interval("noise", np.sqrt(noise), twice, logs=True)
        columns |= interval("bias", np.sqrt(bias), twice & has_peers, logs=True)
    if traits.position:
        columns |= interval(
            "position_bias", position, any_cell(layout.shuffled) & spoke, logs=False
        )
    return columns | interval("error", np.sqrt(noise + bias), spoke & has_peers, logs=True)


def _judge_traits(posterior: Posterior) -> tuple[Floats, Floats]:
    """The mean and covariance, by judge, of the average of that judge's cells' traits."""
    layout = posterior.layout
    cells = np.maximum(np.bincount(layout.cell_judge, minlength=layout.judges), 1)
    sums = [totals(layout.cell_judge, trait, layout.judges) for trait in posterior.cell_mean.T]
    covariance = average_by_judge(
        posterior.traits,
        _separable(posterior),
        layout.cell_judge,
        layout.judges,
        posterior.variances,
    )
    return np.column_stack(sums) / cells[:, None], covariance


def _separable(posterior: Posterior) -> Quadratics:
    """The cells' likelihoods, less what rests on knowing the other judges' errors.

    Two judges who disagree cannot show which of them is wrong. In a linear model, the share of the
    information that is lost so follows from each judge's leverage on the item.
    """
    layout, (precision, shift) = posterior.layout, posterior.likelihood
    slot, site = layout.entry_slot, np.maximum(posterior.site_precision, 1e-12)
    odds = (site / np.maximum(np.bincount(slot, site)[slot] - site, 1e-9 * site)) ** 2
    alone = np.bincount(slot)[slot] == 1
    lost = np.where(alone, 1.0, np.minimum(odds * (np.bincount(slot, odds)[slot] - odds), 1.0))
    cell = owners(layout.cells.entry_start)
    share = np.bincount(cell, lost) / np.bincount(cell)
    stable = 0
    column = precision[:, :, stable]
    part = ratio(share, column[:, stable])
    removed = np.nan_to_num(part)[:, None, None] * column[:, :, None] * column[:, None, :]
    return Quadratics(precision - removed, shift - times(removed, posterior.cell_mean))
