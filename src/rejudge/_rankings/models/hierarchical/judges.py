"""Each judge's noise, bias, position bias and weight, with intervals."""

from functools import cache, partial
from statistics import NormalDist

import numpy as np

from rejudge._data.arrays import Bools, Floats, owners
from rejudge._rankings.models.hierarchical.families import Families
from rejudge._rankings.models.hierarchical.kernels.matrices import floored_roots
from rejudge._rankings.models.hierarchical.pooling import Quadratics, average_by_judge
from rejudge._rankings.models.hierarchical.solver import Posterior
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import divide, totals

# The doubt about the log of the unit, where the items' spread cannot be told from a judge's bias.
_LONE_UNIT_SD = 0.35
# Repeated tasks that share items, such as every pair in both orders, tell less than the fit counts.
# The variance of the traits grows by up to this share, which was set by simulation.
_OVERLAP_DOUBT = 1.5


def judge_columns(posterior: Posterior, families: Families) -> dict[str, Estimate]:
    """Columns by judge, for the judge's average question. What the data cannot show is NaN."""
    at = cache(partial(_bounds, posterior, families))
    usual = at(0.95)

    def estimate(name: str) -> Estimate:
        def ends(level: float) -> tuple[Floats, Floats]:
            return at(level)[f"{name}_low"], at(level)[f"{name}_high"]

        return Estimate(usual[name], np.full(len(usual[name]), np.nan), ends=ends)

    return {name: estimate(name) for name in usual if f"{name}_low" in usual}


def _bounds(posterior: Posterior, families: Families, level: float) -> dict[str, Floats]:
    layout, reach = posterior.layout, NormalDist().inv_cdf(0.5 + level / 2)
    noise, bias, position = _plausible_values(posterior)

    def any_cell(flags: Bools) -> Bools:
        return np.bincount(layout.cell_judge, flags & layout.spoke, layout.judges) > 0

    spoke, has_peers, twice = map(any_cell, (layout.spoke, layout.has_company, layout.repeated))
    looks = _by_judge(posterior, np.diff(layout.cell_row_start) / np.diff(layout.cells.entry_start))
    precision = families.weight()[:, None] / (bias + noise / np.maximum(looks, 1)[:, None])
    weight = np.exp(_interval(np.log(precision), reach))
    found = {"weight": (weight / (weight[0, spoke].mean() if spoke.any() else 1), spoke)}
    if twice.any():
        found["noise"] = _part_interval(noise, noise + bias, reach), twice
        found["bias"] = _part_interval(bias, noise + bias, reach), twice & has_peers
    if posterior.traits.position:
        found["position_bias"] = _interval(position, reach), any_cell(layout.shuffled)
    found["error"] = np.exp(_interval(np.log(noise + bias) / 2, reach)), has_peers
    return {
        name + end: np.where(known, values, np.nan)
        for name, (bounds, known) in found.items()
        for end, values in zip(("", "_low", "_high"), bounds, strict=True)
    }


def _interval(values: Floats, reach: float) -> Floats:
    """The mean of each row of equally likely values, and so many standard deviations about it."""
    bounds: Floats = values.mean(axis=1) + np.outer([0, -reach, reach], values.std(axis=1))
    return bounds


def _part_interval(part: Floats, whole: Floats, reach: float) -> Floats:
    """For the standard deviation that goes with one part of the error's variance.

    An interval on the log scale could never hold 0. The part's share has a likelihood that is about
    normal as it stands, so the low end takes the share's doubt on that scale.
    """
    bounds: Floats = np.exp(_interval(np.log(part) / 2, reach))
    doubt = reach * np.log(part / whole).std(axis=1)
    bounds[1] *= np.sqrt(np.maximum(1 - doubt, 0) * np.exp(doubt))
    return bounds


def _plausible_values(posterior: Posterior) -> Floats:
    """Noise variance, bias variance and position bias, by judge and lane."""
    layout, traits = posterior.layout, posterior.traits
    mean = np.column_stack([_by_judge(posterior, trait) for trait in posterior.cell_mean.T])
    covariance = average_by_judge(
        traits, _separable(posterior), layout.cell_judge, layout.judges, posterior.variances
    )
    covariance *= 1 + _OVERLAP_DOUBT * _overlap(posterior)[:, None, None]
    if traits.alone:
        covariance[:, 0, 0] += _LONE_UNIT_SD**2
    root = covariance @ floored_roots(covariance, 1e-12)[2]
    spread = _by_judge(posterior, posterior.unit[layout.cell_question])[:, None]
    return traits.expand(mean[:, :, None] + root @ traits.points, spread).swapaxes(0, 1)


def _overlap(posterior: Posterior) -> Floats:
    """By judge who repeated tasks: the share of the tasks' items that another task already had."""
    cells = posterior.layout.cells
    new = np.diff(cells.entry_start) / np.diff(cells.member_start[cells.bundle_start])
    return _by_judge(posterior, (1 - new) * posterior.layout.repeated)


def _by_judge(posterior: Posterior, by_cell: Floats) -> Floats:
    judge, judges = posterior.layout.cell_judge, posterior.layout.judges
    mean: Floats = totals(by_cell, judge, judges) / np.bincount(judge, minlength=judges).clip(1)
    return mean


def _separable(posterior: Posterior) -> Quadratics:
    """The cells' curvatures, less what rests on knowing the other judges' errors.

    Two judges who disagree cannot show which of them is wrong. In a linear model, the share of the
    information that is lost so follows from each judge's leverage on the item.
    """
    layout, (precision, shift) = posterior.layout, posterior.likelihood
    slot, site = layout.entry_slot, np.maximum(posterior.site_precision, 1e-12)
    odds = (site / np.maximum(np.bincount(slot, site)[slot] - site, 1e-9 * site)) ** 2
    lost = np.minimum(odds * (np.bincount(slot, odds)[slot] - odds), 1.0)
    cell = owners(layout.cells.entry_start)
    share = np.bincount(cell, np.where(np.bincount(slot)[slot] > 1, lost, 0)) / np.bincount(cell)
    # What repeats show is the noise, so the loss lies along the bias with the noise held still.
    along = np.ones_like(shift)
    if posterior.traits.bias:
        along[:, 0] = 1 / (1 + np.exp(-2 * posterior.cell_mean[:, 1]))
    if posterior.traits.position:
        along[:, -1] = 0
    column = np.einsum("cij,cj->ci", precision, along)
    part = np.nan_to_num(divide(share, np.sum(column * along, axis=1)))
    return Quadratics(precision - np.einsum("c,ci,cj->cij", part, column, column), shift)
